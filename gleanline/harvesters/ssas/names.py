"""What each name that MDX can use means in one cube."""

from lxml.etree import _Element

from gleanline.harvesters.ssas.database import Database, name_of
from gleanline.harvesters.ssas.dimensions import Dimension
from gleanline.harvesters.ssas.elements import each, text
from gleanline.harvesters.ssas.mdx.mentions import DEFAULT_MEASURE, Finder, Mention, alias, is_all_member
from gleanline.harvesters.ssas.mdx.syntax import Node
from gleanline.plugins import Field, Pick, Ref, Rows, Scope, Target


class Names:
    """`aliases` is also what the cube offers to the queries of reports."""

    def __init__(self, cube: _Element, database: Database) -> None:
        self.ref = database.ref("cube", cube)
        self.finder = Finder(self.ref.name)
        self.measures: dict[str, Target] = {}
        self.aliases: dict[str, list[Target]] = {}
        self.dimensions: dict[str, Dimension] = {}  # by the ID of the role that each plays
        self.missing: dict[str, str] = {}  # the IDs of dimensions that were not found, by their roles' names
        for role in each(cube, "Dimensions/*"):
            found = database.find("Dimension", text(role, "DimensionID"))
            if found is None:
                self.missing[name_of(role).casefold()] = text(role, "DimensionID")
            else:
                self._add_dimension(role, Dimension(found, database))
        for group in each(cube, "MeasureGroups/*"):
            measures = [self.add_measure(name_of(measure)) for measure in each(group, "Measures/*")]
            self.aliases[alias("MeasureGroupMeasures", name_of(group))] = measures
        self._default = text(cube, "DefaultMeasure").rpartition("].[")[2].strip("[]")
        self._rows: dict[tuple[int, Ref], Rows] = {}

    def _add_dimension(self, role: _Element, dimension: Dimension) -> None:
        self.dimensions[(text(role, "ID") or name_of(role)).casefold()] = dimension
        key = [] if dimension.key is None else [Target(dimension.ref, name_of(dimension.key))]
        self.aliases[alias(name_of(role))] = key
        for path, targets in dimension.paths().items():
            self.aliases[alias(name_of(role), *path)] = targets
            self.aliases.setdefault(alias(*path), targets)  # a hierarchy can be named without its dimension

    def add_measure(self, name: str) -> Target:
        return self.measures.setdefault(name.casefold(), Target(self.ref, name))

    def default_measure(self) -> list[Target]:
        """The one that the cube names, or else its first."""
        named = self.measures.get(self._default.casefold())
        return [named] if named else list(self.measures.values())[:1]

    def attribute(self, role: str, key: str) -> list[Target]:
        dimension = self.dimensions.get(role.casefold())
        name = dimension and dimension.attribute(key)
        return [Target(dimension.ref, name)] if dimension and name else []

    def resolve(self, mention: Mention) -> list[Target] | None:
        if found := self.measures.get(mention.measure.casefold()):
            return [found]
        if mention.parts == DEFAULT_MEASURE.parts:
            return self.default_measure()
        if mention.is_measures:
            return None if mention.measure else []
        parts = mention.parts
        if len(parts) == 2 and is_all_member(parts[1]) and alias(*parts) not in self.aliases:
            parts = parts[:1]
        for length in (3, 2) if len(parts) > 1 else (1,):
            if (targets := self.aliases.get(alias(*parts[:length]))) is not None:
                return targets
        return [] if parts[0].casefold() in self.missing else None

    def split(self, scope: Scope, mentions: list[Mention], line: int | None) -> tuple[list[Target], list[Target]]:
        """The columns that give a value, and those that only filter."""
        sources: list[Target] = []
        filters: list[Target] = []
        for mention in mentions:
            targets = self.resolve(mention)
            if targets is None:
                written = ".".join(f"[{part}]" for part in mention.parts)
                scope.gap("unknown-mdx-name", f"the cube {self.ref.name} has no {written}", line=line)
                targets, mention = self._nearest(mention.parts), mention._replace(role="filter")
            for target in targets:
                gives = mention.role == "label" or (mention.role == "value" and target.ref == self.ref)
                (sources if gives else filters).append(target)
        while self.finder.problems:
            scope.gap("dynamic-mdx", self.finder.problems.pop(), line=line)
        return sources, filters

    def _nearest(self, parts: tuple[str, ...]) -> list[Target]:
        """What an unknown name was meant for: often a dimension whose role has been renamed since."""
        for dimension in self.dimensions.values():
            if dimension.ref.name.casefold() == parts[0].casefold():
                paths = {alias(*path): targets for path, targets in dimension.paths().items()}
                if found := paths.get(alias(*parts[1:3])) or paths.get(alias(*parts[1:2])):
                    return found
        return self.aliases.get(alias(parts[0]), [])

    def picks(self, scope: Scope, targets: list[Target]) -> list[Pick]:
        for ref in dict.fromkeys(target.ref for target in targets):
            if (scope.position, ref) not in self._rows:
                self._rows[scope.position, ref] = scope.read(ref)
        return [Pick(self._rows[scope.position, target.ref], target.column) for target in dict.fromkeys(targets)]

    def field(self, scope: Scope, name: str, mentions: list[Mention], formula: str, line: int | None) -> Field:
        sources, filters = self.split(scope, mentions, line)
        others = [target for target in filters if target != self.measures.get(name.casefold())]
        return Field(name, self.picks(scope, sources), self.picks(scope, others), formula)

    def use(self, scope: Scope, nodes: list[Node], line: int | None) -> list[Target]:
        """Record what expressions refer to, where they compute no measure."""
        sources, filters = self.split(scope, self.finder.find(nodes), line)
        used = list(dict.fromkeys(sources + filters))
        for target in used:
            scope.uses(target.ref, "reads", target.column, line=line)
        return used
