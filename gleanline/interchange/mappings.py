"""Mapping sheets as flows: importing them, and comparing them with what was harvested."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from gleanline.errors import UsageError
from gleanline.interchange.files import Problems
from gleanline.interchange.locating import Locator
from gleanline.interchange.sheets import read_sheet
from gleanline.interchange.specified import Constant, Specified, specified_by
from gleanline.records import FILTER, VALUE
from gleanline.repository.addresses import OWN, Address, Binder
from gleanline.repository.editing import Editor
from gleanline.repository.entries import ANNOTATION, LINK, Entry
from gleanline.repository.exports import flows_into, process_name
from gleanline.repository.ledger import Ledger
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.vocabulary import FLOWS

COMPARISON_COLUMNS = ("difference", "source", "target", "flow", "expression", "process", "location")


class Imported(NamedTuple):
    flows: int
    added: list[Address]  # the objects that only the sheet knows
    skipped: list[str]  # the rows that state no flow


def import_sheet(editor: Editor, path: Path, replace: bool = False, encoding: str = "") -> Imported:
    """With `replace`, the flows that came from an earlier sheet of this name go, unless this one has them too."""
    locator, problems, skipped = Locator(editor.ledger.binder), Problems(path.name), list[str]()
    if replace:
        editor.ledger.drop([key for key, entry in editor.ledger if entry.details.get("sheet") == path.stem])
    flows = 0
    for one in specified_by(read_sheet(path, encoding), locator, problems, skipped, strict=True):
        details = {"sheet": path.stem}
        with problems.at(one.where):
            if isinstance(one, Constant):
                editor.ledger.put(Entry(ANNOTATION, one.target, name="constant", value=one.expression, details=details))
                continue
            for end in (one.source, one.target):
                if end.site == OWN:
                    editor.object_type(end.kind)
            if one.process:
                details["process"] = one.process
            editor.link(one.source, one.target, one.flow, one.expression, details)
            flows += 1
    problems.check()
    return Imported(flows, locator.added, skipped)


def compare(snapshot: Snapshot, path: Path | None = None, encoding: str = "") -> list[dict[str, str]]:
    """Where a sheet, or else every imported one, differs from the harvested flows into the objects that it fills.

    A specified flow may be implemented through any number of tables in between.
    """
    specified = _from_file(snapshot, path, encoding) if path else _imported(snapshot)
    upstream = _Upstream(snapshot)
    rows, accounted = [], set()
    objects = sorted({one.target.whole.node for one in specified})
    harvested = [flow for flow in flows_into(snapshot, objects) if not flow.manual]
    by_target = defaultdict(list)
    for flow in harvested:
        for key in {flow.target.id, flow.target.parent if flow.target.column else flow.target.id}:
            by_target[key, flow.edge.type].append(flow)
    for one in specified:
        arriving = by_target[one.target.node, one.flow]
        if one.flow == FILTER and one.target.column:
            arriving = arriving + [f for f in by_target[one.target.whole.node, FILTER] if not f.target.column]
        matching = [flow for flow in arriving if one.source.node in upstream.of(flow.source.id)]
        accounted |= {flow.edge for flow in matching}
        if not matching:
            said = one.source.name, one.target.name, one.flow, one.expression, one.process, one.where
            rows.append(("only specified", *said))
    for flow in harvested:
        if flow.edge.type == VALUE and flow.edge not in accounted:
            ends, process = (flow.source.full_name, flow.target.full_name), flow.process and process_name(flow.process)
            rows.append(("only harvested", *ends, VALUE, flow.edge.expression, process or "", flow.edge.location))
    return [dict(zip(COMPARISON_COLUMNS, row, strict=True)) for row in sorted(rows, key=lambda r: (r[2], r[1], r[0]))]


def _from_file(snapshot: Snapshot, path: Path, encoding: str) -> list[Specified]:
    problems = Problems(path.name)
    stated = list(specified_by(read_sheet(path, encoding), Locator(Binder(snapshot)), problems, [], strict=False))
    problems.check()
    return [one for one in stated if isinstance(one, Specified)]


def _imported(snapshot: Snapshot) -> list[Specified]:
    specified = [
        Specified(e.subject, e.target, e.name, e.value, e.details.get("process", ""), e.details["sheet"])
        for _, e in Ledger(snapshot)
        if e.type == LINK and e.target and e.name in FLOWS and "sheet" in e.details
    ]
    if not specified:
        raise UsageError("No mapping sheet has been imported. Name the one to compare.")
    return specified


class _Upstream:
    """What feeds a column by harvested value flows alone: those columns, and their objects."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found: dict[int, set[int]] = {}

    def of(self, column: int) -> set[int]:
        if column not in self._found:
            seen, level = {column}, {column}
            while level:
                level = {e.source for e, manual in self._snapshot.edges((VALUE,), "target", level) if not manual} - seen
                seen |= level
            self._found[column] = seen | {node.parent for node in self._snapshot.nodes(seen).values()}
        return self._found[column]
