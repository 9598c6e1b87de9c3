"""Read-only styled text."""

from collections.abc import Iterable

from textual.widgets import Static

from ...reports.lines import Line
from ..styling import Paragraph


class LinesView(Static):
    def __init__(self, lines: Iterable[Line] = (), id: str | None = None) -> None:
        self._lines = list(lines)
        super().__init__(Paragraph(self._lines), id=id)

    def show(self, lines: Iterable[Line], layout: bool = True) -> None:
        """Repaint only for a change. Pass `layout=False` where the height is fixed."""
        if (lines := list(lines)) != self._lines:
            self._lines = lines
            self.update(Paragraph(lines), layout=layout)
