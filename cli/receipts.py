"""`retro prove` and `retro audit`."""

import click

from ..gates.week.check import check
from ..gates.week.prove import DEFAULT_SECONDS, Proof, Prover, cited_tests
from ..models.errors import RetroError
from ..models.text import counted
from ..reports.audit import Audit, audit_lines
from ..reports.lines import QUOTE_BAR, Tone
from .arguments import open_workspace, read_source, resolve_draft
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, say

_TONES: dict[str, Tone] = {"bites": "good", "fails": "bad"}
_OUTPUT_LINES = 12


@click.command()
@click.argument("draft", required=False)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="For each run.",
)
@json_option
def prove(draft: str | None, timeout: float, as_json: bool) -> int:
    """Run each test that DRAFT cites, with and without the week's other changes.

    The runs use the policy's testCommand in throwaway copies. A recorded week needs no draft.
    A test bites if it passes now and fails without the work, passes if it passes both times, and
    is unknown if it could not be run. The status is 1 if one fails as things are.
    """
    workspace, facts = open_workspace()
    argument = resolve_draft(draft, workspace)
    row = None if argument.path and argument.path.exists() else facts.weeks.winner(argument.week)
    if row:
        week, content = row.week, row.draft
    else:
        report = check(read_source(argument, workspace), facts, argument.week)
        if report.case is None or report.week is None:
            raise RetroError(f"{report.errors[0].place}: {report.errors[0].message}")
        week, content = report.week, report.case.draft
    cited = cited_tests(workspace.root, facts, content)
    notice(f"proving {counted(len(cited), 'test')} cited in {week}")
    proofs: list[Proof] = []
    for proof in Prover(workspace, facts, week, "cli", timeout).prove(list(cited)):
        proofs.append(proof)
        if not as_json:
            print_lines(
                [
                    [
                        (f"{proof.state:<8}", _TONES.get(proof.state, "warn")),
                        (proof.reference, ""),
                        (f"  {proof.detail}", "muted"),
                    ]
                ]
            )
            for line in proof.output.strip().split("\n")[-_OUTPUT_LINES:] if proof.output else ():
                say(f"  {QUOTE_BAR}{line}", "muted")
    if as_json:
        print_json(
            [
                {"week": str(week), "medium": medium, **proof.to_json()}
                for proof in proofs
                for medium in cited[proof.reference]
            ]
        )
    return REFUSED if any(proof.state == "fails" for proof in proofs) else DONE


@click.command()
@json_option
def audit(as_json: bool) -> int:
    """Say whether the mechanism of every recorded Try is still there.

    The status is 1 if one is gone and no later week graded its Try as dropped.
    """
    workspace, facts = open_workspace()
    entries = Audit(workspace.root, facts).of_all()
    if as_json:
        print_json([entry.to_json() for entry in entries])
    else:
        print_lines(audit_lines(entries, facts.policy.week_at(facts.now)))
    return REFUSED if any(entry.is_lost for entry in entries) else DONE
