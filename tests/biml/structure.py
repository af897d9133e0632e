"""What Integration Services needs of a package beyond well-formed XML: ids that resolve, and types that agree."""

import re

from lxml import etree

from tests.biml.grammar import check_grammar

DTS = "{www.microsoft.com/SqlServer/Dts}"
REFERENCES = {
    "lineageId": "outputColumn",
    "externalMetadataColumnId": "externalMetadataColumn",
    "synchronousInputId": "input",
    "startId": "output",
    "endId": "input",
    "connectionManagerID": f"{DTS}ConnectionManager",
    f"{DTS}From": f"{DTS}Executable",
    f"{DTS}To": f"{DTS}Executable",
}
TEXTS = {"str", "wstr", "text", "nText"}


def check_structure(path):
    root = etree.parse(path).getroot()
    check_grammar(root)
    elements = list(root.iter("{*}*"))
    named = [(element.get("refId") or element.get(f"{DTS}refId"), element) for element in elements]
    known = {key: element for key, element in named if key}
    assert len(known) == sum(bool(key) for key, _ in named), "an id is used twice"
    for element in elements:
        for attribute, tag in REFERENCES.items():
            if attribute in element.attrib:
                assert known[element.get(attribute)].tag == tag
        if name := element.get(f"{DTS}ObjectName"):
            assert not re.search(r"[/\\:\[\].=]", name)
        if element.tag == "inputColumn":
            _check_input(element, known)
        if element.get("name") == "Expression" and element.tag == "property":
            inputs = next(element.iterancestors("component")).iterfind("inputs/input/inputColumns/*")
            assert set(re.findall(r"#\{(.*?\])\}", element.text)) <= {column.get("lineageId") for column in inputs}


def _check_input(column, known):
    upstream = known[column.get("lineageId")]
    for cached, own in {"Name": "name", "DataType": "dataType", "Length": "length", "Codepage": "codePage"}.items():
        assert column.get(f"cached{cached}") == upstream.get(own)
    if external := column.get("externalMetadataColumnId"):
        kinds = {upstream.get("dataType"), known[external].get("dataType")}
        assert len(kinds) == 1 or not kinds <= TEXTS, "a destination does not convert between kinds of text"
