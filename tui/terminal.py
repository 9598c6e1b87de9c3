"""Two repairs to what Textual reads from a terminal, made before its parser sees it."""

import re
from collections.abc import Iterable
from typing import Any, cast

from textual._xterm_parser import XTermParser
from textual.drivers import linux_driver
from textual.message import Message

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
# Terminals' own sequences go on with one of these; anything else after Escape is the next key.
_ESCAPE_THEN_KEY = re.compile(r"\x1b(?=[^\[O\x7f])")
_ESCAPE_KEY = "\x1b\x1b[E"  # a second ESC ends the first, and Textual ignores its sequence


class RepairingParser(XTermParser):
    """An ESC inside a paste would end it and run the rest as keys. And Escape with another key
    hard behind it, as SSH delivers them, would be read as Alt: a cancelled dialog would stay.
    """

    _is_pasting = False
    _held = ""

    def feed(self, data: str) -> Iterable[Message]:
        repaired = self._repaired(data)
        return super().feed(repaired) if repaired or not data else ()

    def _repaired(self, data: str) -> str:
        rest, self._held, parts = self._held + data, "", list[str]()
        while rest:
            marker = _PASTE_END if self._is_pasting else _PASTE_START
            text, found, rest = rest.partition(marker)
            start = text.rfind("\x1b")
            if self._is_pasting and not found and start >= 0 and marker.startswith(text[start:]):
                text, self._held = text[:start], text[start:]  # the end may come in two reads
            parts += (
                text.replace("\x1b", "\ufffd")
                if self._is_pasting
                else _ESCAPE_THEN_KEY.sub(_ESCAPE_KEY, text),
                found,
            )
            self._is_pasting ^= bool(found)
        return "".join(parts)


def repair_input() -> None:
    """Textual has no setting for its parser."""
    cast("Any", linux_driver).XTermParser = RepairingParser
