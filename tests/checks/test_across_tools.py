"""Changes to the example estate, which runs from tables through packages to a cube, a model and reports."""

from tests.checks.checkout import found
from tests.ssis.packages import database, destination, flow, package, table, transform


def test_nothing_changed_and_nothing_is_broken(example):
    assert example.check() == []
    assert found(example.inspect()) == set()


def test_a_dropped_source_column_reaches_measures_and_reports(example):
    rows = example.edit("shop/Tables/Product.sql", "UnitCost", "Cost").check()
    assert "removed GetSales" in found(rows)
    affected = [row for row in rows if row["rule"] == "affected"]
    assert {row["kind"] for row in affected} == {"cube", "model", "report"}
    (margin,) = [row for row in affected if row["column"] == "Margin" and row["schema"] == "Monthly Sales"]
    assert margin["route"][:4] == [
        "catalog.Product.UnitCost",
        "stage.Sale.CostAmount",
        "dw.FactSale.CostAmount",
        "mart.MonthlySales.Margin",
    ]


def test_a_package_misses_a_result_column(example):
    rows = example.edit("shop/Procedures/GetSales.sql", "AS CostAmount", "AS Cost").check()
    (row,) = [row for row in rows if row["severity"] == "breaking"]
    assert (row["kind"], row["object"], row["route"][0]) == ("task", "Stage sales", "export.GetSales")


def test_cached_types_no_longer_fit(example):
    assert "metadata Stage sales" in found(example.suppose("ALTER TABLE stage.Sale ALTER COLUMN Quantity nvarchar(40)"))
    example.edit("warehouse/Tables/FactSale.sql", "Quantity int", "Quantity bigint")
    (row,) = [row for row in example.check() if (row["severity"], row["rule"]) == ("breaking", "metadata")]
    assert (row["kind"], row["cause_location"]) == ("cube", "warehouse/Tables/FactSale.sql:6")
    assert found(example.inspect(), "warning") == {"metadata Sales"}


def test_a_readers_drift_does_not_hide_truncation(example):
    rows = example.suppose("ALTER TABLE sales.OrderLine ALTER COLUMN Quantity smallint NOT NULL")
    assert found(rows, "warning") == {"metadata Stage sales", "type OrderLine.Quantity"}


def test_a_package_does_not_fill_a_new_required_column(example):
    example.edit("warehouse/Staging/Sale.sql", "Quantity int", "Tax money NOT NULL, Quantity int")
    assert found(example.check()) == {"not-null Stage sales"}


def test_a_renamed_measure_breaks_its_calculation_and_its_report(example):
    rows = example.edit("cube/Sales.cube", "<Name>Net Sales<", "<Name>Revenue<").check()
    assert {row["kind"] for row in rows if (row["severity"], row["rule"]) == ("breaking", "removed")} == {
        "cube",
        "report",
    }


def test_a_renamed_attribute_breaks_a_report(example):
    rows = example.edit("cube/Customer.dim", "<Name>Country<", "<Name>Nation<").check()
    assert {row["schema"] for row in rows if row["severity"] == "breaking"} == {"Sales by Country"}


def test_a_renamed_model_measure_breaks_those_that_name_it(example):
    table = "model/Sales Analysis.SemanticModel/definition/tables/Sales.tmdl"
    assert "removed Sales" in found(example.edit(table, "measure 'Total Sales'", "measure 'Sum'").check())


def test_changed_logic_lists_only_the_numbers_that_move(example):
    rows = example.edit("shop/Procedures/GetSales.sql", "* p.UnitCost", "* p.UnitCost * 1.1").check()
    assert found(rows, None) == {"logic GetSales"} == found(rows, "warning")
    assert rows[0]["location"] == "shop/Procedures/GetSales.sql:10"
    moved = found(rows, "warning", "affected")
    assert {"affected Sales.Cost of Sales", "affected Sales.Gross Margin", "affected Sales.Profit Margin"} <= moved
    assert "affected Sales.Net Sales" not in moved
    rows = example.edit("shop/Procedures/GetSales.sql", "N'Shipped'", "N'Paid'").check()
    assert "affected Sales.Net Sales" in found(rows, "warning", "affected")


def test_a_column_that_only_filters_puts_whole_objects_at_risk(example):
    rows = example.suppose("ALTER TABLE sales.Orders DROP COLUMN Status")
    (cube,) = [row for row in rows if (row["rule"], row["kind"]) == ("affected", "cube")]
    assert (cube["column"], cube["route"][0]) == ("", "sales.Orders.Status")


def test_a_changed_measure_moves_those_built_on_it(example):
    table = "model/Sales Analysis.SemanticModel/definition/tables/Sales.tmdl"
    rows = example.edit(table, "SUM(Sales[Net Amount])", "SUM(Sales[Net Amount]) / 1000").check()
    assert found(rows, None) == {"logic Sales.Total Sales"}
    assert "affected Sales.Profit Margin" in found(rows, "warning", "affected")


def test_sensitive_data_reaches_a_report(example):
    label = "ADD SENSITIVITY CLASSIFICATION TO catalog.Product.UnitCost WITH (LABEL = 'Confidential')"
    example.write({"shop/Labels.sql": label})
    leaks = found(example.check(), "warning")
    assert any(leak.startswith("sensitive") and leak.endswith(".Margin") for leak in leaks)
    settings = (example.folder / "gleanline.toml").read_text()
    assert found(example.configure(f'{settings}\n[check.allowed]\nreport = "General"').inspect()) == leaks
    assert example.configure(f'{settings}\n[check.allowed]\nreport = "Confidential"').check() == []


def test_a_column_that_one_package_stamps_is_still_required_of_another_writer(repo):
    audit = transform("Audit", "Lineage", "Orders", outputs={"At": {"LineageItemSelected": 4}})
    copy = flow("Copy", table("Orders", "Id"), audit, destination("Out", "Audit", {"Audit.At": "At"}))
    repo.commit(
        {
            "Load.dtsx": package(database("Shop"), database("Dw"), copy),
            "out.sql": "USE Dw\nGO\nCREATE TABLE dbo.Out (Id int, At datetime NULL)",
            "seed.sql": "USE Dw\nGO\nCREATE PROCEDURE dbo.Seed AS INSERT dbo.Out (Id) VALUES (0)",
        }
    )
    assert found(repo.edit("out.sql", "datetime NULL", "datetime NOT NULL").check()) == {"not-null Seed"}
