"""The rules of the sources and destinations that are files."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from gleanline.harvesters.ssis.flow import Made, Stage, column_of
from gleanline.harvesters.ssis.managers import files_of, named_file, path_of
from gleanline.harvesters.ssis.model import Port
from gleanline.harvesters.ssis.reader import field_name
from gleanline.harvesters.ssis.running import LINK
from gleanline.harvesters.ssis.values import Value, combine
from gleanline.plugins import Ref

_RAW_FILE = {"0": "FileName", "1": "FileNameVariable"}
_XML_FILE = {"0": "XMLData", "1": "XMLDataVariable", "2": "XMLDataVariable"}
_XML_IN_VARIABLE = "2"
_CLOUD_PATH = ("Blob Container", "FolderPath", "Blob Name", "FilePath", "FileName")


def _read(stage: Stage, files: Sequence[Ref], port: Port) -> None:
    read = [stage.task.scope.read(file, line=stage.component.line) for file in files]
    made = []
    for column in port.columns:
        if column.external or not port.externals:
            made.append(Made(column, combine([column_of(rows, column.external or column.name) for rows in read])))
        else:  # the source adds it by itself
            made.append(Made(column, Value(filled="the name of the file")))
    for rows in read:
        stage.expect(rows, port)
    stage.emit(port, made, also=read)


def _source(locate: Callable[[Stage], list[Ref]]) -> Callable[[Stage], None]:
    def follow(stage: Stage) -> None:
        for port in stage.outputs:
            _read(stage, locate(stage), port)

    return follow


def _flat_files(stage: Stage) -> list[Ref]:
    """The component's files. Its columns are given the names that they have in those."""
    for port in stage.component.inputs + stage.outputs:
        for column in port.columns:
            column.external = field_name(column.external)
        for external in port.externals:
            external.name = field_name(external.name)
    return files_of(stage.task, *stage.manager_id)


def _by_mode(stage: Stage, modes: dict[str, str], sheet: str = "") -> Ref:
    saved = stage.component.properties.get(modes["0"].lower(), "")
    return named_file(stage.task, path_of(stage.task, stage.chosen(modes)[1], saved), stage.component.name, sheet)


def _cloud_file(stage: Stage) -> Ref:
    saved = stage.component.properties
    parts = [path_of(stage.task, stage.setting(name), saved.get(name.lower(), "")) for name in _CLOUD_PATH]
    return named_file(stage.task, "/".join(filter(None, parts)), stage.component.name)


def _xml_source(stage: Stage) -> None:
    for port in stage.outputs:
        element = port.properties.get("rowsetid") or port.name
        if stage.component.properties.get("accessmode") == _XML_IN_VARIABLE:
            _shred_variable(stage, port, element)
        else:
            _read(stage, [_by_mode(stage, _XML_FILE, element)], port)


def _shred_variable(stage: Stage, port: Port, element: str) -> None:
    """Every column comes from whatever went into the document. If that is not known, it counts as a file."""
    document = stage.chosen(_XML_FILE)[1]
    if document.sources:
        stage.emit(port, [Made(column, replace(combine([document]), guessed=True)) for column in port.columns])
        return
    variable = stage.setting("XMLDataVariable").text
    stage.task.gap("run-time-value", f"{stage.component.name} reads the XML that {variable} gets at run time", LINK)
    _read(stage, [named_file(stage.task, "", stage.component.name, element)], port)


RULES: dict[str, Callable[[Stage], None]] = {
    "FlatFileSource": _source(_flat_files),
    "RawSource": _source(lambda stage: [_by_mode(stage, _RAW_FILE)]),
    "CloudFileSource": _source(lambda stage: [_cloud_file(stage)]),
    "XMLSource": _xml_source,
    "FlatFileDestination": lambda stage: stage.store(_flat_files(stage)[0]),
    "RawDestination": lambda stage: stage.store(_by_mode(stage, _RAW_FILE)),
    "CloudFileDestination": lambda stage: stage.store(_cloud_file(stage)),
}
