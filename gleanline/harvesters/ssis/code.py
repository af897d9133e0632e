"""What can be seen in the C# or Visual Basic of a script without running it."""

import re
from collections import defaultdict
from functools import cached_property

_FILE_NAME = re.compile(r"(?m)^(?=\S+\.(?:cs|vb|csproj|vbproj|resx|settings|xml|myapp)\s*$)")
_GENERATED = re.compile(r"(?i)\S*(?:wrapper|designer|proj|resx)")
_COMMENT = re.compile(r"^[ \t]*(?://|').*|/\*(?s:.*?)\*/", re.MULTILINE)
_ASSIGNMENT = re.compile(r"\b(\w++)(?:\s+As\s+[\w.]+)?\s*[-+*/&]?=(?!=)([^;\n]*(?:\n\s*[.+?:&][^;\n]*)*)")
_LITERAL = re.compile(r'(?i)\s*(?:"[^"]*"|-?[\d.]+[a-z]?|true|false)\s*')
_VERBS = "select|insert|update|delete|merge|exec|execute|truncate"
# A string that is one whole statement: nothing is joined to it, and nothing is put into it.
_STATEMENT = re.compile(rf'(?i)[=(]\s*@?"\s*((?:{_VERBS})\s[^"{{]+)"\s*+(?![+&."])')
_IS_SQL = re.compile(  # and not a message that starts with the same word
    r"(?is)select\s.*\sfrom\s|insert\s.*(?:values|select)|update\s+\S+\s+set\s|delete\s+from\s|merge\s.*\susing\s"
    r"|exec(?:ute)?\s+[\w.\[\]]+\s*(?:$|[@?';])|truncate\s+table\s"
)


class Code:
    """`files` holds a script's source files, each after a line with its name. Names lose case and underscores."""

    def __init__(self, files: str) -> None:
        self._files = files

    @cached_property
    def text(self) -> str:
        """What the author wrote, without comments."""
        own = [file for file in _FILE_NAME.split(self._files) if not _GENERATED.match(file)]
        return _COMMENT.sub("", "\n".join(own))

    @cached_property
    def assignments(self) -> dict[str, list[str]]:
        """For each name that is assigned to, what stands on the right."""
        found = defaultdict(list)
        for name, right in _ASSIGNMENT.findall(self.text.replace("_", "").lower()):
            found[name].append(right)
        return dict(found)

    def reached(self, name: str) -> set[str]:
        """The words that a name's value may come from. One that is never assigned is taken to be copied.

        >>> sorted(Code("var gross = Row.Price; Row.Net = gross * 2;").reached("net"))
        ['2', 'gross', 'price', 'row']
        """
        words, waiting = set() if name in self.assignments else {name}, [name]
        while waiting:
            new = set(re.findall(r"\w+", " ".join(self.assignments.get(waiting.pop(), ())))) - words
            words |= new
            waiting += new
        return words

    def is_constant(self, name: str) -> bool:
        """Whether nothing but literals is assigned to a name."""
        return name in self.assignments and all(map(_LITERAL.fullmatch, self.assignments[name]))

    def statements(self) -> list[str]:
        """
        >>> Code('Run("SELECT Id FROM Sale"); Say("Select a file"); Run("DELETE FROM " + table);').statements()
        ['SELECT Id FROM Sale']
        """
        texts = (re.sub(r"\\[nrt]", " ", text) for text in _STATEMENT.findall(self.text))
        return [text for text in dict.fromkeys(texts) if _IS_SQL.match(text)]


def identifier(column: str) -> str:
    """A column's name in a script."""
    return re.sub(r"[\W_]", "", column).lower()
