"""The part of the package format that generated packages use: each element's children in order, and its attributes.

The data flow follows the schema of MS-DTSX. What format 8 changed (`refId`, cached types, lists of executables, and
properties as attributes) follows packages that Visual Studio saved.
"""

import re
from typing import NamedTuple

from lxml.etree import QName


class Rule(NamedTuple):
    children: str = ""  # a pattern over their names, each followed by a space
    required: str = ""
    optional: str = ""


IDENTITY = "refId CreationName DTSID ObjectName"
SIZES = "length precision scale codePage"
DISPOSITIONS = "errorOrTruncationOperation errorRowDisposition truncationRowDisposition"
RULES = {
    "/Executable": Rule(
        "Property ConnectionManagers Variables Executables (PrecedenceConstraints )?",
        f"{IDENTITY} ExecutableType LastModifiedProductVersion LocaleID VersionBuild VersionGUID",
        "CreatorName PackageType ProtectionLevel",
    ),
    "Property": Rule("", "Name"),
    "ConnectionManagers": Rule("(ConnectionManager )+"),
    "ConnectionManager": Rule("ObjectData ", IDENTITY),
    "ConnectionManager/ObjectData": Rule("ConnectionManager "),
    "ObjectData/ConnectionManager": Rule("", "ConnectionString"),
    "Variables": Rule(),
    "Executables": Rule("(Executable )+"),
    "Executable": Rule("Variables ObjectData ", f"{IDENTITY} ExecutableType LocaleID"),
    "ObjectData": Rule("pipeline |SqlTaskData "),
    "SqlTaskData": Rule("", "Connection SqlStatementSource"),
    "PrecedenceConstraints": Rule("(PrecedenceConstraint )+"),
    "PrecedenceConstraint": Rule("", f"{IDENTITY} From To LogicalAnd"),
    "pipeline": Rule("components paths ", "version"),
    "components": Rule("(component )+"),
    "component": Rule(
        "(properties )?(connections )?(inputs )?outputs ",
        "refId name componentClassID usesDispositions contactInfo",
        "version",
    ),
    "properties": Rule("(property )+"),
    "property": Rule("", "name dataType", "typeConverter UITypeEditor containsID expressionType"),
    "connections": Rule("connection "),
    "connection": Rule("", "refId name connectionManagerID connectionManagerRefId"),
    "inputs": Rule("input "),
    "input": Rule("(inputColumns )?externalMetadataColumns ", "refId name", f"hasSideEffects {DISPOSITIONS}"),
    "inputColumns": Rule("(inputColumn )+"),
    "inputColumn": Rule(
        "",
        "refId lineageId cachedName cachedDataType",
        "externalMetadataColumnId cachedLength cachedPrecision cachedScale cachedCodepage",
    ),
    "outputs": Rule("(output )+"),
    "output": Rule(
        "outputColumns externalMetadataColumns ", "refId name", "isErrorOut exclusionGroup synchronousInputId"
    ),
    "outputColumns": Rule("(outputColumn )+"),
    "outputColumn": Rule(
        "(properties )?",
        "refId name lineageId dataType",
        f"externalMetadataColumnId specialFlags {SIZES} {DISPOSITIONS}",
    ),
    "externalMetadataColumns": Rule("(externalMetadataColumn )*", "", "isUsed"),
    "externalMetadataColumn": Rule("", "refId name dataType", SIZES),
    "paths": Rule("(path )+"),
    "path": Rule("", "refId name startId endId"),
}
GUID = r"\{[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}\}"
VALUES = {
    **dict.fromkeys(("DTSID", "VersionGUID", "Connection"), GUID),
    **dict.fromkeys(("usesDispositions", "hasSideEffects", "isErrorOut", "containsID"), "true|false"),
    **dict.fromkeys(("isUsed", "LogicalAnd"), "True|False"),
    **dict.fromkeys(("errorRowDisposition", "truncationRowDisposition"), "FailComponent|IgnoreFailure|RedirectRow"),
    **dict.fromkeys((*SIZES.split(), "version", "exclusionGroup", "specialFlags"), r"\d+"),
}
# The sizes that a column of each type states.
SIZED = {
    **{kind: set() for kind in "bool ui1 i2 i4 i8 r4 r8 cy guid dbDate dbTimeStamp nText image".split()},
    **{kind: {"scale"} for kind in ("dbTime2", "dbTimeStamp2", "dbTimeStampOffset")},
    "numeric": {"precision", "scale"},
    "str": {"length", "codePage"},
    "wstr": {"length"},
    "bytes": {"length"},
    "text": {"codePage"},
}
SHARED = "CommandTimeout OpenRowset OpenRowsetVariable SqlCommand DefaultCodePage AlwaysUseDefaultCodePage AccessMode"
PROPERTIES = {
    "Microsoft.OLEDBSource": f"{SHARED} SqlCommandVariable ParameterMapping",
    "Microsoft.DerivedColumn": "",
    "Microsoft.OLEDBDestination": f"{SHARED} FastLoadKeepIdentity FastLoadKeepNulls FastLoadOptions "
    "FastLoadMaxInsertCommitSize",
}


def check_grammar(element, parent=""):
    name = QName(element).localname
    rule = RULES.get(f"{parent}/{name}") or RULES[name]
    children = list(element.iterchildren("{*}*"))
    assert re.fullmatch(rule.children, "".join(f"{QName(child).localname} " for child in children)), name
    attributes = {QName(key).localname: value for key, value in element.items()}
    assert set(rule.required.split()) <= attributes.keys() <= {*rule.required.split(), *rule.optional.split()}, name
    assert {QName(key).namespace for key in element.attrib} <= {QName(element).namespace}, name
    for key in attributes.keys() & VALUES.keys():
        assert re.fullmatch(VALUES[key], attributes[key]), key
    if name in ("outputColumn", "externalMetadataColumn"):
        assert attributes.keys() & set(SIZES.split()) == SIZED[attributes["dataType"]]
    if name == "component":
        listed = [one.get("name") for one in element.iterfind("properties/*")]
        assert sorted(listed) == sorted(PROPERTIES[attributes["componentClassID"]].split())
    for child in children:
        check_grammar(child, name)
