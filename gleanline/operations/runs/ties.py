"""Ties what a log names to harvested packages and tasks. It is done when asked, so either may be harvested first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from gleanline.operations.runs.events import guid
from gleanline.operations.runs.folding import BY_TASK, Owners
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.tables.runs import packages


class Ties:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._tasks: dict[int, list[Node]] = {}

    @cached_property
    def harvested(self) -> dict[int, Node]:
        homes = [key for key, place in self.snapshot.places.items() if place.attributes.get("system") == "tool"]
        rows = self.snapshot.fetch("SELECT node FROM claims WHERE kind = 'package' AND", "parent", homes)
        return {key: node for key, node in self.snapshot.nodes({row[0] for row in rows}).items() if not node.column}

    @cached_property
    def logged(self) -> dict[int, Any]:
        return {row.id: row for row in self.snapshot.connection.execute(packages.select())}

    @cached_property
    def nodes(self) -> dict[int, Node]:
        """The harvested package of each logged one that has exactly one."""
        known = defaultdict(list)
        for node in self.harvested.values() if self.logged else ():
            for name in _names(node):
                known[name].append(node)
        if any(row.name.startswith(BY_TASK) for row in self.logged.values()):
            for key, package, _ in self._all_tasks():
                known[key].append(package)
        found = {key: _best(row, [*known[row.guid], *known[row.name.casefold()]]) for key, row in self.logged.items()}
        return {key: node for key, node in found.items() if node}

    def logged_as(self, package: int) -> list[int]:
        return [key for key, node in self.nodes.items() if node.id == package]

    def package_of(self, node: Node) -> Node | None:
        while node.kind == "task":
            node = self.snapshot.node(node.parent)
        return self.harvested.get(node.id)

    def tasks(self, package: Node) -> list[Node]:
        if package.id not in self._tasks:
            inside = self.snapshot.nodes(self.snapshot.contents([package.id])).values()
            self._tasks[package.id] = [node for node in inside if node.kind == "task" and not node.column]
        return self._tasks[package.id]

    def task(self, package: Node | None, name: str, task_guid: str) -> Node | None:
        """By its GUID, or else by a name that only one task of the package has."""
        tasks = self.tasks(package) if package else []
        found = [node for node in tasks if guid(node.attributes.get("guid")) == task_guid != ""]
        found = found or [node for node in tasks if f"/{node.object}".casefold().endswith(f"/{name}".casefold())]
        return found[0] if len(found) == 1 else None

    def owners(self) -> Owners:
        found: dict[str, tuple[set[str], bool]] = {}
        for key, package, holds_others in self._all_tasks():
            found.setdefault(key, (set(), holds_others))[0].update(_names(package))
        return found

    def _all_tasks(self) -> Iterator[tuple[str, Node, bool]]:
        """The GUID of each harvested task, its package, and whether it holds other tasks."""
        inside = self.snapshot.nodes(self.snapshot.contents(self.harvested))
        holders = {node.parent for node in inside.values() if node.kind == "task" and not node.column}
        for node in inside.values():
            if node.kind == "task" and (key := guid(node.attributes.get("guid"))):
                package = node
                while package.kind == "task":
                    package = inside[package.parent]
                yield key, package, node.id in holders


def _names(package: Node) -> set[str]:
    about = package.attributes
    return {package.object.casefold(), about.get("object_name", "").casefold(), guid(about.get("guid"))} - {""}


def _best(logged: Any, candidates: Iterable[Node]) -> Node | None:
    """A package that was made by copying another keeps its GUID, and often its inner name, so no one sign decides."""
    found = list(
        {node.id: node for node in candidates if node.env == logged.env or "" in (node.env, logged.env)}.values()
    )
    name, project = logged.name.casefold(), logged.project.rpartition("/")[2].casefold()

    def by_file(node: Node) -> bool:
        return bool(node.object.casefold() == name)

    signs: list[Callable[[Node], bool]] = [
        lambda node: node.status == "declared",
        lambda node: node.env == logged.env,
        lambda node: bool(project) and by_file(node),  # the catalog names the file, and a log provider the inner name
        lambda node: bool(project) and node.attributes.get("project", "").casefold() == project,
        lambda node: logged.guid in _names(node),
        lambda node: name in _names(node),
        by_file,
    ]
    for sign in signs:
        found = list(filter(sign, found)) or found
    return found[0] if len(found) == 1 else None
