"""What every dialog shares, and the plain ones: a choice, a comment, a reason, floors, a quota."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Label

from ...models.errors import RetroError, explain
from ...models.lines import Line, line_of
from ...models.policy import Floor
from ...models.text import length, visible
from ..styling import LinesView, plain
from ..widgets.fields import TextField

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


# Dialogs in which something is typed: a comment, a reason, floors, or a small form.


class CommentDialog(Dialog[str]):
    """Answers with the comment, or with no text to withdraw it."""

    def __init__(
        self, lines: Iterable[Line], text: str, can_withdraw: bool, keep: Callable[[str], None]
    ) -> None:
        withdraw = {"withdraw": "Withdraw"} if can_withdraw else {}
        super().__init__(
            "Comment for the agent", lines, {"send": "Send", **withdraw, "cancel": "Cancel"}
        )
        self._keep = keep
        self._field = TextField(self._edited, text)
        self.buttons[0].disabled = not visible(text)

    def fields(self) -> Iterable[Widget]:
        return (self._field,)

    def _edited(self, text: str) -> None:
        self._keep(text)
        self.buttons[0].disabled = not visible(text)

    def pressed(self, name: str) -> None:
        self.dismiss({"send": self._field.text.strip(), "withdraw": ""}.get(name))


class ReasonDialog(Dialog[str]):
    def __init__(
        self,
        title: str,
        lines: Iterable[Line],
        verb: str,
        floor: Floor,
        reason: str,
        keep: Callable[[str], None],
    ) -> None:
        """`keep` hears each edit, so that the reason outlives a refusal or a change of mind."""
        super().__init__(title, lines, {"confirm": verb, "cancel": "Cancel"})
        self._floor, self._keep = floor, keep
        self._field, self._count = TextField(self._edited, reason), LinesView()

    def fields(self) -> Iterable[Widget]:
        return self._field, self._count

    def on_mount(self) -> None:
        self._recount(self._field.text)

    def _edited(self, reason: str) -> None:
        self._keep(reason)
        self._recount(reason)

    def _recount(self, reason: str) -> None:
        shortfall = self._floor.why_not_a_reason(reason)
        count = f"reason {length(reason)}/{self._floor.min}"
        self.buttons[0].disabled = shortfall is not None
        hint = self._floor.why if length(reason) < self._floor.min else shortfall
        line: Line = (
            [(f"✗ {count}", "bad"), (f"  {hint}", "muted")]
            if shortfall
            else [(f"✓ {count}", "good")]
        )
        self._count.show([line])

    def pressed(self, name: str) -> None:
        self.dismiss(self._field.text if name == "confirm" else None)


class FloorsDialog(Dialog[dict[str, int]]):
    def __init__(self, title: str, floors: dict[str, int]) -> None:
        super().__init__(title, (), {"next": "Give the reason", "cancel": "Cancel"})
        self._fields = {name: TextField(self._edited, str(least)) for name, least in floors.items()}

    def fields(self) -> Iterable[Widget]:
        return (
            HorizontalGroup(Label(f"{name:<12}"), field) for name, field in self._fields.items()
        )

    def _edited(self, _: str) -> None:
        typed = (field.text.strip() for field in self._fields.values())
        self.buttons[0].disabled = not all(text.isdecimal() and len(text) < 6 for text in typed)

    def pressed(self, name: str) -> None:
        if name == "next":
            self.dismiss({floor: int(field.text) for floor, field in self._fields.items()})
        else:
            self.dismiss(None)


class FormDialog(Dialog[Answer]):
    """Stays open, with all that was typed, until `submit` takes the texts without complaint."""

    def __init__(
        self,
        title: str,
        lines: Iterable[Line],
        verb: str,
        fields: Mapping[str, str],
        submit: Callable[[list[str]], Answer],
    ) -> None:
        super().__init__(title, lines, {"submit": verb, "cancel": "Cancel"})
        self._submit = submit
        self._fields = {label: TextField(text=text) for label, text in fields.items()}
        self._complaint = LinesView([[]])

    def fields(self) -> Iterable[Widget]:
        for label, field in self._fields.items():
            yield from (LinesView([line_of(label)]), field)
        yield self._complaint

    def action_confirm(self) -> None:
        """Go on to the next field if that is empty."""
        fields = list(self._fields.values())
        following = dict(pairwise(fields))
        waiting = next((after for field, after in following.items() if field is self.focused), None)
        if waiting and not waiting.text:
            self.set_focus(waiting)
        else:
            super().action_confirm()

    def pressed(self, name: str) -> None:
        try:
            texts = [field.text.strip() for field in self._fields.values()]
            self.dismiss(self._submit(texts) if name == "submit" else None)
        except (ValueError, RetroError, OSError) as error:
            self._complaint.show([line_of(f"✗ {explain(error)}", "bad")])
