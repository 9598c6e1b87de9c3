"""The full check of a tool call: the guards, and then the protocol."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..host.files import read_if_present, replace_file
from ..ledgers.ledger import RUNS
from ..ledgers.protocol_file import load_protocol, protocol_paths
from ..ledgers.run_log import RunEnd
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..models.base import decoded, encoded
from ..models.errors import RetroError, explain
from ..models.protocol import Protocol, ProtocolRule
from ..protocol.admission import (
    Admission,
    RunRequest,
    decide,
    file_clock,
    is_left_to,
    put_on_record,
    results_since,
)
from ..protocol.command_rules import check_command
from ..protocol.rule_scope import could_concern, key_word, salvaged_rules
from ..shell.invocation import Invocation, Scope, Word
from ..shell.reader import TASK_RUNNERS, CommandReader, SourceFiles, python_script_names
from ..shell.wrappers import FILE_TOOLS, SHELLS
from .guards import GUARDED_WORDS, command_refusals, edit_refusals
from .quick_check import (
    CACHE_FOLDER,
    OPEN_RUNS,
    WATCH_LIST,
    FileStates,
    ToolCall,
    note_for,
    state_of,
)

_NEVER = "(?!)"
_MOST_NOTES = 500
_PATH_WITHOUT_SUFFIX = r"/[^\s./]+(?![^\s;&|)])"  # it may be a shell script

_MOST_ROWS = 20  # of one call


# Writing what lets the quick check pass later calls: the watch list, and notes of commands.


def sources_of_rules(workspace: Workspace) -> FileStates:
    """To be taken before the protocol is read. The folder changes when a protocol is added."""
    with suppress(OSError):
        workspace.local.mkdir(exist_ok=True)
    paths = (workspace.folder, *protocol_paths(workspace), workspace.root / "pyproject.toml")
    return _states((*paths, Path(__file__)))


def save_watch_list(
    workspace: Workspace, rules: Sequence[ProtocolRule], sources: FileStates
) -> None:
    words = [key_word(rule) for rule in rules if rule.names_commands]
    # An abbreviation of a long flag still begins with its first letter.
    flags = [name[:3] for rule in rules if not rule.names_commands for name in rule.flag_names]
    whole_flags = [name for rule in rules for name in rule.flag_names if name.startswith("--")]
    starters = (*TASK_RUNNERS, *SHELLS, "source", *python_script_names(SourceFiles(workspace.root)))
    opaque = rf"\b(?:{'|'.join(map(re.escape, starters))})\b|{_PATH_WITHOUT_SUFFIX}"
    watch = {
        "files": sources,
        "guarded": GUARDED_WORDS,
        "ruled": "|".join((_NEVER, *map(re.escape, (*words, *flags, *whole_flags)))),
        "opaque": opaque if rules else _NEVER,
        "tools": sorted(
            name for name in FILE_TOOLS - {"cd", "pushd"} if not _is_named(name, rules)
        ),
    }
    _store(workspace.root / WATCH_LIST, watch)


def _is_named(tool: str, rules: Sequence[ProtocolRule]) -> bool:
    """Whether a rule may be about the tool itself."""
    for rule in rules:
        first_word = re.split(r"[ *?\[]", rule.when.lstrip("*"))[0].rpartition("/")[2]
        if rule.names_commands and fnmatchcase(tool, rule.program or f"*{first_word}*"):
            return True
    return False


def note_as_passed(call: ToolCall, sources: FileStates, files: SourceFiles) -> None:
    with suppress(OSError):
        notes = list((files.root / CACHE_FOLDER).glob("passed-*"))
        if len(notes) >= _MOST_NOTES:
            for note in notes:
                note.unlink()
    _store(Path(note_for(call)), _states(files.consulted) | sources)


def _states(paths: Iterable[Path]) -> FileStates:
    return {str(path): state_of(str(path)) for path in paths}


def _store(path: Path, value: object) -> None:
    """A torn file is no JSON, so it reads as absent. A read-only checkout is only slower."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value))


class HookAnswer(NamedTuple):
    refusals: Sequence[str] = ()
    admissions: Sequence[Admission] = ()  # those that there is something to say about

    @property
    def is_blocked(self) -> bool:
        return bool(self.refusals) or not all(found.is_admitted for found in self.admissions)


@dataclass(frozen=True)
class _OpenRuns:
    """The commands of the latest call that went on record. The next call shows that they ended."""

    ids: list[str]
    file_clock: int


def answer_call(call: ToolCall) -> HookAnswer:
    if refusals := list(edit_refusals(call.edited)):
        return HookAnswer(refusals)
    if call.root is None:
        return HookAnswer()
    writer = Writer(Workspace(Path(call.root)), "cli")
    _close_open_runs(writer)
    return _answer_command(writer, call) if call.command else HookAnswer()


def _answer_command(writer: Writer, call: ToolCall) -> HookAnswer:
    workspace = writer.workspace
    sources = sources_of_rules(workspace)
    try:
        protocol, fault = load_protocol(workspace), ""
    except (RetroError, OSError) as error:
        protocol, fault = Protocol(), explain(error)
    rules = salvaged_rules(workspace) if fault else protocol.command_rules
    save_watch_list(workspace, rules, sources)

    reader = CommandReader(workspace.root)
    known = {"CLAUDE_PROJECT_DIR": Word(os.environ.get("CLAUDE_PROJECT_DIR", str(workspace.root)))}
    commands = reader.read_text(call.command, Scope(Path(call.folder)).with_environment(known))
    refusals = [text for command in commands for text in command_refusals(workspace, command)]
    if fault and any(could_concern(rules, command, workspace.root) for command in commands):
        refusals.append(f"a rule may be about this command, and the protocol is broken:\n{fault}")
    if refusals:
        return HookAnswer(list(dict.fromkeys(refusals)))
    if admissions := _admissions(writer, protocol, commands, reader.files):
        return _recorded(writer, protocol, admissions)
    if all(inner.scope.folder for command in commands for inner in command.walk()):
        note_as_passed(call, sources, reader.files)
    return HookAnswer()


def _admissions(
    writer: Writer, protocol: Protocol, commands: Sequence[Invocation], files: SourceFiles
) -> list[Admission]:
    """One for each simple command that some rule objects to. A loop's repeats are one."""
    admissions: list[Admission] = []
    seen: set[str] = set()
    for command in commands:
        verdict = check_command(protocol, command, files, {}, is_deliberate=False)
        verdict = verdict.without(lambda found: is_left_to(found, "run", "shell-init"))
        if not verdict.objections:
            continue
        words = list(map(_as_recorded, command.words))
        request = RunRequest(words, folder=command.scope.folder, origin="hook")
        admission = decide(writer, request, verdict)
        if (key := repr((request, admission.is_admitted, verdict.violations))) not in seen:
            seen.add(key)
            admissions.append(admission)
    return admissions


def _as_recorded(word: Word) -> str:
    """A ruled flag's value gets committed, but not a command that computes it."""
    return word.text if word.is_known else re.sub(r"(?s)(?:\$\(|`).*", "$(…)", word.text)


def _recorded(writer: Writer, protocol: Protocol, admissions: list[Admission]) -> HookAnswer:
    """One refusal blocks the whole call, so then no override in it is used."""
    refused = [admission for admission in admissions if not admission.is_admitted]
    admissions.sort(key=lambda admission: admission.reason is None)
    try:
        admissions = [
            put_on_record(writer, protocol, admission)
            for admission in (refused or admissions)[:_MOST_ROWS]
        ]
        if not refused:
            ids = [admission.row.id for admission in admissions if admission.row]
            open_runs = _OpenRuns(ids, file_clock(writer.workspace))
            replace_file(writer.workspace.root / OPEN_RUNS, encoded(open_runs))
    except (RetroError, OSError) as error:
        return HookAnswer([f"what cannot be recorded does not start: {explain(error)}"], refused)
    return HookAnswer(admissions=admissions)


def _close_open_runs(writer: Writer) -> None:
    """With the result files that have been written since. The hook never sees an exit status."""
    workspace = writer.workspace
    path = workspace.root / OPEN_RUNS
    if not path.exists():
        return
    with suppress(RetroError, OSError, ValueError), workspace.locked():
        data = read_if_present(path) or b""
        path.unlink(missing_ok=True)
        open_runs = decoded(data, _OpenRuns)
        results = results_since(workspace, open_runs.file_clock)
        for run_id in open_runs.ids:
            writer.append(RUNS, RunEnd(run=run_id, results=results))
