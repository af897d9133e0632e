"""One report definition, of any version."""

from collections.abc import Mapping

from lxml.etree import _Element

from gleanline.harvesters.ssas.elements import each, tag, text
from gleanline.harvesters.ssrs.datasets import Dataset
from gleanline.harvesters.ssrs.fields import describe_field, fields_of
from gleanline.harvesters.ssrs.items import DatasetField, Items
from gleanline.harvesters.ssrs.library import Library, dataset_ref
from gleanline.harvesters.ssrs.parameters import Parameters
from gleanline.plugins import Facts, InputError, Ref, Scope


def interpret_report(
    facts: Facts, root: _Element, ref: Ref, library: Library, usage: Mapping[str, str] | None = None
) -> Scope:
    """`usage` is what a server knows of who reads it."""
    if tag(root) != "Report":
        raise InputError(f"it holds a {tag(root)}, and not a report")
    datasets = {name: dataset for dataset in each(root, "DataSets/*") if (name := dataset.get("Name"))}
    fields = {name: fields_of(dataset) for name, dataset in datasets.items()}
    parameters = Parameters(root)
    described = {
        "description": text(root, "Description"),
        "author": text(root, "Author"),
        "parameters": ", ".join(parameters.elements),
    }
    report = facts.declare(ref, [], {**described, **(usage or {})})
    items = Items(report, root, library, fields)
    items.interpret()
    for name, dataset in datasets.items():
        columns = [describe_field(field, items.shown[DatasetField(name, key)]) for key, field in fields[name].items()]
        scope = facts.declare(dataset_ref(ref, name), columns, usage, parent=report, line=dataset.sourceline)
        Dataset(scope, dataset, root, library, parameters).interpret()
    return report
