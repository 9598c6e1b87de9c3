"""The home screen: it draws the session, and turns keys and its widgets' messages into commands."""

import asyncio

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Container

from ..styling import LinesView, Paragraph
from .actions import ACTION_ON_KEY, footer_keys, run_action
from .commands.item_editing import ask_for_quota, close_form
from .commands.navigation import go_to_finding, go_to_pane, go_to_row
from .commands.other_writers import ConflictAsker
from .commands.reading import open_reader
from .form_fields import FormField
from .item_form import FormDone, QuotaWanted
from .pane import Pane, PaneGrid, RowList
from .reader import Reader
from .session import Mode, ReviewSession
from .session_screen import SessionScreen
from .side_panel import FindingsList, SidePanel
from .status_lines import alarms, briefing_lines, status_line

TICK_SECONDS = 0.2


class ReviewScreen(SessionScreen):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = ""

    def __init__(self, session: ReviewSession) -> None:
        super().__init__(session)
        self.panes, self.side = PaneGrid(session), SidePanel(session, self._field_edited)
        self._status, self._banner = LinesView(id="status"), LinesView(id="banner")
        self._body, self._reader = Container(self.panes, self.side, id="body"), Reader(session)
        self._conflicts = ConflictAsker(self)
        self._drawn: object = None

    def compose(self) -> ComposeResult:
        self.redraw()  # before anything is mounted, so that styles are worked out only once
        yield from (self._status, self._banner)
        yield from (self._body, self._reader, self.key_bar)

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
        self.call_after_refresh(self.side.show_findings)
        while True:
            await asyncio.sleep(TICK_SECONDS)
            await self.sync()

    async def sync(self, now: bool = False) -> None:
        await super().sync(now)
        session = self.session
        state = session.reading, session.watch.news, session.draft.is_dirty, list(alarms(session))
        if not self.panes.fits_the_policy:
            if self.is_active and session.cursor.mode != "edit":
                self.post_message(self.Replaced(session))
        elif state != self._drawn:
            self._drawn = state
            self.redraw()
        self.side.show_findings()
        self._conflicts.ask_next()

    def redraw(self) -> None:
        """All but the list of findings, which follows on the next tick."""
        session, (width, height) = self.session, self.app.size
        is_reading = session.cursor.mode == "read"
        banner = list(alarms(session))
        if not is_reading:
            banner += briefing_lines(session, self.briefing_rows)
        self._banner.display = bool(banner)
        self._banner.show(banner)
        self._status.show([status_line(session, width - 2)], layout=False)
        self.key_bar.show(footer_keys(session))
        self._body.display, self._reader.display = not is_reading, is_reading
        if is_reading:
            self._reader.show()
            return
        plan = self.panes.show(width, height - 2 - Paragraph(banner).get_height({}, width - 2))
        self.set_class(plan.is_wide, "-wide")
        self.set_class(plan.is_boxed, "-boxed")
        self.side.show(plan)

    @property
    def reader(self) -> Reader:
        return self._reader

    def set_mode(self, mode: Mode) -> None:
        super().set_mode(mode)
        self.side.show_findings()
        if mode != "edit":
            self.set_focus(self.side.findings if mode == "findings" else None)

    async def open_form(self, form_field: FormField | None = None) -> None:
        if self.session.row:
            await self.side.open_form(form_field)
            self.set_mode("edit")

    @property
    def focused_field(self) -> FormField | None:
        return self.side.form and self.side.form.field

    def scroll_detail(self, pages: int) -> None:
        self.side.scroll_detail(pages)

    async def on_key(self, event: events.Key) -> None:
        # Not Textual bindings: it would copy and filter all of them for every character typed.
        mode = self.session.cursor.mode
        if name := ACTION_ON_KEY.get((mode, event.key)):
            event.stop()
            await run_action(self, name)
        elif mode in ("browse", "findings") and (medium := self.panes.medium_on_key(event.key)):
            go_to_pane(self, medium)

    @on(RowList.Clicked)
    async def _row_clicked(self, event: RowList.Clicked) -> None:
        go_to_row(self, event.row)
        if event.is_double:
            await run_action(self, "edit")

    @on(Pane.Clicked)
    def _pane_clicked(self, event: Pane.Clicked) -> None:
        go_to_pane(self, event.medium)

    @on(SidePanel.EditWanted)
    async def _detail_clicked(self) -> None:
        await run_action(self, "edit")

    @on(FindingsList.Entered)
    def _findings_entered(self) -> None:
        if self.session.cursor.mode != "findings":
            close_form(self, "findings")

    @on(FindingsList.Chosen)
    async def _finding_chosen(self, event: FindingsList.Chosen) -> None:
        await go_to_finding(self, event.finding)

    def _field_edited(self, is_prose: bool) -> None:
        """A key of prose changes its pane's counters. The whole week is checked on the tick."""
        medium = self.session.cursor.medium
        if is_prose:
            self.panes.by_medium[medium].show_counters(self.session.counters_while_typing(medium))
        else:
            self.redraw()

    @on(Reader.Moved)
    def _reader_moved(self) -> None:
        self.redraw()

    @on(FormDone)
    def _form_done(self) -> None:
        close_form(self)

    @on(QuotaWanted)
    def _quota_wanted(self) -> None:
        ask_for_quota(self)
