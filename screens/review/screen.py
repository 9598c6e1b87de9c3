"""The home screen: it draws the session, and turns keys and its widgets' messages into commands."""

import asyncio

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Container

from ..styling import LinesView, Paragraph
from .actions import ACTION_ON_KEY, footer_keys, run_action
from .commands.item_editing import ask_for_quota, close_form, finish_form
from .commands.navigation import go_to_finding, go_to_pane, go_to_row
from .commands.other_writers import ConflictAsker
from .commands.reading import open_reader
from .commands.recording import prove_on_opening
from .item_form import FormDone, QuotaWanted
from .pane import Pane, RowList
from .reader import Reader
from .session import ReviewSession
from .session_screen import SessionScreen
from .side_panel import FindingsList, SidePanel
from .status_lines import banner, status_line

TICK_SECONDS = 0.2
_WIDE_FROM = 140  # columns; then the side panel stands beside the panes, and not under them


class ReviewScreen(SessionScreen):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = ""

    def __init__(self, session: ReviewSession) -> None:
        super().__init__(session)
        self._status, self._banner = LinesView(id="status"), LinesView(id="banner")
        self._body = Container(self.panes, self.side, id="body")
        self._conflicts = ConflictAsker(self)
        self._drawn: object = None

    def compose(self) -> ComposeResult:
        self.redraw()  # before anything is mounted, so that styles are worked out only once
        yield from (self._status, self._banner, self._body, self.reader, self.key_bar)

    def on_mount(self) -> None:
        self.session.on_taken_in = self.redraw
        if not self.session.draft.is_loaded:
            self.set_mode("findings")
        elif self.session.cursor.mode == "read":
            open_reader(self)
        self.run_worker(self._keep_in_step, group="sync")

    def on_resize(self) -> None:
        self.redraw()

    async def _keep_in_step(self) -> None:
        self.call_after_refresh(self.side.catch_up)
        while True:
            await asyncio.sleep(TICK_SECONDS)
            await self.sync()
            prove_on_opening(self)

    async def sync(self, now: bool = False) -> None:
        await super().sync(now)
        if not self.is_running:
            return
        session = self.session
        state = session.reading, session.draft.is_dirty, session.proving
        if not self.panes.fits_the_policy:
            if self.is_active and session.cursor.mode != "edit":
                self.post_message(self.Replaced(session))
        elif (state, banner(session)) != self._drawn:
            self._drawn = state, banner(session)
            self.redraw()
        self.side.catch_up()
        self._conflicts.ask_next()

    def redraw(self) -> None:
        """Draw all but the brief and the list of findings, which follow on the next tick."""
        if not self.is_running:  # a tick can end while the screen's widgets are being removed
            return
        session, (width, height) = self.session, self.app.size
        is_reading, lines = session.cursor.mode == "read", banner(session)
        self._banner.display = bool(lines)
        self._banner.show(lines)
        self._status.show([status_line(session, width - 2)], layout=False)
        self._body.display, self.reader.display = not is_reading, is_reading
        if is_reading:
            self.reader.show()
        else:
            is_wide = width >= _WIDE_FROM
            side_width = min(90, width * 3 // 8) if is_wide else 0
            self.set_class(is_wide, "-wide")
            self.side.styles.width = side_width or width
            room = height - 2 - Paragraph(lines).get_height({}, width - 2)
            self.panes.show(width - side_width - is_wide, room, is_wide)
            self.side.show(is_wide)
        self.key_bar.show(footer_keys(session))

    async def on_key(self, event: events.Key) -> None:
        # Not Textual bindings: it would copy and filter all of them for every character typed.
        mode = self.session.cursor.mode
        if name := ACTION_ON_KEY.get((mode, event.key)):
            event.stop()
            await run_action(self, name, event.key)
        elif mode in ("browse", "findings") and (medium := self.panes.medium_on_key(event.key)):
            go_to_pane(self, medium)

    @on(RowList.Clicked)
    async def _row_clicked(self, event: RowList.Clicked) -> None:
        go_to_row(self, event.row)
        if event.is_double:
            await run_action(self, "open")

    @on(Pane.Clicked)
    def _pane_clicked(self, event: Pane.Clicked) -> None:
        go_to_pane(self, event.medium)

    @on(SidePanel.Wanted)
    async def _side_clicked(self, event: SidePanel.Wanted) -> None:
        await run_action(self, event.action)

    @on(FindingsList.Entered)
    def _findings_entered(self) -> None:
        if self.session.cursor.mode != "findings":
            close_form(self, "findings")

    @on(FindingsList.Chosen)
    async def _finding_chosen(self, event: FindingsList.Chosen) -> None:
        await self.attempt(lambda: go_to_finding(self, event.finding))

    @on(Reader.Moved)
    def _reader_moved(self) -> None:
        self.redraw()

    @on(FormDone)
    def _form_done(self) -> None:
        finish_form(self)

    @on(QuotaWanted)
    def _quota_wanted(self) -> None:
        ask_for_quota(self)
