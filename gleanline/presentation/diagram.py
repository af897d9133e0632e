"""Lineage as cards with column rows and wires between them: what the canvas, Mermaid and the reports draw."""

from dataclasses import dataclass, field

from gleanline.presentation.items import Gap, Item

MAX_CARDS = 150  # laying out more takes seconds, and nobody can read it
MAX_COUNTED = 99  # of the objects that only filters reach


@dataclass
class Row:
    id: str
    name: str
    type: str
    flow: str  # `value` if the value itself passes, `filter` if only through the choice of rows


@dataclass
class Card:
    """An object, with those of its columns that are involved."""

    item: Item
    depth: int  # hops from the subject; below zero upstream
    rows: list[Row] = field(default_factory=list)
    more_sources: bool = False  # whether the walk stopped here, though flows go on
    more_consumers: bool = False
    gaps: list[int] = field(default_factory=list)  # positions in the diagram's gaps


@dataclass
class Wire:
    """Each end is a row or a whole card. `flow` is `value`, `filter`, or `use` where a process names an object."""

    source: str
    target: str
    flow: str
    guessed: bool = False
    manual: bool = False
    computed: bool = False  # whether it has an expression


@dataclass
class Diagram:
    subject: Item
    cards: list[Card]
    wires: list[Wire]
    gaps: list[Gap]
    hidden_sources: int  # objects beyond the limit
    hidden_consumers: int
    # Where only values are followed, the objects whose rows they decide. It counts to one past `MAX_COUNTED`.
    filtered_consumers: int
    rejected: int  # flows that people rejected, which would lead on from what is drawn
    cut_short: bool  # whether a walk reached too much to go on, so that more lies beyond what is hidden
