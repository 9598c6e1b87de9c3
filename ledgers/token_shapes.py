"""The shapes of tokens, as detect-secrets knows them."""

import importlib.util
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from ..host.cache import Cache
from ..models.errors import Refused
from ..models.findings import dotted
from ..models.tokens import TokenShapes, complaint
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
    """Loading the library takes half as long as a check, so that happens once for each install."""
    library = importlib.util.find_spec("detect_secrets")
    files = (library and library.origin, __file__)
    version = "-".join(str(Path(file).stat().st_mtime_ns) for file in files if file)
    known = Cache(workspace.local / "cache" / "tokens", version).get("shapes", _from_library)
    return TokenShapes(tuple(map(tuple, known)))


def _from_library() -> list[tuple[str, str, int]]:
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
    if complaints := [f"{complaint(dotted(path), shape)}." for path, shape in found]:
        raise Refused("\n".join([*complaints, "Take it out. Nothing was recorded."]))
