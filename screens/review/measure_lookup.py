"""The look-up under a field that names a measure."""

from collections.abc import Callable

from textual.app import ComposeResult

from ...models.paths import ItemPath
from ...reports.measure_report import measure_offers
from .field_lookup import FieldLookup
from .session import ReviewSession


class MeasureLookup(FieldLookup):
    """While the field has the cursor, the measures that match it, each with its figure."""

    def __init__(self, session: ReviewSession, on_pick: Callable[[str | None], None]) -> None:
        super().__init__(on_pick)
        self._session = session

    def compose(self) -> ComposeResult:
        yield self._list

    def show(self, place: ItemPath, typed: str, is_open: bool) -> None:
        validation = self._session.report.validation
        offers = []
        if is_open and validation and validation.week:
            offers = measure_offers(validation.data.measured, validation.week, typed)
        # A name that stands is never swapped for another by a mere Enter.
        offers.sort(key=lambda offer: offer[0] != typed)
        self._offer(offers, typed, suggests_first=True)
