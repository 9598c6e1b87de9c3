"""The short set-up that opens where there is no workspace yet."""

import asyncio
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from textual.widget import Widget

from ..hooks.agent_set_up import AgentSetUp, agent_in_use, agent_set_ups
from ..hooks.agent_settings import AGENTS
from ..ledgers.new_workspace import SetUpChoices, proposed_policy
from ..ledgers.workspace import FOLDER, Workspace
from ..ledgers.writer import Writer
from ..models.errors import RetroError, explain
from ..models.lines import BLANK, Line, line_of
from ..models.policy import GENTLE_FLOORS
from ..models.text import slug
from ..week.set_up import demand_in_words, set_up, survey_before_set_up, survey_lines
from .dialogs.dialog import Dialog
from .styling import LinesView
from .widgets.fields import ChoiceField, TextField

_GENTLE = ",".join(f"{name}={least}" for name, least in GENTLE_FLOORS.items())
_FLOORS = {"gentle": _GENTLE, "full": None}
_NO_AGENT = "none"


class NewWorkspace(NamedTuple):
    workspace: Workspace
    about_agent: list[Line]  # what was installed for it, and what the person must do next


class SetUpDialog(Dialog[NewWorkspace]):
    """Answers with the workspace that it created."""

    DEFAULT_CSS = "SetUpDialog #dialog { overflow-y: auto; scrollbar-size-vertical: 1; }"

    def __init__(self, root: Path) -> None:
        intro = f"There is no {FOLDER} folder in {root} or above it. This creates one here."
        super().__init__(
            "Set up Retrogate", [line_of(intro)], {"create": "Create it", "quit": "Quit"}
        )
        self._root = root
        self._media = TextField(self._edited, slug(root.name) and root.name)
        self._floors = ChoiceField(list(_FLOORS), self._edited)
        self._floors.show("gentle")
        self._language = TextField(text=_locale_language())
        self._agent = ChoiceField([_NO_AGENT, *AGENTS], self._edited)
        self._agent.show(agent_in_use(root) or _NO_AGENT)
        self._demand = LinesView()
        self._survey = LinesView([line_of("Looking for tests…", "muted")])

    def fields(self) -> Iterable[Widget]:
        yield _label("Media", "the parts of your work that each get a pane, with commas between")
        yield self._media
        yield _label("Floors", "the least that each medium must hold a week; ← → chooses")
        yield from (self._floors, self._demand)
        yield _label("Language of the summaries", "such as en or ja")
        yield self._language
        yield _label("Agent", "it gets Retrogate's hook, and the guide as a skill; ← → chooses")
        yield from (self._agent, LinesView([BLANK]), self._survey, self.complaint)

    def on_mount(self) -> None:
        self._edited()
        self._media.call_after_refresh(self._media.select_all)
        self.run_worker(self._look_for_tests)

    async def _look_for_tests(self) -> None:
        try:
            self._survey.show(
                survey_lines(await asyncio.to_thread(survey_before_set_up, self._root))
            )
        except (RetroError, OSError) as error:
            self._survey.show([line_of(explain(error), "warn")])

    @property
    def _choices(self) -> SetUpChoices:
        floors = _FLOORS[self._floors.text]
        return SetUpChoices(None, self._media.text, floors, self._language.text.strip() or None)

    def _edited(self, _: str = "") -> None:
        try:
            policy = proposed_policy(["test"], [], self._choices._replace(language=None))
        except RetroError:
            self._demand.show([BLANK])
        else:
            self._demand.show(
                [line_of(f"A week needs {demand_in_words(policy.requirements)}.", "muted")]
            )

    def action_go_on(self) -> None:
        if self.focused in (self._media, self._floors, self._language):
            self.focus_next()
        else:
            super().action_go_on()
        if self.focused is self._language:
            self._language.select_all()

    def pressed(self, name: str) -> None:
        if name != "create":
            self.dismiss(None)
            return
        workspace = Workspace(self._root)
        try:
            agents = agent_set_ups(workspace, AGENTS.keys() & {self._agent.text})
            set_up(Writer(workspace, "tui"), self._choices)
        except (RetroError, OSError) as error:
            self.complain(error)
        else:
            self.dismiss(NewWorkspace(workspace, list(self._set_up_agents(agents))))

    def _set_up_agents(self, agents: list[AgentSetUp]) -> Iterator[Line]:
        """The workspace is there by now, so the app opens even if the agent's files fail."""
        try:
            for agent in agents:
                agent.carry_out()
                yield from agent.lines()
        except OSError as error:
            again = f"Mend that, and run `retro init --agent {self._agent.text}`."
            yield line_of(f"{explain(error)}. {again}", "bad")


def _locale_language() -> str:
    """The language is read from the variables, since their locale may not be installed."""
    locale = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    language = re.match(r"[a-z]{2,3}\b", locale.replace("_", "-"))
    return language[0] if language else "en"


def _label(title: str, hint: str) -> Widget:
    return LinesView([[(title, "strong"), (f"  {hint}", "muted")]])
