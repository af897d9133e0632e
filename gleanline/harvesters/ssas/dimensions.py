"""Database dimensions: attributes, from the columns that they are bound to."""

from lxml.etree import _Element

from gleanline.harvesters.ssas.choices import ANY, Cube
from gleanline.harvesters.ssas.columns import column, documentation, store
from gleanline.harvesters.ssas.database import Database, by_id, name_of
from gleanline.harvesters.ssas.elements import each, first, text, type_of
from gleanline.harvesters.ssas.mdx.mentions import Finder, alias
from gleanline.harvesters.ssas.mdx.syntax import read_expression
from gleanline.harvesters.ssas.views import Bindings, load_view
from gleanline.plugins import Choice, Column, Facts, Field, Pick, Ref, Scope, Target

_VALUES = ("KeyColumns/*", "NameColumn", "ValueColumn")
_SETTINGS = (".//DefaultMember", ".//AllowedSet", ".//DeniedSet")
_OTHERS = ("Translations/*/CaptionColumn", "CustomRollupColumn", "CustomRollupPropertiesColumn", "UnaryOperatorColumn")


class Dimension:
    def __init__(self, element: _Element, database: Database) -> None:
        self.element, self.ref = element, database.ref("dimension", element)
        self.attributes = by_id(each(element, "Attributes/*"))
        self.names = [name_of(attribute) for attribute in each(element, "Attributes/*")]
        self.key = next((found for found in self.attributes.values() if text(found, "Usage") == "Key"), None)
        self.hierarchies = {
            name_of(hierarchy): {
                name_of(level): name
                for level in each(hierarchy, "Levels/*")
                if (name := self.attribute(text(level, "SourceAttributeID")))
            }
            for hierarchy in each(element, "Hierarchies/*")
        }

    def attribute(self, key: str) -> str:
        found = self.attributes.get(key.casefold())
        return "" if found is None else name_of(found)

    def paths(self) -> dict[tuple[str, ...], list[Target]]:
        """The attributes behind each name that MDX can put after the dimension's."""
        paths: dict[tuple[str, ...], list[str]] = {}
        for hierarchy, levels in self.hierarchies.items():
            paths |= {(level,): [attribute] for level, attribute in levels.items()}
            paths |= {(hierarchy, level): [attribute] for level, attribute in levels.items()}
        for hierarchy, levels in self.hierarchies.items():
            paths[hierarchy,] = paths[hierarchy, "(All)"] = list(levels.values())
        for attribute in self.attributes.values():
            name = name_of(attribute)
            for levels_of_it in ((), (name,), ("(All)",), *((level,) for level in _generated_levels(attribute))):
                paths[name, *levels_of_it] = [name]
        return {path: [Target(self.ref, name) for name in names] for path, names in paths.items()}


def _generated_levels(attribute: _Element) -> list[str]:
    """The levels of a parent-child hierarchy, which the server names from a template."""
    if text(attribute, "Usage") != "Parent":
        return []
    listed = [name.strip() for name in (text(attribute, "NamingTemplate") or "Level *").split(";") if name.strip()]
    repeated = listed[-1] if "*" in listed[-1] else f"{listed[-1]} *"
    numbers = [form for depth in range(1, 21) for form in (f"{depth:02}", str(depth))]
    return listed + [repeated.replace("*", number) for number in numbers]


def bind(scope: Scope, element: _Element, database: Database) -> Bindings:
    """The bindings of a dimension, a cube or a mining structure to its data source view."""
    view = database.find("DataSourceView", text(element, "Source/DataSourceViewID"))
    if view is None and len(views := list(database.members("DataSourceView"))) == 1:
        view = views[0]
    return Bindings(scope, None if view is None else load_view(view), database.source, element.sourceline)


def interpret_dimension(facts: Facts, element: _Element, database: Database) -> Scope:
    dimension = Dimension(element, database)
    attributes = each(element, "Attributes/*")
    source = first(element, "Source")
    generated = source is not None and type_of(source) == "TimeBinding"
    columns = [_column(attribute, generated) for attribute in attributes]
    hierarchies = "; ".join(f"{name}: {' > '.join(levels)}" for name, levels in dimension.hierarchies.items())
    described = documentation(element) | {
        "id": text(element, "ID"),
        "dimension_type": text(element, "Type"),
        "hierarchies": hierarchies,
    }
    scope = facts.declare(dimension.ref, columns, described, line=element.sourceline)
    scope.declaration.aliases = {alias(*path): targets for path, targets in dimension.paths().items()}
    _use_settings(scope, element)
    if generated:
        return scope
    if model := text(element, "MiningModelID"):
        _from_model(scope, model, dimension, database)
        return scope
    if source is not None and type_of(source) not in ("", "DataSourceViewBinding"):
        _link(scope, source, dimension, database)
        return scope
    bindings = bind(scope, element, database)
    key_table = "" if dimension.key is None else text(dimension.key, "KeyColumns/*/Source/TableID")
    for attribute in attributes:
        bindings.line = attribute.sourceline
        sources, filters = (
            [pick for path in paths for item in each(attribute, path) for pick in bindings.bound(item)]
            for paths in (_VALUES, _OTHERS)
        )
        filters += bindings.joined(key_table, text(attribute, "KeyColumns/*/Source/TableID"))
        store(scope, Field(name_of(attribute), sources, filters), attribute.sourceline)
    return scope


def _column(attribute: _Element, generated: bool) -> Column:
    described = documentation(attribute) | {
        "type": text(attribute, "KeyColumns/*/DataType"),
        "filled": "generated by the server" if generated else "",
        "usage": text(attribute, "Usage"),
        "attribute_type": text(attribute, "Type"),
    }
    return column(name_of(attribute), described)


def _use_settings(scope: Scope, element: _Element) -> None:
    """Default members and permissions are evaluated in each cube that has the dimension."""
    cubes = Cube(scope.ref.connection, ANY)
    for setting in (found for path in _SETTINGS for found in each(element, path)):
        mentions = Finder().find(read_expression(scope, setting))
        choices = [cubes.measure(found) if found.is_measures else cubes.attribute(found) for found in mentions]
        # A role's name, which only a cube knows, must not make a dimension of its own.
        scope.choose([Choice("", choice.options) for choice in choices], line=setting.sourceline)


def _from_model(scope: Scope, key: str, dimension: Dimension, database: Database) -> None:
    """The members of a mining dimension are what its model has learnt from all of its columns."""
    models = by_id(model for found in database.members("MiningStructure") for model in each(found, "MiningModels/*"))
    name = name_of(models[key.casefold()]) if key.casefold() in models else key
    learnt = scope.read(Ref(database.connection, "", name, "mining model"))
    for attribute in dimension.names:
        store(scope, Field(attribute, [Pick(learnt, "*")]), dimension.element.sourceline)


def _link(scope: Scope, source: _Element, dimension: Dimension, database: Database) -> None:
    """A linked dimension copies one of another database, of which only the ID is known here."""
    if type_of(source) != "DimensionBinding":
        scope.gap("unknown-binding", f"its members come from a {type_of(source)}, which is not followed")
        return
    original = scope.read(
        Ref(database.source(text(source, "DataSourceID")), "", text(source, "DimensionID"), "dimension")
    )
    for name in dimension.names:
        store(scope, Field(name, [Pick(original, name)], guessed=True), source.sourceline)
