"""Runs, seen from the tables that they load: when, by what, and what is stale because a load failed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from gleanline.operations.runs.events import FAILED, RUNNING, SUCCEEDED, UNKNOWN
from gleanline.operations.runs.history import BAD, Condition, History, Run
from gleanline.operations.times import local
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.tables.runs import runs
from gleanline.repository.traversal import trace

NOT_REACHED = "not reached"  # the run failed before it came to the task
CONSUMERS = ("cube", "dimension", "model", "report")


class Load(NamedTuple):
    run: Run
    tasks: list[str]
    outcome: str
    ended: datetime
    rows: int | None  # of the tasks, which may write other tables too

    def row(self) -> dict[str, Any]:
        own = {"ended": local(self.ended), "tasks": self.tasks, "outcome": self.outcome, "rows": self.rows}
        return self.run.row() | own


class Stale(NamedTuple):
    node: Node
    run: Run
    tables: list[Node]  # those that it draws on, and the run did not load
    last_good: Run | None


def loaders(history: History, table: Node) -> dict[int, list[Node]]:
    """By package, the tasks that write a table: themselves, or through the procedures that they call."""
    snapshot, found = history.snapshot, defaultdict(list)
    level = {edge.source for edge, _ in snapshot.edges(("writes",), "target", snapshot.contents([table.id]))}
    seen = set(level)
    while level:
        for node in snapshot.nodes(level).values():
            if node.kind == "task" and (package := history.ties.package_of(node)):
                found[package.id].append(node)
                level.discard(node.id)
        level = {edge.source for edge, _ in snapshot.edges(("calls",), "target", level)} - seen
        seen |= level
    return found


def loads(history: History, table: Node, *conditions: Condition, limit: int | None = None) -> list[Load]:
    """Newest first."""
    found = []
    for key, writers in loaders(history, table).items():
        package = history.ties.harvested[key]
        recent = history.runs(history.of_package(package), *conditions, limit=limit)
        logged, usual = history.tasks(recent), _usual_tasks(history, package)
        for run in recent:
            states = _states(history, run, logged[run.stored.id], writers, usual)
            if any(outcome for outcome, _ in states.values()):
                found.append(_load(run, [(node, *states[node.id]) for node in writers if states[node.id][0]]))
    return sorted(found, key=lambda load: load.run.stored.started, reverse=True)[:limit]


def last_good_load(history: History, table: Node) -> Load | None:
    """A run that failed further on may still have loaded the table."""
    for limit in (10, 300, None):
        recent = loads(history, table, limit=limit)
        if good := next((load for load in recent if load.outcome == SUCCEEDED), None):
            return good
    return None


def _load(run: Run, states: list[tuple[Node, str, Any]]) -> Load:
    """A table that was emptied and then not filled has not been loaded."""
    outcomes = {outcome for _, outcome, _ in states}
    if outcomes >= {SUCCEEDED, NOT_REACHED}:
        outcomes.add(FAILED)
    outcome = next(one for one in (*BAD, RUNNING, NOT_REACHED, UNKNOWN, SUCCEEDED) if one in outcomes)
    logged = [row for _, _, row in states if row]
    rows = [row.rows_written for row in logged if row.rows_written is not None]
    ended = max((row.ended for row in logged), default=run.stored.ended)
    return Load(run, sorted(node.object for node, _, _ in states), outcome, ended, sum(rows) if rows else None)


def _last_success(history: History, package: Node) -> Run | None:
    return next(iter(history.runs(history.of_package(package), runs.c.outcome == SUCCEEDED, limit=1)), None)


def _usual_tasks(history: History, package: Node) -> set[int] | None:
    """The tasks that run when all is well, which leaves out those that handle failure. None if the log cannot tell."""
    recent = history.runs(history.of_package(package), runs.c.outcome == SUCCEEDED, limit=31)
    logged = {(row.name, row.guid) for rows in history.tasks(recent).values() for row in rows if row.times}
    nodes = [history.ties.task(package, *names) for names in logged]
    return {node.id for node in nodes if node} or None


def _states(
    history: History, run: Run, logged: list[Any], tasks: Iterable[Node], usual: set[int] | None
) -> dict[int, tuple[str, Any]]:
    """The outcome of each task, with its row of the log. It is empty for one that was not meant to run."""
    rows = {node.id: row for row in logged if (node := history.ties.task(run.node, row.name, row.guid))}
    timed = any(row.times for row in logged)
    states: dict[int, tuple[str, Any]] = {}
    for task in tasks:
        if row := rows.get(task.id):
            states[task.id] = run.outcome if row.outcome == RUNNING else row.outcome, row
        elif run.outcome == SUCCEEDED:
            states[task.id] = "" if timed else SUCCEEDED, None
        elif run.outcome == UNKNOWN or (usual is not None and task.id not in usual):
            states[task.id] = "", None
        else:
            states[task.id] = NOT_REACHED if timed and run.outcome != RUNNING else run.outcome, None
    return states


def latest_trouble(history: History) -> list[Run]:
    """The last finished run of each package, where anything in it went wrong."""
    return [run for run in history.last_of_each_deployment() if run.outcome in BAD or run.stored.errors]


def stale(history: History) -> Iterator[Stale]:
    """The tables that the last run of a package failed to load, and everything downstream of them."""
    snapshot = history.snapshot
    for run in latest_trouble(history):
        if not run.node:
            continue
        causes: dict[int, list[Node]] = defaultdict(list)
        for table in _written(history, run, _undone(history, run, run.node)):
            for key in {table.id} | trace(snapshot, table, "impact").objects():
                causes[key].append(table)
        last_good = _last_success(history, run.node)
        for node, tables in _as_wholes(snapshot, causes):
            yield Stale(node, run, tables, last_good)


def _undone(history: History, run: Run, package: Node) -> set[int]:
    tasks, logged = history.ties.tasks(package), history.tasks([run])[run.stored.id]
    states = _states(history, run, logged, tasks, _usual_tasks(history, package))
    return {key for key, (outcome, _) in states.items() if outcome in (*BAD, NOT_REACHED)}


def _written(history: History, run: Run, processes: set[int]) -> list[Node]:
    """A package that they call is judged by its own run, if it has had one since."""
    snapshot, level = history.snapshot, processes
    while level:
        called = {edge.target for edge, _ in snapshot.edges(("calls",), "source", level)}
        for key in called & history.ties.harvested.keys():
            since = history.of_package(history.ties.harvested[key]), runs.c.started >= run.stored.started
            if history.runs(*since, history.over(), limit=1):
                called.discard(key)
        level = snapshot.contents(called - snapshot.plumbing) - processes
        processes = processes | level
    targets = snapshot.nodes({edge.target for edge, _ in snapshot.edges(("writes",), "source", processes)})
    wholes = {node.parent if node.column else node.id for node in targets.values()} - snapshot.plumbing
    return sorted(snapshot.nodes(wholes).values(), key=lambda node: node.path)


def _as_wholes(snapshot: Snapshot, causes: dict[int, list[Node]]) -> list[tuple[Node, list[Node]]]:
    """People ask which reports are stale, not which of their datasets. Processes are not stale at all."""
    found: dict[int, tuple[Node, dict[int, Node]]] = {}
    for key, node in snapshot.nodes(causes).items():
        while node.kind == "report" and node.parent != node.place:
            node = snapshot.node(node.parent)
        if node.kind in (*CONSUMERS, "table", "view", "file"):
            found.setdefault(node.id, (node, {}))[1].update({table.id: table for table in causes[key]})
    ordered = sorted(found.values(), key=lambda pair: (pair[0].kind not in CONSUMERS, pair[0].kind, pair[0].path))
    return [(node, list(tables.values())) for node, tables in ordered]
