"""A faulty plugin fails only its own units."""

import pytest

PLUGIN = """
import os, time
from gleanline.plugins import *

class Faulty(Harvester):
    name = "faulty"
    suffixes = (".job",)

    def units(self, listing):
        if listing.files("unlistable"):
            os._exit(9)
        return super().units(listing)

    def harvest(self, unit, context, facts):
        fault = context.text(unit.path)
        job = facts.declare(Ref(context.home(), "", unit.path, "job"))
        rows = job.query("SELECT a FROM t", Connection(database="db"))
        if fault == "raise": raise KeyError("Server=x;Password=hunter2")
        if fault == "hang": time.sleep(600)
        if fault == "crash": os._exit(7)
        if fault == "bad rows": rows = Rows(99)
        if fault == "bad type": job.derive([rows], [Field(12)])
        job.write(Ref(Connection(database="db"), "dbo", unit.path[:-4]), rows)

@hookimpl
def gleanline_harvesters():
    return [Faulty()]
"""


def install(estate, code=PLUGIN, version="1.0"):
    site = estate.folder / f"site-{version}"
    (site / f"faulty-{version}.dist-info").mkdir(parents=True)
    (site / "faulty.py").write_text(code)
    (site / f"faulty-{version}.dist-info/METADATA").write_text(f"Name: faulty\nVersion: {version}\n")
    (site / f"faulty-{version}.dist-info/entry_points.txt").write_text("[gleanline]\nfaulty = faulty\n")
    return {"PYTHONPATH": str(site)}


@pytest.fixture
def plugin(estate):
    estate.write({"good.job": "", "other.job": "", "view.sql": "USE db\nGO\nCREATE VIEW v AS SELECT a FROM t"})
    return install(estate)


ALL = {"t.a -> good.a", "t.a -> other.a", "t.a -> v.a"}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("raise", "failed on it: KeyError"),
        ("hang", "took more than 15 seconds"),
        ("crash", "ended its process with status 7"),
        ("bad rows", "no earlier step"),
        ("bad type", "the `fields` of a Derive holds a value of the wrong type: [Field(name=12"),
    ],
)
def test_a_fault_costs_one_unit(estate, plugin, fault, said):
    estate.configure("unit_timeout = 15").write({"bad.job": fault})
    message = estate.run("harvest", estate.files, env=plugin, status=1).stderr
    assert "estate/bad.job: the faulty harvester" in message
    assert said in message
    assert "hunter2" not in message
    assert estate.flows() == ALL


def test_a_crash_while_listing_keeps_the_units(estate, plugin):
    estate.run("harvest", estate.files, env=plugin)
    estate.write({"unlistable": ""})
    assert "the faulty harvester ended its process" in estate.run("harvest", env=plugin, status=1).stderr
    assert estate.flows() == ALL


def test_upgrading_reads_again_and_breaking_or_removing_deletes_nothing(estate, plugin):
    estate.run("harvest", estate.files, env=plugin)
    assert "2 read, 1 unchanged" in estate.run("harvest", env=install(estate, version="2.0")).stdout
    broken = estate.run("harvest", env=install(estate, "import no_such_module", "3.0"), status=1)
    assert "the plugin faulty: it failed to load: ModuleNotFoundError" in broken.stderr
    estate.run("harvest")
    assert estate.flows() == ALL


def test_an_edit_of_a_plugin_is_seen_without_a_new_version(estate, plugin):
    estate.run("harvest", estate.files, env=plugin)
    (estate.folder / "site-1.0/faulty.py").write_text(PLUGIN.replace("SELECT a FROM", "SELECT edited FROM"))
    estate.run("harvest", estate.files, env=plugin)
    assert "t.edited -> good.edited" in estate.flows()


def test_a_plugin_cannot_take_the_name_of_another(estate, plugin):
    taking = install(estate, PLUGIN.replace('"faulty"', '"relational"'), "2.0")
    assert "has a harvester named relational" in estate.run("harvest", estate.files, env=taking, status=1).stderr
    assert estate.flows() == {"t.a -> v.a"}
