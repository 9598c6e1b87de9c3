"""What stands behind a reference: the verdicts on it, and its code."""

from collections.abc import Iterator

from ...models.draft import Try
from ...models.findings import Location
from ...models.mechanisms import Lookup, Mechanism
from ...reports.evidence import diff_lines, evidence_notes
from ...reports.lines import QUOTE_BAR, Line, Span, line_of, spaced
from .session import Session

_MARKS: dict[str, Span] = {
    "found": ("✓ found", "good"),
    "none": ("– no mechanism to check", "muted"),
    "unknown": ("? unknown", "warn"),
    "checking": ("checking…", "muted"),
}
_CLAIM_MARKS: dict[str, Span] = {
    "unchanged": ("✗ not new", "bad"),
    "reused": ("✗ already counted", "bad"),
    "stub": ("✗ stub", "bad"),
}


def try_at(session: Session, path: Location) -> Try | None:
    """The Try as the validator read it, in canonical spelling."""
    return session.report.case.tries.get(path[:4]) if session.report.case else None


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
    return spaced(*evidence_notes(evidence)) if evidence else []


def cited_at(session: Session, path: Location) -> Mechanism | None:
    return session.report.case.mechanism_of(path) if session.report.case else None


def backing_lines(session: Session, path: Location) -> Iterator[Line]:
    """The work that backs a new Try, or else the mechanism that it cites."""
    claim = session.report.case and session.report.case.claims.get(path)
    if claim and (gain := claim.gain):
        yield from diff_lines(gain.name, gain.before, gain.after)
    elif mechanism := cited_at(session, path):
        yield line_of(mechanism.reference, "accent")
        yield from code_lines(mechanism)


def code_lines(mechanism: Mechanism) -> Iterator[Line]:
    for line in (mechanism.text or "(empty)").split("\n"):
        if line.strip():
            yield [(QUOTE_BAR, "accent"), (line, "muted")]
