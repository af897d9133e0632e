"""Works out the runs of one execution from its events, in the order in which they were logged."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gleanline.operations.runs.events import (
    COMPLETED,
    END,
    FAILED,
    OUTCOMES,
    RESULT,
    RUNNING,
    START,
    SUCCEEDED,
    UNFINISHED,
    UNKNOWN,
    Event,
)

_WROTE = re.compile(r'" wrote (\d{1,18}) rows?\.?$')
_WROTE_CODE = 0x4004300B  # of that message in any language
_LAST_NUMBER = re.compile(r'(\d{1,18})[^\d"]*$')
_ECHO = timedelta(seconds=2)
_BUBBLING = ("OnError", "OnWarning", "OnInformation")
_RELAYED = "User:"  # before the name of an event that a parent package logs for its child
BY_TASK = "(package of "  # starts the name of a run that is known only by a task, whose GUID it then has
MAX_ERRORS = 1000  # kept for one run; all are counted
# By the GUID of a harvested task: the names and GUIDs of the packages that have it, and whether it holds other tasks.
Owners = Mapping[str, tuple[set[str], bool]]


@dataclass
class Work:
    """What a package or a task did."""

    name: str
    guid: str
    started: datetime
    ended: datetime
    outcome: str = ""
    open: int = 0  # starts without an end
    times: int = 0
    seconds: float = 0
    rows: int | None = None
    errors: int = 0
    since: datetime | None = None

    def saw(self, event: Event) -> None:
        self.started, self.ended = min(self.started, event.started), max(self.ended, event.ended)

    def finish(self, result: int) -> None:
        """In a loop, one failure is a failure."""
        if self.outcome in ("", SUCCEEDED):
            by_errors = FAILED if self.errors else SUCCEEDED
            self.outcome = by_errors if result == COMPLETED else OUTCOMES.get(result, UNFINISHED)


@dataclass
class Run(Work):
    computer: str = ""
    operator: str = ""
    announced: bool = False  # it has a PackageStart
    warnings: int = 0
    tasks: dict[str, Work] = field(default_factory=dict)
    failures: list[Event] = field(default_factory=list)


class Fold:
    def __init__(self, owners: Owners) -> None:
        self._owners = owners
        self._runs: dict[str, Run] = {}
        self._by_source: dict[str, Run] = {}
        self._said: dict[tuple[str, str], Event] = {}
        self._spellings: dict[tuple[str, str], str] = {}

    def add(self, event: Event) -> None:
        """A child and its parent can both log an event. Of each source, only the spelling that came first counts."""
        name = event.name.removeprefix(_RELAYED)
        if self._spellings.setdefault((name, event.source_guid or event.source), event.name) == event.name:
            self._add(event if name == event.name else event._replace(name=name))

    def _add(self, event: Event) -> None:
        if event.name == END and not event.source:  # a lost end names no package, and its time is not the run's
            for run in self._runs.values():
                run.open = 0
                if run.announced and not run.outcome:
                    run.outcome = UNFINISHED
            return
        run = self._run_of(event)
        run.saw(event)
        own = event.name in (START, END) or self._is_package(run, event)
        if own:
            run.guid = run.guid or event.source_guid
            self._package_event(run, event)
        task = None if own or not event.source_guid else self._task_of(run, event)
        if event.name in _BUBBLING:
            self._message(run, task, event)
        elif task:
            self._task_event(task, event)

    def runs(self) -> list[Run]:
        going = any(run.open > 0 for run in self._runs.values()) or not any(r.outcome for r in self._runs.values())
        for run in self._runs.values():
            if not run.name:
                _judge_by_tasks(run)
            elif run.open > 0 or not run.outcome:
                run.outcome = RUNNING if going else FAILED if run.errors else UNFINISHED
            for task in run.tasks.values():
                if task.errors and not task.outcome:
                    task.outcome = FAILED
                elif task.open > 0 and task.outcome != FAILED:
                    task.outcome = run.outcome
                task.outcome = task.outcome or (SUCCEEDED if task.times or task.rows is not None else run.outcome)
        return list(self._runs.values())

    def _run_of(self, event: Event) -> Run:
        """A child package shares its parent's execution, and a log table does not say whose task an event is of."""
        source = event.source_guid or event.source
        if event.package or event.name in (START, END):
            name = event.package or event.source
            key = name.casefold() if event.package else f"{name.casefold()}|{event.source_guid}"
            if key not in self._runs:
                self._runs[key] = self._by_source[source] = self._begin(name, event)
            return self._runs[key]
        going = [run for run in self._runs.values() if run.open > 0] or list(self._runs.values())
        owners = self._owners.get(source, ((), False))[0]
        if not going:  # only tasks are logged; or its start is in a file that has not been read, or was cleaned up
            return self._runs.setdefault("", self._begin("", event))
        if (known := self._by_source.get(source)) and (known.open > 0 or known.guid == source):
            return known
        likely = [run for run in going if run.name.casefold() in owners] or [r for r in going if r.guid in owners]
        self._by_source[source] = (likely or going)[-1]
        return self._by_source[source]

    def _begin(self, name: str, event: Event) -> Run:
        run = self._runs.pop("", None) or Run("", "", event.started, event.ended)
        run.name, run.computer, run.operator = name, event.computer, event.operator
        run.tasks.pop(event.source_guid, None)
        return run

    @staticmethod
    def _is_package(run: Run, event: Event) -> bool:
        if event.name == RESULT:
            return event.message.casefold() == r"\package"
        return event.source_guid == run.guid if event.source_guid else event.source == run.name

    @staticmethod
    def _package_event(run: Run, event: Event) -> None:
        if event.name == START:
            run.open, run.announced = run.open + 1, True
        elif event.name == END:
            run.open -= 1
            run.finish(event.code)
        elif event.name == RESULT and not run.announced:
            run.finish(event.code)
        if event.name == RESULT:  # until now, its messages passed for those of a task
            run.tasks.pop(event.source_guid, None)

    @staticmethod
    def _task_of(run: Run, event: Event) -> Work:
        if event.source_guid not in run.tasks:
            run.tasks[event.source_guid] = Work(event.source, event.source_guid, event.started, event.ended)
        run.tasks[event.source_guid].saw(event)
        return run.tasks[event.source_guid]

    @staticmethod
    def _task_event(task: Work, event: Event) -> None:
        if event.name == RESULT:
            task.times += 1
            task.seconds += (event.ended - event.started).total_seconds()
            task.finish(event.code)
        elif event.name == "OnTaskFailed":
            task.outcome = FAILED
        elif event.name == "OnPreExecute":
            task.open, task.since = task.open + 1, event.started
        elif event.name == "OnPostExecute":
            task.open -= 1
            if not event.package:  # the catalog's statistics have it already
                task.times += 1
                task.seconds += (event.ended - (task.since or event.started)).total_seconds()

    def _message(self, run: Run, task: Work | None, event: Event) -> None:
        rows = _rows_written(event) if event.name == "OnInformation" else None
        if event.name == "OnInformation" and rows is None:
            return
        if self._is_echo(event, task is None):
            return
        for work in filter(None, (run, task)):
            work.errors += event.name == "OnError"
            work.rows = work.rows if rows is None else (work.rows or 0) + rows
        run.warnings += event.name == "OnWarning"
        if event.name == "OnError" and len(run.failures) < MAX_ERRORS:
            run.failures.append(event)

    def _is_echo(self, event: Event, by_package: bool) -> bool:
        """A log provider writes a task's message again for each container around it, and last for the package."""
        if event.package:
            return False
        key = event.name, event.message
        first = self._said.get(key)
        is_leaf = not self._owners.get(event.source_guid, ((), True))[1]
        echo = bool(first and first.source_guid != event.source_guid and event.ended - first.ended <= _ECHO)
        echo &= not is_leaf
        if by_package and event.source_guid == next(iter(self._runs.values())).guid:
            self._said.pop(key, None)
        elif not echo:
            if len(self._said) > MAX_ERRORS:
                del self._said[next(iter(self._said))]
            self._said[key] = event
        return echo


def _judge_by_tasks(run: Run) -> None:
    """Logging can be on for tasks and off for their package. That it has no end is then no failure."""
    tasks = list(run.tasks.values())
    if tasks:
        run.name, run.guid = f"{BY_TASK}{tasks[0].name})", tasks[0].guid
    if run.errors or any(task.outcome == FAILED for task in tasks):
        run.outcome = FAILED
    else:
        run.outcome = RUNNING if any(task.open > 0 for task in tasks) else UNKNOWN


def _rows_written(event: Event) -> int | None:
    found = _WROTE.search(event.message) or (event.code == _WROTE_CODE and _LAST_NUMBER.search(event.message))
    return int(found[1]) if found else None
