"""The Textual app: how it starts, and how it ends without losing a key."""

import asyncio
import gc
import signal
import sys
from contextlib import suppress
from pathlib import Path

from textual import events
from textual.app import App

from ..gates.setting_up import set_up
from ..gates.week.facts import due_week, gather_facts
from ..ledgers.local_state import Remembered
from ..ledgers.workspace import FOLDER, Workspace
from ..models.errors import RetroError, explain
from ..models.facts import Facts
from ..models.week import Week
from ..reports.lines import Line
from ..screens import dialogs
from ..screens.review.screen import ReviewScreen
from ..screens.review.session import Session
from .keys import KeyQueue
from .terminal import repair_input
from .themes import DARK, LIGHT


def run_app(
    opening: tuple[Workspace, Facts, Week | None, Path | None] | None,
) -> tuple[int, str | None]:
    """Run the UI on a draft, and return its exit status and anything left to say."""
    # Output leaves through a thread, and saving runs in one. Neither may hold a key up for the
    # 5 ms that Python gives a thread by default.
    sys.setswitchinterval(0.0003)
    repair_input()
    app = RetroApp(opening and Session(*opening))
    parting_words = app.run()
    return app.return_code or 0, parting_words


class RetroApp(App[str]):
    """Its result is something to say on standard error once the terminal is back."""

    TITLE = "Retrogate"
    ENABLE_COMMAND_PALETTE = False  # ours says why an action is disabled

    def __init__(self, session: Session | None) -> None:
        """Without a session, the app offers to create a workspace in the current folder."""
        super().__init__()
        self._first_session = session
        self.animation_level = "none"
        self.keys = KeyQueue(self, super().on_event)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self._theme_file = session and Remembered(session.workspace, "theme")
        chosen = self._theme_file and self._theme_file.read()
        self.theme = LIGHT.name if chosen == {LIGHT.name} else DARK.name

    @property
    def review(self) -> ReviewScreen | None:
        return next((one for one in self.screen_stack if isinstance(one, ReviewScreen)), None)

    def on_mount(self) -> None:
        if self._first_session:
            self.push_screen(ReviewScreen(self._first_session, is_opening=True))
        else:
            self._offer_workspace()
        self.run_worker(self.keys.run, group="keys")
        for number in () if self.is_headless else (signal.SIGHUP, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._signalled, number)

    def on_ready(self) -> None:
        # The command put the collector off to start sooner. What exists by now is here to stay.
        gc.freeze()
        gc.set_threshold(10_000)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keys.put(event)
        else:
            await super().on_event(event)

    def _offer_workspace(self) -> None:
        lines: list[Line] = [
            [(f"There is no {FOLDER} folder in {Path.cwd()} or above it.", "")],
            [("Create one here, with the default media and floors?", "")],
        ]
        buttons = {"create": "Create it", "quit": "Quit"}
        self.push_screen(dialogs.Question("No workspace", lines, buttons), self._create_workspace)

    def _create_workspace(self, answer: str | None) -> None:
        if answer != "create":
            self.exit()
            return
        workspace = Workspace(Path.cwd())
        try:
            set_up(workspace.root)
            facts = gather_facts(workspace)
            self.push_screen(ReviewScreen(Session(workspace, facts, due_week(workspace))))
        except (RetroError, OSError) as error:
            self.exit(explain(error), return_code=2)

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.theme == DARK.name else DARK.name
        if self._theme_file:
            self._theme_file.write([self.theme])

    async def action_quit(self) -> None:
        if self.review:
            await self.review.do("quit")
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
