"""The Python API. The viewer's JSON API is a thin layer over it, so both give the same answers.

    with gleanline.api.connect("path/to/workspace") as catalog:
        for group in catalog.impact("Sales.Orders.Amount").groups:
            print(group.kind, [entry.item.name for entry in group.entries])

Wherever a node is asked for, give the end of its dotted name, as on the command line, or the `id` of an `Item`.
Answers are plain dataclasses. A wrong name or value raises `UsageError`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self, get_args

from gleanline.errors import UsageError
from gleanline.presentation import browsing, changes, details, flows, reports
from gleanline.presentation.diagram import Diagram
from gleanline.presentation.downloads import FileFormat, download
from gleanline.presentation.drawing import diagram
from gleanline.presentation.items import Item, Page, item
from gleanline.presentation.listing import Listing, listing
from gleanline.repository import names, people
from gleanline.repository.people import ConflictError
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.store import Repository
from gleanline.repository.traversal import Direction, Lineage, trace
from gleanline.settings import Settings, Workspace

__all__ = ["Catalog", "ConflictError", "UsageError", "Walk", "connect"]

Flows = Literal["", "value", "all"]
_DRAWN = 10_000  # columns, after which a walk for the canvas starts no further hop
_SHORTEST_ID = 11  # a shorter number, such as a column named 2026, is a name


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{name} is one of {', '.join(filter(None, choices))}, not {value}.")


@dataclass(frozen=True)
class Walk:
    """How far lineage is followed. The defaults are those of `gleanline impact` and `gleanline provenance`."""

    flow: Flows = ""  # `value`, or `all` for filters too. Left empty: `all` downstream and `value` upstream.
    depth: int | None = None  # in hops
    plumbing: bool = False  # whether to go on through what is tagged as plumbing
    scripts: bool = True  # whether to include what one-off scripts do

    def __post_init__(self) -> None:
        _check_choice("flow", self.flow, get_args(Flows))
        if self.depth is not None and self.depth < 0:
            raise UsageError("A depth cannot be negative.")

    def run(self, snapshot: Snapshot, subject: Node, direction: Direction, enough: int | None = None) -> Lineage:
        _check_choice("direction", direction, get_args(Direction))
        return trace(
            snapshot,
            subject,
            direction,
            self.flow,
            self.depth,
            scripts=self.scripts,
            plumbing=self.plumbing,
            enough=enough,
        )

    def in_words(self, direction: Direction) -> str:
        filters = self.flow == "all" or (not self.flow and direction == "impact")
        reach = "to the end" if self.depth is None else f"as far as hop {self.depth}"
        scripts = "" if self.scripts else " One-off scripts are left out."
        return f"It follows {'values and filters' if filters else 'values only'}, {reach}.{scripts}"


WHOLE, ONE_HOP = Walk(), Walk(depth=1)


@contextmanager
def connect(folder: str | Path | None = None) -> Iterator["Catalog"]:
    """Open the repository of the workspace in a folder: by default the current one."""
    workspace = Workspace.load(Path(folder) if folder else None)
    with Repository.open(workspace, create=False) as repository:
        yield Catalog(repository, workspace.settings)


@dataclass(frozen=True)
class Catalog:
    """Each call reads one consistent scan, even during a harvest. One catalog can serve many threads."""

    repository: Repository
    settings: Settings
    scan: str | int | None = None  # None is whichever is the latest at each call

    def as_of(self, scan: str | int | None) -> Self:
        """The same catalog at a scan number or a date. It cannot be edited."""
        return replace(self, scan=scan)

    def search(self, text: str, limit: int = 200) -> list[Item]:
        """By name, description, annotation or business term. Exact names come first."""
        with self._reading() as snapshot:
            return [item(node) for node in names.search(snapshot, text, limit)]

    def show(self, node: str) -> details.Details:
        with self._reading() as snapshot:
            return details.details(snapshot, _find(snapshot, node), self.settings)

    def impact(self, node: str, walk: Walk = WHOLE, limit: int | None = None) -> Listing:
        """What breaks if it changes. `limit` caps the entries of each kind."""
        with self._reading() as snapshot:
            return listing(walk.run(snapshot, _find(snapshot, node), "impact"), limit)

    def provenance(self, node: str, walk: Walk = WHOLE, limit: int | None = None) -> Listing:
        """Where it comes from."""
        with self._reading() as snapshot:
            return listing(walk.run(snapshot, _find(snapshot, node), "provenance"), limit)

    def diagram(self, node: str, up: Walk = ONE_HOP, down: Walk = ONE_HOP) -> Diagram:
        """The cards and wires of the canvas."""
        with self._reading() as snapshot:
            subject = _find(snapshot, node)
            return diagram(
                [up.run(snapshot, subject, "provenance", _DRAWN), down.run(snapshot, subject, "impact", _DRAWN)]
            )

    def flows(self, source: str, target: str, limit: int | None = None) -> Page[flows.Flow]:
        """The steps that lead straight from one node to another. An object stands for its columns too."""
        with self._reading() as snapshot:
            found = flows.between(snapshot, _find(snapshot, source), _find(snapshot, target))
        return Page([flows.flow(mapping) for mapping in found[:limit]], len(found))

    def code(self, process: str, location: str = "") -> details.Code | None:
        """A process's source text, without secrets. `location` is a flow's, and marks its line."""
        with self._reading() as snapshot:
            return details.code(snapshot, _find(snapshot, process).id, location)

    def overview(self) -> browsing.Overview:
        with self._reading() as snapshot:
            return browsing.overview(snapshot)

    def systems(self, limit: int | None = None) -> browsing.Systems:
        """Databases and folders, with their coverage. `limit` caps those of each kind."""
        with self._reading() as snapshot:
            return browsing.systems(snapshot, limit)

    def members(self, node: str, schema: str = "") -> browsing.Members:
        with self._reading() as snapshot:
            return browsing.members(snapshot, _find(snapshot, node), schema)

    def gaps(self, code: str = "", limit: int | None = None) -> browsing.Gaps:
        with self._reading() as snapshot:
            return browsing.gaps(snapshot, code, limit)

    def scans(self, limit: int | None = None) -> list[changes.Scan]:
        with self._reading() as snapshot:
            return changes.scans(snapshot, limit)

    def history(self, node: str, limit: int | None = None) -> list[changes.Event]:
        with self._reading() as snapshot:
            return changes.history(snapshot, _find(snapshot, node), limit)

    def compare(self, before: str | int, after: str | int, limit: int | None = None) -> Page[changes.Change]:
        """What differs between two scans, each a number or a date."""
        with self.repository.reading() as connection:
            return changes.compare(Snapshot(connection, before), Snapshot(connection, after), limit)

    def export(self, direction: Direction, node: str, form: FileFormat, walk: Walk = WHOLE) -> bytes:
        """The whole answer of `impact` or `provenance`, as `csv`, `xlsx`, `html` or `mermaid`."""
        _check_choice("form", form, get_args(FileFormat))
        with self._reading() as snapshot:
            return download(walk.run(snapshot, _find(snapshot, node), direction), form, walk.in_words(direction))

    def inventory(self, within: str = "") -> str:
        """The package inventory as HTML: of everything, or of one folder or package."""
        with self._reading() as snapshot:
            return reports.inventory(snapshot, _find(snapshot, within) if within else None)

    def dictionary(self, within: str = "") -> str:
        """The data dictionary as HTML: of everything, or of one database or object."""
        with self._reading() as snapshot:
            return reports.dictionary(snapshot, self.settings, _find(snapshot, within) if within else None)

    def annotate(self, node: str, values: Mapping[str, str], seen: int | None = None, author: str = "") -> None:
        """An empty value removes a property. If one has changed since scan `seen`, this raises `ConflictError`."""
        people.annotate(self._editable(), _key(node), values, author, seen, self.settings.curation)

    def link(self, source: str, target: str, flow: str = "", author: str = "") -> None:
        """Draw a flow that the harvest missed: a `value`, or a `filter`."""
        people.link(self._editable(), _key(source), _key(target), flow, author)

    def unlink(self, source: str, target: str, flow: str = "", author: str = "") -> None:
        """Remove a link that a person drew."""
        people.unlink(self._editable(), _key(source), _key(target), flow, author)

    def reject(self, source: str, target: str, reason: str = "", author: str = "") -> None:
        """Hide a harvested flow that is wrong from every answer. Later harvests do not bring it back."""
        people.reject(self._editable(), _key(source), _key(target), reason, author)

    def restore(self, source: str, target: str, author: str = "") -> None:
        """Take back a rejection."""
        people.restore(self._editable(), _key(source), _key(target), author)

    def _editable(self) -> Repository:
        if self.scan is not None:
            raise UsageError("An earlier scan cannot be edited.")
        return self.repository

    @contextmanager
    def _reading(self) -> Iterator[Snapshot]:
        with self.repository.reading() as connection:
            yield Snapshot(connection, self.scan)


def _key(node: str) -> str | int:
    is_id = node.isascii() and node.isdecimal() and _SHORTEST_ID <= len(node) < 20 and int(node) < 2**63
    return int(node) if is_id else node


def _find(snapshot: Snapshot, node: str) -> Node:
    key = _key(node)
    return snapshot.node(key) if isinstance(key, int) else names.resolve(snapshot, key)
