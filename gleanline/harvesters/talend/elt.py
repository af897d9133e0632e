"""ELT inputs and outputs, which name the tables of the statement that their map runs."""

import re

from gleanline.harvesters.talend.components import Component
from gleanline.harvesters.talend.tables import connection_of
from gleanline.plugins import Field, Ref
from gleanline.plugins.databases import table_in
from gleanline.plugins.flows import Stream


def _table(component: Component, name: str) -> Ref:
    """An input or output has no connection: the map that it is linked to has."""
    linked = (component.job.components.get(other) for other in component.linked)
    mapper = next((found for found in linked if found and re.fullmatch(r"tELT\w*Map", found.kind)), component)
    return table_in(connection_of(mapper), name, component.value("ELT_SCHEMA_NAME"))


def elt_input(component: Component) -> Stream:
    return component.step.read(_table(component, component.value("ELT_TABLE_NAME")))


def elt_output(component: Component) -> Stream:
    """One that names no table writes to that which its link is named after."""
    name = component.value("DIFFERENT_TABLE_NAME" if component.on("USE_DIFFERENT_TABLE") else "ELT_TABLE_NAME")
    action, names = component.raw("DATA_ACTION"), component.columns or list(component.rows.names)
    if action == "MERGE":
        updated = component.cells("SCHEMA_UPDATE", "SCHEMA_COLUMN", "UPDATE", enabled_by="USE_MERGE_UPDATE")
        inserted = component.cells("SCHEMA_INSERT", "SCHEMA_COLUMN", "INSERT", enabled_by="USE_MERGE_INSERT")
        names = list(dict.fromkeys(updated + inserted)) or names
    fields = [Field(column, component.picks([column])) for column in names if action != "DELETE"]
    table = _table(component, name or next(iter(component.inputs), ""))
    component.step.write(table, component.step.make([component.rows], fields), whole=action != "UPDATE")
    return component.rows
