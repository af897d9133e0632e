"""Turns people's records into ordinary claims and edges, on the nodes that they mean at one revision."""

from collections import defaultdict

import sqlalchemy as sa

from gleanline.records import (
    EXACT,
    FILTER,
    IMPLIED,
    INFERRED,
    MANUAL,
    MARKS,
    NOTED,
    PEOPLE,
    PLACE,
    REJECTS,
    REMEMBERED,
    ROWSET,
    Claim,
    Edge,
    GapRecord,
    Records,
    to_json,
)
from gleanline.repository.addresses import Address, Binder, Bound
from gleanline.repository.entries import ANNOTATION, LINK, OBJECT, REJECTION, Entry, addresses_of, read_entries
from gleanline.repository.moves import note_object_moves, note_place_moves
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.versions import replace_records
from gleanline.repository.vocabulary import FLOWS, PLUMBING, listed
from gleanline.repository.withholding import withhold


def project(connection: sa.Connection, revision: int) -> None:
    """Call this once a revision has been added, in its transaction."""
    snapshot = Snapshot(connection, revision)
    entries = read_entries(snapshot)
    bound = _bind(Snapshot(connection, max(1, revision - 1)), snapshot, entries) if entries else {}
    replace_records(connection, revision, _Projection(snapshot, entries, bound).records())
    withhold(snapshot)


def _bind(before: Snapshot, now: Snapshot, entries: list[Entry]) -> dict[Address, list[Bound]]:
    note_place_moves(before, now)
    bound = Binder(now).bind(addresses_of(entries))
    lost = [address for address, found in bound.items() if not found[0].harvested and address.status != "manual"]
    if lost and note_object_moves(before, now, lost):
        bound |= Binder(now).bind(lost)
    return bound


class _Projection:
    def __init__(self, snapshot: Snapshot, entries: list[Entry], bound: dict[Address, list[Bound]]) -> None:
        self._snapshot, self._entries, self._bound = snapshot, entries, bound
        self._claims: dict[int, Claim] = {}
        self._gaps: list[GapRecord] = []

    def records(self) -> dict[int, Records]:
        self._keep_alive()
        notes, plumbing = self._annotations()
        return {  # sorted, since an index is filled fastest in its own order
            PEOPLE: Records(
                sorted([*self._claims.values(), *notes]), sorted(self._links()), self._gaps + self._splits()
            ),
            MARKS: Records(plumbing, self._rejections(), []),
        }

    def _of_type(self, kind: str) -> list[Entry]:
        return [entry for entry in self._entries if entry.type == kind]

    def _keep_alive(self) -> None:
        """Claim the nodes that no harvest does: people's own, and the orphans."""
        own = {self._bound[entry.subject][0].node for entry in self._of_type(OBJECT)}
        # In the order of the records, so that the first spelling of a name is the one that is kept.
        absent = [found[0] for found in self._bound.values() if not found[0].harvested]
        wholes: dict[Address, int] = {}
        for node, address, _ in absent:
            rank = MANUAL if address.status == "manual" or node in own else REMEMBERED
            self._claim(_claim(address, rank))
            wholes[address.whole] = min(rank, wholes.get(address.whole, rank))
        above = {key for address in wholes for key in (address.node, address.site.place)}
        query = f"SELECT node FROM claims WHERE rank <= {INFERRED} AND"
        harvested = {row[0] for row in self._snapshot.fetch(query, "node", above)}
        for address, rank in wholes.items():
            site = address.site
            if address.node not in harvested:
                self._claim(_claim(address, rank))
            if site.place not in harvested:
                self._claim(_claim(Address(site, PLACE, "", site.database), rank))

    def _claim(self, claim: Claim) -> None:
        if claim.node not in self._claims or claim.rank < self._claims[claim.node].rank:
            self._claims[claim.node] = claim

    def _annotations(self) -> tuple[list[Claim], list[Claim]]:
        """Those of ordinary nodes, and those of plumbing."""
        said: dict[int, dict[str, Entry]] = defaultdict(dict)
        addresses = {}
        for entry in self._of_type(ANNOTATION):
            for node, address, _ in self._bound[entry.subject]:
                if (earlier := said[node].get(entry.name)) and earlier.value != entry.value:
                    reason = (
                        f"its {entry.name} was also given as {earlier.value!r}, in a database now joined to its own"
                    )
                    self._gaps.append(GapRecord(node, "joined-records", reason, "Set the one that is right.", ""))
                said[node][entry.name], addresses[node] = entry, address
        harvested = self._snapshot.nodes(said.keys() - self._claims.keys())
        notes: tuple[list[Claim], list[Claim]] = [], []
        for node, entries in said.items():
            values = {name: entry.value for name, entry in entries.items()}
            signatures = {name: (entry.author, entry.made) for name, entry in entries.items()}
            claim = _claim(addresses[node], NOTED)._replace(attributes=to_json(values), location=to_json(signatures))
            if node in harvested:  # a task's parent is its package
                claim = claim._replace(parent=harvested[node].parent)
            notes[PLUMBING in listed(values.get("tags", "").casefold())].append(claim)
        return notes

    def _links(self) -> list[Edge]:
        edges, wholes = [], []
        for entry in self._of_type(LINK):
            steps = to_json([entry.details["process"]]) if "process" in entry.details else ""
            for source, target, via in entry.ends(self._bound):
                assert target
                if source.node != target.node:
                    how = EXACT, entry.details.get("sheet", ""), entry.value, 0, steps
                    edges.append(Edge(source.node, target.node, entry.name, via.node if via else 0, *how))
                    if entry.name in FLOWS and not (source.address.column and target.address.column):
                        wholes.append(edges[-1])
        return edges + self._implied(wholes)

    def _implied(self, flows: list[Edge]) -> list[Edge]:
        """Any column of a whole source can reach the target, and a whole target reaches all of its columns."""
        ends = {end for edge in flows for end in (edge.source, edge.target)}
        query = f"SELECT parent, node FROM claims WHERE column_name NOT LIKE '' AND rank <= {INFERRED} AND"
        own = [(claim.parent, claim.node) for claim in self._claims.values() if claim.column and claim.rank == MANUAL]
        columns = defaultdict(set)
        for parent, node in self._snapshot.fetch(query, "parent", ends) + own:
            columns[parent].add(node)
        implied = []
        for edge in flows:
            implied += [Edge(column, edge.target, edge.type, 0, IMPLIED) for column in columns[edge.source]]
            implied += [Edge(edge.target, column, edge.type, 0, IMPLIED) for column in columns[edge.target]]
        return implied

    def _rejections(self) -> list[Edge]:
        edges = []
        for entry in self._of_type(REJECTION):
            for source, target, _ in entry.ends(self._bound):
                assert target
                for end in (target.node, *deciding_rowsets(self._snapshot, source.node, target)):
                    edges.append(Edge(source.node, end, REJECTS, 0, expression=entry.value))
        return edges

    def _splits(self) -> list[GapRecord]:
        return [
            GapRecord(
                bound.node,
                "split-record",
                f"{address.site.database} is now several databases, and a person's record shows on each of them",
                "Make or remove the record again on one of them.",
                "",
            )
            for address, found in self._bound.items()
            for bound in found
            if len(found) > 1
        ]


def deciding_rowsets(snapshot: Snapshot, source: int, target: Bound) -> list[int]:
    """The row sets through which a filter column decides the rows of an object, or of one column and no other."""
    query = f"SELECT source, target FROM edges WHERE type = '{FILTER}' AND"
    reached = snapshot.nodes(end for _, end in snapshot.fetch(query, "source", [source])).values()
    rowsets = [node.id for node in reached if node.kind == ROWSET and node.parent == target.address.whole.node]
    if not target.address.column:
        return rowsets
    wider = {rowset for rowset, end in snapshot.fetch(query, "source", rowsets) if end != target.node}
    return [rowset for rowset in rowsets if rowset not in wider]


def _claim(address: Address, rank: int) -> Claim:
    site = address.site
    if address.kind == PLACE:
        about = {"system": site.system, "env": site.env, "servers": [site.server] if site.server else []}
        attributes = to_json(about | {"spellings": site.spellings})
        return Claim(site.place, rank, PLACE, site.place, "", site.database, attributes=attributes)
    parent = address.whole.node if address.column else site.place
    return Claim(address.node, rank, address.kind, site.place, address.schema, address.object, address.column, parent)
