"""The little SQL that differs between databases."""

import math
import time
from typing import Any

import sqlalchemy as sa

from gleanline.operations.profiles import shapes
from gleanline.operations.profiles.model import MOMENT, NUMBER, OPAQUE, PLAIN, TEXT

Expression = sa.ColumnElement[Any]
_FAMILIES: list[tuple[tuple[type, ...], str]] = [
    ((sa.Boolean, sa.Uuid, sa.Interval), PLAIN),
    ((sa.Integer, sa.Numeric, sa.Float), NUMBER),
    ((sa.Date, sa.DateTime, sa.Time), MOMENT),
    ((sa.String,), TEXT),
]
_BY_NAME = {
    "mssql": {"MONEY": NUMBER, "SMALLMONEY": NUMBER, "XML": OPAQUE, "BINARY": PLAIN},
    "postgresql": {"MONEY": PLAIN, "INET": PLAIN, "INTERVAL": PLAIN},
    "sqlite": {"NullType": PLAIN},
}


def family_of(kind: sa.types.TypeEngine[Any], dialect: sa.Dialect) -> str:
    kind = getattr(kind, "data_type", kind)  # of a domain
    by_name = _BY_NAME.get(dialect.name, {}).get(type(kind).__name__)
    return by_name or next((family for types, family in _FAMILIES if isinstance(kind, types)), OPAQUE)


def constant(value: str | int) -> Expression:
    """Ours, never a user's. A parameter's type is not always known where these stand."""
    return sa.literal_column(repr(value))


class Standard:
    def count(self, what: Expression | None = None) -> Expression:
        return sa.func.count() if what is None else sa.func.count(what)

    def comparable(self, column: Expression, kind: sa.types.TypeEngine[Any]) -> Expression:
        """For comparing by the database's own rules, as a constraint would."""
        return column

    def exact(self, text: Expression) -> Expression:
        """For comparing character by character."""
        return text

    def length(self, text: Expression) -> Expression:
        return sa.func.length(sa.func.rtrim(text))

    def shape(self, text: Expression) -> Expression:
        start = sa.func.substr(sa.func.rtrim(text), constant(1), constant(shapes.LENGTH))
        return self._translated(start)

    def _translated(self, text: Expression) -> Expression:
        for sign, mark in zip(shapes.ASCII, shapes.MARKS, strict=True):
            text = text if sign == mark else sa.func.replace(text, constant(sign), constant(mark))
        return text

    def number(self, column: Expression) -> Expression:
        return column

    def real(self, number: Expression) -> Expression:
        return sa.cast(number, sa.Double)

    def sample(self, table: sa.TableClause, fraction: float) -> sa.FromClause | None:
        """Rows from all over a stored table, and the same ones in every query."""
        return None

    def begin(self, connection: sa.Connection) -> None:
        """Where that blocks no writer, let every query see the same rows."""

    def limit_time(self, connection: sa.Connection, seconds: float) -> None:
        """Have the database itself stop the next query."""


class Sqlite(Standard):
    def exact(self, text: Expression) -> Expression:
        return sa.cast(text, sa.Text).collate("BINARY")

    def shape(self, text: Expression) -> Expression:
        return sa.func.gleanline_shape(sa.func.rtrim(text))

    def number(self, column: Expression) -> Expression:
        """Any column can hold text, which sorts after every number."""
        return sa.case((column < constant(""), column))

    def real(self, number: Expression) -> Expression:
        return number

    def sample(self, table: sa.TableClause, fraction: float) -> sa.FromClause | None:
        scattered = sa.text(f"abs(_rowid_ % 2147483647) * 2654435761 % 4294967296 < {int(fraction * 2**32)}")
        return sa.select(table).where(scattered).subquery()

    def begin(self, connection: sa.Connection) -> None:
        _driver(connection).create_function("gleanline_shape", 1, lambda text: text and shapes.shape(text))
        _driver(connection).text_factory = lambda data: data.decode(errors="replace")
        connection.exec_driver_sql("BEGIN")

    def limit_time(self, connection: sa.Connection, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        _driver(connection).set_progress_handler(lambda: time.monotonic() > deadline, 100_000)


class Postgres(Standard):
    def exact(self, text: Expression) -> Expression:
        return sa.cast(text, sa.Text).collate("C")

    def _translated(self, text: Expression) -> Expression:
        return sa.func.translate(text, constant(shapes.ASCII), constant(shapes.MARKS))

    def sample(self, table: sa.TableClause, fraction: float) -> sa.FromClause | None:
        return sa.tablesample(table, sa.func.bernoulli(sa.text(f"{100 * fraction:.9f}")), seed=constant(1))

    def begin(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.exec_driver_sql("SET LOCAL cursor_tuple_fraction = 1")  # every row of a cursor is read

    def limit_time(self, connection: sa.Connection, seconds: float) -> None:
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {math.ceil(seconds * 1000)}")


class SqlServer(Standard):
    """TRANSLATE is left alone, since it came only with SQL Server 2017."""

    def count(self, what: Expression | None = None) -> Expression:
        return sa.func.count_big(sa.text("*") if what is None else what)

    def comparable(self, column: Expression, kind: sa.types.TypeEngine[Any]) -> Expression:
        return sa.cast(column, sa.NVARCHAR()) if type(kind).__name__ in ("TEXT", "NTEXT") else column

    def exact(self, text: Expression) -> Expression:
        # No collation of its own tells "a " from "a".
        return sa.func.rtrim(sa.cast(text, sa.NVARCHAR())).collate("Latin1_General_100_BIN2")

    def length(self, text: Expression) -> Expression:
        return sa.func.len(text)

    def shape(self, text: Expression) -> Expression:
        return self._translated(sa.cast(text, sa.NVARCHAR(shapes.LENGTH)))

    def sample(self, table: sa.TableClause, fraction: float) -> sa.FromClause | None:
        return sa.tablesample(table, sa.func.system(sa.text(f"{100 * fraction:.9f} PERCENT")), seed=constant(1))

    def limit_time(self, connection: sa.Connection, seconds: float) -> None:
        if connection.dialect.driver == "pyodbc":
            _driver(connection).timeout = math.ceil(seconds)


class MySql(Standard):
    def exact(self, text: Expression) -> Expression:
        return sa.func.rtrim(sa.cast(text, sa.CHAR())).collate("utf8mb4_bin")

    def length(self, text: Expression) -> Expression:
        return sa.func.char_length(text)

    def real(self, number: Expression) -> Expression:
        return number

    def limit_time(self, connection: sa.Connection, seconds: float) -> None:
        if not getattr(connection.dialect, "is_mariadb", False):
            connection.exec_driver_sql(f"SET SESSION max_execution_time = {math.ceil(seconds * 1000)}")


def _driver(connection: sa.Connection) -> Any:
    return connection.connection.driver_connection


def sql_for(dialect: sa.Dialect) -> Standard:
    known = {"sqlite": Sqlite, "postgresql": Postgres, "mssql": SqlServer, "mysql": MySql, "mariadb": MySql}
    return known.get(dialect.name, Standard)()
