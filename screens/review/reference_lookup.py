"""The look-up under the reference field."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import OptionList

from ...gates.week.reference_search import ReferenceMatch, search_references
from ...mechanisms.kinds import is_declared_here
from ...models.draft import Try
from ...models.paths import ItemPath
from ...reports.code_lines import code_lines
from ...reports.evidence_report import match_mark
from ...reports.lines import spaced
from ...reports.week_reading import lookup_span
from ..styling import plain, styled
from ..widgets.lines_view import LinesView
from .session import ReviewSession

_MOST_SHOWN = 50


class ReferenceLookup(VerticalGroup):
    """The verdict on what is typed and, while the field has the cursor, what else exists."""

    def __init__(
        self, session: ReviewSession, on_pick: Callable[[ReferenceMatch | None], None]
    ) -> None:
        """`on_pick` hears None for the offer to declare a quota."""
        super().__init__()
        self._session, self._on_pick = session, on_pick
        self._verdict, self._preview = LinesView(), LinesView(id="preview")
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._offers: list[ReferenceMatch | None] = []
        self._typed: object = None

    def compose(self) -> ComposeResult:
        yield from (self._verdict, self._list, self._preview)

    def show(self, place: ItemPath, is_open: bool) -> None:
        if (validation := self._session.report.validation) is None:
            return
        lookup = validation.lookups.get(place)
        cited = validation.tries.get(place, Try()).mechanization
        kind, typed = cited.kind, cited.reference
        message = lookup.message if lookup and is_open else ""
        self._verdict.show([[lookup_span(lookup), *spaced((message, "muted"))]])
        offers: list[ReferenceMatch | None] = []
        found: list[ReferenceMatch] = []
        if is_open and kind:
            claimed = validation.claimed_gains(but=place)
            found = search_references(validation.facts, claimed, kind, typed)
            offers += found[:_MOST_SHOWN]
            offers += [None] if is_declared_here(kind) else []
        if (offers, typed) != (self._offers, self._typed):
            self._offers, self._typed = offers, typed
            self._list.set_options(map(_label, offers))
            # A reference that stands is never swapped for another by a mere Enter.
            is_exact = bool(found) and found[0].reference == typed
            is_file = any(match.mechanism.source == typed for match in found)
            stands = is_file or (lookup and lookup.is_accepted)
            self._list.highlighted = 0 if offers and typed and (is_exact or not stands) else None
        self._list.display = bool(offers)
        shown = self._highlighted.mechanism if self._highlighted else validation.mechanism_of(place)
        self._preview.display = bool(is_open and shown)
        self._preview.show(code_lines(shown.source, shown.text) if is_open and shown else ())

    @property
    def _highlighted(self) -> ReferenceMatch | None:
        return None if self._list.highlighted is None else self._offers[self._list.highlighted]

    def step(self, step: int) -> bool:
        if self._offers:
            start = self._list.highlighted
            self._list.highlighted = (min(step, 0) if start is None else start + step) % len(
                self._offers
            )
        return bool(self._offers)

    def accept(self) -> bool:
        """Take the highlighted offer, and say whether there was one."""
        if self._list.highlighted is None or not self._offers:
            return False
        self._on_pick(self._highlighted)
        return True

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.accept()


def _label(match: ReferenceMatch | None) -> Content:
    if match is None:
        return plain("+ Declare a quota…", "accent")
    return styled([match_mark(match), (match.reference, "")])
