"""The stages that hold rows: each input link writes a table or a file, and each output link reads one."""

import re

from gleanline.harvesters.datastage.stages import Link, Settings, Stage
from gleanline.plugins import Connection, Field, Ref
from gleanline.plugins.databases import database, file_at, parse_jdbc, table_in
from gleanline.plugins.flows import Stream, find

FILES = re.compile(
    r"Px(SequentialFile|DataSet|FileSet|LookupFileSet|CFF|FTP)|C?(SeqFile|HashedFile)Stage|FileConnectorPX|CFF|"
    r"UnstructuredDataConnectorPX|AmazonS3PX"
)
DATABASES = re.compile(
    r"(?i)(Px|C|DS)?(Oracle|ORAOCI|DB2|UDB|ODBC|Teradata|Tera|TDMLoad|Netezza|JDBC|SQLServer|MSSQL|Informix|Sybase|"
    r"Greenplum|Snowflake|Hive|BigQuery|DRS|MSOLEDB|UniVerse)\w*"
)
_QUERIES = ("selectstatement", "query", "usersql", "fullsql", "sqlprimary", "sqlref", "sql")
_WRITES = (
    *("insertstatement", "updatestatement", "deletestatement", "userdefinedsql", "statements"),
    *("insert", "update", "delete", "usersql", "sqlinsert", "sqlupdate"),
)
_AROUND = ("beforesql", "aftersql", "beforesqlnode", "aftersqlnode", "sqlbefore", "sqlafter", "open", "close")
_UPDATE, _DELETE = "1", "2"  # a connector's write modes


def _files(stage: Stage, settings: Settings) -> list[Ref]:
    names = ("file", "dataset", "fileset", "filepattern", "filename", "table", "uri")
    paths = next((settings[name] for name in names if name in settings), [f"${{{stage.step.name}}}"])
    return [file_at(stage.parameters.fill(path)) for path in paths]


def read_file(stage: Stage, link: Link) -> Stream:
    names = [column["Name"] for column in link.columns]
    return stage.step.extend([stage.step.read(ref, names) for ref in _files(stage, stage.on_pin(link.start))])


def write_file(stage: Stage, link: Link, rows: Stream) -> None:
    for ref in _files(stage, stage.on_pin(link.end)):
        stage.step.write(ref, rows)


def _connection(stage: Stage, settings: Settings) -> Connection:
    """An ODBC source and an Oracle service are names that only the engine's host can resolve."""
    catalog = "" if re.search("(?i)ora|odbc", stage.kind) else stage.first(settings, "database", "dbname", "db_name")
    name = stage.first(settings, "datasource", "data_source", "dsn", "database", "dbname", "server", "remote_server")
    if url := stage.first(settings, "url"):
        return parse_jdbc(url, url if re.fullmatch(r"\$\{[^{}]*\}", url) else stage.step.name)
    product = re.sub("(?i)oraoci", "oracle", re.sub("(?i)tdmload|terabulk", "teradata", stage.kind))
    return database(name or stage.step.name, product, "", catalog)


def _table(stage: Stage, settings: Settings) -> Ref:
    return table_in(_connection(stage, settings), stage.first(settings, "tablename", "table", "tablenames", "tables"))


def _statements(stage: Stage, settings: Settings, names: tuple[str, ...]) -> list[str]:
    """The SQL under these names, unless the stage generates its own: what was once typed then stays in the file."""
    generated = stage.first(settings, "generatesql", "gensql").lower() in ("1", "yes", "true")
    found = [] if generated and names != _AROUND else [sql for name in names for sql in settings.get(name, ())]
    if found and any(settings.get("readfromfile" + name.removesuffix("statement")) == ["1"] for name in names):
        stage.step.gap("dynamic-sql", "it reads a statement from a file when it runs")
    return [stage.parameters.fill(sql) for sql in found if " " in sql or "\n" in sql]


def _run(stage: Stage, sql: str, settings: Settings, streams: list[Stream], order: list[str]) -> Stream:
    """A column is bound as `ORCHESTRATE.name`; in a server job as `:1` or `?`, by its place among the columns."""
    sql = re.sub(
        r"(?<![:\w']):(\d{1,4})\b", lambda m: f"@{order[int(m[1]) - 1]}" if 0 < int(m[1]) <= len(order) else m[0], sql
    )
    sql = re.sub(r'(?i)ORCHESTRATE\."?(\w+)"?', r"@\1", sql)
    named = {f"@{name}": name for name in re.findall(r"@(\w+)", sql)}
    named |= {f"?{at}": name for at, name in enumerate(order) if "?" in sql}
    bound = [Field(marker, find(streams, name)) for marker, name in named.items()]
    return stage.step.query(sql, _connection(stage, settings), bound)


def _run_around(stage: Stage, settings: Settings) -> None:
    if stage.first(settings, "beforeafter") != "0":
        for sql in _statements(stage, settings, _AROUND):
            stage.step.query(sql, _connection(stage, settings))


def read_table(stage: Stage, link: Link) -> Stream:
    """A parallel stage matches a query's columns by name, and a server stage by position."""
    settings = stage.on_pin(link.start)
    _run_around(stage, settings)
    if queries := _statements(stage, settings, _QUERIES):
        rows = _run(stage, queries[0], settings, stage.streams, [])
    else:
        rows = stage.step.read(_table(stage, settings))
    fields = _by_name(link, rows) if "px" in stage.kind.lower() else _by_position(link, rows)
    return stage.step.extend([rows], fields) if link.propagates else stage.step.make([rows], fields)


def _by_name(link: Link, rows: Stream) -> list[Field]:
    """Columns that the query does not name take, in order, those of its columns that are left over."""
    names = [column["Name"] for column in link.columns]
    taken = {name.casefold() for name in names}
    spare = (at for at, name in enumerate(rows.names) if name.casefold() not in taken)
    fields = []
    for name in names:
        if rows.open or rows.lists(name):
            fields.append(rows.copy(name))
        else:
            at = next(spare, None)
            fields.append(Field(name, [] if at is None else rows.at(at, name)))
    return fields


def _by_position(link: Link, rows: Stream) -> list[Field]:
    fields = []
    for at, column in enumerate(link.columns):
        stored = re.fullmatch(r'(?:[\w"$#]+\.)*"?([\w$#]+)"?', column["Derivation"])
        fields.append(Field(column["Name"], rows.at(at, stored[1] if stored else column["Name"])))
    return fields


def write_table(stage: Stage, link: Link, rows: Stream) -> None:
    settings = stage.on_pin(link.end)
    _run_around(stage, settings)
    keys = [column["Name"] for column in link.columns if column["KeyPosition"] not in ("", "0")]
    mode = stage.first(settings, "writemode")
    if statements := _statements(stage, settings, _WRITES):
        for sql in statements:
            names = [column["Name"] for column in link.columns]
            if "?" in sql and sql.lower().startswith(("update", "delete")):  # the keys are bound last
                changed = [name for name in names if name not in keys] if sql.lower().startswith("update") else []
                names = changed + keys
            _run(stage, sql, settings, [rows], names)
        return
    table = _table(stage, settings)
    if mode in (_UPDATE, _DELETE):
        filters = rows.picks(keys) + stage.step.read(table).picks(keys)
        rows = stage.step.make([rows], [], filters) if mode == _DELETE else stage.step.extend([rows], [], filters, keys)
    stage.step.write(table, rows, "name" if rows.open else "exact", whole=mode != _UPDATE)
