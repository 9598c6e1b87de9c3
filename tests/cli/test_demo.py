import subprocess

from real_runners import require

from retrogate.ledgers.gather_facts import gather_facts
from retrogate.models.draft import Draft
from retrogate.models.week import Week
from retrogate.week.answers import owner_decisions

from routines import needs_sandbox
from support import WEEK, Project


def test_the_demo_is_a_few_fixes_short_of_passing(demo):
    result = demo.retro("check", "--json")
    assert result.json["week"] == WEEK
    assert result.rules == [
        "floor.keep",
        "floor.new-try",
        "floor.summary",
        "reference.missing",
        "floor.operation",
        "problem.returned",
        "prior.ungraded",
    ]
    assert [row["week"] for row in demo.rows()] == ["2024-W28", "2024-W29", "2024-W29", "2024-W30"]
    assert demo.git("status", "--porcelain") == ""


def test_the_demo_has_a_gate_that_stopped_something_and_a_command_that_never_ran(demo):
    shown = demo.retro("audit", "--no-run").out
    assert "current revision of its article  at least 3 stops in 6 runs" in shown
    assert "and never ran\n  traffic  not seen to run in 4 weeks\n\n" in shown


def test_stats_print_what_can_be_acted_on_and_the_report_has_the_rest(demo):
    shown, report = demo.retro("stats").out, demo.retro("report").out
    for group in ("Used, by kind", "Exactly at the floor", "References", "Escape hatches"):
        assert f"\n{group}\n" in shown
    for group in ("Grades", "Verification", "Proofs", "Survival by age"):
        assert (f"\n{group}\n" in shown, f"\n{group}\n" in report) == (False, True)


def test_stats_open_with_the_business_and_the_problem_that_returned(demo):
    shown = demo.retro("stats").out
    assert shown.startswith(f"Measures in {WEEK}, and in the weeks up to it\n  revenue  155")
    assert '"Count orders by where they came from" (2024-W29) was to solve it' in shown
    stats = demo.retro("stats", "--json").json
    assert [problem["weeks"] for problem in stats["returningProblems"]] == [
        ["2024-W29", "2024-W30"]
    ]
    grades = {f["label"]: f["count"] for f in stats["figures"] if f["group"] == "Grades"}
    assert grades == {"kept": 16, "partly": 4, "dropped": 0}
    assert not {"owner-decision", "one-off"} & {
        f["label"] for f in stats["figures"] if f["group"].startswith(("Survival", "In force"))
    }


def test_only_the_last_weeks_decisions_wait_for_an_answer(demo):
    week = Week.parse(WEEK)
    assert owner_decisions(gather_facts(demo.workspace), week, Draft()) == []
    assert demo.draft_path().read_text().count("kind: owner-decision") == 2


@needs_sandbox
def test_with_node_the_past_weeks_are_proved_and_an_edited_gate_shows(tmp_path, clock):
    require("node")
    assert Project(tmp_path).retro("demo", "shop", "--no-open").status == 0
    shop = Project(tmp_path / "shop")
    tries = [item for row in shop.rows() for m in row["media"].values() for item in m["tryNext"]]
    proofs = {item["evidence"].get("proof") for item in tries if "novelty" in item["evidence"]}
    assert "bites" in proofs
    assert proofs.isdisjoint({"fails", "unknown"})
    (broken,) = (f for f in shop.retro("check", "--json").findings if f["rule"] == "prior.broken")
    assert "one queued post in three is a pitch was edited to pass" in broken["message"]
    assert shop.git("status", "--porcelain") == ""
    assert subprocess.run(["node", "--test"], cwd=shop.root, capture_output=True).returncode == 0


def test_demo_builds_only_in_an_empty_folder_and_reopens_its_own(demo):
    here = Project(demo.root.parent)
    here.write("mine/notes.txt", "keep me")
    assert here.retro("demo", "mine", "--no-open").status == 2
    before = here.files()
    assert here.retro("demo", demo.root, "--no-open").status == 0
    assert here.files() == before


def test_the_demo_has_true_figures_and_one_missed_expectation(demo):
    report = demo.retro("check", "--json").json
    results = {
        found["promise"]["expect"]["measure"]: found["outcome"] for found in report["judged"]
    }
    assert results == {
        "tips": "met",
        "afternoon-clicks": "met",
        "japanese-tips": "met",
        "hashnode-clicks": "missed",
    }
    assert report["figures"]["measured"] == 4
    assert {figure["state"] for figure in demo.retro("measure", "--json").json} == {"measured"}
    assert demo.retro("quota", "check").status == 1
