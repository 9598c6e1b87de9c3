"""What is announced when the app opens, until the operator dismisses it."""

from ...ledgers.facts import Facts
from ...ledgers.local_state import LocalSet
from ...ledgers.workspace import Workspace
from ...reports.operator_log import actions_to_show, operator_actions


class Briefing:
    def __init__(
        self, workspace: Workspace, facts: Facts, is_shown: bool, has_recovered_edits: bool
    ) -> None:
        self._acknowledged = LocalSet(workspace, "acknowledged")
        self._known_at_opening = [action.row.id for action in operator_actions(facts)]
        self.is_shown = is_shown
        self.actions = actions_to_show(facts, self._acknowledged.read())
        self.notes = list(facts.notices) if is_shown else []
        if has_recovered_edits:
            self.notes.insert(0, "Recovered edits that had not reached the draft.")

    def dismiss(self, actions_read: int) -> None:
        """Hide it. The actions are acknowledged only if all of them were on show."""
        if self.is_shown and len(self.actions) <= actions_read:
            self.acknowledge()
        self.is_shown, self.notes = False, []

    def acknowledge(self) -> None:
        self._acknowledged.write(self._known_at_opening)
        self.actions = []
