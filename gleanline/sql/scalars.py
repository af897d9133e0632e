"""Checks that text is one T-SQL expression over the columns of a row, so that it can be put into a query."""

from sqlglot import TokenType, exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import SqlglotError

_BEYOND_A_ROW = {
    exp.Query: "a query",
    exp.AggFunc: "an aggregate",
    exp.Window: "a window",
    exp.Parameter: "a variable",
    exp.Placeholder: "a parameter",
    exp.Dot: "a user's function",
    exp.Star: "a star",
    exp.DPipe: "||",
    exp.Alias: "two names in a row",
}


def scalar_columns(text: str, condition: bool = False) -> list[tuple[str, str]]:
    """The qualifier and the name of each column in a value, or in a condition. Anything else raises ValueError.

    >>> scalar_columns("ISNULL(c.Name, 'none') + CONVERT(varchar(8), DATEADD(day, 1, Born), 112)")
    [('c', 'Name'), ('', 'Born')]
    """
    dialect = Dialect.get_or_raise("tsql")
    try:
        tokens = dialect.tokenize(text)
        if any(token.comments or token.token_type == TokenType.SEMICOLON for token in tokens):
            raise ValueError("it holds a comment or a semicolon")
        tree = dialect.parser().parse(tokens, text)[0]
    except (SqlglotError, RecursionError):
        raise ValueError("it cannot be read") from None
    if tree is None:
        raise ValueError("it is empty")
    for kind, named in _BEYOND_A_ROW.items():
        if tree.find(kind):
            raise ValueError(f"it holds {named}")
    if not isinstance(tree, exp.Condition | exp.National):
        raise ValueError("it is a statement")
    if isinstance(tree.unnest(), exp.Predicate | exp.Connector | exp.Not) != condition:
        raise ValueError("it is not a condition" if condition else "it is a condition, and not a value")
    return [(column.table, column.name) for column in tree.find_all(exp.Column, bfs=False)]
