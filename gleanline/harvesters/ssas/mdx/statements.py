"""Parses the statements of a cube's script, and SELECT queries."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from gleanline.harvesters.ssas.mdx.syntax import Constant, Node, Parser, Parts, parse_expression
from gleanline.harvesters.tabular.tokens import END, UnreadableError, explain, unquote


@dataclass
class Definition:
    """A calculated member or a named set. One that could not be read has a name and no more."""

    name: Parts
    is_member: bool
    node: Node = field(default_factory=Constant)
    text: str = ""
    properties: dict[str, Node] = field(default_factory=dict)
    line: int = 0


@dataclass
class Assignment:
    """`node` is written to the cells of `subcube`, which has the outermost SCOPE first, if `conditions` hold."""

    subcube: list[Node]
    conditions: list[Node]
    node: Node
    text: str
    line: int


@dataclass
class Script:
    definitions: list[Definition] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    others: list[tuple[Node, int]] = field(default_factory=list)  # formats, default members: they set no value
    failures: list[tuple[str, int]] = field(default_factory=list)


@dataclass
class Axis:
    """Columns are axis 0. `properties` are those that it asks for of each member."""

    node: Node
    number: int = 0
    properties: list[Node] = field(default_factory=list)


@dataclass
class Query:
    """`conditions` are the axes of its subselects, and its HAVING clauses."""

    cube: str = ""
    definitions: list[Definition] = field(default_factory=list)
    axes: list[Axis] = field(default_factory=list)
    conditions: list[Node] = field(default_factory=list)
    slicers: list[Node] = field(default_factory=list)
    dax: dict[str, str] = field(default_factory=dict)  # on a tabular model: each MEASURE as written, by its name


_CELL_PROPERTIES = frozenset(
    "FORMAT_STRING FORE_COLOR BACK_COLOR FONT_FLAGS FONT_NAME FONT_SIZE LANGUAGE NON_EMPTY_BEHAVIOR".split()
)
_AXES = ("COLUMNS", "ROWS", "PAGES", "SECTIONS", "CHAPTERS")


def parse_script(text: str, first_line: int = 1) -> Script:
    """A statement that cannot be read costs that statement only."""
    return _ScriptParser(text, first_line).read()


def parse_query(text: str) -> Query:
    parser, query = _StatementParser(text), Query()
    if parser.accept("DRILLTHROUGH"):
        while parser.accept("MAXROWS", "FIRSTROWSET"):
            parser.advance()
    if parser.accept("WITH"):
        while parser.peek() != "SELECT":
            if parser.peek() == "MEASURE":
                name, written = parser.dax_measure()
                query.dax[name] = written
            else:
                query.definitions.append(parser.definition([]))
    query.axes = parser.select(query)
    if parser.accept("RETURN"):
        query.axes += map(Axis, parser.listed())
    parser.accept(";")
    parser.finish()
    return query


class _StatementParser(Parser):
    def listed(self) -> Iterator[Node]:
        yield self.expression()
        while self.accept(","):
            yield self.expression()

    def definition(self, found: list[Definition]) -> Definition:
        """What follows CREATE or WITH. It is added to `found` as soon as its name is known."""
        while self.accept("SESSION", "STATIC", "DYNAMIC", "HIDDEN", "CALCULATED"):
            pass
        is_member = not self.accept("SET")
        self.accept("MEMBER")
        if self.accept("CELL"):
            self.expect("CALCULATION")
            is_member = False
        definition = Definition(self.name(), is_member)
        found.append(definition)
        if self.accept("FOR"):
            definition.properties["FOR"] = self._formula()
        if not self.accept("="):
            self.expect("AS")
        start = self.token.start
        definition.node = self._formula()
        definition.text = self.since(start)
        while self.peek() == "," and self.peek(2) == "=":
            self.advance()
            name = self.advance().text.upper()
            self.advance()
            definition.properties[name] = self.expression()
        self.accept(",")
        return definition

    def dax_measure(self) -> tuple[str, str]:
        start, name = self.advance().start, ""
        while not self.accept("="):
            name = unquote(self.advance().text)
        while self.peek() not in ("MEASURE", "MEMBER", "SET", "SELECT"):
            self.advance()
        return name, self.since(start)

    def _formula(self) -> Node:
        """Older MDX puts a whole formula between single quotes."""
        quoted = self.token.text.startswith("'")
        node = self.expression()
        if quoted and isinstance(node, Constant) and node.text:
            try:
                return parse_expression(node.text)
            except UnreadableError:
                if "[" in node.text:
                    raise
        return node

    def select(self, query: Query) -> list[Axis]:
        """Its own axes. All else goes into the query."""
        self.accept("NON")
        self.accept("VISUAL")
        self.expect("SELECT")
        self.accept("*")
        axes = []
        while not self.accept("FROM"):
            axes.append(self._axis(query))
            self.accept(",")
        self._source(query)
        if self.accept("WHERE"):
            query.slicers.append(self.expression())
        if self.accept("CELL") or self.peek() == "PROPERTIES":
            self.expect("PROPERTIES")
            list(self.listed())
        return axes

    def _source(self, query: Query) -> None:
        if self.accept("("):
            self._source(query)
            self.expect(")")
        elif self.peek() in ("SELECT", "NON"):
            axes = self.select(query)
            query.conditions += [axis.node for axis in axes]
        else:
            query.cube = self.name()[-1]

    def _axis(self, query: Query) -> Axis:
        if self.accept("NON"):
            self.expect("EMPTY")
        axis = Axis(self.expression())
        while not self.accept("ON"):
            if self.accept("HAVING"):
                query.conditions.append(self.expression())
            else:
                self.accept("DIMENSION")
                self.expect("PROPERTIES")
                axis.properties += self.listed()
        axis.number = self._axis_number()
        return axis

    def _axis_number(self) -> int:
        if self.accept("AXIS"):
            self.expect("(")
            number = self._axis_number()
            self.expect(")")
            return number
        written = self.peek()
        if written not in _AXES and not (written.isdecimal() and len(written) <= 3):
            raise self.fail("an axis")
        self.advance()
        return _AXES.index(written) if written in _AXES else int(written)


class _ScriptParser(_StatementParser):
    def __init__(self, text: str, first_line: int) -> None:
        super().__init__(text)
        self._script = Script()
        self._scopes: list[list[Node] | None] = []  # None is one that could not be read
        self._line, self._counted = first_line, 0

    def read(self) -> Script:
        while self.token.kind != END:
            self._line += self.text.count("\n", self._counted, self.token.start)
            self._counted, known = self.token.start, len(self._script.definitions)
            try:
                self._statement([])
                if self.peek() not in ("CREATE", "") and self.tokens[self.position - 1].text != ";":
                    self.expect(";")
            except (UnreadableError, RecursionError) as error:
                self._script.failures.append((explain(error), self._line))
                self._skip()
            for definition in self._script.definitions[known:]:
                definition.line = self._line
        return self._script

    def _skip(self) -> None:
        while self.token.kind != END and not self.accept(";"):
            self.advance()

    def _statement(self, conditions: list[Node]) -> None:
        if self.peek() in (";", "CALCULATE", "DROP", "FREEZE", "UPDATE") or self.peek(1) in ("KPI", "MEASURE"):
            self._skip()
        elif self.accept("CREATE"):
            self._create()
        elif self.accept("SCOPE"):
            self._scopes.append(None)
            self._scopes[-1] = subcube = [] if self.peek() == ";" else list(self.listed())
            self._script.others += [(node, self._line) for node in subcube]
        elif self.accept("END"):
            self.expect("SCOPE")
            del self._scopes[-1:]
        elif self.accept("ALTER"):
            self._default_members()
        elif self.accept("IF"):
            condition = self.expression()
            self.expect("THEN")
            self._statement([*conditions, condition])
            self.accept(";")
            self.expect("END")
            self.expect("IF")
        else:
            self._assignment(conditions)

    def _create(self) -> None:
        definition = self.definition(self._script.definitions)
        if subcube := definition.properties.get("FOR"):
            self._assign(subcube, [], definition.node, definition.text)

    def _default_members(self) -> None:
        while self.token.kind != END and self.peek() != ";":
            if self.advance().text.upper() == "DEFAULT_MEMBER":
                self.expect("=")
                self._script.others.append((self._formula(), self._line))

    def _assignment(self, conditions: list[Node]) -> None:
        start, sets_property = self.token.start, self.peek() in _CELL_PROPERTIES
        target = self.operand()
        self.expect("=")
        node = self.expression()
        if sets_property:
            self._script.others += [(part, self._line) for part in (target, node, *conditions)]
        else:
            self._assign(target, conditions, node, self.since(start))

    def _assign(self, target: Node, conditions: list[Node], node: Node, text: str) -> None:
        if None in self._scopes:  # its cells are not known, and the SCOPE has left a gap
            self._script.others.append((node, self._line))
            return
        subcube = [part for scope in self._scopes for part in scope or ()]
        self._script.assignments.append(Assignment([*subcube, target], conditions, node, text, self._line))
