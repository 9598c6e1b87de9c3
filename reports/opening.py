"""Starting a week's draft from its facts."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..gates.week.drafting import starting_document
from ..gates.week.headless import survey
from ..host.files import create_file
from ..ledgers.setup import write_schemas
from ..ledgers.workspace import Workspace
from ..ledgers.yaml_writer import dump_yaml
from ..models.facts import Facts
from ..models.rows import Json
from ..models.week import Week
from .happenings import Happening, happenings

_MOST_NOTED = 100


@dataclass(frozen=True)
class Opening:
    week: Week
    path: Path
    is_created: bool
    facts: Facts
    happenings: list[Happening]

    def to_json(self) -> Json:
        previous = self.facts.weeks.before(self.week)
        return {
            "week": str(self.week),
            "path": str(self.path),
            "created": self.is_created,
            "recorded": self.facts.weeks.winner(self.week) is not None,
            "previousWeek": previous and str(previous.week),
            "priorTries": {name: previous.tries_of(name) for name in previous.draft.media}
            if previous
            else {},
            "facts": [asdict(one) for one in self.happenings],
        }


def open_draft(workspace: Workspace, facts: Facts, week: Week) -> Opening:
    """Write the week's draft unless it has one. Its facts stand at the end, as comments."""
    path, start = workspace.draft(week), starting_document(week, facts)
    surveyed, claimed = survey(workspace, facts, week)
    offered = happenings(workspace, surveyed, week, claimed)
    notes = ("", "# What happened this week. None of it counts until you write it above.")
    notes += tuple(f"#   {one}" for one in offered[:_MOST_NOTED])
    write_schemas(workspace)
    is_created = create_file(path, dump_yaml(replace(start, below=notes if offered else ())))
    return Opening(week, path, is_created, facts, offered)
