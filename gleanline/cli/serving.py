"""`serve`, and the `tokens` that sign people in to it."""

import time
from contextlib import suppress
from typing import Annotated

import typer
from msgspec.structs import asdict

from gleanline.cli.app import Format, FormatOption, app
from gleanline.cli.output import note, print_rows
from gleanline.cli.whereabouts import has_repository, nothing_harvested
from gleanline.settings import Workspace
from gleanline.viewer.tokens import Tokens

tokens = typer.Typer(no_args_is_help=True, help="Tokens that sign people in to a shared viewer.")
app.add_typer(tokens, name="tokens")
TokenName = Annotated[str, typer.Argument(help="Whose it is. Edits are recorded under this name.")]


@app.command()
def serve(
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="The port: 8470, or as in [viewer].")] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. Any but loopback needs tokens.")] = None,
) -> None:
    """Run the viewer until Ctrl+C."""
    from gleanline.viewer.guard import is_loopback
    from gleanline.viewer.server import running

    workspace = Workspace.load()
    settings = workspace.settings.viewer
    if not has_repository(workspace):
        note(nothing_harvested(workspace))
    with suppress(KeyboardInterrupt), running(workspace, port, host) as address:
        print(f"Viewer: {address}", flush=True)
        if not (settings.certificate or is_loopback(host or settings.host)):
            note("Without `certificate` and `key` under [viewer], tokens and lineage cross the network unencrypted.")
        note("Press Ctrl+C to stop.")
        while True:
            time.sleep(3600)  # on Windows, Ctrl+C ends a sleep but not a wait for a thread


@tokens.command()
def add(name: TokenName, edit: Annotated[bool, typer.Option("--edit", help="Let it edit, too.")] = False) -> None:
    """Make a token, and print it this once."""
    print(Tokens(Workspace.load()).add(name, edit))
    note(f"This token can {'read and edit' if edit else 'only read'}. It cannot be shown again.")


@tokens.command("list")
def list_tokens(form: FormatOption = Format.table) -> None:
    """The tokens, without their secrets."""
    print_rows(map(asdict, Tokens(Workspace.load()).listed()), ("name", "edits", "created"), form)


@tokens.command()
def remove(name: TokenName) -> None:
    """Revoke a token. A running viewer refuses it at once."""
    Tokens(Workspace.load()).remove(name)
