"""Applies alterations to the stored facts and links again, in a transaction that the caller rolls back."""

from collections.abc import Callable

import msgspec
import sqlalchemy as sa

from gleanline.checks.ddl import Alteration
from gleanline.errors import UsageError
from gleanline.identity import column_id, family
from gleanline.linker.summary import summarise
from gleanline.pipeline.linking import relink
from gleanline.pipeline.staging import quiet
from gleanline.plugins.facts import Column, Declaration, UnitFacts
from gleanline.plugins.packing import pack, unpack
from gleanline.records import DECLARED
from gleanline.repository import names
from gleanline.repository.schema import units
from gleanline.repository.snapshot import Node, Snapshot, dotted
from gleanline.repository.store import add_revision
from gleanline.settings import Settings
from gleanline.sql import ir


class Supposition:
    """`struck` and `stated` are for `Change`."""

    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self._snapshot, self._settings = snapshot, settings
        self._facts: dict[int, UnitFacts] = {}
        self.struck: dict[int, str] = {}
        self.stated: dict[int, str] = {}

    def apply(self, change: Alteration, location: str) -> None:
        if change.verb == "rename" and not change.column and not self._candidates(change.name) and change.name[1:]:
            change = change._replace(name=change.name[:-1], column=change.name[-1])  # 'COLUMN' may be left out
        if (
            change.verb == "define"
            and not self._candidates(change.name)
            and not change.text.upper().startswith("ALTER")
        ):
            return  # nothing can depend on it yet
        node = names.resolve(self._snapshot, dotted(*self._usual(change.name)), _is_object)
        key = column_id(node.id, change.column) if change.column else node.id
        if change.column and key not in self.stated and not self._snapshot.nodes([key]):
            names.resolve(self._snapshot, dotted(*node.path, change.column))  # says what is nearest
        self.stated[key] = self.stated[node.id] = location
        if change.column and change.new_name:
            self.stated[column_id(node.id, change.new_name)] = location
            self.struck.pop(column_id(node.id, change.new_name), None)
        if change.verb in ("drop", "rename"):
            self.struck[key] = change.new_name
            if not change.column:
                return
        declaration = self._declaration(node)
        if change.verb == "define" and declaration and change.definition:
            self.struck.pop(key, None)
            _redefine(declaration, change.definition)
        elif declaration and declaration.columns is not None:
            declaration.columns = _EDITS[change.verb](declaration.columns, change)
            self.stated |= {column_id(node.id, column.name): location for column in _columns(change.definition)}
            for column in _columns(change.definition):
                self.struck.pop(column_id(node.id, column.name), None)
        elif change.verb not in ("drop", "rename"):
            raise UsageError(f"The definition of {node.full_name} has not been harvested, so it cannot be altered.")

    def link(self) -> Snapshot:
        """The estate with the alterations made."""
        connection, revision = self._snapshot.connection, self._snapshot.revision + 1
        encode = msgspec.msgpack.encode
        for unit, facts in self._facts.items():
            row = {"facts": pack(facts, check=False), "summary": encode(summarise(facts))}
            connection.execute(units.update().where(units.c.id == unit).values(row))
        failures: list[tuple[str, str]] = []
        if self._facts:
            relink(connection, revision, self._settings, set(self._facts), False, quiet, failures)
        if failures:
            raise UsageError("The change could not be followed through {}: {}.".format(*failures[0]))
        add_revision(connection, revision, "what-if", {})
        return Snapshot(connection, revision)

    def _candidates(self, name: tuple[str, ...]) -> list[Node]:
        return names.candidates(self._snapshot, dotted(*name), _is_object)

    def _usual(self, name: tuple[str, ...]) -> tuple[str, ...]:
        """A name with no schema is dbo's, if dbo has it."""
        return ("dbo", *name) if len(name) == 1 and self._candidates(("dbo", *name)) else name

    def _declaration(self, node: Node) -> Declaration | None:
        for (unit,) in self._snapshot.fetch(f"SELECT owner FROM claims WHERE rank = {DECLARED} AND", "node", [node.id]):
            if unit not in self._facts:
                packed = self._snapshot.connection.scalar(sa.select(units.c.facts).where(units.c.id == unit))
                self._facts[unit] = unpack(packed or b"")
            named = [found for found in self._facts[unit].declarations if _is_of(found, node)]
            return max(reversed(named), key=lambda found: node.location.endswith(f":{found.line}"), default=None)
        return None


def _is_object(node: Node) -> bool:
    return not node.column and family(node.kind) == "sql"


def _is_of(declaration: Declaration, node: Node) -> bool:
    ref = declaration.ref
    same = ref.name.casefold() == node.object.casefold() and ref.schema.casefold() in ("", node.schema.casefold())
    return same and ref.kind == node.kind


def _columns(definition: ir.Definition | None) -> list[Column]:
    return [Column(c.name, c.attributes, c.generated) for c in definition.columns or ()] if definition else []


def _redefine(declaration: Declaration, definition: ir.Definition) -> None:
    declaration.columns = _columns(definition) or None
    declaration.attributes, declaration.module = definition.attributes, definition.module
    declaration.shape = definition.shape


def _is_meant(column: Column, change: Alteration) -> bool:
    return column.name.casefold() == change.column.casefold()


def _add(columns: list[Column], change: Alteration) -> list[Column]:
    known = {column.name.casefold() for column in columns}
    return columns + [column for column in _columns(change.definition) if column.name.casefold() not in known]


def _alter(columns: list[Column], change: Alteration) -> list[Column]:
    new = _columns(change.definition)[0].attributes
    return [Column(c.name, c.attributes | new, c.generated) if _is_meant(c, change) else c for c in columns]


def _rename(columns: list[Column], change: Alteration) -> list[Column]:
    return [Column(change.new_name, c.attributes, c.generated) if _is_meant(c, change) else c for c in columns]


def _drop(columns: list[Column], change: Alteration) -> list[Column]:
    return [column for column in columns if not _is_meant(column, change)]


_EDITS: dict[str, Callable[[list[Column], Alteration], list[Column]]] = {
    "add": _add,
    "alter": _alter,
    "rename": _rename,
    "drop": _drop,
}
