"""The queue at the gate, and the operator's keys to it."""

from collections.abc import Callable, Iterable
from functools import partial

from textual.binding import Binding

from ..authority.adoption import (
    Proposal,
    log_win,
    propose_adoption,
    propose_install,
    resume_routines,
)
from ..authority.operator import Operator
from ..leverage.agent_moves import pause_routines, set_automation_status
from ..leverage.gate import find_automation
from ..leverage.routine_files import named_files
from ..leverage.statuses import (
    AutomationStatus,
    automation_details,
    automation_headline,
    automation_statuses,
    board_line,
)
from ..mechanisms.audit.code_report import code_lines
from ..models.errors import RetroError, explain
from ..models.lines import BLANK, Line, labelled, line_of
from ..models.text import decode
from .browser import Browser
from .dialogs.dialog import Question
from .dialogs.signing import SigningDialog

_WIN = "What has it done for you?"


class LeverageScreen(Browser[AutomationStatus, None]):
    KEYS = (("a", "adopt"), ("i", "install"), ("w", "win"), ("x", "retire"), ("p", "pause/resume"))
    BINDINGS = [Binding(key, f"do('{word}')") for key, word in KEYS]
    WHEN_EMPTY = "No automation yet. The agent adds one with `retro leverage add`."

    def __init__(self, operator: Operator) -> None:
        super().__init__()
        self._operator = operator

    def on_mount(self) -> None:
        self._attempt(self._fill)

    def _fill(self, at: str | None = None) -> None:
        facts = self._operator.facts()
        entries = automation_statuses(self._operator.workspace, facts)
        names = [entry.item.name for entry in entries]
        position = names.index(at) if at in names else None
        self.show(board_line(facts), entries, position)

    def line(self, entry: AutomationStatus) -> Line:
        return automation_headline(entry)

    def reading(self, entry: AutomationStatus) -> Iterable[Line]:
        return [automation_headline(entry), *automation_details(entry, output_lines=200)]

    def action_do(self, word: str) -> None:
        on_item = {
            "adopt": self._adopt,
            "install": self._install,
            "win": self._win,
            "retire": self._retire,
        }
        if word not in on_item:
            self._attempt(self._pause_or_resume)
        elif entry := self.selected:
            self._attempt(lambda: on_item[word](entry.item.name))

    def _attempt(self, work: Callable[[], object]) -> None:
        try:
            work()
        except (RetroError, OSError) as error:
            self.app.push_screen(Question("Not done", [line_of(explain(error))], {"ok": "OK"}))

    def _adopt(self, name: str) -> None:
        self._propose("Adopt", propose_adoption(self._operator, name), _WIN)

    def _install(self, name: str) -> None:
        self._propose("Install", propose_install(self._operator, name))

    def _propose(self, verb: str, proposal: Proposal, question: str = "") -> None:
        lines = [labelled(f"{label.lower()}: ", text) for label, text in proposal.lines]
        item = find_automation(self._operator.facts(), proposal.name)
        for file, data in named_files(self._operator.workspace.root, item.terms.command).items():
            lines += (BLANK, line_of(file, "accent"), *code_lines(file, decode(data, "replace")))
        self._sign(f"{verb} {proposal.name}", lines, proposal.carry_out, question)

    def _win(self, name: str) -> None:
        self._sign(f"Log a win for {name}", [], partial(log_win, self._operator, name), _WIN)

    def _retire(self, name: str) -> None:
        def answered(answer: str | None) -> None:
            if answer == "retire":
                self._attempt(lambda: set_automation_status(self._operator, name, "retired"))
                self._attempt(lambda: self._fill(name))

        lines = [line_of("It stops running, and its unit is removed.")]
        self.app.push_screen(
            Question(f"Retire {name}?", lines, {"retire": "Retire", "cancel": "Cancel"}),
            answered,
        )

    def _pause_or_resume(self) -> None:
        if self._operator.facts().board.paused_since:
            self._sign("Let routines resume", [], lambda _: resume_routines(self._operator))
        else:
            pause_routines(self._operator)
            self._fill()

    def _sign(
        self, title: str, lines: list[Line], decide: Callable[[str], None], question: str = ""
    ) -> None:
        name = self.selected and self.selected.item.name
        dialog = SigningDialog(title, lines, self._operator, decide, question)
        self.app.push_screen(dialog, lambda _: self._attempt(lambda: self._fill(name)))
