"""How often each mechanism was seen to run, and to stop something.

The journal knows the last months on this machine, and each week's row what its journal knew.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from ...ledgers.facts import Facts
from ...ledgers.secrets import TOKEN_SHAPES
from ...ledgers.workspace import FOLDER, Workspace
from ...ledgers.writer import Writer
from ...models.activity import JournalEntry, Use
from ...models.json_values import Json
from ...models.measured import QuotaProgress
from ...models.text import comparable
from ...models.week import Week
from ...protocol.watching import journal_entries, watched_days, write_entry
from ..existence import finder_for
from ..existence.protocol_rules import ProtocolRules
from ..existence.shell_texts import CiJobs, GitHooks
from ..kinds import split_reference
from ..reading.project_tree import ProjectTree
from .in_force import RecordedTry, WeekSummary

IDLE_WEEKS = 4
_PROTOCOL = f"{FOLDER}/protocol"  # whatever its file's suffix
_MOST_NAMES = 3000  # keeps a row far below the size that the ledger takes


class MechanismUse(NamedTuple):
    """What was seen of a mechanism since its Try was recorded. Each count is a lower bound."""

    runs: int
    stops: int
    last_run: str
    idle_weeks: int  # in which something watched, if it never ran and was to go on running

    @property
    def is_idle(self) -> bool:
        return self.idle_weeks >= IDLE_WEEKS

    def to_json(self) -> Json:
        return {"runs": self.runs, "stops": self.stops, "lastRun": self.last_run or None}


def note_quota_check(writer: Writer, week: Week, quotas: Sequence[QuotaProgress]) -> None:
    short = [_quota_name(str(week), quota.name) for quota in quotas if quota.state == "short"]
    if quotas:
        entry = JournalEntry(at=writer.now(), by="check", ran=[str(week)], failed=short)
        write_entry(writer.workspace, entry)


def _quota_name(week: str, name: str) -> str:
    return f"{week}::{comparable(name)}"


def use_in_week(workspace: Workspace, facts: Facts, week: Week) -> dict[str, Use]:
    """What the week's row keeps. A rewrite may be made where the journal knows less."""
    zone = facts.policy.zone
    seen = _tally(journal_entries(workspace, week.start(zone), week.end(zone)), facts)
    for activity in filter(None, (row.body.activity for row in facts.weeks.standing(week))):
        for name, use in activity.use.items():
            seen[name] = _larger(use, seen.get(name, Use()))
    most_telling = sorted(seen, key=lambda name: (-seen[name].stops, name))
    # A case's title may well hold a sample token, which no ledger takes.
    return {TOKEN_SHAPES.without_tokens(name): seen[name] for name in most_telling[:_MOST_NAMES]}


def stops_in(seen: Mapping[str, Use]) -> Counter[str]:
    """The stops of each mechanism but the protocol, whose refusals are told with the runs."""
    stops = {name: use.stops for name, use in seen.items() if split_reference(name)[0] != _PROTOCOL}
    return +Counter(stops)


def _tally(entries: Iterable[JournalEntry], facts: Facts) -> dict[str, Use]:
    """Count the runs and stops of each name. The entries come oldest first."""
    runs, stops = Counter[str](), Counter[str]()
    last_runs: dict[str, str] = {}
    for entry in entries:
        ran = (*entry.ran, *_rule_names(entry.rules))
        runs.update(ran)
        stops.update((*entry.failed, *_rule_names(entry.refused_by)))
        at = entry.at.astimezone(facts.policy.zone).isoformat(timespec="seconds")
        last_runs |= dict.fromkeys(ran, at)
    return {
        name: Use(runs=runs[name], stops=stops[name], last_run=last_runs.get(name, ""))
        for name in stops | runs
    }


def _rule_names(ids: Collection[str]) -> list[str]:
    """A Try may cite one rule, or the whole protocol."""
    return [_PROTOCOL, *(f"{_PROTOCOL}::{id}" for id in ids)] if ids else []


def _larger(one: Use, other: Use) -> Use:
    """Two accounts of one week overlap, so they are not added up."""
    return Use(
        runs=max(one.runs, other.runs),
        stops=max(one.stops, other.stops),
        last_run=max(one.last_run, other.last_run),
    )


class MechanismUses:
    def __init__(self, tree: ProjectTree, facts: Facts, weeks: Sequence[WeekSummary]) -> None:
        self._tree, self._facts = tree, facts
        self._workspace = Workspace(tree.root)
        self._recorded = {summary.week: summary.activity for summary in weeks if summary.activity}
        self._first_weeks: dict[_Since, dict[str, Use]] = {}

    def of(self, recorded: RecordedTry, today: str) -> MechanismUse | None:
        """The use of a Try's mechanism, now named `today`. It is None if nothing was watching."""
        if recorded.claim.is_prose or recorded.kind is None:
            return None
        since = self._since(recorded)
        run_names, stop_names = self._names_of(recorded, today or recorded.reference)
        running = [use for name in run_names for use in self._uses_of(name, since)]
        runs = sum(use.runs for use in running)
        stops = sum(use.stops for name in stop_names for use in self._uses_of(name, since))
        if runs or stops:
            last_run = max((use.last_run for use in running), default="")
            return MechanismUse(max(runs, stops), stops, last_run, 0)
        watched = len(self._watched_weeks) - bisect(self._watched_weeks, recorded.week)
        sort = finder_for(recorded.kind, recorded.reference, self._tree)
        if not watched or isinstance(sort, CiJobs | GitHooks):  # which run out of its sight
            return None
        # A quota ends with its week, and the hook does not look out for a program's new name.
        can_idle = recorded.kind != "quota" and (
            recorded.kind != "cli" or today == recorded.reference
        )
        return MechanismUse(0, 0, "", watched if can_idle else 0)

    def _names_of(self, recorded: RecordedTry, today: str) -> tuple[set[str], set[str]]:
        """The names under which the mechanism's runs are counted, and those for its stops."""
        names = {recorded.reference, today}
        if recorded.kind == "quota":
            promised = (made for made in recorded.row.promises if made.try_key == recorded.key)
            return {recorded.claim.reference}, {
                _quota_name(made.quota_week, made.quota) for made in promised
            }
        if ProtocolRules().takes(recorded.reference, self._tree):
            ids = (split_reference(name)[1] for name in names)
            names = {f"{_PROTOCOL}::{id}".removesuffix("::") for id in ids}
        elif recorded.kind == "commit-gate" and recorded.claim.test:
            return {split_reference(name)[0] for name in names}, {recorded.claim.test}
        return names, names

    def _since(self, recorded: RecordedTry) -> "_Since":
        first_row = self._facts.weeks.rows(recorded.week)[0]
        zone = self._facts.policy.zone
        moment = first_row.recorded_at or recorded.week.end(zone)
        return _Since(recorded.week, moment, self._facts.policy.week_at(moment))

    def _uses_of(self, name: str, since: "_Since") -> list[Use]:
        """The name's use in each week, from the moment at which the Try was recorded."""
        uses = [use for week, use in self._weekly.get(name, {}).items() if week > since.in_week]
        if since not in self._first_weeks:
            self._first_weeks[since] = self._rest_of_week(since)
        return [*uses, self._first_weeks[since].get(name, Use())]

    def _rest_of_week(self, since: "_Since") -> dict[str, Use]:
        if entries := self._journal.get(since.in_week):
            return _tally((entry for entry in entries if entry.at >= since.moment), self._facts)
        activity = self._recorded.get(since.in_week)
        return activity.use if activity and since.in_week > since.week else {}

    @cached_property
    def _journal(self) -> dict[Week, list[JournalEntry]]:
        by_week: dict[Week, list[JournalEntry]] = {}
        for entry in journal_entries(self._workspace):
            by_week.setdefault(self._facts.policy.week_at(entry.at), []).append(entry)
        return by_week

    @cached_property
    def _weekly(self) -> dict[str, dict[Week, Use]]:
        by_name: dict[str, dict[Week, Use]] = {}
        for week, activity in self._recorded.items():
            for name, use in activity.use.items():
                by_name.setdefault(name, {})[week] = use
        for week, entries in self._journal.items():
            for name, use in _tally(entries, self._facts).items():
                weekly = by_name.setdefault(name, {})
                weekly[week] = _larger(use, weekly.get(week, Use()))
        return by_name

    @cached_property
    def _watched_weeks(self) -> list[Week]:
        local = watched_days(self._workspace, self._facts.policy.zone)
        recorded = (week for week, activity in self._recorded.items() if activity.watched)
        return sorted({*recorded, *map(Week.containing, local)})


class _Since(NamedTuple):
    week: Week  # of a Try
    moment: datetime  # at which it was first recorded
    in_week: Week  # that holds that moment
