"""A Try's evidence in a few words."""

from ..gates.week.reference_search import ReferenceMatch
from ..models.evidence import Evidence, Novelty
from ..models.text import counted, one_line
from .lines import Line, Span, spaced

_PROOFS: dict[str | None, Span] = {
    "bites": ("✓ bites", "good"),
    "passes": ("! passes without the work", "warn"),
    "fails": ("✗ fails", "bad"),
    "unknown": ("? not proved", "warn"),
}


def match_mark(match: ReferenceMatch) -> Span:
    if match.is_free:
        return "+ ", "good"
    return "= " if match.is_built else "  ", "muted"


def proof_line(reference: str, state: str, detail: str = "") -> Line:
    return [(f"{state:<8}", _PROOFS[state][1]), (reference, ""), *spaced((detail, "muted"))]


def proof_span(state: str | None) -> Span:
    return _PROOFS.get(state, ("", ""))


def novelty_span(novelty: Novelty | None) -> Span:
    if novelty is None or novelty.verdict is None:
        return "", ""
    if novelty.verdict == "unknown":
        return "? not held against git", "warn"
    lines = sum(change.gained for change in novelty.line_changes)
    notes = [novelty.gain.what.removeprefix("new ")] if novelty.gain else []
    if lines:
        notes.append(f"+{counted(lines, 'line')}")
    if novelty.window == "grace":
        notes.append("in the grace")
    if novelty.uncommitted:
        notes.append("uncommitted")
    said = ", ".join(filter(None, notes))
    return f"✓ new ({said})" if said else "✓ new", "good"


def evidence_spans(evidence: Evidence | None) -> list[Span]:
    if evidence is None:
        return []
    found: dict[str | None, Span] = {
        "found": ("✓ found", "good"),
        "unknown": (f"? {evidence.detail or 'not verified'}", "warn"),
    }
    return spaced(found.get(evidence.state, ("", "")), *evidence_notes(evidence))


def evidence_notes(evidence: Evidence) -> list[Span]:
    not_parsed: Span = ("" if evidence.parsed else "? not parsed", "warn")
    is_unrun = evidence.test and evidence.novelty and not evidence.proof
    proof: Span = ("not run", "muted") if is_unrun else proof_span(evidence.proof)
    if evidence.quota_measure:
        proof = f"✓ read from {one_line(evidence.quota_measure)}", "good"
    return [novelty_span(evidence.novelty), not_parsed, proof]
