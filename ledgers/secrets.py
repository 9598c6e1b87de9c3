"""Secrets: masking them in commands and fields, and refusing a text that holds one."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, cast

from ..models.errors import Refused
from ..models.json_values import mapping, sequence
from ..models.paths import TreePath, dotted

MASK = "***"


# Masking a command or a field. A name is enough here: hiding too much costs little.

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
    return re.search(rf"\b(?:{_PLAIN_SECRET})$", " ".join(_name_parts(name))) is not None


def _may_name_a_secret(name: str) -> bool:
    """Whether any word of a name is a secret's, as in `STRIPE_KEY` or `SECRET_KEY_BASE`."""
    words = _name_parts(name)
    return any(map(_SECRET_WORD.fullmatch, words)) and not _SETTING.search(" ".join(words))


def _name_parts(name: str) -> list[str]:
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
    is_a_count = _COUNTS_TOKENS.search(" ".join(_name_parts(name))) and re.fullmatch(
        r"[\d_]{1,12}[kKM]?", value
    )
    return _may_name_a_secret(name) and not (is_public or is_a_count)


# Secrets that prose gives with their names: `API_KEY=…`, a bearer header, a token in a URL.
# Prose that holds one is refused, so a name is not enough here, as it is for masking a command: the
# value too must look like a secret, and not like a word, a number, a placeholder or code.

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
            if _is_secret_in_prose(english, ":", found[1]):
                yield NamedSecret("by its name", *found.span(1))
    if _HINT.search(text):
        yield from chain(_pairs(text), _headers(text), _app_passwords(text))


def _pairs(text: str) -> Iterator[NamedSecret]:
    for found in _PAIR.finditer(text):
        name, joint, value = found["name"], found["joint"], found["value"].rstrip(".:?")
        if name.startswith("--") and joint == " ":
            joint = ":"
        is_code = found["after"] in ("(", "[", "{")
        if _HINT.search(name) and not is_code and _is_secret_in_prose(name, joint, value):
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


def _is_secret_in_prose(name: str, joint: str, value: str) -> bool:
    """The more a pair looks like a sentence, the more its value must look like a secret."""
    spelt = " ".join(_name_parts(name))
    if _NO_VALUE.search(value) or _NAMES_NO_SECRET.search(spelt):
        return False
    if not names_a_secret(name):
        # `STRIPE_KEY` holds a secret and a sort key does not, so the value must say more.
        is_a_setting = joint == "=" or (name.isupper() and joint != " ")
        return is_a_setting and _may_name_a_secret(name) and _is_random(value, 16)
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


# What no ledger takes: tokens and keys of well-known shapes, and secrets that are named so.


# Of detect-secrets. Its others go by entropy, a keyword or a short prefix, and would refuse ids.
_DETECTORS = (
    "AWSKeyDetector",
    "AzureStorageKeyDetector",
    "BasicAuthDetector",
    "DiscordBotTokenDetector",
    "GitHubTokenDetector",
    "GitLabTokenDetector",
    "JwtTokenDetector",
    "MailchimpDetector",
    "OpenAIDetector",
    "PrivateKeyDetector",
    "PypiTokenDetector",
    "SendGridDetector",
    "SlackDetector",
    "SquareOAuthDetector",
    "StripeDetector",
)
# Shapes that are newer than the library's list.
_MORE = (
    ("API key", r"\b(?:sk[-_]|whsec_|hf_|npm_|github_pat_)[\w-]{0,99}?[A-Za-z0-9]{20}[\w-]*"),
    ("Google API key", r"\bAIza[\w-]{35}"),
    ("Telegram bot token", r"\d{8,10}:AA[\w-]{33}"),
)
# The library knows only its first line, and masking that would leave the key.
_WHOLE_KEY = "Private Key", re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY.*", re.DOTALL)
# Every shape holds one of these, and plain words do not, so most weeks never load the library.
_SUSPECT = re.compile(
    r"[A-Za-z0-9]{16}|(?=[\w-]{0,23}[A-Z0-9])[\w-]{24}"
    r"|eyJ|xox\w-|:[^\s:]+@|PRIVATE KEY|PuTTY|hooks\.slack",
    re.ASCII,
)


class TokenShapes:
    """The shapes, which are loaded when a text first needs them."""

    @cached_property
    def _patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        from detect_secrets.core.plugins import util

        detectors = cast("Any", util).get_mapping_from_secret_type_to_class()
        known = [
            (name, pattern)
            for name, detector in detectors.items()
            if detector.__name__ in _DETECTORS
            for pattern in detector.denylist
        ]
        return [_WHOLE_KEY, *known, *((name, re.compile(text)) for name, text in _MORE)]

    def find(self, text: str) -> str | None:
        """What kind of secret the text holds, if any."""
        patterns = self._patterns if _SUSPECT.search(text) else ()
        shapes = (name for name, pattern in patterns if pattern.search(text))
        return next(shapes, None) or next((found.what for found in named_secrets(text)), None)

    def within(
        self, data: object, skipped_keys: Collection[str] = (), path: TreePath = ()
    ) -> Iterator[tuple[TreePath, str]]:
        """Each place in JSON data that holds a shape, with the shape's name."""
        if isinstance(data, str) and (name := self.find(data)):
            yield path, name
        for step, child in (*mapping(data).items(), *enumerate(sequence(data))):
            if name := self.find(str(step)):
                yield (*path, MASK), name
            elif step not in skipped_keys:
                yield from self.within(child, skipped_keys, (*path, step))

    def masked(self, text: str) -> str:
        """The text without its tokens, and without values that are named as secrets."""
        return self.without_tokens(masked(text))

    def without_tokens(self, text: str) -> str:
        """The text as a ledger takes it."""
        for _, pattern in self._patterns if _SUSPECT.search(text) else ():
            text = pattern.sub(MASK, text)
        while found := next(named_secrets(text), None):
            text = text[: found.start] + MASK + text[found.end :]
        return text


TOKEN_SHAPES = TokenShapes()


def refuse_tokens(data: object, skipped_keys: Collection[str] = ()) -> None:
    found = TOKEN_SHAPES.within(data, skipped_keys)
    if complaints := [f"{secret_complaint(dotted(path), shape)}." for path, shape in found]:
        raise Refused("\n".join([*complaints, "Take it out. Nothing was recorded."]))


def secret_complaint(place: str, shape: str) -> str:
    return f"{place} holds what looks like a secret ({shape}), and it would be committed"
