"""The reader's commands, and looking further into the code behind a Try."""

from ....mechanisms.audit.code_report import whole_change_lines
from ....models.errors import RetroError
from ....models.paths import SUMMARY
from ....models.text import counted
from ...browser import TextScreen
from ..preconditions import unreviewed_row
from ..session import ReviewSession
from ..session_screen import SessionScreen
from .other_writers import hand_over_to_editor


def open_reader(screen: SessionScreen) -> None:
    """Open the reader at the cursor's item, or at the brief if the cursor has not been moved."""
    session = screen.session
    row = session.row if session.cursor.has_moved else None
    if row and not row.item and row.section != SUMMARY:  # a heading: start at its first item
        following = (
            other for other in session.rows(row.place.medium) if other.section == row.section
        )
        row = next((other for other in following if other.item), row)
    session.cursor.mode = "read"
    screen.reader.open(row and row.key)
    screen.set_mode("read")


def toggle_reader(screen: SessionScreen) -> None:
    if screen.session.cursor.mode == "read":
        screen.set_mode("browse")
    else:
        open_reader(screen)


def read_brief(screen: SessionScreen) -> None:
    screen.session.cursor.has_moved = False
    open_reader(screen)


def scroll_text(screen: SessionScreen, pages: int) -> None:
    if screen.session.cursor.mode != "read":
        screen.side.scroll_text(pages)
    elif pages > 0:
        page_on(screen)
    else:
        screen.reader.page_back()
        screen.redraw()


def page_on(screen: SessionScreen) -> None:
    """The panes have no pages, so there it goes to the next item that is not seen."""
    if screen.session.cursor.mode != "read":
        _go_to_next_unseen(screen)
        return
    session, was_all_seen = screen.session, screen.session.progress.coverage.is_complete
    has_turned, coverage = screen.reader.page_on(), session.progress.coverage
    if coverage.is_complete and not (was_all_seen and has_turned):
        screen.say(f"You have seen the whole week. {_how_to_finish(session)}.", "good")
    elif not has_turned and screen.reader.go_to_unseen():
        unseen = coverage.total - coverage.seen
        screen.say(f"That was the end. Here is the first of {unseen} not seen.")
    screen.redraw()


def _how_to_finish(session: ReviewSession) -> str:
    if (verdict := session.verdict) is None:
        return "It is reviewed" if unreviewed_row(session) else "s signs it off"
    if verdict.state == "refused":
        return "n goes to each error, and B hands it back"
    return f"It {verdict.words}" if session.report.blockers else "ctrl+s records it"


def _go_to_next_unseen(screen: SessionScreen) -> None:
    progress = screen.session.progress
    unseen = screen.session.next_place(lambda row: row.place in progress.states and row.is_unseen)
    if screen.select(unseen):
        return
    if progress.deleted:
        deletions = counted(len(progress.deleted), "deletion")
        screen.say(f"{deletions} left to see. v shows what is gone.", "warn")
    else:
        screen.say("Every item has been seen.", "good")


def show_whole_change(screen: SessionScreen) -> None:
    if code := screen.session.mechanism_code:
        title = f"{code.then.file}: all that its week changed"
        screen.app.push_screen(TextScreen(title, whole_change_lines(code)))


def open_code_file(screen: SessionScreen) -> None:
    if code := screen.session.mechanism_code:
        path = screen.session.workspace.root / code.then.file
        if not path.is_file():
            raise RetroError(f"{code.then.file} is no longer there. D shows it as it was.")
        hand_over_to_editor(screen, path, (code.now or code.then).line)
