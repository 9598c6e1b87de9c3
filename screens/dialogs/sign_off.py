"""What the operator is told before putting their name to a week."""

from collections.abc import Iterable, Iterator

from ...gates.operator.threads import Thread, threads_in
from ...ledgers.facts import Facts
from ...ledgers.seen_items import Progress
from ...ledgers.weeks import WeekRow
from ...models.text import quoted
from ...reports.lines import Line, line_of
from ...reports.week_report import provenance
from .dialog import Question


def coverage_lines(progress: Progress, threads: Iterable[Thread]) -> Iterator[Line]:
    coverage = progress.coverage
    unseen = coverage.total - coverage.seen
    if not unseen:
        yield line_of(f"✓ All {coverage.total} items are seen.", "good")
    else:
        shown_as = f"partly reviewed: {coverage.seen} of {coverage.total} seen"
        yield line_of(
            f'! {unseen} of {coverage.total} not seen. It will read "{shown_as}".', "warn"
        )
    for thread in threads:
        state = progress.states.get(thread.place)
        if thread.state == "answered" and state and not state.is_seen:
            reply = quoted(thread.exchanges[-1].reply, 200)
            yield line_of(f"! Unread reply on {quoted(thread.subject)}: {reply}", "warn")


def sign_off_question(row: WeekRow, progress: Progress, facts: Facts) -> Question:
    """Answers "sign" to go ahead."""
    threads = threads_in(row.draft.statements(), row.week, facts)
    lines = [line_of(f"Row {provenance(row)}", "muted"), *coverage_lines(progress, threads)]
    return Question(f"Sign off {row.week}?", lines, {"sign": "Sign off", "cancel": "Cancel"})
