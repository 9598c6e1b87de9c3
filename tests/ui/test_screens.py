"""What each screen looks like. `UPDATE_GOLDENS=1 make test` rewrites the goldens."""

import os
import re
from pathlib import Path

import pytest

from driving import operator
from support import a_week

SCREENS = {
    "opening": (),
    "try": ("escape", "n", "n", "n", "n"),
    "form": ("escape", "n", "n", "n", "n", "enter"),
    "findings": ("escape", "f"),
    "comment": ("escape", "space", "c", *"Which day?"),
    "quota": ("escape", "+"),
    "search": ("escape", "/", *"refund"),
    "palette": ("escape", "ctrl+p"),
    "help": ("escape", "?"),
    "inbox": ("o",),
    "audit": ("A",),
    "trends": ("T",),
    "facts": ("i",),
    "runs": ("R",),
    "leverage": ("V",),
    "adopt": ("V", "a"),
    "floors": ("escape", "L"),
    "new-try": ("escape", "2", *["down"] * 14),
    "weeks": ("escape", "w"),
    "reader": ("v",),
    "reader-code": ("v", "space", "space", "space"),
    "whole-change": ("escape", "2", *["down"] * 14, "D"),
    "threads": ("escape", "space", "c", *"Which day?", "enter", "C"),
    "prior-try": ("escape", "end"),
    "audit-row": ("A", "down"),
    "policy": (",",),
    "sign-off": ("H", "down", "s"),
    "history": ("H", "down", "down"),
    "supersede": ("w", *"W30", "enter", "enter", *"追記。", "ctrl+s", *"A late refund"),
}


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
@pytest.mark.parametrize("name", SCREENS)
async def test_golden(demo, name, size):
    golden = Path(__file__).parent / "goldens" / f"{name}-{size[0]}x{size[1]}.txt"
    async with operator(demo, size=size) as ui:
        for key in SCREENS[name]:  # one by one, so that each is drawn before the next scrolls
            await ui.press(key)
        await ui.sync()
        screen = await ui.sees()
    if os.environ.get("UPDATE_GOLDENS"):
        golden.write_text(screen, "utf-8")
    assert screen == golden.read_text("utf-8")


@pytest.mark.parametrize("media", [1, 2, 4, 5, 9])
async def test_all_counters_are_visible_at_every_size(project, media):
    names = [f"a-long-medium-name-{letter}" for letter in "abcdefghi"[:media]]
    project.policy("media:\n" + "".join(f"  {name}:\n" for name in names))
    project.draft(a_week(media=names, keep=12, problem=11, tries=9))
    counters = ("Keep 12/5", "Problem 11/5", "new Try 9/10", "summary 60/60")
    async with operator(project) as ui:
        for size in [(80, 24), (100, 34), (140, 24), (160, 48), (250, 70)]:
            await ui.pilot.resize_terminal(*size)
            for keys in [(str(media), "end"), ("enter",), ("escape", "f")]:
                await ui.press(*keys)
                screen = await ui.sees()
                assert [screen.count(counter) for counter in counters] == [media] * 4, screen
                assert len(re.findall("✗1|· 1 error", screen)) >= media, screen
                assert re.search("Refuse a post|floor.new-try", screen), screen


async def test_the_theme_is_remembered(small):
    async with operator(small) as ui:
        assert ui.app.current_theme.dark
        await ui.press("t")
    async with operator(small) as ui:
        assert not ui.app.current_theme.dark
