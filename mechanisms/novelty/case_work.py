"""Which test cases of a file are new: each is paired with the case that it was, if there is one.

A case that takes the place of a deleted one is new if its title and its code both name another
subject, as "without tags is refused" does beside "without a cover is refused". Where a name
decides, only its whole words do: `check_stock(cart)` is an assertion, and `checkout(cart)` is
set-up.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...models.receipts import FoundWork, WorkPiece
from ...models.text import counted, quoted, word_stems
from ..reading.case_files import is_named_as_test, may_be_test
from ..reading.code.outline import TestCase, digest, likeness, words_in
from ..reading.languages import language_of
from ..reading.project_tree import ProjectTree, once_per_tree
from .history_window import HistoryWindow

# How alike an edited case must be to one that is gone, to be taken for it.
_ALIKE_IN_ITS_FILE, _ALIKE_ELSEWHERE = 0.6, 0.75
_SAME_TITLE_BONUS = 0.4
_MOST_COMPARED = 50

# Ways to tell that two cases are the same one, the surest first.
_SAMENESS: tuple[Callable[[TestCase], object], ...] = (
    lambda case: (tuple(case.names), case.digest),
    lambda case: (case.digest, case.context),
    lambda case: tuple(case.names),
    lambda case: case.digest,
    lambda case: (tuple(case.names[-1:]), case.shape),
    lambda case: case.shape,
)

IsRename = Callable[[set[str]], bool]  # whether these words are new names for old code


_NO_CASE = TestCase((), 0, "", "")
_RUN_BY_CARGO = re.compile(r"(?:.*/)?tests/[^/]+(?:/main)?\.rs")


def cases_in(tree: ProjectTree, path: str) -> list[TestCase]:
    """The file's cases, stubs too. Under a test root, a file that declares none is itself one."""
    if not (tree.is_code(path) or (is_named_as_test(path) and may_be_test(path))):
        return []
    cases = tree.cases(path)
    if not cases or cases[0].names:
        return cases
    language = language_of(path)
    # Where any source file may hold tests, most that declare none are code or examples.
    if language and language.has_inline_tests:
        can_assert = cases[0].assertions or not cases[0].is_parsed
        if not (can_assert and _RUN_BY_CARGO.fullmatch(path)):
            return []
    return cases if path in tree.test_roots else []


def references_of(path: str, cases: Sequence[TestCase]) -> list[str]:
    """How each case is cited: by its title if that is a unique phrase, or else with its groups."""
    titles = Counter(case.names[-1] for case in cases if case.names)
    seen = Counter[str]()
    references: list[str] = []
    for case in cases:
        names = case.names
        if names and " " in names[-1] and titles[names[-1]] == 1:
            names = names[-1:]
        reference = "::".join((path, *names))
        seen[reference] += 1
        if seen[reference] > 1:
            reference += f" ({seen[reference]})"
        references.append(reference)
    return references


class CaseChange(NamedTuple):
    """What one case gained in a window, or why it gained nothing."""

    case: TestCase
    reference: str
    piece: WorkPiece | None = None
    why_not: str = ""
    is_added: bool = False


def changes_in(path: str, window: HistoryWindow) -> list[CaseChange]:
    """What became of each case that the file has at the window's end."""
    return _changes(path, window, window.after)


def work_of(changes: Sequence[CaseChange], path: str) -> FoundWork:
    if pieces := [change.piece for change in changes if change.piece]:
        return FoundWork(pieces)
    for change in changes:
        if change.is_added and change.case.stub:
            shown = quoted(change.reference, 120)
            return FoundWork(stub=f"the case that was added, {shown}, {change.case.stub}")
    reasons = [change.why_not for change in changes if change.why_not]
    return FoundWork(why_not="; ".join(reasons[:2]) or f"{path} gained no case, assertion or row")


@once_per_tree
def _changes(path: str, window: HistoryWindow, after: ProjectTree) -> list[CaseChange]:
    new = cases_in(after, path)
    earlier, _ = pair(window.before.cases(path), new, window.is_rename)
    pairs = list(zip(new, earlier, strict=True))
    grown = [case.words for case, was in pairs if _is_added_or_grown(case, was)]
    old_cases = _OldCases(path, window, grown)
    changes: list[CaseChange] = []
    for (case, was), reference in zip(pairs, references_of(path, new), strict=True):
        if _is_added_or_grown(case, was) and (original := old_cases.original_of(case)):
            why_not = f"{reference} is a rename, move or copy of {original}"
            changes.append(CaseChange(case, reference, why_not=why_not))
        else:
            was = was or old_cases.moved_away.take(case)
            changes.append(_change(path, reference, case, was, old_cases))
    return changes


def _is_added_or_grown(case: TestCase, was: TestCase | None) -> bool:
    return was is None or bool(_growth(was, case))


def _change(
    path: str, reference: str, case: TestCase, was: TestCase | None, old_cases: "_OldCases"
) -> CaseChange:
    """The change to a case that is no copy. `was` is its earlier form, if it had one."""
    if case.stub:
        return CaseChange(case, reference, is_added=not was)
    growth = _growth(was, case) if was else "new case"
    if growth and old_cases.had_assertions(case, was):
        why_not = f"{reference} took its assertions from other cases"
        return CaseChange(case, reference, why_not=why_not)
    if growth:
        return CaseChange(case, reference, _piece(path, reference, case, was, growth))
    if was and (piece := _piece_of_helper(path, reference, case, was)):
        return CaseChange(case, reference, piece)
    if was and was.digest != case.digest:
        why_not = f"{reference} was edited, but gained no assertion or row"
        return CaseChange(case, reference, why_not=why_not)
    return CaseChange(case, reference)


def _growth(old: TestCase, new: TestCase) -> str:
    """What the case gained, in a few words; nothing, if it gained nothing."""
    if not new.is_parsed:
        return "changed" if old.digest != new.digest else ""
    if (rows := len(new.rows) - len(old.rows)) > 0 and new.digest != old.digest:
        return f"+{counted(rows, 'row')}"
    if old.digest == new.digest or (old.shape == new.shape and old.is_hollow == new.is_hollow):
        return ""
    if (assertions := len(new.assertions) - len(old.assertions)) > 0:
        return f"+{counted(assertions, 'assertion')}"
    has_more_calls = not old.assertions and len(new.calls) > len(old.calls)
    can_now_fail = old.is_hollow and not new.is_hollow
    return "+1 check" if has_more_calls or can_now_fail else ""


def _piece(path: str, reference: str, case: TestCase, was: TestCase | None, what: str) -> WorkPiece:
    return WorkPiece(
        id=digest("case", case.digest, case.context),
        name=reference,
        test=reference,
        what=what,
        file=path,
        words=case.words,
        before=(was or _NO_CASE).text,
        after=case.text,
        size=len(case.assertions) + len(case.rows) + len(case.calls) if case.is_parsed else 0,
    )


def _piece_of_helper(path: str, reference: str, case: TestCase, was: TestCase) -> WorkPiece | None:
    """An assertion that a helper gained is one piece of work, however many cases call it."""
    counts = {name: count for name, _, count in was.helpers}
    for name, helper_digest, count in case.helpers:
        if count > counts.get(name, count):
            what = f"+{counted(count - counts[name], 'assertion')} in {name}"
            piece_id = digest("helper", helper_digest)
            return WorkPiece(
                piece_id, reference, what, path, case.words, after=case.text, test=reference
            )
    return None


def _inputs_of(case: TestCase) -> Sequence[str]:
    """A case that calls nothing, as RSpec's `it { is_expected… }`, has only its set-up."""
    return case.inputs or [case.set_up_words]


class _OldCases:
    """The old cases, of this file and of any other that a case may have come from."""

    def __init__(self, path: str, window: HistoryWindow, wanted_words: list[str]) -> None:
        """`wanted_words` holds the words of each case whose origin is sought."""
        self._window = window
        self._originals: dict[tuple[str, str], str] = {}
        self._lost = Counter[str]()  # assertions that their cases no longer have
        self._inputs: set[str] = set()
        files = [path, *window.relatives(path, wanted_words, of_tests=True)] if wanted_words else []
        gone_elsewhere: list[TestCase] = []
        for file in files:
            old = window.before.cases(file)
            for case, reference in zip(old, references_of(file, old), strict=True):
                self._originals.setdefault((case.digest, case.context), reference)
                self._inputs.update(_inputs_of(case))
            if file in window.touched:
                gone = self._note_losses(old, window.after.cases(file))
                if file != path:
                    gone_elsewhere += gone
        self.moved_away = GoneCases(gone_elsewhere, window.is_rename)

    def _note_losses(self, old: list[TestCase], new: list[TestCase]) -> list[TestCase]:
        """Count the assertions that a file lost, and return the cases that it lost."""
        earlier, gone = pair(old, new, self._window.is_rename)
        for case in gone:
            self._lost.update(case.assertions)
        for case, was in zip(new, earlier, strict=True):
            if was:
                self._lost.update(Counter(was.assertions) - Counter(case.assertions))
        return gone

    def original_of(self, case: TestCase) -> str | None:
        return self._originals.get((case.digest, case.context))

    def had_assertions(self, case: TestCase, was: TestCase | None) -> bool:
        """Whether all that it gained was lost by others, as when cases are split or joined."""
        earlier = was or _NO_CASE
        fresh = Counter(case.assertions) - Counter(earlier.assertions)
        has_more_rows = len(case.rows) > len(earlier.rows)
        were_lost = all(self._lost[assertion] >= count for assertion, count in fresh.items())
        # `raises(Refusal)` is the same assertion whatever is refused.
        has_new_input = was is None and not self._inputs.issuperset(_inputs_of(case))
        return bool(fresh) and were_lost and not (has_more_rows or has_new_input)


# Pairing each case with the one that it was.


def pair(
    old: Sequence[TestCase], new: Sequence[TestCase], is_rename: IsRename
) -> tuple[list[TestCase | None], list[TestCase]]:
    """For each new case of a file the old one that it was, and the old ones that are left."""
    earlier: list[TestCase | None] = [None for _ in new]
    left = dict(enumerate(old))
    for key in _SAMENESS:
        waiting: dict[object, list[int]] = {}
        for index, case in left.items():
            waiting.setdefault(key(case), []).append(index)
        for index, case in enumerate(new):
            matches = waiting.get(key(case), []) if earlier[index] is None else []
            same = (match for match in matches if _may_be_edit(left[match], case, is_rename))
            if (match := next(same, None)) is not None:
                matches.remove(match)
                earlier[index] = left.pop(match)
    if not left:
        return earlier, []
    gone = GoneCases(list(left.values()), is_rename)
    unpaired = [index for index, was in enumerate(earlier) if was is None]
    for index in sorted(unpaired, key=lambda index: -gone.best_for(new[index])[0]):
        earlier[index] = gone.take(new[index], _ALIKE_IN_ITS_FILE)
    return earlier, list(gone.left.values())


class GoneCases:
    """Old cases that are no longer where they were. Each can be taken for one new case."""

    def __init__(self, cases: Sequence[TestCase], is_rename: IsRename) -> None:
        self.left, self._is_rename = dict(enumerate(cases)), is_rename
        self._by_clue: dict[str, list[int]] = {}
        for index, case in self.left.items():
            for clue in _clues(case):
                self._by_clue.setdefault(clue, []).append(index)

    def take(self, case: TestCase, at_least: float = _ALIKE_ELSEWHERE) -> TestCase | None:
        """Remove and return the gone case that is most like this one, if it is alike enough."""
        if not self.left:
            return None
        score, index = self.best_for(case)
        return self.left.pop(index) if score >= at_least else None

    def best_for(self, case: TestCase) -> tuple[float, int]:
        """The similarity and index of the gone case that is most like this one.

        Only those that share its rarest words are compared, or a large rewrite would be slow.
        """
        near: set[int] = set()
        for holders in sorted((self._by_clue.get(clue, []) for clue in _clues(case)), key=len):
            if len(near) < _MOST_COMPARED:
                near.update(index for index in holders[:_MOST_COMPARED] if index in self.left)
        scores = [(_similarity(self.left[index], case), index) for index in near]
        for score, index in sorted(scores, reverse=True):
            if score < _ALIKE_IN_ITS_FILE:
                break
            if _may_be_edit(self.left[index], case, self._is_rename):
                return score, index
        return 0, 0


def _clues(case: TestCase) -> list[str]:
    return [case.digest, *case.names[-1:], *case.words.split()]


def _may_be_edit(old: TestCase, new: TestCase, is_rename: IsRename) -> bool:
    """Whether the new case may be the old one, edited. A retitled one needs more than likeness."""
    if _has_other_subject(old, new, is_rename):
        return False
    if old.names[-1:] == new.names[-1:] or old.digest == new.digest:
        return True
    if _are_nested([*old.assertions, *old.inputs], [*new.assertions, *new.inputs]):
        return True
    retitled = _topics(old.names[-1:]) ^ _topics(new.names[-1:])
    if retitled & (_topics([old.words]) ^ _topics([new.words])):  # the title follows the code
        return old.shape == new.shape and is_rename(words_in(new.words) - words_in(old.words))
    return old.shape == new.shape or old.inputs == new.inputs


def _has_other_subject(old: TestCase, new: TestCase, is_rename: IsRename) -> bool:
    """Whether each stands in a group that is named for something that only its set-up has."""

    def is_named_for_set_up(case: TestCase, other: TestCase) -> bool:
        in_titles = _topics(case.names[:-1]) - _topics(other.names[:-1])
        return bool(in_titles & (_topics([case.set_up_words]) ^ _topics([other.set_up_words])))

    if old.context == new.context:
        return False
    is_other = is_named_for_set_up(old, new) and is_named_for_set_up(new, old)
    return is_other and not is_rename(words_in(new.set_up_words) - words_in(old.set_up_words))


def _topics(texts: Iterable[str]) -> frozenset[str]:
    """The stems of the texts' words, without numbers, which a title repeats from its assertion."""
    return word_stems(re.sub(r"\d+", " ", " ".join(texts)))


def _are_nested(some: Sequence[str], others: Sequence[str]) -> bool:
    return bool(some and others) and (set(some) <= set(others) or set(others) <= set(some))


def _similarity(old: TestCase, new: TestCase) -> float:
    has_same_title = old.names[-1:] == new.names[-1:]
    if old.digest == new.digest or (has_same_title and old.shape == new.shape != ""):
        return 2
    bonus = _SAME_TITLE_BONUS if has_same_title and new.names else 0
    return likeness(old.words, new.words) + bonus
