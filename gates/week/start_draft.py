"""Starting a week's draft, with the week's events listed at its end."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...documents.yaml_reader import read_document
from ...documents.yaml_writer import dump_yaml
from ...host.files import create_file, replace_file
from ...ledgers.drafts.draft_file import draft_bytes
from ...ledgers.facts import Facts
from ...ledgers.new_workspace import write_schemas
from ...ledgers.workspace import Workspace
from ...models.draft import Draft
from ...models.json_values import Json
from ...models.measured import NamedFigure
from ...models.promises import Judgement
from ...models.receipts import Receipts
from ...models.text import one_line
from ...models.week import Week
from .look_up import survey
from .measuring import measure_week, named_figures
from .skeleton import following_policy, starting_document
from .week_events import WeekEvent, week_events
from .week_figures import WeekFigures

_MOST_NOTED = 100


class StartedDraft(NamedTuple):
    week: Week
    path: Path
    is_created: bool
    facts: Facts
    events: list[WeekEvent]
    figures: list[NamedFigure]
    judgements: list[Judgement]  # of what earlier Try items promised
    follows_policy: bool  # it was there and untouched, and was brought up to the policy

    def to_json(self) -> Json:
        previous = self.facts.weeks.before(self.week)
        media = previous.body.media if previous else {}
        prior_tries = {name: previous.try_texts(name) for name in media if previous}
        return {
            "week": str(self.week),
            "path": str(self.path),
            "created": self.is_created,
            "recorded": self.facts.weeks.winner(self.week) is not None,
            "previousWeek": previous and str(previous.week),
            "priorTries": prior_tries,
            "facts": [event._asdict() for event in self.events],
            "figures": [named.to_json() for named in self.figures],
            "judged": [judgement.to_json() for judgement in self.judgements],
        }


def start_draft(workspace: Workspace, facts: Facts, week: Week) -> StartedDraft:
    """Write the week's draft unless it has one. Its facts stand at the end, as comments."""
    path, start = workspace.draft(week), starting_document(week, facts)
    surveyed, claimed = survey(workspace, facts, week)
    offered = week_events(workspace, surveyed, week, claimed)
    measured = measure_week(workspace, facts, week, Draft(), survey=True)
    figures = named_figures(measured, week)
    with_data = replace(facts, receipts=Receipts(week, {}, measured=measured))
    judgements = WeekFigures(Draft(), week, with_data).judgements
    notes = (
        *_notes("What happened this week. None of it counts until you write it above.", offered),
        *_notes("The week's figures. Cite one on an item as `measure: NAME`.", figures),
        *_notes("What earlier Try items promised, and what the data says.", judgements),
    )
    write_schemas(workspace)
    is_created = create_file(path, dump_yaml(replace(start, below=notes)))
    follows = not is_created and _follow_policy(workspace, facts, week)
    return StartedDraft(week, path, is_created, facts, offered, figures, judgements, follows)


def _notes(title: str, entries: Sequence[object]) -> list[str]:
    lines = [f"#   {one_line(str(entry))}" for entry in entries[:_MOST_NOTED]]
    return ["", f"# {title}", *lines] if lines else []


def _follow_policy(workspace: Workspace, facts: Facts, week: Week) -> bool:
    """Rewrite an untouched draft that the policy has left behind, and say whether it was one."""
    path = workspace.draft(week)
    data = draft_bytes(path)
    document = read_document(workspace.name_of(path), data or b"")
    if document.root is None or document.faults:
        return False
    if (root := following_policy(document.root, week, facts)) is document.root:
        return False
    return replace_file(path, dump_yaml(root).encode(), lambda: draft_bytes(path) == data)
