"""Texts that are one of several, such as a column of database names that was typed in, or the branches of an `if`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from gleanline.harvesters.tabular.powerquery.values import (
    MAX_ITEMS,
    Scalar,
    Table,
    Value,
    distinct,
    either,
    template,
    text,
)


def joined(parts: Sequence[Value]) -> tuple[str, ...]:
    """Every text that the parts can make when they are put together, if that is more than one and not too many."""
    choices = [distinct(part.texts) if isinstance(part, Scalar) and part.texts else (template(part),) for part in parts]
    is_small = 1 < prod(map(len, choices)) <= MAX_ITEMS and sum(len(max(one, key=len)) for one in choices) <= 100_000
    return tuple(map("".join, product(*choices))) if is_small else ()


def for_each(follow: Callable[[Sequence[Value]], Value], arguments: Sequence[Value]) -> Value:
    """Follow something that names a source once for each text that its arguments, or their fields, can be."""
    choices = [_cases(argument) for argument in arguments]
    if not 1 < prod(map(len, choices)) <= MAX_ITEMS:
        return follow(arguments)
    return either([follow(chosen) for chosen in product(*choices)])


def _cases(value: Value) -> list[Value]:
    if isinstance(value, Scalar) and value.texts:
        return [replace(value, constant=one, texts=()) for one in distinct(value.texts)]
    if isinstance(value, Table) and not value.inputs:
        fields = [_cases(field) if isinstance(field, Scalar) else [field] for field in value.columns.values()]
        if 1 < prod(map(len, fields)) <= MAX_ITEMS:
            return [value.having(dict(zip(value.columns, chosen, strict=True))) for chosen in product(*fields)]
    return [value]


def typed_rows(table: Table, may_pass: Callable[[Table], bool]) -> Table:
    """A table that was typed in, without the rows that plainly fail a test. Any other table stays as it is."""
    columns = {name: value.texts for name, value in table.columns.items() if isinstance(value, Scalar) and value.texts}
    if table.inputs or len({len(texts) for texts in columns.values()}) != 1:
        return table
    rows = [
        {name: Scalar(constant=cell) for name, cell in zip(columns, cells, strict=True)}
        for cells in zip(*columns.values(), strict=True)
    ]
    kept = [row for row in rows if may_pass(table.having({**row}))]
    return table.having({name: either([row[name] for row in kept]) for name in columns}) if kept else table


def matches(key: Table, row: Table) -> bool:
    """Whether a row may be the one that a record of keys asks for."""
    pairs = ((text(wanted), text(row.columns.get(name))) for name, wanted in key.columns.items())
    return all(wanted == found for wanted, found in pairs if wanted and found)
