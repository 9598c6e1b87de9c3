"""The decisions ledger: the accepted policy, and the operator's key, comments and sign-offs."""

from collections.abc import Iterable
from functools import cached_property

from msgspec import field

from ..documents.typed_reader import read_stored
from ..models.base import Model
from ..models.json_values import Json
from ..models.policy import NO_FLOORS, Floors, MediumPolicy, Policy
from ..models.public_key import PublicKey
from ..models.week import Week
from .rows import RowT, SupersedingRow, in_order
from .weeks import Coverage, RecordedWeeks, WeekRow


class DecisionRow(SupersedingRow, frozen=True, kw_only=True, tag_field="action"):
    optional_keys = ("supersedes", "withdraws")


class WorkspaceCreated(DecisionRow, frozen=True, tag="created"):
    pass


class StoredProtocol(Model, frozen=True):
    hash: str = ""  # of the file: while that is the same, the rules need not be read
    rules: list[Json] = []


class PolicyRow(DecisionRow, frozen=True, kw_only=True):
    optional_keys = ("protocol",)

    stored_policy: Json = field(default={}, name="policy")
    protocol: StoredProtocol | None = None

    @cached_property
    def policy(self) -> Policy:
        return read_stored(Policy, self.stored_policy)


class Baseline(PolicyRow, frozen=True, tag="baseline"):
    """The policy under which a week was recorded. Later weeks are held to it."""


class LeverageBaseline(PolicyRow, frozen=True, tag="limits"):
    """The limits on automations under which a trial began. Later trials are held to them."""

    @property
    def needs_signature(self) -> bool:
        return self.is_operators


class PolicyAccepted(PolicyRow, frozen=True, kw_only=True, tag="accept-policy"):
    is_operators_only = True

    reason: str = ""
    changes: list[str] = []

    @property
    def needs_signature(self) -> bool:
        return True


class WeekDecision(DecisionRow, frozen=True, kw_only=True):
    is_operators_only = True

    week: str = ""


class FloorsLowered(WeekDecision, frozen=True, kw_only=True, tag="week-floors"):
    optional_keys = ()

    reason: str = ""
    floors: Floors = NO_FLOORS
    media_policy: dict[str, MediumPolicy] = {}

    @property
    def needs_signature(self) -> bool:
        return True


class Comment(WeekDecision, frozen=True, kw_only=True, tag="comment"):
    medium: str = ""
    section: str = ""
    item: str = ""  # the item's text when the comment was made
    text: str = field(default="", name="comment")
    withdraws: list[str] = []  # ids of the comments that it replaces


class CommentWithdrawn(WeekDecision, frozen=True, kw_only=True, tag="withdraw"):
    text: str = field(default="", name="comment")
    withdraws: list[str] = []


class SignOff(WeekDecision, frozen=True, kw_only=True, tag="sign-off"):
    row: str = ""  # the id of the week's row
    coverage: Coverage | None = None


class ThreadMarked(WeekDecision, frozen=True, kw_only=True, tag="thread"):
    """The operator resolved a thread, or reopened it."""

    comment: str = ""  # the id of its latest comment
    resolved: bool = False


class DamageAccepted(DecisionRow, frozen=True, kw_only=True, tag="accept-damage"):
    is_operators_only = True

    reason: str = ""
    damage: list[str] = []

    @property
    def needs_signature(self) -> bool:
        return True


class KeyEnrolled(DecisionRow, frozen=True, kw_only=True, tag="key"):
    """It is signed by the key that it enrols, and supersedes the enrolments of the key before."""

    is_operators_only = True
    optional_keys = ("supersedes", "handover", "reason")

    public_key: str = ""
    workspace: str = ""  # the id of this ledger's first row
    nonce: str = ""  # or two workspaces that were made in one second would be the same
    keeps: list[str] = []  # the ids of the earlier decisions that stay in effect
    handover: str = ""  # the old key's signature of `handover_text`
    reason: str = ""  # how the old key was lost, where there is no handover

    @property
    def needs_signature(self) -> bool:
        return True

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
    SignOff,
    ThreadMarked,
    DamageAccepted,
    KeyEnrolled,
)


class Decisions:
    """Those that are in effect, each once."""

    def __init__(self, rows: Iterable[DecisionRow]) -> None:
        self.rows = list(rows)

    def of(self, row_type: type[RowT]) -> list[RowT]:
        return [row for row in self.rows if isinstance(row, row_type)]

    @cached_property
    def baseline(self) -> PolicyRow | None:
        """The latest policy that was recorded under or accepted."""
        rows = in_order(row for row in self.rows if isinstance(row, Baseline | PolicyAccepted))
        return rows[-1] if rows else None

    @cached_property
    def leverage_baseline(self) -> PolicyRow | None:
        rows = in_order(self.of(LeverageBaseline))
        return rows[-1] if rows else None

    @cached_property
    def accepted_damage(self) -> set[str]:
        return {key for row in self.of(DamageAccepted) for key in row.damage}

    def lowered_floors(self, week: Week | None) -> FloorsLowered | None:
        """The operator's lowering of the floors for this week alone."""
        rows = in_order(row for row in self.of(FloorsLowered) if row.week == str(week))
        return rows[-1] if rows else None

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
