"""Decides, for all that goes by one database or file name, which of its servers are one place."""

import re
from collections import Counter, defaultdict
from functools import partial

from gleanline.linker.bindings import is_linked
from gleanline.linker.nearness import shared_end, sole_best
from gleanline.linker.summary import ObjectName, UnitInfo
from gleanline.plugins.facts import Connection


class Namesakes:
    """Servers are in lower case. That of a file is its folder, and a script or a project has none."""

    def __init__(self) -> None:
        self.reason = ""  # why they are not all joined
        self.doubtful = False  # whether that is only inferred
        self._uses: list[tuple[UnitInfo, dict[int, Connection]]] = []
        self._spellings: dict[str, str] = {}
        self._files: set[str] = set()  # the folders of the models that live in a file of this name
        self._declaring: set[str] = set()  # the servers on which anything else declares something
        self._apart = False  # whether each server has a place of its own
        self._remote: set[str] = set()  # otherwise, the servers that do
        self._joins: dict[str, str] = {}  # the servers that share the place of another

    @property
    def answer(self) -> str:
        return f"{self._apart}{self._crowded}{sorted(self._remote)}{sorted(self._joins.items())}"

    @property
    def _crowded(self) -> bool:
        return len(self._files) + bool(self._declaring) > 1

    def admit(self, unit: UnitInfo, connections: dict[int, Connection]) -> None:
        """`connections` are those of the unit that have this name, by their positions in its summary."""
        self._files |= {found.server.casefold() for found in connections.values() if found.basis == "local"}
        if shared := {position: found for position, found in connections.items() if found.basis != "local"}:
            self._uses.append((unit, shared))
            declaring = shared.keys() & {found.connection for found in unit.summary.declared}
            self._declaring |= {shared[position].server.casefold() for position in declaring}
            for found in shared.values():
                self._spellings.setdefault(found.server.casefold(), found.server)

    def server_of(self, connection: Connection) -> str | None:
        """What tells a connection's place from its namesakes; None where it is the one that the name alone means."""
        server = connection.server.casefold()
        if connection.basis == "local":
            return connection.server if self._apart or self._crowded else None
        if self._apart:
            return self._joins.get(server, connection.server)
        return connection.server if server in self._remote else None

    def decide(self, separate: set[str]) -> None:
        if not self._uses:
            return
        first = next(iter(self._uses[0][1].values()))
        if first.database.casefold() in separate:
            self._apart, self.reason = True, "the settings keep them apart"
        if len(self._spellings) < 2:
            return
        if first.system == "tool":
            if len(self._spellings.keys() - {""} | self._declaring) > 1:
                self._apart, self.reason = True, self.reason or "they are different folders"
        elif first.system == "file":
            self._decide_files()
        else:
            self._decide_databases()

    def _decide_files(self) -> None:
        """Any further path goes with the rival that ends most like it, as a share does with its drive."""
        rivals = self._rivals()
        if self._apart or not rivals:
            return
        self._apart, self.reason = True, f"{next(iter(rivals.values())).location()} uses both"
        for folder in self._spellings.keys() - rivals.keys():
            best = sole_best(rivals, partial(shared_end, folder))
            if best and shared_end(folder, best):
                self._joins[folder] = self._spellings[best]

    def _decide_databases(self) -> None:
        hosts = self._full_names()
        live = {
            hosts[found.server.casefold()]
            for _, connections in self._uses
            for found in connections.values()
            if found.basis == "live"
        }
        if not self._apart and len(live) > 1:
            self._apart, self.reason = True, "both were harvested live"
        if not self._apart and (rivals := self._rivals(hosts)):
            self._apart = self.doubtful = True
            self.reason = f"{next(iter(rivals.values())).location()} uses both"
        remote = self._linked_elsewhere()
        if self._apart:
            self._joins = {short: self._spellings[full] for short, full in hosts.items() if short != full}
            if "" in self._spellings and (home := self._likeliest(self._spellings.keys() - {""} - remote.keys())):
                self._joins[""] = self._spellings[hosts[home]]
        elif remote:
            self._remote, self.doubtful = set(remote), True
            self.reason = f"{next(iter(remote.values())).location()} uses both"

    def _full_names(self) -> dict[str, str]:
        """`dw01` is `dw01.corp.example`, if no other server here has that host name."""
        longer = defaultdict(list)
        for server in self._spellings:
            longer[re.sub(r"\.[^\\,:]+", "", server, count=1)].append(server)
        full = {short: [name for name in names if name != short] for short, names in longer.items() if short}
        return {server: full[server][0] if len(full.get(server, ())) == 1 else server for server in self._spellings}

    def _rivals(self, hosts: dict[str, str] | None = None) -> dict[str, UnitInfo]:
        """The servers that one process uses side by side. With `hosts`, only those that it connects to by name."""
        rivals: dict[str, UnitInfo] = {}
        for unit, connections in self._uses:
            servers = {position: found.server.casefold() for position, found in connections.items()}
            if hosts:
                written = unit.summary.connections
                servers = {at: hosts[name] for at, name in servers.items() if name and not is_linked(written[at])}
            for process in unit.summary.together or [list(servers)]:
                if len(used := {servers[position] for position in process if position in servers}) > 1:
                    rivals |= {server: unit for server in sorted(used) if server not in rivals}
        return rivals

    def _linked_elsewhere(self) -> dict[str, UnitInfo]:
        """The linked servers through which a database reaches a namesake, rather than itself.

        It is another database if an object is copied to or from its namesake there, or if nothing there is known here.
        """
        remote: dict[str, UnitInfo] = {}
        objects: dict[str, set[ObjectName]] = {}
        for unit, connections in self._uses:
            for position, found in connections.items():
                server = found.server.casefold()
                near = {at for at, other in connections.items() if other.server.casefold() != server}
                if near and is_linked(unit.summary.connections[position]):
                    objects = objects or self._objects()
                    copied = any(position in ends and near.intersection(ends) for *ends, _ in unit.summary.transfers)
                    known = any(objects[server] & names for other, names in objects.items() if other != server)
                    if copied or not known:
                        remote.setdefault(server, unit)
        return remote

    def _likeliest(self, servers: set[str]) -> str:
        """The server of the scripts and projects, which name none: where their objects are used, or else loaded."""
        objects, loads = self._objects(), Counter[str]()
        for unit, connections in self._uses:
            loads.update(connections[to].server.casefold() for _, to, _ in unit.summary.transfers if to in connections)
        users = Counter(found.server.casefold() for _, connections in self._uses for found in connections.values())
        return max(sorted(servers), key=lambda s: (len(objects[s] & objects[""]), loads[s], users[s]), default="")

    def _objects(self) -> dict[str, set[ObjectName]]:
        objects: dict[str, set[ObjectName]] = defaultdict(set)
        for unit, connections in self._uses:
            listed = unit.summary.objects()
            for position, found in connections.items():
                objects[found.server.casefold()].update(*listed[position])
        return objects
