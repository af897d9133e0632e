"""Runs read-only Cypher: on Neo4j if it is configured, and otherwise on the embedded engine."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from gleanline.errors import UsageError
from gleanline.graph.library import SavedQuery
from gleanline.graph.model import BOOKKEEPING, OURS, address
from gleanline.repository.names import resolve
from gleanline.repository.snapshot import Node, Snapshot
from gleanline.settings import Workspace

ONLY_READS = "Only queries that read are allowed here."
NO_FILES = "Queries cannot read or write files, or reach other servers."


class Answer(NamedTuple):
    columns: list[str]
    rows: list[dict[str, Any]]


class Graph(Protocol):
    name: str  # of the repository, which every query gets as $repository
    warning: str  # why it may not show the latest scan

    def run(self, cypher: str, parameters: Mapping[str, Any], seconds: float) -> Answer: ...


@contextmanager
def open_graph(workspace: Workspace, snapshot: Snapshot) -> Iterator[Graph]:
    if workspace.settings.neo4j.uri:
        from gleanline.graph.remote import open_remote

        with open_remote(workspace, snapshot) as remote:
            yield remote
    else:
        from gleanline.graph.embedded import open_embedded

        with open_embedded(workspace, snapshot) as embedded:
            yield embedded


def saved_subjects(query: SavedQuery, arguments: list[str], snapshot: Snapshot) -> dict[str, Node]:
    """Names mean what they do in every other command, so one that is unknown or ambiguous is an error."""
    if len(arguments) != len(query.names):
        raise UsageError(f"Run it as: gleanline cypher {' '.join([query.name, *map(str.upper, query.names)])}")
    subjects = {name: resolve(snapshot, argument) for name, argument in zip(query.names, arguments, strict=True)}
    for node in subjects.values():
        if query.name == "route" and not node.column:  # an empty answer would pass for "no route"
            raise UsageError(f"A route joins two columns, and {node.full_name} is a {node.kind}.")
    return subjects


def saved_parameters(subjects: Mapping[str, Node], repository: str) -> dict[str, str]:
    return {name: address(repository, node) for name, node in subjects.items()}


def too_slow(seconds: float) -> str:
    return (
        f"The query was stopped after {seconds:g} seconds. Raise --timeout; or, with a pattern such as "
        "[:FLOWS_TO*], return DISTINCT nodes rather than paths."
    )


def shown_node(labels: Iterable[str], properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"labels": sorted(set(labels) - {OURS}), **_without_bookkeeping(properties)}


def shown_relationship(kind: str, properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"relationship": kind, **_without_bookkeeping(properties)}


def _without_bookkeeping(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {name: properties[name] for name in sorted(properties) if name not in BOOKKEEPING}
