"""The operator's answers: to owner decisions, as comments and notes, and on the floors."""

import asyncio
from collections.abc import Callable
from functools import partial

from ....authority.keys import request_to_sign
from ....authority.reviewing import (
    add_comment,
    add_note,
    answer_decision,
    toggle_thread,
    waiting_comments,
    with_comment,
    withdraw_comments,
    withdraw_instruction,
)
from ....authority.waivers import FloorChange, accept_policy, lower_floors, propose_floors
from ....models.draft import Review
from ....models.findings import FLOOR_TITLES
from ....models.lines import Line, labelled, line_of
from ....models.paths import SUMMARY, WHOLE_WEEK, ItemPath
from ....models.policy import WEEK_FLOORS
from ....models.text import counted, says_something
from ....reports.week_reading import exchange_lines, field_lines
from ....week.answers import OwnerDecision
from ....week.instructions import Instruction, instruction_in_words, open_instructions
from ....week.threads import Thread
from ...dialogs.dialog import FormDialog, ReasonDialog, WordsDialog
from ...dialogs.picker import Picker, PickerEntry
from ...dialogs.signing import SigningDialog
from ..detail import finding_line
from ..session import ReviewSession
from ..session_screen import SessionScreen
from .leaving import open_week

_ANY_NOTE = "A note for the agent, if any"
_BLOCKS = "The week cannot be recorded until the agent replies."
_PLAIN_HAND_BACK = "Please mend what is open."


# Owner decisions.


def approve(decision: OwnerDecision, screen: SessionScreen) -> None:
    session = screen.session
    dialog = SigningDialog(
        "Approve this?",
        _decision_lines(session, decision),
        session.operator,
        partial(answer_decision, session.operator, decision, True),
        _ANY_NOTE,
        ("Approve", "Cancel"),
        session.unsent["answer"],
    )
    screen.ask(dialog, lambda _: _report_sent(screen, "answer", "Approved."))


def decline(decision: OwnerDecision, screen: SessionScreen) -> None:
    session = screen.session

    async def send(note: str) -> None:
        await asyncio.to_thread(answer_decision, session.operator, decision, False, note)
        await _report_sent(screen, "answer", "Declined.")

    lines, unsent = _decision_lines(session, decision), session.unsent["answer"]
    dialog = WordsDialog("Decline this?", lines, _ANY_NOTE, "Decline", unsent, is_optional=True)
    screen.ask(dialog, send)


def _decision_lines(session: ReviewSession, decision: OwnerDecision) -> list[Line]:
    draft = session.parsed.draft
    if decision.week != session.week:
        draft = session.facts.weeks.require(decision.week).draft
    return [line_of(decision.text, "strong"), *field_lines(draft.statements()[decision.place])]


async def _report_sent(screen: SessionScreen, unsent: str, outcome: str) -> None:
    screen.session.unsent[unsent].keep("")
    await screen.sync(now=True)
    screen.say(f"{outcome} The agent will find it in `retro status`.", "good")


# Comments, notes and handing the week back.


def _name_and_text_of(session: ReviewSession, place: ItemPath) -> tuple[str, str]:
    """What a place is called, and its own text."""
    item = session.parsed.draft.statements().get(place)
    name = str(session.week)
    if place.section == SUMMARY:
        name = session.requirements.label(place.medium)
    elif place.medium and session.reading:
        name = session.reading.title_of(place)
    return name, item.text if item else ""


async def write_comment(screen: SessionScreen, place: ItemPath | None = None) -> None:
    """Ask for a comment on the item, list or medium under the cursor, or else on the week."""
    session, thread = screen.session, screen.session.subject
    if isinstance(thread, Thread) and thread.week != session.week:
        await open_week(screen, thread.week, thread.place)
        return
    place = place or (session.row.place if session.row else WHOLE_WEEK)
    name, text = _name_and_text_of(session, place)
    _ask_for_comment(screen, place, f"Comment on {name}", [line_of(text, "strong")] if text else [])


def hand_back(screen: SessionScreen) -> None:
    session = screen.session
    findings = [finding for finding in session.shown_findings if finding.rule != "review.open"]
    lines = [finding_line(session, finding) for finding in findings]
    if lines:
        lines.insert(0, line_of(f"The agent gets {counted(len(lines), 'finding')}:", "strong"))
    messages = [finding.message for finding in findings]
    _ask_for_comment(screen, WHOLE_WEEK, f"Hand {session.week} back", lines, messages)


def _ask_for_comment(
    screen: SessionScreen,
    place: ItemPath,
    title: str,
    lines: list[Line],
    findings: list[str] | None = None,
) -> None:
    """Write, reword or withdraw the comment at a place. With findings, it needs no words."""
    session = screen.session
    week, validation = session.week, session.report.validation
    if not (week and validation):
        return
    item = validation.draft.subjects().get(place)
    row = next((row for row in session.all_rows() if row.place == place), None)
    review = (item and item.review) or Review()
    waiting = waiting_comments(validation, place)
    subject = waiting[0].item if waiting else _name_and_text_of(session, place)[1]
    unanswered = review.comment
    if says_something(review.reply):
        unanswered = ""
        lines += exchange_lines([review])
    if waiting and not unanswered:
        unanswered = waiting[0].text
        lines.append(line_of("The draft no longer holds this comment of yours.", "warn"))
    if session.is_as_recorded:
        lines.append(line_of(f"{week} is recorded, so this starts a rewrite draft.", "warn"))

    async def send(text: str) -> None:
        operator = session.operator
        if findings and not text and not dialog.is_withdrawn:
            text = _PLAIN_HAND_BACK
        if text:
            said = week, place, subject, text, waiting, findings or ()
            await asyncio.to_thread(add_comment, operator, *said)
        elif waiting:
            await asyncio.to_thread(withdraw_comments, operator, week, waiting)
        moved = row and row.within(session.root)  # the agent may have written meanwhile
        if moved or place == WHOLE_WEEK:
            root = with_comment(session.root, moved.place if moved else place, text)
            session.edit(root, undoable=False)
        await _report_sent(screen, "comment", "Sent." if text else "Withdrawn.")

    verb = "Send" if findings is None else "Hand back"
    unsent = session.unsent["comment"]
    hint = "A word of your own, if any" if findings else _BLOCKS
    dialog = WordsDialog(title, lines, hint, verb, unsent, unanswered, is_optional=bool(findings))
    screen.ask(dialog, send)


def write_note(screen: SessionScreen) -> None:
    """Ask for a note on the row that was chosen in the panes, or else on the week."""
    session, week, cursor = screen.session, screen.session.week, screen.session.cursor
    is_chosen = cursor.mode == "browse" and cursor.has_moved
    place = session.row.place if session.row and is_chosen else WHOLE_WEEK
    name, subject = _name_and_text_of(session, place)

    async def leave(text: str) -> None:
        if week:
            await asyncio.to_thread(add_note, session.operator, week, place, subject, text)
            await _report_sent(screen, "note", "Noted.")

    lines = [line_of(subject, "strong")] if subject else []
    hint, unsent = "A note needs no reply, and blocks nothing.", session.unsent["note"]
    screen.ask(WordsDialog(f"A note on {name}", lines, hint, "Leave it", unsent), leave)


def withdraw(instruction: Instruction, screen: SessionScreen) -> None:
    async def send() -> None:
        await asyncio.to_thread(withdraw_instruction, screen.session.operator, instruction.id)
        await screen.sync(now=True)
        screen.say("Withdrawn. The agent will find that in `retro status`.", "good")

    screen.confirm("Withdraw this?", [_instruction_line(instruction)], "Withdraw", send)


def choose_what_to_withdraw(screen: SessionScreen) -> None:
    """Offer every open approval and note, since the brief folds many and leaves some out."""
    latest_first = reversed(open_instructions(screen.session.facts))
    entries = [PickerEntry(one, _instruction_line(one)) for one in latest_first]
    screen.ask(Picker("Withdraw which?", entries), lambda chosen: withdraw(chosen, screen))


def _instruction_line(instruction: Instruction) -> Line:
    return labelled(f"{instruction.week}: ", instruction_in_words(instruction, 200))


def resolve_or_reopen(screen: SessionScreen) -> None:
    if (thread := screen.session.thread) is None:
        return

    async def toggle() -> None:
        is_resolved = await asyncio.to_thread(toggle_thread, screen.session.operator, thread)
        if thread.week == screen.session.week:
            screen.session.see(thread.place)
        await screen.sync(now=True)
        screen.say("Resolved." if is_resolved else "Reopened. c asks the agent again.")

    verb = "Reopen" if thread.state == "resolved" else "Resolve"
    screen.confirm(f"{verb} the thread?", exchange_lines(thread.exchanges[-1:]), verb, toggle)


# Accepting a looser policy, and lowering one week's floors.


def ask_to_accept_policy(screen: SessionScreen) -> None:
    session = screen.session
    request_to_sign(session.operator)  # a missing key is said before anything is typed
    shown = session.facts.loosenings
    lines = [line_of("From now on:", "muted")]
    lines += (line_of(f"- {loosening.message}") for loosening in shown)
    decide = partial(accept_policy, session.operator, shown)
    _ask_reason(screen, "Accept the looser policy?", lines, "Accept", decide)


def ask_to_lower_floors(screen: SessionScreen) -> None:
    session, week, requirements = screen.session, screen.session.week, screen.session.requirements
    if week is None:
        return
    request_to_sign(session.operator)  # a missing key is said before anything is typed

    def propose(texts: list[str]) -> FloorChange:
        if not all(text.isdecimal() and len(text) < 6 for text in texts):
            raise ValueError("each floor must be a whole number.")
        floors = dict[str, int](zip(WEEK_FLOORS, map(int, texts), strict=True))
        change = propose_floors(session.facts, week, floors)
        if not change.descriptions:
            raise ValueError("no floor was lowered.")
        return change

    def chosen(change: FloorChange) -> None:
        lines = [line_of(f"For {week} alone, and shown wherever it is read:", "muted")]
        lines += map(line_of, change.descriptions)
        decide = partial(lower_floors, session.operator, change)
        _ask_reason(screen, "Lower the floors?", lines, "Lower", decide)

    fields = {
        FLOOR_TITLES[name]: str(
            max(requirements.floor(name, medium).min for medium in requirements.labels)
        )
        for name in WEEK_FLOORS
    }
    counters = [counter for each in session.report.counters.values() for counter in each.values()]
    marks = {
        FLOOR_TITLES[counter.name]: f"✗ short: only {counter.have}"
        for counter in sorted(counters, key=lambda counter: -counter.have)
        if counter.is_short
    }
    title = f"The floors of {week}"
    screen.ask(
        FormDialog(title, "Give the reason", fields, propose, marks, is_binding=False), chosen
    )


def _ask_reason(
    screen: SessionScreen, title: str, lines: list[Line], verb: str, decide: Callable[[str], object]
) -> None:
    unsent, floor = screen.session.unsent["reason"], screen.session.facts.reason_floor

    async def signed(_: object = None) -> None:
        unsent.text = ""
        await screen.sync(now=True)

    async def decided(reason: str) -> None:
        operator = screen.session.operator
        if request_to_sign(operator):
            screen.ask(SigningDialog(title, lines, operator, lambda _: decide(reason)), signed)
        else:
            await asyncio.to_thread(decide, reason)
            await signed()

    screen.ask(ReasonDialog(title, lines, verb, floor, unsent), decided)
