"""Figures, expectations, quotas and irregular runs, as the app and the report show them."""

from datetime import UTC, datetime

import pytest

from driving import operator
from support import MONDAY_AFTER, WEEK, a_try, small_week

MEASURES = """\
cta-posts: {label: Posts in the CTA format, from: data/*.csv, time: day, where: format = 'cta'}
all-posts: {from: data/*.csv, time: day}
"""
POSTS = "day,format\n2024-07-30,cta\n2024-07-31,tip\n2024-08-06,cta\n2024-08-13,tip\n"
CITING = {"text": "Only 1 of 2 posts had a call to action", "measure": "cta-posts"}
PROTOCOL = """\
rules:
  - {id: quiet, why: Readers sleep, program: export.sh, flag: --hour, min: 8, basis: chosen}
"""


@pytest.fixture
def shop(small):
    small.write(".retro/measures.yaml", MEASURES)
    small.write("data/posts.csv", POSTS)
    return small


async def test_a_figure_stands_beside_its_item_before_and_after_the_week_is_recorded(shop):
    shop.draft(small_week(keep=[{"text": "Orders rose to 21"}], problem=[CITING]))
    async with operator(shop) as ui:
        await ui.press("down", "down")
        assert "agent's own figure: 21" in ui.screen
        await ui.press("down", "down")
        for text in ("✓ measured 1 of 2", "last 8 weeks", "2024-07-30"):
            assert text in await ui.sees()
        await ui.press("ctrl+s")
        assert "1 figure measured, 1 on the agent's word" in await ui.sees()
        await ui.press("ctrl+y")
        await ui.sync()
    shop.write("data/posts.csv", POSTS + "2024-08-01,cta\n")
    async with operator(shop) as ui:
        await ui.press(*["down"] * 4)
        for text in ("✓ measured 1 of 2", "the data has changed since", "2024-08-01"):
            assert text in await ui.sees()
    for command in (["show"], ["report", WEEK, "--format", "md"], ["report", "--format", "html"]):
        shown = shop.retro(*command).out
        assert ("s own figure: 21" in shown, "measured 1 of 2" in shown) == (True, True)


async def test_the_form_offers_measures_and_takes_an_expectation(shop):
    shop.draft(small_week())
    async with operator(shop, size=(80, 24)) as ui:
        await ui.press("end", "enter")
        while ui.review.focused_field.name != "expect.measure":
            await ui.press("tab")
        await ui.type("format")
        assert "cta-posts  1 of 2" in await ui.sees()
        await ui.press("enter", "7", "escape")
        assert "Can be recorded" in await ui.sees()
    assert shop.retro("record", WEEK).status == 0
    stored = shop.rows()[-1]["media"]["bluesky"]["tryNext"][0]
    assert stored["expect"] == {"measure": "cta-posts", "min": 7}


async def test_a_project_with_no_measures_is_spared_their_fields(small):
    small.draft(small_week())
    async with operator(small) as ui:
        await ui.press("end", "enter")
        assert ("replaces" in ui.screen, "measure" in ui.screen) == (True, False)


async def test_a_miss_is_in_the_brief_with_a_grade_and_later_without_one(shop, clock):
    promise = a_try() | {"expect": {"measure": "cta-posts", "min": "7"}}
    assert shop.record(small_week(tryNext=[promise])).status == 0
    clock.now = datetime(2024, 8, 12, 9, tzinfo=UTC)
    grade = {"try": promise["text"], "verdict": "partly"}
    shop.draft(small_week("2024-W32", priorTryReview=[grade], tryNext=[a_try("tags")]), "2024-W32")
    async with operator(shop, "2024-W32") as ui:
        assert "✗ missed (1" in ui.screen
        await ui.press("v")
        assert f"Missed: {promise['text']}" in ui.screen
    assert shop.retro("record", "2024-W32").status == 0
    clock.now = datetime(2024, 8, 19, 9, tzinfo=UTC)
    async with operator(shop, "2024-W33") as ui:
        await ui.press("v")
        assert f"Missed: {promise['text']}" in ui.screen


async def test_a_pane_shows_how_far_each_quota_has_come(shop):
    terms = ["--medium", "bluesky", WEEK, "--target", "7"]
    assert (
        shop.retro("quota", "declare", "--name", "CTA", *terms, "--measure", "cta-posts").status
        == 0
    )
    assert shop.retro("quota", "declare", "--name", "Replies", *terms).status == 0
    async with operator(shop, size=(80, 24)) as ui:
        assert "✗ 1/7 (data begins Tue 30 Jul): CTA" in ui.screen
        assert "· 7, not measured: Replies" in ui.screen


async def test_an_override_stands_beside_the_figure_that_it_changed(shop, clock):
    shop.write(".retro/protocol.yaml", PROTOCOL)
    shop.write("export.sh", "#!/bin/sh\necho 2024-08-20,tip >> data/posts.csv\n").chmod(0o755)
    clock.now, reason = datetime(2024, 7, 31, tzinfo=UTC), "The launch could not wait until morning"
    assert shop.retro("run", "--override", reason, "--", "./export.sh", "--hour", "3").status == 0
    clock.now = MONDAY_AFTER
    shop.draft(small_week(problem=[CITING]))
    async with operator(shop) as ui:
        await ui.press(*["j"] * 4)
        assert "it broke quiet" in await ui.sees()
    assert shop.retro("record", WEEK).status == 0
    shop.ledger("runs").unlink()
    page = shop.retro("report", WEEK, "--format", "md").out
    assert reason in page
