"""What starts a run: schedules, changed sources, and a graph that has fallen behind."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

import dagster as dg

from gleanline.errors import GleanlineError, UsageError
from gleanline.orchestration.site import Site
from gleanline.pipeline.sources import choose
from gleanline.pipeline.staging import has_changes
from gleanline.plugins.secrets import redact
from gleanline.settings.orchestration import DagsterSettings

NIGHTLY = "0 2 * * *"
_TRIGGER = "gleanline/trigger"
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]


def schedule(site: Site, job: str, cron: str, timezone: str) -> dg.ScheduleDefinition:
    """Without a cron expression it is nightly, and waits to be switched on."""
    name = f"{job}_schedule"

    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        return _busy(site, context.instance, trigger=name) or dg.RunRequest(tags={_TRIGGER: name})

    try:
        return dg.ScheduleDefinition(
            name,
            job_name=job,
            cron_schedule=cron or NIGHTLY,
            execution_timezone=timezone,
            execution_fn=tick,
            default_status=dg.DefaultScheduleStatus.RUNNING if cron else dg.DefaultScheduleStatus.STOPPED,
        )
    except dg.DagsterInvalidDefinitionError:
        raise UsageError(
            f'gleanline.toml: "{cron or NIGHTLY}" in the time zone {timezone} is not a schedule. '
            f'Write five cron fields, such as "{NIGHTLY}", and a zone such as "Europe/Oslo".'
        ) from None


def _busy(site: Site, instance: dg.DagsterInstance, job: str | None = None, trigger: str = "") -> dg.SkipReason | None:
    """A run whose machine died stays unfinished for ever, so one past the time limit does not count."""
    unfinished = dg.RunsFilter(
        job_name=job,
        statuses=_UNFINISHED,
        tags={_TRIGGER: trigger} if trigger else None,
        created_after=datetime.now(UTC) - site.longest_run(),
    )
    runs = instance.get_runs(unfinished, limit=1)
    return dg.SkipReason(f"The run {runs[0].run_id[:8]} has not finished.") if runs else None


def change_sensor(site: Site, job: str, sources: list[str], settings: DagsterSettings) -> dg.SensorDefinition:
    name = site.name("changed_sources")

    @dg.sensor(
        name=name,
        job_name=job,
        description="Harvests the sources whose fingerprints have changed.",
        minimum_interval_seconds=settings.watch_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING if settings.watch else dg.DefaultSensorStatus.STOPPED,
    )
    def sense(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if busy := _busy(site, context.instance, job):
            return busy
        tokens = dict(_tokens(site, sources, context))
        # A file that stays broken must not start a run at every tick.
        tried = json.loads(context.cursor or "{}")
        changed = [source for source, token in tokens.items() if token and token != tried.get(source)]
        context.update_cursor(json.dumps(tokens))
        if not changed:
            return dg.SkipReason("No source has changed.")
        keys = [*map(site.source_key, changed), site.key("repository"), site.key("graph")]
        return dg.RunRequest(asset_selection=keys)

    return sense


def _tokens(site: Site, sources: list[str], context: dg.SensorEvaluationContext) -> Iterator[tuple[str, str]]:
    with site.opened() as (workspace, repository):
        for source in choose(workspace, repository):
            try:
                if source.name in sources:
                    yield source.name, has_changes(workspace, repository, source)
            except UsageError as error:
                context.log.warning(redact(f"{source.name}: {error}"))


def graph_sensor(site: Site, job: str, settings: DagsterSettings) -> dg.SensorDefinition:
    name = site.name("graph_behind")

    @dg.sensor(
        name=name,
        job_name=job,
        description="Loads Neo4j when it is behind, after an outage or a person's edit.",
        minimum_interval_seconds=settings.watch_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sense(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        from gleanline.graph.loader import status

        if busy := _busy(site, context.instance, job):
            return busy
        with site.opened() as (workspace, repository):
            try:
                found = status(workspace, repository)
            except GleanlineError as error:
                return dg.SkipReason(str(error))
        if found.current or found.active or not found.latest:
            return dg.SkipReason("The graph is current, or is being loaded.")
        return dg.RunRequest(asset_selection=[site.key("graph")])

    return sense
