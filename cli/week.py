"""`retro draft`, `retro check` and `retro record`."""

from collections.abc import Iterator

import click

from ..gates.week import check as validator
from ..gates.week import record as recorder
from ..gates.week.check import Report
from ..gates.week.drafting import start_draft
from ..gates.week.facts import due_week, facts_for
from ..models.findings import tally
from ..models.week import Week
from ..reports.lines import Line, counter_table, finding_lines
from .arguments import (
    open_workspace,
    parse_week,
    read_source,
    resolve_draft,
)
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, say, whole_text


@click.command()
@click.argument("week", type=parse_week, required=False)
@json_option
def draft(week: Week | None, as_json: bool) -> None:
    """Start the draft of WEEK: a commented skeleton, or the week's row if it is recorded.

    A draft that exists is never overwritten. WEEK defaults to the week due for review.
    """
    workspace, facts = open_workspace()
    week = week or due_week(workspace, facts)
    created = start_draft(workspace, week, facts)
    path, row, previous = workspace.draft(week), facts.weeks.winner(week), facts.weeks.before(week)
    prior = {name: previous.tries_of(name) for name in previous.draft.media} if previous else {}
    if as_json:
        print_json(
            {
                "week": str(week),
                "path": str(path),
                "created": created,
                "recorded": row is not None,
                "previousWeek": previous and str(previous.week),
                "priorTries": prior,
            }
        )
        return
    origin = f" from row {row.short_id}" if row else ""
    state = f"Started {week}{origin}" if created else f"{week} already has a draft, left as it is"
    say(f"{state}: {workspace.name_of(path)}")
    if created and previous:
        say(f"It lists {sum(map(len, prior.values()))} Try from {previous.week} for grading.")


@click.command()
@click.argument("draft", required=False)
@json_option
def check(draft: str | None, as_json: bool) -> int:
    """List every finding and counter of DRAFT. Nothing is written.

    DRAFT is a week, a YAML or JSON file, or - for standard input. It defaults to the week due
    for review.
    """
    workspace, facts = open_workspace()
    argument = resolve_draft(draft, workspace, facts)
    source = read_source(argument, workspace)
    report = validator.check(
        source, facts_for(workspace, facts, source, argument.week), argument.week
    )
    if as_json:
        print_json(report.to_json())
    else:
        print_lines(_report_lines(report, "can be recorded" if report.ok else "cannot be recorded"))
    return DONE if report.ok else REFUSED


@click.command()
@click.argument("draft", required=False)
@click.option(
    "--supersede", type=whole_text, metavar="REASON", help="Why a recorded week is rewritten."
)
@json_option
def record(draft: str | None, supersede: str | None, as_json: bool) -> int:
    """Check DRAFT as `retro check` does and, if it passes, append it to the ledger.

    DRAFT is a week, a YAML or JSON file, or - for standard input. It defaults to the week due
    for review.
    """
    workspace, facts = open_workspace()
    argument = resolve_draft(draft, workspace, facts)
    source = recorder.with_reason(read_source(argument, workspace), supersede)
    outcome = recorder.record(workspace, source, "cli", argument.week)
    row = outcome.row
    if as_json:
        stamp = {"id": row.id, "recordedAt": row.text("recordedAt")} if row else {}
        print_json(outcome.report.to_json() | stamp)
    else:
        verdict = f"is recorded as {row.short_id}" if row else "was not recorded"
        print_lines(_report_lines(outcome.report, verdict))
    if outcome.moved_draft:
        notice(f"the week's draft is now {workspace.name_of(outcome.moved_draft)}")
    if outcome.notice:
        notice(outcome.notice)
    return DONE if row else REFUSED


def _report_lines(report: Report, verdict: str) -> Iterator[Line]:
    for finding in report.findings:
        yield from finding_lines(finding, finding.place)
    if report.findings:
        yield []
    yield from counter_table(report)
    counts = f" ({tally(report.findings)})" if report.findings else ""
    yield [
        (f"{report.week or 'The draft'} {verdict}", "good" if report.ok else "bad"),
        (counts, ""),
    ]
