"""A git hook that the repository holds: a file, or an entry of pre-commit or lefthook."""

import re
import shlex
from collections.abc import Iterator

from ...models.json_values import Json, mapping, sequence
from ...shell.command import Command, Commands
from ..config_files import settings_in
from ..kinds import split_reference
from ..languages import is_shell
from ..project_tree import ProjectTree
from .shell_sort import ShellSort
from .yaml_sources import block_of, commands_in, with_merges

_EVENTS = (
    "pre-commit|pre-merge-commit|prepare-commit-msg|commit-msg|pre-push|pre-rebase|pre-receive"
    "|post-commit|post-checkout|post-merge|post-rewrite|applypatch-msg|pre-applypatch"
)
_HOOK_FILE = re.compile(rf"(?!\.git/|\.husky/_/)(?:.+/)?(?:{_EVENTS})(?:\.sh)?")
_PRE_COMMIT = (".pre-commit-config.yaml", ".pre-commit-config.yml")
_LEFTHOOK = ("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml")


class GitHooks(ShellSort):
    kind = "commit-gate"
    noun = "git hook"
    where_to_add = "the repository"

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        path = split_reference(reference)[0]
        return path in (*_PRE_COMMIT, *_LEFTHOOK) or _HOOK_FILE.fullmatch(path) is not None

    def read(self, tree: ProjectTree) -> Commands:
        listed = commands_in(tree, filter(tree.has, (*_PRE_COMMIT, *_LEFTHOOK)), _entries)
        named = (path for path in tree.files.paths if "-" in path and _HOOK_FILE.fullmatch(path))
        files = {path: _hook_file(path, tree) for path in named if tree.has(path)}
        return Commands(listed.defined | files, listed.unread_sources)


def _hook_file(path: str, tree: ProjectTree) -> Command:
    """git runs a file with no `#!` line as shell."""
    text = tree.text(path)
    is_program = text.startswith("#!") and not is_shell(path, text.encode(errors="replace"))
    return Command(path, path, text, shlex.quote(f"./{path}") if is_program else text)


def _entries(path: str, text: str, document: Json) -> Iterator[Command]:
    if path in _PRE_COMMIT:
        hooks = (
            hook
            for repo in sequence(document.get("repos"))
            for hook in sequence(mapping(repo).get("hooks"))
        )
        yield from (_pre_commit_hook(path, text, with_merges(hook)) for hook in hooks)
        return
    for event in map(mapping, document.values()):
        jobs = {str(mapping(job).get("name")): job for job in sequence(event.get("jobs"))}
        for name, fields in (mapping(event.get("commands")) | jobs).items():
            job = with_merges(fields)
            yield Command(
                f"{path}::{name}",
                path,
                block_of(text, f"name: {name}" if name in jobs else f"{name}:"),
                str(job.get("run") or job.get("script") or ""),
                settings=tuple(sorted(settings_in(job, ("run",)))),
                stub="is always skipped" if job.get("skip") == "true" else "",
            )


def _pre_commit_hook(path: str, text: str, hook: Json) -> Command:
    id = str(hook.get("id"))
    # With these two languages the entry is a message or a pattern, and no command.
    is_command = "entry" in hook and hook.get("language") not in ("fail", "pygrep")
    runs = str(hook["entry"]) if is_command else shlex.join(("hook", str(hook.get("entry", id))))
    return Command(
        f"{path}::{hook.get('alias', id)}",
        path,
        block_of(text, f"id: {id}"),
        f"{runs} {shlex.join(map(str, sequence(hook.get('args'))))}",
        settings=tuple(sorted(settings_in(hook, ("id", "alias", "entry", "args")))),
        stub="runs only by hand" if hook.get("stages") == ["manual"] else "",
    )
