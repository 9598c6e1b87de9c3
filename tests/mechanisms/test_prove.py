import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from retrogate.host.throwaway import Throwaway

from routines import needs_sandbox
from support import BEFORE, MIDWEEK, RETRO, SMALL_POLICY, WEEK, Project, a_try, cites, small_week

pytestmark = needs_sandbox
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "{path}"]


def cite(project, command, *references):
    project.policy(f"{SMALL_POLICY}testCommand: {json.dumps(command)}\n")
    project.draft(small_week(tryNext=[a_try(entry, reference=entry) for entry in references]))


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


def test_a_failing_test_blocks_the_week_until_a_proof_passes(repo):
    repo.commit(MIDWEEK, {"test/a.sh": "sleep $(cat delay); test -f fixed\n", "delay": "0"})
    cite(repo, ["sh", "{path}"], "test/a.sh")
    assert repo.retro("check", "--json").rules == []
    assert (repo.retro("record", "--json").rules, repo.rows()) == (["proof.fails"], [])
    repo.write("test/a.sh", "sleep $(cat delay); test -f fixed && test -f fixed -a -f delay\n")
    assert repo.retro("check", "--json").rules == ["proof.fails"]
    assert repo.retro("prove").status == 1
    repo.write("delay", "600")
    repo.retro("prove", "--timeout", "0.1")
    assert repo.retro("check", "--json").rules == ["proof.fails"]
    repo.commit(MIDWEEK, {"fixed": "", "delay": "0"})
    assert repo.retro("record").status == 0


def test_a_test_command_that_the_operator_has_not_accepted_is_not_run(repo):
    repo.commit(MIDWEEK, {"test/a.sh": "test -f package.json\n"})
    cite(repo, ["sh"], "test/a.sh")
    repo.retro("record")
    cite(repo, ["touch", str(repo.root / "ran")], "test/a.sh")
    assert (repo.retro("prove", WEEK).status, (repo.root / "ran").exists()) == (1, False)


@pytest.fixture
def counting(repo, monkeypatch):
    """A week with a test that bites, one that passes and an old one. It tells which have run."""
    ran, run = [], Throwaway.run

    def noted(self, command, *rest):
        ran.append(Path(command[-1]).stem)
        return run(self, command, *rest)

    monkeypatch.setattr(Throwaway, "run", noted)
    files = {"bites": "built", "passes": "package.json", "old": "scripts/lint.js"}
    tests = {f"test/{name}.sh": f"test -f {file}\n" for name, file in files.items()}
    repo.write(".gitignore", "data\nnode_modules\n__pycache__\n*.log\n")
    repo.commit(BEFORE, {"test/old.sh": tests.pop("test/old.sh")})
    for path, text in {**tests, "built": "yes"}.items():
        repo.write(path, text)
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    tries = [
        *(a_try(entry, reference=entry) for entry in tests),
        a_try("old", reference="test/old.sh", status="existing"),
    ]
    repo.draft(small_week(tryNext=tries))
    return lambda: sorted(ran)


def test_record_runs_each_new_case_on_each_side_repeats_a_failure_and_check_runs_nothing(
    repo, counting
):
    assert (repo.retro("check").status, counting()) == (0, [])
    result = repo.retro("record")
    assert counting() == ["bites"] * 4 + ["passes"] * 2
    assert "2/2" in result.err
    for said in (result.out, repo.retro("show").out, repo.retro("report").out):
        assert "1 of 2 new Try proved" in said
    for form in ("md", "html"):
        assert "1 proved" in repo.retro("report", "--format", form).out
    figures = repo.retro("stats", "--json").json["figures"]
    counts = {entry["label"]: (entry["count"], entry["of"]) for entry in figures}
    assert (counts["proved"], counts["verified"], counts["test not confirmed"]) == (
        (1, 2),
        (2, 3),
        (1, 3),
    )


@pytest.mark.parametrize(
    ("files", "is_current"),
    [
        ({}, True),
        ({".retro/drafts/2024-W40.yaml": "week: 2024-W40\n"}, True),
        ({"lib/__pycache__/a.pyc": "", "shop.log": "started"}, True),
        ({"NOTES.md": "More\n"}, False),
        ({"test/more.test.js": "test('a', () => assert(more()));"}, False),
        ({"data/orders.csv": "1\n"}, False),
        ({"node_modules/pad/lib/index.js": "changed"}, False),
        ({"built": "changed"}, False),
        ({"lib/more.js": "more();"}, False),
    ],
)
def test_a_proof_is_current_while_all_that_the_test_could_read_is_unchanged(
    repo, counting, files, is_current
):
    repo.retro("prove")
    runs = counting()
    repo.commit(MIDWEEK, files)
    assert (
        repo.retro("check", "--json").json["counters"]["bluesky"]["newTry"]["proved"] == is_current
    )
    assert (repo.retro("record").status, counting() == runs) == (0, is_current)


@pytest.mark.parametrize("place", ["post.md", "ignored/post.md", "linked/post.md"])
def test_an_edit_after_the_proof_that_breaks_the_test_refuses_the_week(repo, place):
    repo.write("../outside/post.md", "")
    (repo.root / "linked").symlink_to("../outside")
    repo.commit(BEFORE, {".gitignore": "ignored\n"})
    repo.commit(MIDWEEK, {"test/a.sh": f"grep cover {place}\n", place: "cover: a.png\n"})
    cite(repo, ["sh"], "test/a.sh")
    assert repo.retro("prove").status == 0
    repo.write(place, "title: A\n")
    assert repo.retro("record", "--json").rules == ["proof.fails"]


def test_a_change_while_the_tests_run_is_told_and_nothing_is_called_proved(
    repo, counting, monkeypatch
):
    run = Throwaway.run
    monkeypatch.setattr(Throwaway, "run", lambda *given: repo.write("built", "no") and run(*given))
    result = repo.retro("record")
    assert "changed while its tests ran" in result.err
    assert "Nothing was proved" in result.out


def test_a_failing_case_is_found_through_paths_too(repo):
    repo.commit(MIDWEEK, {"test/a.sh": "test -f absent\n"})
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    result = repo.record(small_week(tryNext=[cites(None, "one-off", paths=["test/a.sh"])]))
    assert result.rules == ["proof.fails"]


@pytest.mark.parametrize("command", [[], ["no-such-runner"]])
def test_with_no_runner_the_week_is_recorded_and_nothing_is_called_proved(repo, command):
    repo.commit(MIDWEEK, {"test/a.sh": "test -f package.json\n"})
    cite(repo, command, "test/a.sh")
    result = repo.retro("record")
    assert (result.status, "proof.unknown" in result.out, "Nothing was proved" in result.out) == (
        0,
        True,
        True,
    )
    assert "verified             0 of 1" in repo.retro("report").out


async def test_the_mcp_server_proves_with_progress(repo, counting):
    repo.commit(MIDWEEK)
    server = StdioServerParameters(
        command=RETRO[0], args=[*RETRO[1:], "-C", str(repo.root), "mcp"], env=dict(os.environ)
    )
    heard = []

    async def on_progress(done, total, message):
        heard.append((done, total))

    async with Client(server) as client:
        result = await client.call_tool("record", {"week": WEEK}, progress_callback=on_progress)
    assert (result.structured_content["counters"]["bluesky"]["newTry"]["proved"], heard) == (
        1,
        [(1, 2), (2, 2)],
    )
