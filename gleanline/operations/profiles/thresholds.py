"""Tests profiles against the limits in the settings, and says what lies downstream of one that is broken."""

from typing import NamedTuple

from gleanline.identity import column_id
from gleanline.operations.profiles.history import Profile, latest
from gleanline.operations.profiles.limits import applies, breach
from gleanline.operations.profiles.limits import figure_of as figure_of
from gleanline.operations.profiles.model import DEPENDENCY, INCLUSION, KEY, known_profile
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.repository.traversal import trace
from gleanline.repository.withholding import harvested_tables
from gleanline.settings.operations import Threshold


class Verdict(NamedTuple):
    passed: bool
    said: str
    value: float | None = None
    downstream: list[Node] = []


def judge(snapshot: Snapshot, check: Threshold, found: list[Profile]) -> Verdict:
    """A limit that could not be tested has not been met."""
    profile, figure = known_profile(check.profile), figure_of(check)
    subject, columns = f"{figure} of {', '.join(check.columns)}", [name.casefold() for name in check.columns]
    verdicts = []
    for table, _, result in latest(found):
        if not applies(check, result):
            continue
        value = result.row().get(figure)
        if not isinstance(value, int | float):
            why = "it would show sensitive values" if result.contents is None else "there is no number to test"
            verdicts.append(Verdict(False, f"{subject} in {table} is unknown: {why}."))
        elif limit := breach(value, check.min, check.max):
            nodes = [column_id(node.id, name) for node in harvested_tables(snapshot, table) for name in columns]
            said = f"{subject} in {table} is {value:.10g}, {limit}."
            verdicts.append(Verdict(False, said, value, downstream(snapshot, nodes)))
        else:
            verdicts.append(Verdict(True, f"{subject} in {table} is {value:.10g}.", value))
    hint = " List it under keys, dependencies or inclusions." if profile in (KEY, DEPENDENCY, INCLUSION) else ""
    unmeasured = Verdict(False, f"{profile} of {', '.join(check.columns)} was not measured.{hint}")
    return min(verdicts, key=lambda verdict: verdict.passed, default=unmeasured)


def downstream(snapshot: Snapshot, ids: list[int]) -> list[Node]:
    """The objects that depend on these nodes."""
    starts = snapshot.nodes(ids).values()
    reached = {key for node in starts for key in trace(snapshot, node, "impact").objects()}
    own = {node.parent if node.column else node.id for node in starts}
    return sorted(snapshot.nodes(reached - own).values(), key=lambda node: (node.kind, node.path))
