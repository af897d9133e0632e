"""The `[dagster]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from gleanline.settings.section import Section

Port = Annotated[int, Meta(ge=1, le=65535)]


class DagsterSettings(Section):
    port: Port = 3000
    schedule: str = ""  # cron, for all sources
    timezone: str = "UTC"  # of every schedule that names none
    watch: bool = False  # whether the sensor starts switched on
    watch_seconds: Annotated[int, Meta(ge=1)] = 300
    retries: Annotated[int, Meta(ge=0)] = 3
    retry_seconds: Annotated[float, Meta(ge=0)] = 10  # before the first retry; later waits grow
    max_run_hours: Annotated[float, Meta(gt=0, le=10_000)] = 12  # after which a run is taken to hang
    coverage_drop: Annotated[float, Meta(ge=0, le=100)] = 5  # percentage points that one scan may lose
    external_assets: bool = False
    viewer_url: str = ""  # where people reach the viewer, if not where `gleanline up` serves it
    executor: Literal["in_process", "multiprocess", "celery"] = "in_process"
    redeliver_seconds: Annotated[int, Meta(ge=1)] = 3600  # until Celery gives a vanished worker's step to another
