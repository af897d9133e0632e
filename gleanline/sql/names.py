"""Dotted names in text."""

import re

from gleanline.sql.ir import Name

_PART = re.compile(r"""\s*(?:\[((?:[^\]]|\]\])*)\]|"((?:[^"]|"")*)"|`([^`]*)`|([^.]*))\s*(\.|$)""")


def split_name(text: str) -> list[str]:
    """Split at the dots outside brackets and quotes.

    >>> split_name('[My.Db]..Orders')
    ['My.Db', '', 'Orders']
    """
    parts = []
    for bracketed, quoted, ticked, bare, dot in _PART.findall(text):
        parts.append(bracketed.replace("]]", "]") or quoted.replace('""', '"') or ticked or bare.strip())
        if not dot:
            break
    return parts


def qualify(parts: list[str], database: str) -> Name:
    """Pad a dotted name to four parts. `database` is that of the last USE."""
    if parts[-1].startswith(("#", "@")):
        return "", "", "", parts[-1]
    server, written, schema, name = ["", "", "", *parts][-4:]
    return server, written or ("" if server else database), schema, name
