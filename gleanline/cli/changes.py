"""`history`, `diff` and `prune`."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from gleanline.cli.app import AsOf, Format, FormatOption, Name, app, opened, snapshot_at
from gleanline.cli.curating import Author
from gleanline.cli.output import print_rows
from gleanline.errors import UsageError
from gleanline.presentation.text import counted, printable
from gleanline.repository.snapshot import NAME_COLUMNS, Snapshot

if TYPE_CHECKING:
    from gleanline.curation.differences import Change

_COLUMNS = ("change", "aspect", *NAME_COLUMNS, "source", "before", "after", "origin")
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


@app.command()
def history(name: Name, as_of: AsOf = None, form: FormatOption = Format.table) -> None:
    """Each change to an object or a column, with its definition as it was. It may be one that is gone."""
    from gleanline.curation.history import history, resolve_ever

    with snapshot_at(as_of) as snapshot:
        events = history(snapshot, resolve_ever(snapshot, name))
    rows, shown = [], ""
    for event in events:
        when = {"scan": event.revision, "at": event.made.astimezone().isoformat(timespec="seconds"), "by": event.author}
        rows += [{**when, **change.row(), "definition": event.definition} for change in event.changes]
        if form is Format.table:
            print(printable(f"Scan {when['scan']}, {when['at']}, {event.kind} by {event.author}"))
            _print_changes([change for change in event.changes if change.after != event.definition or not change.after])
            if event.definition != shown:
                _print_block(event.definition.splitlines(), "    | ")
            shown = event.definition
    if form is not Format.table:
        print_rows(rows, ("scan", "at", "by", *_COLUMNS, "definition"), form)


@app.command()
def diff(
    first: Annotated[str, typer.Argument(help="A scan, a date or an environment.")],
    second: Annotated[str | None, typer.Argument(help="Another. Default: the latest scan.")] = None,
    as_of: AsOf = None,
    form: FormatOption = Format.table,
) -> None:
    """The objects, types, flows and expressions that differ between two scans, or between two environments."""
    from gleanline.curation import differences

    with snapshot_at(as_of) as snapshot:
        if re.fullmatch(r"\d+|\d{4}-.*", first):
            after = Snapshot(snapshot.connection, second) if second else snapshot
            changes = differences.diff(Snapshot(snapshot.connection, first), after)
        elif second:
            changes = differences.diff_environments(snapshot, first, second)
        else:
            raise UsageError(f"Name the environment to compare {first} with, or give a scan number or a date.")
    if form is Format.table:
        _print_changes(changes)
        print(f"{counted(len(changes), 'difference')}." if changes else "No differences.")
    else:
        print_rows((change.row() for change in changes), _COLUMNS, form)


@app.command()
def prune(
    before: Annotated[str, typer.Option(metavar="SCAN|DATE", help="The oldest moment that can still be asked about.")],
    author: Author = "",
) -> None:
    """Delete old history for good. Today's objects, flows and people's records stay."""
    from gleanline.curation.history import prune

    with opened() as (_, repository):
        oldest, deleted = prune(repository, before, author)
    print(f"Deleted {counted(deleted, 'old version')}. History now starts at scan {oldest}.")


def _print_changes(changes: list["Change"]) -> None:
    from difflib import unified_diff

    for change in changes:
        name = f"{change.source.full_name} -> " if change.source else ""
        aspect = change.node.kind if change.aspect == "object" else change.aspect
        head = f"  {_SIGNS[change.change]} {name}{change.node.full_name}  {aspect}" + " (a person's)" * change.manual
        if "\n" in change.before + change.after:
            print(printable(head))
            lines = unified_diff(change.before.splitlines(), change.after.splitlines(), lineterm="", n=1)
            _print_block(list(lines)[2:], "      ")
        else:
            said = f"{change.before or 'none'} => {change.after or 'none'}" * (change.change == "changed")
            print(printable(f"{head}: {said or change.before or change.after}".removesuffix(": ")))


def _print_block(lines: list[str], margin: str) -> None:
    for line in lines:
        print(margin + printable(line.expandtabs(4)))
