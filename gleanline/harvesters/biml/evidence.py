"""Which columns a source must have, by what the components after it ask for.

Biml lists no columns for a table or a `SELECT *`. Where nothing else defines the table, these are all that can be
known to pass by name.
"""

from collections.abc import Iterator, Mapping

from lxml.etree import _Element

from gleanline.harvesters.biml.components import input_paths
from gleanline.harvesters.biml.documents import is_on
from gleanline.harvesters.ssis.expressions import TOKEN

Path = tuple[str, str]  # a component, and its output; "" is the default one

# Each column that leaves one of these came in, or is named in its Biml.
_TRANSPARENT = frozenset(
    "Audit BalancedDataDistributor Cache CharacterMap ConditionalSplit CopyColumn DataConversion DerivedColumns Lookup "
    "Multicast OleDbCommand PercentageSampling RowCount RowSampling Scd SlowlyChangingDimension Sort".split()
)
_ASKING = ("Columns/*", "Inputs/*", "Parameters/*", "OutputPaths/*/Columns/*")
_JOIN_SIDES = {"LeftInputPath": "LeftColumn", "RightInputPath": "RightColumn"}


def asked_of(source: str, elements: Mapping[str, _Element], feeding: Mapping[str, list[Path]]) -> list[str]:
    """The names, as first spelled. Each branch is followed until the source's columns meet another's."""
    found: dict[str, str] = {}
    own = elements[source]
    pending = [(source, {"errorcode", "errorcolumn", own.get("FileNameColumnName", "").casefold(), *_made(own)})]
    followed = {source}
    while pending:
        giver, made = pending.pop()
        for name, paths in feeding.items():
            for position in (at for at, path in enumerate(paths) if path[0] == giver):
                asked = _asked(elements[name], position)
                found = {one.casefold(): one for one in asked if one and one.casefold() not in made} | found
                if elements[name].tag in _TRANSPARENT and name not in followed:
                    followed.add(name)
                    pending.append((name, made | _made(elements[name])))
    return list(found.values())


def _asked(element: _Element, position: int) -> Iterator[str]:
    """The columns that a component takes from one of its inputs."""
    for path in input_paths(element)[position : position + 1]:
        yield from (column.get("SourceColumn", "") for column in path.iterfind("Columns/*"))
        if side := _JOIN_SIDES.get(str(path.tag)):
            yield from (key.get(side, "") for key in element.iterfind("JoinKeys/*"))
    yield from (column.get("SourceColumn", "") for path in _ASKING for column in element.iterfind(path))
    expressions = element.iterfind("Columns/*" if element.tag == "DerivedColumns" else "OutputPaths/*/Expression")
    for expression in expressions:
        yield from _columns_in(expression.text or "")


def _columns_in(expression: str) -> Iterator[str]:
    """
    >>> list(_columns_in('UPPER([Last Name]) + "x" + (DT_WSTR, 4) Year == @[User::Key] ? NULL(DT_I4) : true'))
    ['Last Name', 'Year']
    """
    for match in TOKEN.finditer(expression):
        name = match["name"] or "true"
        is_call = expression[match.end() :].lstrip().startswith("(")
        if not is_call and name.casefold() not in ("true", "false") and "." not in name:
            yield name.strip("[]")


def _made(element: _Element) -> set[str]:
    """The names that a component adds, in lower case."""
    names = [column.get("TargetColumn") or column.get("SourceColumn", "") for column in element.iterfind("Outputs/*")]
    for column in (*element.iterfind("Columns/*"), *element.iterfind("Audits/*")):
        if column.get("TargetColumn") != column.get("SourceColumn"):
            names.append(column.get("TargetColumn", ""))
        elif not is_on(column, "ReplaceExisting"):
            names.append(column.get("Name", ""))
    return {name.casefold() for name in names}
