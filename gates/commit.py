"""The pre-commit check: installing it, and running it on what is staged."""

import os
import re
import shlex
import tempfile
from pathlib import Path

from ..host.file_history import export_staged
from ..host.files import read_if_present, replace_file
from ..host.git import Git, prefix_of
from ..host.own_command import own_command
from ..ledgers.integrity import Damage
from ..ledgers.protocol_file import load_protocol
from ..ledgers.workspace import FOLDER, Workspace
from ..models.errors import RetroError
from ..models.protocol import Violation
from .protocol.results import pattern_of, result_violations
from .verify import verify

_SHELL = re.compile(rb"#![^\n]*[/ ](?:ba|da|z|k)?sh\b[^\n]*\n")


def check_staged(workspace: Workspace) -> tuple[list[Damage], list[Violation]]:
    """Drafts are not looked at, so an unfinished one never blocks a commit."""
    with tempfile.TemporaryDirectory() as folder:
        settings = (f"{FOLDER}/ledgers/*", f"{FOLDER}/policy.yaml", f"{FOLDER}/protocol.*")
        staged = Workspace(export_staged(workspace.root, settings, Path(folder)))
        staged.folder.mkdir(parents=True, exist_ok=True)
        protocol = load_protocol(staged)
        export_staged(
            workspace.root, list(filter(None, map(pattern_of, protocol.rules))), Path(folder)
        )
        problems = verify(staged, history_in=workspace.root, latest_only=True).problems
        return problems, list(result_violations(protocol, staged.root))


def install_hook(workspace: Workspace) -> tuple[Path, bool]:
    """Add the check to git's pre-commit hook. Returns the hook, and whether it was changed."""
    hooks = os.fsdecode(
        Git(workspace.root).run("rev-parse", "--git-path", "hooks").removesuffix(b"\n")
    )
    hook = Path(os.path.normpath(workspace.root / hooks / "pre-commit"))
    old, (opening, block) = read_if_present(hook) or b"", _block(prefix_of(workspace.root) or ".")
    shebang = _SHELL.match(old)
    if opening in old:
        new = re.sub(
            re.escape(opening) + rb".*?\nfi\n", lambda _: block, old, count=1, flags=re.DOTALL
        )
    elif shebang and os.access(hook, os.X_OK) and not hook.is_symlink():
        new = shebang[0] + block + old[shebang.end() :]  # first, since the rest may end in `exit`
    else:
        new = (
            b"#!/bin/sh\n" + block + (_chained(hook) if hook.exists() or hook.is_symlink() else b"")
        )
    if new != old:
        replace_file(hook, new)
        hook.chmod(hook.stat().st_mode | 0o111)
    return hook, new != old


def _block(folder: str) -> tuple[bytes, bytes]:
    """Repositories and branches can share a hook, so it first looks for the workspace."""
    if not folder.isprintable():
        raise RetroError("the project's path holds a control character.")
    place, retro = shlex.quote(folder), own_command()
    opening = f"# retrogate {place}\n"
    body = (
        f"if [ -d {place}/{FOLDER} ]; then\n"
        f"  if [ -x {shlex.quote(retro[0])} ]; then {shlex.join(retro)} -C {place} hook run\n"
        f"  else retro -C {place} hook run; fi || exit 1\n"
        "fi\n"
    )
    return os.fsencode(opening), os.fsencode(opening + body)


def _chained(hook: Path) -> bytes:
    """Move aside a hook that cannot take shell lines, and call it as git would have."""
    earlier = hook.parent / "before-retro" / hook.name  # some hooks go by their own name
    if earlier.exists():
        raise RetroError(
            f"{earlier} is in the way. Remove it, or add `retro hook run` to your hook."
        )
    earlier.parent.mkdir(exist_ok=True)
    if hook.is_symlink():
        earlier.symlink_to(".." / hook.readlink())
        hook.unlink()
    else:
        hook.rename(earlier)
    call = (
        'earlier="$(dirname "$0")/before-retro/pre-commit"',
        '[ ! -x "$earlier" ] || exec "$earlier"',
    )
    return "".join(f"{line}\n" for line in call).encode()
