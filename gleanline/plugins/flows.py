"""Rows that flow through a graph of steps, as in most ETL tools. A harvester is then a table of small rules."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

from msgspec.structs import replace

from gleanline.plugins.builder import Scope
from gleanline.plugins.expressions import Language
from gleanline.plugins.facts import Access, Connection, Field, Pick, Ref, Rows, Run
from gleanline.plugins.parameters import UNKNOWN
from gleanline.plugins.quoting import bracketed
from gleanline.plugins.secrets import is_secret
from gleanline.sql import ir

_UNKNOWN_QUALIFIER = re.compile(r"""(?<![\w}])[\["`]?\$\{[^{}]*\}[\]"`]?\.(?=[\w\["`$])""")
_UNKNOWN_OBJECT = re.compile(
    r"""(?i)\b(?:FROM|JOIN|INTO|UPDATE|TABLE|EXEC(?:UTE)?)\s+([\w.\[\]"`]*\$\{[^{}]*\}[\w\]"`]*)"""
)
_SQL = Language(r"'[^']*'", r"--[^\n]*", r"/\*[\s\S]*?\*/")
_SUPPLY = "Give the value under `parameters` in this harvester's settings."
_LINK = "Record what it does with `gleanline link`."


class Stream:
    """Rows, and the names of their columns as far as the unit says. An `open` stream may have others too."""

    def __init__(self, rows: Rows, names: Iterable[str] = (), *, open: bool = False) -> None:
        self.rows = rows
        self.names = tuple(names)
        self.open = open
        self._folded = {name.casefold() for name in self.names}

    def lists(self, name: str) -> bool:
        return name.casefold() in self._folded

    def pick(self, name: str) -> Pick:
        return Pick(self.rows, name)

    def picks(self, names: Iterable[str]) -> list[Pick]:
        """Those of these names that are, or may be, columns."""
        return [
            Pick(self.rows, name, not self.lists(name)) for name in names if name and (self.open or self.lists(name))
        ]

    def copy(self, name: str, as_name: str = "") -> Field:
        return Field(as_name or name, [self.pick(name)] if name else [])

    def at(self, position: int, name: str) -> list[Pick]:
        """The column at a position; or the one with this name, where `SELECT *` leaves positions unknown."""
        return [self.pick(name) if self.open else Pick(self.rows, position)]


def find(streams: Sequence[Stream], name: str) -> list[Pick]:
    """A column of the first stream that lists it, or else of those that may have it."""
    listing = next((stream for stream in streams if stream.lists(name)), None)
    return [pick for stream in ([listing] if listing else streams) for pick in stream.picks([name])]


def in_order(scope: Scope, inputs: Mapping[str, Iterable[str]]) -> list[str]:
    """The steps, each after those that feed it. A loop is cut, and leaves a gap."""
    done: dict[str, None] = {}
    for first in inputs:
        path = {} if first in done else {first: iter(inputs[first])}
        while path:
            step = next(reversed(path))
            feeder = next((name for name in path[step] if name in inputs and name not in done), None)
            if feeder is None:
                done[path.popitem()[0]] = None
            elif feeder in path:
                scope.gap("circular-flow", f"{feeder} and {step} feed each other, which is followed once only", _LINK)
            else:
                path[feeder] = iter(inputs[feeder])
    return list(done)


@dataclass
class FlowStep:
    """One step of a process. `${name}` in its SQL and in the names of objects stands for an unknown value."""

    scope: Scope
    name: str
    line: int | None = 0

    def gap(self, code: str, reason: str, remedy: str = _LINK) -> None:
        self.scope.gap(code, f"{self.name}: {reason}", remedy, line=self.line)

    def read(self, ref: Ref, columns: Sequence[str] = ()) -> Stream:
        """A stored object: these columns of it, or else all that it has."""
        self._check(ref)
        return Stream(self.scope.read(ref, columns or None, line=self.line), columns, open=not columns)

    def query(self, sql: str, connection: Connection, parameters: Iterable[Field] = ()) -> Stream:
        """Run SQL. A qualifier that is not known gives way to the connection's own database and schema."""
        if qualifiers := _UNKNOWN_QUALIFIER.findall(sql):
            reason = f"the qualifier {qualifiers[0][:-1]} has no known value, so the connection's own is assumed"
            self.gap("unresolved-parameter", reason, _SUPPLY)
        missing = UNKNOWN.search(sql)
        sql = _UNKNOWN_QUALIFIER.sub("", sql)
        for name in dict.fromkeys(_UNKNOWN_OBJECT.findall(_SQL.code(sql))) if missing else ():
            self.gap("unresolved-parameter", f"its SQL uses {name}, whose name is known only at run time", _SUPPLY)
        sql = UNKNOWN.sub(ir.HOLE, sql)
        if self.scope.facts.dialect(connection) != "tsql":
            sql, parameters = _as_markers(sql, parameters)
        rows = self.scope.query(sql, connection, parameters, line=self.line)
        attributes = self.scope.declaration.attributes
        if ir.HOLE in attributes.get("sql", ""):
            attributes["sql"] = attributes["sql"].replace(ir.HOLE, "{?}")
        run = self.scope.facts.result.steps[rows]
        assert isinstance(run, Run)
        if missing and not run.statements:
            self.gap("unresolved-parameter", f"the SQL is made from {missing[0]}, which has no known value", _SUPPLY)
        return _result(rows, run.statements)

    def call(
        self,
        procedure: Ref,
        arguments: Mapping[str, list[Pick]],
        named: bool = True,
        texts: Mapping[str, str] | None = None,
    ) -> Stream:
        """Run a stored procedure. Its arguments go by name, or else in order. `texts` are the constant ones."""
        self._check(procedure)
        connection = procedure.connection
        if self.scope.facts.dialect(connection) != "tsql" or UNKNOWN.search(procedure.name):
            self.scope.uses(Ref(connection, procedure.schema, procedure.name, "procedure"), "calls", line=self.line)
            self.gap("opaque-code", f"what the procedure {procedure.name} reads and writes is not traced")
            return self.make([], [])
        name = bracketed(procedure.schema, procedure.name)
        labels = ["@" + re.sub(r"\W", "", label) + " = " if named else "" for label in arguments]
        passed = ", ".join(f"{label}@p{at}" for at, label in enumerate(labels))
        constant = {key: text for key, text in (texts or {}).items() if not is_secret(key)}
        fields = [Field(f"@p{at}", arguments[key], text=constant.get(key)) for at, key in enumerate(arguments)]
        return self.query(f"EXEC {name} {passed}", connection, fields)

    def make(self, inputs: Iterable[Stream], fields: Iterable[Field], filters: Iterable[Pick] = ()) -> Stream:
        """Rows that have only these columns."""
        fields = [field for field in fields if field.name]
        drawn = [stream.rows for stream in inputs]
        rows = self.scope.derive(drawn, fields, filters=filters, label=self.name, line=self.line)
        return Stream(rows, (field.name for field in fields))

    def extend(
        self,
        inputs: Sequence[Stream],
        fields: Iterable[Field] = (),
        filters: Iterable[Pick] = (),
        drop: Iterable[str] = (),
    ) -> Stream:
        """The inputs' columns, merged by name, less `drop`, with these fields added or in their place."""
        fields, filters, drop = [field for field in fields if field.name], list(filters), list(drop)
        if len(inputs) == 1 and not (fields or filters or drop):
            return inputs[0]
        dropped = {name.casefold() for name in drop}
        names = {name.casefold(): name for stream in inputs for name in stream.names if name.casefold() not in dropped}
        names |= {field.name.casefold(): field.name for field in fields}
        drawn = [stream.rows for stream in inputs]
        rows = self.scope.derive(drawn, fields, keep=True, drop=drop, filters=filters, label=self.name, line=self.line)
        return Stream(rows, names.values(), open=any(stream.open for stream in inputs))

    def guess(self, inputs: Sequence[Stream], names: Iterable[str] = ()) -> Stream:
        """Pass every column through as a guess. A new column among `names` may come from any of them."""
        merged = self.extend(inputs)
        everything = merged.picks(merged.names)
        added = [name for name in names if not merged.lists(name)]
        fields = [Field(name, merged.picks([name]) or everything, guessed=True) for name in added]
        rows = self.scope.derive([merged.rows], fields, keep=True, guessed=True, label=self.name, line=self.line)
        return Stream(rows, [*merged.names, *added], open=merged.open)

    def unknown(self, kind: str, inputs: Sequence[Stream], names: Iterable[str] = ()) -> Stream:
        """A step of a type that has no rule."""
        self.gap("unknown-step", f"there is no rule for {kind}, so its columns are guessed to pass through")
        return self.guess(inputs, names)

    def write(
        self, ref: Ref, stream: Stream, match: Literal["exact", "name", "position"] = "exact", *, whole: bool = True
    ) -> None:
        self._check(ref)
        self.scope.write(ref, stream.rows, match, whole=whole, line=self.line)

    def uses(self, ref: Ref, access: Access) -> None:
        self._check(ref)
        self.scope.uses(ref, access, line=self.line)

    def _check(self, ref: Ref) -> None:
        if UNKNOWN.search(ref.name):
            self.gap(
                "unresolved-parameter", f"the name of the {ref.kind} {ref.name} is known only at run time", _SUPPLY
            )


def _as_markers(sql: str, parameters: Iterable[Field]) -> tuple[str, list[Field]]:
    """Only T-SQL has `@name`. Every dialect has `?`."""
    named = {field.name: field for field in parameters}
    ordered: list[Field] = []
    markers = count()

    def mark(match: re.Match[str]) -> str:
        found = named.get(f"?{next(markers)}", Field("")) if match[0] == "?" else named.get(match[0])
        if found is None:
            return match[0]
        ordered.append(replace(found, name=f"?{len(ordered)}"))
        return "?"

    return re.sub(r"'[^']*'|--.*|@\w+|\?", mark, sql) if named else sql, ordered


def _result(rows: Rows, statements: Sequence[ir.Statement]) -> Stream:
    """The names in the select list of the first query."""
    query = next((statement.query for statement in statements if isinstance(statement, ir.Result)), None)
    while isinstance(query, ir.SetOperation):
        query = query.parts[0] if query.parts else None
    if query is None:
        return Stream(rows, open=True)
    names = [item.name for item in query.items if isinstance(item, ir.Item)]
    return Stream(rows, names, open=len(names) < len(query.items))
