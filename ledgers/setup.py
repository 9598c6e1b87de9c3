"""Creating a workspace."""

from collections.abc import Sequence
from pathlib import Path

from ..host import clock
from ..host.files import create_file
from ..models.errors import RetroError
from ..models.policy import DEFAULT_MEDIA, Policy
from ..models.shape import salvage
from ..models.text import slug
from .policy_file import policy_text
from .workspace import Workspace

_GIT_ATTRIBUTES = """\
# Rows are only ever appended, so a merge keeps both sides' lines.
ledgers/*.jsonl merge=union text eol=lf
"""
_GIT_IGNORE = """\
# Locks, review progress, unsaved edits and drafts already recorded.
/local/
*.tmp
"""


def create_workspace(
    root: Path, timezone: str | None = None, media: Sequence[str] | None = None
) -> list[Path]:
    """Write whichever of the workspace's files are missing, and return those."""
    workspace = Workspace(root.resolve())
    if workspace.policy.exists() and (timezone or media):
        raise RetroError(f"{workspace.policy} exists and is never overwritten. Edit it instead.")
    files = {
        workspace.policy: policy_text(_proposed_policy(root, timezone, media)),
        workspace.folder / ".gitattributes": _GIT_ATTRIBUTES,
        workspace.folder / ".gitignore": _GIT_IGNORE,
    }
    for folder in (workspace.drafts, workspace.ledgers):
        folder.mkdir(parents=True, exist_ok=True)
    return [path for path, text in files.items() if create_file(path, text)]


def _proposed_policy(root: Path, timezone: str | None, media: Sequence[str] | None) -> Policy:
    settings: dict[str, object] = {
        "timezone": timezone or clock.local_zone(),
        "testRoots": ["test", "tests"] if (root / "tests").is_dir() else ["test"],
        "testCommand": _proposed_test_command(root),
    }
    if media is not None:
        settings["media"] = {_name(typed): DEFAULT_MEDIA.get(slug(typed), typed) for typed in media}
    policy, misfits = salvage(Policy, settings)
    if misfits:
        raise RetroError("\n".join(f"{misfit.message}. {misfit.fix}" for misfit in misfits))
    return policy


def _name(typed: str) -> str:
    return slug(typed) if slug(typed) in DEFAULT_MEDIA else "-".join(typed.lower().split())


def _proposed_test_command(root: Path) -> list[str]:
    if (root / "package.json").exists():
        return ["node", "--test", "{path}"]
    if (root / "pyproject.toml").exists() or any(root.glob("test*/test_*.py")):
        return ["python3", "-m", "pytest", "{path}"]
    return []
