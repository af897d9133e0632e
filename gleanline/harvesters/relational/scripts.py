"""SQL scripts, loose or in a database project."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from gleanline.harvesters.relational.agent import Job, declare_job, scripted_jobs
from gleanline.harvesters.relational.solutions import Membership, Solution
from gleanline.plugins import Connection, Context, Facts, InputError, Listing, Rank, Ref, Scope, Unit, fingerprint

# Older scripting tools name a file by the kind of its object. Other programs use these suffixes too.
_OLD_SUFFIXES = (".prc", ".viw", ".udf", ".trg", ".tab", ".tsql", ".ddl")
_DEFINES = re.compile(r"\b(?:CREATE|ALTER)\s+(?:OR\s+ALTER\s+)?(?:TABLE|VIEW|PROC|FUNCTION|TRIGGER)", re.IGNORECASE)


def list_files(listing: Listing, projects: tuple[str, ...]) -> Iterator[Unit]:
    if paths := listing.files(".sql", ".dacpac", *_OLD_SUFFIXES):
        solution = Solution(listing, projects)
        for path in paths:
            memberships = solution.archived(path) if path.lower().endswith(".dacpac") else solution.memberships(path)
            yield Unit(path, fingerprint(memberships), memberships, provisional=path.lower().endswith(_OLD_SUFFIXES))


def _connection(context: Context, name: str) -> Connection:
    """The settings decide the database; else a project's name stands for it, until the linker knows better."""
    if context.database:
        return Connection("sql", context.server, context.database)
    return Connection("sql", context.server, name, basis="project" if name else "script")


def harvest_script(unit: Unit, context: Context, facts: Facts) -> None:
    memberships: list[Membership] = unit.payload
    text = context.text(unit.path)
    if unit.provisional and not _DEFINES.search(text):
        return
    context.claim()
    if memberships[0].damage:
        raise InputError(memberships[0].damage)
    facts.rank(Rank.PROJECT if memberships[0].built else Rank.LOOSE)
    script = facts.declare(Ref(context.home(), "", posixpath.basename(unit.path), "script"))
    run_script(script, text, memberships, context)


def run_script(script: Scope, text: str, memberships: list[Membership], context: Context) -> None:
    """Run a text in each of its databases, and declare the Agent jobs that it creates."""
    jobs: dict[str, Job] = {}
    for connection, project in {_connection(context, one.database): one for one in memberships}.items():
        variables = {"DatabaseName": connection.database, **dict(project.variables), **context.settings.variables}
        calls = script.script(text, connection, variables, partial(_include, context, project.folder))
        jobs |= {job.name: job for job in scripted_jobs(calls, script.ref.name)}
    for job in jobs.values():
        declare_job(job, context.server, context, script.facts)


def _include(context: Context, project_folder: str, path: str) -> str | None:
    found = context.find(path, context.folder) or context.find(path, project_folder)
    return context.text(found) if found else None
