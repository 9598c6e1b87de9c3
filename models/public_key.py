"""An SSH public key."""

import binascii
import hashlib
from typing import NamedTuple, Self


class PublicKey(NamedTuple):
    kind: str  # such as ssh-ed25519
    blob: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        """From the line of a `.pub` file. Raises ValueError if it is no such line."""
        kind, encoded, *_ = text.split()
        blob = binascii.a2b_base64(encoded, strict_mode=True)
        if not blob.startswith(len(kind).to_bytes(4) + kind.encode()):
            raise ValueError("it is no SSH public key")
        return cls(kind, blob)

    def __str__(self) -> str:
        return f"{self.kind} {_base64(self.blob)}"

    @property
    def fingerprint(self) -> str:
        """As `ssh-keygen -l` prints it."""
        return f"SHA256:{_base64(hashlib.sha256(self.blob).digest()).rstrip('=')}"

    @property
    def is_hardware(self) -> bool:
        return self.kind.startswith("sk-")


def _base64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()
