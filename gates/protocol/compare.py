"""Whether two runs may be compared."""

from collections.abc import Iterator, Sequence

from ...ledgers.masking import MASK
from ...ledgers.run_log import Run
from ...ledgers.workspace import Workspace
from ...models.errors import RetroError
from ...models.protocol import Protocol, ProtocolRule, Violation
from .command_rules import check_command
from .flags import as_compared
from .result_notes import is_about, read_again, run_remarks


def find_run(runs: Sequence[Run], prefix: str) -> Run:
    found = [run for run in runs if prefix and run.start.id.startswith(prefix.lower())]
    if len(found) != 1:
        raise RetroError(
            f"{len(found) or 'no'} runs have an id that begins with {prefix}. "
            "`retro runs` lists them."
        )
    return found[0]


def run_differences(
    workspace: Workspace, protocol: Protocol, runs: tuple[Run, Run]
) -> Iterator[Violation]:
    """By today's rules, and by those in force at either run: deleting a rule frees nothing."""
    why = "The rule was in force when one of these ran"
    rules = {
        flag: ProtocolRule(id=rule_id, why=why, flag=flag, same_across_runs=True)
        for run in runs
        for rule_id, flag in run.start.same_across_runs.items()
    }
    for rule in protocol.rules:
        is_compared = rule.same_across_runs and any(is_about(workspace, rule, run) for run in runs)
        if rule.flag and is_compared:
            rules[rule.flag] = rule
    for flag, rule in rules.items():
        first, second = (_values_in(workspace, run, rule) for run in runs)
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


def _values_in(workspace: Workspace, run: Run, rule: ProtocolRule) -> list[str | None]:
    """As they were recorded, or else as the command shows them."""
    if (flag := rule.flag or "") in run.start.flag_values:
        return run.start.flag_values[flag]
    anywhere = ProtocolRule(flag=flag, aliases=rule.aliases, same_across_runs=True)
    return check_command(Protocol([anywhere]), *read_again(workspace, run), {}).values[flag]


def run_cautions(workspace: Workspace, protocol: Protocol, runs: tuple[Run, Run]) -> list[str]:
    """What does not forbid the comparison, and must be read with it."""
    cautions = [
        f"{run.start.short_id}: {text}"
        for run in runs
        for _, text in run_remarks(workspace, run, protocol)
    ]
    first, second = (run.start.rules for run in runs)
    if changed := [rule for rule in first | second if first.get(rule) != second.get(rule)]:
        cautions.append(f"the protocol changed between these runs, in {', '.join(changed)}")
    return cautions
