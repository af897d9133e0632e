"""Writes the data flow of a DTSX package: an OLE DB source, a Derived Column if one is needed, and a destination."""

from collections.abc import Mapping

from lxml.etree import Element, SubElement, _Element

from gleanline.generation.datatypes import DataType
from gleanline.generation.expressions import rewritten
from gleanline.generation.plans import Flow, Pipe

_FAIL = {"errorRowDisposition": "FailComponent", "truncationRowDisposition": "FailComponent"}
_PROPERTY_TYPES = {bool: "System.Boolean", int: "System.Int32", str: "System.String"}
_PROPERTY_TRAITS = {
    "AccessMode": {"typeConverter": "AccessMode"},
    "SqlCommand": {"UITypeEditor": "Microsoft.DataTransformationServices.Controls.ModalMultilineStringEditor"},
    "Expression": {"containsID": "true"},
    "FriendlyExpression": {"containsID": "true", "expressionType": "Notify"},
}
_TITLES = {
    "Microsoft.OLEDBSource": "OLE DB Source",
    "Microsoft.DerivedColumn": "Derived Column",
    "Microsoft.OLEDBDestination": "OLE DB Destination",
}
_SQL_COMMAND, _FAST_LOAD = 2, 3
Lineage = dict[str, str]  # the id of each column in the buffer, by its name


def write_pipeline(flow: Flow, table: str, connections: tuple[str, str], code_page: int) -> _Element:
    """`connections` are the ids of the source's manager and the destination's."""
    pipeline, task = Element("pipeline", version="1"), f"Package\\{flow.name}"
    components, paths = SubElement(pipeline, "components"), SubElement(pipeline, "paths")
    shared = {
        "CommandTimeout": 0,
        "OpenRowsetVariable": "",
        "DefaultCodePage": code_page,
        "AlwaysUseDefaultCodePage": False,
    }
    lineage: Lineage = {}

    def join(output: _Element, following: _Element) -> None:
        name = output.get("name", "")
        ends = {"endId": _id(following), "name": name, "startId": _id(output)}
        SubElement(paths, "path", {"refId": f"{task}.Paths[{name}]", **ends})

    source = _component(components, task, "Source", "Microsoft.OLEDBSource", version="7")
    reading = {"OpenRowset": "", "SqlCommand": flow.query, "SqlCommandVariable": "", "ParameterMapping": ""}
    _properties(source, {**shared, **reading, "AccessMode": _SQL_COMMAND})
    _connect(source, connections[0])
    output = _source(source, flow, lineage)
    if flow.derived:
        arriving, leaving = _derive(_component(components, task, "Derive", "Microsoft.DerivedColumn"), flow, lineage)
        join(output, arriving)
        output = leaving
    destination = _component(components, task, "Destination", "Microsoft.OLEDBDestination", version="4")
    loading = {
        "OpenRowset": table,
        "SqlCommand": "",
        "AccessMode": _FAST_LOAD,
        "FastLoadKeepIdentity": flow.keeps_identity,
        "FastLoadKeepNulls": True,
        "FastLoadOptions": "TABLOCK,CHECK_CONSTRAINTS",
        "FastLoadMaxInsertCommitSize": 2**31 - 1,
    }
    _properties(destination, {**shared, **loading})
    _connect(destination, connections[1])
    join(output, _destination(destination, flow, lineage))
    return pipeline


def _source(component: _Element, flow: Flow, lineage: Lineage) -> _Element:
    outputs = SubElement(component, "outputs")
    output = _member(outputs, "output", "Outputs", "OLE DB Source Output")
    columns, externals = (
        SubElement(output, "outputColumns"),
        SubElement(output, "externalMetadataColumns", isUsed="True"),
    )
    for pipe in flow.selected:
        external = _member(externals, "externalMetadataColumn", "ExternalColumns", pipe.name, _type(pipe.type))
        settings = {"errorOrTruncationOperation": "Conversion", "externalMetadataColumnId": _id(external), **_FAIL}
        lineage[pipe.name] = _id(_output_column(columns, pipe.name, _type(pipe.type) | settings))
    _error_output(outputs, "OLE DB Source Error Output", {}, flow.selected)
    return output


def _derive(component: _Element, flow: Flow, lineage: Lineage) -> tuple[_Element, _Element]:
    arriving = _member(SubElement(component, "inputs"), "input", "Inputs", "Derived Column Input")
    outputs, passing = SubElement(component, "outputs"), {"exclusionGroup": "1", "synchronousInputId": _id(arriving)}
    output = _member(outputs, "output", "Outputs", "Derived Column Output", passing)
    columns, used = SubElement(output, "outputColumns"), set()

    def reference(name: str) -> str:
        used.add(name)
        return f"#{{{lineage[name]}}}"

    for pipe in flow.derived:
        column = _output_column(
            columns, pipe.name, {**_type(pipe.type), "errorOrTruncationOperation": "Computation", **_FAIL}
        )
        _properties(column, {"Expression": rewritten(pipe.text, reference, "[{}]"), "FriendlyExpression": pipe.text})
        lineage[pipe.name] = _id(column)
    if read := [pipe for pipe in flow.selected if pipe.name in used]:  # constants read none
        inputs = SubElement(arriving, "inputColumns")
        for pipe in read:
            _input_column(inputs, pipe, lineage)
    for port in (arriving, output):
        SubElement(port, "externalMetadataColumns")
    _error_output(outputs, "Derived Column Error Output", passing, [])
    return arriving, output


def _destination(component: _Element, flow: Flow, lineage: Lineage) -> _Element:
    settings = {
        "errorOrTruncationOperation": "Insert",
        "errorRowDisposition": "FailComponent",
        "hasSideEffects": "true",
    }
    arriving = _member(SubElement(component, "inputs"), "input", "Inputs", "OLE DB Destination Input", settings)
    columns, externals = (
        SubElement(arriving, "inputColumns"),
        SubElement(arriving, "externalMetadataColumns", isUsed="True"),
    )
    for pipe, name, kind in flow.deliveries:
        external = _member(externals, "externalMetadataColumn", "ExternalColumns", name, _type(kind))
        _input_column(columns, pipe, lineage).set("externalMetadataColumnId", _id(external))
    for name, kind in flow.unfilled.items():
        _member(externals, "externalMetadataColumn", "ExternalColumns", name, _type(kind))
    passing = {"exclusionGroup": "1", "synchronousInputId": _id(arriving)}
    _error_output(SubElement(component, "outputs"), "OLE DB Destination Error Output", passing, [])
    return arriving


def _component(components: _Element, task: str, name: str, kind: str, **more: str) -> _Element:
    attributes = {"refId": f"{task}\\{name}", "componentClassID": kind, "name": name, "usesDispositions": "true"}
    return SubElement(
        components, "component", {**attributes, "contactInfo": f"{_TITLES[kind]};Microsoft Corporation", **more}
    )


def _member(holder: _Element, tag: str, collection: str, name: str, more: Mapping[str, str] | None = None) -> _Element:
    """An element whose id is a path from that of the element above its list."""
    owner = holder.getparent()
    assert owner is not None
    return SubElement(holder, tag, {"refId": f"{_id(owner)}.{collection}[{name}]", "name": name, **(more or {})})


def _connect(component: _Element, manager: str) -> None:
    ids = {"connectionManagerID": manager, "connectionManagerRefId": manager}
    _member(SubElement(component, "connections"), "connection", "Connections", "OleDbConnection", ids)


def _properties(owner: _Element, values: Mapping[str, object]) -> None:
    listed = SubElement(owner, "properties")
    for name, value in values.items():
        attributes = {"dataType": _PROPERTY_TYPES[type(value)], "name": name, **_PROPERTY_TRAITS.get(name, {})}
        SubElement(listed, "property", attributes).text = str(value).lower() if isinstance(value, bool) else str(value)


def _output_column(columns: _Element, name: str, more: Mapping[str, str]) -> _Element:
    column = _member(columns, "outputColumn", "Columns", name, more)
    column.set("lineageId", _id(column))
    return column


def _input_column(columns: _Element, pipe: Pipe, lineage: Lineage) -> _Element:
    cached = {f"cached{key[0].upper()}{key[1:]}".replace("Page", "page"): v for key, v in _type(pipe.type).items()}
    column = _member(columns, "inputColumn", "Columns", pipe.name, {**cached, "lineageId": lineage[pipe.name]})
    column.set("cachedName", column.attrib.pop("name", ""))
    return column


def _error_output(outputs: _Element, name: str, more: Mapping[str, str], repeated: list[Pipe]) -> None:
    output = _member(outputs, "output", "Outputs", name, {"isErrorOut": "true", **more})
    columns = SubElement(output, "outputColumns")
    for pipe in repeated:
        _output_column(columns, pipe.name, _type(pipe.type))
    for flag, column in enumerate(("ErrorCode", "ErrorColumn"), 1):
        _output_column(columns, column, {"dataType": "i4", "specialFlags": str(flag)})
    SubElement(output, "externalMetadataColumns")


def _type(kind: DataType | None) -> dict[str, str]:
    assert kind, "the plan was made with typed options"
    return kind.attributes()


def _id(element: _Element) -> str:
    return element.get("refId", "")
