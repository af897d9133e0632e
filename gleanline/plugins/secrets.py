"""Keeps passwords out of everything that is stored or shown.

SQL is compiled after it is redacted, so no rule may match code: only what stands in a string, a comment or a command.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from gleanline.errors import InputError

_KEY = (
    r"(?:pass(?:word|wd|phrase|wort)|pwd|secret(?!ar)|(?:account|access|api|private)[_-]?key|sharedaccesssignature"
    r"|(?:access|auth|api|sas|refresh|bearer)[_-]?token|(?<![a-z])(?:pass|pw|token)(?![a-z_]))"
)
_KEY_WORDS: tuple[str, ...] = ("pass", "pw", "secret", "token", "signature", "sig=", "?code=", "&code=")
_KEY_WORDS += tuple(f"{a}{b}key" for a in ("account", "access", "api", "private") for b in ("", "_", "-"))
# A name that ends like this holds code or another name, which lineage is made from.
_NO_SECRET = r"(?:sql|query|stmt|statement|table|tbl|column|col|schema|proc|name|file|path|folder|database)"
_NAME = rf"{_KEY}(?!\w{{0,40}}{_NO_SECRET}\b)\w{{0,40}}+"
_SECRET_NAME = re.compile(
    rf"(?:{_KEY}|passw|pass$|token|credential|(?:api|access|account|private)\.key)(?!.*{_NO_SECRET}$)", re.IGNORECASE
)

# After a quote, this shows that it ended a string, and that more is joined on.
_JOINED = r"""(?:\s*[+|,&;)](?:[^'"\n]*?(?:\s|[+|,&(=]N?['"])|[@\[])|\s|[;)]*$)"""
_QUOTE = rf"N?(?P<quote>'{{1,8}}+)(?!{_JOINED})"
_QUOTED = r"(?:[^'\n]|(?P=quote){2})+(?=(?P=quote))"
_DOUBLE = rf"""(?!"'*{_JOINED})"(?:[^"\n]|"")*+["]"""
_WORD = rf"""{_DOUBLE}|(?:(?!\*/)[^\s'"])+"""
_ARGUMENT = r"(?:N?'+[^'\n]*'+|[\w@\[\]]+)\s*,\s*"
_PAIR_VALUE = rf"""\{{(?:[^}}'\n]|\}}\}})*\}}|{_DOUBLE}|(?!\{{')(?:(?!\*/)[^;'"\n]|['"]+(?=\w[^\s;'"]*;\w[\w ]*=))+"""
_PAIR_KEY = rf"(?:(?:jet oledb:)?(?:database|proxy|user|new|old|client|application|ssl) )?[\w.]{{0,40}}?{_NAME}"
_STATEMENT = r"(?:select|insert|update|merge|delete|truncate|exec|execute|with|create)\s"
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
    _string(_KEY_WORDS, rf"""{_NAME}[\]"]?(?:\s+(?:as\s+)?\w+(?: *\( *\w+ *\))?)?\s*:?=\s*(?!N?'+\s*{_STATEMENT})"""),
    _string(_KEY_WORDS, rf"(?:values|\)\s*,)\s*\(\s*N?'[\w.]{{0,40}}?{_KEY}'\s*,\s*"),  # a row of settings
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
        rf"(?!{_JOINED})(?:(?<=')[^'\n]+|{_WORD})",
    ),
    _Rule(_KEY_WORDS, rf":setvar\s+\w{{0,40}}?{_NAME}[ \t]+", _WORD),
    # Connection strings. No statement starts with `Password =`, but a piece of dynamic SQL can.
    _Rule(_KEY_WORDS, rf"(?:;\s*|=[\w.-]+ +){_PAIR_KEY} *= *+(?!N?'|@\w+\b(?!\S*;))", _PAIR_VALUE),
    _Rule(
        _KEY_WORDS,
        rf"""(?:['"]|\A) *{_PAIR_KEY}(?:=(?!\w+\.[\w\[\]]+[, ])| *= *+(?=[^\s;']+ *;))(?!N?['@])""",
        _PAIR_VALUE,
    ),
    # Addresses and headers.
    _Rule(  # one that was taken for a path has lost a slash
        (":/", ":\\"), r""":(?<=\w\w:)[/\\]{1,2}[^\s:/\\'"]{0,200}:(?!\d+/)""", r"""[^\s'"]{1,200}(?=@[\w\[])"""
    ),
    _Rule(_KEY_WORDS, rf"(?:[?]|[?=][^\s'&]{{0,500}}&)(?:{_PAIR_KEY}|sig|code)=", r"""(?:(?!\*/)[^\s'"&])+"""),
    _Rule(
        ("jdbc:oracle", "sqlplus", "sqlldr"),
        r"(?:jdbc:oracle:\w+:|sql(?:plus|ldr)(?:\.exe)? +(?:-\w+ +)*(?:userid=)?)\w+/",
        r"""(?:(?!\*/)[^\s@'"])+""",
    ),
    _Rule(("bearer ", "authoriz"), r"""(?:['"]bearer|authorization\W{1,8}(?:bearer|basic)) +""", r"[\w.~+/=-]{8,}"),
    # JSON, XML, scripts in other languages, and comments.
    _Rule(_KEY_WORDS, rf"""{_NAME}"\s*:\s*"(?!'+{_JOINED})""", r'(?:[^"\\\n]|\\.)+'),
    _Rule(_KEY_WORDS, rf"<\w{{0,40}}?{_NAME}>", r"[^<'\n]+(?=</)"),
    _Rule(_KEY_WORDS, rf"(?:\b(?:var|let|const|string|dim) +|[$]|::)\w{{0,40}}?{_NAME}\]?(?: as \w+)? *= *", _DOUBLE),
    _Rule(_KEY_WORDS, rf"(?:--|/\*)[^'\n*]{{0,80}}?{_KEY} *[:=] *+(?!N?')", _WORD),
    # Commands.
    _string(("securestring", "-password"), r"(?:convertto-securestring(?: +-string)?|\s-password) +"),
    _Rule(("securestring",), r"convertto-securestring(?: +-string)? +", _DOUBLE),
    _Rule(("password",), r"(?:\s(?:/|--?)[a-z]{0,20}?password(?::| +(?![-/=,+*]|(?:as|from)\b))|\s--password=)", _WORD),
    _Rule(_KEY_WORDS, rf"[/-](?:set|par|parameter) +[^;\n]{{0,300}}?{_NAME}[^;\s]{{0,40}};", r"[^\s']+"),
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
_WORDS = tuple(dict.fromkeys(word for rule in _RULES for word in rule.words))
_FINDER = BytesAhoCorasick([word.encode() for word in _WORDS])
_ANY_KEY = re.compile(rf"{_KEY}|[?&](?:sig|code)=".encode())
_REACH = 1000  # characters on other lines that a rule can need, before and after its word
_INSERTED = re.compile(r"\(([^()']{1,4000})\)\s*values\s*(?=\()", re.IGNORECASE)
_END_OF_STRING = re.compile(r"'+\s*(?:\+|\|\|)\s*[@\w('\[]|'(?:\s*[;,]\s*[@\w]|[ \t]*\n)")
_ROW_PART = re.compile(r"'(?:[^']|'')*+'|--.*|/\*(?s:.*?)\*/|\w+|\S")


def redact(text: str) -> str:
    """Replace each password with stars, leaving the lines and the quotes around it as they were.

    >>> redact("Data Source=dw;Password=hunter2;User ID=etl")
    'Data Source=dw;Password=***;User ID=etl'
    """
    found = _find_words(text)
    if not found:
        return text
    for rule in _RULES:
        if not found.keys().isdisjoint(rule.words):
            spans = _around(text, sorted(at for word in rule.words for at in found.get(word, ())))
            if (changed := _apply(_compiled(rule), text, spans)) is not text:
                text, found = changed, _find_words(changed)
    return text if found.keys().isdisjoint(_KEY_WORDS) else _redact_rows(text)


def without_login(address: str) -> str:
    """
    >>> without_login("ftp://etl:a/b@files/in")
    'ftp://files/in'
    """
    return re.sub(r"://[^/]*:\*\*\*@", "://", redact(address)) if "://" in address else address


def is_secret(name: str, value: str = "") -> bool:
    """Whether a parameter's name says that its value must never be written into anything. SQL is no secret.

    >>> is_secret("db.password"), is_secret("SecretTable")
    (True, False)
    """
    return bool(_SECRET_NAME.search(name)) and not re.match(_STATEMENT, value.lstrip(), re.IGNORECASE)


def _find_words(text: str) -> dict[str, list[int]]:
    """Where each of the rules' words stands. One such as "passenger" or "upward" is no key word."""
    lowered = text.encode("ascii", "replace").lower()  # one byte for each character
    found: dict[str, list[int]] = {}
    for index, start, end in _FINDER.find_matches_as_indexes(lowered, overlapping=True):
        word = _WORDS[index]
        if word not in _KEY_WORDS or _ANY_KEY.search(lowered, max(0, start - 16), end + 16):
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


def _redact_rows(text: str) -> str:
    """Hide the strings that an INSERT gives to columns such as `Password`."""
    pieces, copied = [], 0
    for insert in _INSERTED.finditer(text):
        columns = insert[1].split(",")
        secret = {at for at, column in enumerate(columns) if re.search(_NAME, column, re.IGNORECASE)}
        if secret and insert.start() >= copied:
            for position, string in _strings_in_rows(text, insert.end()):
                if position in secret:
                    pieces += [text[copied : string.start()], "'***", "\n" * string[0].count("\n"), "'"]
                    copied = string.end()
    return "".join([*pieces, text[copied:]])


def _strings_in_rows(text: str, start: int) -> Iterator[tuple[int, re.Match[str]]]:
    """Each string of a VALUES list, with the position of its column. In dynamic SQL, the string's end is the list's."""
    depth = position = 0
    for part in _ROW_PART.finditer(text, start):
        token = part[0]
        if token == "'" or (not depth and not token.startswith(("(", ",", "--", "/*"))):
            return
        if _END_OF_STRING.match(text, part.start()):
            return
        if token.startswith("'") and token != "''":
            yield position, part
        depth += (token == "(") - (token == ")")
        position = position + (token == "," and depth == 1) if depth else 0


def from_environment(setting: str) -> str:
    """Fill in each `${NAME}` of a setting, so that a secret need not stand in the settings file."""

    def look_up(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise InputError(f"the settings use the environment variable {match[1]}, which is not set")
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", look_up, setting)
