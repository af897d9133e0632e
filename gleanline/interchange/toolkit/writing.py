"""Writes the repository to an SSIS_META database, in one transaction, and touches no row that it did not write."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from gleanline.errors import InputError
from gleanline.interchange.servers import opened_database
from gleanline.interchange.toolkit import tables
from gleanline.interchange.toolkit.model import Model, build
from gleanline.interchange.toolkit.tables import NAME_LENGTH, attributes, dependencies, digest, objects
from gleanline.repository.snapshot import Snapshot

Row = tuple[Any, ...]


@contextmanager
def toolkit_database(url: str, create: bool = False) -> Iterator[sa.Connection]:
    try:
        with opened_database(url, Path(), create) as server:
            yield server.connection
    except InputError as error:
        raise InputError(f"SSIS_META: {str(error).replace('cannot be read', 'cannot be used').rstrip('.')}.") from None


def export_toolkit(snapshot: Snapshot, url: str) -> tuple[int, int]:
    """Returns how many rows were written, and how many removed."""
    model = build(snapshot)
    with toolkit_database(url, create=True) as connection:
        tables.create_missing(connection)
        counts = _Export(connection).write(model)
        connection.commit()
    return counts


class _Export:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._run = {"RunKey": self._own_run()} if tables.has_runs(connection) else {}
        self._ours = set(connection.scalars(sa.select(tables.written.c.Digest)))
        self._present = {table: self._read(table) for table in (objects, attributes, dependencies)}

    def write(self, model: Model) -> tuple[int, int]:
        wanted = self._wanted(model)
        theirs = {
            table: {row for row in rows if not self._is_ours(table, row)} for table, rows in self._present.items()
        }
        # Where someone changed a row, theirs stands. An object that their rows point to stays.
        edited, described = {row[0] for row in theirs[objects]}, {row[:2] for row in theirs[attributes]}
        used = {row[0] for row in theirs[attributes]} | {key for row in theirs[dependencies] for key in row[:2]}
        used -= {row[0] for row in wanted[objects]}
        wanted[objects] = {row for row in wanted[objects] if row[0] not in edited}
        wanted[objects] |= {row for row in self._present[objects] - theirs[objects] if row[0] in used}
        wanted[attributes] = {row for row in wanted[attributes] if row[:2] not in described}
        wanted[dependencies] -= theirs[dependencies]
        stale = {table: rows - theirs[table] - wanted[table] for table, rows in self._present.items()}
        fresh = {table: wanted[table] - rows for table, rows in self._present.items()}
        self._apply(stale, fresh)
        self._note({digest(table, row) for table, rows in wanted.items() for row in rows})
        self._add_types(model)
        return sum(map(len, fresh.values())), sum(map(len, stale.values()))

    def _is_ours(self, table: sa.Table, row: Row) -> bool:
        return digest(table, row) in self._ours

    def _own_run(self) -> int:
        runs, run = tables.runs, self._connection.execute
        key = run(sa.select(sa.func.max(runs.c.RunKey)).where(runs.c.RunCommand == tables.RUN_COMMAND)).scalar()
        if key is None:
            key = max(run(sa.select(sa.func.max(table.c.RunKey))).scalar() or 0 for table in (runs, objects)) + 1
            run(runs.insert().values(RunKey=key, RunDate=datetime.now(), RunCommand=tables.RUN_COMMAND))
        run(runs.update().where(runs.c.RunKey == key).values(RunDate=datetime.now()))
        return int(key)

    def _read(self, table: sa.Table) -> set[Row]:
        return set(map(tuple, self._connection.execute(sa.select(*list(table.c)[1:]).where(*self._in_run(table)))))

    def _in_run(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        return [table.c[name] == key for name, key in self._run.items()]

    def _wanted(self, model: Model) -> dict[sa.Table, set[Row]]:
        key = self._keys(model)
        return {
            objects: {(key[node], *(text[:NAME_LENGTH] for text in row)) for node, row in model.objects.items()},
            attributes: {(key[node], name[:NAME_LENGTH], value) for node, name, value in model.attributes},
            dependencies: {(key[source], key[target], kind) for source, target, kind in model.dependencies},
        }

    def _keys(self, model: Model) -> dict[int, int]:
        """A node keeps its key, unless the toolkit has since given that key to an object of another name."""
        known: dict[int, int] = dict(map(tuple, self._connection.execute(tables.keys.select())))
        foreign = {row[0]: row[1] for row in self._present[objects] if not self._is_ours(objects, row)}
        lost = [n for n, row in model.objects.items() if n in known and foreign.get(known[n], row[0]) != row[0]]
        first = max([0, *known.values(), *foreign]) + 1
        added = {node: key for key, node in enumerate(lost + [n for n in model.objects if n not in known], first)}
        self._each(tables.keys.delete().where(tables.keys.c.Node == sa.bindparam("old")), ["old"], [(n,) for n in lost])
        self._each(tables.keys.insert(), ["Node", "ObjectKey"], list(added.items()))
        return known | added

    def _apply(self, stale: dict[sa.Table, set[Row]], fresh: dict[sa.Table, set[Row]]) -> None:
        """In the order that the toolkit's foreign keys allow. An object that changed is updated in place."""
        changed = {row[0] for row in stale[objects]} & {row[0] for row in fresh[objects]}
        for table in (dependencies, attributes, objects):
            columns = list(table.c)[1 : 2 if table is objects else None]
            matching = [column == sa.bindparam(f"old_{column.name}") for column in columns]
            rows = [row[: len(columns)] for row in stale[table] if table is not objects or row[0] not in changed]
            self._each(table.delete().where(*matching, *self._in_run(table)), [f"old_{c.name}" for c in columns], rows)
        update = objects.update().where(objects.c.ObjectKey == sa.bindparam("old"), *self._in_run(objects))
        self._each(update, ["old", *objects.c.keys()[2:]], [row for row in fresh[objects] if row[0] in changed])
        for table in (objects, attributes, dependencies):
            rows = sorted(row for row in fresh[table] if table is not objects or row[0] not in changed)
            names = [*self._run, *table.c.keys()[1:]]
            bare = sa.table(table.name, *(sa.column(table.c[name].name, table.c[name].type) for name in names))
            self._each(bare.insert(), names, [(*self._run.values(), *row) for row in rows])

    def _note(self, digests: set[int]) -> None:
        table = tables.written
        gone = [(one,) for one in self._ours - digests]
        self._each(table.delete().where(table.c.Digest == sa.bindparam("old")), ["old"], gone)
        self._each(table.insert(), ["Digest"], [(one,) for one in sorted(digests - self._ours)])

    def _add_types(self, model: Model) -> None:
        known = set(self._connection.scalars(sa.select(tables.types.c.ObjectTypeKey)))
        labels = {tables.CONNECTION: "Connection", tables.DATA_FLOW: "Data Flow"}
        rows = [
            (key, labels.get(key, key), "", "", domain) for key, domain in model.domains.items() if key not in known
        ]
        self._each(tables.types.insert(), tables.types.c.keys(), rows)

    def _each(self, statement: sa.Executable, names: list[str], rows: list[Row]) -> None:
        if rows:
            self._connection.execute(statement, [dict(zip(names, row, strict=True)) for row in rows])
