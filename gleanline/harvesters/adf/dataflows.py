"""What each transformation of a mapping data flow does to its rows."""

import re
from collections.abc import Callable

from gleanline.harvesters.adf import script
from gleanline.harvesters.adf.activities import Activity
from gleanline.harvesters.adf.datasets import Dataset, connection_of, dataset_of
from gleanline.harvesters.adf.script import Statement, assignment, call_in, column_name, constant, constants
from gleanline.plugins import Field, Pick
from gleanline.plugins.databases import table_in
from gleanline.plugins.documents import Json
from gleanline.plugins.flows import FlowStep, Stream, find, in_order
from gleanline.plugins.parameters import UNKNOWN

_FILE_FORMATS = ("delimited", "parquet", "json", "avro", "orc", "xml", "excel", "delta", "cdm")


def run_data_flow(activity: Activity, flow: Json, reference: Json) -> None:
    settings = flow.at("typeProperties")
    declared, listed = script.parse(
        settings.text("script") or "\n".join(line.text() for line in settings.items("scriptLines"))
    )
    declared |= {name: activity.values.text(value) for name, value in reference.pairs("parameters")}
    parameters = {
        name: text if UNKNOWN.fullmatch(text) else constant(text, {}) for name, text in declared.items() if text
    }
    ends = {end.text("name"): end for end in settings.items("sources") + settings.items("sinks")}
    if ends and not listed:
        activity.step.gap("opaque-code", "its data flow has no script that can be read")
    statements = {statement.name: statement for statement in listed}
    needs = {name: [found.partition("@")[0] for found in statement.inputs] for name, statement in statements.items()}
    for name, statement in statements.items():  # a cached sink is read by name, with no link
        needs[name] += [sink for term in statement.terms for sink in re.findall(r"(\w+)#", term) if sink in ends]
    streams: dict[str, Stream] = {}
    for name in in_order(activity.step.scope, needs):
        node = _Node(activity, statements[name], streams, parameters)
        if node.statement.operation in ("source", "sink"):
            dataset = node.dataset(ends.get(name, Json()), reference.at("datasetParameters", name))
            streams[name] = (_source if node.statement.operation == "source" else _sink)(node, dataset)
        elif rule := _RULES.get(node.statement.operation):
            streams[name] = rule(node)
        else:
            streams[name] = node.step.unknown(node.statement.operation, node.inputs, node.declared("output"))
        streams |= {f"{name}@{branch}": streams[name] for branch in node.statement.branches}


class _Node:
    def __init__(
        self, activity: Activity, statement: Statement, streams: dict[str, Stream], parameters: dict[str, str]
    ):
        self.activity, self.statement, self.streams, self.parameters = activity, statement, streams, parameters
        self.step = FlowStep(activity.step.scope, statement.name)
        self.inputs = [streams[name] for name in statement.inputs if name in streams]
        self.rows = self.inputs[0] if self.inputs else self.step.make([], [])
        self.locals: dict[str, list[Pick]] = {}

    def option(self, name: str) -> list[str]:
        return constants(self.statement.options.get(name, ""), self.parameters)

    def declared(self, *clauses: str) -> list[str]:
        return [column_name(term) for term in self.statement.clause(*clauses)]

    def dataset(self, end: Json, passed: Json) -> Dataset:
        """The dataset that a source or sink names, or the one that its options make up."""
        activity = self.activity
        if reference := end.at("dataset"):
            return dataset_of(activity.factory, reference, activity.values, self.step, passed)
        settings = {name: constant(text, self.parameters) for name, text in self.statement.options.items()}
        if settings.get("format") == "cdm":
            settings["fileName"] = settings.get("entity", "")
        settings.setdefault("objectName", settings.get("resourceName") or settings.get("entity", ""))
        connection = connection_of(activity.factory, end, activity.values)
        return Dataset(self.step.name, connection, settings, [], settings.get("format") in _FILE_FORMATS)

    def picks(self, *expressions: str) -> list[Pick]:
        found: list[Pick] = []
        for expression in expressions:
            for stream, name in script.columns(expression):
                found += find([self.streams[stream]] if stream in self.streams else self.inputs, name)
            for braced, bare in re.findall(r":(?:\{([^{}]*)\}|(\w+))", expression):
                found += self.locals.get(braced or bare, [])
        return found

    def fields(self, terms: list[str], aggregates: bool = False) -> list[Field]:
        """The columns that assignments, bare names and column patterns give."""
        fields = []
        for term in terms:
            function, arguments = call_in(term)
            name, expression = assignment(term)
            if function == "each":
                fields += self._pattern(arguments, aggregates)
            elif name.endswith(":"):  # name := expression
                self.locals[column_name(name)] = self.picks(expression)
            elif name or not function:
                shown = "" if expression.strip("{}") == column_name(expression) else expression
                fields.append(
                    Field(column_name(name or term), self.picks(expression), [], shown, aggregates=aggregates)
                )
        return fields

    def reshape(self, terms: list[str], fields: list[Field], filters: list[Pick]) -> Stream:
        """Only these fields; and if a pattern among the terms takes columns that nobody lists, those too."""
        first = {field.name.casefold(): field for field in reversed(fields)}  # a later one of a name is skipped
        fields = [field for field in fields if first[field.name.casefold()] is field]
        if self.rows.open and any(call_in(term)[0] == "each" for term in terms):
            return self.step.extend([self.rows], fields, filters, drop=self.rows.names)
        return self.step.make([self.rows], fields, filters)

    def _pattern(self, arguments: list[str], aggregates: bool) -> list[Field]:
        function, condition = call_in(arguments[0]) if arguments else ("", [])
        fields = []
        for column in self.rows.names:
            taken = script.matches(condition[0], column) if function == "match" and condition else None
            if taken is False:
                continue
            for written, expression in map(assignment, arguments[1:] or ["$$ = $$"]):
                name = constant(written, {**self.parameters, "$": column})
                is_named = not UNKNOWN.search(name)
                own = [self.rows.pick(column)] if "$$" in expression else []
                sources, unsure = own + self.picks(expression), taken is None or not is_named
                fields.append(Field(name if is_named else column, sources, guessed=unsure, aggregates=aggregates))
        return fields


def _source(node: _Node, dataset: Dataset) -> Stream:
    dataset.columns = node.declared("output") or dataset.columns
    if query := node.option("query"):
        return node.activity.query(query[0], dataset.connection)
    if procedure := node.option("procedureName"):
        name = table_in(dataset.connection, procedure[0], "".join(node.option("schemaName")))
        rows = node.step.call(name, {})
        return node.step.extend([rows], map(rows.copy, dataset.columns))
    return node.step.extend([dataset.read(node.step, path) for path in node.option("wildcardPaths") or [""]])


def _sink(node: _Node, dataset: Dataset) -> Stream:
    """With no mapping, columns go by name: all of them, unless the sink lists its own and allows no drift."""
    terms, keys = node.statement.clause("mapColumn"), node.rows.picks(node.option("keys"))
    rows = node.reshape(terms, node.fields(terms), keys) if terms else node.step.extend([node.rows], filters=keys)
    declared = {name.casefold() for name in node.declared("input")}
    if declared and not terms and node.statement.options.get("allowSchemaDrift") == "false":
        rows = node.step.make([rows], [rows.copy(name) for name in rows.names if name.casefold() in declared])
    if node.option("store") != ["cache"]:
        for sql in node.option("preSQLs") + node.option("postSQLs"):
            node.activity.query(sql, dataset.connection)
        for file in node.option("partitionFileNames") or node.option("filePattern") or [""]:
            node.step.write(dataset.ref(file), rows, "name")
    return rows


def _select(node: _Node) -> Stream:
    terms = node.statement.clause("mapColumn")
    return node.reshape(terms, node.fields(terms), []) if terms else node.rows


def _derive(node: _Node) -> Stream:
    """Derived columns, casts, surrogate keys, ranks and windows."""
    order = node.picks(*node.statement.clause("over", "asc", "desc"))
    fields = node.fields(node.statement.terms)
    if node.statement.operation != "cast":
        fields += map(Field, node.declared("output"))
    for field in fields:
        field.filters = order
    return node.step.extend([node.rows], fields)


def _filter(node: _Node) -> Stream:
    """The first input's rows, under a condition."""
    return node.step.extend([node.rows], filters=node.picks(*node.statement.terms))


def _join(node: _Node) -> Stream:
    """A bare name that both sides have means the left one's."""
    shared = [name for name in node.rows.names if any(other.lists(name) for other in node.inputs[1:])]
    return node.step.extend(node.inputs, map(node.rows.copy, shared), node.picks(*node.statement.terms))


def _union(node: _Node) -> Stream:
    if node.statement.options.get("byName") != "false" or any(stream.open for stream in node.inputs):
        return node.step.extend(node.inputs)
    picks = [[s.pick(s.names[at]) for s in node.inputs if at < len(s.names)] for at in range(len(node.rows.names))]
    return node.step.make(node.inputs, map(Field, node.rows.names, picks))


def _aggregate(node: _Node) -> Stream:
    terms = node.statement.terms
    groups, fields = node.fields(node.statement.clause("groupBy")), node.fields(terms, aggregates=True)
    if node.statement.clause("pivotBy"):
        fields = _pivoted(node, fields)
    return node.reshape(terms, groups + fields, [pick for group in groups for pick in group.sources])


def _pivoted(node: _Node, aggregates: list[Field]) -> list[Field]:
    """Each aggregate, once for each listed value of the pivot's key."""
    key, *listed = node.statement.clause("pivotBy")
    values = constants(listed[0], node.parameters) if listed else []
    if not values:
        node.step.gap("unknown-columns", "the columns that it makes are named by the data")
    naming, keys = "".join(node.option("columnNaming")) or "$N$V", node.picks(key)
    unnamed = [
        Field("", node.picks(expression), expression=expression)
        for name, expression in map(assignment, node.statement.terms)
        if name == "{}"
    ]
    return [
        Field(naming.replace("$N", f.name).replace("$V", value), f.sources, keys, f.expression, aggregates=True)
        for f in aggregates or unnamed
        for value in values or ["*"]
    ]


def _unpivot(node: _Node) -> Stream:
    kept, (key, *values) = node.declared("ungroupBy"), node.declared("output") or [""]
    folded = node.rows.picks(name for name in node.rows.names if name not in kept)
    return node.step.make(
        [node.rows], [*map(node.rows.copy, kept), Field(key), *(Field(name, folded) for name in values)]
    )


def _flatten(node: _Node) -> Stream:
    terms = node.statement.clause("mapColumn")
    return node.reshape(terms, node.fields(terms), node.picks(*node.statement.clause("unroll")))


_RULES: dict[str, Callable[[_Node], Stream]] = {
    **dict.fromkeys(("derive", "window", "rank", "keyGenerate", "cast", "parse", "stringify"), _derive),
    **dict.fromkeys(("filter", "split", "exists", "alterRow"), _filter),
    **dict.fromkeys(("sort", "assert"), lambda node: node.rows),
    **dict.fromkeys(("join", "lookup"), _join),
    **dict.fromkeys(("aggregate", "pivot"), _aggregate),
    "select": _select,
    "union": _union,
    "unpivot": _unpivot,
    "foldDown": _flatten,
}
