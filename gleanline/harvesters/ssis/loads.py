"""Metadata-driven loads: one package, statement or copy that runs once for each row of a control table."""

import csv
import io
import re
from collections.abc import Mapping
from itertools import zip_longest

from gleanline.harvesters.ssis.settings import Load
from gleanline.plugins import Connection, Context, Facts, InputError, Ref, connect, table_ref

MAX_ROWS = 10_000
Row = dict[str, str]


def query_rows(load: Load) -> list[Row]:
    with connect(load.url) as server:
        rows = server.rows(load.query.replace(":", r"\:"))
    return [{name: "" if value is None else str(value) for name, value in row.items()} for row in rows]


def control_rows(load: Load, context: Context, queried: Mapping[str, list[Row]]) -> list[Row]:
    """The rows, with their column names in lower case."""
    if load.csv:
        rows = csv_rows(load.csv, context)
    elif load.query:
        rows = queried[load.query]
    else:
        rows = [{"table": table} for table in load.tables] or [{}]  # a pattern stands for its tables by itself
    if len(rows) > MAX_ROWS:
        raise InputError(f"the load {load.label} has more rows than the limit of {MAX_ROWS:,}")
    return rows


def csv_rows(path: str, context: Context) -> list[Row]:
    """The rows under the header, which is the first line that is more than a title."""
    lines = _csv_lines(context.text(path), path)
    widest = max((sum(map(bool, cells)) for _, cells in lines), default=0)
    start = next((at for at, (_, cells) in enumerate(lines) if 2 * sum(map(bool, cells)) > widest), None)
    if start is None:
        raise InputError(f"{path} is empty: it needs at least its header")
    names, rows = [name.lower() for name in lines[start][1]], []
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"{path} has two columns called {twice}")
    for number, cells in lines[start + 1 :]:
        if any(cells[len(names) :]):
            raise InputError(f"row {number} of {path} has more cells than the header: quote those with a separator")
        if cells != lines[start][1]:  # files that are joined repeat it
            rows.append({name: cell for name, cell in zip_longest(names, cells[: len(names)], fillvalue="") if name})
    return rows


def _csv_lines(text: str, path: str) -> list[tuple[int, list[str]]]:
    """The cells of each line that has any, with its number."""
    if stated := re.match(r"(?i)sep=(.)\n", text):
        delimiter, text = stated[1], text[stated.end() - 1 :]
    else:  # a connection string brings semicolons, but not to every line
        first = [line for line in text.split("\n", 20)[:20] if line.strip()]
        delimiter = max(",;\t|", key=lambda sign: sum(sign in line for line in first))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}") from None
    if text.count('"') % 2 and any("\n" in cell for _, cells in lines for cell in cells):
        raise InputError(f"{path} has a quotation mark that is never closed")
    return [(number, cells) for number, cells in lines if any(cells)]


def fill(template: str, row: Row, load: Load) -> str:
    """
    >>> fill("stg.{Table}", {"table": "Orders"}, Load(package="Copy", tables=["Orders"]))
    'stg.Orders'
    """

    def cell(match: re.Match[str]) -> str:
        if match[1].lower() not in row:
            raise InputError(f"the load {load.label} uses {match[0]}, but its rows have only: {', '.join(row)}")
        return row[match[1].lower()]

    return re.sub(r"\{(?!call\s)(\w[\w ]*)\}", cell, template, flags=re.IGNORECASE)


def harvest_load(load: Load, rows: list[Row], context: Context, facts: Facts) -> None:
    """A load that no package stands for: it is a job of its own."""
    ref = Ref(context.home(""), "", load.label, "job")
    scope = facts.declare(ref, None, {"description": "A load that gleanline.toml describes"}, file=load.csv)
    server, database = load.server or context.server, load.database or context.database
    connection = Connection("sql", server, database, "" if database else load.label)
    for row in rows:
        if load.sql:
            scope.query(fill(load.sql, {name: text.replace("'", "''") for name, text in row.items()}, load), connection)
        else:
            source, target = (table_ref(fill(name, row, load), connection) for name in (load.source, load.target))
            scope.write(target, scope.read(source), "name")
