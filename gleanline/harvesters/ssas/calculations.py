"""A cube's MDX: calculated measures, named sets, assignments and KPIs."""

from lxml.etree import _Element

from gleanline.harvesters.ssas.columns import column, documentation, mark_filled, store
from gleanline.harvesters.ssas.database import name_of
from gleanline.harvesters.ssas.elements import each, text
from gleanline.harvesters.ssas.mdx.mentions import Mention, alias
from gleanline.harvesters.ssas.mdx.statements import Assignment, Definition, parse_script
from gleanline.harvesters.ssas.mdx.syntax import Constant, Name, Node, read_expression
from gleanline.harvesters.ssas.names import Names
from gleanline.plugins import Field, Pick, Scope, Target

_KPI_PARTS = ("Value", "Goal", "Status", "Trend", "Weight", "CurrentTimeMember")


class Calculations:
    """Every name is made known before any expression is traced, since a script may use one before it is created."""

    def __init__(self, cube: _Element, scope: Scope, names: Names) -> None:
        self._cube, self._scope, self._names = cube, scope, names
        self._measures: list[tuple[str, list[Node], str, int | None]] = []
        self._others: list[Definition] = []
        scripts = [script for script in each(cube, "MdxScripts/*") if text(script, "DefaultScript") != "false"]
        commands = [command for script in scripts for command in each(script, "Commands/*/Text")]
        self._scripts = [parse_script(command.text or "", command.sourceline or 1) for command in commands]
        self._properties = {
            text(found, "CalculationReference").rpartition("].[")[2].strip("[]").casefold(): found
            for script in scripts
            for found in each(script, "CalculationProperties/*")
        }

    def interpret(self) -> None:
        scope, names = self._scope, self._names
        for script in self._scripts:
            for reason, line in script.failures:
                scope.gap("unreadable-mdx", f"a statement of the script cannot be read: {reason}", line=line)
            for definition in script.definitions:
                self._define(definition)
        assignable = list(names.measures.values())
        for kpi in each(self._cube, "Kpis/*"):
            self._define_kpi(kpi)
        for name, nodes, formula, at in self._measures:
            self._compute(name, nodes, formula, at)
        for definition in self._others:
            self._offer(definition)
        for script in self._scripts:
            for assignment in script.assignments:
                self._assign(assignment, assignable)
            for node, line in script.others:
                names.use(scope, [node], line)
            for definition in script.definitions:
                names.use(scope, list(definition.properties.values()), definition.line)

    def _compute(self, name: str, nodes: list[Node], formula: str, line: int | None) -> None:
        scope, names = self._scope, self._names
        mentions = names.finder.find(nodes)
        is_whole = nodes and formula and not names.finder.problems and None not in map(names.resolve, mentions)
        field = names.field(scope, name, mentions, formula, line)
        if is_whole and not field.sources:
            mark_filled(scope, [name], "computed from no column")
        store(scope, field, line)

    def _add_measure(
        self, name: str, nodes: list[Node], formula: str, line: int | None, described: dict[str, str]
    ) -> Target:
        if name.casefold() not in self._names.measures:
            assert self._scope.declaration.columns is not None
            self._scope.declaration.columns.append(column(name, described | {"formula": formula}))
        self._measures.append((name, nodes, formula, line))
        return self._names.add_measure(name)

    def _define(self, definition: Definition) -> None:
        name = self._names.finder.relative(definition)
        if not (definition.is_member and Mention(name, "value").is_measures):
            self._names.finder.define(name, definition.node)
            self._others.append(definition)
            return
        found = self._properties.get(name[-1].casefold())
        described = {} if found is None else documentation(found)
        for written, key in (("DISPLAY_FOLDER", "folder"), ("CAPTION", "synonyms"), ("DESCRIPTION", "description")):
            if isinstance(value := definition.properties.get(written), Constant) and value.text:
                described[key] = value.text
        self._add_measure(name[-1], [definition.node], definition.text, definition.line, described)

    def _define_kpi(self, kpi: _Element) -> None:
        """The server keeps each part of a KPI as a hidden measure, unless it is just the name of one."""
        for part in _KPI_PARTS:
            for element in each(kpi, part):
                nodes, name = read_expression(self._scope, element), f"{name_of(kpi)} {part}"
                targets = None
                if nodes and isinstance(nodes[0], Name) and (mention := Mention(nodes[0].parts, "value")).measure:
                    targets = self._names.resolve(mention)
                if not targets and text(kpi, part):
                    name += " (KPI)" if name.casefold() in self._names.measures else ""
                    described = documentation(kpi) | {"kpi": name_of(kpi)}
                    targets = [self._add_measure(name, nodes, text(kpi, part), element.sourceline, described)]
                self._names.aliases[alias(f"KPI{part}", name_of(kpi))] = targets or []
                self._names.aliases.setdefault(name.casefold(), targets or [])

    def _offer(self, definition: Definition) -> None:
        """To a query, a named set or a member of a dimension stands for all that it is made from."""
        name = self._names.finder.relative(definition)
        self._names.aliases[alias(*name[:2], *name[2:][-1:])] = self._names.use(
            self._scope, [Name(name)], definition.line
        )

    def _assign(self, assignment: Assignment, assignable: list[Target]) -> None:
        scope, names, line = self._scope, self._names, assignment.line
        measures, filters = assignable, []
        for node in assignment.subcube:  # an inner SCOPE narrows an outer one
            mentions = names.finder.find([node])
            named, others = names.split(scope, mentions, line)
            if named or any(mention.is_measures and names.resolve(mention) is None for mention in mentions):
                measures = named
            elif excepted := [target for target in others if target.ref == names.ref]:
                measures = [measure for measure in measures if measure not in excepted]
            filters += [target for target in others if target.ref != names.ref]
        sources, picking = names.split(scope, names.finder.find([assignment.node, *assignment.conditions]), line)
        given, narrowing = names.picks(scope, sources), names.picks(scope, filters + picking)
        value = scope.derive([], [Field("", given, [], assignment.text)], filters=narrowing, line=line)
        if fields := [Field(measure.column, [Pick(value, 0)]) for measure in dict.fromkeys(measures)]:
            mark_filled(scope, [field.name for field in fields if given], "")
            scope.write(scope.ref, scope.derive([value], fields, line=line), whole=False, line=line)
