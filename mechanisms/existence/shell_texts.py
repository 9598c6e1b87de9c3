"""The mechanisms that are shell text: declared commands, CI jobs and git hooks."""

import re
import shlex
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from ...models.json_values import Json, mapping, sequence
from ...models.paths import leaves_project
from ...models.receipts import Existence, FoundWork, Mechanism, Receipt
from ...models.text import KnownNames, one_line, quoted
from ...shell.command import Command, Commands
from ...shell.steps import STARTING_FOLDER, named_programs, reached_from
from ..kinds import split_reference
from ..novelty.command_work import FETCHES, CommandVersions, own_digest, why_stub, work_of_command
from ..novelty.history_window import HistoryWindow
from ..reading.code.outline import digest, excerpt, joined_words
from ..reading.config_files import (
    block_of,
    commands_in_yaml,
    is_stored_setting,
    settings_in,
    with_merges,
)
from ..reading.languages import is_shell
from ..reading.project_tree import ProjectTree, once_per_tree
from .finder import MechanismFinder, receipt_for

_END_OF_KEY = re.compile(r"""["']?(?:\s*[:=]| \w)""")


class ShellFinder(MechanismFinder):
    noun: str
    where_to_add: str
    are_declared = False

    @abstractmethod
    def commands(self, tree: ProjectTree) -> Commands:
        """Read every mechanism of this type, each under its reference."""

    def references(self, tree: ProjectTree) -> Iterable[str]:
        return sorted(self.commands(tree).defined)

    def defined_in(self, path: str, tree: ProjectTree) -> Iterable[str]:
        if not (self.are_declared or self.takes(path, tree)):
            return ()
        defined = self.commands(tree).defined
        return [name for name, command in defined.items() if command.source == path]

    def unread(self, tree: ProjectTree) -> Iterable[str]:
        unread_sources = self.commands(tree).unread_sources
        return [
            f"{doubt.source} may define more {self.noun}s: {doubt.cause}"
            for doubt in unread_sources
        ]

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Receipt:
        commands, shown = self.commands(tree), quoted(reference, 120)
        named = self._named(reference, commands)
        stubs = {command.name: why_stub(command, tree) for command in named}
        if live := [_mechanism(command, tree) for command in named if not stubs[command.name]]:
            return receipt_for(reference, live, f"defined in {live[0].source}")
        if named:
            message = one_line(f"{quoted(named[0].name, 120)} {stubs[named[0].name]}")
            stub = Existence("stub", message, "Make it do the work before citing it.")
            return Receipt(stub, _mechanism(named[0], tree))
        near = self._names(tree).suggestion(reference) if suggest else ""
        if doubt := self._doubt(reference, commands):
            message = one_line(f"{shown} was not verified: {doubt}")
            return Receipt(Existence("unknown", message, f"{near}Repair that to have it checked."))
        fix = f"{near}Add it to {self.where_to_add} before citing it."
        return Receipt(Existence("missing", f"the project defines no {self.noun} {shown}", fix))

    def work(self, reference: str, window: HistoryWindow) -> FoundWork:
        before, after = self.commands(window.before), self.commands(window.after)
        for commands in (before, after):
            if not self._named(reference, commands) and (doubt := self._doubt(reference, commands)):
                return FoundWork(doubt=f"as it was then, {doubt}")
        peers = CommandVersions(before.defined, after.defined, self.are_declared)
        names = [command.name for command in self._named(reference, self.commands(window.now))]
        live = [name for name in names if self.resolve(name, window.now).parts]
        works = {name: work_of_command(name, peers, window) for name in live}
        pieces = [piece._replace(mechanism=name) for name in works for piece in works[name].pieces]
        return FoundWork(pieces, "; ".join(work.why_not for work in list(works.values())[:2]))

    @once_per_tree
    def _names(self, tree: ProjectTree) -> KnownNames:
        return KnownNames(self.commands(tree).defined)

    def _named(self, reference: str, commands: Commands) -> list[Command]:
        """The commands that a reference names. A file of jobs or hooks names all of its own."""
        if reference in commands.defined:
            return [commands.defined[reference]]
        if self.are_declared:
            return []
        return [command for command in commands.defined.values() if command.source == reference]

    def _doubt(self, reference: str, commands: Commands) -> str | None:
        if self.are_declared:
            doubt = commands.doubt_about(reference)
        else:
            by_file = {unread.source: unread for unread in commands.unread_sources}
            doubt = by_file.get(split_reference(reference)[0])
        return doubt and f"{doubt.source} cannot be read ({doubt.cause})"


@once_per_tree
def _mechanism(command: Command, tree: ProjectTree) -> Mechanism:
    """The command with all that it runs: other commands, and the project's programs."""
    reached = reached_from(command, tree.commands.defined)
    hashes = {started.name: own_digest(started, tree) for started in reached}
    words = [started.body for started in reached]
    for path in sorted({path for started in reached for path in named_programs(started)}):
        if not leaves_project(path) and tree.is_code(path):
            program = tree.program(path)
            hashes[path] = digest(*program.logic)
            words.append(program.words)
    return Mechanism(
        command.name,
        command.source,
        _line_of(command, tree),
        excerpt(command.definition.split("\n")),
        joined_words(words),
        hashes,
        [hashes[command.name]],
    )


@once_per_tree
def _text_of(source: str, tree: ProjectTree) -> str:
    return tree.text(source)


def _line_of(command: Command, tree: ProjectTree) -> int:
    """The first line on which its name stands as a key, a target or an id."""
    text = _text_of(command.source, tree)
    name = command.name.rpartition("::")[2]
    position = text.find(name)
    while position >= 0:
        lead = text[max(position - 200, 0) : position].rpartition("\n")[2]
        opens_key = not lead.strip(" \t@") or lead.endswith(("'", '"'))
        is_key = opens_key and _END_OF_KEY.match(text, position + len(name))
        if is_key or ("id:" in lead and re.search(r"\bid: *$", lead)):
            return text.count("\n", 0, position) + 1
        position = text.find(name, position + 1)
    return 1


# A command that the project declares: a script of a manifest, a Make target or a just recipe.


class DeclaredCommands(ShellFinder):
    kind = "cli"
    noun = "command"
    where_to_add = "package.json, pyproject.toml, a Makefile or a justfile"
    are_declared = True

    def commands(self, tree: ProjectTree) -> Commands:
        return tree.commands


# A job of GitHub Actions and its relatives, of GitLab CI or of CircleCI, cited as `FILE::JOB`.

_CI_FILES = (
    *(f".{host}/workflows/*.y*ml" for host in ("github", "forgejo", "gitea")),
    ".gitlab-ci.yml",
    ".circleci/config.yml",
)
# An action of the project's own may well test its checkout page or its cache.
_SET_UP_ACTION = re.compile(
    r".*[-_/]setup(?:[-_/].*)?|.*/(?:checkout|cache|install(?:[-_].*)?)"
    r"|(?!\./).*[-_/](?:s?c?cache|install|installer|toolchain)(?:[-_/].*)?"
)
_PACKAGE_MANAGER = (
    r"(?m)^\s*(?:sudo )?(?:python3? -m )?"
    r"(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|uv pip|poetry|pdm|bundle|composer|apt|apt-get|brew|go mod)"
    r" (?:-\S+ )*"
)
_REST_OF_THE_CALL = r"[^&;|\n\\]*(?:&&|$)"
# pnpm and Yarn take any word that is none of their own for the name of a script.
_SET_UP_LINE = (
    rf"{_PACKAGE_MANAGER}(?:install|update|(?<!pnpm )(?<!yarn )(?:ci|sync|download))"
    rf"(?![\w:.-]){_REST_OF_THE_CALL}"
)
# Rows store a digest of a job without the actions and lines that these two match.
_UNSTORED_ACTION = re.compile(r"checkout|setup|cache|install|toolchain")
_UNSTORED_LINE = rf"{_PACKAGE_MANAGER}(?:ci|install|sync|update|download)\b{_REST_OF_THE_CALL}"
_VERSION = r"\d[\d.x]*"  # in a matrix, a number is one
_NOT_SETTINGS = "steps", "script", "runs-on", "needs", "timeout-minutes", "permissions", "image"


class CiJobs(ShellFinder):
    kind = "commit-gate"
    noun = "CI job"
    where_to_add = "the workflow"

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        return any(fnmatchcase(split_reference(reference)[0], pattern) for pattern in _CI_FILES)

    @once_per_tree
    def commands(self, tree: ProjectTree) -> Commands:
        paths = [path for pattern in _CI_FILES for path in tree.files.glob(pattern)]
        return commands_in_yaml(tree, paths, _jobs)


def _jobs(path: str, text: str, document: Json) -> Iterator[Command]:
    is_gitlab = path == ".gitlab-ci.yml"
    jobs = document if is_gitlab else mapping(document.get("jobs"))
    for name, fields in jobs.items():
        job = with_merges(fields)
        is_job = not str(name).startswith(".") and job.keys() & {"script", "extends", "trigger"}
        if is_gitlab and not is_job:
            continue
        defaults = mapping(mapping(job.get("defaults") or document.get("defaults")).get("run"))
        settings = {re.sub(_VERSION, "0", setting) for setting in settings_in(job, _NOT_SETTINGS)}
        yield Command(
            f"{path}::{name}",
            path,
            block_of(text, f"{name}:"),
            _shell_text_of(job, defaults, as_stored=False),
            settings=tuple(sorted(settings)),
            stub=_why_never_fails(job),
            stored_body=_shell_text_of(job, defaults, as_stored=True),
        )


def _shell_text_of(job: Json, defaults: Json, as_stored: bool) -> str:
    """What the job runs, without its set-up."""
    steps = [job] if "uses" in job else sequence(job.get("steps"))
    lines = [line for step in steps for line in _lines_of(with_merges(step), defaults, as_stored)]
    lines += map(str, sequence(job.get("script")) or filter(None, [job.get("script")]))
    lines += (f"{key} {shlex.quote(str(job[key]))}" for key in ("extends", "trigger") if key in job)
    # An expression is no shell, and its braces would derail the parser.
    text = re.sub(
        r"\$\{\{.*?\}\}", lambda found: "$" + re.sub(r"\W", "", found[0]), "\n".join(lines)
    )
    return re.sub(_UNSTORED_LINE if as_stored else _SET_UP_LINE, "", text)


def _lines_of(step: Json, defaults: Json, as_stored: bool) -> Iterator[str]:
    """A step of a job, as lines of shell."""
    if _why_never_fails(step):
        return
    if (run := step.get("run")) is not None:
        folder = step.get("working-directory") or defaults.get("working-directory")
        if folder:
            yield f"cd {shlex.quote(str(folder))}"
        yield (script := str(mapping(run).get("command", run)))
        if folder or (re.search(r"\b(?:cd|pushd)\b", script) and not as_stored):
            yield f"cd {STARTING_FOLDER}"  # the next step has a shell of its own
    elif action := str(step.get("uses", "")):
        name, settings = action.partition("@")[0], settings_in(step.get("with", {}))
        if _UNSTORED_ACTION.search(action) if as_stored else _SET_UP_ACTION.fullmatch(name):
            return
        verb = FETCHES if "download" in action else "uses"
        yield shlex.join(
            (verb, name, *(filter(is_stored_setting, settings) if as_stored else settings))
        )


def _why_never_fails(job: Json) -> str:
    if (
        re.fullmatch(r"(?:\$\{\{)?\s*false\s*(?:\}\})?", str(job.get("if")))
        or job.get("when") == "never"
    ):
        return "is always skipped"
    is_allowed = "true" in (job.get("continue-on-error"), job.get("allow_failure"))
    return "is allowed to fail, so it stops nothing" if is_allowed else ""


# A git hook that the repository holds: a file, or an entry of pre-commit or lefthook.

_EVENTS = (
    "pre-commit|pre-merge-commit|prepare-commit-msg|commit-msg|pre-push|pre-rebase|pre-receive"
    "|post-commit|post-checkout|post-merge|post-rewrite|applypatch-msg|pre-applypatch"
)
_HOOK_FILE = re.compile(rf"(?!\.git/|\.husky/_/)(?:.+/)?(?:{_EVENTS})(?:\.sh)?")
_PRE_COMMIT = (".pre-commit-config.yaml", ".pre-commit-config.yml")
_LEFTHOOK = ("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml")


class GitHooks(ShellFinder):
    kind = "commit-gate"
    noun = "git hook"
    where_to_add = "the repository"

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        path = split_reference(reference)[0]
        return path in (*_PRE_COMMIT, *_LEFTHOOK) or _HOOK_FILE.fullmatch(path) is not None

    @once_per_tree
    def commands(self, tree: ProjectTree) -> Commands:
        listed = commands_in_yaml(tree, filter(tree.has, (*_PRE_COMMIT, *_LEFTHOOK)), _entries)
        named = (path for path in tree.files.paths if "-" in path and _HOOK_FILE.fullmatch(path))
        files = {path: _hook_file(path, tree) for path in named if tree.has(path)}
        return Commands(listed.defined | files, listed.unread_sources)


def _hook_file(path: str, tree: ProjectTree) -> Command:
    """A hook file as a command. git runs one that has no `#!` line as shell."""
    text = tree.text(path)
    if text.startswith("#!") and not is_shell(path, text.encode(errors="replace")):
        return Command(path, path, text, shlex.quote(f"./{path}"))
    return Command(path, path, text, text)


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
            heading = f"name: {name}" if name in jobs else f"{name}:"
            yield Command(
                f"{path}::{name}",
                path,
                block_of(text, heading),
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
