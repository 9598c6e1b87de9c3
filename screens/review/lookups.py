"""The look-ups under the form's fields: references, measures and Problems."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.widgets import OptionList

from ...measures.report import measure_offers
from ...mechanisms.audit.code_report import code_lines
from ...mechanisms.kinds import is_declared_here
from ...models.draft import Try
from ...models.lines import Line, labelled, line_of, spaced
from ...models.paths import ItemPath
from ...models.text import one_line
from ...reports.week_reading import lookup_span
from ...week.look_up import ReferenceMatch, match_mark, search_references
from ..styling import LinesView, styled
from .form_fields import FormField
from .session import ReviewSession

Suggestion = tuple[str | None, Line]  # what it puts into the field, and how it is shown

_MOST_SHOWN = 50


class FieldLookup(VerticalGroup):
    def __init__(self, on_pick: Callable[[str | None], None]) -> None:
        super().__init__()
        self._on_pick = on_pick
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._suggestions: Sequence[Suggestion] = ()
        self._typed: str | None = None

    def compose(self) -> ComposeResult:
        yield self._list

    def show(self, place: ItemPath, typed: str, has_cursor: bool) -> None:
        """Follow what is typed. Suggestions are shown only while the field has the cursor."""
        raise NotImplementedError

    def _suggest(self, suggestions: Sequence[Suggestion], typed: str, suggests_first: bool) -> None:
        if (suggestions, typed) != (self._suggestions, self._typed):
            self._suggestions, self._typed = suggestions, typed
            self._list.set_options(styled(line) for _, line in suggestions)
            self._list.highlighted = 0 if suggestions and typed and suggests_first else None
        self._list.display = bool(suggestions)

    def step(self, step: int) -> bool:
        if self._suggestions:
            start = self._list.highlighted
            position = min(step, 0) if start is None else start + step
            self._list.highlighted = position % len(self._suggestions)
        return bool(self._suggestions)

    def accept(self) -> bool:
        """Take the highlighted suggestion, and say whether there was one."""
        if self._list.highlighted is None or not self._suggestions:
            return False
        self._on_pick(self._suggestions[self._list.highlighted][0])
        return True

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.accept()


class MeasureLookup(FieldLookup):
    """While the field has the cursor, the measures that match it, each with its figure."""

    def __init__(self, session: ReviewSession, on_pick: Callable[[str | None], None]) -> None:
        super().__init__(on_pick)
        self._session = session

    def show(self, place: ItemPath, typed: str, has_cursor: bool) -> None:
        validation = self._session.report.validation
        suggestions = []
        if has_cursor and validation and validation.week:
            suggestions = measure_offers(validation.data.measured, validation.week, typed)
        # A name that stands is never swapped for another by a mere Enter.
        suggestions.sort(key=lambda offer: offer[0] != typed)
        self._suggest(suggestions, typed, suggests_first=True)


class ProblemLookup(FieldLookup):
    """While the field has the cursor, the Problems that hold what is being typed."""

    def __init__(
        self, session: ReviewSession, field: FormField, on_pick: Callable[[str | None], None]
    ) -> None:
        super().__init__(on_pick)
        self._session, self._field = session, field

    def show(self, place: ItemPath, typed: str, has_cursor: bool) -> None:
        validation, entry = self._session.report.validation, self._field.last_entry(typed)
        suggestions: list[Suggestion] = []
        if has_cursor and validation and validation.problem_links:
            for found in validation.problem_links.offers(place, entry)[:_MOST_SHOWN]:
                text = one_line(found.text)
                suggestions.append(
                    (self._field.completed(typed, text), labelled(f"{found.week} ", text))
                )
        self._suggest(suggestions, entry, suggests_first=True)


class ReferenceLookup(FieldLookup):
    """The verdict on what is typed and, while the field has the cursor, what else exists."""

    def __init__(self, session: ReviewSession, on_pick: Callable[[str | None], None]) -> None:
        """`on_pick` is given None when the operator chooses to declare a quota."""
        super().__init__(on_pick)
        self._session = session
        self._verdict, self._preview = LinesView(), LinesView(id="preview")

    def compose(self) -> ComposeResult:
        yield from (self._verdict, self._list, self._preview)

    def show(self, place: ItemPath, typed: str, has_cursor: bool) -> None:
        if (validation := self._session.report.validation) is None:
            return
        lookup, typed = validation.lookups.get(place), typed.strip()
        kind = validation.tries.get(place, Try()).mechanization.kind
        message = lookup.message if lookup and has_cursor else ""
        self._verdict.show([[lookup_span(lookup), *spaced((message, "muted"))]])
        suggestions: list[Suggestion] = []
        found: list[ReferenceMatch] = []
        if has_cursor and kind:
            claimed = validation.claimed_pieces(but=place)
            found = search_references(validation.facts, claimed, kind, typed)
            suggestions += map(_suggestion_for, found[:_MOST_SHOWN])
            if is_declared_here(kind):
                suggestions.append((None, line_of("+ Declare a quota…", "accent")))
        # A reference that stands is never swapped for another by a mere Enter.
        is_exact = bool(found) and found[0].reference == typed
        is_file = any(match.mechanism.source == typed for match in found)
        stands = is_file or (lookup and lookup.is_accepted)
        self._suggest(suggestions, typed, suggests_first=is_exact or not stands)

        shown, chosen = validation.mechanism_of(place), self._list.highlighted
        if chosen is not None and suggestions and suggestions[chosen][0]:
            shown = found[chosen].mechanism
        self._preview.display = bool(has_cursor and shown)
        self._preview.show(code_lines(shown.source, shown.text) if has_cursor and shown else ())


def _suggestion_for(match: ReferenceMatch) -> Suggestion:
    return match.reference, [match_mark(match), (match.reference, "")]
