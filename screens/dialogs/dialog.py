"""What every dialog shares, and the plain ones: a choice, progress, some words, a small form."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button

from ...ledgers.workspace import UnsentText
from ...models.errors import RetroError, explain
from ...models.lines import BLANK, Line, line_of
from ...models.policy import Floor
from ...models.text import length, visible
from ..styling import LinesView, plain
from ..widgets.fields import TextField

Result = TypeVar("Result")

CONFIRM_KEY = "ctrl+y"  # not ctrl+s, which opens a dialog and is often pressed twice
_BAR_CELLS = 30


class Dialog(ModalScreen[Result | None]):
    """Escape answers None, and enter presses the first button.

    Where that button writes or deletes something, only `CONFIRM_KEY` presses it, or choosing it
    with tab or the mouse. Text that was meant for somewhere else can open a dialog, and ends in
    enter.
    """

    is_binding = False  # whether its first button writes or deletes something

    CSS_PATH = Path(__file__).with_suffix(".tcss")
    AUTO_FOCUS = "TextField, Button"
    BINDINGS = [
        Binding("escape", "back_out"),
        Binding("enter", "go_on"),
        Binding(CONFIRM_KEY, "confirm", priority=True),
        Binding("left", "app.focus_previous"),
        Binding("right", "app.focus_next"),
        Binding("up,k", "scroll_text(-1)"),
        Binding("down,j", "scroll_text(1)"),
        Binding("pageup", "scroll_text(-10)", priority=True),
        Binding("pagedown", "scroll_text(10)", priority=True),
    ]

    def __init__(
        self, title: str, lines: Iterable[Line] = (), buttons: Mapping[str, str] | None = None
    ) -> None:
        super().__init__()
        self._title, self._lines = title, list(lines)
        self._text = VerticalScroll(LinesView(self._lines), id="text", can_focus=False)
        self.complaint = LinesView([BLANK])  # for a dialog to put among its fields
        self.buttons = [
            Button(plain(label), name=name, compact=True) for name, label in (buttons or {}).items()
        ]

    def fields(self) -> Iterable[Widget]:
        return ()

    def pressed(self, name: str) -> None:
        raise NotImplementedError

    def complain(self, error: Exception) -> None:
        self.complaint.show([line_of(f"✗ {explain(error)}", "bad")])
        self.complaint.call_after_refresh(self.complaint.scroll_visible, animate=False)

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = plain(self._title)
            box.border_subtitle = self._keys_in_words
            if self._lines:
                yield self._text
            yield from self.fields()
            if self.buttons:
                yield HorizontalGroup(*self.buttons, id="buttons")

    @property
    def _keys_in_words(self) -> str:
        return f"{CONFIRM_KEY} confirms · esc backs out" if self.is_binding else "esc backs out"

    def on_key(self, event: events.Key) -> None:
        """Text takes the focus off a button, so that the enter at its end does not press that."""
        if event.character and event.character.isprintable() and self.focused in self.buttons:
            self.set_focus(None)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if self.is_active and event.button.name:
            self.pressed(event.button.name)

    def action_go_on(self) -> None:
        if self.is_binding:
            reminder = plain(f"Not done yet: {self._keys_in_words}", "warn").stylize("bold")
            self.query_one("#dialog").border_subtitle = reminder
        else:
            self.action_confirm()

    def action_confirm(self) -> None:
        if self.buttons:
            self.buttons[0].press()

    def action_back_out(self) -> None:
        self.dismiss(None)

    def action_scroll_text(self, lines: int) -> None:
        self._text.scroll_relative(y=lines, animate=False)


class ChoiceDialog(Dialog[str]):
    """Answers with the name of the button that was pressed. `cancel` is no answer."""

    def pressed(self, name: str) -> None:
        self.dismiss(None if name == "cancel" else name)


class ConfirmDialog(ChoiceDialog):
    """Asks before something is written or deleted. No button starts with the focus."""

    AUTO_FOCUS = ""
    is_binding = True

    def __init__(
        self, title: str, lines: Iterable[Line], verb: str, others: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(title, lines, {"confirm": verb, **(others or {}), "cancel": "Cancel"})


class ProgressDialog(Dialog[bool]):
    """It has no button, so a key that was typed ahead cancels nothing."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self._bar = LinesView([line_of("Starting…", "muted")])

    def fields(self) -> Iterable[Widget]:
        return [self._bar]

    def show(self, done: int, total: int) -> None:
        filled = _BAR_CELLS * done // max(total, 1)
        bar: Line = [("━" * filled, "accent"), ("─" * (_BAR_CELLS - filled), "muted")]
        self._bar.show([[*bar, (f"  {done} of {total} done", "")]])


# Dialogs in which something is typed.


class WordsDialog(Dialog[str]):
    """Answers with the words for the agent. Those that were `sent` before can be withdrawn."""

    is_binding = True

    def __init__(
        self,
        title: str,
        lines: Iterable[Line],
        hint: str,
        verb: str,
        unsent: UnsentText,
        sent: str = "",
        is_optional: bool = False,
    ) -> None:
        withdraw = {"withdraw": "Withdraw"} if sent else {}
        super().__init__(title, lines, {"send": verb, **withdraw, "cancel": "Cancel"})
        self._unsent, self._is_optional, self.is_withdrawn = unsent, is_optional, False
        self._hint = LinesView([line_of(hint, "muted")])
        self._field = TextField(self._edited, sent or unsent.text)
        self.buttons[0].disabled = not (is_optional or visible(self._field.text))

    def fields(self) -> Iterable[Widget]:
        return self._hint, self._field

    def _edited(self, text: str) -> None:
        self._unsent.keep(text)
        self.buttons[0].disabled = not (self._is_optional or visible(text))

    def pressed(self, name: str) -> None:
        self.is_withdrawn = name == "withdraw"
        self.dismiss({"send": self._field.text.strip(), "withdraw": ""}.get(name))


class ReasonDialog(WordsDialog):
    """Its button waits until the words are a reason."""

    def __init__(
        self, title: str, lines: Iterable[Line], verb: str, floor: Floor, unsent: UnsentText
    ) -> None:
        super().__init__(title, lines, "", verb, unsent)
        self._floor = floor

    def on_mount(self) -> None:
        self._edited(self._field.text)

    def _edited(self, text: str) -> None:
        super()._edited(text)
        shortfall, floor = self._floor.why_not_a_reason(text), self._floor
        count = f"reason {length(text)}/{floor.min}"
        self.buttons[0].disabled = shortfall is not None
        if shortfall is None:
            self._hint.show([line_of(f"✓ {count}", "good")])
        else:
            hint = floor.why if length(text) < floor.min else shortfall
            self._hint.show([[(f"✗ {count}", "bad"), (f"  {hint}", "muted")]])


class FormDialog(Dialog[Result]):
    """Stays open, with all that was typed, until `submit` takes the texts without complaint."""

    BINDINGS = [
        Binding("down", "app.focus_next", priority=True),
        Binding("up", "app.focus_previous", priority=True),
    ]

    def __init__(
        self,
        title: str,
        verb: str,
        fields: Mapping[str, str],
        submit: Callable[[list[str]], Result],
        marks: Mapping[str, str] | None = None,
        is_binding: bool = True,
    ) -> None:
        """`marks` are complaints beside fields. The cursor starts at the first of those."""
        super().__init__(title, (), {"submit": verb, "cancel": "Cancel"})
        self._submit, self._marks, self.is_binding = submit, marks or {}, is_binding
        self._fields = {label: TextField(text=text) for label, text in fields.items()}

    def fields(self) -> Iterable[Widget]:
        for label, field in self._fields.items():
            mark = [LinesView([line_of(self._marks.get(label, ""), "bad")])] if self._marks else []
            yield HorizontalGroup(LinesView([line_of(label)]), field, *mark)
        yield self.complaint

    def on_mount(self) -> None:
        marked = (field for label, field in self._fields.items() if label in self._marks)
        self.set_focus(next(marked, None))

    def action_go_on(self) -> None:
        """Go on to the next field if that is empty."""
        pairs = pairwise(self._fields.values())
        following = next((after for field, after in pairs if field is self.focused), None)
        if following and not following.text:
            self.set_focus(following)
        else:
            super().action_go_on()

    def pressed(self, name: str) -> None:
        try:
            texts = [field.text.strip() for field in self._fields.values()]
            self.dismiss(self._submit(texts) if name == "submit" else None)
        except (ValueError, RetroError, OSError) as error:
            self.complain(error)
