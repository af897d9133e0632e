"""`generate biml` and `generate dtsx`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gleanline.cli.app import app, snapshot_at
from gleanline.cli.output import note
from gleanline.presentation.text import counted, printable

generating = typer.Typer(no_args_is_help=True, help="Turn source-to-target mappings into SSIS packages.")
app.add_typer(generating, name="generate")


def _register(language: Literal["biml", "dtsx"], summary: str) -> None:
    @generating.command(language, help=summary)
    def command(
        out: Annotated[Path, typer.Option("--output", "--out", "-o", metavar="DIR", help="The folder to write to.")],
        targets: Annotated[
            list[str] | None, typer.Argument(help="Target tables. Default: all that are mapped.")
        ] = None,
        truncate: Annotated[bool, typer.Option("--truncate", help="Empty each target before it is loaded.")] = False,
        sheet: Annotated[str, typer.Option(metavar="NAME", help="Only the mappings of this imported sheet.")] = "",
        model: Annotated[str, typer.Option(metavar="URL", help="Read SourceToTargetMapping from this database.")] = "",
        model_schema: Annotated[str, typer.Option(metavar="NAME", help="The schema of the model's tables.")] = "",
        servers: Annotated[
            list[str] | None,
            typer.Option(
                "--server",
                metavar="[DATABASE=]SERVER",
                help="The server of a database, or of all whose own is not known.",
            ),
        ] = None,
        provider: Annotated[str, typer.Option(help="The OLE DB provider.")] = "MSOLEDBSQL",
        code_page: Annotated[int, typer.Option(min=1, help="The code page of varchar columns.")] = 1252,
        force: Annotated[bool, typer.Option("--force", help="Replace files that have been changed.")] = False,
    ) -> None:
        from gleanline.generation.generating import Request, generate
        from gleanline.generation.plans import Options

        request = Request(targets or (), sheet, model, model_schema)
        options = Options(truncate=truncate, servers=servers or (), provider=provider, code_page=code_page)
        with snapshot_at(None) as snapshot:
            plan, paths = generate(snapshot, language, out, request, options, force)
        for path in paths:
            print(printable(str(path)))
        for message in (*plan.notes, *(f"Refused: {reason}" for reason in plan.refusals)):
            note(message)
        note(f"Generated {counted(len(plan.packages), 'package')}, and refused {len(plan.refusals):,}.")
        raise typer.Exit(1 if plan.refusals else 0)


_register("biml", "One Biml file, with a package for each target table.")
_register("dtsx", "One .dtsx file for each target table.")
