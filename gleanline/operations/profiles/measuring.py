"""Decides what to measure in a table. Everything that was asked for is checked before the first scan."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePath

from gleanline.errors import UsageError
from gleanline.interchange.servers import opened_database
from gleanline.operations.profiles import relations
from gleanline.operations.profiles.columns import profile_columns
from gleanline.operations.profiles.model import DEPENDENCY, INCLUSION, KEY, KINDS, SINGLE, VALUES, Result, known_profile
from gleanline.operations.profiles.tables import Field, Session, Table
from gleanline.repository.snapshot import dotted
from gleanline.repository.withholding import TableName
from gleanline.settings.operations import ProfileSettings

_ITEM = re.compile(r"""(?:\[(?:[^\]]|\]\])*\]|"[^"]*"|[^,])+""")
_EXAMPLES = {DEPENDENCY: '--dependency "Zip -> City"', INCLUSION: '--inclusion "CustomerId -> dbo.Customer(Id)"'}
_FOUND_KEYS = 3
Step = Callable[[], Result]


def measure(request: ProfileSettings, folder: Path) -> tuple[TableName, list[Result]]:
    with opened_database(request.url, folder) as server:
        session = Session(server.connection, request.timeout)
        table, place = Table.named(session, request.table), server.place
        database = PurePath(place.database).stem if place.dialect == "sqlite" else place.database
        schema = table.schema or session.inspector.default_schema_name or ""
        if place.dialect == "mysql":  # where a schema is a database
            database, schema = schema, ""
        return TableName(place.server, database, schema, table.name), profile_table(table, request)


def profile_table(table: Table, request: ProfileSettings) -> list[Result]:
    named = list(dict.fromkeys(map(known_profile, request.profiles)))
    steps = list(_stated_relations(table, request))
    usual = not (named or steps)
    for name in request.sensitive:  # a mistyped one would protect nothing
        table.field(name)
    wanted = _single_columns(table, request, list(SINGLE) if usual else named)
    if KEY in named and not request.keys:
        steps += [partial(relations.candidate_key, table, [field]) for field in _fitting(table, request, KEY)]
    if (usual and not request.columns) or (INCLUSION in named and not request.inclusions):
        steps += _foreign_keys(table)
    for profile, given in ((DEPENDENCY, request.dependencies), (INCLUSION, request.inclusions)):
        if profile in named and not given and not (profile == INCLUSION and _foreign_keys(table)):
            raise UsageError(f"{profile} needs to be told its columns, as in {_EXAMPLES[profile]}.")

    if request.sample:
        table.take_sample(request.sample)
    results = list(profile_columns(table, wanted))
    if usual and not request.columns:
        steps[:0] = [partial(relations.candidate_key, table, key) for key in _likely_keys(table, results)]
    results += [step() for step in steps]
    for result in results:
        if table.sampled_from:
            result.figures["sampled_from"] = table.sampled_from
    return results


def _single_columns(table: Table, request: ProfileSettings, profiles: list[str]) -> dict[Field, set[str]]:
    wanted: dict[Field, set[str]] = {field: set() for field in _chosen(table, request)}
    for profile in (one for one in profiles if one in SINGLE):
        for field in _fitting(table, request, profile):
            wanted[field].add(profile)
    return {field: found for field, found in wanted.items() if found}


def _chosen(table: Table, request: ProfileSettings) -> list[Field]:
    return [field for written in request.columns for field in _fields(table, written)] or list(table.fields.values())


def _fitting(table: Table, request: ProfileSettings, profile: str) -> list[Field]:
    """A profile that was asked for by name must fit each column that was named, and at least one."""
    chosen = _chosen(table, request)
    fitting = [field for field in chosen if field.family in KINDS[profile].fits]
    if request.profiles and (request.columns or not fitting):
        for field in chosen:
            field.check_fit(profile)
    return fitting


def _fields(table: Table, written: str, profile: str = "") -> list[Field]:
    names = [written] if written in table.fields else [name.strip() for name in _ITEM.findall(written)]
    fields = [table.field(name) for name in names or [written]]
    for field in fields if profile else ():
        field.check_fit(profile)
    return fields


def _stated_relations(table: Table, request: ProfileSettings) -> Iterator[Step]:
    for written in request.keys:
        yield partial(relations.candidate_key, table, _fields(table, written, KEY))
    for written in request.dependencies:
        left, arrow, right = written.partition("->")
        if not arrow:
            raise UsageError(f"{written} is not a dependency. Write one as in {_EXAMPLES[DEPENDENCY]}.")
        for dependent in _fields(table, right, DEPENDENCY):
            yield partial(relations.functional_dependency, table, _fields(table, left, DEPENDENCY), dependent)
    for written in request.inclusions:
        parts = re.fullmatch(r"(.+?)->((?:\[[^\]]*\]|[^(\[])+)\((.+)\)\s*", written)
        if not parts:
            raise UsageError(f"{written} is not an inclusion. Write one as in {_EXAMPLES[INCLUSION]}.")
        superset = Table.named(table.session, parts[2].strip())
        ours, theirs = _fields(table, parts[1], INCLUSION), _fields(superset, parts[3], INCLUSION)
        if len(ours) != len(theirs):
            raise UsageError(f"{written} has {len(ours)} columns on one side and {len(theirs)} on the other.")
        yield partial(relations.value_inclusion, table, ours, superset, theirs)


def _comparable(fields: list[Field]) -> bool:
    return bool(fields) and all(field.family in KINDS[KEY].fits for field in fields)


def _foreign_keys(table: Table) -> list[Step]:
    """A warehouse often declares them without having them enforced."""
    steps: list[Step] = []
    for key in table.session.inspector.get_foreign_keys(table.name, table.schema):
        try:
            superset = Table.named(table.session, dotted(key["referred_schema"] or "", key["referred_table"]))
            theirs = [superset.field(name) for name in key["referred_columns"]]
        except UsageError:  # it is gone, or hidden from this login
            continue
        ours = [table.field(name) for name in key["constrained_columns"]]
        if _comparable(ours) and len(ours) == len(theirs):
            steps.append(partial(relations.value_inclusion, table, ours, superset, theirs))
    return steps


def _likely_keys(table: Table, results: list[Result]) -> list[list[Field]]:
    """The primary key; without one, the first columns that are unique or nearly so."""
    declared = table.session.inspector.get_pk_constraint(table.name, table.schema)["constrained_columns"]
    if _comparable(primary := [table.field(name) for name in declared]):
        return [primary]
    unique = [r for r in results if r.profile == VALUES and r.figures["distinct"] >= 0.95 * r.figures["rows"] > 0]
    return [[table.field(result.columns[0])] for result in unique[:_FOUND_KEYS]]
