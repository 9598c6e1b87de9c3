import json
import shutil
import sys

import pytest

from support import BEFORE, MIDWEEK, SMALL_POLICY, WEEK, Project, a_try, small_week

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "{path}"]


def cite(project, command, *references):
    project.policy(f"{SMALL_POLICY}testCommand: {json.dumps(command)}\n")
    project.draft(small_week(tryNext=[a_try(one, reference=one) for one in references]))


def states(result):
    return {entry["reference"]: entry["state"] for entry in result.json}


@needs_node
def test_real_node_tests_with_installed_dependencies(repo):
    def node_test(expression):
        return f"require('node:test')('it', () => require('node:assert').ok({expression}));\n"

    repo.write("node_modules/double/index.js", "module.exports = (n) => 2 * n;\n")
    (repo.root / "node_modules/shop").symlink_to("../lib")
    repo.commit(BEFORE, {".gitignore": "node_modules\n", "lib/index.js": "exports.floor = 1;\n"})
    repo.commit(
        MIDWEEK,
        {
            "lib/index.js": "exports.floor = require('double')(2);\n",
            "test/bites.test.js": node_test("require('../lib').floor === 4"),
            "test/linked.test.js": node_test("require('shop').floor === 4"),
            "test/passes.test.js": node_test("require('double')(1) === 2"),
            "test/fails.test.js": node_test("require('../lib').floor === 5"),
        },
    )
    expected = {
        "bites": "bites",
        "linked": "bites",
        "passes": "passes",
        "fails": "fails",
        "absent": "unknown",
    }
    expected = {f"test/{name}.test.js": state for name, state in expected.items()}
    cite(repo, ["node", "--test", "{path}"], *expected)
    result = repo.retro("prove", "--json")
    assert (result.status, states(result)) == (1, expected)
    assert {(entry["week"], entry["medium"]) for entry in result.json} == {(WEEK, "bluesky")}


def test_real_pytest_with_uncommitted_work_leaves_the_project_untouched(repo):
    repo.commit(BEFORE, {"src/shop.py": "FLOOR = 1\n"})
    repo.write("src/shop.py", "FLOOR = 3\n")
    repo.write(
        "test/test_floor.py",
        "import pathlib, subprocess, shop\n"
        "def test_floor():\n"
        "    pathlib.Path('package.json').write_text('overwritten')\n"
        "    subprocess.run('git add -A && git branch stray', shell=True, check=False)\n"
        "    assert subprocess.check_output(['git', 'ls-files'])\n"
        "    assert shop.FLOOR == 3\n",
    )
    cite(repo, PYTEST, "test/test_floor.py")
    before = repo.files()
    assert states(repo.retro("prove", "--json")) == {"test/test_floor.py": "bites"}
    after = repo.files()
    changed = {path for path in after if after[path] != before.get(path)}
    assert {path.name for path in changed if repo.workspace.local not in path.parents} == {
        "proofs.jsonl"
    }
    repo.retro("record")
    assert repo.rows()[0]["media"]["bluesky"]["tryNext"][0]["evidence"]["proof"] == "bites"
    assert states(repo.retro("prove", WEEK, "--json")) == {"test/test_floor.py": "bites"}


def test_a_project_in_a_subfolder_can_reach_the_rest_of_its_repository(small):
    outer = Project(small.root.parent)
    outer.git("init")
    outer.commit(BEFORE, {"common/floor": "1\n"})
    outer.commit(
        MIDWEEK, {"shop/test/a.sh": "cat ../common/floor && cat built\n", "shop/built": "yes\n"}
    )
    cite(small, ["sh"], "test/a.sh")
    assert states(small.retro("prove", "--json")) == {"test/a.sh": "bites"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ([], "no testCommand"),
        (["no-such-runner", "{path}"], "could not start"),
        (["sh", "-c", "no-such-runner"], "could not start"),
        ([sys.executable, "-m", "no_such_runner"], "could not start"),
        (["sh", "-c", "sleep 600 & sleep 600"], "did not finish"),
    ],
)
def test_what_cannot_be_run_is_unknown(repo, command, cause):
    cite(repo, command, "test/links.test.js")
    result = repo.retro(
        "prove", "--json", "--timeout", "0.3" if cause == "did not finish" else "60"
    )
    assert (result.status, result.json[0]["state"]) == (0, "unknown")
    assert cause in result.json[0]["detail"]


def test_without_history_a_passing_test_is_unknown(small):
    cite(small, ["true"], "test/links.test.js")
    assert "no git repository" in small.retro("prove", "--json").json[0]["detail"]


def test_a_failing_test_blocks_the_week_until_it_is_proved_again(repo):
    repo.commit(MIDWEEK, {"test/a.sh": "sleep $(cat delay); test -f fixed\n", "delay": "0"})
    cite(repo, ["sh", "{path}"], "test/a.sh")
    assert repo.retro("check", "--json").rules == []
    assert repo.retro("prove").status == 1
    assert repo.retro("record", "--json").rules == ["proof.fails"]
    repo.write("delay", "600")
    repo.retro("prove", "--timeout", "0.1")
    assert repo.retro("check", "--json").rules == ["proof.fails"]
    repo.commit(MIDWEEK, {"fixed": "", "delay": "0"})
    assert (repo.retro("prove").status, repo.retro("record").status) == (0, 0)


def test_a_test_command_that_the_operator_has_not_accepted_is_not_run(repo):
    repo.commit(MIDWEEK, {"test/a.sh": "test -f package.json\n"})
    cite(repo, ["sh"], "test/a.sh")
    repo.retro("record")
    cite(repo, ["touch", str(repo.root / "ran")], "test/a.sh")
    assert (repo.retro("prove", WEEK).status, (repo.root / "ran").exists()) == (1, False)
