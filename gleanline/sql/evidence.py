"""Notes which table has an unqualified column, where the script names the two together elsewhere."""

from collections import defaultdict

from gleanline.sql import ir


def note_evidence(selects: list[ir.Select]) -> None:
    joins = [(select, _columns(select, 1)) for select in selects if needs_evidence(select)]
    if not joins:
        return
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for select in selects:
        tables = {(table.alias or table.name[3]).casefold(): table for table in _tables(select)}
        for qualifier, column in _columns(select, 2):
            if qualifier in tables:
                seen[_key(tables[qualifier])].add(column)
    for select, bare in joins:
        for table in _tables(select):
            table.has = sorted(column for (column,) in bare if column in seen[_key(table)])


def needs_evidence(select: ir.Select) -> bool:
    return len(select.sources) > 1 and bool(_columns(select, 1))


def _tables(select: ir.Select) -> list[ir.Table]:
    return [source for source in select.sources if isinstance(source, ir.Table)]


def _key(table: ir.Table) -> tuple[str, str]:
    return table.name[2].casefold(), table.name[3].casefold()


def _columns(select: ir.Select, parts: int) -> set[tuple[str, ...]]:
    """The columns that a query names with this many parts, in lower case."""
    terms = [term for item in select.items if isinstance(item, ir.Item) for term in item.expr.values]
    names = {
        t.parts for t in (*terms, *select.filters, *select.grouping) if type(t) is ir.Col and len(t.parts) == parts
    }
    return {tuple(map(str.casefold, name)) for name in names if name[0][:1] != "@"}
