"""The rules of script tasks and script components. What a script adds or changes is a guess."""

from collections.abc import Iterable, Sequence

from lxml.etree import _Element
from msgspec.structs import replace

from gleanline.harvesters.ssis.code import Code, identifier
from gleanline.harvesters.ssis.flow import Made, Stage
from gleanline.harvesters.ssis.managers import connection_of
from gleanline.harvesters.ssis.model import Manager, PipeColumn, Port
from gleanline.harvesters.ssis.reader import attributes
from gleanline.harvesters.ssis.running import LINK, Task
from gleanline.harvesters.ssis.statements import run_sql
from gleanline.harvesters.ssis.values import Value, combine, picks
from gleanline.plugins import Pick, Rows

_DATABASE_KINDS = ("OLEDB", "ADO", "ODBC")


def follow_script_task(task: Task, data: _Element) -> None:
    task.gap("opaque-script", "it is a script, whose reads and writes are seen only where it holds whole SQL", LINK)
    files = [item for item in data.iter("ProjectItem") if _is_source(item.get("Name", ""))]
    text = "\n".join(str(piece) for item in files for piece in item.itertext())
    named = [manager for manager in task.run.managers if f'"{manager.name}"' in text]
    results = [Value(sources=(Pick(rows, 0, optional=True),)) for rows in _run_statements(task, Code(text), named)]
    settings = [attributes(element) for element in (data, *data)]
    read = [task.variable(name) for own in settings for name in _listed(own.get("ReadOnlyVariables", ""))]
    for name in (name for own in settings for name in _listed(own.get("ReadWriteVariables", ""))):
        guess = combine([*read, *results, task.variable(name)])
        task.assign(name, replace(guess, guessed=True, filled=f"the script {task.node.name}"))


def follow_script(stage: Stage) -> None:
    task, component = stage.task, stage.component
    effect = "the columns that it sets are guessed" if stage.arriving else "where its rows come from is not known"
    effect = effect if stage.outputs else "where its rows go is not known"
    task.gap("opaque-script", f"{component.name} is a script: {effect}", LINK)
    code = Code(component.properties.get("sourcecode", ""))
    variables = [task.variable(name) for name in _listed(component.properties.get("readonlyvariables", ""))]
    results = _run_statements(task, code, filter(None, (task.run.manager(*key) for key in component.connections)))
    for port in stage.outputs:
        if stage.arriving:
            guess_output(stage, port, code, variables)
        else:
            made = [Made(column, _given(stage, column, code, variables, results)) for column in port.columns]
            stage.emit(port, made, also=results)
    everything = replace(combine([*map(stage.value, stage.inputs), *variables]), guessed=True, filled="")
    for name in _listed(component.properties.get("readwritevariables", "")):
        task.assign(name, everything)


def guess_output(stage: Stage, port: Port, code: Code, variables: Sequence[Value] = ()) -> None:
    """Fill an output whose new and overwritten columns come from those that the code names, or else from all."""
    everything, made = [stage.value(column) for column in stage.inputs], []
    overwritten = [column for column in stage.inputs if column.overwritten and port.passes]
    if code.assignments:
        overwritten = [column for column in overwritten if identifier(column.name) in code.assignments]
    for column in port.columns + overwritten:
        words = code.reached(identifier(column.name))
        inputs = _tied(stage, column) or [stage.value(one) for one in stage.inputs if identifier(one.name) in words]
        if column.overwritten:  # the code may leave some rows as they were
            inputs = [stage.value(column), *(inputs if code.assignments else everything)]
        guess = combine([*(inputs or everything), *(variables if "variables" in words else ())])
        # Any column that the component can see may decide the value, even where the code does not copy it.
        made.append(Made(column, replace(guess, filters=tuple(picks(everything)), guessed=True, filled="")))
    passes_every_row = port.passes and len(stage.outputs) == 1
    stage.emit(port, made, () if passes_every_row else everything)


def _tied(stage: Stage, column: PipeColumn) -> list[Value]:
    """The inputs that a property of the column lists by id, as that of a hash does."""
    lists = [text for name, text in column.properties.items() if "lineageid" in name]
    keys = [key for text in lists for key in (text.split(",#") if "{" in text else text.split(","))]
    named = (stage.referenced(f"#{key}" if key.startswith("{") else key) for key in keys)
    return [stage.value(found) for found in named if found]


def _given(stage: Stage, column: PipeColumn, code: Code, variables: list[Value], results: list[Rows]) -> Value:
    """A column of a script that is a source."""
    name = identifier(column.name)
    if code.is_constant(name):
        return Value(filled=f"constants in the script {stage.component.name}")
    words = code.reached(name) | {name}
    is_selected = name in identifier(" ".join(code.statements()))
    selected = [Value(sources=(Pick(rows, column.name, optional=True),)) for rows in results if is_selected]
    return replace(combine([*selected, *(variables if "variables" in words else ())]), guessed=True, filled="")


def _run_statements(task: Task, code: Code, managers: Iterable[Manager]) -> list[Rows]:
    """Follow the SQL in a script that has only one database to run it on. Returns the results of its queries."""
    databases = [manager for manager in managers if manager.kind.startswith(_DATABASE_KINDS)]
    results = []
    for sql in code.statements() if len(databases) == 1 else ():
        rows = run_sql(task, Value(sql), connection_of(task, databases[0].guid, databases[0].name))
        if rows is not None and sql[:6].lower() == "select":
            results.append(rows)
    return results


def _is_source(file: str) -> bool:
    return file.lower().endswith((".cs", ".vb")) and "designer" not in file.lower()


def _listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]
