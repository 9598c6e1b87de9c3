"""Reading a workspace's policy and ledgers into `Facts`."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ..documents.tree import Document
from ..host import clock
from ..host.files import read_if_present
from ..host.git import Git, GitError
from ..host.ssh_keygen import is_good_signature
from ..models.errors import RetroError
from ..models.policy import Policy
from ..models.public_key import PublicKey
from .decisions import Decisions
from .facts import Facts
from .ledger import DECISIONS, LEVERAGE, PROOFS, QUOTAS, WEEKS
from .loosening import definitions_in
from .policy_file import read_policy
from .proof_history import ProofHistory
from .protocol_file import protocol_loosenings
from .signatures import Signatures
from .weeks import RecordedWeeks
from .workspace import Workspace

_verified: dict[tuple[bytes, str, bytes], bool] = {}  # each costs a start of ssh-keygen
_commit_times: dict[tuple[Path, datetime], datetime] = {}  # an open app asks again and again


def gather_facts(workspace: Workspace, now: datetime | None = None) -> Facts:
    """Read the policy and the ledgers. What a draft cites is looked up later."""
    facts = _read_ledgers(workspace, now, *read_policy(workspace))
    accepted = facts.accepted_protocol
    if accepted is None:
        return facts
    is_same_file = _has_hash(workspace.folder / "protocol.yaml", accepted.hash)
    if is_same_file and not definitions_in(accepted):
        return facts
    return replace(facts, protocol_loosenings=protocol_loosenings(workspace, accepted))


def with_caches(workspace: Workspace, facts: Facts) -> Facts:
    """The one way to a cache. Anyone can edit one, so this is only for what shows things.

    Nothing that writes a row, starts a routine or verifies the ledgers may be given such facts.
    """
    return replace(facts, cache_folder=str(workspace.local / "cache"))


def facts_despite_policy(workspace: Workspace, now: datetime | None = None) -> Facts:
    """Gather facts with the defaults in place of a broken policy, so a routine can be stopped."""
    try:
        return _read_ledgers(workspace, now, *read_policy(workspace))
    except (RetroError, OSError):
        return _read_ledgers(workspace, now, Policy(), Document("", None, ()))


def read_signatures(workspace: Workspace) -> Signatures:
    """Read which key and decisions count. This works even if the policy is broken."""
    rows = DECISIONS.read(workspace).rows, LEVERAGE.read(workspace).rows
    return Signatures(*rows, _check_signature)


def _has_hash(path: Path, digest: str) -> bool:
    return hashlib.sha256(read_if_present(path) or b"").hexdigest() == digest


def _read_ledgers(
    workspace: Workspace, now: datetime | None, policy: Policy, policy_document: Document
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
    signatures = Signatures(decisions.rows, leverage.rows, _check_signature)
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
        proof_history=ProofHistory(proofs.rows, weeks),
        leverage_rows=leverage.rows,
        policy_document=policy_document,
        notices=tuple(notices),
        policy_saved_at=_policy_saved_at(workspace, policy, weeks),
    )


def _policy_saved_at(workspace: Workspace, policy: Policy, weeks: RecordedWeeks) -> datetime | None:
    """When the policy was last changed, if a week that is still open had ended by then.

    A checkout renews a file's time, so that of its commit is taken where it has no later edit.
    """
    try:
        written_at = datetime.fromtimestamp(workspace.policy.stat().st_mtime, UTC)
    except OSError:
        return None
    week, first = policy.week_at(written_at) - 1, min(weeks, default=None)
    while weeks.winner(week):
        week -= 1
    if first is None or week < first:
        return None
    version = workspace.policy, written_at
    # That it is not committed is never remembered, since a commit leaves the file's time alone.
    if version not in _commit_times and (committed_at := _committed_at(workspace.policy)):
        _commit_times[version] = committed_at
    return _commit_times.get(version, written_at)


def _committed_at(path: Path) -> datetime | None:
    git = Git(path.parent)
    try:
        if git.run("status", "--porcelain", "--", path.name):
            return None
        seconds = git.run("log", "-1", "--format=%ct", "--", path.name).strip()
    except GitError:
        return None
    return datetime.fromtimestamp(int(seconds), UTC) if seconds else None


def _check_signature(message: bytes, signature: str, key: PublicKey) -> bool | None:
    question = message, signature, key.blob
    if question not in _verified:
        answer = is_good_signature(message, signature, key)
        if answer is None:
            return None
        _verified[question] = answer
    return _verified[question]
