"""The pattern of a text: A for a capital, a for any other letter, 9 for a digit, and the rest as it is."""

import re
import string
from itertools import groupby

LENGTH = 40  # characters of a value that count
ASCII = string.ascii_uppercase + string.ascii_lowercase + string.digits
MARKS = "A" * 26 + "a" * 26 + "9" * 10
_CLASSES = {"A": r"\p{Lu}", "a": r"\p{L}", "9": r"\d"}


class _Marks(dict[int, str]):
    def __missing__(self, code: int) -> str:
        sign = chr(code)
        self[code] = "A" if sign.isupper() else "a" if sign.isalpha() else "9" if sign.isdecimal() else sign
        return self[code]


_MARKS = _Marks()


def shape(text: str) -> str:
    """A database marks the ASCII characters only. Applying this to its answer finishes the work.

    >>> shape("Åsa-42"), shape("Åaa-99")
    ('Aaa-99', 'Aaa-99')
    """
    return text[:LENGTH].translate(_MARKS)


def regex(pattern: str) -> str:
    r"""As .NET writes it.

    >>> print(regex("AA.999"))
    \p{Lu}{2}\.\d{3}
    """
    runs = [(_CLASSES.get(mark) or re.escape(mark), len(list(run))) for mark, run in groupby(pattern)]
    start = "".join(f"{part}{{{times}}}" if times > 1 else part for part, times in runs)
    return f"{start}.*" if len(pattern) == LENGTH else start
