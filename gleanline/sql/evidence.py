"""Notes which table has an unqualified column, where the script names the two together elsewhere."""

from collections import defaultdict

from gleanline.sql import ir


def note_evidence(selects: list[ir.Select]) -> None:
    joins = [(select, _columns(select, 1)) for select in selects if needs_evidence(select)]
    if not joins:
        return
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    joined = {_key(table) for select, _ in joins for table in _tables(select)}
    for select in selects:
        tables = {(t.alias or t.name[3]).casefold(): t for t in _tables(select) if _key(t) in joined}
        if tables and len(select.sources) == 1:  # a condition's columns may be those of an outer query
            seen[_key(*tables.values())].update(column for (column,) in _columns(ir.Select(select.items), 1))
        for qualifier, column in _columns(select, 2) if tables else ():
            if qualifier in tables:
                seen[_key(tables[qualifier])].add(column)
    for select, bare in joins:
        for table in _tables(select):
            table.has = sorted(column for (column,) in bare if column in seen[_key(table)])


def needs_evidence(select: ir.Select) -> bool:
    return len(select.sources) > 1 and any(len(name) == 1 for name in _names(select))


def _tables(select: ir.Select) -> list[ir.Table]:
    return [source for source in select.sources if isinstance(source, ir.Table)]


def _key(table: ir.Table) -> tuple[str, str]:
    return table.name[2].casefold(), table.name[3].casefold()


def _columns(select: ir.Select, parts: int) -> set[tuple[str, ...]]:
    """The columns that a query names with this many parts, in lower case."""
    return {tuple(map(str.casefold, name)) for name in _names(select) if len(name) == parts}


def _names(select: ir.Select) -> list[tuple[str, ...]]:
    terms = [term for item in select.items if type(item) is ir.Item for term in item.expr.values]
    terms += select.filters + select.grouping
    return [term.parts for term in terms if type(term) is ir.Col and term.parts[0][:1] != "@"]
