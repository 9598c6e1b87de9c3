"""A recorded week, written out for reading."""

from collections.abc import Iterator, Sequence

from ..gates.week.counting import recorded_counters
from ..gates.week.week_figures import figure_counts
from ..ledgers.facts import Facts
from ..ledgers.rows import row_id
from ..ledgers.weeks import WeekRow
from ..models.draft import SECTIONS, Grade, Item, Review, Try
from ..models.promises import Judgement
from ..models.text import counted, one_line
from .check_report import counter_span, figure_counts_line, proved_line
from .evidence_report import evidence_spans
from .lines import BLANK, Line, Span, indented, labelled, line_of, spaced
from .measure_report import figure_mark, promise_lines, recorded_item_lines
from .runs_report import activity_lines

PROMISES, ACTIVITY = "Expectations of earlier weeks", "Runs and routines"


def row_status(row: WeekRow, facts: Facts) -> Line:
    """Where a row stands: replaced, contested, reviewed or waiting."""
    rivals = facts.weeks.standing(row.week)
    spans: list[Span]
    if row.id not in {rival.id for rival in rivals}:
        spans = [("superseded", "muted")]
    elif len(rivals) > 1:
        spans = [(f"forked: {len(rivals)} rows stand, and one supersede settles it", "bad")]
    elif row.is_imported:
        return [("imported, unverified", "warn")]
    elif facts.decisions.has_reviewed(row):
        spans = [("reviewed", "good")]
    elif coverage := facts.decisions.coverage_of(row):
        spans = [(f"partly reviewed: {coverage.seen} of {coverage.total} seen", "warn")]
    else:
        spans = [("not yet reviewed", "warn")]
    if row.is_imported:
        spans.append((" · imported, unverified", "warn"))
    if row.stored_id and row.id != row_id(row.data):
        spans.append((" · edited by hand: see `retro verify`", "bad"))
    evidences = row.evidence().values()
    if unverified := sum(evidence.state == "unknown" for evidence in evidences):
        spans.append((f" · {counted(unverified, 'reference')} not verified", "warn"))
    if any(evidence.novelty and evidence.novelty.verdict == "unknown" for evidence in evidences):
        spans.append((" · not held against git", "warn"))
    if row.lowered_floors.reason:
        spans.append((f" · floors lowered: {one_line(row.lowered_floors.reason)}", "warn"))
    return spans


def provenance(row: WeekRow) -> str:
    return f"{row.short_id} · {row.when}" + (f" via {row.via}" if row.via else "")


def week_lines(row: WeekRow, facts: Facts) -> Iterator[Line]:
    yield [(str(row.week), "strong"), (f"  {row.week.days}  ", ""), *row_status(row, facts)]
    yield [(f"Row {provenance(row)}", "muted")]
    if row.reason:
        yield [("Rewritten because: ", "muted"), (row.reason, "")]
    requirements, counters = row.requirements(facts.policy), recorded_counters(row, facts.policy)
    if not row.is_imported:
        has_quota = any(evidence.quota_measure for evidence in row.evidence().values())
        yield proved_line(counters.values(), has_quota)
        yield from filter(None, [figure_counts_line(figure_counts(row.draft))])
    for title, lines in week_records(row, row.body.judged).items():
        yield from (BLANK, line_of(title, "accent"), *indented(lines, 2))
    for name, medium in row.body.media.items():
        shown = () if row.is_imported else counters[name].values()
        yield BLANK
        yield [(requirements.label(name), "accent"), *spaced(*map(counter_span, shown))]
        if medium.summary_ja:
            yield labelled("  ", medium.summary_ja)
        if medium.review:
            yield from indented(conversation(medium.review), 4)
        for section, items in medium.sections.items():
            if items:
                yield line_of(f"  {SECTIONS[section]}", "strong")
            for number, item in enumerate(items, 1):
                yield from _item_lines(section, number, item)


def week_records(row: WeekRow, judgements: Sequence[Judgement]) -> dict[str, list[Line]]:
    records = {
        PROMISES: list(promise_lines(judgements, suggests=False)),
        ACTIVITY: list(activity_lines(row.body.activity)),
    }
    return {title: lines for title, lines in records.items() if lines}


def _item_lines(section: str, number: int, item: Item) -> Iterator[Line]:
    mark = spaced(figure_mark(section, item, item.figure))
    yield [*labelled(f"  {number:>3}. ", item.text or "(no text)"), *mark]
    claim = [item_evidence(item)] if isinstance(item, Try) else []
    remarks = (line_of(remark, "muted") for remark in item.remarks)
    yield from indented((*claim, *item_fields(item), *recorded_item_lines(item), *remarks), 7)


def item_evidence(item: Try) -> Line:
    cited, evidence = item.mechanization, item.evidence
    reference = (evidence and evidence.mechanism) or cited.reference
    claim = " ".join(filter(None, (item.mechanized.status, cited.kind, reference)))
    span: Span = (claim, "accent") if claim else ("no mechanism", "muted")
    return [span, *evidence_spans(evidence)]


def try_fields(item: Try) -> Iterator[Line]:
    built = item.mechanized
    fields = {"operation": item.operation, "note": item.mechanization.note, "what": built.what}
    fields |= {"paths": ", ".join(built.paths), "replaces": ", ".join(built.replaces)}
    return (labelled(f"{name}: ", text) for name, text in fields.items() if text)


def item_fields(item: Item) -> Iterator[Line]:
    if isinstance(item, Try):
        yield from try_fields(item)
    if isinstance(item, Grade):
        yield [(item.verdict or "ungraded", "accent"), (item.note and f": {item.note}", "")]
    if item.review:
        yield from conversation(item.review)


def conversation(review: Review) -> Iterator[Line]:
    for exchange in review.exchanges:
        if exchange.comment:
            yield [("operator: ", "warn"), (exchange.comment, "")]
        if exchange.reply:
            yield [("agent: ", "good"), (exchange.reply, "")]
