"""The rules of the components that match rows or words, with a table or with each other."""

from collections.abc import Callable

from gleanline.harvesters.biml.components import Component, Outputs
from gleanline.harvesters.biml.documents import attribute, is_on
from gleanline.harvesters.biml.endpoints import file_named, rows_read
from gleanline.harvesters.biml.tables import locate, table_named
from gleanline.plugins import Field, Pick, table_ref
from gleanline.plugins.flows import Stream

_GROUPING_COLUMNS = {
    "InputKeyColumnName": "_key_in",
    "OutputKeyColumnName": "_key_out",
    "SimilarityScoreColumnName": "_score",
}
_CLEANSED = ("Source", "Output", "Status", "Reason", "Confidence")


def _keys(stream: Stream, reference: Stream, pairs: list[tuple[str, str]]) -> list[Pick]:
    return [pick for own, other in pairs for pick in (stream.pick(own), reference.pick(other))]


def _lookup(component: Component) -> Outputs:
    step, stream, element = component.step, component.input, component.element
    if element.get("CacheConnectionName") and not element.get("OleDbConnectionName"):
        reference = step.read(file_named(component, "Input")[0])
    else:
        reference = rows_read(component)
    keys = _keys(stream, reference, [(own, other) for own, other, _ in component.columns("Inputs/*")])
    copied = [
        Field(column.get("ReplaceColumn") or target, [reference.pick(source)], keys)
        for source, target, column in component.columns("Outputs/*")
    ]
    if element.tag == "FuzzyLookup":
        copied += [Field(name, keys) for name in ("_Similarity", "_Confidence")]
    keeps_all = element.tag == "FuzzyLookup" or element.get("NoMatchBehavior") == "IgnoreFailure"
    matched = step.extend([stream], copied, () if keeps_all else keys)
    return {"Match": matched, "Output": matched, "NoMatch": step.extend([stream], filters=keys)}


def _slowly_changing_dimension(component: Component) -> Outputs:
    """It only routes rows, by comparing them with the dimension."""
    stream = component.input
    compared = [names[:2] for names in component.columns() if names[2].get("MappingType", "Other") != "Other"]
    return {"Output": component.step.extend([stream], filters=_keys(stream, rows_read(component), compared))}


def _fuzzy_grouping(component: Component) -> Outputs:
    stream, columns = component.input, component.columns()
    compared = [stream.pick(source) for source, _, column in columns if column.get("MatchType") != "PassThrough"]
    key_in, *grouping = (component.element.get(key, usual) for key, usual in _GROUPING_COLUMNS.items())
    fields = [Field(key_in), *(Field(name, compared) for name in grouping)]
    for source, _, column in columns:
        fields.append(Field(column.get("GroupOutputAlias", f"{source}_clean"), [stream.pick(source)], compared))
        fields.append(Field(column.get("SimilarityOutputAlias", ""), [stream.pick(source)], compared))
    renamed = [stream.copy(source, target) for source, target, _ in columns]
    return {"Output": component.step.extend([stream], renamed + fields)}


def _terms(component: Component, own: str, external: str) -> list[Pick]:
    """The column of terms, in a table of the project or in any other."""
    element, step = component.element, component.step
    if scoped := attribute(element, own, "ColumnName"):
        table, _, column = scoped.rpartition(".")
        return [step.read(locate(table_named(component.library, table), component.connection())).pick(column)]
    if table := attribute(element, external, "Table"):
        return [step.read(table_ref(table, component.connection())).pick(attribute(element, external, "Column"))]
    return []


def _term_extraction(component: Component) -> Outputs:
    stream, element = component.input, component.element
    text = [stream.pick(element.get("TermExtractionColumn", ""))]
    names = element.get("TermOutputColumn", "Term"), element.get("ScoreOutputColumn", "Score")
    excluded = _terms(component, "ExclusionTermTableColumnInput", "ExclusionTermExternalTableColumnInput")
    return {"Output": component.step.make([stream], [Field(name, text) for name in names], excluded)}


def _term_lookup(component: Component) -> Outputs:
    stream = component.input
    columns = [(*names, column.get("InputColumnUsageType", "PassThrough")) for *names, column in component.columns()]
    terms = _terms(component, "ReferenceTermTableColumnInput", "ExternalReferenceTermTableColumnInput")
    text = [stream.pick(source) for source, _, usage in columns if usage != "PassThrough"]
    fields = [stream.copy(source, target) for source, target, usage in columns if usage != "Lookup"]
    fields += [Field("Term", text + terms), Field("Frequency", text, terms)]
    combine = component.step.extend if is_on(component.element, "AutoPassThrough") else component.step.make
    return {"Output": combine([stream], fields, text + terms)}


def _cleansing(component: Component) -> Outputs:
    stream, fields = component.input, []
    for column in component.element.iterfind("Columns/*"):
        name = column.get("ColumnName", "")
        fields += [stream.copy(name, column.get(f"{part}Alias", f"{name}_{part}")) for part in _CLEANSED]
    return {"Output": component.step.extend([stream], fields)}


RULES: dict[str, Callable[[Component], Outputs]] = {
    "Lookup": _lookup,
    "FuzzyLookup": _lookup,
    "Scd": _slowly_changing_dimension,
    "SlowlyChangingDimension": _slowly_changing_dimension,
    "FuzzyGrouping": _fuzzy_grouping,
    "TermExtraction": _term_extraction,
    "TermLookup": _term_lookup,
    "DqsCleansing": _cleansing,
}
