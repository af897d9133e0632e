"""A lineage answer as a Mermaid flowchart."""

import re

from gleanline.presentation.diagram import Wire
from gleanline.presentation.drawing import diagram
from gleanline.presentation.items import Item
from gleanline.presentation.notes import rejected_note
from gleanline.records import VALUE
from gleanline.repository.traversal import Lineage

# Mermaid refuses more than 500 edges or 50,000 characters unless its host is configured otherwise.
MAX_WIRES, MAX_TEXT = 500, 50_000
_UNSAFE = re.compile(r"[^\w .,-]|(?<![^\W_])_|_(?![^\W_])")  # an underscore at a word's edge is Markdown


def mermaid(lineage: Lineage) -> str:
    """The nearest objects that Mermaid can draw, with a note of what is left out."""
    for cards in (150, 60, 25, 10, 4, 2):
        text, wires = _flowchart(lineage, cards, columns=True)
        if wires <= MAX_WIRES and len(text) <= MAX_TEXT:
            return text
    return _flowchart(lineage, 100, columns=False)[0]


def _flowchart(lineage: Lineage, limit: int, columns: bool) -> tuple[str, int]:
    drawn = diagram([lineage], limit)
    lines, names = ["flowchart LR"], {}
    for number, card in enumerate(drawn.cards):
        names[card.item.id] = box = f"t{number}"
        title = _title(card.item) + (f" - {len(card.gaps)} not traced" if card.gaps else "")
        if not (columns and card.rows):
            names |= dict.fromkeys((row.id for row in card.rows), box)
            lines.append(f'  {box}["{escape(title)}"]')
            continue
        lines += [f'  subgraph {box}["{escape(title)}"]']
        for position, row in enumerate(card.rows):
            names[row.id] = f"{box}c{position}"
            lines.append(f'    {names[row.id]}["{escape(row.name)}"]')
        lines.append("  end")
    wires = dict.fromkeys(f"  {names[wire.source]} {_arrow(wire)} {names[wire.target]}" for wire in drawn.wires)
    lines += list(wires)[:MAX_WIRES]
    if hidden := drawn.hidden_sources + drawn.hidden_consumers:
        lines.append(f'  hidden>"{hidden:,} more objects are not drawn. The list has them all."]')
    if len(wires) > MAX_WIRES:
        lines.append(f'  cut>"{len(wires) - MAX_WIRES:,} more flows are not drawn."]')
    if drawn.gaps:
        lines.append(f'  gaps>"Gaps on the way, which may hide more: {len(drawn.gaps):,}"]')
    if drawn.rejected:
        lines.append(f'  rejected>"{rejected_note(drawn.rejected)}"]')
    if drawn.subject.id in names:
        lines.append(f"  style {names[drawn.subject.id]} stroke-width:3px")
    return "\n".join(lines) + "\n", len(wires)


def _title(item: Item) -> str:
    return f"{item.kind} {'.'.join(filter(None, (item.database, item.schema, item.object)))}"


def _arrow(wire: Wire) -> str:
    marks = [wire.flow] * (wire.flow != VALUE) + ["manual"] * wire.manual + ["guessed"] * wire.guessed
    line = "-->" if wire.flow == VALUE and not wire.guessed else "-.->"
    return f"{line}|{', '.join(marks)}|" if marks else line


def escape(text: str) -> str:
    """Whatever Mermaid could read as syntax, Markdown or HTML becomes a character code.

    >>> escape('a_b"] <i>')
    'a_b#34;#93; #60;i#62;'
    """
    return _UNSAFE.sub(lambda found: f"#{ord(found[0])};" if found[0].isprintable() else " ", text)
