"""One database project: its files, its SQLCMD variables, and the databases that it refers to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from gleanline.plugins import InputError, Listing, parse_xml

if TYPE_CHECKING:
    from lxml.etree import _Element

_WILDCARDS = {r"\*\*/": "(?:.*/)?", r"\*\*": ".*", r"\*": "[^/]*", r"\?": "[^/]"}


class Reference(NamedTuple):
    """With neither a `variable` nor a `literal` name, the other's objects are in the same database."""

    path: str  # in lower case
    name: str
    variable: str
    literal: str


@dataclass
class Files:
    """MSBuild items. Paths are in lower case, and start at the source's folder."""

    listed: set[str]
    patterns: list[re.Pattern[str]]

    def __contains__(self, path: str) -> bool:
        return path in self.listed or any(pattern.fullmatch(path) for pattern in self.patterns)


@dataclass(eq=False)
class Project:
    path: str
    name: str
    targets: list[str]  # the databases that it is published to
    variables: dict[str, str]
    references: list[Reference]
    built: Files
    removed: Files

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    def holds(self, path: str) -> bool:
        return path.casefold() in self.built and path.casefold() not in self.removed


def read_project(listing: Listing, path: str) -> Project:
    root, folder = parse_xml(listing.tree.read(path)), posixpath.dirname(path)
    profiles = list(_companions(listing, folder, ".publish.xml"))
    built, removed = _paths(root, folder, "Build", "Include"), _paths(root, folder, "Build", "Exclude")
    if root.get("Sdk") or root.find("{*}Sdk") is not None:  # an SDK-style project lists no members
        built.append(posixpath.join(folder.casefold(), "**"))
        removed += _paths(root, folder, "Build", "Remove")
        removed += [
            file for tag in ("None", "PreDeploy", "PostDeploy") for file in _paths(root, folder, tag, "Include")
        ]
    targets = [_property(root, "TargetDatabase"), *(_property(profile, "TargetDatabaseName") for profile in profiles)]
    return Project(
        path,
        _property(root, "Name") or PurePosixPath(path).stem,
        list(dict.fromkeys(filter(None, targets))),
        _variables([root, *_companions(listing, folder, ".sqlcmdvars"), *profiles]),
        list(_references(root, folder)),
        _files(built),
        _files(removed),
    )


def _companions(listing: Listing, folder: str, suffix: str) -> Iterator[_Element]:
    """Files beside the project, or one folder down. They only add hints, so a damaged one is passed over."""
    for inner in (folder, *listing.tree.entries(folder)[1]):
        for path in listing.tree.files(inner, (suffix,), deep=False):
            with suppress(InputError):
                yield parse_xml(listing.tree.read(path))


def _property(root: _Element, name: str) -> str:
    values = (_literal(element.text) for element in root.iterfind(f"{{*}}PropertyGroup/{{*}}{name}"))
    return next(filter(None, values), "")


def _metadata(item: _Element, name: str) -> str:
    return _literal(item.get(name) or item.findtext(f"{{*}}{name}"))


def _literal(text: str | None) -> str:
    """What names an MSBuild property is known only to the build."""
    return "" if not text or "$(" in text else unquote(text.strip())


def _variables(documents: list[_Element]) -> dict[str, str]:
    """The first value that the project, its variables file or a publish profile gives."""
    found: dict[str, str] = {}
    for document in documents:
        for item in document.iterfind("{*}ItemGroup/{*}SqlCmdVariable"):
            if value := _metadata(item, "Value") or _metadata(item, "DefaultValue"):
                found.setdefault(item.get("Include", "").casefold(), value)
        for item in document.iterfind("{*}Properties/{*}Property"):
            if value := _metadata(item, "PropertyValue"):
                found.setdefault(_metadata(item, "PropertyName").casefold(), value)
    return found


def _references(root: _Element, folder: str) -> Iterator[Reference]:
    for item in root.iterfind("{*}ItemGroup/*"):
        if str(item.tag).endswith(("ProjectReference", "ArtifactReference", "PackageReference")):
            written = unquote(item.get("Include", ""))
            name = written if str(item.tag).endswith("PackageReference") else PureWindowsPath(written).stem
            variable = _metadata(item, "DatabaseSqlCmdVariable") or _metadata(item, "DatabaseVariableName")
            literal = _metadata(item, "DatabaseVariableLiteralValue").strip("[]")
            yield Reference(_resolve(folder, written), name, variable.casefold(), literal)


def _paths(root: _Element, folder: str, tag: str, attribute: str) -> list[str]:
    lists = [item.get(attribute, "") for item in root.iterfind(f"{{*}}ItemGroup/{{*}}{tag}")]
    return [_resolve(folder, unquote(file.strip())) for files in lists for file in files.split(";") if file.strip()]


def _resolve(folder: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(folder, written.replace("\\", "/"))).casefold()


def _files(paths: list[str]) -> Files:
    return Files(set(paths), [_pattern(path) for path in paths if "*" in path or "?" in path])


def _pattern(path: str) -> re.Pattern[str]:
    """
    >>> [bool(_pattern(pattern).fullmatch("a/b/c.sql")) for pattern in ("a/**/*.sql", "a/*.sql")]
    [True, False]
    """
    wildcard = "|".join(map(re.escape, _WILDCARDS))
    return re.compile(re.sub(wildcard, lambda found: _WILDCARDS[found[0]], re.escape(path)))
