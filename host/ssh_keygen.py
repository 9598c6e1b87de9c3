"""Making keys, signing and verifying, all done by `ssh-keygen`.

It runs with no terminal of its own, so it reads a passphrase from standard input: a pipe from us.
"""

import base64
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..models.errors import Refused, RetroError
from ..models.public_key import PublicKey

NAMESPACE = "retrogate"  # a signature for git or for a login is worth nothing here
NOT_INSTALLED = (
    "ssh-keygen is missing. Install OpenSSH 8.2 or later: "
    "the package openssh-client, openssh-clients or openssh"
)
_SECONDS = 25  # time for a touch, and less than another writer waits for the ledgers' lock
_PASSED_ON = ("PATH", "HOME", "SSH_SK_PROVIDER", "SSH_SK_HELPER")
_REJECTED = 255
_ARMOUR = "-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----\n"


class PrivateKey:
    """A key's file with its passphrase. No dataclass, or a traceback would print that."""

    def __init__(self, file: Path, public: PublicKey, passphrase: str) -> None:
        self.file, self.public, self._passphrase = file, public, passphrase

    def sign(self, message: bytes) -> str:
        """The signature as one line of base64."""
        signature, complaint = _sign(self.file, message, self._passphrase)
        if not signature and self.file.is_file() and self.file.stat().st_mode & 0o077:
            # Its own complaint is about a missing key.
            raise RetroError(
                f"others may read {self.file}, so ssh-keygen will not use it. "
                f"Run `chmod 600 {shlex.quote(str(self.file))}`."
            )
        if "incorrect passphrase" in complaint:
            raise Refused("that is not the key's passphrase. Nothing was changed.")
        if not signature:
            raise RetroError(f"{self.file} could not sign: {complaint}")
        if self.public.is_hardware and not _was_touched(signature):
            raise Refused(f"{self.file} signs without a touch, so any program here could use it.")
        if not is_good_signature(message, signature, self.public):
            raise RetroError(f"{self.file} is not the key {self.public.fingerprint}.")
        return signature


def is_installed() -> bool:
    return shutil.which("ssh-keygen") is not None


def make_key(file: Path, passphrase: str, rounds: int = 16) -> PrivateKey:
    """Write a new key to `file`, which must not exist. `rounds` make each guess slow."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = ["-q", "-t", "ed25519", "-a", str(rounds), "-C", NAMESPACE, "-f", str(file)]
    done = _run_keygen(_signing_program(), options, _as_typed_line(passphrase) * 2)
    if done.returncode:
        raise RetroError(f"{file} could not be made: {_complaint(done)}")
    return PrivateKey(file, read_public_key(file), passphrase)


def read_public_key(file: Path) -> PublicKey:
    """From `file` itself, or from the `.pub` beside a private key."""
    for candidate in (file, Path(f"{file}.pub")):
        if candidate.is_file():
            with candidate.open("rb") as stream:
                start = stream.read(1 << 14)
            try:
                return PublicKey.parse(start.decode("utf-8-sig", "replace"))
            except ValueError:
                continue
    if not file.exists():
        raise RetroError(f"{file}: no such file.")
    raise RetroError(
        f"{file} is no SSH public key, and has none beside it. "
        "For a private key, `ssh-keygen -y -f KEY > KEY.pub` writes one."
    )


def signs_unasked(file: Path) -> bool:
    """Whether the key has no passphrase, or lies unlocked in the account's ssh-agent."""
    return bool(_sign(file, b"", "", ("SSH_AUTH_SOCK",))[0])


def is_good_signature(message: bytes, signature: str, key: PublicKey) -> bool | None:
    """Whether the key made this signature of the message, or None if ssh-keygen cannot say."""
    # The system's own comes first, so that no PATH decides what counts.
    program = shutil.which("ssh-keygen", path=os.defpath) or shutil.which("ssh-keygen")
    if program is None:
        return None
    try:
        with tempfile.TemporaryDirectory() as folder:
            signers, signed = Path(folder, "signers"), Path(folder, "signature")
            signers.write_text(f"operator {key}\n", "utf-8")
            signed.write_text(_ARMOUR.format(signature), "utf-8", "replace")
            options = ["-Y", "verify", "-n", NAMESPACE, "-I", "operator"]
            done = _run_keygen(program, [*options, "-f", str(signers), "-s", str(signed)], message)
    except (RetroError, OSError):
        return None
    if done.returncode == 0:
        return not key.is_hardware or _was_touched(signature)
    return False if done.returncode == _REJECTED else None


def _was_touched(signature: str) -> bool:
    """Whether a hardware key was touched. Its signature ends in flags and a four-byte counter."""
    try:
        return bool(base64.b64decode(signature, validate=True)[-5] & 1)
    except ValueError:
        return False


def _sign(
    file: Path, message: bytes, passphrase: str, variables: Sequence[str] = ()
) -> tuple[str, str]:
    """The signature, or else the complaint."""
    with tempfile.TemporaryDirectory() as folder:
        signed = Path(folder, "message")
        signed.write_bytes(message)
        options = ["-Y", "sign", "-n", NAMESPACE, "-f", str(file), str(signed)]
        done = _run_keygen(_signing_program(), options, _as_typed_line(passphrase), variables)
        if done.returncode:
            return "", _complaint(done)
        return "".join(signed.with_suffix(".sig").read_text("ascii").splitlines()[1:-1]), ""


def _as_typed_line(passphrase: str) -> bytes:
    line = passphrase.encode(errors="surrogateescape")
    if len(line) > 1000 or any(byte in line for byte in b"\n\r\0"):
        raise Refused("a passphrase is one line of at most 1,000 bytes.")
    return line + b"\n"


def _signing_program() -> str:
    """Find ssh-keygen on PATH, since the system's own may know no hardware keys."""
    if program := shutil.which("ssh-keygen"):
        return program
    raise RetroError(f"{NOT_INSTALLED}.")


def _run_keygen(
    program: str, options: Sequence[str], given: bytes, variables: Sequence[str] = ()
) -> subprocess.CompletedProcess[bytes]:
    passed = {name: os.environ[name] for name in (*_PASSED_ON, *variables) if name in os.environ}
    try:
        return subprocess.run(
            [program, *options],
            input=given,
            env=passed | {"SSH_ASKPASS_REQUIRE": "never"},
            capture_output=True,
            start_new_session=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise RetroError(f"ssh-keygen gave no answer in {_SECONDS} seconds.") from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line.strip() or f"ssh-keygen ended with status {done.returncode}."
