"""How one object came to be as it is, and the pruning of what is no longer wanted."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from gleanline.curation.differences import Change, compare
from gleanline.errors import UsageError
from gleanline.records import PEOPLE, PLACE, from_json
from gleanline.repository import names, overview, schema
from gleanline.repository.phrases import fold
from gleanline.repository.snapshot import Node, Snapshot, revision_at
from gleanline.repository.store import Repository, add_revision, chunks, horizon, latest_revision, set_state
from gleanline.sql.names import split_name

_CODE = ("formula", "definition", "sql")


class Revision(NamedTuple):
    number: int
    made: datetime  # UTC
    kind: str  # `scan`, `forget`, `edit` or `prune`
    author: str
    summary: dict[str, Any]


def revisions(connection: sa.Connection) -> list[Revision]:
    """Oldest first. Those that have been pruned are left out."""
    table = schema.revisions
    rows = connection.execute(table.select().where(table.c.id >= horizon(connection)).order_by(table.c.id))
    return [Revision(r.id, r.made.replace(tzinfo=UTC), r.kind, r.author, from_json(r.summary)) for r in rows]


class Event(NamedTuple):
    revision: int
    made: datetime  # UTC
    kind: str  # of the revision
    author: str
    changes: list[Change]
    definition: str  # the code of the object, or of the column's object, after that revision


def history(snapshot: Snapshot, node: Node) -> list[Event]:
    """Each revision, up to the snapshot's, that changed a node, its columns or the flows into them. Oldest first."""
    connection, owner = snapshot.connection, node.parent if node.column else node.id
    oldest, events = horizon(connection), []
    for number in _touching(snapshot, owner):
        if number < oldest:
            continue
        after = Snapshot(connection, number)
        before = Snapshot(connection, number - 1) if number > max(oldest, 1) else after
        found = compare(before, [] if before is after else [owner], after, [owner])
        changes = [c for c in found if c.node.id == node.id or not node.column or (c.source and not c.node.column)]
        if changes:
            changes.sort(key=lambda c: (bool(c.source), c.node.path, c.aspect, c.source.path if c.source else ()))
            revision = connection.execute(schema.revisions.select().where(schema.revisions.c.id == number)).one()
            then = after.nodes([owner, node.id])
            texts = [then[key].attributes.get(name) for key in (node.id, owner) if key in then for name in _CODE]
            made = revision.made.replace(tzinfo=UTC)
            events.append(Event(number, made, revision.kind, revision.author, changes, next(filter(None, texts), "")))
    return events


def _touching(snapshot: Snapshot, owner: int) -> list[int]:
    claims, edges, run = schema.claims, schema.edges, snapshot.connection.execute
    own = sa.select(claims.c.node, claims.c.born, claims.c.died)
    rows = run(own.where((claims.c.node == owner) | (claims.c.parent == owner))).all()
    numbers = {number for row in rows for number in row[1:]} | {horizon(snapshot.connection)}
    for ids in chunks({row.node for row in rows}):
        for touches in (edges.c.target.in_(ids), edges.c.source.in_(ids) & (edges.c.owner == PEOPLE)):
            lives = sa.select(edges.c.born, edges.c.died).where(touches).distinct()
            numbers.update(number for row in run(lives) for number in row)
    return sorted(number for number in numbers if 0 < number <= snapshot.revision)


def resolve_ever(snapshot: Snapshot, name: str) -> Node:
    """The node with this name; or, if none has it now, the last that had."""
    if not names.candidates(snapshot, name):
        claims, parts = schema.claims, split_name(name.partition(":")[2] or name)
        keys = [fold(".".join(parts[-count:]), column) for count in (1, 2) for column in (False, True)]
        ended = sa.select(claims.c.died).where(
            claims.c.folded.in_(keys), claims.c.died <= snapshot.revision, claims.c.kind != PLACE
        )
        for died in snapshot.connection.scalars(ended.distinct().order_by(claims.c.died.desc())).all():
            if names.candidates(then := Snapshot(snapshot.connection, died - 1), name):
                return names.resolve(then, name)
    return names.resolve(snapshot, name)


def prune(repository: Repository, before: str, author: str = "") -> tuple[int, int]:
    """Delete the versions that only scans older than `before` can see. Returns that scan, and how many went."""
    with repository.writing() as connection:
        oldest = revision_at(connection, before)
        if oldest == horizon(connection):
            raise UsageError(f"The history before scan {oldest} has already been pruned.")
        deleted = 0
        for table in (schema.claims, schema.edges, schema.gaps, schema.records):
            deleted += connection.execute(table.delete().where(schema.CLOSED, table.c.died <= oldest)).rowcount
        phrases, claims = schema.phrases, schema.claims
        connection.execute(phrases.delete().where(~sa.exists().where(claims.c.folded == phrases.c.folded)))
        set_state(connection, "horizon", str(oldest).encode())
        add_revision(connection, latest_revision(connection) + 1, "prune", {"before": oldest}, author)
        overview.count(connection, afresh=True)
    return oldest, deleted
