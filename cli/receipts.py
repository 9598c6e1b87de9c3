"""`retro prove` and `retro audit`."""

from dataclasses import replace

import click

from ..gates.week import prove as prover
from ..gates.week.headless import judge
from ..gates.week.prove import Proving
from ..mechanisms.proving import Proof
from ..models.errors import RetroError
from ..models.text import counted
from ..reports.audit import Audit, audit_lines
from ..reports.evidence import proof_line
from ..reports.lines import QUOTE_BAR
from .arguments import open_workspace, read_source, resolve_draft, timeout_option
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, say


@click.command()
@click.argument("draft", required=False)
@timeout_option
@json_option
def prove(draft: str | None, timeout: float, as_json: bool) -> int:
    """Run each test that DRAFT cites, with and without the week's work.

    The runs use the policy's testCommand in throwaway copies. A recorded week needs no draft.
    A case bites if it passes now and fails without the work, passes if it passes both times, and
    is unknown if it could not be run. The status is 1 if one fails as things are.
    """
    workspace, facts = open_workspace()
    argument = resolve_draft(draft, workspace)
    row = None if argument.path and argument.path.exists() else facts.weeks.winner(argument.week)
    if row:
        week, tries = row.week, dict(row.draft.tries())
        tests = {path: one.test for path, one in row.evidence.items() if one.test and path in tries}
    else:
        report = judge(workspace, read_source(argument, workspace), argument.week)
        if report.case is None or report.week is None:
            raise RetroError(f"{report.errors[0].place}: {report.errors[0].message}")
        week, tries, tests = report.week, report.case.tries, report.case.tests
    proving = Proving(on_start=announce_proofs, seconds=timeout)
    proving = proving if as_json else replace(proving, on_proof=_print_proof)
    found = prover.prove(
        workspace, facts, week, list(dict.fromkeys(tests.values())), "cli", proving
    )
    proofs = {proof.reference: proof for proof in found}
    if as_json:
        cited = (
            (str(path[1]), tries[path].mechanization.reference, test)
            for path, test in tests.items()
        )
        print_json(
            [
                {
                    "week": str(week),
                    "medium": medium,
                    "reference": reference,
                    "case": test,
                    **proofs[test].to_json(),
                }
                for medium, reference, test in dict.fromkeys(cited)
            ]
        )
    return REFUSED if any(proof.state == "fails" for proof in found) else DONE


def announce_proofs(total: int) -> None:
    notice(f"proving {counted(total, 'test')} in a throwaway copy; ctrl+c cancels")


def note_proof(proof: Proof, done: int, total: int) -> None:
    """As progress, on standard error."""
    notice(f"{done}/{total} {proof.state} {proof.reference}")
    for line in proof.output.splitlines() if proof.state == "fails" else ():
        notice(f"  {QUOTE_BAR}{line}")


def _print_proof(proof: Proof, *_: int) -> None:
    print_lines([proof_line(proof.reference, proof.state, proof.detail)])
    for line in proof.output.splitlines():
        say(f"  {QUOTE_BAR}{line}", "muted")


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
