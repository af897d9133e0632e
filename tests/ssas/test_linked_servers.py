"""Queries that SQL hands to Analysis Services."""

import pytest

from tests.ssas.samples import codes, project, sources

LINK = "EXEC sp_addlinkedserver @server = 'CUBES', @provider = 'MSOLAP', @datasrc = 'olap01', @catalog = 'Olap'\nGO\n"
MDX = """WITH MEMBER Measures.Margin AS [Measures].[Revenue] - [Measures].[Cost]
SELECT {[Measures].[Revenue], Measures.Margin} ON 0, [Ship Date].[Calendar].[Calendar Month].Members ON 1
FROM Sales WHERE [Item].[Colour].&[Red]"""


def harvest(estate, sql):
    estate.write(project() | {"uses.sql": f"USE Dw\nGO\n{sql}"}).harvest()


@pytest.mark.parametrize("link", [LINK, ""], ids=["defined", "undefined"])
def test_a_view_over_mdx_reaches_the_cube(estate, link):
    view = f"""CREATE VIEW dbo.Months AS SELECT "[Measures].[Margin]" AS Margin,
        [[Ship Date]].[Calendar]].[Calendar Year]].[MEMBER_CAPTION]]] AS Yr FROM OPENQUERY(CUBES, '{MDX}')"""
    harvest(estate, link + view)
    assert sources(estate, "Months.Margin") == {"Sales.Revenue", "Sales.Cost"}
    assert sources(estate, "Months.Yr") == {"Date.Year"}
    assert {"Item.Colour", "Date.Month"} <= sources(estate, "Months", "filter")
    assert codes(estate) == []


def test_the_result_is_written_by_position_also_from_dynamic_sql(estate):
    harvest(
        estate,
        f"""{LINK}CREATE TABLE dbo.Extract (Colour nvarchar(20), Cost money, Net money)\nGO
        CREATE PROCEDURE dbo.Pull @day nvarchar(8) AS
        EXEC ('INSERT dbo.Extract SELECT * FROM OPENQUERY(CUBES, ''SELECT {{Measures.Cost, Measures.Revenue}} ON 0,
            NON EMPTY [Item].[Colour].Children ON ROWS FROM Sales WHERE [Order Date].[Day].&[' + @day + ']'')')""",
    )
    assert {flow for flow in estate.flows() if "-> Extract" in flow} == {
        "Item.Colour -> Extract.Colour",
        "Sales.Cost -> Extract.Cost",
        "Sales.Revenue -> Extract.Net",
    }
    assert "Date.Day" in sources(estate, "Extract", "filter")


def test_openrowset_names_its_database(estate):
    rows = f"OPENROWSET('MSOLAP', 'Data Source=olap01;Initial Catalog=Olap', '{MDX}')"
    harvest(estate, f'CREATE VIEW dbo.Total AS SELECT "[Measures].[Revenue]" AS Net FROM {rows}')
    assert sources(estate, "Total.Net") == {"Sales.Revenue"}


def test_sql_on_a_linked_server_is_still_sql_in_whatever_dialect_it_is_valid(estate):
    query = "SELECT s.Net# AS Net FROM Lines s JOIN Heads h ON 1 = 1 WHERE h.Sold > CURRENT DATE - 3 MONTHS"
    harvest(estate, f"CREATE VIEW dbo.Recent AS SELECT Net FROM OPENQUERY(ERP, '{query}')")
    assert sources(estate, "Recent.Net") == {"Lines.Net#"}
    assert "sql-unparsed" not in codes(estate)
