"""The footer: the few keys that apply, or for a moment the answer to the last one."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from textual import events, getters
from textual.app import App
from textual.content import Content
from textual.style import Style
from textual.timer import Timer
from textual.widget import Widget

from ...models.lines import Tone
from ..styling import plain, styled

_FLASH_SECONDS = 8
_KEY_NAMES = {"escape": "esc", "question_mark": "?", "slash": "/", "plus": "+", "comma": ","}


def key_name(key: str) -> str:
    return _KEY_NAMES.get(key, key)


class KeyBar(Widget):
    app = getters.app[App[object]](App)
    DEFAULT_CSS = """
    KeyBar { height: auto; max-height: 3; padding: 0 1; background: $panel; }
    """

    def __init__(self, press: Callable[[str], object]) -> None:
        super().__init__()
        self._press = press
        self._keys: Sequence[tuple[str, str]] = ()
        self._flash: Content | None = None
        self._timer: Timer | None = None

    def show(self, keys: Sequence[tuple[str, str]]) -> None:
        """Keys and their words, most useful first. The last is kept however narrow the bar."""
        if keys != self._keys:
            self._keys = keys
            self.refresh()

    def flash(self, text: str, tone: Tone = "") -> None:
        self.end_flash()
        self._flash = plain(text, tone)
        self._timer = self.set_timer(_FLASH_SECONDS, self.end_flash)
        self.refresh(layout=True)

    def end_flash(self) -> None:
        if self._timer:
            self._timer.stop()
            self._flash = self._timer = None
            self.refresh(layout=True)

    def render(self) -> Content:
        if self._flash:
            return self._flash
        keys, room = list(self._keys), self.app.size.width - 2
        while (
            len(keys) > 1
            and sum(cell_len(f"{key_name(key)} {word}  ") for key, word in keys) > room + 2
        ):
            del keys[-2]
        return Content("  ").join(
            styled([(key_name(key), "accent"), (f" {word}", "")]).stylize(
                Style.from_meta({"key": key})
            )
            for key, word in keys
        )

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self._press(key)
