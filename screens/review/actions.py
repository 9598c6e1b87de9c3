"""The one table of actions. Keys, the footer, the palette and the help are all read from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ...reports.lines import Line, labelled
from .. import dialogs
from ..widgets.key_bar import key_name
from . import editing, external, moving, needs, proving, receipts, recording, rules, talking, weeks

if TYPE_CHECKING:
    from .screen import Mode, ReviewScreen

_BROWSING: tuple[Mode, ...] = ("browse",)
_NOT_TYPING: tuple[Mode, ...] = ("browse", "findings")
_ALWAYS: tuple[Mode, ...] = ("browse", "findings", "edit")
_FAR = 100_000


@dataclass(frozen=True)
class Action:
    keys: str
    title: str
    run: Callable[[ReviewScreen], object]
    blocked: Callable[[ReviewScreen], str | None] = lambda _: None  # why it cannot run now
    modes: tuple[Mode, ...] = _BROWSING

    @property
    def key(self) -> str:
        return self.keys.partition(",")[0]


def _palette(screen: ReviewScreen) -> None:
    def line(action: Action) -> Line:
        reason = action.blocked(screen)
        key = f"{key_name(action.key):<10}"
        return [
            (key, "accent"),
            (action.title, "muted" if reason else ""),
            (f" – {reason}" if reason else "", "muted"),
        ]

    async def run(name: str) -> None:
        if screen.mode not in ACTIONS[name].modes:
            editing.close_form(screen)
        await screen.do(name)

    entries = [
        dialogs.Entry(name, line(action)) for name, action in ACTIONS.items() if name != "palette"
    ]
    screen.ask(dialogs.Picker("Actions", entries), run)


def help_rows() -> list[tuple[str, str]]:
    rows = [(" ".join(map(key_name, one.keys.split(","))), one.title) for one in ACTIONS.values()]
    return [("1-9", "Jump to a pane"), *rows]


def _help(screen: ReviewScreen) -> None:
    lines: list[Line] = [labelled(f"{keys:<20}", title, "accent") for keys, title in help_rows()]
    lines.append([])
    lines.append([("In the form: enter confirms, tab skips, esc closes. All typing is kept.", "")])
    lines.append([("✗ error   ! warning   • not seen yet   ? not verified", "muted")])
    screen.app.push_screen(dialogs.Question("Keys (↑ ↓ scroll)", lines, {"ok": "Close"}))


def _grading(key: str, verdict: str) -> Action:
    return Action(
        key,
        f"Grade a prior Try as {verdict}",
        partial(editing.grade, verdict=verdict),
        needs.prior_try,
    )


ACTIONS: dict[str, Action] = {
    "record": Action("ctrl+s", "Record the week, or supersede it", recording.begin, modes=_ALWAYS),
    "next_unseen": Action("space", "Next item not yet seen", moving.next_unseen, needs.row),
    "next_finding": Action(
        "n", "Next finding", partial(moving.next_finding, direction=1), needs.findings
    ),
    "previous_finding": Action(
        "N", "Previous finding", partial(moving.next_finding, direction=-1), needs.findings
    ),
    "findings": Action("f", "List the findings", lambda s: s.set_mode("findings"), needs.findings),
    "edit": Action("enter", "Edit", editing.edit, needs.row),
    "add": Action("a", "Add an item", editing.add, needs.row),
    "delete": Action("d,delete", "Delete the item", editing.delete, needs.item),
    "raise": Action("K,shift+up", "Move the item up", partial(editing.shift, step=-1), needs.item),
    "lower": Action(
        "J,shift+down", "Move the item down", partial(editing.shift, step=1), needs.item
    ),
    "move": Action(
        "m", "Move the item to another medium", editing.move_to_medium, needs.other_medium
    ),
    "comment": Action("c", "Comment for the agent", talking.comment, needs.commentable_item),
    "kept": _grading("y", "kept"),
    "partly": _grading("p", "partly"),
    "dropped": _grading("x", "dropped"),
    "undo": Action(
        "u,ctrl+z",
        "Undo an edit",
        partial(editing.undo, redo=False),
        partial(needs.step, redo=False),
    ),
    "redo": Action(
        "U,ctrl+y",
        "Redo an edit",
        partial(editing.undo, redo=True),
        partial(needs.step, redo=True),
    ),
    "edit_field": Action(
        "e,ctrl+o",
        "Open the field in $EDITOR",
        external.edit_field,
        needs.text,
        ("browse", "edit"),
    ),
    "edit_draft": Action(
        "E", "Open the whole draft in $EDITOR", external.edit_draft, modes=_NOT_TYPING
    ),
    "quota": Action("plus", "Declare a quota", editing.declare_quota, modes=_ALWAYS),
    "prove": Action(
        "P", "Prove that the cited tests bite", proving.prove_all, needs.runnable_tests
    ),
    "happenings": Action(
        "i", "What happened this week", receipts.offer_happenings, needs.open_week
    ),
    "trends": Action("T", "Trends", receipts.trends, modes=_NOT_TYPING),
    "audit": Action("A", "Audit past mechanisms", receipts.audit, modes=_NOT_TYPING),
    "lower_floors": Action(
        "L",
        "Lower the floors for this week alone",
        rules.lower_floors,
        needs.valid_week,
        _NOT_TYPING,
    ),
    "accept_policy": Action(
        "Y", "Accept the loosened policy", rules.accept_policy, needs.loosening, _NOT_TYPING
    ),
    "search": Action("slash", "Search all panes", moving.search, needs.row),
    "filter": Action("F", "Show only items with findings", moving.toggle_filter),
    "zoom": Action("z", "Zoom the pane", moving.toggle_zoom),
    "history": Action("H", "History of all weeks", weeks.history, modes=_NOT_TYPING),
    "leverage": Action("V", "Leverage: automations and trials", weeks.leverage, modes=_NOT_TYPING),
    "runs": Action(
        "R", "Runs, overrides and the protocol's audit", weeks.runs, needs.valid_week, _NOT_TYPING
    ),
    "week": Action("w", "Switch week", weeks.switch_week, modes=_NOT_TYPING),
    "inbox": Action("o", "Unreviewed weeks and operator actions", weeks.inbox, modes=_NOT_TYPING),
    "sign_off": Action("s", "Sign off the recorded week", weeks.sign_off, needs.unreviewed_row),
    "down": Action("down,j", "Cursor down", partial(moving.step, rows=1)),
    "up": Action("up,k", "Cursor up", partial(moving.step, rows=-1)),
    "top": Action("home,g", "First row", partial(moving.step, rows=-_FAR)),
    "bottom": Action("end,G", "Last row", partial(moving.step, rows=_FAR)),
    "next_pane": Action(
        "right,l,tab", "Next pane", partial(moving.step_pane, panes=1), modes=_NOT_TYPING
    ),
    "previous_pane": Action(
        "left,h,shift+tab", "Previous pane", partial(moving.step_pane, panes=-1), modes=_NOT_TYPING
    ),
    "read_on": Action(
        "pagedown",
        "Scroll the item's text down",
        lambda s: s.detail_box.scroll_page_down(animate=False),
    ),
    "read_back": Action(
        "pageup", "Scroll the item's text up", lambda s: s.detail_box.scroll_page_up(animate=False)
    ),
    "theme": Action(
        "t",
        "Switch between dark and light",
        lambda s: s.app.run_action("switch_theme"),
        modes=_NOT_TYPING,
    ),
    "back": Action("escape", "Back out", moving.back_out, modes=_ALWAYS),
    "palette": Action("ctrl+p", "Search these actions", _palette, modes=_ALWAYS),
    "help": Action("question_mark,f1", "Help", _help, modes=_ALWAYS),
    "quit": Action("q,ctrl+q", "Quit", weeks.quit_app, modes=_ALWAYS),
}

ACTION_ON_KEY = {key: name for name, one in ACTIONS.items() for key in one.keys.split(",")}

_FOOTER = {
    "sign_off": "sign off",
    "kept": "kept",
    "partly": "partly",
    "dropped": "dropped",
    "next_unseen": "unseen",
    "next_finding": "finding",
    "edit": "edit",
    "add": "add",
    "record": "record",
    "comment": "comment",
    "findings": "findings",
    "search": "search",
    "happenings": "facts",
    "history": "history",
    "palette": "actions",
    "quit": "quit",
    "help": "help",
}


def footer_keys(screen: ReviewScreen) -> list[tuple[str, str]]:
    if screen.mode == "edit":
        keys = {"enter": "confirm", "tab": "next field", "ctrl+o": "$EDITOR", "ctrl+s": "record"}
        return [*keys.items(), ("escape", "done")]
    if screen.mode == "findings":
        return [("enter", "go to the field"), ("E", "$EDITOR"), ("escape", "back")]
    return [
        (ACTIONS[name].key, word)
        for name, word in _FOOTER.items()
        if not ACTIONS[name].blocked(screen)
    ]
