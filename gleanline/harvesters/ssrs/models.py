"""Report Builder models (SMDL), and the semantic queries over them. Both name attributes by ID."""

from collections.abc import Callable

from lxml.etree import _Element

from gleanline.harvesters.ssas.columns import column, mark_filled, store
from gleanline.harvesters.ssas.elements import each, first, tag, text
from gleanline.harvesters.ssas.views import Bindings, View
from gleanline.plugins import Choice, Connection, Facts, Field, InputError, Pick, Ref, Rows, Scope, Target, parse_xml


def model_ref(name: str) -> Ref:
    """All models share one place, where a query finds its own by its attributes' IDs even once it is renamed."""
    return Ref(Connection("tool", "", "Report models"), "", name, "report model")


def interpret_model(
    facts: Facts, root: _Element, ref: Ref, views: list[_Element], source: Callable[[str], Connection]
) -> Scope:
    """A deployed model holds its data source view. In a project, it is one of `views`."""
    if tag(root) != "SemanticModel":
        raise InputError(f"it holds a {tag(root)}, and not a report model")
    model = facts.declare(ref, [], {"description": text(root, "Description")})
    loaded = _view_of(root, each(root, "DataSourceView") or views)
    entities = {found: Ref(ref.connection, ref.name, text(found, "Name"), "model") for found in each(root, ".//Entity")}
    aliases = model.declaration.aliases = {
        attribute.get("ID", "").casefold(): [Target(own, text(attribute, "Name"))]
        for entity, own in entities.items()
        for attribute in each(entity, ".//Attribute")
    }
    for entity, own in entities.items():
        identifying = each(entity, "IdentifyingAttributes//AttributeID")
        aliases[entity.get("ID", "").casefold()] = [
            found for key in identifying for found in aliases.get(_key(key), [])
        ]
        attributes = each(entity, ".//Attribute")
        columns = [
            column(text(found, "Name"), {"description": text(found, "Description"), "type": text(found, "DataType")})
            for found in attributes
        ]
        described = {"description": text(entity, "Description")}
        scope = facts.declare(own, columns, described, parent=model, line=entity.sourceline)
        bindings = Bindings(scope, loaded, source)
        for attribute in attributes:
            bindings.line = attribute.sourceline
            store(scope, _attribute(attribute, entity, bindings, aliases), attribute.sourceline)
    return model


def _view_of(model: _Element, views: list[_Element]) -> View | None:
    """A model does not name its view, so it is the one that has most of its tables."""
    tables = [table.get("Name", "") for table in each(model, ".//Entity/Table")]
    return max(map(View, views), key=lambda view: sum(bool(view.table(name)) for name in tables), default=None)


def _attribute(attribute: _Element, entity: _Element, bindings: Bindings, aliases: dict[str, list[Target]]) -> Field:
    scope, name = bindings.scope, text(attribute, "Name")
    # An entity is bound to a table, or to the distinct values of one column.
    table = "".join(
        [t.get("Name", "") for t in each(entity, "Table")] + [c.get("TableName", "") for c in each(entity, "Column")]
    )
    if (bound := first(attribute, "Column")) is not None:
        return Field(name, bindings.column(bound.get("TableName") or table, bound.get("Name", "")))
    targets = [target for key in each(attribute, "Expression//AttributeID") for target in aliases.get(_key(key), [])]
    aggregates = text(attribute, "IsAggregate") == "true"
    if aggregates and not targets and (counted := bindings.table(table)):
        rows = scope.derive([bindings.rows(bindings.origin(counted))], [Field(name, aggregates=True)])
        mark_filled(scope, [name], "a count of rows")
        return Field(name, [Pick(rows, 0)])
    return Field(name, [Pick(scope.read(target.ref), target.column) for target in targets], aggregates=aggregates)


def _key(element: _Element) -> str:
    return (element.text or "").strip().casefold()


def read_semantic_query(scope: Scope, written: str, model: Ref, line: int | None) -> Rows | None:
    """Its columns are its named expressions."""
    try:
        query = parse_xml(written)
    except InputError as error:
        scope.gap("unreadable-expression", f"the semantic query cannot be read: {error}", line=line)
        return None
    calculated = {found.get("Name", "").casefold(): found for found in each(query, "CalculatedAttributes/*")}

    def picks(expression: _Element) -> list[Pick]:
        queue = [expression]
        keys: dict[str, _Element] = {}
        for found in queue:
            keys |= {_key(key): key for key in each(found, ".//AttributeRef/AttributeID") + each(found, "EntityRef/*")}
            inner = [calculated.get(_key(name)) for name in each(found, ".//AttributeRef/AttributeName")]
            queue += [more for more in inner if more is not None and more not in queue]
        # With no model at hand, an attribute is known by its ID alone.
        choices = [
            Choice(key, [Target(model, key), Target(model_ref("*"), key)], Target(model, keys[key].text or key))
            for key in keys
        ]
        rows = scope.choose(choices, line=line)
        return [Pick(rows, key) for key in keys]

    paths = (".//Grouping/Expression", ".//Grouping/Details/Expression", ".//Measures/Expression")
    fields = [Field(found.get("Name", ""), picks(found)) for path in paths for found in each(query, path)]
    conditions = each(query, ".//Filter") + each(query, ".//Grouping/Expression")
    return scope.derive([], fields, filters=[pick for condition in conditions for pick in picks(condition)], line=line)
