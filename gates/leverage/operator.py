"""What only a person does. A front end shows a `Proposal` and has its name typed first."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from ...ledgers.workspace import Workspace
from ...models.errors import Refused
from ...models.leverage import Item
from ...models.rows import Via
from ...models.text import counted, says_something
from ..week.facts import gather_facts
from .conditions import require_trial_conditions, schedule_failures, start_trial
from .desk import Desk, desk, find
from .files import file_hashes


@dataclass(frozen=True)
class Proposal:
    name: str
    lines: list[tuple[str, str]]  # what the person is agreeing to, as labels and texts
    carry_out: Callable[[str], None]  # takes the win, where one is asked for


def adopt(workspace: Workspace, name: str, via: Via, now: datetime | None = None) -> Proposal:
    """Make an item live by relying on it. A trial keeps its schedule."""

    def act(operator: Desk, item: Item, win: str) -> None:
        _require_words(win)
        _make_live(
            operator,
            item,
            is_scheduled=item.status == "trial" and bool(item.entered.scheduler),
            text=win,
        )

    def effect(item: Item) -> str:
        on_schedule = (
            "It keeps its schedule and runs"
            if item.entered.scheduler
            else "It is not scheduled. It can be run"
        )
        return f"{on_schedule} outside the sandbox, with your rights."

    return _propose(workspace, name, via, _require_room, act, effect, now)


def install(workspace: Workspace, name: str, via: Via) -> Proposal:
    """Make an item live by scheduling it."""

    def require(operator: Desk, item: Item) -> None:
        if failures := list(schedule_failures(operator.facts, item)):
            raise Refused(f"{name} cannot be scheduled: {'; '.join(failures)}.")
        _require_room(operator, item)

    return _propose(
        workspace,
        name,
        via,
        require,
        lambda operator, item, _: _make_live(operator, item, is_scheduled=True),
        lambda _: "It runs on its schedule, outside the sandbox, with your rights.",
    )


def unconfined_trial(workspace: Workspace, name: str, via: Via) -> Proposal:
    return _propose(
        workspace,
        name,
        via,
        require_trial_conditions,
        lambda operator, item, _: start_trial(operator, item),
        lambda _: "It goes on trial with NO sandbox: nothing enforces its declared outputs.",
    )


def log_win(
    workspace: Workspace, name: str, text: str, via: Via, now: datetime | None = None
) -> None:
    _require_words(text)
    with desk(workspace, "operator", via, now) as operator:
        operator.write(event="win", name=find(operator.facts, name).name, text=text)


def resume(workspace: Workspace, via: Via) -> None:
    with desk(workspace, "operator", via) as operator:
        if operator.facts.board.paused_since:
            operator.write(event="resume")


def _propose(
    workspace: Workspace,
    name: str,
    via: Via,
    require: Callable[[Desk, Item], None],
    act: Callable[[Desk, Item, str], None],
    effect: Callable[[Item], str],
    now: datetime | None = None,
) -> Proposal:
    facts = gather_facts(workspace, now)
    item = find(facts, name)
    require(Desk(workspace, facts, "operator", via), item)
    terms, files = item.terms, file_hashes(workspace.root, item.terms.command)

    def carry_out(win: str) -> None:
        with desk(workspace, "operator", via, now) as operator:
            current = find(operator.facts, name)
            files_now = file_hashes(workspace.root, current.terms.command)
            if (current.terms, current.status, files_now) != (terms, item.status, files):
                raise Refused(f"{name} has changed since it was shown. Nothing was done.")
            require(operator, current)
            act(operator, current, win)

    lines = [
        ("Command", shlex.join(terms.command) or "none"),
        ("Files", ", ".join(files) or "none"),
        ("Schedule", terms.schedule or "none"),
        ("Outputs", ", ".join(terms.outputs) or "none declared"),
        ("Upkeep", f"{counted(terms.minutes, 'minute')} a week"),
        ("Effect", effect(item)),
    ]
    return Proposal(name, lines, carry_out)


def _make_live(operator: Desk, item: Item, is_scheduled: bool, text: str = "") -> None:
    files = file_hashes(operator.workspace.root, item.terms.command)
    fields = {"terms": item.terms, "files": files, "text": text}
    if is_scheduled:
        operator.schedule(item, "live", **fields)
    else:
        operator.write(
            event="status",
            name=item.name,
            status="live",
            scheduler=item.entered.scheduler,
            **fields,
        )


def _require_room(operator: Desk, item: Item) -> None:
    others = [one for one in operator.facts.board.having("live") if one.name != item.name]
    cap = operator.facts.limits.leverage.maintenance_cap_minutes
    total = item.terms.minutes + sum(one.terms.minutes for one in others)
    if total > cap:
        least_won = sorted(others, key=lambda one: (len(one.wins), -one.terms.minutes))
        options = (
            f"- {one.name}: {one.terms.minutes} minutes, {counted(len(one.wins), 'win')}"
            for one in least_won
        )
        advice = (
            f"Free {total - cap} by retiring:" if others else "Lower its upkeep, or raise the cap."
        )
        message = (
            f"with {item.name}, upkeep would be {total} minutes a week; the cap is {cap}. {advice}"
        )
        raise Refused("\n".join((message, *options)))


def _require_words(win: str) -> None:
    if not says_something(win):
        raise Refused("a win must say what the routine did for you.")
