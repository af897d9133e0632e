"""Brings Neo4j up to the repository's latest revision.

Each batch is read, compared and mended, so running it twice does no harm. That is all that resuming takes.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import neo4j
import sqlalchemy as sa

from gleanline.graph import changes, reconciling
from gleanline.graph.connection import connect, connect_many
from gleanline.graph.model import FAMILY, OURS
from gleanline.graph.projection import Projection, collecting_rarely
from gleanline.graph.reconciling import ROWS, Plan
from gleanline.graph.state import Lease, State, create_schema, find_state, require_own
from gleanline.graph.writing import write_plans
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.store import Repository, chunks, latest_revision
from gleanline.settings import Workspace

SILENT_SECONDS = 120  # after which a load is taken to have died
WRITERS = 3  # of a first load. Changes to what is there lock more, and would deadlock, so they have one.


class Load(NamedTuple):
    """What a load did, counted in nodes and relationships."""

    name: str
    scan: int
    added: int
    changed: int
    removed: int


class Status(NamedTuple):
    name: str
    scan: int | None  # the last one loaded in full
    latest: int  # in the repository
    current: bool
    loading: bool  # a load has begun and has not finished
    active: bool  # and it wrote a short while ago


def status(workspace: Workspace, repository: Repository) -> Status:
    with connect(workspace.settings.neo4j, reading=True) as session, repository.reading() as connection:
        return read_status(session, workspace, connection)


def read_status(session: neo4j.Session, workspace: Workspace, connection: sa.Connection) -> Status:
    repository_id, latest = changes.repository_id(connection), latest_revision(connection)
    state = find_state(session, workspace, repository_id)
    require_own(state, repository_id)
    current = state.scan == latest and not state.loading and _continues(workspace, connection, state)
    active = state.loading and state.idle_seconds < SILENT_SECONDS
    return Status(state.name, state.scan, latest, current, state.loading, active)


def load(workspace: Workspace, repository: Repository, rebuild: bool = False, replace: bool = False) -> Load:
    """`rebuild` compares the whole graph. `replace` also takes over a name that another repository has loaded."""
    with (
        connect_many(workspace.settings.neo4j) as sessions,
        sessions() as session,
        repository.reading() as connection,
        collecting_rarely(),
    ):
        repository_id = changes.repository_id(connection)
        state = find_state(session, workspace, repository_id)
        if rebuild or not _continues(workspace, connection, state):
            create_schema(session)
        lease, state = Lease.take(session, state.name, repository_id, replace)
        snapshot = Snapshot(connection)  # after the lease, so it is never older than what the last holder wrote
        projection = Projection(snapshot, state.name, workspace.settings.curation)
        families = None if rebuild else _changed(workspace, projection, state)
        session.execute_write(
            lease.record, loadingScan=snapshot.revision, basis="" if families is None else state.basis
        )
        comparison = _Comparison(session, projection, families)
        done: Counter[str] = Counter()
        for plans in comparison.phases():
            done += write_plans(sessions, lease, plans, writers=1 if comparison.held else WRITERS)
        basis = changes.basis(connection, snapshot.revision, workspace.settings.curation)
        session.execute_write(lease.record, scan=snapshot.revision, basis=basis, loading=False, loadingScan=None)
    return Load(state.name, snapshot.revision, done["added"], done["changed"], done["removed"])


def _continues(workspace: Workspace, connection: sa.Connection, state: State) -> bool:
    return bool(state.scan and state.basis == changes.basis(connection, state.scan, workspace.settings.curation))


def _changed(workspace: Workspace, projection: Projection, state: State) -> set[int] | None:
    snapshot = projection.snapshot
    interrupted_elsewhere = state.loading_scan not in (None, snapshot.revision)
    if not state.scan or interrupted_elsewhere or not _continues(workspace, snapshot.connection, state):
        return None
    return changes.changed_families(projection, state.scan)


class _Comparison:
    """Plans the writes for some families, or for all, in phases. The plans of one phase are independent."""

    def __init__(self, session: neo4j.Session, projection: Projection, families: set[int] | None) -> None:
        self._session = session
        self._projection = projection
        self._batches = projection.batches(families)
        self._gone: list[int] = []  # the keys of the nodes to retire
        self.held = self._all_held() if families is None else families  # the families that Neo4j may have
        self._batches += chunks(sorted(self.held.difference(*self._batches)), 200)

    def phases(self) -> Iterator[Iterator[Plan]]:
        """In this order, no relationship is ever without an end."""
        yield map(self._nodes, self._batches)
        yield map(self._connections, self._batches)
        yield map(self._removals, chunks(self._gone, ROWS))

    def _all_held(self) -> set[int]:
        query = f"MATCH (n:{OURS} {{repository: $name}}) WHERE n.{FAMILY} IS NOT NULL RETURN DISTINCT n.{FAMILY}"
        return set(map(self._projection.key, self._session.run(query, name=self._projection.name).value()))

    def _held_keys(self, batch: list[int]) -> list[int]:
        return [self._projection.key(family) for family in batch if family in self.held]

    def _nodes(self, batch: list[int]) -> Plan:
        plan, wanted = Plan(), self._projection.stored(batch)
        if not (keys := self._held_keys(batch)):
            return Plan(nodes=wanted)
        found = reconciling.read_nodes(self._session, keys, details=False)
        self._gone += reconciling.compare_nodes(plan, wanted, found)
        return plan

    def _connections(self, batch: list[int]) -> Plan:
        plan, (details, relationships) = Plan(), self._projection.connections(batch)
        if not (keys := self._held_keys(batch)):
            return Plan(nodes=details, relationships=relationships)
        found = reconciling.read_nodes(self._session, keys, details=True)
        self._gone += reconciling.compare_nodes(plan, details, found)
        reconciling.compare_relationships(plan, relationships, reconciling.read_relationships(self._session, keys))
        return plan

    def _removals(self, keys: list[int]) -> Plan:
        plan = Plan()
        reconciling.retire_nodes(plan, reconciling.read_keyed(self._session, keys))
        return plan
