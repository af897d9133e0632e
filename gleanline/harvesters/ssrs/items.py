"""Report items: which fields each uses and shows, and which reports it opens."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from lxml import etree
from lxml.etree import _Element
from msgspec.structs import replace

from gleanline.harvesters.ssas.elements import each, tag, text
from gleanline.harvesters.ssas.mdx.syntax import UNKNOWN
from gleanline.harvesters.ssrs.expressions import Reference, references, texts
from gleanline.harvesters.ssrs.library import Library
from gleanline.harvesters.ssrs.parameters import read_expression
from gleanline.plugins import Ref, Scope

_REGIONS = frozenset("Tablix Table Matrix List Chart GaugePanel Map CustomReportItem".split())
_ITEMS = frozenset("Textbox Image Subreport Rectangle Line ReportParameter".split())
# Within these, a field arranges or formats what is shown.
_ARRANGING = frozenset(
    "Filters SortExpressions Sorting UserSort GroupExpressions Parameters Visibility Style Action Variables".split()
)
_NAMING_FIELDS = etree.XPath(".//text()[contains(., 'ields') or contains(., 'IELDS')]")


class Items:
    """Each outermost data region is one item, as is each text box, image or subreport outside them."""

    def __init__(self, report: Scope, library: Library, datasets: Mapping[str, Collection[str]]) -> None:
        self._report, self._library, self._datasets = report, library, datasets
        self._scopes: dict[str, Scope] = {}
        self.shown: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)  # dataset and field -> items
        self._used: set[tuple[int, str, str]] = set()

    def interpret(self, root: _Element) -> None:
        for part in root:
            if tag(part) not in ("DataSets", "DataSources", "Code", "EmbeddedImages"):
                for found in _NAMING_FIELDS(part):
                    if found.lstrip().startswith("="):
                        self._expression(found.getparent())
        for listed in each(root, "ReportParameters/*/*/DataSetReference"):
            for name in filter(None, (text(listed, "ValueField"), text(listed, "LabelField"))):
                self._use(
                    listed, Reference("fields", name, text(listed, "DataSetName")), [listed, *listed.iterancestors()]
                )
        for opened in root.iter("{*}ReportName"):
            self._open(opened)

    def _owner(self, above: list[_Element]) -> Scope:
        regions = [element for element in above if tag(element) in _REGIONS and element.get("Name")]
        item = regions[-1] if regions else next((e for e in above if tag(e) in _ITEMS and e.get("Name")), None)
        if item is None:
            return self._report
        report = self._report
        name = f"{'@' if tag(item) == 'ReportParameter' else ''}{item.get('Name')}"
        if name not in self._scopes:
            ref = Ref(report.ref.connection, report.ref.name, name, "report item")
            self._scopes[name] = report.facts.declare(ref, [], {"type": tag(item)}, parent=report, line=item.sourceline)
        return self._scopes[name]

    def _expression(self, element: _Element) -> None:
        above = list(element.iterancestors())
        for reference in references(read_expression(self._owner(above), element), self._datasets):
            if reference.collection == "fields":
                self._use(element, reference, above)

    def _use(self, element: _Element, reference: Reference, above: list[_Element]) -> None:
        scope, line = self._owner(above), element.sourceline
        # A nested region takes the dataset of the outermost one, whatever it says itself.
        named = [text(region, "DataSetName") for region in reversed(above) if tag(region) in _REGIONS]
        dataset = next(filter(None, [reference.dataset, *named]), "")
        candidates = [dataset] if dataset in self._datasets else self._datasets
        fields = [(d, field) for d in candidates for field in self._datasets[d] if reference.name in ("", field)]
        if not reference.name:
            scope.gap("dynamic-field", "an expression chooses its field at run time, and may use any", line=line)
        elif not fields:
            scope.gap("unknown-field", f"it uses a field {reference.name}, which its dataset does not have", line=line)
        shows = scope is not self._report and _ARRANGING.isdisjoint(map(tag, above))
        for dataset, field in fields:
            if (scope.position, dataset, field) not in self._used:
                self._used.add((scope.position, dataset, field))
                scope.uses(
                    replace(self._report.ref, schema=self._report.ref.name, name=dataset), "reads", field, line=line
                )
            if shows:
                self.shown[dataset, field][scope.ref.name] = None

    def _open(self, element: _Element) -> None:
        """A subreport, or the target of a drill-through."""
        scope = self._owner(list(element.iterancestors()))
        names = [name for name in texts(read_expression(scope, element)) if name.strip()]
        known = [name.strip() for name in names if UNKNOWN not in name]
        if names and not known:
            scope.gap("dynamic-report", "the report that it opens is chosen at run time", line=element.sourceline)
        for name in known:
            for caller in dict.fromkeys((scope.position, self._report.position)):
                Scope(scope.facts, caller).uses(self._library.ref(name, "report"), "calls", line=element.sourceline)
