"""Whether two runs may be compared."""

from collections.abc import Iterator, Sequence

from ...ledgers.masking import MASK
from ...ledgers.run_log import Run
from ...models.errors import RetroError
from ...models.protocol import Protocol, ProtocolRule, Violation
from .command_rules import as_compared, values_of


def find_run(runs: Sequence[Run], prefix: str) -> Run:
    found = [run for run in runs if prefix and run.start.id.startswith(prefix.lower())]
    if len(found) != 1:
        raise RetroError(
            f"{len(found) or 'no'} runs have an id that begins with {prefix}. "
            "`retro runs` lists them."
        )
    return found[0]


def run_differences(protocol: Protocol, runs: tuple[Run, Run]) -> Iterator[Violation]:
    """By today's rules, and by those in force at either run: deleting a rule frees nothing."""
    why = "The rule was in force when one of these ran"
    rules = {
        flag: ProtocolRule(id=rule_id, why=why)
        for run in runs
        for rule_id, flag in run.start.same_across_runs.items()
    }
    for rule in protocol.rules:
        if (
            rule.flag
            and rule.same_across_runs
            and any(rule.applies_to(run.command) for run in runs)
        ):
            rules[rule.flag] = rule
    for flag, rule in rules.items():
        first, second = (values_of(flag, run.command) for run in runs)
        shown = " and ".join(
            ", ".join(str(as_compared(value)) for value in values) or "not given"
            for values in (first, second)
        )
        if MASK in shown:
            yield Violation(
                rule, f"{flag} was left out of a run's record, so it cannot be shown to be the same"
            )
        elif list(map(as_compared, first)) != list(map(as_compared, second)):
            yield Violation(rule, f"{flag} differs: {shown}")
