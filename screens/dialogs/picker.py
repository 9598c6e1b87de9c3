"""Choosing from a list by typing: the palette, the search, a week, a medium."""

from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import OptionList

from ...models.lines import Line
from ...models.text import comparable
from ..styling import styled
from ..widgets.fields import TextField
from .dialog import Dialog, Result

_MOST_SHOWN = 200


class PickerEntry(NamedTuple, Generic[Result]):
    answer: Result
    line: Line
    also: str = ""  # searched, though not shown


class Picker(Dialog[Result]):
    BINDINGS = [Binding("up", "step(-1)", priority=True), Binding("down", "step(1)", priority=True)]

    def __init__(self, title: str, entries: Sequence[PickerEntry[Result]]) -> None:
        super().__init__(title)
        self._entries = [
            (entry, comparable(" ".join(text for text, _ in entry.line)), comparable(entry.also))
            for entry in entries
        ]
        self._shown: list[PickerEntry[Result]] = []
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def fields(self) -> Iterable[Widget]:
        return TextField(self._filter), self._list

    def on_mount(self) -> None:
        self._filter("")

    def _filter(self, query: str) -> None:
        phrase = comparable(query)
        found = [
            (phrase not in shown, entry)
            for entry, shown, also in self._entries
            if all(word in shown or word in also for word in phrase.split())
        ]
        found.sort(key=lambda match: match[0])  # those that show the whole phrase come first
        self._shown = [entry for _, entry in found[:_MOST_SHOWN]]
        self._list.set_options(styled(entry.line) for entry in self._shown)
        self._list.highlighted = 0 if found else None
        self.query_one("#dialog").border_subtitle = f"{len(found)} found · esc backs out"

    def action_step(self, step: int) -> None:
        if self._list.highlighted is not None:
            self._list.highlighted = (self._list.highlighted + step) % len(self._shown)

    def action_confirm(self) -> None:
        if self._list.highlighted is not None and self.is_active:
            self.dismiss(self._shown[self._list.highlighted].answer)

    def on_option_list_option_selected(self) -> None:
        self.action_confirm()
