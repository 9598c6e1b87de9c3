"""Declaring a quota."""

from collections.abc import Iterable

from textual.widget import Widget
from textual.widgets import Label

from ...gates.week.quotas import declare_quota
from ...ledgers.workspace import Workspace
from ...models.errors import RetroError, explain
from ...models.week import Week
from ..widgets.lines_view import LinesView
from ..widgets.text_field import TextField
from .dialog import Dialog


class QuotaDialog(Dialog[Week]):
    """Stays open, with all that was typed, until the quota is in the ledger."""

    def __init__(self, workspace: Workspace, week: str, medium: str) -> None:
        super().__init__("Declare a quota", (), {"declare": "Declare", "cancel": "Cancel"})
        self._workspace = workspace
        defaults = {"What is counted": "", "Target": "", "Week": week, "Medium (optional)": medium}
        self._fields = {label: TextField(text=text) for label, text in defaults.items()}
        self._complaint = LinesView([[]])

    def fields(self) -> Iterable[Widget]:
        for label, field in self._fields.items():
            yield from (Label(label), field)
        yield self._complaint

    def action_confirm(self) -> None:
        name, target, *_ = self._fields.values()
        if self.focused is name and not target.text:
            self.set_focus(target)
        else:
            super().action_confirm()

    def pressed(self, name: str) -> None:
        if name == "cancel":
            self.dismiss(None)
            return
        counted, target, week, medium = (field.text.strip() for field in self._fields.values())
        try:
            if not target.isdecimal():
                raise ValueError("the target must be a whole number.")
            row = declare_quota(
                self._workspace, Week.parse(week), counted, int(target), medium, "tui"
            )
        except (ValueError, RetroError, OSError) as error:
            self._complaint.show([[(f"✗ {explain(error)}", "bad")]])
        else:
            self.dismiss(row.week)
