"""What was done in the operator's name, what waits for their review, and their key's state."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..ledgers.decisions import (
    Answer,
    Comment,
    CommentWithdrawn,
    DamageAccepted,
    FloorsLowered,
    KeyEnrolled,
    Note,
    NoteWithdrawn,
    PolicyAccepted,
    SignOff,
    ThreadMarked,
)
from ..ledgers.enrolled_key import SAMPLE_PASSPHRASE, KeyStanding, displacement
from ..ledgers.facts import Facts
from ..ledgers.leverage_board import LeverageRow
from ..ledgers.rows import Row
from ..ledgers.signatures import IgnoredRow, Signatures
from ..ledgers.verify import unaccepted_rows
from ..ledgers.weeks import WeekRow
from ..ledgers.workspace import LocalSet, Workspace
from ..models.lines import Line, Tone, labelled, line_of
from ..models.text import counted, quoted
from ..models.week import Week
from ..week.answers import answer_in_words
from ..week.due_draft import first_week
from .keys import KeyRequest
from .operator import DONE_HERE

_STATE_TONES: dict[str, Tone] = {"signed": "good", "invalid": "bad", "unchecked": "warn"}
_MOST_NAMED = 3
_CONFIRMED = "acknowledged"


class OperatorAction(NamedTuple):
    row: Row
    summary: str
    is_review: bool = False
    ignored: IgnoredRow | None = None

    @property
    def state(self) -> str:
        if self.ignored:
            return "unchecked" if self.ignored.is_unchecked else "invalid"
        return "signed" if self.row.signature else "unsigned"

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.row.id,
            "at": self.row.timestamp,
            "action": self.summary,
            "state": self.state,
            "needsSignature": self.row.needs_signature or self.ignored is not None,
            "detail": self.ignored and self.ignored.cause,
        }

    def __str__(self) -> str:
        return f"{self.row.when}  {self.summary}"


def operator_actions(facts: Facts) -> list[OperatorAction]:
    """Everything in the ledgers that only the operator can have done, oldest first."""
    actions = [_describe_recording(row) for row in facts.weeks.all_rows() if row.is_operators]
    actions += filter(None, map(_describe_decision, facts.decisions.rows))
    actions += (_describe_leverage_move(row) for row in facts.board.events if row.is_operators)
    return _oldest_first(actions)


def operator_log(facts: Facts) -> list[OperatorAction]:
    """The operator's actions and the decisions that are ignored, oldest first."""
    ignored = (
        OperatorAction(entry.row, summary_of(entry.row), ignored=entry)
        for entry in facts.signatures.ignored
    )
    return _oldest_first([*operator_actions(facts), *ignored])


def summary_of(row: Row) -> str:
    """Say in a few words what a row that needs a signature decided."""
    action = (
        _describe_leverage_move(row) if isinstance(row, LeverageRow) else _describe_decision(row)
    )
    return action.summary if action else "set the policy that later weeks or trials are held to"


def _oldest_first(actions: list[OperatorAction]) -> list[OperatorAction]:
    return sorted(actions, key=lambda action: action.row.seconds or math.inf)


def _describe_recording(row: WeekRow) -> OperatorAction:
    verb = "rewrote" if row.reason else "recorded"
    return OperatorAction(row, f"{verb} {row.week} in the app", is_review=True)


def _describe_leverage_move(row: LeverageRow) -> OperatorAction:
    summaries = {
        "win": f"logged a win for {row.name}",
        "live": f"made {row.name} live",
        "trial": f"started {row.name} on trial, unconfined",
    }
    return OperatorAction(row, summaries.get(row.status or row.event or "", "resumed routines"))


def _describe_decision(row: Row) -> OperatorAction | None:
    match row:
        case SignOff():
            return OperatorAction(row, f"signed off {row.week}", is_review=True)
        case Comment() if row.findings:
            summary = f"handed {row.week} back: {quoted(row.text)}"
        case Comment():
            summary = f"commented on {row.week}: {quoted(row.text)}"
        case Note():
            summary = f"left a note on {row.week}: {quoted(row.text)}"
        case NoteWithdrawn():
            summary = f"withdrew a note on {row.week}: {quoted(row.text)}"
        case Answer():
            summary = answer_in_words(row)
        case CommentWithdrawn():
            summary = f"withdrew a comment on {row.week}: {quoted(row.text)}"
        case ThreadMarked():
            summary = f"{'resolved' if row.resolved else 'reopened'} a thread of {row.week}"
        case PolicyAccepted():
            summary = f"accepted that {'; '.join(row.changes)}: {quoted(row.reason)}"
        case DamageAccepted():
            summary = f"accepted damage to the ledgers: {quoted(row.reason)}"
        case FloorsLowered():
            summary = f"lowered the floors of {row.week}: {quoted(row.reason)}"
        case KeyEnrolled() if row.handover:
            summary = f"replaced the key with {row.fingerprint}, by the old key's signature"
        case KeyEnrolled() if row.supersedes:
            summary = f"replaced a LOST key with {row.fingerprint}: {quoted(row.reason)}"
        case KeyEnrolled():
            summary = f"enrolled the key {row.fingerprint}"
        case _:
            return None
    return OperatorAction(row, summary)


def unacknowledged(workspace: Workspace, facts: Facts) -> list[OperatorAction]:
    """The operator's actions that were neither done nor confirmed in this checkout's app.

    In a new checkout, those are the last review and all since. A review does not clear the list
    by itself, or forging one would hide what came before it.
    """
    actions, confirmed = operator_actions(facts), LocalSet(workspace, _CONFIRMED).read()
    known = {*(confirmed or ()), *(LocalSet(workspace, DONE_HERE).read() or ())}
    others = [action for action in actions if action.row.id not in known]
    reviews = [index for index, action in enumerate(others) if action.is_review]
    return others[max(reviews, default=0) :] if confirmed is None else others


def acknowledge(workspace: Workspace, facts: Facts) -> None:
    LocalSet(workspace, _CONFIRMED).write(action.row.id for action in operator_actions(facts))


def unreviewed(facts: Facts) -> list[WeekRow]:
    return [
        row
        for row in facts.weeks.winners()
        if not row.is_imported and facts.decisions.coverage_of(row) is None
    ]


def week_for_operator(workspace: Workspace, facts: Facts) -> Week:
    """The week that needs the operator, or else the latest one."""
    this_week, drafted = facts.policy.week_at(facts.now), workspace.drafted_weeks()
    begun = [week for week in (*facts.weeks, *drafted) if week <= this_week]
    last_week = this_week - 1
    if ended := [week for week in drafted if week < this_week]:
        return ended[0]
    if waiting := unreviewed(facts):
        return waiting[-1].week
    was_set_up = facts.created_at < last_week.end(facts.policy.zone)
    if was_set_up and all(week < last_week for week in begun):
        return last_week  # nobody has written it
    return max(begun, default=first_week(facts))


# The operator's key and signatures, written out.


def key_alerts(facts: Facts, standing: KeyStanding) -> Iterator[Line]:
    """What the operator must not miss: a key that may not be theirs, and ignored decisions."""
    signatures = facts.signatures
    if standing.displaced:
        yield labelled(
            "NOT YOUR KEY: ", "{}. {}".format(*displacement(signatures, standing)), "bad"
        )
    elif signatures.key and not (standing.is_known or standing.is_sample):
        advice = (
            f"{signatures.key.fingerprint} is enrolled, and you have never used it on this "
            "machine. If it is yours, say so with `retro operator key FILE`."
        )
        yield labelled("Unknown key: ", advice, "bad")
    elif not signatures.enrolments and (unsigned := signatures.in_effect()):
        advice = "Until `retro operator key` enrols a key, more could be slipped in among them."
        yield labelled(f"{counted(len(unsigned), 'unsigned decision')}: ", advice, "warn")
    invalid = [entry for entry in unaccepted_rows(facts) if not entry.is_unchecked]
    for row, cause in invalid[-_MOST_NAMED:]:
        yield labelled("Invalid, so ignored: ", f"{summary_of(row)} ({cause})", "bad")
    if (more := len(invalid) - _MOST_NAMED) > 0:
        yield line_of(f"…and {more} more. `retro operator log` lists them.", "bad")


def key_line(signatures: Signatures, standing: KeyStanding) -> Line:
    """Which key is enrolled, and since when."""
    if signatures.is_unchecked:
        return line_of("The key cannot be checked without ssh-keygen.", "warn")
    if not signatures.enrolments:
        return line_of("No key is enrolled yet.", "muted")
    if standing.is_sample:
        return labelled("Key: ", "the demo's own, with which anybody can sign")
    row = signatures.enrolments[-1]
    line = labelled("Key: ", f"{row.fingerprint}, enrolled {row.when}")
    if row.replaces_a_lost_key:
        return [*line, (f", in place of a lost one: {quoted(row.reason)}", "warn")]
    return line


def log_line(action: OperatorAction) -> Line:
    cause = f"  (ignored: {action.ignored.cause})" if action.ignored else ""
    tone = _STATE_TONES.get(action.state, "muted")
    return [(f"{action.state:<10}", tone), (str(action), ""), (cause, tone)]


def request_lines(request: KeyRequest) -> Iterator[Line]:
    """What a person is told before they type a passphrase."""
    if request.is_sample:
        yield labelled("The demo has a key of its own. Its passphrase is: ", SAMPLE_PASSPHRASE)
    elif request.public is None:
        yield line_of(f"This makes your signing key, {request.file}.")
        yield line_of("Choose a passphrase, and never give it to the agent.")
    else:
        yield line_of(f"Your key is {request.file} ({request.public.fingerprint}).")
    if request.public and request.public.is_hardware:
        yield line_of("Give its passphrase or PIN if it has one, and touch it when it blinks.")
    if request.keeps:
        yield line_of("Enrolling it keeps these decisions in effect, and no others:")
        yield from (line_of(f"  {row.when}  {summary_of(row)}") for row in request.keeps)
    elif request.replaces:
        yield line_of("No decision that was signed with the key that it replaces stays in effect.")
