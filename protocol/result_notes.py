"""What a reader of a result must know about the runs that wrote it."""

from collections.abc import Collection, Iterator, Sequence

from ..host.files import begins_as, size_in
from ..ledgers.protocol_file import load_protocol
from ..ledgers.run_log import Run
from ..ledgers.workspace import Workspace
from ..models.activity import NoteKind, ResultNote
from ..models.errors import RetroError
from ..models.protocol import Protocol, ProtocolRule
from ..models.text import counted
from ..shell.invocation import Invocation, Scope, known_words
from ..shell.reader import CommandReader, SourceFiles
from .rule_scope import ruled_commands
from .run_history import RunHistory


def result_notes(workspace: Workspace, paths: Collection[str]) -> list[ResultNote]:
    """The remarks on the runs that wrote these files, whose paths start at the root.

    A remark stays while the file is only added to, and goes when another run writes it anew.
    """
    if not paths or not (writers := RunHistory(workspace).writers_of(paths)):
        return []
    try:
        protocol = load_protocol(workspace)
    except RetroError:
        protocol = None
    remarks: dict[str, list[tuple[NoteKind, str]]] = {}
    notes: list[ResultNote] = []
    for path, runs in sorted(writers.items()):
        standing = _runs_with_output_in(workspace, path, runs)
        suffix = "" if standing else " (the file has been changed since)"
        for run in standing or runs[-1:]:
            if run.start.id not in remarks:
                remarks[run.start.id] = list(run_remarks(workspace, run, protocol))
            notes += [
                ResultNote(path=path, run=run.start.short_id, kind=kind, text=text + suffix)
                for kind, text in remarks[run.start.id]
            ]
    return notes


def _runs_with_output_in(workspace: Workspace, path: str, runs: Sequence[Run]) -> list[Run]:
    """The runs whose output the file still holds, since later runs have only added to it."""
    standing: list[Run] = []
    later: tuple[int, Run] | None = None
    for run in reversed(runs):
        stamp = run.results[path]
        size = size_in(stamp)
        # A run that encloses or overlaps another can end with the very same file.
        is_replaced = later is not None and size >= later[0] and not _overlap(run, later[1])
        if size and not is_replaced and begins_as(workspace.root / path, stamp):
            standing.append(run)
            later = size, run
    return standing[::-1]


def _overlap(earlier: Run, later: Run) -> bool:
    return bool(earlier.end and (earlier.end.ended_at or "") > (later.start.started_at or ""))


def run_remarks(
    workspace: Workspace, run: Run, protocol: Protocol | None
) -> Iterator[tuple[NoteKind, str]]:
    """Why this run's numbers may not be like the others'."""
    if run.state == "refused":
        yield "refused", "it was refused, and never ran"
    if run.state == "allowed":
        yield "refused", "the hook let it through, and did not see it run"
    if override := run.override:
        yield "override", f"it broke {', '.join(override.rules)}: {override.reason}"
    for unknown in run.start.unchecked:
        yield "unchecked", f"{unknown.rule} went unchecked: {unknown.message}"
    if "overlap" in run.latest.contention:
        yield "contention", f"it overlapped {counted(len(run.latest.overlapped), 'other run')}"
    if run.end and "busy" in run.end.contention:
        yield "contention", f"other work kept {run.end.other_cores} cores busy"
    if protocol and (changed := _changed_rules(workspace, run, protocol)):
        yield "protocol", f"the protocol has changed since it ran, in {', '.join(changed)}"


def _changed_rules(workspace: Workspace, run: Run, protocol: Protocol) -> list[str]:
    """The ids of the rules that have changed since the run, and were or are about it."""
    then, now = run.start.rules, protocol.digests
    changed = [rule_id for rule_id in run.start.matched if then.get(rule_id) != now.get(rule_id)]
    for rule in protocol.command_rules:
        is_new = then.get(rule.id) != now[rule.id] and rule.id not in changed
        if is_new and rule_applies_to(workspace, rule, run):
            changed.append(rule.id)
    return changed


def rule_applies_to(workspace: Workspace, rule: ProtocolRule, run: Run) -> bool:
    command = reread_command(workspace, run)[0]
    return bool(ruled_commands(rule, command, workspace.root, is_deliberate=True))


def reread_command(workspace: Workspace, run: Run) -> tuple[Invocation, SourceFiles]:
    """A recorded command, read with the project's files as they are today."""
    reader = CommandReader(workspace.root)
    scope = Scope(workspace.root / run.start.folder)
    return reader.read_words(known_words(run.command or [""]), scope), reader.files
