import json

import pytest

from tests.ssas.samples import codes, cube, element, project, sources
from tests.ssrs.samples import dataset, described, embedded, report

OLAP = embedded("Data Source=olap01;Initial Catalog=Olap", "OLEDB-MD")
QUERY = """WITH MEMBER [Measures].[Margin] AS [Measures].[Revenue] - Cost
  MEMBER [Measures].[Caption] AS [Item].[Colour].CURRENTMEMBER.MEMBER_CAPTION
SELECT NON EMPTY {{ [Measures].[Revenue], [Measures].[Margin], [Measures].[Caption], KPIGoal("Growth") }} ON COLUMNS,
  NON EMPTY {{ ([Ship Date].[Calendar].[Calendar Year].ALLMEMBERS * [Best]) }}
  DIMENSION PROPERTIES MEMBER_CAPTION ON ROWS
FROM (SELECT (STRTOSET(@Brand, CONSTRAINED)) ON COLUMNS FROM [{}]) WHERE ([Order Date].[Month].&[202001])
CELL PROPERTIES VALUE, FORMAT_STRING"""
FIELDS = {
    "Revenue": described("Measure", "[Measures].[Revenue]"),
    "Margin": described("Measure", "[Measures].[Margin]"),
    "Caption": described("Measure", "[Measures].[Caption]"),
    "Goal": described("Measure", "[Measures].[Growth Goal]"),
    "Year": described("Level", "[Ship Date].[Calendar].[Calendar Year]"),
    "Brand": described("MemberProperty", "[Item].[Item].[Item]", 'PropertyName="Brand"'),
    "Flat": "[Order Date].[Day].[Day].[MEMBER_CAPTION]",
}
CUBE = project(
    "CREATE SET CURRENTCUBE.Best AS TopCount([Item].[Initial].Members, 3, Measures.Lines);",
    f"""<Kpis>{element("Kpi", "k", "Growth", "<Goal>Cost * 2</Goal>")}</Kpis>
    <Perspectives>{element("Perspective", "p", "Simple")}</Perspectives>""",
)


def into_report(estate):
    return {flow for flow in estate.flows() if "-> Main." in flow}


@pytest.mark.parametrize("named", ["Sales", "Simple"])
def test_mdx_finds_attributes_through_roles_levels_and_perspectives(estate, named):
    estate.write(CUBE | {"R.rdl": report(dataset("Main", QUERY.format(named), FIELDS), OLAP)}).harvest()
    assert into_report(estate) == {
        "Sales.Revenue -> Main.Revenue",
        "Sales.Revenue -> Main.Margin",
        "Sales.Cost -> Main.Margin",
        "Item.Colour -> Main.Caption",
        "Sales.Growth Goal -> Main.Goal",
        "Date.Year -> Main.Year",
        "Item.Brand -> Main.Brand",
        "Date.Day -> Main.Flat",
    }
    assert {"Date.Year", "Date.Month", "Item.Initial", "Sales.Lines"} <= sources(estate, "Main", "filter")
    assert codes(estate) == []


def test_a_report_follows_its_cube_as_that_arrives_and_changes(estate):
    query = "SELECT [Ship Date].[Calendar].[Calendar Year].Members ON 0 FROM Sales"
    estate.write({"R.rdl": report(dataset("Main", query, {"Year": FIELDS["Year"]}), OLAP)}).harvest()
    assert into_report(estate) == {"Ship Date.Calendar Year -> Main.Year"}
    estate.write(CUBE).harvest()
    assert into_report(estate) == {"Date.Year -> Main.Year"}
    estate.write({"Olap/Date.dim": CUBE["Olap/Date.dim"].replace("Calendar Year", "Renamed")}).harvest()
    assert "unknown-column" in codes(estate)


def test_the_fields_of_an_unreadable_query_still_have_sources(estate):
    estate.write(CUBE | {"R.rdl": report(dataset("Main", "SELECT {", {"Revenue": FIELDS["Revenue"]}), OLAP)}).harvest()
    assert (into_report(estate), codes(estate)) == ({"Sales.Revenue -> Main.Revenue"}, ["unreadable-mdx"])


@pytest.mark.parametrize(
    ("query", "total", "title"),
    [
        (
            "SELECT [Measures].[Total] ON 0, [Brand].[Title].[Title] ON 1 FROM [Model]",
            "[Measures].[Total]",
            "[Brand].[Title].[Title]",
        ),
        (
            "WITH MEASURE 'Brand'[Twice] = 2 * [Total] SELECT Measures.Twice ON 0, Brand.Title.Title ON 1 FROM Model",
            "[Measures].[Twice]",
            "[Brand].[Title].[Title]",
        ),
        ("EVALUATE SUMMARIZECOLUMNS('Brand'[Title], \"T\", [Total])", "[T]", "Brand[Title]"),
    ],
)
def test_mdx_and_dax_over_a_tabular_model(estate, query, total, title):
    table = {"name": "Brand", "columns": [{"name": "Title"}], "measures": [{"name": "Total", "expression": "1"}]}
    model = json.dumps({"name": "Olap", "compatibilityLevel": 1500, "model": {"tables": [table]}})
    columns = {"Total": described("Measure", total), "Title": described("Level", title)}
    estate.write({"Olap/Model.bim": model, "R.rdl": report(dataset("Main", query, columns), OLAP)}).harvest()
    assert into_report(estate) == {"Brand.Total -> Main.Total", "Brand.Title -> Main.Title"}


def test_columns_that_members_head_hold_the_querys_measure(estate):
    query = "SELECT [Order Date].[Year].Members ON 0, [Item].[Brand].Children ON 1 FROM Sales WHERE Measures.Cost"
    columns = {"Plain": "[Order Date].[Year].&[2020]", "Crossed": "[Order Date].[Year].&[2020].[Measures].[Lines]"}
    estate.write(CUBE | {"R.rdl": report(dataset("Main", query, columns), OLAP)}).harvest()
    assert into_report(estate) == {"Sales.Cost -> Main.Plain", "Sales.Lines -> Main.Crossed"}


def test_dax_over_a_cube_reaches_its_attributes_and_measures(estate):
    query = """EVALUATE SUMMARIZECOLUMNS('Ship Date'[Year], 'Item'[Item.Key0],
        FILTER(VALUES('Item'[Brand]), 'Item'[Brand] = @Brand), "Net", [Revenue], "Spent", 'Facts'[Cost])"""
    columns = {"Year": "Ship Date[Year]", "Key": "Item[Item.Key0]", "Net": "[Net]", "Spent": "[Spent]"}
    source = embedded("Data Source=olap01;Initial Catalog=Olap;Cube=Sales", "OLEDB-MD")
    another = {"Olap/A.cube": cube(name="Another").replace("Cube 1", "Cube 2")}
    estate.write(CUBE | another | {"R.rdl": report(dataset("Main", query, columns), source)}).harvest()
    assert into_report(estate) == {
        "Date.Year -> Main.Year",
        "Item.Item -> Main.Key",
        "Sales.Revenue -> Main.Net",
        "Sales.Cost -> Main.Spent",
    }
    assert "Item.Brand" in sources(estate, "Main", "filter")
    assert codes(estate) == []


def test_a_parameters_level_is_marked_as_having_no_source(estate):
    query = """WITH MEMBER Measures.Depth AS [Item].[Brand].CURRENTMEMBER.LEVEL.ORDINAL
    SELECT {Measures.Depth, Measures.Cost} ON 0, [Item].[Brand].ALLMEMBERS ON 1 FROM Sales"""
    columns = {name: described("Measure", f"[Measures].[{name}]") for name in ("Depth", "Cost")} | {"Now": "=Now()"}
    estate.write({"R.rdl": report(dataset("Main", query, columns), OLAP)}).harvest()
    with estate.snapshot() as snapshot:
        assert {node.column for node in snapshot.nodes().values() if "filled" in node.attributes} == {"Depth", "Now"}


@pytest.mark.parametrize("opener", ["[", "/* "])
def test_names_and_comments_that_are_never_closed_are_a_gap(estate, opener):
    query = "SELECT " + opener * 50_000
    estate.write({"R.rdl": report(dataset("Main", query, {"Revenue": FIELDS["Revenue"]}), OLAP)}).harvest()
    assert codes(estate) == ["unreadable-mdx"]
