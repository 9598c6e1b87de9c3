"""What the look-ups under the form's fields share: a list of offers, chosen with the arrows."""

from collections.abc import Callable, Sequence

from textual.containers import VerticalGroup
from textual.widgets import OptionList

from ...models.paths import ItemPath
from ...reports.lines import Line
from ..styling import styled

Offer = tuple[str | None, Line]  # what it puts into the field, and how it is shown


class FieldLookup(VerticalGroup):
    def __init__(self, on_pick: Callable[[str | None], None]) -> None:
        super().__init__()
        self._on_pick = on_pick
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._offers: Sequence[Offer] = ()
        self._typed: str | None = None

    def show(self, place: ItemPath, typed: str, is_open: bool) -> None:
        """`is_open`: the field has the cursor."""
        raise NotImplementedError

    def _offer(self, offers: Sequence[Offer], typed: str, suggests_first: bool) -> None:
        if (offers, typed) != (self._offers, self._typed):
            self._offers, self._typed = offers, typed
            self._list.set_options(styled(line) for _, line in offers)
            self._list.highlighted = 0 if offers and typed and suggests_first else None
        self._list.display = bool(offers)

    def step(self, step: int) -> bool:
        if self._offers:
            start = self._list.highlighted
            position = min(step, 0) if start is None else start + step
            self._list.highlighted = position % len(self._offers)
        return bool(self._offers)

    def accept(self) -> bool:
        """Take the highlighted offer, and say whether there was one."""
        if self._list.highlighted is None or not self._offers:
            return False
        self._on_pick(self._offers[self._list.highlighted][0])
        return True

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.accept()
