"""Reading a workspace's policy and ledgers into `Facts`."""

import hashlib
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from ..documents.tree import Document
from ..host import clock
from ..host.files import read_if_present
from ..models.errors import RetroError
from ..models.policy import Policy
from .decisions import Decisions
from .facts import Facts
from .ledger import DECISIONS, LEVERAGE, PROOFS, QUOTAS, WEEKS
from .policy_file import read_policy
from .row_checks import CachedChecks
from .signatures import Signatures
from .token_library import token_shapes
from .weeks import RecordedWeeks
from .workspace import Workspace


def gather_facts(
    workspace: Workspace, now: datetime | None = None, trusts_cache: bool = True
) -> Facts:
    """All but the receipts, which depend on what a draft cites.

    The cache of checked signatures may be trusted for showing things, and never for acting.
    """
    facts = _with_ledgers(workspace, now, *read_policy(workspace), trusts_cache)
    accepted = facts.accepted_protocol
    if accepted is None or _has_hash(workspace.folder / "protocol.yaml", accepted.hash):
        return facts
    from .protocol_loosening import protocol_loosenings

    return replace(facts, protocol_loosenings=protocol_loosenings(workspace, accepted))


def facts_despite_policy(workspace: Workspace, now: datetime | None = None) -> Facts:
    """For stopping a routine, which must work always. The defaults stand in for a broken policy."""
    try:
        return _with_ledgers(workspace, now, *read_policy(workspace))
    except (RetroError, OSError):
        return _with_ledgers(workspace, now, Policy(), Document("", None, ()))


def read_signatures(workspace: Workspace) -> Signatures:
    """Checked anew, and whatever state the policy is in."""
    rows = DECISIONS.read(workspace).rows, LEVERAGE.read(workspace).rows
    return Signatures(*rows, CachedChecks(workspace, trusts_cache=False))


def _has_hash(path: Path, digest: str) -> bool:
    return hashlib.sha256(read_if_present(path) or b"").hexdigest() == digest


def _with_ledgers(
    workspace: Workspace,
    now: datetime | None,
    policy: Policy,
    policy_document: Document,
    trusts_cache: bool = True,
) -> Facts:
    week_rows = WEEKS.read(workspace)
    quotas = QUOTAS.read(workspace)
    decisions = DECISIONS.read(workspace)
    proofs = PROOFS.read(workspace)
    leverage = LEVERAGE.read(workspace)
    weeks = RecordedWeeks(week_rows.rows)
    notices = [
        f"{week} is forked: two branches recorded it. See `retro diff {week}`"
        for week in weeks.forked()
    ]
    for contents in (week_rows, quotas, decisions, proofs, leverage):
        notices += contents.notices
    signatures = Signatures(decisions.rows, leverage.rows, CachedChecks(workspace, trusts_cache))
    if signatures.is_unchecked:
        notices.append("signed decisions do not count here: ssh-keygen is missing. Install OpenSSH")
    return Facts(
        now=now or clock.now(),
        policy=policy,
        weeks=weeks,
        decisions=Decisions(signatures.decisions),
        signatures=signatures,
        quota_rows=quotas.rows,
        proofs=proofs.rows,
        leverage_rows=leverage.rows,
        policy_document=policy_document,
        token_shapes=token_shapes(workspace),
        notices=tuple(notices),
    )
