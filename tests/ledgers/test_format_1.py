"""A workspace as format 1 stored it. Every release must read it whole: never edit the fixture."""

import shutil

import pytest

from retrogate.authority.report import operator_actions
from retrogate.ledgers.gather_facts import gather_facts

from support import PREVIOUS_WEEK, REASON, REPOSITORY, WEEK, Project


@pytest.fixture
def old(tmp_path, clock):
    return Project(shutil.copytree(REPOSITORY / "tests/fixtures/format-1", tmp_path / "old"))


def test_every_row_verifies_and_none_is_skipped(old):
    verified = old.retro("verify", "--json").json
    assert [verified[key] for key in ("ok", "rows", "accepted", "problems")] == [True, 21, 0, []]
    log = old.retro("log", "--json")
    assert (log.json, log.err) == (old.rows(), "")


def test_the_weeks(old):
    shown = old.retro("show", PREVIOUS_WEEK).out
    said = (
        "  reviewed",
        REASON,
        "operator: Which day?",
        "agent: Tuesday",
        "✓ found  ✓ new (+1 line)  ✓ proved",
        "A late refund",
        "今週は返信",
    )
    assert [text for text in said if text not in shown] == []
    assert "imported, unverified" in old.retro("show", "2024-W10").out
    assert [entry["state"] for entry in old.retro("audit", "--json").json] == [
        "prose",
        "alive",
        "alive",
        "gone",  # `lint` starts a script that the project does not have
    ]


def test_the_decisions_still_bind(old):
    checked = old.retro("check", WEEK, "--json").json
    assert (checked["ok"], checked["loweredFloors"]) == (True, "Closed for the summer holiday")
    assert len(operator_actions(gather_facts(old.workspace))) == 6
    old.policy(
        old.workspace.policy.read_text()
        .replace("graceDays: 4", "graceDays: 5")
        .replace("cron}", "cron, maxTrials: 3}")
    )
    assert len(old.retro("policy", "show", "--json").json["loosened"]) == 2


def test_quotas_routines_and_runs(old):
    assert old.retro("quota", "list").out == f"{WEEK}  queued posts: 5 (bluesky)\n"
    items = old.retro("leverage", "list", "--json").json
    assert [
        (
            entry["name"],
            entry["status"],
            entry["daysLeft"],
            len(entry["wins"]),
            entry["changedFiles"],
        )
        for entry in items
    ] == [
        ("tried", "trial", 14, 1, []),
        ("digest", "live", None, 1, []),
    ]
    runs = old.retro("runs", "--json").json
    assert [(entry["state"], entry["exitCode"], bool(entry["override"])) for entry in runs] == [
        ("refused", None, False),
        ("finished", 0, True),
    ]
    assert [entry["kind"] for entry in old.retro("protocol", "audit", "--json").json] == [
        "overridden",
        "chosen",
    ]


def test_it_can_be_written_to(old):
    assert (old.retro("record", WEEK).status, old.retro("verify").status) == (0, 0)
