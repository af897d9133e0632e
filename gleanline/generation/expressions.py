"""Tells which language a mapping's expression is in, and checks that it uses exactly the mapped columns."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping

from gleanline.generation.datatypes import DataType
from gleanline.generation.specifications import RefusalError
from gleanline.harvesters.ssis.expressions import TOKEN, ExpressionError, Node, parse
from gleanline.sql.names import split_name
from gleanline.sql.scalars import scalar_columns

# The functions of Integration Services, by their number of arguments.
_FUNCTIONS = {
    0: "GETDATE GETUTCDATE NULL",
    1: "ABS CEILING CODEPOINT DAY EXP FLOOR HEX ISNULL LEN LN LOG LOWER LTRIM MONTH REVERSE RTRIM SIGN SQRT SQUARE "
    "TRIM UPPER YEAR",
    2: "DATEPART LEFT POWER REPLACENULL REPLICATE RIGHT ROUND TOKENCOUNT",
    3: "DATEADD DATEDIFF FINDSTRING REPLACE SUBSTRING TOKEN",
}
_PORTABLE = "+ - * / ABS DAY GETDATE LOWER LTRIM MONTH RTRIM SUBSTRING UPPER YEAR".split()
_PLAIN_COPY = re.compile(
    r"(?i)(?:|-+|n/?a|none|1[:-]1|as[- ]is|pass[- ]?through"
    r"|(?:direct|straight)?[- ]?(?:copy|move|map|mapping|load)?)\.?"
)


def is_plain_copy(text: str) -> bool:
    """What sheets say of a column that is not changed."""
    return bool(_PLAIN_COPY.fullmatch(text.strip()))


def is_ssis(text: str, table: str, columns: Mapping[str, DataType | None]) -> bool:
    """Whether a Derived Column can compute it from exactly these columns, whose names are in lower case."""
    try:
        nodes = list(_walk(parse(text)))
    except ExpressionError:
        return False
    qualifiers = [split_name(match["name"])[:-1] for match in TOKEN.finditer(text) if match["name"]]
    return (
        {node.name.casefold() for node in nodes if node.kind == "column"} == set(columns)
        and all(part.casefold() == table.casefold() for parts in qualifiers for part in parts)
        and all(_is_valid(node, columns) for node in nodes)
    )


def is_portable(text: str) -> bool:
    """Whether an SSIS expression means the same in T-SQL.

    >>> is_portable("UPPER(Name) + Code"), is_portable('Name + "x"'), is_portable("LOG(Size)")
    (True, False, False)
    """
    return all(
        node.name in _PORTABLE if node.kind in ("call", "operator") else node.kind in ("column", "constant")
        for node in _walk(parse(text))
    ) and not re.search(r'(?i)"|\b(?:true|false)\b|\d[a-z]', text)


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for operand in node.operands:
        yield from _walk(operand)


def _is_valid(node: Node, columns: Mapping[str, DataType | None]) -> bool:
    if node.kind == "call":
        return node.name in _FUNCTIONS.get(len(node.operands), "").split()
    if node.kind == "variable":  # a generated package has no others
        return node.name.startswith("System::")
    if node.kind == "operator" and node.name in ("||", "&&", "&", "|"):  # other languages join text with these
        types = [columns.get(operand.name.casefold()) for operand in node.operands if operand.kind == "column"]
        has_text = any(isinstance(operand.constant, str) for operand in node.operands)
        return not has_text and not any(kind and kind.is_text for kind in types)
    return node.kind != "lineage"


def rewritten(text: str, column: Callable[[str], str], function: str = "{}") -> str:
    """An SSIS expression with each column replaced, and each function's name put in a pattern.

    >>> rewritten('upper([Last Name]) + "Name"', lambda name: f"#{len(name)}", "[{}]")
    '[UPPER](#9) + "Name"'
    """

    def replace(match: re.Match[str]) -> str:
        name = match["name"]
        if not name or name.upper() in ("TRUE", "FALSE"):
            return match[0]
        is_call = text[match.end() :].lstrip().startswith("(")
        if is_call and name.upper() == "NULL":
            return match[0]
        new = function.format(name.strip("[]").upper()) if is_call else column(parse(name).name)
        return match[0].removesuffix(name) + new

    return TOKEN.sub(replace, text.strip())


def check_sql(text: str, table: str, columns: Collection[str], what: str, condition: bool = False) -> None:
    """Refuse what is not T-SQL over exactly these columns of one row."""
    try:
        used = scalar_columns(text, condition)
    except ValueError as error:
        languages = "a T-SQL condition" if condition else "an SSIS or T-SQL expression over one row"
        raise RefusalError(f"{what}, `{text}`, is not {languages}: {error}.") from None
    if others := sorted({owner for owner, _ in used if owner.casefold() not in ("", table.casefold())}):
        raise RefusalError(f"{what}, `{text}`, names {others[0]}, and the rows come from {table} alone.")
    if {name.casefold() for _, name in used} != {name.casefold() for name in columns}:
        names = ", ".join(sorted({name for _, name in used})) or "no column"
        mapped = ", ".join(sorted(columns)) or "no column"
        raise RefusalError(f"{what}, `{text}`, uses {names}, and is mapped from {mapped}.")
