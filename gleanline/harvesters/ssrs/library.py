"""What a report can refer to outside itself, in a project or on a server."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from lxml.etree import _Element
from msgspec.structs import replace

from gleanline.harvesters.ssas.elements import each, tag, text
from gleanline.plugins import Connection, Ref, parse_connection
from gleanline.plugins.connections import connection_pairs

_OLAP = ("OLEDB-MD", "PBIDATASET")
_RELATIONAL = "SQL OLEDB ODBC ORACLE TERADATA POSTGRE NPGSQL MYSQL DB2 SNOWFLAKE".split()


class DataSource(NamedTuple):
    """`provider` is empty where the definition was not found, and the query must tell what it runs on."""

    name: str
    provider: str = ""
    connect: str = ""

    @staticmethod
    def read(name: str, element: _Element) -> DataSource:
        provider = text(element, ".//DataProvider") or text(element, ".//Extension")
        return DataSource(name, provider.upper(), text(element, ".//ConnectString"))

    @property
    def is_olap(self) -> bool:
        return self.provider in _OLAP or self.connection().system == "olap"

    @property
    def is_relational(self) -> bool:
        return not self.provider or any(known in self.provider for known in _RELATIONAL)

    def connection(self) -> Connection:
        found = parse_connection(self.connect, self.name, self.provider)
        if self.provider not in _OLAP and found.system != "olap":
            return found
        return replace(found, system="olap", schema=connection_pairs(self.connect).get("cube", ""))


class SharedDataset(NamedTuple):
    ref: Ref
    element: _Element
    library: Library  # in which its own data source is found


class Adapter(NamedTuple):
    """The query with which an application fills a table. `columns` gives its name for each of the table's."""

    command: _Element
    source: DataSource
    columns: dict[str, str]


class Library(Protocol):
    """`name` is the report's own name for a thing, and `reference` the name or path that it gives for it."""

    def source(self, name: str, reference: str) -> DataSource | None: ...

    def dataset(self, name: str, reference: str) -> SharedDataset | None: ...

    def filtered(self, reference: str, parameter: str) -> list[Ref] | None:
        """The datasets that a value passed to a report filters; None if the report is not found."""

    def adapter(self, info: _Element) -> Adapter | None: ...

    def ref(self, reference: str, kind: str) -> Ref: ...


def dataset_ref(report: Ref, name: str) -> Ref:
    return Ref(report.connection, report.name, name, "report")


def copy_key(path: str, root: _Element) -> str:
    """What a file shares with the item that it is deployed as: its path on the server, and its data sources' names.

    The names tell apart the editions of a report that go to one path on different servers.
    """
    sources = sorted(source.get("Name", "") for source in each(root, "DataSources/*"))
    return f"ssrs|{tag(root)}|{path.strip('/')}|{sources}".casefold()


def last_name(reference: str) -> str:
    """
    >>> last_name("/Data Sources/Sales"), last_name("http://portal/sites/bi/Sales.rsds")
    ('Sales', 'Sales')
    """
    name = reference.replace("\\", "/").rstrip("/").rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    return stem if suffix.lower() in ("rdl", "rdlc", "rds", "rsds", "rsd", "smdl") else name
