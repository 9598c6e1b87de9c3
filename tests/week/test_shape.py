import random
from datetime import UTC, datetime

import pytest

from retrogate.documents.tree import Node

from support import SMALL_POLICY, WEEK, a_try, a_week, as_yaml, small_week


def test_every_complaint_comes_in_one_pass(project):
    week = a_week() | {"recordedAt": "2024-08-05T10:00:00Z"}
    bluesky = week["media"]["bluesky"]
    bluesky["keep"].pop()
    bluesky["tryNext"][0] |= {"operation": ["a", "list"], "opration": "misspelt"}
    bluesky["tryNext"][0]["mechanization"] |= {"reference": "test/gone.js", "note": "Short"}
    bluesky["tryNext"][1]["mechanization"] = "a sentence"
    bluesky["tryNext"][1]["mechanized"]["what"] = "Brief"
    week["media"]["devto"]["problem"][2] = ["nested"]
    week["media"]["hashnod"] = week["media"].pop("hashnode")
    result = project.check(week)
    assert sorted((entry["rule"], entry["path"]) for entry in result.findings) == [
        ("draft.shape", "media.bluesky.tryNext[0].operation"),
        ("draft.shape", "media.bluesky.tryNext[0].opration"),
        ("draft.shape", "media.bluesky.tryNext[1].mechanization"),
        ("draft.shape", "media.devto.problem[2]"),
        ("draft.timestamp", "recordedAt"),
        ("floor.keep", "media.bluesky.keep"),
        ("floor.note", "media.bluesky.tryNext[0].mechanization.note"),
        ("floor.problem", "media.devto.problem"),
        ("floor.what", "media.bluesky.tryNext[1].mechanized.what"),
        ("medium.missing", "media.hashnode"),
        ("medium.unknown", "media.hashnod"),
        ("reference.missing", "media.bluesky.tryNext[0].mechanization.reference"),
    ]
    assert result.json["counters"]["bluesky"]["newTry"]["have"] == 8
    assert all(entry["file"] and entry["line"] and entry["fix"] for entry in result.findings)


def test_an_unquoted_colon_in_a_bare_item_is_told_to_quote(small):
    text = as_yaml(small_week(problem=["Real", "MARK"])).replace("MARK", "Problem: the build broke")
    finding = small.check(text).only("draft.shape")
    assert "Problem: the build broke" in finding["message"]
    assert finding["fix"].startswith("Quote")


def test_a_cut_text_does_not_hide_the_other_findings(small):
    text = as_yaml(small_week(keep=["MARK"], problem=[])).replace("MARK", "Fixed bug #42")
    assert small.check(text).rules == ["draft.syntax", "floor.problem"]


@pytest.mark.parametrize("field", ["id", "v", "via", "parents", "floors", "supersedes"])
def test_what_the_tool_stamps_is_never_taken_from_input(small, field):
    assert small.check(small_week() | {field: "1"}).rules == ["draft.shape"]


def test_evidence_is_never_taken_from_input(small):
    assert small.check(small_week(tryNext=[a_try() | {"evidence": {"state": "found"}}])).rules == [
        "draft.shape"
    ]


def test_one_medium_in_two_spellings_is_refused(small):
    week = small_week()
    week["media"]["Bluesky"] = {"keep": ["Would be lost"]}
    assert "second spelling" in small.check(week).only("medium.unknown")["message"]


@pytest.mark.parametrize("week", [None, "2023-W53", "last week", "2024-W30"])
def test_a_draft_must_name_the_week_that_it_is_filed_under(small, week):
    assert small.check(as_yaml(small_week() | {"week": week})).rules == ["week.invalid"]


def test_a_week_begins_on_monday_in_the_policys_zone(small, clock):
    small.policy(SMALL_POLICY + "timezone: Asia/Tokyo\n")
    clock.now = datetime(2024, 7, 28, 14, 59, 59, tzinfo=UTC)
    assert small.record(small_week()).rules == ["week.future"]
    clock.now = datetime(2024, 7, 28, 15, tzinfo=UTC)
    assert small.record(small_week()).status == 0


@pytest.mark.parametrize(
    "content", ["", "just prose", "- a\n- list", "media: 5", "media: [a]", "{"]
)
def test_what_is_no_draft_gets_findings(small, content):
    result = small.check(content)
    assert (result.status, result.json["week"], bool(result.rules)) == (1, WEEK, True)


@pytest.mark.parametrize("seed", range(30))
def test_any_value_in_any_place_gets_a_verdict(small, seed):
    chance = random.Random(seed)
    item = a_try() | {"review": {"comment": "Why?", "reply": "Because"}}
    item["mechanized"]["paths"] = ["lib/a.js"]
    root = Node.of(small_week(tryNext=[item], priorTryReview=[{"try": "Old", "verdict": "kept"}]))
    for _ in range(3):
        path = chance.choice([path for path, _ in root.walk() if path])
        root = root.put(
            path, Node.of(chance.choice([None, "word", [], ["a", None, ["b"]], {}, {"k": ["v"]}]))
        )
    result = small.record(as_yaml(root.plain()))
    assert (result.status, len(small.rows())) in [(0, 1), (1, 0)]
