"""Files past every limit. Run as a module, it harvests them under a cap on memory and prints what became of each."""

import io
import itertools
import json
import os
import sys
import time
import zipfile
from pathlib import Path

from benchmarks import formats
from benchmarks.etl_formats import Factory, Kettle, Talend
from tests.ssis import packages as ssis
from tests.ssrs import samples as ssrs
from tests.support.estate import Estate

DEEP, DOUBLINGS, MEMORY = 5000, 60, 2 * 2**30


def nested(inner, opening="(", closing=")", depth=DEEP):
    return opening * depth + inner + closing * depth


def doubling(step, separator="\n"):
    return separator.join(step.format(this=at + 1, last=at) for at in range(DOUBLINGS))


def swelling(name, *others):
    """An archive whose directory says that a member has 2 GB."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for member in (name, *others):
            archive.writestr(member, "<a/>")
        archive.getinfo(name).file_size = 2**31 - 1
    return buffer.getvalue()


def bomb():
    """An archive whose member expands to 300 MB, though its directory says a few bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("DacMetadata.xml", "w") as member:
            for _ in range(300):
                member.write(b" " * 2**20)
        archive.getinfo("DacMetadata.xml").file_size = 100
    return buffer.getvalue()


def huge_file(folder):
    with (folder / "a.sql").open("wb") as file:
        file.truncate(2**32)


def deep_folders(folder):
    folder.joinpath(*"a" * 150).mkdir(parents=True)


def folders_that_link_to_each_other(folder):
    for one, other in itertools.permutations(range(14), 2):
        (folder / str(one)).mkdir(exist_ok=True)
        (folder / f"{one}/{other}").symlink_to(folder / str(other))


def link_to_a_pipe(folder):
    os.mkfifo(folder / "pipe")
    (folder / "a.sql").symlink_to(folder / "pipe")


def model(m="1", dax="1"):
    partition = {"name": "T", "source": {"type": "m", "expression": m}}
    table = {"name": "T", "columns": [{"name": "a", "sourceColumn": "a"}], "partitions": [partition]}
    return json.dumps({"model": {"tables": [{**table, "measures": [{"name": "M", "expression": dax}]}]}})


def package(expression, *variables):
    return ssis.package(
        ssis.database("Dw"), *variables, ssis.sql("T", "", expressions={"SqlStatementSource": expression})
    )


def transformation(sql):
    return Kettle.transformation({"in": {"type": "TableInput", "connection": "Dw", "sql": sql}})


def pipeline(query, **more):
    script = Factory.activity(
        "Run", "Script", {"scripts": [{"text": query}]}, linkedServiceName={"referenceName": "Dw"}
    )
    return Factory.files(pipeline={"Main": {"activities": [script], **more}})


def cases():
    variables = [ssis.variable(f"v{at + 1}", expression=f"@v{at} + @v{at}") for at in range(35)]
    field = ssrs.dataset("D", "SELECT a FROM t", {"a": "a", "b": "=" + nested("Fields!a.Value")})
    ctes = doubling("c{this} AS (SELECT x.a + y.a AS a FROM c{last} x, c{last} y)", ",")
    fanned = "\n".join(f"v{at + 1}=" + f"${{v{at}}}" * 40 for at in range(6))
    entities = doubling('<!ENTITY e{this} "&e{last};&e{last};">')
    return {
        "file size": huge_file,
        "folder depth": deep_folders,
        "folder links": folders_that_link_to_each_other,
        "pipe": link_to_a_pipe,
        "archive that lies": {"a.dacpac": bomb()},
        "XML entities": {"a.dtsx": f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><a b="&e60;"/>'},
        "SQL brackets": {"a.sql": f"CREATE VIEW v AS SELECT {nested('a')} AS a FROM t"},
        "SQL subqueries": {"a.sql": f"CREATE VIEW v AS {nested('SELECT a FROM t', 'SELECT a FROM (', ') x')}"},
        "SQL blocks": {"a.sql": nested("INSERT u (a) SELECT a FROM t\n", "IF 1 = 1 BEGIN\n", "END\n")},
        "SQL sum": {"a.sql": f"CREATE VIEW v AS SELECT {' + '.join('a' * DEEP)} AS a FROM t"},
        "SQL queries that double": {
            "a.sql": f"CREATE VIEW v AS WITH c0 AS (SELECT a FROM t), {ctes} SELECT a FROM c60"
        },
        "SQL text that doubles": {"a.sql": "DECLARE @s varchar(max) = 'x'\n" + doubling("SET @s += @s") + " EXEC (@s)"},
        "SQL calls that double": {"a.sql": doubling("CREATE PROC p{last} AS EXEC p{this} EXEC p{this}\nGO")},
        "SQLCMD variables": {"a.sql": ":setvar a x\n" + doubling(":setvar a $(a)$(a)") + "\nPRINT '$(a)'"},
        "SQLCMD includes": {"a.sql": ":r 0.inc"} | {f"{at}.inc": f":r {at + 1}.inc\n" * 2 for at in range(DOUBLINGS)},
        "SQLCMD chain": {"a.sql": ":r 0.inc"} | {f"{at}.inc": f":r {at + 1}.inc\n" for at in range(600)},
        "passwords": {
            "a.sql": "".join(
                f"-- {word * 20_000}\n"
                for word in ("pwd", "bcp ", ";password", "=?", "://a:", "(values (", "proc a @pwd ", "exec a '")
            )
        },
        "XML nesting": {"a.dtsx": nested("", "<a>", "</a>")},
        "JSON nesting": {"a.bim": nested("1", '{"model":', "}")},
        "dacpac": {"a.dacpac": swelling("model.xml", "DacMetadata.xml")},
        "ispac": {"a.ispac": swelling("a.dtsx", "@Project.manifest")},
        "pbit": {"a.pbit": swelling("Report/Layout")},
        "SSIS brackets": {"a.dtsx": package(nested('"x"'))},
        "SSIS variables": {"a.dtsx": package("@v35", ssis.variable("v0", "x"), *variables)},
        "SSIS containers": {
            "a.dtsx": formats.package(
                "P", nested("", "<DTS:Executable><DTS:Executables>", "</DTS:Executables></DTS:Executable>", 900)
            )
        },
        "DAX brackets": {"a.bim": model(dax=nested("T[a]"))},
        "DAX variables": {
            "a.bim": model(dax=f"VAR v0 = T[a] {doubling('VAR v{this} = v{last} + v{last}')} RETURN v60")
        },
        "M brackets": {"a.bim": model(nested("1"))},
        "M text": {
            "a.bim": model(f'let v0 = "x", {doubling("v{this} = v{last} & v{last}", ",")} in File.Contents(v60)')
        },
        "M lists": {"a.bim": model(f"let v0 = {{1}}, {doubling('v{this} = {{v{last}, v{last}}}', ',')} in v60")},
        "M records": {
            "a.bim": model(f"let v0 = [a = 1], {doubling('v{this} = [a = v{last}, b = v{last}]', ',')} in v60")
        },
        "M joined lists": {"a.bim": model(f"let v0 = {{1}}, {doubling('v{this} = v{last} & v{last}', ',')} in v60")},
        "M recursion": {"a.bim": model("let f = (x) => @f(x) & @f(x) in f(1)")},
        "TMDL nesting": {"model.tmdl": "".join("\t" * at + "table T\n" for at in range(1000))},
        "MDX brackets": {
            "a.rdl": ssrs.report(
                ssrs.dataset("D", f"SELECT {nested('[Measures].[a]')} ON 0 FROM c", {"a": "a"}),
                ssrs.embedded(provider="OLEDB-MD"),
            )
        },
        "report brackets": {"a.rdl": ssrs.report(field)},
        "report items": {
            "a.rdl": ssrs.report("", more=nested("", "<Rectangle><ReportItems>", "</ReportItems></Rectangle>", 900))
        },
        "DSX nesting": {"a.dsx": nested("", "BEGIN DSRECORD\n", "END DSRECORD\n")},
        "Java brackets": {"a_0.1.item": Talend.job(Talend.node("tMSSqlInput_1", "a", QUERY=nested('"x"', depth=1200)))},
        "ETL parameters": {"a.ktr": transformation("${v6}"), "kettle.properties": f"v0=x\n{fanned}"},
        "ADF calls": pipeline("@" + nested("'x'", "concat(")),
    }


def main(folder, names):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    from gleanline.pipeline.harvesting import harvest

    for name, files in cases().items():
        if names and name not in names:
            continue
        estate = Estate(folder / name).write({"good.sql": "CREATE VIEW good AS SELECT a FROM fine"})
        files(estate.files) if callable(files) else estate.write(files)
        start = time.process_time()
        resource.setrlimit(resource.RLIMIT_CPU, (int(start) + 20, resource.RLIM_INFINITY))
        with estate.repository() as repository:
            failures = harvest(estate.workspace, repository, [estate.files]).failures
        said = [reason for _, reason in failures] + [gap.reason for gap in estate.gaps()]
        print(
            json.dumps(
                {"name": name, "said": said, "flows": sorted(estate.flows()), "cpu": time.process_time() - start}
            ),
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
