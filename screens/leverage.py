"""The queue at the gate, and the operator's keys to it."""

from collections.abc import Callable, Iterable, Mapping

from textual.binding import Binding

from ..gates.leverage import agent, operator
from ..gates.week.facts import gather_facts
from ..ledgers.workspace import Workspace
from ..models.errors import Refused, RetroError, explain
from ..reports.leverage import Standing, board_line, standings
from ..reports.lines import Line, labelled, line_of
from . import dialogs
from .browser import Browser

_WIN = "What has it done for you?"


class LeverageScreen(Browser[Standing, None]):
    KEYS = (("a", "adopt"), ("i", "install"), ("w", "win"), ("x", "retire"), ("p", "pause/resume"))
    BINDINGS = [Binding(key, f"do('{word}')") for key, word in KEYS]
    WHEN_EMPTY = "No automation yet. The agent adds one with `retro leverage add`."

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace

    def on_mount(self) -> None:
        self._attempt(self._fill)

    def _fill(self, at: str | None = None) -> None:
        facts = gather_facts(self._workspace)
        entries = standings(self._workspace, facts)
        position = next((i for i, one in enumerate(entries) if one.item.name == at), None)
        self.show(board_line(facts), entries, position)

    def line(self, entry: Standing) -> Line:
        return entry.headline()

    def reading(self, entry: Standing) -> Iterable[Line]:
        return [entry.headline(), *entry.details(output_lines=200)]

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
            self.app.push_screen(
                dialogs.Question("Not done", [line_of(explain(error))], {"ok": "OK"})
            )

    def _adopt(self, name: str) -> None:
        self._propose("Adopt", operator.adopt(self._workspace, name, "tui"), {_WIN: ""})

    def _install(self, name: str) -> None:
        self._propose("Install", operator.install(self._workspace, name, "tui"), {})

    def _propose(self, verb: str, proposal: operator.Proposal, fields: Mapping[str, str]) -> None:
        lines = [labelled(f"{label.lower()}: ", text) for label, text in proposal.lines]
        self._confirm(verb, proposal.name, lines, fields, proposal.carry_out)

    def _win(self, name: str) -> None:
        self._confirm(
            "Log a win for",
            name,
            [],
            {_WIN: ""},
            lambda text: operator.log_win(self._workspace, name, text, "tui"),
        )

    def _retire(self, name: str) -> None:
        def answered(answer: str | None) -> None:
            if answer == "retire":
                self._attempt(lambda: agent.set_status(self._workspace, name, "retired", "tui"))
                self._attempt(lambda: self._fill(name))

        lines = [line_of("It stops running, and its unit is removed.")]
        self.app.push_screen(
            dialogs.Question(f"Retire {name}?", lines, {"retire": "Retire", "cancel": "Cancel"}),
            answered,
        )

    def _pause_or_resume(self) -> None:
        if gather_facts(self._workspace).board.paused_since:
            self._confirm(
                "Let routines", "resume", [], {}, lambda _: operator.resume(self._workspace, "tui")
            )
        else:
            agent.pause(self._workspace, "tui")
            self._fill()

    def _confirm(
        self,
        verb: str,
        name: str,
        lines: list[Line],
        fields: Mapping[str, str],
        act: Callable[[str], None],
    ) -> None:
        def submit(texts: list[str]) -> bool:
            if texts[-1] != name:
                raise Refused(f"that is not {name}.")
            act(texts[0])
            return True

        dialog = dialogs.FormDialog(
            f"{verb} {name}", lines, "Confirm", {**fields, f"Type {name} to confirm": ""}, submit
        )
        self.app.push_screen(dialog, lambda _: self._attempt(lambda: self._fill(name)))
