"""`demo`: the example estate, harvested through Dagster."""

import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from gleanline.cli.app import app
from gleanline.cli.harvesting import print_summary
from gleanline.errors import UsageError
from gleanline.repository.names import resolve
from gleanline.repository.overview import overview
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.store import Repository
from gleanline.repository.traversal import Direction, trace
from gleanline.settings import Workspace

EXAMPLE = Path(__file__).parent.parent / "example"
QUESTIONS: list[tuple[str, Direction, str]] = [
    ("What breaks if this changes?", "impact", "sales.OrderLine.DiscountRate"),
    ("Where does this number come from?", "provenance", "cube:Sales.[Gross Margin]"),
]


@app.command()
def demo(
    folder: Annotated[Path, typer.Option(help="Where to put the example and its state.")] = Path("gleanline-demo"),
    serve: Annotated[bool, typer.Option(help="End with the viewer and the Dagster UI running.")] = True,
) -> None:
    """Harvest a small example warehouse, and ask it two questions."""
    from gleanline.orchestration import run_harvest
    from gleanline.presentation.tree import print_lineage

    _copy_example(folder)
    workspace = Workspace.load(folder, folder / ".gleanline")  # never the user's own repository
    print(f"Harvesting the example in {folder} through Dagster...", flush=True)
    scan = run_harvest(workspace)
    _read_operations(workspace)
    with Repository.open(workspace) as repository, repository.reading() as connection:
        print_summary(scan, overview(connection))
        snapshot = Snapshot(connection)
        for question, direction, name in QUESTIONS:
            print(f'\n{question}\n$ gleanline {direction} "{name}"\n', flush=True)
            print_lineage(trace(snapshot, resolve(snapshot, name), direction))
    print("\nIts last nightly load failed. To list the reports that are out of date, or to ask your own questions:")
    print(f"  cd {_quoted(workspace.folder)}\n  {_command()} runs stale", flush=True)
    if serve:
        from gleanline.orchestration import services

        services.serve(workspace)


def _command() -> str:
    """How to start this installation, whose virtual environment may not be active."""
    own = shutil.which("gleanline", path=sysconfig.get_path("scripts"))
    if own is None:
        return f"{_quoted(sys.executable)} -m gleanline"
    return "gleanline" if own == shutil.which("gleanline") else _quoted(own)


def _quoted(path: Path | str) -> str:
    return f'"{path}"' if " " in str(path) else str(path)


def _read_operations(workspace: Workspace) -> None:
    """The example's log and profile, for the viewer to show."""
    from gleanline.operations.profiles.history import take
    from gleanline.operations.runs.harvesting import harvest_logs

    with Repository.open(workspace) as repository:
        harvest_logs(workspace, repository, workspace.settings.operations.logs)
        for request in workspace.settings.operations.profiles.values():
            take(workspace, repository, request)


def _copy_example(folder: Path) -> None:
    """An earlier copy is left as it is, with whatever has been tried in it."""
    if (folder / "gleanline.toml").is_file() and (folder / "shop/Shop.sqlproj").is_file():
        return
    try:
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} holds other files. Choose an empty folder with --folder.")
        shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    except OSError as error:
        raise UsageError(f"The example cannot be copied to {folder}: {error}") from None
