"""Making an automation live. A front end shows the `Proposal`, and a person signs it."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from ..ledgers.leverage_board import Automation, LeverageRow
from ..leverage.gate import LeverageGate, find_automation, leverage_gate, status_row
from ..leverage.routine_files import file_hashes
from ..leverage.trials import require_trial_conditions, schedule_failures, start_trial
from ..models.errors import Refused
from ..models.text import counted, says_something
from .operator import Operator


class Proposal(NamedTuple):
    name: str
    lines: list[tuple[str, str]]  # what the person is agreeing to, as labels and texts
    carry_out: Callable[[str], None]  # takes the win, where one is asked for


def propose_adoption(operator: Operator, name: str) -> Proposal:
    """Propose to make an item live, with its first win. A trial keeps its schedule."""

    def act(gate: LeverageGate, item: Automation, win: str) -> None:
        _require_win_text(win)
        is_scheduled = item.status == "trial" and bool(item.entered.scheduler)
        _make_live(gate, item, is_scheduled, win)

    def effect(item: Automation) -> str:
        if item.entered.scheduler:
            return "It keeps its schedule and runs outside the sandbox, with your rights."
        return "It is not scheduled. It can be run outside the sandbox, with your rights."

    return _propose(operator, name, _require_room, act, effect)


def propose_install(operator: Operator, name: str) -> Proposal:
    """Propose to make an item live by scheduling it."""

    def require(gate: LeverageGate, item: Automation) -> None:
        if failures := list(schedule_failures(gate.facts, item)):
            raise Refused(f"{name} cannot be scheduled: {'; '.join(failures)}.")
        _require_room(gate, item)

    return _propose(
        operator,
        name,
        require,
        lambda gate, item, _: _make_live(gate, item, is_scheduled=True),
        lambda _: "It runs on its schedule, outside the sandbox, with your rights.",
    )


def propose_unconfined_trial(operator: Operator, name: str) -> Proposal:
    return _propose(
        operator,
        name,
        require_trial_conditions,
        lambda gate, item, _: start_trial(gate, item),
        lambda _: "It goes on trial with NO sandbox: nothing enforces its declared outputs.",
    )


def log_win(operator: Operator, name: str, text: str) -> None:
    _require_win_text(text)
    with leverage_gate(operator, "operator") as gate:
        item = find_automation(gate.facts, name)
        gate.write(LeverageRow(event="win", name=item.name, text=text))


def resume_routines(operator: Operator) -> None:
    with leverage_gate(operator, "operator") as gate:
        if gate.facts.board.paused_since:
            gate.write(LeverageRow(event="resume"))


def _propose(
    operator: Operator,
    name: str,
    require: Callable[[LeverageGate, Automation], None],
    act: Callable[[LeverageGate, Automation, str], None],
    effect: Callable[[Automation], str],
) -> Proposal:
    root, facts = operator.workspace.root, operator.facts()
    item = find_automation(facts, name)
    require(LeverageGate(operator, facts, "operator"), item)
    terms, files = item.terms, file_hashes(root, item.terms.command)

    def carry_out(win: str) -> None:
        with leverage_gate(operator, "operator") as gate:
            current = find_automation(gate.facts, name)
            files_now = file_hashes(root, current.terms.command)
            if (current.terms, current.status, files_now) != (terms, item.status, files):
                raise Refused(f"{name} has changed since it was shown. Nothing was done.")
            require(gate, current)
            act(gate, current, win)

    lines = [
        ("Command", shlex.join(terms.command) or "none"),
        ("Files", ", ".join(files) or "none"),
        ("Schedule", terms.schedule or "none"),
        ("Outputs", ", ".join(terms.outputs) or "none declared"),
        ("Upkeep", f"{counted(terms.minutes, 'minute')} a week"),
        ("Effect", effect(item)),
    ]
    return Proposal(name, lines, carry_out)


def _make_live(gate: LeverageGate, item: Automation, is_scheduled: bool, win: str = "") -> None:
    files = file_hashes(gate.workspace.root, item.terms.command)
    row = status_row(item.name, "live", item.terms).with_changes(files=files, text=win)
    if is_scheduled:
        gate.schedule(item, row)
    else:
        gate.write(row.with_changes(scheduler=item.entered.scheduler))


def _require_room(gate: LeverageGate, item: Automation) -> None:
    others = [other for other in gate.facts.board.having("live") if other.name != item.name]
    cap = gate.facts.limits.leverage.maintenance_cap_minutes
    total = item.terms.minutes + sum(other.terms.minutes for other in others)
    if total <= cap:
        return
    advice = f"Free {total - cap} by retiring:" if others else "Lower its upkeep, or raise the cap."
    lines = [
        f"with {item.name}, upkeep would be {total} minutes a week; the cap is {cap}. {advice}"
    ]
    for other in sorted(others, key=lambda other: (len(other.wins), -other.terms.minutes)):
        wins = counted(len(other.wins), "win")
        lines.append(f"- {other.name}: {other.terms.minutes} minutes, {wins}")
    raise Refused("\n".join(lines))


def _require_win_text(win: str) -> None:
    if not says_something(win):
        raise Refused("a win must say what the routine did for you.")
