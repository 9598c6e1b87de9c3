"""Keys as they were typed: repairs to what Textual reads, and delivery strictly in order.

Textual hands each key to whichever widget has the focus when it arrives, and runs bindings later.
When keys come in a burst, as they do over SSH, `a` followed by a sentence would run that sentence
as commands, and a backspace would overtake the letters after it. So a key waits here until the one
before it has had all its effects.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, cast

from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers import linux_driver
from textual.message import Message
from textual.message_pump import MessagePump

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
# Terminals' own sequences go on with one of these; anything else after Escape is the next key.
_ESCAPE_THEN_KEY = re.compile(r"\x1b(?=[^\[O\x7f])")
_ESCAPE_KEY = "\x1b\x1b[E"  # a second ESC ends the first, and Textual ignores its sequence


class RepairingParser(XTermParser):
    """An ESC inside a paste would end it and run the rest as keys. And Escape with another key
    hard behind it, as SSH delivers them, would be read as Alt: a cancelled dialog would stay.
    """

    _is_pasting = False
    _held = ""

    def feed(self, data: str) -> Iterable[Message]:
        repaired = self._repaired(data)
        return super().feed(repaired) if repaired or not data else ()

    def _repaired(self, data: str) -> str:
        rest, self._held, parts = self._held + data, "", list[str]()
        while rest:
            marker = _PASTE_END if self._is_pasting else _PASTE_START
            text, found, rest = rest.partition(marker)
            start = text.rfind("\x1b")
            if self._is_pasting and not found and start >= 0 and marker.startswith(text[start:]):
                text, self._held = text[:start], text[start:]  # the end may come in two reads
            parts += (
                text.replace("\x1b", "\ufffd")
                if self._is_pasting
                else _ESCAPE_THEN_KEY.sub(_ESCAPE_KEY, text),
                found,
            )
            self._is_pasting ^= bool(found)
        return "".join(parts)


def repair_input() -> None:
    """Textual has no setting for its parser."""
    cast("Any", linux_driver).XTermParser = RepairingParser


# Delivering keys strictly in the order in which they were typed.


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
            await caught_up(self._app)
            await self._settle()
            self._waiting.task_done()

    async def _settle(self) -> None:
        """Follow the key up from the focus, then what it set off, until the focus stays put."""
        app, passes = self._app, 2
        while passes:
            target = app.focused or app.screen
            for node in target.ancestors_with_self:
                await caught_up(node)
            passes = passes - 1 if target is (app.focused or app.screen) else 2


async def caught_up(pump: MessagePump) -> None:
    """Wait until a widget has handled all that was sent to it, or has been removed."""
    reached = asyncio.get_running_loop().create_future()
    if pump.call_later(_mark, reached):
        removed = [] if isinstance(pump, App) else [cast("Any", pump).task]
        await asyncio.wait([reached, *removed], return_when=asyncio.FIRST_COMPLETED)


def _mark(reached: asyncio.Future[None]) -> None:
    """Textual inspects the signature of each callback, which is slow for a built-in method."""
    reached.set_result(None)
