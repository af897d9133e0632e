"""A database that only reports name, and whose objects are declared in one of another name."""

import pytest

from tests.linker.test_places import load
from tests.ssrs.samples import dataset, embedded, report

TABLES = "CREATE TABLE mid (a int) CREATE TABLE t2 (a int) CREATE TABLE t3 (a int)"
QUERY = "SELECT mid.a FROM mid, t2, t3"


def reading(database, query=QUERY):
    return report([dataset("Rows", query, {"a": "a"})], embedded(f"Data Source=bi;Initial Catalog={database}"))


def build(estate, database, tables=TABLES):
    files = {"sql/mid.sql": tables, "reports/Old.rdl": reading("Dw"), "reports/New.rdl": reading(database)}
    return estate.write(load("etl", "erp/Erp", "src", "a/Dw", "mid") | files)


def source_of_new(estate):
    (database,) = {row["source_database"] for row in estate.mappings() if row["target_schema"] == "New"}
    return database


@pytest.mark.parametrize(("database", "tables"), [("Reporting", TABLES), ("Dw_Prod", f"USE Dw\nGO\n{TABLES}")])
def test_it_is_that_database_if_its_scripts_name_none_or_the_names_are_alike(estate, database, tables):
    build(estate, database, tables).harvest()
    assert source_of_new(estate) == "Dw"
    assert estate.gaps() == []
    with estate.snapshot() as snapshot:
        (place,) = [place for place in snapshot.places.values() if place.object == "Dw"]
    assert place.attributes["also_named"] == [database]


def test_it_stays_apart_from_one_whose_scripts_state_an_unlike_name(estate):
    build(estate, "Reporting", f"USE Dw\nGO\n{TABLES}").harvest()
    assert source_of_new(estate) == "Reporting"
    assert {gap.code for gap in estate.gaps()} == {"possible-twin"}


@pytest.mark.parametrize(
    "change",
    [
        lambda estate: estate.configure('[aliases]\nseparate = ["Dw_Prod"]'),
        lambda estate: estate.write(load("other", "crm/Crm", "lead", "bi/Dw_Prod", "t2")),
        lambda estate: estate.write({"reports/Both.rdl": reading("Dw_Prod", "SELECT x.a FROM mid, Dw.dbo.t2 AS x")}),
    ],
    ids=["the settings say so", "a package loads it", "one report reads both"],
)
def test_it_is_set_apart_again(estate, change):
    build(estate, "Dw_Prod", f"USE Dw\nGO\n{TABLES}").harvest()
    assert source_of_new(estate) == "Dw"
    change(estate).harvest()
    assert source_of_new(estate) == "Dw_Prod"
