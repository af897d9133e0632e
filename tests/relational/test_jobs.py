import pytest

from gleanline.repository.names import resolve


def job(command, subsystem="TSQL", name="Nightly"):
    command = command.replace("'", "''")
    return f"EXEC sp_add_job '{name}'\nEXEC sp_add_jobstep NULL, '{name}', 1, 'Run', '{subsystem}', '{command}'\n"


def calls(estate):
    rows = (row for row in estate.usage() if row["access"] == "calls" and row["kind"] in ("package", "script", "job"))
    return {(row["process_name"], row["object"]) for row in rows}


@pytest.mark.parametrize(
    ("subsystem", "command", "flow"),
    [
        ("TSQL", "INSERT Dw..u (a, b) SELECT a, $(ESCAPE_NONE(JOBID)) FROM Dw..t", "Dw.t.a -> Dw.u.a"),
        (
            "CmdExec",
            'sqlcmd -E -S $(ESCAPE_SQUOTE(SRVR)) -d "Dw" -Q "INSERT u (a)\nSELECT a -d FROM t" -b',
            "Dw.t.a -> Dw.u.a",
        ),
        (
            "PowerShell",
            "Invoke-Sqlcmd -ServerInstance dw01 -Database Dw -Query 'INSERT u (a) SELECT a FROM t'",
            "Dw.t.a -> Dw.u.a",
        ),
        ("CmdExec", r'"C:\Tools\bcp.exe" "SELECT a FROM Dw..t" queryout D:\out.csv -T', "Dw.t.a -> out.csv.a"),
    ],
)
def test_a_step_is_traced(estate, subsystem, command, flow):
    estate.write({"job.sql": job(command, subsystem)}).harvest()
    assert flow in estate.flows(parts=("database", "object", "column"))
    assert estate.gaps() == []


def test_a_command_is_traced_as_far_as_it_is_known(estate):
    command = r"sqlcmd -i D:\Etl\load.sql && dtexec /F D:\Etl\Stage.dtsx && D:\Etl\upload.bat"
    estate.write({"job.sql": job(command, "CmdExec"), "sql/load.sql": "INSERT u (a) SELECT a FROM t"}).harvest()
    assert calls(estate) == {("Run", "load.sql"), ("Run", "Stage")}
    assert "job-step" in {gap.code for gap in estate.gaps()}
    assert {row["standing"] for row in estate.usage() if row["process_name"] == "load.sql"} == {"scheduled"}


def test_a_job_that_is_disabled_afterwards_is_disabled(estate):
    estate.write({"job.sql": job("SELECT 1") + "EXEC sp_update_job @job_id = @id, @enabled = 0"}).harvest()
    with estate.snapshot() as snapshot:
        assert resolve(snapshot, "Nightly").attributes["enabled"] == "no"


@pytest.mark.parametrize("naming", ["@job_id = @id", "@job_name = 'Nightly'", "@job_name = @unknown"])
def test_a_step_that_another_script_adds_is_traced_too(estate, naming):
    added = f"EXEC msdb.dbo.sp_add_jobstep {naming}, @step_name = 'More', @command = 'INSERT u (b) SELECT b FROM t'"
    estate.write({"job.sql": job("INSERT u (a) SELECT a FROM t"), "add.sql": added}).harvest()
    assert estate.flows() == {"t.a -> u.a", "t.b -> u.b"}


def test_sql_starts_jobs_and_packages(estate):
    start = """CREATE PROC Start @which sysname AS
        DECLARE @package sysname = N'Stage.dtsx'
        EXEC SSISDB.catalog.create_execution @package_name = @package, @project_name = N'Etl', @execution_id = @id OUT
        EXEC msdb.dbo.sp_start_job @which"""
    starter = job("EXEC msdb.dbo.sp_start_job 'Nightly'", name="First")
    estate.write({"start.sql": start, "a/job.sql": job("SELECT 1"), "b/job.sql": starter}).harvest()
    assert calls(estate) == {("Start", "Stage"), ("Run", "Nightly")}
    assert "the job that it starts is known only at run time" in {gap.reason for gap in estate.gaps()}
    assert "undeclared-routine" not in {gap.code for gap in estate.gaps()}
    with estate.snapshot() as snapshot:
        assert [node.status for node in snapshot.nodes().values() if node.kind == "job"] == ["declared"] * 2
