"""`retro prove`, `audit` and `refs`, and the progress that `retro record` shows too."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from ..ledgers.workspace import Workspace
from ..models.choices import KINDS, Kind
from ..models.errors import RetroError
from ..models.lines import QUOTE_BAR, Line, spaced
from ..models.text import counted
from ..models.week import Week
from .arguments import (
    DraftArgument,
    as_agent,
    open_for_showing,
    open_workspace,
    read_argument,
    resolve_draft,
    timeout_option,
    week_option,
)
from .output import DONE, FAILED, REFUSED, emit, json_option, notice, print_lines, say, wants_json

if TYPE_CHECKING:
    from ..ledgers.facts import Facts
    from ..mechanisms.proofs.prover import Proof
    from ..week.look_up import ReferenceMatch
    from ..week.prove import CitedTest

_PROGRESS_STEPS = 10
_MOST_PROGRESS_LINES = 10


@click.command()
@click.argument("draft", required=False)
@timeout_option
@json_option
def prove(draft: str | None, timeout: float) -> int:
    """Run each test that DRAFT cites, with and without the week's work.

    The runs are sealed: no network, no secrets, no lasting write. A recorded week needs no draft.
    A case bites if it passes now and fails without the work, passes if it passes both times, and
    is unknown if it could not be run. The status is 1 if one fails as things are.
    """
    from ..ledgers.writer import Writer
    from ..week.prove import ProofOptions, not_run_lines
    from ..week.prove import prove as prove_tests

    workspace, facts = open_workspace()
    week, cited = _cited_tests(workspace, facts, resolve_draft(draft, workspace, facts))
    options = ProofOptions(on_start=announce_proofs, seconds=timeout)
    if not wants_json():
        options = replace(options, on_proof=_print_proof)
    tests = (test for _, _, test in cited)
    found = prove_tests(Writer(workspace, "cli"), facts, week, tests, options)
    proofs = {proof.reference: proof.to_json() for proof in found}
    results = [
        {"week": str(week), "medium": medium, "reference": reference, "case": test} | proofs[test]
        for medium, reference, test in dict.fromkeys(cited)
    ]
    emit(results, not_run_lines(found))
    return REFUSED if any(proof.state == "fails" for proof in found) else DONE


def _cited_tests(
    workspace: Workspace, facts: Facts, argument: DraftArgument
) -> tuple[Week, list[CitedTest]]:
    from ..week.look_up import look_up_and_check
    from ..week.parse import parse_draft
    from ..week.prove import tests_in_draft, tests_in_row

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
    """Report one finished proof on standard error."""
    from ..models.evidence import NOT_RUN
    from ..week.prove import state_in_words

    # An agent would have to read every line, and the summary counts these two sorts.
    is_counted = proof.state == "bites" or proof.sandbox == NOT_RUN
    if not is_counted or total <= _MOST_PROGRESS_LINES or sys.stderr.isatty():
        notice(f"{done}/{total} {state_in_words(proof)} {proof.reference}")
    if proof.state == "fails":
        for line in proof.output.splitlines():
            notice(f"  {QUOTE_BAR}{line}")


def _print_proof(proof: Proof, *_: int) -> None:
    from ..week.prove import proof_line

    print_lines([proof_line(proof)])
    for line in proof.output.splitlines():
        say(f"  {QUOTE_BAR}{line}", "muted")


@click.command()
@click.option("--no-run", is_flag=True, help="Only read the project and the recorded weeks.")
@timeout_option
@json_option
def audit(no_run: bool, timeout: float) -> int:
    """Say which mechanisms of the recorded weeks still protect anything.

    The case of every Try in force is run, sealed, and what broke is told by the commit that did
    it. The status is 1 while one is gone, failing or unwired and is not retired, or was edited to
    pass and has not been graded since. Otherwise it is 2 if a case that once ran could not be run.
    """
    from ..mechanisms.audit.audit import Audit
    from ..mechanisms.audit.case_runs import RunOptions
    from ..mechanisms.audit.report import audit_lines

    workspace, facts = open_for_showing()
    audited = Audit(workspace.root, facts, is_from_rows=no_run)
    if not no_run:
        audited.run(RunOptions(audit_progress(), seconds=timeout))
        audited.remember(workspace)
    entries = list(audited.in_full())
    emit(entries, audit_lines(entries, facts.policy.week_at(facts.now)))
    if any(entry.is_lost for entry in entries):
        return REFUSED
    return FAILED if any(entry.has_stopped_running for entry in entries) else DONE


def audit_progress() -> Callable[[int, int], None]:
    """A callback that reports progress in at most ten lines, since an agent reads them too."""
    steps_shown = 0

    def note(done: int, total: int) -> None:
        nonlocal steps_shown
        if not done:
            notice(f"running {counted(total, 'test file')} in force; ctrl+c cancels")
        elif done < total and (steps := _PROGRESS_STEPS * done // total) > steps_shown:
            steps_shown = steps
            notice(f"{done}/{total} files")

    return note


@click.command()
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Only this kind.")
@week_option
@click.option("--new", is_flag=True, help="Only the week's work that no Try has.")
@click.argument("query", default="")
@json_option
def refs(kind: Kind | None, week: Week | None, new: bool, query: str) -> None:
    """List the test cases, jobs, hooks, rules, commands, programs and quotas that exist.

    What was built in the week and backs no Try yet comes first, and is marked with a +. QUERY is
    matched fuzzily.
    """
    from ..mechanisms.kinds import KINDS_WITH_REFERENCE

    with as_agent() as agent:
        week = agent.week(week)
        found = agent.references(week, kind, query, new)
    emit(found, map(_match_line, found))
    if wants_json():
        return
    if not new and any(match.is_built for match in found):
        notice(f"+ marks work of {week} that no Try cites yet, and = work that one does")
    if kind and kind not in KINDS_WITH_REFERENCE:
        notice(f"{kind} takes no reference")
    elif not found:
        notice(f"no free work of {week} matches" if new else "no reference matches")


def _match_line(match: ReferenceMatch) -> Line:
    from ..week.look_up import match_mark

    mechanism = match.mechanism
    # A case's title says what it is. A command's name may not.
    is_titled = match.reference.startswith(mechanism.source)
    gist = "" if is_titled else " ".join(match.preview.partition("\n")[0].split())[:60]
    note = gist if mechanism.is_parsed else "not parsed"
    return [
        match_mark(match),
        (f"{match.kind:<12}", "muted"),
        (match.reference, ""),
        *spaced((note, "muted")),
    ]
