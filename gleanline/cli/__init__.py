"""The command line. `--help` imports all of these modules, so each imports what is slow only when it runs."""

import gc
import io
import os
import sys
from importlib import import_module

from gleanline.errors import GleanlineError


def main() -> None:
    gc.set_threshold(200_000)  # imports and commands make many small objects, and few cycles
    from gleanline.cli.app import app as application
    from gleanline.cli.menu import modules_for
    from gleanline.plugins.secrets import redact

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a legacy console cannot show every name
            stream.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] in (["help"], ["/?"]):
        sys.argv[1:] = [*sys.argv[2:], "--help"]
    for module in modules_for("".join(sys.argv[1:2])):  # each registers its commands
        import_module(f"{__name__}.{module}")
    try:
        # On Windows, Typer would replace $name in a query or a name with an environment variable.
        application(prog_name="gleanline", windows_expand_args=False)
    except GleanlineError as error:
        if os.environ.get("GLEANLINE_DEBUG"):
            raise
        print(f"gleanline: {redact(str(error))}", file=sys.stderr)
        sys.exit(error.status)
    finally:
        gc.freeze()  # or the interpreter looks through every object once more as it exits
