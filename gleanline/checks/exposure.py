"""Sensitive data that reaches a file or a report above the level allowed there."""

from collections.abc import Iterator

from gleanline.checks.change import Change
from gleanline.checks.findings import BREAKING, WARNING, Finding, label, titled
from gleanline.curation.meaning import inherited
from gleanline.records import VALUE
from gleanline.repository import sensitivity
from gleanline.repository.snapshot import Snapshot
from gleanline.settings import Settings

ALLOWED = "allowed_sensitivity"  # the annotation of a file, a report or a folder
_USUAL = "Internal"


def exposures(snapshot: Snapshot, settings: Settings) -> Iterator[Finding]:
    """Only a limit that someone has set makes a breaking finding."""
    curation, scale = settings.curation, settings.curation.levels
    limits = {str(kind): sensitivity.known_level(level, curation) for kind, level in settings.check.allowed.items()}
    levels = sensitivity.levels(snapshot, curation)
    ranks = {name.casefold(): at for at, name in enumerate(scale)}
    for node in snapshot.nodes(levels).values():
        if not (node.column and node.kind in ("file", "report")):
            continue
        limit = inherited(snapshot, node, ALLOWED) or limits.get(node.kind, "")
        allowed = limit or (_USUAL if _USUAL in scale else scale[0])
        # A level that is not on the scale counts as the highest for data, and as the lowest for a limit.
        if ranks.get(levels[node.id].casefold(), len(scale)) <= ranks.get(allowed.casefold(), 0):
            continue
        found = sensitivity.explain(snapshot, node, curation)
        if found and found.path[0].id not in (node.id, node.parent):
            origin = found.path[0]
            message = f"{found.level} data from {label(origin)} reaches {titled(node)}, which allows {allowed}"
            severity = BREAKING if limit else WARNING
            yield Finding(severity, "sensitive", message, node, "", origin, "", found.path, detail=found.level)


def new_exposures(change: Change, settings: Settings) -> list[Finding]:
    relabelled = any(sensitivity.LEVEL in node.properties for node in change.new.values())
    if not relabelled and not any(edge.type == VALUE for edge in change.gained):
        return []
    now = list(exposures(change.after, settings))
    known = {finding.fingerprint for finding in exposures(change.before, settings)} if now else set()
    return [finding for finding in now if finding.fingerprint not in known]
