"""Connection strings and dotted names, turned into references."""

import re
from pathlib import PureWindowsPath

from msgspec.structs import replace

from gleanline.plugins.facts import Connection, Ref
from gleanline.plugins.secrets import without_login
from gleanline.sql.ir import Name
from gleanline.sql.names import split_name

_PAIR = re.compile(r"""\s*([^=;]+?)\s*=\s*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|\{((?:[^}]|\}\})*)\}|([^;]*))""")
_SERVER_KEYS = ("data source", "server", "address", "addr", "network address", "host", "hostname", "sqlservername")
_DIALECTS = {
    "postgre|npgsql|greenplum|netezza|cockroach": "postgres",
    "mysql|maria|aurora|infobright": "mysql",
    r"oracle|\bora|msdaora": "oracle",
    "teradata|tdoledb": "teradata",
    "snowflake": "snowflake",
    "redshift": "redshift",
    "bigquery": "bigquery",
    "databricks|spark": "spark",
    "hive|impala": "hive",
    "sqlite": "sqlite",
    "duckdb": "duckdb",
    "db2|ibmda|as/?400": "db2",
    "ansi|h2|hsql|hypersonic|derby|informix|vertica|firebird|hana|ingres|lucid|monet|exasol": "ansi",
}


def dialect_of(product: str) -> str:
    """The SQL of a database product, by any name that contains the product's. The default is SQL Server's."""
    return next((dialect for marks, dialect in _DIALECTS.items() if re.search(marks, product, re.IGNORECASE)), "tsql")


def connection_pairs(text: str) -> dict[str, str]:
    """The keys of a connection string, in lower case, with their values. Credentials are among them."""
    return {match[1].casefold(): next(filter(None, match.groups()[1:]), "").strip() for match in _PAIR.finditer(text)}


def parse_connection(text: str, name: str = "", provider: str = "") -> Connection:
    """Read an OLE DB, ADO.NET or ODBC connection string. Only where it points is kept.

    >>> found = parse_connection("Data Source=dw01;Initial Catalog=Sales;Password=x")
    >>> found.server, found.database
    ('dw01', 'Sales')
    """
    pairs = connection_pairs(text)
    server = next((pairs[key] for key in _SERVER_KEYS if pairs.get(key)), "")
    database = pairs.get("initial catalog") or pairs.get("database") or pairs.get("catalog") or ""
    provider = f"{provider} {pairs.get('provider', '')} {pairs.get('driver', '')}".casefold()
    if "msolap" in provider:
        return Connection("olap", server, database, name)
    dialect = dialect_of(provider)
    if "microsoft.ace" in provider or "microsoft.jet" in provider or ("dbq" in pairs and dialect != "oracle"):
        return file_ref(server or pairs.get("dbq") or name).connection
    if dialect == "oracle" and not (database or pairs.get("dsn")):
        server, database = _oracle_service(server or pairs.get("dbq", ""))
    return Connection("sql", server, database, pairs.get("dsn") or name, dialect)


def _oracle_service(address: str) -> tuple[str, str]:
    """Oracle has no catalog: the service, or the alias that stands for it, is the database.

    >>> _oracle_service("ora01:1521/erp"), _oracle_service("(ADDRESS=(HOST=ora01))(SID = erp)"), _oracle_service("ERP")
    (('ora01', 'erp'), ('ora01', 'erp'), ('ERP', 'ERP'))
    """
    if described := {key.lower(): value for key, value in re.findall(r"\((\w+) *= *([^()\s]+) *\)", address)}:
        return described.get("host", ""), described.get("service_name") or described.get("sid", "")
    host, _, service = address.lstrip("/").partition("/")
    return host.partition(":")[0], (service or host).partition(":")[0]


def file_ref(path: str, sheet: str = "") -> Ref:
    """A data file, or one sheet of it, by a Windows or POSIX path or an address. A login in it is left out."""
    file = PureWindowsPath(without_login(path.strip()))
    folder = str(file.parent) if file.parent.parts else ""
    return Ref(Connection("file", folder, file.name), sheet.strip("'").removesuffix("$"), file.name, "file")


def table_ref(name: str, connection: Connection) -> Ref:
    """A table by a name of one to four parts, such as `[dbo].[Order Lines]`; on a workbook, a sheet."""
    parts = split_name(name)[-4:]
    server, database, schema, table = [""] * (4 - len(parts)) + parts
    return locate((server, database, schema, table), connection)


def locate(name: Name, connection: Connection, kind: str = "table") -> Ref:
    """What a name in SQL means on a connection."""
    server, database, schema, table = name
    if connection.system == "file":
        return Ref(connection, table.strip("'").partition("$")[0], connection.database, "file")
    if schema and not database and connection.dialect in ("mysql", "teradata"):  # they have no schemas
        database, schema = schema, ""
    if server:
        connection = Connection("sql", server, database, server)
    elif database and (connection.basis == "project" or database.casefold() != connection.database.casefold()):
        connection = replace(connection, database=database, name="", basis="stated")
    return Ref(connection, schema, table, kind)
