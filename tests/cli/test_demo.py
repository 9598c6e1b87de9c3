import shutil
import subprocess

import pytest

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
        "prior.ungraded",
    ]
    assert [row["week"] for row in demo.rows()] == ["2024-W28", "2024-W29", "2024-W29", "2024-W30"]
    assert demo.git("status", "--porcelain") == ""


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_shops_own_tests_pass(demo):
    assert (
        subprocess.run(
            ["node", "--test"], cwd=demo.root, capture_output=True, check=False
        ).returncode
        == 0
    )


def test_demo_builds_only_in_an_empty_folder_and_reopens_its_own(tmp_path):
    here = Project(tmp_path)
    here.write("mine/notes.txt", "keep me")
    assert here.retro("demo", "mine", "--no-open").status == 2
    assert here.retro("demo", "shop", "--no-open").status == 0
    before = here.files()
    assert (here.retro("demo", "shop", "--no-open").status, here.files()) == (0, before)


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
