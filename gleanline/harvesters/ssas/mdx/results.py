"""The columns of an MDX query's result once it is flattened to rows, as OLE DB and Reporting Services do."""

from collections.abc import Iterable, Sequence

from gleanline.harvesters.ssas.mdx.mentions import CELL, Finder, Mention, is_all_member, property_mention
from gleanline.harvesters.ssas.mdx.statements import Axis, Query
from gleanline.harvesters.ssas.mdx.syntax import Name, Parser, Parts
from gleanline.harvesters.tabular.tokens import UnreadableError
from gleanline.plugins.quoting import bracketed


def held_by(column: str, member_property: str = "") -> Mention | None:
    """The measure or the level that a column of this name holds.

    >>> held_by("[Date].[Year].&[2020].[Measures].[Sales]").parts
    ('Measures', 'Sales')
    >>> held_by("[Date].[Calendar].[Year].[MEMBER_CAPTION]").parts
    ('Date', 'Calendar', 'Year')
    """
    parts = _parts(column)
    folded = [part.casefold() for part in parts]
    if "measures" in folded[:-1]:
        at = folded.index("measures")
        return Mention(parts[at : at + 2], "value")
    if len(parts) < 2:
        return None
    if ".&[" in column or (len(parts) == 3 and is_all_member(parts[2]) and folded[1] != folded[2]):
        return CELL  # a member heads the column
    if len(parts) == 4 or (len(parts) == 3 and parts[2].startswith("MEMBER_")):
        parts, member_property = parts[:-1], parts[-1]
    return property_mention(parts, member_property or "NAME")


def _parts(name: str) -> Parts:
    try:
        parser = Parser(name)
        parts = parser.name()
        parser.finish()
    except UnreadableError:
        return ()
    return parts


def result_columns(query: Query, mentioned: Sequence[str] = ()) -> list[str]:
    """The names of a result's columns, in order: the levels on the rows, and then the measures.

    Only the cube knows the levels above the one asked for, and only its data the members that head columns.
    So those are taken from the names that the caller has `mentioned`, where they fit the query.
    """
    finder = Finder(query.cube)
    for definition in query.definitions:
        if not definition.is_member:
            finder.define(finder.relative(definition), definition.node)
    columns: list[str] = []
    for axis in sorted(query.axes, key=lambda axis: axis.number or len(query.axes)):
        listed = [found for found in finder.find([axis.node]) if found.role == "value"]
        columns += _row_columns(axis, listed, mentioned) if axis.number else _cell_columns(listed, mentioned)
    return list({column.casefold(): column for column in columns}.values())


def _row_columns(axis: Axis, listed: list[Mention], mentioned: Sequence[str]) -> Iterable[str]:
    asked = [node.parts for node in axis.properties if isinstance(node, Name)] or [("MEMBER_CAPTION",)]
    for level in filter(None, map(_level, listed)):
        own = [bracketed(*level, name[-1]) for name in asked if len(name) == 1 or _same_hierarchy(name, level)]
        folded = {name.casefold() for name in own}
        yield from (
            name for name in mentioned if _same_hierarchy(_parts(name), level) and name.casefold() not in folded
        )
        yield from own


def _cell_columns(listed: list[Mention], mentioned: Sequence[str]) -> Iterable[str]:
    members = [found.parts for found in listed if not found.measure and not found.is_measures]
    if members:
        return [name for name in mentioned if any(_same_hierarchy(_parts(name), parts) for parts in members)]
    if all(found.measure for found in listed):
        return [bracketed("Measures", found.measure) for found in listed]
    return [name for name in mentioned if name.casefold().startswith("[measures].")]  # it asks for all of them


def _level(mention: Mention) -> Parts:
    """A hierarchy that is named with no level is taken to be an attribute, whose level has the same name."""
    if mention.is_measures or len(mention.parts) < 2:
        return ()
    dimension, hierarchy, *rest = mention.parts
    return dimension, hierarchy, rest[0] if rest and not is_all_member(rest[0]) else hierarchy


def _same_hierarchy(one: Parts, other: Parts) -> bool:
    return [part.casefold() for part in one[:2]] == [part.casefold() for part in other[:2]]
