"""Several projects together: the database that each script lands in, and where references lead."""

import io
import zipfile

import pytest

from tests.relational.test_files import FULL, project

SDK = 'Sdk="Microsoft.Build.Sql/1.0.0"'
VIEW = "CREATE VIEW v AS SELECT a FROM t"


def reference(path, **metadata):
    inner = "".join(f"<{key}>{value}</{key}>" for key, value in metadata.items())
    return f'<ProjectReference Include="..\\{path}\\{path}.sqlproj">{inner}</ProjectReference>'


def variable(name, value):
    default = f"<DefaultValue>{value}</DefaultValue><Value>$(SqlCmdVar__1)</Value>"
    return f'<SqlCmdVariable Include="{name}">{default}</SqlCmdVariable>'


def client(name, value):
    items = reference("Core", DatabaseSqlCmdVariable="Src") + variable("Src", value)
    return {
        f"{name}/{name}.sqlproj": project(name, items, SDK),
        f"{name}/w.sql": "CREATE VIEW w AS SELECT a FROM [$(SRC)]..v",
    }


CORE = {"Core/Core.sqlproj": project("Core", "", SDK), "Core/v.sql": VIEW}


def test_references_meet_their_project_under_the_name_that_most_give_it(estate):
    estate.write(CORE | client("A", "Dw") | client("B", "Dw") | client("C", "Other")).harvest()
    assert estate.flows(parts=FULL) == {"Dw.t.a -> Dw.v.a", *(f"Dw.v.a -> {name}.w.a" for name in "ABC")}


def test_two_references_to_one_project_are_two_databases(estate):
    items = "".join(reference("Core", DatabaseSqlCmdVariable=name) + variable(name, f"Core{name}") for name in "NS")
    union = "CREATE VIEW w AS SELECT a FROM [$(N)]..v UNION SELECT a FROM [$(S)]..v"
    estate.write(CORE | {"A/A.sqlproj": project("A", items, SDK), "A/w.sql": union}).harvest()
    assert {"CoreN.v.a -> A.w.a", "CoreS.v.a -> A.w.a"} <= estate.flows(parts=FULL)


def test_an_extension_lands_in_the_database_that_it_refers_to(estate):
    extension = {"X/X.sqlproj": project("X", reference("Core"), SDK), "X/w.sql": "CREATE VIEW w AS SELECT a FROM v"}
    estate.write(CORE | {"Core/t.sql": "CREATE TABLE t (a int)"} | extension).harvest()
    assert estate.flows(parts=FULL) == {"Core.t.a -> Core.v.a", "Core.v.a -> Core.w.a"}


@pytest.mark.parametrize("sharing", [reference("Core"), r'<Build Include="..\Core\v.sql"/>'])
def test_a_library_or_a_linked_file_lands_in_each_database_that_takes_it(estate, sharing):
    estate.write(CORE if "Reference" in sharing else {"Core/v.sql": VIEW})
    for name in "AB":
        tables = {f"{name}/{table}.sql": f"CREATE TABLE {table} (a int)" for table in "tu"}
        estate.write({f"{name}/{name}.sqlproj": project(name, sharing, SDK), **tables})
    estate.harvest()
    assert estate.flows(parts=FULL) == {"A.t.a -> A.v.a", "B.t.a -> B.v.a"}


def test_projects_that_refer_to_each_other_are_one_database(estate):
    for name, other in ("AB", "BA"):
        estate.write({f"{name}/{name}.sqlproj": project(name, reference(other), SDK)})
    estate.write({"A/v.sql": VIEW, "B/w.sql": "CREATE VIEW w AS SELECT a FROM v"}).harvest()
    assert estate.flows(parts=FULL) == {"B.t.a -> B.v.a", "B.v.a -> B.w.a"}


def test_a_publish_profile_names_the_database_and_fills_in_variables(estate):
    target = "<PropertyGroup><TargetDatabaseName>Dw</TargetDatabaseName></PropertyGroup>"
    values = '<ItemGroup><SqlCmdVariable Include="Src"><Value>Erp</Value></SqlCmdVariable></ItemGroup>'
    estate.write(
        {
            "Database.sqlproj": project("Database", variable("Src", ""), SDK),
            "Profiles/Prod.publish.xml": f"<Project>{target}{values}</Project>",
            "v.sql": "CREATE VIEW v AS SELECT a FROM [$(Src)].dbo.t",
        }
    ).harvest()
    assert estate.flows(parts=FULL) == {"Erp.t.a -> Dw.v.a"}


def test_an_old_project_keeps_its_variables_in_a_file(estate):
    value = "<Property><PropertyName>Src</PropertyName><PropertyValue>Erp</PropertyValue></Property>"
    estate.write(
        {
            "Db.dbproj": "<Project><PropertyGroup><TargetDatabase>Dw</TargetDatabase></PropertyGroup></Project>",
            "Properties/Database.sqlcmdvars": f"<Variables><Properties>{value}</Properties></Variables>",
            "v.sql": "CREATE VIEW v AS SELECT a FROM [$(Src)].dbo.t",
        }
    ).harvest()
    assert estate.flows(parts=FULL) == {"Erp.t.a -> Dw.v.a"}


def dacpac(name, header="", model="", **members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(
            "model.xml", f"<DataSchemaModel><Header>{header}</Header><Model>{model}</Model></DataSchemaModel>"
        )
        archive.writestr("DacMetadata.xml", f"<DacType><Name>{name}</Name></DacType>")
        for member, text in members.items():
            archive.writestr(f"{member}.sql", text)
    return data.getvalue()


def test_an_archive_runs_its_deployment_script_with_its_references(estate):
    parts = '<Metadata Name="LogicalName" Value="Erp.dacpac"/><Metadata Name="ExternalParts" Value="[$(Src)]"/>'
    header = f'<CustomData Category="Reference">{parts}</CustomData>'
    estate.write({"Dw.dacpac": dacpac("Dw", header, postdeploy="INSERT u (a) SELECT a FROM [$(Src)]..t")}).harvest()
    assert estate.flows(parts=FULL) == {"Erp.t.a -> Dw.u.a"}


def test_an_archive_lands_where_its_project_does(estate):
    view = '<Element Type="SqlView" Name="[dbo].[u]"><Property Name="QueryScript" Value="SELECT a FROM t"/></Element>'
    built = {"Core/bin/Core.dacpac": dacpac("Core", model=view, postdeploy="INSERT u (a) SELECT stale FROM t")}
    estate.write(CORE | client("A", "Dw") | built).harvest()
    assert {flow for flow in estate.flows(parts=FULL) if flow.endswith("u.a")} == {"Dw.t.a -> Dw.u.a"}


def test_old_suffixes_are_scripts_where_they_define_something(estate):
    estate.write({"dbo.v.VIW": VIEW, "prices.tab": "a\tb\n'1\t2", "part.prc": b"PRC\0\1\2"}).harvest()
    assert (estate.flows(), estate.gaps()) == ({"t.a -> v.a"}, [])
