"""Appending rows: under the workspace's lock, stamped with the time and the front end."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from ..host import clock
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.ignore_rules import write_ignore_rules
from ..ledgers.ledger import Ledger
from ..ledgers.policy_file import load_policy
from ..ledgers.rows import RowT, Via
from ..ledgers.workspace import Workspace
from ..models.base import Model
from ..models.errors import Refused, RetroError


class Writer:
    """Writes any row but the operator's. Those need an `Operator`."""

    def __init__(self, workspace: Workspace, via: Via, moment: datetime | None = None) -> None:
        """`moment` stands in for the clock, for building sample history."""
        self.workspace, self._moment = workspace, moment
        self.via: Via = via

    def now(self) -> datetime:
        """In the policy's time zone."""
        moment = self._moment or clock.now()
        try:
            return moment.astimezone(load_policy(self.workspace).zone)
        except RetroError:  # a slip in the policy must not cost a run its record
            return moment

    def facts(self) -> Facts:
        return gather_facts(self.workspace, self._moment)

    @contextmanager
    def locked(self) -> Generator[Facts]:
        """Be the only writer, with facts that nobody can change meanwhile."""
        with self.workspace.locked():
            yield gather_facts(self.workspace, self._moment)

    def append(self, ledger: Ledger[Any], row: RowT, body: Model | None = None) -> RowT:
        """Put a row on disk, and return it as stored. The caller holds the lock."""
        stamped = self.stamp(ledger, row, body)
        write_ignore_rules(self.workspace)
        ledger.write(self.workspace, [stamped])
        return stamped

    def stamp(
        self, ledger: Ledger[Any], row: RowT, body: Model | None = None, after: Sequence[RowT] = ()
    ) -> RowT:
        row = row.with_changes(timestamp=self.now().isoformat(timespec="seconds"), via=self.via)
        row, sign = self._with_signer(self._authored(row))
        return ledger.stamp(self.workspace, row, body, after, sign)

    def _with_signer(self, row: RowT) -> tuple[RowT, Callable[[bytes], str] | None]:
        return row, None

    def _authored(self, row: RowT) -> RowT:
        if row.is_operators:
            raise Refused("only the operator can do that.")
        return row
