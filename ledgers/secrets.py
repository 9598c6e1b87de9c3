"""Secrets: masking them in commands, code and output, and refusing a text that holds one.

A ledger refuses a token of a fixed form (those of detect-secrets, and a few newer ones), a value
under a secret's name, an `Authorization` or `Bearer` header and a Bluesky app password. Hashes,
ids, placeholders such as `$NAME`, paths, code and a Try's `reference` pass.

Masking also hides the lines of a private key, a password in a URL, a `Cookie` header, and a random
word of 20 or more characters with digits and both cases. Neither can tell a secret that has no such
name and no known form.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, cast

from ..models.errors import Refused
from ..models.json_values import mapping, sequence
from ..models.paths import TreePath, dotted
from ..models.text import comparable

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
_VALUE = r"""(?P<value>"(?>(?:[^"\\]|\\.)*)"|\\".{0,999}?(?<!\\)\\"|'[^']*+'|[^\s"'&;}]++)"""
_NAMED = re.compile(
    rf"""(?<![\w.-])(?P<name>[\w.-]++)(?=(?P<joint>\\?["']?\s*+[=:]\s*+|\s++){_VALUE})"""
)
_HEADER = re.compile(r"""(?i)(\b(?:authorization|cookie): *+)(?!(?:\w+ )?\$)[^"'\n]+""")
# `-u name:password`, and a cookie given as `-b name=value`.
_LOGIN = re.compile(
    r"((?<!\S)(?:(?:-[a-zA-Z]{0,4}[uU]|--(?:\w+-)?user)[= ]?[^\s:]{1,99}+:|-b ['\"]?\w{1,99}+=))"
    r"(?!\d+(?!\S))\S+"
)


_TOKENS = re.compile(
    r"(?<=://)(?:[^\s/]{1,300}|[^\s/:]{1,99}:(?!\d+/)\S{1,300})(?=@)"  # credentials in a URL
    r"|(?<=hooks\.slack\.com/services/)\S+|(?<=/api/webhooks/)\S+"
    r"|(?<=\.telegram\.org/bot)[^\s/]+"
    r"|\b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|whsec_|AIza)[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{8,}+\.[\w-]++\.[\w-]*"
)
_SHAPES = re.compile(
    rf"{_TOKENS.pattern}|(?<=[Bb]earer )[^\s\"'$]{{8,}}"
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
    spans: list[_Span] = []
    for found in _NAMED.finditer(text):
        is_a_pair = found["joint"].strip() or _can_name_the_next(found["name"])
        is_inside_a_value = spans and found.start() < spans[-1][1]
        if is_a_pair and not is_inside_a_value and _is_secret(found["name"], found["value"]):
            spans.append(found.span("value"))
    return _SHAPES.sub(MASK, _without_logins(_mask_spans(text, spans)))


def _without_logins(command: str) -> str:
    command = _LOGIN.sub(rf"\1{MASK}", command)
    for option in _password_options(command.split()):
        command = re.sub(rf"((?<!\S){option}[ =]?)\S+", rf"\1{MASK}", command)
    return command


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
    if word[:2] in password_options and len(word) > 2:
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
    """Whether a word is an option or a setting's name, so that the next may be its value."""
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
        yield from chain(_secrets_in_pairs(text), _secrets_in_headers(text), _app_passwords(text))


def _secrets_in_pairs(text: str) -> Iterator[NamedSecret]:
    for found in _PAIR.finditer(text):
        name, joint, value = found["name"], found["joint"], found["value"].rstrip(".:?")
        if name.startswith("--") and joint == " ":
            joint = ":"
        is_code = found["after"] in ("(", "[", "{")
        if _HINT.search(name) and not is_code and _is_secret_in_prose(name, joint, value):
            start = found.start("value")
            yield NamedSecret("by its name", start, start + len(value))


def _secrets_in_headers(text: str) -> Iterator[NamedSecret]:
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
    """Whether a named value is a secret. The more it reads as a sentence, the odder it must be."""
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
    is_mixed = len(unbroken) >= 16 and re.search(r"\d[a-z]|\d\d", unbroken) is not None
    return is_mixed or (len(unbroken) >= 8 and _count_scraps(words) >= max(3, len(words) / 3))


def _count_scraps(words: Sequence[str]) -> int:
    return sum(len(word) < 3 or not re.search("(?i)[aeiouy]", word) for word in words)


# Masking code, configuration and a program's output. People read these to judge the work, so only
# values are hidden: every name, every expression and every line break stays.

_Span = tuple[int, int]

_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?P<body>.{0,20000}?)(?:-----END|\Z)", re.DOTALL
)
# A line of the key, which may stand in a string, in a comment, or in a runner's diff.
_KEY_LINE = re.compile(
    r"""(?m)(?:^[\sE>#"'+-]{0,99}+|\\n)(?P<value>[A-Za-z0-9+/=]++)(?=\\[rn]|["',+\s]{0,9}$)"""
)
_LONG_WORD = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{20,}+=*")
_CREDENTIALS = re.compile(
    r"""(?i)(?:\bbearer +|authorization[\\"'\]]{0,3} *+[:=,]++ *+[\\"'`]{0,2}(?:basic|token) +)"""
    r"""(?P<value>[\w.~+/=:|-]++)(?P<end>["'`\\]|\r?$)?""",
    re.MULTILINE,
)
_COOKIES = re.compile(r"""(?i)\bcookie: *+(?P<value>[\w.-]++=[^"'\n$]++)""")
_SETTING_PAIR = re.compile(
    r"(?<![\w-])(?P<name>[\w-]++)(?="
    # What sets or compares a value: `=`, `: str =`, `"] =`, `==`, `:`, `=>`, or a tag's end.
    r"""(?:(?P<joint>[\\"'\]]{0,3}+[ \t]*+"""
    r"""(?::[ \t]*+[\w&'\[\]| ]{1,30}?=|[!=]==?|[:?]?=>?|:)|>(?=[^<\n]*+</)| string =)"""
    # What may only stand beside it: an argument, a default, a matcher, an option's value.
    r"""|["')]{0,2}(?:,| \|\|| \?\?| or|\)\.\w++\(| (?=\S)))"""
    r"""(?:\s*+[bru]?(?P<quote>\\?["'`])(?![,)] )"""
    r"""(?P<quoted>(?>(?:(?!(?P=quote))(?:\\.|[^\n])){1,4000}))"""
    r"""|[ \t]*+(?P<bare>(?>(?:[^\s"'`\\&;,<>()\[\]{}]|\\\w){1,4000}))(?P<rest>[^\n]{0,200}+)))""",
    re.ASCII,
)
_STANDS_FOR_A_VALUE = re.compile(
    r"(?i:none|null|nil|undefined|true|false|yes|no|str|string|write|read)|[\W_]*|\d{1,3}"
    r"|[A-Z]+(?:_[A-Z0-9]+)+|(?:[~.]*/)[\w./-]*\.\w+"  # a variable's name, a file
    r"|\$[A-Za-z_]\w*|<.*>|(?:\w+ )?%\S*|.*(?:\$\(|[$#]\{|\{\{).*|(?:\w+ )?\{[\w.]*\}"
)
_PLAIN_WORDS = re.compile(r"[A-Za-z_ .-]*")


def _secrets_in_text(text: str, is_program: bool) -> Iterator[_Span]:
    for block in _KEY_BLOCK.finditer(text):
        # With no end, it may be code that only looks for such a block.
        shortest = 1 if block[0].endswith("END") else 16
        lines = _KEY_LINE.finditer(text, *block.span("body"))
        yield from (line.span("value") for line in lines if len(line["value"]) >= shortest)
    yield from (found.span() for found in _LONG_WORD.finditer(text) if _is_drawn(found[0]))
    for found in _TOKENS.finditer(text):
        # Such as `npm_package_version`, or the `git` of `ssh://git@…`.
        if not (re.fullmatch(r"[a-z_-]+", found[0]) or _STANDS_FOR_A_VALUE.fullmatch(found[0])):
            yield found.span()
    yield from ((found.start, found.end) for found in named_secrets(text))
    if not _HINT.search(text):
        return
    for found in _CREDENTIALS.finditer(text):
        value = found["value"]
        is_a_header = found["end"] is not None and not found[0].startswith("bearer")
        is_a_sentence = not is_a_header and _PLAIN_WORDS.fullmatch(value)
        if not (is_a_sentence or names_a_secret(value) or _STANDS_FOR_A_VALUE.fullmatch(value)):
            yield found.span("value")
    yield from (found.span("value") for found in _COOKIES.finditer(text))
    for pair in _SETTING_PAIR.finditer(text):
        if _HINT.search(pair["name"]) and _holds_a_secret(pair, is_program):
            yield pair.span("quoted" if pair["quote"] else "bare")


def _is_drawn(value: str) -> bool:
    """Whether a value with no name is random. A digest has one case, and a long name has words."""
    words = _WORDS.findall(value)
    rarer_case = min(len(re.findall(case, value)) for case in ("[a-z]", "[A-Z]"))
    is_mixed = rarer_case >= len(value) / 6 and re.search(r"\d", value) is not None
    return is_mixed and len(words) >= 6 and _count_scraps(words) >= 0.6 * len(words)


def _holds_a_secret(pair: re.Match[str], is_program: bool) -> bool:
    """Whether a setting holds a secret. The vaguer its name, the odder its value must be."""
    name, value = pair["name"], pair["quoted"] or pair["bare"]
    spelt = " ".join(_name_parts(name))
    if not _is_secret(name, value) or _NAMES_NO_SECRET.search(spelt):
        return False
    if _STANDS_FOR_A_VALUE.fullmatch(value) or (pair["bare"] and not _is_literal(pair, is_program)):
        return False
    is_mixed = bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[^\s\[{]{6,}", value))
    if not (pair["joint"] or name.startswith("--")):
        return bool(pair["quote"]) and is_mixed and names_a_secret(name)
    if not names_a_secret(name):
        is_likely = name.isupper() or re.search(r"\b(?:pass|authorization|cookie)$", spelt)
        return is_mixed and not _NO_VALUE.search(value) and bool(is_likely or _is_random(value, 16))
    if spelt.endswith("token") and is_program and not is_mixed:
        # A parser has tokens too, which are short words and signs.
        return len(value) >= 12 and " " not in value
    return not (_PLAIN_WORDS.fullmatch(value) and comparable(value) == comparable(name))


def _is_literal(pair: re.Match[str], is_program: bool) -> bool:
    """Whether a value with no quotes is one, and not a variable, a call or a sentence's start."""
    value, rest = pair["bare"], pair["rest"]
    if (
        is_program
        or rest.startswith(("(", "["))
        or re.fullmatch(r"[a-z_]+(?:\.[a-zA-Z_]+)+", value)
    ):
        return False
    is_last = re.fullmatch(r"\s*(?:[#;].*)?", rest) is not None
    return is_last or pair["joint"] in ("=", ">", None) or not _PLAIN_WORDS.fullmatch(value)


def _mask_spans(text: str, spans: Iterable[_Span]) -> str:
    parts: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            parts += (text[position:start], MASK)
        position = max(position, end)
    return "".join((*parts, text[position:]))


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
# Code is full of long names, which have no digit.
_SUSPECT_IN_CODE = re.compile(r"(?<![\w-])(?=[\w-]{20})[A-Za-z_-]*+\d|hf_\w{20}", re.ASCII)


class TokenShapes:
    """Finds and masks secrets. The patterns of known tokens load when a text first needs them."""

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
        return [*known, *((name, re.compile(text)) for name, text in _MORE)]

    def _patterns_for(self, text: str) -> list[tuple[str, re.Pattern[str]]]:
        return [_WHOLE_KEY, *self._patterns] if _SUSPECT.search(text) else []

    def find(self, text: str) -> str | None:
        """What kind of secret the text holds, if any."""
        shapes = (name for name, pattern in self._patterns_for(text) if pattern.search(text))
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

    def masked(self, text: str, is_program: bool = False) -> str:
        """Output, configuration or code as it may be shown. It keeps its number of lines.

        In a program, a value with no quotes is a variable, and so no secret.
        """
        lines = _mask_spans(text, _secrets_in_text(text, is_program)).split("\n")
        return "\n".join(map(self._masked_line, lines))

    def _masked_line(self, line: str) -> str:
        for _, pattern in self._patterns if _SUSPECT_IN_CODE.search(line) else ():
            line = pattern.sub(MASK, line)
        return _without_logins(line) if " -" in line else line

    def without_tokens(self, text: str) -> str:
        """Mask all that would make a ledger refuse the text."""
        for _, pattern in self._patterns_for(text):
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
