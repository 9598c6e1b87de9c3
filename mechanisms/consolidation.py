"""Consolidation: a mechanism that has taken over from those that a Try names in `replaces`."""

import re
from collections.abc import Iterator, Sequence

from ..models.draft import Citation
from ..models.paths import canonical_path
from ..models.receipts import FoundWork, Mechanism, Replacement, WorkPiece
from .existence import FILES, finder_for
from .kinds import KINDS_WITH_REFERENCE, canonical_reference, is_declared_here
from .novelty.history_window import HistoryWindow
from .reading.code.outline import digest
from .reading.project_tree import ProjectTree

_SHARE_ABSORBED = 0.5  # of the words of what is gone
# Any two tests have these in common.
_OF_ANY_TEST = re.compile(
    r"(?i:assert\w*|expect|t|self|this|to(?:be\w*|equal|throw)?|be|not|ok|is|true|false|none|nil|null"
    r"|(?:not)?(?:deep)?(?:strict)?equals?|eq|match|throws|raises|pytest|len|length|error)"
)


def readings_of(name: str) -> list[Citation]:
    """An entry of `replaces` as a citation of each kind, since it does not say which it is."""
    return [
        Citation(kind, canonical_reference(kind, name))
        for kind in KINDS_WITH_REFERENCE
        if not is_declared_here(kind)
    ]


def replacement_of(name: str, now: ProjectTree, before: ProjectTree | None) -> Replacement:
    """Whether what a Try says it replaces is still there, is gone, or never was there."""
    if _mechanism_named(name, now):
        return "present"
    if before is None:
        return "unverified"
    is_doubted = before.commands.doubt_about(name) is not None
    was_there = _mechanism_named(name, before) or is_doubted
    return "gone" if was_there else "never"


def own_words(words: str) -> set[str]:
    """The names and values that tell a check from any other."""
    return {word for word in words.split() if not _OF_ANY_TEST.fullmatch(word)}


def is_unrelated(citation: Citation, name: str, now: ProjectTree, before: ProjectTree) -> bool:
    """Whether the cited mechanism has none of the names and values of one that it replaces."""
    old = _mechanism_named(name, before)
    own = own_words(old.words if old else "")
    words = " ".join(mechanism.words for mechanism in _mechanisms(citation, now))
    return bool(own) and own.isdisjoint(words.split())


def consolidation(citation: Citation, gone: Sequence[str], window: HistoryWindow) -> FoundWork:
    """One piece of work, if the mechanism has changed and now holds what two or more others did."""
    before = list(_mechanisms(citation, window.before))
    after = list(_mechanisms(citation, window.after))
    words = {word for mechanism in after for word in mechanism.words.split()}
    absorbed = [name for name in gone if _is_absorbed(name, words, window)]
    is_unchanged = [old.hashes for old in before] == [new.hashes for new in after]
    if len(absorbed) < 2 or is_unchanged:
        return FoundWork(why_not="it does not hold the checks of what it replaces")
    mechanism = after[0]
    piece = WorkPiece(
        id=digest("absorbed", *mechanism.hashes.values()),
        name=f"{mechanism.reference}, as it absorbed {absorbed[0]}",
        what=f"absorbed {len(absorbed)}",
        file=mechanism.source,
        words=mechanism.words,
        before=before[0].text if before else "",
        after=mechanism.text,
    )
    return FoundWork([piece])


def _is_absorbed(name: str, words: set[str], window: HistoryWindow) -> bool:
    """Whether the named mechanism went away in the window, and `words` hold enough of its own."""
    old = _mechanism_named(name, window.before)
    if old is None or _mechanism_named(name, window.after):
        return False
    old_words = set(old.words.split())
    return len(words & old_words) >= _SHARE_ABSORBED * len(old_words)


def _mechanism_named(name: str, tree: ProjectTree) -> Mechanism | None:
    readings = [*readings_of(name), Citation(None, "", (canonical_path(name),))]
    return next((found for reading in readings for found in _mechanisms(reading, tree)), None)


def _mechanisms(citation: Citation, tree: ProjectTree) -> Iterator[Mechanism]:
    kind, reference = citation.kind, citation.reference
    found = [FILES.resolve(path, tree) for path in citation.paths]
    if kind and kind in KINDS_WITH_REFERENCE and reference:
        found.insert(0, finder_for(kind, reference, tree).resolve(reference, tree))
    return (resolved.whole for resolved in found if resolved.whole)
