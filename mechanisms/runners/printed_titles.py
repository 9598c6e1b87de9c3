"""Which case a runner means by the title that it prints.

That title often differs from the one in the code: a table fills in its blanks, a subtest adds its
own name, and each runner joins a case to its groups in its own way.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cached_property

from ..reading.code.outline import TestCase, words_in

# What a runner fills in for each row: printf's signs, $name, and an expression in a template.
_BLANK = re.compile(r"(%%|%[a-zA-Z#$]|[$#]\{(?:[^{}]|\{[^{}]*\})*\}|\$[\w.#]+)")
_ADDED_UP = re.compile(r"\$\{[^{}?]*\+[^{}?]*\}")  # as `test('posts on ' + day, …)` is read
_QUOTED = re.compile(r"""(["'])(.*?)\1""")
_NAMED_BY_CLASS = re.compile(r"\$\{(\w+)(?:\.name)?\}")  # as `describe(Cart, …)` is read
_BETWEEN_NAMES = "(?:_[>›]_|::|[_/])"  # in a title that is printed on one line


class _Fit(IntEnum):
    """How well a result's names fit a case's."""

    NONE = 0
    PART = 1  # it is a subtest or a row of the case
    INNER = 2  # it stands in groups that the case's text does not show
    WHOLE = 3


class _Title:
    """A case's names, as a runner may print them."""

    def __init__(self, case: TestCase) -> None:
        self.case = case
        self._names = list(map(_with_blanks, case.names))
        self._fixed_text = _BLANK.sub(" ", " ".join(self._names))
        # Compiling patterns for each of many thousand cases would take seconds.
        self._longest_word = max(_plain(self._fixed_text).replace("/", "_").split("_"), key=len)

    @cached_property
    def _patterns(self) -> dict[_Fit, re.Pattern[str]]:
        *groups, title = map(_pattern, self._names)
        # Mocha joins the groups with spaces.
        own = "\n".join(filter(None, ("[\n_]".join(groups), title)))
        return {
            _Fit.WHOLE: re.compile(own, re.DOTALL),
            _Fit.INNER: re.compile(f".*\n{own}", re.DOTALL),
            _Fit.PART: re.compile(f"(?:.*\n)?{own}\n.*", re.DOTALL),
        }

    def fit(self, printed: str) -> _Fit:
        """`printed` has a line for each of a result's names."""
        if self._longest_word not in printed:
            return _Fit.NONE
        if printed == _on_lines(self._names):
            return _Fit.WHOLE
        fits = (fit for fit, pattern in self._patterns.items() if pattern.fullmatch(printed))
        return next(fits, _Fit.NONE)

    def claim_to(self, printed: str) -> tuple[bool, int, _Fit]:
        """The more of a result's names a case spells out, the stronger its claim."""
        fit, words = self.fit(printed), re.split("[\n_]", printed)
        classes = _NAMED_BY_CLASS.findall(" ".join(self._names))
        by_class = sum(len(name) for name in classes if name in words)
        return fit > _Fit.PART, len(_plain(self._fixed_text)) + by_class, fit

    def claim_to_row(self, line: str) -> tuple[bool, int] | None:
        """Whether the case's table has the words that were filled in, and how many are fixed.

        The result is None if no row of the case could print this line.
        """
        pattern, *inner = map(_pattern, self._names)
        for name in inner:  # outer groups may be left out
            pattern = f"(?:{pattern}{_BETWEEN_NAMES})?{name}"
        if not re.fullmatch(pattern, _plain(line), re.IGNORECASE):
            return None
        printed, fixed = words_in(line.casefold()), words_in(self._fixed_text.casefold())
        is_in_rows = printed - fixed <= words_in(self.case.row_words.casefold())
        # A title that is all blank would fit any misspelling, so its row must be there.
        if is_in_rows or words_in(_BLANK.sub("", self._names[-1])):
            return is_in_rows, len(printed & fixed)
        return None


def tables_that_print(line: str, cases: Sequence[TestCase]) -> list[int]:
    """The indexes of the cases whose titles, with their blanks filled in, fit this line best."""
    claims = {
        index: claim
        for index, case in enumerate(cases)
        if _BLANK.search(" ".join(case.names)) and (claim := _Title(case).claim_to_row(line))
    }
    strongest = max(claims.values(), default=None)
    return [index for index, claim in claims.items() if claim == strongest]


def owners_of(
    results: Sequence[tuple[Sequence[str], int]], cases: Sequence[TestCase]
) -> list[list[TestCase]]:
    """For the names and the line of each result of a file's run, the cases that it may be of."""
    titles = [_Title(case) for case in cases if case.names]
    by_line: dict[int, list[_Title]] = {}
    for title in titles:
        for offset in range(title.case.text.count("\n") + 1):
            by_line.setdefault(title.case.line + offset, []).append(title)
    printed = [(_on_lines(names), line) for names, line in results]
    counts = Counter(names for names, _ in printed)
    claims = [
        _claimants(titles, by_line.get(line, []), names, is_repeated=counts[names] > 1)
        for names, line in printed
    ]
    best: dict[_Title, _Fit] = {}
    for fits in claims:
        for title, fit in fits.items():
            best[title] = max(fit, best.get(title, fit))
    # A case that has a result under its very names takes none that only resembles them.
    return [[title.case for title, fit in fits.items() if fit == best[title]] for fits in claims]


def _claimants(
    titles: Sequence[_Title], at_its_line: Sequence[_Title], printed: str, is_repeated: bool
) -> dict[_Title, _Fit]:
    """The cases that may have given one result.

    A case whose line and names both fit comes first, then one whose names fit, then one whose
    line fits.
    """
    if not printed:
        return dict.fromkeys(at_its_line, _Fit.WHOLE)
    for among in (at_its_line, titles):
        if claims := {title: title.claim_to(printed) for title in among if title.fit(printed)}:
            strongest = max(claims.values())
            # Where two results have one name, a weaker claim may be to one of them.
            rivals_count = is_repeated and among is titles
            return {
                title: claim[-1]
                for title, claim in claims.items()
                if claim == strongest or (rivals_count and claim[-1] is _Fit.WHOLE)
            }
    return dict.fromkeys(at_its_line, _Fit.INNER)


def _with_blanks(title: str) -> str:
    """A title that is added up from strings and variables, rewritten as a template."""
    if not _ADDED_UP.fullmatch(title):
        return title
    return "%s".join(("", *(text for _, text in _QUOTED.findall(title)), ""))


def _on_lines(names: Iterable[str]) -> str:
    return "\n".join(filter(None, map(_plain, names)))


def _plain(name: str) -> str:
    """A title in a form for comparing: Go turns spaces into underscores, and escapes vary."""
    return "_".join(re.sub(r"\\.", " ", name).split())


def _pattern(title: str) -> str:
    pattern = ""
    for index, piece in enumerate(_BLANK.split(title)):
        if piece == "%%":
            pattern += "_?%%?_?"  # one sign in a table's title, and two in any other
        elif index % 2:
            pattern += ".*"
        else:  # Go reads a slash as the start of a subtest
            pattern += re.sub("/+", "[/\n]+", re.escape(_plain(piece)))
    return pattern
