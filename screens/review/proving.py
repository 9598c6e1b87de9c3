"""Running the proofs, with their progress on show. Escape cancels."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...models.text import counted
from ...reports.evidence import proof_line
from ...reports.lines import line_of

if TYPE_CHECKING:
    from ...mechanisms.proving import Proof
    from .screen import ReviewScreen


def prove_all(screen: ReviewScreen) -> None:
    def announce(proofs: list[Proof]) -> None:
        states = Counter(proof.state for proof in proofs)
        tally = ", ".join(f"{count} {state}" for state, count in states.most_common())
        screen.say(f"Proofs: {tally or 'no test is cited'}.", "bad" if states["fails"] else "good")

    case = screen.session.report.case
    prove_then(screen, list(dict.fromkeys(case.tests.values())) if case else [], announce)


def prove_then(
    screen: ReviewScreen, tests: Sequence[str], then: Callable[[list[Proof]], object]
) -> None:
    from ...gates.week.prove import Proving, prove
    from ..dialogs.progress import ProgressDialog

    session, loop = screen.session, asyncio.get_running_loop()
    if (week := session.week) is None:
        return
    dialog = ProgressDialog(f"Proving {counted(len(tests), 'test')} in a throwaway copy")

    def on_proof(proof: Proof, done: int, total: int) -> None:
        heading = line_of(f"{done} of {total} done", "strong")
        loop.call_soon_threadsafe(dialog.show, heading, proof_line(proof.reference, proof.state))

    proving = Proving(on_proof)

    async def run() -> None:
        try:
            proofs = await asyncio.to_thread(
                prove, session.workspace, session.facts, week, tests, "tui", proving
            )
            await screen.sync(now=True)
        finally:
            was_cancelled = proving.stop.is_set()
            proving.stop.set()  # the app may be closing
            if dialog.is_active:
                await dialog.dismiss(True)
        if not was_cancelled:
            then(proofs)

    screen.ask(dialog, lambda _: proving.stop.set(), otherwise=False)
    dialog.show(line_of(f"0 of {len(tests)} done", "strong"))
    screen.run_worker(partial(screen.attempt, run), group="prove")
