"""Every event is taken once, however a log grows, is copied or is cleaned up."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from gleanline.operations.runs import logfiles, settling, watermarks
from gleanline.operations.runs.events import END, START
from gleanline.operations.runs.loads import stale
from tests.operations.logs import LogTable, guid_of, harvest, history, outcomes, row, run, text, xml

GOOD, BAD = (20, "succeeded", 30, 100, 0), (21, "failed", 30, 100, 1)
BOTH = run(20) + run(21, "Load facts")


@pytest.mark.parametrize("name", ["sysssislog", "sysdtslog90"])
def test_a_table_is_read_once_and_a_running_package_is_completed_later(estate, url, name):
    table = LogTable(url, name)
    table.add(BOTH[:-4])
    assert harvest(estate, url=url).read == len(BOTH) - 4
    assert outcomes(estate) == [GOOD, (21, "running", None, 100, 1)]
    assert outcomes(estate, unfinished_hours=1)[1][1] == "unfinished"
    table.add(BOTH[-4:])
    assert [harvest(estate, url=url).read for _ in range(2)] == [4, 0]
    assert outcomes(estate) == [GOOD, BAD]
    assert b"hunter2" not in estate.stored_bytes()


def test_history_outlives_a_truncated_table_whose_ids_start_again(estate, url):
    table = LogTable(url)
    table.add(run(20))
    harvest(estate, url=url)
    table.empty()
    table.add(run(21, "Load facts") + run(22), after=0)
    harvest(estate, url=url)
    assert outcomes(estate) == [GOOD, BAD, (22, *GOOD[1:])]


def test_a_row_that_is_committed_late_is_not_missed(estate, url):
    table, rows = LogTable(url), run(20)
    table.add(rows)
    table.add(run(21, "Load facts"), after=len(rows) + 1)
    harvest(estate, url=url)
    table.add([row("OnError", "Load facts", rows[-1]["endtime"], rows[0]["executionid"], "late")], after=len(rows))
    assert [harvest(estate, url=url).read for _ in range(2)] == [1, 0]
    assert outcomes(estate)[0][-1] == 1


def test_one_run_in_a_table_and_three_files_counts_once(estate, monkeypatch):
    monkeypatch.setattr(watermarks, "ROWS_AT_ONCE", 3)
    monkeypatch.setattr(settling, "_EVENTS_AT_ONCE", 5)
    LogTable(url := f"sqlite:///{estate.folder / 'log.db'}").add(BOTH)
    estate.write({"a.log": text(BOTH[:7]).encode(), "copy of a.log": text(BOTH).encode(), "b.xml": xml(BOTH)})
    assert harvest(estate, "files", path="estate").added + harvest(estate, url=url).added == len(BOTH)
    assert outcomes(estate) == [GOOD, BAD]


@pytest.mark.parametrize("form", [text, xml])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_file_that_is_caught_at_any_point_of_being_written(estate, monkeypatch, form, encoding):
    monkeypatch.setattr(logfiles, "BLOCK", 1500)
    data, read = form(BOTH).encode(encoding), 0
    for size in [*range(701, len(data), 1301), len(data)]:
        estate.write({"run.log": data[:size]})
        read += harvest(estate, path="estate/run.log").read
    assert (read, outcomes(estate)) == (len(BOTH), [GOOD, BAD])
    with history(estate) as found:
        assert found.runs()[0].stored.error == "Größe, zu groß:\nline two;Password=***"


@pytest.mark.parametrize(
    "dates",
    [
        "%d.%m.%Y %H:%M:%S",
        "%d/%m/%Y %H:%M:%S",
        "%Y-%m-%d %H:%M:%S",
        "%d-%m-%y %I:%M %p",
        "%d/%m/%Y %H.%M.%S",
        "%d-%b-%y %I:%M:%S %p",
    ],
)
def test_regional_dates_in_the_time_zone_of_the_log(estate, dates):
    estate.write({"a.log": text(run(2) + run(20), dates).rstrip().encode()})
    harvest(estate, path="estate", timezone="Asia/Tokyo")
    with history(estate) as found:
        assert [one.stored.started for one in found.runs()] == [datetime(2026, 3, day, 5) for day in (20, 2)]


def test_dates_that_could_be_either_way_are_not_guessed(estate):
    estate.write({"a.log": text(run(2), "%d/%m/%Y %H:%M:%S").encode()})
    assert "day_first" in harvest(estate, path="estate", failing=True).failures[0]
    assert outcomes(estate) == []
    os.utime(estate.files / "a.log", (written := datetime(2026, 3, 2, 15, tzinfo=UTC).timestamp(), written))
    harvest(estate, path="estate")
    assert outcomes(estate) == [(2, *GOOD[1:])]


def test_where_the_data_code_is_not_logged_the_errors_decide_the_outcome(estate):
    estate.write({"a.log": text([one | {"datacode": ""} for one in BOTH]).encode()})
    harvest(estate, path="estate")
    assert outcomes(estate) == [GOOD, BAD]


def test_a_replaced_file_is_read_from_its_start(estate):
    estate.write({"a.log": text(run(20)).encode(), "notes.txt": "not a log"})
    harvest(estate, path="estate")
    estate.write({"a.log": text(run(21, "Load facts")).encode()})
    harvest(estate, path="estate")
    assert outcomes(estate) == [GOOD, BAD]
    assert "not a log" in harvest(estate, path="estate/notes.txt", failing=True).failures[0]


def test_a_child_package_is_a_run_of_its_own(example):
    child = run(20)
    at, execution = child[0]["starttime"], child[0]["executionid"]
    first = [
        row("PackageStart", "Master, nightly", at, execution),
        child[0],
        row("PackageStart", "Other", at, execution),
    ]
    last = [row("PackageEnd", name, at + timedelta(minutes=1), execution) for name in ("Other", "Master, nightly")]
    example.write({"a.log": text(first + [one for one in child[1:] if one["event"] != "PackageEnd"]).encode()})
    example.write({"b.log": text([child[-1], *last]).encode()})
    harvest(example, path="estate")
    with history(example) as found:
        runs = {one.name: (one.seconds, len(found.tasks([one])[one.stored.id])) for one in found.runs()}
    assert runs == {"Master, nightly": (60, 0), "LoadSales": (30, 3), "Other": (60, 0)}
    assert sum(rows or 0 for *_, rows, _ in outcomes(example)) == 100


def relayed(rows):
    return [one | {"event": f"User:{one['event']}"} for one in rows]


@pytest.mark.parametrize("writers", [["parent"], ["child", "parent"], ["parent", "child"]], ids=" and ".join)
def test_a_child_that_its_parent_logs_is_one_run(example, writers):
    child = run(21, "Load facts")
    versions = {"child": child, "parent": relayed(child)}
    logged = [one for copies in zip(*(versions[name] for name in writers), strict=True) for one in copies]
    start, end = (row(event, "Master", child[0]["starttime"], child[0]["executionid"]) for event in (START, END))
    example.write({"a.log": text([start, *logged, end]).encode()})
    harvest(example, path="estate/a.log")
    assert sorted(outcomes(example), key=str) == [BAD, (21, "succeeded", 0, None, 0)]


def test_a_log_of_tasks_alone_is_tied_by_them_and_is_no_failure(example):
    """As Microsoft's tutorial sets it up: UTF-16, messages of many lines, and no event of the package."""
    plan = "Begin output plan\n   Call PrimeOutput on Source\nEnd output plan\n\n"
    planned = row("User:PipelineExecutionPlan", "Stage sales", datetime(2026, 3, 19, 14), guid_of("plan"), plan)
    timed = [one for one in run(20) if one["source"] == "Stage sales"]
    example.write({"a.log": text([planned, *timed]).encode("utf-16")})
    harvest(example, path="estate/a.log")
    with history(example, unfinished_hours=1) as found:
        assert [(one.name, one.outcome) for one in found.runs()] == [("LoadSales", "unknown")] * 2
        assert not list(stale(found))
    assert [load["outcome"] for load in example.rows("runs", "stage.Sale")] == ["succeeded", "unknown"]
    failing = [one for one in run(21, "Stage sales") if one["source"] == "Stage sales"]
    example.write({"b.log": text(failing).encode()})
    harvest(example, path="estate/b.log")
    with history(example) as found:
        assert "stage.Sale" in {one.node.name for one in stale(found)}


def test_the_command_says_how_to_read_a_configured_log(estate):
    estate.configure('[operations.logs.etl]\npath = "estate/a.log"')
    estate.write({"a.log": text(run(2), "%d/%m/%Y %H:%M:%S").encode()})
    estate.run("runs", "harvest", "--day-first", "--timezone", "UTC")
    assert outcomes(estate) == [(2, *GOOD[1:])]


def test_a_database_without_a_log_is_named(estate):
    LogTable(url := f"sqlite:///{estate.folder / 'log.db'}", "kept_log").add(run(20))
    assert "no sysssislog" in harvest(estate, url=url, failing=True).failures[0]
    harvest(estate, url=url, table="KEPT_LOG")
    assert outcomes(estate) == [GOOD]
