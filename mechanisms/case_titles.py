"""The titles that runners print, which for a row of a table are not those in the code."""

import glob
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from ..models.text import comparable
from .code.outline import TestCase, words_in

_SEPARATOR = r"(?:::|[\s_>›/#.])+"  # runners join a group and a title in many ways
# Where a runner starts to add a row's name to its case's.
_ROW = re.compile(
    r"\["  # pytest
    r"|/"  # Go
    r"|(?<=\w)\("  # JUnit
    r"| with (?:data set|dataset|\()|#\d"  # PHPUnit and Pest
    r"|(?P<unsure> \(|::|_\d+(?:_|$))"  # unittest's subtests, rstest and test-case, parameterized
)
# What a row fills in: `%s` and `$name` in Jest and its kin, `${name}` and `#{name}` in a loop.
_BLANK = re.compile(r"%%|%[sdifjoOpc#$]|[$#]\{(?:[^{}]|\{[^{}]*\})*\}|\$\w+(?:\.\w+)*")
_QUOTED = re.compile(r"""(["'])(.*?)\1""")


def loose_form(names: Sequence[str]) -> str:
    return re.sub(_SEPARATOR, " ", comparable(" ".join(names))).strip()


def titles_without_row(title: str) -> Iterator[tuple[str, bool]]:
    """The longest first, each with whether what was cut could well be a misspelling instead."""
    for row in reversed(list(_ROW.finditer(title))):
        yield title[: row.start()], bool(row["unsure"])


def cases_that_print(title: str, cases: Sequence[TestCase]) -> list[int]:
    """The indexes of the cases whose own title, with its blanks filled in, fits this one best."""
    printed = loose_form([title])
    fits = {index: fit for index, case in enumerate(cases) if (fit := _fit(printed, case))}
    best = max(fits.values(), default=None)
    return [index for index, fit in fits.items() if fit == best]


def _fit(printed: str, case: TestCase) -> tuple[bool, int] | None:
    """Whether a row has the words that were filled in, and how many words are fixed."""
    fits: list[tuple[bool, int]] = []
    for first in range(len(case.names)):  # outer groups may be left out
        pieces = _fixed_pieces(case.names[first:])
        if not fnmatchcase(printed, "*".join(map(glob.escape, pieces))):
            continue
        fixed = words_in(" ".join(pieces))
        is_in_rows = words_in(printed) - fixed <= words_in(loose_form([case.row_words]))
        # A title that is all blank would fit any misspelling, so its row must be there.
        if is_in_rows or words_in(" ".join(_fixed_pieces(case.names[-1:]))):
            fits.append((is_in_rows, len(fixed)))
    return max(fits, default=None)


def _fixed_pieces(names: Sequence[str]) -> list[str]:
    return [loose_form([piece]) for piece in " ".join(map(_with_blanks, names)).split("\0")]


def _with_blanks(title: str) -> str:
    if joined := re.fullmatch(r"\$\{(.*\+.*)\}", title):  # `'posts on ' + day`
        return "\0".join(("", *(text for _, text in _QUOTED.findall(joined[1])), ""))
    return _BLANK.sub(lambda blank: "%" if blank[0] == "%%" else "\0", title)
