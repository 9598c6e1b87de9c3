"""The Textual app: how it starts, and how it ends without losing a key."""

import asyncio
import gc
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from textual import events
from textual.app import App
from textual.theme import Theme

from ..authority.operator import Operator
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.workspace import LocalSet, Workspace
from ..models.errors import RetroError, explain
from ..models.lines import line_of
from ..models.week import Week
from ..screens.dialogs.dialog import ChoiceDialog
from ..screens.dialogs.signing import SigningDialog
from ..screens.review.actions import run_action
from ..screens.review.screen import ReviewScreen
from ..screens.review.session import ReviewSession
from ..screens.review.session_screen import SessionScreen
from ..week.due_draft import first_week
from .keyboard import KeyQueue, repair_input
from .output import repair_output

if TYPE_CHECKING:
    from ..screens.set_up_screen import NewWorkspace

_TERMINAL_SECONDS = 1
_NEXT_STEPS = (
    "your first week is recorded. Next, commit .retro/, and teach the agent with "
    "`retro init --agent NAME` if you have not yet."
)
_KEY_OFFER = [
    line_of("Only you may make an automation live or lower a floor, so you sign those decisions."),
    line_of("Enrol a key now, before the agent could. Or leave it until the first such decision."),
    line_of("To use an SSH key of your own, run `retro operator key FILE` instead.", "muted"),
]


DARK = Theme(
    name="retro-dark",
    primary="#6cb0f5",
    success="#5fc98b",
    warning="#e5b454",
    error="#f2706d",
    foreground="#dfe3ea",
    background="#14171d",
    surface="#1d222b",
    panel="#252b36",
    variables={
        "quiet": "#8f98a8",
        "keyword": "#c9a0f5",
        "literal": "#8fd4c8",
        "scrollbar": "#3d4657",
        "scrollbar-background": "#14171d",
    },
)
LIGHT = Theme(
    name="retro-light",
    dark=False,
    primary="#1a62b8",
    success="#17804a",
    warning="#9a6400",
    error="#c22b2b",
    foreground="#1f242c",
    background="#fbfaf7",
    surface="#ffffff",
    panel="#e8e6df",
    variables={
        "quiet": "#666d78",
        "keyword": "#7a3bb8",
        "literal": "#0d6e6e",
        "scrollbar": "#c2c0b8",
        "scrollbar-background": "#fbfaf7",
    },
)


def run_app(
    opening: tuple[Workspace, Facts, Week | None, Path | None] | None,
) -> tuple[int, str | None]:
    """Run the UI on a draft, and return its exit status and anything left to say."""
    repair_input()
    app = RetroApp(opening and ReviewSession(*opening))
    had_weeks = bool(opening and opening[1].first_checked_week)
    parting_words = app.run()
    if not had_weeks and app.session and app.session.facts.first_checked_week:
        parting_words = parting_words or _NEXT_STEPS
    return app.return_code or 0, parting_words


class RetroApp(App[str]):
    """Its result is something to say on standard error once the terminal is back."""

    TITLE = "Retrogate"
    ENABLE_COMMAND_PALETTE = False  # ours says why an action is disabled

    def __init__(self, session: ReviewSession | None) -> None:
        """Without a session, the app offers to create a workspace in the current folder."""
        super().__init__()
        repair_output()
        self.session = session
        self.animation_level = "none"
        self.keys = KeyQueue(self, super().on_event)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self._theme_file = session and LocalSet(session.workspace, "theme")
        chosen = self._theme_file and self._theme_file.read()
        self.theme = LIGHT.name if chosen == {LIGHT.name} else DARK.name

    @property
    def review(self) -> ReviewScreen | None:
        return next(
            (screen for screen in self.screen_stack if isinstance(screen, ReviewScreen)), None
        )

    def on_mount(self) -> None:
        if self.session:
            self.push_screen(ReviewScreen(self.session))
        else:
            from ..screens.set_up_screen import SetUpDialog  # which few starts need

            self.push_screen(SetUpDialog(Path.cwd()), self._open_new_workspace)
        self.run_worker(self.keys.run, group="keys")
        if not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self._signalled, number)
            self.set_interval(_TERMINAL_SECONDS, self._end_if_terminal_is_gone)

    async def _end_if_terminal_is_gone(self) -> None:
        """Only a process's controlling terminal sends SIGHUP as it goes."""
        if not os.isatty(0):
            await self._save_and_end(signal.SIGHUP)

    def on_ready(self) -> None:
        # The command put the collector off to start sooner. What exists by now is here to stay.
        gc.freeze()
        gc.set_threshold(10_000)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keys.put(event)
        else:
            await super().on_event(event)

    def _open_new_workspace(self, new: "NewWorkspace | None") -> None:
        if new is None:
            self.exit()
        elif new.about_agent:
            news = ChoiceDialog("Your agent", new.about_agent, {"on": "Go on"})
            self.push_screen(news, lambda _: self._offer_key(new.workspace))
        else:
            self._offer_key(new.workspace)

    def _offer_key(self, workspace: Workspace) -> None:
        operator = Operator(workspace, "tui")
        try:
            offer = SigningDialog(
                "Your signing key",
                _KEY_OFFER,
                operator,
                lambda _: None,
                buttons=("Enrol it", "Later"),
            )
        except (RetroError, OSError):  # the first decision will say what is missing
            self._open_first_week(operator)
        else:
            self.push_screen(offer, lambda _: self._open_first_week(operator))

    def _open_first_week(self, operator: Operator) -> None:
        workspace = operator.workspace
        try:
            facts = gather_facts(workspace)
            session = ReviewSession(workspace, facts, first_week(facts))
            session.operator, self.session = operator, session
            self.push_screen(ReviewScreen(session))
        except (RetroError, OSError) as error:
            self.exit(explain(error), return_code=2)

    def on_session_screen_replaced(self, event: SessionScreen.Replaced) -> None:
        if self.review:  # whose key may be unlocked
            event.session.operator = self.review.session.operator
            event.session.hidden_notices = self.review.session.hidden_notices
        self.session = event.session
        cast("Any", self).switch_screen(ReviewScreen(event.session))

    def action_theme(self) -> None:
        self.theme = LIGHT.name if self.theme == DARK.name else DARK.name
        if self._theme_file:
            self._theme_file.write([self.theme])

    async def action_quit(self) -> None:
        if self.review:
            await run_action(self.review, "quit")
        else:
            self.exit()

    def _signalled(self, number: signal.Signals) -> None:
        self.run_worker(self._save_and_end(number))

    async def _save_and_end(self, number: signal.Signals) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.keys.drained(), 1)
        if self.review:
            await self.review.session.sync(now=True)
        if number == signal.SIGHUP:  # there is no terminal left to restore
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        self.exit(return_code=128 + number)
