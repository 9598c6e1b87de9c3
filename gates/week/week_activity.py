"""Collecting what a week's row keeps of its runs and routines."""

from collections.abc import Iterable, Iterator, Sequence

from ...ledgers.facts import Facts
from ...ledgers.run_log import BrokenRule, Run
from ...ledgers.workspace import Workspace
from ...models.activity import RoutineWin, RunException, WeekActivity
from ...models.week import Week
from ..protocol.result_notes import result_notes
from ..protocol.run_history import RunHistory

# These keep a row far below the size that the ledger takes.
_MOST_ENTRIES, _MOST_FILES, _LONGEST_TEXT = 200, 20, 1000


def week_activity(workspace: Workspace, facts: Facts, week: Week) -> WeekActivity | None:
    """Called under the lock, as the week is recorded. None if nothing ran and nothing won."""
    runs = RunHistory(workspace).in_week(week, facts.policy)
    written = {path for run in runs for path in run.results}
    activity = exceptions_of(runs).with_changes(
        wins=list(_wins(facts, week))[:_MOST_ENTRIES],
        notes=result_notes(workspace, written)[:_MOST_ENTRIES],
    )
    return None if activity == WeekActivity() else activity


def exceptions_of(runs: Sequence[Run]) -> WeekActivity:
    refused = [run for run in runs if run.state == "refused"]
    admitted = [run for run in runs if run.state != "refused"]
    return WeekActivity(
        runs=len(runs),
        overrides=_grouped((run, run.start.violations) for run in admitted),
        refusals=_grouped((run, run.start.violations) for run in refused),
        unchecked=_grouped((run, run.start.unchecked) for run in admitted),
    )


def _grouped(found: Iterable[tuple[Run, list[BrokenRule]]]) -> list[RunException]:
    groups: dict[tuple[str, str], RunException] = {}
    for run, broken in found:
        if not broken:
            continue
        reason = "; ".join(rule.message for rule in broken)
        if run.override and broken is run.start.violations:
            reason = run.override.reason
        command, reason = run.committed_line[:_LONGEST_TEXT], reason[:_LONGEST_TEXT]
        rules = list(dict.fromkeys(rule.rule for rule in broken))
        first = RunException(
            at=run.start.timestamp, command=command, rules=rules, reason=reason, count=0
        )
        group = groups.get((command, reason), first)
        results = sorted({*group.results, *run.results})[:_MOST_FILES]
        groups[command, reason] = group.with_changes(count=group.count + 1, results=results)
    return list(groups.values())[:_MOST_ENTRIES]


def _wins(facts: Facts, week: Week) -> Iterator[RoutineWin]:
    for item in facts.board.items.values():
        by_text: dict[str, RoutineWin] = {}
        for moment, row in item.wins:
            if facts.policy.week_at(moment) == week:
                first = RoutineWin(
                    at=row.timestamp, routine=item.name, by=row.by, text=row.text, count=0
                )
                win = by_text.get(row.text, first)
                by_text[row.text] = win.with_changes(count=win.count + 1)
        yield from by_text.values()
