"""Measures how much of the MDX in some folders parses: python -m benchmarks.mdx FOLDER...

It takes each statement of a cube's script, each expression of a KPI, an action or a permission, and each query of a
report. Copies count once. What does not parse is listed.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from lxml.etree import _Element

from gleanline.harvesters.ssas.elements import each, tag, text
from gleanline.harvesters.ssas.mdx.statements import parse_query, parse_script
from gleanline.harvesters.ssas.mdx.syntax import Parser, parse_expression
from gleanline.harvesters.tabular.tokens import UnreadableError
from gleanline.plugins import InputError, parse_xml

_SUFFIXES = (".cube", ".dim", ".asdatabase", ".xmla", ".rdl", ".rdlc", ".rsd")
_EXPRESSIONS = (
    *(f"Kpi/{part}" for part in ("Value", "Goal", "Status", "Trend", "Weight", "CurrentTimeMember")),
    *(f"Action/{part}" for part in ("Condition", "Expression", "ReportParameters/*/Value")),
    *("MeasureExpression", "DefaultMember", "AllowedSet", "DeniedSet", "CellPermission/Expression"),
)


def outcomes(root: _Element) -> Iterator[tuple[str, str]]:
    """Each piece of MDX, and why it does not parse, if it does not."""
    for command in each(root, ".//MdxScript/Commands/*/Text"):
        script = parse_script(command.text or "")
        yield from ((f"{found.name} {found.text}", "") for found in script.definitions if found.text)
        yield from ((found.text, "") for found in script.assignments)
        yield from ((f"{line} {command.text}", f"line {line}: {reason}") for reason, line in script.failures)
    for element in (found for path in _EXPRESSIONS for found in each(root, f".//{path}")):
        if written := (element.text or "").strip():
            yield written, _failure(parse_expression, written)
    for dataset in each(root, ".//DataSet") if tag(root) in ("Report", "SharedDataSet") else ():
        written, columns = text(dataset, "Query/CommandText"), [f.text or "" for f in each(dataset, ".//DataField")]
        is_olap = any("UniqueName=" in column or column.startswith("[Measures]") for column in columns)
        if is_olap and Parser(written).peek() not in ("", "=", "EVALUATE", "DEFINE"):
            yield written, _failure(parse_query, written)


def _failure(parse: Callable[[str], object], written: str) -> str:
    try:
        parse(written)
    except UnreadableError as error:
        return str(error)
    return ""


def main(folders: list[str]) -> None:
    found: dict[str, str] = {}
    for file in (file for folder in folders for file in sorted(Path(folder).rglob("*"))):
        if file.suffix.lower() in _SUFFIXES and file.is_file():
            try:
                root = parse_xml(file.read_bytes())
            except InputError:  # such as the JSON of a tabular model
                continue
            found |= {written: failure and f"{file}: {failure}" for written, failure in outcomes(root)}
    failures = [failure for failure in found.values() if failure]
    print(*failures, f"{len(found) - len(failures)} of {len(found)} parse", sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
