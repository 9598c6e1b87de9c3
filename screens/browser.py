"""A list with the selected entry's text beside or under it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from textual import getters
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.screen import Screen
from textual.widgets import OptionList

from ..models.lines import Line, line_of
from .styling import LinesView, styled
from .widgets.key_bar import KeyBar

Listed = TypeVar("Listed")
Picked = TypeVar("Picked")


class Browser(Screen[Picked | None], Generic[Listed, Picked]):
    app = getters.app[App[object]](App)
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    AUTO_FOCUS = "OptionList"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]
    BINDINGS = [
        Binding("escape,q", "back"),
        Binding("pagedown,space", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
    ]
    KEYS: ClassVar[Sequence[tuple[str, str]]] = ()
    WHEN_EMPTY = ""

    def __init__(self) -> None:
        super().__init__()
        self._entries: Sequence[Listed] = ()
        self._list, self._text = OptionList(id="entries"), LinesView()
        self._reader = VerticalScroll(self._text, id="reader")
        self.keys = KeyBar(self.app.simulate_key)

    def line(self, entry: Listed) -> Line:
        raise NotImplementedError

    def reading(self, entry: Listed) -> Iterable[Line]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self.keys.show([*self.KEYS, ("pagedown", "scroll"), ("escape", "back")])
        yield Container(self._list, self._reader, id="browser")
        yield self.keys

    def show(self, title: Line, entries: Sequence[Listed], position: int | None = None) -> None:
        """Fill the list. The cursor stays where it was, unless a position is given."""
        position = (self._list.highlighted or 0) if position is None else position
        self._entries, self._list.border_title = entries, styled(title)
        self._list.set_options(styled(self.line(entry)) for entry in entries)
        self._list.highlighted = min(position, len(entries) - 1) if entries else None
        self._read()

    @property
    def selected(self) -> Listed | None:
        return None if self._list.highlighted is None else self._entries[self._list.highlighted]

    def _read(self) -> None:
        entry = self.selected
        self._text.show(
            [line_of(self.WHEN_EMPTY, "muted")] if entry is None else self.reading(entry)
        )
        self._reader.scroll_home(animate=False)

    def on_option_list_option_highlighted(self) -> None:
        self._read()

    def on_option_list_option_selected(self) -> None:
        self.set_focus(self._reader)

    def on_key(self) -> None:
        self.keys.end_flash()

    def action_page(self, direction: int) -> None:
        self._reader.scroll_relative(y=direction * (self._reader.size.height - 2), animate=False)

    def action_back(self) -> None:
        if self.focused is self._reader:
            self.set_focus(self._list)
        else:
            self.dismiss(None)
