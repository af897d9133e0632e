"""Keeps passwords out of everything that is stored or shown.

SQL is compiled after it is redacted, so no rule may match code: only what stands in a string, a comment or a command.
"""

import os
import re
from urllib.parse import quote

from gleanline.errors import InputError
from gleanline.plugins.secrets.calls import Signatures, declared_secrets, hide_arguments
from gleanline.plugins.secrets.names import KEY_WORDS, fold, is_secret
from gleanline.plugins.secrets.rows import redact_rows
from gleanline.plugins.secrets.rules import apply_rules, find_words

__all__ = ["Signatures", "declared_secrets", "from_environment", "is_secret", "redact", "redact_calls", "without_login"]

_NAME_LENGTH = 128


def redact(text: str, signatures: Signatures | None = None) -> str:
    """Replace each password with stars, leaving the lines and the quotes around it as they were.

    `signatures` knows the routines that the text calls and does not declare.

    >>> redact("Data Source=dw;Password=hunter2;User ID=etl")
    'Data Source=dw;Password=***;User ID=etl'
    """
    lowered = fold(text)
    found = find_words(lowered)
    if not found:
        return text
    keys = [at for word in found.keys() & KEY_WORDS for at in found[word]]
    in_variable = any(b"@" in lowered[max(0, at - _NAME_LENGTH) : at] for at in keys)
    declared = declared_secrets(text) if in_variable else {}
    hidden = hide_arguments(text, lowered, found.pop("exec", ()), declared, signatures)
    text = apply_rules(hidden, found if hidden is text else find_words(fold(hidden))) if found else hidden
    return redact_rows(text) if keys else text


def redact_calls(text: str, signatures: Signatures | None) -> str:
    """Only the part of `redact` that needs `signatures`.

    >>> redact_calls("EXEC dbo.Fetch 'far', 'hunter2'", {"fetch": [1]}.get)
    "EXEC dbo.Fetch 'far', '***'"
    """
    lowered = fold(text)
    return hide_arguments(text, lowered, [found.start() for found in re.finditer(b"exec", lowered)], {}, signatures)


def without_login(address: str) -> str:
    """
    >>> without_login("ftp://etl:a/b@files/in")
    'ftp://files/in'
    """
    return re.sub(r"://[^/]*:\*\*\*@", "://", redact(address)) if "://" in address else address


def from_environment(setting: str) -> str:
    """Fill in each `${NAME}` of a setting, so that a secret need not stand in the settings file.

    In the login of an address, it is percent-encoded: the rest of a password with an @ would be taken for the server.
    """

    def look_up(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise InputError(f"the settings use the environment variable {match[1]}, which is not set")
        in_login = re.search(r"://[^/@]*\Z", setting[: match.start()]) and re.match(r"[^/]*@", setting[match.end() :])
        return quote(os.environ[match[1]], safe="") if in_login else os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", look_up, setting)
