"""Runs a harvester on one unit."""

from collections.abc import Iterator, Mapping

from gleanline.plugins.builder import Facts, Scope
from gleanline.plugins.context import Context
from gleanline.plugins.contract import Harvester, Unit
from gleanline.plugins.facts import Read, UnitFacts, Use, Write

_SET_ENCODING = 'Save it as UTF-8, or give its code page in gleanline.toml, such as encoding = "windows-1252".'


def run_harvester(harvester: Harvester, unit: Unit, context: Context, dialects: Mapping[str, str]) -> Facts:
    facts = Facts(dialects, context.secret_positions)
    harvester.harvest(unit, context, facts)
    if context.assumed and facts.result.declarations:
        _doubt_encoding(context.assumed[0], facts)
    return facts


def _doubt_encoding(path: str, facts: Facts) -> None:
    """Bytes do not tell one code page from another. That matters once a name depends on it, and not in a comment."""
    if name := next((name for name in _names(facts.result) if not name.isascii() and name not in path), ""):
        reason = f"{path} is not Unicode, and was read as Windows-1252, which gives the name {name}"
        Scope(facts, 0).gap("assumed-encoding", reason, _SET_ENCODING)


def _names(facts: UnitFacts) -> Iterator[str]:
    used = [step.ref for step in facts.steps if isinstance(step, Read | Write | Use)]
    for ref in (*(declaration.ref for declaration in facts.declarations), *facts.mentions, *used):
        yield ref.name
    for declaration in facts.declarations:
        yield from (column.name for column in declaration.columns or ())
