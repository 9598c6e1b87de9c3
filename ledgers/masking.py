"""Masking what is named as a secret, or looks like one. It can miss: see also `tokens`."""

import posixpath
import re
from collections.abc import Sequence

MASK = "***"

_PLAIN_SECRET = (
    r"\w*(?:token|secret|passw(?:or)?d|passphrase|credential|(?:api|access|private|secret) ?key)"
    r"|\w*(?:pg|db|sql|ssh|smtp|admin|root|user)pass|pwd?"
)
_SECRET_WORD = re.compile(
    rf"(?:{_PLAIN_SECRET})s?|keys?|pass|pat|pin|otp|auth|authorization|sig|signature|cookie|bearer"
)
# A name that ends so holds a setting about the thing, and not the thing itself.
_SETTING = re.compile(
    r"\b(?:file|path|dir|type|stdin|count|limit|max|min|budget|size|length|column|field|name|mode"
    r"|format|no \w+|(?:sort|group|cache) keys?|(?:max|min|num) (?:(?:\w+ )*tokens|token|keys))$"
)
_COUNTS_TOKENS = re.compile(r"tokens\b|\btoken \w")  # `--new-tokens 2048`, `--eos-token-id 50256`
_VALUE = r"""(?P<value>"(?:[^"\\]|\\.)*+"|\\".{0,999}?(?<!\\)\\"|'[^']*+'|[^\s"'&;}]++)"""
_NAMED = re.compile(
    rf"""(?<![\w.-])(?P<name>[\w.-]++)(?=(?P<joint>\\?["']?\s*+[=:]\s*+|\s++){_VALUE})"""
)
_HEADER = re.compile(r"""(?i)(\b(?:authorization|cookie): *+)(?!(?:\w+ )?\$)[^"'\n]+""")
# `-u name:password`, and a cookie given as `-b name=value`.
_LOGIN = re.compile(
    r"((?<!\S)(?:(?:-[a-zA-Z]{0,4}[uU]|--(?:\w+-)?user)[= ]?[^\s:]{1,99}+:|-b ['\"]?\w{1,99}+=))"
    r"(?!\d+(?!\S))\S+"
)
_SHAPES = re.compile(
    r"(?<=://)(?:[^\s/]{1,300}|[^\s/:]{1,99}:(?!\d+/)\S{1,300})(?=@)"  # credentials in a URL
    r"|(?<=hooks\.slack\.com/services/)\S+|(?<=/api/webhooks/)\S+"
    r"|(?<=\.telegram\.org/bot)[^\s/]+|(?<=[Bb]earer )[^\s\"'$]{8,}"
    r"|\b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|whsec_|AIza)[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{8,}+\.[\w-]++\.[\w-]*"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*)"
    r"|(?<![\w+/])(?=[\w+]{0,99}[a-z])(?=[\w+]{0,99}[A-Z])(?=[\w+]{0,99}\d)[A-Za-z0-9+]{32,}+=*"
)
# Programs and subcommands whose secret goes after an option that does not say so.
_PASSWORD_OPTIONS = {
    r"mysql\w*|mariadb[\w-]*|mongo\w*|sshpass|login": ("-p",),
    "redis-cli": ("-a",),
    "secret": ("-b", "--body"),
}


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
        text = re.sub(rf"((?<!\S){option}[ =]?)\S+", rf"\1{MASK}", text)
    return _SHAPES.sub(MASK, text)


def masked_value(name: str, value: str) -> str:
    return MASK if _is_secret(name, value) else masked(value)


def masked_command(command: Sequence[str]) -> list[str]:
    options = _password_options(command)
    return [
        _masked_word(before, word, options)
        for before, word in zip(("", *command), command, strict=False)
    ]


def _masked_word(before: str, word: str, password_options: set[str]) -> str:
    name, sign, value = word.partition("=")
    if re.fullmatch(r"-[a-z]*c", before) and " " in word:  # a shell's script
        return masked(word)
    if before in password_options or (_can_name_the_next(before) and _is_secret(before, word)):
        return MASK
    if word[:2] in password_options and word[2:]:
        return word[:2] + MASK
    is_setting = sign and re.fullmatch(r"[\w.-]+", name)
    if is_setting and (name in password_options or _is_secret(name, value)):
        return f"{name}={MASK}"
    if re.fullmatch(r"-[\w-]+", before) and (login := _LOGIN.match(f"{before} {word}")):
        return login[1].removeprefix(f"{before} ") + MASK
    return masked(word)


def names_a_secret(name: str) -> bool:
    """Whether a flag or field can hardly hold anything else, as `--api-key` or `db_password`."""
    return re.search(rf"\b(?:{_PLAIN_SECRET})$", " ".join(words_in(name))) is not None


def may_name_a_secret(name: str) -> bool:
    """Whether any word of a name is a secret's, as in `STRIPE_KEY` or `SECRET_KEY_BASE`."""
    words = words_in(name)
    return any(map(_SECRET_WORD.fullmatch, words)) and not _SETTING.search(" ".join(words))


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[:200])]


def _password_options(words: Sequence[str]) -> set[str]:
    programs = {posixpath.basename(word) for word in words}
    return {
        option
        for name, options in _PASSWORD_OPTIONS.items()
        if any(re.fullmatch(name, program) for program in programs)
        for option in options
    }


def _can_name_the_next(word: str) -> bool:
    """An option, or a setting's name as in `configure set aws_secret_access_key …`."""
    return re.fullmatch(r"-[\w.-]+|\w*_\w+", word[:200]) is not None


def _is_secret(name: str, value: str) -> bool:
    # A variable's name, the next option, or a small number.
    is_public = re.fullmatch(
        r"""["']?\$\{?[A-Z_][A-Z0-9_]*\}?["']?|--[a-z][\w-]*(=.*)?|\d{0,3}""", value
    )
    is_a_count = _COUNTS_TOKENS.search(" ".join(words_in(name))) and re.fullmatch(
        r"[\d_]{1,12}[kKM]?", value
    )
    return may_name_a_secret(name) and not (is_public or is_a_count)
