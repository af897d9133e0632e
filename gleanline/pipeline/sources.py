"""Decides which sources, and which parts of them, a harvest reads."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice, product
from pathlib import Path

import sqlalchemy as sa

from gleanline.errors import UsageError
from gleanline.plugins.registry import installed
from gleanline.records import from_json
from gleanline.repository import schema
from gleanline.repository.store import Repository
from gleanline.settings import SourceSettings, Workspace

_PROJECT_DEPTH = 5  # how far above a path its project file is looked for
# A folder that held nothing, or whose files all went to configured sources, is not worth remembering.
_SOURCES_IN_USE = schema.sources.select().where(
    sa.exists().where(
        schema.units.c.source == schema.sources.c.name,
        schema.units.c.summary.is_not(None) | (schema.units.c.error != ""),
    )
)


@dataclass
class Source:
    """Harvesters can read anything under `root`. Units are listed under `scopes`, where "" is all of it."""

    name: str
    root: Path | None
    scopes: list[str]
    settings: SourceSettings = field(default_factory=SourceSettings)
    whole: bool = False  # whether the scopes are all that the source has
    absorbs: list[str] = field(default_factory=list)  # remembered sources inside it, which it replaces
    without: list[str] = field(default_factory=list)  # paths inside it that belong to configured sources

    def cedes(self, path: str) -> bool:
        return any(within(path, scope) for scope in self.without)


def configured(workspace: Workspace, name: str) -> Source:
    settings = workspace.settings.sources[name]
    if not settings.path:
        return Source(name, None, [""], settings, whole=True)
    path = (workspace.folder / Path(settings.path.replace("\\", "/")).expanduser()).resolve()
    path = path.parent if _is_project(path.name) and path.is_file() else path
    root = _root(path)
    return Source(name, root, [_relative(path, root)], settings, whole=True)


def choose(workspace: Workspace, repository: Repository, paths: Sequence[Path] = ()) -> list[Source]:
    """The sources of these paths; with none, the configured sources; with none of those, the remembered ones."""
    with repository.reading() as connection:
        rows = connection.execute(_SOURCES_IN_USE).all()
    remembered = {row.name: Source(row.name, Path(row.root), from_json(row.scopes)) for row in rows if row.root}
    known = remembered | {name: configured(workspace, name) for name in workspace.settings.sources}
    if paths:
        chosen = _cover(paths, known, {row.name for row in rows})
    else:
        chosen = [known[name] for name in workspace.settings.sources or remembered]
        if not chosen:
            raise UsageError("Give a file or a folder to harvest, or list sources in gleanline.toml.")
    for source in chosen:
        for inner in remembered.values():
            if inner.name != source.name and inner.name not in workspace.settings.sources:
                _absorb(source, inner)
        source.scopes = outermost(source.scopes)
    _cede(chosen, [known[name] for name in workspace.settings.sources])
    for old in remembered.values():
        if old.name not in workspace.settings.sources and (heir := _heir(old, chosen, repository)):
            heir.absorbs.append(old.name)
    absorbed = {name for source in chosen for name in source.absorbs}
    return [source for source in chosen if source.name not in absorbed or source.whole]


def taken_over(workspace: Workspace, repository: Repository, source: Source) -> list[int]:
    """The units that remembered sources have in a configured source's folder. Left there, they would go stale."""
    if not (source.settings.path and source.root and source.scopes):
        return []
    folder, units = source.root / source.scopes[0], schema.units
    taken = []
    with repository.reading() as connection:
        for other in connection.execute(schema.sources.select()).all():
            if other.root and other.name not in workspace.settings.sources and folder.is_relative_to(other.root):
                scope = _relative(folder, Path(other.root))
                rows = connection.execute(sa.select(units.c.id, units.c.path).where(units.c.source == other.name))
                taken += [unit for unit, path in rows if within(path, scope)]
    return taken


def within(path: str, scope: str) -> bool:
    return not scope or path == scope or path.startswith(f"{scope}/")


def outermost(scopes: Sequence[str]) -> list[str]:
    listed = set(scopes)
    above = {scope: {scope[:at] for at, letter in enumerate(scope) if letter == "/" or not at} for scope in listed}
    return sorted(scope for scope in listed if listed.isdisjoint(above[scope]))


def _cover(paths: Sequence[Path], known: dict[str, Source], taken: set[str]) -> list[Source]:
    given = [path.expanduser().resolve() for path in paths]
    for at, path in enumerate(given):  # a project file stands for its folder, unless members are given with it
        if _is_project(path.name) and path.is_file() and not any(path.parent in o.parents for o in given if o != path):
            given[at] = path.parent
    chosen: dict[str, Source] = {}
    for root, path in sorted((_root(path), path) for path in given):
        owners = [s for s in known.values() if s.root and _holds(s, path, root)]
        owner = max(owners, key=lambda source: (source.whole, len(str(source.root))), default=None)
        if owner is None:
            if not path.exists():
                raise UsageError(f"There is no file or folder {path}.")
            names = chain(
                [root.name or "root", f"{root.parent.name}-{root.name}"], (f"{root.name}-{n}" for n in count(2))
            )
            name = next(name for name in names if name not in known and name not in taken)
            owner = known[name] = Source(name, root, [])
        assert owner.root
        source = chosen.setdefault(owner.name, Source(owner.name, owner.root, [], owner.settings))
        source.scopes.append(_relative(path, owner.root))
    return list(chosen.values())


def _cede(chosen: list[Source], settled: list[Source]) -> None:
    """A folder around configured sources leaves their files to them, and they are harvested along with it."""
    for outer, inner in product(list(chosen), settled):
        if outer.settings.path or not (outer.root and inner.root):
            continue
        folder = inner.root / inner.scopes[0]
        if any(folder.is_relative_to(outer.root / scope) for scope in outer.scopes):
            outer.without.append(_relative(folder, outer.root))
            chosen[:] = [*(source for source in chosen if source.name != inner.name), inner]


def _holds(source: Source, path: Path, root: Path) -> bool:
    assert source.root
    if source.whole:
        return path.is_relative_to(source.root / source.scopes[0])
    return root.is_relative_to(source.root) or (not path.exists() and path.is_relative_to(source.root))


def _absorb(source: Source, inner: Source) -> None:
    if source.root and inner.root and inner.root.is_relative_to(source.root):
        scopes = [_relative(inner.root / scope, source.root) for scope in inner.scopes]
        if not source.settings.path:
            source.scopes += [scope for scope in scopes if (source.root / scope).exists()]
        if all(any(within(scope, outer) for outer in source.scopes) for scope in scopes):
            source.absorbs.append(inner.name)


def _heir(old: Source, chosen: list[Source], repository: Repository) -> Source | None:
    """The source that a folder which no longer exists has become: most of its files are there, under the same paths."""
    if old.root is None or os.path.exists(old.root):
        return None
    table = schema.units
    with repository.reading() as connection:
        query = sa.select(table.c.path).where(table.c.source == old.name, table.c.summary.is_not(None))
        paths = connection.scalars(query).all()
        seen = set(connection.scalars(sa.select(schema.sources.c.name)))
    for source in chosen:
        if source.root and source.name not in seen:
            listed = [path for path in paths if any(within(path, scope) for scope in source.scopes)]
            if 2 * sum(os.path.exists(source.root / path) for path in listed) > len(paths):
                return source
    return None


def _is_project(name: str) -> bool:
    return name.lower().endswith(
        tuple(end for harvester in installed().harvesters.values() for end in harvester.projects)
    )


def _root(path: Path) -> Path:
    """The folder of the project that a path belongs to, or else its own."""
    own = path.parent if path.is_file() else path
    for folder in islice((own, *own.parents), _PROJECT_DEPTH):
        try:
            names = os.listdir(folder)
        except OSError:
            break
        if any(_is_project(name) and (folder / name).is_file() for name in names if "." in name):
            return folder
        if ".git" in names or folder == Path.home():
            break
    return own


def _relative(path: Path, root: Path) -> str:
    return "/".join(path.relative_to(root).parts)
