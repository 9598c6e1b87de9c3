"""One verdict everywhere, red only where someone must act, and how Japanese wraps."""

import re

import pytest
from rich.cells import cell_len

from retrogate.models.draft import Item
from retrogate.reports.history import before_and_after
from retrogate.screens.styling import STYLES, styled, wrapped
from retrogate.tui.output import repair_output

from driving import CONFIRM, operator
from support import SMALL_POLICY, WEEK, small_week

JAPANESE = (
    "注文は21件、売上は155ドルでした。「セット」はUSD 12（税込）で、ちょっと売れています。" * 3
)
NEVER_FIRST, NEVER_LAST = tuple("。、」）っょ"), tuple("「（")
COMMENTED = [{"text": "Replied fast", "review": {"comment": "When?"}}]


def red(ui):
    return ui.review._get_style(STYLES["bad"]).rich_style.color


def red_text(ui):
    strips = ui.app.screen._compositor.render_strips()
    parts = (part for strip in strips for part in strip)
    return "".join(
        part.text for part in parts if part.style and part.style.color == red(ui)
    ).strip()


@pytest.mark.parametrize(
    ("is_rewrite", "keep", "top", "brief", "checked"),
    [
        (False, ["one"], "✓ Can be recorded", "", "can be recorded"),
        (
            False,
            [],
            "✗ Cannot be recorded: 1 error",
            "Repair 1 error",
            "cannot be recorded (1 error)",
        ),
        (
            False,
            COMMENTED,
            "Waits for the agent's reply",
            "Waits for the agent",
            "waits for the agent's reply",
        ),
        (
            True,
            ["one"],
            "Needs a reason for the rewrite",
            "needs a reason for the rewrite",
            "needs a reason for the rewrite",
        ),
        (
            True,
            [],
            "✗ Cannot be recorded: 1 error",
            "Repair 1 error",
            "cannot be recorded (1 error), and needs a reason for the rewrite",
        ),
    ],
)
async def test_the_top_line_the_brief_and_check_agree(small, is_rewrite, keep, top, brief, checked):
    if is_rewrite:
        small.record(small_week())
    small.draft(small_week(keep=keep))
    last_line = small.retro("check", WEEK).out.splitlines()[-1]
    assert (
        re.sub(r", \d warnings?| \((0 errors, )?\d warnings?\)", "", last_line)
        == f"{WEEK} {checked}"
    )
    async with operator(small) as ui:
        first, _, rest = (await ui.sees()).partition("\n")
        assert top in first
        assert brief in rest
        assert ("Repair" in rest, "Cannot" in red_text(ui)) == (not keep, not keep)


async def test_a_week_that_is_handed_back_asks_for_no_repair(small):
    small.draft(small_week(keep=[]))
    async with operator(small) as ui:
        await ui.type(f"B{CONFIRM}")
        assert "Handed back: it waits for the agent" in await ui.sees()
        assert "Repair" not in ui.screen
    assert f"{WEEK} is handed back: it waits for the agent" in small.retro("check").out


async def test_nothing_is_red_on_a_recorded_week_that_todays_policy_or_code_would_refuse(small):
    small.record(small_week())
    async with operator(small) as ui:
        small.policy(SMALL_POLICY.replace("keep: 1", "keep: 5"))
        assert "✓ Keep 1/1" in await ui.sees()
        assert red_text(ui) == ""
        (small.root / "test/links.test.js").unlink()
        assert "error" not in await ui.sees()


async def test_a_missed_promise_a_short_quota_and_a_declined_decision_are_not_red(demo):
    async with operator(demo) as ui:
        await ui.type(f"vnx{CONFIRM}vg")
        await ui.press("escape")
        lines = (await ui.sees()).split("\n")
        for news in ("Missed: ", "Declined: ", " next week: "):
            number = next(number for number, line in enumerate(lines) if news in line)
            before = lines[number].partition(news)[0]
            column = cell_len(before.rstrip(" /0123456789")) - 1
            assert ui.app.screen.get_style_at(column, number).color != red(ui), news


def test_what_a_comparison_removes_is_not_red():
    removed, _ = before_and_after(Item(text="old"), Item(text="new"))
    assert [span.style for span in styled(removed).spans] == [STYLES["warn"]]


def test_japanese_wraps_by_its_own_rules_at_every_width():
    repair_output()
    for width in range(12, 90):
        lines = [line.plain.strip() for line in wrapped([[(JAPANESE, "")]], width)]
        assert "".join(lines).replace(" ", "") == JAPANESE.replace(" ", "")
        assert not any(line.startswith(NEVER_FIRST) or line.endswith(NEVER_LAST) for line in lines)
        assert not any(line.endswith(("15", "US")) for line in lines)


async def test_no_line_of_a_pane_the_reader_or_a_field_begins_with_a_stop(small):
    small.draft(small_week(summaryJa=JAPANESE))
    async with operator(small, size=(80, 24)) as ui:
        for keys in [(), ("v",), ("escape", "1", "g", "enter")]:
            await ui.press(*keys)
            for width in range(80, 96, 2):
                await ui.pilot.resize_terminal(width, 24)
                lines = [line.lstrip(" │▌") for line in (await ui.sees()).split("\n")]
                assert not any(line.startswith(NEVER_FIRST) for line in lines), ui.screen
