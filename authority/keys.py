"""Unlocking the operator's key, and enrolling one. A front end only asks for the passphrase."""

import os
from pathlib import Path
from typing import NamedTuple

from ..host import ssh_keygen
from ..host.ssh_keygen import PrivateKey
from ..ledgers.decisions import KeyEnrolled
from ..ledgers.enrolled_key import KeyRing, displacement, key_standing, keys_folder
from ..ledgers.gather_facts import read_signatures
from ..ledgers.rows import Row
from ..ledgers.signatures import Signatures
from ..ledgers.workspace import Workspace
from ..models.errors import Refused, RetroError
from ..models.public_key import PublicKey
from ..models.text import says_something
from .operator import Operator

SHORTEST_PASSPHRASE = 8


class KeyRequest(NamedTuple):
    """The key whose passphrase is to be asked for."""

    file: Path
    public: PublicKey | None = None  # None: it is yet to be made
    is_sample: bool = False
    keeps: list[Row] | None = None  # if it is to be enrolled: the decisions that stay in effect
    replaces: PublicKey | None = None


def request_to_sign(operator: Operator) -> KeyRequest | None:
    """The key to unlock before a decision is signed, or None if it is unlocked already."""
    workspace = operator.workspace
    signatures = _checked_signatures(workspace)
    if signatures.key is None:
        return _last_used_key(workspace)._replace(keeps=signatures.in_effect())
    if operator.key and operator.key.public == signatures.key:
        return None
    return enrolled_key(workspace)


def _last_used_key(workspace: Workspace) -> KeyRequest:
    """The usable key that this account used last, or else a new one."""
    _require_ssh_keygen()
    for file in reversed(KeyRing.read().files.values()):
        try:
            return _require_usable_key(workspace, Path(file))
        except RetroError:
            continue
    return _request_new_key(workspace)


def enrolled_key(workspace: Workspace) -> KeyRequest:
    signatures = _checked_signatures(workspace)
    standing, key = key_standing(workspace, signatures), signatures.key
    if standing.displaced:
        raise Refused("{}. {}".format(*displacement(signatures, standing)))
    if key is None or standing.file is None or not standing.file.exists():
        raise Refused(
            f"the enrolled key, {key and key.fingerprint}, is not on this machine. Copy its file "
            "and that file's .pub here (Retrogate keeps its own in ~/.config/retrogate), and run "
            "`retro operator key FILE`. If it is lost, or you never enrolled it, run "
            "`retro operator key --lost REASON`."
        )
    if standing.is_sample:
        return KeyRequest(standing.file, key, is_sample=True)
    return _require_usable_key(workspace, standing.file)._replace(public=key)


def recognise_key(workspace: Workspace, file: Path) -> bool:
    """If this is the enrolled key, remember that it is the operator's, and where it is."""
    key = _checked_signatures(workspace).key
    if key is None or key != ssh_keygen.read_public_key(file):
        return False
    private = _private_file(file)
    KeyRing.read().remember(workspace.root, key.fingerprint, private if private.exists() else None)
    return True


def request_to_enrol(workspace: Workspace, file: Path | None, lost: str | None) -> KeyRequest:
    """Prepare to enrol the key in `file`, or a new one. `lost` says why the old key is gone."""
    signatures = _checked_signatures(workspace)
    if lost is not None and signatures.key is None:
        raise Refused("no key is enrolled, so none is lost. Leave out --lost.")
    if lost is not None and not says_something(lost):
        raise Refused("say what became of the old key. The log keeps it.")
    request = _require_usable_key(workspace, file) if file else _request_new_key(workspace)
    # Going back to an earlier key restores its own decisions, and keeps none of an intruder's.
    is_taken_back = lost and any(row.key == request.public for row in signatures.enrolments)
    keeps = [] if is_taken_back else signatures.in_effect()
    return request._replace(keeps=keeps, replaces=signatures.key)


def open_key(request: KeyRequest, passphrase: str, repeated: str = "") -> PrivateKey:
    """Unlock the key with the passphrase. A new key is made here, if `repeated` is the same."""
    if request.public is None:
        if len(passphrase) < SHORTEST_PASSPHRASE:
            raise Refused(f"a passphrase needs {SHORTEST_PASSPHRASE} characters or more.")
        if passphrase != repeated:
            raise Refused("the two passphrases differ. No key was made.")
        return ssh_keygen.make_key(request.file, passphrase)
    key = PrivateKey(request.file, request.public, passphrase)
    if not request.public.is_hardware:  # which would take one more touch
        key.sign(b"")
    return key


def take_key(
    operator: Operator,
    request: KeyRequest,
    key: PrivateKey,
    old_key: PrivateKey | None = None,
    lost: str = "",
) -> KeyEnrolled | None:
    """Sign with this key from now on. It is enrolled first, if the request was for that."""
    workspace, enrolment = operator.workspace, None
    if request.keeps is not None:
        with workspace.locked():
            if read_signatures(workspace).key != request.replaces:
                raise Refused("another key was enrolled meanwhile. See `retro operator log`.")
            enrolment = operator.enrol(key, request.keeps, old_key, lost)
    operator.key = key
    if not request.is_sample:
        KeyRing.read().remember(workspace.root, key.public.fingerprint, key.file)
    return enrolment


def _checked_signatures(workspace: Workspace) -> Signatures:
    _require_ssh_keygen()
    signatures = read_signatures(workspace)
    if signatures.is_unchecked:
        raise RetroError(
            f"the enrolled key cannot be checked: a usable {ssh_keygen.NOT_INSTALLED}."
        )
    return signatures


def _require_ssh_keygen() -> None:
    if not ssh_keygen.is_installed():
        raise RetroError(f"the operator's decisions are signed, and {ssh_keygen.NOT_INSTALLED}.")


def _request_new_key(workspace: Workspace) -> KeyRequest:
    file = keys_folder() / f"operator-{os.urandom(4).hex()}"  # an old key is never written over
    _require_outside_project(workspace, file)
    return KeyRequest(file)


def _private_file(file: Path) -> Path:
    return (file.with_suffix("") if file.suffix == ".pub" else file).absolute()


def _require_usable_key(workspace: Workspace, named: Path) -> KeyRequest:
    public, file = ssh_keygen.read_public_key(named), _private_file(named)
    if not file.is_file():
        raise RetroError(f"{named} is a public key, and its private key {file} is not there.")
    _require_outside_project(workspace, file)
    if not public.is_hardware and ssh_keygen.signs_unasked(file):
        raise Refused(
            f"any program on this account can sign with {file}: it has no passphrase, or ssh-agent "
            "holds it. Give it one with `ssh-keygen -p -f`, or take it out with `ssh-add -d`."
        )
    return KeyRequest(file, public)


def _require_outside_project(workspace: Workspace, file: Path) -> None:
    if file.resolve().is_relative_to(workspace.root.resolve()):
        raise Refused(f"{file} is inside the project, where it could be committed. Name another.")
