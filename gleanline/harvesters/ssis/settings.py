"""What `[plugins.ssis]` and `[sources.NAME.ssis]` may hold."""

import re

from msgspec import Struct

from gleanline.plugins import HarvesterSettings

Supplied = dict[str, str | int | float | bool]
_PATTERN = re.compile(r"[^*]*\*[^*.]*")


class Load(Struct, forbid_unknown_fields=True, kw_only=True):
    """Something that runs once for each row of a control table: a package, SQL, or a copy by column name."""

    name: str = ""
    package: str = ""
    sql: str = ""
    source: str = ""
    target: str = ""
    server: str = ""
    database: str = ""
    csv: str = ""
    query: str = ""
    url: str = ""
    tables: list[str] = []
    values: dict[str, str] = {}  # variable -> text with {column} in it

    def __post_init__(self) -> None:
        if sum(map(bool, (self.package, self.sql, self.source))) != 1 or bool(self.source) != bool(self.target):
            raise ValueError("a load needs one of `package`, `sql`, or `source` with `target`")
        is_pattern = "*" in self.source + self.target
        if is_pattern and not all(map(_PATTERN.fullmatch, (self.source, self.target))):
            raise ValueError("`source` and `target` each need one * in the name of the table, or neither has any")
        places = sum(map(bool, (self.csv, self.query, self.tables)))
        if places > 1 or not (places or is_pattern) or bool(self.query) != bool(self.url):
            raise ValueError("a load takes its rows from one of `csv`, `tables`, or `query` with `url`")

    @property
    def label(self) -> str:
        return self.name or self.package or (f"{self.source} to {self.target}" if self.source else self.csv or "SQL")


class Settings(HarvesterSettings):
    values: Supplied = {}
    packages: dict[str, Supplied] = {}  # values for one package
    configurations: dict[str, str] = {}
    loads: list[Load] = []
    catalog_url: str = ""
    msdb_url: str = ""
    folders: list[str] = []
    environment: str = ""
