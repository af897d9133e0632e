"""A password is neither stored nor shown, wherever Biml lets one stand."""

import pytest

SECRET = "Planted-Pw9"
LOGIN = f"Data Source=dw;Initial Catalog=Mart;User ID=etl;Password={SECRET}"
CONNECTIONS = f"""
    <Connection Name="Mart" ConnectionString="{LOGIN}"/>
    <AdoNetConnection Name="Net" Provider="SQL" ConnectionString="Server=dw;Database=Mart;PWD='{SECRET};x'"/>
    <OdbcConnection Name="Dsn" ConnectionString="Dsn=erp;uid=etl;pwd={{{SECRET}}}"/>
    <OracleConnection Name="Ora" ConnectionString="etl/{SECRET}@erp"/>
    <ExcelConnection Name="Book" ConnectionString="Provider=Microsoft.ACE.OLEDB.12.0;Data Source=c:\\a.xlsx;
        Jet OLEDB:Database Password={SECRET}"/>
    <AnalysisServicesConnection Name="Olap" Server="dw" ConnectionString="{LOGIN}"/>
    <FlatFileConnection Name="Web" FilePath="https://etl:{SECRET}@files.example/a.csv?sv=1&amp;sig={SECRET}"/>
    <FtpConnection Name="Ftp" ServerName="files.example" Password="{SECRET}"/>
    <AzureStorageConnection Name="Blob" Account="lake" AccountKey="{SECRET}"/>
"""


def statement(text, connection="Mart"):
    return (
        f'<ExecuteSQL Name="S{connection}" ConnectionName="{connection}"><DirectInput>{text}</DirectInput></ExecuteSQL>'
    )


def tasks(*inner):
    return f"<Tasks>{''.join(inner)}</Tasks>"


def variable(name, text, more=""):
    return f'<Variables><Variable Name="{name}" DataType="String" {more}>{text}</Variable></Variables>'


def connected_by(expression):
    setting = f'<Expressions><Expression ExternalProperty="ConnectionString">{expression}</Expression></Expressions>'
    return f'<Connections><Connection ConnectionName="Mart">{setting}</Connection></Connections>' + tasks(READ)


READ = statement("SELECT x FROM a")
JOINED = '"Data Source=dw;Initial Catalog=Mart;Password=" + '
PLACES = {
    "connections": tasks(*(statement("SELECT x FROM a", name) for name in ("Mart", "Net", "Dsn", "Ora", "Book"))),
    "a file's address": tasks(
        '<Dataflow Name="F"><Transformations><FlatFileSource Name="S" ConnectionName="Web"/>'
        '<AzureBlobSource Name="B" ConnectionName="Blob" Blob="a.csv"/></Transformations></Dataflow>'
    ),
    "a variable": variable("Target", LOGIN) + connected_by("@[User::Target]"),
    "a variable named for it": variable("DbPwd", SECRET) + connected_by(JOINED + "@[User::DbPwd]"),
    "a variable of any name": variable("Word", SECRET) + connected_by(JOINED + "@[User::Word]"),
    "an expression": connected_by(f'"{LOGIN}"'),
    "a computed variable": variable(
        "Q", f"\"CREATE LOGIN etl WITH PASSWORD = '{SECRET}'\"", 'EvaluateAsExpression="true"'
    )
    + tasks('<ExecuteSQL Name="S" ConnectionName="Mart"><VariableInput VariableName="User.Q"/></ExecuteSQL>'),
    "a sensitive parameter": f'<Parameters><Parameter Name="Word" IsSensitive="true">{SECRET}</Parameter></Parameters>'
    + connected_by(JOINED + "@[$Package::Word]"),
    "SQL": tasks(statement(f"SELECT * INTO t FROM OPENROWSET('SQLNCLI', 'Server=x;Pwd={SECRET}', 'SELECT 1 AS x')")),
    "an assignment": variable("Password", "")
    + tasks(f'<Expression Name="E" Expression="@[User::Password] = &quot;{SECRET}&quot;"/>', READ),
    "a command": tasks(f'<ExecuteProcess Name="X" Executable="bcp.exe" Arguments="a out a.dat -U etl -P {SECRET}"/>'),
    "a called package": tasks(
        f'<ExecutePackage Name="X" PackagePassword="{SECRET}"><Package PackageName="C"/></ExecutePackage>'
    ),
    "a description": f'<Annotations><Annotation AnnotationType="Description">Use {LOGIN}</Annotation></Annotations>',
    "a configuration": '<PackageConfigurations><PackageConfiguration Name="C"><ConfigurationValues>'
    f'<ConfigurationValue PropertyPath="\\Package.Connections[Mart].Properties[Password]" Value="{SECRET}"/>'
    "</ConfigurationValues></PackageConfiguration></PackageConfigurations>" + tasks(READ),
    "script": f'<# var password = "{SECRET}"; #>',
}


def document(inner):
    package = f'<Package Name="P" PackagePassword="{SECRET}">{inner}</Package>'
    return f"<Biml><Connections>{CONNECTIONS}</Connections><Packages>{package}</Packages></Biml>"


@pytest.mark.parametrize("inner", PLACES.values(), ids=PLACES)
def test_a_planted_password_is_not_stored(estate, inner):
    estate.write({"P.biml": document(inner)}).harvest()
    with estate.snapshot() as snapshot:
        assert {"package", "script"} & {node.kind for node in snapshot.nodes().values()}
    assert SECRET.lower().encode() not in estate.stored_bytes().lower()


@pytest.mark.parametrize("broken", [f"{SECRET}<", f"x&{SECRET};"])
def test_a_file_that_breaks_inside_a_password_does_not_show_it(estate, broken):
    estate.write({"P.biml": document("").replace(f"={SECRET}", f"={broken}")})
    done = estate.run("harvest", "estate", status=1)
    assert "P.biml" in done.stdout + done.stderr
    assert SECRET not in done.stdout + done.stderr
    assert SECRET.encode() not in estate.stored_bytes()
