"""Git's pre-commit hook: putting it in, taking it out, and its check of what is staged."""

import os
import re
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

from ..host.files import read_if_present, replace_file
from ..host.git import Git, prefix_of
from ..host.process import own_command
from ..host.project_files import StagedFiles
from ..ledgers.protocol_file import load_protocol
from ..ledgers.verify import VerifyResult, verify
from ..ledgers.workspace import FOLDER, Workspace
from ..ledgers.writer import Writer
from ..mechanisms.audit.sightings import note_words
from ..models.activity import JournalEntry
from ..models.errors import RetroError
from ..models.protocol import Violation
from ..protocol.result_rules import files_of, pattern_of, result_violations
from ..protocol.watching import write_entry

_SHELL = re.compile(rb"#![^\n]*[/ ](?:ba|da|z|k)?sh\b[^\n]*\n")
_SHEBANG = b"#!/bin/sh\n"
_CALL_EARLIER = (
    b'earlier="$(dirname "$0")/before-retro/pre-commit"\n[ ! -x "$earlier" ] || exec "$earlier"\n'
)


def install_hook(workspace: Workspace) -> tuple[Path, bool]:
    """Add our check to the pre-commit hook. Returns the hook, and whether it was changed."""
    hook, place = _hook_path(workspace), _quoted_folder(workspace)
    old, block = read_if_present(hook) or b"", _block(place)
    shebang = _SHELL.match(old)
    if found := _find_block(old, place):
        new = old[: found.start()] + block + old[found.end() :]
    elif old and _is_husky(hook.parent):  # it hands the file to sh, whatever its mode or first line
        start = shebang.end() if shebang else 0
        new = old[:start] + block + old[start:]
    elif shebang and os.access(hook, os.X_OK) and not hook.is_symlink():
        new = shebang[0] + block + old[shebang.end() :]  # first, since the rest may end in `exit`
    elif os.path.lexists(hook):
        _move_aside(hook)
        new = _SHEBANG + block + _CALL_EARLIER
    else:
        new = _SHEBANG + block
    if new != old:
        replace_file(hook, new)
        if not _is_husky(hook.parent):
            hook.chmod(hook.stat().st_mode | 0o111)
    return hook, new != old


def uninstall_hook(workspace: Workspace) -> tuple[Path, bool]:
    """Take out exactly what was put in. Returns the hook, and whether it was changed."""
    hook = _hook_path(workspace)
    old = read_if_present(hook) or b""
    if not (found := _find_block(old, _quoted_folder(workspace))):
        return hook, False
    rest = old[: found.start()] + old[found.end() :]
    if rest == _SHEBANG + _CALL_EARLIER and os.path.lexists(_moved_hook_path(hook)):
        _move_back(hook)
    elif rest == _SHEBANG:
        hook.unlink()
    else:
        replace_file(hook, rest)
    return hook, True


def _hook_path(workspace: Workspace) -> Path:
    named = Git(workspace.root).path("--git-path", "hooks")
    folder = Path(os.path.normpath(workspace.root / named))
    # husky writes `_` anew on each install. Its scripts there call those one folder up.
    return (
        folder.parent if folder.name == "_" and _is_husky(folder.parent) else folder
    ) / "pre-commit"


def _is_husky(folder: Path) -> bool:
    return (folder / "_" / "h").exists()


def _quoted_folder(workspace: Workspace) -> str:
    folder = prefix_of(workspace.root) or "."
    if not folder.isprintable():
        raise RetroError("the project's path holds a control character.")
    return shlex.quote(folder)


def _block(place: str) -> bytes:
    """Our lines in the hook. A hook may be shared, so they look for a workspace and `retro`."""
    retro = own_command()
    return os.fsencode(
        f"# retrogate {place}\n"
        f"if [ -d {place}/{FOLDER} ]; then\n"
        f"  if [ -x {shlex.quote(retro[0])} ]; then {shlex.join(retro)} -C {place} hook run\n"
        f"  elif command -v retro >/dev/null; then retro -C {place} hook run\n"
        "  else echo 'retro is not installed, so its ledgers were not checked.' >&2; fi || exit 1\n"
        "fi\n"
    )


def _find_block(script: bytes, place: str) -> re.Match[bytes] | None:
    opening = re.escape(os.fsencode(f"# retrogate {place}\n"))
    return re.search(opening + rb".*?\nfi\n", script, re.DOTALL)


def _moved_hook_path(hook: Path) -> Path:
    return hook.parent / "before-retro" / hook.name  # some hooks go by their own name


def _move_aside(hook: Path) -> None:
    """Move a hook that cannot take shell lines to where ours will call it."""
    earlier = _moved_hook_path(hook)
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


def _move_back(hook: Path) -> None:
    earlier = _moved_hook_path(hook)
    if earlier.is_symlink():
        target = earlier.readlink()
        hook.unlink()
        hook.symlink_to(target if target.is_absolute() else target.relative_to(".."))
        earlier.unlink()
    else:
        earlier.replace(hook)
    if not any(earlier.parent.iterdir()):
        earlier.parent.rmdir()


# The pre-commit check, on what is staged.


def check_staged(workspace: Workspace) -> tuple[VerifyResult, list[Violation]]:
    """Check the staged ledgers and result files. A draft never blocks a commit."""
    with tempfile.TemporaryDirectory() as scratch:
        files = StagedFiles(workspace.root, Path(scratch))
        files.export([f"{FOLDER}/ledgers/*", f"{FOLDER}/policy.*", f"{FOLDER}/protocol.*"])
        staged = Workspace(files.root)
        staged.folder.mkdir(parents=True, exist_ok=True)
        protocol = load_protocol(staged)
        files.export(list(filter(None, map(pattern_of, protocol.rules))))
        ledgers = verify(staged, committing_in=files.git)
        violations = list(result_violations(protocol, staged.root))
        checked = [rule.id for rule in protocol.rules if any(files_of(rule, staged.root))]
    writer = Writer(workspace, "cli")
    if checked:
        refused_by = sorted({violation.rule.id for violation in violations})
        entry = JournalEntry(at=writer.now(), by="git", rules=checked, refused_by=refused_by)
        write_entry(workspace, entry)
    # Git sets this for a hook. The rest of the hook starts only if this check passes.
    if "GIT_INDEX_FILE" in os.environ and not (violations or ledgers.damage):
        with suppress(RetroError):  # git's folder may lie where only this commit knows
            note_words(writer, "git", ["sh", str(_hook_path(workspace))], workspace.root, None)
    return ledgers, violations


def may_run_tests(workspace: Workspace) -> bool:
    """Whether a commit starts anything but our own check."""
    with suppress(RetroError, OSError):
        script = read_if_present(_hook_path(workspace)) or b""
        return script.replace(_block(_quoted_folder(workspace)), b"") not in (b"", _SHEBANG)
    return False
