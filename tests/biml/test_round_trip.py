"""Harvesting generated packages returns exactly the mappings that they came from."""

import csv
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydtsx_parser.parsers.dtsx import parse_dtsx

from gleanline.generation.generating import Request, generate
from gleanline.generation.plans import Options
from gleanline.interchange.mappings import import_sheet
from gleanline.repository.editing import editing
from tests.biml.structure import check_structure
from tests.support.estate import Estate

TYPES = (
    "int bigint bit money date datetime2(3) decimal(9,2) varchar(20) nvarchar(30) nvarchar(max) varbinary(8) dbo.Alias"
)
HEADINGS = "source_table source_column target_table target_column flow expression source_schema target_schema"
ODD = [
    "Order",
    "ErrorCode",
    "true",
    "a.b",
    "a_b",
    "x]y",
    "Größe",
    "顧客",
    "Net Amount",
    "<#1#>",
    "R&D",
    "it's",
    "what?",
]
names = st.sampled_from(ODD) | st.from_regex(r"[a-c][a-c_ 1%./\\=:-]{0,3}[a-c]", fullmatch=True)


def bracket(name):
    return f"[{name.replace(']', ']]')}]"


def tables(schema):
    columns = st.lists(
        st.tuples(names, st.sampled_from(TYPES.split())), min_size=1, max_size=5, unique_by=lambda c: c[0]
    )
    return st.lists(st.tuples(st.just(schema), names, columns), min_size=1, max_size=3, unique_by=lambda t: t[1])


@st.composite
def specifications(draw):
    """Source tables, target tables, and rows of (source table, column, target table, column, flow, expression)."""
    sources, rows = draw(tables("src")), []
    targets = [(s, n, [(c, t.replace("dbo.Alias", "int")) for c, t in cs]) for s, n, cs in draw(tables("tgt"))]
    for _, target, columns in targets:
        _, source, offered = draw(st.sampled_from(sources))
        some = st.lists(st.sampled_from([name for name, _ in offered]), min_size=1, max_size=3, unique=True)
        mapped = draw(st.lists(st.sampled_from(columns), min_size=1, unique=True))
        constants = st.sampled_from(["0", '"Web"', "'it''s'", "GETDATE()"])
        rows += [("", "", target, one[0], "value", draw(constants)) for one in columns if one not in mapped]
        for column, _ in mapped:
            used = draw(some)
            typed = all(kind != "dbo.Alias" for name, kind in offered if name in used)
            forms = (
                ["COALESCE({}, 0)"]
                + ['UPPER({}) + "x"', "{}"] * (typed and len(used) > 1)
                + [""] * 2 * (len(used) == 1)
            )
            form = draw(st.sampled_from(forms))
            if "]" in "".join(used) and form:  # the expressions of Integration Services cannot name it
                form = forms[0]
            rows += [
                (source, name, target, column, "value", form.format(" + ".join(map(bracket, used)))) for name in used
            ]
        if draw(st.booleans()):
            used = draw(some)
            condition = " OR ".join(f"{bracket(name)} IS NOT NULL" for name in used)
            rows += [(source, name, target, "", "filter", condition) for name in used]
    return sources, targets, rows


def script(database, declared):
    created = (
        f"CREATE TABLE {schema}.{bracket(name)} ({', '.join(f'{bracket(c)} {kind}' for c, kind in columns)})"
        for schema, name, columns in declared
    )
    return f"USE {database}\nGO\n" + "\n".join(created)


@pytest.mark.parametrize("language", ["biml", "dtsx"])
@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(specification=specifications(), truncate=st.booleans())
def test_round_trip(language, specification, truncate):
    sources, targets, rows = specification
    with tempfile.TemporaryDirectory() as folder:
        estate = Estate(Path(folder))
        estate.write({"shop.sql": script("Shop", sources), "mart.sql": script("Mart", targets)}).harvest()
        sheet = estate.folder / "sheet.csv"
        with sheet.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream)
            writer.writerow(HEADINGS.split())
            writer.writerows((*row, row[0] and "src", "tgt") for row in rows)
        with (
            estate.repository() as repository,
            editing(repository, "test", estate.workspace.settings.curation) as editor,
        ):
            import_sheet(editor, sheet)
        with estate.snapshot() as snapshot:
            plan, paths = generate(snapshot, language, estate.files / "out", Request(), Options(truncate=truncate))
        assert not plan.refusals
        filled = {(one.target.node.object, to.column) for one in plan.packages for to in one.flows[0].deliveries}
        assert filled == {row[2:4] for row in rows if row[3]}
        estate.harvest()
        keys = [
            f"{side}_{part}" for side in ("source", "target") for part in ("database", "schema", "object", "column")
        ]
        found = {
            tuple(row[key] for key in (*keys, "flow", "confidence"))
            for row in estate.mappings()
            if row["origin"] == "harvested"
        }
        assert found == {("Shop", "src", *row[:2], "Mart", "tgt", *row[2:5], "exact") for row in rows if row[0]}
        assert not estate.gaps()
        for path in paths if language == "dtsx" else ():
            check_structure(path)
            assert len(parse_dtsx(str(path))["executables"]) == 1 + truncate
