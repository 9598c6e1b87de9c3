"""Consolidation: a mechanism that has taken over from those that a Try names in `replaces`."""

from collections.abc import Iterator, Sequence

from ..models.draft import Citation
from ..models.paths import canonical_path
from ..models.receipts import Gain, Mechanism, Replacement, Work
from .code.outline import digest
from .history_window import HistoryWindow
from .kinds import KINDS_WITH_REFERENCE, canonical_reference, is_declared_here
from .project_tree import ProjectTree
from .sorts import FILES, sort_for

_SHARE_ABSORBED = 0.5  # of the words of what is gone


def readings_of(name: str) -> list[Citation]:
    """An entry of `replaces` does not say its kind."""
    return [
        Citation(kind, canonical_reference(kind, name))
        for kind in KINDS_WITH_REFERENCE
        if not is_declared_here(kind)
    ]


def replacement_of(name: str, now: ProjectTree, before: ProjectTree | None) -> Replacement:
    if _replaced(name, now):
        return "present"
    if before is None:
        return "unverified"
    is_doubted = before.commands.doubt_about(name) is not None
    return "gone" if _replaced(name, before) or is_doubted else "never"


def consolidation(citation: Citation, gone: Sequence[str], window: HistoryWindow) -> Work:
    """One piece of work, if the mechanism has changed and now holds what two or more others did."""
    before, after = (list(_mechanisms(citation, tree)) for tree in (window.before, window.after))
    words = {word for mechanism in after for word in mechanism.words.split()}
    absorbed = [
        name
        for name in gone
        if (old := _replaced(name, window.before))
        and not _replaced(name, window.after)
        and len(words.intersection(old.words.split()))
        >= _SHARE_ABSORBED * len(set(old.words.split()))
    ]
    if len(absorbed) < 2 or [one.hashes for one in before] == [one.hashes for one in after]:
        return Work(why_not="it does not hold the checks of what it replaces")
    own = after[0]
    return Work(
        [
            Gain(
                digest("absorbed", *own.hashes.values()),
                f"{own.reference}, as it absorbed {absorbed[0]}",
                f"absorbed {len(absorbed)}",
                own.source,
                own.words,
                before[0].text if before else "",
                own.text,
            )
        ]
    )


def _replaced(name: str, tree: ProjectTree) -> Mechanism | None:
    readings = [*readings_of(name), Citation(None, "", (canonical_path(name),))]
    return next((found for reading in readings for found in _mechanisms(reading, tree)), None)


def _mechanisms(citation: Citation, tree: ProjectTree) -> Iterator[Mechanism]:
    kind, reference = citation.kind, citation.reference
    cited = (
        [sort_for(kind, reference, tree).resolve(reference, tree)]
        if kind in KINDS_WITH_REFERENCE and kind and reference
        else []
    )
    files = [FILES.resolve(path, tree) for path in citation.paths]
    return (resolved.whole for resolved in (*cited, *files) if resolved.whole)
