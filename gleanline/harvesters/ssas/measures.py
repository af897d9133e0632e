"""Measure groups: measures, from each partition, and the dimensions that slice them."""

from lxml.etree import _Element

from gleanline.harvesters.ssas.columns import store
from gleanline.harvesters.ssas.database import Database, by_id, name_of
from gleanline.harvesters.ssas.elements import each, first, text, type_of
from gleanline.harvesters.ssas.mdx.syntax import read_expression
from gleanline.harvesters.ssas.names import Names
from gleanline.harvesters.ssas.views import Bindings, Origin, load_view
from gleanline.plugins import Field, Pick, Ref, Target


class MeasureGroups:
    """`partitioned` is the cube's element that holds the partitions: in a project, they have a file of their own."""

    def __init__(
        self, cube: _Element, partitioned: _Element, database: Database, bindings: Bindings, names: Names
    ) -> None:
        self._groups = by_id(each(cube, "MeasureGroups/*"))
        self._partitioned = by_id(each(partitioned, "MeasureGroups/*"))
        self._database, self._bindings, self._names, self._scope = database, bindings, names, bindings.scope

    def interpret(self) -> None:
        for key, group in self._groups.items():
            if each(group, "Measures/*/Source/Source/MeasureID") or each(group, "Source/CubeID"):
                self._link(group, self._partitioned.get(key, group))
                continue
            self._bindings.line = group.sourceline
            origins = self._origins(key)
            sliced = [Field(name_of(measure)) for measure in each(group, "Measures/*")]
            rows = self._scope.derive([], sliced, filters=self._slicers(group, origins), line=group.sourceline)
            self._scope.write(self._scope.ref, rows, whole=False, line=group.sourceline)
            for measure in each(group, "Measures/*"):
                self._measure(measure, origins)

    def _origins(self, key: str) -> list[Origin | None]:
        """Where the group's partitions read. None is the table that its measures are bound to."""
        partitions = each(self._partitioned.get(key, self._groups[key]), "Partitions/*")
        return list(dict.fromkeys(self._origin(partition) for partition in partitions)) or [None]

    def _origin(self, partition: _Element) -> Origin | None:
        source, view = first(partition, "Source"), self._bindings.view
        if source is None:
            return None
        if key := text(source, "TableID"):
            other = self._database.find("DataSourceView", text(source, "DataSourceViewID"))
            bindings = Bindings(self._scope, view if other is None else load_view(other), self._database.source)
            table = bindings.table(key)
            return bindings.origin(table) if table else None
        connection = self._database.source(text(source, "DataSourceID") or (view.source if view else ""))
        origin = Origin(
            connection, text(source, "QueryDefinition"), text(source, "DbSchemaName"), text(source, "DbTableName")
        )
        return origin if origin.sql or origin.name else None

    def _slicers(self, group: _Element, origins: list[Origin | None]) -> list[Pick]:
        """The fact table's keys, and every attribute that they lead to."""
        picks, targets = [], []
        for usage in each(group, "Dimensions/*"):
            if dimension := self._names.dimensions.get(text(usage, "CubeDimensionID").casefold()):
                targets += [Target(dimension.ref, name) for name in dimension.names]
            if type_of(usage) == "ManyToManyMeasureGroupDimension":
                key = text(usage, "MeasureGroupID").casefold()
                if key in self._groups:
                    picks += self._keys(self._groups[key], self._origins(key))
        return picks + self._keys(group, origins) + self._names.picks(self._scope, targets)

    def _keys(self, group: _Element, origins: list[Origin | None]) -> list[Pick]:
        picks = []
        for usage in each(group, "Dimensions/*"):
            # A reference dimension's key stands in the table of the dimension that it goes through.
            own = type_of(usage) != "ReferenceMeasureGroupDimension"
            for attribute in each(usage, "Attributes/*"):
                if text(attribute, "Type") == "Granularity":
                    for item in each(attribute, "KeyColumns/*"):
                        picks += [
                            p for origin in (origins if own else [None]) for p in self._bindings.bound(item, origin)
                        ]
        return picks

    def _measure(self, measure: _Element, origins: list[Origin | None]) -> None:
        bindings, line = self._bindings, measure.sourceline
        bindings.line = line
        sources = []
        for item in each(measure, "Source"):
            if text(item, "Source/ColumnID"):
                sources += [pick for origin in origins for pick in bindings.bound(item, origin)]
            elif table := bindings.table(text(item, "Source/TableID")):
                counted = [bindings.rows(origin or bindings.origin(table)) for origin in origins]
                sources.append(Pick(self._scope.derive(counted, [Field("", aggregates=True)], line=line), 0))
        name = name_of(measure)
        for formula in each(measure, "MeasureExpression"):
            mentions = self._names.finder.find(read_expression(self._scope, formula))
            sources += self._names.field(self._scope, name, mentions, "", line).sources
        store(self._scope, Field(name, sources, [], text(measure, "MeasureExpression"), aggregates=True), line)

    def _link(self, group: _Element, partitioned: _Element) -> None:
        """A linked measure group copies one of another cube, which it names by ID."""
        source = next(iter(each(group, ".//CubeID/..") + each(partitioned, ".//CubeID/..")), None)
        if source is None:
            reason = f"the linked measure group {name_of(group)} does not name its cube"
            self._scope.gap("unknown-binding", reason, line=group.sourceline)
            return
        connection, key = self._database.source(text(source, "DataSourceID") or "."), text(source, "CubeID")
        cube = self._database.find("Cube", key) if connection == self._database.connection else None
        original = self._scope.read(Ref(connection, "", key if cube is None else name_of(cube), "cube"))
        known = {} if cube is None else by_id(each(cube, "MeasureGroups/*/Measures/*"))
        for measure in each(group, "Measures/*"):
            copied = known.get((text(measure, "Source/Source/MeasureID") or text(measure, "ID")).casefold())
            pick = Pick(original, name_of(measure if copied is None else copied))
            store(self._scope, Field(name_of(measure), [pick], guessed=copied is None), measure.sourceline)
