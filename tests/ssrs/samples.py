"""Parts of reports, in the shapes that Report Designer saves."""

from xml.sax.saxutils import escape

NAMESPACE = "http://schemas.microsoft.com/sqlserver/reporting/{}/reportdefinition"
DESIGNER = 'xmlns:rd="http://schemas.microsoft.com/SQLServer/reporting/reportdesigner"'
DW = "Data Source=dw01;Initial Catalog=Dw"


def embedded(connect=DW, provider="SQL"):
    return (
        f"<ConnectionProperties><DataProvider>{provider}</DataProvider>"
        f"<ConnectString>{escape(connect)}</ConnectString></ConnectionProperties>"
    )


def shared(name):
    return f"<DataSourceReference>{name}</DataSourceReference>"


def rds(name, connect=DW, provider="SQL"):
    return (
        "<RptDataSource "
        f'Name="{name}">{embedded(connect, provider).replace("DataProvider", "Extension")}</RptDataSource>'
    )


def fields(columns):
    """By name, each field's column or, if that starts with `=`, its formula."""

    def field(name, written):
        tag = "Value" if written.startswith("=") else "DataField"
        return f'<Field Name="{name}"><{tag}>{escape(written)}</{tag}></Field>'

    return f"<Fields>{''.join(field(*pair) for pair in columns.items())}</Fields>"


def dataset(name, command, columns, query="", more=""):
    inner = f"<DataSourceName>Data</DataSourceName>{query}<CommandText>{escape(command)}</CommandText>"
    return f'<DataSet Name="{name}"><Query>{inner}</Query>{fields(columns)}{more}</DataSet>\n'


def using(name, reference, columns):
    link = f"<SharedDataSet><SharedDataSetReference>{reference}</SharedDataSetReference></SharedDataSet>"
    return f'<DataSet Name="{name}">{link}{fields(columns)}</DataSet>'


def rsd(source, command, columns, more=""):
    query = f"<Query>{shared(source)}<CommandText>{escape(command)}</CommandText></Query>"
    return f'<SharedDataSet><DataSet Name="">{query}{fields(columns)}{more}</DataSet></SharedDataSet>'


def report(datasets, source=None, more="", version="2016/01"):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<Report xmlns="{NAMESPACE.format(version)}" {DESIGNER}>
<DataSources><DataSource Name="Data">{source or embedded()}</DataSource></DataSources>
<DataSets>{datasets}</DataSets>{more}</Report>"""


def described(kind, name, more=""):
    """A `DataField` as the MDX query designer writes it."""
    attribute = "LevelUniqueName" if kind == "MemberProperty" else "UniqueName"
    xsi = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    return f'<?xml version="1.0" encoding="utf-8"?><Field {xsi} xsi:type="{kind}" {attribute}="{name}" {more}/>'


def taking(name, parameter):
    """A dataset whose query takes a report parameter."""
    passed = f'<QueryParameter Name="@p"><Value>=Parameters!{parameter}.Value</Value></QueryParameter>'
    return dataset(
        name,
        "SELECT Cost FROM Sale WHERE ItemKey = @p",
        {"Cost": "Cost"},
        f"<QueryParameters>{passed}</QueryParameters>",
    )


def opening(kind, name, **values):
    """A table on the dataset Brands, with a `Subreport` or a `Drillthrough` in it."""
    passed = "".join(f'<Parameter Name="{key}"><Value>{value}</Value></Parameter>' for key, value in values.items())
    link = f"<{kind}><ReportName>{name}</ReportName><Parameters>{passed}</Parameters></{kind}>"
    return f'<Body><Tablix Name="Grid"><DataSetName>Brands</DataSetName>{link}</Tablix></Body>'
