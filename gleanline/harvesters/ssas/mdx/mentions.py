"""Lists the names in an MDX expression, each with the part that it plays."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from gleanline.harvesters.ssas.mdx.statements import Definition
from gleanline.harvesters.ssas.mdx.syntax import LABELS, UNKNOWN, Call, Constant, Name, Node, Parts, parse_expression
from gleanline.harvesters.tabular.tokens import UnreadableError

# In a `value`, measures give the number and attributes only pick cells. In a `label`, attributes give it too.
Role = Literal["value", "label", "filter"]

# Functions whose arguments only pick members; and those whose later arguments pick among, or sort, the first.
_NAVIGATING = frozenset(
    """YTD QTD MTD WTD PERIODSTODATE PARALLELPERIOD LASTPERIODS COUNT DISTINCTCOUNT .COUNT .LEVEL .ORDINAL .LEVEL_NUMBER
    .CURRENTORDINAL ISLEAF ISANCESTOR ISSIBLING ISGENERATION""".split()
)
_NARROWING = frozenset(
    """FILTER ORDER NONEMPTY EXISTS EXCEPT TOPCOUNT TOPSUM TOPPERCENT BOTTOMCOUNT BOTTOMSUM BOTTOMPERCENT HEAD TAIL
    SUBSET DESCENDANTS ANCESTORS COUSIN LINKMEMBER DRILLDOWNLEVELTOP DRILLDOWNLEVELBOTTOM DRILLDOWNMEMBERTOP
    DRILLDOWNMEMBERBOTTOM .ITEM .LAG .LEAD""".split()
)
_LABELLING = frozenset({*(f".{label}" for label in LABELS), "SETTOSTR", "MEMBERTOSTR", "TUPLETOSTR"})
_FROM_TEXT = frozenset("STRTOMEMBER STRTOSET STRTOTUPLE STRTOVALUE MEMBERS".split())
# Functions whose text names something of the cube.
_NAMING = frozenset("KPIVALUE KPIGOAL KPISTATUS KPITREND KPIWEIGHT KPICURRENTTIMEMEMBER MEASUREGROUPMEASURES".split())


class Mention(NamedTuple):
    parts: Parts
    role: Role
    is_level: bool = False  # as opposed to a member, where the syntax tells

    @property
    def measure(self) -> str:
        """The measure that it would be: a bare name may be one too."""
        named = len(self.parts) == 1 or (len(self.parts) <= 3 and self.parts[0].casefold() == "measures")
        return self.parts[-1] if named and self.parts[-1].casefold() not in ("measures", "measureslevel") else ""

    @property
    def is_measures(self) -> bool:
        return self.parts[0].casefold() == "measures"

    @property
    def is_function(self) -> bool:
        """Whether it is a function with the name that it takes, such as `KPIGoal("Growth")`."""
        return len(self.parts) == 2 and self.parts[0] in _NAMING


CELL = Mention(("Measures",), "value")  # a cell's value, of whichever measure the query selects
DEFAULT_MEASURE = Mention(("Measures", "DefaultMember"), "value")


def is_all_member(name: str) -> bool:
    """Whether it is named as the top member of a hierarchy usually is: `All`, or `All Products`."""
    return name.casefold().partition(" ")[0] == "all"


def alias(*parts: str) -> str:
    """The key under which a cube or a dimension offers a name.

    >>> alias("Order Date", "Year")
    '[order date].[year]'
    """
    return ".".join(f"[{part}]" for part in parts).casefold()


class Finder:
    """Named sets, and calculated members that are not stored, stand for what they are defined as."""

    def __init__(self, cube: str = "") -> None:
        self.problems: list[str] = []
        self._cube = ("currentcube", cube.casefold())
        self._defined: dict[str, Node] = {}
        self._expanded: dict[tuple[str, Role], list[Mention]] = {}

    def relative(self, definition: Definition) -> Parts:
        """A definition's name without the cube's; a member with no dimension is a measure."""
        name = definition.name
        if len(name) > 1 + (definition.is_member and name[0].casefold() != "currentcube"):
            name = name[1:] if name[0].casefold() in self._cube else name
        return ("Measures", *name) if definition.is_member and len(name) == 1 else name

    def define(self, name: Parts, node: Node) -> None:
        self._defined[alias(*name)] = node
        self._defined.setdefault(alias(name[-1]), node)
        if len(name) == 4:  # created under a parent, and named without it
            self._defined[alias(*name[:2], name[-1])] = node

    def find(self, nodes: Iterable[Node], role: Role = "value") -> list[Mention]:
        try:
            return self._all(nodes, role)
        except RecursionError:
            self.problems.append("its definitions are nested too deeply")
            return []

    def _all(self, nodes: Iterable[Node], role: Role) -> list[Mention]:
        found: dict[Mention, None] = {}
        for node in nodes:
            if isinstance(node, Name):
                found |= dict.fromkeys(self._name(node.parts, role, node.keyed))
            elif isinstance(node, Call):
                found |= dict.fromkeys(self._call(node, role))
        return list(found)

    def _name(self, parts: Parts, role: Role, is_level: bool) -> list[Mention]:
        if UNKNOWN in "".join(parts):
            known = parts[: next(at for at, part in enumerate(parts) if UNKNOWN in part)]
            if len(known) < 2:
                self.problems.append("a name is put together from text at run time")
            return [Mention(known, role)] if known else []
        key = alias(*parts)
        if key not in self._defined:
            return [Mention(parts, role, is_level)]
        if (key, role) not in self._expanded:
            self._expanded[key, role] = []  # a member may refer to itself
            hierarchy = [Mention(parts[:2], "filter")] if len(parts) > 2 else []
            self._expanded[key, role] = hierarchy + self._all([self._defined[key]], role)
        return self._expanded[key, role]

    def _call(self, call: Call, role: Role) -> list[Mention]:
        function, arguments = call.function, call.arguments
        label: Role = "filter" if role == "filter" else "label"
        match function, arguments:
            case "AS", [node, Name(parts)]:
                self.define(parts, node)
                return self._all([node], role)
            case ".MEMBERS" | ".ALLMEMBERS", [Name(parts)]:
                return self._name(parts, role, True)
            case ".PROPERTIES", [subject, Constant(str(name)), *_] if not _is_intrinsic(name):
                owners = self._all([subject], "filter")
                return owners + [Mention((owner.parts[0], name), label) for owner in owners[:1]]
            case ".PROPERTIES", [subject, *_]:
                return self._all([subject], label)
            case "ANCESTOR", [member, Name() as level]:
                return self._all([member], "filter") + self._name(level.parts, role, True)
            case ".DEFAULTMEMBER", [Name((name,))] if name.casefold() == "measures":
                return [DEFAULT_MEASURE._replace(role=role)]
            case _, [Constant(str(name))] if function in _NAMING:
                return [Mention((function, name), role)]
            case _, [text, *_] if function in _FROM_TEXT:
                return self._from_text(text, role) + self._all(arguments, "filter")
            case "LOOKUPCUBE" | "PREDICT", _:
                self.problems.append(f"{function} is not followed")
        if function in _NAVIGATING:
            return self._all(arguments, "filter")
        if function in _NARROWING:
            return self._all(arguments[:1], role) + self._all(arguments[1:], "filter")
        return self._all(arguments, label if function in _LABELLING else role)

    def _from_text(self, node: Node, role: Role) -> list[Mention]:
        if isinstance(node, Call) and node.function == "IIF":
            return [mention for branch in node.arguments[1:] for mention in self._from_text(branch, role)]
        text = _spell(node)
        if text == UNKNOWN:  # a parameter, or another member's name: those are followed in their own right
            return []
        # An unknown piece stands inside brackets, or else for a whole name or key.
        for piece in (UNKNOWN, "0"):
            try:
                return self._all([parse_expression(text.replace(UNKNOWN, piece))], role)
            except UnreadableError:
                continue
        self.problems.append("a name is put together from text at run time")
        return []


def _spell(node: Node) -> str:
    if isinstance(node, Call) and node.function in ("+", "("):
        return "".join(map(_spell, node.arguments))
    return node.text if isinstance(node, Constant) and node.text is not None else UNKNOWN


def _is_intrinsic(name: str) -> bool:
    name = name.upper()
    return name in LABELS or name.rstrip("0123456789") in ("KEY", "ID") or name.startswith(_INTRINSIC_PREFIXES)


_INTRINSIC_PREFIXES = ("MEMBER_", "PARENT_", "LEVEL_", "CHILDREN_", "HIERARCHY_", "DIMENSION_", "UNARY_", "IS_DATA")


def property_mention(level: Parts, name: str) -> Mention:
    """A member property is another attribute of the level's dimension, unless it is the member's own name or key."""
    return Mention(level, "label", True) if _is_intrinsic(name) else Mention((level[0], name), "label")
