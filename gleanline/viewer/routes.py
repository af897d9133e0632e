"""The JSON API: `gleanline.api.Catalog`, with limits on what one request may ask."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import Field

from gleanline.api import Catalog, Flows, Walk
from gleanline.presentation import browsing, changes
from gleanline.presentation.details import Code, Details
from gleanline.presentation.diagram import Diagram
from gleanline.presentation.downloads import FileFormat
from gleanline.presentation.flows import Flow
from gleanline.presentation.items import Item, Page
from gleanline.presentation.listing import Listing
from gleanline.repository.traversal import Direction
from gleanline.viewer.guard import Visitor

MAX_DEPTH, MAX_ENTRIES, MAX_FLOWS, MAX_SCANS, MAX_LISTED = 100, 300, 500, 200, 2000
_PRINTABLE = r"^[^\x00]*$"  # PostgreSQL takes no NUL
_FILE_TYPES = {
    "csv": ("csv", "text/csv"),
    "xlsx": ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "html": ("html", "text/html"),
    "mermaid": ("mmd", "text/plain"),
}

Name = Annotated[str, Query(min_length=1, max_length=2000, description="An id, or the end of a dotted name.")]
Text = Annotated[str, Query(max_length=2000, pattern=_PRINTABLE)]
Moment = Annotated[str, Query(max_length=40, description="A scan number or a date.")]
Depth = Annotated[int | None, Query(ge=0, le=MAX_DEPTH, description="In hops. Left out, there is no limit.")]
Word = Annotated[str, Field(max_length=2000, pattern=_PRINTABLE)]


async def _latest(request: Request) -> Catalog:
    catalog: Catalog = request.app.state.catalog
    return catalog


async def _chosen(request: Request, as_of: Moment = "") -> Catalog:
    return (await _latest(request)).as_of(as_of or None)


async def _visitor(request: Request) -> Visitor:
    visitor: Visitor = request.state.visitor
    return visitor


async def _walk(flow: Flows = "", depth: Depth = None, plumbing: bool = False, scripts: bool = True) -> Walk:
    return Walk(flow, depth, plumbing, scripts)


Latest = Annotated[Catalog, Depends(_latest)]
Chosen = Annotated[Catalog, Depends(_chosen)]
Who = Annotated[Visitor, Depends(_visitor)]
Walking = Annotated[Walk, Depends(_walk)]

# The guard checks the token. This only puts it in the OpenAPI document.
router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))])


@router.get("/session")
async def session(visitor: Who) -> Visitor:
    """Who is asking, and whether they may edit."""
    return visitor


@router.get("/overview")
def overview(catalog: Chosen) -> browsing.Overview:
    """Totals, and the latest scans."""
    return catalog.overview()


@router.get("/systems")
def systems(catalog: Chosen, limit: Annotated[int, Query(ge=1, le=MAX_LISTED)] = MAX_LISTED) -> browsing.Systems:
    """Databases and folders, with their coverage: the largest `limit` of each kind."""
    return catalog.systems(limit)


@router.get("/members")
def members(catalog: Chosen, node: Name, schema: Text = "") -> browsing.Members:
    """What a database, schema or object holds."""
    return catalog.members(node, schema)


@router.get("/search")
def search(catalog: Chosen, text: Text, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[Item]:
    """By name, description, annotation or business term."""
    return catalog.search(text, limit)


@router.get("/node")
def show(catalog: Chosen, node: Name) -> Details:
    """All that is known about one object or column."""
    return catalog.show(node)


@router.get("/diagram", response_model=Diagram)
def diagram(
    catalog: Chosen,
    node: Name,
    up: Depth = None,
    down: Depth = None,
    up_flow: Flows = "",
    down_flow: Flows = "",
    plumbing: bool = False,
    scripts: bool = True,
) -> Response:
    """The cards and wires of the canvas: the nearest 150 objects."""
    return _json(catalog.diagram(node, Walk(up_flow, up, plumbing, scripts), Walk(down_flow, down, plumbing, scripts)))


@router.get("/impact", response_model=Listing)
def impact(catalog: Chosen, node: Name, walk: Walking) -> Response:
    """What lies downstream: the nearest 300 objects of each kind. The export has them all."""
    return _json(catalog.impact(node, walk, MAX_ENTRIES))


@router.get("/provenance", response_model=Listing)
def provenance(catalog: Chosen, node: Name, walk: Walking) -> Response:
    """What lies upstream: the nearest 300 objects of each kind. The export has them all."""
    return _json(catalog.provenance(node, walk, MAX_ENTRIES))


@router.get("/flows")
def flows(
    catalog: Chosen, source: Name, target: Name, limit: Annotated[int, Query(ge=1, le=MAX_FLOWS)] = MAX_FLOWS
) -> Page[Flow]:
    """The steps that lead straight from one node to another."""
    return catalog.flows(source, target, limit)


@router.get("/code")
def code(catalog: Chosen, process: Name, location: Text = "") -> Code | None:
    """A process's source text from the repository. `location` only marks a line."""
    return catalog.code(process, location)


@router.get("/gaps")
def gaps(catalog: Chosen, code: Text = "") -> browsing.Gaps:
    """What could not be traced."""
    return catalog.gaps(code, MAX_LISTED)


@router.get("/scans")
def scans(catalog: Chosen) -> list[changes.Scan]:
    """The last 200 scans up to `as_of`, newest first."""
    return catalog.scans(MAX_SCANS)


@router.get("/history")
def history(catalog: Chosen, node: Name) -> list[changes.Event]:
    """The scans that changed a node, newest first."""
    return catalog.history(node, 50)


@router.get("/compare")
def compare(catalog: Latest, before: Moment, after: Moment) -> Page[changes.Change]:
    """What differs between two scans."""
    return catalog.compare(before, after, MAX_LISTED)


@router.get("/export", response_class=Response)
def export(catalog: Chosen, direction: Direction, node: Name, walk: Walking, format: FileFormat = "csv") -> Response:
    """The whole answer of `impact` or `provenance`, as a file."""
    content = catalog.export(direction, node, format, walk)
    return _file(content, f"{direction} {catalog.show(node).item.title}", format)


@router.get("/report", response_class=Response)
def report(catalog: Chosen, kind: Literal["dictionary", "inventory"], node: Text = "") -> Response:
    """The data dictionary or the package inventory, as one HTML file."""
    page = catalog.dictionary(node) if kind == "dictionary" else catalog.inventory(node)
    return _file(page.encode(), f"{kind} {catalog.show(node).item.title if node else ''}", "html")


def _json(answer: object) -> Response:
    """For the large answers, which FastAPI would check field by field before it sent them."""
    return Response(msgspec.json.encode(answer), media_type="application/json")


def _file(content: bytes, title: str, form: FileFormat) -> Response:
    suffix, media_type = _FILE_TYPES[form]
    name = re.sub(r"[^\w.]+", "-", title).strip("-.")[:120]
    disposition = f"attachment; filename*=UTF-8''{quote(name)}.{suffix}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


@dataclass
class Annotations:
    node: Word
    values: Annotated[dict[Word, Annotated[str, Field(max_length=10_000, pattern=_PRINTABLE)]], Field(max_length=50)]
    seen: Annotated[int, Field(ge=1, description="The `scan` of the details that the editor started from.")]


@dataclass
class Link:
    source: Word
    target: Word
    flow: Literal["", "value", "filter"] = ""


@dataclass
class Rejection:
    source: Word
    target: Word
    reason: Word = ""


@router.patch("/annotations", status_code=204, responses={409: {"description": "Somebody else changed it first."}})
def annotate(catalog: Latest, visitor: Who, edit: Annotations) -> None:
    """Set properties. An empty value removes one."""
    catalog.annotate(edit.node, edit.values, edit.seen, visitor.name)


@router.post("/links", status_code=204)
def link(catalog: Latest, visitor: Who, drawn: Link) -> None:
    """Draw a flow that the harvest missed."""
    catalog.link(drawn.source, drawn.target, drawn.flow, visitor.name)


@router.delete("/links", status_code=204)
def unlink(catalog: Latest, visitor: Who, drawn: Link) -> None:
    """Remove a link that a person drew."""
    catalog.unlink(drawn.source, drawn.target, drawn.flow, visitor.name)


@router.post("/rejections", status_code=204)
def reject(catalog: Latest, visitor: Who, wrong: Rejection) -> None:
    """Hide a harvested flow that is wrong from every answer."""
    catalog.reject(wrong.source, wrong.target, wrong.reason, visitor.name)


@router.delete("/rejections", status_code=204)
def restore(catalog: Latest, visitor: Who, wrong: Rejection) -> None:
    """Take back a rejection."""
    catalog.restore(wrong.source, wrong.target, visitor.name)
