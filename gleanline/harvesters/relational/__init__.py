"""Relational databases: scripts and projects, `.dacpac` files, live servers, and SQL Server Agent."""

from collections.abc import Iterable

from gleanline.harvesters.relational import agent, reflection, scripts, sqlserver
from gleanline.plugins import Context, Facts, Harvester, HarvesterSettings, Listing, Unit, hookimpl


class ScriptSettings(HarvesterSettings):
    variables: dict[str, str] = {}  # SQLCMD variables


class ServerSettings(HarvesterSettings):
    url: str = ""


class DatabaseSettings(ServerSettings):
    schemas: list[str] = []


class Files(Harvester):
    name = "relational"
    suffixes = (".sql", ".dacpac")
    projects = (".sqlproj", ".dbproj")
    settings = ScriptSettings

    def units(self, listing: Listing) -> Iterable[Unit]:
        return scripts.list_files(listing, self.projects)

    def harvest(self, unit: Unit, context: Context, facts: Facts) -> None:
        if unit.path.lower().endswith(".dacpac"):
            from gleanline.harvesters.relational.dacpac import harvest_dacpac

            harvest_dacpac(unit, context, facts)
        else:
            scripts.harvest_script(unit, context, facts)


class SqlServer(Harvester):
    name = "sqlserver"
    settings = ServerSettings

    def units(self, listing: Listing) -> Iterable[Unit]:
        return sqlserver.list_objects(listing.settings.url) if listing.settings.url else []

    def harvest(self, unit: Unit, context: Context, facts: Facts) -> None:
        sqlserver.harvest_object(unit, context, facts)


class Agent(Harvester):
    name = "agent"
    settings = ServerSettings

    def units(self, listing: Listing) -> Iterable[Unit]:
        return agent.list_jobs(listing.settings.url) if listing.settings.url else []

    def harvest(self, unit: Unit, context: Context, facts: Facts) -> None:
        agent.harvest_live_job(unit, context, facts)


class Database(Harvester):
    name = "database"
    settings = DatabaseSettings

    def units(self, listing: Listing) -> Iterable[Unit]:
        return reflection.list_relations(listing.settings.url, listing.settings.schemas) if listing.settings.url else []

    def harvest(self, unit: Unit, context: Context, facts: Facts) -> None:
        reflection.harvest_relation(unit, facts)


@hookimpl
def gleanline_harvesters() -> list[Harvester]:
    return [Files(), SqlServer(), Agent(), Database()]
