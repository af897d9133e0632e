"""Values as text that is safe in a terminal and in a spreadsheet."""

import re
from collections.abc import Mapping
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_STARTS_FORMULA = frozenset("=+-@\t\r")


def printable(text: str) -> str:
    """Harvested text must not move the cursor or change the terminal."""
    return text if text.isprintable() else _CONTROL.sub(" ", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def spreadsheet_text(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return cell_text(value)
    return f"'{value}" if value[:1] in _STARTS_FORMULA else value


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return "; ".join(f"{key}={item}" for key, item in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
