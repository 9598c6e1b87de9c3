"""The two plain screens: a text, and a list with the chosen entry's text beside or under it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.widgets.option_list import Option

from ..models.lines import Line
from .keyed_screen import DOWN, FIRST, LAST, PAGE_BACK, PAGE_ON, UP, KeyedList, KeyedScreen, Result
from .styling import LinesView, styled


class Offer(NamedTuple):
    """What a key does to an entry."""

    word: str
    run: Callable[[], object]


class BrowserEntry(NamedTuple):
    line: Line
    text: Callable[[], Iterable[Line]] | None = None  # None: it is a heading
    offers: Mapping[str, Offer] = {}  # by key
    subject: object = None  # by which the cursor finds it again


class Page(VerticalScroll):
    BINDINGS = [
        Binding(DOWN, "scroll_down"),
        Binding(UP, "scroll_up"),
        Binding(FIRST, "scroll_home"),
        Binding(LAST, "scroll_end"),
    ]


class TextScreen(KeyedScreen[Result]):
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    BINDINGS = [
        Binding("escape,q", "back"),
        Binding(PAGE_ON, "page(1)", priority=True),
        Binding(PAGE_BACK, "page(-1)", priority=True),
    ]

    def __init__(self, title: str, lines: Iterable[Line] = ()) -> None:
        super().__init__()
        self._title, self._text = LinesView([[(title, "strong")]], id="title"), LinesView(lines)
        self._page = Page(self._text)
        self.key_bar.show([("space", "page on"), ("escape", "back")])

    def compose(self) -> ComposeResult:
        yield from (self._title, self._page, self.key_bar)

    def action_page(self, direction: int) -> None:
        self._page.scroll_relative(y=direction * (self._page.size.height - 2), animate=False)

    def action_back(self) -> None:
        self.dismiss(None)


class Browser(TextScreen[Result]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self._heading = title
        self._entries: Sequence[BrowserEntry] = ()
        self._list = KeyedList(compact=True)
        self._page.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self._title, Container(self._list, self._page), self.key_bar)

    def show(self, entries: Sequence[BrowserEntry], about: Line = (), at: object = None) -> None:
        """Fill the list. The cursor goes to the subject `at`, or else stays on its own."""
        at = at or (self._chosen and self._chosen.subject)
        self._entries = entries
        self._title.show([[(self._heading, "strong"), ("  ", ""), *about]])
        self._list.set_options(
            Option(styled(entry.line), disabled=entry.text is None) for entry in entries
        )
        choosable = [index for index, entry in enumerate(entries) if entry.text]
        same = (index for index in choosable if at and entries[index].subject == at)
        self._list.highlighted = next(same, min(choosable, default=None))
        self.on_option_list_option_highlighted()

    @property
    def _chosen(self) -> BrowserEntry | None:
        return None if self._list.highlighted is None else self._entries[self._list.highlighted]

    def on_option_list_option_highlighted(self) -> None:
        if (entry := self._chosen) and entry.text:
            self._text.show(entry.text())
            self._page.scroll_home(animate=False)
            keys = [(key, offer.word) for key, offer in entry.offers.items()]
            self.key_bar.show([*keys, ("space", "page on"), ("escape", "back")])

    async def on_option_list_option_selected(self) -> None:
        await self._take_offer("enter")

    async def on_key(self, event: events.Key) -> None:
        self.key_bar.end_flash()
        if event.key != "enter":  # which the list reports, as it does a click
            await self._take_offer(event.key)

    async def _take_offer(self, key: str) -> None:
        if offer := self._chosen and self._chosen.offers.get(key):
            await self.attempt(offer.run)
