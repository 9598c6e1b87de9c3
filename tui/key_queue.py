"""Delivering keys strictly in the order in which they were typed.

Textual hands each key to whichever widget has the focus when it arrives, and runs bindings later.
When keys come in a burst, as they do over SSH, `a` followed by a sentence would run that sentence
as commands, and a backspace would overtake the letters after it. So a key waits here until the one
before it has had all its effects.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, cast

from textual import events
from textual.app import App
from textual.message_pump import MessagePump


class KeyQueue:
    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self._waiting: asyncio.Queue[events.Event] = asyncio.Queue()

    def put(self, event: events.Event) -> None:
        self._waiting.put_nowait(event)

    async def drained(self) -> None:
        await self._waiting.join()

    async def run(self) -> None:
        await self._settle()
        while True:
            event = await self._waiting.get()
            self._app.call_later(self._deliver, event)
            await _caught_up(self._app)
            await self._settle()
            self._waiting.task_done()

    async def _settle(self) -> None:
        """Follow the key up from the focus, then what it set off, until the focus stays put."""
        app, passes = self._app, 2
        while passes:
            target = app.focused or app.screen
            for node in target.ancestors_with_self:
                await _caught_up(node)
            passes = passes - 1 if target is (app.focused or app.screen) else 2


async def _caught_up(pump: MessagePump) -> None:
    """Wait until a widget has handled all that was sent to it, or has been removed."""
    reached = asyncio.get_running_loop().create_future()
    if pump.call_later(_mark, reached):
        removed = [] if isinstance(pump, App) else [cast("Any", pump).task]
        await asyncio.wait([reached, *removed], return_when=asyncio.FIRST_COMPLETED)


def _mark(reached: asyncio.Future[None]) -> None:
    """Textual inspects the signature of each callback, which is slow for a built-in method."""
    reached.set_result(None)
