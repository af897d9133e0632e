"""Log files write times in the regional format of the account that ran the package."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo

from gleanline.errors import InputError
from gleanline.operations.times import to_utc

_MOMENT = re.compile(r"\s*(\d{1,4})([-./]) ?(\d\d?)[-./] ?(\d{1,4})\.?(\D+)(\d\d?)[:.](\d\d)(?:[:.](\d\d))?(.*)")
_MORNING, _AFTERNOON = re.compile(r"(?i)a\.?\s?m|上午|午前|오전"), re.compile(r"(?i)p\.?\s?m|下午|午後|오후")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_NAMED_MONTH = re.compile(rf"(?i)^\s*(\d\d?)[- /]({'|'.join(_MONTHS)})[a-z]*\.?[- /]")
_RECENT = timedelta(hours=36)


def parse(text: str, zone: tzinfo | None, day_first: bool) -> datetime:
    """
    >>> str(parse("3/4/2026 12:05:00 AM", UTC, False)), str(parse("03.04.2026 13:05:00", UTC, False))
    ('2026-03-04 00:05:00', '2026-04-03 13:05:00')
    >>> str(parse("03-Apr-26 1:05:00 PM", UTC, False))
    '2026-04-03 13:05:00'
    """
    found = _MOMENT.match(_NAMED_MONTH.sub(lambda date: f"{date[1]}.{_MONTHS.index(date[2].lower()) + 1}.", text))
    try:
        if not found:
            raise ValueError
        first, second, third, hour, minute = (int(found[at]) for at in (1, 3, 4, 6, 7))
        if len(found[1]) == 4:
            year, month, day = first, second, third
        else:
            day, month = (first, second) if day_first or found[2] == "." else (second, first)
            year = third + 2000 if third < 100 else third
        words = found[5] + found[9]
        hour = hour % 12 + 12 if _AFTERNOON.search(words) else hour % 12 if _MORNING.search(words) else hour
        return to_utc(datetime(year, month, day, hour, minute, int(found[8] or 0)), zone)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"{text[:40]!r} is not a time that can be read. Check the setting day_first") from None


def has_order(text: str) -> bool:
    """Whether the day may come before the month or after it."""
    found = _MOMENT.match(text)
    return bool(found and len(found[1]) < 4 and found[2] != ".")


def is_day_first(times: Iterable[str], changed: float, zone: tzinfo | None) -> bool | None:
    """By a number over 12, or else by the time of the file itself. None if it makes no difference."""
    last = ""
    for text in filter(has_order, times):
        first, second = map(int, re.findall(r"\d+", text)[:2])
        if max(first, second) > 12:
            return first > 12
        last = text if first != second else last
    if not last:
        return None
    written = datetime.fromtimestamp(changed, UTC).replace(tzinfo=None)
    for day_first in (False, True):
        if abs(parse(last, zone, day_first) - written) < _RECENT:
            return day_first
    raise InputError(
        f"its dates, such as {last}, can be read two ways. Set day_first, or use --day-first or --month-first"
    )
