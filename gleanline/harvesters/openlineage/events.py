"""Gathers the events of each job, and states the latest column lineage of each of its outputs."""

from collections import Counter, defaultdict
from datetime import UTC, datetime

from gleanline.harvesters.openlineage.datasets import dataset_ref, preferred_name
from gleanline.plugins import Context, Facts, Field, InputError, Pick, Ref, Scope
from gleanline.plugins.documents import Json, parse_json
from gleanline.plugins.flows import FlowStep, Stream

Name = tuple[str, str]


def harvest_events(path: str, context: Context, facts: Facts) -> None:
    jobs: dict[Name, list[Json]] = defaultdict(list)
    for event in sorted(_events(context.text(path)), key=_time):
        if event.text("eventTime") and event.text("job", "name"):
            jobs[_name(event.at("job"))].append(event)
    namesakes = Counter(name for _, name in jobs)
    for (namespace, name), events in sorted(jobs.items()):
        # A job's runs are spread over files, and each file adds to what is known of it: so it lives in the file.
        ref = Ref(context.home(path), namespace.rpartition("@")[2] if namesakes[name] > 1 else "", name, "package")
        described = {
            "type": "OpenLineage job",
            "description": _latest(events, "documentation", "description"),
            "sql": _latest(events, "sql", "query"),
        }
        _Job(facts.declare(ref, attributes=described), events).follow()


def _events(text: str) -> list[Json]:
    try:
        document = parse_json(text)
    except InputError:
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        if not lines or not lines[0][1].rstrip().endswith("}"):
            raise
        return [_line(number, line) for number, line in lines]
    return document.items() or document.items("events") or [document]


def _line(number: int, line: str) -> Json:
    try:
        return parse_json(line)
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None


def _time(event: Json) -> datetime:
    """Producers differ in their zones and in the digits of a second. A time that cannot be read is the oldest."""
    try:
        time = datetime.fromisoformat(event.text("eventTime"))
    except ValueError:
        time = datetime.min
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _name(found: Json) -> Name:
    return found.text("namespace"), found.text("name")


def _latest(events: list[Json], *facet: str) -> str:
    return next((text for event in reversed(events) if (text := event.text("job", "facets", *facet))), "")


def _gives_value(transformation: Json) -> bool:
    """A condition such as that of a CASE is indirect in OpenLineage, and part of the value here."""
    return transformation.text("type") == "DIRECT" or transformation.text("subtype") == "CONDITIONAL"


class _Job:
    def __init__(self, scope: Scope, events: list[Json]) -> None:
        self._step = FlowStep(scope, scope.ref.name)
        self._events = events
        self._aliases: dict[Name, Name] = {}
        self._columns: dict[Name, list[str]] = {}
        self._streams: dict[Name, Stream] = {}
        for dataset in (found for event in events for found in event.items("inputs") + event.items("outputs")):
            if preferred_name(dataset) != _name(dataset):
                self._aliases[_name(dataset)] = preferred_name(dataset)
            if listed := dataset.items("facets", "schema", "fields"):
                self._columns[_name(dataset)] = [column.text("name") for column in listed]

    def follow(self) -> None:
        inputs = {_name(found): None for event in self._events for found in event.items("inputs") if found.text("name")}
        streams = {name: self._read(name) for name in inputs}
        outputs: dict[Name, Json] = {}
        for dataset in (found for event in self._events for found in event.items("outputs") if found.text("name")):
            outputs[_name(dataset)] = dataset.at("facets", "columnLineage") or outputs.get(_name(dataset), Json())
        unfinished = all(event.text("eventType") in ("START", "RUNNING") for event in self._events)
        for name, lineage in outputs.items():
            if lineage.pairs("fields") or lineage.items("dataset"):
                self._write(name, lineage)
            elif streams and not unfinished:
                self._guess(name, streams)
            else:
                self._step.uses(self._ref(name), "writes")

    def _write(self, name: Name, lineage: Json) -> None:
        fields = [self._field(column, found) for column, found in lineage.pairs("fields")]
        fields += [Field(column) for column in self._columns.get(name, ()) if not lineage.at("fields", column)]
        filters = [pick for source in lineage.items("dataset") for pick in self._picks(source)]
        self._step.write(self._ref(name), self._step.make([], fields, filters))

    def _field(self, column: str, lineage: Json) -> Field:
        field = Field(column, expression=lineage.text("transformationDescription"))
        for source in lineage.items("inputFields"):
            kinds = source.items("transformations")
            gives = [_gives_value(kind) for kind in kinds] or [True]
            if any(gives):
                field.sources += self._picks(source)
            if not all(gives):
                field.filters += self._picks(source)
            field.aggregates |= any(kind.text("subtype") == "AGGREGATION" for kind in kinds)
            field.expression = field.expression or next((kind.text("description") for kind in kinds), "")
        return field

    def _guess(self, name: Name, streams: dict[Name, Stream]) -> None:
        """With no column lineage, columns are guessed to go by name, and any input column may decide the rows."""
        self._step.gap(
            "no-column-lineage",
            f"its events give no column lineage for {self._ref(name).name}, so columns are guessed to go by name",
            "Turn on column-level lineage in the job's OpenLineage integration.",
        )
        listed = [
            self._step.make([rows], map(rows.copy, self._columns[source])) if source in self._columns else rows
            for source, rows in streams.items()
        ]
        rows = self._step.guess(listed)
        filters = rows.picks(rows.names)
        if columns := self._columns.get(name):
            rows = self._step.make([rows], [Field(column, rows.picks([column])) for column in columns], filters)
        else:
            rows = self._step.extend([rows], filters=filters)
        self._step.write(self._ref(name), rows, "name")

    def _picks(self, source: Json) -> list[Pick]:
        if not (source.text("field") and source.text("name")):
            return []
        return [self._read(_name(source)).pick(source.text("field"))]

    def _read(self, name: Name) -> Stream:
        if name not in self._streams:
            self._streams[name] = self._step.read(self._ref(name))
        return self._streams[name]

    def _ref(self, name: Name) -> Ref:
        return dataset_ref(*self._aliases.get(name, name))
