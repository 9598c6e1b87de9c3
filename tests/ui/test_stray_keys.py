"""Text that was meant for somewhere else does no harm, and moving never edits."""

import random
import string

import pytest

from retrogate.models.week import Week
from retrogate.screens.dialogs.dialog import Dialog
from retrogate.screens.review.actions import ACTION_ON_KEY
from retrogate.screens.review.session import ReviewSession

from driving import CONFIRM, operator
from routines import build
from support import PASSPHRASE, PREVIOUS_WEEK, WEEK, a_try, kana, know_key, small_week

REFUNDS = "Refund up to USD 15 without asking"
MOVES = ("n", "j", "k", "g", "G", "tab", "shift+tab", "space", "b", "h", "l", "1", "v")
# The keys that lead from the panes to each screen, and to each dialog that has no field.
PLACES = {
    "an item": ("j", "j"),
    "a decision": ("G", "n"),
    "a grade": ("G",),
    "the findings": ("f",),
    "the reader": ("v",),
    "a decision in the reader": ("v", "n"),
    "help": ("?",),
    "history": ("H",),
    "a week in history": ("H", "G", "k"),
    "mechanisms": ("M",),
    "routines": ("R",),
    "trends": ("T",),
    "a text": ("ctrl+p", *"show the policy", "enter"),
    "recording": ("ctrl+s",),
    "recording, on its button": ("ctrl+s", "tab"),
    "signing off": ("s",),
    "deleting": ("j", "j", "d"),
}
LETTER_KEYS = sorted({key for _, key in ACTION_ON_KEY if len(key) == 1} | set("iw/? "))


def busy_week(week=WEEK, **more):
    """A decision, a reply, a grade and a warning: something for each key to act on."""
    decision = a_try("refund", "owner-decision", "") | {"text": REFUNDS}
    replied = {"text": "Replied fast", "review": {"comment": "When?", "reply": "On Tuesday"}}
    return small_week(week, keep=[replied, "Posted daily"], tryNext=[a_try(week), decision], **more)


@pytest.fixture
def busy(small):
    """Last week waits for its sign-off, this week has a draft, and there is a routine."""
    assert small.record(busy_week(PREVIOUS_WEEK)).status == 0
    grade = {"try": a_try(PREVIOUS_WEEK)["text"], "verdict": "kept"}
    small.draft(busy_week(priorTryReview=[{"try": REFUNDS, "verdict": "partly"}, grade]))
    build(small)
    with small.workspace.locked():
        small.operator.enrol(small.operator.key)
    return small


def stored(project):
    return {path.name: path.read_bytes() for path in project.workspace.folder.rglob("*.jsonl")}


def said(session):
    """The week's words. A blank item that waits in its open form says nothing."""
    return list(session.root.content().values())


async def back_to_the_panes(ui, week):
    while ui.app.screen is not ui.review or ui.session.cursor.mode != "browse":
        await ui.press("escape")
    if str(ui.session.week) != week:
        other = ReviewSession(ui.session.workspace, ui.session.facts, Week.parse(week))
        ui.review.post_message(ui.review.Replaced(other))
        await ui.sync()
    ui.session.cursor.visited.clear()
    await ui.press("g", "escape")


def a_line_of_text(chance):
    letters = chance.choice([LETTER_KEYS, LETTER_KEYS, string.printable[:95] + "語。"])
    return "".join(chance.choices(letters, k=chance.randint(1, 6)))


@pytest.mark.parametrize("week", [WEEK, PREVIOUS_WEEK], ids=["a draft", "a recorded week"])
async def test_no_text_records_signs_off_or_deletes_anything(busy, week):
    chance, ledgers = random.Random(week), stored(busy)
    async with operator(busy, week, size=(80, 24)) as ui:
        ui.session.operator = busy.operator  # whose key is open, so nothing asks for a passphrase
        words = said(ui.session)
        for place, keys in PLACES.items():
            for text in (PASSPHRASE, a_line_of_text(chance)):
                await ui.press(*keys)
                await ui.type(text)
                assert ui.session.cursor.mode != "edit", (place, text)
                await ui.press("enter")
                await back_to_the_panes(ui, week)
                assert (stored(busy), said(ui.session)) == (ledgers, words), (place, text)


async def test_no_letter_with_enter_after_it_does_so_either(busy):
    ledgers = stored(busy)
    trials = [(PLACES["an item"], LETTER_KEYS), (("R",), "yxiwp"), (("H", "G", "k"), "sy")]
    trials += [(PLACES[place], "yxp") for place in ("a decision", "a grade")]
    async with operator(busy, size=(80, 24)) as ui:
        ui.session.operator = busy.operator
        words = said(ui.session)
        await ui.press("j", "j", "shift+down", "ctrl+z", "g")  # something to undo, and to redo
        for keys, letters in trials:
            for letter in letters:
                await ui.press(*keys, letter)
                assert ui.session.cursor.mode != "edit", letter
                await ui.press("enter")
                await back_to_the_panes(ui, WEEK)
                assert (stored(busy), said(ui.session)) == (ledgers, words), (keys, letter)


async def test_a_passphrase_typed_out_of_habit_is_neither_a_key_nor_a_note(busy):
    async with operator(busy, size=(80, 24)) as ui:
        ui.session.operator = busy.operator
        await ui.type("vny")
        assert "no passphrase is needed" in ui.screen
        await ui.type(f"Until March\n{PASSPHRASE}\n")
        assert "Not done yet: ctrl+y confirms" in ui.screen
        await ui.type(CONFIRM)
    assert busy.rows("decisions")[-1]["note"] == "Until March"


async def test_n_goes_to_decisions_first_and_only_moves(small):
    small.draft(
        small_week(
            tryNext=[
                a_try() | {"operation": "Daily"},
                busy_week()["media"]["bluesky"]["tryNext"][1],
            ]
        )
    )
    know_key(small)
    async with operator(small, size=(80, 24)) as ui:
        words = said(ui.session)
        for start in ("escape", "v"):
            ui.session.cursor.visited.clear()
            await ui.press("g", "escape", start, "n")
            assert ui.session.subject.text == REFUNDS
            await ui.press("n")
            assert str(ui.session.row.place) == "media.bluesky.tryNext[0]"
            assert ui.session.cursor.mode != "edit"
        await ui.type("ny39")
        assert "Approve this?" in ui.screen
        assert said(ui.session) == words


async def test_moving_opens_nothing_and_changes_nothing(busy):
    chance, before = random.Random(1), busy.draft_path().read_text()
    async with operator(busy, size=(80, 24)) as ui:
        for key in chance.choices(MOVES, k=60):
            await ui.press(key)
            assert ui.session.cursor.mode != "edit", key
            assert not isinstance(ui.app.screen, Dialog), key
        await ui.sync()
    assert busy.draft_path().read_text() == before


@pytest.mark.parametrize(
    "keys", [("enter",), ("a", "enter"), ("delete",), ("shift+down",), ("ctrl+o",), ("E", "ctrl+y")]
)
async def test_a_recorded_week_asks_before_its_first_change(small, keys):
    small.record(small_week(keep=["one", "two"]))
    async with operator(small, size=(80, 24)) as ui:
        await ui.press("j", "j", *keys, *"stray", "enter")
        assert f"Change {WEEK}, which is recorded?" in await ui.sees()
        assert not small.draft_path().exists()


async def test_a_rewrite_asks_no_more(small):
    small.record(small_week(keep=["one", "two", "three"]))
    async with operator(small) as ui:
        await ui.press("j", "j", "delete", "ctrl+y", "delete", "enter", "!")
        assert [item.text for item in ui.session.parsed.draft.media["bluesky"].keep] == ["three!"]


async def test_a_confirmation_does_not_pass_to_the_next_item(small):
    small.draft(small_week(keep=["first words", "another matter"]))
    async with operator(small) as ui:
        await ui.press("j", "j", "d")
        small.draft(small_week(keep=["another matter"]))
        await ui.sync()
        await ui.press("ctrl+y")
        assert "nothing was done" in await ui.sees()
    assert "another matter" in small.draft_path().read_text()


async def test_what_a_key_would_answer_stays_in_sight_as_the_brief_grows(small):
    small.draft(busy_week())
    async with operator(small, size=(80, 24)) as ui:
        await ui.type("vn")
        small.draft(busy_week(summaryJa=kana(900)))
        assert f"▌  ? {REFUNDS}" in await ui.sees()
