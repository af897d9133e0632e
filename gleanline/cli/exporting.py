"""`export`."""

import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

import typer

from gleanline.cli.app import AsOf, Format, app, opened, snapshot_at
from gleanline.cli.lineage import Scripts
from gleanline.cli.output import output_stream, print_rows
from gleanline.errors import UsageError
from gleanline.presentation.text import counted
from gleanline.repository import exports

export = typer.Typer(no_args_is_help=True, help="Write the repository's content out.")
app.add_typer(export, name="export")

Output = Annotated[
    Path | None, typer.Option("--output", "--out", "-o", help="The file to write. Default: standard output.")
]
Form = Annotated[
    Literal["table", "csv", "jsonl", "xlsx"] | None,
    typer.Option("--format", case_sensitive=False, help="Default: by the file's ending, or else table."),
]
Url = Annotated[str, typer.Argument(help="A SQLAlchemy URL. ${NAME} in it stands for an environment variable.")]
_FORMS = {"": "csv", ".txt": "csv", ".csv": "csv", ".jsonl": "jsonl", ".xlsx": "xlsx"}


@export.command()
def mappings(as_of: AsOf = None, scripts: Scripts = True, form: Form = None, output: Output = None) -> None:
    """Every flow from one stored column to the next, as a sheet that `import mappings` reads."""
    with snapshot_at(as_of) as snapshot:
        _write_rows(exports.mappings(snapshot, scripts), exports.MAPPING_COLUMNS, form, output, "Mappings")


@export.command()
def usage(as_of: AsOf = None, scripts: Scripts = True, form: Form = None, output: Output = None) -> None:
    """What each process reads, writes or calls, and whether it is scheduled, deployed or only a file."""
    with snapshot_at(as_of) as snapshot:
        _write_rows(exports.usage(snapshot, scripts), exports.USAGE_COLUMNS, form, output, "Usage")


@export.command()
def yaml(as_of: AsOf = None, output: Output = None) -> None:
    """People's records, to be kept in git."""
    from gleanline.interchange.documents import export_yaml

    with snapshot_at(as_of) as snapshot, output_stream(output) as stream:
        stream.write(export_yaml(snapshot).encode())


@export.command()
def xml(output: Output = None) -> None:
    """The whole repository, history included."""
    from gleanline.interchange.archive import export_xml

    with opened() as (_, repository), output_stream(output) as stream:
        export_xml(repository, stream)


@export.command()
def xml_schema(output: Output = None) -> None:
    """The XML Schema of `export xml`."""
    from gleanline.interchange.archive import xml_schema

    with output_stream(output) as stream:
        stream.write(xml_schema())


@export.command()
def ssis_meta(url: Url, as_of: AsOf = None) -> None:
    """The Metadata Toolkit's tables and views. Only the rows of an earlier export are replaced."""
    from gleanline.interchange.toolkit.writing import export_toolkit

    with snapshot_at(as_of) as snapshot:
        written, removed = export_toolkit(snapshot, url)
    print(f"SSIS_META: {counted(written, 'row')} written, {removed:,} removed.")


def _form_of(output: Path | None) -> str:
    if output is None:
        return "table"
    if form := _FORMS.get(output.suffix.lower()):
        return form
    raise UsageError(f"Rows are not written as {output.suffix}. Use .csv, .jsonl or .xlsx, or give --format.")


def _write_rows(
    rows: Iterable[Mapping[str, str]], columns: Sequence[str], form: str | None, output: Path | None, title: str
) -> None:
    output = None if str(output) == "-" else output
    form = form or _form_of(output)
    if form == "xlsx":
        from gleanline.interchange.workbooks import write_workbook

        if output is None and sys.stdout.isatty():
            raise UsageError("Name the workbook to write, with --output.")
        with output_stream(output) as stream:
            write_workbook(rows, columns, stream, title)
    elif output is None:
        print_rows(rows, columns, Format(form))
    else:
        # Without a byte order mark, Excel takes a CSV file for the system's own encoding.
        with output_stream(output) as stream, io.TextIOWrapper(stream, "utf-8") as text, redirect_stdout(text):
            text.write("\ufeff" * (form == "csv"))
            print_rows(rows, columns, Format(form))
