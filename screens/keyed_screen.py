"""What every full screen shares: the key bar, the keys of a list, and asking or waiting."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Generic, TypeVar

from textual import getters
from textual.app import App
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import OptionList

from ..models.errors import RetroError, explain
from ..models.lines import Line, Tone, line_of
from .dialogs.dialog import ChoiceDialog, ConfirmDialog, ProgressDialog
from .widgets.key_bar import KeyBar

Result = TypeVar("Result")
T = TypeVar("T")

DOWN, UP, FIRST, LAST = "j,down", "k,up", "g,home", "G,end"
PAGE_ON, PAGE_BACK = "space,pagedown", "b,pageup"


class KeyedList(OptionList):
    BINDINGS = [
        Binding(DOWN, "cursor_down"),
        Binding(UP, "cursor_up"),
        Binding(FIRST, "first"),
        Binding(LAST, "last"),
    ]


class KeyedScreen(Screen[Result | None], Generic[Result]):
    app = getters.app[App[object]](App)

    def __init__(self) -> None:
        super().__init__()
        self.key_bar = KeyBar(self.app.simulate_key)

    def say(self, text: str, tone: Tone = "") -> None:
        self.key_bar.flash(text, tone)

    def ask(
        self,
        dialog: Screen[T | None],
        then: Callable[[T], object],
        otherwise: T | None = None,
    ) -> None:
        """Show a dialog and act on its answer. Backing out answers `otherwise`, if there is one."""

        async def answered(answer: T | None) -> None:
            if (given := otherwise if answer is None else answer) is not None:
                await self.attempt(lambda: then(given))

        self.app.push_screen(dialog, answered)

    def confirm(
        self, title: str, lines: Iterable[Line], verb: str, then: Callable[[], object]
    ) -> None:
        """Do something once the operator has confirmed it, which no text does."""
        self.ask(ConfirmDialog(title, lines, verb), lambda _: then())

    async def attempt(self, work: Callable[[], object]) -> None:
        """Run some work, and show an expected failure: in the key bar, if it fits there."""
        try:
            # Not any awaitable: a screen that awaited its own dismissal would never end.
            if inspect.iscoroutine(result := work()):
                await result
        except (RetroError, OSError) as error:
            cause = explain(error)
            if len(cause) > 2 * self.app.size.width or "\n" in cause:
                self.app.push_screen(ChoiceDialog("Not done", [line_of(cause)], {"ok": "OK"}))
            else:
                self.say(cause, "bad")

    def wait_for(
        self,
        title: str,
        work: Callable[[Callable[[int, int], None], threading.Event], Awaitable[T]],
        then: Callable[[T], object],
        group: str = "tests",
    ) -> None:
        """Show the progress that `work` reports, from any thread. Escape sets its event."""
        dialog, stop, loop = ProgressDialog(title), threading.Event(), asyncio.get_running_loop()

        def report(done: int, total: int) -> None:
            loop.call_soon_threadsafe(dialog.show, done, total)

        async def run() -> None:
            try:
                result = await work(report, stop)
            finally:
                stop.set()  # the app may be closing
                if dialog.is_active:
                    await dialog.dismiss(True)
            await self.attempt(lambda: then(result))

        self.ask(dialog, lambda _: stop.set(), otherwise=False)
        self.run_worker(partial(self.attempt, run), group=group, exclusive=True)
