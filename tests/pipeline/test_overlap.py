"""A file belongs to one source, in whichever order folders are harvested and configured."""

import pytest

from gleanline.errors import UsageError
from gleanline.pipeline.harvesting import harvest

FILES = {f"dw/load{n}.sql": f"INSERT Dw.dbo.B{n} (x) SELECT x FROM Dw.dbo.A" for n in range(25)}
INNER = '[sources.dw]\npath = "estate/dw"'


def scripts(estate):
    return len(estate.rows("objects", "script"))


def test_configured_sources_take_their_files_from_a_folder_harvested_before(estate):
    estate.write(FILES).harvest()
    estate.run("annotate", "load1.sql", "owner=Ana")
    assert not estate.configure(INNER).harvest().held
    assert scripts(estate) == 25
    assert estate.rows("show", "load1.sql")[0]["owner"] == "Ana"
    estate.write({"dw/load1.sql": "INSERT Dw.dbo.B1 (y) SELECT x FROM Dw.dbo.A"}).harvest()
    assert {flow for flow in estate.flows() if "B1." in flow} == {"A.x -> B1.y"}


def test_a_folder_around_configured_sources_adds_only_the_rest(estate):
    estate.write(FILES).configure(INNER)
    assert estate.harvest(".").read == 25
    scan = estate.write({"loose.sql": "INSERT Dw.dbo.C (x) SELECT x FROM Dw.dbo.A"}).harvest(".")
    assert (scan.read, scan.unchanged, scripts(estate)) == (1, 25, 26)


def test_a_folder_with_nothing_in_it_is_not_remembered(estate):
    estate.write({**FILES, "notes/a.txt": ""}).harvest("notes", failing=True)
    estate.harvest("dw")
    with estate.repository() as repository:
        assert harvest(estate.workspace, repository, []).failures == []


def test_a_windows_path_in_double_quotes_is_refused(estate):
    with pytest.raises(UsageError, match="single quotes"):
        estate.configure(r'''sources.dw.path = "D:\bi"''').harvest()
