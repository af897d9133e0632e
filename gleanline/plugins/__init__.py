"""The public contract for harvesters. Built-in harvesters import nothing else of Gleanline."""

from gleanline.errors import InputError, UnreachableError
from gleanline.plugins.archives import Archive
from gleanline.plugins.builder import Facts, Scope
from gleanline.plugins.connections import file_ref, parse_connection, table_ref
from gleanline.plugins.context import Context
from gleanline.plugins.contract import Harvester, HarvesterSettings, Unit, fingerprint
from gleanline.plugins.facts import Choice, Column, Connection, Field, Pick, Rank, Ref, Rows, Target
from gleanline.plugins.hookspecs import hookimpl
from gleanline.plugins.listing import Listing
from gleanline.plugins.registry import extensions
from gleanline.plugins.secrets import from_environment, redact
from gleanline.plugins.servers import Server, connect
from gleanline.plugins.text import decode, parse_xml
from gleanline.sql.ir import HOLE
from gleanline.sql.names import split_name

API_VERSION = 1

__all__ = [
    "API_VERSION",
    "HOLE",
    "Archive",
    "Choice",
    "Column",
    "Connection",
    "Context",
    "Facts",
    "Field",
    "Harvester",
    "HarvesterSettings",
    "InputError",
    "Listing",
    "Pick",
    "Rank",
    "Ref",
    "Rows",
    "Scope",
    "Server",
    "Target",
    "Unit",
    "UnreachableError",
    "connect",
    "decode",
    "extensions",
    "file_ref",
    "fingerprint",
    "from_environment",
    "hookimpl",
    "parse_connection",
    "parse_xml",
    "redact",
    "split_name",
    "table_ref",
]
