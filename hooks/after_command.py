"""What the agent's hook does when a command has ended, and when a conversation starts."""

import time
from contextlib import suppress
from pathlib import Path

from ..ledgers.ledger import WEEKS
from ..ledgers.run_log import RunEnd
from ..ledgers.weeks import RecordedWeeks
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..mechanisms.audit.in_force import RecordedTry
from ..mechanisms.audit.sightings import Ended, note_commands
from ..models.activity import JournalEntry
from ..models.errors import RetroError, explain
from ..models.text import one_line, quoted
from ..protocol.admission import close_hooks_run
from ..protocol.rule_scope import ruled_commands
from ..protocol.watching import write_entry
from ..week.problems import solved_by
from .client_events import HookEvent
from .full_check import CallReading, OpenRun, agent_message, read_call
from .quick_check import OpenCall, calls_folder

_LONGEST_CALL_SECONDS = 7 * 86400
MOST_NAMED = 5
# Codex may list a skill by its name alone, and a project may have the hook without the skill.
_READ_THE_GUIDE = "Before you build a Try or write a week, read the skill `retro` or `retro guide`."


def answer_command_end(event: HookEvent, call: OpenCall, file_clock: int) -> str:
    """Close the call's runs and count what it ran. Returns what the model is to be told.

    A command that shares its call with others, as in `bench | tail`, gets the call's duration, and
    a status only if it alone decided the call's. One in the background gets neither. A run whose
    end never comes stays `allowed`: the client denied it, or never waited for it.
    """
    for run in map(OpenRun._make, call.runs):
        _close_run(event, run, event.received - call.opened, file_clock)
    notices: list[str] = []
    for reading in read_call(event):
        _journal_matched_rules(reading)
        notices += _count_mechanisms(event, reading)
    return "\n".join(filter(None, (call.notice, agent_message(notices))))


def _close_run(event: HookEvent, run: OpenRun, seconds: float, file_clock: int) -> None:
    writer = Writer(Workspace(Path(run.root)), "cli")
    if not writer.workspace.folder.is_dir():  # the command removed its worktree
        return
    if event.is_in_background:  # it is known to have started, and no more
        close_hooks_run(writer, RunEnd(run=run.id), None)
        return
    end = RunEnd(
        run=run.id,
        ended_at=writer.now().isoformat(timespec="microseconds"),
        exit_code=event.status if run.decides_status else None,
        duration_seconds=round(event.seconds or max(seconds, 0), 3),
    )
    close_hooks_run(writer, end, file_clock)


def _journal_matched_rules(reading: CallReading) -> None:
    """Note the rules that the call met. `retro run` and `shell-init` note their own."""
    rules = [
        rule.id
        for rule in reading.protocol.command_rules
        if any(
            ruled.invocation.scope.checker is None
            for command in reading.commands
            for ruled in ruled_commands(rule, command, reading.files.root, is_deliberate=False)
        )
    ]
    if rules:
        entry = JournalEntry(at=reading.writer.now(), by="hook", rules=rules)
        write_entry(reading.writer.workspace, entry)


def _count_mechanisms(event: HookEvent, reading: CallReading) -> list[str]:
    """Count what ran, and say what rests on each cited case that has begun to fail."""
    ended = [
        Ended(command, event.status if reading.decides_status(command) else None)
        for command in reading.commands
    ]
    failing = note_commands(reading.writer, "hook", ended, event.output, event.status)
    if not failing:
        return []
    weeks = RecordedWeeks(WEEKS.read(reading.writer.workspace).rows)
    notices = [
        f"{one_line(case)} is {what_rests_on(weeks, recorded)}."
        for case, recorded in failing[:MOST_NAMED]
    ]
    if (more := len(failing) - MOST_NAMED) > 0:
        notices.append(f"Recorded Try items rest on {more} more of the failing cases.")
    return [*notices, "Mend what the test caught. The operator will see any edit of the test."]


def what_rests_on(weeks: RecordedWeeks, recorded: RecordedTry) -> str:
    """Name a mechanism's Try, and the Problems that it was built for."""
    said = f"the mechanism of the Try {quoted(recorded.text, 200)} ({recorded.week})"
    if problems := solved_by(weeks, recorded.week, recorded.item):
        said += f", built for the Problem {' and '.join(quoted(text, 200) for text in problems)}"
    return said


def opening_text(event: HookEvent) -> str:
    """The text of `retro status`, for a model at the start of a conversation."""
    from ..ledgers.gather_facts import gather_facts, with_caches
    from ..week.status import week_status

    for path in Path(calls_folder(event.root)).glob("*.json"):
        with suppress(OSError):  # a call that the client denied is never closed
            if path.stat().st_mtime < time.time() - _LONGEST_CALL_SECONDS:
                path.unlink()
    try:
        workspace = Workspace(Path(event.root))
        status = week_status(
            workspace, with_caches(workspace, gather_facts(workspace)), has_hook=True
        ).text
    except (RetroError, OSError) as error:
        return agent_message([f"`retro status` cannot say where the week stands: {explain(error)}"])
    return f"{status}\n{_READ_THE_GUIDE}"
