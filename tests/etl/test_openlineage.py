import json

import pytest

from benchmarks import formats
from benchmarks.estates import WAREHOUSE, write_files
from benchmarks.etl_formats import event
from gleanline.plugins.testing import HarvesterConformance
from tests.support.estate import Estate

SOURCE = {"namespace": "mssql://etl:Hush-ol@dw01:1433", "name": "Dw.dbo.S"}
TARGET = {"namespace": "s3://lake", "name": "marts/T"}


def field(name, kind="DIRECT", subtype="IDENTITY"):
    return {**SOURCE, "field": name, "transformations": [{"type": kind, "subtype": subtype}]}


def output(*filters, **columns):
    lineage = {
        "fields": {name: {"inputFields": sources} for name, sources in columns.items()},
        "dataset": list(filters),
    }
    return {**TARGET, "facets": {"columnLineage": lineage}}


LATEST = output(
    field("k", "INDIRECT", "JOIN"),
    x=[field("a"), field("c", "INDIRECT", "CONDITIONAL"), field("w", "INDIRECT", "WINDOW")],
)
EVENTS = [
    event("load", [SOURCE], [LATEST], "2025-01-02T00:00:00Z", "START"),
    event("load", [], [TARGET], "2025-01-02T00:05:00Z"),
    event("load", [SOURCE], [output(x=[field("old")])]),
]


@pytest.mark.parametrize(
    "text", [json.dumps(EVENTS), "\n".join(map(json.dumps, EVENTS)), json.dumps(EVENTS[0], indent=2)]
)
def test_the_latest_lineage_of_a_job_counts(estate, text):
    estate.write({"events.json": text}).harvest()
    assert estate.flows() == {"S.a -> T.x", "S.c -> T.x"}
    assert estate.flows("filter") == {"S.k -> T", "S.w -> T.x"}


def test_runs_in_separate_files_add_up_and_join_declared_tables(estate):
    files = {f"{name}.json": json.dumps(event("load", [], [output(**{name: [field("a")]})])) for name in "xy"}
    estate.write({**files, "dw.sql": "USE Dw\nINSERT dbo.S (a) SELECT b FROM dbo.R"}).harvest()
    assert {row["column"] for row in estate.rows("impact", "R.b")} >= {"a", "x", "y"}


def test_without_the_facet_every_input_column_reaches_the_output(estate):
    def described(dataset, *names):
        return {**dataset, "facets": {"schema": {"fields": [{"name": name} for name in names]}}}

    estate.write(
        {"e.json": json.dumps(event("load", [described(SOURCE, "a", "b")], [described(TARGET, "a", "z")]))}
    ).harvest()
    assert [(r["source_column"], r["confidence"]) for r in estate.mappings() if r["flow"] == "value"] == [
        ("a", "guessed")
    ]
    assert "S.b -> T" in estate.flows("filter")
    assert [gap.code for gap in estate.gaps()] == ["no-column-lineage"]


def test_a_damaged_line_is_named(estate):
    scan = estate.write({"e.jsonl": json.dumps(EVENTS[0]) + '\n{"eventTime": '}).harvest(failing=True)
    assert "line 2" in scan.failures[0][1]


def test_exported_events_give_the_same_mappings_when_harvested(estate, tmp_path):
    sql = "USE Warehouse\nGO\nCREATE PROC Load AS "
    sql += "INSERT [my.stage].T (x, y) SELECT a, SUM(b) FROM dbo.S WHERE k = 1 GROUP BY a"
    report = formats.report(WAREHOUSE, "SELECT x FROM [my.stage].T", ["x"])
    estate.write({"load.sql": sql, "Sales.rdl": report, "events.json": json.dumps(EVENTS)}).harvest()
    exported = estate.run("export", "openlineage").stdout
    other = Estate(tmp_path / "other").write({"events.jsonl": exported})
    other.harvest()
    parts = ("kind", "database", "schema", "object", "column")
    assert "table.Warehouse.dbo.S.b -> table.Warehouse.my.stage.T.y" in other.flows(parts=parts)
    for flow in ("value", "filter"):
        assert other.flows(flow, parts) == estate.flows(flow, parts)


def test_exported_events_fit_the_classes_generated_from_the_specification(estate):
    from openlineage.client.generated import base, column_lineage_dataset, schema_dataset

    estate.write({"events.json": json.dumps(EVENTS)}).harvest()
    (found,) = map(json.loads, estate.run("export", "openlineage").stdout.splitlines())
    assert found.pop("schemaURL") == base.RunEvent._get_schema()
    base.RunEvent(**{**found, "run": base.Run(**found["run"]), "job": base.Job(**found["job"])})
    facets = base.OutputDataset(**found["outputs"][0]).facets
    assert facets["schema"]["_schemaURL"] == schema_dataset.SchemaDatasetFacet._get_schema()
    assert facets["columnLineage"]["_schemaURL"] == column_lineage_dataset.ColumnLineageDatasetFacet._get_schema()
    sources = [column_lineage_dataset.InputField(**f) for f in facets["columnLineage"]["fields"]["x"]["inputFields"]]
    kinds = {s.field: column_lineage_dataset.Transformation(**s.transformations[0]).type for s in sources}
    assert kinds == {"a": "DIRECT", "c": "DIRECT", "w": "INDIRECT"}
    assert {(source.namespace, source.name) for source in sources} == {("mssql://dw01:1433", "Dw.dbo.S")}


@pytest.mark.parametrize("earlier", ["2025-01-01T12:00:00+05:00", "2025-01-01T10:00:00Z", "yesterday"])
def test_events_are_ordered_by_time_and_not_by_its_spelling(estate, earlier):
    times = {"new": "2025-01-01T10:00:00.5Z", "old": earlier}
    events = [event("load", [SOURCE], [output(x=[field(name)])], time) for name, time in times.items()]
    estate.write({"events.json": json.dumps(events)}).harvest()
    assert estate.flows() == {"S.new -> T.x"}


class TestConformance(HarvesterConformance):
    harvester = "openlineage"
    secrets = ("Hush-ol",)

    def write_samples(self, folder):
        write_files(folder, {"events.json": json.dumps(EVENTS)})
