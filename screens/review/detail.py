"""The selected row in full: its findings, its conversation, a Try's claim and its evidence."""

from collections.abc import Iterator

from ...gates.week.validation import Validation
from ...models.draft import Grade, Try
from ...models.findings import Finding
from ...models.paths import SUMMARY, ItemPath
from ...models.receipts import Lookup, Mechanism
from ...reports.audit_report import survival_span
from ...reports.evidence_report import diff_lines, evidence_notes
from ...reports.lines import QUOTE_BAR, Line, Span, labelled, line_of, spaced
from ...reports.week_report import conversation
from .form_fields import FIELDS
from .pane_rows import PaneRow
from .session import ReviewSession

_SHOWN_IN_THE_CLAIM = ("text", "try", "summary", "kind", "reference", "status")
_LOOKUP_MARKS: dict[str, Span] = {
    "found": ("✓ found", "good"),
    "none": ("– no mechanism to check", "muted"),
    "unknown": ("? unknown", "warn"),
    "checking": ("checking…", "muted"),
}
_NOVELTY_MARKS: dict[str, Span] = {
    "unchanged": ("✗ not new", "bad"),
    "reused": ("✗ already counted", "bad"),
    "stub": ("✗ stub", "bad"),
}


def findings_of(session: ReviewSession, row: PaneRow) -> list[Finding]:
    return [finding for finding in session.report.findings if finding.item == row.place]


def finding_in_brief(finding: Finding) -> Line:
    mark, tone = ("✗", "bad") if finding.is_error else ("!", "warn")
    return [(f"{mark} {finding.message}", tone), (f". {finding.fix}", "")]


def yaml_comments(row: PaneRow) -> list[Line]:
    return [line_of(comment, "muted") for comment in row.item.comments()] if row.item else []


def lookup_span(lookup: Lookup | None) -> Span:
    if lookup is None:
        return "choose a kind first", "muted"
    return _LOOKUP_MARKS.get(lookup.state, (f"✗ {lookup.state}", "bad"))


def code_lines(mechanism: Mechanism) -> Iterator[Line]:
    for line in (mechanism.text or "(empty)").split("\n"):
        if line.strip():
            yield [(QUOTE_BAR, "accent"), (line, "muted")]


def detail_lines(session: ReviewSession, row: PaneRow) -> Iterator[Line]:
    findings, validation = findings_of(session, row), session.report.validation
    if row.item is None and row.section != SUMMARY:
        yield from map(finding_in_brief, findings)
        yield from (line_of(finding.why, "muted") for finding in findings if finding.why)
        yield line_of(f"Press a to add a {row.title} item.", "muted")
        return
    yield [(row.text.strip(), "strong")] if row.text else [("Press enter to write it.", "muted")]
    yield from yaml_comments(row)
    yield from (finding_in_brief(finding) for finding in findings if finding.path[-1] != "review")
    item = validation and validation.items.get(row.place)
    if item and item.review:
        yield from conversation(item.review)
    if validation and isinstance(item, Try):
        yield _claim_line(validation, row.place, item)
    if isinstance(item, Grade) and (entry := session.watch.prior_try(row.place.medium, row.text)):
        fate = spaced(survival_span(entry), (entry.detail, "muted"))
        yield [(entry.reference or "no mechanism", "accent"), *fate]
    for form_field in FIELDS[row.section]:
        text = form_field.text_in(row.node).strip()
        if text and form_field.label not in _SHOWN_IN_THE_CLAIM:
            yield labelled(f"{form_field.label}: ", text)
    if validation:
        yield from _backing_lines(validation, row.place)


def _claim_line(validation: Validation, place: ItemPath, item: Try) -> Line:
    """What the Try says of its mechanism, and what the look-up, git and a proof say."""
    words = (item.mechanized.status, item.mechanization.kind, item.mechanization.reference)
    verdicts = [lookup_span(validation.lookups.get(place))]
    novelty = validation.novelty.get(place)
    if novelty and novelty.state in _NOVELTY_MARKS:
        verdicts.append(_NOVELTY_MARKS[novelty.state])
    elif evidence := validation.evidence(place):
        verdicts += evidence_notes(evidence)
    return [(" ".join(filter(None, words)), "accent"), *spaced(*verdicts)]


def _backing_lines(validation: Validation, place: ItemPath) -> Iterator[Line]:
    """The work that backs a new Try, or else the mechanism that it cites."""
    if gain := validation.gain_of(place):
        yield from diff_lines(gain.name, gain.before, gain.after)
    elif mechanism := validation.mechanism_of(place):
        yield line_of(mechanism.reference, "accent")
        yield from code_lines(mechanism)
