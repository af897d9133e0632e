"""`report`: self-contained HTML."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gleanline.cli.app import AsOf, Name, app, opened
from gleanline.cli.lineage import Depth, FlowOption, Plumbing, Scripts
from gleanline.cli.output import output_stream
from gleanline.repository.traversal import Direction

if TYPE_CHECKING:
    from gleanline.api import Catalog, Flows

report = typer.Typer(no_args_is_help=True, help="Write one HTML file that can be mailed.")
app.add_typer(report, name="report")

Out = Annotated[
    Path | None, typer.Option("--output", "--out", "-o", help="The file to write, or - for standard output.")
]
Within = Annotated[str, typer.Argument(help="A database, folder or object. Left out, it covers everything.")]


@report.command()
def impact(
    name: Name,
    out: Out = None,
    flow: FlowOption = "all",
    depth: Depth = None,
    scripts: Scripts = True,
    plumbing: Plumbing = False,
    as_of: AsOf = None,
) -> None:
    """What breaks if this changes, with every flow on the way. Writes impact.html."""
    _write(_lineage("impact", name, as_of, flow, depth, plumbing, scripts), out or Path("impact.html"))


@report.command()
def provenance(
    name: Name,
    out: Out = None,
    flow: FlowOption = "value",
    depth: Depth = None,
    scripts: Scripts = True,
    plumbing: Plumbing = False,
    as_of: AsOf = None,
) -> None:
    """Where this number comes from, with every expression on the way. Writes provenance.html."""
    _write(_lineage("provenance", name, as_of, flow, depth, plumbing, scripts), out or Path("provenance.html"))


@report.command()
def inventory(within: Within = "", out: Out = None, as_of: AsOf = None) -> None:
    """Packages and jobs, with what each reads, writes and calls. Writes inventory.html."""
    with _catalog(as_of) as catalog:
        _write(catalog.inventory(within).encode(), out or Path("inventory.html"))


@report.command()
def dictionary(within: Within = "", out: Out = None, as_of: AsOf = None) -> None:
    """Objects and columns, with types, descriptions, owners and sensitivity. Writes dictionary.html."""
    with _catalog(as_of) as catalog:
        _write(catalog.dictionary(within).encode(), out or Path("dictionary.html"))


def _lineage(
    direction: Direction, name: str, as_of: AsOf, flow: "Flows", depth: int | None, plumbing: bool, scripts: bool
) -> bytes:
    from gleanline.api import Walk

    with _catalog(as_of) as catalog:
        return catalog.export(direction, name, "html", Walk(flow, depth, plumbing, scripts))


@contextmanager
def _catalog(as_of: str | None) -> Iterator["Catalog"]:
    from gleanline.api import Catalog

    with opened() as (workspace, repository):
        yield Catalog(repository, workspace.settings, as_of)


def _write(page: bytes, out: Path) -> None:
    with output_stream(out) as stream:
        stream.write(page)
