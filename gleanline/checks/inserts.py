"""Inserts that no longer suit their table: a required column left out, or columns that have changed places."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gleanline.checks.change import Change, by_parent
from gleanline.checks.code import code_of
from gleanline.checks.findings import BREAKING, WARNING, Finding, label, titled
from gleanline.checks.locations import split_location
from gleanline.records import DECLARED, VALUE, Edge
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.vocabulary import FILLED_BY_TABLE
from gleanline.sql import ir


class Insert(NamedTuple):
    process: Node
    location: str
    columns: set[str] | None  # in lower case; None where they are matched by position
    certain: bool = True  # whether it is known to insert, and not only to update


def required_columns(change: Change) -> Iterator[Finding]:
    fresh = {
        new.id: new for new in change.added.values() if new.parent in change.old and new.parent not in change.added
    }
    fresh |= {new.id: new for old, new in change.kept if not _required(old)}
    abandoned = defaultdict(set)  # by column, the processes that no longer write it
    for edge in change.lost:
        if edge.type == "writes":
            abandoned[edge.target].add(edge.source)
    columns = [node for node in (change.after.nodes(abandoned) | fresh).values() if _required(node)]
    for table, required in by_parent(columns).items():
        inserts = _inserts(change.after, change.after.node(table))
        for column in required:
            said = f"{label(column)} is NOT NULL with no default"
            for insert in inserts:
                concerned = column.id in fresh or insert.process.id in abandoned[column.id]
                if concerned and insert.columns is not None and column.column.casefold() not in insert.columns:
                    how = "inserts rows" if insert.certain else "may insert rows"
                    message = f"{said}, but {titled(insert.process)} {how} without it"
                    severity = BREAKING if insert.certain else WARNING
                    yield Finding(severity, "not-null", message, insert.process, insert.location, column)
            if column.id in change.added and not inserts:
                yield Finding(WARNING, "not-null", f"{said}, and no known writer fills it", column, cause=column)
            elif column.id in fresh:
                yield from _nullable_sources(change.after, column)


def column_orders(change: Change) -> Iterator[Finding]:
    moved = [(old, new) for old, new in change.kept if new.column and new.kind == "table" and _is_writable(new)]
    for table in {new.parent for old, new in moved if old.attributes.get("position") != new.attributes.get("position")}:
        was, now = (_writable(side, table) for side in (change.before, change.after))
        if len(was) == len(now) and any(name in was and was[at] != name for at, name in enumerate(now)):
            node = change.after.node(table)
            for insert in _inserts(change.after, node):
                if insert.columns is None and not {insert.process.id} & (change.rewritten.keys() | change.added.keys()):
                    message = (
                        f"the columns of {label(node)} change order, but {titled(insert.process)} inserts by position"
                    )
                    yield Finding(BREAKING, "column-order", message, insert.process, insert.location, node)
    yield from _crossed_flows(change)


def _crossed_flows(change: Change) -> Iterator[Finding]:
    """An unchanged process whose columns now take each other's sources, because what it reads was reordered."""
    lost: dict[int, list[Edge]] = defaultdict(list)
    gained: dict[int, list[Edge]] = defaultdict(list)
    for edges, grouped in ((change.lost, lost), (change.gained, gained)):
        for edge in edges:
            if edge.type == VALUE and edge.process not in change.rewritten:
                grouped[edge.process].append(edge)
    for process in lost.keys() & gained.keys():
        was, now = ({edge[:2] for edge in side[process]} for side in (lost, gained))
        formerly = dict(was - now)
        crossed = sorted((source, formerly[source], target) for source, target in now - was if source in formerly)
        victim = change.node(process)
        if not (crossed and victim):
            continue
        route = change.route_from(_reordered(change), process)
        nodes = change.after.nodes(crossed[0])
        if route and len(nodes) == len(set(crossed[0])):
            source, old, new = (label(nodes[key]) for key in crossed[0])
            message = (
                f"the columns of {label(route[0])} change order, but {titled(victim)} matches them by position: "
                f"{source} now goes to {new} instead of {old}"
            )
            flows = change.after.edges((VALUE,), "target", [crossed[0][2]])
            location = min(edge.location for edge, _ in flows if edge.process == process)
            moves = {end for flow in crossed for end in flow[1:]}
            yield Finding(BREAKING, "column-order", message, victim, location, route[0], "", route, moves)


def _reordered(change: Change) -> set[int]:
    """The objects whose columns have moved, and the procedures whose result columns have."""
    shifted = {
        new.parent for old, new in change.kept if old.attributes.get("position") != new.attributes.get("position")
    }
    procedures = (key for key in change.rewritten if change.new[key].kind == "procedure")
    return shifted | {key for key in procedures if _result_names(change.old[key]) != _result_names(change.new[key])}


def _result_names(procedure: Node) -> list[list[object]]:
    results = [found.query for found in _statements(code_of(procedure)) if isinstance(found, ir.Result)]
    selects = [query.parts[0] if isinstance(query, ir.SetOperation) else query for query in results]
    return [
        [item.name.casefold() or item.expr.values if isinstance(item, ir.Item) else "*" for item in select.items]
        for select in selects
        if isinstance(select, ir.Select)
    ]


def _is_writable(column: Node) -> bool:
    attributes = column.attributes
    generated = attributes.get("filled") == "identity" or "formula" in attributes or "hidden" in attributes
    return column.kind == "table" and column.rank == DECLARED and bool(column.column) and not generated


def _required(column: Node) -> bool:
    attributes = column.attributes
    automatic = attributes.get("filled") in FILLED_BY_TABLE or attributes.get("type") in ("rowversion", "timestamp")
    return _is_writable(column) and attributes.get("nullable") == "no" and not automatic


def _writable(snapshot: Snapshot, table: int) -> list[str]:
    return [
        node.column.casefold() for node in by_parent(snapshot.children([table]).values())[table] if _is_writable(node)
    ]


def _nullable_sources(snapshot: Snapshot, column: Node) -> Iterator[Finding]:
    copies = {edge.source: edge for edge, _ in snapshot.edges((VALUE,), "target", [column.id]) if not edge.expression}
    for source in snapshot.nodes(copies).values():
        if source.attributes.get("nullable") == "yes":
            message = f"{label(column)} is now NOT NULL, but is copied from {label(source)}, which allows NULL"
            location = copies[source.id].location
            yield Finding(WARNING, "not-null", message, column, location, column, "", [source, column], detail=message)


def _inserts(snapshot: Snapshot, table: Node) -> list[Insert]:
    """Edges say who writes a table. Whether that is an insert, and of which columns, is read from the code."""
    columns = snapshot.children([table.id])
    writers = {edge.source: edge.location for edge, _ in snapshot.edges(("writes",), "target", [table.id])}
    written, destinations = defaultdict(set), set()
    for edge, _ in snapshot.edges(("writes", "expects"), "target", columns):
        if edge.type == "writes":
            written[edge.source].add(columns[edge.target].column.casefold())
        elif "writes" in edge.steps:
            destinations.add(edge.source)
    inserts = []
    for process in snapshot.nodes(writers).values():
        location = writers[process.id]
        own = [found for found in _statements(code_of(process)) if isinstance(found, ir.Modify)]
        named = [found for found in own if _names(found.target, table)]
        for found in named:
            if found.verb == "insert":
                listed = {name.casefold() for name in found.columns} or None
                inserts.append(Insert(process, _line_of(process, found.line) or location, listed))
        aliased = not named and any(found.verb == "update" and not found.target[2] for found in own)
        if process.id in destinations or (written[process.id] and not named and not aliased and process.id != table.id):
            inserts.append(Insert(process, location, written[process.id], process.id in destinations))
    return inserts


def _names(target: ir.Name, table: Node) -> bool:
    return target[3].casefold() == table.object.casefold() and target[2].casefold() in ("", table.schema.casefold())


def _line_of(process: Node, line: int) -> str:
    file, first = split_location(process.location)
    return f"{file}:{first + line - 1}" if first and "definition" in process.attributes else ""


@lru_cache(maxsize=256)
def _statements(code: str) -> list[ir.Statement]:
    from gleanline.sql.notes import walk
    from gleanline.sql.script import compile_script

    script = compile_script(code)
    bodies = [found.module.body for found in script.definitions if found.module]
    return [statement for body in (script.statements, *bodies) for statement in walk(body)]
