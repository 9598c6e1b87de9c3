"""Which cited tests are proved, and putting each proof on record."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ledgers.facts import Facts
from ..ledgers.ledger import PROOFS
from ..ledgers.rows import ProofRow
from ..ledgers.secrets import TOKEN_SHAPES
from ..ledgers.weeks import WeekRow
from ..ledgers.writer import Writer
from ..mechanisms.proofs.prover import Proof, Prover
from ..mechanisms.proofs.stored import hash_of_test
from ..mechanisms.receipts import rollback_of, work_hash, work_tree
from ..models.choices import TEST_SECONDS
from ..models.errors import Refused
from ..models.evidence import NOT_RUN, UNSEALED, sandbox_note
from ..models.json_values import Json
from ..models.lines import Line, line_of, spaced
from ..models.paths import ItemPath, dotted
from ..models.week import Week
from .check import CheckReport
from .check_report import NOT_RUN_MARK, PROOF_MARKS
from .rules.mechanism_rules import not_run_in_words
from .validation import Validation


class Cancelled(Refused):
    pass


@dataclass(frozen=True)
class ProofOptions:
    """How a front end follows the proofs, and stops them."""

    on_proof: Callable[[Proof, int, int], object] = lambda proof, done, total: None
    on_start: Callable[[int], object] = lambda total: None
    stop: threading.Event = field(default_factory=threading.Event)
    seconds: float = TEST_SECONDS
    retries: bool = True  # also run what was run before, and did not pass
    on_audit: Callable[[int, int], object] = lambda done, total: None  # of the test files in force


def due_for_proof(validation: Validation, retries: bool = True) -> list[str]:
    """What is run before a week is recorded: new cases with no current proof, and failures."""
    if validation.facts.unaccepted_test_setting:
        return []
    due: list[str] = []
    for path, test in validation.tests.items():
        proof, novelty = validation.proof_of(path), validation.novelty.get(path)
        is_unproved = proof is None and novelty is not None and novelty.is_accepted
        if is_unproved or (proof and retries and not proof.has_passed):
            due.append(test)
    return list(dict.fromkeys(due))


def due_before_confirming(report: CheckReport) -> list[str]:
    """The tests to run before the operator is asked, if nothing else keeps the week out."""
    validation = report.validation
    if not (validation and validation.facts.policy.runs_tests):
        return []
    is_ready = all(error.rule == "proof.fails" for error in report.blockers)
    return due_for_proof(validation) if is_ready else []


def due_on_opening(validation: Validation, row: WeekRow | None) -> list[str]:
    """The tests that the app proves as it opens: the draft's, or those of a recorded `row`."""
    facts = validation.facts
    if facts.unaccepted_test_setting:
        return []
    if row:
        history = facts.proof_history
        proofs = {one.test: history.proof_of(row, one) for one in row.evidence().values()}
    else:
        proofs = {test: validation.proof_of(path) for path, test in _all_tests(validation).items()}
    due = [] if row else due_for_proof(validation, retries=False)
    due += (
        test
        for test, proof in proofs.items()
        if proof and proof.state == "unknown" and proof.sandbox in (NOT_RUN, UNSEALED)
        if not proof.is_edited
    )
    return list(dict.fromkeys(due))


def proofs_as_json(rows: Iterable[WeekRow], facts: Facts) -> Json:
    """What is known today of the tests that these rows cite. A row says what was known then."""
    proofs: list[Json] = []
    causes: set[str] = set()
    for row in rows:
        for path, evidence in row.evidence().items():
            if proof := facts.proof_history.proof_of(row, evidence):
                place = {"week": str(row.week), "path": dotted(path.steps), "case": evidence.test}
                found = {"state": proof.state, "sandbox": proof.sandbox, "later": proof.is_later}
                proofs.append(place | found)
                causes.update([proof.detail] if proof.is_not_run else [])
    return {"proofs": proofs, "notRun": sorted(causes)}


class CitedTest(NamedTuple):
    medium: str
    reference: str  # as the Try gives it
    test: str  # the case or file that it rests on


def tests_in_draft(validation: Validation) -> list[CitedTest]:
    return [
        CitedTest(path.medium, validation.tries[path].mechanization.reference, test)
        for path, test in _all_tests(validation).items()
    ]


def _all_tests(validation: Validation) -> dict[ItemPath, str]:
    """The test behind each Try, including those whose evidence a rewrite keeps."""
    kept = validation.kept_evidence
    return validation.tests | {path: one.test for path, one in kept.items() if one.test}


def tests_in_row(row: WeekRow) -> list[CitedTest]:
    return [
        CitedTest(path.medium, item.mechanization.reference, item.evidence.test)
        for path, item in row.draft.tries()
        if item.evidence and item.evidence.test
    ]


def prove(
    writer: Writer, facts: Facts, week: Week, tests: Iterable[str], options: ProofOptions
) -> list[Proof]:
    """Prove the tests and record each result as it comes. Raises Cancelled if it is stopped."""
    if key := facts.unaccepted_test_setting:
        raise Refused(f"{key} has changed. The operator must run `retro policy accept` first.")
    tree = work_tree(writer.workspace.root, facts)
    hashes = {test: hash_of_test(test, tree) for test in tests}
    options.on_start(len(hashes))
    proofs: list[Proof] = []
    with rollback_of(tree, facts, week) as rollback:
        work = work_hash(tree.root, rollback)
        prover = Prover(tree, facts, rollback, options.seconds, options.stop)
        with closing(prover.prove(list(hashes))) as finished:
            for proof in finished:
                row = ProofRow(
                    week=str(week),
                    work=work,
                    hash=hashes[proof.reference],
                    reference=proof.reference,
                    state=proof.state,
                    detail=TOKEN_SHAPES.without_tokens(proof.detail),
                    passed=proof.has_passed,
                    exit_code=proof.exit_code,
                    sandbox=proof.sandbox,
                    on_prose=proof.on_prose,
                )
                _store_if_new(writer, facts, row)
                proofs.append(proof)
                options.on_proof(proof, len(proofs), len(hashes))
    if options.stop.is_set():
        raise Cancelled(
            f"cancelled after {len(proofs)} of {len(hashes)} proofs. The week is not recorded."
        )
    return proofs


def _store_if_new(writer: Writer, facts: Facts, row: ProofRow) -> None:
    earlier = (old for old in reversed(facts.proofs) if old.reference == row.reference)
    if next(earlier, ProofRow()).content() != row.content():
        with writer.workspace.locked():
            writer.append(PROOFS, row)


# A proof in a few words.


def proof_line(proof: Proof) -> Line:
    """One proof's result. Why tests were not run is left to `not_run_lines`, which says it once."""
    detail = "" if proof.sandbox == NOT_RUN else proof.detail
    remarks = spaced((detail, "muted"), (sandbox_note(proof.sandbox), "muted"))
    return [
        (f"{state_in_words(proof):<8}", PROOF_MARKS[proof.state][1]),
        (proof.reference, ""),
        *remarks,
    ]


def state_in_words(proof: Proof) -> str:
    return NOT_RUN_MARK[0] if proof.sandbox == NOT_RUN else proof.state


def not_run_lines(proofs: Iterable[Proof]) -> list[Line]:
    causes = Counter(proof.detail for proof in proofs if proof.sandbox == NOT_RUN)
    return [line_of(not_run_in_words(count, cause), "warn") for cause, count in causes.items()]
