"""The full check before a tool call: the guards, and then the protocol."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase, translate
from pathlib import Path
from typing import NamedTuple

from ..host.project_files import WorkTree
from ..ledgers.ledger import WEEKS
from ..ledgers.protocol_file import load_protocol, protocol_paths
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..models.errors import RetroError, explain
from ..models.protocol import Protocol, ProtocolRule
from ..models.text import printable
from ..protocol.admission import (
    Admission,
    RunRequest,
    decide,
    figures_now,
    is_left_to,
    put_on_record,
)
from ..protocol.command_rules import check_command
from ..protocol.report import objection_texts
from ..protocol.rule_scope import could_concern, key_word, salvaged_rules
from ..shell.changed_files import CHANGING_WORDS, files_changed_by
from ..shell.invocation import REDIRECT, Invocation, Scope, Word
from ..shell.reader import TASK_RUNNERS, CommandReader, SourceFiles, python_script_names
from ..shell.wrappers import FILE_TOOLS, SELDOM_FAILS, SHELLS
from .client_events import HookEvent, is_same_project, root_above
from .guards import GUARDED_PATHS, GUARDED_WORDS, command_refusals
from .quick_check import (
    CACHE_FOLDER,
    WATCH_LIST,
    FileStates,
    OpenCall,
    WatchList,
    delivery_of,
    passed_note_path,
    state_of,
)

_NEVER = "(?!)"
_MOST_NOTES = 500
_MOST_ROWS = 20  # of one call
_PATH_WITHOUT_SUFFIX = r"/[^\s./]+(?![^\s;&|)])"  # it may be a shell script
# From the first expansion on, up to a file's name. A variable that ends the word is only a name.
_COMPUTED = re.compile(r"(?s)(?!\$\{?[\w@*]+\}?\Z)[$`].*?(?=(?:/[\w-]+\.\w{1,4})?\Z)")
_HOW_TO_OVERRIDE = "put PROTOCOL_OVERRIDE='your reason' directly before that command"
_HOW_TO_OVERRIDE_EDIT = (
    "make the edit by a shell command, with PROTOCOL_OVERRIDE='your reason' before it"
)


# Reading a call, once for each checkout of the project that it reaches.


class CallReading:
    """The commands of a call that run in one checkout, with that checkout's protocol."""

    def __init__(self, event: HookEvent, root: str) -> None:
        self.root, self._event = root, event
        self.writer = Writer(workspace := Workspace(Path(root)), "cli")
        self.sources = _sources_of_watch_list(workspace)
        try:
            self.protocol, self.fault = load_protocol(workspace), ""
        except (RetroError, OSError) as error:
            self.protocol, self.fault = Protocol(), explain(error)
        self.rules = salvaged_rules(workspace) if self.fault else self.protocol.command_rules
        _keep_watch_list(workspace, self.rules, self.sources)

        reader = CommandReader(workspace.root)
        known = {"CLAUDE_PROJECT_DIR": Word(os.environ.get("CLAUDE_PROJECT_DIR", event.root))}
        scope = Scope(Path(event.folder), is_folder_sure=event.is_folder_sure)
        self.files = reader.files
        self.whole_call = reader.read_text(event.command, scope.with_environment(known))
        self.whole_call += _edits_as_redirects(event, scope)
        self.commands = [found for found in self.whole_call if root in self.roots_of(found)]

    def roots_of(self, command: Invocation) -> set[str]:
        """The checkout that holds each program, or else runs it, and that of each changed file."""
        roots: set[str] = set()
        for inner in command.walk():
            if inner.kind not in ("wrapper", "shell"):
                program = inner.scope.path_of(inner.program) if "/" in inner.program.text else None
                roots.add(self._first_root(program, inner.scope.folder))
            roots.update(
                self._first_root(path, inner.scope.folder) for path in files_changed_by(inner)
            )
        return roots or {self._event.root}

    def _first_root(self, *places: Path | None) -> str:
        found = (root_above(str(place)) for place in places if place)
        own = (root for root in found if root and is_same_project(root, self._event.root))
        return next(own, self._event.root)

    def decides_status(self, command: Invocation) -> bool:
        """Whether the status of the whole call is this command's. That of `x | tail` is not x's."""
        *earlier, last = [found for found in self.whole_call if found.name != REDIRECT] or [command]
        joints = re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\\n|[<>]&|&>""", "", self._event.command)
        if command is not last or re.search(r"\|\||(?<!&)&(?!&)|!|\b(?:done|fi|esac)\b", joints):
            return False
        return "&&" not in joints or all(found.name in SELDOM_FAILS for found in earlier)


def _edits_as_redirects(event: HookEvent, scope: Scope) -> list[Invocation]:
    """An editing tool's call is checked as if a shell wrote to each of its files."""
    files = WorkTree(Path(event.root)).paths if event.sought else ()
    found = [f"{event.root}/{name}" for name in files if f"/{name}".endswith(f"/{event.sought}")]
    names = (os.path.relpath(path, event.folder) for path in found or event.edited)
    return [Invocation([Word(REDIRECT), Word(name)], scope, "tool") for name in names]


def read_call(event: HookEvent) -> list[CallReading]:
    first = CallReading(event, event.root)
    others = {*event.roots}.union(*map(first.roots_of, first.whole_call)) - {event.root}
    return [first, *(CallReading(event, root) for root in sorted(others))]


# Answering it.


class OpenRun(NamedTuple):
    """A command that went on record, and whose end the hook waits for."""

    root: str
    id: str
    decides_status: bool


class _ObjectedCommand(NamedTuple):
    reading: CallReading
    command: Invocation
    admission: Admission


def answer_call(event: HookEvent) -> int:
    readings = read_call(event)
    if refusals := list(_refusals(event, readings)):
        return event.block(agent_message(dict.fromkeys(refusals)))
    objected = _find_objections(readings)
    # One refusal blocks the whole call, so then no override in it is used.
    refused = [found for found in objected if not found.admission.is_admitted]
    objected.sort(key=lambda found: found.admission.reason is None)
    objected = (refused or objected)[:_MOST_ROWS]
    way_out = _HOW_TO_OVERRIDE if event.command else _HOW_TO_OVERRIDE_EDIT
    said = agent_message(
        text for found in objected for text in objection_texts(found.admission, way_out)
    )
    try:
        with delivery_of(event) as is_first:
            runs = list(_record_runs(objected)) if is_first else []
    except (RetroError, OSError) as error:
        return event.block(
            agent_message([f"what cannot be recorded does not start: {explain(error)}"])
        )
    if refused:
        return event.block(said)
    if not event.command:  # no event follows an edit
        return event.tell("")
    if not is_first:  # the first has told the model, and waits for the command's end
        return event.tell("")
    if not objected:
        _note_as_passed(event, readings)
    if event.agent == "gemini":  # it drops what is said before a tool
        OpenCall(event.folder, [*runs], said).leave_for(event)
        return event.tell("")
    OpenCall(event.folder, [*runs]).leave_for(event)
    return event.tell(said)


def agent_message(texts: Iterable[str]) -> str:
    return "\n".join(f"retro: {line}" for line in printable("\n".join(texts)).splitlines())


def _refusals(event: HookEvent, readings: Sequence[CallReading]) -> Iterator[str]:
    for command in readings[0].whole_call:
        yield from command_refusals(event.root, command)
    for reading in readings:
        rules, root = reading.rules, reading.files.root
        if reading.fault and any(could_concern(rules, found, root) for found in reading.commands):
            yield f"a rule may be about this command, and the protocol is broken:\n{reading.fault}"


def _find_objections(readings: Sequence[CallReading]) -> list[_ObjectedCommand]:
    """Judge each simple command that a rule objects to. A loop's repeats count once."""
    distinct: dict[str, _ObjectedCommand] = {}
    for reading in readings:
        figures = figures_now(reading.writer)
        started: set[str] = set()
        for command in reading.commands:
            protocol, files = reading.protocol, reading.files
            ruling = check_command(protocol, command, files, {}, False, figures, started)
            started.update(rule.id for rule in ruling.matched)
            ruling = ruling.without(lambda found: is_left_to(found, "run", "shell-init"))
            if not ruling.objections:
                continue
            words = list(map(_recorded_text, command.words))
            if command.name == REDIRECT:
                words[0] = "edit"
            request = RunRequest(words, folder=command.scope.folder, origin="hook")
            admission = decide(reading.writer, request, ruling)
            key = repr((request, admission.is_admitted, ruling.violations))
            distinct.setdefault(key, _ObjectedCommand(reading, command, admission))
    return list(distinct.values())


def _recorded_text(word: Word) -> str:
    """The word as it is stored, with `$(…)` in place of a part that the shell computes."""
    return word.text if word.is_known else _COMPUTED.sub("$(…)", word.text, count=1)


def _record_runs(objected: Sequence[_ObjectedCommand]) -> Iterator[OpenRun]:
    for reading, command, admission in objected:
        if row := put_on_record(reading.writer, reading.protocol, admission).row:
            yield OpenRun(reading.root, row.id, reading.decides_status(command))


# Writing what lets the quick check pass later calls: the watch list, and notes of commands.


def _sources_of_watch_list(workspace: Workspace) -> FileStates:
    """The states of the files that the watch list is made from. Call it before reading them.

    The workspace's folder is among them, since it changes when a protocol is added.
    """
    with suppress(OSError):
        workspace.local.mkdir(exist_ok=True)
    paths = (workspace.folder, *protocol_paths(workspace), *workspace.folder.glob("policy.y*ml"))
    return _states(
        (*paths, WEEKS.path(workspace), workspace.root / "pyproject.toml", Path(__file__))
    )


def _keep_watch_list(
    workspace: Workspace, rules: Sequence[ProtocolRule], sources: FileStates
) -> None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        if WatchList(str(workspace.root)).files == sources:
            return
    words = [key_word(rule) for rule in rules if rule.names_commands]
    # An abbreviation of a long flag still begins with its first letter.
    flags = [name[:3] for rule in rules if not rule.names_commands for name in rule.flag_names]
    whole_flags = [name for rule in rules for name in rule.flag_names if name.startswith("--")]
    starters = (*TASK_RUNNERS, *SHELLS, "source", *python_script_names(SourceFiles(workspace.root)))
    opaque = rf"\b(?:{_any_of(starters)})\b|{_PATH_WITHOUT_SUFFIX}"
    cited = "|".join(_cited_patterns(workspace))
    # Of the tools that only handle files, pytest runs tests, and git does through its hooks.
    idle = FILE_TOOLS - {
        name for name in ("pytest", "git") if re.search(cited or _NEVER, f"{name} commit")
    }
    edit_rules = [rule for rule in rules if rule.edits]
    places = _any_of(word for rule in edit_rules for word in (key_word(rule), "*", "?"))
    watch = {
        "files": sources,
        "guarded": rf"{GUARDED_WORDS}|(?s:\A(?=.*(?:{places})).*(?:{CHANGING_WORDS}))",
        "edited": "|".join((GUARDED_PATHS, *map(_paths_near, edit_rules))),
        "ruled": _any_of((*words, *flags, *whole_flags)),
        "cited": f"(?m:{cited})|{opaque}" if cited else _NEVER,
        "opaque": opaque if rules else _NEVER,
        "tools": sorted(name for name in idle if not _is_ruled_tool(name, rules)),
    }
    _write_cache(workspace.root / WATCH_LIST, watch)


def _cited_patterns(workspace: Workspace) -> list[str]:
    # Only a new week or a new policy needs the reader of code.
    from ..mechanisms.audit.sightings import patterns_of_mechanisms
    from .git_hook import may_run_tests

    patterns = patterns_of_mechanisms(workspace)
    return [*patterns, "git .*commit"] if patterns and may_run_tests(workspace) else patterns


def _any_of(words: Iterable[str]) -> str:
    return "|".join((_NEVER, *map(re.escape, dict.fromkeys(words))))


def _paths_near(rule: ProtocolRule) -> str:
    """A regular expression for each absolute path that a rule about edits is about, and more."""
    pattern = re.sub(r"\*\*/|[^ -~]+", "*", rule.edits or "")  # accents have two spellings
    return translate(f"/{pattern}*")


def _is_ruled_tool(tool: str, rules: Sequence[ProtocolRule]) -> bool:
    """Whether a rule may be about the tool itself."""
    for rule in rules:
        first_word = re.split(r"[ *?\[]", rule.when.lstrip("*"))[0].rpartition("/")[2]
        if rule.names_commands and fnmatchcase(tool, rule.program or f"*{first_word}*"):
            return True
    return False


def _note_as_passed(event: HookEvent, readings: Sequence[CallReading]) -> None:
    if not all(inner.scope.folder for found in readings[0].whole_call for inner in found.walk()):
        return  # a folder that it enters may come to exist
    if any(map(_may_be_refused_later, readings)):
        return
    with suppress(OSError):
        notes = list(Path(event.root, CACHE_FOLDER).glob("passed-*"))
        if len(notes) >= _MOST_NOTES:
            for note in notes:
                note.unlink()
    states: FileStates = {}
    for reading in readings:
        states |= _states(reading.files.consulted) | reading.sources
    _write_cache(Path(passed_note_path(event)), states)


def _may_be_refused_later(reading: CallReading) -> bool:
    """Whether the call passed by a measure's figure, or by which files a pattern found today."""
    measured = [rule for rule in reading.rules if rule.measure]
    if any(could_concern(measured, found, reading.files.root) for found in reading.commands):
        return True
    changes = (files_changed_by(inner) for found in reading.commands for inner in found.walk())
    return any(rule.edits for rule in reading.rules) and any(changes)


def _states(paths: Iterable[Path]) -> FileStates:
    return {str(path): state_of(str(path)) for path in paths}


def _write_cache(path: Path, value: object) -> None:
    """Write a cache file if possible. It needs no lock, since a torn file reads as absent."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value))
