"""Where a query's names may lead. Only the linker can tell whether a database is multidimensional or tabular."""

import re

from gleanline.harvesters.ssas.mdx.mentions import Mention, alias, is_all_member
from gleanline.plugins import Choice, Connection, Ref, Target

ANY = "*"
# In DAX, a cube shows an attribute's key and its unique name as columns of their own.
_FACET = re.compile(r"\.(?:Key\d+|UniqueName)$", re.IGNORECASE)


def dax_choice(connection: Connection, table: str, name: str) -> Choice:
    """A column or a measure of a model; or of a cube, whose tables are its dimensions' roles and its measure groups.

    `table` is `*` where the query does not name it. The connection's `schema` is the cube, if it names one.
    """
    model, cube = Ref(connection, "", table, "model"), Ref(connection, "", connection.schema or ANY, "cube")
    attribute = _FACET.sub("", name)
    member_property = attribute.rpartition(".")[2]
    in_cube = [alias(table, attribute), name, alias(table, member_property)]
    unknown = Ref(connection, "", connection.database or "model", "model") if table == ANY else model
    return Choice("", [Target(model, name), *(Target(cube, key) for key in in_cube)], Target(unknown, name))


class Cube:
    """What FROM names in MDX: a cube, a perspective, a dimension (`$Date`) or a tabular model."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self._cube = self._ref("cube", name)
        self._is_model = name.casefold() == "model"

    def measure(self, mention: Mention) -> Choice:
        own = Target(self._cube, mention.measure)
        options = [own, Target(self._ref("model", ANY), mention.measure)]
        if self._is_model:
            options.reverse()
        return Choice("", options, own if mention.is_measures and self._cube.name != ANY else None)

    def named(self, *parts: str) -> Choice:
        """What the cube offers under a name: a set, a dimension's key, a part of a KPI."""
        return Choice("", [Target(self._cube, alias(*parts))])

    def attribute(self, mention: Mention) -> Choice:
        owner, *inner = mention.parts[:3]
        owner = owner.removeprefix("$")
        if not inner:
            return self.named(owner)
        # A name that is not known to be a level may be a member of its hierarchy.
        paths = [inner] if mention.is_level else [inner, inner[:1]]
        attribute = inner[-1] if mention.is_level else inner[0]
        table, dimension = self._ref("model", owner), self._ref("dimension", owner)
        in_cube = [Target(self._cube, alias(owner, *path)) for path in paths]
        in_model = [*(Target(table, alias(*path)) for path in paths), Target(table, attribute)]
        options = in_model + in_cube if self._is_model else in_cube + in_model
        if is_all_member(inner[0]):
            return Choice("", [*options, Target(self._cube, alias(owner))])
        options += [Target(dimension, alias(*path)) for path in paths]
        options += [Target(self._ref("cube", ANY), target.column) for target in in_cube]
        return Choice("", options, Target(table if self._is_model else dimension, attribute))

    def _ref(self, kind: str, name: str) -> Ref:
        return Ref(self._connection, "", name, kind)
