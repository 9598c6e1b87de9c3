"""A workspace as format 3 stored it. Every release must read it whole: never edit the fixture."""

import shutil

import pytest

from support import REPOSITORY, WEEK, Project


@pytest.fixture
def old(tmp_path, clock):
    clock.now = clock.now.replace(day=13)
    return Project(shutil.copytree(REPOSITORY / "tests/fixtures/format-3", tmp_path / "old"))


def test_every_row_verifies_and_none_is_skipped(old):
    verified = old.retro("verify", "--json").json
    assert (verified["ok"], verified["rows"]) == (True, 13)
    log = old.retro("log", "--json")
    assert (log.json, log.err) == (old.rows(), "")


def test_its_signatures_still_hold(old):
    log = old.retro("operator", "log", "--json").json
    assert [entry["state"] for entry in log if entry["needsSignature"]] == ["signed"] * 3


def test_the_weeks_keep_their_figures_threads_and_runs(old):
    shown = old.retro("show", WEEK).out + old.retro("show", "2024-W32").out
    said = (
        "partly reviewed",
        "agent: Two posts",
        "✓ measured 1 of 2",
        "Overridden: The launch could not wait until morning",
        "wrote: data/posts.csv",
        "✗ missed: cta-posts is 1 of 1, and it expected at least 7",
        "a win by digest",
    )
    assert [text for text in said if text not in shown] == []
    assert [entry["state"] for entry in old.retro("audit", "--json").json] == ["alive"]
