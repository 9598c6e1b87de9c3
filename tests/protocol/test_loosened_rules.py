"""Removing or loosening a rule is the operator's decision."""

import json

import pytest

from retrogate.authority.waivers import accept_policy
from retrogate.ledgers.decisions import Baseline, StoredProtocol
from retrogate.ledgers.loosening import is_looser_baseline

from support import PREVIOUS_WEEK, REASON, small_week

FLAG = {"id": "it", "why": "So", "basis": "chosen", "program": "bench/tau.py", "flag": "--n"}
NEVER = {"id": "it", "why": "So", "never": True}
FILES = {"id": "it", "why": "So", "basis": "chosen", "files": "results/*.json"}
BOUNDED = {"required": ["a"], "properties": {"a": {"minimum": 1.5, "enum": [2, 3]}}}


def write(project, *rules):
    project.write(".retro/protocol.yaml", json.dumps({"rules": rules}, indent=1))


def accepted(project, *rules):
    write(project, *rules)
    assert project.record(small_week(PREVIOUS_WEEK)).status == 0


def loosened(project):
    return project.retro("policy", "show", "--json").json["loosened"]


@pytest.mark.parametrize(
    ("rule", "looser", "not_looser"),
    [
        (
            FLAG | {"min": 2, "max": 8, "aliases": ["-n"]},
            [{"min": 1}, {"max": None}, {"aliases": []}, {"program": "x.py"}, {"when": "* --a*"}],
            [{"min": 3}, {"id": "new", "why": "Other"}, {"program": "bench/*"}, {"max": "8.0"}],
        ),
        (
            FLAG | {"equals": 200, "requireFields": ["a"], "sameAcrossRuns": True},
            [{"equals": 40}, {"flag": "--m"}, {"requireFields": []}, {"sameAcrossRuns": False}],
            [{"requireFields": ["b", "a"]}, {"basis": "measured"}],
        ),
        (
            FLAG | {"oneOf": ["a", "b"], "differsFrom": "--m"},
            [{"oneOf": ["a", "c"]}, {"differsFrom": None}],
            [{"oneOf": ["b"]}, {"oneOf": None, "equals": "a"}],
        ),
        (
            NEVER | {"when": "git push*--force*", "refuses": ["git push --force"]},
            [
                {"when": "git push --force"},
                {"flag": "--all"},
                {"refuses": None},
                {"when": None, "edits": "**"},
                {"never": None, "requireFields": ["a"]},
            ],
            [{"when": "git push*"}, {"refuses": ["git push -u --force", "git push --force"]}],
        ),
        (
            NEVER | {"when": "git push*", "flag": "--force", "aliases": ["-f"]},
            [{"aliases": None}, {"never": None, "equals": "x"}],
            [{"flag": None, "aliases": None}],
        ),
        (
            NEVER | {"edits": "data/prices/*.json"},
            [{"edits": "data/prices/a.json"}, {"edits": "*.json"}, {"edits": None, "when": "rm*"}],
            [{"edits": "data/prices/*"}, {"edits": "data/**"}, {"edits": "data"}],
        ),
        (
            FLAG | {"flag": None, "measure": "posts", "max": 2},
            [{"max": 3}, {"measure": "likes"}, {"measure": None, "flag": "--n"}],
            [{"max": 1}, {"min": 0}, {"measure": None, "max": None, "never": True}],
        ),
        (
            FILES | {"schema": BOUNDED, "equation": "a == b", "tolerance": 0.1},
            [
                {"schema": BOUNDED | {"required": []}},
                {"schema": BOUNDED | {"properties": {"a": {"minimum": 1, "enum": [2, 3]}}}},
                {"files": "results/a.json"},
                {"tolerance": 1},
                {"equation": "a <= b"},
            ],
            [
                {"schema": BOUNDED | {"required": ["a", "b"]}},
                {"schema": BOUNDED | {"properties": {"a": {"minimum": 2, "enum": [2]}}}},
                {"files": "results/**/*.json"},
                {"equation": "a==b", "tolerance": 0.01},
            ],
        ),
    ],
)
def test_what_counts_as_looser(small, rule, looser, not_looser):
    def is_looser(change):
        write(small, {key: value for key, value in (rule | change).items() if value is not None})
        assert small.retro("protocol", "audit").status == 0
        return bool(loosened(small))

    accepted(small, rule)
    assert [change for change in looser if not is_looser(change)] == []
    assert [change for change in not_looser if is_looser(change)] == []


def test_a_deleted_protocol_stops_the_week_until_the_operator_accepts(small):
    accepted(small, FLAG | {"equals": 200})
    (small.root / ".retro/protocol.yaml").unlink()
    (finding,) = small.record(small_week()).findings[:1]
    assert finding["rule"] == "policy.loosened"
    assert "rule it was removed" in finding["message"]
    accept_policy(small.operator, small.operator.facts().loosenings, REASON)
    assert small.record(small_week()).status == 0


def test_a_broken_protocol_frees_nothing(small):
    accepted(small, FLAG | {"equals": 200})
    small.write(".retro/protocol.yaml", "rules: [")
    assert small.record(small_week()).status == 0
    write(small, FLAG | {"equals": 40})
    assert loosened(small) == ["the protocol's rule it was loosened: equals was 200 and is 40"]


CAPPED = {"id": "it", "why": "So", "basis": "chosen", "program": "a.sh", "measure": "n", "max": 2}


def define(project, keys):
    project.write(".retro/measures.yaml", f"other: {{from: b.csv}}\nn: {{{keys}}}\n")


def test_redefining_a_rules_measure_stops_the_week_until_the_operator_accepts(small):
    define(small, "from: a.csv")
    accepted(small, CAPPED)
    define(small, "from: a.csv, of: 1 = 0")
    finding = small.record(small_week()).findings[0]
    assert (finding["rule"], finding["line"]) == ("policy.loosened", 2)
    assert finding["file"] == ".retro/measures.yaml"
    assert "rule it was redefined: of was not set and is 1 = 0" in finding["message"]
    accept_policy(small.operator, small.operator.facts().loosenings, REASON)
    assert small.record(small_week()).status == 0


def test_a_label_or_a_measure_that_no_rule_rests_on_may_change(small):
    define(small, "from: a.csv")
    accepted(small, CAPPED)
    small.write(".retro/measures.yaml", "other: {from: c.csv}\nn: {label: Posts, from: ./a.csv}\n")
    assert loosened(small) == []
    define(small, "from: c.csv")
    write(small, NEVER | {"program": "a.sh"}, CAPPED | {"id": "new", "program": "b.sh"})
    assert loosened(small) == []


@pytest.mark.parametrize("broken", ["n: [", "n: {form: a.csv}", ""])
def test_a_broken_measure_frees_nothing(small, broken):
    define(small, "from: a.csv")
    accepted(small, CAPPED)
    small.write(".retro/measures.yaml", broken)
    assert small.record(small_week()).status == 0
    define(small, "from: empty.csv")
    assert "from was a.csv and is empty.csv" in loosened(small)[0]


@pytest.mark.parametrize("definition", [{"definition": {"from": "empty.csv"}}, {}])
def test_a_baseline_that_changes_or_drops_a_definition_is_looser(definition):
    def baseline(rule):
        return Baseline(protocol=StoredProtocol(rules=[CAPPED | {"max": "2"} | rule]))

    earlier = baseline({"definition": {"from": "a.csv"}})
    assert is_looser_baseline(baseline(definition), earlier)
    assert not is_looser_baseline(earlier, baseline({}))
