"""The look-up under the reference field."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.widgets import OptionList

from ...gates.week.choices import Choice, choices
from ...models.findings import Location
from ...reports.lines import Line
from ..text import plain, styled
from ..widgets.lines_view import LinesView
from .evidence import Previews, cited_at, lookup_at, try_at, verdict
from .session import Session

_MOST_SHOWN = 50


class ReferenceLookup(VerticalGroup):
    """The verdict on what is typed and, while the field has the cursor, what else exists."""

    def __init__(
        self, session: Session, previews: Previews, on_pick: Callable[[Choice | None], None]
    ) -> None:
        """`on_pick` hears None for the offer to declare a quota."""
        super().__init__()
        self._session, self._previews, self._on_pick = session, previews, on_pick
        self._verdict, self._preview = LinesView(), LinesView(id="preview")
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._offers: list[Choice | None] = []
        self._typed: object = None

    def compose(self) -> ComposeResult:
        yield from (self._verdict, self._list, self._preview)

    def show(self, path: Location, is_open: bool) -> None:
        session, lookup, item = (
            self._session,
            lookup_at(self._session, path),
            try_at(self._session, path),
        )
        line: Line = [
            verdict(lookup),
            (f"  {lookup.message}" if lookup and is_open else "", "muted"),
        ]
        self._verdict.show([line])
        kind, typed = (
            (item.mechanization.kind, item.mechanization.reference) if item else (None, "")
        )
        offers: list[Choice | None] = []
        if is_open and kind:
            offers += choices(session.facts, kind, typed)[:_MOST_SHOWN]
            offers += [None] if kind == "quota" else []
        if (offers, typed) != (self._offers, self._typed):
            self._offers, self._typed = offers, typed
            labels = (
                styled([(one.reference, ""), (" · built this week" * one.is_built, "good")])
                if one
                else plain("+ Declare a quota…", "accent")
                for one in offers
            )
            self._list.set_options(labels)
            # A reference that stands is never swapped for another by a mere Enter.
            stands = (
                lookup and lookup.evidence and not (offers and offers[0] == cited_at(session, path))
            )
            self._list.highlighted = 0 if offers and typed and not stands else None
        self._list.display = bool(offers)
        shown = self._highlighted or cited_at(session, path)
        self._preview.display = bool(is_open and shown)
        self._preview.show(self._previews.lines(shown) if is_open and shown else ())

    @property
    def _highlighted(self) -> Choice | None:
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
