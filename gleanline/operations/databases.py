"""Finds tables and columns in an open database, by names as people type them."""

from collections.abc import Iterable

import sqlalchemy as sa

from gleanline.errors import UsageError, suggest
from gleanline.plugins import split_name


def spelled(name: str, known: Iterable[str]) -> str | None:
    """The known name that is meant: the same one, or else the only one that differs in case alone."""
    alike = [one for one in known if one.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def find_table(inspector: sa.Inspector, name: str) -> tuple[str | None, str]:
    """The schema and the name of a table or view. The schema is None for the login's default one."""
    here = _relations(inspector, None)
    *schemas, table = [name] if spelled(name, here) else split_name(name) or [name]
    if len(schemas) > 1:
        raise UsageError(f"Name the table as schema.table, not {name}. The url names the database.")
    schema = None
    if any(schemas) and not (schema := spelled(schemas[0], inspector.get_schema_names())):
        raise UsageError(f"There is no schema named {schemas[0]}.{suggest(schemas[0], inspector.get_schema_names())}")
    known = _relations(inspector, schema) if schema else here
    if not (found := spelled(table, known)):
        hint = suggest(table, known) or ("" if schema else " If it is in another schema, name that too.")
        raise UsageError(f"There is no table or view named {name}.{hint}")
    return schema, found


def _relations(inspector: sa.Inspector, schema: str | None) -> list[str]:
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    if inspector.dialect.name in ("postgresql", "oracle"):
        names += inspector.get_materialized_view_names(schema)
    return names


def quoted_table(dialect: sa.Dialect, schema: str | None, name: str, columns: Iterable[str]) -> sa.TableClause:
    """Every name is quoted. The columns have no types, so values come back as the driver gives them."""

    def quoted(word: str) -> str:
        return sa.quoted_name(str(dialect.denormalize_name(word) if dialect.requires_name_normalize else word), True)

    return sa.table(quoted(name), *map(sa.column, map(quoted, columns)), schema=quoted(schema) if schema else None)
