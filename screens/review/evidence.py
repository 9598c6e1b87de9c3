"""What stands behind a reference: the verdict at once, and a preview as soon as it is read."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial

from textual.widget import Widget

from ...gates.week.choices import Choice, chosen
from ...gates.week.lookup import Lookup
from ...models.draft import Try
from ...models.facts import Facts
from ...models.findings import Location
from ...models.receipts import Change
from ...reports.evidence import novelty_span, proof_span
from ...reports.lines import QUOTE_BAR, Line, Span, spaced
from .session import Session

_MARKS: dict[str, Span] = {
    "found": ("✓ found", "good"),
    "none": ("– no mechanism to check", "muted"),
    "unknown": ("? unknown", "warn"),
}


_CLAIM_MARKS: dict[str, Span] = {
    "checking": ("checking…", "muted"),
    "unchanged": ("✗ not new", "bad"),
    "reused": ("✗ already counted", "bad"),
}


def try_at(session: Session, path: Location) -> Try | None:
    """The Try as the validator read it, in canonical spelling."""
    case = session.report.case
    medium = case and case.draft.media.get(str(path[1]))
    if not medium or path[2] != "tryNext" or len(path) < 4:
        return None
    return next(iter(medium.try_next[int(path[3]) :]), None)


def lookup_at(session: Session, path: Location) -> Lookup | None:
    return session.report.case.lookups.get(path) if session.report.case else None


def verdict(lookup: Lookup | None) -> Span:
    if lookup is None:
        return "choose a kind first", "muted"
    return _MARKS.get(lookup.state, (f"✗ {lookup.state}", "bad"))


def receipt(session: Session, path: Location) -> list[Span]:
    """What git and a run of the test say about a Try, beyond that its reference exists."""
    case, item = session.report.case, try_at(session, path)
    if not (case and item):
        return []
    claim = case.claims.get(path)
    if claim and claim.state in _CLAIM_MARKS:
        return spaced(_CLAIM_MARKS[claim.state])
    evidence = case.evidence(path, item)
    return spaced(novelty_span(evidence.novelty), proof_span(evidence.proof)) if evidence else []


def changes_at(session: Session, path: Location) -> tuple[Change, ...]:
    claim = session.report.case and session.report.case.claims.get(path)
    return claim.changes if claim else ()


def cited_at(session: Session, path: Location) -> Choice | None:
    item = try_at(session, path)
    if item is None or item.mechanization.kind is None:
        return None
    return chosen(session.facts.catalog, item.mechanization.kind, item.mechanization.reference)


class Previews:
    """Reads files in a worker, so that no key waits for the disk."""

    def __init__(self, owner: Widget, session: Session, on_ready: Callable[[], None]) -> None:
        self._owner, self._session, self._on_ready = owner, session, on_ready
        self._texts: dict[Choice, str] = {}
        self._asked: dict[Choice, Facts] = {}

    def lines(self, choice: Choice) -> Iterator[Line]:
        if choice.definition is None and self._asked.get(choice) is not self._session.facts:
            self._asked[choice] = self._session.facts  # read again whenever the facts are
            self._owner.run_worker(partial(self._read, choice), group="previews")
        text = choice.definition if choice.definition is not None else self._texts.get(choice)
        for line in ("checking…" if text is None else text or "(empty)").split("\n"):
            yield [(QUOTE_BAR, "accent"), (line, "muted")]

    async def _read(self, choice: Choice) -> None:
        text = await asyncio.to_thread(choice.preview, self._session.workspace)
        if text != self._texts.get(choice):
            self._texts[choice] = text
            self._on_ready()
