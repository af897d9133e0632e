"""The flows and the uses, as flat rows. They are read a few objects at a time, so memory does not follow the flows."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from gleanline.records import FILTER, IMPLIED, PLACE, ROWSET, Edge, from_json
from gleanline.repository.links import one_off_scripts
from gleanline.repository.snapshot import NAME_COLUMNS, Node, Snapshot
from gleanline.repository.standing import standings
from gleanline.repository.store import chunks
from gleanline.repository.vocabulary import FLOWS, USES

MAPPING_COLUMNS = (
    *(f"{side}_{part}" for side in ("source", "target") for part in NAME_COLUMNS),
    *("flow", "confidence", "process", "location", "origin", "expression", "env"),
)
USAGE_COLUMNS = ("process_kind", "process_schema", "process_name", "access", *NAME_COLUMNS, "location", "standing")
_OBJECTS_AT_ONCE = 25  # more would no longer fit the processor's cache, and be slower
_names = attrgetter(*NAME_COLUMNS)


class Mapping(NamedTuple):
    """A flow between stored columns, with the row set of a filter folded away."""

    source: Node
    target: Node
    edge: Edge
    process: Node | None
    manual: bool

    def row(self) -> dict[str, str]:
        stated = from_json(self.edge.steps)[0] if self.manual and self.edge.steps else ""
        source, target, edge, process, manual = self
        how = edge.type, edge.confidence, process_name(process) if process else stated, edge.location
        about = "manual" if manual else "harvested", edge.expression, target.env or source.env
        return dict(zip(MAPPING_COLUMNS, _names(source) + _names(target) + how + about, strict=True))


def mappings(snapshot: Snapshot, scripts: bool = True) -> Iterator[dict[str, str]]:
    """A filter that decides all of a target's rows is one row, with no target column."""
    for objects in chunks(ordered_objects(snapshot), _OBJECTS_AT_ONCE):
        found = flows_into(snapshot, objects)
        left_out = set() if scripts else one_off_scripts(snapshot, {flow.edge.process for flow in found})
        yield from (flow.row() for flow in found if flow.edge.process not in left_out)


def flows_into(snapshot: Snapshot, objects: list[int]) -> list[Mapping]:
    """The mappings into these objects and their columns, in the order of their names."""
    query = f"SELECT node FROM claims WHERE (kind = '{ROWSET}' OR column_name NOT LIKE '') AND"
    targets = {*objects, *(row[0] for row in snapshot.fetch(query, "parent", objects))}
    edges = [pair for pair in snapshot.edges(FLOWS, "target", targets) if pair[0].confidence != IMPLIED]
    nodes = snapshot.nodes({key for edge, _ in edges for key in (edge.source, edge.target, edge.process)})
    edges = [(edge, manual) for edge, manual in edges if edge.source in nodes and edge.target in nodes]
    decided: dict[int, list[Node]] = defaultdict(list)
    for edge, _ in edges:
        if edge.type == FILTER and nodes[edge.source].kind == ROWSET:
            decided[edge.source].append(nodes[edge.target])
    found: dict[tuple[int, int, str, int, bool], Mapping] = {}
    for edge, manual in sorted(edges, reverse=True):
        if (source := nodes[edge.source]).column or manual:
            ends = decided.get(edge.target) or [nodes[edge.target]]
            for target in [node for node in ends if not node.column] or ends:
                key = edge.source, target.id, edge.type, edge.process, manual
                found[key] = Mapping(source, target, edge, nodes.get(edge.process), manual)
    order = _order(nodes)
    return [found[key] for key in sorted(found, key=lambda key: (order[key[1]], order[key[0]], key[2:]))]


def usage(snapshot: Snapshot, scripts: bool = True) -> Iterator[dict[str, str]]:
    for objects in chunks(ordered_objects(snapshot), _OBJECTS_AT_ONCE):
        left_out = set() if scripts else one_off_scripts(snapshot, objects)
        edges = [edge for edge, _ in snapshot.edges(USES, "source", set(objects) - left_out)]
        nodes = snapshot.nodes({key for edge in edges for key in (edge.source, edge.target)})
        edges = [edge for edge in edges if edge.target in nodes]
        standing = standings(snapshot, {edge.source for edge in edges})
        order = _order(nodes)
        for edge in sorted(edges, key=lambda e: (order[e.source], e.type, order[e.target], e.location)):
            process = nodes[edge.source]
            use = process.kind, process.schema, process.object, edge.type, *_names(nodes[edge.target]), edge.location
            yield dict(zip(USAGE_COLUMNS, (*use, standing[process.id]), strict=True))


def _order(nodes: dict[int, Node]) -> dict[int, int]:
    """The position of each node in the order of their names."""
    return {node.id: at for at, node in enumerate(sorted(nodes.values(), key=attrgetter("path", "kind")))}


def ordered_objects(snapshot: Snapshot) -> list[int]:
    """The id of every object, in the order of their names."""
    query = f"SELECT node FROM claims WHERE column_name LIKE '' AND kind NOT IN ('{PLACE}', '{ROWSET}') AND"
    parts = chunks({row[0] for row in snapshot.select(query)})
    named = [(node.path, node.kind, key) for part in parts for key, node in snapshot.nodes(part).items()]
    return [key for _, _, key in sorted(named)]


def process_name(process: Node) -> str:
    return f"{process.schema}.{process.object}" if process.schema else process.object
