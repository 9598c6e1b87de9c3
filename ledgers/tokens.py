"""What no ledger takes: tokens and keys of well-known shapes, and secrets that are named so."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, cast

from ..models.errors import Refused
from ..models.json_values import mapping, sequence
from ..models.paths import TreePath, dotted
from .masking import MASK, masked
from .named_secrets import named_secrets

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
