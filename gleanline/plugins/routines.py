"""Finds a routine's secret parameters in another file of the source, so that a call's password is never stored."""

from contextlib import suppress
from functools import lru_cache

from gleanline.errors import InputError
from gleanline.plugins.listing import Tree
from gleanline.plugins.secrets import declared_secrets
from gleanline.plugins.text import decode


def scripts_stamp(tree: Tree, routine: str) -> str | None:
    """Changes when a script that is named after the routine does. It is None while one has only just changed."""
    stamps = {path: tree.stamp(path, settled=True) for path in _scripts(tree, routine)}
    return "".join(f"{path}:{stamp}" for path, stamp in stamps.items()) if all(stamps.values()) else None


@lru_cache(maxsize=4096)
def secret_positions(tree: Tree, routine: str) -> list[int]:
    positions: set[int] = set()
    for path in _scripts(tree, routine):
        with suppress(InputError):  # that script's own unit reports it
            positions.update(declared_secrets(decode(tree.read(path))).get(routine, ()))
    return sorted(positions)


def _scripts(tree: Tree, routine: str) -> list[str]:
    """Projects and scripting tools name a file after its object: `Fetch.sql`, `dbo.Fetch.StoredProcedure.sql`."""
    return _scripts_by_word(tree).get(routine, [])


@lru_cache(maxsize=1)
def _scripts_by_word(tree: Tree) -> dict[str, list[str]]:
    scripts: dict[str, list[str]] = {}
    for path in tree.files("", (".sql",), deep=True):
        for word in path.rpartition("/")[2].lower().replace("__", ".").split(".")[:-1]:
            scripts.setdefault(word, []).append(path)
    return scripts
