"""Leaves out, before tokenising, the rows of INSERT ... VALUES that repeat earlier ones with other constants."""

import re
from collections import Counter

from gleanline.sql.texts import MAX_LISTED

# More rows than the strings that a value can be known to hold, so that a thinned list reads as incomplete.
KEPT_ROWS = MAX_LISTED + 1
_WORTHWHILE = 8000  # characters
_QUOTED = r"'[^']*+'|\[[^\]]*+\]"
_CODE = re.compile(rf"""(?:[^'"\[/\-Ii]++|{_QUOTED}|"[^"]*+"|--[^\n]*+|-|/(?!\*)|\B[Ii]|[Ii](?!(?i:NSERT)\b))*+""")
_HEAD = re.compile(
    r"(?i:INSERT\s++(?:INTO\s++)?)(?:[\w.#@$]++|\[[^\]]*+\])++\s*+"
    r"(?:\((?:[\w\s,]++|\[[^\]]*+\])*+\)\s*+)?(?i:VALUES)\s*+"
)
_BETWEEN_ROWS = re.compile(r"\s*+,\s*+")
_BETWEEN_STATEMENTS = re.compile(r"(?:[\s;]++|(?<=\n)(?i:GO)(?=[ \t]*+\n))*+")
# What follows may still belong to the statement, or to the IF that it is a branch of.
_CONTINUED = re.compile(r"[\s;]*+(?:--|/\*|(?i:ELSE|ON|RETURNING|OPTION)\b)")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_LITERAL = re.compile(r"(\[[^\]]*+\])|N?(?:'[^']*+')++|-?\b\d[\w.]*+|\bNULL\b")
_LONG_BINARY = re.compile(r"0x[0-9a-fA-F]{200,}+")


def _parentheses(depth: int) -> str:
    inner = f"|{_parentheses(depth - 1)}" if depth else ""
    return rf"""\((?:[^()'"\[/\-]++|{_QUOTED}|-(?!-)|/(?!\*){inner})*+\)"""


_ROW = re.compile(_parentheses(4))
_CONSTANT = r"(?:N?(?:'[^']*+')++|-?\d[\w.]*+|NULL)"
_CELL = rf"\s*+(?:{_CONSTANT}|CAST\({_CONSTANT} AS \w++(?:\([\d, ]++\))?\))\s*+"
_CONSTANT_ROW = re.compile(rf"\({_CELL}(?:,{_CELL})*+\)")


def thin_rows(text: str) -> str:
    """Every line stays where it was, and so does any row that names something new."""
    if len(text) < _WORTHWHILE:
        return text
    pieces: list[str] = []
    copied = at = 0
    while (at := _end(_CODE, text, at)) < len(text):
        if text.startswith("/*", at):
            at = _comment_end(text, at)
            continue
        kept, end = _thin_run(text, at)
        if end > at:
            pieces += text[copied:at], kept
            copied = end
        at = max(end, at + 1)
    return _LONG_BINARY.sub("0x0", "".join(pieces) + text[copied:])


def _thin_run(text: str, at: int) -> tuple[str, int]:
    """Thin the INSERT ... VALUES statements that follow each other from here. Also gives where they end."""
    seen: Counter[object] = Counter()
    pieces, end = list[str](), at
    while head := _HEAD.match(text, at):
        rows, after, whole = _thin_statement(text, head, seen)
        if not whole:  # rows that are not understood follow, so the statement has to stay open for them
            return "".join(pieces) + text[end : head.end()], head.end()
        pieces.append(text[end : head.end()] + rows if rows.strip() else "\n" * text.count("\n", end, after))
        end, at = after, _end(_BETWEEN_STATEMENTS, text, after)
    return "".join(pieces), end


def _thin_statement(text: str, head: re.Match[str], seen: Counter[object]) -> tuple[str, int, bool]:
    pieces: list[str] = []
    written, copied, at = head[0], head.end(), head.end()
    while row := (constant := _CONSTANT_ROW.match(text, at)) or _ROW.match(text, at):
        shape = written if constant else (written, *_LITERAL.split(row[0]))
        seen[shape] += 1
        if seen[shape] <= KEPT_ROWS:
            pieces += ",", "\n" * text.count("\n", copied, at), row[0]
            copied = row.end()
        comma = _BETWEEN_ROWS.match(text, row.end())
        if comma is None:
            after = row.end()
            if not pieces and _CONTINUED.match(text, after):
                break
            return "".join(pieces[1:]) + "\n" * text.count("\n", copied, after), after, True
        at = comma.end()
    return "", at, False


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _comment_end(text: str, at: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, at):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)
