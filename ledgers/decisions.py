"""The decisions ledger: the accepted policy, the operator's key and answers, and what was done."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Annotated

from pydantic import Field

from ..documents.typed_reader import read_stored
from ..models.base import Model
from ..models.json_values import Json
from ..models.policy import NO_FLOORS, Floors, MediumPolicy, Policy
from ..models.public_key import PublicKey
from ..models.text import comparable
from ..models.week import Week
from .rows import RowT, SupersedingRow, SupersedingRowT, in_order
from .weeks import Coverage, RecordedWeeks, WeekRow


class DecisionRow(SupersedingRow):
    tag_key = "action"
    optional_keys = ("supersedes", "withdraws")


class WorkspaceCreated(DecisionRow):
    tag = "created"


class StoredProtocol(Model):
    hash: str = ""
    """A digest of the file. While that is the same, the rules need not be read."""
    rules: list[Json] = []
    """Each rule, as it was read."""


class PolicyRow(DecisionRow):
    optional_keys = ("protocol",)

    stored_policy: Annotated[Json, Field(alias="policy")] = {}
    """Every value of the policy."""
    protocol: StoredProtocol | None = None
    """The protocol that was in force with it, if there was one."""

    @cached_property
    def policy(self) -> Policy:
        return read_stored(Policy, self.stored_policy)


class Baseline(PolicyRow):
    """The policy under which a week was recorded. Later weeks are held to it."""

    tag = "baseline"


class LeverageBaseline(PolicyRow):
    """The limits on automations under which a trial began. Later trials are held to them."""

    tag = "limits"
    is_widening = True


class PolicyAccepted(PolicyRow):
    tag = "accept-policy"
    is_widening = True
    is_operators_only = True

    reason: str = ""
    """The operator's reason."""
    changes: list[str] = []
    """Each loosening that was accepted, in words."""


class WeekDecision(DecisionRow):
    is_operators_only = True

    week: str = ""
    """The ISO week that it is about."""


class FloorsLowered(WeekDecision):
    tag = "week-floors"
    is_widening = True
    optional_keys = ()

    reason: str = ""
    """The operator's reason."""
    floors: Floors = NO_FLOORS
    """The general floors for this week."""
    media_policy: dict[str, MediumPolicy] = {}
    """Each medium's own floors for this week."""


class Remark(WeekDecision):
    """Words for the agent about an item, a list, a medium or the whole week."""

    medium: str = ""
    """The medium that it is about. Blank for the whole week."""
    section: str = ""
    """The list, or the summary, which also stands for its medium."""
    item: str = ""
    """The item's text at the time. Blank for a whole list."""


class Comment(Remark):
    """A remark that keeps the week from being recorded until the agent replies."""

    tag = "comment"
    optional_keys = ("supersedes", "withdraws", "findings")

    text: Annotated[str, Field(alias="comment")] = ""
    """The operator's words."""
    withdraws: list[str] = []
    """The ids of the comments that it replaces."""
    findings: list[str] = []
    """Where it hands the week back: the message of each finding that was open."""


class Note(Remark):
    """A remark that needs no reply, and blocks nothing."""

    tag = "note"

    text: Annotated[str, Field(alias="note")] = ""
    """The operator's words."""


class Answer(Remark):
    """The answer to an `owner-decision` Try in these very words. A reworded Try asks again."""

    optional_keys = ("supersedes", "note")

    operation: str = ""
    """The Try's operation at the time."""
    text: Annotated[str, Field(alias="note")] = ""
    """What the operator added, if anything."""


class Approved(Answer):
    tag = "approve"
    is_widening = True


class Declined(Answer):
    tag = "decline"


class CommentWithdrawn(WeekDecision):
    tag = "withdraw"

    text: Annotated[str, Field(alias="comment")] = ""
    """The words of the comment, if they are repeated here."""
    withdraws: list[str] = []
    """The ids of the comments that no longer need a reply."""


class NoteWithdrawn(WeekDecision):
    tag = "withdraw-note"

    about: str = ""
    """The id of the note."""
    text: Annotated[str, Field(alias="note")] = ""
    """The words of the note."""


class Done(DecisionRow):
    """The agent's word for what it did about an approval or a note. Nothing has checked it."""

    tag = "done"

    about: str = ""
    """The id of the approval or the note."""
    text: str = ""
    """What the agent says that it did."""


class SignOff(WeekDecision):
    tag = "sign-off"

    row: str = ""
    """The id of the week's row."""
    coverage: Coverage | None = None
    """How much of it the operator had seen."""


class ThreadMarked(WeekDecision):
    """The operator resolved a thread, or reopened it."""

    tag = "thread"

    comment: str = ""
    """The id of its latest comment."""
    resolved: bool = False
    """False if it was reopened."""


class DamageAccepted(DecisionRow):
    tag = "accept-damage"
    is_widening = True
    is_operators_only = True

    reason: str = ""
    """The operator's reason."""
    damage: list[str] = []
    """The key of each damage that `retro verify` no longer fails on."""


class KeyEnrolled(DecisionRow):
    """The enrolment of a key. That key signs it, and it supersedes those of the key before."""

    tag = "key"
    is_widening = True
    is_operators_only = True
    optional_keys = ("supersedes", "handover", "reason")

    public_key: str = ""
    """The key, as OpenSSH writes it."""
    workspace: str = ""
    """The id of this ledger's first row."""
    nonce: str = ""
    """Random, or two workspaces that were made in one second would be the same."""
    keeps: list[str] = []
    """The ids of the earlier decisions that stay in effect."""
    handover: str = ""
    """The old key's signature of `handover_text`."""
    reason: str = ""
    """How the old key was lost, where there is no handover."""

    @cached_property
    def key(self) -> PublicKey | None:
        try:
            return PublicKey.parse(self.public_key)
        except ValueError:
            return None

    @property
    def fingerprint(self) -> str:
        return self.key.fingerprint if self.key else "that cannot be read"

    @property
    def replaces_a_lost_key(self) -> bool:
        return bool(self.supersedes) and not self.handover

    @property
    def handover_text(self) -> bytes:
        words = ("handover", self.public_key, self.nonce, *self.supersedes)
        return " ".join(words).encode(errors="surrogatepass")


DECISION_TYPES = (
    WorkspaceCreated,
    Baseline,
    LeverageBaseline,
    PolicyAccepted,
    FloorsLowered,
    Comment,
    CommentWithdrawn,
    Note,
    NoteWithdrawn,
    Approved,
    Declined,
    Done,
    SignOff,
    ThreadMarked,
    DamageAccepted,
    KeyEnrolled,
)


def answer_key(week: object, medium: str, text: str, operation: str) -> tuple[str, ...]:
    """What an owner decision and its answers are known by."""
    return str(week), medium, comparable(text), comparable(operation)


def _latest(rows: Iterable[SupersedingRowT]) -> SupersedingRowT | None:
    return next(reversed(in_order(rows)), None)


class Decisions:
    """The rows of the decisions ledger that are in effect, each once."""

    def __init__(self, rows: Iterable[DecisionRow]) -> None:
        self.rows = list(rows)

    def of(self, row_type: type[RowT]) -> list[RowT]:
        return [row for row in self.rows if isinstance(row, row_type)]

    @cached_property
    def baseline(self) -> PolicyRow | None:
        """The latest policy that was recorded under or accepted."""
        return _latest(row for row in self.rows if isinstance(row, Baseline | PolicyAccepted))

    def baseline_at(self, moment: datetime) -> PolicyRow | None:
        """The baseline of that moment or, if there was none yet, the first."""
        rows = in_order(row for row in self.rows if isinstance(row, Baseline | PolicyAccepted))
        earlier = [row for row in rows if row.recorded_at and row.recorded_at < moment]
        return earlier[-1] if earlier else next(iter(rows), None)

    @cached_property
    def leverage_baseline(self) -> PolicyRow | None:
        return _latest(self.of(LeverageBaseline))

    @cached_property
    def accepted_damage(self) -> set[str]:
        return {key for row in self.of(DamageAccepted) for key in row.damage}

    @cached_property
    def answers(self) -> dict[tuple[str, ...], Answer]:
        """The latest answer to each owner decision, by its `answer_key`."""
        rows = in_order(self.of(Answer))
        return {answer_key(row.week, row.medium, row.item, row.operation): row for row in rows}

    def lowered_floors(self, week: Week | None) -> FloorsLowered | None:
        """The operator's lowering of the floors for this week alone."""
        return _latest(row for row in self.of(FloorsLowered) if row.week == str(week))

    def pending_comments(self, week: Week, weeks: RecordedWeeks) -> list[Comment]:
        """The week's comments that were neither withdrawn nor answered in a recorded row."""
        comments = [row for row in self.of(Comment) if row.week == str(week)]
        closed = {id_ for row in (*comments, *self.of(CommentWithdrawn)) for id_ in row.withdraws}
        closed.update(id_ for row in weeks.rows(week) for id_ in row.answers)
        return [comment for comment in comments if comment.id not in closed]

    def coverage_of(self, row: WeekRow) -> Coverage | None:
        """How much of this very row the operator saw. None if it is not recorded or signed by them.

        Rows from before this was counted are taken as wholly seen.
        """
        review = self._sign_offs.get(row.id) or (row if row.is_operators else None)
        return review and (review.coverage or Coverage())

    def has_reviewed(self, row: WeekRow) -> bool:
        coverage = self.coverage_of(row)
        return coverage is not None and coverage.is_complete

    @cached_property
    def _sign_offs(self) -> dict[str, SignOff]:
        return {sign_off.row: sign_off for sign_off in self.of(SignOff)}
