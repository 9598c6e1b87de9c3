"""Verifying a row's signature with ssh-keygen, and telling whether a baseline loosens another."""

from ..host.ssh_keygen import is_good_signature
from ..models.public_key import PublicKey
from .decisions import KeyEnrolled, LeverageBaseline, PolicyRow
from .loosening import limit_loosenings, loosenings
from .protocol_loosening import is_looser_protocol
from .rows import Row, row_id, signed_part

_verified: dict[tuple[bytes, str, bytes], bool] = {}  # each costs a start of ssh-keygen


class KeygenChecks:
    def is_signed(self, row: Row, key: PublicKey) -> bool | None:
        data = row.data
        return row.id == row_id(data) and _is_good(signed_part(data), row.signature, key)

    def is_handed_over(self, row: KeyEnrolled, old_key: PublicKey) -> bool | None:
        return _is_good(row.handover_text, row.handover, old_key)

    def is_looser(self, row: PolicyRow, earlier: PolicyRow) -> bool:
        if isinstance(row, LeverageBaseline):
            return bool(list(limit_loosenings(earlier.policy, row.policy)))
        if loosenings(earlier.policy, row.policy):
            return True
        if earlier.protocol in (None, row.protocol):
            return False
        return is_looser_protocol(row.protocol, earlier.protocol)


def _is_good(message: bytes, signature: str, key: PublicKey) -> bool | None:
    question = message, signature, key.blob
    if question not in _verified:
        answer = is_good_signature(message, signature, key)
        if answer is None:
            return None
        _verified[question] = answer
    return _verified[question]
