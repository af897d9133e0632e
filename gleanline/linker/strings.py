"""Works out an expression's strings from what a process holds at that point."""

from collections.abc import Sequence

from gleanline.linker.scopes import Names
from gleanline.linker.values import NOTHING, Value
from gleanline.sql import ir
from gleanline.sql.folding import Folding, names_in
from gleanline.sql.pastes import tagged
from gleanline.sql.texts import UNKNOWN, Texts, known


class Strings(Folding):
    def __init__(self, names: Names, terms: Sequence[Value] = ()) -> None:
        """`terms` are the values of the expression's terms."""
        self._names = names
        self._frame = names.frame
        self._terms = terms

    def look_up(self, name: tuple[str, ...]) -> Texts:
        if name[0] == ir.DATABASE:
            place = self._frame.routines.catalog.place(self._frame.connection, self._frame.process.unit)
            return known(place.connection.database) if place.connection.database else UNKNOWN
        return self._value(name).texts or UNKNOWN

    def pasted(self, part: ir.Text) -> str:
        nodes = frozenset(node for name in names_in(part) for node in self._value(name).sources)
        return tagged(nodes, part.operation == "convert")

    def point(self, choice: ir.Text) -> object:
        return choice.text, *(self._names.preferred.get(v) or self._frame.state.variables.get(v) for v in choice.name)

    def can_count(self, call: ir.Text) -> bool:
        counters = self._frame.counters
        return counters is None or all(name[0].casefold() in counters for name in names_in(call))

    def _value(self, name: tuple[str, ...]) -> Value:
        if name[0][:1] == ir.TERM and name[0][1:].isdecimal():
            position = int(name[0][1:])
            return self._terms[position] if position < len(self._terms) else NOTHING
        return self._names.column(name, sure=True) or NOTHING
