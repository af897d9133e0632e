"""The instances that touch tables and files: sources, qualifiers, lookups, procedures and targets."""

import re

from gleanline.harvesters.powercenter.instances import Instance, Port, Ports
from gleanline.plugins import Connection, Field, Pick, Ref
from gleanline.plugins.databases import file_at, table_in
from gleanline.plugins.flows import Stream
from gleanline.plugins.passing import guess_results

FILES = ("Flat File", "VSAM", "XML", "PWX_SEQ_NRDB2", "PWX_VSAM_NRDB2")
_SCRIPT_MODE = "1"
_NAME = re.compile(r"[\w$#@]+")


def source(instance: Instance) -> Ports:
    """A file is read here. A table is read by its qualifier, which has the connection."""
    if not _is_file(instance):
        return {}
    name = instance.setting("source filename", "file name override") or instance.definition.get("NAME", "")
    stream = instance.step.read(_file(instance.setting("source file directory"), name))
    return {key: stream.pick(column) for key, column in _columns(instance).items() if key in instance.connected}


def qualifier(instance: Instance) -> Ports:
    tables = [found for found in instance.sources if not _is_file(found)]
    if not tables:
        return instance.give([Field(port.name, instance.picks(port.name)) for port in instance.ports])
    instance.home = tables[0].home
    instance.product = tables[0].definition.get("DATABASETYPE", instance.product)
    connection = instance.connection()
    _run_around(instance, connection)
    ports = [port for port in instance.ports if port.key in instance.connected]
    if sql := instance.setting("sql query"):  # its columns go to the connected ports, in order
        stream = instance.step.query(sql, connection)
        return instance.give([Field(p.name, stream.at(at, p.name)) for at, p in enumerate(ports)], also=[stream])
    return _generated_query(instance, tables, ports, connection)


def _generated_query(instance: Instance, tables: list[Instance], ports: list[Port], connection: Connection) -> Ports:
    """With no SQL of its own, a qualifier selects the source column that is wired to each port."""
    sources = {found.element.get("NAME", ""): found for found in tables}
    refs = {name: _table(found, connection, "source table name", "owner name") for name, found in sources.items()}
    streams = {name: instance.step.read(ref) for name, ref in refs.items()}
    spellings = {name: _columns(found) for name, found in sources.items()}
    fields = []
    for port in ports:
        name, column = instance.wiring.get(port.key, ("", ""))
        if name in streams:
            fields.append(Field(port.name, [streams[name].pick(spellings[name].get(column, column))]))
    is_distinct = instance.setting("select distinct") == "YES"
    filters = [pick for field in fields for pick in field.sources] if is_distinct else []
    return instance.give(fields, filters, [*streams.values(), *_conditions(instance, list(refs.values()), connection)])


def _conditions(instance: Instance, tables: list[Ref], connection: Connection) -> list[Stream]:
    """Rows that carry the filters of a qualifier's join and source filter."""
    join, wanted = instance.setting("user defined join"), instance.setting("source filter")
    outer = re.search(r"\{(?:\s*oj\b)?(.*\bjoin\b.*)\}", join, re.IGNORECASE | re.DOTALL)
    listed = outer[1] if outer else ", ".join(_spelled(table) for table in tables)
    conditions = [join.replace(outer[0], "") if outer else join, wanted]
    conditions = [re.sub(r"(?is)^\s*(where|and)\b|\border\s+by\b.*", "", text).strip() for text in conditions]
    where = " AND ".join(f"({condition}\n)" for condition in conditions if condition)
    if not (where or outer):
        return []
    return [instance.step.query(f"SELECT 1 FROM {listed}" + (f" WHERE {where}" if where else ""), connection)]


def lookup(instance: Instance) -> Ports:
    columns, stream = instance.looked_up, _lookup_rows(instance)
    # An override's columns go by name where they have the ports' names.
    found = {
        port.key: [stream.pick(port.name)] if stream.lists(port.name) else stream.at(at, port.name)
        for at, port in enumerate(columns)
    }
    keys: list[Pick] = []
    for name in _NAME.findall(instance.setting("lookup condition")):
        keys += found.get(name.casefold()) or instance.picks(name)
    fields = {
        # A dynamic cache also hands on the values that its associated ports put in.
        port.key: Field(port.name, found[port.key] + instance.picks(port.element.get("REF_FIELD", "")), keys)
        for port in columns
    }
    for port in columns:
        if "RETURN" in port.type:
            instance.lookups[instance.element.get("NAME", "").casefold()] = fields[port.key]
    flags = [Field(port.name, [], keys) for port in instance.ports if "DYN" in port.type]
    return instance.give([*instance.passed(), *fields.values(), *flags])


def _lookup_rows(instance: Instance) -> Stream:
    name = instance.setting("lookup table name")
    if instance.setting("source type") == "Flat File":
        name = instance.setting("lookup source filename") or name or instance.step.name
        return instance.step.read(_file(instance.setting("lookup source file directory"), name))
    connection = instance.connection()
    if sql := instance.setting("lookup sql override"):
        return instance.step.query(sql, connection)
    table = table_in(connection, name)
    if condition := instance.setting("lookup source filter"):
        quote = "`" if connection.dialect == "mysql" else '"'
        listed = ", ".join(f"{quote}{port.name}{quote}" for port in instance.looked_up)
        return instance.step.query(f"SELECT {listed} FROM {_spelled(table)} WHERE {condition}", connection)
    return instance.step.read(table)


def procedure(instance: Instance) -> Ports:
    name = instance.setting("stored procedure name") or instance.definition.get("NAME", "")
    arguments = {port.name: instance.picks(port.name) for port in instance.ports if "INPUT" in port.type}
    instance.step.call(table_in(instance.connection(), name), arguments, named=False)
    returned = [port.name for port in instance.outputs]
    return instance.give(guess_results(instance.step, returned, arguments.values()))


def sql_transformation(instance: Instance) -> Ports:
    """Query mode: `?port?` binds a value and `~port~` is spliced into the text."""
    extensions = {found.get("NAME"): found.get("VALUE", "") for found in instance.definition.iter("METADATAEXTENSION")}
    sql = instance.setting("sql query") or extensions.get("SQL_Query", "")
    if not sql or extensions.get("SQL_Mode") == _SCRIPT_MODE:
        instance.step.gap("dynamic-sql", "it runs scripts that its rows name")
        return instance.give([Field(port.name) for port in instance.outputs])
    bound = [Field(f"@{name}", instance.picks(name)) for name in dict.fromkeys(re.findall(r"\?(\w+)\?", sql))]
    sql = re.sub(r"~(\w+)~", r"${\1}", re.sub(r"\?(\w+)\?", r"@\1", instance.session.parameters.fill(sql)))
    stream = instance.step.query(sql, instance.connection(), bound)
    passed = {p.key: instance.picks(p.key.removesuffix("_output")) if _passes(p) else [] for p in instance.outputs}
    results = [p for p in instance.outputs if not _passes(p) and p.key not in ("sqlerror", "numrowsaffected")]
    passed |= {port.key: stream.at(at, port.name) for at, port in enumerate(results)}
    return instance.give([Field(port.name, passed[port.key]) for port in instance.outputs])


def _passes(port: Port) -> bool:
    """Whether a SQL transformation hands an input on by this port. A result may be named like an input."""
    return port.key.endswith("_output") or "INPUT" in port.type


def target(instance: Instance) -> Ports:
    columns = _columns(instance)
    fields = [Field(columns.get(key, key), [pick]) for key, pick in instance.arriving.items()]
    if _is_file(instance):
        name = instance.setting("output filename", "file name override") or instance.definition.get("NAME", "")
        ref = _file(instance.setting("output file directory"), name)
    else:
        connection = instance.connection()
        ref = _table(instance, connection, "target table name", "table name prefix")
        _run_around(instance, connection)
        if override := instance.setting("update override"):
            bound = [Field(f"@{field.name}", field.sources) for field in fields]
            instance.step.query(re.sub(r"(?i):TU\.", "@", override), connection, bound)
            if instance.session.settings.get("treat source rows as") == "Update":
                return {}
    instance.step.write(ref, instance.step.make(instance.inputs, fields))
    return {}


def _run_around(instance: Instance, connection: Connection) -> None:
    for name in ("pre sql", "post sql"):
        if sql := instance.setting(name):
            instance.step.query(sql.replace("\\;", ";"), connection)


def _is_file(instance: Instance) -> bool:
    named = "source filename" in instance.settings or "output filename" in instance.settings
    return named or instance.definition.get("DATABASETYPE") in FILES


def _columns(instance: Instance) -> dict[str, str]:
    names = (found.get("NAME", "") for found in instance.definition.iter("SOURCEFIELD", "TARGETFIELD"))
    return {name.casefold(): name for name in names}


def _table(instance: Instance, connection: Connection, name: str, owner: str) -> Ref:
    # The owner in a definition only says where it was imported from: generated SQL leaves it out.
    return table_in(connection, instance.setting(name) or instance.definition.get("NAME", ""), instance.setting(owner))


def _file(folder: str, name: str) -> Ref:
    return file_at(f"{folder}/{name}" if folder and not re.search(r"[\\/]", name) else name)


def _spelled(table: Ref) -> str:
    return f"{table.schema}.{table.name}" if table.schema else table.name
