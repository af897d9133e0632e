"""Analysis Services: multidimensional projects and scripts, and live servers of either mode."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

from gleanline.plugins import Context, Facts, Harvester, HarvesterSettings, Listing, Unit, hookimpl

_SCRIPTS = (".asdatabase", ".xmla")


class Settings(HarvesterSettings):
    url: str = ""
    user: str = ""
    password: str = ""
    databases: list[str] = []
    server: str = ""
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 120
    allow_http: bool = False


class Cubes(Harvester):
    name = "ssas"
    version = "2"
    suffixes = (".cube", ".dim", ".dmm", *_SCRIPTS)
    projects = (".dwproj",)
    settings = Settings

    def units(self, listing: Listing) -> Iterable[Unit]:
        units = list(super().units(listing))
        if listing.settings.url:
            from gleanline.harvesters.ssas.servers import list_databases

            units += list_databases(listing.settings)
        return units

    def harvest(self, unit: Unit, context: Context, facts: Facts) -> None:
        from gleanline.harvesters.ssas import projects, servers

        if unit.payload:
            servers.harvest_database(unit.payload, facts)
        elif unit.path.lower().endswith(_SCRIPTS):
            projects.harvest_script(context, facts)
        else:
            projects.harvest_member(context, facts)


@hookimpl
def gleanline_harvesters() -> list[Harvester]:
    return [Cubes()]


@hookimpl
def gleanline_extensions(point: str) -> list[object] | None:
    if point != "sql.remote":
        return None
    from gleanline.harvesters.ssas.queries import read_remote_query

    return [read_remote_query]
