"""EXEC, and the other ways in which SQL runs SQL: strings, linked servers, and writes inside a query."""

import re
from dataclasses import replace
from functools import lru_cache

from msgspec.structs import replace as altered

from gleanline.linker.foreign import read_foreign
from gleanline.linker.frame import Answer, Frame
from gleanline.linker.matching import mismatch
from gleanline.linker.queries import Scope
from gleanline.linker.routines import call_procedure
from gleanline.linker.state import State
from gleanline.linker.values import EMPTY, NOTHING, UNLISTED, Rows, Value, blend, stack
from gleanline.linker.writes import assign, modify, rename, rename_column
from gleanline.plugins.connections import file_ref, parse_connection
from gleanline.plugins.facts import Connection
from gleanline.plugins.secrets import redact
from gleanline.sql import ir
from gleanline.sql.names import split_name
from gleanline.sql.system import as_dynamic
from gleanline.sql.texts import NULL
from gleanline.sql.variants import detach_clauses, outline, worth_tracing

_MAX_DYNAMIC_DEPTH, _CHARACTERS_PER_STATEMENT = 4, 25
_LINK = "Add its flows with `gleanline link`."
_LAST_TABLE = re.compile(rf"(?i)\b(?:FROM|JOIN)\s+([\w.\[\]]+){ir.HOLE}\s*$")
_WORKBOOK = re.compile(r"(?i)\b(?:database|dbq|data source)\s*=\s*\"?([^;\"]+)")


def run_call(frame: Frame, call: ir.Execute | ir.Dynamic) -> list[Answer]:
    """Follow an EXEC, and return its result sets."""
    if isinstance(call, ir.Dynamic):
        answers = _run_dynamic(frame, call)
    elif call.name[3].startswith("@"):
        return [answer for named in _named_calls(frame, call) for answer in run_call(frame, named)]
    else:
        values = [Scope(frame).expr(argument.expr) for argument in call.arguments]
        if call.name[3].casefold() == "sp_rename":
            _rename(frame, call, values)
        answers, outputs = call_procedure(frame, call, values)
        assign(frame, outputs)
    return _declared_shapes(frame, answers, call.result_sets) if call.result_sets else answers


def first_result(answers: list[Answer]) -> Rows:
    """What a client reads: the first result set that holds data, on whichever branch it is sent."""
    firsts = [rows for rows, first in answers if first and rows.holds_data()]
    if not firsts:
        plain = next((rows for rows, _ in answers if rows.columns), EMPTY)
        unseen = any(rows.openings for rows, _ in answers)
        return Rows(plain.columns, plain.filters, UNLISTED.openings, plain.tables) if unseen else plain
    names = [name.casefold() for name, _ in firsts[0].columns]
    alike = all([name.casefold() for name, _ in rows.columns] == names for rows in firsts)
    return stack(firsts) if alike or "" in names else blend(firsts)


def read_rowset(scope: Scope, source: ir.Remote | ir.File | ir.Changes) -> Rows:
    frame = scope.frame
    if isinstance(source, ir.Changes):
        return stack([rows for write in source.writes for rows in modify(frame, write, outer=scope)])
    if isinstance(source, ir.Remote):
        connection = _linked(source.server) if source.server else _ad_hoc(source)
        inner = run_text(frame, source.sql, connection, "", {})
        return first_result(inner.results) if inner.results else UNLISTED
    ref = file_ref(source.path)
    if ir.HOLE in ref.name:
        return UNLISTED
    entity = frame.find(file_ref(ref.name) if ir.HOLE in source.path else ref)
    frame.touch(entity, "reads")
    rows = frame.stored(entity)
    listed = [(name, frame.column(rows, name) or NOTHING) for name in source.columns]
    return Rows(listed, tables=rows.tables) if listed and rows.openings else rows


def _linked(server: str) -> Connection:
    return Connection("sql", server, "", server) if ir.HOLE not in server else Connection(name="unknown server")


def _ad_hoc(source: ir.Remote) -> Connection:
    path = _WORKBOOK.search(source.connection)
    if path and re.search(r"(?i)\b(?:ace|jet)\b|excel", source.provider + source.connection):
        return file_ref(path[1].replace(ir.HOLE, "{?}")).connection
    connection = parse_connection(source.connection.replace(ir.HOLE, "{?}"), "", source.provider)
    return connection if connection.server or connection.database or connection.name else _linked(ir.HOLE)


def _declared_shapes(frame: Frame, answers: list[Answer], shapes: list[list[str]]) -> list[Answer]:
    """WITH RESULT SETS: the first shape is that of the first result, and the others go by their width."""
    answers = [answer for answer in answers if answer.rows.holds_data()] or answers
    fits = any(rows.openings or len(rows.columns) == len(shapes[0]) for rows, _ in answers)
    if answers and shapes[0] and not fits:
        mismatch(frame, len(answers[0].rows.columns), len(shapes[0]), "WITH RESULT SETS")
    renamed = []
    for rows, first in answers:
        offered = shapes[:1] if first else shapes[1:] or shapes
        names = next((names for names in offered if rows.openings or len(names) == len(rows.columns)), None)
        if names or not fits:
            renamed.append(Answer(Scope(frame).named(rows, names or offered[0], ""), first))
    return renamed or [Answer(EMPTY.renamed(shapes[0]), True)]


def _name(text: str, database: str) -> ir.Name:
    server, written, schema, name = ["", "", "", *split_name(text)][-4:]
    return server, written or ("" if server else database), schema, name


def _named_calls(frame: Frame, call: ir.Execute) -> list[ir.Execute | ir.Dynamic]:
    """EXEC @name."""
    calls: list[ir.Execute | ir.Dynamic] = []
    name = frame.state.variables.get(call.name[3].casefold(), NOTHING)
    for text in _texts(name):
        if ir.HOLE in text:
            frame.trace.needs_texts.update(name.sources)
            frame.gap("dynamic-sql", f"the procedure that it calls is known only at run time: {text}", _LINK)
        named = altered(call, name=_name(text.lstrip("@"), call.name[1]))
        calls.append(as_dynamic(named) or named)
    return calls


def _rename(frame: Frame, call: ir.Execute, values: list[Value]) -> None:
    keys = ("@objname", "@newname", "@objtype")
    given = {a.name.casefold() or key: value for key, a, value in zip(keys, call.arguments, values, strict=False)}
    olds, news, kinds = (_texts(given[key]) if key in given else [""] for key in keys)
    if ir.HOLE in "".join(olds + news) or (olds[1:] and news[1:]):
        frame.trace.needs_texts.update(*(value.sources for value in values))
        frame.gap("dynamic-sql", "what sp_rename renames is known only at run time", _LINK)
        return
    old, new = _name(olds[0], call.name[1]), split_name(news[0])[-1]
    if kinds[0].upper() == "COLUMN":
        rename_column(
            frame, ("", old[0] or call.name[1], old[1] if old[1] != call.name[1] else "", old[2]), old[3], new
        )
    elif kinds[0].upper() in ("", "OBJECT", ir.HOLE.upper()):
        rename(frame, old, (*old[:3], new))


def _texts(value: Value) -> list[str]:
    return [text for text in value.texts if text != NULL] or [ir.HOLE]


def _run_dynamic(frame: Frame, call: ir.Dynamic) -> list[Answer]:
    scope = Scope(frame)
    sql = scope.expr(call.sql)
    declared = re.findall(r"@\w+", max(_texts(scope.expr(call.parameters)), key=len)) if call.parameters else []
    names = [a.name or name for a, name in zip(call.arguments, declared + [""] * len(call.arguments), strict=False)]
    arguments = {name.casefold(): argument for name, argument in zip(names, call.arguments, strict=True)}
    variables = {key: scope.expr(argument.expr) for key, argument in arguments.items()}
    connection = _linked(call.server) if call.server else frame.connection
    tables = frame.state.tables
    frame.state.tables = tables | _passed_tables(tables, arguments)
    outer, frame.tests = frame.tests, frame.tests | sql.nodes()  # what the text is built from decides what runs
    try:
        texts = worth_tracing(_texts(sql))
        if any(ir.HOLE in outline(text) for text in texts):
            frame.trace.needs_texts.update(sql.sources)
        runs = [run_text(frame, text, connection, call.database, variables) for text in texts[:1]]
        runs += [run_text(frame, t, connection, call.database, variables) for t in texts[1:] if frame.can_repeat()]
    finally:
        frame.tests, frame.state.tables = outer, tables
    after = State.join([State(inner.state.variables, inner.state.tables) for inner in runs])
    assign(frame, Rows([(a.output, after.variables.get(key, NOTHING)) for key, a in arguments.items() if a.output]))
    frame.state.tables |= {name: rows for name, rows in after.tables.items() if not name.startswith("@")}
    return [answer for inner in runs for answer in inner.results or [Answer(UNLISTED, True)] * inner.partial]


def _passed_tables(tables: dict[str, Rows], arguments: dict[str, ir.Argument]) -> dict[str, Rows]:
    """The table-valued parameters of sp_executesql."""
    names = {key: a.expr.text.name[0].casefold() for key, a in arguments.items() if a.expr.text and a.expr.text.name}
    return {key: tables[name] for key, name in names.items() if name in tables}


def _detach_clause(frame: Frame, text: str, database: str) -> str:
    """Unknown text that touches a declared table's name at the very end, as in `FROM Sale{?}`, is a further clause."""
    last = _LAST_TABLE.search(text[-300:])
    found = last and frame.resolve(_name(last[1], database))
    return f"{text.rstrip()[:-1]} {ir.HOLE}" if found and found.declaration else text


def run_text(frame: Frame, text: str, connection: Connection, database: str, variables: dict[str, Value]) -> Frame:
    """Follow SQL that is held in a string. It sees the caller's temporary tables, but not its variables."""
    from gleanline.linker.statements import execute

    # SQL that sees nothing of its caller does the same in each round of a loop.
    closed = not variables and "#" not in text and "exec" not in text.casefold()
    key = outline(text), connection, database, frame.conditions, frame.line
    if closed and key in frame.strings:
        return replace(frame.strings[key], state=State())
    frame.effort.statements += len(text) // _CHARACTERS_PER_STATEMENT
    dialect = frame.routines.catalog.place(connection, frame.process.unit).connection.dialect
    state = State(dict(variables), dict(frame.state.tables), set(variables), frame.state.guards)
    inner = replace(
        frame, state=state, results=[], returns=[], exits=[], jumps={}, assigned=None, depth=frame.depth + 1
    )
    inner.connection, inner.partial = altered(connection, dialect=dialect), ir.HOLE in text
    if closed:
        frame.strings[key] = inner
    is_remote = connection != frame.connection
    if is_remote and (rows := read_foreign(inner, text, connection)) is not None:
        inner.answer(rows)
        return inner
    if inner.partial:
        shown = " ".join(redact(text[:2000]).split())[:160]
        frame.gap("dynamic-sql", f"part of this SQL is known only at run time: {shown}", _LINK)
    if frame.depth >= _MAX_DYNAMIC_DEPTH:
        frame.gap("dynamic-sql", f"dynamic SQL is nested more than {_MAX_DYNAMIC_DEPTH} deep", _LINK)
    elif re.search("[a-zA-Z]", text):
        sql = detach_clauses(_detach_clause(inner, text, database)) if inner.partial else text
        script = _compile(sql, dialect, database, is_remote)
        execute(inner, script.statements)
        for definition in script.definitions:
            if definition.kind in ("view", "procedure", "function", "trigger") and not inner.partial:
                found = inner.resolve(definition.name, definition.kind)
                if found and not found.declaration:
                    frame.gap("dynamic-sql", f"it defines the {definition.kind} {found.label} at run time", _LINK)
    return inner


@lru_cache(maxsize=4096)
def _compile(text: str, dialect: str, database: str, remote: bool) -> ir.Script:
    from gleanline.sql.script import compile_script

    return compile_script(text, dialect, one_line=True, database=database, depth=99, remote=remote)
