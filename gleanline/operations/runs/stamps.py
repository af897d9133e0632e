"""From what a load stamped on a row to the run that wrote it."""

import re
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from gleanline.errors import UsageError, suggest
from gleanline.interchange.servers import opened_database
from gleanline.operations.runs.events import RUNNING, guid
from gleanline.operations.runs.history import History, Run
from gleanline.operations.runs.loads import loaders
from gleanline.operations.times import local, to_utc, zone_named
from gleanline.repository.names import candidates
from gleanline.repository.snapshot import Node
from gleanline.repository.tables.runs import executions, runs
from gleanline.settings import Workspace

_SLACK = timedelta(seconds=2)


def by_execution(history: History, stamp: str) -> list[Run]:
    """The packages of the execution with this GUID, or this number in the catalog. The first started the others."""
    found = history.runs(executions.c.reference == guid(stamp)[:40], twins=True)
    twins = [run.stored.same_as for run in found if run.stored.same_as]
    found = [run for run in found if not run.stored.same_as] + history.runs(runs.c.id.in_(twins))
    if not found:
        hint = "`gleanline runs harvest` reads new runs."
        if stamp.strip().isdecimal():
            hint += " For a batch key, name its lookup with --batch."
        else:
            hint += " The catalog does not record this GUID: only a log provider does."
        raise UsageError(f"No harvested log has the execution {stamp}. {hint}")
    return sorted(found, key=lambda run: run.stored.started)


def by_batch(workspace: Workspace, history: History, lookup: str, key: str) -> list[Run]:
    """The lookup's row gives an `execution`, or a time `started` with perhaps a `package` or the table `loaded`."""
    known = workspace.settings.operations.batches
    if lookup not in known:
        raise UsageError(f"The settings have no [operations.batches.{lookup}].{suggest(lookup, known)}")
    settings = known[lookup]
    if ":key" not in settings.query:
        raise UsageError(f"The query of [operations.batches.{lookup}] must use :key.")
    with opened_database(settings.url, workspace.folder) as server:
        rows = server.rows(settings.query, key=int(key) if re.fullmatch(r"-?(0|[1-9]\d{0,17})", key) else key)
    if not rows:
        raise UsageError(f"{lookup} has no batch {key}.")
    found: dict[int, Run] = {}
    for row in rows:
        matches = (
            by_execution(history, str(row["execution"]))
            if row.get("execution")
            else _at(history, row, settings.timezone)
        )
        found |= {run.stored.id: run for run in _narrowed(history, matches, row)}
    return list(found.values())


def _at(history: History, row: dict[str, Any], zone: str) -> list[Run]:
    try:
        moment = to_utc(row["started"], zone_named(zone))
    except (KeyError, ValueError, AttributeError):
        raise UsageError("The lookup's query must give a column `execution`, or a time named `started`.") from None
    lasting = sa.or_(runs.c.ended >= moment - _SLACK, sa.and_(runs.c.outcome == RUNNING, ~history.over()))
    if not (found := history.runs(runs.c.started <= moment + _SLACK, lasting)):
        raise UsageError(f"No harvested run was going at {local(moment)}. Check the time zones of the log and lookup.")
    return found[::-1]


def _narrowed(history: History, found: list[Run], row: dict[str, Any]) -> list[Run]:
    if package := str(row.get("package") or "").casefold().removesuffix(".dtsx"):
        found = [run for run in found if package in (run.name.casefold(), run.stored.folded)] or found
    return loading(history, found, candidates(history.snapshot, str(row["loaded"])) if row.get("loaded") else [])


def loading(history: History, found: list[Run], tables: list[Node]) -> list[Run]:
    """Those of the runs that load one of the tables, if any does."""
    packages = {key for table in tables if not table.column for key in loaders(history, table)}
    return [run for run in found if run.node and run.node.id in packages] or found
