"""The agent's automations, and the operator's answers to them, here or in the brief."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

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
from ..mechanisms.reading.excerpts import masked_code
from ..models.lines import BLANK, Line, labelled, line_of
from ..models.text import decode
from .browser import Browser, BrowserEntry, Offer
from .dialogs.signing import SigningDialog
from .keyed_screen import KeyedScreen

_WIN = "What has it done for you?"
_OUTPUT_LINES = 200
_PARTLY_HIDDEN = "! What looks like a secret is shown as ***. You sign the file as it is on disk."
_NONE_YET = "No automation yet. The agent adds one with `retro leverage add`."


class RoutineAnswers(NamedTuple):
    screen: KeyedScreen[Any]
    operator: Operator
    then: Callable[[], object]  # called once the ledger has changed

    def adopt(self, name: str) -> None:
        self._propose("Adopt", propose_adoption(self.operator, name), _WIN)

    def install(self, name: str) -> None:
        self._propose("Install", propose_install(self.operator, name))

    def _propose(self, verb: str, proposal: Proposal, question: str = "") -> None:
        lines = [labelled(f"{label.lower()}: ", text) for label, text in proposal.lines]
        item = find_automation(self.operator.facts(), proposal.name)
        for file, data in named_files(self.operator.workspace.root, item.terms.command).items():
            text = decode(data, "replace")
            lines += (BLANK, line_of(file, "accent"))
            if masked_code(file, text) != text:
                lines.append(line_of(_PARTLY_HIDDEN, "warn"))
            lines += code_lines(file, text)
        self._sign(f"{verb} {proposal.name}", lines, proposal.carry_out, question)

    def log_win(self, name: str) -> None:
        self._sign(f"Log a win for {name}", [], partial(log_win, self.operator, name), _WIN)

    def retire(self, name: str) -> None:
        async def retire() -> None:
            await asyncio.to_thread(set_automation_status, self.operator, name, "retired")
            await self.screen.attempt(self.then)

        lines = [line_of("It stops running, and its schedule is removed.")]
        self.screen.confirm(f"Retire {name}?", lines, "Retire", retire)

    def pause_all(self) -> None:
        def pause() -> None:
            pause_routines(self.operator)
            self.then()

        lines = [line_of("None runs until you resume them, which you sign.")]
        self.screen.confirm("Pause all routines?", lines, "Pause", pause)

    def resume_all(self) -> None:
        self._sign("Let routines resume", [], lambda _: resume_routines(self.operator))

    def _sign(
        self, title: str, lines: list[Line], decide: Callable[[str], None], question: str = ""
    ) -> None:
        dialog = SigningDialog(title, lines, self.operator, decide, question)
        self.screen.ask(dialog, lambda _: self.then())


class RoutinesScreen(Browser[None]):
    def __init__(self, operator: Operator) -> None:
        super().__init__("Routines")
        self._operator, self._answers = operator, RoutineAnswers(self, operator, self._fill)

    async def on_mount(self) -> None:
        await self.attempt(self._fill)

    def _fill(self) -> None:
        facts = self._operator.facts()
        switch = Offer("pause all", self._answers.pause_all)
        if facts.board.paused_since:
            switch = Offer("resume", self._answers.resume_all)
        statuses = automation_statuses(self._operator.workspace, facts)
        entries = [self._entry_for(status, switch) for status in statuses]
        empty = BrowserEntry(line_of(_NONE_YET, "muted"), tuple, {"p": switch})
        self.show(entries or [empty], board_line(facts))

    def _entry_for(self, status: AutomationStatus, switch: Offer) -> BrowserEntry:
        name, answers, headline = status.item.name, self._answers, automation_headline(status)
        offers = {
            "y": Offer("adopt", partial(answers.adopt, name)),
            "x": Offer("retire", partial(answers.retire, name)),
            "i": Offer("install", partial(answers.install, name)),
            "w": Offer("log a win", partial(answers.log_win, name)),
            "p": switch,
        }
        return BrowserEntry(
            headline, lambda: [headline, *automation_details(status, _OUTPUT_LINES)], offers, name
        )
