"""A result in one line."""

from typing import Any

from gleanline.operations.profiles import model
from gleanline.operations.profiles.model import Result

_SHOWN = 3
WITHHELD = "values withheld: sensitive"


def percent(part: float | None) -> str:
    """Nearly all is never shown as all, nor nearly none as none.

    >>> percent(0.25), percent(0.999999), percent(1e-9)
    ('25%', '>99.99%', '<0.01%')
    """
    if part is None:
        return "n/a"
    return ">99.99%" if 0.9999 < part < 1 else "<0.01%" if 0 < part < 0.0001 else f"{round(100 * part, 2):g}%"


def shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1000 else f"{value:.6g}"
    return "NULL" if value is None else "(empty)" if value == "" else str(value)


def summary(result: Result) -> str:
    row = result.row()
    if row["rows"] == 0:
        return "no rows"
    sampled = f"sample of {row['rows']:,} rows" if "sampled_from" in row else ""
    withheld = WITHHELD if result.contents is None else ""
    return "; ".join(filter(None, (_main(row), _examples(row), withheld, sampled)))


def _main(row: dict[str, Any]) -> str:
    match row["profile"]:
        case model.NULLS:
            counts = f", {row['nulls']:,} of {row['rows']:,}" if row["rows"] else ""
            return f"{percent(row['null_ratio'])} null{counts}"
        case model.LENGTHS if row["max_length"] is not None:
            return f"{row['min_length']} to {row['max_length']} characters"
        case model.STATISTICS if row.get("min") is not None:
            spread = [f"{name} {shown(row[name])}" for name in ("mean", "stddev") if row[name] is not None]
            return ", ".join([f"{shown(row['min'])} to {shown(row['max'])}", *spread])
        case model.VALUES:
            return f"{row['distinct']} distinct"
        case model.KEY:
            return f"{percent(row['strength'])} unique"
        case model.DEPENDENCY:
            return f"{', '.join(row['determinant'])} decides {row['dependent']} in {percent(row['strength'])} of rows"
        case model.INCLUSION:
            return f"{percent(row['strength'])} found in {row['superset']}"
    return "" if row.get("patterns") or "withheld" in row else "only nulls"


def _examples(row: dict[str, Any]) -> str:
    items = [f"{shown(one['pattern'])} ({percent(one['share'])})" for one in row.get("patterns", ())]
    items += [f"{shown(one['value'])} ({one['count']:,})" for one in row.get("values", ()) if one["count"] > 1]
    broken = [f"{'/'.join(map(shown, one['values']))} ({one['count']:,})" for one in row.get("violations", ())]
    return ("except " if broken else "") + ", ".join((items + broken)[:_SHOWN])
