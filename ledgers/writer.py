"""Appending rows: under the workspace's lock, stamped with the time and the front end."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from ..host import clock
from ..models.base import Model
from ..models.errors import Refused, RetroError
from ..models.json_values import Json
from ..models.policy import Policy
from .decisions import Baseline, LeverageBaseline
from .facts import Facts
from .gather_facts import gather_facts
from .ledger import DECISIONS, Ledger
from .policy_file import load_policy
from .protocol_file import stored_protocol
from .rows import RowT, Via, ids_of
from .workspace import Workspace, write_ignore_rules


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


# Keeping the policy that later weeks and trials are held to. Only the operator may loosen it.


def update_baseline(writer: Writer, facts: Facts) -> None:
    """A week is about to be recorded under this policy and protocol, which are held to from now."""
    if facts.loosenings:
        return
    accepted, policy = facts.accepted_policy, facts.policy.in_full()
    protocol = stored_protocol(writer.workspace, facts.accepted_protocol)
    if accepted is None or (accepted.in_full(), facts.accepted_protocol) != (policy, protocol):
        earlier = ids_of(facts.decisions.baseline)
        row = Baseline(stored_policy=policy, protocol=protocol, supersedes=earlier)
        writer.append(DECISIONS, row)


def update_leverage_baseline(writer: Writer, facts: Facts) -> None:
    """Make the policy's limits on automations the ones to hold to."""
    accepted, limits = facts.accepted_limits, _limits_in(facts.policy)
    if accepted is None or _limits_in(accepted) != limits:
        earlier = ids_of(facts.decisions.leverage_baseline)
        writer.append(DECISIONS, LeverageBaseline(stored_policy=limits, supersedes=earlier))


def _limits_in(policy: Policy) -> Json:
    return {"timezone": policy.timezone, "leverage": policy.leverage.to_json()}
