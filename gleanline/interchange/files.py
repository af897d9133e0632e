"""The files that people name on the command line."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gleanline.errors import InputError, UsageError
from gleanline.plugins.text import read_text, unify_lines

MAX_BYTES = 200_000_000
_MAX_PROBLEMS = 20
_ASSUMED = (
    "%s is not Unicode, and was read as Windows-1252, which gives %r. If that is wrong, "
    'save it as UTF-8, or give its code page in gleanline.toml, such as encoding = "windows-1251".'
)
_log = logging.getLogger(__name__)


def read_bytes(path: Path) -> bytes:
    with opened_file(path) as stream:
        if os.fstat(stream.fileno()).st_size > MAX_BYTES:
            raise UsageError(f"{path.name} is larger than {MAX_BYTES // 1_000_000} MB. Split it.")
        return stream.read()


def as_text(data: bytes, name: str, encoding: str = "") -> str:
    try:
        text, assumed = read_text(data, encoding)
    except InputError as error:
        raise UsageError(f"{name} cannot be read: {error}.") from None
    if assumed:
        _log.warning(_ASSUMED, name, next(word for word in re.split(r"[ ,;\t\r\n]", text) if not word.isascii())[:60])
    return unify_lines(text)


@contextmanager
def opened_file(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None


@contextmanager
def replaced_file(path: Path) -> Iterator[IO[bytes]]:
    """The old file stays until the new one is whole."""
    partial = path.parent / f".{path.name}.{os.getpid()}.part"
    try:
        try:
            with partial.open("wb") as stream:
                yield stream
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from None


class Problems:
    """Collects the bad entries of a file, so that one message names them all."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._found: list[str] = []

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self._found.append(f"\n  {where}: {error}")

    def check(self) -> None:
        if self._found:
            hidden = len(self._found) - _MAX_PROBLEMS
            more = f"\n  and {hidden:,} more" if hidden > 0 else ""
            raise UsageError(f"Nothing was taken from {self._name}:{''.join(self._found[:_MAX_PROBLEMS])}{more}")
