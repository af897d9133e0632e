"""What differs between two scans, or between two environments."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from gleanline.curation.meaning import relationships
from gleanline.errors import UsageError, suggest
from gleanline.identity import family
from gleanline.records import PEOPLE, PLACE, ROWSET
from gleanline.repository.exports import Mapping as Flow
from gleanline.repository.exports import flows_into, process_name
from gleanline.repository.snapshot import Node, Snapshot, type_condition
from gleanline.repository.store import chunks
from gleanline.repository.vocabulary import FLOWS

# These differ without anything having changed that a person would call a change.
_INCIDENTAL = frozenset({"position", "live"})
_WHOLE = ("object", "column")
Identity = Callable[[Node], Hashable]


class Change(NamedTuple):
    """`aspect` is `object`, `column`, `flow`, `expression`, `kind`, `status`, or an attribute such as `type`."""

    change: str  # `added`, `removed` or `changed`
    aspect: str
    node: Node  # of a flow, its target
    before: str = ""
    after: str = ""
    source: Node | None = None  # of a flow
    manual: bool = False  # whether it is a person's record

    def row(self) -> dict[str, str]:
        return {
            "change": self.change,
            "aspect": self.aspect,
            **self.node.row(),
            "source": self.source.full_name if self.source else "",
            "before": self.before,
            "after": self.after,
            "origin": "manual" if self.manual else "harvested",
        }


def diff(before: Snapshot, after: Snapshot) -> list[Change]:
    """Only the objects that a revision in between touched are compared."""
    low, high = sorted((before.revision, after.revision))
    between = f"((born > {low} AND born <= {high}) OR (died > {low} AND died <= {high}))"
    run = after.connection.exec_driver_sql
    touched = set(run(f"SELECT node FROM claims WHERE {between}").scalars())
    touched.update(run(f"SELECT target FROM edges WHERE {type_condition((*FLOWS, 'rejects'))} AND {between}").scalars())
    ties = type_condition({*relationships(before), *relationships(after)})
    touched.update(run(f"SELECT source FROM edges WHERE owner = {PEOPLE} AND {ties} AND {between}").scalars())
    objects = {
        node.parent if node.column or node.kind == ROWSET else node.id
        for snapshot in (before, after)
        for part in chunks(touched, 50_000)
        for node in snapshot.nodes(part).values()
        if node.kind != PLACE or node.annotated
    }
    return _ordered(change for part in chunks(objects, 500) for change in compare(before, part, after, part))


def diff_environments(snapshot: Snapshot, first: str, second: str) -> list[Change]:
    """Objects match by database, schema and name. Servers are expected to differ."""
    known = {place.env for place in snapshot.places.values()} - {""}
    sides = []
    for env in (first, second):
        places = [place.id for place in snapshot.places.values() if place.env.casefold() == env.casefold()]
        if not places:
            hint = suggest(env, known) or f" The environments are: {', '.join(sorted(known)) or 'none'}."
            raise UsageError(f"{env} is neither a scan, a date nor an environment.{hint}")
        rows = snapshot.fetch("SELECT node FROM claims WHERE column_name LIKE '' AND", "place", places)
        objects = defaultdict(list)
        for node in snapshot.nodes(row[0] for row in rows).values():
            if node.kind not in (PLACE, ROWSET):
                objects[node.object.casefold()].append(node.id)
        sides.append(objects)
    tools = {key for key, place in snapshot.places.items() if place.attributes.get("system") == "tool"}

    def identity(node: Node) -> Hashable:
        database = "" if node.place in tools else node.database  # each environment has a folder of its own
        return family(node.kind), *(part.casefold() for part in (database, node.schema, node.object, node.column))

    changes: list[Change] = []
    for names in chunks(sides[0].keys() | sides[1].keys(), 500):
        old, new = ([key for name in names for key in side.get(name, ())] for side in sides)
        changes += compare(snapshot, old, snapshot, new, identity)
    return _ordered(changes)


def compare(
    before: Snapshot, old: list[int], after: Snapshot, new: list[int], identity: Identity = lambda node: node.id
) -> Iterator[Change]:
    """Compare objects, with their columns and the flows into them."""
    earlier, later = _members(before, old, identity), _members(after, new, identity)
    for key in earlier.keys() | later.keys():
        yield from _node_changes(earlier.get(key), later.get(key))
    yield from _tie_changes(before, earlier, after, later, identity)
    yield from _flow_changes(_flows(before, old, identity), _flows(after, new, identity))


def _flow_changes(had: dict[Hashable, list[Flow]], has: dict[Hashable, list[Flow]]) -> Iterator[Change]:
    for key in had.keys() | has.keys():
        flow = (has.get(key) or had[key])[0]
        was, now = (_expressions(side.get(key, ())) for side in (had, has))
        if key not in had:
            yield Change("added", "flow", flow.target, "", _described(flow, now), flow.source, flow.manual)
        elif key not in has:
            yield Change("removed", "flow", flow.target, _described(flow, was), "", flow.source, flow.manual)
        elif was != now:
            yield Change("changed", "expression", flow.target, was, now, flow.source, flow.manual)


def _described(flow: Flow, expressions: str) -> str:
    by = f" by {process_name(flow.process)}" if flow.process else ""
    return f"{flow.edge.type} flow{by}: {expressions}" if expressions else f"{flow.edge.type} flow{by}"


def _tie_changes(
    before: Snapshot, earlier: dict[Hashable, Node], after: Snapshot, later: dict[Hashable, Node], identity: Identity
) -> Iterator[Change]:
    sides = []
    for snapshot, members in ((before, earlier), (after, later)):
        edges = [e for e, _ in snapshot.edges(relationships(snapshot), "source", [n.id for n in members.values()])]
        nodes = snapshot.nodes(key for edge in edges for key in edge[:2])
        sides.append({(identity(nodes[e.source]), e.type, nodes[e.target].full_name): nodes[e.source] for e in edges})
    had, has = sides
    yield from (Change("removed", key[1], had[key], before=key[2], manual=True) for key in had.keys() - has.keys())
    yield from (Change("added", key[1], has[key], after=key[2], manual=True) for key in has.keys() - had.keys())


def _members(snapshot: Snapshot, objects: list[int], identity: Identity) -> dict[Hashable, Node]:
    columns = [node for node in snapshot.children(objects).values() if node.column]
    return {identity(node): node for node in (*snapshot.nodes(objects).values(), *columns)}


def _flows(snapshot: Snapshot, objects: list[int], identity: Identity) -> dict[Hashable, list[Flow]]:
    found: dict[Hashable, list[Flow]] = defaultdict(list)
    for flow in flows_into(snapshot, objects):
        found[identity(flow.source), identity(flow.target), flow.edge.type, flow.manual].append(flow)
    return dict(found)


def _expressions(flows: Iterable[Flow]) -> str:
    return " | ".join(sorted({flow.edge.expression for flow in flows} - {""}))


def _node_changes(old: Node | None, new: Node | None) -> Iterator[Change]:
    node = new or old
    assert node
    yield from _differing(node, old.annotations if old else {}, new.annotations if new else {}, manual=True)
    old, new = (side if side and side.status != "orphan" else None for side in (old, new))
    aspect = "column" if node.column else "object"
    if old and new:
        own = [{"status": side.status} | ({} if node.column else {"kind": side.kind}) for side in (old, new)]
        yield from _differing(node, old.attributes | own[0], new.attributes | own[1], manual=False)
    elif old:
        yield Change("removed", aspect, old, before=str(old.attributes.get("type", "")), manual=old.status == "manual")
    elif new:
        yield Change("added", aspect, new, after=str(new.attributes.get("type", "")), manual=new.status == "manual")


def _differing(node: Node, old: Mapping[str, Any], new: Mapping[str, Any], manual: bool) -> Iterator[Change]:
    for key in old.keys() | new.keys():
        if old.get(key) != new.get(key) and (manual or key not in _INCIDENTAL):
            change = "added" if key not in old else "removed" if key not in new else "changed"
            yield Change(change, key, node, str(old.get(key, "")), str(new.get(key, "")), manual=manual)


def _ordered(changes: Iterable[Change]) -> list[Change]:
    return sorted(
        changes,
        key=lambda c: (
            c.node.path,
            c.source.path if c.source else (),
            c.aspect not in _WHOLE,
            c.aspect,
            c.change,
            c.manual,
        ),
    )
