"""The `[operations]` table."""

from typing import Annotated

from msgspec import Meta, field

from gleanline.settings.section import Section

_WIDE_WORLD_IMPORTERS = (
    'SELECT "Data Load Started" AS started, "Table Name" AS loaded '
    'FROM "Integration"."Lineage" WHERE "Lineage Key" = :key'
)


class LogSettings(Section):
    """A database with SSIS's log table or catalog, or log files."""

    url: str = ""
    table: str = ""  # a log table that has another name
    folders: list[str] = []  # of the catalog; by default, all
    path: str = ""  # a file or a folder
    timezone: str = ""  # of the machine that wrote the log; by default, this one's
    day_first: bool | None = None  # in the dates of files
    env: str = ""

    def __post_init__(self) -> None:
        if bool(self.url) == bool(self.path):
            raise ValueError("A log needs either a url or a path")


class BatchSettings(Section):
    """How a batch key on a row leads to a run."""

    url: str
    query: str = _WIDE_WORLD_IMPORTERS
    timezone: str = ""


class Threshold(Section):
    profile: str
    columns: Annotated[list[str], Meta(min_length=1)]
    figure: str = ""  # by default, the profile's main one
    min: float | None = None
    max: float | None = None

    def __post_init__(self) -> None:
        if self.min is None and self.max is None:
            raise ValueError("A check needs a min or a max")


class ProfileSettings(Section):
    """A table to profile, or the Data Profiling task's output to import."""

    url: str = ""
    table: str = ""
    path: str = ""  # a file or a folder
    known_as: str = field(default="", name="as")  # the harvested table, if it has another name
    profiles: list[str] = []
    columns: list[str] = []
    keys: list[str] = []  # "a, b"
    dependencies: list[str] = []  # "a, b -> c"
    inclusions: list[str] = []  # "a -> dbo.Other(x)"
    sensitive: list[str] = []
    sample: Annotated[int, Meta(ge=0)] = 0  # rows
    timeout: Annotated[float, Meta(gt=0, le=1_000_000)] = 600  # seconds
    checks: list[Threshold] = []

    def __post_init__(self) -> None:
        if bool(self.url and self.table) == bool(self.path):
            raise ValueError("A profile needs either a url and a table, or a path")


class OperationsSettings(Section):
    logs: dict[str, LogSettings] = {}
    batches: dict[str, BatchSettings] = {}
    profiles: dict[str, ProfileSettings] = {}
    # The levels of sensitivity at which a column's values may be stored.
    open_levels: list[str] = field(default_factory=lambda: ["Public", "General"])
    unfinished_hours: Annotated[float, Meta(gt=0, le=100_000)] = 24  # of silence, after which a run counts as dead
    logs_schedule: str = ""  # cron
    profiles_schedule: str = ""
