"""One component of a data flow. Biml lists no buffer columns: they pass by name, and the linker works them out."""

from collections.abc import Iterable
from dataclasses import dataclass

from lxml.etree import _Element

from gleanline.harvesters.biml.documents import Library, attribute, is_on
from gleanline.harvesters.biml.tables import locate, table_named
from gleanline.harvesters.ssis.endpoints import known_table
from gleanline.harvesters.ssis.managers import connection_of
from gleanline.harvesters.ssis.running import Task
from gleanline.harvesters.ssis.statements import run_sql
from gleanline.harvesters.ssis.values import Value
from gleanline.plugins import Connection, Field, Pick, Ref
from gleanline.plugins.flows import FlowStep, Stream

# What a component gives, by the name of each output. The first is the one that the next component takes by default.
Outputs = dict[str, Stream]


@dataclass
class Component:
    task: Task
    library: Library
    element: _Element
    step: FlowStep
    inputs: list[Stream]
    asked: list[str]  # of a source: the columns that the components after it name

    @property
    def input(self) -> Stream:
        return self.step.extend(self.inputs)

    def columns(self, path: str = "Columns/*") -> list[tuple[str, str, _Element]]:
        """The source and target name of each column that is used."""
        used = (found for found in self.element.iterfind(path) if is_on(found, "IsUsed", True))
        return [(c.get("SourceColumn", ""), c.get("TargetColumn") or c.get("SourceColumn", ""), c) for c in used]

    def renamed(self, stream: Stream, owner: _Element | None = None) -> Stream:
        """Apply a list of column mappings. Columns that it does not name pass as they are."""
        listed = (self.element if owner is None else owner).findall("Columns/*")
        used = [column for column in listed if is_on(column, "IsUsed", True)]
        fields = [stream.copy(column.get("SourceColumn", ""), column.get("TargetColumn", "")) for column in used]
        return self.step.extend([stream], fields, drop=[column.get("SourceColumn", "") for column in listed])

    def computed(self, name: str, expression: str) -> Field:
        stream = self.input
        value = self.task.evaluate(expression, lambda node: Value(sources=(stream.pick(node.name),)))
        return Field(name, list(value.sources), list(value.filters), expression, value.guessed)

    def setting(self, name: str, saved: str) -> Value:
        """A property, with any expression that the data flow task has for it."""
        return self.task.property(f"[{self.step.name}].[{name}]", saved)

    @property
    def connection_name(self) -> str:
        return self.element.get("ConnectionName") or self.element.get("OleDbConnectionName") or self._other_connection()

    def _other_connection(self) -> str:
        named = (value for key, value in self.element.items() if key.endswith("ConnectionName") or key == "Connection")
        return next(named, self.step.name)

    def connection(self) -> Connection:
        return connection_of(self.task, self.connection_name)

    def query(self, sql: Value, parameters: Iterable[Field] = ()) -> Stream:
        rows = run_sql(self.task, sql, self.connection(), list(parameters))
        return self.step.make([], []) if rows is None else Stream(rows, open=True)

    def table(self, side: str) -> Ref | None:
        """The table that a component names in any of Biml's ways. `side` is `Input` or `Output`."""
        element = self.element
        own = attribute(element, f"Table{side}", "TableName")
        if scoped := own or attribute(element, "ReferenceTableInput", "TableName"):
            return locate(table_named(self.library, scoped), self.connection())
        if variable := attribute(element, f"TableFromVariable{side}", "VariableName"):
            name = self.task.variable(variable)
        else:
            saved = attribute(element, f"ExternalTable{side}", "Table")
            name = self.setting("OpenRowset", saved or attribute(element, "ExternalReferenceTableInput", "Table"))
        return known_table(self.task, self.step.name, name, self.connection())

    def outside(self, name: str, sources: Iterable[Pick]) -> Field:
        """A value for use outside the data flow, which takes along what has decided the rows."""
        return Field(name, [self.step.make(self.inputs, [Field("value", list(sources))]).pick("value")])


def input_paths(element: _Element) -> list[_Element]:
    tags = ("InputPath", "LeftInputPath", "RightInputPath", "InputPaths/InputPath")
    return [path for tag in tags for path in element.iterfind(tag)]
