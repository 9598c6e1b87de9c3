"""Starting a week's draft, with the week's events listed at its end."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...documents.yaml_writer import dump_yaml
from ...host.files import create_file
from ...ledgers.facts import Facts
from ...ledgers.new_workspace import write_schemas
from ...ledgers.workspace import Workspace
from ...models.json_values import Json
from ...models.week import Week
from .look_up import survey
from .skeleton import starting_document
from .week_events import WeekEvent, week_events

_MOST_NOTED = 100


class StartedDraft(Struct, frozen=True):
    week: Week
    path: Path
    is_created: bool
    facts: Facts
    events: list[WeekEvent]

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
            "facts": msgspec.to_builtins(self.events),
        }


def start_draft(workspace: Workspace, facts: Facts, week: Week) -> StartedDraft:
    """Write the week's draft unless it has one. Its facts stand at the end, as comments."""
    path, start = workspace.draft(week), starting_document(week, facts)
    surveyed, claimed = survey(workspace, facts, week)
    offered = week_events(workspace, surveyed, week, claimed)
    notes = ("", "# What happened this week. None of it counts until you write it above.")
    notes += tuple(f"#   {event}" for event in offered[:_MOST_NOTED])
    write_schemas(workspace)
    is_created = create_file(path, dump_yaml(replace(start, below=notes if offered else ())))
    return StartedDraft(week, path, is_created, facts, offered)
