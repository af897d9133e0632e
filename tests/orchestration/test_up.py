"""`gleanline up` in a real browser. The screenshots are left in the test's temporary folder."""

import os
import socket
import subprocess
from urllib.request import urlopen

import dagster as dg
import psutil
from playwright.sync_api import expect, sync_playwright

from tests.graph.estates import SHOP
from tests.orchestration.processes import family, module, wait_for
from tests.support.servers import chromium, free_port

SETTINGS = """
[dagster]
retries = 0
[sources.shop]
path = "estate"
[sources.gone]
path = "missing"
[sources.timed]
path = "timed"
schedule = "* * * * *"
timezone = "Asia/Tokyo"
"""


def test_the_ui_launches_a_harvest_and_the_daemon_fires_a_schedule(estate):
    browser_path = chromium()
    estate.write(SHOP | {"../timed/t.sql": "CREATE VIEW Timed AS SELECT a FROM t"}).configure(SETTINGS)
    command = "gleanline", "up", "--port", free_port(), "--viewer-port", free_port()
    environment = os.environ | {"GLEANLINE_HOME": str(estate.home)}
    with module(*command, cwd=estate.folder, env=environment, stdout=subprocess.PIPE, text=True) as up:
        dagster, viewer = (up.stdout.readline().split()[1] for _ in range(2))
        assert urlopen(viewer).status == 200
        with dg.DagsterInstance.from_config(str(estate.home / "dagster")) as instance, sync_playwright() as playwright:
            assert not instance.telemetry_enabled

            def finished(job):
                return [run for run in instance.get_runs(dg.RunsFilter(job_name=job)) if run.is_finished]

            page = playwright.chromium.launch(executable_path=browser_path).new_page()
            page.set_viewport_size({"width": 2200, "height": 1100})  # in less, an asset shows only its name
            page.set_default_timeout(120_000)
            page.route(lambda url: not url.startswith(dagster), lambda route: route.abort())

            def see(text, picture):
                try:
                    expect(page.get_by_text(text).first).to_be_visible(timeout=60_000)
                finally:
                    page.screenshot(path=estate.folder / f"{picture}.png")

            job = f"{dagster}/locations/gleanline.orchestration.definitions/jobs/harvest"
            page.goto(job)
            see("Never materialized", "start")
            page.get_by_role("button", name="Materialize all").click()
            see("Launched run", "launched")
            (run,) = wait_for(lambda: finished("harvest"))
            page.goto(f"{dagster}/runs/{run.run_id}")
            see("Everything else was merged", "run")
            page.goto(job)
            see("1 / 1 Passed", "job")
            page.goto(f"{dagster}/assets/source/gone?view=checks")
            see("1 could not be read", "failed")
            page.goto(f"{dagster}/assets/source/shop")
            see("units read", "source")
            expect(page.get_by_role("row", name="units read").get_by_role("cell").last).to_have_text("4")
            expect(page.get_by_role("link", name=viewer)).to_be_visible()
            assert "Sales.Gross -> Revenue.Amount" in estate.flows()

            scheduled = wait_for(lambda: finished("harvest_source_timed"))[-1]
            assert scheduled.is_success
            assert scheduled.tags["dagster/schedule_name"] == "harvest_source_timed_schedule"
            assert scheduled.tags["dagster/max_runtime"] == str(12 * 3600)

        members = family(up)
        listening = [c for m in members if m.is_running() for c in m.net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        up.terminate()
        assert up.wait(120) == 0
        assert [m for m in psutil.wait_procs(members, 5)[1] if m.status() != psutil.STATUS_ZOMBIE] == []


def test_a_port_in_use_is_named(estate):
    estate.configure(SETTINGS)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in estate.run("up", "--port", taken.getsockname()[1], status=2).stderr
