"""Killed harvests, writers at once, formats and dialects."""

import random
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.dialects import mssql
from sqlglot import parse_one

from gleanline.curation import differences, history, hubs, orphans
from gleanline.errors import GleanlineError, UsageError
from gleanline.repository import names, people, schema, sensitivity, store
from gleanline.repository.snapshot import Snapshot
from tests.support.curated import WAREHOUSE, annotate, node, on_postgres, reached

# Ends its own process, with no cleaning up, just before its Nth statement or commit.
DYING_HARVEST = """
import os, sys, sqlalchemy as sa
from gleanline.cli import main
left = int(sys.argv.pop(1))
def count(*_):
    global left
    left -= 1
    if not left:
        os._exit(9)
sa.event.listen(sa.Engine, "before_cursor_execute", count)
sa.event.listen(sa.Engine, "commit", count)
try:
    main()
finally:
    print(-left, file=sys.stderr)
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def warehouse(estate, request):
    if request.param == "postgresql":
        on_postgres(estate, request.getfixturevalue("postgres"))
    estate.write(WAREHOUSE).harvest()
    annotate(estate, "Staff.Salary", owner="HR")
    return estate


def test_a_killed_harvest_leaves_the_previous_state_whole(warehouse, monkeypatch):
    monkeypatch.setenv("GLEANLINE_HOME", str(warehouse.home))

    def harvest(factor, dying_at):
        warehouse.write({"load.sql": WAREHOUSE["load.sql"].replace("12", factor)})
        command = [sys.executable, "-c", DYING_HARVEST, str(dying_at), "harvest", "estate"]
        return subprocess.run(command, cwd=warehouse.folder, capture_output=True, text=True, timeout=300)

    def state():
        with warehouse.snapshot() as snapshot:
            return snapshot.revision, snapshot.nodes(), warehouse.mappings()

    steps, before = int(harvest("13", 0).stderr.split()[-1]), state()
    for point in random.Random(warehouse.workspace.settings.repository.url[:5]).sample(range(1, steps - 8), 4):
        assert harvest("14", point).returncode == 9
        assert state() == before
    warehouse.harvest()
    assert "Salary * 14" in {row["expression"] for row in warehouse.mappings()}
    assert node(warehouse, "Staff.Salary").annotations == {"owner": "HR"}


def test_a_second_writer_waits_and_a_reader_does_not(warehouse):
    waiting = threading.Thread(target=annotate, args=(warehouse, "Staff.Id"), kwargs={"owner": "IT"})
    with warehouse.repository() as repository, repository.writing() as connection:
        connection.execute(schema.edges.delete())
        store.add_revision(connection, 3, "scan", {})
        waiting.start()
        assert reached(warehouse, "Staff.Salary") == {"Pay.Yearly", "Tops.Best"}
        waiting.join(1.5)
        assert waiting.is_alive()
    waiting.join()
    assert node(warehouse, "Staff.Id", as_of=4).annotations == {"owner": "IT"}


def test_a_writer_that_waits_too_long_says_so(warehouse, monkeypatch, caplog):
    monkeypatch.setattr(store, "WAIT_SECONDS", 0.1)
    with warehouse.repository() as first, first.writing(), pytest.raises(GleanlineError, match="Nothing was changed"):
        annotate(warehouse, "Staff.Id", owner="IT")
    assert "Waiting for another harvest" in caplog.text


def test_a_newer_repository_is_refused_unchanged(estate):
    estate.write(WAREHOUSE).harvest()
    file = estate.home / "repository.db"
    with closing(sqlite3.connect(file)) as database:
        database.executescript("UPDATE alembic_version SET version_num = '0099'; PRAGMA journal_mode=DELETE")
    before = file.read_bytes()
    assert "A newer Gleanline" in estate.run("harvest", "estate", status=2).stderr
    assert file.read_bytes() == before


def test_a_database_in_other_use_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE sources (a)")
    with pytest.raises(UsageError, match="a database of its own"):
        store.Repository(f"sqlite:///{tmp_path / 'other.db'}")


@pytest.mark.parametrize("failing", [False, True])
def test_a_later_format_migrates_wholly_or_not_at_all(warehouse, tmp_path, monkeypatch, failing):
    folder = shutil.copytree(store._MIGRATIONS, tmp_path / "migrations")
    (folder / "versions/9999_next.py").write_text(
        f"import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = '9999', '{schema.FORMAT}'\n"
        f"def upgrade():\n    op.add_column('sources', sa.Column('extra', sa.Integer))\n    assert not {failing}\n"
    )
    with monkeypatch.context() as later:
        later.setattr(store, "_MIGRATIONS", folder)
        later.setattr(schema, "FORMAT", "9999")
        if failing:
            with pytest.raises(AssertionError):
                warehouse.repository()
        else:
            assert node(warehouse, "Staff.Salary").annotations == {"owner": "HR"}
    if failing:
        with warehouse.repository() as repository:
            assert "extra" not in {column["name"] for column in sa.inspect(repository.engine).get_columns("sources")}
    else:
        with pytest.raises(UsageError, match="format 9999"):
            warehouse.repository()


def test_the_migrations_build_the_schema():
    def is_ordinary(name, *_):
        return not (name or "").startswith(schema.TRIGRAMS)

    with sa.create_engine("sqlite://").begin() as connection:
        store.migrate(connection)
        context = MigrationContext.configure(connection, opts={"include_name": is_ordinary})
        assert context.get_current_revision() == schema.FORMAT
        assert compare_metadata(context, schema.complete_metadata()) == []


def test_the_schema_compiles_for_sql_server():
    dialect = mssql.dialect(deprecate_large_types=True)
    for table in schema.complete_metadata().sorted_tables:
        assert "TEXT" not in str(sa.schema.CreateTable(table).compile(dialect=dialect))
        for index in table.indexes:
            assert str(sa.schema.CreateIndex(index).compile(dialect=dialect)).startswith("CREATE")
            assert sum(2 * (getattr(column.type, "length", 4) or 10_000) for column in index.columns) <= 900


def test_the_queries_run_on_postgresql_and_compile_for_sql_server(estate, postgres):
    statements = set()

    def record(connection, statement, *_):
        if not isinstance(statement, str) and "pg_catalog" not in str(statement.compile(connection)):
            statements.add(str(statement.compile(dialect=mssql.dialect(paramstyle="qmark"))))

    def record_text(connection, cursor, statement, parameters, context, many):
        statements.update([] if context.compiled else [statement.replace("%s", "?")])

    on_postgres(estate, postgres).write(WAREHOUSE).harvest()
    listeners = ("before_execute", record), ("before_cursor_execute", record_text)
    for event, listener in listeners:
        sa.event.listen(sa.Engine, event, listener)
    try:
        annotate(estate, "Tops.Best", sensitivity="Internal")
        estate.write({"top.sql": WAREHOUSE["top.sql"].replace("Best", "Most")}).harvest()
        with estate.repository() as repository, repository.reading() as connection:
            people.reject(repository, "Staff.Id", "Pay.Id")
            now = Snapshot(connection)
            assert orphans.orphans(now) and differences.diff(Snapshot(connection, 1), now) and not hubs.hubs(now)
            assert history.history(now, names.resolve(now, "Tops")) and names.search(now, "internal")
            assert sensitivity.levels(now, estate.workspace.settings.curation)
            assert reached(estate, "stg.Staff", flow="all", scripts=False) and estate.mappings() and estate.usage()
            history.prune(repository, "3")
    finally:
        for event, listener in listeners:
            sa.event.remove(sa.Engine, event, listener)
    queries = [text for text in statements if not text.startswith("SET") and "pg_catalog" not in text]
    assert len(queries) > 50
    for text in queries:
        assert " LIMIT " not in text and "||" not in text, text
        assert parse_one(re.sub(r"__\[POSTCOMPILE_\w+\]", "1", text), "tsql")


def test_a_first_harvest_leaves_every_index_whether_or_not_it_fails(estate, monkeypatch):
    def indexes():
        with estate.snapshot() as snapshot:
            query = "SELECT name FROM sqlite_master WHERE type = 'index'"
            return set(snapshot.connection.exec_driver_sql(query).scalars())

    def fail(*_):
        raise ZeroDivisionError

    made = indexes()
    assert {"claims_node", "edges_up"} <= made
    estate.write({"v.sql": "CREATE VIEW v AS SELECT a FROM t"})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("gleanline.pipeline.linking.relink", fail)
        estate.harvest()
    assert indexes() == made
    estate.harvest()
    assert (indexes(), estate.flows()) == (made, {"t.a -> v.a"})
