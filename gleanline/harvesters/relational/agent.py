"""SQL Server Agent jobs, from msdb or from the scripts that create them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gleanline.harvesters.relational import catalog
from gleanline.harvesters.relational.commands import run_command, run_package
from gleanline.plugins import HOLE, Connection, Context, Facts, Rank, Ref, Scope, Unit, connect, fingerprint

_STEP = (
    "job_id job_name step_id step_name subsystem command additional_parameters cmdexec_success_code "
    "on_success_action on_success_step_id on_fail_action on_fail_step_id server database_name"
)
_PARAMETERS = {
    "sp_add_job": "job_name enabled description",
    "sp_update_job": "job_id job_name new_name enabled description",
    "sp_add_jobstep": _STEP,
    "sp_update_jobstep": _STEP,
}
# Agent fills these in before it runs a step.
_TOKEN = re.compile(r"\$\(ESCAPE_\w+\(([\w-]+)(?:\(\w+\))?\)\)")


class Step(NamedTuple):
    name: str
    subsystem: str
    command: str
    database: str
    line: int

    @classmethod
    def of(cls, given: Mapping[str, Any], line: int = 0) -> "Step":
        """From a row of sysjobsteps, or the arguments of sp_add_jobstep."""
        name, subsystem, command, database = (
            given.get(key) or "" for key in ("step_name", "subsystem", "command", "database_name")
        )
        return cls(name, subsystem.upper() or "TSQL", command, database or "master", line)


@dataclass
class Job:
    name: str
    enabled: bool = True
    description: str = ""
    line: int = 0
    steps: list[Step] = field(default_factory=list)
    whole: bool = True  # or only some steps, which a script adds to a job that exists


def list_jobs(url: str) -> list[Unit]:
    jobs: dict[str, Job] = {}
    with connect(url) as server:
        for row in server.rows(catalog.JOB_STEPS):
            job = jobs.setdefault(row["job_name"], Job(row["job_name"], bool(row["enabled"]), row["description"] or ""))
            job.steps.append(Step.of(row))
    payloads = [(job, server.place.server) for job in jobs.values()]
    return [Unit(f"jobs/{payload[0].name.replace('/', '%2F')}", fingerprint(payload), payload) for payload in payloads]


def harvest_live_job(unit: Unit, context: Context, facts: Facts) -> None:
    job, server = unit.payload
    facts.rank(Rank.LIVE)
    declare_job(job, server, context, facts)


def scripted_jobs(calls: Iterable[Any], script: str) -> list[Job]:
    """A call that names no job means the last one named, whose id the script keeps in a variable.

    A job whose name is not known takes the script's.
    """
    jobs: dict[str, Job] = {}
    name = script
    for call in (call for call in calls if call.name in _PARAMETERS):
        positions = {str(at): key for at, key in enumerate(_PARAMETERS[call.name].split())}
        given = {positions.get(key, key): value for key, value in call.arguments.items()}
        name = _known(given.get("job_name", "")) or (script if call.name == "sp_add_job" else name)
        job = jobs.setdefault(name.casefold(), Job(name, line=call.line, whole=call.name == "sp_add_job"))
        if not call.name.endswith("step"):
            job.enabled = given["enabled"] != "0" if "enabled" in given else job.enabled
            job.description = _known(given.get("description", "")) or job.description
        elif "command" in given:
            job.steps.append(Step.of(given, call.line))
    return [job for job in jobs.values() if job.steps or job.whole]


def declare_job(job: Job, server: str, context: Context, facts: Facts) -> None:
    attributes = {"description": job.description, "enabled": "yes" if job.enabled else "no"}
    ref = Ref(context.home(), "", job.name, "job")
    if not job.whole:  # under the job's own name, it would compete with the script that creates the job
        ref = Ref(ref.connection, "", f"{job.name} (steps in {context.path.rpartition('/')[2]})", "job")
    parent = facts.declare(ref, None, attributes, line=job.line, same_as=f"agent job {ref.name.casefold()}")
    taken: set[str] = set()
    for number, step in enumerate(job.steps, 1):
        name = _known(step.name) or f"Step {number}"
        name = f"{name} ({number})" if name.casefold() in taken else name
        taken.add(name.casefold())
        named = Ref(ref.connection, ref.name, name, "task")
        task = facts.declare(named, None, {"type": step.subsystem}, parent=parent, line=step.line)
        parent.uses(named, "calls", line=step.line)
        if not _trace(task, step, server):
            reason = f"what a step of type {step.subsystem} does is not traced"
            task.gap("job-step", reason, "Add its flows with `link`.", line=step.line)


def _trace(task: Scope, step: Step, server: str) -> bool:
    """Whether all that the step does is known."""
    command = _TOKEN.sub(lambda token: "" if token[1] == "SRVR" else "0", step.command)
    if step.subsystem == "TSQL":
        task.query(command, Connection("sql", server, step.database), line=step.line)
        return True
    if step.subsystem == "SSIS":
        return run_package(task, command, step.line)
    return step.subsystem in ("CMDEXEC", "POWERSHELL") and run_command(task, command, server, step.line)


def _known(text: str) -> str:
    return "" if HOLE in text else text
