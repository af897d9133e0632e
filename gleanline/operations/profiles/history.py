"""Takes profiles, stores them, and reads them back."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from gleanline.errors import InputError, UsageError
from gleanline.identity import family, ident
from gleanline.interchange.files import read_bytes
from gleanline.operations.profiles.importing import NotProfileError, read_profiles
from gleanline.operations.profiles.limits import figure_of, note_limits
from gleanline.operations.profiles.measuring import measure
from gleanline.operations.profiles.model import Result
from gleanline.plugins import split_name
from gleanline.records import from_json, to_json
from gleanline.repository.names import resolve
from gleanline.repository.phrases import fold
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.store import Repository
from gleanline.repository.tables.profiles import profiles
from gleanline.repository.withholding import TableName, adopt, harvested_tables
from gleanline.settings import Settings, Workspace
from gleanline.settings.operations import ProfileSettings

_MAX_READ = 20_000


class Profile(NamedTuple):
    table: TableName
    taken: datetime  # UTC
    result: Result


def take(workspace: Workspace, repository: Repository, request: ProfileSettings) -> list[Profile]:
    """Measure a table or import files, oldest first. What comes back is what was stored, without sensitive values."""
    for check in request.checks:  # a mistyped one is refused before the scan
        figure_of(check)
    alias = _harvested_name(repository, request.known_as) if request.known_as else None
    if not request.path:
        table, results = measure(request, workspace.folder)
        now = datetime.now(UTC).replace(tzinfo=None)
        measured = [Profile(alias or table, now, result) for result in results]
        return _store(repository, workspace.settings, measured, 0, table, request)
    taken = []
    for found, digest in _imported(workspace.folder / request.path):
        if alias and len({profile.table for profile in found}) > 1:
            raise UsageError(f"{request.path} profiles several tables, so it cannot be taken as {request.known_as}.")
        named = [profile._replace(table=alias or profile.table) for profile in found]
        real = found[0].table if alias else None
        taken += _store(repository, workspace.settings, named, ident(digest, alias), real, request)
    return taken


def _harvested_name(repository: Repository, name: str) -> TableName:
    with repository.reading() as connection:
        node = resolve(Snapshot(connection), name, lambda node: family(node.kind) == "sql" and not node.column)
    return TableName(node.server, node.database, node.schema, node.object)


def _imported(path: Path) -> Iterator[tuple[list[Profile], int]]:
    """The task writes no time, so that of the file stands in."""
    files = [file for file in path.rglob("*") if file.suffix.lower() == ".xml"] if path.is_dir() else [path]
    for file in sorted(files, key=lambda file: (file.exists() and file.stat().st_mtime, file)):
        try:
            tables = read_profiles(read_bytes(file))
        except InputError as error:
            if isinstance(error, NotProfileError) and file != path:
                continue
            raise InputError(f"{file.name} cannot be read: {error}.") from None
        made = datetime.fromtimestamp(file.stat().st_mtime, UTC).replace(tzinfo=None)
        found = [Profile(table, made, result) for table, results in tables.items() for result in results]
        yield found, ident(to_json([(profile.table, profile.result) for profile in found]))


def _store(
    repository: Repository,
    settings: Settings,
    found: list[Profile],
    origin: int,
    real: TableName | None,
    request: ProfileSettings,
) -> list[Profile]:
    """A file that was imported before is not stored again.

    `real` is the name that the table has on its server.
    """
    with repository.writing() as connection:
        guard = adopt(connection, settings, [(one.table, column) for one in found for column in request.sensitive])
        for table, _, result in found:
            note_limits(result, request.checks)
            if result.contents and any(guard.withholds(name, result.columns) for name in {table, real or table}):
                result.contents = None
        if not (origin and connection.scalar(sa.select(profiles.c.id).where(profiles.c.origin == origin).limit(1))):
            rows = [
                {
                    "taken": taken,
                    "origin": origin,
                    "folded": fold(table.table),
                    "table_name": to_json(table),
                    "profile": result.profile,
                    "column_names": to_json(result.columns),
                    "figures": to_json(result.figures),
                    "contents": None if result.contents is None else to_json(result.contents),
                }
                for table, taken, result in found
            ]
            if rows:
                connection.execute(profiles.insert(), rows)
    return found


def of_node(snapshot: Snapshot, node: Node) -> list[Profile]:
    """The profiles of a table, or those that a column takes part in, oldest first."""
    if family(node.kind) != "sql":
        return []
    found = _read(snapshot.connection, node.object, node.column)
    table = node.parent if node.column else node.id
    names = {profile.table for profile in found}
    ours = {name for name in names if table in {one.id for one in harvested_tables(snapshot, name)}}
    return [profile for profile in found if profile.table in ours]


def by_name(connection: sa.Connection, name: str) -> list[Profile]:
    """For tables that were profiled and never harvested. The name may end with a column."""
    parts = [part.casefold() for part in split_name(name)]
    for table, column in ((parts, ""), (parts[:-1], "".join(parts[-1:]))):
        found = _read(connection, table[-1], column) if table else []
        if found := [one for one in found if [part.casefold() for part in one.table[-len(table) :]] == table]:
            return found
    return []


def _read(connection: sa.Connection, table: str, column: str) -> list[Profile]:
    newest = profiles.select().where(profiles.c.folded == fold(table))
    found = []
    for row in connection.execute(newest.order_by(profiles.c.taken.desc(), profiles.c.id.desc()).limit(_MAX_READ)):
        columns = from_json(row.column_names)
        if not column or column.casefold() in map(str.casefold, columns):
            contents = None if row.contents is None else from_json(row.contents)
            result = Result(row.profile, columns, from_json(row.figures), contents)
            found.append(Profile(TableName(*from_json(row.table_name)), row.taken, result))
    return found[::-1]


def latest(found: list[Profile]) -> list[Profile]:
    """The last of each profile of the same columns."""
    return list(
        {
            (one.table, one.result.profile, *one.result.columns, one.result.figures.get("superset")): one
            for one in found
        }.values()
    )
