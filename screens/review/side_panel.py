"""What stands beside or under the panes: the selected row in full, its form, and the findings."""

from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.message import Message
from textual.widgets import OptionList

from ...models.findings import Finding, tally
from ...models.paths import is_within
from ...week.check_report import finding_lines
from ..styling import LinesView, Paragraph, plain
from .detail import detail_lines
from .form_fields import FormField
from .item_form import ItemForm
from .layout import LayoutPlan
from .session import ReviewSession

# Every finding, as `retro check` prints it.


class FindingsList(OptionList):
    class Entered(Message):
        pass

    @dataclass
    class Chosen(Message):
        finding: Finding

    def __init__(self) -> None:
        super().__init__(id="findings")
        self.findings: tuple[Finding, ...] = ()
        self.border_title = "No findings"

    def show(self, findings: tuple[Finding, ...]) -> None:
        if findings == self.findings:
            return
        old, position = self.findings, self.highlighted or 0
        self.findings = findings
        self.border_title = plain(f"Findings · {tally(findings)}" if findings else "No findings")
        if len(old) == len(findings):  # as a rule, typing changes only a count in one of them
            for index, finding in enumerate(findings):
                if finding != old[index]:
                    self.replace_option_prompt_at_index(index, _prompt(finding))
            return
        self.set_options(map(_prompt, findings))
        self.highlighted = min(position, len(findings) - 1) if findings else None

    def on_focus(self) -> None:
        self.post_message(self.Entered())

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.post_message(self.Chosen(self.findings[event.option_index]))


def _prompt(finding: Finding) -> Paragraph:
    is_in_policy = is_within(finding.path, ("policy",))
    place = finding.place if is_in_policy else f"line {finding.line}"
    return Paragraph(finding_lines(finding, place))


class SidePanel(Vertical):
    class EditWanted(Message):
        pass

    def __init__(self, session: ReviewSession, on_edit: Callable[[bool], None]) -> None:
        super().__init__(id="side")
        self._session, self._on_edit = session, on_edit
        self.findings = FindingsList()
        self.form: ItemForm | None = None  # built on first use, to keep start-up short
        self._detail = LinesView()
        self._detail_box = VerticalScroll(self._detail, id="detail", can_focus=False)
        self._shown_key: object = None

    def compose(self) -> ComposeResult:
        yield from (self._detail_box, self.findings)

    def show(self, plan: LayoutPlan) -> None:
        session = self._session
        mode, row = session.cursor.mode, session.row
        self.styles.width = plan.side_width
        self.findings.display = plan.is_wide or mode == "findings"
        self._detail_box.display = mode == "browse" or (plan.is_wide and mode == "findings")
        if self.form:
            self.form.display = mode == "edit"
        box = self.form if self.form and mode == "edit" else self._detail_box
        title = plain(
            f"{session.requirements.label(row.place.medium)} · {row.title}" if row else ""
        )
        if box.border_title != title.markup:
            box.border_title = title
        if self.form and mode == "edit":
            self.form.show()
            return
        with_text = not plan.is_stacked  # there the pane has all the room, and shows it whole
        self._detail.show(detail_lines(session, row, with_text) if row else ())
        if row and row.key != self._shown_key:
            self._shown_key = row.key
            self._detail_box.scroll_home(animate=False)

    def show_findings(self) -> None:
        if self.findings.display:
            self.findings.show(self._session.shown_findings)

    async def open_form(self, form_field: FormField | None) -> None:
        if self.form is None:
            self.form = ItemForm(self._session, self._on_edit)
            await self.mount(self.form, before=self.findings)
        self.form.display = True
        self.form.open(form_field)

    def scroll_detail(self, pages: int) -> None:
        self._detail_box.scroll_relative(y=pages * self._detail_box.size.height, animate=False)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._detail and event.chain > 1:
            self.post_message(self.EditWanted())
