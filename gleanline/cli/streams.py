"""What happens when standard output goes away, as after `| head`, or when a disk is full."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gleanline.errors import GleanlineError

CLOSED_PIPE = 141  # the status that a shell gives a program whose reader has left


@contextmanager
def delivering_output() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        _discard_output()
        if _is_closed_pipe(error):
            sys.exit(CLOSED_PIPE)
        where = f"{error.filename}: " if error.filename else ""
        raise GleanlineError(f"{where}{error.strerror or error}.") from error


def _is_closed_pipe(error: OSError) -> bool:
    on_windows = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    return on_windows or isinstance(error, BrokenPipeError)


def _discard_output() -> None:
    """Or Python tries what is still buffered once more as it exits, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
