"""Reads the XML that the SSIS Data Profiling task writes."""

from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from gleanline.errors import InputError
from gleanline.operations.profiles import model
from gleanline.operations.profiles.columns import cut
from gleanline.operations.profiles.model import LISTED, VIOLATIONS, Result, plain, share
from gleanline.operations.profiles.relations import superset_name
from gleanline.plugins import parse_xml
from gleanline.repository.withholding import TableName

_NUMBERS = frozenset("bigint decimal float int money real smallint smallmoney tinyint".split())
Figures = dict[str, Any]


class NotProfileError(InputError):
    """Some other XML."""


def read_profiles(data: bytes) -> dict[TableName, list[Result]]:
    root = parse_xml(data)
    if not str(root.tag).endswith("DataProfile"):
        raise NotProfileError("it is not the output of a Data Profiling task")
    found, sizes = defaultdict(list), _sizes(root)
    for element in root.iterfind("{*}DataProfileOutput/{*}Profiles/*"):
        tag = str(element.tag).rpartition("}")[2]
        try:
            table, result = _result(element, sizes, *_READERS[tag])
        except (LookupError, ValueError, TypeError, ArithmeticError):
            raise InputError(f"the {tag} on line {element.sourceline} is not as the task writes it") from None
        found[table].append(result)
    if not found:
        raise InputError("it holds requests for profiles, but no results")
    return found


def _sizes(root: Any) -> dict[TableName, int]:
    """A profile that counts no rows has a RowCount of -1. Another profile of its table may have the number."""
    counted = root.iterfind("{*}DataProfileOutput//*[@RowCount]")
    return {_name(table): int(table.get("RowCount")) for table in counted if table.get("RowCount").isdecimal()}


def _name(table: Any) -> TableName:
    return TableName(*(table.get(part, "") for part in ("DataSource", "Database", "Schema", "Table")))


def _result(
    element: Any, sizes: dict[TableName, int], profile: str, read: Callable[[Any, int | None], tuple[Figures, Figures]]
) -> tuple[TableName, Result]:
    table = (element.findall("{*}Table") or element.findall("{*}SubsetTable"))[0]
    name, stated = _name(table), int(table.get("RowCount"))
    rows = stated if stated >= 0 else sizes.get(name)
    figures, contents = read(element, rows)
    columns = _columns(element, ".", "{*}KeyColumns", "{*}DeterminantColumns", "{*}SubsetColumns")
    columns += [column.attrib["Name"] for column in element.iterfind("{*}DependentColumn")]
    if not (columns and name.table):
        raise ValueError
    return name, Result(profile, columns, {"rows": rows, **figures}, contents)


def _columns(element: Any, *holders: str) -> list[str]:
    return [column.attrib["Name"] for holder in holders for column in element.iterfind(f"{holder}/{{*}}Column")]


def _number(element: Any, name: str) -> Any:
    text = element.findtext(f"{{*}}{name}")
    return plain(Decimal(text)) if text else None


def _value(profile: Any, element: Any, name: str) -> Any:
    numeric = profile.findall("{*}Column")[0].get("SqlDbType", "").casefold() in _NUMBERS
    return _number(element, name) if numeric else cut(element.findtext(f"{{*}}{name}"))


def _nulls(element: Any, rows: int | None) -> tuple[Figures, Figures]:
    nulls = int(_number(element, "NullCount"))
    known_ratio = None if nulls else 0.0  # the rows of a column that cannot be NULL are not counted
    return {"nulls": nulls, "null_ratio": known_ratio if rows is None else share(nulls, rows)}, {}


def _lengths(element: Any, _: int | None) -> tuple[Figures, Figures]:
    items = element.iterfind("{*}LengthDistribution/*")
    pairs = sorted((_number(item, "Length"), _number(item, "Count")) for item in items)
    limits = {"min_length": _number(element, "MinLength"), "max_length": _number(element, "MaxLength")}
    return limits | {"lengths": [{"length": length, "count": count} for length, count in pairs]}, {}


def _patterns(element: Any, _: int | None) -> tuple[Figures, Figures]:
    items = element.iterfind("{*}TopRegexPatterns/*")
    pairs = sorted(((_number(item, "Frequency") / 100, item.findtext("{*}RegexText")) for item in items), reverse=True)
    patterns = [{"pattern": text, "regex": text, "count": None, "share": part} for part, text in pairs]
    return {"top_share": pairs[0][0] if pairs else None, "exact": False}, {"patterns": patterns}


def _statistics(element: Any, _: int | None) -> tuple[Figures, Figures]:
    limits = {"min": _value(element, element, "MinValue"), "max": _value(element, element, "MaxValue")}
    return {}, limits | {"mean": _number(element, "Mean"), "stddev": _number(element, "StdDev")}


def _values(element: Any, _: int | None) -> tuple[Figures, Figures]:
    items = element.iterfind("{*}ValueDistribution/*")
    values = [{"value": _value(element, item, "Value"), "count": _number(item, "Count")} for item in items]
    values.sort(key=lambda item: -item["count"])
    return {"distinct": _number(element, "NumberOfDistinctValues")}, {"values": values[:LISTED]}


def _strength(element: Any, word: str) -> tuple[Any, Figures]:
    exact = element.findtext(f"{{*}}IsExact{word}") == "true"
    counts: dict[tuple[Any, ...], int] = defaultdict(int)
    for item in element.iterfind(f"{{*}}{word}Violations/*"):
        values = tuple(cut(value.text) for value in item.iterfind(".//{*}ColumnValue"))
        counts[values] += _number(item, "ViolationCount") or _number(item, "Count") or 0
    worst = sorted(counts.items(), key=lambda pair: -pair[1])[:VIOLATIONS]
    violations = [{"values": list(values), "count": count} for values, count in worst]
    return 1.0 if exact else _number(element, f"{word}Strength"), {"violations": violations}


def _shortfall(strength: float | None, rows: int | None) -> int | None:
    if strength == 1:
        return 0
    return None if strength is None or rows is None else round(rows * (1 - strength))


def _key(element: Any, rows: int | None) -> tuple[Figures, Figures]:
    strength, contents = _strength(element, "Key")
    return {"duplicates": _shortfall(strength, rows), "strength": strength}, contents


def _dependency(element: Any, rows: int | None) -> tuple[Figures, Figures]:
    strength, contents = _strength(element, "FD")
    dependent = element.findall("{*}DependentColumn")[0].get("Name")
    sides = {"determinant": _columns(element, "{*}DeterminantColumns"), "dependent": dependent}
    return sides | {"violating_rows": _shortfall(strength, rows), "strength": strength}, contents


def _inclusion(element: Any, _: int | None) -> tuple[Figures, Figures]:
    strength, contents = _strength(element, "Inclusion")
    other = element.findall("{*}SupersetTable")[0]
    superset = superset_name(other.get("Schema", ""), other.attrib["Table"], _columns(element, "{*}SupersetColumns"))
    return {"superset": superset, "strength": strength}, contents


_READERS = {
    "ColumnNullRatioProfile": (model.NULLS, _nulls),
    "ColumnLengthDistributionProfile": (model.LENGTHS, _lengths),
    "ColumnPatternProfile": (model.PATTERN, _patterns),
    "ColumnStatisticsProfile": (model.STATISTICS, _statistics),
    "ColumnValueDistributionProfile": (model.VALUES, _values),
    "CandidateKeyProfile": (model.KEY, _key),
    "FunctionalDependencyProfile": (model.DEPENDENCY, _dependency),
    "InclusionProfile": (model.INCLUSION, _inclusion),
}
