"""Which week is due, reading its draft, and starting one with a list of the week's facts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..documents.tree import Document
from ..documents.yaml_reader import read_document
from ..documents.yaml_writer import dump_yaml
from ..host.files import create_file, replace_file
from ..ledgers.draft_file import draft_bytes, read_draft, verified_bytes
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.new_workspace import write_schemas
from ..ledgers.workspace import Workspace
from ..measures.measuring import measure_week, named_figures
from ..measures.week_figures import WeekFigures
from ..models.draft import Draft
from ..models.errors import RetroError
from ..models.findings import Finding
from ..models.json_values import Json
from ..models.measured import Judgement, NamedFigure
from ..models.receipts import Receipts
from ..models.week import Week
from .answers import comments_to_answer, recent_answers
from .events import WeekEvent, week_events
from .look_up import survey
from .problems import ReturningProblem, returning_problems
from .skeleton import following_policy, following_previous_week, starting_document


def due_week(workspace: Workspace, facts: Facts) -> Week:
    """The week to review when none is named."""
    this_week = facts.policy.week_at(facts.now)
    if ended := [week for week in workspace.drafted_weeks() if week < this_week]:
        return ended[0]
    if not any(facts.weeks) and workspace.draft(this_week).exists():
        return this_week  # the first week is the one that was begun
    row = facts.weeks.winner(this_week - 1)
    if row is None or (row.recorded_at and row.recorded_at < this_week.start(facts.policy.zone)):
        return this_week - 1
    return this_week


def first_week(facts: Facts) -> Week:
    """For a newcomer: the earliest week for which a test that is written today can count."""
    this_week = facts.policy.week_at(facts.now)
    return this_week - 1 if facts.now < facts.policy.grace_end(this_week - 1) else this_week


def why_nothing_is_due(workspace: Workspace, facts: Facts) -> str | None:
    """A week that is recorded, not begun on or still going on is no fault of the repository."""
    week = due_week(workspace, facts)
    if not workspace.draft(week).exists():
        return f"{week} has no draft"
    return f"{week} has not ended" if facts.now < week.end(facts.policy.zone) else None


def document_at(workspace: Workspace, facts: Facts, path: Path, week: Week | None) -> Document:
    """The draft in a file. `week` is the one whose own draft that is, if any."""
    if document := read_draft(workspace, path):
        return document
    name = workspace.name_of(path)
    if week is None:
        raise RetroError(f"{name}: no such file. DRAFT is a week such as 2026-W31, a file, or -.")
    # Another process may have recorded it, and moved it aside, since the facts were gathered.
    if row := gather_facts(workspace, facts.now).weeks.winner(week):
        message = f"{week} is already recorded ({row.when}) and has no draft"
        fix = f"To rewrite it, run `retro draft {week}` and edit the file."
        duplicate = Finding("week.duplicate", (), message, fix, file=name, line=1, column=1)
        return Document(name, None, (duplicate,))
    raise RetroError(f"{week} has no draft. Start one with `retro draft {week}`.", str(week))


# Starting a week's draft. Its facts are listed each time and never written into it, where they
# would go stale.


class StartedDraft(NamedTuple):
    week: Week
    path: Path
    is_created: bool
    is_updated: bool  # it was there, and was behind the policy or the previous week
    facts: Facts
    operator: list[str]
    events: list[WeekEvent]
    figures: list[NamedFigure]
    judgements: list[Judgement]  # of what earlier Try items promised
    returning: list[ReturningProblem]

    @property
    def lists(self) -> dict[str, Sequence[object]]:
        """What the writer should know, by title. Each entry reads as one sentence."""
        lists = {
            "The operator": self.operator,
            "What happened. None of it counts until you write it": self.events,
            "The week's figures. Cite one on an item as `measure: NAME`": self.figures,
            "What earlier Try items promised, and what the data says": self.judgements,
            "Problems that return. If one still holds, name it in `repeats`": self.returning,
        }
        return {title: entries for title, entries in lists.items() if entries}

    def to_json(self) -> Json:
        previous = self.facts.weeks.before(self.week)
        prior_tries: dict[str, list[str]] = {}
        if previous:
            prior_tries = {name: previous.try_texts(name) for name in previous.body.media}
        return {
            "week": str(self.week),
            "path": str(self.path),
            "created": self.is_created,
            "recorded": self.facts.weeks.winner(self.week) is not None,
            "previousWeek": previous and str(previous.week),
            "priorTries": prior_tries,
            "operator": self.operator,
            "facts": [event._asdict() for event in self.events],
            "figures": [named.to_json() for named in self.figures],
            "judged": [judgement.to_json() for judgement in self.judgements],
            "returning": [problem.to_json() for problem in self.returning],
        }


def start_draft(workspace: Workspace, facts: Facts, week: Week) -> StartedDraft:
    """Write the week's draft unless it has one."""
    path = workspace.draft(week)
    write_schemas(workspace)
    is_created = create_file(path, dump_yaml(starting_document(week, facts)))
    is_updated = not is_created and _bring_up_to_date(workspace, facts, week)
    surveyed, claimed = survey(workspace, facts, week)
    measured = measure_week(workspace, facts, week, Draft(), survey=True)
    with_data = replace(facts, receipts=Receipts(week, {}, measured=measured))
    return StartedDraft(
        week,
        path,
        is_created,
        is_updated,
        facts,
        operator=operators_words(workspace, facts),
        events=week_events(workspace, surveyed, week, claimed),
        figures=named_figures(measured, week),
        judgements=WeekFigures(Draft(), week, with_data).judgements,
        returning=returning_problems(facts.weeks, week),
    )


def operators_words(workspace: Workspace, facts: Facts) -> list[str]:
    """What waits for a reply, and then the answers and notes, the latest first."""
    return [*comments_to_answer(workspace, facts), *reversed(recent_answers(facts))]


def _bring_up_to_date(workspace: Workspace, facts: Facts, week: Week) -> bool:
    """Renew what the skeleton put into a draft, and say whether any of it was out of date."""
    path = workspace.draft(week)
    data = draft_bytes(path)
    document = read_document(workspace.name_of(path), data or b"")
    if document.root is None or document.faults:
        return False
    root = following_policy(document.root, week, facts)
    root = following_previous_week(root, week, facts)
    if root is document.root:
        return False
    edited, _ = verified_bytes(document.name, root)
    with workspace.locked():
        return replace_file(path, edited, lambda: draft_bytes(path) == data)
