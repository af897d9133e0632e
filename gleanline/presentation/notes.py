"""What an answer must say about itself, in whatever form it is shown."""

from gleanline.presentation.text import counted
from gleanline.repository.traversal import Lineage


def omissions(lineage: Lineage) -> list[str]:
    notes = [_held_back(lineage)] if lineage.held else []
    if rejected := lineage.rejected():
        notes.append(rejected_note(len(rejected)))
    return notes


def rejected_note(count: int) -> str:
    return f"This leaves out {counted(count, 'harvested flow')} that people rejected as wrong."


def _held_back(lineage: Lineage) -> str:
    hubs = ", ".join(node.name for node in lineage.stopped[:5]) + ", ..." * (len(lineage.stopped) > 5)
    columns = "1 more column lies" if lineage.held == 1 else f"{lineage.held:,} more columns lie"
    return f"{columns} beyond plumbing ({hubs}). --through-plumbing lists them."
