"""Where the running week stands, on one short page. An agent is given it at every start."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from ..host.file_history import commit_at, paths_that_lost_lines
from ..host.git import Git, GitError
from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..ledgers.workspace import Workspace
from ..leverage.statuses import RoutineHealth, routines_in_trouble
from ..measures.measuring import check_promises, check_quotas
from ..mechanisms.audit.audit import WEEKS_CHECKED, Audit, with_recent_incidents
from ..mechanisms.receipts import work_tree
from ..models.evidence import Incident, MechanismState, not_run_by_cause
from ..models.json_values import Json
from ..models.measured import Judgement, QuotaProgress, without_twins
from ..models.text import counted, one_line, quoted
from ..models.week import Week
from ..protocol.watching import watched_days, watching_in_words
from .answers import operators_words
from .instructions import Instruction, open_instructions
from .look_up import survey, unclaimed_work
from .problems import ReturningProblem, returning_problems

MOST_CHARACTERS = 1900
_TRIES_FOR_A_PAGE = 40  # about twice as many as fit
_FULL = "retro status --full"
_BROKEN = "Broken. Mend each, or grade it by its `incident`"
_IN_FORCE = "Try items in force, the latest first"


class StatusSection(NamedTuple):
    title: str
    entries: Sequence[str]
    command: str = _FULL  # that lists what the page leaves out
    is_filler: bool = False  # beyond its first entry, it gets only the room that is left
    is_whole: bool = True  # false if there may be more entries, which were not looked for

    def lines(self, shown: int) -> Iterator[str]:
        if self.entries or not self.is_whole:
            yield f"{self.title}:"
        yield from (f"  {entry}" for entry in self.entries[:shown])
        if not self.is_whole:
            yield f"  For all of them: `{self.command}`"
        elif len(self.entries) > shown:
            yield f"  {len(self.entries) - shown} more: `{self.command}`"


class BuiltWork(NamedTuple):
    """The week's pieces of work, each of which can back one new Try."""

    cited: int | None  # None: git cannot show the week
    free: int
    floors: dict[str, int]  # of new Try items, by medium

    def __str__(self) -> str:
        needed = f"the floors ask for {counted(sum(self.floors.values()), 'new Try item')}"
        if self.cited is None:
            return f"Built so far: unknown without git; {needed}."
        built = counted(self.cited + self.free, "piece")
        if self.cited:
            return f"Built so far: {built} of work, {self.cited} cited already; {needed}."
        return f"Built so far: {built} of work; {needed}."


@dataclass(frozen=True)
class Status:
    week: Week
    today: date
    operator: list[str]
    instructions: list[Instruction]  # those that are open, which `operator` says in words
    due: dict[Week, str]  # each week that waits to be recorded, with the next step
    incidents: list[Incident]  # those that need an answer
    stopped: list[MechanismState]  # the cases that once ran, and that the last audit could not run
    routines: list[RoutineHealth]  # those in trouble
    expectations: list[Judgement]
    quotas: list[QuotaProgress]
    returning: list[ReturningProblem]
    built: BuiltWork
    tries: list[tuple[str, str]]  # those in force, each with its medium
    has_all_tries: bool
    watched: list[date]
    has_hook: bool  # some agent's settings name it

    @property
    def days_left(self) -> int:
        """The days left in the week, counting today."""
        return 7 - self.today.weekday()

    @property
    def text(self) -> str:
        """The page, cut to its limit. The sections take turns, so that none is crowded out."""
        sections = self._sections
        shown = [0] * len(sections)
        turns = (
            (section.is_filler and index > 0, index, number)
            for number, section in enumerate(sections)
            for index in range(len(section.entries))
        )
        for _, index, number in sorted(turns):
            if shown[number] == index:
                more = [*shown[:number], index + 1, *shown[number + 1 :]]
                if len(self._page(more)) <= MOST_CHARACTERS:
                    shown = more
        return self._page(shown)

    @property
    def full_text(self) -> str:
        return self._page([len(section.entries) for section in self._sections])

    def _page(self, shown: list[int]) -> str:
        left = counted(self.days_left, "day")
        lines = [f"{self.week} ({self.week.days}): {left} left, counting today ({self.today:%a})."]
        for section, count in zip(self._sections, shown, strict=True):
            lines += section.lines(count)
        lines.append(str(self.built))
        if self.built.free:
            lines[-1] += " `retro refs --new --week this` lists what is free."
        lines.append(self._watching)
        return "\n".join(lines)

    @property
    def _watching(self) -> str:
        words = watching_in_words(self.watched, self.week, self.today)
        if self.watched:
            return words
        if self.has_hook:
            return "The agent's hook is installed, and has watched on no day yet this week."
        return f"{words} `retro init --agent NAME` sets it up."

    @cached_property
    def _sections(self) -> list[StatusSection]:
        """The page's sections, the most urgent first."""
        tries = [f"{medium} {quoted(text, 120)}" for medium, text in self.tries]
        routines = [one_line(f"{one.name} is {one.health}: {one.detail}") for one in self.routines]
        return [
            StatusSection("The operator", list(map(one_line, self.operator))),
            StatusSection("Due", [f"{week} {step}" for week, step in self.due.items()]),
            StatusSection(_BROKEN, [incident.summary for incident in self.incidents]),
            StatusSection("Not run when last audited", list(_not_run_lines(self.stopped))),
            StatusSection("Routines in trouble", routines, "retro leverage list"),
            StatusSection("Expected this week", list(map(_expectation_line, self.expectations))),
            StatusSection("Quotas", list(map(_quota_line, self.quotas)), "retro quota check"),
            StatusSection("Problems that return", list(map(str, self.returning))),
            StatusSection(_IN_FORCE, tries, is_filler=True, is_whole=self.has_all_tries),
        ]

    def to_json(self) -> Json:
        return {
            "week": str(self.week),
            "daysLeft": self.days_left,
            "operator": self.operator,
            "open": [row.data for row in self.instructions],
            "due": list(map(str, self.due)),
            "broken": [found.to_json() for one in self.incidents for found in one.alarms],
            "incidents": [incident.to_json() for incident in self.incidents],
            "notRun": [found.to_json() for found in self.stopped],
            "routines": [
                {"name": one.name, "health": one.health, "healthDetail": one.detail}
                for one in self.routines
            ],
            "expectations": [judgement.to_json() for judgement in self.expectations],
            "quotas": [quota.to_json() for quota in self.quotas],
            "returning": [problem.to_json() for problem in self.returning],
            "built": self.built._asdict(),
            "tries": [{"medium": medium, "text": text} for medium, text in self.tries],
            "watchedDays": list(map(str, self.watched)),
        }


def _not_run_lines(stopped: Sequence[MechanismState]) -> Iterator[str]:
    for cause, references in not_run_by_cause(stopped).items():
        cases = references[0] if len(references) == 1 else counted(len(references), "test")
        yield one_line(f"{cases}: {cause}")


def _expectation_line(judgement: Judgement) -> str:
    return f"{judgement.summary}: {quoted(judgement.promise.text)}{_why_unknown(judgement)}"


def _quota_line(quota: QuotaProgress) -> str:
    name = f"{quota.medium} {quoted(quota.name, 80)}".strip()
    return f"{quota.amount}: {name}{_why_unknown(quota)}"


def _why_unknown(found: Judgement | QuotaProgress) -> str:
    is_unknown = found.value is None and found.detail
    return f" ({quoted(found.detail, 100)[1:-1]})" if is_unknown else ""


def week_status(
    workspace: Workspace, facts: Facts, is_whole: bool = False, has_hook: bool = False
) -> Status:
    """The running week's status. It needs no draft, runs no test and writes no row.

    Unless it is to be whole, it reads only the weeks that the short page needs.
    """
    week, tree = facts.policy.week_at(facts.now), work_tree(workspace.root, facts)
    winners = facts.weeks.winners()
    listed = winners if is_whole else _rows_for_a_page(winners)
    # DuckDB counts in a process of its own, while this one reads the code.
    with ThreadPoolExecutor(2) as pool:
        promises = pool.submit(check_promises, workspace, facts, week)
        quotas = pool.submit(check_quotas, workspace, facts, week)
        built = _count_built_work(workspace, facts, week)
        weeks_back = None if is_whole else _weeks_to_search(workspace, facts)
        audited = with_recent_incidents(tree, facts, week + 1, weeks_back).receipts
        tries = _tries_in_force(Audit(workspace.root, facts, listed, tree))
    expectations = [
        judgement for judgement in without_twins(promises.result()) if not judgement.promise.quota
    ]
    return Status(
        week,
        facts.local_now.date(),
        operator=operators_words(workspace, facts),
        instructions=open_instructions(facts),
        due=_due_weeks(workspace, facts, week),
        incidents=[incident for incident in audited.incidents if incident.needs_answer],
        stopped=list(audited.stopped),
        routines=[one.without_output() for one in routines_in_trouble(workspace, facts)],
        expectations=sorted(expectations, key=_is_met_so_far),
        quotas=sorted(quotas.result(), key=lambda quota: quota.state == "met"),
        returning=returning_problems(facts.weeks, week),
        built=built,
        tries=tries,
        has_all_tries=len(listed) == len(winners),
        watched=watched_days(workspace, facts.policy.zone, week),
        has_hook=has_hook,
    )


def _rows_for_a_page(winners: list[WeekRow]) -> list[WeekRow]:
    """The latest rows, as many as it takes to fill the page with their Try items."""
    tries = 0
    for count, row in enumerate(reversed(winners), 1):
        tries += sum(len(medium.try_next) for medium in row.body.media.values())
        if tries >= _TRIES_FOR_A_PAGE:
            return winners[-count:]
    return winners


def _weeks_to_search(workspace: Workspace, facts: Facts) -> int | None:
    """How many weeks back a mechanism may have broken since the last record. None means all.

    That record audited every week. So an old week matters only if it names a file that has lost
    a line since.
    """
    winners = facts.weeks.winners()
    if len(winners) <= WEEKS_CHECKED:
        return None
    last, git = max(winners, key=lambda row: row.seconds), Git(workspace.root)
    if not (last.audit.commit or last.audit.ran):  # imported, or from before there were audits
        return None
    try:
        paths = paths_that_lost_lines(git, last.audit.commit or commit_at(git, int(last.seconds)))
    except GitError:
        return None
    for index, row in enumerate(winners[:-WEEKS_CHECKED]):
        if any(path in row.line for path in paths):
            return len(winners) - index
    return WEEKS_CHECKED


def _is_met_so_far(judgement: Judgement) -> bool:
    return judgement.value is not None and judgement.promise.expect.is_met_by(judgement.value)


def _due_weeks(workspace: Workspace, facts: Facts, running: Week) -> dict[Week, str]:
    due: dict[Week, str] = {}
    for week in workspace.drafted_weeks():
        if week < running:
            draft = "rewrite" if facts.weeks.winner(week) else "draft"
            due[week] = f"has a {draft} that is not recorded: `retro check {week}`."
    last = running - 1
    has_earlier_week = any(week < last for week in facts.weeks)
    was_set_up = has_earlier_week or facts.created_at < last.end(facts.policy.zone)
    if was_set_up and not facts.weeks.winner(last):
        due.setdefault(last, f"is not written: `retro draft {last}`.")
    grace_end = facts.policy.grace_end(last).astimezone(facts.policy.zone)
    if last in due and not facts.weeks.winner(last) and facts.now < grace_end:
        due[last] += f" Work counts for it through {grace_end - timedelta(seconds=1):%a}."
    return due


def _count_built_work(workspace: Workspace, facts: Facts, week: Week) -> BuiltWork:
    surveyed, claimed = survey(workspace, facts, week)
    free = {
        piece for match in unclaimed_work(surveyed, claimed) for piece in match.pieces
    } - claimed
    requirements = facts.requirements(week)
    floors = {name: requirements.floor("newTry", name).min for name in requirements.labels}
    has_history = bool(surveyed.receipts.end_commits)
    return BuiltWork(len(claimed) if has_history else None, len(free), floors)


def _tries_in_force(audit: Audit) -> list[tuple[str, str]]:
    """The latest week comes first. Its media take turns, so that a short page has each."""
    standing = [entry for entry in audit.entries() if entry.is_in_force and not entry.is_lost]
    standing.sort(key=lambda entry: entry.path.index or 0)
    standing.sort(key=lambda entry: entry.week, reverse=True)
    return list(dict.fromkeys((entry.path.medium, entry.recorded.text) for entry in standing))
