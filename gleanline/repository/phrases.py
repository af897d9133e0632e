"""Keeps the table that searches scan. Rows are only added: a hit counts once a snapshot confirms it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from gleanline.identity import ident
from gleanline.records import NOTED, ROWSET, Claim, from_json
from gleanline.repository.schema import KEY_LENGTH, TRIGRAMS, phrases
from gleanline.repository.store import chunks, insert_many

# The harvested attributes that say what a thing means. All of people's annotations do.
_MEANING = ("description", "synonyms", "translations", "caption", "business_name")
_HAS_MEANING = re.compile("|".join(f'"{key}":' for key in _MEANING))
# A digest says whether it is of a text, then how long that or the name is. Its other bits are a hash.
_TEXTS, _HASH_BITS, _LONGEST = 1 << 62, 55, 127
_trigrams = sa.table(TRIGRAMS, sa.column("rowid"), sa.column("words"))


def fold(name: str, column: bool = False) -> str:
    return ("." * column + name.casefold())[:KEY_LENGTH]


def folded_name(claim: Claim) -> str:
    return "" if claim.kind == ROWSET else fold(claim.column or claim.object, bool(claim.column))


def plain(text: str) -> str:
    """Text as a search compares it.

    >>> plain("Größe Été")
    'grosse ete'
    """
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def squashed(name: str) -> str:
    """So that TotalSales, Total_Sales and Total Sales are one name."""
    return re.sub(r"[\s_-]+", "", name)


def meaning(attributes: Mapping[str, Any]) -> list[str]:
    return [str(attributes[key]) for key in _MEANING if key in attributes]


def index_claims(connection: sa.Connection, rows: Iterable[Sequence[Any]]) -> None:
    """Each row has the fields of a claim, then its folded name."""
    wanted: set[tuple[int, str, str]] = set()
    for node, rank, _, _, _, _, _, _, attributes, _, folded in rows:
        wanted.add((0, folded, ""))
        if rank == NOTED:
            wanted.add((node, folded, " ".join(from_json(attributes).values())))
        elif len(attributes) > 10 and _HAS_MEANING.search(attributes):
            wanted.add((node, folded, " ".join(meaning(from_json(attributes)))))
    fresh = {_digest(*entry): entry for entry in wanted if entry[1]}
    for digests in chunks(sorted(fresh)):
        query = f"SELECT digest FROM phrases WHERE digest IN ({','.join(map(str, digests))})"
        for (known,) in connection.exec_driver_sql(query):
            del fresh[known]
    added = [(key, node, name, _words(name, about)) for key, (node, name, about) in sorted(fresh.items())]
    insert_many(connection, phrases, added)
    if added and _has_trigrams(connection):
        indexed = [(key, words) for key, _, _, words in added]
        connection.exec_driver_sql(f"INSERT INTO {TRIGRAMS} (rowid, words) VALUES (?, ?)", indexed)


def holding(connection: sa.Connection, words: list[str], named: bool) -> sa.Select[Any]:
    """The folded names that hold every word; or else the nodes whose texts do. The shortest come first."""
    patterns = [re.sub(r"[%\[/]", r"/\g<0>", word[:200]) for word in words]
    query = sa.select(phrases.c.folded if named else phrases.c.node)
    query = query.where(*(phrases.c.words.contains(pattern, escape="/") for pattern in patterns))
    digest: sa.ColumnElement[Any] = phrases.c.digest
    runs = {word[at : at + 3] for word in words for at in range(min(len(word), 40) - 2)}
    if runs and _has_trigrams(connection):
        digest = _trigrams.c.rowid
        quoted = " ".join('"' + run.replace('"', '""') + '"' for run in runs)
        query = query.where(sa.column(TRIGRAMS).match(quoted), phrases.c.digest == digest + 0)  # the index leads
    return query.where(digest < _TEXTS if named else digest >= _TEXTS).order_by(digest)


def _has_trigrams(connection: sa.Connection) -> bool:
    if connection.dialect.name != "sqlite":
        return False
    return bool(connection.exec_driver_sql(f"SELECT 1 FROM sqlite_master WHERE name = '{TRIGRAMS}'").scalar())


def _digest(node: int, name: str, about: str) -> int:
    length = min(len(about) // 4 if node else len(name), _LONGEST)
    return bool(node) * _TEXTS | length << _HASH_BITS | ident(node, name, about) % (1 << _HASH_BITS)


def _words(name: str, about: str) -> str:
    return plain(" ".join(dict.fromkeys((name, squashed(name), about))))
