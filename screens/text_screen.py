"""A screen of text to read and scroll."""

from collections.abc import Iterable

from textual import getters
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.screen import Screen

from ..models.lines import Line
from .styling import LinesView, plain
from .widgets.key_bar import KeyBar


class TextScreen(Screen[None]):
    app = getters.app[App[object]](App)
    CSS_PATH = "text_screen.tcss"
    BINDINGS = [Binding("escape,q", "dismiss")]

    def __init__(self, title: str, lines: Iterable[Line]) -> None:
        super().__init__()
        self._title, self._lines = title, lines

    def compose(self) -> ComposeResult:
        with VerticalScroll() as reader:
            reader.border_title = plain(self._title)
            yield LinesView(self._lines)
        keys = KeyBar(self.app.simulate_key)
        keys.show([("pagedown", "scroll"), ("escape", "back")])
        yield keys
