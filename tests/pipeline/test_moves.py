"""Lineage and people's records survive whatever happens to the folders."""

import shutil

import pytest

from gleanline.pipeline.harvesting import harvest
from gleanline.records import NOTED
from gleanline.repository import people
from gleanline.repository.schema import claims
from tests.linker.test_places import load

FILES = {f"bi/{name}": text for name, text in load("etl", "erp/Erp", "src", "a/Dw", "mid").items()}
FILES |= {"bi/v.sql": "CREATE VIEW v AS SELECT a FROM mid", "bi/alone/w.sql": "CREATE VIEW w AS SELECT b FROM x"}
FLOWS = {"src.a -> mid.a", "mid.a -> v.a", "x.b -> w.b"}


def annotate(estate):
    with estate.repository() as repository:
        for name in ("etl.Copy", "v.a", "w.b"):
            people.annotate(repository, name, {"owner": "Finance"})


def annotated(estate):
    with estate.snapshot() as snapshot:
        rows = snapshot.connection.execute(claims.select().where(snapshot.visible(claims), claims.c.rank == NOTED))
        return sorted((node.object, node.status) for node in snapshot.nodes(row.node for row in rows).values())


def rename_inner_folder(estate):
    (estate.files / "bi/etl").rename(estate.files / "bi/loads")
    estate.harvest("bi")


def move_the_source(estate):
    shutil.move(estate.files / "bi", estate.files / "other/reporting")
    estate.harvest("other/reporting")


def harvest_from_above(estate):
    estate.harvest()


def harvest_from_above_with_a_bad_file(estate):
    estate.write({"bad.dtsx": "<", "bi/etl/etl.dtsx": "<"}).harvest(failing=True)
    (estate.files / "bad.dtsx").unlink()
    estate.write(FILES).harvest()


def name_the_source(estate):
    estate.configure('[sources.warehouse]\npath = "estate/bi"').harvest()


@pytest.mark.parametrize(
    "change",
    [rename_inner_folder, move_the_source, harvest_from_above, harvest_from_above_with_a_bad_file, name_the_source],
)
def test_annotations_follow_their_objects(estate, change):
    estate.write(FILES).harvest("bi")
    annotate(estate)
    change(estate)
    assert annotated(estate) == [("Copy", "declared"), ("v", "declared"), ("w", "declared")]
    assert estate.flows() == FLOWS
    assert len(estate.mappings()) == len(FLOWS)


def test_a_folder_that_has_moved_leaves_no_stale_source_behind(estate):
    estate.write(FILES).harvest("bi")
    shutil.move(estate.files / "bi", estate.files / "reporting")
    estate.write({"reporting/v.sql": "CREATE VIEW v AS SELECT c AS a FROM mid"}).harvest("reporting")
    assert "mid.c -> v.a" in estate.flows()
    with estate.repository() as repository:
        assert harvest(estate.workspace, repository, []).failures == []


def test_an_unreachable_folder_is_not_replaced_by_an_unrelated_one(estate):
    estate.write(FILES).harvest("bi")
    shutil.rmtree(estate.files / "bi")
    estate.write({"new/v.sql": "USE Other\nGO\nCREATE VIEW n AS SELECT z FROM y"}).harvest("new")
    assert estate.flows() == FLOWS | {"y.z -> n.z"}


def test_a_script_that_is_truncated_to_nothing_keeps_its_lineage_until_it_is_deleted(estate):
    estate.write(FILES | {"always_empty.sql": ""}).harvest()
    scan = estate.write({"bi/v.sql": ""}).harvest(failing=True)
    assert [where for where, _ in scan.failures] == ["estate/bi/v.sql"]
    assert estate.flows() == FLOWS
    (estate.files / "bi/v.sql").unlink()
    estate.harvest()
    assert estate.flows() == FLOWS - {"mid.a -> v.a"}


def test_records_follow_a_package_that_is_moved_alone_however_often(estate):
    stay = {f"etl/{name}.dtsx": FILES["bi/etl/etl.dtsx"].replace('"etl"', f'"{name}"') for name in ("one", "two")}
    estate.write({"etl/etl.dtsx": FILES["bi/etl/etl.dtsx"], **stay}).harvest()
    with estate.repository() as repository:
        people.annotate(repository, "etl.etl.Copy", {"owner": "Finance"})
    for old, new in (("etl", "nightly"), ("nightly", "retired/2026"), ("retired/2026", "etl")):
        (estate.files / new).mkdir(parents=True, exist_ok=True)
        (estate.files / old / "etl.dtsx").rename(estate.files / new / "etl.dtsx")
        estate.harvest()
        assert annotated(estate) == [("Copy", "declared")]
        (row,) = estate.rows("show", f"[{new.rpartition('/')[2]}].etl.Copy")
        assert row["annotations"] == {"owner": "Finance"}


def test_records_do_not_follow_a_namesake_from_another_file(estate):
    table = "USE {}\nGO\nCREATE TABLE t (a int)"
    estate.write({"a.sql": table.format("A"), "keep.sql": "USE A\nGO\nCREATE TABLE k (a int)"}).harvest()
    with estate.repository() as repository:
        people.annotate(repository, "t.a", {"owner": "Finance"})
    (estate.files / "a.sql").unlink()
    estate.write({"b.sql": table.format("B")}).harvest()
    assert annotated(estate) == [("t", "orphan")]
