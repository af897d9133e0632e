"""Subreports and drill-through: the reports that one opens, and the datasets that the values passed to them filter."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from lxml.etree import _Element

from gleanline.harvesters.ssas.elements import each, text
from gleanline.harvesters.ssas.mdx.syntax import UNKNOWN
from gleanline.harvesters.ssrs.expressions import readable, texts
from gleanline.harvesters.ssrs.parameters import Parameters


def links_of(report: _Element) -> list[_Element]:
    """Each `Subreport` and `Drillthrough`."""
    return each(report, ".//ReportName/..")


def opened_by(link: _Element) -> list[str]:
    """The names or paths of the reports that a link may open, as far as they are known before it runs."""
    names = (name.strip() for name in texts(readable(text(link, "ReportName"))))
    return [name for name in names if name and UNKNOWN not in name]


def passed_by(link: _Element) -> dict[str, _Element]:
    """The value for each parameter of the report that is opened."""
    return {found.get("Name", ""): value for found in each(link, "Parameters/*") for value in each(found, "Value")}


class Outline(NamedTuple):
    """For each parameter of a report: the datasets that take it, and the reports and parameters that it goes on to."""

    datasets: dict[str, list[str]]
    onward: dict[str, list[tuple[str, str]]]


@lru_cache(maxsize=256)
def outline_of(report: _Element) -> Outline:
    parameters, outline = Parameters(report), Outline({}, {})
    for dataset in each(report, "DataSets/*"):
        for name in parameters.taken_by(dataset):
            outline.datasets.setdefault(name, []).append(dataset.get("Name", ""))
    for link in links_of(report):
        for renamed, value in passed_by(link).items():
            for name in parameters.taken_by(value):
                outline.onward.setdefault(name, []).extend((opened, renamed) for opened in opened_by(link))
    return outline


# Given the path of a report and a name that it opens, the path and the outline of that report.
Opener = Callable[[str, str], tuple[str, Outline] | None]


def filtered_datasets(origin: str, name: str, parameter: str, opener: Opener) -> list[tuple[str, str]] | None:
    """The datasets that take a parameter of an opened report, at any remove, each with the path of its report.

    None means that the report was not found.
    """
    if opener(origin, name) is None:
        return None
    datasets: list[tuple[str, str]] = []
    queue, seen = [(origin, name, parameter)], set()
    for caller, opened, passed in queue:
        found = opener(caller, opened)
        if found and (found[0], passed) not in seen:
            path, outline = found
            seen.add((path, passed))
            datasets += [(path, dataset) for dataset in outline.datasets.get(passed, ())]
            queue += [(path, *link) for link in outline.onward.get(passed, ())]
    return list(dict.fromkeys(datasets))
