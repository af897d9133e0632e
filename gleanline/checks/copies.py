"""Edits to a definition that lost to another of the same name. The lineage does not show them."""

from collections.abc import Iterator
from pathlib import Path

from gleanline.checks.change import Change
from gleanline.checks.code import words
from gleanline.checks.findings import WARNING, Finding
from gleanline.checks.locations import Locator, split_location
from gleanline.checks.references import CONFLICT


def edited_copies(change: Change, edited: set[Path], new: Locator, old: Locator) -> Iterator[Finding]:
    for gap in change.after.gaps():
        file = new.file(split_location(gap.location)[0]) if gap.code == CONFLICT else None
        if file and file in edited and gap.node not in change.new:
            if words("\n".join(old.lines(file))) != words("\n".join(new.lines(file))):
                message = f"{gap.reason}, so the check does not see what this copy changes"
                yield Finding(WARNING, "uncertain", message, change.node(gap.node), gap.location, detail=gap.code)
