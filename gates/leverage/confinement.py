"""A trial's place in the sandbox: the system and the project read-only, and one writable folder."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...host.process import ProcessResult
from ...host.sandbox import Sandbox, SharedFolder

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/fonts")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


def run_confined(
    command: Sequence[str], project: Path, output: SharedFolder, seconds: float
) -> ProcessResult:
    path = search_path(command)
    visible = (*_SYSTEM, *_SETTINGS, *_tool_folders(command, project, path), project)
    sandbox = Sandbox(project, list(map(Path, visible)), is_read_only=True)
    variables = {"PATH": path, "LANG": "C.UTF-8"}
    variables |= dict.fromkeys(("RETRO_OUTPUT", "HOME", "TMPDIR"), str(output.seen_at))
    return sandbox.run(command, variables, seconds, [output])


def search_path(command: Sequence[str]) -> str:
    """A short PATH on which the command and the usual interpreters are found as they are now."""
    found = (shutil.which(name) for name in (*command[:1], "node", "python3") if "/" not in name)
    folders = {str(Path(program).parent) for program in found if program}
    absolute = (entry for entry in os.get_exec_path() if entry.startswith("/"))
    in_order = (entry for entry in absolute if str(Path(entry)) in folders)
    return ":".join(dict.fromkeys((*in_order, *_SYSTEM_PATH)))


def _tool_folders(command: Sequence[str], project: Path, path: str) -> Iterator[str]:
    """The program folders of interpreters installed outside the system's, and no more of a home."""
    for name in (command[0], "node", "python3"):
        found = shutil.which(project / name if "/" in name else name, path=path)
        if found is None:
            continue
        for program in _along_links(Path(found)):
            folder, prefix = program.parent, program.parent.parent
            if program.is_relative_to(project) or any(map(program.is_relative_to, _SYSTEM)):
                continue
            if folder.name == "shims" and prefix != Path.home():  # pyenv, asdf and their like
                yield str(prefix)
            elif folder.name == "bin":
                yield from (str(prefix / part) for part in ("bin", "lib", "libexec", "pyvenv.cfg"))
            else:
                yield str(program)


def _along_links(program: Path) -> Iterator[Path]:
    for _ in range(16):
        yield program
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / program.readlink()))
