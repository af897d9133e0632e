"""Reports of an application, which a typed dataset fills."""

import pytest

from tests.ssas.samples import WAREHOUSE, codes
from tests.ssrs.samples import DW, dataset, embedded, report

SCHEMA = """<schema><annotation><appinfo><DataSource>
<Connections><Connection Name="Shop (Settings)" AppSettingsPropertyName="Shop" Provider="System.Data.SqlClient"/>
</Connections><Tables><TableAdapter Name="Brands">
  <MainSource><DbSource ConnectionRef="Shop (Settings)" FillMethodName="Fill"><SelectCommand>
    <DbCommand CommandType="Text"><CommandText>SELECT Title FROM dbo.Brand</CommandText></DbCommand>
  </SelectCommand></DbSource></MainSource>
  <Mappings><Mapping SourceColumn="Title" DataSetColumn="Label"/></Mappings>
  <Sources><DbSource ConnectionRef="Shop (Settings)" FillMethodName="FillColours"><SelectCommand>
    <DbCommand CommandType="StoredProcedure"><CommandText>dbo.List colours</CommandText></DbCommand>
  </SelectCommand></DbSource></Sources>
</TableAdapter></Tables></DataSource></appinfo></annotation></schema>"""
SETTINGS = f"""<configuration><connectionStrings>
<add name="App.Properties.Settings.Shop" connectionString="{DW};Password=app-Pw-9"/>
</connectionStrings></configuration>"""
PROCEDURE = "GO\nCREATE PROCEDURE dbo.[List colours] AS SELECT Colour AS Title FROM dbo.Item"


def harvest(estate, table, method):
    info = rf"""<rd:DataSetInfo><rd:SchemaPath>C:\Users\dev\App\Data\Shop.xsd</rd:SchemaPath>
    <rd:TableName>{table}</rd:TableName><rd:TableAdapterFillMethod>{method}</rd:TableAdapterFillMethod></rd:DataSetInfo>"""
    local = dataset("Main", "/* Local Query */", {"Label": "Label"}, more=info)
    files = {
        "App/Reports/R.rdlc": report(local, embedded("/* Local Connection */", "System.Data.DataSet")),
        "App/Data/Shop.xsd": SCHEMA,
        "App/App.config": SETTINGS,
        "Another/Shop.xsd": SCHEMA.replace("Title FROM", "BrandKey AS Title FROM"),
    }
    estate.write(files | {"dw.sql": WAREHOUSE + PROCEDURE}).harvest()


@pytest.mark.parametrize(("method", "source"), [("Fill", "Brand.Title"), ("FillColours", "Item.Colour")])
def test_fields_come_from_the_table_adapter_as_a_guess(estate, method, source):
    harvest(estate, "Brands", method)
    assert estate.flows(parts=("database", "object", "column")) == {f"Dw.{source} -> Reports.Main.Label"}
    assert ({row["confidence"] for row in estate.mappings()}, codes(estate)) == ({"guessed"}, [])
    assert b"app-Pw-9" not in estate.stored_bytes()


def test_a_table_with_no_adapter_is_a_gap(estate):
    harvest(estate, "Filled in code", "")
    assert (estate.flows(), codes(estate)) == (set(), ["no-query"])
