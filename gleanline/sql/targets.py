"""Which source of its query an UPDATE or a DELETE changes, and whether it spares any row."""

from gleanline.sql import ir


def target_among(target: ir.Name, sources: list[ir.Source]) -> ir.Source | None:
    """The source that an UPDATE or DELETE changes: the one with that alias, or else the one of that name."""
    wanted = [part.casefold() for part in target]
    aliased = [source for source in sources if not wanted[2] and source.alias.casefold() == wanted[3]]
    named = [
        source
        for source in sources
        if isinstance(source, ir.Table)
        and source.name[3].casefold() == wanted[3]
        and all(not a or not b or a.casefold() == b for a, b in zip(source.name, wanted, strict=True))
    ]
    # `UPDATE Sales ... FROM stg.Sales` changes another table than the one that it reads.
    exact = [source for source in named if (source.name[2].casefold() or "dbo") == (wanted[2] or "dbo")]
    exposed = [source for source in named if not source.alias and not wanted[2]]
    return next(iter(aliased + sorted(exact, key=lambda source: bool(source.alias)) + exposed), None)


def covered_table(statement: ir.Modify, query: object, changed: ir.Source | None) -> str:
    """The table of which an update or a delete changes every row, through any CTEs and derived tables."""
    if statement.limited or not isinstance(query, ir.Select) or statement.verb not in ("update", "delete"):
        return ""
    if not query.sources:
        return statement.target[3].casefold()
    if changed is not query.sources[0]:
        return ""
    ctes = {cte.name.casefold(): cte.query for cte in query.ctes}
    while isinstance(query, ir.Select) and query.sources and (query.takes_every_row() or _only_adds_columns(query)):
        source = query.sources[0]
        if not isinstance(source, ir.Table):
            query = source.query if isinstance(source, ir.Derived) else None
        elif (query := ctes.pop(source.name[3].casefold(), None)) is None:
            return source.name[3].casefold()
    return ""


def _only_adds_columns(query: ir.Select) -> bool:
    return query.outer and query.keeps == "all" and not query.grouping
