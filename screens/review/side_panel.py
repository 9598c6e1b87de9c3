"""What stands beside or under the panes: the brief, the chosen row or its form, the findings."""

from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.message import Message
from textual.widgets import OptionList

from ...models.findings import Finding, tally
from ...models.paths import SUMMARY
from ...reports.outline import Section, section_lines
from ...week.answers import OwnerDecision
from ..keyed_screen import KeyedList
from ..styling import LinesView, Paragraph, plain
from .detail import brief_in_the_app, detail_lines, finding_line
from .form_fields import FormField
from .item_form import ItemForm
from .session import ReviewSession


class FindingsList(KeyedList):
    class Entered(Message):
        pass

    @dataclass
    class Chosen(Message):
        finding: Finding

    def __init__(self, session: ReviewSession) -> None:
        super().__init__(id="findings")
        self._session = session
        self.findings: tuple[Finding, ...] = ()
        self.border_title = "No findings"

    def show(self) -> None:
        findings, position = self._session.shown_findings, self.highlighted or 0
        if findings == self.findings:
            return
        self.findings = findings
        self.border_title = plain(tally(findings) if findings else "No findings")
        self.set_options(Paragraph([finding_line(self._session, found)]) for found in findings)
        self.highlighted = min(position, len(findings) - 1) if findings else None

    def on_focus(self) -> None:
        self.post_message(self.Entered())

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.post_message(self.Chosen(self.findings[event.option_index]))


def _for_a_column(brief: list[Section]) -> list[Section]:
    """Give each decision one line and put the summaries last, so the worries stay in sight."""
    went, decide, worry = brief
    summaries = [entry for entry in went.entries if entry.place and entry.place.section == SUMMARY]
    questions = [
        entry._replace(notes=()) if isinstance(entry.subject, OwnerDecision) else entry
        for entry in decide.entries
    ]
    return [
        went._replace(entries=[entry for entry in went.entries if entry not in summaries]),
        decide._replace(entries=questions),
        worry,
        Section("In the agent's words", summaries),
    ]


class SidePanel(Vertical):
    @dataclass
    class Wanted(Message):
        """A click asks for the action of this name."""

        action: str

    def __init__(self, session: ReviewSession, on_edit: Callable[[bool], None]) -> None:
        super().__init__(id="side")
        self._session, self._on_edit = session, on_edit
        self.findings = FindingsList(session)
        self.form: ItemForm | None = None  # built on first use, to keep start-up short
        self._detail, self._brief = LinesView(), LinesView()
        self._detail_box = VerticalScroll(self._detail, id="detail", can_focus=False)
        self._brief_box = VerticalScroll(self._brief, id="brief", can_focus=False)
        self._brief_box.border_title = "The brief"
        self._shown_key: object = None
        self._briefed: object = None  # the reading that the brief was made from

    def compose(self) -> ComposeResult:
        yield from (self._detail_box, self.findings, self._brief_box)

    def show(self, is_wide: bool) -> None:
        """Follow the mode. On a wide screen the brief or the findings fill the rest."""
        session = self._session
        mode, row = session.cursor.mode, session.row
        is_chosen = session.cursor.has_moved or not is_wide
        self._detail_box.display = is_chosen and mode == "browse"
        self._brief_box.display = is_wide and mode == "browse"
        self.findings.display = mode == "findings" or (is_wide and mode == "edit")
        if self.form:
            self.form.display = mode == "edit"
        box = self.form if self.form and mode == "edit" else self._detail_box
        title = plain(session.reading.title_of(row.place) if row and session.reading else "")
        if box.border_title != title.markup:
            box.border_title = title
        if self.form and mode == "edit":
            self.form.show()
        elif row and self._detail_box.display:
            self._detail.show(detail_lines(session, row, with_text=is_wide))
            if row.key != self._shown_key:
                self._shown_key = row.key
                self._detail_box.scroll_home(animate=False)

    def catch_up(self) -> None:
        """Fill in the findings and the brief, which are too slow to draw after each key."""
        if self.findings.display:
            self.findings.show()
        reading = self._session.reading
        if self._brief_box.display and reading and reading is not self._briefed:
            self._briefed = reading
            brief = brief_in_the_app(reading)
            self._brief.show(section_lines(brief and _for_a_column(brief)))

    async def open_form(self, form_field: FormField | None) -> None:
        if self.form is None:
            self.form = ItemForm(self._session, self._on_edit)
            await self.mount(self.form, before=self.findings)
        self.form.display = True
        self.form.open(form_field)

    def scroll_text(self, pages: int) -> None:
        box = self._detail_box if self._detail_box.max_scroll_y else self._brief_box
        box.scroll_relative(y=pages * box.size.height, animate=False)

    def on_click(self, event: events.Click) -> None:
        if event.screen_offset in self._brief_box.region:
            self.post_message(self.Wanted("brief"))
        elif event.screen_offset in self._detail_box.region and event.chain > 1:
            self.post_message(self.Wanted("open"))
