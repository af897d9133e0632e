"""Report items: which fields each uses and shows, and which reports it opens."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element

from gleanline.harvesters.ssas.elements import each, first, tag, text
from gleanline.harvesters.ssas.mdx.syntax import UNKNOWN
from gleanline.harvesters.ssrs.expressions import Reference, read_expression, references, texts
from gleanline.harvesters.ssrs.library import Library, dataset_ref
from gleanline.harvesters.ssrs.links import links_of, opened_by, passed_by
from gleanline.harvesters.ssrs.parameters import Parameters
from gleanline.plugins import Pick, Ref, Scope

_REGIONS = frozenset("Tablix Table Matrix List Chart GaugePanel Map CustomReportItem".split())
_ITEMS = frozenset("Textbox Image Subreport Rectangle Line ReportParameter".split())
# Within these, a field arranges or formats what is shown.
_ARRANGING = frozenset(
    "Filters SortExpressions Sorting UserSort GroupExpressions Parameters Visibility Style Action Variables".split()
)
_NAMING_FIELDS = etree.XPath(".//text()[contains(., 'ields') or contains(., 'IELDS')]")


class DatasetField(NamedTuple):
    dataset: str
    name: str


class Items:
    """Each outermost data region is one item, as is each text box, image or subreport outside them."""

    def __init__(self, report: Scope, root: _Element, library: Library, fields: Mapping[str, Collection[str]]) -> None:
        self._report, self._root, self._library, self._datasets = report, root, library, fields
        self._parameters = Parameters(root)
        self._scopes: dict[str, Scope] = {}
        self._used: set[tuple[int, DatasetField]] = set()
        self.shown: dict[DatasetField, dict[str, None]] = defaultdict(dict)  # the names of the items that show each

    def interpret(self) -> None:
        for part in self._root:
            if tag(part) not in ("DataSets", "DataSources", "Code", "EmbeddedImages"):
                for found in _NAMING_FIELDS(part):
                    if found.lstrip().startswith("="):
                        self._expression(found.getparent())
        for listed in each(self._root, "ReportParameters/*/*/DataSetReference"):
            for named in each(listed, "ValueField") + each(listed, "LabelField"):
                if name := (named.text or "").strip():
                    self._use(named, Reference("fields", name, text(listed, "DataSetName")))
        for default in each(self._root, "ReportParameters/*/DefaultValue/Values/Value"):
            read_expression(self._report, default)  # for its gap
        for link in links_of(self._root):
            self._open(link)

    def _owner(self, element: _Element) -> Scope:
        named = [found for found in element.iterancestors() if found.get("Name")]
        regions = [found for found in named if tag(found) in _REGIONS]
        item = regions[-1] if regions else next((found for found in named if tag(found) in _ITEMS), None)
        report = self._report
        if item is None:
            return report
        name = f"{'@' if tag(item) == 'ReportParameter' else ''}{item.get('Name')}"
        if name not in self._scopes:
            ref = Ref(report.ref.connection, report.ref.name, name, "report item")
            self._scopes[name] = report.facts.declare(ref, [], {"type": tag(item)}, parent=report, line=item.sourceline)
        return self._scopes[name]

    def _expression(self, element: _Element) -> None:
        for reference in references(read_expression(self._owner(element), element), self._datasets):
            if reference.is_field:
                self._use(element, reference)

    def _resolve(self, element: _Element, reference: Reference) -> list[DatasetField]:
        """A nested region takes the dataset of the outermost one, whatever it says itself."""
        scoped = [text(region, "DataSetName") for region in element.iterancestors() if tag(region) in _REGIONS]
        dataset = next(filter(None, [reference.dataset, *reversed(scoped)]), "")
        return [
            DatasetField(candidate, name)
            for candidate in ([dataset] if dataset in self._datasets else self._datasets)
            for name in self._datasets[candidate]
            if reference.name in ("", name)
        ]

    def _use(self, element: _Element, reference: Reference) -> None:
        scope, line, fields = self._owner(element), element.sourceline, self._resolve(element, reference)
        if not reference.name:
            scope.gap("dynamic-field", "an expression chooses its field at run time, and may use any", line=line)
        elif not fields:
            scope.gap("unknown-field", f"it uses a field {reference.name}, which its dataset does not have", line=line)
        shows = scope is not self._report and _ARRANGING.isdisjoint(map(tag, element.iterancestors()))
        for field in fields:
            if (scope.position, field) not in self._used:
                self._used.add((scope.position, field))
                scope.uses(dataset_ref(self._report.ref, field.dataset), "reads", field.name, line=line)
            if shows:
                self.shown[field][scope.ref.name] = None

    def _open(self, link: _Element) -> None:
        named = first(link, "ReportName")
        assert named is not None
        scope, line, names = self._owner(named), named.sourceline, opened_by(link)
        if any(UNKNOWN in name for name in texts(read_expression(scope, named))) and not names:
            scope.gap("dynamic-report", "the report that it opens is chosen at run time", line=line)
        for name in names:
            for caller in (scope,) if scope is self._report else (scope, self._report):
                caller.uses(self._library.ref(name, "report"), "calls", line=line)
            self._pass(scope, link, name)

    def _pass(self, scope: Scope, link: _Element, name: str) -> None:
        """The fields that a link passes decide the rows of each dataset that takes them."""
        line = link.sourceline
        for parameter, value in passed_by(link).items():
            fields = self._behind(scope, value)
            datasets = self._library.filtered(name, parameter) if fields else []
            if datasets is None:
                remedy = "Harvest the folder that holds both reports."
                scope.gap("missing-report", f"it passes fields to {name}, which was not found", remedy, line=line)
            elif datasets:
                rows = scope.derive([], filters=[self._pick(scope, field, line) for field in fields], line=line)
                for dataset in datasets:
                    scope.write(dataset, rows, line=line)

    def _pick(self, scope: Scope, field: DatasetField, line: int | None) -> Pick:
        return Pick(scope.read(dataset_ref(self._report.ref, field.dataset), line=line), field.name)

    def _behind(self, scope: Scope, value: _Element) -> list[DatasetField]:
        """The fields that a value names, and those that its parameters are chosen from."""
        terms = read_expression(scope, value)
        named = [found for found in references(terms, self._datasets) if found.is_field]
        fields = (field for found in named + self._parameters.fields(terms) for field in self._resolve(value, found))
        return list(dict.fromkeys(fields))
