"""Text that SQL hands to another server, which need not be Transact-SQL, or SQL at all."""

from collections.abc import Callable
from typing import cast

from gleanline.linker.estate import anywhere_question
from gleanline.linker.frame import Frame
from gleanline.linker.values import Rows
from gleanline.plugins import facts
from gleanline.plugins.builder import Facts, Scope
from gleanline.plugins.registry import extensions
from gleanline.sql import ir

# What plugins offer at `sql.remote`. It is given the text, with U+FFFD for what is known only at run time, where it
# runs, and the SQL around it. It states the text's steps and returns its rows, or None if it is not in its language.
Language = Callable[[Scope, str, facts.Connection, str], facts.Rows | None]


def read_foreign(frame: Frame, text: str, connection: facts.Connection) -> Rows | None:
    """The rows of a query in a language that a plugin knows, such as MDX on a linked Analysis Services server."""
    from gleanline.linker.steps import Steps

    found = _state(frame, text, connection)
    if found is None:
        return None
    if home := _only_home(frame, found[0], connection):
        found = _state(frame, text, home) or found
    (stated, rows), steps = found, Steps()
    for step in stated.steps:
        steps.follow(frame, step)
    return steps.rows(rows)


def _state(frame: Frame, text: str, connection: facts.Connection) -> tuple[facts.UnitFacts, facts.Rows] | None:
    caller = frame.process.declaration
    assert caller
    around = caller.attributes.get("definition") or caller.attributes.get("sql", "")
    for language in cast(list[Language], extensions("sql.remote")):
        builder = Facts()
        rows = language(builder.declare(caller.ref), text.replace(ir.HOLE, "\ufffd"), connection, around)
        if rows is not None:
            return builder.result, rows
    return None


def _only_home(frame: Frame, stated: facts.UnitFacts, connection: facts.Connection) -> facts.Connection | None:
    """Where nothing says which database a linked server leads to, it is the only one that has the cube."""
    catalog, unit = frame.routines.catalog, frame.process.unit
    if catalog.place(connection, unit).connection.database.casefold() != connection.server.casefold():
        return None
    named = {(ref.kind, ref.name.casefold()) for ref in stated.mentions}
    entries = [entry for name in sorted(named) for entry in catalog.ask(anywhere_question(unit.env, *name))]
    if len({entry.place for entry in entries}) != 1:
        return None
    return entries[0].unit.summary.connections[entries[0].declared.connection]
