"""Planted passwords appear nowhere in the graph, in Dagster's metadata and storage, or in what is printed."""

import os
import subprocess
import sys

import dagster as dg
import pytest
import sqlalchemy as sa

from benchmarks import formats
from gleanline.orchestration import build_definitions
from gleanline.orchestration.instance import instance_folder
from tests.graph.estates import SHOP, contents
from tests.support.servers import free_port

PLANT = "Pl4nted"
LOGIN = f"Data Source=erp01;Initial Catalog=Erp;User ID=etl;Password={PLANT}A;"
REMOTE = f"OPENROWSET('MSOLEDBSQL', 'Server=erp01;Uid=etl;Pwd={PLANT}B', 'SELECT a FROM Erp.dbo.t')"
FILES = SHOP | {
    "remote.sql": f"USE Shop\nGO\nCREATE VIEW Remote AS SELECT a FROM {REMOTE} AS r",
    "joined.sql": f"USE Shop\nGO\nCREATE VIEW Joined AS SELECT 'Server=x;Password={PLANT}C;' + Note AS c FROM Orders",
    "login.sql": f"CREATE LOGIN etl WITH PASSWORD = '{PLANT}D'",
    "shell.sql": f"USE Shop\nGO\nCREATE PROCEDURE Dump AS EXEC xp_cmdshell 'bcp t out t.csv -U etl -P {PLANT}E'",
    "Erp.conmgr": formats.connection_manager("Erp", LOGIN),
    "Copy.dtsx": formats.package("Copy", formats.sql_task("Copy", "Erp", "INSERT u (a) SELECT a FROM dbo.t")),
    "Report.rdl": formats.report(LOGIN, "SELECT a FROM dbo.u", ["a"]),
    "Broken.dtsx": formats.package("Broken", f"<Connection Text='{LOGIN}'"),
}
SOURCE = '[sources.estate]\npath = "estate"\n[dagster]\nretries = 1\nretry_seconds = 0\nexternal_assets = true\n'


def kept_by_dagster(estate):
    return b"".join(file.read_bytes() for file in estate.home.rglob("*") if file.is_file()).decode("latin-1")


def test_a_harvest_under_dagster_shows_no_password(estate, neo4j_server, postgres):
    neo4j_server.clear()
    url = sa.make_url(postgres.url(postgres.create()))
    url = url.set(password=url.password or f"{PLANT}F")
    down = url.set(port=free_port(), password=f"{PLANT}G").render_as_string(hide_password=False)
    live = f'[sources.live.sqlserver]\nurl = "{down}"\n'
    repository = f'[repository]\nurl = "{url.render_as_string(hide_password=False)}"\n'
    estate.write(FILES).configure(SOURCE + live + repository + neo4j_server.settings)

    places = {"DAGSTER_HOME": str(instance_folder(estate.workspace)), "GLEANLINE_HOME": str(estate.home)}
    job = [sys.executable, "-m", "dagster", "job", "execute", "-m", "gleanline.orchestration.definitions"]
    done = subprocess.run(
        [*job, "-j", "harvest"], cwd=estate.folder, env=os.environ | places, capture_output=True, text=True, timeout=600
    )
    assets = build_definitions(estate.folder, estate.home).resolve_all_asset_specs()
    shown = {
        "logs": done.stdout + done.stderr,
        "storage": kept_by_dagster(estate),
        "graph": "".join(contents(neo4j_server)) + repr(neo4j_server.run("MATCH (g:LineageGraph) RETURN g")),
        "assets": repr([spec.metadata for spec in assets]),
    }
    # What stood around the passwords did arrive, and so did both failures.
    assert "Password=***" in shown["graph"] and "Joined" in shown["assets"]
    assert all(text in shown[where] for text in ("Broken.dtsx", "Could not read live") for where in ("logs", "storage"))
    secrets = PLANT, url.password, neo4j_server.password
    assert [(where, word) for where, text in shown.items() for word in secrets if word.lower() in text.lower()] == []


WRONG = {
    "in neo4j.uri": '[neo4j]\nuri = "bolt://neo4j:{plant}@127.0.0.1:{closed}"\npassword = ""',
    "in a neo4j.uri with no scheme": '[neo4j]\nuri = "neo4j:{plant}@127.0.0.1:{closed}"\npassword = ""',
    "after neo4j.uri": '[neo4j]\nuri = "neo4j://127.0.0.1:{closed}?password={plant}"\npassword = ""',
    "that Neo4j refuses": '[neo4j]\nuri = "{neo4j}"\npassword = "{plant}"',
    "of a repository that is down": '[repository]\nurl = "postgresql+psycopg://u:{plant}@127.0.0.1:{closed}/d"',
    "after a repository's url": '[repository]\nurl = "postgresql+psycopg://u@127.0.0.1:{closed}/d?password={plant}"',
    "in a url that is none": '[repository]\nurl = "postgresql//u:{plant}@127.0.0.1:{closed}/d"',
    "in a url with no driver": '[repository]\nurl = "postgres://u:{plant}@127.0.0.1:{closed}/d"',
}


@pytest.mark.parametrize("wrong", WRONG)
def test_a_server_that_cannot_be_used_is_named_without_its_password(estate, neo4j_server, wrong, capfd):
    settings = WRONG[wrong].format(plant=PLANT, closed=free_port(), neo4j=neo4j_server.uri)
    estate.write(SHOP).configure(f'[sources.estate]\npath = "estate"\n[dagster]\nretries = 0\n{settings}')
    job = build_definitions(estate.folder, estate.home, prefix="").resolve_job_def("harvest")
    with dg.DagsterInstance.ephemeral() as instance:
        result = job.execute_in_process(instance=instance, raise_on_error=False)
        stored = "".join(map(dg.serialize_value, instance.all_logs(result.run_id)))
    assert "The harvest is stored" in stored or "cannot be used" in stored
    assert PLANT not in stored + "".join(capfd.readouterr())
