"""The dialog in which the operator signs a decision. It asks for the passphrase only once."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from textual import events
from textual.widget import Widget
from textual.widgets import Button, Input

from ...authority.keys import KeyRequest, open_key, request_to_sign, take_key
from ...authority.operator import Operator
from ...authority.report import request_lines
from ...ledgers.workspace import UnsentText
from ...models.errors import RetroError
from ...models.lines import Line, line_of
from ..styling import LinesView
from ..widgets.fields import TextField
from .dialog import Dialog


class PassphraseField(Input):
    DEFAULT_CSS = """
    PassphraseField {
        background: $foreground 6%;
        &:focus { background: $primary 18%; }
    }
    """

    def __init__(self) -> None:
        super().__init__(password=True, compact=True)
        self.cursor_blink = False

    async def _on_key(self, event: events.Key) -> None:
        # Textual drops a full-width space, which the same passphrase has at a terminal.
        if event.character and not event.is_printable and not event.character.isascii():
            self.insert_text_at_cursor(event.character)


class SigningDialog(Dialog[bool]):
    """Stays open, with all that was typed, until the decision is signed. Then it answers True."""

    AUTO_FOCUS = "TextField, PassphraseField"
    is_binding = True

    def __init__(
        self,
        title: str,
        lines: Iterable[Line],
        operator: Operator,
        decide: Callable[[str], object],
        question: str = "",
        buttons: Sequence[str] = ("Sign", "Cancel"),
        unsent: UnsentText | None = None,
    ) -> None:
        """`decide` takes the answer to `question`. Raises if there is no key to sign with."""
        self._operator, self._decide, self._question = operator, decide, question
        self._request: KeyRequest | None = request_to_sign(operator)
        super().__init__(title, lines, dict(zip(("sign", "cancel"), buttons, strict=True)))
        self.set_class(self._request is not None, "locked")
        self._answer = TextField(unsent.keep, unsent.text) if unsent else TextField()
        self._passphrases = {label: PassphraseField() for label in _labels(self._request)}

    def fields(self) -> Iterable[Widget]:
        if self._question:
            yield from (LinesView([line_of(self._question)]), self._answer)
        if self._request:
            yield LinesView(_shortened(list(request_lines(self._request))))
        else:
            yield LinesView([line_of("Your key is open, so no passphrase is needed.", "muted")])
        for label, field in self._passphrases.items():
            yield from (LinesView([line_of(label)]), field)
        yield self.complaint

    def on_input_submitted(self) -> None:
        self.action_go_on()

    def action_go_on(self) -> None:
        """Go on to the next field if that is empty."""
        earlier: Widget = self._answer
        for field in self._passphrases.values():
            if self.focused is earlier and not field.value:
                self.set_focus(field)
                return
            earlier = field
        if not self._passphrases:  # one that is typed out of habit must not land in the note
            self.set_focus(None)
        super().action_go_on()

    def action_confirm(self) -> None:
        if empty := [field for field in self._passphrases.values() if not field.value]:
            self.set_focus(empty[0])
        else:
            super().action_confirm()

    async def _on_button_pressed(self, event: Button.Pressed) -> None:
        event.prevent_default()
        if not self.is_active:
            return
        if event.button.name != "sign":
            self.dismiss(None)
            return
        try:
            await self._unlock()
            await asyncio.to_thread(self._decide, self._answer.text.strip())
        except (RetroError, OSError) as error:
            self.complain(error)
        else:
            self.dismiss(True)

    async def _unlock(self) -> None:
        request, held = self._request, self._operator.key
        if request is None or (held and held.public == request.public and request.keeps is None):
            return
        fields = list(self._passphrases.values())
        typed = [field.value for field in fields]
        try:
            key = await asyncio.to_thread(open_key, request, *typed)
        except RetroError:
            for field in fields:  # what cannot be seen cannot be corrected
                field.clear()
            self.set_focus(fields[0])
            raise
        if request.public is None:  # it is made now, whatever fails next
            self._request = request._replace(public=key.public)
        await asyncio.to_thread(take_key, self._operator, request, key)
        self._request = request._replace(public=key.public, keeps=None)


_MOST_LINES = 7


def _shortened(lines: list[Line]) -> list[Line]:
    if len(lines) <= _MOST_LINES:
        return lines
    rest = f"  …and {len(lines) - _MOST_LINES + 1} more, which `retro operator log` lists"
    return [*lines[: _MOST_LINES - 1], line_of(rest)]


def _labels(request: KeyRequest | None) -> Sequence[str]:
    if request is None:
        return ()
    return ("Passphrase",) if request.public else ("New passphrase", "The same passphrase again")
