"""Follows a job's hops from entry to entry."""

from lxml.etree import _Element

from gleanline.harvesters.kettle.documents import Document, text
from gleanline.harvesters.kettle.transformations import call, run_steps, steps_by_type
from gleanline.plugins import Ref, Scope
from gleanline.plugins.databases import table_in
from gleanline.plugins.flows import FlowStep, Stream

# Entries that move no rows.
_INERT = """SPECIAL SUCCESS ABORT DUMMY MAIL EVAL SIMPLE_EVAL WRITE_TO_LOG PING DELAY CHECK_DB_CONNECTIONS
FILE_EXISTS FILES_EXIST TABLE_EXISTS COLUMNS_EXIST WAIT_FOR_FILE WAIT_FOR_SQL EVAL_TABLE_CONTENT EVAL_FILES_METRICS
CREATE_FILE CREATE_FOLDER DELETE_FILE DELETE_FILES DELETE_FOLDERS FOLDER_IS_EMPTY ADD_RESULT_FILENAMES MSGBOX_INFO
DELETE_RESULT_FILENAMES FILE_COMPARE FOLDERS_COMPARE RunPipelineTests""".split()


class Job:
    def __init__(self, document: Document, scope: Scope) -> None:
        self._document = document
        self._scope = scope
        self._result: Stream | None = None  # the rows that a transformation has left for those after it

    def run(self) -> None:
        document, job = self._document, self._scope
        for name, entry in self._reached().items():
            if text(entry, "type") == "SET_VARIABLES":
                values = {text(f, "variable_name"): text(f, "variable_value") for f in entry.iterfind("fields/field")}
                document.variables = document.variables.having(values)
            elif name and text(entry, "type") not in _INERT:
                ref = Ref(job.ref.connection, job.ref.name, name, "task")
                task = job.facts.declare(ref, parent=job, line=entry.sourceline)
                self._run_entry(FlowStep(task, name, entry.sourceline), entry)

    def _reached(self) -> dict[str, _Element]:
        """The entries that enabled hops lead to from the start, nearest first."""
        root = self._document.root
        entries = {text(e, "name"): e for e in root.findall("entries/entry") + root.findall("actions/action")}
        hops = [(text(h, "from"), text(h, "to")) for h in root.iterfind("hops/hop") if text(h, "enabled") != "N"]
        reached = [name for name, entry in entries.items() if text(entry, "start") == "Y"]
        for name in reached:
            reached += [end for start, end in dict.fromkeys(hops) if start == name and end not in reached]
        return {name: entries[name] for name in reached if name in entries} or entries

    def _run_entry(self, flow: FlowStep, entry: _Element) -> None:
        document, kind, fill = self._document, text(entry, "type"), self._document.variables.fill
        if kind in ("TRANS", "JOB", "PIPELINE", "WORKFLOW"):
            if (path := call(document, flow, entry)) and kind in ("TRANS", "PIPELINE"):
                self._run_transformation(flow, entry, path)
        elif kind == "SQL":
            in_file = text(entry, "sqlfromfile") in ("T", "Y")
            sql = document.sql_in(text(entry, "sqlfilename"), flow) if in_file else fill(text(entry, "sql"))
            flow.query(sql, document.connection(text(entry, "connection")))
        elif kind == "TRUNCATE_TABLES":
            connection = document.connection(text(entry, "connection"))
            for found in entry.iterfind("fields/field"):
                flow.uses(table_in(connection, fill(text(found, "name")), fill(text(found, "schemaname"))), "writes")
        else:
            flow.gap("unknown-task", f"what a {kind} entry reads and writes is not traced")

    def _run_transformation(self, flow: FlowStep, entry: _Element, path: str) -> None:
        """It is followed again here if the job gives it values of its own, or it takes or leaves result rows."""
        job = self._document
        own = Document(job.context, path)
        listed = entry.iterfind("parameters/parameter")
        given = job.child(path, {text(found, "name"): job.variables.fill(text(found, "value")) for found in listed})
        written = "\n".join(own.root.itertext())
        steps = steps_by_type(own)
        takes = dict.fromkeys(steps["RowsFromResult"], self._result) if self._result else {}
        if takes or steps["RowsToResult"] or own.variables.fill(written) != given.variables.fill(written):
            rows = run_steps(given, flow.scope, (job.path, path), takes)
            if left := [rows[name] for name in steps["RowsToResult"] if name in rows]:
                self._result = flow.extend(left)
