"""Which of several files of one name a unit most likely means."""

import posixpath
from collections.abc import Iterable


def nearest_first(paths: Iterable[str], to: str) -> list[str]:
    """Those that share most folders with `to` come first. Ties keep their order.

    >>> nearest_first(["dev/load.prm", "prod/load.prm"], "prod/exports/wf.xml")
    ['prod/load.prm', 'dev/load.prm']
    """
    return sorted(paths, key=lambda path: -len(posixpath.commonpath([path, to])))
