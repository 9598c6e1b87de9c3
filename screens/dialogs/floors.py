"""Asking for one week's lowered floors."""

from collections.abc import Iterable

from textual.containers import HorizontalGroup
from textual.widget import Widget
from textual.widgets import Label

from ..widgets.text_field import TextField
from .dialog import Dialog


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
