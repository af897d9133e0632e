"""Datasets: their fields, from a query of their own or from a shared dataset."""

from collections.abc import Iterable
from dataclasses import dataclass

from lxml.etree import _Element
from msgspec.structs import replace

from gleanline.harvesters.ssas.columns import column, mark_filled, store
from gleanline.harvesters.ssas.elements import each, first, text
from gleanline.harvesters.ssrs.expressions import Terms, read_expression, references
from gleanline.harvesters.ssrs.library import DataSource, Library, last_name
from gleanline.harvesters.ssrs.parameters import Parameters
from gleanline.harvesters.ssrs.queries import Query, arguments
from gleanline.plugins import Column, Facts, Field, Pick, Ref, Rows, Scope

# A field keeps a .NET type, so each stands for the widest SQL Server type that is read as it.
_TYPES = {
    "System.Boolean": "bit",
    "System.Byte": "tinyint",
    "System.Int16": "smallint",
    "System.Int32": "int",
    "System.Int64": "bigint",
    "System.Single": "real",
    "System.Double": "float",
    "System.Decimal": "decimal",
    "System.DateTime": "datetime2",
    "System.DateTimeOffset": "datetimeoffset",
    "System.TimeSpan": "time",
    "System.Guid": "uniqueidentifier",
    "System.Byte[]": "varbinary",
    "System.String": "nvarchar",
}


def fields_of(dataset: _Element) -> dict[str, _Element]:
    return {name: field for field in each(dataset, "Fields/*") if (name := field.get("Name"))}


def describe_field(field: _Element, shown_in: Iterable[str]) -> Column:
    described: dict[str, str] = {
        "type": text(field, "TypeName").removeprefix("System."),
        "formula": text(field, "Value"),
        "shown_in": ", ".join(shown_in),
    }
    return column(field.get("Name", ""), described)


def _wanted(fields: Iterable[_Element]) -> list[str]:
    return list(dict.fromkeys(name for field in fields if (name := text(field, "DataField"))))


def _find_source(library: Library, name: str, reference: str, embedded: _Element | None = None) -> DataSource:
    if found := library.source(name, reference):
        return found
    if embedded is not None:
        return DataSource.read(name, embedded)
    return DataSource(last_name(reference) or name)


def interpret_shared(facts: Facts, root: _Element, ref: Ref, library: Library) -> Scope:
    """A shared dataset is a step of each report that uses it. On its own, it only reads."""
    scope = facts.declare(ref, [], {"description": text(root, "Description")})
    for dataset in each(root, "DataSet"):
        Dataset(scope, dataset, root, library, Parameters(root)).read()
    return scope


@dataclass
class Dataset:
    scope: Scope
    element: _Element
    report: _Element
    library: Library
    parameters: Parameters

    def interpret(self) -> None:
        scope, line = self.scope, self.element.sourceline
        rows = self.read()
        scope.write(scope.ref, rows, line=line)
        if "<XmlData>" in text(self.element, "Query/CommandText"):
            typed = [name for name, field in fields_of(self.element).items() if first(field, "Value") is None]
            mark_filled(scope, typed, "typed into the report")
        calculated = [(name, value) for name, f in fields_of(self.element).items() for value in each(f, "Value")]
        stored = scope.read(scope.ref, line=line) if calculated else rows
        for name, value in calculated:
            terms = read_expression(scope, value)
            sources, guessed = self._picks(self.element, stored, terms, value.sourceline)
            store(
                scope,
                Field(name, sources, self._through_parameters(terms), value.text or "", guessed),
                value.sourceline,
            )

    def read(self) -> Rows:
        """The rows with the fields' names. A calculated field has no source in them."""
        reference = text(self.element, "SharedDataSet/SharedDataSetReference")
        own = fields_of(self.element)
        if reference:
            rows = self._read_shared(reference, _wanted(own.values()))
        else:
            rows = self._query(self.element, self.library, _wanted(own.values()), self.element)
        named = self.scope.derive([] if rows is None else [rows], self._name(own, rows))
        cached = [Column(name, {"type": _TYPES.get(text(field, "TypeName"), "")}) for name, field in own.items()]
        self.scope.expects(named, [found for found in cached if found.attributes["type"]], line=self.element.sourceline)
        passed = each(self.element, "*/QueryParameters/*/Value") + each(self.element, "Query/CommandText")
        conditions = [read_expression(self.scope, found) for found in passed if "Parameters" in (found.text or "")]
        filters = [pick for terms in conditions for pick in self._through_parameters(terms)]
        return self.scope.derive([named], keep=True, filters=filters + self._filters(self.element, named))

    def _name(self, fields: dict[str, _Element], rows: Rows | None) -> list[Field]:
        named = []
        for position, (name, field) in enumerate(fields.items()):
            if rows is None or first(field, "Value") is not None:
                named.append(Field(name))
            elif written := text(field, "DataField"):
                named.append(Field(name, [Pick(rows, written)]))
            else:  # a column with no name
                named.append(Field(name, [Pick(rows, position, optional=True)], guessed=True))
        return named

    def _query(self, dataset: _Element, library: Library, wanted: list[str], at: _Element) -> Rows | None:
        query = first(dataset, "Query")
        if query is None:
            self.scope.gap("no-query", "it has no query", line=at.sourceline)
            return None
        name, reference, embedded = text(query, "DataSourceName"), text(query, "DataSourceReference"), None
        for source in each(self.report, "DataSources/*") if name else ():
            if source.get("Name", "").casefold() == name.casefold():
                reference, embedded = text(source, "DataSourceReference"), first(source, "ConnectionProperties")
        found = _find_source(library, name, reference, embedded)
        command = first(at, "Query/CommandText")
        line = (at if command is None else command).sourceline
        return Query(self.scope, query, found, wanted, self.parameters, arguments(query), line).run()

    def _read_shared(self, reference: str, wanted: list[str]) -> Rows | None:
        """A report names the columns of the shared query or, for a calculated one, the shared field."""
        scope, line = self.scope, self.element.sourceline
        shared = self.library.dataset(self.element.get("Name", ""), reference)
        dataset = None if shared is None else first(shared.element, "DataSet")
        if shared is None or dataset is None:
            remedy = "Harvest the folder that holds it together with the report."
            scope.gap("missing-dataset", f"the shared dataset {reference} was not found", remedy, line=line)
            scope.uses(self.library.ref(reference, "shared dataset"), "calls", line=line)
            return None
        scope.uses(shared.ref, "calls", line=line)
        fields = fields_of(dataset)
        columns = _wanted(fields.values())
        columns += [name for name in wanted if name not in columns and name not in fields]
        rows = self._query(dataset, shared.library, columns, self.element)
        if rows is None:
            return None
        named = scope.derive([rows], self._name(fields, rows), line=line)
        for name, field in fields.items():
            for value in each(field, "Value"):
                sources, guessed = self._picks(dataset, named, read_expression(scope, value), line)
                named = scope.derive([named], [Field(name, sources, [], value.text or "", guessed)], keep=True)
        offered = [Field(name, [Pick(rows if name in columns else named, name)]) for name in wanted]
        return scope.derive([rows], offered, filters=self._filters(dataset, named), label=shared.ref.name, line=line)

    def _filters(self, dataset: _Element, named: Rows) -> list[Pick]:
        picks = []
        for found in each(dataset, "Filters/*/FilterExpression") + each(dataset, "Filters/*/FilterValues/*"):
            terms = read_expression(self.scope, found)
            picks += self._picks(dataset, named, terms, found.sourceline)[0] + self._through_parameters(terms)
        return picks

    def _picks(self, dataset: _Element, rows: Rows, terms: Terms, line: int | None) -> tuple[list[Pick], bool]:
        """The sibling fields that an expression names, and whether that is a guess."""
        names = [found.name for found in references(terms) if found.is_field]
        if "" in names:
            self.scope.gap("dynamic-field", "an expression chooses its field at run time", line=line)
            return [Pick(rows, name) for name in fields_of(dataset)], True
        return [Pick(rows, name) for name in dict.fromkeys(names)], False

    def _through_parameters(self, terms: Terms) -> list[Pick]:
        """A person chooses the value, so the list that they choose from only filters."""
        scope = self.scope
        found = [field for field in self.parameters.fields(terms) if field.dataset != scope.ref.name]
        return [Pick(scope.read(replace(scope.ref, name=field.dataset)), field.name) for field in found]
