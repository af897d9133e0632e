"""Subreports and drill-through."""

import pytest

from tests.ssas.samples import WAREHOUSE, codes
from tests.ssrs.samples import dataset, opening, report, taking

BRANDS = dataset("Brands", "SELECT BrandKey, Title FROM Brand", {"Key": "BrandKey", "Title": "Title"})


def between_reports(estate):
    rows = (row for row in estate.mappings() if row["source_kind"] == "report")
    return {(row["flow"], row["source_column"], row["target_schema"], row["target_object"]) for row in rows}


@pytest.mark.parametrize("kind", ["Subreport", "Drillthrough"])
def test_a_passed_field_filters_the_datasets_that_take_it(estate, kind):
    detail = report(taking("Lines", "Brand") + taking("Others", "Year"))
    cover = report(BRANDS, more=opening(kind, "Detail", Brand="=Fields!Key.Value", Year="2020"))
    estate.write({"dw.sql": WAREHOUSE, "Cover.rdl": cover, "Detail.rdl": detail}).harvest()
    assert between_reports(estate) == {("filter", "Key", "Detail", "Lines")}
    assert ("Lines", "Cost") in {(row["object"], row["column"]) for row in estate.rows("impact", "Brand.BrandKey")}
    estate.write({"Detail.rdl": report(taking("Lines", "Year") + taking("Others", "Brand"))}).harvest()
    assert between_reports(estate) == {("filter", "Key", "Detail", "Others")}


def test_a_value_is_followed_through_defaults_further_reports_and_cycles(estate):
    derived = """<ReportParameters><ReportParameter Name="Code"><DefaultValue><Values>
        <Value>="B" + Parameters!Brand.Value</Value></Values></DefaultValue></ReportParameter></ReportParameters>"""
    files = {
        "Cover.rdl": report(BRANDS, more=opening("Subreport", "/Parts/Middle", Brand="=Fields!Title.Value")),
        "Parts/Middle.rdl": report("", more=derived + opening("Subreport", "Inner", Id="=Parameters!Code.Value")),
        "Parts/Inner.rdl": report(
            taking("Lines", "Id"), more=opening("Drillthrough", "Middle", Brand="=Parameters!Id.Value")
        ),
    }
    estate.write(files).harvest()
    assert between_reports(estate) == {("filter", "Title", "Inner", "Lines")}


def test_passing_a_field_to_a_report_that_is_missing_is_a_gap(estate):
    estate.write({"Cover.rdl": report(BRANDS, more=opening("Subreport", "Gone", Brand="=Fields!Key.Value"))}).harvest()
    assert codes(estate) == ["missing-report"]
