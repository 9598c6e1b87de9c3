"""Gathering receipts: what the work tree and git show about the things that a week cites."""

import glob
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from ...host.commands import read_commands
from ...host.git import GitError
from ...host.trees import Commit, Folder, History, Later, blob_ids_of, history
from ...models.code import Code, can_be_evidence, code_of, suffix_of, text_of
from ...models.facts import Catalog, Commands, Facts
from ...models.policy import STRETCHES
from ...models.receipts import Change, Look, Presence, Receipts, Stretch, Subject
from ...models.references import leaves_project
from ...models.scripts import Command, files_run, is_stub, named_programs, reached_from
from ...models.week import Week

_MOST_ORIGINS = 300  # old files that one added file is compared with


def gather_receipts(
    root: Path, facts: Facts, week: Week, wanted: Collection[Subject], survey: bool
) -> Receipts:
    """`survey` also asks of every test and command whether it was built in the week."""
    present = {subject: presence(root, facts.catalog, subject) for subject in wanted}
    try:
        is_open = facts.now < facts.policy.grace_end(week)
        with history(root, week.start(facts.policy.zone), is_open) as past:
            start = _Start(past.start)
            looked_at = everything_in(facts.catalog).union(wanted) if survey else wanted
            stretches = tuple(_stretches(past, start, facts, week, looked_at))
            existed = frozenset(filter(start.has, wanted))
            return Receipts(week, present, None, past.start.id, existed, stretches)
    except GitError as cause:
        return Receipts(week, present, str(cause))


def everything_in(catalog: Catalog) -> frozenset[Subject]:
    tests = (Subject("file", path) for path in catalog.tests.files)
    return frozenset((*tests, *(Subject("command", name) for name in catalog.commands.defined)))


def presence(root: Path, catalog: Catalog, subject: Subject) -> Presence:
    def codes(paths: Iterable[str]) -> dict[str, Code]:
        contents = ((path, _content(root, catalog.tests.files.get(path, path))) for path in paths)
        return {path: code_of(path, data) for path, data in contents if data is not None}

    if subject.type == "file":
        code = codes([subject.name]).get(subject.name)
        return Presence({subject.name: code.digest}, not code.statements) if code else Presence({})
    commands = catalog.commands.defined
    if subject.name not in commands:
        return Presence({})
    reached = reached_from(subject.name, commands)
    named = {path for command in reached for path in named_programs(command) if "*" not in path}
    run = sorted({path for command in reached for path in files_run(command, named, ())})
    parts = {definition_name(one.name): one.code() for one in reached} | codes(run)
    return Presence(
        {name: code.digest for name, code in parts.items()}, is_stub(subject.name, commands)
    )


def definition_name(command: str) -> str:
    return f"command {command}"


def _content(root: Path, path: str) -> bytes | None:
    try:
        return None if leaves_project(path) else Folder(root).read(path)
    except PermissionError:
        return b"\0unreadable"  # it is there, and may well be code


def _stretches(
    past: History, start: "_Start", facts: Facts, week: Week, wanted: Collection[Subject]
) -> Iterator[Stretch]:
    policy = facts.policy
    for name in STRETCHES:
        end = policy.end_of(name, week)
        is_open = facts.now < end
        later = past.now() if is_open else past.at(end)
        comparison = _Comparison(start, later, facts.catalog)
        yield Stretch(name, later.committed.id, {one: comparison.look(one) for one in wanted})
        if is_open:
            return


class _Start:
    """The project as the week began."""

    def __init__(self, commit: Commit) -> None:
        self.files = commit

    @cached_property
    def commands(self) -> Commands:
        return read_commands(self.files)

    @cached_property
    def by_content(self) -> dict[str, str]:
        return {blob: path for path, blob in self.files.blob_ids.items()}

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path in self.files.blob_ids:
            folders.setdefault(path.rpartition("/")[0], []).append(path)
        return folders

    def has(self, subject: Subject) -> bool:
        if subject.type == "file":
            return subject.name in self.files.blob_ids
        return subject.name in self.commands.defined or bool(
            self.commands.doubt_about(subject.name)
        )

    def code(self, path: str) -> Code:
        return code_of(path, self.files.read(path) or b"")


class _Comparison:
    def __init__(self, start: _Start, later: Later, catalog: Catalog) -> None:
        self._start, self._later, self._tests = start, later, catalog.tests
        self._files: dict[str, Look] = {}
        self._renamed: dict[str, str] = {}  # an added file, and the old one with the same code

    def look(self, subject: Subject) -> Look:
        if subject.type == "command":
            return self._command(subject.name)
        return self._file(self._tests.files.get(subject.name, subject.name))

    def _file(self, path: str) -> Look:
        if path not in self._files:
            self._files[path] = self._compare_file(path)
        return self._files[path]

    def _compare_file(self, path: str) -> Look:
        start, later = self._start, self._later
        if not can_be_evidence(path):
            return Look(why_not=f"{path} is no evidence: Markdown and .retro/ do not count")
        data = later.files.read(path) if path in later.touched else None
        if data is None:
            is_same = path in start.files.blob_ids and path not in later.touched
            return Look(
                why_not=f"{path} did not change" if is_same else f"git shows no {path} in the week"
            )
        code = code_of(path, data)
        origin = path if path in start.files.blob_ids else self._origin(path, data, code)
        old = start.code(origin) if origin else Code()
        if origin and origin != path and old.digest == code.digest:
            self._renamed[path] = origin
            return Look(why_not=f"{path} is a rename or copy of {origin}")
        committed = data if later.files is later.committed else later.committed.read(path)
        is_uncommitted = committed is None or code_of(path, committed).digest != code.digest
        texts = text_of(start.files.read(origin or path) or b""), text_of(data)
        return _look_at(path, old, code, is_uncommitted, texts)

    @cached_property
    def _vanished(self) -> list[str]:
        old = (path for path in sorted(self._later.touched) if path in self._start.files.blob_ids)
        return [path for path in old if not self._later.files.glob(glob.escape(path))]

    def _origin(self, path: str, data: bytes, code: Code) -> str | None:
        """The old file that an added one was renamed or copied from, if any."""
        start = self._start
        if copied := next(filter(None, map(start.by_content.get, blob_ids_of(data))), None):
            return copied

        def alike(paths: Iterable[str]) -> Iterator[str]:
            return islice(
                (one for one in paths if suffix_of(one) == suffix_of(path)), _MOST_ORIGINS
            )

        # A neighbour is worth reading as code only if it holds this file's most telling word.
        word = max(re.findall(r"\w+", "".join(code.lines)), key=len, default="").encode()
        for neighbour in alike(start.by_folder.get(posixpath.dirname(path), ())):
            if (
                word in (start.files.read(neighbour) or b"")
                and start.code(neighbour).digest == code.digest
            ):
                return neighbour
        return _likeliest(code, {old: start.code(old) for old in alike(self._vanished)})

    @cached_property
    def _commands(self) -> Commands:
        return read_commands(self._later.files)

    @cached_property
    def _committed_commands(self) -> Commands:
        later = self._later
        return self._commands if later.files is later.committed else read_commands(later.committed)

    def _command(self, name: str) -> Look:
        for commands in (self._start.commands, self._commands):
            if name not in commands.defined and (doubt := commands.doubt_about(name)):
                return Look(
                    why_not=f"{doubt.source} could not be read as it was then", is_unknown=True
                )
        reached = reached_from(name, self._commands.defined)
        if not reached:
            return Look(why_not=f"git shows no command {name} in the week")
        touched, roots = self._later.touched, self._tests.roots
        files = [self._file(path) for one in reached for path in files_run(one, touched, roots)]
        looks = [*map(self._definition, reached), *files]
        changes = tuple(dict.fromkeys(change for look in looks for change in look.changes))
        why_not = "; ".join(look.why_not for look in (looks[0], *files[:2]) if look.why_not)
        return Look(changes, why_not if files else f"{why_not}, nor did a file that it runs")

    def _definition(self, command: Command) -> Look:
        old_commands, name = self._start.commands.defined, definition_name(command.name)
        code, as_before = command.code(), command.code(self._renamed)
        origin = command.name
        if origin not in old_commands:
            codes = {old: one.code() for old, one in old_commands.items()}
            if twin := next((old for old in codes if codes[old] == as_before), None):
                return Look(why_not=f"{name} is a rename or copy of {twin} and did not change")
            origin = _likeliest(
                code, {old: codes[old] for old in codes.keys() - self._commands.defined}
            )
        old = old_commands.get(origin or "")
        if old and old.code() == as_before:
            return Look(why_not=f"{name} did not change")
        committed = self._committed_commands.defined.get(command.name)
        is_uncommitted = committed is None or committed.code() != code
        texts = old.definition if old else "", command.definition
        return _look_at(name, old.code() if old else Code(), code, is_uncommitted, texts)


def _likeliest(code: Code, vanished: dict[str, Code]) -> str | None:
    """The vanished thing that holds at least half of this one's lines."""
    best = min(sorted(vanished), key=lambda old: code.gain_over(vanished[old]), default=None)
    return best if best and 2 * code.gain_over(vanished[best]) <= len(code.statements) else None


def _look_at(name: str, old: Code, new: Code, is_uncommitted: bool, texts: tuple[str, str]) -> Look:
    if old.digest == new.digest:
        how = (
            "did not change" if texts[0] == texts[1] else "changed only in white space or comments"
        )
        return Look(why_not=f"{name} {how}")
    if not (gained := new.gain_over(old)):
        return Look(why_not=f"{name} gained no line of code")
    return Look(
        (Change(name, old.digest if old.lines else "", new.digest, gained, is_uncommitted, texts),)
    )
