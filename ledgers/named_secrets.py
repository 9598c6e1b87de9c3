"""Secrets that prose gives with their names: `API_KEY=…`, a bearer header, a token in a URL.

Prose that holds one is refused, so a name is not enough here, as it is for masking a command:
the value too must look like a secret, and not like a word, a number, a placeholder or code.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from .masking import may_name_a_secret, names_a_secret, words_in

# Most text has none of these, and is not looked at further.
_HINT = re.compile(r"(?i)token|secret|pass|pw|key|cred|auth|bearer|cookie|sig|pat\b|(?:-\w{4}){3}")
_JAPANESE_NAMES = {"パスワード": "password", "トークン": "token", "APIキー": "api key"}
_PAIR = re.compile(
    r"(?<![\w-])(?P<name>(?:(?i:api|access|secret|private) (?=(?i:key)))?[\w-]++)"
    r"""(?=[\\"'`*]{0,3}+(?P<joint>\s*+(?:=>|:=|[=:：])\s*+| (?:is|was) | ?は ?| )"""
    r"""[\\"'`*「]{0,3}+(?P<value>[^\s"'`\\&;,()\[\]{}<>\x7f-\U0010ffff]{1,2000}+)(?P<after>.?))""",
    re.ASCII,
)
_SCHEME = re.compile(
    r"(?i)(?:\bbearer|authorization[\"']?\s*[:=]\s*[\"']?\w+) +(?P<value>[\w.~+/=-]{8,})", re.ASCII
)
_APP_PASSWORD = re.compile(r"(?<![\w/.-])(?:[a-z0-9]{4}-){3}[a-z0-9]{4}(?![\w/-])", re.ASCII)

_NAMES_NO_SECRET = re.compile(
    r"\b(?:public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|gpg|host) key$"
    r"|\b(?:page|next|continuation|eos|bos|pad) token$|\b(?:id|hash|digest|address)$"
)
_NO_VALUE = re.compile(
    r"(?i)^(?:[$%#@:]\w|[~.]*/[a-z.]+/|\w+://|\$$)"  # a variable, a path or an address
    r"|x{4}|\*{3}|\.{3}|your|example|redacted|placeholder|changeme|dummy"
    r"|^(?:sha|md|argon|base|utf|oauth|pbkdf|hs|rs|es|ed|v)-?\d[\w.-]{0,8}$|^\d{4}-\d\d-\d\d"
    r"|\.(?:py|js|ts|rb|go|sh|md|txt|json|ya?ml|env|pem)\b"
)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class NamedSecret(NamedTuple):
    what: str
    start: int
    end: int


def named_secrets(text: str) -> Iterator[NamedSecret]:
    for japanese, english in _JAPANESE_NAMES.items():
        for found in re.finditer(rf"{japanese} ?[はが:：=] ?[「`]?([!-~]{{1,2000}})", text):
            if _is_secret(english, ":", found[1]):
                yield NamedSecret("by its name", *found.span(1))
    if _HINT.search(text):
        yield from chain(_pairs(text), _headers(text), _app_passwords(text))


def _pairs(text: str) -> Iterator[NamedSecret]:
    for found in _PAIR.finditer(text):
        name, joint, value = found["name"], found["joint"], found["value"].rstrip(".:?")
        if name.startswith("--") and joint == " ":
            joint = ":"
        is_code = found["after"] in ("(", "[", "{")
        if _HINT.search(name) and not is_code and _is_secret(name, joint, value):
            start = found.start("value")
            yield NamedSecret("by its name", start, start + len(value))


def _headers(text: str) -> Iterator[NamedSecret]:
    for found in _SCHEME.finditer(text):
        if _is_random(found["value"]) and not _NO_VALUE.search(found["value"]):
            yield NamedSecret("an authorization header", *found.span("value"))


def _app_passwords(text: str) -> Iterator[NamedSecret]:
    """Bluesky's are four groups of four in base 32, which four short words are too."""
    for found in _APP_PASSWORD.finditer(text):
        value, before = found[0], text[max(0, found.start() - 40) : found.start()]
        is_base_32 = not re.search("[0189]", value) and re.search("[g-z]", value)
        odd_groups = [group for group in value.split("-") if re.search(r"\d|^[^aeiouy]+$", group)]
        looks_drawn = is_base_32 and (len(odd_groups) > 1 or re.search(r"\d[a-z]", value))
        is_named = re.search(r"(?i)(?:password|パスワード)(?: is| was|[\W]|は)*$", before)
        if (looks_drawn or is_named) and not _NO_VALUE.search(value):
            yield NamedSecret("an app password", *found.span())


def _is_secret(name: str, joint: str, value: str) -> bool:
    """The more a pair looks like a sentence, the more its value must look like a secret."""
    spelt = " ".join(words_in(name))
    if _NO_VALUE.search(value) or _NAMES_NO_SECRET.search(spelt):
        return False
    if not names_a_secret(name):
        # `STRIPE_KEY` holds a secret and a sort key does not, so the value must say more.
        is_a_setting = joint == "=" or (name.isupper() and joint != " ")
        return is_a_setting and may_name_a_secret(name) and _is_random(value, 16)
    if joint == " ":  # "the token 1f3a…" is as likely to name a commit
        return _is_random(value, 20) and not re.fullmatch("[0-9a-f]+", value)
    if _is_random(value) or (name.isupper() and re.search(r"[A-Za-z0-9]{20}", value)):
        return True
    if names_a_secret(value) or re.search(r"[a-z]\.[a-z]|^[A-Z_]+$", value):  # code
        return False
    is_password = re.search(r"pass|pw", spelt) is not None
    if is_password and joint == "=" and (name.isupper() or name.startswith("--")):
        return len(value) >= 6 and value.lower() not in ("required", "optional", "prompt")
    has_both = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    return has_both and len(value) >= 6 and (is_password or joint == "=")


def _is_random(value: str, shortest: int = 12) -> bool:
    """Whether no person would have spelt it: it falls into scraps, or cannot be pronounced."""
    words = _WORDS.findall(value)
    if sum(map(len, words)) < shortest:
        return False
    if any(len(word) >= 18 for word in words):
        return True
    unbroken = max(re.split(r"[_./:-]", value), key=len)
    scraps = [word for word in words if len(word) < 3 or not re.search("(?i)[aeiouy]", word)]
    is_mixed = len(unbroken) >= 16 and re.search(r"\d[a-z]|\d\d", unbroken) is not None
    return is_mixed or (len(unbroken) >= 8 and len(scraps) >= max(3, len(words) / 3))
