"""The database projects of a source, taken together: which database each builds, and where each script lands."""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from gleanline.harvesters.relational.projects import Project, Reference, read_project
from gleanline.plugins import InputError, Listing

_TESTS = re.compile(r"tsqlt|tests?$", re.IGNORECASE)


class Membership(NamedTuple):
    """What a project says of a script. Only this is in its fingerprint, so a new member does not touch the others."""

    folder: str = ""
    database: str = ""
    built: bool = False
    variables: tuple[tuple[str, str], ...] = ()
    damage: str = ""


class Solution:
    def __init__(self, listing: Listing, suffixes: tuple[str, ...]) -> None:
        self._listing, self._suffixes = listing, suffixes
        self._projects: dict[str, Project] = {}  # by path in lower case
        self._damage: dict[str, str] = {}
        self._nearest: dict[str, list[str]] = {}  # the project files of each folder
        for path in listing.tree.files("", suffixes, deep=True):
            try:
                self._projects[path.casefold()] = read_project(listing, path)
            except InputError as error:
                self._damage[path] = f"its project, {path}: {error}. Restore that file, or exclude it"
        projects = list(self._projects.values())
        self._names = self._name_databases()
        self._hosts = self._find_hosts()
        self._variables = {project: self._resolve_variables(project) for project in projects}
        self._borrowers: dict[str, list[Project]] = defaultdict(list)  # of files outside a project's own folder
        for project in projects:
            for path in project.built.listed:
                if project.folder and not path.startswith(f"{project.folder.casefold()}/"):
                    self._borrowers[path].append(project)

    def memberships(self, path: str) -> list[Membership]:
        """One for each database in which the script runs."""
        folder = path.rpartition("/")[0]
        if folder not in self._nearest:
            self._nearest[folder] = self._listing.nearest(path, *self._suffixes)
        nearest = self._nearest[folder]
        if damaged := [self._damage[file] for file in nearest if file in self._damage]:
            return [Membership(damage=damaged[0])]
        around = [self._projects[file.casefold()] for file in nearest]
        builders = [project for project in around if project.holds(path)][:1] + self._borrowers.get(path.casefold(), [])
        return self._of(builders or around[:1], bool(builders)) or [Membership()]

    def archived(self, path: str) -> list[Membership]:
        """Where a `.dacpac` lands, if the project that it was built from is here."""
        project = self._referred(Reference("", PurePosixPath(path).stem, "", ""))
        return self._of([project] if project else [], built=False)

    def _of(self, projects: list[Project], built: bool) -> list[Membership]:
        found = {
            database: Membership(project.folder, database, built, self._variables[project])
            for project in reversed(projects)
            for database in self._databases(project)
        }
        return sorted(found.values())

    def _referred(self, reference: Reference) -> Project | None:
        """A `.dacpac` stands for the project that it was built from."""
        if reference.path in self._projects:
            return self._projects[reference.path]
        built = [project for project in self._projects.values() if project.name.casefold() == reference.name.casefold()]
        return built[0] if len(built) == 1 else None

    def _name_databases(self) -> dict[Project, str]:
        """Each is called what other projects and its publish profiles call it, unless that is like its own name."""
        called = {project: Counter(project.targets) for project in self._projects.values()}
        for project in self._projects.values():
            for reference in project.references:
                other, name = self._referred(reference), reference.literal or project.variables.get(reference.variable)
                if other and name:
                    called[other][name] += 1
        names = {}
        for project, votes in called.items():
            usual = max(votes, key=lambda name: (votes[name], _is_like(name, project.name)), default=project.name)
            is_own = _is_like(usual, project.name) or usual.casefold() in ("master", "msdb")
            names[project] = project.name if is_own else usual
        return names

    def _find_hosts(self) -> dict[Project, list[Project]]:
        """Of two projects in one database, the smaller is a part of the other: a library, an extension or its tests."""
        hosts = defaultdict(list)
        for project in self._projects.values():
            for reference in project.references:
                other = self._referred(reference)
                if other and other is not project and not (reference.variable or reference.literal):
                    part, whole = sorted((project, other), key=self._weight)
                    hosts[part].append(whole)
        return dict(hosts)

    def _weight(self, project: Project) -> tuple[bool, int, str]:
        scripts = self._listing.tree.files(project.folder, (".sql",), deep=True)
        return not _TESTS.search(project.name), sum(map(project.holds, scripts)), project.path

    def _databases(self, project: Project) -> list[str]:
        hosts = self._hosts.get(project)
        return sorted({name for host in hosts for name in self._databases(host)}) if hosts else [self._names[project]]

    def _resolve_variables(self, project: Project) -> tuple[tuple[str, str], ...]:
        """A reference's variable leads to the other project, whatever its value; unless several share that schema."""
        variables = dict(project.variables)
        uses = Counter(self._referred(reference) for reference in project.references)
        for reference in (reference for reference in project.references if reference.variable):
            other = self._referred(reference)
            if other and uses[other] == 1 and len(databases := self._databases(other)) == 1:
                variables[reference.variable] = databases[0]
            variables.setdefault(reference.variable, reference.name)
        return tuple(variables.items())


def _is_like(deployed: str, project: str) -> bool:
    """
    >>> _is_like("Sales_Dev", "Sales"), _is_like("Sales", "Sales.Database")
    (True, False)
    """
    return project.casefold() in deployed.casefold()
