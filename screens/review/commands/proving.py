"""Running the proofs, with their progress on show. Escape cancels."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from ....gates.week.prove import ProofOptions, prove
from ....mechanisms.prover import Proof
from ....models.text import counted
from ....reports.evidence_report import proof_line
from ....reports.lines import line_of
from ...dialogs.dialog import ProgressDialog
from ..session_screen import SessionScreen


def prove_all(screen: SessionScreen) -> None:
    def announce(proofs: list[Proof]) -> None:
        states = Counter(proof.state for proof in proofs)
        counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
        screen.say(f"Proofs: {counts or 'no test is cited'}.", "bad" if states["fails"] else "good")

    validation = screen.session.report.validation
    tests = validation.tests.values() if validation else ()
    prove_then(screen, list(dict.fromkeys(tests)), announce)


def prove_then(
    screen: SessionScreen, tests: Sequence[str], then: Callable[[list[Proof]], object]
) -> None:
    session, loop = screen.session, asyncio.get_running_loop()
    if (week := session.week) is None:
        return
    dialog = ProgressDialog(f"Proving {counted(len(tests), 'test')}")

    def on_proof(proof: Proof, done: int, total: int) -> None:
        heading = line_of(f"{done} of {total} done", "strong")
        loop.call_soon_threadsafe(dialog.show, heading, proof_line(proof.reference, proof.state))

    options = ProofOptions(on_proof)

    async def run() -> None:
        try:
            proofs = await asyncio.to_thread(
                prove, session.operator, session.operator.facts(), week, tests, options
            )
            await screen.sync(now=True)
        finally:
            was_cancelled = options.stop.is_set()
            options.stop.set()  # the app may be closing
            if dialog.is_active:
                await dialog.dismiss(True)
        if not was_cancelled:
            then(proofs)

    screen.ask(dialog, lambda _: options.stop.set(), otherwise=False)
    dialog.show(line_of(f"0 of {len(tests)} done", "strong"))
    screen.run_worker(partial(screen.attempt, run), group="prove")
