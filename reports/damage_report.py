"""A damaged ledger, written out."""

from collections.abc import Iterator

from ..gates.verify import VerifyResult
from ..ledgers.integrity import Damage
from ..models.text import counted
from .lines import Line, labelled, line_of


def verify_lines(result: VerifyResult) -> Iterator[Line]:
    for problem in result.problems:
        yield from damage_lines(problem)
    problems = counted(len(result.problems), "problem")
    summary = f"{counted(result.rows, 'row')} in all ledgers: {problems}"
    if result.accepted:
        summary += f", and {result.accepted} that the operator accepted"
    if result.unchecked:
        summary += f". {counted(len(result.unchecked), 'check')} could not be made"
    yield line_of(summary, "bad" if result.problems else "good")
    if result.damage:
        advice = "What cannot be repaired, the operator can accept: retro verify --accept REASON"
        yield line_of(advice, "muted")


def damage_lines(damage: Damage) -> Iterator[Line]:
    yield [
        (f"{damage.file}:{damage.line}: ", "muted"),
        (f"{damage.kind}: ", "bad"),
        (damage.message, ""),
    ]
    yield labelled("  fix: ", damage.fix)
