"""A dialog that follows some work, and closes when that ends."""

from collections.abc import Iterable

from textual.widget import Widget

from ...reports.lines import Line
from ..widgets.lines_view import LinesView
from .dialog import Dialog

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
