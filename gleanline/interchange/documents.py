"""People's records as YAML, in a stable order, to be kept in git."""

from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from gleanline.errors import UsageError
from gleanline.identity import family
from gleanline.interchange.files import Problems, as_text, read_bytes
from gleanline.records import PLACE
from gleanline.repository.addresses import OWN, Address, Site
from gleanline.repository.editing import Editor
from gleanline.repository.entries import ANNOTATION, LINK, OBJECT, REJECTION, Entry
from gleanline.repository.ledger import Key, Ledger
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.vocabulary import OBJECT_TYPE, RELATIONSHIP_TYPE, STORED_KINDS, type_name
from gleanline.settings import validate

Signature = tuple[str, str]  # who and when
_MAX_DEPTH = 20


class _Shape(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Name(_Shape):
    """A node, whether or not it has been harvested yet."""

    kind: str
    system: str = ""  # by default, the usual one for the kind
    env: str = ""
    server: str = ""
    apart: str = ""  # `yes` where its namesakes on other servers are other databases
    database: str = ""
    schema: str = ""
    object: str = ""
    column: str = ""
    status: str = ""


class Described(_Shape):
    name: Name | str
    added: Signature | None = None
    properties: dict[str, str] = {}
    signed: dict[str, Signature] = {}


class Linked(_Shape):
    source: Name | str
    target: Name | str
    via: Name | str = ""
    type: str = ""
    expression: str = ""
    details: dict[str, str] = {}
    signed: Signature | None = None


class Rejected(_Shape):
    source: Name | str
    target: Name | str
    reason: str = ""
    signed: Signature | None = None


class Document(_Shape):
    objects: list[Described] = []
    links: list[Linked] = []
    rejections: list[Rejected] = []


def export_yaml(snapshot: Snapshot) -> str:
    document, described = Document(), dict[int, Described]()
    for key, entry in sorted(Ledger(snapshot), key=lambda pair: _order(pair[1])):
        signature, subject = (entry.author, entry.made), _name(entry.subject)
        if entry.target and entry.type == LINK:
            said = entry.name, entry.value, entry.details, signature
            document.links.append(Linked(subject, _name(entry.target), _name(entry.via) if entry.via else "", *said))
        elif entry.target:
            document.rejections.append(Rejected(subject, _name(entry.target), entry.value, signature))
        elif entry.type == OBJECT:
            described.setdefault(key.subject, Described(subject)).added = signature
        else:
            about = described.setdefault(key.subject, Described(subject))
            about.properties[entry.name], about.signed[entry.name] = entry.value, signature
    document.objects = list(described.values())
    return yaml.dump(msgspec.to_builtins(document), Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10_000)


def _order(entry: Entry) -> list[str]:
    ends = [f"{end.name} {end.kind}".casefold() if end else "" for end in (entry.subject, entry.target, entry.via)]
    return [*ends, entry.type, entry.name.casefold()]


def _usual_system(kind: str, located: bool) -> str:
    return "own" if not located else "sql" if family(kind) == "sql" else STORED_KINDS.get(kind, "tool")


def _name(address: Address) -> Name:
    site, kind = address.site, address.kind
    name = Name(kind, schema=address.schema, object="" if kind == PLACE else address.object, column=address.column)
    if site.place != OWN.place:
        name.env, name.server, name.database = site.env, site.server, site.database
        name.apart = "yes" if site.place != Site.named(site.system, site.env, "", site.database).place else ""
        name.status = address.status if address.status != "declared" else ""
    if site.system != _usual_system(kind, bool(name.server or name.database)):
        name.system = site.system
    return name


def _address(name: Name) -> Address:
    kind = type_name(name.kind)
    system = name.system or _usual_system(kind, bool(name.server or name.database))
    if kind != PLACE and not name.object:
        raise UsageError(f"the {kind} has no `object`, which is its name.")
    if system == "own":
        return Address(OWN, kind, name.schema, name.object, name.column)
    site = Site.named(system, name.env, name.server, name.database, name.apart == "yes")
    return Address(site, kind, name.schema, name.object or name.database, name.column, name.status or "declared")


def import_yaml(editor: Editor, path: Path, exactly: bool = False, encoding: str = "") -> None:
    """With `exactly`, the records that the file does not have are removed."""
    document = _read(path, encoding)
    reader, problems = _Reader(editor), Problems(path.name)
    before = {key for key, _ in editor.ledger}
    types = (OBJECT_TYPE, RELATIONSHIP_TYPE)
    objects = sorted(enumerate(document.objects, 1), key=lambda pair: getattr(pair[1].name, "kind", "") not in types)
    for number, described in objects:
        with problems.at(f"objects, entry {number}"):
            reader.describe(described)
    for number, linked in enumerate(document.links, 1):
        with problems.at(f"links, entry {number}"):
            reader.link(linked)
    for number, rejected in enumerate(document.rejections, 1):
        with problems.at(f"rejections, entry {number}"):
            reader.reject(rejected)
    problems.check()
    if exactly:
        editor.ledger.drop(before - editor.ledger.stated)


def _read(path: Path, encoding: str) -> Document:
    try:
        text = as_text(read_bytes(path), path.name, encoding)
        _check_depth(text)
        loaded = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        said = str(error).replace('in "<unicode string>", ', "")
        raise UsageError(f"{path.name} is not valid YAML: {said}") from None
    if not isinstance(loaded, dict):
        raise UsageError(f"{path.name} holds no records. It should have `objects`, `links` or `rejections`.")
    return validate({key: value or [] for key, value in loaded.items()}, Document, path.name)


def _check_depth(text: str) -> None:
    """Deep nesting would overflow the loader's stack."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise yaml.YAMLError(f"it is nested more than {_MAX_DEPTH} deep.")


class _Reader:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._ledger = editor, editor.ledger
        self._own: dict[str, Address] = {}

    def describe(self, described: Described) -> None:
        for address in self._addresses(described.name):
            if address.site == OWN:
                self._editor.add(address.kind, address.object, address.column, address.schema)
                self._sign(Entry(OBJECT, address), described.added)
                self._own |= dict.fromkeys(map(str.casefold, _spellings(address)), address)
            unsigned = {}
            for key, value in described.properties.items():
                entry = Entry(ANNOTATION, address, name=key, value=value)
                if not value or not self._sign(entry, described.signed.get(key)):
                    unsigned[key] = value
            self._editor.annotate(address, unsigned)

    def link(self, linked: Linked) -> None:
        via = self._addresses(linked.via)[0] if linked.via else None
        for source in self._addresses(linked.source):
            for target in self._addresses(linked.target):
                stored = self._ledger.get(Key.of(Entry(LINK, source, target, via, linked.type)))
                entry = self._editor.link(source, target, linked.type, linked.expression, linked.details, via)
                if not stored or (stored.author, stored.made) != linked.signed:
                    self._sign(entry, linked.signed)

    def reject(self, rejected: Rejected) -> None:
        for source in self._addresses(rejected.source):
            for target in self._addresses(rejected.target):
                entry = Entry(REJECTION, source, target, value=rejected.reason)
                if not self._sign(entry, rejected.signed):
                    self._ledger.put(entry)

    def _sign(self, entry: Entry, signature: Signature | None) -> bool:
        """Store it under its signature; unless that is the signature of what it said before the file was edited."""
        stored = self._ledger.get(Key.of(entry))
        if stored and stored.id and (stored.author, stored.made) == signature:
            self._ledger.stated.add(Key.of(entry))  # left as it is, which also leaves a split or a join undecided
            return stored.value == entry.value
        if signature:
            self._ledger.put(replace(entry, author=signature[0], made=signature[1]))
        return bool(signature)

    def _addresses(self, name: Name | str) -> list[Address]:
        if isinstance(name, str):
            return [self._own.get(name.casefold()) or self._editor.address(name)]
        address = _address(name)
        return [bound.address for bound in self._ledger.binder.bind([address])[address]]


def _spellings(address: Address) -> list[str]:
    """How the rest of the file can name one of people's own objects."""
    bare = ".".join(filter(None, (address.object, address.column)))
    return [f"{address.kind}:{name}" for name in (bare, address.name)]


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Every value is text, so that `no` and `010` stay as they are written."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.YAMLError(f"{key.value} is given twice, the second time on line {key.start_mark.line + 1}.")
            seen.add(key.value)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """A name or a signature takes one line, and text of several lines is a block."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_data(self, data: Any) -> Any:
        if isinstance(data, tuple):
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)
        if isinstance(data, dict) and isinstance(data.get("kind"), str):
            return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=True)
        if isinstance(data, str) and not data.isprintable():
            block = data.replace("\n", "").isprintable()
            return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if block else '"')
        return super().represent_data(data)
