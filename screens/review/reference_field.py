"""The look-up under the reference field."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import OptionList

from ...gates.week.choices import Choice, choices
from ...mechanisms.kinds import is_declared_here
from ...models.findings import Location
from ...reports.evidence import choice_mark
from ...reports.lines import Line
from ..text import plain, styled
from ..widgets.lines_view import LinesView
from .evidence import cited_at, code_lines, lookup_at, try_at, verdict
from .session import Session

_MOST_SHOWN = 50


class ReferenceLookup(VerticalGroup):
    """The verdict on what is typed and, while the field has the cursor, what else exists."""

    def __init__(self, session: Session, on_pick: Callable[[Choice | None], None]) -> None:
        """`on_pick` hears None for the offer to declare a quota."""
        super().__init__()
        self._session, self._on_pick = session, on_pick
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
        found: list[Choice] = []
        if is_open and kind and session.report.case:
            found = choices(session.facts, session.report.case.claimed_gains(but=path), kind, typed)
            offers += found[:_MOST_SHOWN]
            offers += [None] if is_declared_here(kind) else []
        if (offers, typed) != (self._offers, self._typed):
            self._offers, self._typed = offers, typed
            self._list.set_options(map(_label, offers))
            # A reference that stands is never swapped for another by a mere Enter.
            is_exact = bool(found) and found[0].reference == typed
            is_file = any(choice.mechanism.source == typed for choice in found)
            stands = is_file or (lookup and lookup.is_accepted)
            self._list.highlighted = 0 if offers and typed and (is_exact or not stands) else None
        self._list.display = bool(offers)
        shown = self._highlighted.mechanism if self._highlighted else cited_at(session, path)
        self._preview.display = bool(is_open and shown)
        self._preview.show(code_lines(shown) if is_open and shown else ())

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


def _label(choice: Choice | None) -> Content:
    if choice is None:
        return plain("+ Declare a quota…", "accent")
    return styled([choice_mark(choice), (choice.reference, "")])
