"""Recording the week, or superseding it. Each dialog records the very draft that it describes."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rich.cells import cell_len, set_cell_size

from ....authority.reviewing import sign_off
from ....documents.tree import Node
from ....ledgers.weeks import Coverage, WeekRow
from ....mechanisms.proofs.prover import Proof
from ....models.lines import BLANK, Line, labelled, line_of
from ....models.text import counted
from ....reports.history import change_lines, differences
from ....week.check_report import draft_proved_line, figure_counts_line, finding_lines
from ....week.look_up import proof_line
from ....week.parse import ParsedDraft
from ....week.prove import ProofOptions, due_before_confirming, prove
from ....week.record import as_rewrite, prove_and_record
from ....week.rules.review_rules import REASON
from ...dialogs.dialog import ProgressDialog, Question, ReasonDialog
from ...dialogs.signing import coverage_lines, sign_off_question
from ..session import ReviewSession
from ..session_screen import SessionScreen
from ..side_panel import FindingsList
from .item_editing import close_form
from .leaving import open_week

# Running the proofs, with their progress on show. Escape cancels.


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


async def record_week(screen: SessionScreen) -> None:
    close_form(screen)
    await screen.sync(now=True)
    if tests := due_before_confirming(screen.session.report):
        prove_then(screen, tests, lambda _: _confirm(screen))
    else:
        _confirm(screen)


def _confirm(screen: SessionScreen) -> None:
    session, report = screen.session, screen.session.report
    if report.blockers or report.validation is None:
        screen.set_mode("findings")
        findings = screen.query_one(FindingsList)
        findings.highlighted = findings.findings.index(report.blockers[0])
        errors = counted(len(report.blockers), "error")
        screen.say(f"Not recorded: {errors}. Enter goes to the field.", "bad")
    elif session.draft.is_waiting:
        screen.say("Not recorded: the file holds a change that is not taken in yet.", "bad")
    elif session.recorded_row:
        _confirm_rewrite(screen, session.parsed, session.recorded_row)
    else:
        _confirm_first(screen, session.parsed)


def _confirm_first(screen: SessionScreen, parsed: ParsedDraft) -> None:
    session = screen.session
    coverage = session.progress.coverage
    lines = [
        *_totals(session),
        BLANK,
        *_before_recording(session),
        line_of("Once recorded, a week changes only by a rewrite with a reason.", "muted"),
    ]
    question = Question(f"Record {session.week}?", lines, {"record": "Record", "cancel": "Cancel"})
    screen.ask(question, lambda answer: answer == "record" and _record(screen, parsed, coverage))


def _confirm_rewrite(screen: SessionScreen, parsed: ParsedDraft, row: WeekRow) -> None:
    session, draft, coverage = screen.session, parsed.draft, screen.session.progress.coverage

    def keep(reason: str) -> None:
        session.unsent["supersede"].keep(reason)  # the draft may be recorded away under it
        session.edit(session.root.set(REASON, reason or None), undoable=False)

    dialog = ReasonDialog(
        f"Supersede {row.week}",
        [
            line_of(
                f"Row {row.short_id} of {row.when} stays in the ledger. What changes:", "muted"
            ),
            *change_lines(differences(row.draft, draft), session.requirements),
            *_before_recording(session),
        ],
        "Supersede",
        session.requirements.floor("supersedeReason"),
        draft.supersede.reason or session.unsent["supersede"].text,
        keep,
    )
    screen.ask(dialog, lambda reason: _record(screen, as_rewrite(parsed, reason, row), coverage))


def _totals(session: ReviewSession) -> Iterator[Line]:
    labels = session.requirements.labels
    width = max(map(cell_len, labels.values())) + 2
    for medium, counters in session.report.counters.items():
        keep, problem, new_try = (counters[name] for name in ("keep", "problem", "newTry"))
        counts = f"{keep.have} Keep, {problem.have} Problem, {new_try.have} new Try"
        yield labelled(set_cell_size(labels[medium], width), counts, "strong")
    if reason := session.report.floors_reason:
        yield labelled("The operator lowered this week's floors: ", reason, "warn")


def _before_recording(session: ReviewSession) -> Iterator[Line]:
    yield draft_proved_line(session.report)
    yield from filter(None, [figure_counts_line(session.report.figures)])
    if warnings := sum(not finding.is_error for finding in session.report.findings):
        yield line_of(f"! {counted(warnings, 'warning')}. f lists them.", "warn")
    threads = session.reading.threads.values() if session.reading else ()
    yield from coverage_lines(session.progress, threads)


async def _record(screen: SessionScreen, parsed: ParsedDraft, coverage: Coverage) -> None:
    session, confirmed = screen.session, parsed.document.root or Node()
    await session.sync(now=True)
    async with session.saving.lock:
        options = ProofOptions(retries=False)
        result = await asyncio.to_thread(
            prove_and_record, session.operator, parsed, options, coverage
        )
        is_whole = result.row and await session.go_on_from(result, confirmed)
    if result.row:
        session.unsent["supersede"].keep("")
    await screen.sync(now=True)
    if result.row is None:
        errors = result.report.errors
        lines = [line for error in errors for line in finding_lines(error, f"line {error.line}")]
        screen.app.push_screen(
            Question("Not recorded: things changed meanwhile", lines, {"ok": "OK"})
        )
    elif session.filed_under is None:
        await open_week(screen, result.row.week)
    elif result.notice:
        screen.say(f"Recorded, but {result.notice}.", "warn")
    elif result.moved_draft and not is_whole:
        kept_in = session.workspace.name_of(result.moved_draft)
        screen.say(
            f"Recorded as confirmed. What the agent wrote meanwhile is in {kept_in}.", "warn"
        )
    elif session.draft.exists:
        remark = "What the agent changed meanwhile is now a rewrite draft."
        screen.say(f"Recorded as confirmed. {remark}", "warn")
    else:
        screen.say(f"Recorded {result.row.week} as {result.row.short_id}.", "good")


def sign_off_week(screen: SessionScreen) -> None:
    session, row, progress = screen.session, screen.session.recorded_row, screen.session.progress
    if row is None:
        return

    async def answered(answer: str) -> None:
        if answer == "sign":
            await asyncio.to_thread(sign_off, session.operator, row, progress.coverage)
            await screen.sync(now=True)
            screen.say(f"Signed off {row.week}.", "good")

    screen.ask(sign_off_question(row, progress, session.facts), answered)
