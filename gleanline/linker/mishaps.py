"""Keeps a fault in the linker to the statement or step that met it."""

import os

from gleanline.linker.frame import Frame
from gleanline.sql.ir import MISHAPS


class Contained:
    """An error of the database is no such fault: it fails the scan, which then stores nothing."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, MISHAPS):
            return False
        if os.environ.get("GLEANLINE_DEBUG") and not isinstance(error, RecursionError):
            return False
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else type(error).__name__
        self._frame.gap("link-failed", f"this could not be followed: {cause}", "Add its flows with `gleanline link`.")
        return True
