"""Names as people's records keep them, and the nodes that those names mean today.

A node's id follows from its place, and that changes when an alias is added or a connection becomes known. So a record
keeps the name, and is bound again after every change.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from gleanline.identity import column_id, family, ident, object_id, server_name
from gleanline.records import INFERRED, PLACE, from_json
from gleanline.repository.phrases import fold
from gleanline.repository.schema import claims
from gleanline.repository.snapshot import Node, Snapshot, dotted
from gleanline.repository.store import chunks, get_state

PLACE_MOVES, OBJECT_MOVES = "moves", "object moves"
_DEFAULT_SCHEMAS = ("", "dbo", "public")
_object_id = lru_cache(maxsize=1024)(object_id)  # asked for once for each column


class Site(Struct, frozen=True, array_like=True, cache_hash=True):
    """A database, folder or file, with the ways in which the harvested files spelled it and no other."""

    place: int
    system: str
    env: str
    server: str
    database: str
    spellings: tuple[str, ...] = ()

    @classmethod
    def named(cls, system: str, env: str, server: str, database: str, apart: bool = False) -> "Site":
        """One that is known only by name. It has the id and the spelling that a harvest would give it."""
        place = ident(f"database|{system}|{env}|{database}", server if apart else None)
        return cls(place, system, env, server, database, (f"{server_name(server)}|{database}".casefold(),))


OWN = Site.named("own", "", "", "Added by people")


class Address(Struct, frozen=True, array_like=True, cache_hash=True):
    """`status` is what the node's was when the record was made."""

    site: Site
    kind: str
    schema: str
    object: str
    column: str = ""
    status: str = "manual"

    @property
    def node(self) -> int:
        if self.kind == PLACE:
            return self.site.place
        owner = _object_id(self.site.place, self.kind, self.schema, self.object)
        return column_id(owner, self.column) if self.column else owner

    @property
    def whole(self) -> "Address":
        """The object that a column belongs to."""
        return replace(self, column="")

    @property
    def name(self) -> str:
        site = self.site
        database = "" if site.system in ("own", "file") or self.kind == PLACE else site.database
        return dotted(site.env, site.server, database, self.schema, self.object, self.column)


class Bound(NamedTuple):
    node: int
    address: Address  # as it is today
    harvested: bool


class Binder:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._places = {key: place.attributes for key, place in snapshot.places.items()}
        self.live = {key for key, place in snapshot.places.items() if place.rank <= INFERRED}
        self._spelled: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        self._namesakes: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        self.sites: dict[int, Site] = {}
        for key, about in self._places.items():
            place = snapshot.places[key]
            self.sites[key] = site = Site(key, about.get("system", ""), place.env, place.server, place.object)
            if key in self.live:
                self._namesakes[site.system, site.env, site.database.casefold()].append(key)
                for spelling in about.get("spellings", ()):
                    self._spelled[site.system, site.env, spelling].append(key)
        for key, site in self.sites.items():
            spellings = self._places[key].get("spellings", ())
            own = [one for one in spellings if len(self._spelled.get((site.system, site.env, one), ())) < 2]
            self.sites[key] = replace(site, spellings=tuple(own))
        self.sites[OWN.place] = OWN
        self._moves = read_moves(snapshot.connection, PLACE_MOVES)
        self._object_moves = read_moves(snapshot.connection, OBJECT_MOVES)
        self._homes: dict[Site, list[Site]] = {}

    def address(self, node: Node) -> Address:
        return Address(self.sites[node.place], node.kind, node.schema, node.object, node.column, node.status)

    def bind(self, addresses: Iterable[Address]) -> dict[Address, list[Bound]]:
        """Each address has one node, except where its database has split. If it is gone, that is not `harvested`."""
        possible = {address: self._possible(address) for address in addresses}
        present = self._harvested(node for options in possible.values() for node, _ in options)
        lost = [a for a, options in possible.items() if a.status != "declared" and options[0][0] not in present]
        elsewhere = self._in_other_schemas(lost)
        for address, options in possible.items() if self._object_moves else ():
            onward = self.live.intersection(self._object_moves.get(address.whole.node, ()))
            if onward and not any(node in present for node, _ in options):
                elsewhere[address] = replace(address, site=self.sites[min(onward)])
        for address, other in elsewhere.items():
            possible[address].append((other.node, other))
        present |= self._harvested(other.node for other in elsewhere.values())
        return {
            address: [Bound(*option, True) for option in options if option[0] in present] or [Bound(*options[0], False)]
            for address, options in possible.items()
        }

    def heirs(self, site: Site) -> list[int]:
        """The places that now go by one of a site's spellings."""
        return sorted({key for one in site.spellings for key in self._spelled.get((site.system, site.env, one), ())})

    def homes(self, site: Site) -> list[Site]:
        """Where a site is today: itself and its heirs; else where it was seen to move; else its namesakes."""
        if site not in self._homes:
            itself = [site.place] if site.place in self.live else []
            found = itself + self.heirs(site) or self._moved_to(site.place) or self._same_name(site)
            self._homes[site] = [self.sites[key] for key in dict.fromkeys(found)] or [site]
        return self._homes[site]

    def _possible(self, address: Address) -> list[tuple[int, Address]]:
        homes = self.homes(address.site)
        options = [address if home == address.site else replace(address, site=home) for home in homes]
        return [(option.node, option) for option in options]

    def _moved_to(self, place: int) -> list[int]:
        seen, pending = {place}, [place]
        while pending:
            onward = set(self._moves.get(pending.pop(), ())) - seen
            seen |= onward
            pending += onward
        return sorted(seen & self.live)

    def _same_name(self, site: Site) -> list[int]:
        found = sorted(self._namesakes.get((site.system, site.env, site.database.casefold()), ()))
        same_server = [
            key for key in found if site.server.casefold() in map(str.casefold, self._places[key].get("servers", ()))
        ]
        return same_server or [key for key in found if not (site.server and self._places[key].get("apart"))]

    def _harvested(self, nodes: Iterable[int]) -> set[int]:
        rows = self.snapshot.fetch(f"SELECT node FROM claims WHERE rank <= {INFERRED} AND", "node", set(nodes))
        return {row[0] for row in rows}

    def _in_other_schemas(self, lost: list[Address]) -> dict[Address, Address]:
        """An object that was only used has a default schema, which changes once its connection is known."""
        guessed = [a for a in lost if a.schema.casefold() in (_DEFAULT_SCHEMAS if a.status == "inferred" else ("",))]
        guessed = [address for address in guessed if family(address.kind) == "sql"]
        ids: set[int] = set()
        for names in chunks({fold(address.object) for address in guessed}):
            named = sa.select(claims.c.node).where(claims.c.folded.in_(names), self.snapshot.visible(claims))
            ids.update(self.snapshot.connection.scalars(named.where(claims.c.rank <= INFERRED)))
        objects = defaultdict(list)
        for node in self.snapshot.nodes(ids).values():
            objects[node.place, family(node.kind), node.object.casefold()].append(node)
        found = {}
        for address in guessed if objects else ():
            home = self.homes(address.site)[0]
            others = objects.get((home.place, family(address.kind), address.object.casefold()), [])
            open_to_change = home.place != address.site.place or not address.schema
            if len(others) == 1 and open_to_change and others[0].schema != address.schema:
                found[address] = replace(address, site=home, schema=others[0].schema)
        return found


def read_moves(connection: sa.Connection, name: str) -> dict[int, list[int]]:
    """The places that things were seen to move to, which `moves.py` notes."""
    return dict(from_json((get_state(connection, name) or b"").decode()))


decode_address = msgspec.json.Decoder(Address).decode
