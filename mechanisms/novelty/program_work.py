"""What a file of code gained: cases, functions, steps and assertions, or some other logic.

A program's steps are the calls at its top level or in `main`. A new function, its assertions and
the step that calls it are one piece of work.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ...models.receipts import FoundWork, WorkPiece
from ..reading.code.outline import Program, ProgramPart, digest, likeness
from ..reading.excerpts import masked_code
from ..reading.languages import language_of
from .case_work import cases_in, changes_in, work_of
from .history_window import HistoryWindow

_ALIKE = 0.5  # an edited part shares at least this many of its words with what it was

# Ways to tell that two parts are the same one, the surest first.
_SAMENESS: tuple[Callable[[ProgramPart], object], ...] = (
    lambda part: (part.kind, part.digest, part.words),
    lambda part: (part.kind, part.name),
    lambda part: (part.kind, part.digest),
)


def work_in_code(path: str, window: HistoryWindow) -> FoundWork:
    """What a file of code gained. A test file counts by its cases, however it is cited."""
    if why_not := window.why_unchanged(path):
        return FoundWork(why_not=why_not)
    language = language_of(path)
    if not cases_in(window.after, path):
        return _work_in_program(path, window)
    of_cases = work_of(changes_in(path, window), path)
    if language and language.has_inline_tests:
        pieces = [*of_cases.pieces, *_work_in_program(path, window).pieces]
        return FoundWork(pieces) if pieces else of_cases
    return of_cases


def _work_in_program(path: str, window: HistoryWindow) -> FoundWork:
    old, new = window.before.program(path), window.after.program(path)
    if old.all_logic == new.all_logic:
        return FoundWork(why_not=f"{path} has the logic that it had")
    texts = [part.words for part in _added(old.parts, new.parts)] + [new.words]
    others = window.relatives(path, texts, of_tests=False)
    lost = Counter[str]()
    for other in others:
        was = window.before.program(other)
        if set(new.all_logic) <= set(was.all_logic) and not window.before.has(path):
            return FoundWork(why_not=f"{path} is a rename or copy of {other}")
        if other in window.touched:
            lost += Counter(was.all_logic) - Counter(window.after.program(other).all_logic)
            is_renamed = not (window.before.has(path) or window.after.has(other) or old.all_logic)
            if is_renamed and likeness(was.words, new.words) >= _ALIKE:
                old = was
    known = [part for other in others for part in window.before.program(other).parts]
    fresh_logic = Counter(new.all_logic) - Counter(old.all_logic) - lost
    if not fresh_logic:
        return FoundWork(why_not=f"{path} only lost or moved code")
    if pieces := list(_pieces(path, old, new, known)):
        return FoundWork(pieces)
    before, after = window.before.text(path), window.after.text(path)
    what = "logic changed" if old.all_logic else "new program"
    return FoundWork(
        [
            WorkPiece(
                digest("logic", *sorted(fresh_logic)), path, what, path, new.words, before, after
            )
        ]
    )


def _pieces(
    path: str, old: Program, new: Program, known: Sequence[ProgramPart]
) -> Iterator[WorkPiece]:
    added = _added(old.parts, new.parts)
    new_functions = {part.name for part in added if part.kind == "function"}
    new_names = {name.rpartition(".")[2] for name in new_functions}
    functions = (part for part in old.parts if part.kind == "function")
    originals = {_identity(part) for part in (*functions, *known)}
    for part in added:
        # What a new function holds, and the step that calls it, are the same piece of work.
        is_counted = part.kind != "function" and (
            part.owner in new_functions or new_names.intersection(part.uses)
        )
        if not is_counted and _identity(part) not in originals:
            # A step is named by its first words, and the name goes into the row.
            name, what = f"{path}::{masked_code(path, part.name)}", f"new {part.kind}"
            yield WorkPiece(_identity(part), name, what, path, part.words, after=part.text, size=1)


def _identity(part: ProgramPart) -> str:
    return digest(part.kind, part.digest, *part.uses)


def _added(old: Sequence[ProgramPart], new: Sequence[ProgramPart]) -> list[ProgramPart]:
    """The new parts that are no old one, as it was or edited."""
    left, fresh = list(old), list(new)
    for key in _SAMENESS:
        if not (left and fresh):
            break
        shared = Counter(map(key, left)) & Counter(map(key, fresh))
        left, fresh = (_without(parts, key, shared.copy()) for parts in (left, fresh))
    for was in left:
        alike = (part for part in fresh if part.kind == was.kind)
        best = max(alike, key=lambda part: likeness(part.words, was.words), default=None)
        if best and likeness(best.words, was.words) >= _ALIKE:
            fresh.remove(best)
    return fresh


def _without(
    parts: list[ProgramPart], key: Callable[[ProgramPart], object], shared: Counter[object]
) -> list[ProgramPart]:
    """The parts, without the first so many of each key as `shared` gives."""
    kept: list[ProgramPart] = []
    for part in parts:
        shared[key(part)] -= 1
        if shared[key(part)] < 0:
            kept.append(part)
    return kept
