"""The slow questions about a row, each asked once and then remembered."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ..host.cache import Cache
from ..models.public_key import PublicKey
from .decisions import KeyEnrolled, LeverageBaseline, PolicyRow
from .loosening import limit_loosenings, loosenings
from .rows import Row, row_id, signed_part
from .workspace import Workspace

_found_here: dict[str, bool] = {}  # by this very process, which no other program can write to
_read_from_disk: dict[str, bool] = {}  # an open UI asks every second


class CachedChecks:
    def __init__(self, workspace: Workspace, trusts_cache: bool) -> None:
        """Whoever can write `.retro/local/` can put any answer into the cache."""
        self._workspace, self._trusts_cache = workspace, trusts_cache

    def is_signed(self, row: Row, key: PublicKey) -> bool | None:
        def check() -> bool | None:
            data = row.data
            return row.id == row_id(data) and _verified(signed_part(data), row.signature, key)

        return self._answer(check, b"signed", key.blob, _line_of(row))

    def is_handed_over(self, row: KeyEnrolled, old_key: PublicKey) -> bool | None:
        def check() -> bool | None:
            return _verified(row.handover_text, row.handover, old_key)

        return self._answer(check, b"handover", old_key.blob, _line_of(row))

    def is_looser(self, row: PolicyRow, earlier: PolicyRow) -> bool:
        lines = _line_of(row), _line_of(earlier)
        return bool(self._answer(lambda: _is_looser(row, earlier), b"looser", *lines))

    @cached_property
    def _cache(self) -> Cache:
        return self._workspace.cache("signatures", Path(__file__))

    def _answer(self, check: Callable[[], bool | None], *question: bytes) -> bool | None:
        name = hashlib.sha256(b"\n".join(question)).hexdigest()
        if name in _found_here:
            return _found_here[name]
        stored = _read_from_disk[name] if name in _read_from_disk else self._cache.load(name, bool)
        if self._trusts_cache and stored is not None:
            return _read_from_disk.setdefault(name, stored)
        if (answer := check()) is not None:
            _found_here[name] = answer
            if answer != stored:
                self._cache.store(name, answer)
        return answer


def _line_of(row: Row) -> bytes:
    return row.line.read().strip() if row.line else b""


def _verified(message: bytes, signature: str, key: PublicKey) -> bool | None:
    from ..host.ssh_keygen import is_good_signature

    return is_good_signature(message, signature, key)


def _is_looser(row: PolicyRow, earlier: PolicyRow) -> bool:
    if isinstance(row, LeverageBaseline):
        return bool(list(limit_loosenings(earlier.policy, row.policy)))
    if loosenings(earlier.policy, row.policy):
        return True
    if earlier.protocol in (None, row.protocol):
        return False
    from .protocol_loosening import is_looser_protocol

    return is_looser_protocol(row.protocol, earlier.protocol)
