"""The numbers that a text states, and whether they are a given figure."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..models.draft import Item
from ..models.measures import Amount, Figure
from ..models.series import Number

_CALENDAR = r"(?i)\d{4}-W\d\d?|\d{4}[-/]\d\d?[-/]\d\d?|(?<!\d)\d\d?:\d\d|https?://\S+"
# Digits after a letter are part of a name, as in A4 or W31, unless the letters are a currency.
_START = r"(?:(?<![A-Za-z\d_])(?<!\d[.,])|(?<=USD|EUR|JPY|GBP))"
_DIGITS = r"(\d+(?:[.,'’]\d+)*)"
_SPACED = r"(\d{1,3}(?: \d{3})+(?:[.,]\d+)?)(?!\d)"
_UNIT = r"(?: ?(%|percent|thousand|million|billion|千|万|億)|([kKM])(?![A-Za-z]))?"
_SCALES = {
    **dict.fromkeys(("k", "K", "thousand", "千"), 1e3),
    **dict.fromkeys(("M", "million"), 1e6),
    "万": 1e4,
    "億": 1e8,
    "billion": 1e9,
}
_HEDGE = r"(?i)(about|around|roughly|nearly|almost|some|approximately|~|≈|約|およそ)[^\d]{0,5}$"
_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_WORD_VALUES = {word: value for value, word in enumerate(_WORDS.split())}
# Not the two of "twenty-two" or of "two hundred", nor the one of "no one" or of "one-off".
_WHOLE_WORD = r"(?i)(?<!no )(?<!ty-)\b[a-z]+\b(?!-(?!of\b)| hundred| thousand)"
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥]|[A-Z]{3} ?)"
# A dash after a word or a digit joins the two, as in 3-5.
_DASH = rf"(?<![A-Za-z\d])[-−–▲△]{_CURRENCY}?|{_CURRENCY}[-−]"
_MINUS = rf"(?:{_DASH}|(?i:minus|negative|マイナス) ?{_CURRENCY}?)$"
# "Fell by 12" is said of a change of -12, and of a fall of 12.
_FALL = (
    r"(?i:\b(?:(?:fell|dropped|shrank|declined|decreased)(?: by)?|down(?: by)?|lost"
    rf"|(?:loss|drop|fall|decline|deficit)(?: of| was)?) )(?:about )?{_CURRENCY}?$|\({_CURRENCY}$"
)
_FALL_AFTER = r"(?i) ?(?:loss|fewer|less|lower|down)\b|\w{0,3}?(?:減|赤字|損)"
# What "no" is said of: the words up to the end of its phrase.
_NOTHING = r"\b(no|none|zero)\b((?: (?!(?:of|on|in|at|for|from|with|among|and|but)\b)[\w-]+){0,3})"
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
# A date in words or an ordinal may be read as a figure that is cited, but it claims none.
_NO_CLAIM = (
    rf"\b\d\d? {_MONTH}(?: 20\d\d\b)?|\b{_MONTH} (?:20\d\d|\d\d?(?:, 20\d\d)?)\b"
    r"|\d{4}年|\d\d?月(?:\d\d?日)?|\d\d?時(?!間)(?:\d\d?分)?|第\d+|\d+[^\d\s]目(?![標安的])"
    r"|\d+(?:st|nd|rd|th)\b"
)
_MOST_DIGITS = 30
_LOOSEST_ROUNDING = 0.05


class _Stated(NamedTuple):
    number: float
    step: float  # of its last digit
    is_hedged: bool = False
    is_percent: bool = False
    signs: tuple[int, ...] = (1,)  # that its words allow
    span: tuple[int, int] = (0, 0)  # of its digits and unit; empty for a word

    def rounds(self, value: Number) -> bool:
        """Whether it is the value, rounded.

        Rounding to tens or more must stay within 5%, and below 1,000 it needs a word like "about".
        """
        error = min(abs(value - sign * self.number) for sign in self.signs)
        if not self.number:
            return not error
        if error <= self.step / 2 * (1 + 1e-9):
            return True
        if not (self.is_hedged or self.number >= 1000):  # or "30" would do for 29
            return False
        digits = str(round(self.number / self.step))
        round_step = self.step * 10 ** (len(digits) - len(digits.rstrip("0")))
        return error <= min(round_step / 2, abs(value) * _LOOSEST_ROUNDING)


def numbers_beyond(text: str, backed: Sequence[Number]) -> list[str]:
    """The text's numbers in digits that are none of the `backed`, as they are written.

    Dates, times of day, ordinals and names are no numbers.
    """
    if not any(map(str.isdigit, text)):
        return []
    plain = _plain(text)
    stated = [number for number in _numbers_in(text) if number.span != (0, 0)]
    passed = [match.span() for match in re.finditer(_NO_CLAIM, plain)]
    passed += (number.span for number in stated if any(map(number.rounds, backed)))
    beyond: list[str] = []
    # "1 200" has three readings, of which the longest comes first.
    for start, end in sorted({number.span for number in stated}, key=lambda at: (at[0], -at[1])):
        if not any(first <= start < last for first, last in passed):
            beyond.append(plain[start:end])
            passed.append((start, end))
    return list(dict.fromkeys(beyond))


def is_stated_by(item: Item, figure: Figure) -> bool:
    label = figure.definition.label if figure.definition else ""
    return states(item.own_words, figure, f"{item.measure} {label}")


def states(text: str, amount: Amount, subject: str = "") -> bool:
    """Whether the text gives the amount's value, and its whole if it has one.

    `subject` says in words what is counted.
    """
    stated = _numbers_in(text)
    if amount.of is not None:  # "3%" is not 3 of 30
        stated = [number for number in stated if not number.is_percent]
    is_alone = all(amount.of and number.rounds(amount.of) for number in stated)
    if _says_none(text, subject, is_alone):
        stated = [*stated, _Stated(0, 1)]
    wanted = (value for value in (amount.value, amount.of) if value is not None)
    return all(any(number.rounds(value) for number in stated) for value in wanted)


def _says_none(text: str, subject: str, is_alone: bool) -> bool:
    """Whether a text says that the subject is zero.

    "No refunds" says so of refunds alone. A bare "none" says so if the text has no other figure.
    """

    def stems(words: str) -> set[str]:
        return {word.rstrip("s")[:5] for word in re.findall(r"[a-z]{3,}", words.lower())}

    for nothing, what in re.findall(_NOTHING, _plain(text).lower()):
        is_bare = nothing == "none" or (nothing == "zero" and not what)
        if stems(what) & (stems(subject) - {"the", "that"}) or (is_bare and is_alone):
            return True
    return False


def _plain(text: str) -> str:
    return re.sub(_CALENDAR, "|", unicodedata.normalize("NFKC", text))


@lru_cache(maxsize=4096)
def _numbers_in(text: str) -> list[_Stated]:
    plain = _plain(text)
    stated = [
        _Stated(_WORD_VALUES[word[0].lower()], 1, signs=_signs_of(word))
        for word in re.finditer(_WHOLE_WORD, plain)
        if _WORD_VALUES.get(word[0].lower())
    ]
    for digits in (_DIGITS, _SPACED):
        for match in re.finditer(_START + digits + _UNIT, plain):
            unit = match[2] or match[3]
            before = plain[max(match.start() - 20, 0) : match.start()]
            is_hedged = re.search(_HEDGE, before) is not None
            signs, span = _signs_of(match), match.span()
            for number, step in _readings(match[1][:_MOST_DIGITS]):
                if unit in ("%", "percent"):
                    stated.append(_Stated(number, step, is_hedged, True, signs, span))
                    stated.append(_Stated(number / 100, step / 100, is_hedged, True, signs, span))
                else:
                    scale = _SCALES.get(unit, 1)
                    stated.append(
                        _Stated(number * scale, step * scale, is_hedged, False, signs, span)
                    )
    return stated


def _signs_of(number: re.Match[str]) -> tuple[int, ...]:
    before = number.string[max(number.start() - 40, 0) : number.start()]
    if re.search(_MINUS, before):
        return (-1,)
    if re.search(_FALL, before) or re.match(_FALL_AFTER, number.string[number.end() :]):
        return (-1, 1)
    return (1,)


def _readings(digits: str) -> Iterator[tuple[float, float]]:
    """The number and its step, under each way of marking thousands and decimals that fits."""
    for thousands, decimal in ((",", "."), (".", ",")):
        grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}'’ ]\d{{3}})+"
        if match := re.fullmatch(rf"({grouped}|\d+)(?:[{decimal}](\d+))?", digits):
            whole, fraction = re.sub(r"\D", "", match[1]), match[2] or ""
            if decimal == "." or len(fraction) != 3:  # in a text, 1,234 is never about 1.2
                yield float(f"{whole}.{fraction}"), 10 ** -len(fraction)
