"""Documents of many queries, and the package in which older Power BI files keep theirs (MS-QDEFF)."""

from typing import NamedTuple

from gleanline.harvesters.tabular.powerquery.syntax import TOKENS, identifier
from gleanline.harvesters.tabular.tokens import Cursor
from gleanline.plugins import Archive, decode

_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


class Section(NamedTuple):
    """The text of each query of a document, of the record before it, and of the record before them all."""

    queries: dict[str, str]
    attributes: dict[str, str]
    settings: str


def read_section(text: str) -> Section:
    """Only split it, so that one unreadable query does not cost the others.

    >>> read_section('[Fast = true] section S; shared #"A b" = "x;y"; [Hidden = true] shared C = 1;')
    Section(queries={'A b': '"x;y"', 'C': '1'}, attributes={'C': '[Hidden = true]'}, settings='[Fast = true]')
    """
    tokens = Cursor(text, TOKENS).tokens
    queries: dict[str, str] = {}
    attributes: dict[str, str] = {}
    settings, start = "", 0
    for end in (at for at, token in enumerate(tokens) if token.text == ";"):
        depth, record = 0, ""
        for at in range(start, end):
            depth += (tokens[at].text in _OPENERS) - (tokens[at].text in _CLOSERS)
            if tokens[at].text == "]" and not depth:
                record = text[tokens[start].start : tokens[at].end]
            elif tokens[at].text == "=" and not depth and at > start:
                name = identifier(tokens[at - 1].text)
                queries[name] = text[tokens[at].end : tokens[end].start].strip()
                attributes |= {name: record} if record else {}
                break
        else:
            settings = settings or record
        start = end + 1
    return Section(queries, attributes, settings)


def read_package(data: bytes) -> dict[str, str]:
    """The text of each query in a zip package, or in a DataMashup stream, which starts with a version and a length."""
    if not data.startswith(b"PK"):
        data = data[8 : 8 + int.from_bytes(data[4:8], "little")]
    package = Archive(data)
    sections = [decode(package.read(name)) for name in package.names if name.endswith(".m")]
    return {name: text for section in sections for name, text in read_section(section).queries.items()}
