"""How old the data in a view, a cube or a report is, by the loads of the tables that it draws on."""

from collections.abc import Iterator
from typing import Any

from gleanline.operations.runs.history import History
from gleanline.operations.runs.loads import last_good_load, loaders, loads
from gleanline.operations.times import local
from gleanline.repository.snapshot import Node
from gleanline.repository.traversal import trace


def upstream_tables(history: History, subject: Node) -> list[Node]:
    """Those that a package loads."""
    snapshot = history.snapshot
    upstream = snapshot.nodes(trace(snapshot, subject, "provenance", "all").objects()).values()
    loaded = [node for node in upstream if node.kind in ("table", "view", "file") and loaders(history, node)]
    return sorted(loaded, key=lambda node: node.path)


def freshness(history: History, subject: Node) -> Iterator[dict[str, Any]]:
    for table in upstream_tables(history, subject):
        good, latest = last_good_load(history, table), loads(history, table, limit=10)
        yield {
            "table": table.full_name,
            "last_loaded": local(good.ended) if good else None,
            "package": good.run.name if good else None,
            "execution": good.run.stored.reference if good else None,
            "last_outcome": latest[0].outcome if latest else None,
        }
