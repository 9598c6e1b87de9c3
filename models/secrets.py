"""Masking what looks like a secret, before it goes into a ledger that gets committed."""

import posixpath
import re
from collections.abc import Sequence

MASK = "***"

_SECRET_WORD = re.compile(
    r".*(?:token|secret|passw(?:or)?d|passphrase|credential|apikey)s?"
    r"|keys?|pass|pwd|pat|auth|authorization|sig|signature|cookie|bearer"
)
# A name that ends so holds a setting about the thing, and not the thing itself.
_SETTING = re.compile(
    r"\b(?:file|path|dir|type|stdin|count|limit|max|min|no \w+|(?:sort|group|cache) keys?"
    r"|(?:max|min|num) (?:(?:\w+ )*tokens|token|keys))$"
)
_VALUE = r"""(?P<value>"[^"]*+"|'[^']*+'|[^\s"'&;}]++)"""
_NAMED = re.compile(
    rf"""(?<![\w.-])(?P<name>[\w.-]++)(?=(?P<joint>["']?\s*+[=:]\s*+|\s++){_VALUE})"""
)
_HEADER = re.compile(r"""(?i)(\b(?:authorization|cookie): *+)(?!(?:\w+ )?\$)[^"'\n]+""")
_LOGIN = re.compile(
    r"((?<!\S)(?:-[a-zA-Z]{0,4}u|--(?:\w+-)?user)[= ]?[^\s:]{1,99}+:)(?!\d+(?!\S))\S+"
)
_SHAPES = re.compile(
    r"(?<=://)(?:[^\s/]{1,300}|[^\s/:]{1,99}:(?!\d+/)\S{1,300})(?=@)"  # credentials in a URL
    r"|(?<=hooks\.slack\.com/services/)\S+|(?<=/api/webhooks/)\S+"
    r"|(?<=\.telegram\.org/bot)[^\s/]+|(?<=[Bb]earer )[^\s\"'$]{8,}"
    r"|\b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AIza)[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{8,}+\.[\w-]++\.[\w-]*"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*)"
    r"|(?<![\w+/])(?=[\w+]{0,99}[a-z])(?=[\w+]{0,99}[A-Z])(?=[\w+]{0,99}\d)[A-Za-z0-9+]{32,}+=*"
)
# Programs whose password goes after a one-letter option.
_PASSWORD_OPTION = {r"mysql\w*|mariadb[\w-]*|mongo\w*|sshpass|login": "-p", "redis-cli": "-a"}


def masked(text: str) -> str:
    text = _HEADER.sub(rf"\1{MASK}", text)
    parts: list[str] = []
    position = 0
    for found in _NAMED.finditer(text):
        is_a_pair = found["joint"].strip() or _can_name_the_next(found["name"])
        if found.start() >= position and is_a_pair and _is_secret(found["name"], found["value"]):
            parts += (text[position : found.start("value")], MASK)
            position = found.end("value")
    text = _LOGIN.sub(rf"\1{MASK}", "".join((*parts, text[position:])))
    for option in _password_options(text.split()):
        text = re.sub(rf"((?<!\S){option} ?)\S+", rf"\1{MASK}", text)
    return _SHAPES.sub(MASK, text)


def masked_value(name: str, value: str) -> str:
    return MASK if _is_secret(name, value) else masked(value)


def masked_command(command: Sequence[str]) -> list[str]:
    options = _password_options(command)
    words: list[str] = []
    for before, word in zip(("", *command), command, strict=False):
        name, joint, value = word.partition("=")
        if before in options or (_can_name_the_next(before) and _is_secret(before, word)):
            words.append(MASK)
        elif word[:2] in options and word[2:]:
            words.append(word[:2] + MASK)
        elif joint and re.fullmatch(r"[\w.-]+", name) and _is_secret(name, value):
            words.append(f"{name}={MASK}")
        else:
            words.append(
                masked(
                    _LOGIN.sub(rf"\1{MASK}", f"{before} {word}")[len(before) + 1 :]
                    if _is_login(before)
                    else word
                )
            )
    return words


def _is_login(option: str) -> bool:
    return _LOGIN.fullmatch(f"{option} name:password") is not None and ":" not in option


def _password_options(words: Sequence[str]) -> set[str]:
    programs = {posixpath.basename(word) for word in words}
    return {
        option
        for name, option in _PASSWORD_OPTION.items()
        if any(re.fullmatch(name, one) for one in programs)
    }


def _can_name_the_next(word: str) -> bool:
    """An option, or a setting's name as in `configure set aws_secret_access_key …`."""
    return re.fullmatch(r"-[\w.-]+|\w*_\w+", word[:200]) is not None


def _is_secret(name: str, value: str) -> bool:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[:200])]
    is_named_so = any(map(_SECRET_WORD.fullmatch, words)) and not _SETTING.search(" ".join(words))
    # A variable's name, the next option, or a small number.
    is_public = re.fullmatch(
        r"""["']?\$\{?[A-Z_][A-Z0-9_]*\}?["']?|--[a-z][\w-]*(=.*)?|\d{0,3}""", value
    )
    return is_named_so and not is_public
