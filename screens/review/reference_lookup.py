"""The look-up under the reference field."""

from collections.abc import Callable

from textual.app import ComposeResult

from ...gates.week.reference_search import ReferenceMatch, search_references
from ...mechanisms.kinds import is_declared_here
from ...models.draft import Try
from ...models.paths import ItemPath
from ...reports.code_lines import code_lines
from ...reports.evidence_report import match_mark
from ...reports.lines import line_of, spaced
from ...reports.week_reading import lookup_span
from ..widgets.lines_view import LinesView
from .field_lookup import FieldLookup, Offer
from .session import ReviewSession

_MOST_SHOWN = 50


class ReferenceLookup(FieldLookup):
    """The verdict on what is typed and, while the field has the cursor, what else exists."""

    def __init__(self, session: ReviewSession, on_pick: Callable[[str | None], None]) -> None:
        """`on_pick` hears None for the offer to declare a quota."""
        super().__init__(on_pick)
        self._session = session
        self._verdict, self._preview = LinesView(), LinesView(id="preview")

    def compose(self) -> ComposeResult:
        yield from (self._verdict, self._list, self._preview)

    def show(self, place: ItemPath, typed: str, is_open: bool) -> None:
        if (validation := self._session.report.validation) is None:
            return
        lookup, typed = validation.lookups.get(place), typed.strip()
        kind = validation.tries.get(place, Try()).mechanization.kind
        message = lookup.message if lookup and is_open else ""
        self._verdict.show([[lookup_span(lookup), *spaced((message, "muted"))]])
        offers: list[Offer] = []
        found: list[ReferenceMatch] = []
        if is_open and kind:
            claimed = validation.claimed_gains(but=place)
            found = search_references(validation.facts, claimed, kind, typed)
            offers += map(_offer_of, found[:_MOST_SHOWN])
            if is_declared_here(kind):
                offers.append((None, line_of("+ Declare a quota…", "accent")))
        # A reference that stands is never swapped for another by a mere Enter.
        is_exact = bool(found) and found[0].reference == typed
        is_file = any(match.mechanism.source == typed for match in found)
        stands = is_file or (lookup and lookup.is_accepted)
        self._offer(offers, typed, suggests_first=is_exact or not stands)

        shown, chosen = validation.mechanism_of(place), self._list.highlighted
        if chosen is not None and offers and offers[chosen][0]:
            shown = found[chosen].mechanism
        self._preview.display = bool(is_open and shown)
        self._preview.show(code_lines(shown.source, shown.text) if is_open and shown else ())


def _offer_of(match: ReferenceMatch) -> Offer:
    return match.reference, [match_mark(match), (match.reference, "")]
