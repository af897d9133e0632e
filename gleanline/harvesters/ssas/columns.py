"""Describes and writes the columns of a cube, a dimension, a model or a dataset."""

from collections.abc import Mapping

from lxml.etree import _Element

from gleanline.harvesters.ssas.elements import each, text
from gleanline.plugins import Column, Field, Scope, redact


def documentation(element: _Element) -> dict[str, str]:
    captions = dict.fromkeys(text(translation, "Caption") for translation in each(element, "Translations/*"))
    return {
        "description": text(element, "Description"),
        "translations": "; ".join(filter(None, captions)),
        "folder": text(element, "DisplayFolder") or text(element, "AttributeHierarchyDisplayFolder"),
    }


def column(name: str, attributes: Mapping[str, str]) -> Column:
    return Column(name, {key: redact(value) for key, value in attributes.items() if value})


def store(scope: Scope, field: Field, line: int | None) -> None:
    """Write one column of the scope's own object."""
    scope.write(scope.ref, scope.derive([], [field], line=line), whole=False, line=line)


def mark_filled(scope: Scope, name: str, how: str) -> None:
    """Say why one of the scope's own columns has no source."""
    for found in scope.declaration.columns or ():
        if found.name.casefold() == name.casefold():
            found.attributes = found.attributes | {"filled": how}
