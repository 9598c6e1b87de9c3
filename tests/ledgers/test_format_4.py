"""A workspace as format 4 stored it. Every release must read it whole: never edit the fixture."""

import shutil

import pytest

from support import REPOSITORY, WEEK, Project


@pytest.fixture
def old(tmp_path, clock):
    clock.now = clock.now.replace(day=13)
    return Project(shutil.copytree(REPOSITORY / "tests/fixtures/format-4", tmp_path / "old"))


def test_every_row_verifies_and_none_is_skipped(old):
    verified = old.retro("verify", "--json").json
    assert verified["ok"]
    assert verified["rows"] == 9
    log = old.retro("log", "--json")
    assert log.json == old.rows()
    assert log.err == ""


def test_its_approval_is_still_signed(old):
    log = old.retro("operator", "log", "--json").json
    [approval] = [entry for entry in log if entry["action"].startswith("approved")]
    assert approval["state"] == "signed"


@pytest.mark.parametrize(
    ("week", "text"),
    [
        (WEEK, "Approved: Refund up to USD 15 without asking"),
        (WEEK, "Keep the price for January"),
        (WEEK, "✓ measured 21"),
        (WEEK, "key id"),
        (WEEK, "✓ proved"),
        ("2024-W32", "sales is 5, and it expected at least 20"),
        ("2024-W32", "watched on Tue"),
        ("2024-W32", "A gate fails: Refuse a post that is too long"),
        ("2024-W32", '"Refuse a post that is too long" (2024-W31) was to solve it'),
    ],
)
def test_the_weeks_keep_their_answers_links_and_audit(old, week, text):
    assert text in old.retro("show", week).out


def test_a_mechanism_keeps_its_state_and_its_use(old):
    broken, *_ = old.retro("audit", "--no-run", "--json").json
    assert broken["state"] == "failing"
    assert broken["use"]["runs"] == 1
