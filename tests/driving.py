"""Driving the UI: with Pilot in this process, or as a real process in a pseudo-terminal."""

import asyncio
import os
import time
from contextlib import asynccontextmanager, suppress
from unittest.mock import patch

import pexpect
import pyte
from rich.cells import cell_len
from textual import events
from textual._compositor import Compositor
from textual.keys import _character_to_key
from textual.worker import WorkerCancelled

from retrogate.ledgers.gather_facts import gather_facts
from retrogate.models.week import Week
from retrogate.screens.review.session import ReviewSession
from retrogate.tui.app import RetroApp
from retrogate.tui.keyboard import caught_up

from support import RETRO, WEEK

CONFIRM = "\x19"  # ctrl+y, as a terminal sends it
_NAMED_KEYS = {"\n": "enter", CONFIRM: "ctrl+y"}
_paint = Compositor.render_update


def _has_frame_due(screen):
    is_stale = screen._layout_required or screen._scroll_required or screen._repaint_required
    return is_stale or screen._dirty_widgets or screen._callbacks


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def review(self):
        return self.app.review

    @property
    def session(self):
        return self.review.session

    async def press(self, *keys):
        """Send the keys in one burst, as a slow link delivers them."""
        for key in keys:
            named = len(key) > 1
            self.app.post_message(
                events.Key(
                    key if named else _character_to_key(key),
                    " " if key == "space" else None if named else key,
                )
            )
        await self._drain()

    async def type(self, text):
        await self.press(*(_NAMED_KEYS.get(character, character) for character in text))

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self._drain()

    async def _drain(self):
        async with asyncio.timeout(120):  # a guard against hanging
            await self._handled()
            await self.app.keys.drained()
            await self._workers_of("record")
            await self._drawn()

    async def _handled(self):
        """Wait until no widget has a message left. Pilot's pause would sleep and watch the CPU."""
        while True:
            pumps = [self.app, *self.app._registry]
            await asyncio.gather(*map(caught_up, pumps))
            if not self.app.is_running or not any(pump.message_queue_size for pump in pumps):
                return

    async def _drawn(self):
        """Lay out and paint what is due, without waiting for the screen's timer."""
        await self._handled()
        while self.app.is_running and _has_frame_due(self.app.screen):
            self.app.screen._on_timer_update()
            await self._handled()
        if self.app.is_running:
            _paint(self.app.screen._compositor, screen_stack=self.app._background_screens)

    async def _workers_of(self, group):
        for worker in [worker for worker in self.app.workers if worker.group == group]:
            with suppress(WorkerCancelled):
                await worker.wait()

    async def sync(self):
        """What the next tick after a pause in typing does."""
        if self.review:
            self.session.saving.edited_at -= 60
            await self.review.sync(now=True)
            self.review.redraw()
        await self._drain()

    async def proved(self):
        """Wait for the proofs that a key has started."""
        await self._workers_of("tests")
        await self._drain()

    async def sees(self):
        await self.sync()
        return self.screen

    @property
    def screen(self):
        strips = self.app.screen._compositor.render_strips()
        return "".join(strip.text.rstrip() + "\n" for strip in strips)

    async def click(self, text, times=1):
        """Click where a text is on the screen."""
        lines = (await self.sees()).split("\n")
        y = next(number for number, line in enumerate(lines) if text in line)
        await self.pilot.click(offset=(cell_len(lines[y].partition(text)[0]), y), times=times)
        await self._drain()


@asynccontextmanager
async def operator(project, week=WEEK, size=(160, 48), path=None, proves=False, paints_all=False):
    workspace = project.workspace
    session = ReviewSession(
        workspace, gather_facts(workspace), None if path else Week.parse(week), path
    )
    session.is_to_prove = proves
    # The driver paints once its keys have had their effects. The frames between can still change
    # where a field wraps, so a test that compares whole screens has them painted too.
    paint = _paint if paints_all else lambda *_, **__: None
    with patch.object(Compositor, "render_update", paint):
        async with RetroApp(session).run_test(size=size) as pilot:
            driver = Driver(pilot)
            await driver.sync()
            yield driver
    # A save under way outlives the app. Left waiting, it would go on in the midst of the next one.
    async with session.saving.lock:
        pass


class Terminal:
    def __init__(self, folder, *arguments, command=RETRO, size=(100, 30), **variables):
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.output = b""
        self.child = pexpect.spawn(
            str(command[0]),
            [*map(str, command[1:]), *arguments],
            cwd=folder,
            dimensions=size[::-1],
            env=os.environ | {"TERM": "xterm-256color", **variables},
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def screen(self):
        rows = (self._screen.buffer[y] for y in range(self._screen.lines))
        return "\n".join("".join(row[x].data for x in range(self._screen.columns)) for row in rows)

    def send(self, keys):
        self.child.send(keys.encode())

    def wait_until(self, condition):
        deadline = time.monotonic() + 60  # a guard against hanging, not a measure of speed
        while not condition():
            assert time.monotonic() < deadline, self.screen
            try:
                data = self.child.read_nonblocking(65536, timeout=0.05)
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                assert condition(), self.screen
                return
            self.output += data
            self._stream.feed(data)

    def wait_for(self, text):
        self.wait_until(lambda: text in self.screen)

    def exit_status(self):
        self.child.expect(pexpect.EOF, timeout=60)
        self.output += self.child.before
        self.child.close()
        return self.child.exitstatus
