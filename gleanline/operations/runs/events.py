"""The one form that every kind of log is read into, and the store that takes each event once."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from gleanline.errors import InputError
from gleanline.identity import ident
from gleanline.plugins import redact
from gleanline.repository.store import Repository, chunks, insert_many
from gleanline.repository.tables.runs import events, executions, marks

START, END = "PackageStart", "PackageEnd"
RESULT = "ExecutableResult"  # a row of the catalog's executable_statistics
SUCCEEDED, FAILED, CANCELLED, RUNNING, UNFINISHED = "succeeded", "failed", "cancelled", "running", "unfinished"
UNKNOWN = "unknown"  # only tasks were logged, so nothing says how the package ended
OUTCOMES = {0: SUCCEEDED, 1: FAILED, 3: CANCELLED}  # by DTSExecResult
COMPLETED = 2  # the result that says neither: the errors decide
LOST = -1  # the code of an end that the server never recorded
MAX_MESSAGE = 4000


class Event(NamedTuple):
    name: str
    computer: str
    operator: str
    source: str
    source_guid: str
    started: datetime
    ended: datetime
    code: int
    message: str
    package: str = ""  # only the catalog says


class Execution(NamedTuple):
    id: int
    reference: str
    project: str = ""  # in the catalog, as folder/project
    version_guid: str = ""

    @classmethod
    def of_guid(cls, written: object) -> "Execution":
        return cls(ident(guid(written)), guid(written))


Batch = list[tuple[Execution, Event]]


def guid(written: object) -> str:
    """
    >>> guid("{0a1b-2C}")
    '0A1B-2C'
    """
    return str(written or "").strip("{} ").upper()


def message(text: str | None) -> str:
    """A file has `(null)` where a table has nothing."""
    said = (text or "").strip().replace("\0", "")
    return "" if said == "(null)" else redact(said)[:MAX_MESSAGE]


class Stream:
    """One table, view or file of a log. A batch and the mark after it are stored together, or not at all."""

    def __init__(self, log: "Log", *name: object) -> None:
        self._log, self._key = log, ident(log.name, *name)
        with log.repository.reading() as connection:
            self._stored = self._read(connection)
        self.mark: dict[str, Any] = msgspec.json.decode(self._stored or "{}")

    def _read(self, connection: sa.Connection) -> str | None:
        found: str | None = connection.scalar(sa.select(marks.c.mark).where(marks.c.id == self._key))
        return found

    def restart(self) -> None:
        """What was read has been emptied or replaced. It is read again as if it were another stream."""
        self.mark = {"generation": self.mark.get("generation", 0) + 1}

    def add(self, batch: Batch, mark: Mapping[str, Any]) -> None:
        self.mark |= mark
        text = msgspec.json.encode(self.mark).decode()
        if not batch and text == self._stored:
            return
        with self._log.repository.writing() as connection:
            if self._read(connection) != self._stored:
                raise InputError("another harvest is reading it")
            stream = ident(self._key, self.mark.get("generation", 0))
            self._log.read += len(batch)
            self._log.added += _store(connection, self._log, stream, batch)
            connection.execute(marks.delete().where(marks.c.id == self._key))
            connection.execute(marks.insert().values(id=self._key, mark=text))
        self._stored = text


class Log:
    def __init__(self, repository: Repository, name: str, env: str) -> None:
        self.repository, self.name, self.env = repository, name, env
        self.read = self.added = self.runs = 0
        self.failures: list[str] = []


def _store(connection: sa.Connection, log: Log, stream: int, batch: Batch) -> int:
    """An event that another stream has given is a copy. Equal events in one stream are not: a loop repeats itself."""
    wanted = {execution.id: execution for execution, _ in batch}
    copies: Counter[int] = Counter()
    for ids in chunks(list(wanted)):
        known = connection.scalars(sa.select(executions.c.id).where(executions.c.id.in_(ids))).all()
        for key in known:
            del wanted[key]
        if known:
            copies += _given_by_others(connection, stream, list(known), batch)
    if wanted:
        about = {"log": log.name, "env": log.env}
        connection.execute(executions.insert(), [one._asdict() | about for one in wanted.values()])
    rows = []
    for execution, event in batch:
        same = _identity(execution.id, event.name, event.source_guid, event.ended, event.message) if copies else 0
        if copies[same]:
            copies[same] -= 1
        else:
            rows.append((execution.id, stream, *event))
    insert_rows(connection, events, rows)
    return len(rows)


def _given_by_others(connection: sa.Connection, stream: int, known: list[int], batch: Batch) -> Counter[int]:
    times = [event.ended for _, event in batch]
    during = events.c.ended.between(min(times).replace(microsecond=0), max(times).replace(microsecond=999_999))
    parts = sa.select(events.c.execution, events.c.name, events.c.source_guid, events.c.ended, events.c.message)
    query = parts.where(events.c.execution.in_(known), events.c.stream != stream, during)
    return Counter(_identity(*row) for row in connection.execute(query))


def _identity(execution: int, name: str, source: str, at: datetime, text: str) -> int:
    """Files keep whole seconds, and tables cut long messages."""
    return hash((execution, name, source, at.replace(microsecond=0), "".join(text.split())[:500]))


def insert_rows(connection: sa.Connection, table: sa.Table, rows: list[tuple[Any, ...]]) -> None:
    """For the tables whose first column is a serial number, and which have times."""
    if connection.dialect.name == "sqlite":  # as SQLAlchemy would write them
        rows = [tuple([v.isoformat(" ", "microseconds") if type(v) is datetime else v for v in row]) for row in rows]
    insert_many(connection, table, rows)
