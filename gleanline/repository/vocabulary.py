"""The kinds of object and of relationship that people can use. They can define more of both."""

import re

from gleanline.errors import UsageError
from gleanline.records import FILTER, PLACE, REJECTS, ROWSET, VALUE

TERM, SYSTEM, DELIVERY, RULE, REQUIREMENT = "term", "system", "delivery", "rule", "requirement"
OBJECT_TYPE, RELATIONSHIP_TYPE = "object_type", "relationship_type"
# By kind, the edge that leads to such an object from whatever is tied to it.
TIES = {TERM: "means", SYSTEM: "belongs_to", DELIVERY: "arrives_in", RULE: "implements", REQUIREMENT: "serves"}
BUSINESS_KINDS = (*TIES, OBJECT_TYPE, RELATIONSHIP_TYPE)
# By kind, the system of the place that holds it.
STORED_KINDS = {
    **dict.fromkeys(("table", "view", "function"), "sql"),
    **dict.fromkeys(("cube", "dimension", "model"), "olap"),
    "file": "file",
    "report": "tool",
}
FLOWS = (VALUE, FILTER)
USES = ("reads", "writes", "calls")
RESERVED = frozenset({PLACE, ROWSET, REJECTS, "expects", "column", "flows_to", "filters", "contains", *FLOWS, *USES})
PLUMBING = "plumbing"
# The attribute `filled` says how a column with no source gets its value. With these, its table gives it one.
FILLED_BY_TABLE = ("default", "identity")


def type_name(written: str) -> str:
    """The one spelling of a kind or of a relationship.

    >>> type_name("Mainframe feed")
    'mainframe_feed'
    """
    name = re.sub(r"[\s-]+", "_", written.strip().casefold())
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise UsageError(f"A type's name is up to 40 letters from a to z, digits and spaces, unlike {written!r}.")
    return name


def listed(text: str) -> list[str]:
    """The items of a property that holds several, such as tags or synonyms.

    >>> listed("pii; finance,")
    ['pii', 'finance']
    """
    return [item.strip() for item in re.split(r"[,;\n]", text) if item.strip()]
