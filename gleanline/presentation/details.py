"""All that is known about one object or column."""

from dataclasses import dataclass
from typing import Any

from gleanline.identity import family
from gleanline.presentation import sections
from gleanline.presentation.flows import Flow, flow, into
from gleanline.presentation.items import Gap, Item, gap_items, holder, item
from gleanline.presentation.sections import Section
from gleanline.records import REJECTS, ROWSET
from gleanline.repository.excerpts import excerpt
from gleanline.repository.sensitivity import explain
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.settings import Settings

MAX_LINES, MAX_SOURCES = 3000, 200
_NOT_LISTED = frozenset({"position", "definition", "sql", "spellings"})
_ORIGINS = {
    "harvested": "Classified in its source",
    "manual": "Classified by a person",
    "lowered": "Lowered by a person",
}


@dataclass
class Code:
    text: str
    first_line: int  # 0 where the text has no lines of its own in its file
    line: int  # the one to look at


@dataclass
class Sensitivity:
    level: str
    reason: str
    path: list[Item]  # from what was classified to here


@dataclass
class Rejection:
    """A harvested flow that a person said is wrong."""

    source: Item
    target: Item
    reason: str


@dataclass
class Details:
    item: Item
    ancestors: list[Item]  # outermost first
    scan: int
    location: str
    attributes: dict[str, str]  # as harvested
    annotations: dict[str, str]  # people's
    authors: dict[str, tuple[str, str]]  # who made each annotation, and when
    sources: list[Flow]  # the first of the flows that give a column its value
    code: Code | None
    sensitivity: Sensitivity | None
    levels: list[str]  # of sensitivity, from which a person can choose; the least restrictive first
    rejections: list[Rejection]  # of the flows into it and out of it
    gaps: list[Gap]
    sections: list[Section]


def details(snapshot: Snapshot, node: Node, settings: Settings) -> Details:
    ancestors = _ancestors(snapshot, node)
    attributes = {key: _text(value) for key, value in node.attributes.items() if key not in _NOT_LISTED}
    return Details(
        item(node),
        [item(above) for above in ancestors],
        snapshot.revision,
        node.location or (ancestors[-1].location if node.column and ancestors else ""),
        attributes,
        node.annotations,
        node.signatures,
        [flow(mapping) for mapping in into(snapshot, node)[:MAX_SOURCES]],
        code(snapshot, node.id, ""),
        _sensitivity(snapshot, node, settings) if ancestors else None,
        settings.curation.levels,
        _rejections(snapshot, node),
        gap_items(snapshot, snapshot.gaps({node.id, holder(node)})),
        [section for provider in sections.PROVIDERS for section in provider(snapshot, node, settings)],
    )


def code(snapshot: Snapshot, process: int, location: str) -> Code | None:
    """A process's text as the repository holds it. `location` only says which line matters: no file is opened."""
    found = excerpt(snapshot, process, location)
    if found is None:
        return None
    if family(snapshot.node(process).kind) not in ("sql", "script"):
        found = found._replace(first_line=0, line=0)  # it does not start at the line of its object
    lines = found.text.replace("\r\n", "\n").split("\n")
    skipped = max(0, min(found.line - found.first_line - MAX_LINES // 2, len(lines) - MAX_LINES))
    left_out = len(lines) - skipped - MAX_LINES
    kept = lines[skipped : skipped + MAX_LINES] + [f"-- {left_out:,} more lines are not shown"] * (left_out > 0)
    return Code("\n".join(kept), found.first_line and found.first_line + skipped, found.line)


def _ancestors(snapshot: Snapshot, node: Node) -> list[Node]:
    chain = {node.id: node}
    while node.parent not in chain and (above := snapshot.nodes([node.parent]).get(node.parent)):
        chain[above.id] = node = above
    return list(chain.values())[:0:-1]


def _sensitivity(snapshot: Snapshot, node: Node, settings: Settings) -> Sensitivity | None:
    found = explain(snapshot, node, settings.curation)
    if found is None:
        return None
    path = [item(step) for step in found.path] if [step.id for step in found.path] != [node.id] else []
    reason = _ORIGINS[found.origin] + (f": {found.reason}" if found.reason else "")
    return Sensitivity(found.level, f"{reason}. It arrives this way:" if path else f"{reason}.", path)


def _rejections(snapshot: Snapshot, node: Node) -> list[Rejection]:
    if not snapshot.rejected:
        return []
    inside = snapshot.contents([node.id])
    sources = {source for source, target in snapshot.rejected if source in inside or target in inside}
    edges = [edge for edge, _ in snapshot.edges((REJECTS,), "source", sources) if not inside.isdisjoint(edge[:2])]
    nodes = snapshot.nodes({end for edge in edges for end in (edge.source, edge.target)})
    items = {key: item(end) for key, end in nodes.items() if end.kind != ROWSET}
    found = [Rejection(items[e.source], items[e.target], e.expression) for e in edges if items.keys() >= set(e[:2])]
    return sorted(found, key=lambda rejection: (rejection.target.name, rejection.source.name))


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
