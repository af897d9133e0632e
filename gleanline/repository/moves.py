"""Remembers where places and objects went, so that people's records follow them."""

from collections import Counter
from collections.abc import Iterable

from gleanline.identity import family
from gleanline.records import DECLARED, to_json
from gleanline.repository.addresses import OBJECT_MOVES, PLACE_MOVES, Address, Binder, Site, read_moves
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.store import set_state


def note_place_moves(before: Snapshot, now: Snapshot) -> None:
    """Note where each place went that this revision ended, since the spellings that show it may not last."""
    if before.places == now.places:
        return
    earlier, later = Binder(before), Binder(now)
    known = read_moves(now.connection, PLACE_MOVES)
    moves = {place: onward for place, onward in known.items() if place not in later.live}
    for place in earlier.live - later.live:
        site = earlier.sites[place]
        if onward := later.heirs(site) or _successors(before, now, site, later):
            moves[place] = onward
    if moves != known:
        _store(now, PLACE_MOVES, moves)


def note_object_moves(before: Snapshot, now: Snapshot, lost: Iterable[Address]) -> bool:
    """Note which of these objects the same file now declares elsewhere, as when a package is put in another folder.

    Returns whether there were any.
    """
    were = Binder(before).bind({address.whole for address in lost})
    nodes = {address: found[0].node for address, found in were.items() if found[0].harvested}
    query = f"SELECT node, owner, kind, schema_name, object_name, place FROM claims WHERE rank = {DECLARED} AND"
    held = {_name(*row[1:5]): row[0] for row in before.fetch(query, "node", nodes.values())}
    gained = now.fetch(f"{query} column_name LIKE '' AND born = {now.revision} AND", "owner", {k[0] for k in held})
    staying = {row[0] for row in now.fetch(query, "node", nodes.values())}
    places = {node: row[5] for row in gained if (node := held.get(_name(*row[1:5]))) not in staying}
    moved = {address.node: [places[node]] for address, node in nodes.items() if node in places}
    if moved:
        _store(now, OBJECT_MOVES, read_moves(now.connection, OBJECT_MOVES) | moved)
    return bool(moved)


def _name(owner: int, kind: str, schema: str, name: str) -> tuple[int, str, str, str]:
    return owner, family(kind), schema.casefold(), name.casefold()


def _successors(before: Snapshot, now: Snapshot, site: Site, later: Binder) -> list[int]:
    """The place in which the same units now have most of the objects that they had in this one."""
    query = "SELECT owner, object_name, place FROM claims WHERE column_name LIKE '' AND owner > 0 AND"
    held = {(owner, name) for owner, name, _ in before.fetch(query, "parent", [site.place])}
    gained = set(now.fetch(f"{query} born = {now.revision} AND", "owner", {owner for owner, _ in held}))
    alike = {key for key in later.live if later.sites[key].system == site.system}
    votes = Counter(place for owner, name, place in gained if (owner, name) in held and place in alike)
    return [place for place, count in votes.most_common(1) if count * 2 > len(held)]


def _store(now: Snapshot, name: str, moves: dict[int, list[int]]) -> None:
    set_state(now.connection, name, to_json(sorted(moves.items())).encode())
