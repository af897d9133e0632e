"""Gaps as lines of text. Their reasons and remedies are sentences, too long for the columns of a table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from gleanline.presentation.text import counted
from gleanline.records import GapRecord

Row = Mapping[str, Any]


def gaps_by_cause(rows: Iterable[Row]) -> list[str]:
    """Every gap, under its code. A reason or a remedy that several share stands once."""
    lines = []
    for code, gaps in _by("code", rows).items():
        lines += ["", f"{code}: {counted(len(gaps), 'gap')}"]
        for remedy, alike in _by("remedy", gaps).items():
            for reason, places in _by("reason", alike).items():
                lines.append(f"  {reason}")
                named = (", ".join(filter(None, (gap["object"], gap["location"]))) for gap in places)
                lines += [f"    in {place}" for place in named if place]
            if remedy:
                lines.append(f"  Remedy: {remedy}")
    return lines[1:]


def gaps_in_brief(gaps: Iterable[GapRecord]) -> list[str]:
    """A line for each reason, so that one which repeats does not crowd out the others."""
    lines = []
    for reason, (first, *others) in _by("reason", (gap._asdict() for gap in gaps)).items():
        place = f", {first['location']}" if first["location"] else ""
        more = f", and {counted(len(others), 'other place')}" if others else ""
        lines.append(f"{first['code']}: {reason}{place}{more}")
    return lines


def _by(key: str, rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups
