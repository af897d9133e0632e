"""SQL that starts an Agent job, or a package in the SSIS catalog."""

from gleanline.plugins.facts import Connection, Ref
from gleanline.sql import ir


def launched(call: ir.LiteralCall) -> Ref | None:
    """What a call starts. Its name is empty if that is known only at run time."""
    given = {key: "" if ir.HOLE in text else text for key, text in call.arguments.items()}
    if call.name == "sp_start_job":
        return Ref(Connection("tool"), "", given.get("job_name") or given.get("0", ""), "job")
    if call.name == "create_execution":
        project = given.get("project_name") or given.get("1", "")
        package = given.get("package_name") or given.get("2", "")
        return Ref(Connection("tool", "", project), "", package.rpartition(".")[0] or package, "package")
    return None
