import re
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pytest
import sqlalchemy as sa
from lxml import etree
from pydtsx_parser.extractors.pipeline import extract_pipeline
from pydtsx_parser.extractors.precedence import extract_precedence_constraints
from pydtsx_parser.extractors.sql_tasks import extract_sql_task
from pydtsx_parser.parsers.dtsx import parse_dtsx

from gleanline.errors import UsageError
from gleanline.generation.generating import Request, generate
from gleanline.generation.plans import Options
from gleanline.interchange.mappings import import_sheet
from gleanline.repository.editing import editing
from tests.biml.structure import check_structure

SCRIPTS = {
    "shop.sql": """
        USE Shop
        GO
        CREATE TABLE Person (Id int, First varchar(20), Last varchar(20), Place geography)
        CREATE TABLE Prospect (Id int, First varchar(20))
        GO
        CREATE VIEW People AS SELECT Id + 1 AS Id FROM Person
    """,
    "mart.sql": """
        USE Mart
        GO
        CREATE TABLE Customer (Id int IDENTITY, Name nvarchar(50), First nvarchar(20), Twice AS Id * 2, Spot geography)
        CREATE TABLE Strict (Id int NOT NULL, Code int NOT NULL)
        GO
        CREATE VIEW Recent AS SELECT Id FROM Customer
    """,
}
HEADER = "Source Table|Source Column|Target Table|Target Column|Expression|Flow\n"
NAME = 'Person|First, Last|Customer|Name|First + " " + Last'


@pytest.fixture
def mart(estate):
    estate.write(SCRIPTS).harvest()
    return estate


def specify(estate, *rows):
    sheet = estate.folder / "spec.csv"
    sheet.write_text(HEADER + "\n".join(rows), encoding="utf-8")
    with estate.repository() as repository, editing(repository, "ann", estate.workspace.settings.curation) as editor:
        import_sheet(editor, sheet)


def made(estate, language="dtsx", request=None, **options):
    with estate.snapshot() as snapshot:
        return generate(snapshot, language, estate.files / "out", request or Request(), Options(**options))


def harvested(estate):
    estate.harvest()
    pattern = "{source_object}.{source_column}>{target_object}.{target_column}"
    return {
        pattern.format_map(row)
        for row in estate.mappings()
        if row["origin"] == "harvested" and "out/" in row["location"]
    }


def test_an_independent_parser_finds_the_tasks_and_the_components(mart):
    specify(mart, NAME, "Person|Id|Customer|Id")
    _, (path,) = made(mart, truncate=True)
    check_structure(path)
    parsed, root = parse_dtsx(str(path)), ElementTree.parse(path).getroot()
    assert [manager["object_name"] for manager in parsed["connection_managers"]] == ["Mart", "Shop"]
    assert [task["creation_name"] for task in parsed["executables"]] == [
        "Microsoft.ExecuteSQLTask",
        "Microsoft.Pipeline",
    ]
    truncation, flow = root.iterfind("{*}Executables/*")
    assert "TRUNCATE TABLE [dbo].[Customer];" in extract_sql_task(truncation).values()
    (constraint,) = extract_precedence_constraints(root)
    assert {task["ref_id"] for task in parsed["executables"]} <= set(map(str, constraint.values()))
    pipeline = extract_pipeline(flow)
    assert [component["name"] for component in pipeline["components"]] == ["Source", "Derive", "Destination"]
    assert [name.rpartition("\\")[2] for name in pipeline["topological_order"]] == ["Source", "Derive", "Destination"]
    assert root.findtext(".//property[@name='FastLoadKeepIdentity']") == "true"


REFUSED = {
    "how to join them": ["Person|Id|Customer|Id", "Prospect|First|Customer|First"],
    "no expression that combines them": ["Person|First, Last|Customer|Name"],
    "different expressions": ["Person|First|Customer|Name|UPPER(First)", "Person|Last|Customer|Name|UPPER(Last)"],
    "uses First, Last, and is mapped from First": ["Person|First|Customer|Name|First + Last"],
    "is not an SSIS or T-SQL expression": ["Person|First|Customer|Name|Trim it and make it proper case"],
    "a semicolon": ["Person|First|Customer|Name|First; DROP TABLE Person"],
    "an aggregate": ["Person|Id|Customer|Id|SUM(Id)"],
    "a query": ["Person|Id|Customer|Id|Id + (SELECT 1)"],
    "names Prospect": ["Person|Id|Customer|Id|Person.Id + Prospect.Id"],
    "computed by the server": ["Person|Id|Customer|Twice"],
    "geography, has no known equivalent": ["Person|Place|Customer|Spot"],
    "with its condition": ["Person|Id|Customer|Id", "Person|Last|Customer|||filter"],
    "is a file": ["people.csv|Id|Customer|Id"],
    "is a view": ["Person|Id|Recent|Id"],
    "mapped from itself": ["Customer|First|Customer|Name"],
    "database of Unheard is not known": ["Unheard|Id|Customer|Id"],
    "empty the table and then fail": ["Person|Id|Strict|Id"],
    "would lose its rows": ["Recent|Id|Customer|Id"],
}


@pytest.mark.parametrize(("reason", "rows"), REFUSED.items(), ids=REFUSED)
def test_a_refusal_gives_its_reason(mart, reason, rows):
    specify(mart, *rows)
    plan, paths = made(mart, truncate=True)
    (refusal,) = plan.refusals
    assert reason in refusal
    assert not paths


def test_sources_that_fill_the_same_columns_are_appended(mart):
    specify(mart, "Person|First|Customer|Name|Direct", "Prospect|First|Customer|Name|1:1")
    check_structure(made(mart, truncate=True)[1][0])
    assert harvested(mart) == {"Person.First>Customer.Name", "Prospect.First>Customer.Name"}


def test_a_column_of_unknown_type_is_cast_to_that_of_its_target(mart):
    specify(mart, "People|Id|Customer|Name")
    plan, _ = made(mart)
    assert plan.packages[0].flows[0].query == "SELECT CAST([Id] AS nvarchar(4000)) AS [Name]\nFROM [dbo].[People]"


def test_biml_does_not_let_the_compiler_map_a_column_by_its_name(mart):
    specify(mart, NAME)
    _, (path,) = made(mart, "biml")
    columns = etree.parse(path).iterfind(".//{*}OleDbDestination//{*}Column")
    assert [(column.get("SourceColumn"), column.get("IsUsed")) for column in columns] == [
        ("Name", None),
        ("First", "false"),
        ("Last", "false"),
    ]


def fill(estate, constants):
    with estate.repository() as repository, editing(repository, "ann", estate.workspace.settings.curation) as editor:
        for column, text in constants.items():
            editor.annotate(editor.address(column), {"constant": text})


CONSTANTS = {
    '"Web"': '(DT_WSTR,50)("Web")',
    "007": '(DT_WSTR,50)("007")',
    "@[System::PackageName]": "(DT_WSTR,50)(@[System::PackageName])",
    "'Web'": "CAST('Web' AS nvarchar(4000))",
    "SUSER_SNAME()": "CAST(SUSER_SNAME() AS nvarchar(4000))",
}


@pytest.mark.parametrize(("constant", "computed"), CONSTANTS.items(), ids=CONSTANTS)
def test_a_constant_fills_a_column_that_has_no_source(mart, constant, computed):
    specify(mart, "Person|Id|Customer|First")
    fill(mart, {"Customer.Name": constant, "Customer.Id": "Surrogate key", "Customer.First": "'beaten'"})
    plan, (path,) = made(mart)
    check_structure(path)
    delivered = {one.column: one.pipe.text for one in plan.packages[0].flows[0].deliveries}
    assert delivered == {"First": "[Id]", "Name": computed}
    assert harvested(mart) == {"Person.Id>Customer.First"}
    assert not mart.gaps()


@pytest.mark.parametrize("constant", ["Web", "Set by the nightly job", "2026-01-31", "1/2/2026"])
def test_a_constant_that_could_be_misread_is_refused(mart, constant):
    specify(mart, "Person|Id|Strict|Id")
    fill(mart, {"Strict.Code": constant})
    (refusal,) = made(mart)[0].refusals
    assert "needs quotes" in refusal


def test_a_destination_lists_the_columns_that_it_does_not_fill(mart):
    specify(mart, NAME)
    listed = etree.parse(made(mart)[1][0]).iterfind(".//input//externalMetadataColumn")
    assert {column.get("name") for column in listed} == {"Id", "Name", "First"}


def test_a_changed_file_is_never_replaced_unasked(mart):
    specify(mart, NAME)
    _, (path,) = made(mart)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    specify(mart, "Person|Id|Customer|Id")
    made(mart)
    edited = path.read_bytes().replace(b"TABLOCK,", b"")
    assert b"Columns[Id]" in edited
    path.write_bytes(edited)
    with pytest.raises(UsageError, match="has been changed"):
        made(mart)
    assert path.read_bytes() == edited


MODEL = """
    CREATE TABLE DataPackage (DataPackageID, DataPackageName);
    CREATE TABLE RelationalDataPackage (DataPackageID, ConnectionString);
    CREATE TABLE DataGroup (DataGroupID, DataPackageID, DataGroupName);
    CREATE TABLE RelationalDataGroup (DataGroupID, SchemaName);
    CREATE TABLE SourceToTargetMapping (SourceDataGroupID, TargetDataGroupID, IsActive);
    INSERT INTO DataPackage VALUES (1, 'Web shop'), (2, 'Mart');
    INSERT INTO RelationalDataPackage VALUES (1, 'Server=web;Database=Shop;Password=Model-Pw3'), (2, NULL);
    INSERT INTO DataGroup VALUES (5, 1, 'Person'), (6, 2, 'Customer'), (7, 1, 'Gone'), (8, 1, 'Prospect');
    INSERT INTO RelationalDataGroup VALUES (5, 'dbo'), (6, 'dbo'), (7, 'dbo'), (8, 'dbo');
    INSERT INTO SourceToTargetMapping VALUES (5, 6, 1), (5, 7, 1), (8, 6, 0);
"""
SPELLINGS = {
    "usual": MODEL,
    "own keys": MODEL.replace("RelationalDataGroup (", "RelationalDataGroup (RelationalDataGroupID, ")
    .replace("(5, 'dbo'), (6, 'dbo'), (7, 'dbo'), (8, 'dbo')", "(6, 5, 'dbo'), (5, 6, 'dbo'), (7, 7, 'dbo')")
    .replace("SourceDataGroupID, TargetDataGroupID", "source_relational_data_group_id, target_relational_data_group_id")
    .replace("(5, 6, 1)", "(6, 5, 1)"),
}


@pytest.mark.parametrize("model", SPELLINGS.values(), ids=SPELLINGS)
def test_the_relational_model_maps_whole_tables_by_column_name(mart, model):
    with closing(sqlite3.connect(mart.folder / "model.db")) as database:
        database.executescript(model)
    plan, (path,) = made(mart, request=Request(model=f"sqlite:///{mart.folder / 'model.db'}"))
    assert plan.refusals == [
        "A row of SourceToTargetMapping: Shop.dbo.Gone has not been harvested, so its columns are not known."
    ]
    assert b"Model-Pw3" not in path.read_bytes()
    assert harvested(mart) == {"Person.Id>Customer.Id", "Person.First>Customer.First"}


@pytest.mark.parametrize("language", ["biml", "dtsx"])
def test_the_command_is_deterministic_and_goes_on_past_a_refusal(mart, language):
    specify(mart, NAME, "Person|Id|Customer|Id", "Person|First, Last|Strict|Code")
    for folder, seed in (("one", "1"), ("two", "2")):
        done = mart.run("generate", language, "--out", folder, "--truncate", status=1, env={"PYTHONHASHSEED": seed})
    assert "Refused: Mart.dbo.Strict: Code has several sources" in done.stderr
    one, two = ({path.name: path.read_bytes() for path in (mart.folder / name).iterdir()} for name in ("one", "two"))
    assert one == two
    assert list(one) == ["Packages.biml" if language == "biml" else "Load Mart dbo Customer.dtsx"]


def test_a_link_between_whole_tables_is_generated(mart):
    assert "no mappings" in mart.run("generate", "biml", "--out", "estate/out", status=2).stderr
    mart.run("link", "Prospect", "Customer")
    mart.run("generate", "biml", "--out", "estate/out", "Customer")
    assert harvested(mart) == {"Prospect.Id>Customer.Id", "Prospect.First>Customer.First"}


def test_biml_needs_no_harvested_table(estate):
    specify(estate, "Shop.dbo.Person|First|Mart.dbo.Customer|Name", "Shop.dbo.Person|Id|Mart.dbo.Customer|Id|Id * 2")
    assert "is not known" in made(estate)[0].refusals[0]
    assert not made(estate, "biml")[0].refusals
    assert harvested(estate) == {"Person.First>Customer.Name", "Person.Id>Customer.Id"}


def test_one_of_several_servers_is_never_picked_unasked(mart):
    for server in ("dev", "prod"):
        connection = f'<Connection Name="C" ConnectionString="Server={server};Database=Mart"/>'
        task = '<ExecuteSQL Name="S" ConnectionName="C"><DirectInput>DELETE Strict</DirectInput></ExecuteSQL>'
        package = f'<Package Name="{server}"><Tasks>{task}</Tasks></Package>'
        mart.write(
            {f"{server}.biml": f"<Biml><Connections>{connection}</Connections><Packages>{package}</Packages></Biml>"}
        )
    mart.harvest()
    specify(mart, NAME)
    assert "Mart is known on dev and prod" in made(mart)[0].refusals[0]
    plan, _ = made(mart, request=Request(sheet="spec.csv"), servers=["mart=prod", "web"])
    assert [link.text.partition(";")[0] for link in plan.packages[0].links] == ["Data Source=prod", "Data Source=web"]


def test_the_relational_model_in_a_schema_of_postgresql(mart, postgres):
    url = postgres.url(postgres.create())
    typed = re.sub(r"(ID|Name|String|Active)(?=[,)])", r"\1 text", MODEL)
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql(f"CREATE SCHEMA meta; SET search_path TO meta; {typed}")
    made(mart, "biml", Request(model=url, model_schema="meta"))
    assert harvested(mart) == {"Person.Id>Customer.Id", "Person.First>Customer.First"}
