"""`retro prove` and `retro audit`."""

from dataclasses import replace

import click

from ..gates.week.look_up import look_up_and_check
from ..gates.week.parse import parse_draft
from ..gates.week.prove import CitedTest, ProofOptions, tests_in_draft, tests_in_row
from ..gates.week.prove import prove as prove_tests
from ..gates.writer import Writer
from ..ledgers.facts import Facts
from ..ledgers.workspace import Workspace
from ..mechanisms.audit import Audit
from ..mechanisms.prover import Proof
from ..models.errors import RetroError
from ..models.text import counted
from ..models.week import Week
from ..reports.audit_report import audit_lines
from ..reports.evidence_report import proof_line
from ..reports.lines import QUOTE_BAR
from .arguments import (
    DraftArgument,
    open_for_showing,
    open_workspace,
    read_argument,
    resolve_draft,
    timeout_option,
)
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, say


@click.command()
@click.argument("draft", required=False)
@timeout_option
@json_option
def prove(draft: str | None, timeout: float, as_json: bool) -> int:
    """Run each test that DRAFT cites, with and without the week's work.

    The runs are sealed: no network, no secrets, no lasting write. A recorded week needs no draft.
    A case bites if it passes now and fails without the work, passes if it passes both times, and
    is unknown if it could not be run. The status is 1 if one fails as things are.
    """
    workspace, facts = open_workspace()
    week, cited = _cited_tests(workspace, facts, resolve_draft(draft, workspace, facts))
    options = ProofOptions(on_start=announce_proofs, seconds=timeout)
    if not as_json:
        options = replace(options, on_proof=_print_proof)
    tests = (test for _, _, test in cited)
    found = prove_tests(Writer(workspace, "cli"), facts, week, tests, options)
    if as_json:
        proofs = {proof.reference: proof.to_json() for proof in found}
        print_json(
            [
                {"week": str(week), "medium": medium, "reference": reference, "case": test}
                | proofs[test]
                for medium, reference, test in dict.fromkeys(cited)
            ]
        )
    return REFUSED if any(proof.state == "fails" for proof in found) else DONE


def _cited_tests(
    workspace: Workspace, facts: Facts, argument: DraftArgument
) -> tuple[Week, list[CitedTest]]:
    has_draft = argument.path and argument.path.exists()
    if not has_draft and (row := facts.weeks.winner(argument.week)):
        return row.week, tests_in_row(row)
    parsed = parse_draft(read_argument(argument, workspace, facts), facts, argument.week)
    report = look_up_and_check(workspace, facts, parsed)
    if report.validation is None or report.week is None:
        raise RetroError(f"{report.errors[0].place}: {report.errors[0].message}")
    return report.week, tests_in_draft(report.validation)


def announce_proofs(total: int) -> None:
    notice(f"proving {counted(total, 'test')}; ctrl+c cancels")


def note_proof(proof: Proof, done: int, total: int) -> None:
    """As progress, on standard error."""
    notice(f"{done}/{total} {proof.state} {proof.reference}")
    if proof.state == "fails":
        for line in proof.output.splitlines():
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
    workspace, facts = open_for_showing()
    entries = list(Audit(workspace.root, facts).of_all())
    if as_json:
        print_json([entry.to_json() for entry in entries])
    else:
        print_lines(audit_lines(entries, facts.policy.week_at(facts.now)))
    return REFUSED if any(entry.is_lost for entry in entries) else DONE
