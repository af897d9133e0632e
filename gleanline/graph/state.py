"""The one node for each repository that says which scan the graph shows, and who may write to it."""

import uuid
from dataclasses import dataclass

import msgspec
import neo4j
from msgspec import Struct

from gleanline.errors import GleanlineError, UsageError
from gleanline.graph.model import INDEXES, KEY, OURS, STATE, default_name
from gleanline.settings import Workspace

INDEX_SECONDS = 3600  # to wait for an index that is being filled


class State(Struct, rename="camel"):
    name: str
    repository_id: str = ""
    scan: int | None = None  # the last one loaded in full
    loading: bool = False
    loading_scan: int | None = None
    basis: str = ""  # empty while a comparison of the whole graph is unfinished
    idle_seconds: int = 0


class OvertakenError(GleanlineError):
    """A later load has started, and finishes this one's work."""


def find_state(session: neo4j.Session, workspace: Workspace, repository_id: str) -> State:
    """The state under this repository's name. It has no `repository_id` if nothing was loaded under that name."""
    idle = "idleSeconds: coalesce(duration.inSeconds(state.updated, datetime()).seconds, 0)"
    nodes = session.run(f"MATCH (state:{STATE}) RETURN state {{.*, {idle}}} ORDER BY state.updated DESC").value()
    states = {state.name: state for state in msgspec.convert(nodes, list[State])}
    own = next((name for name, state in states.items() if state.repository_id == repository_id), "")
    name = workspace.settings.neo4j.name or own or default_name(workspace)
    return states.get(name) or State(name)


def require_own(state: State, repository_id: str) -> None:
    if state.repository_id not in ("", repository_id):
        raise UsageError(
            f"Another repository is loaded in Neo4j under the name {state.name}. To keep both, set neo4j.name in "
            "gleanline.toml. To replace it with this one, run `gleanline graph rebuild --replace`."
        )


def create_schema(session: neo4j.Session) -> None:
    for label, name in ((STATE, "name"), (OURS, KEY)):
        constraint = f"CREATE CONSTRAINT gleanline_{label}_{name} IF NOT EXISTS"
        session.run(f"{constraint} FOR (n:{label}) REQUIRE n.{name} IS UNIQUE").consume()
    for label, name in INDEXES:
        session.run(f"CREATE INDEX gleanline_{label}_{name} IF NOT EXISTS FOR (n:{label}) ON (n.{name})").consume()
    # Not db.awaitIndexes, which would also wait for users' indexes, and fail with one of them.
    ours = "SHOW INDEXES YIELD name, state WHERE name STARTS WITH 'gleanline_' AND state <> 'ONLINE' RETURN name"
    for name in session.run(ours).value():
        session.run("CALL db.awaitIndex($name, $seconds)", name=name, seconds=INDEX_SECONDS).consume()


@dataclass
class Lease:
    """The right to write. The newest load takes it, so a killed one never blocks the next."""

    name: str
    token: str

    @classmethod
    def take(cls, session: neo4j.Session, name: str, repository_id: str, replace: bool) -> tuple["Lease", State]:
        """Also gives the state as the last holder left it."""
        lease = cls(name, uuid.uuid4().hex)
        claim = f"MERGE (state:{STATE} {{name: $name}}) SET state.loader = $token RETURN properties(state)"

        def take(transaction: neo4j.ManagedTransaction) -> State:
            state = msgspec.convert(transaction.run(claim, vars(lease)).value()[0], State)
            if not replace:
                require_own(state, repository_id)
            lease.record(transaction, repositoryId=repository_id, loading=True)
            return state

        return lease, session.execute_write(take)

    def record(self, transaction: neo4j.ManagedTransaction, /, **properties: object) -> None:
        """Every transaction ends with this. It locks the state, so an overtaken load can commit no more."""
        update = (
            f"MATCH (state:{STATE} {{name: $name}}) SET state.updated = datetime(), state += $properties "
            "RETURN state.loader"
        )
        if transaction.run(update, name=self.name, properties=properties).value() != [self.token]:
            raise OvertakenError("A later load has taken over, and will finish this one's work.")
