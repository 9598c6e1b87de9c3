"""The one table of actions. Keys, the footer, the palette and the help are all read from it.

Text typed in the wrong place must do no harm. So keys that move never edit, and a letter that would
delete, move, undo, quit, replace a grade or start a program asks first. Keys that are not text,
such as `delete` and `ctrl+z`, act at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product, zip_longest
from operator import methodcaller

from ...ledgers.decisions import Approved, Note
from ...ledgers.leverage_board import Automation
from ...ledgers.loosening import Loosening
from ...leverage.statuses import AutomationStatus
from ...models.evidence import Incident
from ...models.findings import Finding
from ...models.lines import BLANK, Line, Span, labelled, line_of
from ...models.week import Week
from ...week.answers import OwnerDecision
from ..dialogs.dialog import CONFIRM_KEY, ChoiceDialog
from ..dialogs.picker import Picker, PickerEntry
from ..keyed_screen import DOWN, FIRST, LAST, PAGE_BACK, UP
from ..widgets.key_bar import key_name
from . import preconditions as needs
from .commands import decisions, item_editing, navigation, other_screens, reading, recording
from .commands.leaving import quit_app
from .commands.other_screens import routine_answers
from .commands.other_writers import edit_draft_outside, edit_field_outside
from .reader import awaits_adoption
from .session import Mode, ReviewSession
from .session_screen import SessionScreen

ScreenCommand = Callable[[SessionScreen], object]

_PANES: tuple[Mode, ...] = ("browse",)
_ON_AN_ITEM: tuple[Mode, ...] = ("browse", "read")
_NOT_TYPING: tuple[Mode, ...] = ("browse", "findings", "read")
_ALWAYS: tuple[Mode, ...] = ("browse", "findings", "read", "edit")


@dataclass(frozen=True)
class Action:
    keys: str  # blank for one that only the palette offers
    title: str
    run: ScreenCommand
    blocked: Callable[[ReviewSession], str | None] = lambda _: None  # why it cannot run now
    modes: tuple[Mode, ...] = _NOT_TYPING
    is_in_palette: bool = True
    is_paired: bool = False  # it shares a row of the help with the action before it
    is_edit: bool = False  # it changes the draft, so a recorded week asks first
    asks: bool = False  # after a key that is a letter, which may be part of stray text

    @property
    def key(self) -> str:
        return self.keys.partition(",")[0]


def _show_palette(screen: SessionScreen) -> None:
    def line(action: Action) -> Line:
        key: Span = (f"{key_name(action.key):<11}", "accent")
        if reason := action.blocked(screen.session):
            return [key, (f"{action.title} – {reason}", "muted")]
        return [key, (action.title, "")]

    async def run(name: str) -> None:
        if screen.session.cursor.mode not in ACTIONS[name].modes:
            item_editing.close_form(screen)
            screen.set_mode("browse")
        await run_action(screen, name)

    names = [name for name in _GROUPS["Rarely"] | ACTIONS if ACTIONS[name].is_in_palette]
    names.sort(key=lambda name: bool(ACTIONS[name].blocked(screen.session)))
    entries = [PickerEntry(name, line(ACTIONS[name])) for name in names]
    screen.ask(Picker("Actions", entries), run)


@dataclass(frozen=True)
class Reply:
    word: str
    give: ScreenCommand
    is_edit: bool = False


def _replies(session: ReviewSession) -> dict[str, Reply]:
    """What yes and no mean for the thing under the cursor."""
    match session.subject:
        case OwnerDecision() as decision:
            return {
                "yes": Reply("approve", partial(decisions.approve, decision)),
                "no": Reply("decline", partial(decisions.decline, decision)),
            }
        case Approved() | Note() as instruction:
            return {"no": Reply("withdraw", partial(decisions.withdraw, instruction))}
        case AutomationStatus(item=Automation(name=name)) as status:
            adopt = Reply("adopt", lambda screen: routine_answers(screen).adopt(name))
            retire = Reply("retire", lambda screen: routine_answers(screen).retire(name))
            return {"yes": adopt, "no": retire} if awaits_adoption(status) else {"no": retire}
        case Incident() as incident:
            verdicts = {"yes": "kept"} if incident.can_be_kept else {}
            verdicts |= {"partly": "partly", "no": "dropped"}
            return {
                name: Reply(verdict, partial(item_editing.grade_incident, incident, verdict), True)
                for name, verdict in verdicts.items()
            }
        case Finding(is_error=True):
            return {"no": Reply("hand back", decisions.hand_back)}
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
    return Reply(verdict, partial(item_editing.grade_prior_try, verdict=verdict), is_edit=True)


def _reply(keys: str, title: str, name: str) -> Action:
    def blocked(session: ReviewSession) -> str | None:
        return None if name in _replies(session) else "nothing here asks for that"

    def give(screen: SessionScreen) -> object:
        reply = _replies(screen.session)[name]
        return screen.change(partial(reply.give, screen)) if reply.is_edit else reply.give(screen)

    return Action(keys, title, give, blocked, _ON_AN_ITEM)


def _show_help(screen: SessionScreen) -> None:
    """Show the common keys in two columns, so that they fit the smallest screen."""
    groups = help_groups()

    def column(*headings: str) -> Iterator[Line]:
        for heading in headings:
            if heading != headings[0]:
                yield line_of(" " * 36)
            yield line_of(f"{heading:<36}", "strong")
            for keys, text in groups[heading]:
                yield labelled(f"{keys:<8}", f"{text:<28}", "accent")

    rows = zip_longest(column("Read", "Repair"), column("Answer", "Go"), fillvalue=BLANK)
    lines: list[Line] = [[*left, *right] for left, right in rows]
    lines.append(line_of("✗ error   ! warning   ? yours to decide   • not seen yet", "muted"))
    screen.app.push_screen(ChoiceDialog("Keys", lines, {}))


def _move(
    keys: str, title: str, run: ScreenCommand, modes: tuple[Mode, ...] = _ON_AN_ITEM
) -> Action:
    return Action(keys, title, run, modes=modes, is_in_palette=False)


def _step_pane(keys: str, title: str, step: int) -> Action:
    return _move(keys, title, partial(navigation.step_pane, step=step), _NOT_TYPING)


def _shift(keys: str, title: str, step: int) -> Action:
    shift = partial(item_editing.shift_item, step=step)
    return _editing(Action(keys, title, shift, needs.item, _PANES))


def _undo(keys: str, title: str, redo: bool) -> Action:
    run, blocked = partial(item_editing.undo_edit, redo=redo), partial(needs.edit, redo=redo)
    return Action(keys, title, run, blocked, _ON_AN_ITEM, asks=True)


def _editing(action: Action) -> Action:
    return replace(action, is_edit=True, asks=True)


def _paired(action: Action) -> Action:
    return replace(action, is_paired=True)


# By the headings of the help. What is rarely needed is in the palette and the manual alone.
_GROUPS = {
    "Read": {
        "read": Action("v", "Read the week, or go back", reading.toggle_reader, needs.draft),
        "page_on": replace(_move("space", "Page on", reading.page_on), blocked=needs.draft),
        "page_back": _paired(_move(PAGE_BACK, "Page back", partial(reading.scroll_text, pages=-1))),
        "down": _move(DOWN, "Down", partial(navigation.step_row, step=1)),
        "up": _paired(_move(UP, "Up", partial(navigation.step_row, step=-1))),
        "first": _move(FIRST, "First", partial(navigation.go_to_end, step=-1)),
        "last": _paired(_move(LAST, "Last", partial(navigation.go_to_end, step=1))),
        "next_pane": _step_pane("tab,right,l", "Next pane or part", 1),
        "open": Action("enter", "Open or edit", navigation.open_row, needs.draft, _ON_AN_ITEM),
        "next": Action("n", "Go to what needs you next", navigation.next_in_need, needs.draft),
        "search": Action("slash", "Search the week", navigation.search_items, needs.draft),
    },
    "Answer": {
        "yes": _reply("y", "Approve, adopt, or keep", "yes"),
        "no": _reply("x", "Decline, retire, or drop", "no"),
        "partly": _reply("p", "Grade as partly kept", "partly"),
        "comment": Action(
            "c", "Comment (needs a reply)", decisions.write_comment, needs.readable_week
        ),
        "note": Action("N", "Note (blocks nothing)", decisions.write_note, needs.week),
        "hand_back": Action("B", "Hand the week back", decisions.hand_back, needs.readable_week),
        "record": Action("ctrl+s", "Record the week", recording.record_week, modes=_ALWAYS),
        "sign_off": Action("s", "Sign the week off", recording.sign_off_week, needs.unreviewed_row),
    },
    "Repair": {
        "findings": Action(
            "f", "List the findings", methodcaller("set_mode", "findings"), needs.findings
        ),
        "add": Action("a", "Add an item", item_editing.add_item, needs.row, _PANES),
        "delete": _editing(
            Action("d,delete", "Delete the item", item_editing.delete_item, needs.item, _PANES)
        ),
        "undo": _undo("ctrl+z,u", "Undo an edit", redo=False),
        "floors": Action(
            "L", "Lower this week's floors", decisions.ask_to_lower_floors, needs.week
        ),
        "back": _move("escape", "Back. All typing is kept", navigation.back_out, _ALWAYS),
        "palette": _move("ctrl+p", "Every other action", _show_palette, _ALWAYS),
    },
    "Go": {
        "history": Action("H", "History, and other weeks", other_screens.show_history),
        "mechanisms": Action("M", "Mechanisms and runs", other_screens.show_mechanisms),
        "routines": Action("R", "Routines", other_screens.show_routines),
        "trends": Action("T", "Trends", other_screens.show_trends),
        "help": Action("question_mark,f1", "Help", _show_help, modes=_ALWAYS),
        "quit": Action("ctrl+q,q", "Quit", quit_app, modes=_ALWAYS, asks=True),
    },
    "Rarely": {
        "prove": Action(
            "P", "Prove the cited tests again", recording.prove_all, needs.test_command, asks=True
        ),
        "change": Action("D", "Show a Try's whole change", reading.show_whole_change, needs.code),
        "file": Action(
            "O", "Open a Try's code in $EDITOR", reading.open_code_file, needs.code, asks=True
        ),
        "resolve": Action(
            "r", "Resolve or reopen a thread", decisions.resolve_or_reopen, needs.thread
        ),
        "withdraw": Action(
            "",
            "Withdraw an approval or a note",
            decisions.choose_what_to_withdraw,
            needs.instruction,
        ),
        "redo": _undo("ctrl+r,U", "Redo an edit", redo=True),
        "raise": _shift("shift+up,K", "Move the item up", -1),
        "lower": _shift("shift+down,J", "Move the item down", 1),
        "move": _editing(
            Action(
                "m",
                "Move the item to another medium",
                item_editing.move_to_medium,
                needs.media,
                _PANES,
            )
        ),
        "edit_field": _editing(
            Action("ctrl+o,e", "Open the field in $EDITOR", edit_field_outside, needs.text, _ALWAYS)
        ),
        "edit_draft": _editing(Action("E", "Open the whole draft in $EDITOR", edit_draft_outside)),
        "zoom": Action("z", "Give the pane all the room", navigation.toggle_zoom, modes=_PANES),
        "theme": Action(
            "t", "Switch dark and light", lambda screen: screen.app.run_action("theme")
        ),
        "brief": Action("", "Read the brief", reading.read_brief, needs.draft),
        "quota": Action("", "Declare a quota", item_editing.ask_for_quota, modes=_ALWAYS),
        "policy": Action("", "Show the policy and its reasons", other_screens.show_policy),
        "accept": Action(
            "Y", "Accept the looser policy", decisions.ask_to_accept_policy, needs.loosening
        ),
        "scroll_on": _move("pagedown", "Scroll the text on", partial(reading.scroll_text, pages=1)),
        "last_pane": _step_pane("shift+tab,left,h", "Previous pane or part", -1),
    },
}
ACTIONS = {name: action for group in _GROUPS.values() for name, action in group.items()}
ACTION_ON_KEY = {
    (mode, key): name
    for name, action in ACTIONS.items()
    for mode, key in product(action.modes, action.keys.split(","))
}


def help_groups() -> dict[str, list[tuple[str, str]]]:
    """The keys and their words under each heading, for the help and the manual."""
    groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _GROUPS}
    groups["Go"].append(("1-9", "To a pane"))  # these keys come from the policy's media
    for heading, rows in groups.items():
        for action in _GROUPS[heading].values():
            if action.is_paired:
                key, title = rows.pop()
                rows.append((f"{key} {action.key}", f"{title}, {action.title.lower()}"))
            elif action.keys:
                rows.append((key_name(action.key), action.title))
    groups["Repair"].append((CONFIRM_KEY, "Confirm, in a dialog"))
    return groups


async def run_action(screen: SessionScreen, name: str, key: str = "") -> None:
    action, row = ACTIONS[name], screen.session.row
    screen.key_bar.end_flash()
    if reason := action.blocked(screen.session):
        screen.say(f"{action.title}: {reason}.", "warn")
    elif action.asks and len(key) == 1:
        lines = [line_of(row.text)] if row and action.modes is _PANES else []
        if at_once := [other for other in action.keys.split(",") if len(other) > 1]:
            lines.append(line_of(f"The key {at_once[0]} does this without asking.", "muted"))
        verb = action.title.split()[0]
        screen.confirm_on_row(f"{action.title}?", lines, verb, partial(run_action, screen, name))
    elif action.is_edit:
        await screen.change(partial(action.run, screen))
    else:
        await screen.attempt(partial(action.run, screen))


def footer_keys(session: ReviewSession) -> list[tuple[str, str]]:
    """The keys for the footer, the most useful first, since a narrow bar drops from the end."""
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
        words |= {"page_on": "page on", "next": "next for you", "open": "open"}
        words |= {"open": "repair"} if isinstance(session.subject, Finding) else {}
    else:
        words |= {"read": "read", "next": "next for you", "open": "edit"}
    if session.verdict and session.verdict.state == "refused":
        words["hand_back"] = "" if "hand back" in words.values() else "hand back"
    elif session.verdict and not session.report.blockers:
        words["record"] = "record"
    words |= {"sign_off": "sign off", "comment": "comment", "note": "note"}
    words |= {"back": "panes"} if mode == "read" else {"add": "add", "findings": "findings"}
    words |= {"history": "history", "mechanisms": "mechanisms", "quit": "quit", "help": "help"}
    return [
        (ACTIONS[name].key, word)
        for name, word in words.items()
        if word and not ACTIONS[name].blocked(session)
    ]
