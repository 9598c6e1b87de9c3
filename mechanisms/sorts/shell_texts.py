"""The mechanisms that are shell text: declared commands, CI jobs and git hooks."""

import re
import shlex
from abc import abstractmethod
from collections.abc import Iterable, Iterator

from ...models.json_values import Json, mapping, sequence
from ...models.paths import leaves_project
from ...models.receipts import Existence, FoundWork, Mechanism, Receipt
from ...models.text import KnownNames, one_line, quoted
from ...shell.command import Command, Commands
from ...shell.steps import named_programs, reached_from
from ..code.outline import digest, excerpt, joined_words
from ..config_files import block_of, commands_in_yaml, settings_in, with_merges
from ..kinds import split_reference
from ..languages import is_shell
from ..novelty.command_work import FETCHES, CommandVersions, own_digest, why_stub, work_of_command
from ..novelty.history_window import HistoryWindow
from ..project_tree import ProjectTree, once_per_tree
from .finder import MechanismFinder, receipt_for

_END_OF_KEY = re.compile(r"""["']?(?:\s*[:=]| \w)""")


class ShellFinder(MechanismFinder):
    noun: str
    where_to_add: str
    are_declared = False

    @abstractmethod
    def read(self, tree: ProjectTree) -> Commands:
        """Read every mechanism of this type, each under its reference."""

    @once_per_tree
    def commands(self, tree: ProjectTree) -> Commands:
        return self.read(tree)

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
        """A file of jobs or hooks stands for all that it defines."""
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

    def read(self, tree: ProjectTree) -> Commands:
        return tree.commands


# A job of GitHub Actions and its relatives, of GitLab CI or of CircleCI, cited as `FILE::JOB`.

_CI_FILES = (
    *(f".{host}/workflows/*.y*ml" for host in ("github", "forgejo", "gitea")),
    ".gitlab-ci.yml",
    ".circleci/config.yml",
)
_CI_FILE = re.compile(
    r"\.(?:github|forgejo|gitea)/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml|\.circleci/config\.yml"
)
_SET_UP_ACTION = r"checkout|setup|cache|install|toolchain"
_SET_UP_LINE = (
    r"(?m)^\s*(?:sudo )?(?:python3? -m )?"
    r"(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|uv pip|poetry|pdm|bundle|composer|apt|apt-get|brew|go mod)"
    r" (?:-\S+ )*(?:ci|install|sync|update|download)\b[^&;|\n\\]*(?:&&|$)"
)
_VERSION = r"\d[\d.x]*"  # in a matrix, a number is one
_NOT_SETTINGS = "steps", "script", "runs-on", "needs", "timeout-minutes", "permissions", "image"


class CiJobs(ShellFinder):
    kind = "commit-gate"
    noun = "CI job"
    where_to_add = "the workflow"

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        return _CI_FILE.fullmatch(split_reference(reference)[0]) is not None

    def read(self, tree: ProjectTree) -> Commands:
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
        folder = mapping(mapping(job.get("defaults") or document.get("defaults")).get("run"))
        steps = [job] if "uses" in job else sequence(job.get("steps"))
        scripts = [line for step in steps for line in _lines(with_merges(step), folder)]
        scripts += map(str, sequence(job.get("script")) or filter(None, [job.get("script")]))
        scripts += (
            f"{key} {shlex.quote(str(job[key]))}" for key in ("extends", "trigger") if key in job
        )
        # An expression is no shell, and its braces would derail the parser.
        body = re.sub(
            r"\$\{\{.*?\}\}", lambda found: "$" + re.sub(r"\W", "", found[0]), "\n".join(scripts)
        )
        settings = {re.sub(_VERSION, "0", setting) for setting in settings_in(job, _NOT_SETTINGS)}
        yield Command(
            f"{path}::{name}",
            path,
            block_of(text, f"{name}:"),
            re.sub(_SET_UP_LINE, "", body),
            settings=tuple(sorted(settings)),
            stub=_why_never_fails(job),
        )


def _lines(step: Json, defaults: Json) -> Iterator[str]:
    """A step of a job, as lines of shell."""
    if _why_never_fails(step):
        return
    if (run := step.get("run")) is not None:
        folder = step.get("working-directory") or defaults.get("working-directory")
        if folder:
            yield f"cd {shlex.quote(str(folder))}"
        yield str(mapping(run).get("command", run))
        if folder and folder != ".":
            depth = len(str(folder).strip("./").split("/"))
            yield "cd " + "../" * depth
    elif (action := str(step.get("uses", ""))) and not re.search(_SET_UP_ACTION, action):
        verb = FETCHES if "download" in action else "uses"
        yield shlex.join((verb, action.partition("@")[0], *settings_in(step.get("with", {}))))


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

    def read(self, tree: ProjectTree) -> Commands:
        listed = commands_in_yaml(tree, filter(tree.has, (*_PRE_COMMIT, *_LEFTHOOK)), _entries)
        named = (path for path in tree.files.paths if "-" in path and _HOOK_FILE.fullmatch(path))
        files = {path: _hook_file(path, tree) for path in named if tree.has(path)}
        return Commands(listed.defined | files, listed.unread_sources)


def _hook_file(path: str, tree: ProjectTree) -> Command:
    """git runs a file with no `#!` line as shell."""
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
