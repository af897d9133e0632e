"""The questions that run history answers, on the example's packages."""

import io
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from gleanline.cli.demo import EXAMPLE
from gleanline.errors import UsageError
from gleanline.interchange.archive import export_xml, import_xml
from gleanline.interchange.servers import opened_database
from gleanline.operations.profiles.history import take
from gleanline.operations.runs.loads import last_good_load, loads, stale
from gleanline.operations.runs.marts import export
from gleanline.presentation.sections import PROVIDERS
from gleanline.repository import people
from gleanline.repository.names import resolve
from gleanline.settings.operations import ProfileSettings, Threshold
from tests.operations.logs import guid_of, harvest, history, outcomes, run, text


def log(estate, rows):
    with (estate.folder / "a.log").open("ab") as file:
        file.write(text(rows, "%Y-%m-%d %H:%M:%S").encode())
    harvest(estate, path="a.log")


def stale_names(estate):
    with history(estate) as found:
        return {one.node.name for one in stale(found)}


def panels(estate, name):
    with estate.snapshot() as snapshot:
        node, settings = resolve(snapshot, name), estate.workspace.settings
        return {section.title: section for provider in PROVIDERS for section in provider(snapshot, node, settings)}


def test_a_failure_makes_stale_only_what_was_not_loaded_until_the_next_good_run(example):
    log(example, run(20) + run(21, "Load facts"))
    behind = {"dw.FactSale", "mart.MonthlySales", "[Monthly Sales]"}
    assert stale_names(example) == behind
    assert "LoadSales" in panels(example, "[Monthly Sales]")["Stale: a load failed"].facts
    log(example, run(22, "Stage sales"))
    assert stale_names(example) == behind | {"stage.Sale"}
    with history(example) as found:
        for name, day, expected in [
            ("stage.Sale", 21, ["failed", "succeeded", "succeeded"]),  # emptying it is not loading it
            ("dw.FactSale", 20, ["not reached", "failed", "succeeded"]),
        ]:
            table = resolve(found.snapshot, name)
            assert [load.outcome for load in loads(found, table)] == expected
            assert last_good_load(found, table).ended.day == day
    log(example, run(23))
    assert stale_names(example) == set()
    assert "Stale: a load failed" not in panels(example, "[Monthly Sales]")


def test_runs_answers_for_a_task_and_for_a_report(example):
    log(example, run(20) + run(21, "Load facts"))
    assert [(row["outcome"], row["seconds"]) for row in example.rows("runs", "Stage sales")] == [("succeeded", 10)] * 2
    drawn = {
        row["table"].rpartition("Warehouse.")[2]: (row["execution"], row["last_outcome"])
        for row in example.rows("runs", "Monthly Sales")
    }
    assert drawn["dw.FactSale"] == (guid_of("day 20"), "failed")
    assert drawn["stage.Sale"] == (guid_of("day 21"), "succeeded")
    assert [row["task"] for row in example.rows("runs", "failures", "Monthly Sales")] == ["Load facts"]


def test_a_failed_check_shows_on_its_column(example):
    checks = [Threshold("null_ratio", ["Country"], max=0), Threshold("candidate_key", ["CustomerId"], min=1)]
    with example.repository() as repository:
        take(example.workspace, repository, ProfileSettings(path=str(EXAMPLE / "operations"), checks=checks))
    (said,) = panels(example, "DimCustomer.CustomerId")["A data check failed"].facts.values()
    assert said.startswith("strength is 0.989") and said.endswith("below 1")
    assert "A data check failed" not in panels(example, "DimCustomer.Country")


def test_a_log_of_packages_alone_counts_all_their_tables_as_not_loaded(example):
    log(example, [one for one in run(20) + run(21, "Load facts") if one["event"].startswith("Package")])
    assert {"stage.Sale", "dw.FactSale"} <= stale_names(example)


def test_a_copied_package_that_cannot_be_told_from_its_original_is_not_guessed(example):
    original = example.files / "etl/LoadSales.dtsx"
    (example.files / "etl/Etl.dtproj").unlink()
    shutil.copy(original, original.with_name("Sales EU.dtsx"))
    example.harvest()
    log(example, run(20, "Load facts"))
    with history(example) as found:
        assert found.runs()[0].node.object == "LoadSales"
    original.rename(original.with_name("Sales US.dtsx"))
    example.harvest()
    assert "match no single harvested package: LoadSales" in example.run("runs", "stale").stderr


def test_the_commands_and_panels(example):
    log(example, run(20, rows=100) + run(21, rows=300) + run(22, rows=50) + run(23, "Load facts"))
    assert [row["rows"] for row in example.rows("runs", "LoadSales", "--since", "2026-03-22")] == [100, 50]
    (trend,) = example.rows("runs", "trends")
    assert (trend["runs"], trend["failed"], trend["usual_rows"], trend["rows_change"]) == (4, 1, 200, -75)
    assert [(row["task"], row["code"]) for row in example.rows("runs", "failures")] == [("Load facts", -1071607780)]
    assert "by LoadSales: Load facts" in example.run("runs", "FactSale").stderr
    assert [value for _, value in panels(example, "stage.Sale")["Loads"].series[0].points] == [100, 300, 50, 100]
    assert [row[1] for row in panels(example, "[Load facts]")["Runs"].table.rows] == ["failed", *["succeeded"] * 3]


def test_a_stamped_row_leads_to_the_version_and_lineage_of_its_time(example):
    between = datetime.now(UTC).replace(tzinfo=None, microsecond=0) + timedelta(hours=1)
    package, procedure = example.files / "etl/LoadSales.dtsx", example.files / "warehouse/Procedures/LoadFactSale.sql"
    package.write_text(package.read_text().replace("F2CD0AEC", "00000002"))
    procedure.write_text(procedure.read_text().replace(".NetAmount", ".CostAmount"))
    example.harvest()
    with example.repository() as repository, repository.writing() as connection:
        connection.execute(
            sa.text("UPDATE revisions SET made = :t WHERE id = 2"), {"t": str(between + timedelta(hours=1))}
        )
    log(example, run(1, start=between) + run(2, start=between + timedelta(hours=2)))
    with closing(sqlite3.connect(example.folder / "dw.db")) as connection, connection:
        connection.execute("CREATE TABLE lineage (k, started, name)")
        connection.execute(
            "INSERT INTO lineage VALUES (7, ?, 'FactSale')", [str(between + timedelta(hours=2, seconds=3))]
        )
    example.configure("""
        [operations.batches.dw]
        url = "sqlite:///dw.db"
        query = "SELECT started, name AS loaded FROM lineage WHERE k = :key"
        timezone = "UTC"
    """)
    (old,) = example.rows("runs", "show", f"{{{guid_of('day 1').lower()}}}", "FactSale.NetAmount")
    (new,) = example.rows("runs", "show", "7", "FactSale.NetAmount", "--batch", "dw")
    assert [(one["version_guid"][:8], one["scan"]) for one in (old, new)] == [("F2CD0AEC", 1), ("00000002", 2)]
    assert [one["lineage"][0]["source"].rpartition(".")[2] for one in (old, new)] == ["NetAmount", "CostAmount"]
    assert "has no batch 8" in example.run("runs", "show", "8", "--batch", "dw", status=2).stderr


def test_history_moves_with_the_repository_to_postgresql_and_goes_on_there(example, postgres):
    log(example, run(20) + run(21, "Load facts")[:-4])
    archive = io.BytesIO()
    with example.repository() as repository:
        take(example.workspace, repository, ProfileSettings(path=str(EXAMPLE / "operations")))
        export_xml(repository, archive)
    example.configure(f'[repository]\nurl = "{postgres.url(postgres.create())}"')
    with example.repository() as repository:
        import_xml(repository, io.BytesIO(archive.getvalue()), "archive")
        people.annotate(repository, "dw.DimCustomer.Country", {"sensitivity": "Restricted"})
    log(example, run(21, "Load facts")[-4:])
    assert outcomes(example) == [(20, "succeeded", 30, 100, 0), (21, "failed", 30, 100, 1)]
    assert "dw.FactSale" in stale_names(example)
    assert "withheld" in panels(example, "dw.DimCustomer.Country")["Data profile"].facts["Value distribution"]
    assert exported(example, "sqlite:///mart.db")["run"] == 2


def exported(estate, url):
    with history(estate) as found, opened_database(url, estate.folder, create=True) as server:
        return export(found, server.connection)


def test_the_vault_is_added_to_and_the_marts_follow(example, url):
    rows = run(20) + run(21, "Load facts")
    log(example, rows[:-6])
    exported(example, url)
    log(example, rows[-6:])
    assert [exported(example, url)["new event"] for _ in range(2)] == [6, 0]
    with opened_database(url, example.folder) as server:

        def ask(sql):
            return [tuple(row.values()) for row in server.rows(sql)]

        hubs = ("event_type", "computer", "operator", "source", "execution")
        joins = " ".join(f"JOIN mv_hub_{hub} USING ({hub}_hk)" for hub in hubs)
        events = ask(f"SELECT event_type, source_id FROM mv_link_event {joins} JOIN mv_sat_event USING (event_hk)")
        assert sorted(events) == sorted((row["event"], row["sourceid"]) for row in rows)
        assert ask("SELECT SUM(events) FROM mm_fact_events") == [(len(rows),)]
        assert ask("SELECT outcome, seconds FROM mm_fact_run ORDER BY started") == [("succeeded", 30), ("failed", 30)]
        assert ask("""
            SELECT package, task, day_number, hour_number FROM em_fact_error JOIN mm_dim_package USING (package_key)
            JOIN mm_dim_task USING (task_key) JOIN mm_dim_date USING (date_key) JOIN mm_dim_time USING (time_key)
        """) == [("LoadSales", "Load facts", 21, 14)]


def test_the_error_mart_lists_the_tables_that_error_outputs_feed(example):
    package = example.files / "etl/LoadSales.dtsx"
    package.write_text(package.read_text().replace("<output ", '<output isErrorOut="true" '))
    example.harvest()
    log(example, run(20))
    exported(example, "sqlite:///mart.db")
    with opened_database("sqlite:///mart.db", example.folder) as server:
        found = server.rows("SELECT task, table_name FROM em_error_output JOIN mm_dim_task USING (task_key)")
    assert found == [{"task": "Stage sales", "table_name": "Sale"}]


def test_an_export_leaves_other_peoples_tables_alone(example):
    log(example, run(20))
    with closing(sqlite3.connect(example.folder / "mart.db")) as connection:
        connection.execute("CREATE TABLE mm_dim_date (own)")
    with pytest.raises(UsageError, match="mm_dim_date already"):
        exported(example, "sqlite:///mart.db")
