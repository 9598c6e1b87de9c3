"""Which test cases of a file are new: each is paired with the case that it was, if there is one."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ..models.receipts import Gain, Work
from ..models.text import counted, quoted
from .case_matching import GoneCases, pair
from .code.outline import TestCase, digest
from .history_window import HistoryWindow
from .languages import language_of
from .project_tree import ProjectTree
from .test_roots import is_named_as_test, may_be_test


def cases_in(tree: ProjectTree, path: str) -> list[TestCase]:
    """The file's cases, stubs too. A file without any is one only where a test is expected."""
    if not (tree.is_code(path) or (is_named_as_test(path) and may_be_test(path))):
        return []
    cases = tree.cases(path)
    if not cases or cases[0].names:
        return cases
    language = language_of(path)
    is_plain_source = language and language.has_inline_tests and "test" not in path
    return cases if path in tree.test_roots and not is_plain_source else []


def references_of(path: str, cases: Sequence[TestCase]) -> list[str]:
    """A title stands alone unless another case has it too. Other names are as runners give them."""
    titles = Counter(case.names[-1] for case in cases if case.names)
    seen = Counter[str]()
    references: list[str] = []
    for case in cases:
        is_title = bool(case.names) and " " in case.names[-1] and titles[case.names[-1]] == 1
        reference = "::".join((path, *(case.names[-1:] if is_title else case.names)))
        seen[reference] += 1
        references.append(reference + (f" ({seen[reference]})" if seen[reference] > 1 else ""))
    return references


class CaseChange(Struct, frozen=True):
    case: TestCase
    reference: str
    gain: Gain | None = None
    why_not: str = ""
    is_added: bool = False


def changes_in(path: str, window: HistoryWindow) -> list[CaseChange]:
    """What became of each case that the file has at the window's end."""
    return window.after.once(
        ("changes", window.start.commits, path), lambda: list(_changes(path, window))
    )


def work_of(changes: Sequence[CaseChange], path: str) -> Work:
    if gains := [change.gain for change in changes if change.gain]:
        return Work(gains)
    if stub := next((one for one in changes if one.is_added and one.case.stub), None):
        return Work(
            stub=f"the case that was added, {quoted(stub.reference, 120)}, {stub.case.stub}"
        )
    telling = [change.why_not for change in changes if change.why_not]
    return Work(why_not="; ".join(telling[:2]) or f"{path} gained no case, assertion or row")


def _changes(path: str, window: HistoryWindow) -> Iterator[CaseChange]:
    old, new = window.before.cases(path), cases_in(window.after, path)
    earlier, _ = pair(old, new)
    open_cases = [
        case for case, was in zip(new, earlier, strict=True) if not was or _growth(was, case)
    ]
    past = _Past(path, window, [case.words for case in open_cases])
    for case, was, reference in zip(new, earlier, references_of(path, new), strict=True):
        origin = past.original_of(case) if not was or _growth(was, case) else None
        was = was or (None if origin else past.moved_away.take(case))
        what = _growth(was, case) if was else "new case"
        if origin:
            why_not = f"{reference} is a rename, move or copy of {origin}"
            yield CaseChange(case, reference, why_not=why_not)
        elif case.stub:
            yield CaseChange(case, reference, is_added=not was)
        elif what and past.had_assertions(case, was):
            yield CaseChange(
                case, reference, why_not=f"{reference} took its assertions from other cases"
            )
        elif what:
            yield CaseChange(case, reference, _gain(path, reference, case, was, what))
        elif was and (gain := _gain_of_helper(path, reference, case, was)):
            yield CaseChange(case, reference, gain)
        else:
            is_edited = was and was.digest != case.digest
            why_not = f"{reference} was edited, but gained no assertion or row" if is_edited else ""
            yield CaseChange(case, reference, why_not=why_not)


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
    return "+1 check" if has_more_calls or (old.is_hollow and not new.is_hollow) else ""


def _gain(path: str, reference: str, case: TestCase, was: TestCase | None, what: str) -> Gain:
    return Gain(
        id=digest("case", case.digest, case.context),
        name=reference,
        test=reference,
        what=what,
        file=path,
        words=case.words,
        before=was.text if was else "",
        after=case.text,
        size=len(case.assertions) + len(case.rows) + len(case.calls) if case.is_parsed else 0,
    )


def _gain_of_helper(path: str, reference: str, case: TestCase, was: TestCase) -> Gain | None:
    """An assertion that a helper gained is one piece of work, however many cases call it."""
    counts = {name: count for name, _, count in was.helpers}
    for name, helper_digest, count in case.helpers:
        if count > counts.get(name, count):
            what = f"+{counted(count - counts[name], 'assertion')} in {name}"
            return Gain(
                digest("helper", helper_digest),
                reference,
                what,
                path,
                case.words,
                after=case.text,
                test=reference,
            )
    return None


class _Past:
    """The old cases, of this file and of any other that a case may have come from."""

    def __init__(self, path: str, window: HistoryWindow, pieces: list[str]) -> None:
        self._originals: dict[tuple[str, str], str] = {}
        gone: list[TestCase] = []
        self._lost = Counter[str]()  # assertions that their cases no longer have
        for file in (path, *window.relatives(path, pieces, of_tests=True)) if pieces else ():
            old = window.before.cases(file)
            new = window.after.cases(file) if file in window.touched else old
            for case, reference in zip(old, references_of(file, old), strict=True):
                self._originals.setdefault((case.digest, case.context), reference)
            if new is not old:
                earlier, left = pair(old, new)
                gone += left if file != path else ()
                self._lost.update(assertion for case in left for assertion in case.assertions)
                for case, was in zip(new, earlier, strict=True):
                    self._lost.update(
                        Counter(was.assertions if was else ()) - Counter(case.assertions)
                    )
        self.moved_away = GoneCases(gone)  # from the other files

    def original_of(self, case: TestCase) -> str | None:
        return self._originals.get((case.digest, case.context))

    def had_assertions(self, case: TestCase, was: TestCase | None) -> bool:
        """Whether all that it gained was lost by others, as when cases are split or joined."""
        fresh = Counter(case.assertions) - Counter(was.assertions if was else ())
        has_more_rows = len(case.rows) > len(was.rows if was else ())
        return (
            bool(fresh)
            and not has_more_rows
            and all(self._lost[one] >= count for one, count in fresh.items())
        )
