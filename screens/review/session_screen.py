"""What a command may ask of the screen that shows a session."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from textual import getters
from textual.app import App
from textual.message import Message
from textual.screen import Screen

from ...models.errors import RetroError, explain
from ...models.lines import Tone
from ...models.paths import ItemPath
from ..widgets.key_bar import KeyBar
from .form_fields import FormField
from .reader import Reader
from .session import Mode, ReviewSession

Reply = TypeVar("Reply")


class SessionScreen(Screen[None]):
    app = getters.app[App[object]](App)

    @dataclass
    class Replaced(Message):
        """Asks the app to show a new review screen, on this session."""

        session: ReviewSession

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self.session = session
        self.key_bar = KeyBar(self.app.simulate_key)

    def redraw(self) -> None:
        """Bring every widget up to date with the session."""
        raise NotImplementedError

    async def open_form(self, form_field: FormField | None = None) -> None:
        raise NotImplementedError

    @property
    def focused_field(self) -> FormField | None:
        return None

    @property
    def reader(self) -> Reader:
        raise NotImplementedError

    def scroll_detail(self, pages: int) -> None:
        raise NotImplementedError

    @property
    def briefing_rows(self) -> int:
        """How many of the operator's actions the banner has room for."""
        return max(1, (self.app.size.height - 20) // 4)

    async def sync(self, now: bool = False) -> None:
        await asyncio.shield(self.session.sync(now))
        if self.session.news:
            self.say(self.session.news.pop())

    def select(self, place: ItemPath | None) -> bool:
        """Put the cursor on a row, which the operator thereby sees."""
        is_there = self.session.select(place)
        if place and is_there:
            self.session.see(place)
        self.redraw()
        return is_there

    def set_mode(self, mode: Mode) -> None:
        self.session.cursor.mode = mode
        self.redraw()

    def say(self, text: str, tone: Tone = "") -> None:
        self.key_bar.flash(text, tone)

    def ask(
        self,
        dialog: Screen[Reply | None],
        then: Callable[[Reply], object],
        otherwise: Reply | None = None,
    ) -> None:
        """Show a dialog and act on its answer. Backing out answers `otherwise`, if there is one."""

        async def answered(answer: Reply | None) -> None:
            if (given := otherwise if answer is None else answer) is not None:
                await self.attempt(lambda: then(given))

        self.app.push_screen(dialog, answered)

    async def attempt(self, work: Callable[[], object | Awaitable[object]]) -> None:
        """Run some work, and show an expected failure in the key bar."""
        try:
            if inspect.isawaitable(result := work()):
                await result
        except (RetroError, OSError) as error:
            self.say(explain(error), "bad")
