"""Writing a comment for the agent."""

from collections.abc import Callable, Iterable

from textual.widget import Widget

from ...models.text import visible
from ...reports.lines import Line
from ..widgets.text_field import TextField
from .dialog import Dialog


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
