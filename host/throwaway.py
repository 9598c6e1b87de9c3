"""The project as a test sees it: a sealed, throwaway version of it, today's or an older one."""

import fcntl
import os
import queue
import re
import stat
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..models.errors import RetroError
from ..models.evidence import UNSEALED
from ..models.text import without_colours
from .git import GitError, environment_without_repository, repository_of, repository_top
from .process import ProcessResult, run_unattended
from .project_copy import HOME, PYTHON_HOOK, Changes, CopyPlan, ProjectCopy
from .sandbox import Sandbox, find_sandbox
from .sandbox.reach import Reach, SharedFolder
from .scratch import remove_folder

# They say where a toolchain is and how it builds. None of them holds a credential.
_TOOLCHAIN_VARIABLES = """
    PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_ALL LC_CTYPE LOCALE_ARCHIVE
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
    CC CXX CFLAGS CXXFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH
    ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR MISE_CONFIG_DIR CONDA_PREFIX
    VIRTUAL_ENV PYTHONPATH PYTHONHOME PYTHONUSERBASE PYENV_ROOT PYENV_VERSION
    UV_CACHE_DIR UV_PROJECT_ENVIRONMENT UV_PYTHON UV_PYTHON_INSTALL_DIR POETRY_VIRTUALENVS_PATH
    NODE_PATH NODE_OPTIONS NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL
    PLAYWRIGHT_BROWSERS_PATH
    GOROOT GOPATH GOCACHE GOMODCACHE GOFLAGS GOTOOLCHAIN GOWORK GOEXPERIMENT CGO_ENABLED
    CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS
    GEM_HOME GEM_PATH BUNDLE_PATH BUNDLE_GEMFILE BUNDLE_APP_CONFIG BUNDLE_WITHOUT
    RUBYLIB RUBYOPT RBENV_ROOT RBENV_VERSION
    JAVA_HOME MAVEN_HOME GRADLE_USER_HOME COMPOSER_HOME PHP_INI_SCAN_DIR PERL5LIB DOTNET_ROOT
"""
# Without these, a package manager waits for its registry before it uses what is installed.
_OFFLINE = {"CARGO_NET_OFFLINE": "true", "UV_OFFLINE": "1", "npm_config_offline": "true"}
# Their tools cannot do without writing there, and the real ones are read-only beside a copy.
_CACHE_VARIABLES = ("GOCACHE", "UV_CACHE_DIR", "npm_config_cache")
_MOST_OUTPUT_BYTES = 20_000_000  # some runners report there


class NoThrowaway(RetroError):
    """No throwaway version could be made."""

    def __init__(self, error: Exception) -> None:
        cause = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) else error
        super().__init__(f"no throwaway version of the project could be made: {cause}")


class Throwaways:
    """Makes the versions of one project, in this machine's sandbox. Raises NoSandbox."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self.scratch = root.resolve(), scratch
        self.sandbox = find_sandbox(self.root)
        self.caches = scratch / "caches"  # kept from one run to the next, since they go by content
        self._top = repository_top(self.root)
        self._idle_copies = queue.SimpleQueue[ProjectCopy]()

    def version(self, changes: Changes) -> "Throwaway":
        """The project as it is, but for the changes."""
        names = filter(os.environ.__contains__, _TOOLCHAIN_VARIABLES.split())
        variables = {name: os.environ[name] for name in names} | _OFFLINE
        try:
            if self.sandbox.back_end.has_own_view:
                return Throwaway(self.root, self.scratch, variables, self, self._layer(changes))
            prefix = self.root.relative_to(self._top)
            from_top = {str(prefix / path): data for path, data in changes.items()}
            plan = CopyPlan(self._top, from_top, self.scratch)
            if not self.caches.exists():
                _make_caches(self.caches, plan.entries)
        except (OSError, GitError) as error:
            raise NoThrowaway(error) from None
        return Throwaway(self.root, self.scratch, variables, self, plan)

    def _layer(self, changes: Changes) -> Reach:
        """Make an overlay that holds the changes. Nothing else is copied."""
        layer = Path(tempfile.mkdtemp(dir=self.scratch))
        for path, data in sorted(changes.items()):
            _put_in_layer(layer / path, data, real=self.root / path)
        return Reach(self.root, [Path("/"), *self._written_folders()], layer=layer)

    def _written_folders(self) -> list[Path]:
        """The folders that need an overlay of their own to take writes below another user's."""
        values = (os.environ.get(name, "") for name in _TOOLCHAIN_VARIABLES.split())
        named = (Path(value) for value in values if value.startswith("/"))
        folders = [self._top, Path.home(), Path("/var/tmp"), *named]
        with suppress(GitError):
            folders.append(repository_of(self.root))  # that of a linked worktree lies elsewhere
        usable = (folder for folder in folders if os.access(folder, os.W_OK) and folder.is_dir())
        return [self.root, *(folder.resolve() for folder in usable)]

    @contextmanager
    def copy_by(self, plan: CopyPlan) -> Generator[Path]:
        """A copy that no other run is using."""
        try:
            copy = self._idle_copies.get_nowait()
        except queue.Empty:
            copy = ProjectCopy(Path(tempfile.mkdtemp(prefix="", dir=self.scratch)))
        try:
            copy.match_plan(plan)
        except OSError as error:
            remove_folder(copy.folder)  # it may have filled the disk
            raise NoThrowaway(error) from None
        yield copy.folder
        self._idle_copies.put(copy)


class Throwaway(NamedTuple):
    root: Path
    scratch: Path
    variables: Mapping[str, str]
    maker: Throwaways | None = None  # None: it is the project itself, with its user's rights
    view: Reach | CopyPlan | None = None
    has_network: bool = False

    @property
    def sandbox(self) -> Sandbox | None:
        return self.maker and self.maker.sandbox

    @property
    def sandbox_name(self) -> str:
        return self.sandbox.back_end.name if self.sandbox else UNSEALED

    @property
    def has_own_ports(self) -> bool:
        return isinstance(self.view, Reach) and not self.has_network

    def new_folder(self) -> Path:
        """A new folder for one run's temporary files and its report."""
        return Path(tempfile.mkdtemp(prefix="", dir=self.scratch))

    def allowing(self, variables: Mapping[str, str], network: bool = False) -> "Throwaway":
        kept = dict(self.variables)
        if network:
            kept = {name: value for name, value in kept.items() if name not in _OFFLINE}
        return self._replace(variables=kept | dict(variables), has_network=network)

    @contextmanager
    def turn(self, is_alone: bool) -> Generator[None]:
        """Wait for a turn to run. A run that shares the machine's ports may need to be alone."""
        with (self.scratch / "turns").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
            yield

    def run(
        self, command: Sequence[str], folder: Path, seconds: float, stop: threading.Event
    ) -> ProcessResult:
        """Colours are taken out afterwards, since NO_COLOR would change what a test sees."""
        result = self._run(command, folder, seconds, stop)
        return result._replace(output=without_colours(result.output))

    def _run(
        self, command: Sequence[str], folder: Path, seconds: float, stop: threading.Event
    ) -> ProcessResult:
        if stop.is_set():
            return ProcessResult(None, "it was cancelled")
        # Ahead of an editable install, which may point at another checkout.
        search = [self.root, self.root / "src", self.variables.get("PYTHONPATH")]
        variables = {
            **self.variables,
            "PYTHONPATH": os.pathsep.join(map(str, filter(None, search))),
            "PYTHONDONTWRITEBYTECODE": "1",
            "TMPDIR": str(folder),
        }
        bounds = seconds, stop, _MOST_OUTPUT_BYTES
        if not (self.maker and self.view):
            return run_unattended(command, self.root, variables, *bounds, dies_with_us=True)

        def run_sealed(words: Sequence[str], reach: Reach) -> ProcessResult:
            shared = [SharedFolder(folder, folder), *reach.shared]
            reach = reach._replace(shared=shared, has_network=self.has_network)
            return sandbox.run(words, reach, variables, *bounds)

        sandbox = self.maker.sandbox
        if isinstance(self.view, Reach):
            return run_sealed(command, self.view)
        with self.maker.copy_by(self.view) as copy:
            moved = _MovedToCopy(self.view, copy, self.maker.caches)
            variables = moved.variables(variables)
            return run_sealed(list(map(moved.text, command)), moved.reach(self.root))


def unsealed(root: Path, scratch: Path) -> Throwaway:
    """The project itself, as its own test command would find it."""
    variables = environment_without_repository()
    variables.pop("NODE_TEST_CONTEXT", None)  # under it, node:test would report to its parent
    return Throwaway(root, scratch, variables)


class _MovedToCopy(NamedTuple):
    """How a run is led from the real project to its copy."""

    plan: CopyPlan
    folder: Path
    caches: Path

    def text(self, text: str) -> str:
        real = rf"(?<![\w./-]){re.escape(str(self.plan.top))}(?=/|:|$)"
        return re.sub(real, lambda _: str(self.folder / self.plan.place), text)

    def variables(self, usual: Mapping[str, str]) -> dict[str, str]:
        variables = {name: self.text(value) for name, value in usual.items()}
        variables["TMPDIR"] = usual["TMPDIR"]  # it may lie in the project
        for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            if (place := Path(usual.get(name, ""))).is_relative_to(Path.home()):
                variables[name] = str(self.folder / HOME / place.relative_to(Path.home()))
        return variables | {
            **{name: str(self.caches / name) for name in _CACHE_VARIABLES},
            "HOME": str(self.folder / HOME),
            "PYTHONPATH": f"{self.folder / PYTHON_HOOK}{os.pathsep}{variables['PYTHONPATH']}",
            "RETRO_COPY": str(self.folder / self.plan.place),
            "RETRO_COPY_OF": str(self.plan.top),
            "UV_NO_SYNC": "1",  # uv would install the project again, from its new path
        }

    def reach(self, root: Path) -> Reach:
        """What a run may reach. The real project is hidden, so old code cannot load today's."""
        return Reach(
            start=Path(self.text(str(root))),
            visible=[Path("/"), Path.home(), *self.plan.shared],
            hidden=[self.plan.top],
            shared=[SharedFolder(own, own) for own in (self.folder, self.caches)],
        )


def _make_caches(caches: Path, paths: Iterable[str]) -> None:
    for name in _CACHE_VARIABLES:
        (caches / name).mkdir(parents=True, exist_ok=True)
    if not any(path.endswith("/go.mod") for path in paths):
        return
    # With an empty cache, Go would first compile its standard library.
    at_home = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    usual = Path(os.environ.get("XDG_CACHE_HOME") or at_home, "go-build")
    for part in Path(os.environ.get("GOCACHE") or usual).glob("??"):
        with suppress(OSError):
            (own := caches / "GOCACHE" / part.name).mkdir()
            for entry in part.iterdir():
                (own / entry.name).symlink_to(entry)
    (caches / "GOCACHE/trim.txt").write_text(str(int(time.time())))  # or it drops the old ones


def _put_in_layer(file: Path, data: bytes | None, real: Path) -> None:
    if real.parent.resolve() != real.parent or real.is_dir():
        return  # a folder of the layer would hide that link, and a file that folder
    with suppress(FileExistsError, NotADirectoryError):  # a file has taken its folder's name
        file.parent.mkdir(parents=True, exist_ok=True)
        if data is None:
            os.mknod(file, stat.S_IFCHR)
        else:
            file.write_bytes(data)
            mode = real.stat().st_mode if real.is_file() else 0o755
            file.chmod(mode | 0o600)
