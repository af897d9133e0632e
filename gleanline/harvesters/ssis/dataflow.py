"""Follows a data flow from its sources to its destinations."""

from collections.abc import Callable

from lxml.etree import _Element

from gleanline.harvesters.ssis import endpoints, files, lookups, scripts, transforms, vendors
from gleanline.harvesters.ssis.flow import ComponentRule, Made, Stage, Stream, error_columns
from gleanline.harvesters.ssis.model import Port
from gleanline.harvesters.ssis.pipelines import read_pipeline
from gleanline.harvesters.ssis.running import Task
from gleanline.harvesters.ssis.values import combine
from gleanline.plugins import extensions

_RULES = endpoints.RULES | files.RULES | transforms.RULES | lookups.RULES | {"Script": scripts.follow_script}


def follow_data_flow(task: Task, element: _Element) -> None:
    pipeline = read_pipeline(element)
    streams: dict[str, Stream] = {}
    for component in pipeline.components:
        fed = {port.id: pipeline.paths.get(port.id, "") for port in component.inputs}
        stage = Stage(task, component, {key: streams[output] for key, output in fed.items() if output in streams})
        if component.inputs and not stage.arriving:  # no row ever reaches it
            continue
        task.line = component.line
        _rule(component.kind)(stage)
        for port in component.outputs:
            if port.id not in stage.leaving:
                stage.emit(port, _rejected(stage, port) if port.is_error else ())
        streams |= stage.leaving


def _rule(kind: str) -> Callable[[Stage], None]:
    for offered in extensions("ssis.components"):
        if isinstance(offered, ComponentRule) and offered.kind.casefold() == kind.casefold():
            return offered.follow
    return _RULES.get(kind, vendors.follow_unknown)


def _rejected(stage: Stage, port: Port) -> list[Made]:
    """The columns of an error output. Those of a source repeat its columns, or hold the whole rejected line."""
    made = error_columns(port)
    if port.passes:
        return made
    streams = [*stage.arriving.values(), *stage.leaving.values()]
    given = {stream.names[key]: value for stream in streams for key, value in stream.columns.items()}
    for at, column in enumerate(port.columns):
        if column.name in given:
            made[at] = Made(column, given[column.name])
        elif stage.component.kind == "FlatFileSource" and at == 0:
            made[at] = Made(column, combine(list(given.values())))
    return made
