"""Finding a flag among a program's arguments, however it is spelled."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from ...models.protocol import ProtocolRule, number_in
from ...shell.invocation import Word


def _same_spelling(flag: str) -> str:
    return flag.replace("_", "-")


class FlagNames(NamedTuple):
    names: Sequence[str]  # the flag and its aliases
    is_another_flag: Callable[[str], bool] = lambda _: False  # and so no abbreviation of this one

    def takes(self, typed: str) -> bool:
        spelled = _same_spelling(typed)
        names = [_same_spelling(name) for name in self.names]
        if spelled in names:
            return True
        is_long = spelled.startswith("--") and len(spelled) > len("--")
        is_start = is_long and any(name.startswith(spelled) for name in names)
        return is_start and not self.is_another_flag(typed)

    def values_in(self, arguments: Sequence[Word]) -> Iterator[Word | None]:
        """The value at each occurrence of the flag; None where it has none."""
        for word, following in zip(arguments, [*arguments[1:], None], strict=False):
            name, sign, value = word.text.partition("=")
            if sign and self.takes(name):
                yield word._replace(text=value)
            elif self.takes(word.text):
                yield None if following is None or _is_flag(following.text) else following
            elif word.text[:2] in self.names and _is_attached_value(word):
                yield word._replace(text=word.text[2:])


def _is_flag(text: str) -> bool:
    return text.startswith("-") and text != "-" and number_in(text) is None


def _is_attached_value(word: Word) -> bool:
    """As in `-n5` and `-n$N`, and not as in `-name`."""
    return number_in(word.text[2:]) is not None or word.text[2:3] == "$"


def gives_flag(rule: ProtocolRule, arguments: Sequence[Word]) -> bool:
    return bool(list(FlagNames(rule.flag_names).values_in(arguments)))


def hidden_flags(arguments: Sequence[Word], is_given: bool) -> list[Word]:
    """The unknown words that may hold a flag.

    One that follows a flag is taken as its value, unless the flag in question is nowhere else.
    """
    hidden: list[Word] = []
    for before, word in zip([Word(""), *arguments], arguments, strict=False):
        if word.is_known or not re.match(r"-{0,2}[$`{]", word.text):
            continue
        is_value = _is_flag(before.text) and "=" not in before.text and before.text != "--"
        is_list = "@" in word.text or word.text == "$(input)"
        if not is_value or is_list or (word.may_split and not is_given):
            hidden.append(word)
    return hidden


def as_compared(value: str | None) -> Decimal | str:
    """`200` and `200.0` are one value, and a flag without a value is true."""
    number = number_in(value)
    if number is not None:
        return number
    return "true" if value is None else value
