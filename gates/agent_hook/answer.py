"""The full check of a tool call: the guards, and then the protocol."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...host.files import read_if_present, replace_file
from ...ledgers.ledger import RUNS
from ...ledgers.protocol_file import load_protocol
from ...ledgers.run_log import RunEnd
from ...ledgers.workspace import Workspace
from ...models.errors import RetroError, explain
from ...models.protocol import Protocol
from ...models.typed_json import decoded, encoded
from ...shell.invocation import Invocation, Scope, Word
from ...shell.reader import CommandReader, SourceFiles
from ..protocol.admission import Admission, RunRequest, decide, is_left_to, put_on_record
from ..protocol.broken_protocol import could_concern, salvaged_rules
from ..protocol.command_rules import check_command
from ..protocol.written_results import file_clock, results_since
from ..writer import Writer
from .guards import command_refusals, edit_refusals
from .quick_check import OPEN_RUNS
from .tool_call import ToolCall
from .watch_list import note_as_passed, save_watch_list, sources_of_rules

_MOST_ROWS = 20  # of one call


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
