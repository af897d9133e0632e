"""One transformation or job, with the variables and connections that the files around it supply."""

import posixpath
import re
from pathlib import PurePosixPath

from lxml.etree import _Element

from gleanline.plugins import Connection, Context, Ref
from gleanline.plugins.databases import database, parse_jdbc
from gleanline.plugins.documents import read_json, read_properties
from gleanline.plugins.flows import FlowStep
from gleanline.plugins.parameters import UNKNOWN, Parameters

_VARIABLE = re.compile(r"\$\{([^{}]+)\}|%%([\w.]+)%%")


def text(element: _Element, *paths: str) -> str:
    """The first of these that has any text."""
    return next((found for path in paths if (found := (element.findtext(path) or "").strip())), "")


def texts(element: _Element, *paths: str) -> list[str]:
    return [found for path in paths for item in element.iterfind(path) if (found := (item.text or "").strip())]


def process_ref(context: Context, path: str) -> Ref:
    file = PurePosixPath(path)
    kind = "job" if file.suffix.lower() in (".kjb", ".hwf") else "package"
    return Ref(context.home(posixpath.dirname(path)), "", file.stem, kind)


class Document:
    def __init__(self, context: Context, path: str, passed: dict[str, str] | None = None) -> None:
        self.context = context
        self.path = path
        self.root = context.xml(path)
        self._folders = ["/".join(folder.parts) for folder in PurePosixPath(path).parents]
        listed = self.root.findall("info/parameters/parameter") + self.root.findall("parameters/parameter")
        defaults = {text(found, "name"): text(found, "default_value") for found in listed}
        self.variables = Parameters(_VARIABLE, context.settings.parameters)
        for values in ({"file.separator": "/"}, self._project_variables(), defaults, passed or {}):
            self.variables = self.variables.having(values)
        self._connections: dict[str, Connection] = {}

    def child(self, path: str, passed: dict[str, str], inherits: bool = True) -> "Document":
        """A transformation as this document runs it. A value that is empty or unknown leaves its default as it is."""
        values = dict(self.variables.values) if inherits else {}
        values |= {name.casefold(): value for name, value in passed.items() if value}
        return Document(self.context, path, {k: value for k, value in values.items() if not UNKNOWN.fullmatch(value)})

    def connection(self, name: str) -> Connection:
        if name not in self._connections:
            self._connections[name] = self._connect(self.variables.fill(name))
        return self._connections[name]

    def locate(self, written: str) -> str | None:
        """The harvested file that a path means. Variables stand for folders, so its longest end that is found wins."""
        parts = [part for part in re.split(r"[\\/]", self.variables.fill(written)) if part]
        for start in range(len(parts)):
            if not UNKNOWN.search(end := "/".join(parts[start:])) and (found := self._above(end)):
                return found
        return None

    def sql_in(self, written: str, step: FlowStep) -> str:
        if path := self.locate(written):
            return self.variables.fill(self.context.text(path))
        step.gap("missing-definition", f"its SQL file {written} is not harvested", "Harvest the whole project.")
        return ""

    def _above(self, path: str) -> str | None:
        return next((found for folder in self._folders if (found := self.context.find(path, folder))), None)

    def _project_variables(self) -> dict[str, str]:
        if path := self._above("project-config.json"):
            listed = read_json(self.context, path).at("config").items("variables")
            return {found.text("name"): found.text("value") for found in listed}
        path = self._above("kettle.properties")
        return read_properties(self.context.text(path)) if path else {}

    def _connect(self, name: str) -> Connection:
        defined = self.root.findall("connection")
        if shared := self._above("shared.xml"):  # shared objects replace a file's own
            defined = self.context.xml(shared).findall("connection") + defined
        for found in defined:
            if text(found, "name").casefold() == name.casefold():
                options = {text(option, "code"): text(option, "attribute") for option in found.iterfind("*/attribute")}
                catalog = "" if text(found, "access") in ("JNDI", "ODBC") else text(found, "database")
                return self._build(
                    name, text(found, "type"), text(found, "server"), catalog, text(found, "port"), options
                )
        if path := self._above(f"metadata/rdbms/{name}.json"):
            for product, kept in read_json(self.context, path).at("rdbms").pairs():
                options = {key: value.text() for key, value in kept.at("attributes").pairs()}
                options["CUSTOM_URL"] = kept.text("manualUrl")
                return self._build(
                    name, product, kept.text("hostname"), kept.text("databaseName"), kept.text("port"), options
                )
        return database(name)

    def _build(
        self, name: str, product: str, server: str, catalog: str, port: str, options: dict[str, str]
    ) -> Connection:
        fill = self.variables.fill
        schema = fill(options.get("PREFERRED_SCHEMA_NAME"))
        if url := options.get("CUSTOM_URL"):
            return parse_jdbc(fill(url), name, schema)
        if instance := next((value for key, value in options.items() if key.endswith(".instance")), ""):
            server = f"{server}\\{instance}"
        return database(name, product, fill(server), fill(catalog), schema, fill(port))
