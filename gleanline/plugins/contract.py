"""What a harvester is: it lists units, and turns one unit into facts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import Struct

if TYPE_CHECKING:
    from gleanline.plugins.builder import Facts
    from gleanline.plugins.context import Context
    from gleanline.plugins.listing import Listing


class Unit(Struct, frozen=True):
    """One thing that is harvested on its own: a script, a package, a model, a module on a server.

    `path` names it within its source. It is harvested again when `fingerprint` changes, or anything that it read
    through its context; so a unit that is a file needs no fingerprint. `payload` is handed to `harvest` and never
    stored: it must survive pickling, and the fingerprint must cover it. A `provisional` unit is a file that may
    belong to another tool, such as any `.xml`: if it cannot be read, that is an error only once it has given facts.
    With `keep`, it exists but cannot be seen just now: it is neither harvested nor retired. A kept unit with an empty
    path stands for all that are not listed.
    """

    path: str
    fingerprint: str = ""
    payload: Any = None
    provisional: bool = False
    keep: bool = False


def fingerprint(payload: object) -> str:
    """A short digest of plain data, dataclasses and named tuples."""
    return blake2b(repr(payload).encode(errors="replace"), digest_size=12).hexdigest()


class HarvesterSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    """Subclass this to declare what `[plugins.NAME]` and `[sources.SOURCE.NAME]` may hold."""


class Harvester(ABC):
    """Every harvest imports the module that holds this class, so import parsers inside `harvest`."""

    name: ClassVar[str]
    version: ClassVar[str] = "1"
    suffixes: ClassVar[tuple[str, ...]] = ()  # files that are units, in lower case
    projects: ClassVar[tuple[str, ...]] = ()  # files that mark the folder which a unit may read from
    settings: ClassVar[type[HarvesterSettings]] = HarvesterSettings

    def units(self, listing: Listing) -> Iterable[Unit]:
        """List every unit of a source. One that is no longer listed is retired, so raise rather than list a part."""
        return [Unit(path) for path in listing.files(*self.suffixes)] if self.suffixes else []

    @abstractmethod
    def harvest(self, unit: Unit, context: Context, facts: Facts) -> None:
        """Add the unit's facts. Raise `InputError` if it cannot be read: its earlier records then stay."""
