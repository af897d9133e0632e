"""Second thoughts on loose scripts. Each was placed by its own evidence, which can scatter those of one database."""

from collections import Counter, defaultdict
from itertools import permutations

from gleanline.linker.groups import Group
from gleanline.linker.summary import ObjectName

Homes = dict[Group, str]
_ENOUGH = 3  # objects; fewer can be missing by chance


def reunite(homes: Homes, barred: dict[Group, set[str]]) -> Homes:
    """The scripts that are to move. `barred` holds every script, with the databases that it cannot be in."""
    moved = _back_to_folder(homes, barred)
    while merger := _best_merger(homes | moved, barred):
        moved |= merger
    return moved


def _back_to_folder(homes: Homes, barred: dict[Group, set[str]]) -> Homes:
    """A script that only repeats an object where it is goes with most of its folder, if that database lacks it."""
    declarers = Counter((home, key) for group, home in homes.items() for key in group.declared)
    folders: dict[str, Counter[str]] = defaultdict(Counter)
    for script in barred:
        folders[script.folder][homes[script]] += 1
    moved = {}
    for script in barred:
        home, (usual, count) = homes[script], max(sorted(folders[script.folder].items()), key=lambda pair: pair[1])
        is_clear = (
            usual not in ("", home) and usual not in barred[script] and 3 * count > 2 * folders[script.folder].total()
        )
        if is_clear and script.declared and all(declarers[home, k] > 1 > declarers[usual, k] for k in script.declared):
            moved[script] = usual
            declarers.subtract((home, key) for key in script.declared)
    return moved


class _Contents:
    def __init__(self) -> None:
        self.scripts: list[Group] = []
        self.declared: set[ObjectName] = set()  # by its loose scripts
        self.mentioned: set[ObjectName] = set()
        self.stated: set[ObjectName] = set()  # what all else that is there declares or uses
        self.present: set[ObjectName] = set()  # what anything there declares

    def needs(self, other: "_Contents") -> int:
        return len((self.mentioned - self.present) & other.declared)


def _best_merger(homes: Homes, barred: dict[Group, set[str]]) -> Homes:
    """All the scripts of one database join those of another, if more ties them to these than to their database."""
    contents: dict[str, _Contents] = defaultdict(_Contents)
    for group, home in homes.items():
        found = contents[home]
        found.present |= group.declared
        if group in barred:
            found.scripts.append(group)
            found.declared |= group.declared
            found.mentioned |= group.mentioned
        else:
            found.stated |= group.declared | group.mentioned
    gains = []
    for (home, ours), (other, theirs) in permutations([pair for pair in contents.items() if pair[1].scripts], 2):
        ties, clashes = ours.needs(theirs) + theirs.needs(ours), len(ours.declared & theirs.declared)
        lost = len((ours.declared | ours.mentioned) & ours.stated - theirs.stated)
        if other and ties >= _ENOUGH and ties > lost + clashes and not any(other in barred[s] for s in ours.scripts):
            gains.append((ties - lost - clashes, len(theirs.scripts), other, home))
    if not gains:
        return {}
    *_, other, home = max(gains)
    return dict.fromkeys(contents[home].scripts, other)
