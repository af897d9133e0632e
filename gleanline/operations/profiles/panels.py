"""What the viewer shows of profiles."""

from collections.abc import Iterator

from gleanline.operations.profiles import model
from gleanline.operations.profiles.history import Profile, latest, of_node
from gleanline.operations.profiles.limits import breaches
from gleanline.operations.profiles.wording import percent, shown, summary
from gleanline.operations.times import minute
from gleanline.presentation.sections import Section, Series, Table
from gleanline.repository.snapshot import Node, Snapshot

_POINTS, _BARS = 60, 12
_TRENDS = [(model.NULLS, "null_ratio", "Nulls, %", 100), (model.VALUES, "distinct", "Distinct values", 1)]
_TRENDS += [(model.STATISTICS, "mean", "Mean", 1)]


def profile_sections(snapshot: Snapshot, node: Node) -> Iterator[Section]:
    if found := of_node(snapshot, node):
        broken = {_subject(one.result): "\n".join(breaches(one.result)) for one in latest(found)}
        if failed := {subject: said for subject, said in broken.items() if said}:
            yield Section("A data check failed", failed, alert=True)
        section = _of_column(found) if node.column else _of_table(found)
        section.facts = {"Taken": minute(found[-1].taken)} | section.facts
        yield section


def _subject(result: model.Result) -> str:
    return f"{', '.join(result.columns)}: {result.profile.replace('_', ' ')}"


def _title(result: model.Result) -> str:
    name = result.profile.replace("_", " ").capitalize()
    return f"{name} ({', '.join(result.columns)})" if result.profile not in model.SINGLE else name


def _of_column(found: list[Profile]) -> Section:
    section = Section("Data profile")
    for _, _, result in latest(found):
        row = result.row()
        section.facts[_title(result)] = summary(result)
        values = [(shown(one["value"]), one["count"]) for one in row.get("values", ())[:_BARS] if one["count"] > 1]
        lengths = [(str(one["length"]), one["count"]) for one in row.get("lengths", ())]
        charts = {"Commonest values": values, "Rows by length": lengths}
        section.series += [Series(label, points, "bars") for label, points in charts.items() if len(points) > 1]
    for profile, figure, label, scale in _TRENDS:
        measured = [(one.taken, one.result.row().get(figure)) for one in found if one.result.profile == profile]
        points = [(minute(taken), scale * value) for taken, value in measured if isinstance(value, int | float)]
        if len(points) > 1:
            section.series.append(Series(label, points[-_POINTS:]))
    return section


def _of_table(found: list[Profile]) -> Section:
    known = [one for one in found if one.result.figures["rows"] is not None]
    counted = [one for one in known if one.result.profile != model.INCLUSION]  # which leaves nulls out
    sizes = {one.taken: one.result.figures.get("sampled_from", one.result.figures["rows"]) for one in counted}
    section = Section("Data profile", {"Rows": f"{sizes[max(sizes)]:,}"} if sizes else {})
    if len(sizes) > 1:
        section.series.append(Series("Rows", [(minute(taken), size) for taken, size in sizes.items()][-_POINTS:]))
    columns: dict[str, list[str]] = {}
    for _, _, result in latest(found):
        if result.profile not in model.SINGLE:
            section.facts[_title(result)] = summary(result)
            continue
        cells = columns.setdefault(result.columns[0], [result.columns[0], "", ""])
        if result.profile == model.NULLS:
            cells[1] = percent(result.figures["null_ratio"])
        elif result.profile == model.VALUES:
            cells[2] = shown(result.figures["distinct"])
    section.table = Table(["Column", "Nulls", "Distinct"], list(columns.values())) if columns else None
    return section
