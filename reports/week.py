"""A recorded week, written out for reading."""

from collections.abc import Iterator

from ..models.draft import SECTIONS, Grade, Item, Review, Try
from ..models.evidence import Evidence
from ..models.facts import Facts
from ..models.rows import WeekRow, row_id
from ..models.text import counted, one_line
from .evidence import evidence_spans
from .lines import Line, Span, counter_span, labelled, line_of, proved_line


def standing(row: WeekRow, facts: Facts) -> Line:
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
    else:
        spans = [("not yet reviewed", "warn")]
    if row.is_imported:
        spans.append((" · imported, unverified", "warn"))
    if row.text("id") and row.id != row_id(row.data):
        spans.append((" · edited by hand: see `retro verify`", "bad"))
    if unverified := sum(one.state == "unknown" for one in row.evidence.values()):
        spans.append((f" · {counted(unverified, 'reference')} not verified", "warn"))
    if any(one.novelty and one.novelty.verdict == "unknown" for one in row.evidence.values()):
        spans.append((" · not held against git", "warn"))
    if row.floors_reason:
        spans.append((f" · floors lowered: {one_line(row.floors_reason)}", "warn"))
    return spans


def provenance(row: WeekRow) -> str:
    return f"{row.short_id} · {row.when}" + (f" via {row.via}" if row.via else "")


def week_lines(row: WeekRow, facts: Facts) -> Iterator[Line]:
    yield [(str(row.week), "strong"), (f"  {row.week.days}  ", ""), *standing(row, facts)]
    yield [(f"Row {provenance(row)}", "muted")]
    if row.reason:
        yield [("Rewritten because: ", "muted"), (row.reason, "")]
    standard, counters_of = row.standard(facts.policy), row.counters(facts.policy)
    if not row.is_imported:
        yield proved_line(counters_of.values())
    for name, medium in row.draft.media.items():
        counters = () if row.is_imported else counters_of[name].values()
        yield []
        spans: Line = [span for counter in counters for span in (_GAP, counter_span(counter))]
        yield [(standard.label(name), "accent"), *spans]
        if medium.summary_ja:
            yield [_GAP, (medium.summary_ja, "")]
        for section, items in medium.sections.items():
            if items:
                yield [_GAP, (SECTIONS[section], "strong")]
            for index, item in enumerate(items):
                yield [(f"  {index + 1:>3}. ", "muted"), (item.text or "(no text)", "")]
                evidence = row.evidence.get(("media", name, section, index))
                claim = [item_evidence(item, evidence)] if isinstance(item, Try) else []
                remarks = row.remarks(("media", name, section, index))
                noted = (line_of(remark, "muted") for remark in remarks)
                for line in (*claim, *item_fields(item), *noted):
                    yield [(" " * 7, ""), *line]


_GAP: Span = ("  ", "")


def item_evidence(item: Try, evidence: Evidence | None) -> Line:
    cited, built = item.mechanization, item.mechanized
    claim = " ".join(
        filter(
            None, (built.status, cited.kind, (evidence and evidence.mechanism) or cited.reference)
        )
    )
    return [(claim or "no mechanism", "accent" if claim else "muted"), *evidence_spans(evidence)]


def item_fields(item: Item) -> Iterator[Line]:
    if isinstance(item, Try):
        built = item.mechanized
        fields = {"operation": item.operation, "note": item.mechanization.note, "what": built.what}
        fields |= {"paths": ", ".join(built.paths), "replaces": ", ".join(built.replaces)}
        yield from (labelled(f"{name}: ", text) for name, text in fields.items() if text)
    if isinstance(item, Grade):
        yield [(item.verdict or "ungraded", "accent"), (item.note and f": {item.note}", "")]
    if item.review:
        yield from conversation(item.review)


def conversation(review: Review) -> Iterator[Line]:
    for exchange in (*review.earlier, review):
        if exchange.comment:
            yield [("operator: ", "warn"), (exchange.comment, "")]
        if exchange.reply:
            yield [("agent: ", "good"), (exchange.reply, "")]
