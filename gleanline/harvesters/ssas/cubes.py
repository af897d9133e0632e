"""Cubes, with their perspectives and actions."""

from lxml.etree import _Element

from gleanline.harvesters.ssas.calculations import Calculations
from gleanline.harvesters.ssas.columns import column, documentation
from gleanline.harvesters.ssas.database import Database, by_id, name_of
from gleanline.harvesters.ssas.dimensions import bind
from gleanline.harvesters.ssas.elements import each, text
from gleanline.harvesters.ssas.mdx.mentions import DEFAULT_MEASURE
from gleanline.harvesters.ssas.mdx.syntax import Name, read_expression
from gleanline.harvesters.ssas.measures import MeasureGroups
from gleanline.harvesters.ssas.names import Names
from gleanline.plugins import Connection, Facts, Ref, Scope, Target

# Expressions that decide what a person sees first, or may see at all.
_SETTINGS = (
    "DefaultMeasure",
    *(f"CubePermissions//{n}" for n in ("AllowedSet", "DeniedSet", "DefaultMember", "Expression")),
)


def interpret_cube(facts: Facts, cube: _Element, database: Database, partitioned: _Element | None = None) -> Scope:
    names = Names(cube, database)
    columns = [
        column(
            name_of(measure),
            documentation(measure)
            | {
                "type": text(measure, "DataType") or text(measure, "Source/DataType"),
                "aggregation": text(measure, "AggregateFunction") or "Sum",
                "filled": "a count of rows" if _counts_rows(measure) else "",
                "measure_group": name_of(group),
            },
        )
        for group in each(cube, "MeasureGroups/*")
        for measure in each(group, "Measures/*")
    ]
    scope = facts.declare(names.ref, columns, documentation(cube) | {"id": text(cube, "ID")}, line=cube.sourceline)
    scope.declaration.aliases = names.aliases
    _use_dimensions(scope, cube, names)
    Calculations(cube, scope, names).interpret()
    names.aliases[DEFAULT_MEASURE.measure.casefold()] = names.default_measure()
    bindings = bind(scope, cube, database)
    MeasureGroups(cube, cube if partitioned is None else partitioned, database, bindings, names).interpret()
    for path in _SETTINGS:
        for element in each(cube, path):
            if (element.text or "").strip().casefold() not in names.measures:
                names.use(scope, read_expression(scope, element), element.sourceline)
    measures = {
        key: names.add_measure(name_of(m)) for key, m in by_id(each(cube, "MeasureGroups/*/Measures/*")).items()
    }
    for perspective in each(cube, "Perspectives/*"):
        _perspective(scope, perspective, database, names, measures)
    for action in each(cube, "Actions/*"):
        _action(scope, action, names, measures)
    return scope


def _counts_rows(measure: _Element) -> bool:
    return bool(text(measure, "Source/Source/TableID")) and not text(measure, "Source/Source/ColumnID")


def _use_dimensions(scope: Scope, cube: _Element, names: Names) -> None:
    for dimension in names.dimensions.values():
        for name in dimension.names:
            scope.uses(dimension.ref, "reads", name, line=cube.sourceline)
    for key in names.missing.values():
        remedy = "Harvest the whole project, or a script of the whole database."
        scope.gap("unknown-binding", f"no dimension has the ID {key}", remedy, line=cube.sourceline)


def _perspective(cube: Scope, element: _Element, database: Database, names: Names, measures: dict[str, Target]) -> None:
    """A query names a perspective as it would a cube, and gets the cube's own measures."""
    described = documentation(element) | {"perspective_of": cube.ref.name}
    scope = cube.facts.declare(database.ref("cube", element), [], described, parent=cube, line=element.sourceline)
    scope.declaration.aliases = names.aliases | {key: [measure] for key, measure in names.measures.items()}
    _use_measures(scope, element, measures)
    for role in each(element, "Dimensions/*"):
        for key in each(role, "Attributes/*/AttributeID"):
            _use(scope, names.attribute(text(role, "CubeDimensionID"), key.text or ""), key)
    for calculation in each(element, "Calculations/*/Name"):
        # A set is listed by its bare name, and a calculation that has been deleted stays listed.
        written = (calculation.text or "").strip()
        nodes = read_expression(scope, calculation) if written.startswith("[") else [Name((written,))]
        for mention in names.finder.find(nodes):
            _use(scope, names.resolve(mention) or [], calculation)


def _action(cube: Scope, element: _Element, names: Names, measures: dict[str, Target]) -> None:
    ref = Ref(cube.ref.connection, cube.ref.name, name_of(element) or "Action", "action")
    described = documentation(element) | {"type": text(element, "Type")}
    scope = cube.facts.declare(ref, [], described, parent=cube, line=element.sourceline)
    for path in ("Target", "Condition", "Expression", "ReportParameters/*/Value"):
        for expression in each(element, path):
            if (expression.text or "").strip().casefold() != cube.ref.name.casefold():
                names.use(scope, read_expression(scope, expression), expression.sourceline)
    _use_measures(scope, element, measures)
    for shown in each(element, "Columns/*"):
        _use(scope, names.attribute(text(shown, "CubeDimensionID"), text(shown, "AttributeID")), shown)
    if path := text(element, "Path"):
        folder, _, report = path.rpartition("?")[2].partition("&")[0].rpartition("/")
        home = Connection("tool", text(element, "ReportServer"), folder.rpartition("/")[2])
        scope.uses(Ref(home, "", report, "report"), "calls", line=element.sourceline)


def _use_measures(scope: Scope, element: _Element, measures: dict[str, Target]) -> None:
    for key in each(element, ".//MeasureID"):
        if measure := measures.get((key.text or "").casefold()):
            _use(scope, [measure], key)


def _use(scope: Scope, targets: list[Target], element: _Element) -> None:
    for target in targets:
        scope.uses(target.ref, "reads", target.column, line=element.sourceline)
