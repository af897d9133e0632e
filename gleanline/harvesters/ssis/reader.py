"""Reads the control flow of formats 2, 3, 6 and 8, and the files that a project shares among its packages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from lxml.etree import _Element

from gleanline.harvesters.ssis.model import Configuration, Constant, Executable, Manager, Package, Variable
from gleanline.plugins import InputError
from gleanline.plugins.secrets import is_secret

DTS = "{www.microsoft.com/SqlServer/Dts}"
SSIS = "{www.microsoft.com/SqlServer/SSIS}"

_STATEMENT = re.compile(r"(?i)\s*(?:select|insert|update|delete|merge|exec(?:ute)?|with|truncate)\s")
_OUTCOMES = {"0": "success", "1": "failure", "2": "completion"}
# Packages number types as OLE Automation does, and projects as .NET does.
_VARIANT_TYPES = {"11": bool, **dict.fromkeys("2 3 16 17 18 19 20 21".split(), int), "13": None, "0": None}
_DOTNET_TYPES = {"3": bool, **dict.fromkeys("5 6 7 8 9 10 11 12".split(), int)}
Item = TypeVar("Item")


def read_package(root: _Element) -> Package:
    refuse_encrypted(root)
    if root.tag != f"{DTS}Executable":
        raise InputError(f"it is not an Integration Services package: its root element is {local(root.tag)}")
    executable = _executable(root)
    configurations = []
    if is_true(executable.properties.get("EnableConfig")):
        for element in _members(root, "Configuration"):
            found = _properties(element)
            configurations.append(
                Configuration(
                    found.get("ObjectName", ""),
                    found.get("ConfigurationType", "0"),
                    found.get("ConfigurationString", ""),
                    found.get("ConfigurationVariable", ""),
                )
            )
    managers = [read_manager(found) for found in _members(root, "ConnectionManager")]
    return Package(executable, managers, configurations, root)


def refuse_encrypted(root: _Element) -> None:
    if local(root.tag) == "EncryptedData" or is_true(attributes(root).get("Encrypted")):
        raise InputError(
            "it is wholly encrypted. Save it with a ProtectionLevel of DontSaveSensitive or EncryptSensitive..., "
            "or harvest it from SSISDB"
        )


def read_manager(element: _Element) -> Manager:
    own = _properties(element)
    text = _connection_string(element.find(f"{DTS}ObjectData/*"))
    columns = [field_name(_properties(column).get("ObjectName", "")) for column in element.iter(f"{DTS}FlatFileColumn")]
    kind = own.get("CreationName", "").upper()
    return Manager(own.get("ObjectName", ""), own.get("DTSID", ""), kind, text, _expressions(element), columns)


def _connection_string(settings: _Element | None) -> str:
    """The managers of Oracle, Teradata and other vendors keep it in an element, such as `OraConnectionString`."""
    if settings is None:
        return ""
    own = (child.text or "" for child in settings if local(child.tag).endswith("ConnectionString"))
    return _properties(settings).get("ConnectionString") or next(own, "")


def field_name(header: str) -> str:
    """A flat file's column. Its name keeps the header's byte order mark and quotes, unless the manager expects them."""
    return header.strip().removeprefix("\ufeff").removeprefix("\xef\xbb\xbf").strip('"') or header


def read_parameters(root: _Element) -> list[Variable]:
    """The parameters in a `Project.params`."""
    parameters = []
    for element in root.iter(f"{SSIS}Parameter"):
        found = {item.get(f"{SSIS}Name", ""): item.text or "" for item in element.iter(f"{SSIS}Property")}
        value = _typed(found.get("Value", ""), _DOTNET_TYPES.get(found.get("DataType", ""), str))
        parameters.append(_variable("$Project", element.get(f"{SSIS}Name", ""), found.get("ID", ""), value, found))
    return parameters


def local(name: object) -> str:
    return str(name).rpartition("}")[2]


def attributes(element: _Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def is_true(text: object) -> bool:
    return str(text).strip().lower() in ("true", "-1", "1")


def in_order(items: Sequence[Item], before: Mapping[Item, Sequence[Item]]) -> list[Item]:
    try:
        return list(TopologicalSorter({item: before.get(item, ()) for item in items}).static_order())
    except CycleError:
        raise InputError("its tasks or components are joined in a circle, which Integration Services refuses") from None


def _properties(element: _Element) -> dict[str, str]:
    """Formats 2 and 3 hold in `Property` elements what later ones hold in attributes."""
    found = attributes(element)
    for child in element.iterchildren(f"{DTS}Property"):
        found[child.get(f"{DTS}Name", "")] = child.text or ""
    return found


def _members(element: _Element, tag: str) -> Iterator[_Element]:
    """Formats 6 and 8 wrap each list in an element of its own."""
    for child in element.iterchildren(f"{DTS}{tag}", f"{DTS}{tag}s"):
        yield from [child] if child.tag == f"{DTS}{tag}" else child.iterchildren(f"{DTS}{tag}")


def _expressions(element: _Element) -> dict[str, str]:
    found = element.iterchildren(f"{DTS}PropertyExpression")
    return {child.get(f"{DTS}Name", ""): child.text for child in found if child.text}


def _executable(element: _Element) -> Executable:
    found = _properties(element)
    kind = found.get("ExecutableType") or found.get("CreationName", "")
    name = found.get("EventName") or found.get("ObjectName") or "Unnamed"
    node = Executable(name, kind.partition(",")[0], element.sourceline or 0, found, _expressions(element))
    node.data = element.find(f"{DTS}ObjectData/*")
    node.variables = [_package_variable(v) for tag in ("PackageParameter", "Variable") for v in _members(element, tag)]
    node.children = _ordered([_executable(child) for child in _members(element, "Executable")], element)
    node.handlers = [_executable(handler) for handler in _members(element, "EventHandler")]
    for handler in node.handlers:
        handler.kind = "EventHandler"
    if (enumerator := element.find(f"{DTS}ForEachEnumerator")) is not None:
        node.enumerator = _executable(enumerator)
        for mapping in map(_properties, _members(element, "ForEachVariableMapping")):
            position = mapping.get("ValueIndex", "0")
            node.mappings[mapping.get("VariableName", "")] = int(position) if position.isdecimal() else 0
    return node


def _ordered(children: list[Executable], container: _Element) -> list[Executable]:
    known = {child.properties.get(key): child for child in children for key in ("DTSID", "refId")}
    for element in _members(container, "PrecedenceConstraint"):
        found = _properties(element)
        for end in map(attributes, element.iterchildren(f"{DTS}Executable")):
            found["From" if is_true(end.get("IsFrom")) else "To"] = end.get("IDREF", "")
        first, then = known.get(found.get("From", "")), known.get(found.get("To", ""))
        if first and then:
            outcome, expression = _OUTCOMES.get(found.get("Value", "0"), "completion"), found.get("Expression", "")
            conditions = {"1": expression, "3": f"{outcome} and {expression}", "4": f"{outcome} or {expression}"}
            then.after.append((first, conditions.get(found.get("EvalOp", "2"), outcome)))
    return in_order(children, {child: [first for first, _ in child.after] for child in children})


def _package_variable(element: _Element) -> Variable:
    found, holder = _properties(element), element.find(f"{DTS}VariableValue")
    if holder is None:
        text, code = found.get("ParameterValue", ""), found.get("DataType", "8")
    else:
        text, code = holder.text or "", holder.get(f"{DTS}DataType", "8")
    namespace = "$Package" if element.tag == f"{DTS}PackageParameter" else found.get("Namespace") or "User"
    value = _typed(text, _VARIANT_TYPES.get(code, str))
    return _variable(namespace, found.get("ObjectName", ""), found.get("DTSID", ""), value, found)


def _variable(namespace: str, name: str, guid: str, value: Constant, found: Mapping[str, str]) -> Variable:
    if is_true(found.get("Sensitive")) or (is_secret(name) and not _STATEMENT.match(str(value))):
        return Variable(namespace, name, guid, None)
    expression = found.get("Expression", "") if is_true(found.get("EvaluateAsExpression")) else ""
    return Variable(namespace, name, guid, value, expression)


def _typed(text: str, kind: type | None) -> Constant:
    if kind is bool:
        return is_true(text)
    if kind is int and re.fullmatch(r"-?\d{1,20}", text):
        return int(text)
    return text if kind else None
