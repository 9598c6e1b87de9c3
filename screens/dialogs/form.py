"""A few labelled fields, and something to do with them."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise

from textual.widget import Widget

from ...models.errors import RetroError, explain
from ...reports.lines import Line, line_of
from ..widgets.lines_view import LinesView
from ..widgets.text_field import TextField
from .dialog import Answer, Dialog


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
