"""One package or statement that runs for each caller, row or table."""

import pytest

from tests.ssis.packages import (
    call,
    configuration,
    database,
    destination,
    flow,
    guid,
    manager,
    package,
    parameter,
    source,
    sql,
    table,
    task,
    then,
    transform,
    variable,
)
from tests.ssis.stored import filters, gaps, uses
from tests.ssis.test_control_flow import GET

GENERIC = package(
    database("Dw"),
    parameter("From"),
    parameter("To"),
    variable("Query", expression='"SELECT Id FROM " + @[$Package::From]'),
    sql("Fixed", "INSERT Log (Id) SELECT Id FROM Batch"),
    flow(
        "Copy",
        source("In", "Id", connection="Dw", AccessMode=3, SqlCommandVariable="User::Query"),
        destination("Out", "In", {"In.Id": "Id"}, AccessMode=4, OpenRowsetVariable="$Package::To"),
    ),
    name="Generic",
)


def test_a_generic_package_is_expanded_once_for_each_caller(load):
    estate = load(
        *(variable(name, name) for name in "ABCD"),
        call("First", "Generic.dtsx", From="User::A", To="User::B"),
        call("Second", "Generic.dtsx", From="User::C", To="User::D"),
        files={"Generic.dtsx": GENERIC},
    )
    assert estate.flows() == {"A.Id -> B.Id", "C.Id -> D.Id", "Batch.Id -> Log.Id"}
    assert len(estate.mappings()) == 3
    assert uses(estate, "calls") == {"Generic"}


def test_a_parent_variable_carries_its_source_into_the_child(load):
    add = transform("Add", "DerivedColumn", "Orders", outputs={"Batch": {"Expression": "@[User::Given]"}})
    child = package(
        database("Shop"),
        database("Dw"),
        variable("Given", 0),
        configuration("Parent", 0, "User::Id", r"\Package.Variables[User::Given].Properties[Value]"),
        flow("Copy", table("Orders", "Id"), add, destination("Out", "Add", {"Add.Batch": "Batch", "Orders.Id": "Id"})),
        name="Child",
    )
    run = task("Run", "SSIS.ExecutePackageTask.2", ("ExecutePackageTask", {}, ("Connection", guid("File"))))
    members = manager("File", r"E:\etl\Child.dtsx", "FILE"), variable("Id", 0), GET, run, then("Get", "Run")
    estate = load(*members, files={"Child.dtsx": child})
    assert estate.flows() == {"Batch.Id -> Out.Batch", "Orders.Id -> Out.Id"}
    assert len(estate.mappings()) == 2
    assert filters(estate) == set()


def test_a_package_that_calls_itself_ends(load):
    estate = load(parameter("From"), variable("A", "A"), call("Again", "Load.dtsx", From="User::A"))
    assert gaps(estate) == ["call-not-expanded"]


SOURCE = '[sources.etl]\npath = "estate"\n[[sources.etl.ssis.loads]]\n'


@pytest.mark.parametrize(
    "csv",
    [
        "From,To\nA,B\nC,D\n",
        "Nightly loads,\n\nFrom,To\nA,B\nFrom,To\nC,D",
        '\ufeffsep=;\r\n"from"; to;\r\nA ;B;\r\n;;\r\nC;D;\r\n',
    ],
)
def test_a_generic_package_is_expanded_once_for_each_row(estate, csv):
    estate.write({"Generic.dtsx": GENERIC, "control.csv": csv})
    estate.configure(f'{SOURCE}package = "Generic"\ncsv = "control.csv"').harvest()
    assert estate.flows() == {"A.Id -> B.Id", "C.Id -> D.Id", "Batch.Id -> Log.Id"}
    assert gaps(estate) == []
    estate.write({"control.csv": "From,To\nA,E"}).harvest()
    assert estate.flows() == {"A.Id -> E.Id", "Batch.Id -> Log.Id"}


@pytest.mark.parametrize(
    ("csv", "values", "said"),
    [
        ("Src,Dst\nA,B", "", "no such variable or parameter"),
        ("Src,Dst\nA,B", 'values = { From = "{Source}" }', "its rows have only: src, dst"),
        ("From,To\nA,B,C", "", "row 2 of control.csv has more cells"),
        ('From,To\nA,"B\nC,D', "", "never closed"),
        ("From,To,to\nA,B,C", "", "two columns called to"),
        ("", "", "is empty"),
    ],
)
def test_a_control_table_that_does_not_fit_is_refused(estate, csv, values, said):
    estate.write({"Generic.dtsx": GENERIC, "control.csv": csv})
    scan = estate.configure(f'{SOURCE}package = "Generic"\ncsv = "control.csv"\n{values}').harvest(failing=True)
    assert said in str(scan.failures)


def test_a_generic_procedure_and_a_copy_by_name(estate):
    script = """
        USE Dw
        GO
        CREATE TABLE Orders (Id int, Note int)
        CREATE TABLE stg.Orders (LoadedAt int, Id int)
        GO
        CREATE PROCEDURE Copy @from sysname, @to sysname AS EXEC ('INSERT ' + @to + ' (Id) SELECT Id FROM ' + @from)
        """
    settings = f"""{SOURCE}sql = "EXEC Copy '{{From}}', '{{To}}'"\ncsv = "control.csv"\ndatabase = "Dw"
        [[sources.etl.ssis.loads]]
        source = "Dw.dbo.{{table}}"\ntarget = "Dw.stg.{{table}}"\ntables = ["Orders"]"""
    estate.write({"dw.sql": script, "control.csv": "From,To\nA,B\nC,D"}).configure(settings).harvest()
    expected = {"dbo.A.Id -> dbo.B.Id", "dbo.C.Id -> dbo.D.Id", "dbo.Orders.Id -> stg.Orders.Id"}
    assert estate.flows(parts=("schema", "object", "column")) == expected


def by_pattern(estate, source="Shop.dbo.*", target="Dw.stg.Shop_*"):
    settings = f"[sources.etl]\npath = 'estate'\n[[sources.etl.ssis.loads]]\nsource = '{source}'\ntarget = '{target}'"
    return estate.configure(settings)


def test_two_sets_of_tables_map_by_a_pattern(estate):
    staged = "USE Dw\nGO\nCREATE TABLE stg.Shop_Orders (Id int, LoadedAt date)\nCREATE TABLE stg.Shop_Gone (Id int)"
    shop = "USE Shop\nGO\nCREATE TABLE Orders (Id int, Note text)\nCREATE TABLE Lines (Id int)"
    by_pattern(estate.write({"dw.sql": staged, "shop.sql": shop})).harvest()
    assert estate.flows() == {"Orders.Id -> Shop_Orders.Id"}
    estate.write({"more.sql": "USE Dw\nGO\nCREATE TABLE stg.Shop_Lines (Id int)"}).harvest()
    assert estate.flows() == {"Orders.Id -> Shop_Orders.Id", "Lines.Id -> Shop_Lines.Id"}


def test_a_pattern_needs_the_tables_of_one_side(estate):
    by_pattern(estate.write({"dw.sql": "USE Dw\nGO\nCREATE TABLE Other (Id int)"})).harvest()
    assert gaps(estate) == ["no-matching-tables"]
    estate.write({"dw.sql": "USE Dw\nGO\nCREATE TABLE stg.Shop_Orders (Id int)"}).harvest()
    assert estate.flows() == {"Orders.Id -> Shop_Orders.Id"}


@pytest.mark.parametrize("target", ["Dw.stg.One", "Dw.*.One", "Dw.stg.*_*"])
def test_a_pattern_that_cannot_pair_tables_is_refused(estate, target):
    said = by_pattern(estate.write({"a.sql": ""}), target=target).run("harvest", status=2).stderr
    assert "each need one *" in " ".join(said.split())
