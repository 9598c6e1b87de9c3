"""The one writer of the operator's rows. It signs those that widen what the agent may do."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ..host.ssh_keygen import PrivateKey
from ..ledgers.decisions import KeyEnrolled, WorkspaceCreated
from ..ledgers.gather_facts import read_signatures
from ..ledgers.ledger import DECISIONS, Ledger
from ..ledgers.rows import OPERATOR, Row, RowT, ids_of, row_id
from ..ledgers.workspace import LocalSet
from ..ledgers.writer import Writer
from ..models.base import Model
from ..models.errors import Refused

DONE_HERE = "done-here"  # the local ids of the rows that the app wrote, and need not announce


class Operator(Writer):
    """The writer that a front end makes for a person, in the app or at a terminal.

    An import contract keeps this folder out of the reach of the agent's actions and of routines.
    """

    key: PrivateKey | None = None  # once it is unlocked

    def enrol(
        self,
        key: PrivateKey,
        keeps: Sequence[Row] = (),
        old_key: PrivateKey | None = None,
        reason: str = "",
    ) -> KeyEnrolled:
        """Enrol a key, with the old key's signature or a reason. The caller holds the lock."""
        if not DECISIONS.read(self.workspace).rows:
            Writer(self.workspace, self.via, self._moment).append(DECISIONS, WorkspaceCreated())
        signatures = read_signatures(self.workspace)
        row = KeyEnrolled(
            public_key=str(key.public),
            workspace=signatures.workspace_id,
            nonce=os.urandom(16).hex(),
            keeps=[row_id(kept.data) for kept in keeps],
            reason=reason,
            supersedes=ids_of(*signatures.standing),
        )
        if old_key:
            row = row.with_changes(handover=old_key.sign(row.handover_text))
        self.key = key
        return self.append(DECISIONS, row)

    def append(self, ledger: Ledger[Any], row: RowT, body: Model | None = None) -> RowT:
        stored = super().append(ledger, row, body)
        if self.via == "tui" and stored.is_operators:
            done = LocalSet(self.workspace, DONE_HERE)
            with suppress(OSError):  # the row is on disk, and at worst the app asks about it
                done.write({stored.id, *(done.read() or ())})
        return stored

    def _authored(self, row: RowT) -> RowT:
        # A leverage row names its own actor: the operator may make the agent's moves too.
        return row if row.by else row.with_changes(by=OPERATOR)

    def _with_signer(self, row: RowT) -> tuple[RowT, Callable[[bytes], str] | None]:
        if not row.needs_signature:
            return row, None
        if self.key is None:
            raise Refused("that needs the operator's key, which is not unlocked.")
        if isinstance(row, KeyEnrolled):
            return row, partial(self._sign, self.key)
        standing = read_signatures(self.workspace).standing
        if not standing:  # the first decision enrols the key in hand
            standing = [self.enrol(self.key)]
        if standing[-1].key != self.key.public:
            raise Refused(
                f"the enrolled key is now {standing[-1].fingerprint}, which is not the one that "
                "you unlocked. See `retro operator log`. Nothing was changed."
            )
        return row.with_changes(enrolment=standing[-1].id), partial(self._sign, self.key)

    def _sign(self, key: PrivateKey, message: bytes) -> str:
        try:
            return key.sign(message)
        except Refused:  # a hardware key's passphrase is first tried here
            self.key = None
            raise
