"""Which key is the operator's, and which decisions count. Every reader goes by this.

A signed row names its key's enrolment, which names the workspace, and the rows before it. So it
cannot be moved to another item or workspace, or replayed after a retirement. It names no commit and
no line, so it survives a clone, a merge and a rebase.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..models.public_key import PublicKey
from .decisions import (
    Baseline,
    DecisionRow,
    KeyEnrolled,
    LeverageBaseline,
    PolicyAccepted,
    PolicyRow,
    WorkspaceCreated,
)
from .leverage_board import LeverageRow
from .loosening import is_looser_baseline
from .rows import Row, RowT, in_order, row_id, signed_part

_FIRST_SIGNED_FORMAT = 3
_UNSIGNED = "it has no signature"
UNCHECKED = "it cannot be checked without ssh-keygen"

# Whether a message's signature is by a key. None means that ssh-keygen could not say.
SignatureCheck = Callable[[bytes, str, PublicKey], bool | None]


class IgnoredRow(NamedTuple):
    row: Row
    cause: str

    @property
    def is_unchecked(self) -> bool:
        return self.cause == UNCHECKED


class Signatures:
    """Judges the signed rows of the decisions and leverage ledgers, each when first asked for."""

    def __init__(
        self,
        decisions: Iterable[DecisionRow],
        leverage: Iterable[LeverageRow],
        check: SignatureCheck,
    ) -> None:
        self._decisions, self._leverage = _without_repeats(decisions), _without_repeats(leverage)
        self._check = check
        self.enrolments: list[KeyEnrolled] = []  # the good ones, oldest first
        self._bad_enrolments: list[IgnoredRow] = []
        rows = [row for row in self._decisions if isinstance(row, KeyEnrolled)]
        copies = _copies_among(rows)
        for row in in_order(rows):
            if cause := copies.get(row.id) or self._fault_of_enrolment(row):
                self._bad_enrolments.append(IgnoredRow(row, cause))
            else:
                self.enrolments.append(row)
        self._kept = {kept for row in self.standing for kept in row.keeps}

    @property
    def workspace_id(self) -> str:
        return self._decisions[0].id if self._decisions else ""

    @property
    def key(self) -> PublicKey | None:
        return self.enrolments[-1].key if self.enrolments else None

    @property
    def standing(self) -> list[KeyEnrolled]:
        """The enrolments of today's key. Two branches may each have one."""
        return [row for row in self.enrolments if row.key == self.key]

    @property
    def is_unchecked(self) -> bool:
        """Whether there may be a key that cannot be told here."""
        return any(entry.is_unchecked for entry in self._bad_enrolments)

    def follows_from(self, fingerprint: str) -> bool:
        """Whether today's key is that one, or came from it by handovers alone."""
        later = None
        for row in reversed(self.enrolments):
            if later and later.key != row.key and not later.handover:
                return False
            if row.fingerprint == fingerprint:
                return True
            later = row
        return False

    @property
    def decisions(self) -> list[DecisionRow]:
        """The rows of the decisions ledger that are in effect."""
        left_out = {entry.row.id for entry in self._ignored_decisions} | self._looser.keys()
        return [row for row in self._decisions if row.id not in left_out]

    @cached_property
    def ignored_moves(self) -> list[IgnoredRow]:
        return list(self._ignored_among(self._leverage))

    @cached_property
    def ignored(self) -> list[IgnoredRow]:
        """Each row that does not count and should be named to the operator, with the cause."""
        looser = filter(None, self._looser.values())
        return [*self._ignored_decisions, *looser, *self.ignored_moves]

    def in_effect(self) -> list[Row]:
        """The decisions that a new enrolment must name, to keep them."""
        ignored = {entry.row.id for entry in self.ignored_moves}
        moves = [row for row in self._leverage if row.id not in ignored]
        rows = [row for row in self.decisions if not isinstance(row, KeyEnrolled)]
        excused = self._baselines[1]
        return [row for row in (*rows, *moves) if row.needs_signature or row.id in excused]

    def _fault_of_enrolment(self, row: KeyEnrolled) -> str | None:
        if row.key is None:
            return "it holds no public key"
        if fault := self._fault_of_signature(row, row.key):
            return fault
        if row.workspace != self.workspace_id:
            return "it was signed for another workspace"
        if self.key in (None, row.key):
            return None
        not_handed_over = "another key is enrolled, which did not sign it"
        if not any(earlier.id in row.supersedes for earlier in self.standing):
            return not_handed_over
        if row.handover and self.key:
            is_handed_over = self._check(row.handover_text, row.handover, self.key)
            return _fault_if_not(is_handed_over, not_handed_over)
        return None if row.reason else not_handed_over

    @cached_property
    def _ignored_decisions(self) -> list[IgnoredRow]:
        return [*self._bad_enrolments, *self._ignored_among(self._decisions)]

    def _ignored_among(self, rows: Sequence[Row]) -> Iterator[IgnoredRow]:
        judged = [row for row in rows if row.needs_signature and not isinstance(row, KeyEnrolled)]
        ids, copies = {row.id for row in rows}, _copies_among(judged)
        for row in judged:
            if cause := copies.get(row.id) or self._fault_of_decision(row, ids):
                yield IgnoredRow(row, cause)

    def _is_kept(self, row: Row) -> bool:
        """Whether it is from before today's key, and so needs no signature of that key."""
        if self.enrolments:
            return bool(self._kept) and row_id(row.data) in self._kept
        first = self._decisions[0] if self._decisions else None
        began_signed = isinstance(first, WorkspaceCreated) and first.v >= _FIRST_SIGNED_FORMAT
        return row.v < _FIRST_SIGNED_FORMAT and not (began_signed or self.is_unchecked)

    def _fault_of_decision(self, row: Row, ids: set[str]) -> str | None:
        if self._is_kept(row):
            return None
        if not row.signature:
            return UNCHECKED if self.is_unchecked and row.v < _FIRST_SIGNED_FORMAT else _UNSIGNED
        named = next((found for found in self.enrolments if found.id == row.enrolment), None)
        if named is None or named.key is None:
            return UNCHECKED if self.is_unchecked else "its key is not enrolled in this workspace"
        if named.key != self.key:
            return "its key was replaced, and the new key's enrolment does not keep it"
        if not ids.issuperset(row.parents):
            return "a row that it was signed after is gone"
        return self._fault_of_signature(row, named.key)

    def _fault_of_signature(self, row: Row, key: PublicKey) -> str | None:
        data = row.data
        is_signed = row.id == row_id(data) and self._check(signed_part(data), row.signature, key)
        return _fault_if_not(is_signed, "its signature is bad")

    @property
    def _looser(self) -> dict[str, IgnoredRow | None]:
        return self._baselines[0]

    @cached_property
    def _baselines(self) -> tuple[dict[str, IgnoredRow | None], set[str]]:
        """Find the baselines that loosen the one in force. Anyone may write one, so none counts.

        Gives those by id, and the ids of the looser ones that are kept from before the key.
        """
        looser: dict[str, IgnoredRow | None] = {}
        excused: set[str] = set()
        ignored = {entry.row.id for entry in self._ignored_decisions}
        for own_type, types in _BASELINE_TYPES:
            rows = in_order(row for row in self._decisions if isinstance(row, types))
            in_force, is_bound = None, False
            for row in (row for row in rows if row.id not in ignored):
                is_checked = is_bound and not row.needs_signature
                if is_checked and in_force and is_looser_baseline(row, in_force):
                    if not self._is_kept(row):
                        looser[row.id] = self._ignore_unless_merged(row, rows)
                        continue
                    excused.add(row.id)
                in_force, is_bound = row, is_bound or isinstance(row, own_type)
        return looser, excused

    def _ignore_unless_merged(self, row: PolicyRow, rows: Sequence[PolicyRow]) -> IgnoredRow | None:
        """The entry for a looser baseline, or None if it only tightened on another branch."""
        replaced = (earlier for earlier in rows if earlier.id in row.supersedes)
        if any(not is_looser_baseline(row, earlier) for earlier in replaced):
            return None
        return IgnoredRow(row, UNCHECKED if self.is_unchecked else "it loosens the policy unsigned")


# The policy is free until the first row of the first type. The second are all that replace it.
_BASELINE_TYPES: tuple[tuple[type[PolicyRow], tuple[type[PolicyRow], ...]], ...] = (
    (Baseline, (Baseline, PolicyAccepted)),
    (LeverageBaseline, (LeverageBaseline,)),
)


def _fault_if_not(is_good: bool | None, fault: str) -> str | None:
    if is_good is None:
        return UNCHECKED
    return None if is_good else fault


def _without_repeats(rows: Iterable[RowT]) -> list[RowT]:
    """Keep the first row of each id. A merge can repeat one, and no later one may replace it."""
    by_id: dict[str, RowT] = {}
    for row in rows:
        by_id.setdefault(row.id, row)
    return list(by_id.values())


def _copies_among(rows: Iterable[Row]) -> dict[str, str]:
    """Find rows that repeat a decision under a new id, by spelling its signature another way."""
    first_ids: dict[tuple[str, ...], str] = {}
    copies: dict[str, str] = {}
    for row in rows:
        decision = row.timestamp, row.enrolment, repr(row.content()), *row.parents
        if (first := first_ids.setdefault(decision, row.id)) != row.id:
            copies[row.id] = f"it is a copy of row {first[:8]}"
    return copies
