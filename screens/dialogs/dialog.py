"""What every dialog shares, and the two that take no typing."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button

from ...reports.lines import Line
from ..styling import plain
from ..widgets.lines_view import LinesView

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None]):
    """Escape answers None. Enter in a field presses the first button."""

    CSS_PATH = Path(__file__).with_suffix(".tcss")
    AUTO_FOCUS = "TextField, Button"
    BINDINGS = [
        Binding("escape", "back_out"),
        Binding("enter", "confirm"),
        Binding("left", "app.focus_previous"),
        Binding("right", "app.focus_next"),
        Binding("up", "scroll_text(-1)"),
        Binding("down", "scroll_text(1)"),
        Binding("pageup", "scroll_text(-10)", priority=True),
        Binding("pagedown", "scroll_text(10)", priority=True),
    ]

    def __init__(
        self, title: str, lines: Iterable[Line] = (), buttons: Mapping[str, str] | None = None
    ) -> None:
        super().__init__()
        self._title, self._lines = title, list(lines)
        self._text = VerticalScroll(LinesView(self._lines), id="text", can_focus=False)
        self.buttons = [
            Button(plain(label), name=name, compact=True) for name, label in (buttons or {}).items()
        ]

    def fields(self) -> Iterable[Widget]:
        return ()

    def pressed(self, name: str) -> None:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = plain(self._title)
            box.border_subtitle = "esc backs out"
            if self._lines:
                yield self._text
            yield from self.fields()
            if self.buttons:
                yield HorizontalGroup(*self.buttons, id="buttons")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if self.is_active and event.button.name:
            self.pressed(event.button.name)

    def action_confirm(self) -> None:
        if self.buttons:
            self.buttons[0].press()

    def action_back_out(self) -> None:
        self.dismiss(None)

    def action_scroll_text(self, lines: int) -> None:
        self._text.scroll_relative(y=lines, animate=False)


class Question(Dialog[str]):
    """Answers with the name of the button that was pressed."""

    def pressed(self, name: str) -> None:
        self.dismiss(name)


_MOST_LINES = 10


class ProgressDialog(Dialog[bool]):
    """It has no button, so a key that was typed ahead cancels nothing."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self._view = LinesView()
        self._shown: list[Line] = []

    def fields(self) -> Iterable[Widget]:
        return [self._view]

    def show(self, heading: Line, line: Line | None = None) -> None:
        """The heading, over the latest lines."""
        self._shown += filter(None, [line])
        self._view.show([heading, *self._shown[-_MOST_LINES:]])
