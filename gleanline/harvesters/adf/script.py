"""The script of a mapping data flow: its statements, and the columns and constants in its expressions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gleanline.plugins.expressions import Language, closing
from gleanline.plugins.parameters import unknown
from gleanline.plugins.secrets import is_secret

_STRINGS = (r"'(?:[^'\\]|\\[\s\S])*'", r'"(?:[^"\\]|\\[\s\S])*"', r"`[^`]*`", r"/\*[\s\S]*?\*/")
_NAME = r"\{[^{}\n]*\}|[^\W\d]\w*"
_SCRIPT = Language(*_STRINGS, r"\{[^{}\n]*\}")
_BLOCKS = Language(*_STRINGS)
_HEAD = re.compile(r"\s*([\w@,\s]*?)\b(\w+)\s*\(")  # the inputs and the operation
_END = re.compile(r"~>\s*(\w+)(?:\s*@\s*\(([^)]*)\))?")
_TERM = re.compile(
    r"""byName\(\s*['"](?P<named>[^'"]*)['"]|(?P<sink>\w+)#\w+\(|"""
    + "|".join(_STRINGS)
    + rf"|\bas\s+\w+|[$#:.]\w+|\d\w*|(?P<stream>(?:\w+@)*)(?P<name>{_NAME})(?P<call>\s*\()?"
)


@dataclass
class Statement:
    """`a, b join(x == y, joinType: 'left') ~> c`. Each argument is an option, an assignment or a term."""

    name: str
    operation: str
    inputs: list[str]
    branches: list[str]
    options: dict[str, str] = field(default_factory=dict)
    terms: list[str] = field(default_factory=list)

    def clause(self, *names: str) -> list[str]:
        """The arguments of the terms that call these."""
        return [argument for name, arguments in map(call_in, self.terms) if name in names for argument in arguments]


def parse(script: str) -> tuple[dict[str, str], list[Statement]]:
    """The default expression of each parameter, and the statements."""
    parameters = {}
    while block := re.match(r"\s*(parameters|functions)\s*\{", script):
        end = closing(_BLOCKS.code(script), block.end() - 1)
        for declared in _BLOCKS.split(script[block.end() : end]):
            if found := re.fullmatch(r"(\w+)\s+as\s+\w+\s*\((.*)\)", declared, re.DOTALL):
                parameters[found[1]] = found[2]
        script = script[end + 1 :]
    statements, start, code = [], 0, _SCRIPT.code(script)
    for end_mark in _END.finditer(code):
        if head := _HEAD.match(code, start):
            branches = (end_mark[2] or "").replace(",", " ").split()
            statement = Statement(end_mark[1], head[2], head[1].replace(",", " ").split(), branches)
            for argument in _SCRIPT.split(script[head.end() : closing(code, head.end() - 1)]):
                if option := re.match(r"(\w+)\s*:(?!=)", argument):
                    statement.options[option[1]] = argument[option.end() :].strip()
                else:
                    statement.terms.append(argument)
            statements.append(statement)
        start = end_mark.end()
    return parameters, statements


def call_in(term: str) -> tuple[str, list[str]]:
    """The function and the arguments of a term that is one call."""
    head = re.match(r"(\w+)\s*\(", term)
    if head and closing(_SCRIPT.code(term), head.end() - 1) == len(term) - 1:
        return head[1], _SCRIPT.split(term[head.end() : -1])
    return "", []


def assignment(term: str) -> tuple[str, str]:
    """The two sides of `name = expression`; a term with no `=` has only a right side."""
    code = _SCRIPT.code(term)
    mark = re.search(r"(?<![=!<>])=(?![=>])", code)
    if mark is None or code.count("(", 0, mark.start()) > code.count(")", 0, mark.start()):
        return "", term
    return term[: mark.start()].strip(), term[mark.end() :].strip()


def column_name(text: str) -> str:
    """The name that a term such as `Orders@{unit price} as double` starts with."""
    match = re.match(rf"\s*(?:\w+@)*({_NAME}|\w+)", text)
    return match[1].strip("{}") if match else ""


def columns(expression: str) -> list[tuple[str, str]]:
    """The stream, if it is named, and the name of each column in an expression.

    >>> columns("iif(isNull(Orders@{unit price}), $rate, byName('x')) + 'y' + cache#lookup(id).name")
    [('Orders', 'unit price'), ('', 'x'), ('cache', 'name'), ('', 'id')]
    """
    found = []
    for term in _TERM.finditer(expression):
        if term["sink"]:
            end = closing(_SCRIPT.code(expression), term.end() - 1)
            found.append((term["sink"], column_name(re.sub(r"^(\[\d+\])?\.", "", expression[end + 1 :]))))
        elif term["named"] or (term["name"] and not term["call"]):
            found.append(((term["stream"] or "").rstrip("@"), term["named"] or term["name"].strip("{}")))
    return list(dict.fromkeys(found))


def constants(expression: str, parameters: Mapping[str, str]) -> list[str]:
    """The text of each item of a list, or of a single expression."""
    if expression.startswith("["):
        return [constant(item, parameters) for item in _SCRIPT.split(expression[1:-1])]
    return [constant(expression, parameters)] if expression else []


def constant(expression: str, parameters: Mapping[str, str]) -> str:
    """Join strings and parameters. `$$` is the parameter `$`."""
    return "".join(_constant(part, parameters) for part in _SCRIPT.split(expression, "+"))


def _constant(part: str, parameters: Mapping[str, str]) -> str:
    def value(name: str) -> str:
        return unknown(name) if is_secret(name) else parameters.get(name, unknown(name))

    if part[0] in "'\"":
        text = re.sub(
            r"\\([\s\S])", lambda match: {"n": "\n", "r": "\r", "t": "\t"}.get(match[1], match[1]), part[1:-1]
        )
        return re.sub(r"\{\$(\w+)\}", lambda match: value(match[1]), text) if part[0] == '"' else text
    if re.fullmatch(r"\$(\w+|\$)", part):
        return value(part[1:])
    function, arguments = call_in(f"concat{part}" if part[0] == "(" else part)
    if function in ("concat", "toString", "trim", "lower", "upper"):
        text = "".join(constant(argument, parameters) for argument in arguments)
        return text.lower() if function == "lower" else text.upper() if function == "upper" else text
    return part if part.isdecimal() else unknown(function or "expression")


def matches(condition: str, name: str) -> bool | None:
    """Whether a column pattern takes a column, where its name alone decides."""
    for separator, decisive in (("|", True), ("&", False)):
        if len(parts := _SCRIPT.split(condition, separator)) > 1:
            results = [matches(part, name) for part in parts]
            if decisive in results:
                return decisive
            return None if None in results else not decisive
    function, arguments = call_in(f"group{condition}" if condition.startswith("(") else condition)
    if condition.startswith("!") or (function in ("not", "group") and arguments):
        inner = matches(arguments[0] if function else condition[1:].strip(), name)
        return inner if inner is None or function == "group" else not inner
    if compared := re.fullmatch(r"name\s*([=!])=\s*'([^']*)'", condition):
        return (compared[2] == name) == (compared[1] == "=")
    if function == "in" and arguments[1:] == ["name"] and arguments[0].startswith("["):
        return name in constants(arguments[0], {})
    if (
        function in ("startsWith", "endsWith")
        and len(arguments) == 2
        and arguments[0] == "name"
        and arguments[1][0] == "'"
    ):
        return (name.startswith if function == "startsWith" else name.endswith)(arguments[1][1:-1])
    return True if function == "true" else None
