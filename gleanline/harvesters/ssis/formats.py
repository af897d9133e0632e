"""Reads the format files of bcp and Bulk Insert."""

import re
from typing import NamedTuple

from gleanline.plugins import InputError, parse_xml

# The order in the file, type, prefix length, length and terminator come first; then the column's order and name.
_FIELD = re.compile(r'(?m)^\s*(\d{1,9})\s+SQL\w+\s+\d+\s+\d+\s+"(?:[^"\\]|\\.)*"\s+(\d{1,9})\s+("[^"]*"|\S+)')


class Loaded(NamedTuple):
    """A field that is loaded: its position in the file from 0, and its column's position from 1 and name."""

    field: int
    order: int
    name: str


def read_format(text: str) -> list[Loaded]:
    r"""The fields that reach the table, in the order of its columns.

    >>> read_format('14.0\n2\n1 SQLCHAR 0 9 "," 0 Skipped ""\n2 SQLCHAR 0 9 "\\r\\n" 3 Code ""')
    [Loaded(field=1, order=3, name='Code')]
    """
    loaded = _from_xml(text) if text.lstrip().startswith("<") else _from_lines(text)
    if not loaded:
        raise InputError("it lists no field that is loaded")
    return sorted(loaded, key=lambda found: found.order)


def _from_lines(text: str) -> list[Loaded]:
    fields = (Loaded(int(field) - 1, int(order), name.strip('"')) for field, order, name in _FIELD.findall(text))
    return [field for field in fields if field.order]


def _from_xml(text: str) -> list[Loaded]:
    root = parse_xml(text)
    positions = {field.get("ID"): at for at, field in enumerate(root.iter("{*}FIELD"))}
    return [
        Loaded(positions[column.get("SOURCE")], order, column.get("NAME", ""))
        for order, column in enumerate(root.iter("{*}COLUMN"), 1)
        if column.get("SOURCE") in positions
    ]
