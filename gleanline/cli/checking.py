"""`check`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gleanline.cli.app import Format, app
from gleanline.cli.harvesting import progress_bars
from gleanline.cli.output import note, print_rows
from gleanline.errors import UsageError
from gleanline.presentation.text import counted, printable
from gleanline.settings import Workspace

if TYPE_CHECKING:
    from gleanline.checks.findings import Finding


class Report(StrEnum):
    table = "table"
    markdown = "markdown"
    sarif = "sarif"
    jsonl = "jsonl"
    csv = "csv"


@app.command()
def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Folders to read besides the known sources. With neither: this folder.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="GIT_REF", help="Compare the working tree with this commit.")
    ] = None,
    what_if: Annotated[str | None, typer.Option(metavar="SQL", help="Check a change that is not written yet.")] = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="SCAN|DATE", help="Compare this scan with --to.")
    ] = None,
    second: Annotated[str | None, typer.Option("--to", metavar="SCAN|DATE", help="Default: the latest scan.")] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="The accepted findings. Default: gleanline-baseline.json.")
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Write the findings to the baseline.")] = False,
    form: Annotated[Report, typer.Option("--format", case_sensitive=False, help="How to print them.")] = Report.table,
) -> None:
    """What a change breaks; or, with no change given, what is wrong now. Ends with 1 on a breaking finding."""
    from gleanline.checks.baseline import read_baseline, write_baseline
    from gleanline.checks.running import Check

    modes = sum(option is not None for option in (base, what_if, first))
    if modes > 1:
        raise UsageError("Give only one of --base, --what-if and --from.")
    if (second is not None and first is None) or (first is not None and paths):
        raise UsageError("To compare two scans, give --from and perhaps --to, and no path.")
    workspace = Workspace.load()
    file = baseline or workspace.folder / workspace.settings.check.baseline
    known = read_baseline(file) if file.exists() or (baseline and not accept) else {}
    with progress_bars() as progress:
        run = Check(workspace, paths or (), progress)
        if base is not None:
            findings = run.against(base)
        elif what_if is not None:
            findings = run.supposing(what_if)
        else:
            findings = run.as_it_stands() if first is None else run.between(first, second)
    for message in run.notes:
        note(message)
    if accept:  # only a check of the whole estate knows that an accepted finding is gone
        write_baseline(file, findings, known if modes else {})
        note(f"Accepted {counted(len(findings), 'finding')} in {file}.")
    fresh = [] if accept else [finding for finding in findings if finding.fingerprint not in known]
    _print(fresh, len(findings) - len(fresh), form)
    raise typer.Exit(int(any(finding.severity == "breaking" for finding in fresh)))


def _print(findings: list["Finding"], accepted: int, form: Report) -> None:
    import msgspec

    from gleanline.checks import formats

    if form is Report.table:
        print("\n".join(map(printable, formats.as_text(findings, accepted))))
    elif form is Report.markdown:
        sys.stdout.buffer.write(
            "".join(f"{printable(line)}\n" for line in formats.as_markdown(findings, accepted)).encode()
        )
    elif form is Report.sarif:
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(formats.as_sarif(findings))) + b"\n")
    else:
        print_rows(map(formats.as_row, findings), formats.ROW + formats.ROW_END, Format(form))
        note(formats.verdict(findings, accepted))
