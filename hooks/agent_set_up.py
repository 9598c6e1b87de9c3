"""Setting an agent up in a project: its hook, and the guide as a skill."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

from ..host.files import replace_file
from ..ledgers.workspace import Workspace
from ..models.lines import Line, line_of
from .agent_settings import AGENTS, hook_changes, read_utf8, save_hook_changes

# A client shows its model at most this, until the model asks for the skill.
_SKILL_HEADER = """\
---
name: retro
description: How to keep this project's weekly retrospective with the retro command. Use it when \
you start the day's work, write or correct a week, build a Try, answer the operator, start an \
experiment or add an automation, and whenever retro or its hook refuses something.
---
"""
_BEGIN = "<!-- retro guide {digest}: `retro init --agent` renews this part. Write outside it. -->"
_END = "<!-- end of retro guide -->"
_OUR_PART = re.compile(
    r"<!-- retro guide (?P<digest>\w+):[^\n]*\n(?P<guide>(?:(?!<!-- retro guide ).)*?)" + _END,
    re.DOTALL,
)


def guide_text() -> str:
    return files("retrogate.hooks").joinpath("guide.md").read_text("utf-8")


class AgentSetUp:
    """The changes that one agent needs. Nothing is written before `carry_out`."""

    def __init__(self, workspace: Workspace, agent: str) -> None:
        self._workspace, self._agent, self._settings = workspace, agent, AGENTS[agent]
        self._hook = hook_changes(workspace, self._settings, is_wanted=True)
        self._skill = workspace.root / self._settings.skill
        self._old_skill = read_utf8(self._skill)
        self._new_skill = _with_guide(self._old_skill)
        self._copy: Path | None = None
        if self._new_skill != self._old_skill and _has_edited_guide(self._old_skill):
            self._copy = self._skill.with_name(f"edited-{_digest(self._old_skill)}.md")

    def carry_out(self) -> None:
        if self._copy:
            replace_file(self._copy, self._old_skill.encode())
        if self._new_skill != self._old_skill:
            replace_file(self._skill, self._new_skill.encode())
        save_hook_changes(self._workspace, self._settings, self._hook)

    @property
    def is_change(self) -> bool:
        return bool(self._hook) or self._new_skill != self._old_skill

    def lines(self) -> Iterator[Line]:
        settings = self._settings
        state = "now has" if self.is_change else "already has"
        yield line_of(f"{settings.title} {state} the hook and the guide.")
        if self.is_change:
            yield line_of(f"  Commit {settings.file} and {settings.skill}.")
        if self._hook:
            yield line_of(f"  {settings.next_step}")
        if self._copy:
            copy = self._workspace.name_of(self._copy)
            yield line_of(f"  The guide had been edited. That version is kept as {copy}.", "warn")

    def to_json(self) -> dict[str, object]:
        return {
            "agent": self._agent,
            "hook": self._settings.file,
            "skill": self._settings.skill,
            "changed": self.is_change,
            "editedCopy": self._copy and self._workspace.name_of(self._copy),
        }


def agent_set_ups(workspace: Workspace, agents: Iterable[str]) -> list[AgentSetUp]:
    return [AgentSetUp(workspace, agent) for agent in dict.fromkeys(agents)]


def agent_in_use(root: Path) -> str | None:
    """The first agent that has a folder of settings in the project."""
    used = (name for name, settings in AGENTS.items() if (root / settings.file).parent.is_dir())
    return next(used, None)


def _with_guide(skill: str) -> str:
    """The skill with today's guide between our marks. All else in it is the user's, and stays."""
    guide = guide_text()
    newline = "\r\n" if "\r\n" in skill else "\n"
    part = f"{_BEGIN.format(digest=_digest(guide))}\n\n{guide}\n{_END}".replace("\n", newline)
    if not skill.lstrip("\ufeff").startswith("---"):  # no client lists a skill that has no header
        skill = _SKILL_HEADER.replace("\n", newline) + skill
    if found := _OUR_PART.search(skill):
        return skill[: found.start()] + part + skill[found.end() :]
    return skill.removesuffix(newline) + newline * 2 + part + newline


def _has_edited_guide(skill: str) -> bool:
    """Whether a person has edited the guide, so that it no longer fits the digest in its mark.

    Such a file is saved whole, as `edited-….md` in the same folder, before the guide is renewed.
    """
    found = _OUR_PART.search(skill)
    return found is not None and found["digest"] != _digest(found["guide"])


def _digest(text: str) -> str:
    """Hash the words alone, since git and formatters change line ends."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:8]
