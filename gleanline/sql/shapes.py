"""Gives a table that SELECT INTO makes the columns of the temporary tables that its `*` copies."""

from msgspec.structs import replace

from gleanline.sql import ir

_MAX_CHAIN = 32  # temporary tables that are copied from one another


def complete_shapes(definitions: list[ir.Definition], statements: list[ir.Statement]) -> None:
    """`statements` are those of one routine or script, in the order of the text."""
    shapes = {(id(found.shape), found.line): found for found in definitions}
    held: dict[str, tuple[ir.Query, int]] = {}  # each temporary table's columns, and the length of its chain
    for statement in statements if shapes else ():
        if isinstance(statement, ir.Temporary):
            _declare(statement, held)
        elif isinstance(statement, ir.Modify) and statement.verb == "create":
            if not isinstance(statement.rows, ir.Select | ir.SetOperation):
                continue
            query, chain = _self_contained(statement.rows, held)
            if statement.target[3].startswith("#"):
                held |= {statement.target[3].casefold(): (query, chain)} if chain < _MAX_CHAIN else {}
            elif chain and (found := shapes.get((id(statement.rows), statement.line))):
                found.shape = query


def _declare(table: ir.Temporary, held: dict[str, tuple[ir.Query, int]]) -> None:
    key = table.name.casefold()
    items: list[ir.Item | ir.Star] = [ir.Item(column.name, ir.Expr()) for column in table.columns]
    old = held.pop(key, None)
    if table.extends and old and old[1] < _MAX_CHAIN:
        held[key] = ir.Select([ir.Star((), table.dropped), *items], [ir.Derived(old[0])]), old[1] + 1
    elif items and not table.extends:
        held[key] = ir.Select(items), 0


def _self_contained(query: ir.Query, held: dict[str, tuple[ir.Query, int]]) -> tuple[ir.Query, int]:
    """A query with the same columns, in which each temporary table that a star takes is a CTE."""
    first = _first(query)
    if not any(isinstance(item, ir.Star) for item in first.items):
        return ir.Select([ir.Item(item.name, ir.Expr()) for item in first.items if isinstance(item, ir.Item)]), 0
    used = [name for name in dict.fromkeys(_starred(query)) if name in held]
    chain = sum(held[name][1] + 1 for name in used)
    return replace(query, ctes=[ir.Cte(name, held[name][0]) for name in used] + query.ctes), chain


def _first(query: ir.Query) -> ir.Select:
    return query if isinstance(query, ir.Select) else _first(query.parts[0])


def _starred(query: ir.Query) -> list[str]:
    names = [name for cte in query.ctes for name in _starred(cte.query)]
    if isinstance(query, ir.SetOperation):
        return names + _starred(query.parts[0])
    for source in query.sources if any(isinstance(item, ir.Star) for item in query.items) else ():
        if isinstance(source, ir.Table):
            names.append(source.name[3].casefold())
        elif isinstance(source, ir.Derived):
            names += _starred(source.query)
    return names
