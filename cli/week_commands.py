"""`retro status`, `retro draft`, `retro check` and `retro record`."""

from collections.abc import Iterator

import click

from ..host.git import prefix_of
from ..models.findings import Finding, tally
from ..models.lines import BLANK, Line, line_of
from ..models.text import one_line, printable
from ..models.week import Week
from ..week.check import CheckReport
from ..week.check_report import counter_table, draft_proved_line, figure_counts_line, finding_lines
from ..week.prove import ProofOptions
from ..week.start_draft import why_nothing_is_due
from .arguments import as_agent, parse_week, read_argument, resolve_draft, timeout_option
from .mechanism_commands import announce_proofs, audit_progress, note_proof
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, say, whole_text


@click.command()
@click.option("--full", is_flag=True, help="Leave nothing out.")
@json_option
def status(full: bool, as_json: bool) -> None:
    """Say where the running week stands, most urgent first, in under 2,000 characters.

    That is what the operator has asked or answered, a week that is due, what broke, each
    expectation and quota, and the work built so far. It needs no draft, and changes nothing.
    """
    with as_agent() as agent:
        found = agent.status()
    if as_json:
        print_json(found.to_json())
    else:
        print_lines(map(line_of, (found.full_text if full else found.text).split("\n")))


@click.command()
@click.argument("week", type=parse_week, required=False)
@json_option
def draft(week: Week | None, as_json: bool) -> None:
    """Start the draft of WEEK: a commented skeleton, or the week's row if it is recorded.

    Nothing that is written in a draft is overwritten. WEEK defaults to the week due for review.
    Either way, the week's facts are listed: what the operator said, what was built, vanished,
    overridden or lost, and the figure of each measure.
    """
    with as_agent() as agent:
        started = agent.start_draft(week)
    workspace, facts, week = agent.workspace, started.facts, started.week
    if as_json:
        print_json(started.to_json())
        return
    row, previous = facts.weeks.winner(week), facts.weeks.before(week)
    origin = f" from row {row.short_id}" if row else ""
    state = f"{week} already has a draft, left as it is"
    if started.is_created:
        state = f"Started {week}{origin}"
    elif started.is_updated:
        state = f"{week}'s draft now follows the policy and the latest recorded week"
    say(f"{state}: {workspace.name_of(started.path)}")
    if started.is_created and previous:
        say(f"It lists the Try items of {previous.week} for grading.")
    for title, entries in started.lists.items():
        say(f"{title}:", "strong")
        print_lines(line_of(f"  {one_line(str(entry))}") for entry in entries)


@click.command()
@click.argument("draft", required=False)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "github"]),
    default="text",
    help="github prints workflow annotations. With no DRAFT, it passes if none is due.",
)
@json_option
def check(draft: str | None, format_: str, as_json: bool) -> int:
    """List every finding and counter of DRAFT. Nothing is recorded.

    DRAFT is a week, a YAML or JSON file, or - for standard input. It defaults to the week due
    for review.
    """
    with as_agent() as agent:
        workspace, facts = agent.workspace, agent.facts()
        is_routine_check = format_ == "github" and draft is None and not as_json
        if is_routine_check and (why := why_nothing_is_due(workspace, facts)):
            notice(f"nothing to check: {why}")
            return DONE
        argument = resolve_draft(draft, workspace, facts)
        report = agent.check(read_argument(argument, workspace, facts), argument.week)
    if as_json:
        print_json(report.to_json())
    elif format_ == "github":
        prefix = prefix_of(workspace.root)
        print_lines(line_of(_annotation(finding, prefix)) for finding in report.findings)
    else:
        print_lines(_report_lines(report, "can be recorded" if report.ok else "cannot be recorded"))
        if not report.ok and report.week == facts.policy.week_at(facts.now):
            say("The week is still running. `retro status` says where it stands.", "muted")
    return DONE if report.ok else REFUSED


@click.command()
@click.argument("draft", required=False)
@click.option(
    "--supersede", type=whole_text, metavar="REASON", help="Why a recorded week is rewritten."
)
@timeout_option
@json_option
def record(draft: str | None, supersede: str | None, timeout: float, as_json: bool) -> int:
    """Prove the new cases of DRAFT, check it and, if it passes, append it to the ledger.

    DRAFT is a week, a YAML or JSON file, or - for standard input. It defaults to the week due
    for review.
    """
    with as_agent() as agent:
        facts = agent.facts()
        argument = resolve_draft(draft, agent.workspace, facts)
        document = read_argument(argument, agent.workspace, facts)
        options = ProofOptions(
            note_proof, announce_proofs, seconds=timeout, on_audit=audit_progress()
        )
        outcome = agent.record(document, argument.week, supersede, options)
    row = outcome.row
    if as_json:
        print_json(outcome.to_json())
    else:
        verdict = f"is recorded as {row.short_id}" if row else "was not recorded"
        print_lines(_report_lines(outcome.report, verdict))
        if row:
            print_lines([draft_proved_line(outcome.report)])
    return DONE if row else REFUSED


def _annotation(finding: Finding, prefix: str) -> str:
    """GitHub reads these signs as the command's own, so they are percent-encoded."""

    def encoded(text: str, signs: str) -> str:
        return printable(text).translate({ord(sign): f"%{ord(sign):02X}" for sign in signs})

    file = encoded(finding.file if finding.file.startswith("/") else prefix + finding.file, "%\n:,")
    message = encoded("\n".join(filter(None, (finding.message, finding.why, finding.fix))), "%\n")
    return (
        f"::{finding.severity} "
        f"file={file},line={finding.line},col={finding.column},title={finding.rule}::{message}"
    )


def _report_lines(report: CheckReport, verdict: str) -> Iterator[Line]:
    for finding in report.findings:
        yield from finding_lines(finding, finding.place)
    if report.findings:
        yield BLANK
    yield from counter_table(report)
    if figures := figure_counts_line(report.figures):
        yield figures
    counts = f" ({tally(report.findings)})" if report.findings else ""
    yield [
        (f"{report.week or 'The draft'} {verdict}", "good" if report.ok else "bad"),
        (counts, ""),
    ]
