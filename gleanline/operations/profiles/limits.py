"""The limits that the settings put on profiles. Each is stored with the result that it tests, for the viewer."""

from collections.abc import Iterable, Iterator

from gleanline.errors import UsageError, suggest
from gleanline.operations.profiles.model import KINDS, Result, known_profile
from gleanline.settings.operations import Threshold


def figure_of(check: Threshold) -> str:
    known = KINDS[known_profile(check.profile)].figures
    if check.figure and check.figure not in known:
        hint = suggest(check.figure, known)
        raise UsageError(f"{check.profile} has no figure named {check.figure}.{hint} It has: {', '.join(known)}.")
    return check.figure or known[0]


def applies(check: Threshold, result: Result) -> bool:
    same_columns = [name.casefold() for name in check.columns] == [name.casefold() for name in result.columns]
    return same_columns and known_profile(check.profile) == result.profile


def breach(value: float, least: float | None, most: float | None) -> str:
    """
    >>> breach(0.5, 1, None), breach(0.5, 0, 1)
    ('below 1', '')
    """
    if least is not None and value < least:
        return f"below {least:g}"
    return f"above {most:g}" if most is not None and value > most else ""


def note_limits(result: Result, checks: Iterable[Threshold]) -> None:
    if own := [{"figure": figure_of(one), "min": one.min, "max": one.max} for one in checks if applies(one, result)]:
        result.figures["limits"] = own


def breaches(result: Result) -> Iterator[str]:
    row = result.row()
    for limit in row.get("limits", ()):
        value = row.get(limit["figure"])
        if isinstance(value, int | float) and (how := breach(value, limit["min"], limit["max"])):
            yield f"{limit['figure']} is {value:.10g}, {how}"
