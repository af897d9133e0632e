"""What the rows of a mapping sheet specify: a flow, a constant, or nothing."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gleanline.errors import UsageError
from gleanline.interchange.files import Problems
from gleanline.interchange.locating import Locator, Named
from gleanline.interchange.sheets import Row
from gleanline.records import FILTER, VALUE
from gleanline.repository.addresses import Address
from gleanline.repository.snapshot import dotted
from gleanline.sql.names import split_name

_NOTHING = frozenset({"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "(none)", "null"})
_FLOWS = {"": VALUE, VALUE: VALUE, FILTER: FILTER}


class Specified(NamedTuple):
    source: Address
    target: Address
    flow: str
    expression: str
    process: str
    where: str


class Constant(NamedTuple):
    """What fills a column that has no source. `generate` reads it from the annotation `constant`."""

    target: Address
    expression: str
    where: str


def specified_by(
    rows: Iterator[Row], locator: Locator, problems: Problems, skipped: list[str], strict: bool
) -> Iterator[Specified | Constant]:
    """Rows that specify nothing are added to `skipped`. Only an import is `strict`: see `Locator.locate`."""
    for row in rows:
        with problems.at(row.where):
            found = _interpret(row, locator, strict)
            if not found:
                skipped.append(row.where)
            yield from found


def _interpret(row: Row, locator: Locator, strict: bool) -> Sequence[Specified | Constant]:
    cells = row.cells
    if row.overflows:
        raise UsageError("it has more cells than the header. Put quotation marks around text with a separator in it.")
    (source, read), (target, written) = _side(cells, "source"), _side(cells, "target")
    expression = cells.get("expression", "")
    if strict and target.object and written and not read and expression.casefold() not in _NOTHING:
        if cells.get("origin") != "manual" and cells.get("flow", "").casefold() in ("", VALUE):
            return [Constant(locator.locate(target, written, strict), expression, row.where)]
    if not (source.object and target.object):
        constant = "expression" in cells and target.object
        explained = constant or any(cell.casefold() in _NOTHING for cell in cells.values())
        # A remark; a target that is a constant; or a source that is said to be unused.
        if row.filled == 1 or (explained and not ((source.object or read) and (target.object or written))):
            return []
        raise UsageError(f"it names no {'target' if source.object else 'source'} table.")
    flow = _FLOWS.get(cells.get("flow", "").casefold())
    if flow is None:
        raise UsageError(f"a flow is value or filter, not {cells['flow']}.")
    if bool(read) != bool(written) and cells.get("origin") != "manual" and (flow == VALUE or written):
        if written and ("expression" in cells or "source_column" in cells):
            return []
        raise UsageError(f"it names no {'target' if read else 'source'} column.")
    end = locator.locate(target, written, strict)
    said = flow, expression, cells.get("process", ""), row.where
    names = [read] if "origin" in cells else _several(locator, source, read)  # an export has one column a row
    return [Specified(locator.locate(source, name, strict), end, *said) for name in names]


def _side(cells: dict[str, str], side: str) -> tuple[Named, str]:
    parts = [cells.get(f"{side}_{part}", "") for part in ("object", "schema", "database", "server", "kind", "column")]
    name, schema, database, server, kind, column = ("" if part.casefold() in _NOTHING else part for part in parts)
    whole = cells.get(f"{side}_name", "")
    if not name and column and whole:
        name = whole
    elif not name and len(split := split_name(whole or column)) > 1:
        name, column = dotted(*split[:-1]), split[-1]
    return Named(name, schema, database, server, kind, cells.get("env", "")), column


def _several(locator: Locator, source: Named, columns: str) -> list[str]:
    """One cell can list the columns that are combined."""
    if not re.search(r"[,;\n]", columns) or locator.has_column(source, columns):
        return [columns]
    return [name.strip() for name in re.split(r"[,;\n]", columns) if name.strip()]
