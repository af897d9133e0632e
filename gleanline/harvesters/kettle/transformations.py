"""Follows a transformation's hops from step to step."""

import re
from collections import defaultdict
from collections.abc import Iterable

from lxml.etree import _Element

from gleanline.harvesters.kettle import computed, shaping, stores
from gleanline.harvesters.kettle.documents import Document, process_ref, text, texts
from gleanline.harvesters.kettle.steps import Step
from gleanline.plugins import Scope
from gleanline.plugins.flows import FlowStep, Stream, in_order

_RULES = {
    kind.casefold(): rule
    for kinds, rule in (stores.RULES | computed.RULES | shaping.RULES).items()
    for kind in kinds.split()  # each key lists the types of step that share its rule
}
_NAMING = re.compile(r"(?i)^(name|stream_name|rename|subject|leftvalue)$|field(_?name|_[abc])?$")
_EXECUTORS = ("transexecutor", "jobexecutor", "pipelineexecutor", "workflowexecutor", "metainject", "singlethreader")


def run_steps(
    document: Document, scope: Scope, within: tuple[str, ...], entering: dict[str, Stream]
) -> dict[str, Stream]:
    """The rows of each step. A sub-transformation is given what enters at its input steps."""
    elements = {text(found, "name"): found for found in document.root.iterchildren("step", "transform")}
    feeders = _feeders(document, elements)
    given: dict[str, Stream] = {}
    for name in in_order(scope, feeders):
        element, kind = elements[name], text(elements[name], "type")
        flow = FlowStep(scope, name, element.sourceline if len(within) == 1 else 0)
        step = Step(flow, element, document, {start: given[start] for start in feeders[name] if start in given})
        if name in entering:
            given[name] = entering[name]
        elif kind == "RowsToResult" and len(within) > 1:  # the job hands them on
            given[name] = step.rows
        elif kind.casefold() in _RULES:
            given[name] = _RULES[kind.casefold()](step)
        elif kind in ("Mapping", "SimpleMapping", "MultiMapping"):
            given[name] = _mapping(step, within)
        elif kind.casefold() in _EXECUTORS:
            call(document, flow, element)
            flow.gap("crosses-processes", "the values that it passes to what it runs are not followed")
            given[name] = flow.guess([step.rows], _handed_on(element))
        else:
            given[name] = flow.unknown(kind, [step.rows], _handed_on(element))
    return given


def _feeders(document: Document, steps: Iterable[str]) -> dict[str, list[str]]:
    """The steps that send rows to each step that runs. One whose hops are all disabled does not run."""
    hops = document.root.findall("order/hop")
    enabled = [hop for hop in hops if text(hop, "enabled") != "N"]
    idle = {name for hop in hops for name in texts(hop, "from", "to")}
    idle -= {name for hop in enabled for name in texts(hop, "from", "to")}
    feeders: dict[str, list[str]] = {name: [] for name in steps if name not in idle}
    for hop in enabled:
        start, end = text(hop, "from"), text(hop, "to")
        if end in feeders and end != start:
            feeders[end].append(start)
    return feeders


def steps_by_type(document: Document) -> dict[str, list[str]]:
    names: dict[str, list[str]] = defaultdict(list)
    for found in document.root.iterchildren("step", "transform"):
        names[text(found, "type")].append(text(found, "name"))
    return names


def _handed_on(element: _Element) -> list[str]:
    """What a step with no rule seems to add: the field names in its settings that another step has too."""

    def named(step: _Element) -> list[str]:
        leaves = (
            leaf for child in step if child.tag != "name" for leaf in child.iter() if _NAMING.search(str(leaf.tag))
        )
        return [name for leaf in leaves if len(name := (leaf.text or "").strip()) > 1 and name[0].isidentifier()]

    others = element.getroottree().getroot().iterchildren("step", "transform")
    elsewhere = {name for other in others if text(other, "type") != text(element, "type") for name in named(other)}
    return [
        *dict.fromkeys(texts(element, "fields/field/name") + [name for name in named(element) if name in elsewhere])
    ]


def _mapping(step: Step, within: tuple[str, ...]) -> Stream:
    """A sub-transformation is followed in place. Connectors rename fields on the way in and out."""
    path = call(step.document, step.flow, step.element)
    if path is None or path in within:
        return step.flow.guess([step.rows], texts(step.element, "mappings/output/mapping/connector/child"))
    passed = step.each("mappings/parameters/variablemapping")
    values = {text(found, "variable"): step.document.variables.fill(text(found, "input")) for found in passed}
    inherits = text(step.element, "mappings/parameters/inherit_all_vars") != "N"
    inner = step.document.child(path, values, inherits)
    ends = steps_by_type(inner)
    entering = dict.fromkeys(ends["MappingInput"], step.rows)
    restored: dict[str, str] = {}
    for port in step.each("mappings/input/mapping"):
        names = _connectors(port)
        rows = _rename(step, step.inputs.get(text(port, "input_step", "input_transform"), step.rows), names)
        entering |= dict.fromkeys(texts(port, "output_step", "output_transform") or ends["MappingInput"], rows)
        restored |= {new: old for old, new in names.items()} if text(port, "rename_on_output") == "Y" else {}
    given = run_steps(inner, step.flow.scope, (*within, path), entering)
    rows = step.flow.extend([given[name] for name in ends["MappingOutput"] if name in given])
    rows = _rename(step, rows, {new: old for new, old in restored.items() if rows.lists(new)})
    for port in step.each("mappings/output/mapping"):
        rows = _rename(step, rows, _connectors(port))
    return rows


def _connectors(port: _Element) -> dict[str, str]:
    return {text(found, "parent"): text(found, "child") for found in port.iterfind("connector")}


def _rename(step: Step, rows: Stream, names: dict[str, str]) -> Stream:
    return step.flow.extend([rows], [rows.copy(old, new) for old, new in names.items()], drop=names)


def call(document: Document, flow: FlowStep, element: _Element) -> str | None:
    """Record that a transformation or job is run, and return its file if that is harvested."""
    suffix = ".kjb" if text(element, "type") in ("JOB", "JobExecutor") else ".ktr"
    name = text(element, "transname", "trans_name", "jobname", "job_name")  # in a repository
    written = text(element, "filename") or f"{text(element, 'directory', 'directory_path')}/{name}{suffix}"
    path = document.locate(written)
    if path is None or not path.lower().endswith((".ktr", ".kjb", ".hpl", ".hwf")):
        flow.gap("missing-definition", f"it runs {written}, which is not harvested", "Harvest the whole project.")
        return None
    flow.uses(process_ref(document.context, path), "calls")
    return path
