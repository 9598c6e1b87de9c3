"""The one table of actions. Keys, the footer, the palette and the help are all read from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product, zip_longest
from operator import methodcaller

from ...ledgers.leverage_board import Automation
from ...ledgers.loosening import Loosening
from ...leverage.statuses import AutomationStatus
from ...models.findings import Finding
from ...models.lines import BLANK, Line, Span, labelled, line_of
from ...models.week import Week
from ...week.answers import OwnerDecision
from ..dialogs.dialog import Question
from ..dialogs.picker import Picker, PickerEntry
from ..keyed_screen import DOWN, FIRST, LAST, PAGE_BACK, UP
from ..widgets.key_bar import key_name
from . import preconditions as needs
from .commands import decisions, item_editing, navigation, other_screens, reading, recording
from .commands.leaving import quit_app
from .commands.other_writers import edit_draft_outside, edit_field_outside
from .session import Mode, ReviewSession
from .session_screen import SessionScreen

_PANES: tuple[Mode, ...] = ("browse",)
_ON_AN_ITEM: tuple[Mode, ...] = ("browse", "read")
_NOT_TYPING: tuple[Mode, ...] = ("browse", "findings", "read")
_ALWAYS: tuple[Mode, ...] = ("browse", "findings", "read", "edit")


@dataclass(frozen=True)
class Action:
    keys: str  # blank for one that only the palette offers
    title: str
    run: Callable[[SessionScreen], object]
    blocked: Callable[[ReviewSession], str | None] = lambda _: None  # why it cannot run now
    modes: tuple[Mode, ...] = _NOT_TYPING

    @property
    def key(self) -> str:
        return self.keys.partition(",")[0]


def _palette(screen: SessionScreen) -> None:
    def line(action: Action) -> Line:
        key: Span = (f"{key_name(action.key):<10}", "accent")
        if reason := action.blocked(screen.session):
            return [key, (f"{action.title} – {reason}", "muted")]
        return [key, (action.title, "")]

    async def run(name: str) -> None:
        if screen.session.cursor.mode not in ACTIONS[name].modes:
            item_editing.close_form(screen)
            screen.set_mode("browse")
        await run_action(screen, name)

    names = sorted(_RARE | _COMMON, key=lambda name: bool(ACTIONS[name].blocked(screen.session)))
    entries = [PickerEntry(name, line(ACTIONS[name])) for name in names]
    screen.ask(Picker("Actions", entries), run)


@dataclass(frozen=True)
class Reply:
    word: str
    give: Callable[[SessionScreen], object]


def _replies(session: ReviewSession) -> dict[str, Reply]:
    """What yes and no mean for the thing under the cursor."""
    match session.subject:
        case OwnerDecision() as decision:
            return {
                "yes": Reply("approve", partial(decisions.approve, decision)),
                "no": Reply("decline", partial(decisions.decline, decision)),
            }
        case AutomationStatus(item=Automation(name=name)) as status:
            adopt = Reply("adopt", lambda screen: decisions.routine_answers(screen).adopt(name))
            retire = Reply("retire", lambda screen: decisions.routine_answers(screen).retire(name))
            waits = status.changed or status.days_waiting is not None
            return {"yes": adopt, "no": retire} if waits else {"no": retire}
        case Finding(is_error=True):
            repair = Reply("repair", navigation.open_row)
            return {"yes": repair, "no": Reply("hand back", decisions.hand_back)}
        case Loosening():
            return {"yes": Reply("accept", decisions.ask_to_accept_policy)}
        case Week():
            return {"yes": Reply("read it", navigation.open_row)}
        case _ if session.row and session.row.item and session.row.section == "priorTryReview":
            return {"yes": _grade("kept"), "partly": _grade("partly"), "no": _grade("dropped")}
        case _ if session.thread and session.thread.state == "answered":
            return {"yes": Reply("resolve", decisions.resolve_or_reopen)}
        case _:
            return {}


def _grade(verdict: str) -> Reply:
    return Reply(verdict, partial(item_editing.grade_prior_try, verdict=verdict))


def _reply(keys: str, title: str, name: str) -> Action:
    def blocked(session: ReviewSession) -> str | None:
        return None if name in _replies(session) else "nothing here asks for that"

    def give(screen: SessionScreen) -> object:
        return _replies(screen.session)[name].give(screen)

    return Action(keys, title, give, blocked, _ON_AN_ITEM)


def _help(screen: SessionScreen) -> None:
    """In two columns, so that it fits the smallest screen."""
    columns: list[list[Line]] = [[], []]
    for number, (title, rows) in enumerate(HELP.items()):
        column = columns[number % 2]
        column.append(line_of(f"{title:<36}", "strong"))
        column += (labelled(f"{keys:<9}", f"{text:<27}", "accent") for keys, text in rows.items())
        column.append(line_of(" " * 36))
    lines: list[Line] = [[*left, *right] for left, right in zip_longest(*columns, fillvalue=BLANK)]
    lines.append(line_of("✗ error   ! warning   ? yours to decide   • not seen yet", "muted"))
    screen.app.push_screen(Question("Keys", lines, {}))


def _edits(keys: str, title: str, run: Callable[[SessionScreen], object]) -> Action:
    return Action(keys, title, run, needs.item, _PANES)


def _moves(keys: str, title: str, run: Callable[[SessionScreen], object]) -> Action:
    return Action(keys, title, run, modes=_ON_AN_ITEM)


HELP = {
    "Read": {
        "v": "The brief, then the week",
        "space b": "Page on, page back",
        "j k": "Down, up",
        "g G": "First, last",
        "tab": "Next pane or part",
        "enter": "Open or edit",
        "n": "Next that needs you",
        "/": "Search",
    },
    "Answer": {
        "y": "Approve, adopt, kept",
        "x": "Decline, retire, dropped",
        "p": "Partly kept",
        "c": "Comment: needs a reply",
        "N": "Note: blocks nothing",
        "B": "Hand the week back",
        "ctrl+s": "Record the week",
        "s": "Sign a recorded week off",
    },
    "Repair": {
        "f": "List the findings",
        "a d": "Add or delete an item",
        "u U": "Undo, redo",
        "L": "Lower this week's floors",
        "esc": "Back. All typing is kept",
        "ctrl+p": "Every other action",
    },
    "Go": {
        "1-9": "To a pane",
        "H": "History, and other weeks",
        "M": "Mechanisms and runs",
        "R": "Routines",
        "T": "Trends",
        "q": "Quit",
    },
}

_MOVES = {
    "down": _moves(DOWN, "Down", partial(navigation.step_row, step=1)),
    "up": _moves(UP, "Up", partial(navigation.step_row, step=-1)),
    "first": _moves(FIRST, "First", partial(navigation.go_to_end, step=-1)),
    "last": _moves(LAST, "Last", partial(navigation.go_to_end, step=1)),
    "page_on": Action("space", "Page on", reading.page_on, needs.draft, _ON_AN_ITEM),
    "scroll_on": _moves("pagedown", "Page on", partial(reading.scroll_text, pages=1)),
    "page_back": _moves(PAGE_BACK, "Page back", partial(reading.scroll_text, pages=-1)),
    "next_pane": Action("tab,right,l", "Next pane", partial(navigation.step_pane, step=1)),
    "last_pane": Action("shift+tab,left,h", "Last pane", partial(navigation.step_pane, step=-1)),
    "back": Action("escape", "Back", navigation.back_out, modes=_ALWAYS),
    "palette": Action("ctrl+p", "Actions", _palette, modes=_ALWAYS),
}
_COMMON = {
    "read": Action("v", "Read the week, or go back", reading.toggle_reader, needs.draft),
    "open": Action("enter", "Open or edit", navigation.open_row, needs.draft, _ON_AN_ITEM),
    "next": Action("n", "Go to what needs you next", navigation.next_in_need, needs.draft),
    "search": Action("slash", "Search the week", navigation.search_items, needs.draft),
    "yes": _reply("y", "Approve, adopt, or grade as kept", "yes"),
    "no": _reply("x", "Decline, retire, or grade as dropped", "no"),
    "partly": _reply("p", "Grade as partly kept", "partly"),
    "comment": Action("c", "Comment for the agent", decisions.write_comment, needs.readable_week),
    "note": Action("N", "Leave a note for the agent", decisions.write_note, needs.week),
    "hand_back": Action("B", "Hand the week back", decisions.hand_back, needs.readable_week),
    "record": Action("ctrl+s", "Record the week", recording.record_week, modes=_ALWAYS),
    "sign_off": Action("s", "Sign the week off", recording.sign_off_week, needs.unreviewed_row),
    "findings": Action(
        "f", "List the findings", methodcaller("set_mode", "findings"), needs.findings
    ),
    "add": Action("a", "Add an item", item_editing.add_item, needs.row, _PANES),
    "delete": _edits("d,delete", "Delete the item", item_editing.delete_item),
    "undo": Action("u,ctrl+z", "Undo an edit", item_editing.undo_edit, needs.edit, _ON_AN_ITEM),
    "redo": Action(
        "U,ctrl+y",
        "Redo an edit",
        partial(item_editing.undo_edit, redo=True),
        partial(needs.edit, redo=True),
        _ON_AN_ITEM,
    ),
    "floors": Action("L", "Lower this week's floors", decisions.ask_to_lower_floors, needs.week),
    "history": Action("H", "History, and other weeks", other_screens.show_history),
    "mechanisms": Action("M,A", "Mechanisms and runs", other_screens.show_mechanisms),
    "routines": Action("R,V", "Routines", other_screens.show_routines),
    "trends": Action("T", "Trends", other_screens.show_trends),
    "help": Action("question_mark,f1", "Help", _help, modes=_ALWAYS),
    "quit": Action("q,ctrl+q", "Quit", quit_app, modes=_ALWAYS),
}
_RARE = {
    "prove": Action("P", "Prove the cited tests again", recording.prove_all, needs.test_command),
    "change": Action("D", "Show a Try's whole change", reading.show_whole_change, needs.code),
    "file": Action("O", "Open a Try's code in $EDITOR", reading.open_code_file, needs.code),
    "resolve": Action("r", "Resolve or reopen a thread", decisions.resolve_or_reopen, needs.thread),
    "raise": _edits("K,shift+up", "Move the item up", partial(item_editing.shift_item, step=-1)),
    "lower": _edits("J,shift+down", "Move the item down", partial(item_editing.shift_item, step=1)),
    "move": Action(
        "m", "Move the item to another medium", item_editing.move_to_medium, needs.media, _PANES
    ),
    "edit_field": Action(
        "e,ctrl+o", "Open the field in $EDITOR", edit_field_outside, needs.text, _ALWAYS
    ),
    "edit_draft": Action("E", "Open the whole draft in $EDITOR", edit_draft_outside),
    "zoom": Action("z", "Give the pane all the room", navigation.toggle_zoom, modes=_PANES),
    "theme": Action("t", "Switch dark and light", lambda screen: screen.app.run_action("theme")),
    "brief": Action("", "Read the brief", reading.read_brief, needs.draft),
    "quota": Action("", "Declare a quota", item_editing.ask_for_quota, modes=_ALWAYS),
    "policy": Action("", "Show the policy and its reasons", other_screens.show_policy),
    "accept": Action(
        "Y", "Accept the looser policy", decisions.ask_to_accept_policy, needs.loosening
    ),
}
ACTIONS = _MOVES | _COMMON | _RARE
ACTION_ON_KEY = {
    (mode, key): name
    for name, action in ACTIONS.items()
    for mode, key in product(action.modes, action.keys.split(","))
}


def help_groups() -> dict[str, list[tuple[str, str]]]:
    """For the manual: the help, and what it leaves to the palette."""
    rare = [(action.key, action.title) for action in _RARE.values() if action.keys]
    return {title: list(rows.items()) for title, rows in HELP.items()} | {"Rarely": rare}


async def run_action(screen: SessionScreen, name: str) -> None:
    action = ACTIONS[name]
    screen.key_bar.end_flash()
    if reason := action.blocked(screen.session):
        screen.say(f"{action.title}: {reason}.", "warn")
    else:
        await screen.attempt(lambda: action.run(screen))


def footer_keys(session: ReviewSession) -> list[tuple[str, str]]:
    """The most useful first, since a narrow bar drops from the end."""
    mode = session.cursor.mode
    if mode == "edit":
        keys = {"enter": "confirm", "tab": "next field", "ctrl+o": "$EDITOR", "escape": "done"}
        return list(keys.items())
    if mode == "findings":
        return [
            ("enter", "go to it"),
            ("B", "hand back"),
            ("L", "lower floors"),
            ("escape", "back"),
        ]
    words = {name: reply.word for name, reply in _replies(session).items()}
    if mode == "read":
        words |= {"page_on": "page on", "next_pane": "next part", "open": "open"}
    else:
        words |= {"read": "read", "next": "next for you", "open": "edit"}
    if session.report.blockers and not session.is_as_recorded:
        words["hand_back"] = "" if "hand back" in words.values() else "hand back"
    elif not session.is_as_recorded:
        words["record"] = "record"
    words |= {"sign_off": "sign off", "comment": "comment", "note": "note"}
    words |= {"back": "panes"} if mode == "read" else {"add": "add", "findings": "findings"}
    words |= {"history": "history", "mechanisms": "mechanisms", "quit": "quit", "help": "help"}
    return [
        (ACTIONS[name].key, word)
        for name, word in words.items()
        if word and not ACTIONS[name].blocked(session)
    ]
