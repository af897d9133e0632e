"""What the viewer shows of runs."""

from collections.abc import Iterator

from gleanline.operations.runs.history import History, task_row
from gleanline.operations.runs.loads import CONSUMERS, last_good_load, loads, stale
from gleanline.operations.times import minute
from gleanline.presentation.sections import Section, Series, Table
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.settings import Settings

_POINTS, _LISTED = 40, 8
Entry = tuple[str, str, float | None, int | None]  # when, outcome, seconds, rows
# Finding what is stale walks the lineage, so the last answer is kept for as long as it holds.
_stale: dict[object, dict[int, dict[str, str]]] = {}


def run_sections(snapshot: Snapshot, node: Node, settings: Settings) -> Iterator[Section]:
    history = History(snapshot, settings.operations)
    if history.is_empty():
        return
    whole = snapshot.node(node.parent) if node.column else node
    if whole.kind in (*CONSUMERS, "table", "view", "file") and (facts := _staleness(history).get(whole.id)):
        yield Section("Stale: a load failed", facts, alert=True)
    if not node.column and node.kind in ("package", "task"):
        yield from _runs(history, node)
    elif not node.column and node.kind in ("table", "view", "file"):
        yield from _loads(history, node)


def _staleness(history: History) -> dict[int, dict[str, str]]:
    state = history.state()
    if (found := _stale.get(state)) is None:
        found = {}
        for node, run, tables, good in stale(history):
            said = f"{run.outcome.capitalize()} at {minute(run.stored.started)}"
            said += f"; last good run {minute(good.stored.started)}" if good else ""
            found.setdefault(node.id, {})[run.name] = f"{said}\nNot loaded: {', '.join(one.name for one in tables)}"
        _stale.clear()
        _stale[state] = found
    return found


def _runs(history: History, node: Node) -> Iterator[Section]:
    package = history.ties.package_of(node)
    recent = history.runs(history.of_package(package), limit=_POINTS) if package else []
    entries: list[Entry] = [(minute(r.stored.started), r.outcome, r.seconds, r.stored.rows_written) for r in recent]
    if node.kind == "task":
        own = [(minute(row.started), task_row(run, row)) for run, row in history.of_task(node, recent)]
        entries = [(at, row["outcome"], row["seconds"], row["rows"]) for at, row in own]
    if entries:
        facts = {"Last run": f"{entries[0][0]}, {entries[0][1]}"}
        if node.kind == "package" and recent[0].stored.error:
            facts["Error"] = recent[0].stored.error
        yield _section("Runs", facts, entries)


def _loads(history: History, table: Node) -> Iterator[Section]:
    if recent := loads(history, table, limit=_POINTS):
        good = last_good_load(history, table)
        facts = {"Last loaded": minute(good.ended) if good else "Never, as far as the logs go"}
        facts["By"] = f"{(good or recent[0]).run.name}: {', '.join((good or recent[0]).tasks)}"
        yield _section(
            "Loads", facts, [(minute(one.run.stored.started), one.outcome, None, one.rows) for one in recent]
        )


def _section(title: str, facts: dict[str, str], entries: list[Entry]) -> Section:
    seconds = [(at, taken) for at, _, taken, _ in reversed(entries) if taken is not None]
    rows = [(at, float(written)) for at, _, _, written in reversed(entries) if written is not None]
    series = [Series("Seconds", seconds), Series("Rows written", rows, "bars")]
    cells = [[at, outcome, "" if written is None else f"{written:,}"] for at, outcome, _, written in entries[:_LISTED]]
    return Section(title, facts, Table(["Started", "Outcome", "Rows"], cells), [s for s in series if len(s.points) > 1])
