"""Translates the switches of the toolkit's DependencyAnalyzer into sources for the ordinary pipeline."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import sqlalchemy as sa

from gleanline.errors import UsageError, suggest
from gleanline.interchange.files import as_text, read_bytes
from gleanline.plugins.connections import connection_pairs, parse_connection
from gleanline.settings import SourceSettings

HELP = """\
Switches are /name:value or -name:value. A flag takes + or -. @file reads more switches from a file.
  /folders (/f)         A folder to harvest. Repeatable.
  /recurse (/r)         Descend into subfolders. On by default.
  /isDbServer (/i)      A server whose msdb stores packages. /isDbUser and /isDbPwd give a SQL login.
  /asCon (/a)           An Analysis Services connection string, whose Data Source is an XMLA address (https://...).
  /depDb (/d)           Also write SSIS_META there: an ADO.NET connection string, or a SQLAlchemy URL.
  /skipSQL (/s)         Skip the packages that SQL Server stores.
  /skipSSIS             Skip all packages.
  /skipAS               Skip Analysis Services.
  /batchMode (/b)       Accepted. Nothing is ever asked.
No server is contacted unless a switch names it."""
_VALUES = ("depDb", "folders", "isDbServer", "isDbUser", "isDbPwd", "asCon")
_FLAGS = ("recurse", "batchMode", "skipSQL", "skipSSIS", "skipAS")
_SHORT = {
    "d": "depDb",
    "f": "folders",
    "r": "recurse",
    "i": "isDbServer",
    "a": "asCon",
    "b": "batchMode",
    "s": "skipSQL",
}
_NAMES = _SHORT | {name.casefold(): name for name in (*_VALUES, *_FLAGS)}
_DRIVER = "ODBC Driver 18 for SQL Server"
_OPTIONS = ("encrypt", "trustservercertificate")
_MAX_NESTING = 8


class Plan(NamedTuple):
    paths: list[Path]
    servers: dict[str, SourceSettings]
    database: str  # the URL of SSIS_META, if it is to be written


def plan(arguments: Sequence[str]) -> Plan | None:
    """None where help was asked for."""
    words = list(_expanded(arguments, 0))
    if not words or {"/?", "-?", "/help"} & set(words):
        return None
    given = _parse(words)

    def last(name: str, default: str = "") -> str:
        return given[name][-1] if given[name] else default

    paths, servers = [], {}
    if last("skipSSIS") != "+":
        paths = [path for folder in given["folders"] for path in _packages(folder, last("recurse") != "-")]
        for server in given["isDbServer"] if last("skipSQL") != "+" else ():
            url = _sql_server(server, "msdb", last("isDbUser"), last("isDbPwd"))
            servers[f"msdb-{server}"] = SourceSettings(plugins={"ssis": {"msdb_url": url}})
    for text in given["asCon"] if last("skipAS") != "+" else ():
        servers |= _analysis_services(text)
    if not paths and not servers:
        raise UsageError("Nothing is left to harvest. Give /folders, /isDbServer or /asCon.")
    return Plan(paths, servers, _database(last("depDb")))


def _expanded(arguments: Sequence[str], depth: int) -> Iterator[str]:
    for argument in arguments:
        if not argument.startswith("@"):
            yield argument
        elif depth == _MAX_NESTING:
            raise UsageError(f"{argument} includes itself.")
        else:
            text = as_text(read_bytes(Path(argument[1:])), argument[1:])
            words = re.findall(r'#.*|(?:"[^"\n]*"|[^\s"])+', text)
            yield from _expanded([word.replace('"', "") for word in words if not word.startswith("#")], depth + 1)


def _parse(words: list[str]) -> dict[str, list[str]]:
    """A message never repeats a value, which may be a password."""
    given = defaultdict(list)
    for number, word in enumerate(words, 1):
        match = re.fullmatch(r"(?:/|--?)([A-Za-z]+)(?:([+-])|:(.*))?", word, re.DOTALL)
        if not match:
            raise UsageError(f"Argument {number} is not a switch such as /f:folder. Quote a value that has spaces.")
        name = _NAMES.get(match[1].casefold())
        if name is None:
            raise UsageError(f"There is no switch /{match[1]}.{suggest(match[1], (*_VALUES, *_FLAGS))} /? lists them.")
        if name in _FLAGS and match[3] is not None:
            raise UsageError(f"/{name} takes + or -, and no value.")
        if name in _VALUES and not match[3]:
            raise UsageError(f"/{name} needs a value, as in /{name}:value.")
        given[name].append(match[3] or match[2] or "+")
    return given


def _packages(written: str, recurse: bool) -> list[Path]:
    folder = Path(written.replace("\\", "/"))
    if recurse or not folder.is_dir():
        return [folder]
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in (".dtsx", ".ispac"))


def _first(pairs: dict[str, str], *keys: str) -> str:
    return next((pairs[key] for key in keys if key in pairs), "")


def _database(text: str) -> str:
    if not text or re.match(r"[\w+]+://", text):
        return text
    pairs = connection_pairs(text)
    where = parse_connection(text)
    if not (where.server and where.database):
        raise UsageError("/depDb needs a Server and a Database.")
    login = _first(pairs, "user id", "uid", "user"), _first(pairs, "password", "pwd")
    options = {key: "yes" if pairs[key].casefold() in ("true", "yes") else "no" for key in _OPTIONS if key in pairs}
    return _sql_server(where.server, where.database, *login, **options)


def _sql_server(server: str, database: str, user: str, password: str, **options: str) -> str:
    login = {"Uid": user, "Pwd": password} if user else {}
    named = {"Driver": _DRIVER, "Server": server, "Database": database, **login}
    pairs = [f"{key}={{{value.replace('}', '}}')}}}" for key, value in named.items()]
    pairs += [f"{key}={value}" for key, value in (options | ({} if user else {"Trusted_Connection": "yes"})).items()]
    return sa.URL.create("mssql+pyodbc", query={"odbc_connect": ";".join(pairs)}).render_as_string()


def _analysis_services(text: str) -> dict[str, SourceSettings]:
    pairs, where = connection_pairs(text), parse_connection(text)
    if not where.server.lower().startswith(("https://", "http://")):
        raise UsageError(
            "Analysis Services is read over XMLA: /asCon needs a Data Source such as https://host/olap/msmdpump.dll. "
            "Or harvest its project folder, or give /skipAS."
        )
    settings = {
        "url": where.server,
        "user": _first(pairs, "user id", "uid"),
        "password": _first(pairs, "password", "pwd"),
        "databases": [where.database] if where.database else [],
    }
    name = "-".join(filter(None, ("ssas", urlsplit(where.server).hostname, where.database)))
    return {name: SourceSettings(plugins={"ssas": settings})}
