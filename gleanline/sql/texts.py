"""Works out the strings that an expression can give, so that dynamic SQL can be traced."""

import re
from collections.abc import Callable, Iterable, Sequence

from gleanline.sql.computing import COUNTING, NULL, compute
from gleanline.sql.ir import HOLE, Text
from gleanline.sql.pastes import untagged

# The branches and rows that a string comes from: each a point of choice, and what was chosen there. Strings that
# chose differently are never put together, so `'INSERT ' + @t + ' SELECT * FROM stg.' + @t` pairs no wrong tables.
Choices = frozenset[tuple[object, int]]
Texts = dict[str, Choices]
LookUp = Callable[[tuple[str, ...]], Texts]

MAX_TEXTS, MAX_LENGTH = 16, 500_000
_SO_FAR, _NEXT = "\2", "\3"
_SHORT = 8  # characters
_LONG = 1000  # a length that people write to mean "all the rest"
_FREE: Choices = frozenset()
UNKNOWN: Texts = {HOLE: _FREE}
_PLACEHOLDER = re.compile(r"%[sdiu]")


def known(text: str) -> Texts:
    return {text: _FREE}


def one_of(options: Sequence[Texts], point: object = None) -> Texts:
    """Give the same `point` for values that are chosen together, such as the columns of one row.

    A tuple is a condition, which the strings may have met before.
    """
    if all(texts is options[0] for texts in options):
        return options[0] if options else UNKNOWN
    point = point or object()
    pairs: list[tuple[str, Choices]] = []
    for at, texts in enumerate(options):
        here = frozenset({(point, at)})
        opposed = [(point, other) for other in range(len(options)) if other != at] if type(point) is tuple else ()
        pairs += [(text, choices | here) for text, choices in texts.items() if choices.isdisjoint(opposed)]
    return _collect(pairs)


def fold(text: Text | None, look_up: LookUp) -> Texts:
    """The strings that an expression can give, where `look_up` gives those of a variable or a column.

    >>> table = Text("quote", "[", [Text("name", name=("@t",))])
    >>> [*fold(Text("add", parts=[Text("literal", "FROM "), table]), lambda name: known("Sales"))]
    ['FROM [Sales]']
    """
    return Folding(look_up).fold(text)


def without_tags(texts: Texts) -> Texts:
    return _collect([(untagged(text), choices) for text, choices in texts.items()])


def names_in(text: Text) -> list[tuple[str, ...]]:
    return [text.name] if text.operation == "name" else [name for part in text.parts for name in names_in(part)]


class Folding:
    """Whoever knows more of the names than their strings overrides the first four methods."""

    def __init__(self, look_up: LookUp) -> None:
        self._look_up = look_up

    def look_up(self, name: tuple[str, ...]) -> Texts:
        return self._look_up(name)

    def pasted(self, part: Text) -> str:
        """What stands in a longer string for a part that is not known."""
        return HOLE

    def point(self, choice: Text) -> object:
        """What is equal for CASE expressions that choose alike."""
        return None

    def can_count(self, call: Text) -> bool:
        return False

    def fold(self, text: Text | None) -> Texts:
        if text is None or (operation := text.operation) == "unknown":
            return UNKNOWN
        if operation == "literal":
            return {text.text: _FREE}
        if operation == "name":
            return self.look_up(text.name)
        if operation == "null":
            return known(NULL)
        if operation == "call" and text.text in COUNTING and not self.can_count(text):
            return UNKNOWN
        parts = [self.fold(part) for part in text.parts]
        if operation in _JOINS:
            return _join(operation, self._paste(text, parts) if _is_sql(parts) else parts)
        match operation:
            case "either":
                return one_of(parts, self.point(text) if text.text else None)
            case "coalesce":
                return _coalesce(parts)
            case "quote":
                names = self._paste(text, parts)[0] if text.text == "'" else parts[0]
                return _collect((_quote(name, text.text), choices) for name, choices in names.items())
            case "slice":
                return _collect((_slice(whole, text.text), choices) for whole, choices in parts[0].items())
            case "trim":
                return _collect((_TRIMS[text.text](whole, " "), choices) for whole, choices in parts[0].items())
            case "split" | "join":
                return across_rows(operation, *parts)
            case "replace":
                new = self._paste(text, parts)[2] if _is_sql(parts[:1]) else parts[2]
                return _combine(_combine(parts[0], parts[1], _mark), new, _fill)
            case "call":
                return _call(text.text, parts)
        return parts[0]

    def _paste(self, text: Text, parts: list[Texts]) -> list[Texts]:
        return [
            {self.pasted(part) if key == HOLE else key: texts[key] for key in texts} if HOLE in texts else texts
            for part, texts in zip(text.parts, parts, strict=True)
        ]


def _is_sql(parts: list[Texts]) -> bool:
    """Most strings only join names or addresses, and are not worth tagging."""
    return any(len(text) > _SHORT or "'" in text for texts in parts for text in texts)


def _coalesce(parts: list[Texts]) -> Texts:
    enough = next((at for at, part in enumerate(parts) if NULL not in part and HOLE not in part), len(parts))
    offered = [{text: part[text] for text in part if text != NULL} for part in parts[: enough + 1]]
    return one_of([part for part in offered if part])


def _call(function: str, parts: list[Texts]) -> Texts:
    if UNKNOWN in parts:
        return UNKNOWN
    lists = parts[0]
    for part in parts[1:]:
        lists = _combine(lists, part, lambda left, right: left + _NEXT + right)
    return _collect((compute(function, listed.split(_NEXT)), choices) for listed, choices in lists.items())


def _join(operation: str, parts: list[Texts]) -> Texts:
    join = _JOINS[operation]
    if operation != "format":
        parts = _join_certain(parts, join)
    folded = parts[0] if parts else UNKNOWN
    for part in parts[1:]:
        folded = _combine(folded, part, join)
    return folded


def _opposed(choices: Choices, others: Choices) -> set[tuple[object, int]]:
    """Those of the others that went another way at one of these points."""
    ways = dict(choices)
    return {(point, way) for point, way in others if ways.get(point, way) != way}


def _join_certain(parts: list[Texts], join: Callable[[str, str], str]) -> list[Texts]:
    """Put neighbours together that have one string each, so that each variant of a long text is copied less often."""
    joined: list[Texts] = []
    for part in parts:
        if len(joined) > 1 and len(part) == len(joined[-1]) == 1:
            joined[-1] = _combine(joined[-1], part, join)
        else:
            joined.append(part)
    return joined


def accumulate(text: Text, variable: str, look_up: LookUp) -> Texts | None:
    """`SELECT @list = @list + name FROM t` adds every row in turn. None if that cannot be worked out."""
    steps = fold(text, lambda name: known(_SO_FAR) if name[0].casefold() == variable else look_up(name))
    firsts = fold(text, look_up)
    if len(steps) != len(firsts) or any(step.count(_SO_FAR) != 1 or HOLE in step for step in steps):
        return None
    whole = next(iter(firsts))
    for step in list(steps)[1:]:
        whole = step.replace(_SO_FAR, whole)
    return known(whole) if len(look_up((variable,))) == 1 and len(whole) <= MAX_LENGTH else None


def across_rows(operation: str, texts: Texts, separators: Texts) -> Texts:
    """STRING_SPLIT; or STRING_AGG and FOR XML."""
    separator, values = next(iter(separators)), [text for text in texts if text != NULL]
    if len(separators) > 1 or not values or HOLE in "".join([separator, *values]):
        return UNKNOWN
    if operation == "join":
        return _collect([(separator.join(values), _FREE)])
    return one_of([known(piece) for value in values for piece in value.split(separator or NULL)])


def _slice(whole: str, bounds: str) -> str:
    """Of a string with unknown parts, only known characters can be cut from an end."""
    start, end = (int(bound) if bound else None for bound in bounds.split(":"))
    whole = untagged(whole)
    kept = whole if whole == NULL else whole[start:end]
    counts_across = (start or 0) < 0 or 0 < (end or 0) < _LONG
    return HOLE if HOLE in whole and (counts_across or kept.count(HOLE) < whole.count(HOLE)) else kept


def _combine(left: Texts, right: Texts, join: Callable[[str, str], str]) -> Texts:
    if len(right) == 1 and not (only := next(iter(right.items())))[1]:
        return _collect([(join(first, only[0]), choices) for first, choices in left.items()])
    made = _FREE.union(*left.values())
    rights = [(second, theirs, _opposed(theirs, made)) for second, theirs in right.items()]
    return _collect(
        (join(first, second), ours | theirs)
        for first, ours in left.items()
        for second, theirs, opposed in rights
        if opposed.isdisjoint(ours)
    )


def _collect(options: Iterable[tuple[str, Choices]]) -> Texts:
    """Of too many strings the longest are kept, since they hold most of the optional clauses."""
    texts: Texts = {}
    for text, choices in options:
        text = text if len(text) <= MAX_LENGTH else HOLE
        texts[text] = texts[text] & choices if text in texts else choices
    if len(texts) > MAX_TEXTS:
        return {text: texts[text] for text in sorted(texts, key=len, reverse=True)[: MAX_TEXTS - 1]} | UNKNOWN
    return texts if len(texts) > (HOLE in texts) else UNKNOWN


def _quote(name: str, mark: str) -> str:
    opening, closing = (mark, mark) if mark in ("'", '"') else ("[", "]")
    return name if name == NULL else opening + name.replace(closing, closing * 2) + closing


def _mark(whole: str, old: str) -> str:
    return whole if old in ("", HOLE) else re.sub(re.escape(old), "\1", whole, flags=re.IGNORECASE)


def _fill(marked: str, new: str) -> str:
    if NULL in (marked, new) or marked.count("\1") * len(new) > MAX_LENGTH:
        return NULL if NULL in (marked, new) else HOLE
    return marked.replace("\1", new)


_JOINS: dict[str, Callable[[str, str], str]] = {
    "add": lambda left, right: NULL if NULL in (left, right) else left + right,
    "concat": lambda left, right: left.strip(NULL) + right.strip(NULL),
    "format": lambda left, right: _PLACEHOLDER.sub(lambda _: right.strip(NULL), left, count=1),
}
_TRIMS = {"TRIM": str.strip, "LTRIM": str.lstrip, "RTRIM": str.rstrip}
