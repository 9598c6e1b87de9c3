"""The files of a new workspace."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..documents.editor_schemas import SCHEMAS, json_schema
from ..documents.typed_reader import read_leniently
from ..host import clock
from ..host.files import create_file, read_if_present, replace_file
from ..models.errors import RetroError
from ..models.policy import DEFAULT_FLOORS, DEFAULT_MEDIA, Policy
from ..models.text import quoted, slug
from .policy_file import policy_text
from .workspace import Workspace, require_committable, write_ignore_rules

_GIT_ATTRIBUTES = """\
# Rows are only ever appended, so a merge keeps both sides' lines.
ledgers/*.jsonl merge=union text eol=lf
"""


class SetUpChoices(NamedTuple):
    """What a person chose for a new workspace, as they typed it. None takes the default."""

    timezone: str | None = None
    media: str | None = None  # names, with commas between them
    floors: str | None = None  # as in keep=2,problem=2
    language: str | None = None


DEFAULT_CHOICES = SetUpChoices()


def create_files(
    workspace: Workspace,
    test_roots: Sequence[str],
    test_command: Sequence[str],
    choices: SetUpChoices = DEFAULT_CHOICES,
) -> list[Path]:
    """Write whichever of the workspace's files are missing, and return those."""
    if workspace.policy.exists() and choices != DEFAULT_CHOICES:
        raise RetroError(f"{workspace.policy} exists and is never overwritten. Edit it instead.")
    policy = proposed_policy(test_roots, test_command, choices)
    require_committable(workspace)
    files = {
        workspace.policy: policy_text(policy),
        workspace.folder / ".gitattributes": _GIT_ATTRIBUTES,
    }
    for folder in (workspace.drafts, workspace.ledgers):
        folder.mkdir(parents=True, exist_ok=True)
    created = [path for path, text in files.items() if create_file(path, text)]
    if write_ignore_rules(workspace):
        created.append(workspace.folder / ".gitignore")
    write_schemas(workspace)
    return created


def write_schemas(workspace: Workspace) -> None:
    """Keep the files that drafts and the policy point editors at as this release has them."""
    for name in SCHEMAS:
        path = workspace.folder / "schemas" / f"{name}.json"
        data = json.dumps(json_schema(name), indent=1).encode()
        if read_if_present(path) != data:
            replace_file(path, data)


def proposed_policy(
    test_roots: Sequence[str], test_command: Sequence[str], choices: SetUpChoices
) -> Policy:
    settings: dict[str, object] = {
        "timezone": choices.timezone or clock.local_zone(),
        "summaryLanguage": choices.language,
        "floors": dict(map(_parse_floor, _split_at_commas(choices.floors or ""))),
        "testRoots": list(test_roots),
        "testCommand": list(test_command),
    }
    if choices.media is not None:
        names = _split_at_commas(choices.media)
        settings["media"] = {
            _medium_name(typed): DEFAULT_MEDIA.get(slug(typed), typed) for typed in names
        }
    policy, errors = read_leniently(Policy, settings)
    if errors:
        raise RetroError("\n".join(f"{error.message}. {error.fix}" for error in errors))
    return policy


def _split_at_commas(typed: str) -> list[str]:
    return [entry.strip() for entry in re.split("[,、，]", typed) if entry.strip()]


def _parse_floor(typed: str) -> tuple[str, str]:
    name, _, number = typed.partition("=")
    spellings = {slug(floor): floor for floor in DEFAULT_FLOORS} | {"summary": "summaryJa"}
    if slug(name) not in spellings or not number.strip().isdecimal():
        names = ", ".join(DEFAULT_FLOORS)
        raise RetroError(
            f"{quoted(typed)} is no floor. Write it as keep=2. The floors are: {names}."
        )
    return spellings[slug(name)], number


def _medium_name(typed: str) -> str:
    return slug(typed) if slug(typed) in DEFAULT_MEDIA else "-".join(typed.lower().split())
