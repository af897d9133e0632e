"""Extra sections of the details panel. To add one, write a provider and list it in `PROVIDERS`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from gleanline.curation.meaning import entity_type, ties
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.standing import DEPLOYED, FILE, SCHEDULED, standings
from gleanline.settings import Settings


@dataclass
class Table:
    columns: list[str]
    rows: list[list[str]]


@dataclass
class Series:
    """A small chart of labelled numbers, drawn in the order given."""

    label: str
    points: list[tuple[str, float]]
    style: Literal["line", "bars"] = "line"


@dataclass
class Section:
    """Every part but the title is optional. All of it is shown as plain text."""

    title: str
    facts: dict[str, str] = field(default_factory=dict)
    table: Table | None = None
    series: list[Series] = field(default_factory=list)
    alert: bool = False  # whether it tells of a fault, and so is shown first, as a warning


# Called whenever somebody opens a node, so it must be quick. It yields nothing if it has nothing to say.
Provider = Callable[[Snapshot, Node, Settings], Iterable[Section]]


def _business(snapshot: Snapshot, node: Node, settings: Settings) -> Iterator[Section]:
    facts: dict[str, str] = {}
    for tie in ties(snapshot, [node]):
        kind = tie.node.kind.replace("_", " ").capitalize()
        facts[kind] = "\n".join(filter(None, (facts.get(kind), tie.node.object)))
    if vault := entity_type(node, settings.curation):
        facts["Data Vault"] = vault
    if facts:
        yield Section("In the business", facts)


_STANDINGS = {SCHEDULED: "A job runs it", DEPLOYED: "Deployed on a server", FILE: "Known only as a file"}


def _standing(snapshot: Snapshot, node: Node, _: Settings) -> Iterator[Section]:
    if node.kind in ("package", "procedure") and not node.column:
        if standing := _STANDINGS.get(standings(snapshot, [node.id])[node.id]):
            yield Section("Does it run?", {"Standing": standing})


def _profiles(snapshot: Snapshot, node: Node, _: Settings) -> Iterator[Section]:
    from gleanline.operations.profiles.panels import profile_sections

    return profile_sections(snapshot, node)


def _runs(snapshot: Snapshot, node: Node, settings: Settings) -> Iterator[Section]:
    from gleanline.operations.runs.panels import run_sections

    return run_sections(snapshot, node, settings)


PROVIDERS: list[Provider] = [_business, _standing, _runs, _profiles]
