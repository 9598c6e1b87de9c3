"""A copy of the project and of the home folder, for a sandbox that cannot overlay them.

Installed packages are too many to copy, so the copy links to them, and a run can only read them.
It also links to virtual environments, and to files or ignored folders above 100 MB or 10,000 files.
"""

import os
import posixpath
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from .git import Git, GitError, repository_of
from .sandbox.reach import credential_files
from .scratch import remove_folder

Changes = Mapping[str, bytes | None]  # each path from the project's root; None removes it

HOME, PYTHON_HOOK = "home", "python"  # folders of a copy, beside the one that holds the project
# A file or an ignored folder that is larger is linked.
_MOST_BYTES, _MOST_FILES = 100_000_000, 10_000
_MOST_BYTES_AT_HOME = 100_000
_MOST_NEIGHBOURS = 500
# Programs make their own folders in these.
_OPEN_AT_HOME = (".cache", ".config", ".local", ".local/share", ".local/state")
_CACHES_AMONG_PACKAGES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


class _PlannedPath(NamedTuple):
    kind: Literal["folder", "file", "link"]
    source: str = ""  # the real file, or the link's target
    data: bytes | None = None  # in place of the real file's


_FOLDER = _PlannedPath("folder")


class CopyPlan:
    """What a copy holds, with each folder before what is in it."""

    def __init__(self, top: Path, changes: Changes, scratch: Path) -> None:
        """`changes` go from `top`, the top of the repository."""
        self.top, self.place = top, f"in/{top.name}"
        self.entries: dict[str, _PlannedPath] = {"in": _FOLDER}
        self.shared: list[Path] = []  # the real folders and files that it links to
        self._scratch = str(scratch)
        self._changed = {f"{self.place}/{up}" for path in changes for up in Path(path).parents}
        self._ignored = self._ignored_folders()
        self._add_neighbours()
        self._add_folder(str(top), self.place, is_ignored=False)
        self._add_repository()
        self._add_home(Path.home(), HOME, set(credential_files()))
        self.entries[PYTHON_HOOK] = _FOLDER
        hook = Path(__file__).with_name("editable_installs.py")
        self.entries[f"{PYTHON_HOOK}/sitecustomize.py"] = _PlannedPath("file", str(hook))
        for path, data in sorted(changes.items(), key=lambda change: change[1] is not None):
            self._change(path, data)

    def _ignored_folders(self) -> set[str] | None:
        """The places in the copy of the folders that git ignores, or None outside git."""
        options = "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        try:
            listed = os.fsdecode(Git(self.top).run("ls-files", *options)).split("\0")
        except GitError:
            return None
        return {f"{self.place}/{path[:-1]}" for path in listed if path.endswith("/")}

    def _add_neighbours(self) -> None:
        """Link to the folders beside the project, as a dependency may be `../library`."""
        neighbours = _list_folder(self.top.parent)
        if len(neighbours) <= _MOST_NEIGHBOURS:
            self.entries |= {f"in/{one.name}": _PlannedPath("link", one.path) for one in neighbours}

    def _add_folder(self, real: str, place: str, is_ignored: bool) -> None:
        self.entries[place] = _FOLDER
        for entry in _list_folder(real):
            inner = f"{place}/{entry.name}"
            if entry.path == self._scratch or inner == f"{self.place}/.git":
                continue
            if entry.is_symlink():
                self._add_link(entry.path, inner)
            elif entry.is_dir():
                ignored = is_ignored or self._ignored is None or inner in self._ignored
                self._add_inner_folder(entry.path, inner, ignored)
            elif entry.is_file():
                self._add_file(entry, inner)

    def _add_inner_folder(self, real: str, place: str, is_ignored: bool) -> None:
        name = posixpath.basename(real)
        if place in self._changed:
            self._add_folder(real, place, is_ignored)
        elif name == ".git" or _holds(real, "pyvenv.cfg") or _holds(real, "conda-meta"):
            self._share(real, place)
        elif is_ignored and name == "node_modules":
            self.shared.append(Path(real))
            self._add_packages(real, place)
        elif not (is_ignored and _is_large(real)):
            self._add_folder(real, place, is_ignored)
        elif _is_cargos(real):  # the tests are built anew in `debug`
            self.entries[place] = _FOLDER
            for entry in _list_folder(real):
                if entry.name not in ("debug", "tmp"):
                    self._share(entry.path, f"{place}/{entry.name}")
        else:
            self._share(real, place)

    def _add_packages(self, real: str, place: str) -> None:
        """Link to each package by itself, so that a workspace's own can lead into the copy."""
        self.entries[place] = _FOLDER
        for entry in _list_folder(real):
            inner = f"{place}/{entry.name}"
            if entry.is_symlink():
                self._add_link(entry.path, inner)
            elif entry.is_file():
                self._add_file(entry, inner)
            elif entry.name.startswith("@") or entry.name == ".bin":
                self._add_packages(entry.path, inner)
            elif entry.name not in _CACHES_AMONG_PACKAGES:
                self.entries[inner] = _PlannedPath("link", entry.path)

    def _add_file(self, entry: os.DirEntry[str], place: str) -> None:
        with suppress(FileNotFoundError):
            if entry.stat().st_size > _MOST_BYTES:
                self._share(entry.path, place)
            else:
                self.entries[place] = _PlannedPath("file", entry.path)

    def _add_link(self, real: str, place: str) -> None:
        """A link into the project leads into the copy, and any other to where it did."""
        link = Path(real)
        target = Path(os.path.normpath(link.parent / link.readlink()))
        if not target.is_relative_to(self.top):
            target = Path(os.path.realpath(link))
        if target.is_relative_to(self.top):
            inside = f"/{self.place}/{target.relative_to(self.top)}"
            from_here = posixpath.relpath(inside, posixpath.dirname(f"/{place}"))
            self.entries[place] = _PlannedPath("link", from_here)
        elif link.name == "node_modules":
            self._add_packages(str(target), place)
        else:
            self.entries[place] = _PlannedPath("link", str(target))

    def _share(self, real: str, place: str) -> None:
        self.shared.append(Path(real))
        self.entries[place] = _PlannedPath("link", real)

    def _add_repository(self) -> None:
        """Give the copy a repository for tests to commit to. It borrows the real objects."""
        if self._ignored is None:
            return
        place, common = f"{self.place}/.git", repository_of(self.top)
        own = self.top / Git(self.top).path("--git-dir")  # a linked worktree has both
        self.shared.append(common)
        for folder in ("", "/objects", "/objects/info"):
            self.entries[place + folder] = _FOLDER
        objects = os.fsencode(common / "objects")
        self.entries[f"{place}/objects/info/alternates"] = _PlannedPath("file", data=objects)
        settings = (common / "config").read_bytes() + b"\n[core]\nbare = false\nworktree = ..\n"
        self.entries[f"{place}/config"] = _PlannedPath("file", data=settings)
        for entry in _list_folder(common):
            if entry.name in ("refs", "reftable", "info", "hooks"):
                self._add_folder(entry.path, f"{place}/{entry.name}", is_ignored=False)
            elif entry.name in ("packed-refs", "shallow", "modules", "lfs"):
                self._share(entry.path, f"{place}/{entry.name}")
        for entry in _list_folder(own):
            if entry.name.startswith(("HEAD", "index", "sharedindex")) and "lock" not in entry.name:
                self._add_file(entry, f"{place}/{entry.name}")
        if (refs := f"{place}/packed-refs") in self.entries:  # git would write through a link
            self.entries[refs] = self.entries[refs]._replace(kind="file")

    def _add_home(self, real: Path, place: str, credentials: Collection[Path]) -> None:
        """Make a home folder that takes new files, and links to the real one's toolchains."""
        self.entries[place] = _FOLDER
        for entry in _list_folder(real):
            inner = f"{place}/{entry.name}"
            with suppress(OSError):
                if Path(os.path.realpath(entry)) in credentials:
                    continue
                if inner.removeprefix(f"{HOME}/") in _OPEN_AT_HOME:
                    self._add_home(Path(entry), inner, credentials)
                elif entry.is_file() and entry.stat().st_size <= _MOST_BYTES_AT_HOME:
                    self.entries[inner] = _PlannedPath("file", entry.path)
                else:
                    self.entries[inner] = _PlannedPath("link", entry.path)

    def _change(self, path: str, data: bytes | None) -> None:
        """Apply a change, unless a link or a folder is in the way. The overlay does the same."""
        place = f"{self.place}/{path}"
        folders = list(map(str, reversed(PurePosixPath(place).parents[:-1])))
        is_in_the_way = any(self.entries.get(folder, _FOLDER) != _FOLDER for folder in folders)
        if is_in_the_way or (self.top / path).is_dir():
            return
        self.entries.pop(place, None)
        if data is not None:
            self.entries |= dict.fromkeys(folders, _FOLDER)
            self.entries[place] = _PlannedPath("file", str(self.top / path), data)


def _list_folder(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:  # a test could not look into it either
        return []


def _holds(folder: str, name: str) -> bool:
    return os.path.lexists(f"{folder}/{name}")


def _is_cargos(folder: str) -> bool:
    return folder.endswith("/target") and _holds(folder, "CACHEDIR.TAG")


def _is_large(folder: str) -> bool:
    waiting, files, size = [folder], 0, 0
    while waiting and files <= _MOST_FILES and size <= _MOST_BYTES:
        for entry in _list_folder(waiting.pop()):
            files += 1
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            with suppress(OSError):
                size += entry.stat(follow_symlinks=False).st_size
    return files > _MOST_FILES or size > _MOST_BYTES


class ProjectCopy:
    """A folder that serves one run after another, since mending it is quicker than copying."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._made: dict[
            str, tuple[_PlannedPath, object]
        ] = {}  # each with its state as it was made
        self._is_new = True

    def match_plan(self, plan: CopyPlan) -> None:
        """Undo what the last run did, and make what the plan has."""
        kept = self._keep_untouched("", plan.entries)
        self._made = {place: made for place, made in self._made.items() if place in kept}
        for place, entry in plan.entries.items():
            if place not in kept:
                path = f"{self.folder}/{place}"
                with suppress(FileNotFoundError, PermissionError):  # gone, or closed to tests too
                    self._make(path, entry)
                    self._made[place] = entry, _state_of(entry, os.lstat(path))
        self._is_new = False

    def _keep_untouched(self, folder: str, wanted: Mapping[str, _PlannedPath]) -> set[str]:
        kept: set[str] = set()
        for found in _list_folder(f"{self.folder}/{folder}"):
            place = folder + found.name
            entry, is_folder = wanted.get(place), found.is_dir(follow_symlinks=False)
            state = entry and _state_of(entry, found.stat(follow_symlinks=False))
            if is_folder and _is_cargos(found.path):  # to build it anew could take minutes
                kept |= {inner for inner in wanted if f"{inner}/".startswith(f"{place}/")}
            elif self._made.get(place) == (entry, state):
                kept |= {place, *(self._keep_untouched(f"{place}/", wanted) if is_folder else ())}
            elif is_folder:
                remove_folder(Path(found))
            else:
                Path(found).unlink()
        return kept

    def _make(self, path: str, entry: _PlannedPath) -> None:
        if entry.kind == "folder":
            Path(path).mkdir()
        elif entry.kind == "link":
            Path(path).symlink_to(entry.source)
        elif entry.data is not None:
            real = Path(entry.source)
            Path(path).write_bytes(entry.data)
            Path(path).chmod(real.stat().st_mode | 0o600 if real.is_file() else 0o755)
        else:
            shutil.copy(entry.source, path)
            # Build tools go by file times. A file that is put back must be newer than a cache.
            if self._is_new:
                real = Path(entry.source).stat()
                os.utime(path, ns=(real.st_atime_ns, real.st_mtime_ns))


def _state_of(entry: _PlannedPath, found: os.stat_result) -> object:
    if entry == _FOLDER:
        return found.st_mode
    return found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
