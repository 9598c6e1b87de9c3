"""The review screen: it draws a session and holds the cursor. What keys do is in `actions`."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from textual import events, getters
from textual.app import App, ComposeResult
from textual.containers import Container, Grid, Vertical, VerticalScroll
from textual.screen import Screen
from textual.widgets import OptionList

from ...models.errors import RetroError, explain
from ...models.findings import Location
from ...reports.lines import Tone
from ..paint import paint_now
from ..text import Paragraph, plain
from ..widgets.key_bar import KeyBar
from ..widgets.lines_view import LinesView
from . import editing, moving, two_writers
from .actions import ACTION_ON_KEY, ACTIONS, footer_keys
from .detail import detail_lines
from .fields import Field
from .findings_list import FindingsList
from .layout import Plan, plan_layout
from .outline import Row, outline
from .pane import Pane
from .row_list import RowList
from .session import Session
from .status import Briefing, alarms, status_line

if TYPE_CHECKING:
    from .form import ItemForm

Mode = Literal["browse", "edit", "findings"]
Answer = TypeVar("Answer")

TICK_SECONDS = 0.2
AFTER_ECHO_SECONDS = 0.02


class ReviewScreen(Screen[None]):
    app = getters.app[App[object]](App)
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = ""

    def __init__(self, session: Session, is_opening: bool = False) -> None:
        super().__init__()
        self.session, self.briefing = session, Briefing(session, is_opening)
        self._labels = session.standard.labels
        self.panes = [
            Pane(number, *medium) for number, medium in enumerate(self._labels.items(), 1)
        ]
        self._pane_on_key = {str(number): pane for number, pane in enumerate(self.panes, 1)}
        self.pane = self.panes[0]
        self.mode: Mode = "browse"
        self.is_zoomed = self.only_findings = False
        self.form: ItemForm | None = None  # built on first use, to keep start-up short
        self.findings = FindingsList()
        self._detail = LinesView()
        self.detail_box = VerticalScroll(self._detail, id="detail", can_focus=False)
        self._status, self._banner = LinesView(id="status"), LinesView(id="banner")
        self._grid, self._side = (
            Grid(*self.panes, id="panes"),
            Vertical(self.detail_box, self.findings, id="side"),
        )
        self._keys = KeyBar(self.app.simulate_key)
        self._plan: tuple[Plan, Mode, Pane] | None = None
        self._drawn: object = None
        self._is_redraw_due = False

    def compose(self) -> ComposeResult:
        self.redraw()  # before anything is mounted, so that styles are worked out only once
        yield from (self._status, self._banner)
        yield Container(self._grid, self._side, id="body")
        yield self._keys

    def on_mount(self) -> None:
        self.session.on_taken_in = self.redraw
        if not self.session.draft.is_loaded:
            self.set_mode("findings")
        self.run_worker(self._keep_in_step, group="sync")

    def on_resize(self) -> None:
        self.redraw()

    async def _keep_in_step(self) -> None:
        self.call_after_refresh(self._show_findings)
        while True:
            await asyncio.sleep(TICK_SECONDS)
            await self.sync()

    async def sync(self, now: bool = False) -> None:
        session = self.session
        await asyncio.shield(session.sync(now))
        if session.news:
            self.say(session.news.pop())
        if list(session.standard.labels.items()) != list(self._labels.items()):
            if self.is_active and self.mode != "edit":
                self.replace_with(session)
        elif self._drawn != (
            drawn := (session.report, session.draft.is_dirty, list(alarms(session)))
        ):
            self._drawn = drawn
            self.redraw()
        self._show_findings()
        two_writers.offer_conflict(self)

    @property
    def row(self) -> Row | None:
        return self.pane.list.current

    @property
    def live_row(self) -> Row | None:
        """The cursor's row in the document as it is now, which may be ahead of the drawing."""
        return self.row and self.row.within(self.session.document)

    @property
    def banner_actions(self) -> int:
        return max(1, (self.app.size.height - 20) // 4)

    def rows_of(self, medium: str) -> list[Row]:
        return outline(self.session, medium) if self.session.draft.is_loaded else []

    def redraw(self) -> None:
        """Bring all but the findings list up to date; that follows on the next tick."""
        session, width = self.session, self.app.size.width
        self._is_redraw_due = False
        banner = [*alarms(session), *self.briefing.lines(self.banner_actions)]
        self._banner.display = bool(banner)
        self._banner.show(banner)
        plan = self._arrange(Paragraph(banner).get_height({}, width - 2))
        for pane in self.panes:
            rows = self.rows_of(pane.medium)
            if self.only_findings:
                keep = self.row and (self.row.medium, self.row.key)
                rows = [row for row in rows if row.severity or (row.medium, row.key) == keep]
            pane.list.show(rows, pane is self.pane)
            pane.show_counts(session.report, plan.pane_width)
        modes = "zoom " * self.is_zoomed + "filter " * self.only_findings
        self._status.show([status_line(session, width - 2, modes)], layout=False)
        self._keys.show(footer_keys(self))
        self._show_row()

    def echo(self) -> None:
        """Answer a keystroke: the counts go out with the character, and the rest a frame later."""
        self.pane.show_counters(self.session.counters(self.pane.medium))
        if self.form:
            self.form.show_counts()
        if not self._is_redraw_due:
            self._is_redraw_due = True
            for widget in filter(None, (self.pane.counters, self.focused)):
                paint_now(widget)
            self.set_timer(AFTER_ECHO_SECONDS, self.redraw)

    def _show_row(self) -> None:
        row, box = self.row, self.form if self.mode == "edit" and self.form else self.detail_box
        title = plain(f"{self._labels[row.medium]} · {row.title}" if row else "")
        if box.border_title != title.markup:
            box.border_title = title
        if row and self.form and box is self.form:
            self.form.show(row)
        else:
            self._detail.show(detail_lines(self.session, row) if row else ())

    def _show_findings(self) -> None:
        if self.findings.display:
            self.findings.show(self.session.shown_findings)

    def _arrange(self, banner_height: int) -> Plan:
        width, height = self.app.size
        active, needs_room = self.panes.index(self.pane), self.mode != "browse"
        room = height - 2 - banner_height
        plan = plan_layout(width, room, len(self.panes), active, needs_room, self.is_zoomed)
        if self._plan == (plan, self.mode, self.pane):
            return plan
        self._plan = plan, self.mode, self.pane
        self.set_class(plan.is_wide, "-wide")
        self.set_class(plan.is_boxed, "-boxed")
        grid = self._grid.styles
        grid.grid_size_columns, grid.grid_rows = plan.columns, plan.row_heights
        grid.height = sum(plan.row_heights)
        self._side.styles.width = plan.side_width
        for pane in self.panes:
            pane.display = pane is self.pane or not self.is_zoomed
            pane.set_class(pane is self.pane, "-active")
        self.findings.display = plan.is_wide or self.mode == "findings"
        self.detail_box.display = self.mode == "browse" or (
            plan.is_wide and self.mode == "findings"
        )
        if self.form:
            self.form.display = self.mode == "edit"
        return plan

    def select(self, path: Location) -> bool:
        """Put the cursor on the row at a path, and say whether there is one."""
        pane = next((pane for pane in self.panes if path[:2] == ("media", pane.medium)), None)
        rows = self.rows_of(pane.medium) if pane else []
        row = next((row for row in rows if row.path == path), None)
        if pane is None or row is None:
            return False
        self.pane = pane
        pane.list.show(rows, is_active=True, cursor=row)
        if row.item:
            self.session.progress.see(row.medium, row.item)
        self.detail_box.scroll_home(animate=False)
        self.redraw()
        return True

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self.session.held = self.row.key[1] if self.row and mode == "edit" else None
        self.redraw()
        self._show_findings()
        if mode != "edit":
            self.set_focus(self.findings if mode == "findings" else None)

    async def open_form(self, field: Field | None = None) -> None:
        if self.form is None:
            from .form import ItemForm

            self.form = ItemForm(self.session, partial(editing.set_field, self))
            await self._side.mount(self.form, before=self.findings)
        if self.row:
            self.form.display = True
            self.form.open(self.row, field)
            self.set_mode("edit")

    def replace_with(self, session: Session) -> None:
        cast("Any", self.app).switch_screen(ReviewScreen(session))

    def say(self, text: str, tone: Tone = "") -> None:
        self._keys.flash(text, tone)

    def ask(
        self,
        dialog: Screen[Answer | None],
        then: Callable[[Answer], object],
        otherwise: Answer | None = None,
    ) -> None:
        """Show a dialog and act on its answer. Backing out answers `otherwise`, if there is one."""

        async def answered(answer: Answer | None) -> None:
            if (given := otherwise if answer is None else answer) is not None:
                await self.attempt(lambda: then(given))

        self.app.push_screen(dialog, answered)

    async def attempt(self, work: Callable[[], object | Awaitable[object]]) -> None:
        try:
            if inspect.isawaitable(result := work()):
                await result
        except (RetroError, OSError) as error:
            self.say(explain(error), "bad")

    async def on_key(self, event: events.Key) -> None:
        # Not Textual bindings: it would copy and filter all of them for every character typed.
        name = ACTION_ON_KEY.get(event.key)
        if name and self.mode in ACTIONS[name].modes:
            event.stop()
            await self.do(name)
        elif self.mode != "edit" and event.key in self._pane_on_key:
            moving.to_pane(self, self._pane_on_key[event.key])

    async def do(self, name: str) -> None:
        action = ACTIONS[name]
        self._keys.end_flash()
        if reason := action.blocked(self):
            self.say(f"{action.title}: {reason}.", "warn")
        else:
            await self.attempt(lambda: action.run(self))

    async def on_row_list_clicked(self, event: RowList.Clicked) -> None:
        moving.to_row(self, event.row)
        if event.is_double:
            await self.do("edit")

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        moving.to_pane(self, next(pane for pane in self.panes if pane.medium == event.medium))

    async def on_click(self, event: events.Click) -> None:
        if event.widget is self._detail and event.chain > 1:
            await self.do("edit")

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self.focused is self.findings and self.mode != "findings":
            editing.close_form(self, "findings")

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        await moving.to_field_of(self, self.findings.findings[event.option_index])

    def on_item_form_done(self) -> None:
        editing.close_form(self)

    def on_item_form_quota_wanted(self) -> None:
        editing.declare_quota(self)
