"""`retro status`, `retro done`, `retro draft`, `retro check` and `retro record`."""

import click

from ..models.findings import Finding
from ..models.lines import line_of
from ..models.text import printable
from ..models.week import Week
from .arguments import (
    TextCommand,
    as_agent,
    open_for_showing,
    parse_week,
    read_argument,
    resolve_draft,
    timeout_option,
)
from .mechanism_commands import announce_proofs, audit_progress, note_proof
from .output import (
    DONE,
    REFUSED,
    emit,
    json_option,
    notice,
    print_json,
    print_lines,
    say,
    wants_json,
    whole_text,
)


@click.command()
@click.option("--full", is_flag=True, help="Leave nothing out.")
@json_option
def status(full: bool) -> None:
    """Say where the running week stands, most urgent first, in under 2,000 characters.

    That is what the operator has asked or answered, a week that is due, what broke, routines in
    trouble, each expectation and quota, and the work built so far. It needs no draft, and changes
    nothing.
    """
    from ..hooks.agent_settings import has_agent_hook
    from ..week.status import week_status

    workspace, facts = open_for_showing()
    found = week_status(workspace, facts, full or wants_json(), has_agent_hook(workspace))
    emit(found, map(line_of, (found.full_text if full else found.text).split("\n")))


@click.command(cls=TextCommand)
@click.argument("id_", metavar="ID")
@click.argument("text", type=whole_text)
@json_option
def done(id_: str, text: str) -> None:
    """Say what you did about the approval or note that `retro status` lists as ID.

    It then leaves the status, and the operator reads TEXT in the next brief, beside the commits
    since. Leave a note open for as long as it is a standing instruction.
    """
    from ..week.instructions import instruction_in_words, say_done

    with as_agent() as agent:
        instruction, row = say_done(agent, id_, text)
    emit(row.data, f"Closed {instruction_in_words(instruction)}. The next brief says what you did.")


@click.command()
@click.argument("week", type=parse_week, required=False)
@json_option
def draft(week: Week | None) -> None:
    """Start the draft of WEEK: a commented skeleton, or the week's row if it is recorded.

    Nothing that is written in a draft is overwritten. WEEK defaults to the week due for review.
    Either way, the week's facts are listed: what the operator said, what was built, vanished,
    overridden or lost, and the figure of each measure.
    """
    from ..week.due_draft import due_week
    from ..week.start_draft import start_draft

    workspace, facts = open_for_showing()
    started = start_draft(workspace, facts, week or due_week(workspace, facts))
    emit(started, started.lines(workspace))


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
def check(draft: str | None, format_: str) -> int:
    """List every finding and counter of DRAFT. Nothing is recorded.

    DRAFT is a week, a YAML or JSON file, or - for standard input. It defaults to the week due
    for review.
    """
    from ..host.git import prefix_of
    from ..week.check_report import report_lines
    from ..week.due_draft import why_nothing_is_due

    with as_agent() as agent:
        workspace, facts = agent.workspace, agent.facts()
        is_routine_check = format_ == "github" and draft is None and not wants_json()
        if is_routine_check and (why := why_nothing_is_due(workspace, facts)):
            notice(f"nothing to check: {why}")
            return DONE
        argument = resolve_draft(draft, workspace, facts)
        report = agent.check(read_argument(argument, workspace, facts), argument.week)
    if wants_json():
        print_json(report.to_json())
    elif format_ == "github":
        prefix = prefix_of(workspace.root)
        print_lines(line_of(_annotation(finding, prefix)) for finding in report.findings)
    else:
        print_lines(report_lines(report))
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
def record(draft: str | None, supersede: str | None, timeout: float) -> int:
    """Prove the new cases of DRAFT, check it and, if it passes, append it to the ledger.

    DRAFT is a week, a YAML or JSON file, or - for standard input. It defaults to the week due
    for review.
    """
    from ..week.check_report import draft_proved_line, report_lines
    from ..week.prove import ProofOptions

    with as_agent() as agent:
        facts = agent.facts()
        argument = resolve_draft(draft, agent.workspace, facts)
        document = read_argument(argument, agent.workspace, facts)
        options = ProofOptions(
            note_proof, announce_proofs, seconds=timeout, on_audit=audit_progress()
        )
        outcome = agent.record(document, argument.week, supersede, options)
    row, report = outcome.row, outcome.report
    if row:
        verdict = f"is recorded as {row.short_id}"
        emit(outcome, [*report_lines(report, verdict), draft_proved_line(report)])
    else:
        emit(outcome, report_lines(report, "was not recorded"))
    return DONE if row else REFUSED


def _annotation(finding: Finding, prefix: str) -> str:
    """A finding as a GitHub workflow command, with that syntax's signs percent-encoded."""

    def encoded(text: str, signs: str) -> str:
        return printable(text).translate({ord(sign): f"%{ord(sign):02X}" for sign in signs})

    file = encoded(finding.file if finding.file.startswith("/") else prefix + finding.file, "%\n:,")
    message = encoded("\n".join(filter(None, (finding.message, finding.why, finding.fix))), "%\n")
    return (
        f"::{finding.severity} "
        f"file={file},line={finding.line},col={finding.column},title={finding.rule}::{message}"
    )
