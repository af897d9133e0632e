"""Profiles in the repository: history, sensitive values, imports, thresholds and Dagster."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from gleanline.cli.demo import EXAMPLE
from gleanline.errors import InputError
from gleanline.operations.profiles.history import of_node, take
from gleanline.operations.profiles.importing import read_profiles
from gleanline.operations.profiles.panels import profile_sections
from gleanline.operations.profiles.wording import summary
from gleanline.orchestration.assembly import assemble
from gleanline.orchestration.site import Site
from gleanline.repository import people
from gleanline.repository.names import resolve
from gleanline.settings.operations import ProfileSettings

URL, SECRET = "sqlite:///Warehouse.db", "zq7@example.org"


def add_customers(estate, *rows):
    with closing(sqlite3.connect(estate.folder / "Warehouse.db")) as connection, connection:
        connection.execute("CREATE TABLE IF NOT EXISTS DimCustomer (CustomerId INT, Email TEXT, Country TEXT)")
        connection.executemany("INSERT INTO DimCustomer VALUES (?, ?, ?)", rows)


def profile(estate, **request):
    with estate.repository() as repository:
        return take(estate.workspace, repository, ProfileSettings(**(request or {"url": URL, "table": "DimCustomer"})))


def classify(estate, name, level="Confidential"):
    with estate.repository() as repository:
        people.annotate(repository, name, {"sensitivity": level})


def test_a_table_can_be_profiled_first_and_harvested_later(estate):
    add_customers(estate, (1, SECRET, "Norway"), (2, None, "Norway"))
    rows = estate.rows("profile", URL, "dimcustomer")
    assert {(r["columns"][0], r["null_ratio"]) for r in rows if r["profile"] == "null_ratio"} == {
        ("CustomerId", 0),
        ("Email", 0.5),
        ("Country", 0),
    }
    assert [r["distinct"] for r in estate.rows("profiles", "DimCustomer.Country") if "distinct" in r] == [1]
    add_customers(estate, (3, None, "Chile"), (4, None, "Chile"))
    profile(estate)
    estate.configure(
        f'[sources.live.database]\nurl = "sqlite:///{(estate.folder / "Warehouse.db").as_posix()}"'
    ).harvest()
    with estate.snapshot() as snapshot:
        (section,) = profile_sections(snapshot, resolve(snapshot, "DimCustomer.Email"))
        (whole,) = profile_sections(snapshot, resolve(snapshot, "DimCustomer"))
    assert [[value for _, value in s.points] for s in section.series if s.label == "Nulls, %"] == [[50, 75]]
    assert whole.facts["Rows"] == "4" and ["Country", "0%", "2"] in whole.table.rows


@pytest.mark.parametrize("classified", ["dw.DimCustomer.Email", "stage.Customer.Email", "dw.DimCustomer"])
def test_values_go_when_a_column_becomes_sensitive_and_are_not_stored_again(example, classified):
    add_customers(example, (1, SECRET, "Norway"), (1, SECRET, "Norway"))
    asked = {"url": URL, "table": "DimCustomer", "known_as": "dw.DimCustomer"}
    profile(example, **asked)
    profile(example, keys=["CustomerId, Email"], **asked)
    profile(example)  # under a name that fits no harvested table for sure
    assert SECRET.encode() in example.stored_bytes()
    classify(example, classified)
    assert SECRET.encode() not in example.stored_bytes()
    assert SECRET not in str(profile(example, **asked)) and SECRET.encode() not in example.stored_bytes()
    with example.snapshot() as snapshot:
        rows = [one.result.row() for one in of_node(snapshot, resolve(snapshot, "dw.DimCustomer.Email"))]
    assert [row["distinct"] for row in rows if row["profile"] == "value_distribution"] == [1, 1]


def test_values_go_when_a_harvest_finds_a_classification_but_not_for_an_open_level(example):
    add_customers(example, (1, SECRET, "Norway"))
    classify(example, "dw.DimCustomer.Country", "Public")
    profile(example)
    label = "USE Warehouse\nGO\nADD SENSITIVITY CLASSIFICATION TO dw.DimCustomer.Email WITH (LABEL = 'Confidential')"
    example.write({"labels.sql": label}).harvest()
    assert SECRET.encode() not in example.stored_bytes() and b"Norway" in example.stored_bytes()


def test_a_column_that_was_never_harvested_can_be_called_sensitive_once_and_for_all(estate):
    add_customers(estate, (1, SECRET, "Norway"))
    profile(estate)
    profile(estate, url=URL, table="DimCustomer", columns=["Country"], sensitive=["[email]"])
    assert SECRET not in str(profile(estate)) and SECRET.encode() not in estate.stored_bytes()


def test_the_tasks_output_is_imported_once(example):
    for _ in range(2):
        profile(example, path=str(EXAMPLE / "operations"))
    with example.snapshot() as snapshot:
        rows = [one.result.row() for one in of_node(snapshot, resolve(snapshot, "dw.DimCustomer.CustomerId"))]
    assert [(row.get("mean"), row.get("duplicates")) for row in rows] == [(634.2, None), (None, 14)]


def output(profiles):
    return f"<DataProfile><DataProfileOutput><Profiles>{profiles}</Profiles></DataProfileOutput></DataProfile>"


def test_patterns_lengths_and_dependencies_import():
    table = '<Table Database="D" Schema="s" Table="T" RowCount="10"/>'
    document = output(rf"""
        <ColumnPatternProfile>{table}<Column Name="a"/><TopRegexPatterns><PatternDistributionItem>
            <RegexText>\d+</RegexText><Frequency>70</Frequency></PatternDistributionItem></TopRegexPatterns>
        </ColumnPatternProfile>
        <ColumnLengthDistributionProfile>{table}<Column Name="a"/><MinLength>2</MinLength><MaxLength>2</MaxLength>
            <LengthDistribution><LengthDistributionItem><Length>2</Length><Count>10</Count></LengthDistributionItem>
            </LengthDistribution></ColumnLengthDistributionProfile>
        <FunctionalDependencyProfile>{table}<DeterminantColumns><Column Name="a"/></DeterminantColumns>
            <DependentColumn Name="b"/><IsExactFD>false</IsExactFD><FDStrength>0.8</FDStrength><FDViolations>
            <FDViolationItem><DeterminantValues><ColumnValue>12</ColumnValue></DeterminantValues>
            <DependentValue>x</DependentValue><SupportCount>5</SupportCount><ViolationCount>2</ViolationCount>
            </FDViolationItem></FDViolations></FunctionalDependencyProfile>""")
    ((pattern, lengths, dependency),) = read_profiles(document.encode("utf-16")).values()
    assert (pattern.figures["top_share"], lengths.figures["lengths"]) == (0.7, [{"length": 2, "count": 10}])
    assert (dependency.columns, dependency.figures["violating_rows"]) == (["a", "b"], 2)
    assert dependency.contents == {"violations": [{"values": ["12"], "count": 2}]}
    with pytest.raises(InputError, match="ColumnNullRatioProfile on line 1"):
        read_profiles(output(f"<ColumnNullRatioProfile>{table}</ColumnNullRatioProfile>").encode())


def test_thresholds_and_failed_loads_are_asset_checks_that_list_what_is_downstream(example):
    add_customers(example, (1, SECRET, "Norway"), (None, SECRET, "Norway"))
    shutil.copy(EXAMPLE / "operations/nightly.log", example.folder)
    example.configure(f"""
        [operations.logs.nightly]
        path = "nightly.log"

        [operations.profiles.customers]
        url = "{URL}"
        table = "DimCustomer"
        as = "dw.DimCustomer"
        checks = [
            {{ profile = "null_ratio", columns = ["CustomerId"], max = 0.1 }},
            {{ profile = "null_ratio", columns = ["Country"], max = 0 }},
            {{ profile = "statistics", columns = ["Country"], max = 0 }},
        ]
    """)
    definitions = assemble(Site(example.folder, example.home))
    results = [definitions.resolve_job_def(job).execute_in_process() for job in ("harvest_runs", "harvest_profiles")]
    checks = {check.check_name: check for result in results for check in result.get_asset_check_evaluations()}
    assert {name: check.passed for name, check in checks.items()} == {
        "CustomerId_null_ratio": False,
        "Country_null_ratio": True,
        "Country_statistics_mean": False,
        "no_failed_load": False,
        "every_log_read": True,
    }
    for name, listed in (("CustomerId_null_ratio", "downstream"), ("no_failed_load", "stale")):
        assert any("Monthly Sales" in record.data["name"] for record in checks[name].metadata[listed].records)
    assert "Norway" not in str(results[1].all_events)
    assert "is 0.5, above 0.1. Downstream" in example.run("profile", status=1).stderr


@pytest.mark.parametrize(("uncounted", "rows"), [(1, 1284), (99, None)])
def test_an_imported_profile_that_counted_no_rows(uncounted, rows):
    """The task writes -1 for the number of rows."""
    data = (
        (EXAMPLE / "operations/DimCustomer.xml").read_bytes().replace(b'RowCount="1284"', b'RowCount="-1"', uncounted)
    )
    assert b'"-1"' in data
    (results,) = read_profiles(data).values()
    assert {result.figures["rows"] for result in results} == {rows}
    assert results[0].figures["null_ratio"] == 0
    assert "98.91% unique" in map(summary, results)
