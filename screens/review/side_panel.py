"""What stands beside or under the panes: the selected row in full, its form, and the findings."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.message import Message

from ..styling import plain
from ..widgets.lines_view import LinesView
from .detail import detail_lines
from .findings_list import FindingsList
from .form_fields import FormField
from .item_form import ItemForm
from .layout import LayoutPlan
from .session import ReviewSession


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
