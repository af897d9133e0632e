"""The Dagster instance in the state folder, which keeps runs between starts."""

from pathlib import Path

import dagster as dg
import msgspec
import psutil
import sqlalchemy as sa

from gleanline.errors import GleanlineError
from gleanline.orchestration.assembly import assemble
from gleanline.orchestration.site import Site
from gleanline.pipeline.merging import Scan
from gleanline.repository.schema import revisions
from gleanline.repository.store import Repository
from gleanline.settings import Workspace

_SETTINGS = """\
# Gleanline writes this file only if it is missing.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 4
run_monitoring:  # ends the runs that pass dagster.max_run_hours
  enabled: true
  start_timeout_seconds: 600
"""


def instance_folder(workspace: Workspace) -> Path:
    folder = workspace.home / "dagster"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "dagster.yaml").exists():
        (folder / "dagster.yaml").write_text(_SETTINGS, encoding="utf-8")
    return folder


def fail_dead_runs(workspace: Workspace) -> None:
    """Dagster never notices that a restart of the machine ended a run, which would hold up its schedule."""
    begun = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING])
    with dg.DagsterInstance.from_config(str(instance_folder(workspace))) as instance:
        for run in instance.get_runs(begun):
            if not any(map(_still_runs, instance.all_logs(run.run_id, dg.DagsterEventType.RUN_START))):
                instance.report_run_failed(run, "Its process has ended. The next harvest does what it left undone.")


def _still_runs(start: dg.EventLogEntry) -> bool:
    """A process that is younger than the run only has the same id."""
    pid = start.get_dagster_event().pid
    try:
        return pid is not None and psutil.Process(pid).create_time() <= start.timestamp + 1
    except psutil.Error:
        return False


def run_in_process(workspace: Workspace) -> Scan:
    site = Site(workspace.folder, workspace.home)
    job = assemble(site).resolve_job_def("harvest")
    silent = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    with dg.DagsterInstance.from_config(str(instance_folder(workspace))) as instance:
        result = job.execute_in_process(silent, instance, raise_on_error=False)
    merged = result.asset_materializations_for_node("repository")
    if not merged:
        errors = [event.step_failure_data.error_display_string for event in result.get_step_failure_events()]
        raise GleanlineError("\n".join(["The harvest failed.", *errors]))
    summary = sa.select(revisions.c.summary).where(revisions.c.id == merged[0].metadata["scan"].value)
    with Repository.open(workspace) as repository, repository.reading() as connection:
        return msgspec.json.decode(connection.execute(summary).scalar_one(), type=Scan)
