"""Running a command under bubblewrap: the project read-only, no sockets, one writable folder."""

import errno
import os
import platform
import shutil
import struct
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .process import ProcessResult, run_unattended

HOW_TO_GET_ONE = (
    "On Linux, install bubblewrap and allow unprivileged user namespaces "
    "(on Ubuntu 24.04, with an AppArmor profile for bwrap)"
)

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/fonts")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# The architecture's audit number, and its numbers for socket and socketpair.
_ARCHITECTURES = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199)}
_IO_URING_SETUP, _FIRST_X32_CALL = 425, 0x40000000


def why_no_sandbox() -> str | None:
    """Try one, since a system can have bubblewrap and forbid it."""
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    if platform.machine() not in _ARCHITECTURES:
        return f"there is no socket filter for {platform.machine()}"
    with tempfile.TemporaryDirectory() as folder:
        run = run_confined(["true"], Path(folder), Path(folder), seconds=30)
    return None if run.status == 0 else f"bubblewrap does not work here ({run.output.strip()})"


def search_path(command: Sequence[str]) -> str:
    """A short PATH on which the command and the usual interpreters are found as they are now."""
    found = (shutil.which(name) for name in (*command[:1], "node", "python3") if "/" not in name)
    folders = {str(Path(program).parent) for program in found if program}
    absolute = (entry for entry in os.get_exec_path() if entry.startswith("/"))
    in_order = (entry for entry in absolute if str(Path(entry)) in folders)
    return ":".join(dict.fromkeys((*in_order, *_SYSTEM_PATH)))


def run_confined(
    command: Sequence[str],
    project: Path,
    output: Path,
    seconds: float,
    may_write: bool = True,
    seen_at: Path | None = None,
) -> ProcessResult:
    """The command finds the folder `output` at `seen_at`, if that is given."""
    path, seen_at = search_path(command), seen_at or output
    arguments = [
        shutil.which("bwrap") or "bwrap",
        "--unshare-all",
        "--clearenv",
        "--cap-drop",
        "ALL",
    ]
    arguments += ["--new-session", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    for readable in dict.fromkeys(
        (*_SYSTEM, *_SETTINGS, *_tool_folders(command, project, path), str(project))
    ):
        arguments += ["--ro-bind-try", readable, readable]
    arguments += ["--bind" if may_write else "--ro-bind", str(output), str(seen_at)]
    arguments += ["--tmpfs", "/dev/shm"]  # its own, for the locks of `multiprocessing`
    arguments += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(project)]
    variables = {"PATH": path, "LANG": "C.UTF-8"} | dict.fromkeys(
        ("RETRO_OUTPUT", "HOME", "TMPDIR"), str(seen_at)
    )
    for name, value in variables.items():
        arguments += ["--setenv", name, value]
    with tempfile.TemporaryFile() as program:
        program.write(_socket_filter())
        program.seek(0)
        arguments += ["--seccomp", str(program.fileno()), "--", *command]
        return run_unattended(arguments, project, {}, seconds, descriptors=[program.fileno()])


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


def _socket_filter() -> bytes:
    """A seccomp program. Without a network, a socket file in the project could still be reached.

    A connected pair of stream sockets stays allowed: runtimes use one to talk to their children.
    """
    architecture, socket, socketpair = _ARCHITECTURES[platform.machine()]
    load, mask, if_equal, if_at_least, give = 0x20, 0x54, 0x15, 0x35, 0x06
    deny, allow, stream = 0x00050000 | errno.EACCES, 0x7FFF0000, 1
    # Each is an operation, how many to skip if true, how many if false, and its operand.
    instructions = (
        (load, 0, 0, 4),
        (if_equal, 0, 8, architecture),
        (load, 0, 0, 0),
        (if_at_least, 6, 0, _FIRST_X32_CALL),
        (if_equal, 5, 0, socket),
        (if_equal, 4, 0, _IO_URING_SETUP),
        (if_equal, 0, 4, socketpair),
        (load, 0, 0, 24),
        (mask, 0, 0, 0xF),
        (if_equal, 1, 0, stream),
        (give, 0, 0, deny),
        (give, 0, 0, allow),
    )
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in instructions)
