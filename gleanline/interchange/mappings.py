"""Mapping sheets as flows: importing them, and comparing them with what was harvested."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gleanline.errors import UsageError
from gleanline.interchange.files import Problems
from gleanline.interchange.locating import Locator, Named
from gleanline.interchange.sheets import Row, read_sheet
from gleanline.records import FILTER, VALUE
from gleanline.repository.addresses import OWN, Address, Binder
from gleanline.repository.editing import Editor
from gleanline.repository.entries import ANNOTATION, LINK, Entry
from gleanline.repository.exports import flows_into, process_name
from gleanline.repository.ledger import Ledger
from gleanline.repository.snapshot import Snapshot, dotted
from gleanline.repository.vocabulary import FLOWS
from gleanline.sql.names import split_name

COMPARISON_COLUMNS = ("difference", "source", "target", "flow", "expression", "process", "location")
_NOTHING = frozenset({"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "(none)", "null"})
_FLOWS = {"": VALUE, VALUE: VALUE, FILTER: FILTER}


class Specified(NamedTuple):
    source: Address
    target: Address
    flow: str
    expression: str
    process: str
    where: str


class Constant(NamedTuple):
    """What fills a column that has no source. `generate` reads it from the annotation `constant`."""

    target: Address
    expression: str
    where: str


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
    for one in _specified(read_sheet(path, encoding), locator, problems, skipped, strict=True):
        with problems.at(one.where):
            if isinstance(one, Constant):
                said = Entry(
                    ANNOTATION, one.target, name="constant", value=one.expression, details={"sheet": path.stem}
                )
                editor.ledger.put(said)
                continue
            for end in one[:2]:
                if end.site == OWN:
                    editor.object_type(end.kind)
            details = {"sheet": path.stem} | ({"process": one.process} if one.process else {})
            editor.link(one.source, one.target, one.flow, one.expression, details)
            flows += 1
    problems.check()
    return Imported(flows, locator.added, skipped)


def _specified(
    rows: Iterator[Row], locator: Locator, problems: Problems, skipped: list[str], strict: bool
) -> Iterator[Specified | Constant]:
    for row in rows:
        with problems.at(row.where):
            found = _interpret(row, locator, strict)
            skipped += [] if found else [row.where]
            yield from found


def _interpret(row: Row, locator: Locator, strict: bool) -> Sequence[Specified | Constant]:
    cells = row.cells
    if row.overflows:
        raise UsageError("it has more cells than the header. Put quotation marks around text with a separator in it.")
    (source, read), (target, written) = _side(cells, "source"), _side(cells, "target")
    expression = cells.get("expression", "")
    if strict and target.object and written and not read and expression.casefold() not in _NOTHING:
        if cells.get("origin") != "manual" and cells.get("flow", "").casefold() in ("", VALUE):
            return [Constant(locator.locate(target, written, strict), expression, row.where)]
    if not (source.object and target.object):
        constant = "expression" in cells and target.object
        explained = constant or any(cell.casefold() in _NOTHING for cell in cells.values())
        # A remark; a target that is a constant; or a source that is said to be unused.
        if row.filled == 1 or (explained and not ((source.object or read) and (target.object or written))):
            return []
        raise UsageError(f"it names no {'target' if source.object else 'source'} table.")
    flow = _FLOWS.get(cells.get("flow", "").casefold())
    if flow is None:
        raise UsageError(f"a flow is value or filter, not {cells['flow']}.")
    if bool(read) != bool(written) and cells.get("origin") != "manual" and (flow == VALUE or written):
        if written and ("expression" in cells or "source_column" in cells):
            return []
        raise UsageError(f"it names no {'target' if read else 'source'} column.")
    end = locator.locate(target, written, strict)
    said = flow, cells.get("expression", ""), cells.get("process", ""), row.where
    names = [read] if "origin" in cells else _several(locator, source, read)  # an export has one column a row
    return [Specified(locator.locate(source, name, strict), end, *said) for name in names]


def _side(cells: dict[str, str], side: str) -> tuple[Named, str]:
    parts = [cells.get(f"{side}_{part}", "") for part in ("object", "schema", "database", "server", "kind", "column")]
    name, schema, database, server, kind, column = ("" if part.casefold() in _NOTHING else part for part in parts)
    whole = cells.get(f"{side}_name", "")
    if not name and column and whole:
        name = whole
    elif not name and len(split := split_name(whole or column)) > 1:
        name, column = dotted(*split[:-1]), split[-1]
    return Named(name, schema, database, server, kind, cells.get("env", "")), column


def _several(locator: Locator, source: Named, columns: str) -> list[str]:
    """One cell can list the columns that are combined."""
    if not re.search(r"[,;\n]", columns) or locator.has_column(source, columns):
        return [columns]
    return [name.strip() for name in re.split(r"[,;\n]", columns) if name.strip()]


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
    stated = list(_specified(read_sheet(path, encoding), Locator(Binder(snapshot)), problems, [], strict=False))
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
