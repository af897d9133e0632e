"""Statements that create nodes and relationships in bulk.

Labels and types are parameters, so each statement is one text, which Neo4j plans once.
"""

from typing import Any, NamedTuple

from gleanline.graph.model import KEY, OURS, Properties, Relationship, Vertex

_NODES = "UNWIND $all.rows AS row CREATE (n:$(row[0])) SET n += row[1]"

# Each end is wrapped in a list, or one that a user has deleted would shift all that follow it.
_RELATIONSHIPS = f"""
UNWIND range(0, size($all.ends) - 1) AS at
WITH at, $all.ends[at] AS key
OPTIONAL MATCH (n:{OURS} {{{KEY}: key}}) USING INDEX n:{OURS}({KEY})
WITH n ORDER BY at
WITH collect([n]) AS ends
UNWIND $all.groups AS group
WITH ends, group[0] AS type, group[1] AS properties, group[2] AS pairs
UNWIND range(0, size(pairs) - 1, 2) AS at
WITH type, properties, ends[pairs[at]][0] AS a, ends[pairs[at + 1]][0] AS b
WHERE a IS NOT NULL AND b IS NOT NULL
CREATE (a)-[r:$(type)]->(b) SET r += properties"""


class Write(NamedTuple):
    """The values are sent as one map, `$all`, because Neo4j plans anew for each mix of sizes among list parameters."""

    statement: str
    values: dict[str, Any]


def create_nodes(vertices: list[Vertex]) -> Write:
    return Write(_NODES, {"rows": [(vertex.labels, vertex.properties) for vertex in vertices]})


def create_relationships(relationships: list[Relationship]) -> Write:
    """Each end is looked up once, and the type and properties that relationships share are sent once."""
    ends: dict[int, int] = {}  # the position of each key
    groups: dict[tuple[Any, ...], tuple[str, Properties, list[int]]] = {}
    for link in relationships:
        alike = link.type, *link.properties.items()
        if alike not in groups:
            groups[alike] = link.type, link.properties, []
        groups[alike][2].extend((ends.setdefault(link.source, len(ends)), ends.setdefault(link.target, len(ends))))
    return Write(_RELATIONSHIPS, {"ends": list(ends), "groups": list(groups.values())})
