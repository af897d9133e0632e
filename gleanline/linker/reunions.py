"""Second thoughts on loose scripts. Each was placed by its own evidence, which can scatter those of one database."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import permutations
from operator import itemgetter

from gleanline.linker.groups import Group
from gleanline.linker.summary import ObjectName

Homes = dict[Group, str]
_ENOUGH = 3  # objects; fewer can be missing by chance
_SCRIPTS_PER_TIE = 4  # so that a few strays do not draw a whole database after them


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


@dataclass
class _Band:
    """The loose scripts of one source that are in one database."""

    home: str
    scripts: list[Group] = field(default_factory=list)
    declared: set[ObjectName] = field(default_factory=set)
    mentioned: set[ObjectName] = field(default_factory=set)


def _best_merger(homes: Homes, barred: dict[Group, set[str]]) -> Homes:
    """A band joins a larger one of its source, if more ties it to that than to its own database."""
    sources: dict[str, dict[str, _Band]] = defaultdict(dict)
    present: dict[str, set[ObjectName]] = defaultdict(set)  # what is declared in each database
    stated: dict[str, set[ObjectName]] = defaultdict(set)  # what those that name it declare or use there
    for group, home in homes.items():
        present[home] |= group.declared
        if group in barred:
            band = sources[group.folder.partition("/")[0]].setdefault(home, _Band(home))
            band.scripts.append(group)
            band.declared |= group.declared
            band.mentioned |= group.mentioned
        else:
            stated[home] |= group.declared | group.mentioned
    gains = []
    for ours, theirs in (pair for bands in sources.values() for pair in permutations(bands.values(), 2)):
        pairs = (ours, theirs), (theirs, ours)
        ties = sum(len((user.mentioned & owner.declared) - present[user.home]) for user, owner in pairs)
        lost = len((ours.declared | ours.mentioned) & (stated[ours.home] - stated[theirs.home]))
        gain = ties - lost - len(ours.declared & present[theirs.home])
        is_lesser = len(ours.scripts) <= min(len(theirs.scripts), _SCRIPTS_PER_TIE * ties)
        is_free = theirs.home and not any(theirs.home in barred[script] for script in ours.scripts)
        if is_lesser and is_free and ties >= _ENOUGH and gain > 0:
            gains.append(
                ((gain, len(theirs.scripts), theirs.home, ours.home), dict.fromkeys(ours.scripts, theirs.home))
            )
    return max(gains, key=itemgetter(0))[1] if gains else {}
