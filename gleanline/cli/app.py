"""The application that commands register with, and the options that they share."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated

import typer

from gleanline import __version__
from gleanline.cli.menu import Menu
from gleanline.cli.whereabouts import has_repository, nothing_harvested
from gleanline.errors import UsageError
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.store import Repository
from gleanline.settings import Workspace

app = typer.Typer(
    cls=Menu,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    jsonl = "jsonl"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")]
AsOf = Annotated[str | None, typer.Option("--as-of", metavar="SCAN|DATE", help="Answer as of an earlier scan or date.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The end of a dotted name, such as Sales.Orders.Amount.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def gleanline(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """What breaks if I change this column, and where did this number come from?"""


@contextmanager
def opened(create: bool = False) -> Iterator[tuple[Workspace, Repository]]:
    workspace = Workspace.load()
    if not create and not has_repository(workspace):
        raise UsageError(nothing_harvested(workspace))
    with Repository.open(workspace, create) as repository:
        yield workspace, repository


@contextmanager
def snapshot_at(as_of: str | None) -> Iterator[Snapshot]:
    with opened() as (_, repository), repository.reading() as connection:
        yield Snapshot(connection, as_of)
