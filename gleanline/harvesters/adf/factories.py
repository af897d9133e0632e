"""The pipelines, datasets, linked services and data flows that a file can refer to by name."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from gleanline.harvesters.adf.expressions import Values, defaults
from gleanline.plugins import Context, Rank
from gleanline.plugins.documents import Json, read_json
from gleanline.plugins.parameters import UNKNOWN


class Factory:
    """`own` lists what the unit's file defines, as kind, name and properties. Kinds are git's folder names."""

    def __init__(self, context: Context, path: str) -> None:
        self.context = context
        self._document = read_json(context, path)
        self._root = posixpath.dirname(context.folder)
        self.is_template = bool(self._document.items("resources"))
        if self.is_template:
            is_part = re.fullmatch(r"(?i)ArmTemplate_\d+\.json", posixpath.basename(path))
            self.rank = Rank.LOOSE if is_part else Rank.ARCHIVE
            self.own = self._resources(self._document)
            parts = [other for other in context.files(context.folder, ".json") if other != path] if is_part else []
            others = [found for other in parts for found in self._resources(read_json(context, other))]
        else:
            self.rank, others = Rank.PROJECT, []
            properties = self._document.at("properties")
            kind = "pipeline" if properties.items("activities") else "dataflow"
            kind = "trigger" if properties.text("type").endswith("Trigger") else kind
            # Fabric names a pipeline by its folder.
            name = self._document.text("name") or posixpath.basename(context.folder).removesuffix(".DataPipeline")
            self.own = [(kind, name or posixpath.basename(path), properties)]
        self._found = {(kind, name.casefold()): properties for kind, name, properties in others + self.own}

    def find(self, kind: str, name: str) -> Json:
        key = kind, name.casefold()
        if key not in self._found and not self.is_template:
            places = (posixpath.join(self._root, kind), posixpath.join(self._root, f"{kind}s"), self.context.folder)
            paths = (self.context.find(f"{name}.json", place) for place in places)
            path = next(filter(None, paths), None) or self.context.find(
                f"{name}.DataPipeline/pipeline-content.json", self._root
            )
            self._found[key] = read_json(self.context, path).at("properties") if path else Json()
        return self._found.get(key, Json())

    def fabric_name(self, logical_id: str) -> str:
        """Fabric refers to a pipeline by the id in the `.platform` file of its folder."""
        for path in self.context.files(self._root, ".datapipeline/.platform", deep=True):
            if read_json(self.context, path).text("config", "logicalId") == logical_id:
                return posixpath.basename(posixpath.dirname(path)).removesuffix(".DataPipeline")
        return logical_id

    def is_run(self, flow: str) -> bool:
        """Whether an activity of some pipeline runs this data flow."""
        if self.is_template:
            pipelines = [found for (kind, _), found in self._found.items() if kind == "pipeline"]
        else:
            paths = self.context.files(posixpath.join(self._root, "pipeline"), ".json")
            naming = [path for path in paths if f'"{flow}"' in self.context.text(path)]
            pipelines = [read_json(self.context, path).at("properties") for path in naming]
        references = (data_flow_reference(activity) for pipeline in pipelines for activity in nested(pipeline))
        return flow in map(reference_name, references)

    def global_parameters(self) -> dict[str, Any]:
        if self.is_template:
            return defaults(self.find("globalparameter", "default"))
        paths = self.context.files(posixpath.join(self._root, "factory"), ".json")
        return defaults(read_json(self.context, paths[0]).at("properties", "globalParameters")) if paths else {}

    def _resources(self, template: Json) -> list[tuple[str, str, Json]]:
        given = defaults(template.at("parameters"))
        for path in self.context.files(self.context.folder, "parametersforfactory.json", "parametersforworkspace.json"):
            given |= {k: v for k, v in defaults(read_json(self.context, path).at("parameters")).items() if v}
        values = Values({"parameters": given | self.context.settings.parameters})
        listed = template.items("resources")
        listed += [inner for resource in listed for inner in resource.items("resources")]
        found = []
        for resource in listed:
            kind = resource.text("type").rpartition("/")[2].lower().removesuffix("s")
            if kind in ("pipeline", "dataset", "linkedservice", "dataflow", "trigger", "globalparameter"):
                filled = Json(_fill(resource.value, values))
                found.append(
                    (kind, UNKNOWN.sub(r"\1", filled.text("name").rpartition("/")[2]), filled.at("properties"))
                )
        return found


def reference_name(reference: Json) -> str:
    """A template leaves the name of a linked service to a parameter, which then stands for it."""
    return UNKNOWN.sub(r"\1", reference.text("referenceName"))


def data_flow_reference(activity: Json) -> Json:
    return activity.at("typeProperties", "dataflow") or activity.at("typeProperties", "dataFlow")


def children(activity: Json) -> list[Json]:
    """The activities in a loop, or in all branches of a condition."""
    settings = activity.at("typeProperties")
    lists = [
        settings.items(key) for key in ("activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities")
    ]
    lists += [case.items("activities") for case in settings.items("cases")]
    return [child for found in lists for child in found]


def nested(pipeline: Json) -> Iterator[Json]:
    """Every activity, at any depth."""
    waiting = pipeline.items("activities")
    for activity in waiting:
        yield activity
        waiting += children(activity)


def _fill(value: Any, values: Values) -> Any:
    """Work out a template's `[expressions]`."""
    if isinstance(value, dict):
        return {key: _fill(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, values) for item in value]
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        if value.startswith("[["):
            return value[1:]
        if re.match(r"\[\w+\(", value):
            return values.evaluate(value[1:-1])
    return value
