"""All that is known of a run: its tasks and errors, the version of its package, and the lineage as it was then."""

from typing import Any

from gleanline.curation.history import resolve_ever
from gleanline.operations.runs.history import History, Run, task_row
from gleanline.operations.runs.stamps import loading
from gleanline.operations.runs.ties import Ties
from gleanline.operations.times import local
from gleanline.records import VALUE
from gleanline.repository.names import resolve
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.traversal import trace


def accounts(history: History, found: list[Run], name: str = "") -> list[dict[str, Any]]:
    """`name` is a table or column. The lineage is then all that lay upstream of it, and else what the package wrote."""
    if name:
        subject = resolve_ever(history.snapshot, name)
        whole = history.snapshot.nodes([subject.parent if subject.column else subject.id])
        found = loading(history, found, list(whole.values()))
    return [_account(history, run, name) for run in found]


def _account(history: History, run: Run, name: str) -> dict[str, Any]:
    version = history.version(run)
    then = Ties(Snapshot(history.connection, version.scan)) if version.scan else history.ties
    tasks = []
    for row in sorted(history.tasks([run])[run.stored.id], key=lambda row: row.started):
        node = then.task(run.node, row.name, row.guid)
        figures = task_row(run, row) | {"task": node.object if node else row.name}
        tasks.append({key: figures[key] for key in ("task", "started", "outcome", "seconds", "rows")})
    errors = history.errors([run])[run.stored.id]
    messages = [{"time": local(row.occurred), "task": row.task, "error": row.message} for row in errors]
    lineage = []
    if run.node and version.scan:
        lineage = _upstream(then.snapshot, name) if name else _written(then.snapshot, run.node.id)
    return run.row() | version._asdict() | {"tasks": tasks, "messages": messages, "lineage": lineage}


def _upstream(snapshot: Snapshot, name: str) -> list[dict[str, Any]]:
    lineage = trace(snapshot, resolve(snapshot, name), "provenance")
    return [
        {"source": node.full_name, "target": lineage.nodes[how.previous].full_name, "depth": how.depth}
        for node, how in lineage.columns()
        if how.previous in lineage.nodes
    ]


def _written(snapshot: Snapshot, package: int) -> list[dict[str, Any]]:
    processes = level = snapshot.contents([package])
    while level := snapshot.contents(e.target for e, _ in snapshot.edges(("calls",), "source", level)) - processes:
        processes = processes | level
    targets = snapshot.contents({edge.target for edge, _ in snapshot.edges(("writes",), "source", processes)})
    flows = [edge for edge, _ in snapshot.edges((VALUE,), "target", targets) if edge.process in processes]
    nodes = snapshot.nodes({key for edge in flows for key in (edge.source, edge.target, edge.process)})
    rows = {(nodes[e.target].full_name, nodes[e.source].full_name, nodes[e.process].name) for e in flows}
    return [{"source": source, "target": target, "by": by} for target, source, by in sorted(rows)]
