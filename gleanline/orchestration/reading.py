"""One asset for each source. It reads what changed into a batch, which the `repository` asset merges.

A step that fails would stop that merge for every source. So a source that cannot be read fails its check instead.
"""

from typing import Any, cast

import dagster as dg
import msgspec
from msgspec import Struct

from gleanline.errors import UsageError
from gleanline.orchestration import metadata
from gleanline.orchestration.site import Site, find_source
from gleanline.pipeline.staging import stage

READABLE = "no_failed_units"
_REPORT = "report"


class Report(Struct):
    """What reading a source, or a shard of it, came to. Steps hand it on in the event log, so they share no disk."""

    source: str
    shard: int = 0
    batches: list[int] = []
    read: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: int = 0
    failures: list[tuple[str, str]] = []  # the first few

    def metadata(self) -> dict[str, dg.MetadataValue[Any]]:
        return {_REPORT: dg.MetadataValue.json(msgspec.json.decode(msgspec.json.encode(self)))}


def source_asset(site: Site, name: str, shards: int) -> dg.AssetsDefinition:
    key = site.source_key(name)
    check = dg.AssetCheckSpec(READABLE, asset=key, description="Every unit of the source could be read.")
    about: dict[str, Any] = {
        "key": key,
        "group_name": site.name("lineage"),
        "description": f"Reads the changed units (files, or modules on a server) of {name}, for `repository` to merge.",
        "check_specs": [check],
    }
    if shards < 2:

        def whole(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
            report = _read(site, context.op_execution_context, name, (0, 1))
            with site.opened() as (workspace, repository):
                shown = metadata.of_source(workspace, repository, report)
            return dg.MaterializeResult(metadata=shown, check_results=[_verdict(report)])

        return cast(dg.AssetsDefinition, dg.asset(**about, retry_policy=site.retry_policy())(whole))

    # Dagster would take a return annotation on these two for the types of their outputs.
    @dg.op(
        name=site.name("gather", name),
        ins={"shards": dg.In(dg.Nothing)},
        out={"result": dg.Out(dg.Nothing), "check": dg.Out(dg.Nothing)},
        retry_policy=site.retry_policy(),
    )
    def gather(context: dg.OpExecutionContext):  # type: ignore[no-untyped-def]
        found = reports(context, dg.DagsterEventType.ASSET_OBSERVATION, [key])
        report = _total(name, found)
        with site.opened() as (workspace, repository):
            yield dg.Output(None, "result", metadata.of_source(workspace, repository, report))
        yield _verdict(report)

    def sharded():  # type: ignore[no-untyped-def]
        result, verdict = gather([_shard(site, name, (number, shards))() for number in range(shards)])
        return {"result": result, check.get_python_identifier(): verdict}

    return cast(dg.AssetsDefinition, dg.graph_asset(**about)(sharded))


def _shard(site: Site, name: str, shard: tuple[int, int]) -> dg.OpDefinition:
    @dg.op(name=site.name("read", name, str(shard[0] + 1)), out=dg.Out(dg.Nothing), retry_policy=site.retry_policy())
    def read(context: dg.OpExecutionContext) -> None:
        report = _read(site, context, name, shard)
        context.log_event(dg.AssetObservation(site.source_key(name), metadata=report.metadata()))

    return read


def _read(site: Site, context: dg.OpExecutionContext, name: str, shard: tuple[int, int]) -> Report:
    with site.opened() as (workspace, repository):
        try:
            batch = stage(workspace, repository, find_source(workspace, repository, name), shard=shard)
        except UsageError as error:
            return Report(name, shard[0], failed=1, failures=[(name, str(error))])
    policy = context.op_def.retry_policy
    if batch.transient and policy and context.retry_number < policy.max_retries:
        raise dg.Failure("\n".join(f"{where}: {why}" for where, why in batch.failures[: metadata.LISTED]))
    counts = batch.read, batch.unchanged, len(batch.retired), len(batch.failures)
    return Report(name, shard[0], [batch.id], *counts, batch.failures[: metadata.LISTED])


def _total(name: str, shards: list[Report]) -> Report:
    failures = [failure for shard in shards for failure in shard.failures]
    distinct = sorted(set(failures))  # every shard finds a missing folder
    return Report(
        name,
        batches=[batch for shard in shards for batch in shard.batches],
        read=sum(shard.read for shard in shards),
        unchanged=sum(shard.unchanged for shard in shards),
        removed=sum(shard.removed for shard in shards),
        failed=sum(shard.failed for shard in shards) - len(failures) + len(distinct),
        failures=distinct[: metadata.LISTED],
    )


def _verdict(report: Report) -> dg.AssetCheckResult:
    kept = "What was harvested from them before is kept."
    return dg.AssetCheckResult(
        check_name=READABLE,
        passed=not report.failed,
        description=f"{report.failed:,} could not be read. {kept}" if report.failed else None,
        metadata={"failures": metadata.table(("where", "why"), report.failures)} if report.failed else None,
    )


def reports(context: dg.OpExecutionContext, event: dg.DagsterEventType, keys: list[dg.AssetKey]) -> list[Report]:
    """The last report on each source and shard, from this run or from those that it runs again."""
    found: dict[tuple[str, int], Report] = {}
    run: dg.DagsterRun | None = context.run
    while run:
        for record in context.instance.get_records_for_run(run.run_id, of_type=event, ascending=False).records:
            if record.asset_key in keys and (report := report_of(record.event_log_entry)):
                found.setdefault((report.source, report.shard), report)
        run = context.instance.get_run_by_id(run.parent_run_id) if run.parent_run_id else None
    return list(found.values())


def report_of(entry: dg.EventLogEntry | None) -> Report | None:
    event = entry and (entry.asset_materialization or entry.asset_observation)
    return msgspec.convert(event.metadata[_REPORT].value, Report) if event and _REPORT in event.metadata else None
