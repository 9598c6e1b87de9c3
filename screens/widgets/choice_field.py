"""A choice among a few words, all on show."""

from collections.abc import Callable, Sequence

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from ...models.text import slug
from ..styling import plain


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
