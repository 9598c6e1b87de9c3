"""The one table of actions. Keys, the footer, the palette and the help are all read from it."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from ...reports.lines import Line, labelled
from ..dialogs.dialog import Question
from ..dialogs.picker import Picker, PickerEntry
from ..widgets.key_bar import key_name
from .commands.comments import write_comment
from .commands.external_editor import edit_draft_outside, edit_field_outside
from .commands.item_editing import (
    add_item,
    ask_for_quota,
    close_form,
    delete_item,
    edit_item,
    grade_prior_try,
    move_to_medium,
    shift_item,
    undo_edit,
)
from .commands.leaving import quit_app, switch_week
from .commands.navigation import (
    back_out,
    next_finding,
    next_unseen,
    search_items,
    step_pane,
    step_row,
    toggle_filter,
    toggle_zoom,
)
from .commands.other_screens import (
    show_audit,
    show_events,
    show_history,
    show_inbox,
    show_leverage,
    show_runs,
    show_trends,
)
from .commands.policy_changes import ask_to_accept_policy, ask_to_lower_floors
from .commands.proving import prove_all
from .commands.recording import record_week, sign_off_week
from .preconditions import (
    needs_findings,
    needs_item,
    needs_item_of_week,
    needs_loosening,
    needs_other_medium,
    needs_prior_try,
    needs_readable_week,
    needs_row,
    needs_step,
    needs_test_command,
    needs_text,
    needs_unreviewed_row,
    needs_week,
)
from .session import Mode, ReviewSession
from .session_screen import SessionScreen

_BROWSING: tuple[Mode, ...] = ("browse",)
_NOT_TYPING: tuple[Mode, ...] = ("browse", "findings")
_ALWAYS: tuple[Mode, ...] = ("browse", "findings", "edit")
_FAR = 100_000


class Action(Struct, frozen=True):
    keys: str
    title: str
    run: Callable[[SessionScreen], object]
    blocked: Callable[[ReviewSession], str | None] = lambda _: None  # why it cannot run now
    modes: tuple[Mode, ...] = _BROWSING

    @property
    def key(self) -> str:
        return self.keys.partition(",")[0]


def _palette(screen: SessionScreen) -> None:
    def line(action: Action) -> Line:
        reason = action.blocked(screen.session)
        key = f"{key_name(action.key):<10}"
        return [
            (key, "accent"),
            (action.title, "muted" if reason else ""),
            (f" – {reason}" if reason else "", "muted"),
        ]

    async def run(name: str) -> None:
        if screen.session.cursor.mode not in ACTIONS[name].modes:
            close_form(screen)
        await run_action(screen, name)

    entries = [
        PickerEntry(name, line(action)) for name, action in ACTIONS.items() if name != "palette"
    ]
    screen.ask(Picker("Actions", entries), run)


def help_rows() -> list[tuple[str, str]]:
    rows = [
        (" ".join(map(key_name, action.keys.split(","))), action.title)
        for action in ACTIONS.values()
    ]
    return [("1-9", "Jump to a pane"), *rows]


def _help(screen: SessionScreen) -> None:
    lines: list[Line] = [labelled(f"{keys:<20}", title, "accent") for keys, title in help_rows()]
    lines.append([])
    lines.append([("In the form: enter confirms, tab skips, esc closes. All typing is kept.", "")])
    lines.append([("✗ error   ! warning   • not seen yet   ? not verified", "muted")])
    screen.app.push_screen(Question("Keys (↑ ↓ scroll)", lines, {"ok": "Close"}))


def _grading(key: str, verdict: str) -> Action:
    return Action(
        key,
        f"Grade a prior Try as {verdict}",
        partial(grade_prior_try, verdict=verdict),
        needs_prior_try,
    )


ACTIONS: dict[str, Action] = {
    "record": Action("ctrl+s", "Record the week, or supersede it", record_week, modes=_ALWAYS),
    "next_unseen": Action("space", "Next item not yet seen", next_unseen, needs_row),
    "next_finding": Action("n", "Next finding", partial(next_finding, step=1), needs_findings),
    "previous_finding": Action(
        "N", "Previous finding", partial(next_finding, step=-1), needs_findings
    ),
    "findings": Action(
        "f", "List the findings", lambda screen: screen.set_mode("findings"), needs_findings
    ),
    "edit": Action("enter", "Edit", edit_item, needs_row),
    "add": Action("a", "Add an item", add_item, needs_row),
    "delete": Action("d,delete", "Delete the item", delete_item, needs_item),
    "raise": Action("K,shift+up", "Move the item up", partial(shift_item, step=-1), needs_item),
    "lower": Action("J,shift+down", "Move the item down", partial(shift_item, step=1), needs_item),
    "move": Action("m", "Move the item to another medium", move_to_medium, needs_other_medium),
    "comment": Action("c", "Comment for the agent", write_comment, needs_item_of_week),
    "kept": _grading("y", "kept"),
    "partly": _grading("p", "partly"),
    "dropped": _grading("x", "dropped"),
    "undo": Action(
        "u,ctrl+z",
        "Undo an edit",
        partial(undo_edit, redo=False),
        partial(needs_step, redo=False),
    ),
    "redo": Action(
        "U,ctrl+y",
        "Redo an edit",
        partial(undo_edit, redo=True),
        partial(needs_step, redo=True),
    ),
    "edit_field": Action(
        "e,ctrl+o",
        "Open the field in $EDITOR",
        edit_field_outside,
        needs_text,
        ("browse", "edit"),
    ),
    "edit_draft": Action(
        "E", "Open the whole draft in $EDITOR", edit_draft_outside, modes=_NOT_TYPING
    ),
    "quota": Action("plus", "Declare a quota", ask_for_quota, modes=_ALWAYS),
    "prove": Action("P", "Prove that the cited tests bite", prove_all, needs_test_command),
    "events": Action("i", "What happened this week", show_events, needs_readable_week),
    "trends": Action("T", "Trends", show_trends, modes=_NOT_TYPING),
    "audit": Action("A", "Audit past mechanisms", show_audit, modes=_NOT_TYPING),
    "lower_floors": Action(
        "L",
        "Lower the floors for this week alone",
        ask_to_lower_floors,
        needs_week,
        _NOT_TYPING,
    ),
    "accept_policy": Action(
        "Y", "Accept the loosened policy", ask_to_accept_policy, needs_loosening, _NOT_TYPING
    ),
    "search": Action("slash", "Search all panes", search_items, needs_row),
    "filter": Action("F", "Show only items with findings", toggle_filter),
    "zoom": Action("z", "Zoom the pane", toggle_zoom),
    "history": Action("H", "History of all weeks", show_history, modes=_NOT_TYPING),
    "leverage": Action("V", "Leverage: automations and trials", show_leverage, modes=_NOT_TYPING),
    "runs": Action(
        "R", "Runs, overrides and the protocol's audit", show_runs, needs_week, _NOT_TYPING
    ),
    "week": Action("w", "Switch week", switch_week, modes=_NOT_TYPING),
    "inbox": Action("o", "Unreviewed weeks and operator actions", show_inbox, modes=_NOT_TYPING),
    "sign_off": Action("s", "Sign off the recorded week", sign_off_week, needs_unreviewed_row),
    "down": Action("down,j", "Cursor down", partial(step_row, step=1)),
    "up": Action("up,k", "Cursor up", partial(step_row, step=-1)),
    "top": Action("home,g", "First row", partial(step_row, step=-_FAR)),
    "bottom": Action("end,G", "Last row", partial(step_row, step=_FAR)),
    "next_pane": Action("right,l,tab", "Next pane", partial(step_pane, step=1), modes=_NOT_TYPING),
    "previous_pane": Action(
        "left,h,shift+tab", "Previous pane", partial(step_pane, step=-1), modes=_NOT_TYPING
    ),
    "read_on": Action(
        "pagedown",
        "Scroll the item's text down",
        lambda screen: screen.scroll_detail(1),
    ),
    "read_back": Action(
        "pageup", "Scroll the item's text up", lambda screen: screen.scroll_detail(-1)
    ),
    "theme": Action(
        "t",
        "Switch between dark and light",
        lambda screen: screen.app.run_action("switch_theme"),
        modes=_NOT_TYPING,
    ),
    "back": Action("escape", "Back out", back_out, modes=_ALWAYS),
    "palette": Action("ctrl+p", "Search these actions", _palette, modes=_ALWAYS),
    "help": Action("question_mark,f1", "Help", _help, modes=_ALWAYS),
    "quit": Action("q,ctrl+q", "Quit", quit_app, modes=_ALWAYS),
}

ACTION_ON_KEY = {key: name for name, action in ACTIONS.items() for key in action.keys.split(",")}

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
    "events": "facts",
    "history": "history",
    "palette": "actions",
    "quit": "quit",
    "help": "help",
}


async def run_action(screen: SessionScreen, name: str) -> None:
    action = ACTIONS[name]
    screen.key_bar.end_flash()
    if reason := action.blocked(screen.session):
        screen.say(f"{action.title}: {reason}.", "warn")
    else:
        await screen.attempt(lambda: action.run(screen))


def footer_keys(session: ReviewSession) -> list[tuple[str, str]]:
    if session.cursor.mode == "edit":
        keys = {"enter": "confirm", "tab": "next field", "ctrl+o": "$EDITOR", "ctrl+s": "record"}
        return [*keys.items(), ("escape", "done")]
    if session.cursor.mode == "findings":
        return [("enter", "go to the field"), ("E", "$EDITOR"), ("escape", "back")]
    return [
        (ACTIONS[name].key, word)
        for name, word in _FOOTER.items()
        if not ACTIONS[name].blocked(session)
    ]
