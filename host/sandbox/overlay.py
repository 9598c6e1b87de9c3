"""The overlay back end: bubblewrap 0.11, with user namespaces and a network of its own.

Each folder that a command sees is a throwaway overlay of the real one. So no write outlives the
run, and a socket or a pipe in that folder leads nowhere. A read-only mount would leave those open.

A drive of an unusual type, such as FUSE, is missing unless it holds the project or the home folder.
A write to another user's file is refused. Scratch space is at most a quarter of the memory.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from stat import S_ISCHR

import psutil

from .reach import BackEnd, CannotSeal, Reach, Seal

_ROOT = Path("/")
_OPTIONS = "--unshare-all --cap-drop ALL --new-session --die-with-parent"
_MOST_MOUNTS = 500  # bubblewrap rereads them all for each one, and a thousand take half a minute
_OWN_FOLDERS = (Path("/proc"), Path("/dev"))
# A file system of any other type, such as a mounted cloud drive, is left out unless it holds the
# project or the home folder. It might hang, or refuse to be overlaid.
_OVERLAID_TYPES = (
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs"),
    *("tmpfs", "overlay", "nfs", "nfs4", "virtiofs"),
)
_TYPES_WITHOUT_SOCKETS = {"squashfs", "erofs", "sysfs"}
# Yarn gives up if it may not read these, so they are shown empty.
_SHOWN_EMPTY = (".npmrc", ".yarnrc.yml")


def _seal(reach: Reach) -> Seal:
    view = _View(reach)
    words: list[str | Path] = [shutil.which("bwrap") or "bwrap", *_OPTIONS.split()]
    for place in sorted(set(reach.visible)):
        words += view.mounts_of(place.resolve(), place)
    if len(view.writable) + words.count("--ro-bind-try") > _MOST_MOUNTS:
        raise CannotSeal("something is mounted inside a folder with too many entries")
    words += ("--proc", "/proc", "--dev", "/dev")
    for place in reach.hidden:
        words += view.cover_of(place)
    for folder in reach.shared:
        words += ("--bind" if folder.is_writable else "--ro-bind", folder.real, folder.seen_at)
    if reach.is_read_only:
        words += ("--tmpfs", "/dev/shm")  # for the locks of `multiprocessing`
        for place in (*view.writable, "/dev", "/"):
            words += ("--remount-ro", place)
    if reach.has_network:
        words.append("--share-net")
    words += ("--chdir", reach.start, "--")
    return Seal(list(map(str, words)), [*view.writable, Path("/dev/shm")])


OVERLAY = BackEnd("overlay", "bwrap", _seal, has_own_view=True)


class _View:
    """Works out the mounts. An overlay cannot span file systems, so some folders are split."""

    def __init__(self, reach: Reach) -> None:
        self._layer, self._project = reach.layer, reach.start.resolve()
        self._needed = (self._project, Path.home().resolve())
        self._types = {
            Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)
        }
        self._split = {folder for mount in self._types for folder in mount.parents}
        self._shown, self._closed = set[Path](), set[Path]()
        self.writable: list[Path] = []

    def mounts_of(self, real: Path, seen_at: Path) -> Iterator[str | Path]:
        kind = self._type_at(real)
        is_needed = any(place.is_relative_to(real) for place in self._needed)
        is_needed |= real.is_relative_to(self._project)
        if kind in _TYPES_WITHOUT_SOCKETS:
            yield from ("--ro-bind-try", real, seen_at)
        elif (kind in _OVERLAID_TYPES or is_needed) and real not in _OWN_FOLDERS:
            yield from self._mounts_of_entry(real, seen_at)

    def cover_of(self, place: Path) -> Iterator[str | Path]:
        """What closes a file or a folder, if it is in view. A device on this mount cannot open."""
        if self._shown.isdisjoint((place, *place.parents)) or self._closed.intersection(
            place.parents
        ):
            return
        if place.is_dir():
            yield from ("--perms", "0", "--tmpfs", place, "--remount-ro", place)
        elif place.is_file():
            yield from (
                "--dev-bind" if place.name in _SHOWN_EMPTY else "--ro-bind",
                os.devnull,
                place,
            )
        self._closed.add(place)

    def _mounts_of_entry(self, real: Path, seen_at: Path) -> Iterator[str | Path]:
        changed = self._in_layer(real)
        if changed and S_ISCHR(changed.lstat().st_mode):
            return
        versions = [path for path in (real, changed) if path and os.path.lexists(path)]
        newest = versions[-1] if versions else real
        if os.path.islink(newest):  # noqa: PTH114 - these are false where a look is not allowed
            yield from ("--symlink", newest.readlink(), seen_at)
        elif os.path.isfile(newest):  # noqa: PTH113
            self._shown.add(seen_at)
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
        self._shown.add(seen_at)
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
