"""What happened in a week: the events offered to its writer, and the activity that its row keeps.

No event counts until the writer says it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..documents.tree import Node
from ..ledgers.facts import Facts
from ..ledgers.run_log import BrokenRule, Run
from ..ledgers.workspace import Workspace
from ..leverage.statuses import routines_in_trouble
from ..mechanisms.audit.audit import with_recent_incidents
from ..mechanisms.audit.use import use_in_week
from ..mechanisms.receipts import work_tree
from ..models.activity import RoutineWin, RunException, WeekActivity
from ..models.draft import Kind
from ..models.errors import RetroError
from ..models.item_fields import ITEM_FIELDS
from ..models.text import counted, one_line
from ..models.week import Week
from ..protocol.result_notes import result_notes
from ..protocol.run_history import GAPS, RunHistory, week_of_runs
from ..protocol.watching import watched_days
from .look_up import unclaimed_work
from .skeleton import blank_item

_WEEKS_SEARCHED = 26  # for mechanisms that have broken since the last audit
# These keep a row far below the size that the ledger takes.
_MOST_ENTRIES, _MOST_FILES, _LONGEST_TEXT = 200, 20, 1000


class WeekEvent(NamedTuple):
    type: str
    text: str
    kind: Kind | None = None  # with a reference, it can be cited by a Try
    reference: str | None = None

    def __str__(self) -> str:
        return one_line(f"{self.type}: {self.text}")

    def as_item(self) -> tuple[str, Node]:
        """A section and the start of an item for it: a Try that cites this, or else a Problem."""
        if self.kind is None:
            return "problem", replace(blank_item("problem"), above=(f"# {self}",))
        item, fields = blank_item("tryNext"), ITEM_FIELDS["tryNext"]
        for name, value in (("kind", self.kind), ("reference", self.reference), ("status", "new")):
            item = item.set(fields[name].path, value)
        return "tryNext", item


def week_events(
    workspace: Workspace, facts: Facts, week: Week, claimed: set[str]
) -> list[WeekEvent]:
    """The week's events, less the work in `claimed`. The facts must hold a survey."""
    return [
        *_built_events(facts, claimed),
        *_broken_events(workspace, facts, week),
        *_run_events(workspace, facts, week),
        *_routine_events(workspace, facts, week),
    ]


def _built_events(facts: Facts, claimed: set[str]) -> Iterator[WeekEvent]:
    for found in unclaimed_work(facts, claimed):
        text = f"{found.kind} {found.reference}"
        yield WeekEvent("built", text, found.kind, found.reference)


def _broken_events(workspace: Workspace, facts: Facts, week: Week) -> Iterator[WeekEvent]:
    tree = work_tree(workspace.root, facts)
    for incident in with_recent_incidents(tree, facts, week, _WEEKS_SEARCHED).receipts.incidents:
        if incident.needs_answer:
            type_ = "vanished" if incident.worst.state == "gone" else "broken"
            yield WeekEvent(type_, incident.summary)


def _run_events(workspace: Workspace, facts: Facts, week: Week) -> Iterator[WeekEvent]:
    try:
        runs, gaps = week_of_runs(workspace, facts.policy, week)
    except RetroError as error:
        yield WeekEvent("gap", f"the protocol cannot be read: {error}")
        return
    exceptions = exceptions_of(runs)
    for found in exceptions.overrides:
        broken = ", ".join(found.rules)
        doubt = found.doubt and f" ({found.doubt})"
        yield WeekEvent("override", f"{found.command} broke {broken}: {found.reason}{doubt}")
    for found in exceptions.unchecked:
        yield WeekEvent("unchecked", f"{found.command}: {found.reason}")
    for run in runs:
        if run.has_failed or run.state == "lost":
            ending = f"exit {run.exit_code}" if run.end else "no end was recorded"
            yield WeekEvent(
                "failed-run" if run.end else "lost-run",
                f"{run.committed_line} ({run.start.when}, {ending})",
            )
    for gap in gaps:
        is_listed = gap.kind in ("overridden", "lost")
        if not is_listed and gap.is_news(since=week.start(facts.policy.zone)):
            yield WeekEvent("gap", f"{GAPS[gap.kind]}: {gap.subject}")


def _routine_events(workspace: Workspace, facts: Facts, week: Week) -> Iterator[WeekEvent]:
    if any(item.is_running for item in facts.board.items.values()):
        for trouble in routines_in_trouble(workspace, facts):
            detail = trouble.without_output().detail
            yield WeekEvent("routine", f"{trouble.name} is {trouble.health}: {detail}")
    for event in facts.board.events:
        is_eviction = event.by == "routine" and event.status == "retired"
        if is_eviction and event.recorded_at and facts.policy.week_at(event.recorded_at) == week:
            yield WeekEvent("evicted", f"the trial {event.name}: {event.text}")
    for item in facts.board.items.values():
        if (waiting := item.days_waiting(facts.now)) is not None:
            days = counted(waiting, "day")
            yield WeekEvent("waiting", f"{item.name} has waited {days} for adoption")


# What a week's row keeps of its runs and routines.


def week_activity(workspace: Workspace, facts: Facts, week: Week) -> WeekActivity | None:
    """What a row keeps of the week's runs and routines, or None if nothing was seen."""
    runs = RunHistory(workspace).in_week(week, facts.policy)
    written = {path for run in runs for path in run.results}
    watched = set(watched_days(workspace, facts.policy.zone, week))
    activity = exceptions_of(runs)
    # A rewrite may be recorded on another machine, or when the journal has forgotten the week.
    for earlier in filter(None, (row.body.activity for row in facts.weeks.standing(week))):
        watched.update(earlier.watched_days)
        known = {(found.command, found.reason) for found in activity.unchecked}
        lost = [found for found in earlier.unchecked if (found.command, found.reason) not in known]
        activity = activity.with_changes(unchecked=[*lost, *activity.unchecked][:_MOST_ENTRIES])
    activity = activity.with_changes(
        watched=sorted(map(str, watched)),
        use=use_in_week(workspace, facts, week),
        wins=list(_routine_wins(facts, week))[:_MOST_ENTRIES],
        notes=result_notes(workspace, written)[:_MOST_ENTRIES],
    )
    return None if activity == WeekActivity() else activity


def exceptions_of(runs: Sequence[Run]) -> WeekActivity:
    refused = [run for run in runs if run.state == "refused"]
    admitted = [run for run in runs if run.state != "refused"]
    return WeekActivity(
        runs=sum(run.state != "allowed" for run in runs),
        overrides=_group_repeats((run, run.start.violations) for run in admitted),
        refusals=_group_repeats((run, run.start.violations) for run in refused),
        unchecked=_group_repeats((run, run.start.unchecked) for run in admitted),
    )


def _group_repeats(found: Iterable[tuple[Run, list[BrokenRule]]]) -> list[RunException]:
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
        unseen = group.unseen + (run.state == "allowed")
        group = group.with_changes(count=group.count + 1, unseen=unseen, results=results)
        groups[command, reason] = group
    return list(groups.values())[:_MOST_ENTRIES]


def _routine_wins(facts: Facts, week: Week) -> Iterator[RoutineWin]:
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
