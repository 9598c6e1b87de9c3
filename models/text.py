"""Text as a reader sees it: length, sameness, padding and safe display."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex

# A joiner between two pictographs stays, or one family emoji would count as four characters.
_INVISIBLE = regex.compile(
    r"(?<=\p{ExtPict}\p{GCB=Extend}*)\u200d(?=\p{ExtPict})(*SKIP)(*FAIL)"
    r"|(?!\s)[\p{Default_Ignorable_Code_Point}\p{Cc}\u2800]"
)
_GRAPHEME = regex.compile(r"\X")
_FILLER = regex.compile(r"[\s\p{P}<>]+")
_PLACEHOLDER = regex.compile(r"(?>(?:todo|tbd|tba|tbc|fixme|wip|na|placeholder|未定|未記入)*)")
_UNPRINTABLE = regex.compile(r"(?!\n)[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]")
_LINE_BREAK = regex.compile(r"\r\n|[\r\x85\u2028\u2029]")
_JOINT = regex.compile(r"(?<=[a-z])(?=[A-Z])|_")
_STEM_LETTERS = 5
# Japanese has no spaces, so a run of one script stands in for a word.
_WORD = regex.compile(
    r"\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+", regex.V1
)

# The UI asks about every text of a week on each keystroke.
_remembered = lru_cache(maxsize=16384)


@_remembered
def visible(text: str) -> str:
    """Drop invisible characters, collapse runs of white space and trim."""
    return " ".join(_INVISIBLE.sub("", text).split())


@_remembered
def length(text: str) -> int:
    """Count the graphemes that a reader sees."""
    seen = visible(text)
    return len(seen) if seen.isascii() else len(_GRAPHEME.findall(seen))


@_remembered
def comparable(text: str) -> str:
    """A form that is equal for texts that differ only in case, width, spacing or a full stop."""
    return unicodedata.normalize("NFKC", visible(text)).casefold().rstrip(".。")


@_remembered
def is_placeholder(text: str) -> bool:
    """Whether the text is only TODO or the like, punctuation, or one repeated character."""
    if not visible(text):
        return False
    core = _FILLER.sub("", comparable(text))
    graphemes = _GRAPHEME.findall(core)
    repeated = len(graphemes) > 1 and len(set(graphemes)) == 1
    return repeated or _PLACEHOLDER.fullmatch(core) is not None


def says_something(text: str) -> bool:
    return bool(visible(text)) and not is_placeholder(text)


@_remembered
def slug(name: str) -> str:
    """The letters and digits of a name, so that `dev.to` and `DevTo` meet."""
    return "".join(character for character in comparable(name) if character.isalnum())


def words_of(text: str) -> list[str]:
    return _WORD.findall(comparable(text))


@lru_cache(maxsize=8192)
def word_stems(text: str) -> frozenset[str]:
    """The start of each word, in `camelCase` too, so that "refuses" meets "isRefused"."""
    words = words_of(_JOINT.sub(" ", text))
    return frozenset(word.removesuffix("s")[:_STEM_LETTERS] for word in words)


def printable(text: str) -> str:
    """Replace whatever a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub("\ufffd", _LINE_BREAK.sub("\n", text).replace("\t", " "))


@_remembered
def one_line(text: str) -> str:
    return printable(text).strip().replace("\n", " ")


def without_colours(output: str) -> str:
    """A program's output without the codes that colour it on a terminal."""
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)


def quoted(text: str, limit: int = 48) -> str:
    """Quote the start of a user's text inside a message."""
    line = one_line(text)
    return f'"{line}"' if len(line) <= limit else f'"{line[: limit - 1]}…"'


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


class KnownNames:
    """Names that a reference may be a misspelling of, prepared once for any number of searches."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_form = {comparable(name): name for name in names}
        self._forms = list(self._by_form)

    def closest(self, typed: str, cutoff: float = 0.7) -> str | None:
        from rapidfuzz import fuzz, process  # only an error needs it

        match = process.extractOne(
            comparable(typed[:200]), self._forms, scorer=fuzz.ratio, score_cutoff=100 * cutoff
        )
        return self._by_form[match[0]] if match else None

    def suggestion(self, typed: str, cutoff: float = 0.7) -> str:
        """The sentence that opens a fix, or nothing."""
        near = self.closest(typed, cutoff)
        return did_you_mean(near and one_line(near))


def closest(word: str, candidates: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The candidate that the word is most likely a misspelling of."""
    return KnownNames(candidates).closest(word, cutoff)


def did_you_mean(suggestion: str | None) -> str:
    """The sentence that opens a fix, or nothing."""
    return f"Did you mean {suggestion}? " if suggestion else ""


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, or the Unicode encoding that a byte-order mark names, with Unix line ends."""
    return data.decode(json.detect_encoding(data), errors).replace("\r\n", "\n")
