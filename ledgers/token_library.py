"""The shapes of tokens, as detect-secrets knows them."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any, cast

from ..models.errors import Refused
from ..models.paths import dotted
from .tokens import TokenPattern, TokenShapes, secret_complaint
from .workspace import Workspace

# Its other detectors go by entropy, a keyword or a short prefix, and would refuse hashes and ids.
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


@lru_cache(maxsize=1)
def token_shapes(workspace: Workspace) -> TokenShapes:
    return TokenShapes(_from_library)


def _from_library() -> list[TokenPattern]:
    from detect_secrets.core.plugins import util

    detectors = cast("Any", util).get_mapping_from_secret_type_to_class()
    return [
        (name, pattern.pattern, pattern.flags)
        for name, detector in detectors.items()
        if detector.__name__ in _DETECTORS
        for pattern in detector.denylist
    ]


def refuse_tokens(workspace: Workspace, data: object, skipped_keys: Collection[str] = ()) -> None:
    found = token_shapes(workspace).within(data, skipped_keys)
    if complaints := [f"{secret_complaint(dotted(path), shape)}." for path, shape in found]:
        raise Refused("\n".join([*complaints, "Take it out. Nothing was recorded."]))
