"""What each screen looks like. `UPDATE_GOLDENS=1 make test` rewrites the goldens."""

import os
import re
from pathlib import Path

import pytest

from driving import operator
from support import a_week

GOLDENS = Path(__file__).parent / "goldens"
TO_A_TRY = ("2", *["down"] * 14)
# Each screen with the keys that lead to it from the one before. One app draws them all.
SCREENS = {
    "opening": (),
    "help": ("?",),
    "palette": ("escape", "ctrl+p"),
    "brief": ("escape", "v"),
    "approve": ("tab", "j", "y"),
    "hand-back": ("escape", "B"),
    "floors": ("escape", "escape", "L"),
    "findings": ("escape", "f"),
    "form": ("g", *"jjjj", "enter"),
    "try": ("escape", *TO_A_TRY),
    "whole-change": ("D",),
    "comment": ("escape", "c", *"Which day?"),
    "search": ("escape", "/", *"refund"),
    "mechanisms": ("escape", "M"),
    "trends": ("escape", "T"),
    "routines": ("escape", "R"),
    "adopt": ("y",),
    "history": ("escape", "escape", "H", "j", "j"),
    "sign-off": ("k", "s"),
    "supersede": ("escape", "enter", "enter", "ctrl+y", *"追記。", "ctrl+s", *"A late refund"),
}


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
async def test_goldens(demo, size):
    drawn = {}
    async with operator(demo, size=size, paints_all=True) as ui:
        for name, keys in SCREENS.items():
            for key in keys:  # one by one, so that each is drawn before the next scrolls
                await ui.press(key)
            drawn[GOLDENS / f"{name}-{size[0]}x{size[1]}.txt"] = await ui.sees()
    for golden, screen in drawn.items():
        if os.environ.get("UPDATE_GOLDENS"):
            golden.write_text(screen, "utf-8")
        assert screen == golden.read_text("utf-8"), golden.name


@pytest.mark.parametrize("media", [1, 4, 9])
async def test_all_counters_are_visible_at_every_size(project, media):
    names = [f"a-long-medium-name-{letter}" for letter in "abcdefghi"[:media]]
    project.policy("media:\n" + "".join(f"  {name}:\n" for name in names))
    project.draft(a_week(media=names, keep=12, problem=11, tries=9))
    counters = ("Keep 12", "Problem 11", "new Try 9/10", "summary 60/60")
    async with operator(project) as ui:
        for size in [(80, 24), (100, 34), (140, 24), (160, 48), (250, 70)]:
            await ui.pilot.resize_terminal(*size)
            for keys in [(str(media), "end"), ("enter",), ("escape", "f")]:
                await ui.press(*keys)
                screen = await ui.sees()
                assert [screen.count(counter) for counter in counters] == [media] * 4, screen
                assert len(re.findall("✗1| 1 error", screen)) >= media, screen
                assert re.search("Refuse a post|has 9 new Try", screen), screen


async def test_the_theme_is_remembered(small):
    async with operator(small) as ui:
        assert ui.app.current_theme.dark
        await ui.press("t")
    async with operator(small) as ui:
        assert not ui.app.current_theme.dark
