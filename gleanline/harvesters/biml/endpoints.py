"""The rules of the components that read or write a database or a file."""

from collections.abc import Callable

from gleanline.harvesters.biml.components import Component, Outputs
from gleanline.harvesters.biml.documents import attribute, text_of
from gleanline.harvesters.biml.tables import format_columns
from gleanline.harvesters.ssis.managers import file_of, path_of
from gleanline.harvesters.ssis.values import Value
from gleanline.plugins import Field, Pick, Ref, file_ref, table_ref
from gleanline.plugins.flows import Stream

_FILE_VARIABLES = ("VariableInput", "FileNameFromVariableInput", "FileFromVariableOutput")
_CLOUD_PATH = ("BlobContainer", "Blob", "Folder", "File", "FilePath")
_CHANGE_COLUMNS = ("__$start_lsn", "__$operation", "__$update_mask", "__$seqval", "__$reprocessing")
_FILES = ("FlatFile", "RawFile", "AzureBlob", "AzureDataLakeStore", "FlexibleFile", "HdfsFile")


def rows_read(component: Component) -> Stream:
    """The rows of a source, or those that a lookup refers to."""
    element, task = component.element, component.task
    if variable := attribute(element, "VariableInput", "VariableName"):
        sql = task.variable(variable)
    elif element.find("DirectInput") is not None or element.find("Query") is not None:
        sql = component.setting("SqlCommand", text_of(element, "DirectInput") or text_of(element, "Query"))
    elif (ref := component.table("Input")) is None:
        return component.step.make([], [])
    elif ref.name.startswith("#"):
        sql = Value(f"SELECT * FROM {ref.name}")
    else:
        return component.step.read(ref)
    names = [found.get("VariableName", "") for found in element.iterfind("Parameters/*[@VariableName]")]
    return component.query(sql, [task.variable(name).field(f"?{at}") for at, name in enumerate(names)])


def file_named(component: Component, side: str) -> tuple[Ref, list[str]]:
    """A flat, raw, XML or cloud file, with the columns of its format. `side` is `Input` or `Output`."""
    element, task = component.element, component.task
    columns = format_columns(component.library, element.get("RawFileFormatName", ""))
    if variable := next(filter(None, (attribute(element, tag, "VariableName") for tag in _FILE_VARIABLES)), ""):
        return file_ref(path_of(task, task.variable(variable)) or component.step.name), columns
    in_cloud = "/".join(filter(None, map(element.get, _CLOUD_PATH)))
    if path := in_cloud or attribute(element, f"ExternalFile{side}", "ExternalFilePath"):
        return file_ref(path), columns
    name = attribute(element, f"File{side}", "ConnectionName") or component.connection_name
    manager = task.run.manager(name)
    return file_of(task, name), columns or (manager.columns if manager else [])


def _database_source(component: Component) -> Outputs:
    return _source(component, rows_read(component))


def _file_source(component: Component) -> Outputs:
    rows = component.step.read(*file_named(component, "Input"))
    return _source(component, component.step.extend([rows], [Field(component.element.get("FileNameColumnName", ""))]))


def _changes(component: Component) -> Outputs:
    """Unless it was given another name, a capture instance is called schema_table."""
    step, table = component.step, component.element.get("CaptureInstance", "").replace("_", ".", 1)
    rows = step.guess([step.read(table_ref(table, component.connection()))])
    return _source(component, step.extend([rows], map(Field, _CHANGE_COLUMNS)))


def _source(component: Component, rows: Stream) -> Outputs:
    if named := [name for name in component.asked if rows.open and not rows.lists(name)]:
        fields = [Field(name, rows.picks([name])) for name in named]
        listed = component.task.scope.derive([rows.rows], fields, keep=True, line=component.task.line)
        rows = Stream(listed, [*rows.names, *named], open=True)
    return {"Output": component.renamed(rows)}


def _store(component: Component, ref: Ref, names: list[str]) -> None:
    """Write the listed columns as they are mapped, and any other to the column of its name, if there is one."""
    step, stream = component.step, component.input
    mapped = [stream.copy(source, target) for source, target, _ in component.columns()]
    taken = [found.get("SourceColumn", "") for found in component.element.iterfind("Columns/*")]
    taken += [field.name for field in mapped]
    if names:
        left = [name for name in names if name.casefold() not in {one.casefold() for one in taken}]
        step.write(ref, step.make([stream], mapped + [Field(name, [Pick(stream.rows, name, True)]) for name in left]))
        return
    if mapped:
        step.write(ref, step.make([stream], mapped))
    step.write(ref, step.extend([stream], drop=taken), "name")


def _database_destination(component: Component) -> Outputs:
    if component.element.find("SqlCommandOutput") is not None:
        component.step.gap("unknown-component", "it writes through a query, which is not followed")
    elif (ref := component.table("Output")) and ref.name.startswith("#"):
        component.step.gap("unknown-component", f"it writes the temporary table {ref.name}, which is not followed")
    elif ref:
        _store(component, ref, [])
    return {}


def _file_destination(component: Component) -> Outputs:
    _store(component, *file_named(component, "Output"))
    return {}


def _recordset(component: Component) -> Outputs:
    """Without a list of columns their order is not known, so each may be any of them."""
    stream, listed = component.input, component.columns()
    picks = [component.outside("", [stream.pick(name)]).sources[0] for name in [c[0] for c in listed] or ["*"]]
    items = tuple(Value(sources=(pick,)) for pick in picks) if listed else ()
    value = Value(sources=tuple(picks), items=items, guessed=not listed)
    component.task.assign(component.element.get("VariableName", ""), value)
    return {}


def _cache(component: Component) -> Outputs:
    _store(component, *file_named(component, "Output"))
    return {"Output": component.input}


def _command(component: Component) -> Outputs:
    stream, parameters = component.input, []
    for at, (source, target, _) in enumerate(component.columns("Parameters/*")):
        number = target.lower().removeprefix("param_")
        parameters.append(component.outside(f"?{number if number.isdecimal() else at}", [stream.pick(source)]))
    component.query(component.setting("SqlCommand", text_of(component.element, "DirectInput")), parameters)
    return {"Output": stream}


RULES: dict[str, Callable[[Component], Outputs]] = {
    **{f"{kind}Source": _database_source for kind in "OleDb AdoNet Odbc Excel Oracle Teradata".split()},
    **{
        f"{kind}Destination": _database_destination
        for kind in "OleDb AdoNet Odbc Excel Oracle Teradata SqlServer SqlServerPdw SqlServerCompact".split()
    },
    **{f"{kind}Source": _file_source for kind in (*_FILES, "Xml")},
    **{f"{kind}Destination": _file_destination for kind in _FILES},
    "CdcSource": _changes,
    "RecordsetDestination": _recordset,
    "Cache": _cache,
    "CacheTransform": _cache,
    "OleDbCommand": _command,
}
