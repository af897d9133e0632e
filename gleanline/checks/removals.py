"""Dropped and renamed things, and what still uses them."""

from collections import defaultdict
from collections.abc import Iterator

from gleanline.checks.change import Change, by_parent
from gleanline.checks.code import code_of, mentions, words
from gleanline.checks.findings import BREAKING, INFO, WARNING, Finding, label, name_key, titled
from gleanline.checks.locations import split_location
from gleanline.records import DECLARED, Edge
from gleanline.repository.snapshot import Node
from gleanline.repository.vocabulary import FLOWS, STORED_KINDS, USES

_OFFERED = {*STORED_KINDS, "procedure", "synonym", "package", "job"}  # the rest are parts of something else


def removals(change: Change) -> Iterator[Finding]:
    gone = change.before.contents(change.struck)
    dangling = defaultdict(set)
    for node in change.new.values():
        if node.rank != DECLARED and node.id not in change.old:
            dangling[name_key(node)].add(node.id)
    for node in change.removed.values():
        if node.kind == "file" and not node.column:  # only a tool's description of it is gone
            continue
        ends = change.before.contents([node.id]) | dangling[name_key(node)]
        uses = [edge for edge, _ in change.after.edges(USES, "target", ends) if edge.source not in gone]
        said = f"{titled(node)} is {fate(change, node)}"
        found = [*_users(change, node, uses, said), *_linked(change, node, ends, said)]
        if node.column:
            found += _rebound(change, node, {edge.source for edge in uses} | gone, said)
        if node.kind == "table" and (node.attributes.get("key") or not node.column):
            found += _referring(node, [key for key in change.foreign_keys if key.id not in gone], said)
        yield from found
        if not found and node.kind in _OFFERED and name_key(node) not in change.added_names:
            yield Finding(INFO, "unused", f"{said}, and nothing is known to use it", node, cause=node)


def fate(change: Change, node: Node) -> str:
    """A new column in the same position, or a new object in the same file or with the same columns, is a rename."""
    successors = [change.struck[node.id]] if change.struck.get(node.id) else []
    peers = [new for new in change.added.values() if new.kind == node.kind and new.parent == node.parent]
    if node.column:
        same = [(node.attributes.get(key), key) for key in ("position", "type")]
        successors += [new.column for new in peers if all(new.attributes.get(key) == was for was, key in same)]
    elif peers:
        had = [column.column for column in by_parent(change.old.values())[node.id]]
        members, file = by_parent(change.new.values()), split_location(node.location)[0]
        successors += [
            label(new)
            for new in peers
            if split_location(new.location)[0] == file or (had and had == [column.column for column in members[new.id]])
        ]
    return f"renamed to {successors[0]}" if len(set(successors)) == 1 else "dropped"


def _users(change: Change, node: Node, uses: list[Edge], said: str) -> Iterator[Finding]:
    first = {edge.source: edge for edge in sorted(uses, key=lambda edge: (edge.type, edge.location), reverse=True)}
    for process in change.after.nodes(first).values():
        edge = first[process.id]
        # A script that comes with the change is likely to be its migration, which runs before the drop.
        migrates = process.kind == "script" and process.id in change.added
        message = f"{said}, but {titled(process)} still {edge.type} it"
        yield Finding(WARNING if migrates else BREAKING, "removed", message, process, edge.location, node)


def _linked(change: Change, node: Node, ends: set[int], said: str) -> Iterator[Finding]:
    drawn = {edge.target for edge, manual in change.after.edges(FLOWS, "source", ends) if manual} - ends
    for target in change.after.nodes(drawn).values():
        yield Finding(BREAKING, "removed", f"{said}, but a person linked it to {titled(target)}", target, cause=node)


def _referring(node: Node, keys: list[Node], said: str) -> Iterator[Finding]:
    for key in keys:
        written = f".{key.attributes['references']}.".casefold()
        names = label(node), label(node).removeprefix("dbo.")
        if key.place == node.place and written.startswith(tuple(f".{name}.".casefold() for name in names)):
            yield Finding(
                BREAKING, "removed", f"{said}, but the foreign key of {label(key)} refers to it", key, cause=node
            )


def _rebound(change: Change, node: Node, settled: set[int], said: str) -> Iterator[Finding]:
    """Unchanged code that names the column without its table, and is now taken to mean another table's."""
    earlier = {edge.source: edge for edge, _ in change.before.edges(USES, "target", [node.id])}
    suspects = earlier.keys() - settled - change.rewritten.keys()
    taken = [edge for edge in change.gained if edge.type == "reads" and edge.source in suspects]
    nodes = change.after.nodes(end for edge in taken for end in edge[:2])
    for edge in taken:
        process, other = nodes[edge.source], nodes.get(edge.target)
        if other and other.column.casefold() == node.column.casefold() and other.id not in change.removed:
            if mentions(" ".join(words(code_of(process))), node.column):
                message = f"{said}, but {titled(process)} still names it, which can now only mean {label(other)}"
                severity = WARNING if other.id in change.added else BREAKING
                yield Finding(severity, "removed", message, process, earlier[process.id].location, node)
