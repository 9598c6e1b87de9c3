"""The one sandbox, in which proofs and trials run: bubblewrap, with a network of its own.

Each folder that a command sees is a throwaway overlay of the real one. So no write outlives the
run, and a socket or a pipe in that folder leads nowhere. A read-only mount would leave those open.
"""

import os
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from stat import S_ISCHR
from typing import NamedTuple

import psutil

from .process import ProcessResult, run_unattended

HOW_TO_GET_ONE = (
    "On Linux, install bubblewrap 0.11 or later and allow unprivileged user namespaces "
    "(on Ubuntu, with an AppArmor profile for bwrap)"
)

_ROOT = Path("/")
_OPTIONS = "--unshare-all --cap-drop ALL --new-session --die-with-parent"
_MOST_STARTS = 3  # a folder that was listed, as in /run or /tmp, may be gone before it is mounted
_OWN_FOLDERS = (Path("/proc"), Path("/dev"))
# A file system of any other type, such as a mounted cloud drive, is left out unless it holds the
# project or the home folder. It might hang, or refuse to be overlaid.
_OVERLAID_TYPES = (
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs"),
    *("tmpfs", "overlay", "nfs", "nfs4", "virtiofs"),
)
_TYPES_WITHOUT_SOCKETS = {"squashfs", "erofs", "sysfs"}


class SharedFolder(NamedTuple):
    """A real folder inside the sandbox: the only way for anything to come out."""

    real: Path
    seen_at: Path
    is_writable: bool = True


class Sandbox(NamedTuple):
    """What a command can reach."""

    project: Path  # where it starts
    visible: Sequence[Path]
    is_read_only: bool = False  # a write is refused, instead of thrown away
    has_network: bool = False
    # A folder that mirrors the project. Its files hide the real ones, and a device 0:0 removes one.
    layer: Path | None = None

    def run(
        self,
        command: Sequence[str],
        variables: Mapping[str, str],
        seconds: float,
        shared: Sequence[SharedFolder] = (),
        stop: threading.Event | None = None,
        kept_bytes: int | None = None,
    ) -> ProcessResult:
        complaint = ""
        for _ in range(_MOST_STARTS):
            words = [*self._bubblewrap(shared), *command]
            done = run_unattended(words, self.project, variables, seconds, stop, kept_bytes)
            if not (done.status and done.output.startswith("bwrap: ")):
                return done
            complaint = done.output.splitlines()[0]
        return ProcessResult(None, f"the sandbox did not start ({complaint})")

    def _bubblewrap(self, shared: Sequence[SharedFolder]) -> list[str]:
        arguments = [shutil.which("bwrap") or "bwrap", *_OPTIONS.split(), *self._mounts(shared)]
        if self.has_network:
            arguments.append("--share-net")
        # Through a shell, a missing program ends with 127 and not with bubblewrap's own error.
        arguments += ["--chdir", self.project, "--", "/bin/sh", "-c", 'exec "$@"', "sh"]
        return list(map(str, arguments))

    def _mounts(self, shared: Sequence[SharedFolder]) -> Iterator[str | Path]:
        view = _View(self)
        for place in sorted(set(self.visible)):
            yield from view.mounts_of(place.resolve(), place)
        yield from ("--proc", "/proc", "--dev", "/dev")
        for folder in shared:
            option = "--bind" if folder.is_writable else "--ro-bind"
            yield from (option, folder.real, folder.seen_at)
        if self.is_read_only:
            yield from ("--tmpfs", "/dev/shm")  # for the locks of `multiprocessing`
            for place in (*view.writable, "/dev", "/"):
                yield from ("--remount-ro", place)


def why_no_sandbox(sandbox: Sandbox | None = None) -> str | None:
    """Try one, since a system can have bubblewrap and forbid it."""
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    sandbox = sandbox or Sandbox(Path("/usr"), [_ROOT])
    done = sandbox.run(["/bin/sh", "-c", ":"], {}, seconds=30)
    if "Unknown option" in done.output:
        return "bubblewrap is older than 0.11"
    return None if done.status == 0 else done.output.strip()


class _View:
    """Works out the mounts. An overlay cannot span file systems, so some folders are split."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._layer, self._project = sandbox.layer, sandbox.project.resolve()
        self._needed = (self._project, Path.home().resolve())
        self._types = {
            Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)
        }
        self._split = {folder for mount in self._types for folder in mount.parents}
        self.writable: list[Path] = []

    def mounts_of(self, real: Path, seen_at: Path) -> Iterator[str | Path]:
        kind = self._type_at(real)
        is_needed = any(place.is_relative_to(real) for place in self._needed)
        is_needed |= real.is_relative_to(self._project)
        if kind in _TYPES_WITHOUT_SOCKETS:
            yield from ("--ro-bind-try", real, seen_at)
        elif (kind in _OVERLAID_TYPES or is_needed) and real not in _OWN_FOLDERS:
            yield from self._mounts_of_entry(real, seen_at)

    def _mounts_of_entry(self, real: Path, seen_at: Path) -> Iterator[str | Path]:
        changed = self._in_layer(real)
        if changed and S_ISCHR(changed.lstat().st_mode):
            return
        versions = [path for path in (real, changed) if path and os.path.lexists(path)]
        newest = versions[-1] if versions else real
        if os.path.islink(newest):  # noqa: PTH114 - these are false where a look is not allowed
            yield from ("--symlink", newest.readlink(), seen_at)
        elif os.path.isfile(newest):  # noqa: PTH113
            yield from ("--ro-bind-try", newest, seen_at)
        elif os.path.isdir(newest) and os.access(newest, os.X_OK):  # noqa: PTH112
            yield from self._mounts_of_folder(versions, real, seen_at)

    def _mounts_of_folder(
        self, versions: list[Path], real: Path, seen_at: Path
    ) -> Iterator[str | Path]:
        self.writable.append(seen_at)
        if real in self._split:
            if seen_at != _ROOT:
                yield from ("--tmpfs", seen_at)
            for name in sorted(self._names_in(versions, real)):
                yield from self.mounts_of(real / name, seen_at / name)
            return
        for version in filter(Path.is_dir, versions):
            yield from ("--overlay-src", version)
        yield from ("--tmp-overlay", seen_at)

    def _names_in(self, versions: list[Path], real: Path) -> set[str]:
        """A folder that cannot be listed, as `/home` at times, still leads to the project."""
        inside = (place for place in self._needed if real in place.parents)
        names = {place.relative_to(real).parts[0] for place in inside}
        for version in versions:
            if os.access(version, os.R_OK):
                names.update(entry.name for entry in version.iterdir())
        return names

    def _in_layer(self, real: Path) -> Path | None:
        if not (self._layer and real.is_relative_to(self._project)):
            return None
        changed = self._layer / real.relative_to(self._project)
        return changed if os.path.lexists(changed) else None

    def _type_at(self, real: Path) -> str:
        types = (self._types[place] for place in (real, *real.parents) if place in self._types)
        return next(types, "ext4")  # the root of a chroot is not listed
