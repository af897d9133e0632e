"""Opens the databases that the settings or the command line name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError

from gleanline.errors import InputError, UsageError
from gleanline.plugins import Server, connect, from_environment, parse_connection


def _parsed(url: str) -> sa.URL:
    try:
        return sa.make_url(from_environment(url))
    except (ArgumentError, ValueError):
        raise UsageError("The url is not of the form dialect+driver://user:password@server/database.") from None


def without_secrets(url: str) -> str:
    """A name for a database.

    >>> without_secrets("mssql+pyodbc://etl:hunter2@dw01/SSISDB?driver=x")
    'dw01/SSISDB'
    """
    parsed = _parsed(url)
    odbc = parse_connection(str(parsed.query.get("odbc_connect", "")))
    return "/".join(filter(None, (parsed.host or odbc.server or odbc.name, parsed.database or odbc.database)))


@contextmanager
def opened_database(url: str, folder: Path, create: bool = False) -> Iterator[Server]:
    """A SQLite file is relative to the settings. Its driver would make an empty one out of a mistyped path."""
    parsed = _parsed(url)
    if parsed.get_backend_name() == "sqlite" and "uri" not in parsed.query:
        file = folder / (parsed.database or "")
        if not (parsed.database and (create or file.is_file())):
            raise InputError(f"There is no SQLite database at {file}.")
        url = parsed.set(database=str(file)).render_as_string()
    with connect(url) as server:
        yield server
