"""Connects to Neo4j, and turns the driver's errors into messages with a remedy."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import neo4j
from neo4j import exceptions

from gleanline.errors import GleanlineError, InputError, UnreachableError, UsageError
from gleanline.plugins.secrets import from_environment, redact
from gleanline.settings.graph import Neo4jSettings

CONNECT_SECONDS = 10
RETRY_SECONDS = 5  # for a deadlock or a cluster's change of leader; a longer outage is left to the next load
OLDEST = (5, 26)

Sessions = Callable[[], neo4j.Session]

# The driver also takes Neo4j Browser's http:// address, for a protocol that it has only in preview.
_BOLT = re.compile(r"(neo4j|bolt)(\+s|\+ssc)?://[^@]+", re.IGNORECASE)
_NOT_BOLT = "neo4j.uri must look like neo4j://host:7687, with no user or password in it."
_TOO_OLD = f"Gleanline needs Neo4j {OLDEST[0]}.{OLDEST[1]} or later."

# The driver logs each lost connection, which Python would print beside our own message.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@contextmanager
def connect(settings: Neo4jSettings, reading: bool = False) -> Iterator[neo4j.Session]:
    with connect_many(settings, reading) as sessions, sessions() as session:
        yield session


@contextmanager
def connect_many(settings: Neo4jSettings, reading: bool = False) -> Iterator[Sessions]:
    """Gives a way to open sessions, since each thread needs its own."""
    try:
        uri, user, password, database = map(
            from_environment, (settings.uri, settings.user, settings.password, settings.database)
        )
    except InputError as error:
        raise UsageError(f"Neo4j cannot be used: {error}.") from None
    with _driver(uri, user, password) as driver, _explained(f"Neo4j at {redact(uri)}", user):
        sessions = partial(
            driver.session,
            database=database or None,
            default_access_mode=neo4j.READ_ACCESS if reading else neo4j.WRITE_ACCESS,
            fetch_size=10_000,
            # In a cluster, this makes each session see what the others have written.
            bookmark_manager=neo4j.GraphDatabase.bookmark_manager(),
        )
        with sessions() as session:
            require_recent(session.run("RETURN 1").consume().server.agent)
        yield sessions


def _driver(uri: str, user: str, password: str) -> neo4j.Driver:
    if not _BOLT.fullmatch(uri):
        raise UsageError(_NOT_BOLT)
    try:
        return neo4j.GraphDatabase.driver(
            uri,
            auth=(user, password) if password else None,
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=CONNECT_SECONDS * 2,
            max_transaction_retry_time=RETRY_SECONDS,
            initial_retry_delay=0.2,
            telemetry_disabled=True,
            notifications_min_severity="OFF",
        )
    except (exceptions.ConfigurationError, ValueError):
        raise UsageError(_NOT_BOLT) from None


def require_recent(agent: str) -> None:
    """`agent` is what the server calls itself: Neo4j/5.26.30, Neo4j/5.27-aura or Neo4j/2025.01.0."""
    if (version := re.match(r"Neo4j/(\d+)\.(\d+)", agent)) and tuple(map(int, version.groups())) < OLDEST:
        raise UsageError(f"The server is {agent}. {_TOO_OLD}")


@contextmanager
def _explained(where: str, user: str) -> Iterator[None]:
    try:
        yield
    except exceptions.AuthError:
        raise GleanlineError(f"{where} refused the user {user}. Check neo4j.user and NEO4J_PASSWORD.") from None
    except exceptions.TransientError as error:
        raise UnreachableError(f"{where} cannot serve this now: {error.message}") from None
    except exceptions.Neo4jError as error:
        remedy = " Check neo4j.database." if error.code.endswith("DatabaseNotFound") else ""
        raise GleanlineError(f"{where} answered: {error.message.rstrip('.')}.{remedy}") from None
    except exceptions.ConfigurationError:  # the server does not know one of the driver's options
        raise UsageError(f"{where} is too old. {_TOO_OLD}") from None
    except (exceptions.DriverError, OSError) as error:
        said = redact(str(error)).splitlines()[0].rstrip(":. ") if str(error) else type(error).__name__
        raise UnreachableError(f"{where} cannot be reached: {said}. Start it, or correct neo4j.uri.") from None
