"""The way from a server, a workspace, a folder or a workbook to a table: by a key, or by filtering what it lists."""

import re
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from gleanline.harvesters.tabular.powerquery.connectors import DATAFLOW_SCHEMA
from gleanline.harvesters.tabular.powerquery.run import Run
from gleanline.harvesters.tabular.powerquery.storage import address
from gleanline.harvesters.tabular.powerquery.values import (
    UNKNOWN,
    Criteria,
    Place,
    Rest,
    Scalar,
    Table,
    Value,
    either,
    text,
    uniform,
    unset_parameter,
)
from gleanline.plugins import Connection, Pick

# The fields of a listing that lead on, and those that name what it lists.
_LEADING = ("Data", "Content", "Items", "Objects", "Object Categories")
_NAMING = ("Item", "Name", "Id", "Title", "entity", "EntitySetName", "Category", "name")
_IN_WORKSPACE = """dataflowId dataflowName datapoolId datamartId lakehouseId lakehouseName warehouseId warehouseName
    sqlId displayName""".split()


def navigate(run: Run, place: Place, key: Value) -> Value:
    """`place{key}`: the record whose Data or Content leads on."""
    fields = key.columns if isinstance(key, Table) else {}
    # A parameter without a value stands for a database, a folder or a file of its own name.
    found = _inside(run, place, {name: text(value) or unset_parameter(value) for name, value in fields.items()})
    return uniform(UNKNOWN).having(dict.fromkeys(_LEADING, found))


def select_members(run: Run, place: Place, condition: Value) -> Value:
    """Filter what a place lists. Members that the condition names are followed; otherwise the place is narrowed."""
    listing = Table(rest=Rest(lambda name: Scalar(listed=name), lambda _: UNKNOWN))
    outcome = run.call(condition, listing)
    choices = outcome.allows if isinstance(outcome, Scalar) else ()
    exact = [{key: wanted for key, wanted in criteria.items() if "*" not in wanted} for criteria in choices]
    if exact and all(_name(keys) or keys.keys() & _IN_WORKSPACE for keys in exact):
        return either([uniform(UNKNOWN).having(dict.fromkeys(_LEADING, _inside(run, place, keys))) for keys in exact])
    if len(choices) != 1:
        return place
    if place.kind == "folder":
        return _narrowed_folder(place, choices[0])
    return replace(place, path=exact[0]["Schema"]) if place.kind == "database" and "Schema" in exact[0] else place


def _narrowed_folder(place: Place, criteria: Criteria) -> Place:
    pattern = criteria.get("Name", place.pattern)
    if pattern.endswith("*"):
        pattern += criteria.get("Extension", "").lstrip("*")
    folder = criteria.get("Folder Path", "").rstrip("*")
    return replace(place, path=address(folder).strip("*") or place.path, pattern=pattern)


def _name(keys: dict[str, str]) -> str:
    return next((keys[key] for key in _NAMING if keys.get(key)), "")


def _inside(run: Run, place: Place, keys: dict[str, str]) -> Value:
    name = _name(keys)
    match place.kind:
        case "workspace":
            item = next((keys[key] or "unknown" for key in _IN_WORKSPACE if key in keys), "")
            return Place("database", replace_fields(place.connection, database=item)) if item else place
        case "server":
            return _in_server(run, place, keys)
        case "database" if place.connection.system == "olap":
            return replace(place, path=place.path or name)  # its cube, and not the perspective that comes after
        case "database":
            return _in_database(run, place, keys)
        case "folder":
            inner = f"{address(keys.get('Folder Path', '')) or place.path}\\{name or place.pattern}"
            return Place("file" if "." in name or not name else "folder", path=inner)
    return run.file(place.path, name)


def _in_server(run: Run, place: Place, keys: dict[str, str]) -> Value:
    if keys.keys() & {"Item", "Schema"} or keys.get("Kind", "Database") != "Database":
        return _in_database(run, place, keys)
    if not _name(keys):
        return _chosen_at_run_time(run)
    return Place("database", _in_catalog(place.connection, _name(keys)))


def _in_database(run: Run, place: Place, keys: dict[str, str]) -> Value:
    connection, name = _in_catalog(place.connection, keys.get("Catalog", "")), _name(keys)
    kind, schema = keys.get("Kind") or keys.get("ItemKind") or "", keys.get("Schema") or place.path
    if not keys.keys() & _NAMING and keys.keys() & {"Schema", "Domain"}:
        return Place("database", connection, schema)
    if not name:
        return _chosen_at_run_time(run)
    if kind == "Database":
        return Place("database", _in_catalog(connection, name))
    if kind == "Folder":  # the files of a lakehouse
        return Place("folder", path=f"{connection.database}\\{name}")
    if kind == "Schema" or (connection.dialect in ("oracle", "teradata") and not (kind or schema)):
        return Place("database", connection, name)
    if "entity" in keys:
        schema = DATAFLOW_SCHEMA
    elif not schema and "Item" not in keys and "." in name:
        schema, _, name = name.partition(".")
    return run.read_table(connection, schema, name)


def _in_catalog(connection: Connection, database: str) -> Connection:
    return replace_fields(connection, database=database, name="") if database else connection


def _chosen_at_run_time(run: Run) -> Table:
    run.gap("unknown-source", "the table that it navigates to is chosen at run time")
    return uniform(UNKNOWN)


def related_table(run: Run, connection: Connection, link: Pick) -> Table:
    """The table behind a column that Power Query shows for a foreign key: `dbo.Customer`, or `Date(ShipKey)`."""
    schema, _, name = re.sub(r"\(.*\)$", "", str(link.column)).rpartition(".")
    return run.read_table(connection, schema, name).mapped(run.guessed)
