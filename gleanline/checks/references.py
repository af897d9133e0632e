"""References that lead nowhere: the linker's gaps that mean a failure, and objects that are declared nowhere."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from gleanline.checks.change import Change
from gleanline.checks.code import code_of, mentions
from gleanline.checks.findings import BREAKING, INFO, WARNING, Finding, Severity, name_key, titled
from gleanline.checks.removals import fate
from gleanline.identity import family
from gleanline.records import DECLARED, INFERRED, GapRecord
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.vocabulary import USES

_MISSING = """unknown-column unknown-name unknown-mdx-name unknown-field unknown-binding broken-column missing-dataset
    missing-connection missing-definition missing-file missing-include missing-report""".split()
_UNREADABLE = (
    "sql-unparsed expression-unparsed unreadable-dax unreadable-expression unreadable-m unreadable-mdx".split()
)
_OLD_CATALOG = "sysobjects syscolumns sysindexes systypes sysusers sysdatabases syscomments sysprocesses".split()
# Code that renames tables, or asks whether one is there, knows of more than the definitions do.
_MAKES_OBJECTS = re.compile(r"\b(?:sp_rename|OBJECT_ID)\b", re.IGNORECASE)
CONFLICT = "conflicting-definition"  # the gap of a definition that lost to another, which hides nothing
FAILURES: dict[str, tuple[str, Severity]] = {
    **dict.fromkeys(_MISSING, ("missing", BREAKING)),
    **dict.fromkeys([*_UNREADABLE, "link-failed"], ("unreadable", BREAKING)),
    **dict.fromkeys(("unknown-parameter", "missing-parameter"), ("parameters", BREAKING)),
    "column-count-mismatch": ("column-count", BREAKING),
    "stale-metadata": ("metadata", WARNING),
}


def standing_references(snapshot: Snapshot, nodes: dict[int, Node]) -> Iterator[Finding]:
    for gap in snapshot.gaps():
        if gap.code in FAILURES and gap.node in nodes:
            yield _from_gap(gap, nodes[gap.node])
    yield from _undeclared(snapshot, nodes.values())


def new_references(change: Change) -> Iterator[Finding]:
    nodes = change.after.nodes(gap.node for gap in change.new_gaps)
    had, has = (Counter(gap[:2] for gap in side.gaps(nodes)) for side in (change.before, change.after))
    for gap in change.new_gaps:
        quotes_code = gap.code in _UNREADABLE or gap.code not in FAILURES  # so its reason follows the layout
        if gap.node not in nodes or (quotes_code and has[gap[:2]] <= had[gap[:2]]):
            continue
        if gap.code in FAILURES:
            yield _explained(change, gap, nodes[gap.node])
        elif gap.code != CONFLICT and (gap.node in change.rewritten or gap.node in change.added):
            message = f"{titled(nodes[gap.node])} is not fully traced: {gap.reason}"
            yield Finding(INFO, "uncertain", message, nodes[gap.node], gap.location, detail=gap.code)
    known = set(map(name_key, change.old.values())) | set(_new_names(change))
    yield from _undeclared(change.after, [node for node in change.new.values() if name_key(node) not in known])


def _new_names(change: Change) -> Iterator[tuple[str, ...]]:
    """The objects that a migration renames. No definition declares them under these names."""
    for key, new_name in change.struck.items():
        if new_name and (old := change.old.get(key)) and not old.column:
            schema, _, name = new_name.rpartition(".")
            yield family(old.kind), (schema or old.schema).casefold(), name.casefold(), ""


def _from_gap(gap: GapRecord, process: Node) -> Finding:
    rule, severity = FAILURES[gap.code]
    subject = titled(process)
    message = gap.reason if gap.reason.startswith(f"the {subject} ") else f"{subject}: {gap.reason}"
    return Finding(severity, rule, message, process, gap.location, detail=gap.reason)


def _explained(change: Change, gap: GapRecord, process: Node) -> Finding:
    """The cause is what the reason names, or else the nearest thing that the process uses and that has changed."""
    finding = _from_gap(gap, process)
    if finding.rule == "unreadable":
        return finding
    named = [node for node in change.removed.values() if mentions(gap.reason, node.column or node.object)]
    if named and finding.rule in ("missing", "metadata"):
        finding.route = change.route_from([node.id for node in named], gap.node)
        if finding.route or gap.node not in change.rewritten:
            cause = finding.cause = finding.route[0] if finding.route else named[0]
            finding.message = f"{titled(cause)} is {fate(change, cause)}, but {titled(process)} still needs it"
            finding.rule, finding.detail = "removed", ""
            return finding
    edited = change.rewritten.keys() | change.reshaped | change.removed.keys()
    blamed = {key for key in edited if key in change.new and mentions(gap.reason, change.new[key].object)}
    finding.route = change.route_from(blamed, gap.node)
    if not finding.route and gap.node not in change.rewritten:
        finding.route = change.route_from(edited, gap.node)
    finding.cause = finding.route[0] if finding.route else finding.victim
    return finding


def _undeclared(snapshot: Snapshot, nodes: Iterable[Node]) -> Iterator[Finding]:
    """Nothing is said of a database whose tables were not harvested. One that was only in part gives warnings."""
    missing = {node.id: node for node in nodes if _is_absent(node)}
    objects = snapshot.children({node.place for node in missing.values()}).values()
    harvested = {node.place for node in objects if node.rank == DECLARED and node.kind == "table"}
    declared = Counter(node.place for node in objects if node.rank == DECLARED)
    absent = Counter(node.place for node in objects if _is_absent(node))
    edges = sorted(edge for edge, _ in snapshot.edges(USES, "target", missing))
    processes = snapshot.nodes(edge.source for edge in edges)
    for edge in {edge[:2]: edge for edge in edges}.values():
        node, process = missing[edge.target], processes[edge.source]
        if node.place in harvested:
            complete = absent[node.place] <= max(1, declared[node.place] // 10)
            severity = BREAKING if complete and not _MAKES_OBJECTS.search(code_of(process)) else WARNING
            message = f"{titled(process)} {edge.type} {titled(node)}, which does not exist in the harvested definitions"
            yield Finding(severity, "missing", message, process, edge.location, node, edge.location)


def _is_absent(node: Node) -> bool:
    built_in = node.schema.casefold() in ("sys", "information_schema") or node.object.casefold() in _OLD_CATALOG
    return node.rank == INFERRED and not node.column and family(node.kind) == "sql" and not built_in
