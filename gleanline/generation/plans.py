"""What a generated package does, whichever language it is written in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from gleanline.generation.datatypes import DataType
from gleanline.plugins.quoting import bracketed
from gleanline.repository.snapshot import Node

_MAX_NAME = 90


class Options(NamedTuple):
    """With `typed`, the type of every column in a data flow must be known."""

    typed: bool = False
    truncate: bool = False
    servers: Sequence[str] = ()  # each is DATABASE=SERVER, or the server of databases whose own is not known
    provider: str = "MSOLEDBSQL"
    code_page: int = 1252


class Link(NamedTuple):
    """A connection to a database. It signs in as whoever runs the package."""

    name: str
    text: str


@dataclass
class Table:
    node: Node
    link: Link
    columns: dict[str, Node]  # by name in lower case

    @property
    def quoted(self) -> str:
        return bracketed(self.node.schema or "dbo", self.node.object)


class Pipe(NamedTuple):
    """A column of a data flow. `text` is its SQL in the source, or its expression in the Derived Column."""

    name: str
    type: DataType | None
    text: str


class Delivery(NamedTuple):
    pipe: Pipe
    column: str
    type: DataType | None


@dataclass
class Flow:
    name: str
    source: Table
    selected: list[Pipe] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    derived: list[Pipe] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    unfilled: dict[str, DataType] = field(default_factory=dict)  # the target's other columns
    keeps_identity: bool = False

    @property
    def query(self) -> str:
        items = [p.text if p.text == bracketed(p.name) else f"{p.text} AS {bracketed(p.name)}" for p in self.selected]
        where = "\nWHERE " + " AND ".join(f"({text})" for text in self.conditions) if self.conditions else ""
        return "SELECT " + ",\n    ".join(items) + f"\nFROM {self.source.quoted}{where}"


@dataclass
class Package:
    """Its flows run one after the other, once the target has been emptied if `truncates`."""

    name: str
    target: Table
    flows: list[Flow]
    truncates: bool

    @property
    def links(self) -> list[Link]:
        return sorted({self.target.link, *(flow.source.link for flow in self.flows)})

    @property
    def truncation(self) -> str:
        return f"TRUNCATE TABLE {self.target.quoted};"


def object_name(*parts: str) -> str:
    """A name that Integration Services and Windows accept. Parts that had to change get a digest, to stay apart.

    >>> object_name("Load", "", "Sales"), object_name("Load", "Sales/2") == object_name("Load", "Sales.2")
    ('Load Sales', False)
    """
    written = [part for part in parts if part]
    name = " ".join(re.sub(r"\W", "_", part) for part in written)
    if name.split(" ") == written and len(name) <= _MAX_NAME:
        return name
    return f"{name[:_MAX_NAME]} {blake2b(repr(written).casefold().encode(), digest_size=3).hexdigest()}"
