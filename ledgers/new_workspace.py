"""The files of a new workspace."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..documents.editor_schemas import SCHEMAS, json_schema
from ..documents.typed_reader import read_leniently
from ..host import clock
from ..host.files import create_file, read_if_present, replace_file
from ..models.errors import RetroError
from ..models.policy import DEFAULT_MEDIA, Policy
from ..models.text import slug
from .policy_file import policy_text
from .workspace import Workspace

_GIT_ATTRIBUTES = """\
# Rows are only ever appended, so a merge keeps both sides' lines.
ledgers/*.jsonl merge=union text eol=lf
"""
_GIT_IGNORE = """\
# Locks, caches, routine output, unsaved edits and drafts already recorded; generated schemas.
/local/
/schemas/
*.tmp
"""


def create_files(
    workspace: Workspace,
    test_roots: Sequence[str],
    test_command: Sequence[str],
    timezone: str | None = None,
    media: Sequence[str] | None = None,
) -> list[Path]:
    """Write whichever of the workspace's files are missing, and return those."""
    if workspace.policy.exists() and (timezone or media):
        raise RetroError(f"{workspace.policy} exists and is never overwritten. Edit it instead.")
    policy = _proposed_policy(test_roots, test_command, timezone, media)
    files = {
        workspace.policy: policy_text(policy),
        workspace.folder / ".gitattributes": _GIT_ATTRIBUTES,
        workspace.folder / ".gitignore": _GIT_IGNORE,
    }
    for folder in (workspace.drafts, workspace.ledgers):
        folder.mkdir(parents=True, exist_ok=True)
    created = [path for path, text in files.items() if create_file(path, text)]
    write_schemas(workspace)
    return created


def write_schemas(workspace: Workspace) -> None:
    """Keep the files that drafts and the policy point editors at as this release has them."""
    for name in SCHEMAS:
        path, data = (
            workspace.folder / "schemas" / f"{name}.json",
            json.dumps(json_schema(name), indent=1).encode(),
        )
        if read_if_present(path) != data:
            replace_file(path, data)


def _proposed_policy(
    test_roots: Sequence[str],
    test_command: Sequence[str],
    timezone: str | None,
    media: Sequence[str] | None,
) -> Policy:
    settings: dict[str, object] = {
        "timezone": timezone or clock.local_zone(),
        "testRoots": list(test_roots),
        "testCommand": list(test_command),
    }
    if media is not None:
        settings["media"] = {_name(typed): DEFAULT_MEDIA.get(slug(typed), typed) for typed in media}
    policy, field_errors = read_leniently(Policy, settings)
    if field_errors:
        raise RetroError(
            "\n".join(f"{field_error.message}. {field_error.fix}" for field_error in field_errors)
        )
    return policy


def _name(typed: str) -> str:
    return slug(typed) if slug(typed) in DEFAULT_MEDIA else "-".join(typed.lower().split())
