"""The README's and the manual's examples, run as a reader would run them."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from driving import operator
from manual_pages import follow, shows, steps_on
from support import Project

MONDAY = datetime(2026, 7, 27, 0, 5, tzinfo=UTC)
THURSDAY = datetime(2026, 7, 30, 10, tzinfo=UTC)
NEXT_MONDAY = datetime(2026, 8, 3, 9, tzinfo=UTC)
SUNDAY_AFTER_NEW_YEAR = datetime(2027, 1, 3, 23, 55, tzinfo=UTC)
TUTORIAL = "docs/tutorial.md"
PAGES_ABOUT_THE_TUTORIALS_BLOG = (
    "agents",
    "ledgers",
    "mechanisms",
    "policy",
    "proofs",
    "receipts",
    "reports",
    "rules",
)


def recorded_proofs(blog):
    (line,) = (blog / ".retro/ledgers/weeks.jsonl").read_text("utf-8").splitlines()
    return [item["evidence"]["proof"] for item in json.loads(line)["media"]["blog"]["tryNext"]]


def building_the_mechanism():
    return steps_on(TUTORIAL, "## Build the mechanism", "## Record the week")


def test_the_tutorial_and_the_pages_that_go_on_from_it(tmp_path):
    follow(steps_on(TUTORIAL), tmp_path, THURSDAY)
    for name in PAGES_ABOUT_THE_TUTORIALS_BLOG:
        examples = [step for step in steps_on(f"docs/{name}.md") if step.shown is not None]
        assert examples, name
        follow(examples, shutil.copytree(tmp_path / "blog", tmp_path / name), NEXT_MONDAY)


@pytest.mark.parametrize("now", [MONDAY, SUNDAY_AFTER_NEW_YEAR], ids=["monday", "sunday"])
def test_the_tutorial_works_at_either_end_of_a_week(tmp_path, now, monkeypatch):
    monkeypatch.delenv("UPDATE_GOLDENS", raising=False)  # the page keeps Thursday's dates
    follow(steps_on(TUTORIAL), tmp_path, now)
    assert recorded_proofs(tmp_path / "blog") == ["bites"]


async def test_the_tutorials_keys_sign_the_week_off(tmp_path, clock):
    follow(steps_on(TUTORIAL, end="## Review it"), tmp_path, THURSDAY)
    clock.now, blog = THURSDAY, Project(tmp_path / "blog")
    async with operator(blog, "2026-W31", size=(80, 40)) as app:
        await app.press("v")
        assert "Never publish a dead link" in await app.sees()
        await app.press("space", "s", "ctrl+y")
    assert blog.retro("show", "this").out.startswith("2026-W31  27 Jul – 2 Aug  reviewed")


def test_the_readmes_try_is_refused_and_then_accepted(tmp_path):
    refused, accepted = steps_on("README.md", "## A promise needs", "## Your first week")
    follow(steps_on(TUTORIAL, end="## Try two short cuts"), tmp_path, THURSDAY)
    follow([refused, *building_the_mechanism(), accepted], tmp_path / "blog", NEXT_MONDAY)
    assert recorded_proofs(tmp_path / "blog") == ["bites"]


def test_the_readme_leads_from_one_new_test_to_a_recorded_week(tmp_path):
    project = steps_on(TUTORIAL, end="## Set Retrogate up") + building_the_mechanism()
    first_week = steps_on("README.md", "## Your first week", "## Where it works")
    follow(project + first_week, tmp_path, SUNDAY_AFTER_NEW_YEAR)
    assert recorded_proofs(tmp_path / "blog") == ["bites"]


def test_only_dates_ids_and_marked_gaps_may_differ():
    assert shows("…\n2026-W31 is 3065af32\n", "first\n2027-W01 is 00ff00ff\n")
    assert not shows("2026-W31 is 3065af32\n", "first\n2026-W31 is 3065af32\n")
    assert not shows("…\nKeep 1/1\n", "Keep 0/1\n")
    assert not shows("", "an error\n")
