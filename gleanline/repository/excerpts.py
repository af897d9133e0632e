"""The source text of a flow. It comes from the repository, where secrets are already removed, never from a file."""

from typing import NamedTuple

from gleanline.repository.snapshot import Snapshot


class Excerpt(NamedTuple):
    text: str
    first_line: int  # in the file; 0 where the text sits inside another format and has no lines of its own there
    line: int  # the one that the flow is on


def excerpt(snapshot: Snapshot, process: int, location: str) -> Excerpt | None:
    """The code of an edge's process. `location` is the edge's."""
    node = snapshot.nodes([process]).get(process)
    attributes = node.attributes if node else {}
    if node and "definition" in attributes:
        return Excerpt(attributes["definition"], _line(node.location) or 1, _line(location))
    return Excerpt(attributes["sql"], 0, 0) if "sql" in attributes else None


def _line(location: str) -> int:
    line = location.rpartition(":")[2]
    return int(line) if line.isdecimal() else 0
