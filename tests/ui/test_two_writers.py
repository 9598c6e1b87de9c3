import errno
import os

import pytest

from driving import operator
from support import REASON, a_try, a_week, as_yaml, small_week

TO_FIRST_KEEP = ("home", "down", "down")


def keeps_on_disk(project):
    lines = project.draft_path().read_text().partition("keep:\n")[2].partition("    problem:")[0]
    return [
        line.strip().removeprefix("- ").removeprefix("text: ")
        for line in lines.splitlines()
        if "#" not in line
    ]


async def test_the_agents_change_comes_in_and_the_cursor_stays_on_its_item(small):
    small.draft(small_week(keep=["one", "two"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "down", "enter", *" and")
        small.draft(small_week(keep=["zero", "one, edited", "two"]))
        assert "one, edited" in await ui.sees()
        await ui.type(" more")
        await ui.sync()
    assert keeps_on_disk(small) == ["zero", "one, edited", "two and more"]


async def test_a_rewrite_from_a_stale_copy_does_not_undo_saved_edits(small):
    small.draft(small_week(keep=["one"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter", *" mine", "enter", "a", "enter", *"added", "enter")
        await ui.sync()
        small.draft(small_week(keep=["one"], problem=["From the agent"]))
        assert "merged with your edits" in await ui.sees()
    assert keeps_on_disk(small) == ["one mine", "added"]
    assert "From the agent" in small.draft_path().read_text()


async def test_an_open_field_that_only_the_agent_changed_shows_its_text(small):
    small.draft(small_week(keep=["one"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter")
        small.draft(small_week(keep=["one by the agent"]))
        await ui.sync()
        await ui.press("end", "!")
        await ui.sync()
    assert keeps_on_disk(small) == ["one by the agent!"]


async def test_the_open_item_is_not_deleted_under_the_cursor(small):
    small.draft(small_week(keep=["one", "two"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter")
        small.draft(small_week(keep=["two"]))
        await ui.sync()
        await ui.type(" stays")
        await ui.sync()
    assert keeps_on_disk(small) == ["one stays", "two"]


@pytest.mark.parametrize(
    ("keys", "kept"),
    [
        (["escape"], ["|-", "one mine", "one theirs"]),
        (["tab", "enter"], ["one mine"]),
        (["tab", "tab", "enter"], ["one theirs"]),
    ],
)
async def test_the_same_field_brings_up_both_versions(small, keys, kept):
    small.draft(small_week(keep=["one"]))
    async with operator(small, size=(80, 24)) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter", *" mine")
        await ui.sync()
        small.draft(small_week(keep=["one theirs"]))
        screen = await ui.sees()
        assert all(text in screen for text in ("You both changed", "one mine", "one theirs"))
        assert keeps_on_disk(small) == ["one theirs"]
        await ui.press(*keys)
        await ui.sync()
    assert keeps_on_disk(small) == kept


@pytest.mark.parametrize("fraction", [0, 0.1, 0.35, 0.5, 0.77, 0.98, 0.99, 0.999])
async def test_a_half_written_file_does_no_harm(project, fraction):
    project.draft(a_week())
    whole = as_yaml(a_week(keep=6)).encode()
    async with operator(project) as ui:
        await ui.press("4", "end", "enter", *" (mine)")
        with project.draft_path().open("wb", buffering=0) as file:
            cut = int(len(whole) * fraction)
            file.write(whole[:cut])
            await ui.sync()
            file.write(whole[cut:])
        await ui.sync()
    assert project.draft_path().read_bytes().replace(b" (mine)", b"", 1) == whole
    assert b"check (mine)" in project.draft_path().read_bytes()


async def test_undo_leaves_the_agents_later_edit_alone(small):
    small.draft(small_week(keep=["one", "two"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter", *" mine", "enter")
        await ui.sync()
        small.draft(small_week(keep=["one mine", "two theirs"]))
        await ui.sync()
        await ui.press("ctrl+z")
        await ui.sync()
    assert keeps_on_disk(small) == ["one", "two theirs"]


async def test_edits_made_while_the_file_is_broken_return_after_a_restart(small):
    small.draft(small_week(keep=["one"]))
    async with operator(small) as ui:
        small.draft("media: [")
        await ui.sync()
        await ui.press(*TO_FIRST_KEEP, "enter", *" mine")
        assert "kept aside" in await ui.sees()
    assert small.draft_path().read_text() == "media: ["
    small.draft(small_week(keep=["one", "theirs"]))
    async with operator(small) as ui:
        assert "Recovered edits" in ui.screen
    assert keeps_on_disk(small) == ["one mine", "theirs"]
    assert list((small.workspace.local / "unsaved").iterdir()) == []


async def test_a_full_disk_is_said_plainly_and_saving_resumes(small, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = small.draft(small_week(keep=["one"])).read_text()
    async with operator(small, size=(80, 24)) as ui:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            await ui.press(*TO_FIRST_KEEP, "enter", *" mine")
            assert "NOT SAVED" in await ui.sees()
            assert "Could not save" in ui.screen
            await ui.press("ctrl+q")
            assert "Leave and lose them?" in ui.screen
            await ui.press("enter")
            assert small.draft_path().read_text() == before
        assert "NOT SAVED" not in await ui.sees()
    assert keeps_on_disk(small) == ["one mine"]
    assert list(small.root.rglob("*.tmp")) == []


async def test_a_week_recorded_elsewhere_is_announced_and_leaves_no_draft(small):
    small.draft(small_week(tryNext=[a_try(reference="./test/links.test.js")]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter", *" mine", "enter")
        await ui.sync()
        assert small.retro("record").status == 0
        assert "was recorded elsewhere" in await ui.sees()
        assert "✓ Recorded · not yet reviewed" in ui.screen
    assert not small.draft_path().exists()


async def test_edits_that_a_record_elsewhere_missed_become_a_rewrite(small):
    small.draft(small_week(keep=["one"]))
    elsewhere = small.write("other.yaml", as_yaml(small_week(keep=["one", "theirs"])))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter", *" mine", "enter")
        await ui.sync()
        small.retro("record", elsewhere)
        await ui.sync()
    assert keeps_on_disk(small) == ["one mine", "theirs"]
    assert small.retro("record", "--supersede", REASON).status == 0


async def test_what_was_confirmed_is_recorded_though_the_file_changes(small):
    small.draft(small_week(keep=["confirmed"]))
    async with operator(small) as ui:
        await ui.press("ctrl+s")
        small.draft(small_week(keep=["confirmed", "slipped in"]))
        await ui.press("ctrl+y")
        assert "is now a rewrite draft" in await ui.sees()
    assert small.rows()[0]["media"]["bluesky"]["keep"] == [{"text": "confirmed"}]
    assert keeps_on_disk(small) == ["confirmed", "slipped in"]


async def test_a_supersede_does_not_replace_a_row_that_came_while_the_dialog_was_open(small):
    small.record(small_week())
    small.draft(small_week(keep=["mine"]))
    elsewhere = small.write("other.yaml", as_yaml(small_week(keep=["theirs"])))
    async with operator(small) as ui:
        await ui.press("ctrl+s", *REASON)
        small.retro("record", elsewhere, "--supersede", "The agent rewrote it at the same time")
        await ui.press("ctrl+y")
        assert "Not recorded: things changed meanwhile" in await ui.sees()
        await ui.press("escape", "ctrl+s")
        assert REASON in ui.screen
    assert len(small.rows()) == 2


async def test_an_item_edit_has_seen_the_operators_saves_and_is_not_undone(small):
    small.draft(small_week(keep=["one", "two"]))
    async with operator(small) as ui:
        await ui.press(
            *TO_FIRST_KEEP,
            "enter",
            *" mine",
            "enter",
            "a",
            "enter",
            *"added",
            "enter",
            "down",
            "delete",
        )
        await ui.sync()
        for edit in [
            ("set", "bluesky.keep[0]", "one"),
            ("remove", "bluesky.keep[1]"),
            ("add", "bluesky", "keep", "two"),
        ]:
            small.retro("item", *edit)
        await ui.sync()
    assert keeps_on_disk(small) == ["one", "two"]


async def test_text_that_builds_on_the_operators_is_no_conflict(small):
    small.draft(small_week(keep=["one"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "enter", *" mine", "enter")
        await ui.sync()
        small.draft(small_week(keep=["one mine and more"]))
        assert "You both changed" not in await ui.sees()
        assert ui.session.row.text == "one mine and more"


async def test_edits_that_come_to_nothing_leave_no_rewrite_draft(small):
    small.record(small_week())
    async with operator(small) as ui:
        for keys in [
            (*TO_FIRST_KEEP, "a", "enter", "ctrl+y"),
            ("escape", "enter", "ctrl+y", "!"),
            ("escape", "ctrl+z"),
        ]:
            await ui.press(*keys)
            await ui.sync()
            assert small.draft_path().exists() == ("!" in keys)
        assert "✓ Recorded" in ui.screen
