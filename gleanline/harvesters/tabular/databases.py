"""Interprets a tabular database, whichever file or server it came from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from gleanline.harvesters.tabular.calculations import calculate
from gleanline.harvesters.tabular.dax.syntax import Function, parse
from gleanline.harvesters.tabular.dax.tracing import Tracer
from gleanline.harvesters.tabular.dax.values import Member, Schema, Table
from gleanline.harvesters.tabular.model import (
    Measure,
    Model,
    ModelColumn,
    ModelTable,
    Relationship,
    Role,
    alias,
    is_automatic,
    read_model,
)
from gleanline.harvesters.tabular.partitions import Loader
from gleanline.harvesters.tabular.tokens import UnreadableError
from gleanline.harvesters.tabular.vocabulary import Vocabulary
from gleanline.plugins import Column, Connection, Facts, Field, Ref, Scope, Target


def interpret_database(
    facts: Facts, database: dict[str, Any], connection: Connection, queries: Mapping[str, str] | None = None
) -> Schema:
    """State the facts of a TMSL database. `queries` are Power Query queries that are kept outside it."""
    model = read_model(database)
    schema, loader, vocabulary = schema_of(model), Loader(model, queries or {}), Vocabulary(model)
    schema.known = not database.get("partial")
    links = _links(model)
    for table in model.tables:
        if table.automatic:
            continue
        tracer = Tracer(_declare(facts, connection, table, loader.definition(table), vocabulary), connection, schema)
        loader.load(table, tracer)
        loader.borrow(table, tracer)
        calculate(table, tracer)
        _relate(table, links[table.name.casefold()], tracer)
    for role in model.roles:
        _secure(facts, connection, role, schema)
    return schema


def schema_of(model: Model) -> Schema:
    schema = Schema()
    for table in model.tables:
        schema.tables[table.name.casefold()] = table.name
        columns = schema.columns.setdefault(table.name.casefold(), {})
        loaded = not any(partition.source.type == "calculated" for partition in table.partitions)
        for column in table.columns:
            member = columns[column.name.casefold()] = Member(table.name, column.name)
            if not table.automatic:
                schema.owners.setdefault(column.name.casefold(), []).append(member)
            if loaded and column.data_type.casefold() == "datetime" and column.type != "calculated":
                schema.dates.append(member)
        schema.measures |= {measure.name.casefold(): Member(table.name, measure.name) for measure in table.measures}
    automatic = {table.name.casefold() for table in model.tables if table.automatic}
    for link in model.relationships:  # every column of a hidden date table stands for the date that it was made for
        if (key := link.to_table.casefold()) in automatic and (
            date := schema.column(link.from_table, link.from_column)
        ):
            schema.columns[key] = dict.fromkeys(schema.columns[key], date)
    for function in model.functions:
        schema.functions[function.name.casefold()] = None  # its callers then say that it cannot be read
        with suppress(UnreadableError, RecursionError):
            if isinstance(node := parse(function.expression), Function):
                schema.functions[function.name.casefold()] = node
    return schema


def _declare(facts: Facts, connection: Connection, table: ModelTable, query: str, vocabulary: Vocabulary) -> Scope:
    columns = []
    parts: list[ModelColumn | Measure] = [*table.columns, *table.measures]
    for part in parts:
        attributes = {"description": part.description, "formula": part.expression.strip()}
        attributes |= {"role": "measure"} if isinstance(part, Measure) else {"type": part.data_type}
        attributes |= {"folder": part.display_folder, **vocabulary.attributes(table.name, part.name)}
        columns.append(Column(part.name, attributes))
    about = {"description": table.description, "definition": query, **vocabulary.attributes(table.name)}
    scope = facts.declare(Ref(connection, "", table.name, "model"), columns, about, file=table.file, line=table.line)
    aliases = scope.declaration.aliases = {}
    for hierarchy in table.hierarchies:
        levels = {level.name: Target(scope.ref, level.column) for level in hierarchy.levels if level.column}
        aliases |= {alias(hierarchy.name, name): [column] for name, column in levels.items()}
        aliases[alias(hierarchy.name)] = list(levels.values())
    return scope


def _links(model: Model) -> dict[str, list[Relationship]]:
    """The relationships through which each table is filtered."""
    links = defaultdict(list)
    for link in model.relationships:
        if not is_automatic(link.to_table):
            links[link.from_table.casefold()].append(link)
            if link.cross_filtering_behavior.casefold() == "bothdirections":
                links[link.to_table.casefold()].append(link)
    return links


def _relate(table: ModelTable, links: list[Relationship], tracer: Tracer) -> None:
    """The keys of an active relationship decide how the rows of the table are grouped and filtered."""
    keys: set[Member] = set()
    for link in links:
        ends = (link.from_table, link.from_column), (link.to_table, link.to_column)
        found = [member for end in ends if (member := tracer.schema.column(*end))]
        if len(found) < len(ends):
            named = " and ".join(f"{owner}[{column}]" for owner, column in ends)
            tracer.scope.gap("unknown-name", f"a relationship joins {named}, which are not both in the model")
        elif link.is_active:
            keys.update(found)
        else:
            tracer.scope.derive([], filters=tracer.picks(found))
    if keys:
        _restrict(tracer, table.name, keys)


def _restrict(tracer: Tracer, table: str, filters: Iterable[Member], line: int = 0) -> None:
    columns = [Field(member.name) for member in tracer.schema.columns.get(table.casefold(), {}).values()]
    rows = tracer.scope.derive([], columns, filters=tracer.picks(filters), line=line)
    tracer.scope.write(Ref(tracer.scope.ref.connection, "", table, "model"), rows, line=line)


def _secure(facts: Facts, connection: Connection, role: Role, schema: Schema) -> None:
    """A row-level security filter decides the rows of its table. A role also depends on the columns that it hides."""
    rules = [rule for rule in role.table_permissions if rule.filter_expression.strip()]
    hidden = [(rule.name, column.name) for rule in role.table_permissions for column in rule.column_permissions]
    if not ((rules or hidden) and role.name):
        return
    about = {
        "description": role.description,
        "definition": "\n".join(f"{r.name}: {r.filter_expression}" for r in rules),
    }
    scope = facts.declare(Ref(connection, "", role.name, "role"), None, about, file=role.file, line=role.line)
    tracer = Tracer(scope, connection, schema)
    for table, column in hidden:
        scope.uses(Ref(connection, "", table, "model"), "reads", column, line=role.line)
    for rule in rules:
        row = Table(whole=(rule.name,))
        outcome = tracer.evaluate(f"the filter on {rule.name}", rule.filter_expression, rule.name, row, rule.line)
        _restrict(tracer, rule.name, outcome.value.members(), rule.line)
