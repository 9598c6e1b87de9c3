"""The fields of a form: a text, and a choice among a few words."""

import unicodedata
from collections.abc import Callable, Sequence

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.style import Style
from textual.widget import Widget
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult

from ...models.text import printable, slug
from ..styling import plain


class TextField(TextArea):
    """A wrapping field that reports each edit at once.

    Textual's own `Changed` message arrives later, when a shared form may show another item.
    """

    DEFAULT_CSS = """
    TextField {
        height: auto;
        max-height: 12;
        padding: 0;
        background: $foreground 6%;
        scrollbar-size-vertical: 0;
        &:focus { background: $primary 18%; }
    }
    """

    def __init__(self, on_edit: Callable[[str], None] | None = None, text: str = "") -> None:
        super().__init__(printable(text), compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self.match_cursor_bracket = False
        self._report_edit = on_edit

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def show(self, text: str, keep_cursor: bool = False) -> None:
        """Put text in without reporting it as an edit."""
        cursor = self.cursor_location
        self.load_text(printable(text))
        self.move_cursor(self.clamp_visitable(cursor) if keep_cursor else self.document.end)

    def move_by_line(self, step: int) -> bool:
        """Move the cursor up or down, unless that would leave the field."""
        navigator, cursor = self.navigator, self.cursor_location
        is_at_edge = navigator.is_last_wrapped_line if step > 0 else navigator.is_first_wrapped_line
        if is_at_edge(cursor):
            return False
        (self.action_cursor_down if step > 0 else self.action_cursor_up)()
        return True

    def edit(self, edit: Edit) -> EditResult:
        result = super().edit(edit)
        self._edited()
        return result

    def undo(self) -> None:
        super().undo()
        self._edited()

    def redo(self) -> None:
        super().redo()
        self._edited()

    def _edited(self) -> None:
        if self._report_edit:
            self._report_edit(self.text)

    async def _on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.prevent_default()  # it confirms, so it is left to the bindings
        elif event.character and unicodedata.category(event.character[0]) in ("Zs", "Cf", "Cn"):
            # Textual drops these: a full-width space, an emoji's joiner, a very new character.
            self._type(event, event.character)

    async def _on_paste(self, event: events.Paste) -> None:
        self._type(event, event.text)

    def _type(self, event: events.Event, text: str) -> None:
        event.stop().prevent_default()
        self.replace(printable(text), *self.selection, maintain_selection_offset=False)


# A choice among a few words, all on show.


class ChoiceField(Widget, can_focus=True):
    """Left and right step through the words; typing the start of one picks it."""

    DEFAULT_CSS = """
    ChoiceField {
        height: auto;
        width: 1fr;
        link-style: none;
        &:focus { background: $primary 18%; }
    }
    """
    BINDINGS = [Binding("left", "step(-1)"), Binding("right,space", "step(1)")]

    def __init__(self, choices: Sequence[str], on_edit: Callable[[str], None]) -> None:
        super().__init__()
        self._choices, self._report_edit = list(choices), on_edit
        self._typed = ""
        self.text = ""

    def show(self, text: str, keep_cursor: bool = False) -> None:
        self.text = text
        self._typed = self._typed if keep_cursor else ""
        self.refresh(layout=True)

    @property
    def _index(self) -> int | None:
        return next(
            (i for i, word in enumerate(self._choices) if slug(word) == slug(self.text)), None
        )

    def render(self) -> Content:
        words: list[Content] = []
        for index, word in enumerate(self._choices):
            shown = plain(word, "muted")
            if index == self._index:
                shown = plain(f"[{word}]", "accent").stylize("bold")
            words.append(shown.stylize(Style.from_meta({"choice": index})))
        if self.text and self._index is None:
            words.append(plain(f"✗ {self.text}", "bad"))
        return Content("  ").join(words)

    def action_step(self, step: int) -> None:
        self._typed = ""
        index = self._index
        self._pick(min(step, 0) if index is None else (index + step) % len(self._choices))

    def on_key(self, event: events.Key) -> None:
        if not (event.is_printable and event.character and event.character.strip()):
            return
        event.stop()
        for typed in (self._typed + event.character.lower(), event.character.lower()):
            starting = [i for i, word in enumerate(self._choices) if word.startswith(typed)]
            if starting:
                self._typed = typed
                self._pick(starting[0])
                return

    def on_click(self, event: events.Click) -> None:
        if (index := event.style.meta.get("choice")) is not None:
            self._pick(index)

    def _pick(self, index: int) -> None:
        self.show(self._choices[index], keep_cursor=True)
        self._report_edit(self.text)
