"""A stage, its links, and the settings of each."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from lxml.etree import _Element

from gleanline.harvesters.datastage.records import Record
from gleanline.plugins import InputError, parse_xml
from gleanline.plugins.flows import FlowStep, Stream
from gleanline.plugins.parameters import Parameters

Settings = dict[str, list[str]]  # by lower-case name


def settings_of(record: Record) -> Settings:
    """A record's own values, its properties, the entries of those that are lists, and a connector's XML."""
    found: Settings = defaultdict(list)
    for name, value in record.values.items():
        found[name.lower()].append(value)
    for item in record.listed("Properties", "MetaBag"):
        name, value = item["Name"].strip().lower(), item["Value"]
        if name == "xmlproperties" and value.strip():
            for element in _connector_xml(value, item.line):
                found[str(element.tag).lower()].append(element.text or "")
        elif "\x02" in value:
            for key, entry in entries(value):
                found[key].append(entry)
        else:
            found[name].append(value)
    return {name: kept for name, values in found.items() if (kept := [v.strip() for v in values if v.strip()])}


def _connector_xml(value: str, line: int) -> list[_Element]:
    try:
        return list(parse_xml(value).iter("{*}*"))
    except InputError as error:
        raise InputError(f"the connector's properties that start on line {line}: {error}") from None


def entries(value: str) -> list[tuple[str, str]]:
    r"""The names and values of a list, in order.

    >>> entries("\x02\x020\x01\x03reduce\x02amount\x020\x01\x03\x03sum\x02total\x020")
    [('reduce', 'amount'), ('sum', 'total')]
    """
    parts = (entry.split("\x02") for entry in value.split("\x01"))
    return [(name, part[1]) for part in parts if len(part) > 1 and (name := part[0].strip("\x03 ").lower())]


@dataclass
class Link:
    """The columns are on the pin at its start."""

    start: Record
    end: Record

    @property
    def name(self) -> str:
        return self.start["Name"] or self.end["Name"]

    @cached_property
    def columns(self) -> list[Record]:
        return [column for column in self.start.listed("Columns") or self.end.listed("Columns") if column["Name"]]

    @cached_property
    def propagates(self) -> bool:
        """Whether columns that it does not list pass along it too."""
        bags = self.start.listed("MetaBag") + self.end.listed("MetaBag")
        return not self.columns or any(item["Name"] == "RTColumnProp" and item["Value"] == "1" for item in bags)


@dataclass
class Stage:
    record: Record
    step: FlowStep
    parameters: Parameters
    outputs: list[Link]
    inputs: list[tuple[Link, Stream]] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.record["StageType"] or self.record["OLEType"]

    @property
    def streams(self) -> list[Stream]:
        return [stream for _, stream in self.inputs]

    @cached_property
    def settings(self) -> Settings:
        return settings_of(self.record)

    def on_pin(self, pin: Record) -> Settings:
        """Its settings for one link."""
        return self.settings | settings_of(pin)

    def first(self, settings: Settings, *names: str) -> str:
        return self.parameters.fill(next((settings[name][0] for name in names if name in settings), ""))
