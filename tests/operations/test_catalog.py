"""SSISDB's views, as PostgreSQL tables of the same columns and types."""

import pytest

from gleanline.operations.runs.loads import stale
from tests.operations.logs import GUIDS, guid_of, harvest, history, outcomes, run, text

VERSION = "F2CD0AEC-ECBB-566E-AEA0-730BFBE80BEC"
VIEWS = f"""
CREATE SCHEMA catalog; SET search_path = catalog;
CREATE TABLE executions (execution_id bigint, project_name text, package_name text, project_lsn bigint, status int,
    created_time timestamptz, start_time timestamptz, end_time timestamptz, machine_name text, executed_as_name text,
    folder_name text);
CREATE TABLE event_messages (event_message_id bigserial, operation_id bigint, message_time timestamptz,
    message_type smallint, message text, package_name text, event_name text, message_source_name text,
    message_source_id text, message_code int);
CREATE TABLE executable_statistics (statistics_id bigserial, execution_id bigint, executable_id bigint,
    start_time timestamptz, end_time timestamptz, execution_result smallint);
CREATE TABLE executables (executable_id bigint, execution_id bigint, executable_name text, executable_guid text,
    package_name text, package_path text);
CREATE TABLE projects AS SELECT 1 AS project_id, 7 AS object_version_lsn;
CREATE TABLE packages AS SELECT 1 AS project_id, 'LoadSales.dtsx' AS name,
    '{GUIDS["LoadSales"]}'::uuid AS package_guid, '{VERSION}'::uuid AS version_guid;
"""


class Catalog:
    def __init__(self, server):
        self.server, self.database = server, server.create()
        self.url = server.url(self.database)
        self.execute(VIEWS)

    def execute(self, sql, *values):
        self.server.execute(self.database, sql, values or None)

    def create(self, day, status=2, package="LoadSales.dtsx", version=7, folder="Prod"):
        at = f"2026-03-{day} 16:00:00+02"
        sql = "INSERT INTO catalog.executions VALUES (%s, 'Etl', %s, %s, %s, %s, %s, NULL, 'ETL01', 'etl', %s)"
        self.execute(sql, day, package, version, status, at, at, folder)

    def finish(self, day, status):
        sql = "UPDATE catalog.executions SET status = %s, end_time = start_time + '30 s' WHERE execution_id = %s"
        self.execute(sql, status, day)

    def ran(self, day, name, result=0):
        key, path = hash(name), r"\Package" if name == "LoadSales" else rf"\Package\{name}"
        sql = "INSERT INTO catalog.executables VALUES (%s, %s, %s, %s, 'LoadSales.dtsx', %s)"
        self.execute(sql, key, day, name, f"{{{guid_of(name)}}}", path)
        times = (f"2026-03-{day} 14:00:{second}Z" for second in ("01", "09"))
        self.execute(
            "INSERT INTO catalog.executable_statistics VALUES (DEFAULT, %s, %s, %s, %s, %s)", day, key, *times, result
        )

    def say(self, day, event, source, message, kind=70):
        sql = "INSERT INTO catalog.event_messages VALUES (DEFAULT, %s, %s, %s, %s, 'LoadSales.dtsx', %s, %s, %s, NULL)"
        self.execute(
            sql, day, f"2026-03-{day} 14:00:05Z", kind, message, event, source, source and f"{{{guid_of(source)}}}"
        )


@pytest.fixture
def catalog(postgres):
    return Catalog(postgres)


def test_executions_are_followed_to_their_end_and_outlive_the_clean_up(example, catalog):
    catalog.create(20, version=6)
    catalog.create(21, status=5)
    catalog.create(22)
    catalog.say(20, "OnInformation", "Stage sales", 'Stage sales:Information: "Load" wrote 100 rows.')
    catalog.say(28, None, None, "a deployment")
    harvest(example, url=catalog.url)
    assert outcomes(example) == [(20, "running", None, 100, 0), (22, "running", None, None, 0)]
    catalog.ran(20, "Stage sales")
    catalog.finish(20, 7)
    catalog.ran(21, "Load facts", 1)
    catalog.say(21, "OnError", "Load facts", "deadlock", 120)
    catalog.finish(21, 4)
    catalog.execute("DELETE FROM catalog.executions WHERE execution_id = 22")
    harvest(example, url=catalog.url)
    expected = [(20, "succeeded", 30, 100, 0), (21, "failed", 30, None, 1), (22, "unfinished", None, None, 0)]
    assert outcomes(example) == expected
    assert harvest(example, url=catalog.url).read == 0
    catalog.execute("TRUNCATE catalog.executions, catalog.event_messages, catalog.executable_statistics")
    harvest(example, url=catalog.url)
    assert outcomes(example) == expected
    with history(example) as found:
        _, failed, good = found.runs()
        assert [(t.name, t.outcome, t.seconds) for t in found.tasks([failed])[failed.stored.id]] == [
            ("Load facts", "failed", 8)
        ]
        assert found.version(failed)[1:] == (VERSION, 1, "logged")
        assert found.version(good).basis == "harvested after the run"


@pytest.mark.parametrize(("folders", "days", "failed"), [([], [20, 21], {"Prod/Etl"}), (["test"], [21], set())])
def test_a_success_in_one_folder_does_not_hide_a_failure_in_another(example, catalog, folders, days, failed):
    for day, folder, status in ((20, "Prod", 4), (21, "Test", 7)):
        catalog.create(day, folder=folder)
        catalog.say(day, "OnWarning", "Load facts", "slow", 110)
        catalog.finish(day, status)
    harvest(example, url=catalog.url, folders=folders)
    assert [day for day, *_ in outcomes(example)] == days
    with history(example) as found:
        assert {one.run.stored.project for one in stale(found)} == failed


def test_a_child_package_has_its_own_run(example, catalog):
    catalog.create(20, package="Master.dtsx")
    catalog.say(20, "OnError", "LoadSales", "no connection", 120)
    catalog.ran(20, "Load facts")
    catalog.ran(20, "LoadSales", 1)
    catalog.finish(20, 7)
    harvest(example, url=catalog.url)
    with history(example) as found:
        runs = {one.name: (one.outcome, one.seconds, len(found.tasks([one])[one.stored.id])) for one in found.runs()}
    assert runs == {"Master": ("succeeded", 30, 0), "LoadSales": ("failed", 8, 1)}


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_in_both_the_catalog_and_a_file_counts_once_and_is_found_by_its_guid(example, catalog, order):
    catalog.create(20)
    catalog.finish(20, 7)
    example.write({"a.log": text(run(20)).encode()})
    for name, settings in [("catalog", {"url": catalog.url}), ("file", {"path": "estate/a.log"})][::order]:
        harvest(example, name, **settings)
    assert len(outcomes(example)) == 1
    assert [row["execution"] for row in example.rows("runs", "show", guid_of("day 20"))] == ["20"]
