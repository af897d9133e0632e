import json

import pytest

from tests.tabular.models import WAREHOUSE, bim, codes, navigate, table

ID, OTHER = "0a1b2c3d-0000-4000-8000-000000000001", "0a1b2c3d-0000-4000-8000-000000000002"
PLACES = ("database", "object", "column")
RENAMED = f'Table.RenameColumns({navigate("Sale")}, {{"Qty", "Units"}})'


def entity_of(dataflow, name):
    steps = ['Id="Workspaces"', 'workspaceId="w"', f'dataflowId="{dataflow}"', f'entity="{name}",version=""']
    return "PowerPlatform.Dataflows(null)" + "".join(f"{{[{step}]}}[Data]" for step in steps)


def export(name, queries, columns=("Units",), **more):
    document = "section Section1;\r\n" + "".join(f'shared #"{n}" = {query};\r\n' for n, query in queries.items())
    attributes = [{"name": column, "dataType": "int64"} for column in columns]
    entities = [{"$type": "LocalEntity", "name": n, "attributes": attributes} for n in queries]
    return json.dumps({"name": name, "pbi:mashup": {"document": document}, "entities": entities, **more})


def reader(dataflow=ID):
    return bim(table("T", ["Units"], entity_of(dataflow, "Sale")))


@pytest.mark.parametrize("stated", [{}, {"ppdf:dataflowId": ID}], ids=["by its entities", "by its id"])
def test_a_model_reaches_the_warehouse_through_a_dataflow(estate, stated):
    estate.write({"dw.sql": WAREHOUSE, "model.json": export("Staging", {"Sale": RENAMED}, **stated), "m.bim": reader()})
    estate.harvest()
    assert estate.flows(parts=PLACES) == {f"DW.Sale.Qty -> {ID}.Sale.Units", f"{ID}.Sale.Units -> Sales.T.Units"}
    assert codes(estate) == []


def test_a_linked_entity_leads_to_the_dataflow_that_it_is_taken_from(estate):
    files = {"a.json": export("Staging", {"Sale": RENAMED}), "b.json": export("Mart", {"Sale": entity_of(ID, "Sale")})}
    estate.write({"dw.sql": WAREHOUSE, "m.bim": reader(OTHER), **files}).harvest()
    assert estate.flows(parts=("database",)) == {f"DW -> {ID}", f"{ID} -> {OTHER}", f"{OTHER} -> Sales"}


def test_the_settings_say_which_dataflow_an_id_is(estate):
    estate.configure(f'[aliases.databases]\n"{ID}" = "Second"')
    exports = {f"{name}.json": export(name, {"Sale": RENAMED, name: RENAMED}) for name in ("First", "Second")}
    estate.write({"dw.sql": WAREHOUSE, "m.bim": reader(), **exports}).harvest()
    assert estate.flows(parts=("database",)) == {"DW -> First", "DW -> Second", "Second -> Sales"}


def test_a_computed_entity_is_drawn_from_the_stored_one(estate):
    estate.write({"model.json": export("Staging", {"Raw": RENAMED, "Big": "Table.SelectRows(Raw, each [Units] > 9)"})})
    estate.harvest()
    assert estate.flows() == {"Sale.Qty -> Raw.Units", "Raw.Units -> Big.Units"}


def test_an_unreadable_query_costs_its_own_entity(estate):
    estate.write({"dw.sql": WAREHOUSE, "model.json": export("Staging", {"Bad": "let a = in", "Good": RENAMED})})
    estate.harvest()
    assert estate.flows() == {"Sale.Qty -> Good.Units"}
    assert codes(estate) == ["unreadable-m"]


def test_an_export_that_is_cut_short_keeps_its_lineage(estate):
    whole = export("Staging", {"Sale": RENAMED})
    estate.write({"dw.sql": WAREHOUSE, "model.json": whole, "other.json": '{"name": "x"}'}).harvest()
    estate.write({"model.json": whole[:-20]}).harvest(failing=True)
    assert estate.flows() == {"Sale.Qty -> Sale.Units"}


def fabric(estate, mashup, **queries):
    metadata = json.dumps({"queriesMetadata": queries})
    files = {"Load.Dataflow/mashup.pq": mashup, "Load.Dataflow/queryMetadata.json": metadata}
    return estate.write({"dw.sql": WAREHOUSE, **files}).harvest()


def test_a_fabric_dataflow_writes_its_destination_by_its_mappings(estate):
    mappings = 'ColumnSettings = [Mappings = {[SourceColumnName = "Units", DestinationColumnName = "Id"]}]'
    mashup = f"""[StagingDefinition = [Kind = "FastCopy"]] section Section1;
        [DataDestinations = {{[Definition = [Kind = "Reference", QueryName = "To"], Settings = [{mappings}]]}}]
        shared Sales = {RENAMED};
        shared To = {navigate("OldSale").replace("[Data]", "?[Data]?")};"""
    fabric(estate, mashup, Sales={"loadEnabled": False}, To={"loadEnabled": False})
    assert estate.flows() == {"Sale.Qty -> OldSale.Id"}
    assert codes(estate) == []


def test_a_fabric_dataflow_stores_columns_that_its_query_never_lists(estate):
    mashup = f"""[DefaultOutputDestinationSettings = [DestinationDefinition = [QueryName = "Lake"]]] section Section1;
        shared Lake = Lakehouse.Contents(null){{[workspaceId = "w"]}}[Data]{{[lakehouseId = "Silver"]}}[Data];
        [BindToDefaultDestination = true]
        shared People = Table.RenameColumns(Table.RemoveColumns({navigate("Customer")}, "Id"), {{"City", "Town"}});"""
    fabric(estate, mashup, People={"queryName": "People"}, Lake={"loadEnabled": False})
    pairs = [("Name", "Name"), ("City", "Town")]
    expected = {f"DW.Customer.{a} -> {place}.People.{b}" for a, b in pairs for place in ("Load", "Silver")}
    assert estate.flows(parts=PLACES) == expected
