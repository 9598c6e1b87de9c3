import json
import random

import pytest

from retrogate.screens.dialogs.dialog import CONFIRM_KEY
from retrogate.screens.review.actions import ACTIONS, help_groups
from retrogate.screens.widgets.key_bar import key_name

from driving import CONFIRM, operator
from support import PREVIOUS_WEEK, WEEK, a_try, a_week, as_yaml, kana, phrase, small_week

KEEP = ("media", "bluesky", "keep")
TO_FIRST_KEEP = ("home", "down", "down")
TO_FIRST_TRY = ("end",)


def keeps(ui, medium="bluesky"):
    return [item.text_at(("text",)) for item in ui.session.root.items_at(("media", medium, "keep"))]


async def test_a_whole_week_from_nothing_by_keys(small):
    async with operator(small, size=(80, 24)) as ui:
        await ui.sync()
        assert not small.draft_path().exists()
        await ui.type(f"\n{kana(60)}\n")
        await ui.type("j\nReplied within the hour\nj\nA link was dead\n")
        await ui.type("ja\nCheck each link\nThe agent reads the gate's output each day\nco\nlnks\n")
        await ui.type("It runs before every commit, so no dead link is queued\nn\nAdded the test\n")
        assert "✓ Can be recorded" in await ui.sees()
        await ui.press("ctrl+s", "ctrl+y")
        assert "✓ Recorded · reviewed" in await ui.sees()
    (row,) = small.rows()
    medium = row["media"]["bluesky"]
    assert (row["via"], medium["keep"]) == ("tui", [{"text": "Replied within the hour"}])
    assert medium["tryNext"][0]["mechanization"]["reference"] == "test/links.test.js::links resolve"
    assert not small.draft_path().exists()


async def test_counters_change_as_one_types_and_do_not_rely_on_colour(small):
    small.draft(small_week(summaryJa=kana(58)))
    async with operator(small, size=(80, 24)) as ui:
        await ui.type("\n語")
        assert "✗ summary 59/60" in ui.screen
        assert "✗59/60" in ui.screen
        await ui.type("　彙")
        assert "✓ summary 61" in ui.screen
        await ui.sync()
    assert f"{kana(58)}語　彙" in small.draft_path().read_text()


async def test_keys_in_a_burst_arrive_in_order(small):
    small.draft(small_week(keep=[]))
    async with operator(small) as ui:
        await ui.press(
            "down",
            "a",
            "enter",
            *"delete",
            "backspace",
            "backspace",
            *"ay",
            "enter",
            "a",
            "enter",
            *"quit",
            "escape",
        )
        assert keeps(ui) == ["deleay", "quit"]


async def test_delete_reorder_move_undo_and_redo(project):
    week = a_week()
    week["media"]["bluesky"]["keep"] = ["one", "two", "three"]
    original = project.draft(week).read_text()
    async with operator(project) as ui:
        await ui.press("2", *TO_FIRST_KEEP, "shift+down", "J", "ctrl+y")
        assert keeps(ui) == ["two", "three", "one"]
        await ui.press("up", "d", "ctrl+y")
        assert keeps(ui) == ["two", "one"]
        await ui.type(f"m{CONFIRM}dev\n\n, moved\n")
        assert (keeps(ui), keeps(ui, "devto")[-1]) == (["two"], "one, moved")
        await ui.press(*["ctrl+z"] * 4, "u", "ctrl+y")
        assert (keeps(ui), len(keeps(ui, "devto"))) == (["one", "two", "three"], 5)
        await ui.sync()
        assert project.draft_path().read_text().replace("- text: ", "- ") == original.replace(
            "- text: ", "- "
        )
        await ui.press("ctrl+r", "ctrl+r", "U", "ctrl+y")
        assert keeps(ui) == ["two", "one"]


async def test_backing_out_of_an_empty_new_item_leaves_none(small):
    small.draft(small_week(keep=["one"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "a", "enter", "escape")
        assert keeps(ui) == ["one"]


async def test_saving_keeps_comments_unknown_fields_and_untouched_lines(demo):
    before = demo.draft_path().read_text() + 'stray: "kept"  # as it is\n'
    demo.draft(before)
    async with operator(demo) as ui:
        await ui.type("j\nOnly two orders had no source: #tagged\n")
        await ui.sync()
    added = '      - text: "Only two orders had no source: #tagged"\n'
    assert "#" in before
    assert (
        demo.draft_path().read_text().replace(added, "", 1)
        == before
        != demo.draft_path().read_text()
    )


async def test_a_json_draft_stays_json(small):
    path = small.write("week.json", json.dumps(small_week(keep=["one"])))
    async with operator(small, path=path) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter", *" more", "enter")
        await ui.sync()
        assert json.loads(path.read_text())["media"]["bluesky"]["keep"] == [{"text": "one more"}]
        await ui.press("ctrl+s", "ctrl+y")
        assert "✓ Recorded" in await ui.sees()


@pytest.mark.parametrize(
    "text",
    ["media: [unclosed\n", as_yaml(small_week(keep=["MARK"])).replace("MARK", "Bug #42")],
    ids=["broken", "cut"],
)
async def test_a_draft_that_does_not_parse_is_shown_and_never_overwritten(small, text):
    small.draft(text)
    async with operator(small, size=(80, 24)) as ui:
        assert "does not parse" in ui.screen
        assert "✗ line " in ui.screen
        await ui.press("escape", "a", "d", "enter", "ctrl+s")
        await ui.sync()
        assert (small.draft_path().read_text(), small.rows()) == (text, [])
        small.draft(small_week())
        assert "✓ Can be recorded" in await ui.sees()


async def test_paste_keeps_all_its_lines_and_markup_and_controls_stay_text(small):
    small.draft(small_week(keep=["[/path] [WIP] \x1b[2J"], problem=[]) | {"[/key]": "[b]"})
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP)
        assert "[/path] [WIP] \ufffd[2J" in await ui.sees()
        for opening in ("enter", "/", "c", "ctrl+s"):
            await ui.press(opening)
            assert "\x1b" not in await ui.sees()
            await ui.press("escape")
        await ui.press("a", "enter")
        await ui.paste("first\r\nsecond [/]\nthird")
        await ui.type("👩\u200d💻")
        assert keeps(ui) == ["[/path] [WIP] \x1b[2J", "first\nsecond [/]\nthird👩\u200d💻"]


async def test_the_look_up_shows_found_missing_and_a_test_made_meanwhile(small):
    small.draft(small_week(tryNext=[a_try(reference="test/prices.test.js")]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_TRY, "enter")
        assert "✗ missing" in await ui.sees()
        small.write("test/prices.test.js", "test('no price is below cost', check);\n")
        screen = await ui.sees()
        assert "✓ found" in screen
        assert "no price is below cost" in screen


async def test_the_pane_says_how_many_were_not_verified(small):
    small.write("package.json", "{")
    small.draft(small_week(tryNext=[a_try(kind="cli", reference="lint")]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_TRY)
        assert "1 not verified" in ui.screen
        assert "? unknown" in ui.screen


async def test_a_quota_can_be_declared_from_the_reference_field(small):
    small.draft(small_week(tryNext=[a_try(kind="quota", reference=None)]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_TRY, "enter", "down", "enter")
        await ui.type(f"queued posts\nmany{CONFIRM}")
        assert "must be a whole number" in ui.screen
        await ui.press(*["backspace"] * 4, "5", "ctrl+y")
        assert "queued posts: 5 (bluesky)" in await ui.sees()
        assert ui.session.report.ok
    assert small.rows("quotas")[0]["week"] == "2024-W32"


async def test_enter_on_a_finding_goes_to_its_field_or_offers_a_repair(small):
    item = a_try()
    item["mechanized"]["what"] = "Brief"
    small.draft(small_week(tryNext=[item]) | {"recordedAt": "today"})
    async with operator(small, size=(80, 24)) as ui:
        await ui.type("f\n, but enough\n")
        await ui.press("f", "enter")
        assert "Remove recordedAt" in ui.screen
        await ui.press("ctrl+y")
        assert ui.session.report.ok


async def test_prior_tries_are_graded_with_one_key_each(small):
    small.record(small_week(PREVIOUS_WEEK, tryNext=[a_try(phrase(name)) for name in "abc"]))
    small.draft(small_week(tryNext=[a_try(kind="cli", reference="lint")]))
    async with operator(small) as ui:
        await ui.press("f", "end", "enter", *"ypx")
        grades = ui.session.root.items_at(("media", "bluesky", "priorTryReview"))
        assert [grade.text_at(("verdict",)) for grade in grades] == ["kept", "partly", "dropped"]


async def test_the_mouse_works_too(project):
    project.draft(a_week())
    async with operator(project) as ui:
        await ui.click(a_week()["media"]["hashnode"]["keep"][1]["text"])
        assert "Hashnode · Keep 2" in ui.screen
        await ui.click(a_week()["media"]["hashnode"]["tryNext"][0]["text"][:36], times=2)
        await ui.click("existing")
        assert "new Try 9/10" in await ui.sees()
        await ui.click("[existing]")
        await ui.click("esc done")
        await ui.click("How did it go?")
        assert "page on" in await ui.sees()


async def test_search_and_zoom(project):
    week = a_week()
    project.draft(week)
    async with operator(project) as ui:
        await ui.type(f"/{week['media']['hashnode']['problem'][1]['text']}\n")
        assert "Hashnode · Problem 2" in ui.screen
        await ui.press("z")
        assert week["media"]["gumroad"]["keep"][0]["text"] not in ui.screen
        await ui.press("escape")
        assert week["media"]["gumroad"]["keep"][0]["text"] in ui.screen


def test_the_help_names_no_key_that_does_nothing():
    keys = {key_name(key) for action in ACTIONS.values() for key in action.keys.split(",")}
    named = {key for rows in help_groups().values() for row, _ in rows for key in row.split()}
    assert named - keys == {"1-9", CONFIRM_KEY}


async def test_the_help_fits_and_the_palette_says_why_an_action_is_disabled(small):
    async with operator(small, size=(80, 24)) as ui:
        await ui.press("?")
        *common, _rare = help_groups().values()
        texts = [text for rows in common for _, text in rows] + ["not seen yet"]
        assert [text for text in texts if text not in ui.screen] == []
        await ui.press("escape", "ctrl+p", *"delete")
        assert "Delete the item – choose an item first" in ui.screen
        await ui.press("enter")
        assert "Delete the item: choose an item first." in ui.screen


@pytest.mark.parametrize("seed", range(4))
async def test_the_ui_and_check_give_the_same_findings(project, seed):
    """After any run of keys, on a draft with faults of several kinds."""
    chance = random.Random(seed)
    week = a_week(keep=chance.randint(3, 6), problem=2, tries=2)
    week["media"]["dev.to"] = week["media"].pop("devto")
    week["media"]["gumroad"]["keep"] += ["A bare sentence", {"Problem": "a colon"}, None]
    week["media"]["bluesky"]["tryNext"][0] |= {"mechanization": "prose", "stray": "field"}
    project.record(a_week(PREVIOUS_WEEK))
    project.draft(week)
    keys = [
        *"1234anyxjjj ",
        *("delete", "shift+down", "shift+up", "ctrl+z", "ctrl+r"),
        "end",
        "enter",
        "enter",
        "escape",
        "escape",
        "tab",
        "backspace",
        *"#:語",
    ]
    async with operator(project) as ui:
        for _ in range(3):
            await ui.sync()
            headless = project.retro("check", WEEK, "--json").json
            shown = [finding.to_json() for finding in ui.session.shown_findings]
            assert shown == headless["findings"]
            assert ui.session.report.to_json() == headless
            await ui.press(*(chance.choice(keys).replace(" ", "space") for _ in range(25)))
