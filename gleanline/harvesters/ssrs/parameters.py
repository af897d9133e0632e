"""A report's parameters: their defaults, and the dataset fields that people choose their values from."""

from lxml.etree import _Element

from gleanline.harvesters.ssas.elements import each, text
from gleanline.harvesters.ssrs.expressions import Reference, Terms, is_expression, readable, references


class Parameters:
    def __init__(self, report: _Element) -> None:
        self.elements = {found.get("Name", ""): found for found in each(report, "ReportParameters/*")}
        self._datasets = [dataset.get("Name", "") for dataset in each(report, "DataSets/*")]

    def default(self, name: str) -> str | None:
        value = text(self.elements[name], "DefaultValue/Values/Value") if name in self.elements else ""
        return value if value and not is_expression(value) else None

    def fields(self, terms: Terms) -> list[Reference]:
        """The fields of named datasets that an expression depends on, through any parameters."""
        return [found for found in self._behind(terms) if found.is_field and found.dataset and found.name]

    def taken_by(self, element: _Element) -> set[str]:
        """The parameters that the expressions within an element depend on."""
        texts = map(str, element.itertext())
        expressions = (readable(found) for found in texts if is_expression(found))
        return {found.name for terms in expressions for found in self._behind(terms) if not found.is_field}

    def _behind(self, terms: Terms) -> list[Reference]:
        queue = list(dict.fromkeys(references(terms, self._datasets)))
        for reference in queue:
            if not reference.is_field and reference.name in self.elements:
                queue += [more for more in self._feeds(self.elements[reference.name]) if more not in queue]
        return queue

    def _feeds(self, parameter: _Element) -> list[Reference]:
        lists = each(parameter, "*/DataSetReference")
        feeds = [Reference("fields", text(listed, "ValueField"), text(listed, "DataSetName")) for listed in lists]
        for value in each(parameter, "DefaultValue/Values/Value"):
            feeds += references(readable(value.text or ""), self._datasets)
        return [feed for feed in feeds if not feed.is_field or feed.dataset in self._datasets]
