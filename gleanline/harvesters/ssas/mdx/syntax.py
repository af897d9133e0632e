"""Parses MDX expressions. Precedence does not change what an expression refers to, so operators stay in one row."""

from __future__ import annotations

import re
from dataclasses import dataclass

from lxml.etree import _Element

from gleanline.harvesters.tabular.tokens import END, Cursor, UnreadableError, explain, unquote
from gleanline.plugins import Scope

_TOKENS = re.compile(
    r"""(?P<space>\s+|(?://|--)[^\n]*|/\*.*?\*/)
      | (?P<quoted>\[(?:[^\]]++|\]\])*+\])
      | (?P<unclosed>(?:\[|/\*).*)
      | (?P<string>"(?:[^"]|"")*"|'(?:[^']|'')*')
      | (?P<number>(?:\d+(?:\.\d*)?|(?<![\w\])])\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<parameter>@\w+|@\[[^\]]*\])
      | (?P<word>[^\W\d](?:[\w$\#]|[^\x00-\x7f\s\ufffd])*|\$\w+)
      | (?P<symbol><>|<=|>=|\|\||.)""",
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = "+ || - * / ^ : = <> < > <= >= AND OR XOR IS".split()
_RESERVED = frozenset("AND OR XOR IS AS ON WHEN THEN ELSE END FROM WHERE SELECT HAVING CREATE".split())
_FLAGS = frozenset(
    """NULL TRUE FALSE THIS ALL ASC DESC BASC BDESC SELF AFTER BEFORE BEFORE_AND_AFTER SELF_AND_AFTER SELF_AND_BEFORE
    SELF_BEFORE_AFTER LEAVES INCLUDEEMPTY EXCLUDEEMPTY CONSTRAINED RECURSIVE POST TYPED INCLUDE_CALC_MEMBERS ABSOLUTE
    RELATIVE EAGER STRICT LAZY ROOT NOW CALCULATIONCURRENTPASS USERNAME CUSTOMDATA DIMENSIONS""".split()
)
LABELS = frozenset(
    """NAME UNIQUENAME UNIQUE_NAME MEMBERVALUE MEMBER_VALUE MEMBER_CAPTION MEMBER_NAME MEMBER_KEY MEMBER_UNIQUE_NAME
    CAPTION""".split()
)
_METHODS = LABELS | frozenset(
    """MEMBERS ALLMEMBERS CHILDREN SIBLINGS CURRENTMEMBER CURRENT CURRENTORDINAL DEFAULTMEMBER DATAMEMBER UNKNOWNMEMBER
    PARENT PREVMEMBER NEXTMEMBER FIRSTCHILD LASTCHILD FIRSTSIBLING LASTSIBLING LEVEL LEVELS HIERARCHY DIMENSION ORDINAL
    COUNT VALUE LEVEL_NUMBER""".split()
)
_METHODS_WITH_ARGUMENTS = frozenset("ITEM LAG LEAD PROPERTIES HIERARCHIES".split())
UNKNOWN = "\ufffd"  # stands for text that is known only at run time
Parts = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Name:
    """`[Date].[Calendar].[Year].&[2020]` has three parts, and is `keyed`."""

    parts: Parts
    keyed: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    """A function, in upper case. A method is `.NAME`, with its subject first; tuples and sets are `(` and `{`."""

    function: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Constant:
    text: str | None = None  # of a string


Node = Name | Call | Constant


def parse_expression(text: str) -> Node:
    """
    >>> parse_expression("[Date].[Year].&[2020].PrevMember // [Measures].[Old]")
    Call(function='.PREVMEMBER', arguments=(Name(parts=('Date', 'Year'), keyed=True),))
    """
    parser = Parser(text)
    node = Constant() if parser.token.kind == END else parser.expression()  # it may be all comment
    parser.accept(";")
    parser.finish()
    return node


def read_expression(scope: Scope, element: _Element) -> list[Node]:
    """The expression in an element, if it has one. What cannot be read costs that expression only."""
    try:
        return [parse_expression(element.text)] if element.text and element.text.strip() else []
    except (UnreadableError, RecursionError) as error:
        scope.gap("unreadable-mdx", f"an expression cannot be read: {explain(error)}", line=element.sourceline)
        return []


class Parser(Cursor):
    def __init__(self, text: str) -> None:
        super().__init__(text, _TOKENS, fold=True)

    def expression(self) -> Node:
        operands, joins_text = [self.operand()], True
        while (operator := self.peek()) in _OPERATORS:
            self.advance()
            joins_text &= operator in ("+", "||")
            operands.append(self.operand())
        if self.accept("HINT"):
            self.advance()
        return operands[0] if len(operands) == 1 else Call("+" if joins_text else "OPERATOR", tuple(operands))

    def operand(self) -> Node:
        while self.accept("-", "+", "NOT", "EXISTING") or (self.peek(1) != "(" and self.accept("DISTINCT")):
            pass
        node = self._primary()
        while self.accept("."):
            node = self._select(node)
        return node

    def name(self) -> Parts:
        """A dotted name that is being defined, in which no word is a method."""
        parts = [self._identifier()]
        while self.accept("."):
            self.accept("&")
            parts.append(self._identifier())
            while self.accept("&"):  # the rest of a composite key
                self._identifier()
        return tuple(parts)

    def _identifier(self) -> str:
        if self.token.kind not in ("word", "quoted"):
            raise self.fail("a name")
        return unquote(self.advance().text)

    def _primary(self) -> Node:
        kind, word = self.token.kind, self.peek()
        if self.accept("(", "{"):
            return Call(word, self._arguments(")" if word == "(" else "}"))
        if self.accept("CASE"):
            return self._case()
        if kind == "string":
            return Constant(unquote(self.advance().text))
        if kind in ("number", "parameter") or word == "*":
            self.advance()
            return Constant()
        if word in _RESERVED or kind not in ("word", "quoted"):
            raise self.fail("an expression")
        name = self._identifier()
        while self.accept("!"):  # VBA![Date]
            name, word = self._identifier(), "NOW"
        if self.accept("("):
            return Call(name.upper(), self._arguments(")"))
        return Constant() if word in _FLAGS else Name((name,))

    def _select(self, subject: Node) -> Node:
        """What follows a dot: a key, a method, or one more part of a name."""
        if self.peek() == "&":
            while self.accept("&"):
                self.advance()
            return Name(subject.parts, keyed=True) if isinstance(subject, Name) else subject
        word, name = self.peek(), self._identifier()
        if self.accept("("):
            if word in _METHODS or word in _METHODS_WITH_ARGUMENTS:
                return Call(f".{word}", (subject, *self._arguments(")")))
            return Call(name.upper(), self._arguments(")"))  # what stands before the dot is an assembly
        if word in _METHODS:
            return Call(f".{word}", (subject,))
        return Name((*subject.parts, name)) if isinstance(subject, Name) and not subject.keyed else subject

    def _arguments(self, closer: str) -> tuple[Node, ...]:
        return tuple(self.separated(self._argument, closer))

    def _argument(self) -> Node:
        if self.peek() in (",", ")"):
            return Constant()
        node = self.expression()
        return Call("AS", (node, Name(self.name()))) if self.accept("AS") else node

    def _case(self) -> Node:
        operands = [] if self.peek() == "WHEN" else [self.expression()]
        while self.accept("WHEN", "THEN", "ELSE"):
            operands.append(self.expression())
        self.expect("END")
        return Call("CASE", tuple(operands))
