"""Starting a week's draft.

The week's facts are listed each time, and never written into the draft, where they would go stale.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..documents.yaml_reader import read_document
from ..documents.yaml_writer import dump_yaml
from ..host.files import create_file, replace_file
from ..ledgers.draft_file import draft_bytes, verified_bytes
from ..ledgers.facts import Facts
from ..ledgers.new_workspace import write_schemas
from ..ledgers.workspace import Workspace
from ..measures.measuring import measure_week, named_figures
from ..measures.week_figures import WeekFigures
from ..models.draft import Draft
from ..models.json_values import Json
from ..models.lines import Line, line_of
from ..models.measured import Judgement, NamedFigure, without_twins
from ..models.text import one_line
from ..models.week import Week
from .answers import operators_words
from .events import WeekEvent, week_events
from .look_up import survey
from .problems import ReturningProblem, returning_problems
from .skeleton import following_policy, following_previous_week, starting_document

_ONE_GRADE = (
    "Mend what vanished or broke, or answer each line with one grade under priorTryReview: "
    "{incident: ITS FIRST WORD, verdict: dropped, note: WHY}"
)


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

    def lines(self, workspace: Workspace) -> Iterator[Line]:
        week, weeks = self.week, self.facts.weeks
        state = f"{week} already has a draft, left as it is"
        if self.is_created:
            row = weeks.winner(week)
            state = f"Started {week} from row {row.short_id}" if row else f"Started {week}"
        elif self.is_updated:
            state = f"{week}'s draft now follows the policy and the latest recorded week"
        yield line_of(f"{state}: {workspace.name_of(self.path)}")
        if self.is_created and (previous := weeks.before(week)):
            yield line_of(f"It lists the Try items of {previous.week} for grading.")
        for title, entries in self.lists.items():
            yield line_of(f"{title}:", "strong")
            yield from (line_of(f"  {one_line(str(entry))}") for entry in entries)
        if any(event.type in ("vanished", "broken") for event in self.events):
            yield line_of(_ONE_GRADE)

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
    with_data = facts.with_measured(week, measured)
    return StartedDraft(
        week,
        path,
        is_created,
        is_updated,
        facts,
        operator=operators_words(workspace, facts),
        events=week_events(workspace, surveyed, week, claimed),
        figures=named_figures(measured, week),
        judgements=without_twins(WeekFigures(Draft(), week, with_data).judgements),
        returning=returning_problems(facts.weeks, week),
    )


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
