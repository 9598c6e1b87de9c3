"""Instructions: the operator's approvals and notes. Each is open until it is done or withdrawn."""

import math
from datetime import datetime, time
from pathlib import Path

from ..host.file_history import Commit, commits_made
from ..host.git import Git, GitError
from ..ledgers.decisions import Approved, Done, Note, NoteWithdrawn
from ..ledgers.facts import Facts
from ..ledgers.ledger import DECISIONS
from ..ledgers.workspace import FOLDER
from ..ledgers.writer import Writer
from ..models.errors import Refused, RetroError
from ..models.text import quoted, says_something
from ..models.week import Week

Instruction = Approved | Note

# Before this format the agent could not say what it did, so those would all come back as open.
_FIRST_FORMAT_FOLLOWED = 5
_SHORTEST_ID = 4


def instructions(facts: Facts) -> list[Instruction]:
    """Every instruction, open or not, oldest first."""
    rows = (row for row in facts.decisions.rows if isinstance(row, Instruction))
    followed = (row for row in rows if row.v >= _FIRST_FORMAT_FOLLOWED)
    return sorted(followed, key=lambda row: row.seconds)


def open_instructions(facts: Facts) -> list[Instruction]:
    """Those that are neither done, withdrawn nor replaced by a later answer, oldest first."""
    decisions = facts.decisions
    closed = {row.about for row in (*decisions.of(Done), *decisions.of(NoteWithdrawn))}
    standing = {row.id for row in (*decisions.answers.values(), *decisions.of(Note))} - closed
    return [row for row in instructions(facts) if row.id in standing]


def open_instruction(facts: Facts, typed_id: str) -> Instruction:
    """The open instruction whose id starts so. Raises if there is not exactly one."""
    start = typed_id.strip().lower()
    found = [row for row in open_instructions(facts) if row.id.startswith(start)]
    if len(found) != 1 or len(start) < _SHORTEST_ID:
        raise RetroError(
            f"{quoted(typed_id)} is not the id of an approval or a note that is open. "
            "`retro status --full` gives those. Nothing was changed."
        )
    return found[0]


def instruction_in_words(instruction: Instruction, limit: int = 48) -> str:
    if isinstance(instruction, Approved):
        return f"the approval of {quoted(instruction.item, limit)}"
    return f"the note {quoted(instruction.text, limit)}"


def say_done(writer: Writer, typed_id: str, text: str) -> tuple[Instruction, Done]:
    """Close an instruction with the agent's word for what it did."""
    with writer.locked() as facts:
        instruction = open_instruction(facts, typed_id)
        if not says_something(text):
            raise Refused("say what you did: the operator reads it. Nothing was changed.")
        return instruction, writer.append(DECISIONS, Done(about=instruction.id, text=text))


def done_for_brief(facts: Facts, week: Week) -> list[tuple[Instruction, Done]]:
    """What was done after the recorded week before this one. The latest week has all since."""
    zone, previous = facts.policy.zone, facts.weeks.before(week)
    start = previous.week.end(zone).timestamp() if previous else 0
    end = week.end(zone).timestamp() if any(week < later for later in facts.weeks) else math.inf
    by_id = {row.id: row for row in instructions(facts)}
    said = (row for row in facts.decisions.of(Done) if start <= row.seconds < end)
    return [(by_id[row.about], row) for row in said if row.about in by_id]


def commits_behind(root: Path, facts: Facts, week: Week) -> dict[str, list[Commit]]:
    """The commits since each instruction that the week's brief shows as done, by the `Done`'s id.

    They run to the end of that day, since an agent often says so first and commits afterwards.
    """
    zone, found = facts.policy.zone, dict[str, list[Commit]]()
    for instruction, done in done_for_brief(facts, week):
        day = datetime.fromtimestamp(done.seconds, zone).date()
        end = datetime.combine(day, time.max, zone).timestamp()
        try:
            found[done.id] = commits_made(Git(root), instruction.seconds, end, outside=FOLDER)
        except GitError:  # unknown, which is not none
            break
    return found
