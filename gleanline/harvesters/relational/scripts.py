"""SQL scripts, loose or in a database project."""

import posixpath
from collections.abc import Iterator
from functools import partial

from gleanline.harvesters.relational.agent import Job, declare_job, scripted_jobs
from gleanline.harvesters.relational.solutions import Membership, Solution
from gleanline.plugins import Connection, Context, Facts, InputError, Listing, Rank, Ref, Unit, fingerprint


def list_scripts(listing: Listing, suffixes: tuple[str, ...]) -> Iterator[Unit]:
    if scripts := listing.files(".sql"):
        solution = Solution(listing, suffixes)
        for path in scripts:
            memberships = solution.memberships(path)
            yield Unit(path, fingerprint(memberships), memberships)


def project_connection(context: Context, name: str) -> Connection:
    """The settings decide the database; else a project's name stands for it, until the linker knows better."""
    if context.database:
        return Connection("sql", context.server, context.database)
    return Connection("sql", context.server, name, basis="project" if name else "script")


def harvest_script(unit: Unit, context: Context, facts: Facts) -> None:
    memberships: list[Membership] = unit.payload
    if memberships[0].damage:
        raise InputError(memberships[0].damage)
    facts.rank(Rank.PROJECT if memberships[0].built else Rank.LOOSE)
    script = facts.declare(Ref(context.home(), "", posixpath.basename(unit.path), "script"))
    text, jobs = context.text(unit.path), dict[str, Job]()
    for connection, project in {project_connection(context, one.database): one for one in memberships}.items():
        variables = {"DatabaseName": connection.database, **dict(project.variables), **context.settings.variables}
        calls = script.script(text, connection, variables, partial(_include, context, project.folder))
        jobs |= {job.name: job for job in scripted_jobs(calls, script.ref.name)}
    for job in jobs.values():
        declare_job(job, context.server, context, facts)


def _include(context: Context, project_folder: str, path: str) -> str | None:
    found = context.find(path, context.folder) or context.find(path, project_folder)
    return context.text(found) if found else None
