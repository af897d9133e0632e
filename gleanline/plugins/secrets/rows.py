"""Passwords in the rows of INSERT ... VALUES."""

import re
from collections.abc import Iterator

from gleanline.plugins.secrets.names import NAME

_INSERTED = re.compile(r"\(([^()']{1,4000})\)\s*values\s*(?=\()", re.IGNORECASE)
_END_OF_STRING = re.compile(r"'+\s*(?:\+|\|\|)\s*[@\w('\[]|'(?:\s*[;,]\s*[@\w]|[ \t]*\n)")
_ROW_PART = re.compile(r"'(?:[^']|'')*+'|--.*|/\*(?s:.*?)\*/|\w+|\S")


def redact_rows(text: str) -> str:
    """Hide the strings that an INSERT gives to columns such as `Password`."""
    pieces, copied = [], 0
    for insert in _INSERTED.finditer(text):
        columns = insert[1].split(",")
        secret = {at for at, column in enumerate(columns) if re.search(NAME, column, re.IGNORECASE)}
        if secret and insert.start() >= copied:
            for position, string in _strings_in_rows(text, insert.end()):
                if position in secret:
                    pieces += [text[copied : string.start()], "'***", "\n" * string[0].count("\n"), "'"]
                    copied = string.end()
    return "".join([*pieces, text[copied:]])


def _strings_in_rows(text: str, start: int) -> Iterator[tuple[int, re.Match[str]]]:
    """Each string of a VALUES list, with the position of its column. In dynamic SQL, the string's end is the list's."""
    depth = position = 0
    for part in _ROW_PART.finditer(text, start):
        token = part[0]
        if token == "'" or (not depth and not token.startswith(("(", ",", "--", "/*"))):
            return
        if _END_OF_STRING.match(text, part.start()):
            return
        if token.startswith("'") and token != "''":
            yield position, part
        depth += (token == "(") - (token == ")")
        position = position + (token == "," and depth == 1) if depth else 0
