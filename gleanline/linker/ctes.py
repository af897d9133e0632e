"""Common table expressions. A recursive one is resolved again until it gains no source."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gleanline.linker.values import Rows
from gleanline.sql import ir

if TYPE_CHECKING:
    from gleanline.linker.queries import Scope

_MAX_ROUNDS = 32


def define(scope: Scope, cte: ir.Cte) -> None:
    key, query = cte.name.casefold(), cte.query
    scope.ctes = outside = dict(scope.ctes)
    parts = query.parts if isinstance(query, ir.SetOperation) else []
    recursive = any(_names(part, key) for part in parts[1:])
    rows = scope.named(scope.query(parts[0] if recursive else query), cte.columns, cte.name)
    if recursive:
        rows = _settle(scope, cte, rows)
    scope.ctes = {**outside, key: rows.through(cte.name)}


def _settle(scope: Scope, cte: ir.Cte, rows: Rows) -> Rows:
    for _ in range(_MAX_ROUNDS):
        scope.ctes, size = {**scope.ctes, cte.name.casefold(): rows}, _size(rows)
        rows = scope.named(scope.query(cte.query), cte.columns, cte.name)
        if _size(rows) == size:
            return rows
    scope.frame.cut_short(f"the recursive query {cte.name}", _MAX_ROUNDS)
    return rows


def _size(rows: Rows) -> int:
    return len(rows.filters) + sum(len(value.sources) + len(value.filters) for _, value in rows.columns)


def _names(query: ir.Query, name: str) -> bool:
    """Whether a query selects from a table of this one-part name."""
    if isinstance(query, ir.SetOperation):
        return any(_names(part, name) for part in query.parts)
    return any(
        _names(source.query, name)
        if isinstance(source, ir.Derived)
        else isinstance(source, ir.Table) and not source.name[2] and source.name[3].casefold() == name
        for source in query.sources
    )
