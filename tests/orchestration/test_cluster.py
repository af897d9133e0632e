"""The set-up in deploy/, without its containers: PostgreSQL, Redis and two Celery workers."""

import os
import shutil
import tomllib
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
import pytest
import sqlalchemy as sa
import yaml

from gleanline.errors import GleanlineError
from gleanline.orchestration.cluster import check_cluster
from gleanline.settings import read_settings
from tests.orchestration.processes import kill, module, started, wait_for
from tests.support.servers import free_port, require

DEPLOY = Path(__file__).parents[2] / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
SETTINGS = """
[repository]
url = "${GLEANLINE_REPOSITORY}"
[dagster]
executor = "celery"
redeliver_seconds = 25
[sources.estate]
path = "estate"
shards = 2
"""


def test_a_harvest_outlives_a_worker_killed_in_mid_step(estate, postgres, monkeypatch, capfd):
    views = {f"v{n}.sql": f"CREATE VIEW v{n} AS SELECT a FROM t" for n in range(20)}
    estate.write({"t.sql": "CREATE TABLE t (a int)", **views}).configure(SETTINGS)
    shutil.copy(DEPLOY / "dagster.yaml", estate.folder)
    port = free_port()
    monkeypatch.setenv("GLEANLINE_REPOSITORY", postgres.url(postgres.create()))
    monkeypatch.setenv("DAGSTER_STORAGE", postgres.url(postgres.create(), "psycopg2"))
    monkeypatch.setenv("GLEANLINE_BROKER", f"redis://:test-only-R3d@127.0.0.1:{port}/0")
    where = {"cwd": estate.folder, "env": os.environ | {"DAGSTER_HOME": str(estate.folder)}}
    redis = require(shutil.which("redis-server"), "Redis"), "--bind", "127.0.0.1", "--port", port, "--save", ""

    with ExitStack() as stack:
        stack.enter_context(started(*redis, "--requirepass", "test-only-R3d", **where))
        instance = stack.enter_context(dg.DagsterInstance.from_config(str(estate.folder)))
        repository = stack.enter_context(estate.repository())
        celery = *SERVICES["worker"]["command"], "--concurrency", 1, "--without-mingle"
        workers = {name: stack.enter_context(module(*celery, "-n", name, **where)) for name in ("a@test", "b@test")}

        def steps():
            """Each time that a worker began a step."""
            logs = [entry for run in instance.get_runs() for entry in instance.all_logs(run.run_id)]
            events = [entry.dagster_event for entry in logs if "in celery worker" in entry.message]
            return [(event.step_key, event.engine_event_data.metadata["Celery worker"].value) for event in events]

        # With this lock held, a step reads its files and then cannot store them.
        with repository.engine.begin() as holder:
            holder.execute(sa.text("LOCK TABLE staged"))
            job = "dagster", "job", "execute", "-m", "gleanline.orchestration.definitions", "-j", "harvest"
            run = stack.enter_context(module(*job, **where))
            waiting = sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")
            wait_for(lambda: run.poll() is not None or holder.scalar(waiting) >= 2)
            step, victim = steps()[0]
            kill(workers.pop(victim))

        assert run.wait(400) == 0
        assert {worker for key, worker in steps() if key == step} == {victim, *workers}
        assert estate.flows() == {f"t.a -> v{n}.a" for n in range(20)}
        (stored,) = instance.get_runs()
        kept = stored, instance.get_job_snapshot(stored.job_snapshot_id), *instance.all_logs(stored.run_id)
        shown = "".join([*map(dg.serialize_value, kept), *capfd.readouterr()])
        assert "redis://:**@" in shown and "test-only" not in shown and postgres.password not in shown


def test_a_wrong_broker_is_named_without_its_password(estate, monkeypatch):
    workspace = estate.configure(SETTINGS).workspace
    wrong = {
        "": "Set GLEANLINE_BROKER",
        "redis://:test-only/a@127.0.0.1": "percent-encoded",
        f"redis://:test-only@127.0.0.1:{free_port()}": "Start it",
    }
    for url, remedy in wrong.items():
        monkeypatch.setenv("GLEANLINE_BROKER", url)
        with pytest.raises(GleanlineError, match=remedy) as refusal:
            check_cluster(workspace)
        assert "test-only" not in str(refusal.value)


def test_the_compose_file_gives_each_service_what_the_settings_use():
    settings = read_settings(DEPLOY / "gleanline.toml")
    storage = yaml.safe_load((DEPLOY / "dagster.yaml").read_text())["storage"]["postgres"]["postgres_url"]["env"]
    used = {storage, "GLEANLINE_BROKER", settings.repository.url.strip("${}"), settings.neo4j.password.strip("${}")}
    for name in ("webserver", "daemon", "worker", "viewer"):
        assert SERVICES[name]["environment"].keys() == used
    assert all(port.startswith("127.0.0.1:") for service in SERVICES.values() for port in service.get("ports", ()))
    extras = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {"cluster", "postgresql"} <= extras.keys()
