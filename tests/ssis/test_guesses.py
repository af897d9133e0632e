"""Scripts, and the components of other vendors."""

import pytest

from gleanline.harvesters.ssis import dataflow
from gleanline.harvesters.ssis.flow import ComponentRule, Made
from tests.ssis.packages import destination, flow, manager, source, sql, table, task, then, transform, variable
from tests.ssis.stored import filters, gaps, shown

ORDERS = table("Orders", "Id Price Code")
SCRIPT = {"kind": "ManagedComponentHost", "UserComponentTypeName": "Microsoft.ScriptComponentHost"}
CRM = manager("Crm", "Host=crm.example", "ACME")


def confidence(estate):
    rows = [row for row in estate.mappings() if row["flow"] == "value"]
    return {(row["source_column"], row["target_column"], row["confidence"]) for row in rows}


def custom(kind, **properties):
    inputs = {"Orders.Price": {}, "Orders.Code": {}}
    step = transform("Step", "ManagedComponentHost", "Orders", inputs, {"Net": {}}, **properties)
    step.properties["UserComponentTypeName"] = kind
    return flow("Copy", ORDERS, step, destination("Out", "Step", {"Orders.Id": "Id", "Step.Net": "Net"}))


def test_a_script_passes_columns_exactly_and_guesses_from_its_code(load):
    code = "main.cs\n// Row.Net = Row.Code;\nvar gross = Row.Price;\nRow.Net = gross * 0.8m;"
    estate = load(custom("Microsoft.ScriptComponentHost", SourceCode=code))
    assert confidence(estate) == {("Id", "Id", "exact"), ("Price", "Net", "guessed")}
    assert gaps(estate) == ["opaque-script"]


def test_a_vendors_component_is_guessed(load):
    estate = load(custom("Acme.Sort, Acme.Components, Version=1.0"))
    assert confidence(estate) == {("Id", "Id", "exact"), ("Price", "Net", "guessed"), ("Code", "Net", "guessed")}
    assert gaps(estate) == ["unknown-component"]


def test_a_plugin_gives_a_vendors_component_its_rule(load, monkeypatch):
    def follow(stage):
        for port in stage.outputs:
            stage.emit(port, [Made(port.columns[0], stage.value(stage.inputs[0]))])

    monkeypatch.setattr(dataflow, "extensions", {"ssis.components": [ComponentRule("Acme.Net", follow)]}.get)
    estate = load(custom("Acme.Net, Acme.Components, Version=1.0"))
    assert confidence(estate) == {("Id", "Id", "exact"), ("Price", "Net", "exact")}
    assert gaps(estate) == []


def test_a_vendors_column_that_lists_its_inputs_comes_from_those(load):
    inputs = {"Orders.Id": {}, "Orders.Price": {}, "Orders.Code": {}}
    new = {"Hash": {"InputColumnLineageIDs": "<Orders.Price>,<Orders.Code>"}}
    step = transform("Step", "Acme.Hash", "Orders", inputs, new)
    estate = load(flow("Copy", ORDERS, step, destination("Out", "Step", {"Step.Hash": "Hash"})))
    assert confidence(estate) == {("Price", "Hash", "guessed"), ("Code", "Hash", "guessed")}


@pytest.mark.parametrize(
    ("properties", "read"),
    [
        ({"SelectStatement": "SELECT Title AS Name FROM Account"}, "Account.Title"),
        ({"DesignObject": "Wrong", "Source Object": "Account"}, "Account.Name"),
        ({"IsList": "false", "SiteListName": "Teams"}, "Teams.Name"),
        ({"LogFilePath": r"C:\log.txt", "LocalFilePath": r"C:\in\teams.json"}, "teams.json.Name"),
    ],
)
def test_a_vendors_source_and_destination_are_found_by_their_properties(load, properties, read):
    given = source("In", "Name", "Acme.Source", "Crm", **properties)
    taken = destination("Out", "In", {"In.Name": "Label"}, "Acme.Destination", "Crm", **{"Acme Object": "Contact"})
    estate = load(CRM, flow("Copy", given, taken))
    assert estate.flows() == {f"{read} -> Contact.Label"}
    assert {row["confidence"] for row in estate.mappings()} == {"guessed"}


def test_a_vendors_lookup_copies_from_its_object(load):
    named = {"Lookup Object": "Account"}
    step = transform("Find", "Acme.Lookup", "Orders", {"Orders.Code": {}}, {"Key": {}}, connection="Crm", **named)
    estate = load(CRM, flow("Copy", ORDERS, step, destination("Out", "Find", {"Find.Key": "Key"})))
    assert estate.flows() == {"Account.Key -> Out.Key"}
    assert filters(estate) == {"Orders.Code -> Out"}


def test_a_script_source_gives_its_constants_and_the_columns_of_its_query(load):
    code = """main.cs
        var command = new SqlCommand(@"SELECT Id FROM Orders", connection);
        Output0Buffer.Id = reader.GetInt32(0);
        Output0Buffer.Origin = "shop";
        """
    script = source("In", "Id Origin", SourceCode=code, **SCRIPT)
    estate = load(flow("Copy", script, destination("Out", "In", {"In.Id": "Id", "In.Origin": "Origin"})))
    assert confidence(estate) == {("Id", "Id", "guessed")}
    assert shown(estate, "Out.Origin")["filled"] == "constants in the script In"
    assert gaps(estate) == ["opaque-script"]


def test_whole_statements_in_a_script_task_are_traced(load):
    code = """var connection = Dts.Connections["Dw"].AcquireConnection(null);
        // Run("INSERT Old (Id) SELECT Id FROM Sale");
        Run("INSERT Copy (Id) SELECT Id FROM Sale");
        Run("INSERT Part (Id) SELECT Id FROM Sale" + year);
        Log("Update the rows from today");"""
    item = ("ProjectItem", {"Name": "ScriptMain.cs"}, ("Text", code))
    estate = load(task("Script", "Microsoft.ScriptTask", ("ScriptProject", {}, item)))
    assert estate.flows() == {"Sale.Id -> Copy.Id"}
    assert gaps(estate) == ["opaque-script"]


def test_a_variable_that_an_unknown_task_fills_is_not_taken_for_fixed(load):
    watch = task("Watch", "Acme.Watcher", ("Watcher", {"OutputVariableName": "User::Table"}))
    copy = sql("Copy", "", expressions={"SqlStatementSource": '"INSERT T (Id) SELECT Id FROM " + @[User::Table]'})
    estate = load(variable("Table", "Sale"), watch, copy, then("Watch", "Copy"))
    assert gaps(estate) == ["design-time-value", "unknown-task"]
