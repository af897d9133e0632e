"""The tables. Versioned rows are never changed: one is `born` in a revision, and `died` in a later one."""

import pkgutil
from contextlib import suppress
from importlib import import_module

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    DateTime,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Unicode,
    UnicodeText,
    event,
    text,
)
from sqlalchemy.exc import OperationalError

FORMAT = "0001"  # the newest migration
LIVE = 2**31 - 1  # `died` of a row that has not
KEY_LENGTH = 400  # of text in an index; SQL Server allows no more than 450

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")


CLOSED = text(f"died < {LIVE}")  # a query that says so can use the small index of closed rows


def complete_metadata() -> MetaData:
    """With the tables that the modules of `gleanline.repository.tables` define."""
    package = import_module("gleanline.repository.tables")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    return metadata


def _versioned(name: str, *parts: Column[int] | Column[str] | Index) -> Table:
    closed = Index(f"{name}_closed", "died")
    table = Table(
        name,
        metadata,
        Column("id", _Serial, primary_key=True),
        Column("owner", Integer, nullable=False),
        *(part for part in parts if isinstance(part, Column)),
        Column("born", Integer, nullable=False),
        Column("died", Integer, nullable=False),
        Index(f"{name}_owner", "owner", "died"),
        closed,
        *(part for part in parts if isinstance(part, Index)),
    )

    @event.listens_for(table, "before_create")
    def _narrow(_: Table, connection: Connection, **__: object) -> None:
        """Naming a dialect imports it, which every command would pay for."""
        closed.dialect_options[connection.dialect.name]["where"] = CLOSED

    return table


def _ids(*names: str) -> list[Column[int]]:
    return [Column(name, BigInteger, nullable=False) for name in names]


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, UnicodeText, nullable=False) for name in names]


def _key(name: str) -> Column[str]:
    return Column(name, Unicode(KEY_LENGTH), nullable=False)


state = Table(
    "state",
    metadata,
    Column("name", Unicode(KEY_LENGTH), primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("made", DateTime, nullable=False),  # UTC
    _key("kind"),
    *_texts("author", "summary"),
)

sources = Table(
    "sources",
    metadata,
    Column("name", Unicode(KEY_LENGTH), primary_key=True),
    *_texts("root", "scopes", "env"),
    Column("batch", Integer, nullable=False),  # the last one merged
)

units = Table(
    "units",
    metadata,
    Column("id", Integer, primary_key=True),
    _key("source"),
    _key("harvester"),
    *_texts("path", "cache_key", "error"),
    Column("inputs", LargeBinary, nullable=False),
    Column("summary", LargeBinary),
    Column("questions", LargeBinary),
    Column("facts", LargeBinary),
    Index("units_source", "source"),
    sqlite_autoincrement=True,  # a retired unit's id still owns its history
)

batches = Table(
    "batches",
    metadata,
    Column("id", Integer, primary_key=True),
    _key("source"),
    Column("manifest", LargeBinary),  # set once the batch is complete
    sqlite_autoincrement=True,
)

staged = Table(
    "staged",
    metadata,
    Column("id", _Serial, primary_key=True),
    Column("batch", Integer, nullable=False, index=True),
    _key("harvester"),
    *_texts("path", "cache_key", "error"),
    Column("inputs", LargeBinary, nullable=False),
    Column("summary", LargeBinary),
    Column("facts", LargeBinary),
)

# The columns of these three follow the fields of the tuples in `gleanline.records`.
claims = _versioned(
    "claims",
    *_ids("node"),
    Column("rank", Integer, nullable=False),
    _key("kind"),
    *_ids("place"),
    *_texts("schema_name", "object_name", "column_name"),
    *_ids("parent"),
    *_texts("attributes", "location"),
    _key("folded"),  # the last part of the name, in lower case; that of a column starts with a dot
    Index("claims_node", "node"),
    Index("claims_parent", "parent"),
    Index("claims_folded", "folded"),
)

edges = _versioned(
    "edges",
    *_ids("source", "target"),
    Column("type", Unicode(40), nullable=False),
    *_ids("process"),
    *_texts("confidence", "location", "expression"),
    Column("aggregates", Integer, nullable=False),
    *_texts("steps"),
    Index("edges_down", "source", "type", "died", "born", "target"),
    Index("edges_up", "target", "type", "died", "born", "source"),
)

gaps = _versioned(
    "gaps", *_ids("node"), _key("code"), *_texts("reason", "remedy", "location"), Index("gaps_node", "node")
)

# What people said, with names as they were then. No harvest changes these rows.
records = _versioned(
    "records", _key("type"), *_texts("subject", "target", "via", "name", "value", "details", "author", "made")
)

# What a search scans, which is far less than the claims: each name once (node 0), and the words about each node.
phrases = Table(
    "phrases",
    metadata,
    Column("digest", _Serial, primary_key=True, autoincrement=False),  # in the order in which a search wants them
    *_ids("node"),
    _key("folded"),
    *_texts("words"),
)

TRIGRAMS = "phrase_trigrams"  # by digest, the runs of three letters in each phrase's words


@event.listens_for(phrases, "after_create")
def _index_phrases(_: Table, connection: Connection, **__: object) -> None:
    """Only SQLite has such an index built in. Without it, a search reads the phrases until it has enough."""
    if connection.dialect.name == "sqlite":
        options = "content='', columnsize=0, detail=none, tokenize='trigram case_sensitive 1'"
        with suppress(OperationalError):  # it is older than 3.34, or was built without FTS5
            connection.exec_driver_sql(f"CREATE VIRTUAL TABLE {TRIGRAMS} USING fts5(words, {options})")
