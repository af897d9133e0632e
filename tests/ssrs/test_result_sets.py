from tests.ssas.samples import WAREHOUSE, codes
from tests.ssrs.samples import dataset, report


def test_a_field_that_only_a_later_result_set_has_is_a_gap_and_a_guess(estate):
    query = "SELECT Yr FROM Calendar; SELECT Cost, DateKey AS Yr FROM Sale"
    estate.write({"dw.sql": WAREHOUSE, "R.rdl": report(dataset("Main", query, {"Yr": "Yr", "Cost": "Cost"}))}).harvest()
    found = {(row["source_object"], row["target_column"], row["confidence"]) for row in estate.mappings()}
    assert found == {("Calendar", "Yr", "exact"), ("Sale", "Cost", "guessed")}
    assert codes(estate) == ["unknown-column"]
