"""The assets `runs` and `profile/NAME`, with their checks, jobs and schedules."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from gleanline.operations.profiles.history import latest, take
from gleanline.operations.profiles.model import STATISTICS, Result, known_profile
from gleanline.operations.profiles.thresholds import Verdict, figure_of, judge
from gleanline.operations.profiles.wording import summary
from gleanline.operations.runs.harvesting import harvest_logs
from gleanline.operations.runs.history import History
from gleanline.operations.runs.loads import latest_trouble, stale
from gleanline.orchestration import triggers
from gleanline.orchestration.metadata import table
from gleanline.orchestration.site import Site, plain
from gleanline.repository.snapshot import Snapshot
from gleanline.settings.operations import ProfileSettings, Threshold

_FRESH, _READ = "no_failed_load", "every_log_read"
_COUNTS = ("null_ratio", "value_distribution", "candidate_key", "functional_dependency", "value_inclusion")


def operations_definitions(site: Site) -> dg.Definitions:
    """They have jobs of their own: logs change by the hour, and a profile reads whole tables."""
    settings = site.workspace().settings
    own, zone = settings.operations, settings.dagster.timezone
    parts = [
        ("runs", [_runs_asset(site)] if own.logs else [], own.logs_schedule),
        ("profiles", [_profile_asset(site, *entry) for entry in own.profiles.items()], own.profiles_schedule),
    ]
    wanted = [(site.name("harvest", name), assets, cron) for name, assets, cron in parts if assets]
    return dg.Definitions(
        assets=[asset for _, assets, _ in wanted for asset in assets],
        jobs=[site.job(job, assets) for job, assets, _ in wanted],
        schedules=[triggers.schedule(site, job, cron, zone) for job, _, cron in wanted],
    )


def _runs_asset(site: Site) -> dg.AssetsDefinition:
    key = site.key("runs")

    @dg.asset(
        key=key,
        deps=[site.key("repository")],
        group_name=site.name("operations"),
        description="What actually ran, from SSIS's logs.",
        check_specs=[
            dg.AssetCheckSpec(_FRESH, asset=key, description="The last run of every package went well."),
            dg.AssetCheckSpec(_READ, asset=key, description="Every log could be read."),
        ],
        retry_policy=site.retry_policy(),
    )
    def runs() -> dg.MaterializeResult:  # type: ignore[type-arg]
        with site.opened() as (workspace, repository):
            logs = harvest_logs(workspace, repository, workspace.settings.operations.logs)
            with repository.reading() as connection:
                fresh = _check_loads(History(Snapshot(connection), workspace.settings.operations))
        failures = [(log.name, why) for log in logs for why in log.failures]
        read = dg.AssetCheckResult(
            check_name=_READ, passed=not failures, metadata={"failed": table(("log", "why"), failures)}
        )
        counts = {"new events": sum(log.added for log in logs), "runs new or changed": sum(log.runs for log in logs)}
        return dg.MaterializeResult(metadata=counts, check_results=[fresh, read])

    return runs


def _check_loads(history: History) -> dg.AssetCheckResult:
    failed = [(run.name, run.outcome, run.stored.error) for run in latest_trouble(history)]
    behind = [(found.node.kind, found.node.full_name, found.run.name) for found in stale(history)]
    return dg.AssetCheckResult(
        check_name=_FRESH,
        passed=not failed,
        severity=dg.AssetCheckSeverity.WARN,
        description="`gleanline runs stale` lists all that is out of date." if failed else None,
        metadata={
            "failed": table(("package", "outcome", "error"), failed),
            "stale objects": len(behind),
            "stale": table(("kind", "name", "package"), behind),
        },
    )


def _profile_asset(site: Site, name: str, configured: ProfileSettings) -> dg.AssetsDefinition:
    key, checks = site.key("profile", name), dict(_named(configured.checks))

    @dg.asset(
        key=key,
        deps=[site.key("repository")],
        group_name=site.name("operations"),
        description="Measures of the data in a table.",
        check_specs=[dg.AssetCheckSpec(check, asset=key) for check in checks],
    )
    def profile() -> dg.MaterializeResult:  # type: ignore[type-arg]
        with site.opened() as (workspace, repository):
            found = take(workspace, repository, workspace.settings.operations.profiles.get(name, configured))
            with repository.reading() as connection:
                snapshot = Snapshot(connection)
                results = [_result(check, judge(snapshot, limit, found), limit) for check, limit in checks.items()]
        # Dagster keeps its events for ever, so no value goes there: its column may be classed as sensitive later.
        bare = [Result(result.profile, result.columns, result.figures) for _, _, result in latest(found)]
        rows = [(", ".join(one.columns), one.profile, summary(one)) for one in bare if one.profile in _COUNTS]
        shown: dict[str, Any] = {"results": len(bare), "figures": table(("columns", "profile", "result"), rows)}
        return dg.MaterializeResult(metadata=shown, check_results=results)

    return profile


def _named(checks: list[Threshold]) -> Iterator[tuple[str, Threshold]]:
    seen: list[str] = []
    for check in checks:
        name = plain("_".join([*check.columns, *dict.fromkeys((check.profile, figure_of(check)))]))
        seen.append(name)
        yield name + f"_{seen.count(name)}" * (seen.count(name) > 1), check


def _result(name: str, verdict: Verdict, limit: Threshold) -> dg.AssetCheckResult:
    shown: dict[str, Any] = {"min": limit.min, "max": limit.max}
    if verdict.value is None or known_profile(limit.profile) != STATISTICS:
        shown |= {"value": verdict.value, "result": dg.MetadataValue.text(verdict.said)}
    if not verdict.passed:
        reached = [(node.kind, node.full_name) for node in verdict.downstream]
        records = [dg.TableRecord({"kind": kind, "name": full}) for kind, full in reached[:500]]
        columns = dg.TableSchema([dg.TableColumn("kind"), dg.TableColumn("name")])
        shown |= {"objects downstream": len(reached), "downstream": dg.MetadataValue.table(records, columns)}
    return dg.AssetCheckResult(check_name=name, passed=verdict.passed, metadata=shown)
