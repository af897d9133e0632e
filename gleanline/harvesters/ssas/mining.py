"""Mining structures, over a data source view or a cube, and their models."""

from lxml.etree import _Element

from gleanline.harvesters.ssas.columns import column, documentation, store
from gleanline.harvesters.ssas.database import Database, by_id, name_of
from gleanline.harvesters.ssas.dimensions import bind
from gleanline.harvesters.ssas.elements import each, text
from gleanline.harvesters.ssas.names import Names
from gleanline.plugins import Facts, Field, Pick, Scope


def interpret_structure(facts: Facts, element: _Element, database: Database) -> Scope:
    parts = each(element, "Columns//Column")
    columns = [column(name_of(part), documentation(part) | {"type": text(part, "Type")}) for part in parts]
    ref = database.ref("mining structure", element)
    scope = facts.declare(ref, columns, documentation(element), line=element.sourceline)
    bindings = bind(scope, element, database)
    for part in parts:
        bindings.line = part.sourceline
        items = [item for path in ("KeyColumns/*", "NameColumn") for item in each(part, path)]
        sources = [pick for item in items for pick in bindings.bound(item)]
        filters = [pick for item in each(part, "ForeignKeyColumns/*") for pick in bindings.bound(item)]
        for binding in each(part, "Source"):
            sources += _from_cube(scope, binding, text(element, "Source/CubeID"), database)
        store(scope, Field(name_of(part), sources, filters), part.sourceline)
    for model in each(element, "MiningModels/*"):
        _model(scope, model, by_id(parts), database)
    return scope


def _from_cube(scope: Scope, binding: _Element, cube_key: str, database: Database) -> list[Pick]:
    cube = database.find("Cube", text(binding, "CubeID") or cube_key)
    if cube is None:
        scope.gap("unknown-binding", f"no cube has the ID {cube_key}", line=binding.sourceline)
        return []
    names = Names(cube, database)
    targets = names.attribute(text(binding, "CubeDimensionID"), text(binding, "AttributeID"))
    measure = by_id(each(cube, "MeasureGroups/*/Measures/*")).get(text(binding, "MeasureID").casefold())
    return names.picks(scope, targets if measure is None else [names.add_measure(name_of(measure))])


def _model(structure: Scope, element: _Element, parts: dict[str, _Element], database: Database) -> None:
    columns = each(element, "Columns//Column")
    described = documentation(element) | {"algorithm": text(element, "Algorithm")}
    listed = [column(name_of(found), {"usage": text(found, "Usage")}) for found in columns]
    ref = database.ref("mining model", element)
    scope = structure.facts.declare(ref, listed, described, parent=structure, line=element.sourceline)
    rows = scope.read(structure.ref)
    for found in columns:
        if (part := parts.get(text(found, "SourceColumnID").casefold())) is not None:
            store(scope, Field(name_of(found), [Pick(rows, name_of(part))]), found.sourceline)
