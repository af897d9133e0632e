"""Pairs two sets of tables that are named by a pattern, such as `Shop.dbo.*` and `Dw.stg.Shop_*`."""

from msgspec.structs import replace

from gleanline.linker.frame import Frame
from gleanline.plugins.facts import Ref


def is_pattern(ref: Ref) -> bool:
    return ref.kind == "table" and ref.connection.system == "sql" and "*" in ref.name


def paired_tables(frame: Frame, source: Ref, target: Ref) -> list[tuple[Ref, Ref]]:
    """The tables for which `*` stands for the same text. A side that declares none follows the other."""
    sources, targets = _fillings(frame, source), _fillings(frame, target)
    shared = [text for key, text in (sources or targets).items() if key in (targets or sources)]
    if not shared:
        reason = f"no harvested tables pair up as {source.name} and {target.name}"
        frame.gap("no-matching-tables", reason, "Harvest the definitions of either set, or list the tables.")
    return [(_filled(source, text), _filled(target, text)) for text in shared]


def _fillings(frame: Frame, pattern: Ref) -> dict[str, str]:
    """What `*` stands for in each declared table or view that fits, by its lower case."""
    start, _, end = pattern.name.casefold().partition("*")
    schema, found = frame.find(pattern).schema.casefold(), {}
    for entity in frame.routines.catalog.members(pattern, frame.process.unit):
        name = entity.name.casefold()
        fits = name.startswith(start) and name.endswith(end) and len(name) > len(start) + len(end)
        if fits and entity.kind in ("table", "view") and entity.schema.casefold() == schema:
            text = entity.name[len(start) : len(entity.name) - len(end)]
            found[text.casefold()] = text
    return found


def _filled(pattern: Ref, text: str) -> Ref:
    return replace(pattern, name=pattern.name.replace("*", text, 1))
