"""Reads what is new in the configured logs. One that cannot be read does not stop the others."""

from collections.abc import Mapping

import sqlalchemy as sa

from gleanline.errors import InputError
from gleanline.interchange.servers import opened_database
from gleanline.operations.runs.catalog import Catalog, has_catalog
from gleanline.operations.runs.events import Log
from gleanline.operations.runs.logfiles import read_files
from gleanline.operations.runs.logtables import log_tables, read_table
from gleanline.operations.runs.settling import settle
from gleanline.operations.times import zone_named
from gleanline.repository.store import Repository
from gleanline.settings import Workspace
from gleanline.settings.operations import LogSettings


def harvest_logs(workspace: Workspace, repository: Repository, logs: Mapping[str, LogSettings]) -> list[Log]:
    done = []
    with repository.reading() as connection:
        if connection.dialect.name == "sqlite":  # its large cache would fill with pages that are never read again
            connection.exec_driver_sql("PRAGMA cache_size=-16000")
    for name, settings in logs.items():
        done.append(log := Log(repository, name, settings.env))
        try:
            _read(workspace, log, settings)
        except InputError as error:
            log.failures.append(str(error).rstrip("."))
        log.runs = settle(repository)
    return done


def _read(workspace: Workspace, log: Log, settings: LogSettings) -> None:
    zone = zone_named(settings.timezone)
    if settings.path:
        read_files(log, workspace.folder / settings.path, zone, settings.day_first)
        return
    with opened_database(settings.url, workspace.folder) as server:
        inspector = sa.inspect(server.connection)
        tables, catalog = log_tables(inspector, settings.table), not settings.table and has_catalog(inspector)
        if not (tables or catalog):
            raise InputError("this login sees no sysssislog, sysdtslog90 or catalog.executions in that database")
        if catalog:
            Catalog(log, server.connection, zone, settings.folders).read()
        for schema, table in tables:
            read_table(log, server.connection, schema, table, zone)
