"""Instructions: the operator's approvals and notes. Each is open until it is done or withdrawn."""

from ..ledgers.decisions import Approved, Done, Note, NoteWithdrawn
from ..ledgers.facts import Facts
from ..ledgers.ledger import DECISIONS
from ..ledgers.writer import Writer
from ..models.errors import Refused, RetroError
from ..models.text import quoted, says_something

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
