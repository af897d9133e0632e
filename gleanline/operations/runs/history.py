"""Reads runs back, each with its harvested package and the version of that time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from gleanline.operations.runs.events import CANCELLED, FAILED, RUNNING, UNFINISHED, UNKNOWN, guid
from gleanline.operations.runs.settling import SETTLED
from gleanline.operations.runs.ties import Ties
from gleanline.operations.times import local, to_utc
from gleanline.records import DECLARED, from_json
from gleanline.repository.schema import claims, revisions
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.store import chunks, get_state, horizon
from gleanline.repository.tables.runs import errors, executions, runs, tasks
from gleanline.settings.operations import OperationsSettings

BAD = (FAILED, CANCELLED, UNFINISHED)
Condition = sa.ColumnElement[bool]


@dataclass
class Run:
    stored: Any  # its row of `runs`, with the columns of its execution
    name: str
    node: Node | None
    outcome: str

    @property
    def seconds(self) -> float | None:
        over = self.outcome not in (RUNNING, UNFINISHED, UNKNOWN)
        return round((self.stored.ended - self.stored.started).total_seconds(), 3) if over else None

    def row(self) -> dict[str, Any]:
        stored = self.stored
        return {
            "started": local(stored.started),
            "ended": local(stored.ended) if self.seconds is not None else None,
            "package": self.name,
            "harvested": self.node is not None,
            "outcome": self.outcome,
            "seconds": self.seconds,
            "rows": stored.rows_written,
            "errors": stored.errors,
            "warnings": stored.warnings,
            "execution": stored.reference,
            "log": stored.log,
            "project": stored.project,
            "computer": stored.computer,
            "operator": stored.operator_name,
            "error": stored.error,
        }


def task_row(run: Run, logged: Any) -> dict[str, Any]:
    """A run's row, with the figures of one of its tasks."""
    return run.row() | {
        "task": logged.name,
        "started": local(logged.started),
        "ended": local(logged.ended),
        "outcome": run.outcome if logged.outcome == RUNNING else logged.outcome,
        "seconds": round(logged.seconds, 3) if logged.times else None,
        "rows": logged.rows_written,
        "errors": logged.errors,
    }


class Version(NamedTuple):
    version: str
    version_guid: str
    scan: int | None  # the one whose lineage is nearest to what ran
    basis: str


class History:
    def __init__(self, snapshot: Snapshot, settings: OperationsSettings) -> None:
        self.snapshot, self.connection, self.ties = snapshot, snapshot.connection, Ties(snapshot)
        self._silent_since = datetime.now(UTC).replace(tzinfo=None) - timedelta(hours=settings.unfinished_hours)
        self._versions: dict[int, list[tuple[int, int, dict[str, str]]]] = {}

    def is_empty(self) -> bool:
        return self.connection.scalar(sa.select(runs.c.id).limit(1)) is None

    def runs(self, *conditions: Condition, limit: int | None = None, twins: bool = False) -> list[Run]:
        """Newest first. A run that two logs recorded is there once, unless `twins` are wanted."""
        query = sa.select(runs, *executions.c[1:]).join_from(runs, executions, runs.c.execution == executions.c.id)
        query = query.where(*conditions, sa.true() if twins else runs.c.same_as == 0)
        found = []
        for row in self.connection.execute(query.order_by(runs.c.started.desc(), runs.c.id).limit(limit)).all():
            node = self.ties.nodes.get(row.package)
            name = node.object if node else self.ties.logged[row.package].name or "(unknown)"
            outcome = UNFINISHED if row.outcome == RUNNING and row.ended < self._silent_since else row.outcome
            found.append(Run(row, name, node, outcome))
        return found

    def of_package(self, package: Node) -> Condition:
        return self.of_logged(self.ties.logged_as(package.id))

    def of_logged(self, keys: list[int]) -> Condition:
        return runs.c.package.in_(keys)

    def logged_only(self, name: str) -> list[int]:
        """The logged packages of this name, unless they have all been harvested."""
        named = [key for key, row in self.ties.logged.items() if row.name.casefold() == name.strip("[]").casefold()]
        return [] if named and all(key in self.ties.nodes for key in named) else named

    def latest_of_each(self, *conditions: Condition, limit: int) -> Iterator[Run]:
        """The latest runs of each package, newest first."""
        for ids in self._packages():
            yield from self.runs(self.of_logged(ids), *conditions, limit=limit)

    def last_of_each_deployment(self) -> Iterable[Run]:
        """A package can be in several folders of the catalog. Its success in Test must not hide its failure in Prod."""
        last: dict[int, Run] = {}
        for ids in self._packages():
            projects = {key: self.ties.logged[key].project for key in ids}
            for deployment in sorted(set(projects.values()) - {""}) or [""]:
                own = [key for key, project in projects.items() if project in (deployment, "")]
                last |= {run.stored.id: run for run in self.runs(self.of_logged(own), self.over(), limit=1)}
        return last.values()

    def _packages(self) -> Iterable[list[int]]:
        """For each package, the ways in which the logs name it."""
        keys = defaultdict(list)
        for key, row in self.ties.logged.items():
            node = self.ties.nodes.get(key)
            keys[node.id if node else (row.name.casefold(), row.project, row.env)].append(key)
        return keys.values()

    def since(self, moment: datetime) -> Condition:
        return runs.c.started >= to_utc(moment, None)

    def state(self) -> object:
        """Equal for as long as every answer stays the same, give or take a minute of a run's silence."""
        marks = [get_state(self.connection, name) for name in ("id", SETTLED)]
        return *marks, self.snapshot.revision, self._silent_since.replace(second=0, microsecond=0)

    def over(self) -> Condition:
        return sa.or_(runs.c.outcome != RUNNING, runs.c.ended < self._silent_since)

    def troubled(self) -> Condition:
        return sa.or_(runs.c.errors > 0, sa.and_(self.over(), runs.c.outcome.in_((*BAD, RUNNING))))

    def tasks(self, found: Iterable[Run]) -> dict[int, list[Any]]:
        return self._parts(tasks, found)

    def of_task(self, task: Node, found: list[Run]) -> list[tuple[Run, Any]]:
        """The task's row in each of these runs that has one."""
        logged = self.tasks(found)
        named = (
            (run, row, self.ties.task(run.node, row.name, row.guid)) for run in found for row in logged[run.stored.id]
        )
        return [(run, row) for run, row, node in named if node and node.id == task.id]

    def errors(self, found: Iterable[Run]) -> dict[int, list[Any]]:
        return self._parts(errors, found)

    def _parts(self, table: sa.Table, found: Iterable[Run]) -> dict[int, list[Any]]:
        parts = defaultdict(list)
        for ids in chunks({run.stored.execution for run in found}):
            for row in self.connection.execute(table.select().where(table.c.execution.in_(ids)).order_by(table.c.id)):
                parts[row.run].append(row)
        return parts

    def version(self, run: Run) -> Version:
        """The catalog can say which version ran. Otherwise it is taken to be the last one harvested before the run."""
        logged = run.stored.version_guid if run.stored.id == self._first_of(run) else ""
        states = list(self._states(run.node)) if run.node else []
        named = [state for state in states if guid(state[2].get("version_guid")) == logged != ""]
        if not states:
            return Version("", logged, None, "logged, not harvested" if logged else "")
        then = max((scan for scan, made in self._scans if made <= run.stored.started), default=0)
        born, died, about = ([state for state in named or states if state[0] <= then] or (named or states)[:1])[-1]
        scan = max(min(then, died - 1), born, horizon(self.connection))
        if logged and not named:
            return Version("", logged, scan, "logged, not harvested")
        basis = "logged" if named else "harvested before the run" if born <= then else "harvested after the run"
        return Version(about.get("version", ""), guid(about.get("version_guid")), scan, basis)

    def _first_of(self, run: Run) -> int | None:
        """The version that the catalog gives is that of the package which was started, not of those that it called."""
        if not run.stored.version_guid:
            return None
        first = sa.select(runs.c.id).where(runs.c.execution == run.stored.execution).order_by(runs.c.started).limit(1)
        return int(self.connection.execute(first).scalar_one())

    @cached_property
    def _scans(self) -> list[Any]:
        query = sa.select(revisions.c.id, revisions.c.made).where(revisions.c.id <= self.snapshot.revision)
        return list(self.connection.execute(query))

    def _states(self, package: Node) -> Iterator[tuple[int, int, dict[str, str]]]:
        if package.id not in self._versions:
            query = sa.select(claims.c.born, claims.c.died, claims.c.attributes).order_by(claims.c.born)
            rows = self.connection.execute(query.where(claims.c.node == package.id, claims.c.rank == DECLARED))
            self._versions[package.id] = [(born, died, from_json(text)) for born, died, text in rows]
        return iter(self._versions[package.id])
