"""Asking for a reason that has a floor."""

from collections.abc import Callable, Iterable

from textual.widget import Widget

from ...gates.week.rules.supersede import reason_shortfall
from ...models.policy import Floor
from ...models.text import length
from ...reports.lines import Line
from ..widgets.lines_view import LinesView
from ..widgets.text_field import TextField
from .dialog import Dialog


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
        shortfall = reason_shortfall(reason, self._floor)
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
