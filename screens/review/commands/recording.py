"""Proving the week, and recording it. Each dialog records the very draft that it describes."""

import asyncio
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from rich.cells import cell_len, set_cell_size

from ....documents.tree import Node
from ....host.sandbox import why_no_sandbox
from ....ledgers.weeks import Coverage, WeekRow
from ....ledgers.writer import Writer
from ....mechanisms.proofs.prover import Proof
from ....models.lines import BLANK, Line, labelled, line_of, plain_text
from ....models.text import counted
from ....reports.history import change_lines, differences
from ....week.check_report import draft_proved_line, figure_counts_line
from ....week.parse import ParsedDraft
from ....week.prove import (
    ProofOptions,
    due_before_confirming,
    due_on_opening,
    not_run_lines,
    prove,
    tests_in_draft,
    tests_in_row,
)
from ....week.record import RecordResult, as_rewrite, prove_and_record
from ...dialogs.dialog import ChoiceDialog, ReasonDialog
from ...history_screen import ask_to_sign_off, coverage_lines
from ..detail import finding_line
from ..session import ReviewSession
from ..session_screen import SessionScreen
from .item_editing import close_form
from .leaving import open_week

_BACKGROUND_NICENESS = 10


def prove_on_opening(screen: SessionScreen) -> None:
    """Once git has answered, run the proofs that are due. Unasked, a test runs only sealed."""
    session, validation = screen.session, screen.session.report.validation
    if not (session.is_to_prove and validation) or session.report.is_pending:
        return
    session.is_to_prove, policy = False, session.facts.policy
    if any(worker.group == "tests" for worker in screen.workers):
        return  # the operator has asked for proofs meanwhile, and these would cancel those
    tests = due_on_opening(validation, session.recorded_row if session.is_as_recorded else None)

    async def prove_if_sealed() -> None:
        if not await asyncio.to_thread(why_no_sandbox, session.workspace.root):
            await _prove_in_background(
                screen, tests, ThreadPoolExecutor(1, initializer=_lower_priority)
            )

    may_use = policy.tests_may_use
    if tests and policy.runs_tests and not (may_use.network or may_use.env):
        screen.run_worker(partial(screen.attempt, prove_if_sealed), group="tests", exclusive=True)


def _lower_priority() -> None:
    """Only Linux lowers just this thread and what it starts. Elsewhere the whole app would slow."""
    if sys.platform == "linux":
        os.nice(_BACKGROUND_NICENESS)


def prove_all(screen: SessionScreen) -> None:
    session, validation = screen.session, screen.session.report.validation
    cited = tests_in_draft(validation) if validation else []
    if session.recorded_row and session.is_as_recorded:
        cited = tests_in_row(session.recorded_row)
    tests = list(dict.fromkeys(one.test for one in cited))

    async def prove_and_tell() -> None:
        proofs = await _prove_in_background(screen, tests)
        if not_run := not_run_lines(proofs):
            screen.say(plain_text(not_run[0]), "warn")
            return
        states = Counter(proof.state for proof in proofs)
        failures = f"; {states['fails']} failed" if states["fails"] else ""
        outcome = f"Bites: {states['bites']} of {counted(len(proofs), 'test')}{failures}."
        screen.say(outcome, "bad" if failures else "good")

    screen.run_worker(partial(screen.attempt, prove_and_tell), group="tests", exclusive=True)


async def _prove_in_background(
    screen: SessionScreen, tests: Sequence[str], pool: Executor | None = None
) -> list[Proof]:
    """Prove the tests while the operator goes on, and show the progress in the top line."""
    session, stop = screen.session, threading.Event()

    def report(done: int, total: int) -> None:
        if not stop.is_set():
            session.proving = done, total

    try:
        return await _prove(screen, tests, report, stop, pool)
    finally:
        stop.set()  # another run has taken its place, or the app is closing
        session.proving = None


async def _prove(
    screen: SessionScreen,
    tests: Sequence[str],
    report: Callable[[int, int], None],
    stop: threading.Event,
    pool: Executor | None = None,
) -> list[Proof]:
    writer, week = Writer(screen.session.workspace, "tui"), screen.session.week
    options = ProofOptions(on_proof=lambda _, done, total: report(done, total), stop=stop)
    report(0, len(tests))
    proofs = await asyncio.get_running_loop().run_in_executor(
        pool, lambda: prove(writer, writer.facts(), week, tests, options) if week else []
    )
    await screen.sync(now=True)
    return proofs


async def record_week(screen: SessionScreen) -> None:
    close_form(screen)
    await screen.sync(now=True)
    if tests := due_before_confirming(screen.session.report):
        title = f"Proving {counted(len(tests), 'test')}"
        screen.wait_for(title, partial(_prove, screen, tests), lambda _: _confirm(screen))
    else:
        _confirm(screen)


def _confirm(screen: SessionScreen) -> None:
    session, report = screen.session, screen.session.report
    if report.blockers and session.is_as_recorded:
        lines = [finding_line(session, error) for error in report.blockers]
        title = f"{session.week} stays recorded. A rewrite would have to mend this"
        screen.app.push_screen(ChoiceDialog(title, lines, {"ok": "OK"}))
    elif report.blockers or report.validation is None:
        screen.set_mode("findings")
        findings = screen.side.findings
        findings.highlighted = findings.findings.index(report.blockers[0])
        verdict = report.verdict
        if verdict.state == "refused":
            errors = counted(len(verdict.repairs), "error")
            screen.say(
                f"Not recorded: {errors}. Enter goes to it, and B hands the week back.", "bad"
            )
        else:
            screen.say(f"Not recorded: the week {verdict.words}.", verdict.tone)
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
        *_total_lines(session),
        BLANK,
        *_readiness_lines(session),
        line_of("Once recorded, a week changes only by a rewrite with a reason.", "muted"),
    ]
    record = partial(_record, screen, parsed, coverage)
    screen.confirm(f"Record {session.week}?", lines, "Record", record)


def _confirm_rewrite(screen: SessionScreen, parsed: ParsedDraft, row: WeekRow) -> None:
    session, draft, coverage = screen.session, parsed.draft, screen.session.progress.coverage
    lines = [
        line_of(f"The record of {row.when} stays in the history. What changes:", "muted"),
        *change_lines(differences(row.draft, draft), session.requirements),
        *_readiness_lines(session),
    ]
    unsent, floor = session.unsent["supersede"], session.requirements.floor("supersedeReason")
    unsent.keep(unsent.text or draft.supersede.reason)
    dialog = ReasonDialog(f"Supersede {row.week}", lines, "Supersede", floor, unsent)
    screen.ask(dialog, lambda reason: _record(screen, as_rewrite(parsed, reason, row), coverage))


def _total_lines(session: ReviewSession) -> Iterator[Line]:
    labels = session.requirements.labels
    width = max(map(cell_len, labels.values())) + 2
    for medium, counters in session.report.counters.items():
        keep, problem, new_try = (counters[name] for name in ("keep", "problem", "newTry"))
        counts = f"{keep.have} Keep, {problem.have} Problem, {new_try.have} new Try"
        yield labelled(set_cell_size(labels[medium], width), counts, "strong")
    if reason := session.report.floors_reason:
        yield labelled("The operator lowered this week's floors: ", reason, "warn")


def _readiness_lines(session: ReviewSession) -> Iterator[Line]:
    yield draft_proved_line(session.report)
    yield from filter(None, [figure_counts_line(session.report.figures)])
    if warnings := sum(not finding.is_error for finding in session.report.findings):
        yield line_of(f"! {counted(warnings, 'warning')}. Back out, and f lists them.", "warn")
    threads = session.reading.threads.values() if session.reading else ()
    yield from coverage_lines(session.progress, threads)


def _record(screen: SessionScreen, parsed: ParsedDraft, coverage: Coverage) -> None:
    session, confirmed = screen.session, parsed.document.root or Node()

    async def record(
        report: Callable[[int, int], None], stop: threading.Event
    ) -> tuple[RecordResult, bool]:
        await session.sync(now=True)
        async with session.saving.lock:
            options = ProofOptions(on_audit=report, stop=stop, retries=False)
            result = await asyncio.to_thread(
                prove_and_record, session.operator, parsed, options, coverage
            )
            is_whole = bool(result.row) and await session.go_on_from(result, confirmed)
        if result.row:
            session.unsent["supersede"].keep("")
        await screen.sync(now=True)
        return result, is_whole

    title = f"Recording {session.week}: running the tests in force"
    screen.wait_for(
        title, record, lambda outcome: _report_outcome(screen, *outcome), group="record"
    )


async def _report_outcome(screen: SessionScreen, result: RecordResult, is_whole: bool) -> None:
    session = screen.session
    if result.row is None:
        lines = [finding_line(session, error) for error in result.report.errors]
        screen.app.push_screen(
            ChoiceDialog("Not recorded: things changed meanwhile", lines, {"ok": "OK"})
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
        screen.say(f"Recorded {result.row.week}.", "good")


def sign_off_week(screen: SessionScreen) -> None:
    session = screen.session
    if row := session.recorded_row:
        refresh = partial(screen.sync, now=True)
        ask_to_sign_off(screen, session.operator, row, session.progress, refresh)
