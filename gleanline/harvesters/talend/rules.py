"""What each type of component does to its rows."""

import re
from collections.abc import Callable
from functools import cache

from gleanline.harvesters.talend import code, elt, files, reshaping, tables
from gleanline.harvesters.talend.components import Component
from gleanline.harvesters.talend.maps import follow_map
from gleanline.plugins import Field, Pick
from gleanline.plugins.flows import Stream

Rule = Callable[[Component], Stream | dict[str, Stream]]  # one set of rows for all outputs, or one for each


def _filter(component: Component) -> Stream:
    advanced = component.used(component.raw("ADVANCED_COND")) if component.on("USE_ADVANCED") else []
    compared = component.used("\n".join(component.cells("CONDITIONS", "RVALUE")))
    return component.give([], component.picks(component.cells("CONDITIONS", "INPUT_COLUMN")) + compared + advanced)


def _unique(component: Component) -> Stream:
    return component.give([], component.picks(component.cells("UNIQUE_KEY", "SCHEMA_COLUMN", "KEY_ATTRIBUTE")))


def _aggregate(component: Component) -> Stream:
    fields = {name: Field(name) for name in component.columns}
    for row in component.table("GROUPBYS") + component.table("OPERATIONS"):
        name, column, function = row.get("OUTPUT_COLUMN", ""), row.get("INPUT_COLUMN", ""), row.get("FUNCTION")
        expression = f"{function}({column})" if function else ""
        fields[name] = Field(name, component.picks([column]), [], expression, aggregates=bool(function))
    return component.give(list(fields.values()), component.picks(component.cells("GROUPBYS", "INPUT_COLUMN")))


def _denormalize(component: Component) -> Stream:
    merged = component.cells("DENORMALIZE_COLUMNS", "INPUT_COLUMN")
    return component.give([], component.picks([name for name in component.columns if name not in merged]))


def _join(component: Component) -> Stream:
    streams = list(component.inputs.values())
    if len(streams) < 2:
        return component.give()
    main, lookup = streams[:2]

    def looked_up(name: str) -> list[Pick]:
        return lookup.picks([name.rpartition(".")[2]])

    keys = main.picks(component.cells("JOIN_KEY", "INPUT_COLUMN"))
    keys += [pick for name in component.cells("JOIN_KEY", "LOOKUP_COLUMN") for pick in looked_up(name)]
    rows = component.table("LOOKUP_COLS", enabled_by="USE_LOOKUP_COLS")
    fields = [Field(name, main.picks([name])) for name in component.columns]
    fields += [Field(row.get("OUTPUT_COLUMN", ""), looked_up(row.get("LOOKUP_COLUMN", "")), keys) for row in rows]
    return component.give(fields, keys if component.on("USE_INNER_JOIN") else [])


def _extract(component: Component) -> Stream:
    """Columns that the input lacks are cut from one field."""
    holder = component.raw("FIELD", "JSONFIELD", "XMLFIELD")
    cut = [name for name in component.columns if not component.rows.lists(name)]
    for table in ("MAPPING", "MAPPING_4_JSONPATH"):
        cut += [row.get("SCHEMA_COLUMN", "") for row in component.table(table) if row.get("QUERY", "").strip('"')]
    return component.give([Field(name, component.picks([holder])) for name in cut])


def _assemble(component: Component) -> Stream:
    """One field is built from those that a tree names."""
    return component.give([Field(component.raw("JSONFIELD", "XMLFIELD"), component.picks(component.tree_columns))])


def _convert(component: Component) -> Stream:
    rows = component.table("MANUALTABLE")
    return component.give(
        [Field(r.get("OUTPUT_COLUMN", ""), component.picks([r.get("INPUT_COLUMN", "")])) for r in rows]
    )


def _split_row(component: Component) -> Stream:
    cells = {name: "\n".join(component.cells("COL_MAPPING", name)) for name in component.columns}
    return component.give([Field(name, component.used(expression)) for name, expression in cells.items()])


def _generate(component: Component) -> Stream:
    """Fixed and generated rows, whose expressions may read globalMap."""
    values = {row.get("SCHEMA_COLUMN"): row.get("VALUE") or row.get("ARRAY", "") for row in component.table("VALUES")}
    return component.give([Field(name, component.used(values.get(name, ""))) for name in component.columns])


def _service(component: Component) -> Stream:
    component.step.gap("external-service", "it exchanges rows with a service, where they are not followed")
    return component.unsourced()


def _command(component: Component) -> Stream:
    component.step.gap("unknown-task", "what its command reads and writes is not traced")
    return component.give()


def _merged(component: Component) -> Stream:
    return component.step.make(
        [component.rows], [Field(n, component.picks([n])) for n in component.columns or component.rows.names]
    )


_DATABASES = (
    "Mysql|MSSql|Oracle|Postgresql|PostgresPlus|DB2|AS400|Teradata|Sybase|Informix|Ingres|Netezza|Greenplum|Vertica|"
    "Redshift|Snowflake|SQLite|HSQLDb|JavaDB|Firebird|Interbase|Access|Hive|Impala|JDBC|DB|Exasol|SAPHana|MaxDB|"
    "AmazonMysql|AmazonOracle|AmazonAurora|AzureSynapse|SQLDWH|BigQuery|DeltaLake|SingleStore|ParAccel|VectorWise"
)
_RULES: dict[str, Rule] = {
    rf"t({_DATABASES})Input": tables.table_input,
    rf"t({_DATABASES})(Output|OutputBulkExec)": tables.table_output,
    rf"t({_DATABASES})SCD": tables.changing_dimension,
    rf"t({_DATABASES})(Row|SQLRow)": tables.statement,
    rf"t({_DATABASES})SP": tables.procedure,
    rf"t({_DATABASES})BulkExec": files.bulk_load,
    r"tELT\w*Input": elt.elt_input,
    r"tELT\w*Output": elt.elt_output,
    r"tFileInputMS\w+": files.multiple_input,
    r"tFileOutputMS\w+": files.multiple_output,
    "tPivotToColumnsDelimited": files.pivoted_output,
    "tAddCRCRow": reshaping.checksum,
    "tIntervalMatch": reshaping.interval_match,
    "tReplaceList": reshaping.replace_list,
    "tUnpivotRow": reshaping.unpivot,
    "tSystem|tSSH": _command,
    r"tFileInput(?!MS)\w+|tHDFSInput": files.file_input,
    rf"t(Advanced)?FileOutput(?!MS)\w+|tHDFSOutput|t({_DATABASES})OutputBulk": files.file_output,
    r"tMap|tXMLMap|tELT\w*Map": follow_map,
    "tFileList": files.file_list,
    "tFileCopy|tS3Copy": files.file_copy,
    "tFilterRow": _filter,
    "tUniqRow": _unique,
    "tAggregate(Sorted)?Row": _aggregate,
    "tDenormalize(SortedRow)?": _denormalize,
    "tJoin": _join,
    r"tExtract\w+Fields?": _extract,
    "tWrite(JSON|XML)Field": _assemble,
    "tConvertType": _convert,
    "tSplitRow": _split_row,
    "tFixedFlowInput|tRowGenerator|tIterateToFlow": _generate,
    "tJavaRow|tJavaFlex|tJava": code.run_java,
    "tFlowToIterate|tSetGlobalVar": code.to_globals,
    r"tREST\w*|tESB\w+|tSOAP|tHttpRequest|tHTTPClient|tWebService\w*|t(Mom|Kafka|JMS)(In|Out)put": _service,
    "tUnite|tHashInput|tBufferInput": _merged,
    "tLogRow|tSortRow|tExternalSortRow|tReplicate|tReplace|tFilterColumns|tSampleRow|tNormalize|"
    "tSchemaComplianceCheck|tHashOutput|tBufferOutput|tFlowMeter|tMemorizeRows|tDie|tWarn|tSleep|tAssert|"
    r"tContext(Load|Dump)|t\w+Catcher|tFileProperties|tSendMail|tMsgBox|tPartitioner|tCollector|"
    rf"t({_DATABASES})(LastInsertId|TableList|ColumnList)": Component.give,
    # These handle no rows.
    r"t\w+(Connection|Close|Commit|Rollback)|tP(re|ost)job|tLoop|tForeach|tInfiniteLoop|tParallelize|tLibraryLoad|"
    r"t\w+Exist|tSet(Proxy|Env|Keystore)|tServerAlive|"
    r"tFile(Delete|Touch|RowCount|Compare|Archive|Unarchive)|tCreateTemporaryFile|tCreateTable|"
    r"tChronometer\w+|tWaitFor\w+|t(S?FTP|S3|SCP|GS|AzureStorage)(Get|Put|List|Delete|Rename|File\w+)": lambda _: {},
}


@cache
def rule_for(kind: str) -> Rule | None:
    return next((rule for pattern, rule in _RULES.items() if re.fullmatch(pattern, kind)), None)
