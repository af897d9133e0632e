"""`profile`, `profiles` and `import profiles`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gleanline.cli.app import Format, FormatOption, Name, app, opened
from gleanline.cli.importing import importing
from gleanline.cli.output import note, print_rows
from gleanline.errors import InputError, UsageError, suggest
from gleanline.presentation.text import counted
from gleanline.repository.names import candidates, resolve
from gleanline.repository.snapshot import Snapshot
from gleanline.settings import Workspace
from gleanline.settings.operations import ProfileSettings

if TYPE_CHECKING:
    from gleanline.operations.profiles.history import Profile

Several = list[str] | None
KnownAs = Annotated[str, typer.Option("--as", metavar="NAME", help="The harvested table, if it has another name.")]
Sensitive = Annotated[Several, typer.Option(metavar="COLUMN", help="Withhold this column's values from now on.")]
_DOWNSTREAM = 20


@app.command()
def profile(
    url: Annotated[str, typer.Argument(help="A SQLAlchemy URL, or the name of a configured profile.")] = "",
    table: Annotated[str, typer.Argument(help="A table or view, such as dw.FactSale.")] = "",
    profiles: Annotated[Several, typer.Option("--profile", "-p", help="Only this profile, such as pattern.")] = None,
    columns: Annotated[Several, typer.Option("--column", "-c", help="Only this column.")] = None,
    key: Annotated[Several, typer.Option(help='Test a candidate key: "OrderId, Line".')] = None,
    dependency: Annotated[Several, typer.Option(help='Test a functional dependency: "Zip -> City".')] = None,
    inclusion: Annotated[Several, typer.Option(help='Test an inclusion: "CustomerId -> dbo.Customer(Id)".')] = None,
    sample: Annotated[int, typer.Option(min=0, metavar="ROWS", help="Read only about this many rows.")] = 0,
    timeout: Annotated[float, typer.Option(min=0.001, max=1e6, metavar="SECONDS", help="Stop after this long.")] = 600,
    sensitive: Sensitive = None,
    known_as: KnownAs = "",
    form: FormatOption = Format.table,
) -> None:
    """Measure the data in a table, and store the results. With no arguments, run the configured profiles."""
    if not table:
        if any((profiles, columns, key, dependency, inclusion, sample, sensitive, known_as)):
            raise UsageError("Those options go with a table: gleanline profile URL TABLE.")
        _run(_configured(url), form)
        return
    request = ProfileSettings(
        url=url or "?",
        table=table,
        known_as=known_as,
        profiles=profiles or [],
        columns=columns or [],
        keys=key or [],
        dependencies=dependency or [],
        inclusions=inclusion or [],
        sensitive=sensitive or [],
        sample=sample,
        timeout=timeout,
    )
    _run([request], form)


@importing.command("profiles")
def import_profiles(
    path: Annotated[Path, typer.Argument(help="An XML file, or a folder of them.")],
    sensitive: Sensitive = None,
    known_as: KnownAs = "",
    form: FormatOption = Format.table,
) -> None:
    """The output of the SSIS Data Profiling task."""
    _run([ProfileSettings(path=str(path), known_as=known_as, sensitive=sensitive or [])], form)


@app.command("profiles")
def stored_profiles(
    name: Name,
    whole: Annotated[bool, typer.Option("--history", help="Every result, not only the latest.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """The stored profiles of a table or a column."""
    from gleanline.operations.profiles import history

    with opened() as (_, repository), repository.reading() as connection:
        snapshot = Snapshot(connection)
        found = history.by_name(connection, name)
        if not found or len(candidates(snapshot, name)) == 1:
            found = history.of_node(snapshot, resolve(snapshot, name)) or found
    _print(found if whole else history.latest(found), form, dated=True)


def _configured(name: str) -> list[ProfileSettings]:
    known = Workspace.load().settings.operations.profiles
    if not known or "://" in name:
        raise UsageError("Name a database and a table: gleanline profile URL TABLE. Or add [operations.profiles.NAME].")
    if name and name not in known:
        raise UsageError(f"The settings have no such profile.{suggest(name, known)} They have: {', '.join(known)}.")
    return [known[name]] if name else list(known.values())


def _run(requests: list[ProfileSettings], form: Format) -> None:
    from gleanline.operations.profiles.history import latest, take
    from gleanline.operations.profiles.thresholds import judge
    from gleanline.repository.withholding import harvested_tables

    everything: list[Profile] = []
    failures, notes = [], []
    with opened(create=True) as (workspace, repository):
        for request in requests:
            try:
                found = take(workspace, repository, request)
            except InputError as error:
                failures.append(str(error))
                continue
            everything += latest(found)
            with repository.reading() as connection:
                snapshot = Snapshot(connection)
                for table in sorted({one.table for one in found}):
                    if not harvested_tables(snapshot, table):
                        notes.append(f"{table} has not been harvested. Its results are kept, and join it when it is.")
                for verdict in (judge(snapshot, check, found) for check in request.checks):
                    if not verdict.passed:
                        listed = [f"\n  {node.kind} {node.full_name}" for node in verdict.downstream[:_DOWNSTREAM]]
                        reach = f" Downstream: {counted(len(verdict.downstream), 'object')}." * bool(listed)
                        failures.append(f"Check failed: {verdict.said}{reach}{''.join(listed)}")
    if everything or not failures:
        _print(everything, form)
    for line in (*notes, *failures):
        note(line)
    raise typer.Exit(1 if failures else 0)


def _print(found: list["Profile"], form: Format, dated: bool = False) -> None:
    from gleanline.operations.profiles.wording import summary
    from gleanline.operations.times import local

    rows: list[dict[str, Any]] = [
        {**result.row(), "table": str(table), "taken": local(taken), "summary": summary(result)}
        for table, taken, result in found
    ]
    several = len({row["table"] for row in rows}) > 1
    columns = ["taken"] * dated + ["table"] * several + ["columns", "profile", "summary"]
    if form is Format.csv:
        figures = [name for row in rows for name, value in row.items() if not isinstance(value, list)]
        columns = list(dict.fromkeys(["taken", "table", "columns", *figures]))
        rows = [dict.fromkeys(columns) | row for row in rows]
    print_rows(rows, columns, form)
