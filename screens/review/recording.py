"""ctrl+s: confirm the week, or supersede it."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from ...gates.week.case import Case
from ...gates.week.prove import Proving, due_for_proof
from ...gates.week.record import prove_and_record, with_reason
from ...gates.week.rules.supersede import REASON
from ...models.document import Source
from ...models.findings import tally
from ...models.rows import WeekRow
from ...models.text import counted
from ...reports.difference import change_lines, differences
from ...reports.lines import Line, counter_table, finding_lines, proved_line
from .. import dialogs
from . import editing, proving, weeks

if TYPE_CHECKING:
    from .screen import ReviewScreen


async def begin(screen: ReviewScreen) -> None:
    editing.close_form(screen)
    await screen.sync(now=True)
    report = screen.session.report
    is_ready = all(error.rule == "proof.fails" for error in report.blockers)
    can_run = bool(screen.session.facts.policy.test_command)
    if is_ready and can_run and report.case and (tests := due_for_proof(report.case)):
        proving.prove_then(screen, tests, lambda _: _confirm(screen))
    else:
        _confirm(screen)


def _confirm(screen: ReviewScreen) -> None:
    session = screen.session
    report = session.report
    if report.blockers or report.case is None:
        screen.set_mode("findings")
        screen.findings.highlight(report.blockers[0])
        screen.say(
            f"Not recorded: {counted(len(report.blockers), 'error')}. Enter goes to the field.",
            "bad",
        )
    elif session.draft.is_waiting:
        screen.say("Not recorded: the file holds a change that is not taken in yet.", "bad")
    elif session.row:
        _confirm_rewrite(screen, session.source(), report.case, session.row)
    else:
        _confirm_first(screen, session.source())


# Each dialog holds the source that it describes, and records that very one.


def _confirm_first(screen: ReviewScreen, source: Source) -> None:
    session = screen.session
    seen, total = session.progress.tally(session.document)
    lines: list[Line] = [
        *counter_table(session.report),
        [],
        proved_line(session.report.counters.values()),
        [(f"{tally(session.report.findings)}. {seen}/{total} seen.", "")],
        [("Once recorded, a week changes only by a rewrite with a reason.", "muted")],
    ]
    question = dialogs.Question(
        f"Record {session.week}?", lines, {"record": "Record", "cancel": "Cancel"}
    )
    screen.ask(question, lambda answer: answer == "record" and _record(screen, source))


def _confirm_rewrite(screen: ReviewScreen, source: Source, case: Case, row: WeekRow) -> None:
    session = screen.session
    if source.root and not case.draft.based_on:  # so that a row recorded meanwhile is noticed
        source = replace(source, root=source.root.set(("basedOn",), row.id))

    def keep(reason: str) -> None:
        session.unsent["supersede"].keep(reason)  # the draft may be recorded away under it
        session.edit(session.document.set(REASON, reason or None), undoable=False)

    dialog = dialogs.ReasonDialog(
        f"Supersede {row.week}",
        [
            [(f"Row {row.short_id} of {row.when} stays in the ledger. What changes:", "muted")],
            *change_lines(differences(row.draft, case.draft), case.standard),
            proved_line(case.counters.values()),
        ],
        "Supersede",
        case.standard.floor("supersedeReason"),
        case.draft.supersede.reason or session.unsent["supersede"].text,
        keep,
    )
    screen.ask(dialog, lambda reason: _record(screen, with_reason(source, reason)))


async def _record(screen: ReviewScreen, source: Source) -> None:
    session = screen.session
    await session.sync(now=True)
    async with session.syncing:
        outcome = await asyncio.to_thread(
            prove_and_record,
            session.workspace,
            source,
            "tui",
            session.filed_under,
            Proving(retries=False),
        )
        is_whole = outcome.row and source.root and await session.go_on_from(outcome, source.root)
    if outcome.row:
        session.unsent["supersede"].keep("")
    await screen.sync(now=True)
    if outcome.row is None:
        lines = [
            line
            for error in outcome.report.errors
            for line in finding_lines(error, f"line {error.line}")
        ]
        screen.app.push_screen(
            dialogs.Question("Not recorded: things changed meanwhile", lines, {"ok": "OK"})
        )
    elif session.filed_under is None:
        await weeks.open_week(screen, outcome.row.week)
    elif outcome.notice:
        screen.say(f"Recorded, but {outcome.notice}.", "warn")
    elif outcome.moved_draft and not is_whole:
        kept_in = session.workspace.name_of(outcome.moved_draft)
        screen.say(
            f"Recorded as confirmed. What the agent wrote meanwhile is in {kept_in}.", "warn"
        )
    elif session.draft.exists:
        screen.say(
            "Recorded as confirmed. What the agent changed meanwhile is now a rewrite draft.",
            "warn",
        )
    else:
        screen.say(f"Recorded {outcome.row.week} as {outcome.row.short_id}.", "good")
