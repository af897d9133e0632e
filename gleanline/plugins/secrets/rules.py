"""Passwords that the text just before them gives away, as a table of patterns."""

import re
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from gleanline.plugins.secrets.names import JOINED, KEY, KEY_WORDS, NAME, STATEMENT, fold

_QUOTE = rf"N?(?P<quote>'{{1,8}}+)(?!{JOINED})"
_QUOTED = r"(?:[^'\n]|(?P=quote){2})+(?=(?P=quote))"
_DOUBLE = rf"""(?!"'*{JOINED})"(?:[^"\n]|"")*+["]"""
_WORD = rf"""{_DOUBLE}|(?:(?!\*/)[^\s'"])+"""
_ARGUMENT = r"(?:N?'+[^'\n]*'+|[\w@\[\]]+)\s*,\s*"
_PAIR_VALUE = rf"""\{{(?:[^}}'\n]|\}}\}})*\}}|{_DOUBLE}|(?!\{{')(?:(?!\*/)[^;'"\n]|['"]+(?=\w[^\s;'"]*;\w[\w ]*=))+"""
_PAIR_KEY = rf"(?:(?:jet oledb:)?(?:database|proxy|user|new|old|client|application|ssl) )?[\w.]{{0,40}}?{NAME}"
_PROGRAMS = ("bcp", "sqlcmd", "osql", "isql", "dtexec", "dtutil", ":connect")


class _Rule(NamedTuple):
    words: tuple[str, ...]  # the patterns are slow, and are tried only on text that has one of these
    before: str
    secret: str


def _string(words: tuple[str, ...], before: str) -> _Rule:
    """A secret in a string of SQL, also with the doubled quotes of SQL inside a string."""
    return _Rule(words, before + _QUOTE, _QUOTED)


_RULES = [
    # SQL: PASSWORD = 'x', @pwd varchar(9) = N'x', and the statements and procedures that take one by position.
    _string(KEY_WORDS, rf"""{NAME}[\]"]?(?:\s+(?:as\s+)?\w+(?: *\( *\w+ *\))?)?\s*:?=\s*(?!N?'+\s*{STATEMENT})"""),
    _string(KEY_WORDS, rf"(?:values|\)\s*,)\s*\(\s*N?'[\w.]{{0,40}}?{KEY}'\s*,\s*"),  # a row of settings
    _string(("password",), r"\b(?:create|alter)\s+(?:role|user)\s[^;]{0,200}?\bpassword\s+"),
    _string(("passphrase", "pwdencrypt", "pwdcompare"), r"(?:cryptbypassphrase|pwdencrypt|pwdcompare)\s*\(\s*"),
    _string(("sp_addlinkedsrvlogin",), rf"sp_addlinkedsrvlogin\]?\s+(?:{_ARGUMENT}){{4}}"),
    _string(("sp_addlogin", "approle", "sp_password"), rf"sp_(?:addlogin|\w+approle|password)\]?\s+{_ARGUMENT}"),
    _string(("sp_password",), r"sp_password\]?\s+(?:@old\s*=\s*)?"),
    _string(("sp_password",), r"sp_password\b[^;]{0,200}?@new\s*=\s*"),
    _string(("openrowset",), r"openrowset\s*\([^,()]+,\s*N?'+[^']*'+\s*;\s*N?'+[^']*'+\s*;\s*"),
    _Rule(("hashed",), r"password\s*=\s*0x", r"[0-9a-f]+(?=\s+hashed)"),
    _Rule(
        ("identified",),
        r"(?:(?:create|alter)\s+(?:user|role)(?: if not exists)?|connect\s+to|\bgrant\s[^;]{0,200}?\sto)"
        r"\s+\S+\s+identified\s+(?:with\s+\w+\s+)?by\s+(?:values\s+)?'*+",
        rf"(?!{JOINED})(?:(?<=')[^'\n]+|{_WORD})",
    ),
    _Rule(KEY_WORDS, rf":setvar\s+\w{{0,40}}?{NAME}[ \t]+", _WORD),
    # Connection strings. No statement starts with `Password =`, but a piece of dynamic SQL can.
    _Rule(KEY_WORDS, rf"(?:;\s*|=[\w.-]+ +){_PAIR_KEY} *= *+(?!N?'|@\w+\b(?!\S*;))", _PAIR_VALUE),
    _Rule(
        KEY_WORDS,
        rf"""(?:['"]|\A) *{_PAIR_KEY}(?:=(?!\w+\.[\w\[\]]+[, ])| *= *+(?=[^\s;']+ *;))(?!N?['@])""",
        _PAIR_VALUE,
    ),
    # Addresses and headers.
    _Rule(  # one that was taken for a path has lost a slash
        (":/", ":\\"), r""":(?<=\w\w:)[/\\]{1,2}[^\s:/\\'"]{0,200}:(?!\d+/)""", r"""[^\s'"]{1,200}(?=@[\w\[])"""
    ),
    _Rule(KEY_WORDS, rf"(?:[?]|[?=][^\s'&]{{0,500}}&)(?:{_PAIR_KEY}|sig|code)=", r"""(?:(?!\*/)[^\s'"&])+"""),
    _Rule(
        ("jdbc:oracle", "sqlplus", "sqlldr"),
        r"(?:jdbc:oracle:\w+:|sql(?:plus|ldr)(?:\.exe)? +(?:-\w+ +)*(?:userid=)?)\w+/",
        r"""(?:(?!\*/)[^\s@'"])+""",
    ),
    _Rule(("bearer ", "authoriz"), r"""(?:['"]bearer|authorization\W{1,8}(?:bearer|basic)) +""", r"[\w.~+/=-]{8,}"),
    # JSON, XML, scripts in other languages, and comments.
    _Rule(KEY_WORDS, rf"""{NAME}"\s*:\s*"(?!'+{JOINED})""", r'(?:[^"\\\n]|\\.)+'),
    _Rule(KEY_WORDS, rf"<\w{{0,40}}?{NAME}>", r"[^<'\n]+(?=</)"),
    _Rule(KEY_WORDS, rf"(?:\b(?:var|let|const|string|dim) +|[$]|::)\w{{0,40}}?{NAME}\]?(?: as \w+)? *= *", _DOUBLE),
    _Rule(KEY_WORDS, rf"(?:--|/\*)[^'\n*]{{0,80}}?{KEY} *[:=] *+(?!N?')", _WORD),
    # Commands.
    _string(("securestring", "-password"), r"(?:convertto-securestring(?: +-string)?|\s-password) +"),
    _Rule(("securestring",), r"convertto-securestring(?: +-string)? +", _DOUBLE),
    _Rule(("password",), r"(?:\s(?:/|--?)[a-z]{0,20}?password(?::| +(?![-/=,+*]|(?:as|from)\b))|\s--password=)", _WORD),
    _Rule(KEY_WORDS, rf"[/-](?:set|par|parameter) +[^;\n]{{0,300}}?{NAME}[^;\s]{{0,40}};", r"[^\s']+"),
    _Rule(("/de", "-decrypt"), r"(?:\s[/-]decrypt|dtexec\b[^\n]{0,2000}?\s/de) +", _WORD),
    _Rule(
        _PROGRAMS,
        rf"(?:{'|'.join(_PROGRAMS)})\b[^\n]{{0,4000}}?\s[-/](?!(?:par|parameter|project|package|password)\b)(?-i:P) *",
        _WORD,
    ),
    _Rule((" -p", " /p"), r"""[\s'"][-/](?-i:U) *[^\s'.]+ +[-/](?-i:P) *""", _WORD),
    _Rule(("mysql",), r"\bmysql(?:dump)?(?:\.exe)? [^\n]{0,200}?(?<= )-(?-i:p)", _WORD),
    _Rule(("curl",), r"""\bcurl\b[^\n]{0,400}? (?:-u|--user) +"?[^\s:']+:""", _WORD),
    _Rule(("net use",), r"""net use +(?:\w: +)?(?:"[^"\n]*"|\\[^\s']+) +(?:/[^\s']+ +)*+(?!/)""", _WORD),
]
_WORDS = ("exec", *dict.fromkeys(word for rule in _RULES for word in rule.words))  # one search finds calls too
_FINDER = BytesAhoCorasick([word.encode() for word in _WORDS])
_ANY_KEY = re.compile(rf"{KEY}|[?&](?:sig|code)=".encode())
_REACH = 1000  # characters on other lines that a rule can need, before and after its word


def apply_rules(text: str, found: dict[str, list[int]]) -> str:
    """`found` is what `find_words` says of the text."""
    for rule in _RULES:
        if not found.keys().isdisjoint(rule.words):
            spans = _around(text, sorted(at for word in rule.words for at in found.get(word, ())))
            if (changed := _apply(_compiled(rule), text, spans)) is not text:
                text, found = changed, find_words(fold(changed))
    return text


def find_words(lowered: bytes) -> dict[str, list[int]]:
    """Where each of the rules' words stands. One such as "passenger" or "upward" is no key word."""
    found: dict[str, list[int]] = {}
    for index, start, end in _FINDER.find_matches_as_indexes(lowered, overlapping=True):
        word = _WORDS[index]
        if word not in KEY_WORDS or _ANY_KEY.search(lowered, max(0, start - 16), end + 16):
            found.setdefault(word, []).append(start)
    return found


@cache
def _compiled(rule: _Rule) -> re.Pattern[str]:
    return re.compile(f"({rule.before})(?:{rule.secret})", re.IGNORECASE)


def _around(text: str, positions: list[int]) -> list[tuple[int, int]]:
    """The stretches of whole lines near these positions. The rules are too slow for all of a long script."""
    spans: list[tuple[int, int]] = []
    for at in positions:
        if not spans or at + _REACH > spans[-1][1]:
            start, end = max(0, text.rfind("\n", 0, max(0, at - _REACH))), text.find("\n", at + 2 * _REACH)
            start = spans.pop()[0] if spans and start <= spans[-1][1] else start
            spans.append((start, end + 1 if end >= 0 else len(text) + 2 * _REACH))
    return spans


def _apply(rule: re.Pattern[str], text: str, spans: list[tuple[int, int]]) -> str:
    pieces, copied = [], 0
    for match in (match for start, end in spans for match in rule.finditer(text, start, end)):
        pieces += [text[copied : match.start()], _starred(match)]
        copied = match.end()
    return "".join([*pieces, text[copied:]]) if pieces else text


def _starred(match: re.Match[str]) -> str:
    return match[1] + ("00" if match[1].lower().endswith("0x") else "***")
