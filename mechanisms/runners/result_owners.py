"""Which case of a file each result of its run belongs to."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from ..code.outline import TestCase
from .runner import TestResult

# What a runner fills in for each row: printf's signs, $name, and an expression in a template.
_PLACEHOLDER = re.compile(r"(%%|%[a-zA-Z#$]|[$#]\{.*?\}|\$[\w.#]+)")
_NAMED_BY_CLASS = re.compile(r"\$\{(\w+)(?:\.name)?\}")  # as `describe(Cart, …)` is read


class OwnedResult(NamedTuple):
    result: TestResult
    owners: Sequence[TestCase]  # more than one if the report does not tell them apart


class _Fit(IntEnum):
    """How well a result's names fit a case's."""

    NONE = 0
    PART = 1  # it is a subtest or a row of the case
    INNER = 2  # it stands in groups that the case's text does not show
    WHOLE = 3


class _Title:
    """A case's names, as the results that it gives may spell them."""

    def __init__(self, case: TestCase) -> None:
        self.case = case
        *groups, title = map(_pattern, case.names)
        # Mocha joins the groups with spaces.
        own = "\n".join(filter(None, ("[\n_]".join(groups), title)))
        self._patterns = {
            _Fit.WHOLE: re.compile(own, re.DOTALL),
            _Fit.INNER: re.compile(f".*\n{own}", re.DOTALL),
            _Fit.PART: re.compile(f"(?:.*\n)?{own}\n.*", re.DOTALL),
        }
        self._spelt_out = len(_plain(_PLACEHOLDER.sub("", " ".join(case.names))))
        self._classes = _NAMED_BY_CLASS.findall(" ".join(case.names))

    def holds(self, line: int) -> bool:
        return 0 <= line - self.case.line <= self.case.text.count("\n")

    def fit(self, names: str) -> _Fit:
        fits = (fit for fit, pattern in self._patterns.items() if pattern.fullmatch(names))
        return next(fits, _Fit.NONE)

    def claim_to(self, names: str) -> tuple[bool, int, _Fit]:
        """The more of the names a case spells out, the stronger its claim."""
        fit, words = self.fit(names), re.split("[\n_]", names)
        by_class = sum(len(name) for name in self._classes if name in words)
        return fit > _Fit.PART, self._spelt_out + by_class, fit


def with_owners(results: Sequence[TestResult], cases: Sequence[TestCase]) -> list[OwnedResult]:
    """Results that belong to no case are left out."""
    titles = [_Title(case) for case in cases if case.names]
    spelt = ["\n".join(filter(None, map(_plain, result.names))) for result in results]
    counts = Counter(spelt)
    claims: list[tuple[TestResult, dict[_Title, _Fit]]] = []
    best: dict[_Title, _Fit] = {}
    for result, names in zip(results, spelt, strict=True):
        fits = _claimants(titles, names, result.line, is_repeated=counts[names] > 1)
        claims.append((result, fits))
        for title, fit in fits.items():
            best[title] = max(fit, best.get(title, fit))
    # A case that has a result under its very names takes none that only resembles them.
    owned = (
        OwnedResult(result, [title.case for title, fit in fits.items() if fit == best[title]])
        for result, fits in claims
    )
    return [entry for entry in owned if entry.owners]


def _claimants(
    titles: Sequence[_Title], names: str, line: int, is_repeated: bool
) -> dict[_Title, _Fit]:
    """Those at its line that fit its names; else any that fit them; else those at its line."""
    located = [title for title in titles if title.holds(line)]
    for among in (located, titles) if names else ():
        if claims := {title: title.claim_to(names) for title in among if title.fit(names)}:
            strongest = max(claims.values())
            # Where two results have one name, a weaker claim may be to one of them.
            rivals_count = is_repeated and among is titles
            return {
                title: claim[-1]
                for title, claim in claims.items()
                if claim == strongest or (rivals_count and claim[-1] is _Fit.WHOLE)
            }
    return dict.fromkeys(located, _Fit.INNER if names else _Fit.WHOLE)


def _plain(name: str) -> str:
    """A title in a form for comparing: Go turns spaces into underscores, and escapes vary."""
    return "_".join(re.sub(r"\\.", " ", name).split())


def _pattern(title: str) -> str:
    pattern = ""
    for index, piece in enumerate(_PLACEHOLDER.split(title)):
        if piece == "%%":
            pattern += "_?%%?_?"  # one sign in a table's title, and two in any other
        elif index % 2:
            pattern += ".*"
        else:  # Go reads a slash as the start of a subtest
            pattern += re.sub("/+", "[/\n]+", re.escape(_plain(piece)))
    return pattern
