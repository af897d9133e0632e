"""Reports in folders and projects. A shared data source or dataset means the one in the report's own project."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from lxml.etree import _Element

from gleanline.harvesters.ssas.database import Database
from gleanline.harvesters.ssas.elements import each, project_members, shared_xml, tag, text
from gleanline.harvesters.ssas.projects import Project
from gleanline.harvesters.ssrs.adapters import find_adapter
from gleanline.harvesters.ssrs.datasets import interpret_shared
from gleanline.harvesters.ssrs.library import Adapter, DataSource, SharedDataset, copy_key, dataset_ref, last_name
from gleanline.harvesters.ssrs.links import Outline, filtered_datasets, outline_of
from gleanline.harvesters.ssrs.models import interpret_model, model_ref
from gleanline.harvesters.ssrs.reports import interpret_report
from gleanline.plugins import Context, Facts, InputError, Rank, Ref

_SOURCES = (".rds", ".rsds")


class Folder:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._projects = context.nearest(".rptproj")
        self.project = posixpath.dirname(self._projects[0]) if self._projects else context.folder
        self.built = bool(self._projects) and context.path[len(self.project) :].lstrip("/").lower().startswith("bin/")
        self.home = context.home(self.project if self.built else None)

    def lists(self, path: str) -> bool:
        return any(project_lists(self._context, project, path) for project in self._projects)

    def source(self, name: str, reference: str) -> DataSource | None:
        if not reference:
            return None
        wanted = last_name(reference)
        if path := self._find(reference, _SOURCES):
            return DataSource.read(wanted, shared_xml(self._context, path))
        for path in self._context.files(self.project, *_SOURCES):  # its file may have been renamed
            root = shared_xml(self._context, path)
            if (root.get("Name") or text(root, "Name")).casefold() == wanted.casefold():
                return DataSource.read(wanted, root)
        return self._agreed_source(wanted) if "/" in reference or not self._projects else None

    def _agreed_source(self, name: str) -> DataSource | None:
        """A path on the server leads to one that other projects deploy. Their copies must agree on its database."""
        paths = self._context.files("", *_SOURCES, deep=True)
        namesakes = (path for path in paths if last_name(path).casefold() == name.casefold())
        try:
            copies = [DataSource.read(name, shared_xml(self._context, path)) for path in namesakes]
        except InputError:  # damage in another project must not cost this one
            return None
        places = {(found.system, found.database.casefold()) for found in map(DataSource.connection, copies)}
        return copies[0] if len(places) == 1 else None

    def dataset(self, name: str, reference: str) -> SharedDataset | None:
        path = self._find(reference, (".rsd",))
        return SharedDataset(self._ref(path, "shared dataset"), shared_xml(self._context, path), self) if path else None

    def adapter(self, info: _Element) -> Adapter | None:
        return find_adapter(self._context, info)

    def filtered(self, reference: str, parameter: str) -> list[Ref] | None:
        found = filtered_datasets(self._context.path, reference, parameter, self._open)
        return None if found is None else [dataset_ref(self._ref(path, "report"), name) for path, name in found]

    def _open(self, origin: str, reference: str) -> tuple[str, Outline] | None:
        """A name in a report of another folder is first looked for there."""
        beside = self._context.find(f"{reference}.rdl", posixpath.dirname(origin)) if "/" not in reference else None
        path = beside or self._find(reference, (".rdl", ".rdlc"))
        try:
            return (path, outline_of(shared_xml(self._context, path))) if path else None
        except InputError:  # which is reported when that report is harvested
            return None

    def _ref(self, path: str, kind: str) -> Ref:
        return Ref(self.home if self.built else self._context.home(posixpath.dirname(path)), "", last_name(path), kind)

    def deployed_path(self, path: str) -> str:
        """Where a project's member goes on a server. Any other file is taken to lie in a copy of the server's tree."""
        setting = "TargetDatasetFolder" if path.lower().endswith(".rsd") else "TargetReportFolder"
        for project in self._projects:
            if self.built or project_lists(self._context, project, path):
                if folder := _target_folder(shared_xml(self._context, project), setting):
                    return f"{folder}/{last_name(path)}"
        return posixpath.join(self.project if self.built else posixpath.dirname(path), last_name(path))

    def ref(self, reference: str, kind: str) -> Ref:
        path = self._find(reference, (".rdl",)) if kind == "report" and "/" in reference and not self.built else None
        return self._ref(path, kind) if path else Ref(self.home, "", last_name(reference), kind)

    def _find(self, reference: str, suffixes: tuple[str, ...]) -> str | None:
        paths = (f"{stem}{suffix}" for stem in self._candidates(reference, suffixes) for suffix in suffixes)
        return next(filter(None, map(self._context.find, paths)), None)

    def _candidates(self, reference: str, suffixes: tuple[str, ...]) -> Iterator[str]:
        """Where a reference may lead, without a suffix: in a project, or in a tree that was copied off a server."""
        context, name = self._context, last_name(reference)
        for project in self._projects:
            for path in project_members(context, project, *suffixes, named=name):
                yield posixpath.splitext(path)[0]
        above = [context.folder]
        while above[-1] and not (self._projects and above[-1] == self.project):
            above.append(posixpath.dirname(above[-1]))
        path = posixpath.join(posixpath.dirname(reference).lstrip("/"), name)
        for written in dict.fromkeys((path, name)):
            yield from (posixpath.join(folder, written) for folder in above)
        namesakes = [
            found
            for found in context.files(self.project if self._projects else "", *suffixes, deep=True)
            if last_name(found).casefold() == name.casefold()
        ]
        if len(namesakes) == 1:
            yield posixpath.splitext(namesakes[0])[0]


@lru_cache(maxsize=32)
def _target_folder(project: _Element, setting: str) -> str:
    """Of a project's configurations, the one for release counts. Before 2008 R2 there was one folder for all."""
    named = each(project, f".//{setting}") or each(project, ".//TargetFolder")

    def is_release(element: _Element) -> bool:
        labels = (f"{text(above, 'Name')} {above.get('Condition', '')}" for above in element.iterancestors())
        return bool(re.search("(?i)release|production", " ".join(labels)))

    folders = (
        (element.text or "").replace("\\", "/").strip("/ ") for element in sorted(named, key=is_release, reverse=True)
    )
    return next(filter(None, folders), "")


def project_lists(context: Context, project: str, path: str) -> bool:
    return path in project_members(context, project, posixpath.splitext(path)[1].lower(), named=last_name(path))


def harvest_file(context: Context, facts: Facts) -> None:
    root, folder, name = context.xml(context.path), Folder(context), last_name(context.path)
    if context.path.lower().endswith(".smdl"):
        project = Project(context, ".smdlproj")
        source = Database(folder.home, project.members).source
        interpret_model(facts, root, model_ref(name), project.members("DataSourceView"), source)
        return
    facts.rank(Rank.ARCHIVE if folder.built else Rank.PROJECT if folder.lists(context.path) else Rank.LOOSE)
    if not context.path.lower().endswith(".rsd"):
        scope = interpret_report(facts, root, Ref(folder.home, "", name, "report"), folder)
    elif each(root, "DataSet"):
        scope = interpret_shared(facts, root, Ref(folder.home, "", name, "shared dataset"), folder)
    else:
        raise InputError(f"it holds a {tag(root)}, and not a shared dataset")
    # Visual Studio leaves "Sales - Backup.rdl" behind when it upgrades a report.
    original = context.find(re.sub(r" - Backup( \(\d+\))?(?=\.\w+$)", "", context.path)) or context.path
    copied = root if original == context.path else shared_xml(context, original)
    scope.declaration.same_as = copy_key(folder.deployed_path(original), copied)
