"""The text of each select item as it was written, which the syntax tree does not keep."""

from bisect import bisect_right
from functools import cached_property

from sqlglot.tokenizer_core import Token

from gleanline.sql.tokens import classify

MAX_EXPRESSION = 2000
_ENDS = frozenset({"FROM", "INTO", "WHERE", "UNION", "EXCEPT", "INTERSECT", "ORDER BY", "GROUP BY", "HAVING"})
_NOTABLE = _ENDS | {"(", ")", ",", "SELECT"}


class ItemSpans:
    def __init__(self, sql: str, tokens: list[Token]) -> None:
        self._sql = sql
        self._tokens = tokens

    @cached_property
    def _words(self) -> list[str]:
        return classify(self._tokens)

    def source(self, nesting: int, position: int, alias: str) -> str:
        """The item that holds a character position, among those that lie inside `nesting` other items."""
        spans = self._spans.get(nesting, [])
        found = bisect_right(spans, (position, len(self._tokens), 0)) - 1
        if found < 0:
            return ""
        _, first, last = spans[found]
        tokens, words = self._tokens, self._words
        if alias and last - first > 1 and tokens[first].text == alias and words[first + 1] == "=":
            first += 2
        elif alias and last > first and tokens[last].text == alias and words[last - 1] != ".":
            last -= 2 if words[last - 1] == "AS" else 1
        text = self._sql[tokens[first].start : tokens[last].end + 1]
        return " ".join(text[: 4 * MAX_EXPRESSION].split())[:MAX_EXPRESSION]

    @cached_property
    def _spans(self) -> dict[int, list[tuple[int, int, int]]]:
        spans: dict[int, list[tuple[int, int, int]]] = {}
        lists: list[tuple[int, int]] = []  # each open select list: its depth, and where its current item starts
        depth = 0

        def close(end: int) -> None:
            first, last = lists.pop()[1], end - 1
            while first <= last and self._tokens[first].start < 0:
                first += 1
            while first <= last and self._tokens[last].start < 0:
                last -= 1
            if first <= last:
                spans.setdefault(len(lists), []).append((self._tokens[first].start, first, last))

        for at, word in enumerate(self._words):
            if word not in _NOTABLE:
                continue
            if word == "(":
                depth += 1
            elif word == "SELECT":
                lists.append((depth, self._after_modifiers(at + 1)))
            else:
                if lists and lists[-1][0] == depth:
                    close(at)
                    if word == ",":
                        lists.append((depth, at + 1))
                depth -= word == ")"
        while lists:
            close(len(self._words))
        return {nesting: sorted(found) for nesting, found in spans.items()}

    def _after_modifiers(self, at: int) -> int:
        words = self._words[at : at + 8]
        skipped = int(words[:1] in (["DISTINCT"], ["ALL"]))
        if words[skipped : skipped + 1] == ["TOP"]:
            skipped += 4 if words[skipped + 1 : skipped + 2] == ["("] else 2
            skipped += words[skipped : skipped + 1] == ["PERCENT"]
        return at + skipped
