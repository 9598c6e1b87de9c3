"""The one table of actions. Keys, the footer, the palette and the help are all read from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

from ...models.lines import BLANK, Line, labelled, line_of
from ..dialogs.dialog import Question
from ..dialogs.picker import Picker, PickerEntry
from ..widgets.key_bar import key_name
from .commands.decisions import (
    ask_to_accept_policy,
    ask_to_lower_floors,
    resolve_or_reopen,
    write_comment,
)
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
    show_policy,
    show_runs,
    show_threads,
    show_trends,
)
from .commands.other_writers import edit_draft_outside, edit_field_outside
from .commands.reading import in_reader, open_backing_file, open_reader, page_on, show_whole_change
from .commands.recording import prove_all, record_week, sign_off_week
from .preconditions import (
    needs_backing,
    needs_draft,
    needs_findings,
    needs_item,
    needs_loosening,
    needs_other_medium,
    needs_prior_try,
    needs_readable_week,
    needs_row,
    needs_step,
    needs_test_command,
    needs_text,
    needs_text_of_week,
    needs_thread,
    needs_unreviewed_row,
    needs_week,
)
from .reader import Reader
from .session import Mode, ReviewSession
from .session_screen import SessionScreen

_PANES: tuple[Mode, ...] = ("browse",)
_READER: tuple[Mode, ...] = ("read",)
_ON_AN_ITEM: tuple[Mode, ...] = ("browse", "read")
_NOT_READING: tuple[Mode, ...] = ("browse", "findings")
_NOT_TYPING: tuple[Mode, ...] = ("browse", "findings", "read")
_ALWAYS: tuple[Mode, ...] = ("browse", "findings", "read", "edit")
_FAR = 100_000


@dataclass(frozen=True)
class Action:
    keys: str
    title: str
    run: Callable[[SessionScreen], object]
    blocked: Callable[[ReviewSession], str | None] = lambda _: None  # why it cannot run now
    modes: tuple[Mode, ...] = _PANES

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
            screen.set_mode("browse")
        await run_action(screen, name)

    is_reading = screen.session.cursor.mode == "read"
    entries = [
        PickerEntry(name, line(action))
        for name, action in ACTIONS.items()
        if name != "palette" and (is_reading or action.modes != _READER)
    ]
    screen.ask(Picker("Actions", entries), run)


def help_groups() -> dict[str, list[tuple[str, str]]]:
    """For each task, its keys and what they do. A Monday's come first, and stand again below."""
    groups = {"A Monday, in ten keys": list(_MONDAY.items())}
    for title, actions in ACTION_GROUPS.items():
        groups[title] = [
            (" ".join(map(key_name, action.keys.split(","))), action.title)
            for action in actions.values()
        ]
    groups["Moving in the panes"].insert(0, ("1-9", "Jump to a pane"))
    return groups


def _help(screen: SessionScreen) -> None:
    lines: list[Line] = []
    for title, rows in help_groups().items():
        lines.append(line_of(title, "strong"))
        lines += (labelled(f"  {keys:<20}", text, "accent") for keys, text in rows)
        lines.append(BLANK)
    lines.append(line_of("In the form: enter confirms, tab skips, esc closes. All typing is kept."))
    lines.append(line_of("✗ error   ! warning   • not seen yet   ? not verified", "muted"))
    screen.app.push_screen(Question("Keys (↑ ↓ scroll)", lines, {"ok": "Close"}))


def _grading(key: str, verdict: str) -> Action:
    grade = partial(grade_prior_try, verdict=verdict)
    return Action(key, f"Grade a prior Try as {verdict}", grade, needs_prior_try, _ON_AN_ITEM)


def _in_reader(keys: str, title: str, move: Callable[[Reader], object]) -> Action:
    return Action(keys, title, in_reader(move), modes=_READER)


def _screen(key: str, title: str, show: Callable[[SessionScreen], object]) -> Action:
    return Action(key, title, show, modes=_NOT_TYPING)


_MONDAY = {
    "v": "Read the week, with what needs you first",
    "space": "Page on, and mark what was shown as seen",
    "j k": "Next or previous item",
    "enter": "Open an item. In the panes, edit it",
    "c": "Comment for the agent",
    "r": "Resolve a thread that has its reply",
    "y p x": "Grade a prior Try as kept, partly or dropped",
    "P": "Prove the cited tests",
    "ctrl+s": "Record. If the agent has, s signs off",
    "esc": "Back",
}

ACTION_GROUPS: dict[str, dict[str, Action]] = {
    "Reading": {
        "read": Action("v", "Open the reader", open_reader, needs_draft, _NOT_READING),
        "page_on": Action("space,pagedown", "Reader: page on", page_on, modes=_READER),
        "page_back": _in_reader("b,pageup", "Reader: page back", Reader.page_back),
        "next_block": _in_reader("j,down", "Reader: next item", lambda reader: reader.step(1)),
        "last_block": _in_reader("k,up", "Reader: previous item", lambda reader: reader.step(-1)),
        "start": _in_reader("home,g", "Reader: the start", Reader.go_to_start),
        "end": _in_reader("end,G", "Reader: the end", lambda reader: reader.go_to(-1)),
        "fold": _in_reader("enter", "Reader: open or fold the item", Reader.toggle_fold),
        "close_reader": Action("v", "Reader: back to the panes", back_out, modes=_READER),
        "whole_change": Action(
            "D", "Show the whole change behind a Try", show_whole_change, needs_backing, _ON_AN_ITEM
        ),
        "open_file": Action(
            "O", "Open a Try's code in $EDITOR", open_backing_file, needs_backing, _ON_AN_ITEM
        ),
    },
    "Deciding": {
        "record": Action("ctrl+s", "Record the week, or supersede it", record_week, modes=_ALWAYS),
        "sign_off": Action(
            "s", "Sign off the recorded week", sign_off_week, needs_unreviewed_row, _ON_AN_ITEM
        ),
        "comment": Action(
            "c", "Comment for the agent", write_comment, needs_text_of_week, _ON_AN_ITEM
        ),
        "resolve": Action(
            "r", "Resolve or reopen a thread", resolve_or_reopen, needs_thread, _ON_AN_ITEM
        ),
        "threads": _screen("C", "List every thread", show_threads),
        "kept": _grading("y", "kept"),
        "partly": _grading("p", "partly"),
        "dropped": _grading("x", "dropped"),
        "prove": Action(
            "P", "Prove that the cited tests bite", prove_all, needs_test_command, _ON_AN_ITEM
        ),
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
    },
    "Finding things": {
        "next_unseen": Action("space", "Next item not yet seen", next_unseen, needs_row),
        "next_finding": Action("n", "Next finding", partial(next_finding, step=1), needs_findings),
        "previous_finding": Action(
            "N", "Previous finding", partial(next_finding, step=-1), needs_findings
        ),
        "findings": Action(
            "f",
            "List the findings",
            lambda screen: screen.set_mode("findings"),
            needs_findings,
            _ON_AN_ITEM,
        ),
        "search": Action("slash", "Search all panes", search_items, needs_row),
        "filter": Action("F", "Show only items with findings", toggle_filter),
        "zoom": Action("z", "Zoom the pane", toggle_zoom),
    },
    "Editing": {
        "edit": Action("enter", "Edit", edit_item, needs_row),
        "add": Action("a", "Add an item", add_item, needs_row),
        "delete": Action("d,delete", "Delete the item", delete_item, needs_item),
        "raise": Action("K,shift+up", "Move the item up", partial(shift_item, step=-1), needs_item),
        "lower": Action(
            "J,shift+down", "Move the item down", partial(shift_item, step=1), needs_item
        ),
        "move": Action("m", "Move the item to another medium", move_to_medium, needs_other_medium),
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
            (*_ON_AN_ITEM, "edit"),
        ),
        "edit_draft": _screen("E", "Open the whole draft in $EDITOR", edit_draft_outside),
        "quota": Action("plus", "Declare a quota", ask_for_quota, modes=_ALWAYS),
        "events": Action("i", "What happened this week", show_events, needs_readable_week),
    },
    "Other screens": {
        "history": _screen("H", "History of all weeks", show_history),
        "week": _screen("w", "Switch week", switch_week),
        "inbox": _screen("o", "Unreviewed weeks and operator actions", show_inbox),
        "trends": _screen("T", "Trends", show_trends),
        "audit": _screen("A", "Audit past mechanisms", show_audit),
        "leverage": _screen("V", "Leverage: automations and trials", show_leverage),
        "runs": Action(
            "R", "Runs, overrides and the protocol's audit", show_runs, needs_week, _NOT_TYPING
        ),
        "policy": _screen("comma", "The policy and its reasons", show_policy),
    },
    "Moving in the panes": {
        "down": Action("down,j", "Cursor down", partial(step_row, step=1)),
        "up": Action("up,k", "Cursor up", partial(step_row, step=-1)),
        "top": Action("home,g", "First row", partial(step_row, step=-_FAR)),
        "bottom": Action("end,G", "Last row", partial(step_row, step=_FAR)),
        "next_pane": Action(
            "right,l,tab", "Next pane", partial(step_pane, step=1), modes=_NOT_READING
        ),
        "previous_pane": Action(
            "left,h,shift+tab", "Previous pane", partial(step_pane, step=-1), modes=_NOT_READING
        ),
        "read_on": Action(
            "pagedown", "Scroll the item's text down", lambda screen: screen.scroll_detail(1)
        ),
        "read_back": Action(
            "pageup", "Scroll the item's text up", lambda screen: screen.scroll_detail(-1)
        ),
    },
    "The app": {
        "theme": _screen(
            "t",
            "Switch between dark and light",
            lambda screen: screen.app.run_action("switch_theme"),
        ),
        "back": Action("escape", "Back out", back_out, modes=_ALWAYS),
        "palette": Action("ctrl+p", "Search these actions", _palette, modes=_ALWAYS),
        "help": Action("question_mark,f1", "Help", _help, modes=_ALWAYS),
        "quit": Action("q,ctrl+q", "Quit", quit_app, modes=_ALWAYS),
    },
}
ACTIONS = {name: action for group in ACTION_GROUPS.values() for name, action in group.items()}
ACTION_ON_KEY = {
    (mode, key): name
    for name, action in ACTIONS.items()
    for mode, key in product(action.modes, action.keys.split(","))
}

# The most useful first, since a narrow bar drops from the end.
_FOOTER = {
    "read": "read",
    "page_on": "page on",
    "sign_off": "sign off",
    "resolve": "resolve",
    "kept": "kept",
    "partly": "partly",
    "dropped": "dropped",
    "next_block": "next",
    "fold": "open/fold",
    "next_finding": "finding",
    "edit": "edit",
    "comment": "comment",
    "record": "record",
    "add": "add",
    "whole_change": "change",
    "open_file": "file",
    "close_reader": "panes",
    "next_unseen": "unseen",
    "findings": "findings",
    "search": "search",
    "events": "facts",
    "threads": "threads",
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
        if session.cursor.mode in ACTIONS[name].modes and not ACTIONS[name].blocked(session)
    ]
