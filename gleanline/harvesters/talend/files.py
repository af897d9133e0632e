"""The components that read, write, list and load files."""

from gleanline.harvesters.talend.components import Component
from gleanline.harvesters.talend.java import evaluate
from gleanline.harvesters.talend.tables import table_of
from gleanline.plugins import Field, Ref
from gleanline.plugins.databases import file_at
from gleanline.plugins.flows import Stream


def bulk_load(component: Component) -> Stream:
    """A file that the job has written itself has the columns of that output, which are loaded in order."""
    file, stored = _files(component)[0], component.stored_names
    rows = component.step.read(file, component.job.files.get(file.name) or list(stored))
    # The table's real order decides, so a column that the two schemas name differently is not certain.
    fields = [
        Field(stored[own], [rows.pick(name)], guessed=name != own)
        for name, own in zip(rows.names, stored, strict=False)
    ]
    component.step.write(table_of(component), component.step.make([rows], fields))
    return rows


def _files(component: Component) -> list[Ref]:
    sheets = [evaluate(name, component.job.context) for name in component.cells("SHEETLIST", "SHEETNAME")]
    sheets = [] if component.on("ALL_SHEETS") else sheets
    # A file that is written under today's date is read back by a mask.
    names = ("REMOTE_FILENAME", "FILENAME", "FILE", "DATA_FILE", "DATAFILE", "DATA", "KEY")
    path = component.value(*names).replace("${TalendDate}", "*")
    return [file_at(path, sheet) for sheet in sheets or [component.value("SHEETNAME")]]


def file_list(component: Component) -> Stream:
    """The files that it loops over go by their mask."""
    job, folder = component.job, component.value("DIRECTORY")
    masks = [evaluate(mask, job.context) for mask in component.cells("FILES", "FILEMASK")]
    mask = masks[0] if len(masks) == 1 else "*"
    ends = {"FILE": mask, "FILEDIRECTORY": folder, "FILEPATH": f"{folder}/{mask}"}
    job.context = job.context.having({f"{component.name}_CURRENT_{end}": value for end, value in ends.items()})
    return component.rows


def file_copy(component: Component) -> Stream:
    source = file_at(component.value("FILENAME", "FROM_KEY"))
    name = (component.value("DESTINATION_RENAME") if component.on("RENAME") else "") or source.name
    target = file_at(component.value("TO_KEY") or f"{component.value('DESTINATION')}/{name}")
    if target.name != source.name:  # files of one name are one node, whatever their folders
        component.step.write(target, component.step.read(source), "name")
    return component.rows


def file_input(component: Component) -> Stream:
    component.note_dynamic()
    return component.step.extend([component.step.read(ref, component.columns) for ref in _files(component)])


def file_output(component: Component) -> Stream:
    component.note_dynamic()
    rows = component.give()
    file = _files(component)[0]
    component.job.files[file.name] = list(rows.names)
    component.step.write(file, rows)
    return rows


def multiple_input(component: Component) -> dict[str, Stream]:
    """A file with several kinds of record has a schema, and an output, for each."""
    file = _files(component)[0]
    return {
        schema.get("name", ""): component.step.read(file, [c.get("name", "") for c in schema.iterchildren("{*}column")])
        for schema in component.element.iterchildren("{*}metadata")
    }


def multiple_output(component: Component) -> Stream:
    """Each input is a kind of record. An XML tree takes only the columns that it names, as `link:column`."""
    named = set(component.tree_columns)
    for link, rows in component.inputs.items():
        fields = [rows.copy(name) for name in rows.names if not named or f"{link}:{name}" in named]
        component.step.write(_files(component)[0], component.step.make([rows], fields))
    return component.rows


def pivoted_output(component: Component) -> Stream:
    """The columns that it makes are named by the data, so `*` stands for them."""
    groups, rows = component.cells("GROUPBYS", "INPUT_COLUMN"), component.rows
    values, key = rows.picks([component.raw("AGGREGATION_COLUMN")]), rows.picks([component.raw("PIVOT_COLUMN")])
    fields = [*map(rows.copy, groups), Field("*", values, key, aggregates=True)]
    component.step.write(_files(component)[0], component.step.make([rows], fields, rows.picks(groups)))
    return rows
