"""What changed since the operator saw it, threads, and saying how much was seen."""

import random

from retrogate.models.draft import Item
from retrogate.models.paths import ItemPath
from retrogate.week.seen_items import SeenItems

from driving import operator
from support import PREVIOUS_WEEK, REASON, WEEK, kana, phrase, small_week

KEEPS = [{"text": "Short titles got twice the clicks"}, {"text": "Friday posts were read the most"}]


async def see_all(ui):
    await ui.press("v", "space", "space", "escape")
    await ui.sync()
    assert ui.session.progress.coverage.is_complete


async def test_edits_additions_and_deletions_show_after_a_restart(small):
    small.draft(small_week(keep=KEEPS))
    async with operator(small) as ui:
        await see_all(ui)
    fault = small_week()["media"]["bluesky"]["problem"][0]["text"]
    edited = [{"text": "Short titles got thrice the clicks"}, KEEPS[1]]
    small.draft(
        small_week(keep=edited, problem=[{"text": "Nobody answered on Sunday"}], summaryJa=kana(61))
    )
    async with operator(small) as ui:
        for mark in (
            "changed Short titles",
            "added Nobody",
            "1 deleted",
            "Summary changed",
            "2/6 seen",
        ):
            assert mark in ui.screen
        await ui.press("home", "v")
        await ui.press("g")
        assert "Needs you" in ui.screen
        assert "- text: Short titles got twice the clicks" in ui.screen
        assert "+ text: Short titles got thrice the clicks" in ui.screen
        assert f"- text: {fault}" in ui.screen
        await ui.press("space", "space", "escape")
        assert "5/5 seen" in await ui.sees()
        assert "deleted" not in ui.screen


async def test_the_operators_own_edits_and_comments_leave_all_seen(small):
    small.draft(small_week(keep=KEEPS))
    async with operator(small) as ui:
        await see_all(ui)
        await ui.press(
            "home", "c", *"Too short", "ctrl+y", "down", "down", "enter", *" by far", "escape"
        )
        await ui.press("c", *"Which?", "ctrl+y", "shift+down", "a", "enter", *"Mine", "escape")
        await ui.press("up", "up", "delete", "ctrl+z")
        await ui.sync()
        assert ui.session.progress.coverage.is_complete
    async with operator(small) as ui:
        assert "6/6 seen" in ui.screen


def test_whatever_the_agent_does_to_seen_items_is_accounted_for(small):
    for seed in range(40):
        chance, seen = random.Random(seed), SeenItems(small.workspace, str(seed))
        texts = [phrase(seed, number) for number in range(6)]

        def statements(texts):
            return {
                ItemPath("a", "keep", index): Item(text=text) for index, text in enumerate(texts)
            }

        before = statements(texts)
        for path in before:
            seen.see(path, before, seen.progress(before))
        kept, edited, deleted = texts[: (cut := chance.randrange(5))], texts[cut], texts[cut + 1 :]
        new = [*kept, f"{edited} now", phrase("added", seed)]
        chance.shuffle(new)
        progress = seen.progress(statements(new))
        kinds = {new[path.index]: state.kind for path, state in progress.states.items()}
        assert kinds == dict.fromkeys(kept, "seen") | {
            f"{edited} now": "changed",
            phrase("added", seed): "added",
        }
        assert [gone.item.text for gone in progress.deleted] == deleted


async def test_a_comment_on_a_summary_blocks_until_it_is_answered(small):
    small.draft(small_week())
    async with operator(small) as ui:
        await ui.press("c", *"Give the total", "ctrl+y")
        await ui.sync()
    finding = small.retro("check", WEEK, "--json").only("review.open")
    assert finding["path"] == "media.bluesky.review"
    assert small.retro("item", "reply", "bluesky.summaryJa", "It was 21 orders").status == 0
    assert small.retro("record", WEEK).status == 0
    assert "agent: It was 21 orders" in small.retro("show").out


async def test_a_thread_stays_open_after_the_agent_records_until_it_is_resolved(small):
    small.draft(small_week(PREVIOUS_WEEK))
    async with operator(small, PREVIOUS_WEEK) as ui:
        await ui.press("down", "down", "c", *"Which day?", "ctrl+y", "r")
        assert "the agent has not replied yet" in ui.screen
        await ui.sync()
    small.retro("item", "reply", "bluesky.keep[0]", "Tuesday", "--week", PREVIOUS_WEEK)
    assert small.retro("record", PREVIOUS_WEEK).status == 0
    async with operator(small) as ui:
        assert "agent: Tuesday" in ui.screen
        await ui.press("v", "tab", "j")
        assert "y resolve" in ui.screen
        await ui.press("y", "ctrl+y")
        assert "agent: Tuesday" not in await ui.sees()
        await ui.press("H", "j", "enter")
        await ui.sync()
        await ui.press("j", "j")
        assert f" {PREVIOUS_WEEK} " in (await ui.sees()).split("\n")[0]
        assert "resolved" in ui.screen
        await ui.press("r", "ctrl+y")
        assert "open until the operator resolves it" in await ui.sees()
    marks = [row["resolved"] for row in small.rows("decisions") if row["action"] == "thread"]
    assert marks == [True, False]


async def test_recording_says_what_is_unseen_and_unread_and_the_week_is_only_partly_reviewed(small):
    asked = {
        "text": "Friday posts did best",
        "review": {"comment": "By how much?", "reply": "By a third"},
    }
    small.draft(small_week(keep=[asked]))
    async with operator(small) as ui:
        await ui.press("end", "ctrl+s")
        assert "2 of 4 not seen" in await ui.sees()
        assert 'Unread reply on "Friday posts did best": "By a third"' in ui.screen
        await ui.press("ctrl+y")
        await ui.sync()
    for command in (["log"], ["show"], ["report", WEEK, "--format", "md"]):
        shown = small.retro(*command).out
        assert ("partly reviewed" in shown, "2 of 4" in shown) == (True, False)
    async with operator(small) as ui:
        await see_all(ui)
        await ui.press("s", "escape")
        assert "partly reviewed" in await ui.sees()
        await ui.press("s", "ctrl+y")
        assert "✓ Recorded · reviewed" in await ui.sees()
    small.record(small_week(), "--supersede", REASON)
    async with operator(small) as ui:
        await ui.press("H", "s")
        assert "2 of 5 not seen" in ui.screen  # the new Keep, and the deleted one
