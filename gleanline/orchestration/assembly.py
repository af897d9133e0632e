"""Puts the definitions together from the settings."""

import dagster as dg

from gleanline.orchestration import storing, triggers
from gleanline.orchestration.cluster import check_cluster, executor
from gleanline.orchestration.external import external_assets
from gleanline.orchestration.operations import operations_definitions
from gleanline.orchestration.reading import source_asset
from gleanline.orchestration.site import Site, source_names
from gleanline.settings import SourceSettings, Workspace


def assemble(site: Site, runs_steps: dg.ExecutorDefinition | None = None) -> dg.Definitions:
    workspace = site.workspace()
    settings = workspace.settings.dagster
    sources = {name: workspace.settings.sources.get(name, SourceSettings()) for name in source_names(workspace)}
    names, harvest = list(sources), site.name("harvest")
    repository, graph = storing.repository_asset(site, names), storing.graph_asset(site)
    readers = {name: source_asset(site, name, source.shards) for name, source in sources.items()}
    everything = [*readers.values(), repository, graph]

    confirmed = dg.RunConfig({repository.op.name: storing.MergeConfig(confirm_removals=True)})
    jobs = [
        site.job(harvest, everything, "Read every source, merge, and load the graph."),
        site.job(
            site.name(storing.CONFIRMING_JOB),
            everything,
            "Harvest, and let a mass removal that was held back go ahead.",
            confirmed,
        ),
    ]
    schedules = [triggers.schedule(site, harvest, settings.schedule, settings.timezone)]
    for name, source in sources.items():
        if source.schedule:
            job = site.name("harvest", "source", name)
            jobs.append(site.job(job, [readers[name], repository, graph], f"Read {name}, merge, and load the graph."))
            schedules.append(triggers.schedule(site, job, source.schedule, source.timezone or settings.timezone))
    sensors = [triggers.change_sensor(site, harvest, names, settings)]
    if workspace.settings.neo4j.uri:
        sensors.append(triggers.graph_sensor(site, harvest, settings))
    lineage = dg.Definitions(
        assets=[*everything, *(external_assets(site) if settings.external_assets else ())],
        asset_checks=[storing.verdict_check(site, names)],
        jobs=jobs,
        schedules=schedules,
        sensors=sensors,
        executor=runs_steps,
    )
    return dg.Definitions.merge(lineage, operations_definitions(site))


def diagnose(workspace: Workspace) -> str:
    """Raise what would keep the definitions from loading or running; otherwise say what is scheduled."""
    settings = workspace.settings.dagster
    schedules = assemble(Site(workspace.folder, workspace.home), executor(settings)).schedules or ()
    if settings.executor == "celery":
        check_cluster(workspace)
    running = [
        f'{schedule.job_name} at "{schedule.cron_schedule}" {schedule.execution_timezone}'
        for schedule in schedules
        if isinstance(schedule, dg.ScheduleDefinition) and schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    ]
    return f"{', '.join(running) or 'nothing is scheduled'}; the executor is {settings.executor}"
