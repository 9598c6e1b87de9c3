"""The one form that all panes share. Each key goes straight into the document."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.message import Message

from ...gates.week.choices import Choice
from ...reports.lines import Span
from ..widgets.choice_field import ChoiceField
from ..widgets.lines_view import LinesView
from ..widgets.text_field import TextField
from .detail import brief, comments_of, findings_of
from .fields import FIELDS, REFERENCE, Field, field_at
from .outline import Row
from .reference_field import ReferenceLookup
from .session import Session


class FieldRow(HorizontalGroup):
    def __init__(self, field: Field, on_edit: Callable[[str], None]) -> None:
        super().__init__()
        self.label = LinesView()
        self.input = ChoiceField(field.choices, on_edit) if field.choices else TextField(on_edit)

    def compose(self) -> ComposeResult:
        yield from (self.label, self.input)


class ItemForm(Vertical):
    BINDINGS = [
        Binding("enter", "confirm"),
        Binding("tab", "step(1)"),
        Binding("shift+tab", "step(-1)"),
        Binding("down", "arrow(1)", priority=True),
        Binding("up", "arrow(-1)", priority=True),
    ]

    class Done(Message):
        pass

    class QuotaWanted(Message):
        pass

    def __init__(self, session: Session, on_edit: Callable[[Field, str], None]) -> None:
        super().__init__(id="form")
        self._session, self._on_edit = session, on_edit
        every_field = dict.fromkeys(field for fields in FIELDS.values() for field in fields)
        self._rows = {field: FieldRow(field, partial(on_edit, field)) for field in every_field}
        self._lookup = ReferenceLookup(session, self._picked)
        self._hint = LinesView(id="hint")
        self._row: Row | None = None

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            for field, row in self._rows.items():
                yield row
                if field is REFERENCE:
                    yield self._lookup
        yield self._hint

    @property
    def _fields(self) -> tuple[Field, ...]:
        return FIELDS[self._row.section] if self._row else ()

    @property
    def field(self) -> Field | None:
        """The field that has the cursor."""
        focused = self.screen.focused
        return next((field for field in self._fields if self._rows[field].input is focused), None)

    def open(self, row: Row, field: Field | None) -> None:
        self._row = row
        for each, widgets in self._rows.items():
            widgets.display = each in self._fields
            if widgets.display:
                widgets.input.show(each.text_in(row.node))
        self._lookup.display = REFERENCE in self._fields
        self.focus_field(field or self._fields[0])

    def focus_field(self, field: Field) -> None:
        self.screen.set_focus(self._rows[field].input, scroll_visible=False)
        self._refresh_and_reveal()

    def show(self, row: Row) -> None:
        """Bring counts, hints and any text that someone else changed up to date."""
        self._row, focused = row, self.field
        for field in self._fields:
            widgets = self._rows[field]
            if not field.shows(widgets.input.text, row.node):
                widgets.input.show(field.text_in(row.node), keep_cursor=True)
        self.show_counts()
        if REFERENCE in self._fields:
            self._lookup.show(row.path, focused is REFERENCE)
        findings = [one for one in findings_of(self._session, row) if field_at(one.path) is focused]
        comments = comments_of(row) if focused is self._fields[0] else []
        self._hint.show(comments or map(brief, findings[:1]), layout=False)

    def show_counts(self) -> None:
        focused, standard = self.field, self._session.standard
        for field in self._fields:
            widgets = self._rows[field]
            count = field.count(widgets.input.text, standard, self._row and self._row.medium)
            label: Span = (f"{field.label:<10}", "strong" if field is focused else "muted")
            widgets.label.show([[label, count]], layout=False)

    def on_descendant_focus(self) -> None:
        self._refresh_and_reveal()

    def _refresh_and_reveal(self) -> None:
        self._catch_up()
        self.call_after_refresh(self._reveal)

    def _catch_up(self) -> None:
        """The drawing follows a keystroke by a frame, and the next key may come sooner."""
        if self.field and self._row and (row := self._row.within(self._session.document)):
            self.show(row)

    def _reveal(self) -> None:
        if self.field is REFERENCE:
            self._lookup.scroll_visible(animate=False, immediate=True)
        if self.field:
            self._rows[self.field].scroll_visible(animate=False, immediate=True)

    def on_text_area_changed(self) -> None:
        row = self._rows[self.field] if self.field else None
        if (
            row
            and isinstance(row.input, TextField)
            and row.input.virtual_size.height != row.size.height
        ):
            self.call_after_refresh(self._reveal)  # the field has grown by a line

    def action_confirm(self) -> None:
        field = self.field
        self._catch_up()
        if field is REFERENCE and self._lookup.accept():
            return
        # The optional lists at the end are reached by Tab alone.
        rest = self._fields[self._fields.index(field) + 1 :] if field else ()
        if rest and not rest[0].is_list:
            self.focus_field(rest[0])
        else:
            self.post_message(self.Done())

    def action_step(self, step: int) -> None:
        position = self._fields.index(self.field) if self.field else -1
        self.focus_field(self._fields[(position + step) % len(self._fields)])

    def action_arrow(self, step: int) -> None:
        widget = self.screen.focused
        self._catch_up()
        if self.field is REFERENCE and self._lookup.step(step):
            self._refresh_and_reveal()
        elif not (isinstance(widget, TextField) and widget.move_by_line(step)):
            self.action_step(step)

    def _picked(self, choice: Choice | None) -> None:
        if choice is None:
            self.post_message(self.QuotaWanted())
        else:
            self._on_edit(REFERENCE, choice.reference)
            self._catch_up()
            self.action_step(1)
