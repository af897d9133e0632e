"""The rules of the components that need nothing but their input."""

from collections import defaultdict
from collections.abc import Callable

from gleanline.harvesters.biml.components import Component, Outputs, input_paths
from gleanline.harvesters.biml.documents import is_on, text_of
from gleanline.harvesters.ssis.values import Value
from gleanline.plugins import Field, Pick


def _pass(component: Component) -> Outputs:
    return {"Output": component.input}


def _derived_columns(component: Component) -> Outputs:
    columns = component.element.iterfind("Columns/*")
    fields = [component.computed(column.get("Name", ""), (column.text or "").strip()) for column in columns]
    return {"Output": component.step.extend([component.input], fields)}


def _copy(component: Component) -> Outputs:
    stream = component.input
    fields = [stream.copy(source, target) for source, target, _ in component.columns()]
    return {"Output": component.step.extend([stream], fields)}


def _audit(component: Component) -> Outputs:
    audits = component.element.iterfind("Audits/*")
    fields = [Field(audit.get("Name", ""), expression=audit.get("AuditType", "")) for audit in audits]
    return {"Output": component.step.extend([component.input], fields)}


def _row_count(component: Component) -> Outputs:
    count = Value(filled=f"the row count of {component.step.name}")
    component.task.assign(component.element.get("VariableName", ""), count)
    return _pass(component)


def _export_column(component: Component) -> Outputs:
    component.step.gap("run-time-value", "it writes files that are named row by row")
    return _pass(component)


def _conditional_split(component: Component) -> Outputs:
    """A row takes an output only if it has failed the conditions before it."""
    outputs, conditions = {}, list[Pick]()
    for path in component.element.iterfind("OutputPaths/*"):
        condition = component.computed("", text_of(path, "Expression"))
        conditions += condition.sources + condition.filters
        outputs[path.get("Name", "")] = component.step.extend([component.input], filters=conditions)
    return {"Default": component.step.extend([component.input], filters=conditions)} | outputs


def _combine(component: Component) -> Outputs:
    """Union All, Merge and Merge Join: each input may rename its columns, and those of one name become one."""
    paths = input_paths(component.element)
    if len(paths) != len(component.inputs):
        return _pass(component)
    sides = list(zip(component.inputs, ("LeftColumn", "RightColumn"), strict=False))
    keys = [
        stream.pick(key.get(side, "")) for key in component.element.iterfind("JoinKeys/*") for stream, side in sides
    ]
    renamed = [component.renamed(stream, path) for stream, path in zip(component.inputs, paths, strict=True)]
    return {"Output": component.step.extend(renamed, filters=keys)}


def _sort(component: Component) -> Outputs:
    stream, columns = component.input, component.element.iterfind("Columns/*")
    keys = [stream.pick(column.get("SourceColumn", "")) for column in columns if is_on(column, "Sort")]
    stream = component.step.extend([stream], filters=keys if is_on(component.element, "EliminateDuplicates") else ())
    if is_on(component.element, "AutoPassThrough", True):
        return {"Output": component.renamed(stream)}
    return {"Output": component.step.make([stream], [stream.copy(*names[:2]) for names in component.columns()])}


def _aggregate(component: Component) -> Outputs:
    stream, outputs = component.input, {}
    for at, path in enumerate(component.element.iterfind("OutputPaths/*"), 1):
        fields, groups = [], []
        for source, target, column in component.columns(f"OutputPaths/*[{at}]/Columns/*"):
            operation = column.get("Operation", "GroupBy")
            if operation == "GroupBy":
                groups.append(stream.pick(source))
                fields.append(stream.copy(source, target))
            else:
                sources = [] if operation == "CountAll" else [stream.pick(source)]
                fields.append(Field(target, sources, expression=f"{operation}({source})", aggregates=True))
        outputs[path.get("Name", "")] = component.step.make([stream], fields, groups)
    return outputs


def _pivot(component: Component) -> Outputs:
    stream, inputs = component.input, component.columns("Inputs/*")
    keys = [stream.pick(name) for name, _, column in inputs if column.get("PivotUsage") in ("Key", "Pivot")]
    kept = [stream.copy(*names) for *names, column in inputs if column.get("PivotUsage") not in ("Pivot", "Output")]
    pivoted = [stream.copy(source, target) for source, target, _ in component.columns("Outputs/*")]
    return {"Output": component.step.make([stream], {f.name: f for f in kept + pivoted}.values(), keys)}


def _unpivot(component: Component) -> Outputs:
    stream, columns, sources = component.input, component.columns(), defaultdict(list)
    for source, target, _ in columns:
        sources[target].append(stream.pick(source))
    fields = [Field(name, picks) for name, picks in sources.items()]
    fields.append(Field(component.element.get("PivotKeyValueColumnName", "")))
    if not is_on(component.element, "AutoPassThrough", True):
        return {"Output": component.step.make([stream], fields)}
    return {"Output": component.step.extend([stream], fields, drop=[source for source, _, _ in columns])}


def follow_unknown(component: Component) -> Outputs:
    """The columns pass as guesses, and any that the component declares may come from all of them."""
    element, step = component.element, component.step
    if str(element.tag).startswith("ScriptComponent"):
        step.gap("opaque-script", "it is a script, so the columns that it sets are guessed")
    else:
        step.gap("unknown-component", f"there is no rule for {element.tag!s}, so the columns that it sets are guessed")
    owners = [element]
    for reference in element.iterfind("ScriptComponentProjectReference"):
        project = component.library.find("ScriptProjects", reference.get("ScriptComponentProjectName", ""))
        owners += [] if project is None else [project]
    listed = (".//OutputBuffer/Columns/*", ".//OutputColumns/*", ".//InputBuffer/Columns/*[@UsageType='ReadWrite']")
    names = [column.get("Name", "") for owner in owners for path in listed for column in owner.iterfind(path)]
    names += [column.get("TargetColumn", "") for column in element.iterfind("Columns/*")]
    passed = step.guess(component.inputs)
    everything = [stream.pick("*") for stream in component.inputs]
    return {"Output": step.extend([passed], [Field(name, everything, guessed=True) for name in names])}


RULES: dict[str, Callable[[Component], Outputs]] = {
    **dict.fromkeys("Multicast BalancedDataDistributor PercentageSampling CdcSplitter".split(), _pass),
    **dict.fromkeys(("DataConversion", "CopyColumn", "CharacterMap", "ImportColumn"), _copy),
    **dict.fromkeys(("UnionAll", "Merge", "MergeJoin"), _combine),
    "IsNullPatcher": _pass,
    "ExportColumn": _export_column,
    "RowSampling": lambda component: {"Output": component.renamed(component.input)},
    "Aggregate": _aggregate,
    "Audit": _audit,
    "ConditionalSplit": _conditional_split,
    "DerivedColumns": _derived_columns,
    "Pivot": _pivot,
    "RowCount": _row_count,
    "Sort": _sort,
    "Unpivot": _unpivot,
}
