"""`retro show`, `retro log` and `retro diff`."""

from collections.abc import Iterator

import click

from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..models.week import Week
from ..reports.ledger_timeline import UnrecordedWeeks, ledger_timeline, totals
from ..reports.lines import Line
from ..reports.rewrite_report import differences, rewrite_lines
from ..reports.week_report import provenance, row_status, week_lines
from .arguments import as_agent, open_workspace, parse_week
from .output import json_option, print_json, print_lines, say


@click.command()
@click.argument("week", type=parse_week, required=False)
@json_option
def show(week: Week | None, as_json: bool) -> None:
    """Print the winning row of WEEK. It defaults to the latest recorded week."""
    with as_agent() as agent:
        row, facts = agent.recorded_row(week), agent.facts()
    if as_json:
        print_json(row.data)
    else:
        print_lines(week_lines(row, facts))


@click.command()
@click.argument("week", type=parse_week, required=False)
@json_option
def log(week: Week | None, as_json: bool) -> None:
    """List the rows of WEEK, or of every week, oldest first. A week's last row wins."""
    _, facts = open_workspace()
    if as_json:
        rows = facts.weeks.rows(week) if week else facts.weeks.all_rows()
        print_json([row.data for row in rows])
        return
    entries = ledger_timeline(facts)
    if week:
        entries = [week if facts.weeks.winner(week) else UnrecordedWeeks(week, week)]
    for entry in entries:
        print_lines(_log_lines(entry, facts))
    if not entries:
        say("No week is recorded yet.")


@click.command()
@click.argument("week", type=parse_week)
@json_option
def diff(week: Week, as_json: bool) -> None:
    """Show what each rewrite of WEEK changed, item by item, oldest first."""
    _, facts = open_workspace()
    facts.weeks.require(week)
    rewrites = facts.weeks.rewrites(week)
    if as_json:
        print_json([_rewrite_json(old, new) for old, new in rewrites])
        return
    for old, new in rewrites:
        print_lines(rewrite_lines(old, new, facts.policy))
    if not rewrites:
        say(f"{week} has one row and was never rewritten.")


def _rewrite_json(old: WeekRow, new: WeekRow) -> dict[str, object]:
    changes = [change._asdict() for change in differences(old.draft, new.draft)]
    rows = {"from": old.id, "to": new.id}
    return {"week": str(new.week), **rows, "reason": new.reason, "changes": changes}


def _log_lines(entry: Week | UnrecordedWeeks, facts: Facts) -> Iterator[Line]:
    if isinstance(entry, UnrecordedWeeks):
        yield [(str(entry), "strong"), ("  not recorded", "warn")]
        return
    for row in facts.weeks.rows(entry):
        counts = " ".join(f"{title} {count}" for title, count in totals(row).items())
        yield [(str(entry), "strong"), (f"  {counts}  ", ""), *row_status(row, facts)]
        yield [(f"          {provenance(row)}", "muted")]
        if row.reason:
            yield [("          reason: ", "muted"), (row.reason, "")]
