"""Workflows, worklets and sessions. A mapping gives its lineage once for each session that runs it."""

import posixpath

from lxml.etree import _Element

from gleanline.harvesters.powercenter.folders import (
    PARAMETER,
    Folder,
    Session,
    attributes,
    read_folders,
    read_parameter_file,
)
from gleanline.harvesters.powercenter.mappings import trace
from gleanline.plugins import Context, Facts, Ref, Scope
from gleanline.plugins.parameters import Parameters


def harvest_export(context: Context, facts: Facts) -> None:
    folders = read_folders(context, context.path)
    export = _Export(context, facts)
    for folder in folders.values():
        for workflow in folder.element.iterchildren("WORKFLOW"):
            job = export.declare(folder, workflow, "job")
            heading = f"{folder.name}.WF:{workflow.get('NAME')}"
            export.tasks(folder, [workflow], job, "", ["Global", heading])
    for folder in folders.values():
        export.rest(folder)


class _Export:
    def __init__(self, context: Context, facts: Facts) -> None:
        self._context = context
        self._facts = facts
        self._placed: set[_Element] = set()  # the sessions and mappings that something above them accounts for

    def declare(self, folder: Folder, element: _Element, kind: str) -> Scope:
        described = {"description": element.get("DESCRIPTION"), "type": f"PowerCenter {str(element.tag).lower()}"}
        if element.find("SCHEDULER/SCHEDULEINFO/SCHEDULEOPTIONS") is not None:
            described["enabled"] = "no" if element.get("ISENABLED") == "NO" else "yes"
        return self._facts.declare(self._ref(folder, element, kind), attributes=described, line=element.sourceline)

    def tasks(self, folder: Folder, within: list[_Element], job: Scope, path: str, headings: list[str]) -> None:
        """`within` is the workflow, and the worklets down to the one whose tasks these are."""
        for instance in within[-1].iterchildren("TASKINSTANCE"):
            tag = instance.get("TASKTYPE", "").upper()
            name, task = instance.get("NAME", ""), instance.get("TASKNAME", "")
            if tag == "COMMAND" and instance.get("ISENABLED") != "NO":
                reason = f"the command task {path}{name} runs a program, whose reads and writes are not seen"
                job.gap("unknown-task", reason, "Add its flows with `gleanline link`.", line=instance.sourceline)
            if tag not in ("SESSION", "WORKLET"):
                continue
            own = [(folder, found) for found in within[-1].iterchildren(tag) if found.get("NAME") == task]
            found = own[0] if own else folder.find(tag, task)
            if instance.get("ISENABLED") == "NO":
                self._leave_out(*found or (folder, instance))
            elif found is None:
                _missing(job, f"the {tag.lower()} {task}", instance)
            elif tag == "SESSION":
                ref = Ref(job.ref.connection, job.ref.name, path + (name or "unnamed"), "task")
                line = found[1].sourceline if found[0].is_own else 0
                scope = self._facts.declare(ref, parent=job, line=line)
                inner = [*headings, task, f"{folder.name}.{task}", f"{headings[-1]}.ST:{name}"]
                self._session(found[0], [found[1], instance], scope, attributes(within[0]), inner)
            elif all(outer.tag != tag or outer.get("NAME") != task for outer in within):
                inner = [*headings, f"{headings[-1]}.WT:{name}"]
                self.tasks(found[0], [*within, found[1]], job, f"{path}{name}/", inner)

    def rest(self, folder: Folder) -> None:
        """Declare the mappings, and trace the sessions and mappings that no workflow of the export runs."""
        for session in folder.element.iter("SESSION"):
            parent = session.getparent()
            if session not in self._placed and parent is not None and parent.tag != "WORKFLOW":
                name = session.get("NAME", "")
                scope = self.declare(folder, session, "job")
                self._session(folder, [session], scope, {}, ["Global", name, f"{folder.name}.{name}"])
        for mapping in folder.element.iterchildren("MAPPING"):
            scope = self.declare(folder, mapping, "package")
            if mapping not in self._placed:
                trace(mapping, folder, Session(self._defaults(mapping)), scope)

    def _session(
        self, folder: Folder, parts: list[_Element], scope: Scope, workflow: dict[str, str], headings: list[str]
    ) -> None:
        found = folder.find("MAPPING", parts[0].get("MAPPINGNAME", ""))
        self._placed.add(parts[0])
        if found is None:
            return _missing(scope, f"the mapping {parts[0].get('MAPPINGNAME')}", parts[0])
        home, mapping = found
        self._placed.add(mapping)
        session = Session(self._defaults(mapping))
        for part in parts:
            session.add(part)
        for settings in (session.settings, workflow):  # the workflow's file wins
            values = read_parameter_file(self._context, settings.get("parameter filename", ""), headings)
            session.parameters = session.parameters.having(values)
        scope.uses(self._ref(home, mapping, "package"), "calls")
        return trace(mapping, home, session, scope)

    def _leave_out(self, folder: Folder, task: _Element) -> None:
        """Nothing that a disabled task runs gives lineage, down to the reusable sessions of a worklet."""
        self._placed.add(task)
        for instance in task.iterfind(".//TASKINSTANCE"):
            inner = folder.find(instance.get("TASKTYPE", "").upper(), instance.get("TASKNAME", ""))
            if inner and inner[0].is_own and inner[1] not in self._placed:
                self._leave_out(*inner)
        for session in task.iter("SESSION"):
            found = folder.find("MAPPING", session.get("MAPPINGNAME", ""))
            self._placed.update([session, found[1]] if found else [session])

    def _defaults(self, mapping: _Element) -> Parameters:
        values = {found.get("NAME", ""): found.get("DEFAULTVALUE") for found in mapping.iterchildren("MAPPINGVARIABLE")}
        return Parameters(PARAMETER, self._context.settings.parameters).having(values)

    def _ref(self, folder: Folder, element: _Element, kind: str) -> Ref:
        home = self._context.home(posixpath.join(posixpath.dirname(folder.path), folder.name))
        return Ref(home, "", element.get("NAME") or "unnamed", kind)


def _missing(scope: Scope, what: str, element: _Element) -> None:
    remedy = "Export it again with its reusable and non-reusable dependents."
    scope.gap("missing-definition", f"{what} is not in the export", remedy, line=element.sourceline)
