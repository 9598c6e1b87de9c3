"""Answering where a thing is shown, the keys that every list shares, and the week that opens."""

from datetime import timedelta

import pytest

from retrogate.authority.report import week_for_operator
from retrogate.authority.reviewing import add_note, answer_decision, sign_off
from retrogate.ledgers.weeks import Coverage
from retrogate.models.draft import Draft
from retrogate.models.paths import WHOLE_WEEK
from retrogate.models.week import Week
from retrogate.week.answers import owner_decisions

from driving import CONFIRM, operator
from support import PASSPHRASE, PREVIOUS_WEEK, WEEK, a_try, know_key, small_week

REFUNDS = "Refund up to USD 15 without asking"
TO_FIRST_DECISION = ("v", "tab")


def asking(week=WEEK):
    decision = a_try("refund", "owner-decision", "") | {"text": REFUNDS}
    return small_week(week, tryNext=[a_try(week), decision])


def stored(project, action):
    return [row for row in project.rows("decisions") if row["action"] == action]


async def test_a_decision_is_approved_in_the_brief_and_declined_in_its_pane(small):
    small.draft(asking())
    know_key(small)
    async with operator(small, size=(80, 24)) as ui:
        await ui.press(*TO_FIRST_DECISION, "y", *"Until March", "escape", "y")
        assert "Until March" in ui.screen
        await ui.type(f"\n{PASSPHRASE}{CONFIRM}")
        assert f'approved "{REFUNDS}"' in small.retro("status").out
        await ui.press("escape", "G")
        assert f"approved {REFUNDS}" in await ui.sees()
        await ui.press("x", "ctrl+y")
        assert f"declined {REFUNDS}" in await ui.sees()
    assert stored(small, "approve")[0]["note"] == "Until March"


async def test_an_earlier_weeks_decision_is_answered_in_this_weeks_brief(small):
    assert small.record(asking(PREVIOUS_WEEK)).status == 0
    small.draft(small_week())
    async with operator(small) as ui:
        assert REFUNDS in ui.screen
        await ui.press(*TO_FIRST_DECISION, "x", *"Ask me each time", "ctrl+y")
        assert f"? {REFUNDS}" not in await ui.sees()
    assert stored(small, "decline")[0]["week"] == PREVIOUS_WEEK


async def test_an_approval_and_a_note_are_withdrawn_in_the_brief_and_by_the_palette(small, clock):
    assert small.record(asking(PREVIOUS_WEEK)).status == 0
    [asked] = owner_decisions(small.operator.facts(), Week.parse(WEEK), Draft())
    answer_decision(small.operator, asked, True)
    note = add_note(small.operator, asked.week, WHOLE_WEEK, "", "Never post on a Sunday")
    clock.now += timedelta(weeks=1)
    small.draft(small_week())
    know_key(small)
    async with operator(small) as ui:
        await ui.press("v")
        await ui.click("Approved, and not done")
        await ui.press("x", "enter")
        assert stored(small, "decline") == []
        await ui.press("ctrl+y")
        assert "Approved, and not done" not in await ui.sees()
        await ui.press("ctrl+p", *"withdraw", "enter", "enter", "ctrl+y")
        assert "Never post on a Sunday" not in await ui.sees()
    assert stored(small, "decline")[0]["item"] == REFUNDS
    assert stored(small, "withdraw-note")[0]["about"] == note.id


async def test_a_routine_is_retired_in_the_brief(demo):
    async with operator(demo) as ui:
        await ui.press(*TO_FIRST_DECISION)
        await ui.click("Adopt the routine unanswered-questions")
        await ui.press("x", "ctrl+y")
        assert "Adopt the routine unanswered-questions" not in await ui.sees()
    assert demo.rows("leverage")[-1]["status"] == "retired"


@pytest.mark.parametrize("word", ["", "Look at the data again"])
async def test_a_short_week_is_handed_back_in_one_step(small, word):
    small.draft(small_week(keep=[]))
    async with operator(small, size=(80, 24)) as ui:
        await ui.type(f"B{word}{CONFIRM}")
        assert "Handed back: it waits for the agent" in await ui.sees()
        assert "Bluesky has 0 Keep and needs 1" in stored(small, "comment")[0]["findings"]
        assert f"handed {WEEK} back" in small.retro("status").out
        assert word in small.retro("status").out

        small.retro("item", "add", "bluesky", "keep", "Replied within the hour")
        small.retro("item", "reply", "week", "I added one")
        assert "✓ Can be recorded" in await ui.sees()
        await ui.press(*TO_FIRST_DECISION)
        assert "agent: I added one" in ui.screen


async def test_a_list_takes_a_comment_and_a_note_blocks_nothing(small):
    small.draft(small_week())
    async with operator(small) as ui:
        await ui.type(f"NKeep the price for January{CONFIRM}")
        assert "✓ Can be recorded" in await ui.sees()
        await ui.type(f"jcToo thin{CONFIRM}")
        assert "Keep  asked" in await ui.sees()
    assert "Keep the price for January" in small.retro("status").out
    finding = small.retro("check", "--json").only("review.open")
    assert finding["path"] == "media.bluesky.listReviews.keep"


@pytest.mark.parametrize("keys", [TO_FIRST_DECISION, "vn"])
async def test_an_error_in_the_reader_leads_to_its_field_and_back(small, keys):
    small.draft(small_week(tryNext=[a_try() | {"operation": "Daily"}]))
    async with operator(small, size=(80, 24)) as ui:
        await ui.press(*keys, "enter")
        assert ui.review.focused_field.name == "operation"
        await ui.press("escape")
        assert ui.session.cursor.mode == "read"


async def test_n_goes_to_a_try_with_no_grade_and_not_to_its_heading(small):
    small.record(small_week(PREVIOUS_WEEK))
    small.draft(small_week(tryNext=[a_try(kind="cli", reference="lint")]))
    async with operator(small) as ui:
        await ui.press("G", "k", "k", "n")
        assert str(ui.session.row.place) == "media.bluesky.priorTryReview[0]"


async def test_every_list_takes_the_same_keys(demo):
    async with operator(demo) as ui:
        for opening in "fHMRT":
            await ui.press(opening)
            await ui.sync()
            await ui.press("g")
            listed = ui.app.focused
            first = listed.highlighted
            await ui.press("j")
            assert listed.highlighted > first, opening
            await ui.press("k")
            assert listed.highlighted == first, opening
            await ui.press("G")
            assert listed.highlighted == listed.option_count - 1, opening
            await ui.press("escape")


async def test_the_floors_dialog_marks_the_short_floor_and_moves_with_the_arrows(small):
    small.draft(small_week(problem=[]))
    async with operator(small, size=(80, 24)) as ui:
        await ui.press("L")
        [marked] = [line for line in ui.screen.split("\n") if "✗ short" in line]
        assert "Problem" in marked
        await ui.press("down", "backspace", "0", "enter")
        assert "new Try 1 → 0" in ui.screen


async def test_a_missing_key_is_said_before_anything_is_typed(small):
    with small.workspace.locked():
        small.operator.enrol(small.operator.key)
    async with operator(small) as ui:
        await ui.press("L")
        assert "is not on this machine. Copy its file" in ui.screen
        assert "The floors of" not in ui.screen


def opened_week(project):
    return str(week_for_operator(project.workspace, project.operator.facts()))


def review(project, week):
    assert project.record(small_week(week)).status == 0
    sign_off(project.operator, project.operator.facts().weeks.winners()[-1], Coverage())


def test_after_the_first_week_the_app_opens_that_week_and_none_from_before(small):
    review(small, "2024-W32")
    assert opened_week(small) == "2024-W32"


def test_the_app_opens_the_week_that_needs_the_operator_or_else_the_latest(small, clock):
    assert small.record(small_week(PREVIOUS_WEEK)).status == 0
    review(small, WEEK)
    assert opened_week(small) == PREVIOUS_WEEK
    sign_off(small.operator, small.operator.facts().weeks.winners()[0], Coverage())
    assert opened_week(small) == WEEK
    clock.now += timedelta(weeks=1)
    assert opened_week(small) == "2024-W32"
