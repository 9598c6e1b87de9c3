"""Trying a protocol on the commands that a rule says it refuses. Nothing is run or recorded."""

import math
from collections.abc import Iterator
from pathlib import Path

from ..ledgers.measures_file import load_definitions
from ..ledgers.workspace import Workspace
from ..models.protocol import Protocol, ProtocolRule, Violation
from ..models.series import WeekTotals
from ..models.text import quoted
from ..shell.invocation import Scope
from ..shell.reader import CommandReader
from .command_rules import check_command


def failed_refusals(rule: ProtocolRule, protocol: Protocol, root: Path) -> list[Violation]:
    """A violation for each of a rule's `refuses` that the rule itself lets through."""
    return [
        Violation(rule, f"it lets {quoted(text, 120)} through, which it must refuse")
        for text in rule.refuses
        if not all(rule.id in ids for ids in _refusing_rules(text, rule, protocol, root))
    ]


def refuses_all(rule: ProtocolRule, protocol: Protocol, root: Path) -> bool:
    """Whether each of a rule's `refuses` is refused by some rule of this protocol."""
    return all(all(_refusing_rules(text, rule, protocol, root)) for text in rule.refuses)


def lacks_its_measure(rule: ProtocolRule, root: Path) -> bool:
    return bool(rule.measure) and rule.measure not in load_definitions(Workspace(root)).measures


def _refusing_rules(
    text: str, rule: ProtocolRule, protocol: Protocol, root: Path
) -> Iterator[set[str]]:
    """The ids of the rules that refuse a command, for each way in which `rule` can be broken."""
    reader = CommandReader(root)
    commands = reader.read_text(text, Scope(root))
    # Only `retro run` holds every command to a rule that names none.
    is_deliberate = not (rule.names_commands or rule.edits)
    for figures in _figures_beyond(rule):
        rulings = (
            check_command(protocol, command, reader.files, {}, is_deliberate, figures.get)
            for command in commands
        )
        yield {violation.rule.id for ruling in rulings for violation in ruling.violations}


def _figures_beyond(rule: ProtocolRule) -> list[dict[str, WeekTotals]]:
    """The rule's measure just beyond each of its bounds, so that today's data has no say."""
    if not rule.measure:
        return [{}]
    return [
        {rule.measure: WeekTotals(math.nextafter(float(bound), outwards))}
        for bound, outwards in ((rule.min, -math.inf), (rule.max, math.inf))
        if bound
    ]
