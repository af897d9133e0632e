"""MDX queries, such as a report's dataset, against a cube or a tabular model that is harvested elsewhere."""

from collections.abc import Mapping

from gleanline.harvesters.ssas.choices import ANY, Cube
from gleanline.harvesters.ssas.mdx.mentions import CELL, DEFAULT_MEASURE, Finder, Mention, alias
from gleanline.harvesters.ssas.mdx.statements import Query, parse_query
from gleanline.harvesters.ssas.mdx.syntax import Name
from gleanline.harvesters.tabular.queries import read_dax_query
from gleanline.harvesters.tabular.tokens import UnreadableError, explain
from gleanline.plugins import Choice, Connection, Field, Pick, Rows, Scope


def read_mdx_query(
    scope: Scope, mdx: str, connection: Connection, fields: Mapping[str, Mention | None], line: int | None = 0
) -> Rows:
    """Rows with one column for each of `fields`, which say what measure or level they hold."""
    try:
        query = parse_query(mdx)
    except (UnreadableError, RecursionError) as error:
        scope.gap("unreadable-mdx", f"the query cannot be read: {explain(error)}", line=line)
        query = Query(ANY)  # the fields still say what they hold
    return _Reader(scope, query, connection, line).rows(fields)


class _Reader:
    def __init__(self, scope: Scope, query: Query, connection: Connection, line: int | None) -> None:
        self._scope, self._query, self._line = scope, query, line
        self._cube, self._finder = Cube(connection, query.cube), Finder(query.cube)
        self._formulas: dict[str, str] = {}
        for definition in query.definitions:
            name = self._finder.relative(definition)
            self._finder.define(name, definition.node)
            self._formulas[alias(*name)] = definition.text
        self._dax = {name.casefold(): self._read_dax(name, connection) for name in query.dax}

    def _read_dax(self, name: str, connection: Connection) -> Pick:
        defined = "\n".join(self._query.dax.values())
        dax = f'DEFINE {defined}\nEVALUATE ROW("Value", [{name.replace("]", "]]")}])'
        return Pick(read_dax_query(self._scope, dax, connection, ["[Value]"]), "[Value]")

    def rows(self, fields: Mapping[str, Mention | None]) -> Rows:
        query, finder = self._query, self._finder
        on_axes = finder.find(axis.node for axis in query.axes)
        columns, shown = [], set()
        for column, held in fields.items():
            mentions = self._behind(held, on_axes) if held else []
            shown |= {mention.measure.casefold() for mention in mentions if mention.measure}
            formula = self._formulas.get(alias(*held.parts), "") if held else ""
            columns.append(Field(column, *self._split(mentions), formula))
        narrowing = [found for found in on_axes if found.role == "filter" or found.measure.casefold() not in shown]
        sources, filters = self._split(narrowing + finder.find(query.conditions + query.slicers, "filter"))
        for problem in dict.fromkeys(finder.problems):
            self._scope.gap("dynamic-mdx", problem, line=self._line)
        return self._scope.derive([], columns, filters=filters + sources, line=self._line)

    def _behind(self, held: Mention, on_axes: list[Mention]) -> list[Mention]:
        """What a column's value is made from."""
        if held != CELL:
            return self._finder.find([Name(held.parts)]) if held.measure else [held]
        measures = [found for found in on_axes + self._finder.find(self._query.slicers) if found.is_measures]
        return measures or [DEFAULT_MEASURE]

    def _split(self, mentions: list[Mention]) -> tuple[list[Pick], list[Pick]]:
        """The columns that give a value, and those that only filter."""
        sources: list[Pick] = []
        filters: list[Pick] = []
        for mention in mentions:
            numbers = filters if mention.role == "filter" else sources
            labels = sources if mention.role == "label" else filters
            if mention.measure:
                numbers.append(self._dax.get(mention.measure.casefold()) or self._pick(self._cube.measure(mention)))
            if mention.is_function:
                numbers.append(self._pick(self._cube.named(*mention.parts)))
            elif not mention.is_measures:
                labels.append(self._pick(self._cube.attribute(mention)))
        return sources, filters

    def _pick(self, choice: Choice) -> Pick:
        return Pick(self._scope.choose([choice], line=self._line), 0)
