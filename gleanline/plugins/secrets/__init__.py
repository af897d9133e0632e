"""Keeps passwords out of everything that is stored or shown.

SQL is compiled after it is redacted, so no rule may match code: only what stands in a string, a comment or a command.
"""

import os
import re

from gleanline.errors import InputError
from gleanline.plugins.secrets.calls import Signatures, declared_secrets, redact_calls
from gleanline.plugins.secrets.names import KEY_WORDS, fold, is_secret
from gleanline.plugins.secrets.rows import redact_rows
from gleanline.plugins.secrets.rules import apply_rules, find_words

__all__ = ["Signatures", "declared_secrets", "from_environment", "is_secret", "redact", "redact_calls", "without_login"]


def redact(text: str) -> str:
    """Replace each password with stars, leaving the lines and the quotes around it as they were.

    >>> redact("Data Source=dw;Password=hunter2;User ID=etl")
    'Data Source=dw;Password=***;User ID=etl'
    """
    lowered = fold(text)
    found = find_words(lowered)
    has_key = bool(found) and not found.keys().isdisjoint(KEY_WORDS)
    if found:
        text = apply_rules(text, found)
    if has_key:
        return redact_calls(redact_rows(text), declared=declared_secrets(text))
    return redact_calls(text) if b"exec" in lowered else text


def without_login(address: str) -> str:
    """
    >>> without_login("ftp://etl:a/b@files/in")
    'ftp://files/in'
    """
    return re.sub(r"://[^/]*:\*\*\*@", "://", redact(address)) if "://" in address else address


def from_environment(setting: str) -> str:
    """Fill in each `${NAME}` of a setting, so that a secret need not stand in the settings file."""

    def look_up(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise InputError(f"the settings use the environment variable {match[1]}, which is not set")
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", look_up, setting)
