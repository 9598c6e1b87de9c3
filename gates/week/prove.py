"""Which cited tests are proved, and putting each proof on record."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from ...host import clock
from ...ledgers.ledger import PROOFS
from ...ledgers.workspace import Workspace
from ...mechanisms.proof_state import hash_of_test
from ...mechanisms.proving import Proof, Prover
from ...mechanisms.receipts import work_hash, work_to_take_back, work_tree
from ...models.errors import Refused
from ...models.facts import Facts
from ...models.policy import TEST_SECONDS
from ...models.rows import Json, Via
from ...models.week import Week
from .case import Case


class Cancelled(Refused):
    pass


@dataclass(frozen=True)
class Proving:
    """How a front end follows the proofs, and stops them."""

    on_proof: Callable[[Proof, int, int], object] = lambda proof, done, total: None
    on_start: Callable[[int], object] = lambda total: None
    stop: threading.Event = field(default_factory=threading.Event)
    seconds: float = TEST_SECONDS
    retries: bool = True  # also run what was run before, and did not pass


def due_for_proof(case: Case, retries: bool = True) -> list[str]:
    """What is run before a week is recorded: new cases with no current proof, and failures."""
    due: list[str] = []
    for path, test in case.tests.items() if may_run(case.facts) else ():
        proof = case.proof_of(path)
        claim = case.claims.get(path)
        if proof is None:
            due += [test] if claim and claim.is_accepted else []
        elif retries and not proof.result.passed:
            due.append(test)
    return list(dict.fromkeys(due))


def may_run(facts: Facts) -> bool:
    return not any(loosening.path == ("testCommand",) for loosening in facts.loosenings)


def prove(
    workspace: Workspace, facts: Facts, week: Week, tests: Sequence[str], via: Via, proving: Proving
) -> list[Proof]:
    """Raises Cancelled if it is stopped. The proofs that had finished by then stay on record."""
    if not may_run(facts):
        raise Refused("testCommand has changed. The operator must run `retro policy accept` first.")
    proving.on_start(len(tests))
    tree, proofs = work_tree(workspace.root, facts), list[Proof]()
    hashes = {test: hash_of_test(test, tree) for test in tests}
    with work_to_take_back(tree, facts, week) as (work, no_past):
        about: Json = {"week": str(week), "work": work_hash(work, facts)}
        prover = Prover(
            tree, facts.policy.test_command, work, no_past, proving.seconds, proving.stop
        )
        with closing(prover.prove(tests)) as finished:
            for proof in finished:
                _store(workspace, facts, about | {"hash": hashes[proof.reference]}, proof, via)
                proofs.append(proof)
                proving.on_proof(proof, len(proofs), len(tests))
    if proving.stop.is_set():
        raise Cancelled(
            f"cancelled after {len(proofs)} of {len(tests)} proofs. The week is not recorded."
        )
    return proofs


def _store(workspace: Workspace, facts: Facts, about: Json, proof: Proof, via: Via) -> None:
    content = about | {
        "reference": proof.reference,
        "state": proof.state,
        "detail": facts.token_shapes.without_tokens(proof.detail),
        "passed": proof.has_passed,
        "exitCode": proof.exit_code,
    }
    earlier = (row for row in reversed(facts.proofs) if row.text("reference") == proof.reference)
    if (latest := next(earlier, None)) and content.items() <= latest.data.items():
        return  # it says nothing new
    with workspace.locked():
        PROOFS.append(workspace, content, via, clock.now().astimezone(facts.policy.zone))
