"""A throwaway version of the project, for tests to run in: sealed, or else a plain copy."""

import fcntl
import os
import shutil
import stat
import subprocess
import tempfile
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..models.errors import RetroError
from .git import Git, GitError, environment_without_repository, repository_of, repository_top
from .process import ProcessResult, run_unattended
from .sandbox import Sandbox, SharedFolder

Changes = Mapping[str, bytes | None]  # each path from the project's root; None removes it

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
_SCRATCH_PREFIX = "retro-prove-"
_MOST_OUTPUT_BYTES = 20_000_000  # some runners report there


class NoThrowaway(RetroError):
    """No throwaway version could be made. The message says why."""


class Throwaway(NamedTuple):
    root: Path  # the project's, as a command sees it
    scratch: Path
    variables: Mapping[str, str]
    sandbox: Sandbox | None  # None: it is a copy, and a test has its user's rights

    def new_folder(self) -> Path:
        """A new folder for one run's temporary files and its report."""
        return Path(tempfile.mkdtemp(prefix="", dir=self.scratch))

    def allowing(self, variables: Mapping[str, str], network: bool = False) -> "Throwaway":
        kept = dict(self.variables)
        if network:
            kept = {name: value for name, value in kept.items() if name not in _OFFLINE}
        sandbox = self.sandbox and self.sandbox._replace(has_network=network)
        return self._replace(variables=kept | dict(variables), sandbox=sandbox)

    def run(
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
            "NO_COLOR": "1",
        }
        if self.sandbox:
            shared = [SharedFolder(folder, folder)]
            return self.sandbox.run(command, variables, seconds, shared, stop, _MOST_OUTPUT_BYTES)
        return run_unattended(
            command, self.root, variables, seconds, stop, _MOST_OUTPUT_BYTES, dies_with_us=True
        )


def sealed(root: Path, changes: Changes, scratch: Path) -> Throwaway:
    """The machine as it is, but for the changes to the project. Nothing is copied."""
    root, layer = root.resolve(), Path(tempfile.mkdtemp(dir=scratch))
    try:
        for path, data in sorted(changes.items()):
            _put_in_layer(layer / path, data, real=root / path)
    except OSError as error:
        raise NoThrowaway(f"{error.strerror}: {error.filename}") from None
    names = filter(os.environ.__contains__, _TOOLCHAIN_VARIABLES.split())
    variables = {name: os.environ[name] for name in names} | _OFFLINE
    visible = [Path("/"), *_written_folders(root, variables)]
    return Throwaway(root, scratch, variables, Sandbox(root, visible, layer=layer))


def _written_folders(root: Path, variables: Mapping[str, str]) -> list[Path]:
    """An overlay takes no write below another user's folder, so these get overlays of their own."""
    named = (Path(value) for value in variables.values() if value.startswith("/"))
    folders = [repository_top(root), Path.home(), Path("/var/tmp"), *named]
    with suppress(GitError):
        folders.append(repository_of(root))  # that of a linked worktree lies elsewhere
    usable = (folder for folder in folders if os.access(folder, os.W_OK) and folder.is_dir())
    return [root, *(folder.resolve() for folder in usable)]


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


def copied(root: Path, scratch: Path) -> Throwaway:
    """A copy of the project's repository as it is, for a machine with no sandbox."""
    root = root.resolve()
    top = repository_top(root)
    copy = scratch / "copy" / top.name
    try:
        copy.mkdir(parents=True)
        if (top / ".git").exists():
            _clone(top, copy)
        entries = (entry for entry in top.iterdir() if not scratch.is_relative_to(entry))
        sources = [entry for entry in entries if entry.name != ".git"]
        subprocess.run(["cp", "-RPp", "--", *sources, copy], capture_output=True, check=True)
        _mend_links(copy, top)
    except subprocess.CalledProcessError as error:
        raise NoThrowaway(error.stderr.decode(errors="replace").partition("\n")[0]) from None
    except (OSError, GitError) as error:
        raise NoThrowaway(str(error)) from None
    variables = environment_without_repository()
    variables.pop("NODE_TEST_CONTEXT", None)  # under it, node:test would report to its parent
    return Throwaway(copy / root.relative_to(top), scratch, variables, None)


def _clone(top: Path, copy: Path) -> None:
    """A repository of its own, with no remote, since a test may call git."""
    options = "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin"
    Git(top).run("clone", *options, ".", str(copy))
    Git(copy).run("remote", "remove", "origin")
    Git(copy).run("reset", "--quiet")


def _mend_links(copy: Path, top: Path) -> None:
    """A link into the project leads into the copy, and any other to where it did."""
    for folder, inner, names in os.walk(copy):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in (*inner, *names))):
            original = top / link.relative_to(copy)
            target = Path(os.path.normpath(original.parent / link.readlink()))
            if target.is_relative_to(top):
                target = copy / target.relative_to(top)
            link.unlink()
            link.symlink_to(target)


@contextmanager
def scratch_folder() -> Generator[Path]:
    """A private folder. If its owner is killed, the next call removes it."""
    for left in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(OSError):  # it is in use, or not ours
            if left.lstat().st_uid == os.getuid():
                _remove(left, _hold(left))
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX)).resolve()
        with suppress(BlockingIOError, FileNotFoundError):  # another proof has just swept it
            held = _hold(folder)
            break
    try:
        yield folder
    finally:
        _remove(folder, held)


def _hold(folder: Path) -> int:
    """Lock the folder for as long as this process lives, however it ends."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        folder.stat()
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _remove(folder: Path, held: int) -> None:
    for inner, names, _ in os.walk(folder):  # a test, or Go's module cache, leaves some read-only
        for path in (Path(inner, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
    os.close(held)
