"""A workspace as format 5 stored it. Every release must read it whole: never edit the fixture."""

import shutil

import pytest

from retrogate.hooks.turn_state import last_turn

from support import REPOSITORY, WEEK, Project

LATER_WEEK = "2024-W36"


@pytest.fixture
def old(tmp_path, clock):
    clock.now = clock.now.replace(month=9, day=10)
    return Project(shutil.copytree(REPOSITORY / "tests/fixtures/format-5", tmp_path / "old"))


def test_every_row_verifies_and_none_is_skipped(old):
    verified = old.retro("verify", "--json").json
    assert verified["ok"]
    assert verified["rows"] == 18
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
        (WEEK, "✓ measured 21 (data begins Thu 1 Aug)"),
        (WEEK, "It was run on Mon 2024-08-05 11:00, after the week was recorded"),
        (WEEK, "✓ proved: refuses 1 command"),
        (LATER_WEEK, "fails without the week's work  (sandbox: overlay)"),
        (LATER_WEEK, "rests on prose"),
        (LATER_WEEK, "Set the guide to 39 in data/prices.json"),
        (LATER_WEEK, '"Allow coupons"  1 gone, 1 removed; graded dropped'),
    ],
)
def test_the_weeks_keep_their_proofs_figures_and_incident(old, week, text):
    assert text in old.retro("show", week).out


def test_a_week_that_was_not_run_keeps_its_row_and_its_later_proofs(old):
    tries = old.retro("show", WEEK, "--json").json["media"]["bluesky"]["tryNext"]
    assert [item["evidence"]["sandbox"] for item in tries[:3]] == ["not-run"] * 3
    proofs = old.retro("report", WEEK, "--json").json["proofs"]
    assert [(proof["state"], proof["later"]) for proof in proofs] == [("bites", True)] * 3


def test_what_was_done_or_withdrawn_stays_closed(old):
    still_open = old.retro("status", "--json").json["open"]
    assert [row["note"] for row in still_open] == ["Never post on a Sunday"]


def test_a_graded_incident_stays_answered(old):
    audit = old.retro("audit", "--no-run", "--json")
    entries = {entry["reference"]: entry for entry in audit.json}
    assert audit.status == 0
    assert entries["test/coupon.test.js"]["state"] == "removed"
    assert entries["test/todo.test.js"]["state"] == "gone"
    assert entries["test/todo.test.js"]["dropped"]


def test_the_end_of_a_turn_keeps_its_stop_and_what_it_told(old):
    entries = {entry["reference"]: entry for entry in old.retro("audit", "--no-run", "--json").json}
    assert entries["test/long.test.js"]["use"]["stops"] == 1
    # The fixture keeps this file at its top, because git ignores the folder where it belongs.
    old.write(".retro/local/turn.json", (old.root / "turn.json").read_bytes())
    with last_turn(old.root) as turn:
        assert turn.told == ["gone test/todo.test.js::an unfinished post is refused"]


@pytest.mark.parametrize(
    ("name", "before", "after", "named"),
    [
        ("policy.yaml", "turnSeconds: 30", "turnSeconds: 25", "turnSeconds"),
        ("policy.yaml", "turnSeconds:", "testsMayUse: {unsealed: true}\nturnSeconds:", "sandbox"),
        ("protocol.yaml", "git push*--force*", "git push --force", "no-force-push"),
        ("protocol.yaml", "data/prices.json", "data/other.json", "prices"),
        ("protocol.yaml", "max: 5", "max: 6", "few-posts"),
        ("measures.yaml", "from: data/posts.csv", "from: data/sales.csv", "was redefined"),
    ],
)
def test_its_baseline_still_holds_each_setting_and_rule(old, name, before, after, named):
    assert old.retro("policy", "show", "--json").json["loosened"] == []
    settings = old.root / ".retro" / name
    settings.write_text(settings.read_text("utf-8").replace(before, after), "utf-8")
    [loosened] = old.retro("policy", "show", "--json").json["loosened"]
    assert named in loosened
