"""The one form that all panes share. Each key goes straight into the document."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.message import Message

from ...models.lines import Span
from ...reports.week_reading import finding_in_brief
from ..styling import LinesView
from ..widgets.fields import ChoiceField, TextField
from .detail import findings_of, yaml_comments
from .form_fields import FIELDS, MEASURES, PROBLEM_LINKS, REFERENCE, FormField, field_at
from .lookups import FieldLookup, MeasureLookup, ProblemLookup, ReferenceLookup
from .pane_rows import PaneRow
from .session import ReviewSession


class FormDone(Message):
    pass


class QuotaWanted(Message):
    pass


class FieldRow(HorizontalGroup):
    def __init__(self, field: FormField, on_edit: Callable[[str], None]) -> None:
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

    def __init__(self, session: ReviewSession, on_edit: Callable[[bool], None]) -> None:
        """`on_edit` is told at once whether the field is prose. A message would come too late."""
        super().__init__(id="form")
        self._session, self._on_edit = session, on_edit
        every_field = dict.fromkeys(field for fields in FIELDS.values() for field in fields)
        every_field = sorted(every_field, key=lambda field: field.is_about_data)
        self._rows = {field: FieldRow(field, partial(self._edited, field)) for field in every_field}
        self._lookups: dict[FormField, FieldLookup] = {
            field: MeasureLookup(session, partial(self._picked, field)) for field in MEASURES
        }
        self._lookups[REFERENCE] = ReferenceLookup(session, partial(self._picked, REFERENCE))
        for field in PROBLEM_LINKS:
            self._lookups[field] = ProblemLookup(session, field, partial(self._picked, field))
        self._offers_data = False
        self._hint = LinesView(id="hint")

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            for field, row in self._rows.items():
                yield row
                if field in self._lookups:
                    yield self._lookups[field]
        yield self._hint

    @property
    def _fields(self) -> tuple[FormField, ...]:
        fields = FIELDS[row.section] if (row := self._session.edited_row) else ()
        return tuple(field for field in fields if self._offers_data or not field.is_about_data)

    @property
    def _lookup(self) -> FieldLookup | None:
        """The look-up of the field that has the cursor."""
        return self._lookups.get(self.field) if self.field else None

    @property
    def field(self) -> FormField | None:
        """The field that has the cursor."""
        focused = self.screen.focused
        return next((field for field in self._fields if self._rows[field].input is focused), None)

    def open(self, field: FormField | None) -> None:
        row, measured = self._session.row, self._session.facts.measured
        # A project with no measures is spared their fields, unless the item has one filled.
        is_tied = any(
            candidate.is_about_data and candidate.text_in(row and row.node)
            for candidate in self._rows
        )
        self._offers_data = is_tied or bool(measured.definitions.names)
        for candidate, widgets in self._rows.items():
            widgets.display = candidate in self._fields
            if widgets.display:
                widgets.input.show(candidate.text_in(row and row.node))
        for candidate, lookup in self._lookups.items():
            lookup.display = candidate in self._fields
        self.focus_field(field if field and field in self._fields else self._fields[0])

    def focus_field(self, field: FormField) -> None:
        self.screen.set_focus(self._rows[field].input, scroll_visible=False)
        self._refresh_and_reveal()

    def _edited(self, field: FormField, text: str) -> None:
        if (row := self._session.edited_row) is None:
            return
        self._session.set_field(row, field, text)
        self._show_label(field, row, is_focused=True)
        self._on_edit(field.is_prose and field not in self._lookups)  # offers must follow each key

    def _show_label(self, field: FormField, row: PaneRow, is_focused: bool) -> None:
        widgets, requirements = self._rows[field], self._session.requirements
        count = field.count_span(widgets.input.text, requirements, row.place.medium)
        label: Span = (f"{field.name:<10}", "strong" if is_focused else "muted")
        widgets.label.show([[label, count]], layout=False)

    def show(self) -> None:
        """Bring counts, hints and any text that someone else changed up to date."""
        if (row := self._session.row) is None:
            return
        focused = self.field
        for field in self._fields:
            widgets = self._rows[field]
            if not field.shows(widgets.input.text, row.node):
                widgets.input.show(field.text_in(row.node), keep_cursor=True)
            self._show_label(field, row, field == focused)
            if lookup := self._lookups.get(field):
                lookup.show(row.place, widgets.input.text, field == focused)
        findings = findings_of(self._session, row)
        own = [finding for finding in findings if field_at(finding.path) == focused]
        comments = yaml_comments(row) if focused is self._fields[0] else []
        self._hint.show(comments or map(finding_in_brief, own[:1]), layout=False)

    def on_descendant_focus(self) -> None:
        self._refresh_and_reveal()

    def _refresh_and_reveal(self) -> None:
        if self.field:
            self.show()
        self.call_after_refresh(self._reveal)

    def _reveal(self) -> None:
        if self._lookup:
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
        if self._lookup and self._lookup.accept():
            return
        # The optional fields at the end are reached by Tab alone.
        rest = self._fields[self._fields.index(field) + 1 :] if field else ()
        if rest and not rest[0].is_optional:
            self.focus_field(rest[0])
        else:
            self.post_message(FormDone())

    def action_step(self, step: int) -> None:
        position = self._fields.index(self.field) if self.field else -1
        self.focus_field(self._fields[(position + step) % len(self._fields)])

    def action_arrow(self, step: int) -> None:
        widget = self.screen.focused
        if self._lookup and self._lookup.step(step):
            self._refresh_and_reveal()
        elif not (isinstance(widget, TextField) and widget.move_by_line(step)):
            self.action_step(step)

    def _picked(self, field: FormField, text: str | None) -> None:
        if text is None:
            self.post_message(QuotaWanted())
        else:
            self._edited(field, text)
            self.action_step(1)
