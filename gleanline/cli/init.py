"""`init`."""

import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from gleanline.cli.app import app
from gleanline.errors import UsageError
from gleanline.presentation.text import counted, printable
from gleanline.repository.store import Repository
from gleanline.settings import Settings, Workspace

_OPENING = """\
# Gleanline's settings. `gleanline doctor` checks them. Paths start from this file's folder.
# Keep secrets out of this file: ${NAME} stands for an environment variable.

# Files and folders to leave out, such as old copies.
# exclude = ["backup", "*.old.sql"]
"""
_SOURCE_OPTIONS = """\
# schedule = "0 6 * * 1-5"  # its own cron schedule, under `gleanline up`
# timezone = "Europe/Oslo"
# env = "prod"              # nothing is joined across environments
# database = "Warehouse"    # for scripts that do not say where they run
"""
_CLOSING = """
# A live SQL Server is a source with no path.
# [sources.live.sqlserver]
# url = "mssql+pyodbc://reader:${SQL_PASSWORD}@dw01/Warehouse?driver=ODBC+Driver+18+for+SQL+Server"

# Other names of one server.
# [aliases.servers]
# dw-listener = "dw01"

# [dagster]
# schedule = "0 2 * * *"  # harvest everything each night
# timezone = "UTC"
# watch = true            # also harvest a source when it changes

# Without Neo4j, `gleanline cypher` uses the embedded engine.
# [neo4j]
# uri = "neo4j://localhost:7687"
# user = "neo4j"
# password = "${NEO4J_PASSWORD}"

# Without this, the repository is a file in .gleanline.
# [repository]
# url = "postgresql+psycopg://gleanline:${PG_PASSWORD}@db01/gleanline"
"""


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="The folder to look in.")] = Path()) -> None:
    """Look for what can be harvested in a folder, and write gleanline.toml here."""
    here, folder = Path.cwd().resolve(), folder.expanduser().resolve()
    file = here / "gleanline.toml"
    if file.exists():
        raise UsageError(f"{file} exists already. Edit it, or move it away first.")
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}.")
    parts = [_OPENING]
    for name, path, found in _sources(folder):
        written = (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
        holds = ", ".join(counted(number, what) for what, number in found.most_common())
        parts.append(f"\n# {holds}\n[sources.{name}]\npath = {json.dumps(written, ensure_ascii=False)}\n")
        parts += [_SOURCE_OPTIONS] if len(parts) == 2 else []
        print(f"{name}: {holds} in {printable(written)}")
    if len(parts) == 1:
        print(f"Nothing in {folder} is of a kind that an installed harvester reads. Add the sources yourself.")
        parts.append(f'\n# [sources.warehouse]\n# path = "bi/warehouse"\n{_SOURCE_OPTIONS}')
    try:
        file.write_bytes("".join([*parts, _CLOSING]).encode())
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{file} cannot be written: {error}") from None
    print("Wrote gleanline.toml. Next: `gleanline doctor`, then `gleanline harvest` or `gleanline up`.")


def _sources(folder: Path) -> Iterator[tuple[str, Path, Counter[str]]]:
    """One source for each subfolder; or one for all, if the folder is a project or has files of its own."""
    from gleanline.pipeline.sources import Source
    from gleanline.pipeline.staging import probe, stage
    from gleanline.pipeline.workers import Job
    from gleanline.plugins.registry import installed

    projects = tuple(end for harvester in installed().harvesters.values() for end in harvester.projects)
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(Settings(), folder, Path(home))
        with Repository.open(workspace) as scratch:

            def facts_in(paths: list[str]) -> int:
                """A file that could be any tool's, such as a .json, counts only if it gives facts."""
                return stage(workspace, scratch, Source("init", folder, paths)).read if paths else 0

            parts: dict[str, list[Job]] = defaultdict(list)
            for job in probe(workspace, scratch, Source("init", folder, [""]))[1]:
                top, slash, _ = job.unit.path.partition("/")
                parts[top if slash else ""].append(job)
            groups: dict[Path, Counter[str]] = {}
            for top, jobs in parts.items():
                found = Counter(f"{job.harvester} file" for job in jobs if not job.unit.provisional)
                if found := found or +Counter(file=facts_in(sorted({job.unit.path for job in jobs}))):
                    groups[folder / top] = found
    if groups and (folder in groups or any(entry.name.lower().endswith(projects) for entry in folder.iterdir())):
        groups = {folder: sum(groups.values(), Counter())}
    taken: Counter[str] = Counter()
    for place, found in sorted(groups.items()):
        name = re.sub(r"[^a-z0-9]+", "_", place.name.lower()).strip("_") or "source"
        taken[name] += 1
        yield name if taken[name] == 1 else f"{name}-{taken[name]}", place, found
