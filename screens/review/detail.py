"""The selected row in full: its findings, its conversation, a Try's claim and its evidence."""

from collections.abc import Iterator

from ...models.findings import Finding
from ...reports.lines import Line, line_of, spaced
from ...reports.week import conversation
from .evidence import backing_lines, lookup_at, receipt, try_at, verdict
from .fields import FIELDS
from .outline import SUMMARY, Row, row_path
from .session import Session

_SHOWN_IN_THE_CLAIM = ("text", "try", "summary", "kind", "reference", "status")


def findings_of(session: Session, row: Row) -> list[Finding]:
    return [one for one in session.report.findings if row_path(one.path) == row.path]


def brief(finding: Finding) -> Line:
    mark: Line = [("✗ ", "bad")] if finding.is_error else [("! ", "warn")]
    return [*mark, (finding.message, mark[0][1]), (f". {finding.fix}", "")]


def comments_of(row: Row) -> list[Line]:
    return [line_of(comment, "muted") for comment in (row.item.comments() if row.item else ())]


def detail_lines(session: Session, row: Row) -> Iterator[Line]:
    findings = findings_of(session, row)
    if row.item is None and row.section != SUMMARY:
        yield from map(brief, findings)
        yield from (line_of(one.why, "muted") for one in findings if one.why)
        yield [(f"Press a to add a {row.title} item.", "muted")]
        return
    yield [(row.text.strip(), "strong")] if row.text else [("Press enter to write it.", "muted")]
    yield from comments_of(row)
    yield from (brief(one) for one in findings if one.path[-1] != "review")
    items = dict(session.report.case.draft.items()) if session.report.case else {}
    if (item := items.get(row.path)) and item.review:
        yield from conversation(item.review)
    if item := try_at(session, row.path):
        claim = (item.mechanized.status, item.mechanization.kind, item.mechanization.reference)
        yield [
            (" ".join(filter(None, claim)), "accent"),
            ("  ", ""),
            verdict(lookup_at(session, row.path)),
            *receipt(session, row.path),
        ]
    if row.section == "priorTryReview" and (entry := session.watch.prior_try(row.medium, row.text)):
        yield [
            (entry.reference or "no mechanism", "accent"),
            *spaced(entry.span, (entry.detail, "muted")),
        ]
    for field in FIELDS[row.section]:
        if field.label not in _SHOWN_IN_THE_CLAIM and (text := field.text_in(row.node).strip()):
            yield [(f"{field.label}: ", "muted"), (text, "")]
    yield from backing_lines(session, row.path)
