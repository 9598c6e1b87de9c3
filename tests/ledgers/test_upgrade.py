"""Rows written by the release of format 1 itself, which is taken from this repository's history."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from support import (
    BEFORE,
    FORMAT_1_RELEASE,
    IN_GRACE,
    MIDWEEK,
    REASON,
    REPOSITORY,
    SMALL_POLICY,
    WEEK,
    accepted,
    cites,
    evidence,
    judge,
    small_week,
)

FILE, NEXT_WEEK = "test/fees.test.js", "2024-W32"
RUN_OLD = """\
import sys, datetime
from retrogate.host import clock
clock.now = lambda: datetime.datetime(2024, 8, 5, 10, tzinfo=datetime.UTC)
from retrogate.cli.main import main
main()
"""


def case(name):
    return f"test('{name}', () => assert.ok({name}('{name}s')));\n"


@pytest.fixture(scope="module")
def old_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = [
        "git",
        "archive",
        "--prefix=retrogate/",
        f"--output={folder}/a.tar",
        FORMAT_1_RELEASE,
    ]
    if subprocess.run(archive, cwd=REPOSITORY, capture_output=True, check=False).returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "-xf", "a.tar"], cwd=folder, check=True)
    return folder


@pytest.fixture
def old(small, old_release):
    """Runs the old release in the project."""
    small.ledger("decisions").unlink()  # its first row is of today's format

    def run(*arguments, tries=()):
        if tries:
            small.draft(small_week(tryNext=list(tries)))
        command = [sys.executable, "-c", RUN_OLD, "-C", small.root, *arguments]
        done = subprocess.run(command, cwd=old_release, capture_output=True, text=True, check=False)
        assert done.stderr.count("Traceback") == 0, done.stderr
        return done.returncode

    return run


def record(old, repo, *tries):
    assert old("record", WEEK, tries=tries) == 0
    assert repo.rows()[-1]["v"] == 1


def states(project):
    return [entry["state"] for entry in project.retro("audit", "--json").json]


def test_its_mechanisms_are_audited_by_their_references(old, repo):
    files = {
        FILE: case("fee"),
        "test/hollow.test.js": "test('x', () => assert.ok(true));\n",
        "test/notes.txt": "Check the links\n",
        "tool.py": '"""Why."""\ncheck(1)  # one\n',
        "Makefile": "TOOL = tool.py\ncheck: tool.py\n\t@python ./$(TOOL) 'a b' > out && echo ok\n",
        "data/sales.csv": "a,1\n",
    }
    repo.commit(MIDWEEK, files)
    tries = [cites(path, name=path) for path in files if path.startswith("test/")]
    record(
        old,
        repo,
        *tries,
        cites("check", "cli"),
        cites(None, "one-off", "b", paths=["data/sales.csv"]),
    )
    # The hollow test is there, and guards nothing.
    assert states(repo) == ["alive", "gone", "alive", "alive", "prose"]
    assert repo.retro("verify").status == 0
    assert "✓ new (+1 line)" in repo.retro("show").out

    (repo.root / "test/hollow.test.js").unlink()
    repo.write(FILE, case("fee") + case("tax"))
    repo.write("test/notes.txt", "Check the tags\n")
    repo.write("Makefile", files["Makefile"].replace("check:", "verify:"))
    assert states(repo) == ["alive", "gone", "alive", "gone", "prose"]


@pytest.mark.parametrize("is_committed", [True, False])
def test_its_work_is_not_counted_twice(old, repo, is_committed):
    repo.write(FILE, case("fee"))
    repo.scripts(lint="cspell posts")
    assert old("quota", "declare", NEXT_WEEK, "--name", "posts", "--target", "5") == 0
    if is_committed:
        repo.commit(IN_GRACE)
    tries = cites(FILE), cites("lint", "cli", "b"), cites(NEXT_WEEK, "quota", "c")
    record(old, repo, *tries)
    assert judge(repo, *tries, week=NEXT_WEEK) == ["novelty.reused"] * 3
    repo.commit(IN_GRACE, {FILE: case("fee") + case("tax")})
    assert accepted(repo, FILE, week=NEXT_WEEK) == 1
    assert evidence(repo, cites(FILE), week=NEXT_WEEK)[0]["mechanism"] == f"{FILE}::tax"
    assert ([row["v"] for row in repo.rows()], repo.retro("verify").status) == ([1, 5], 0)


def test_work_of_its_own_week_takes_nothing_from_the_next(old, repo):
    repo.commit(MIDWEEK, {FILE: case("fee")})
    record(old, repo, cites(FILE))
    repo.commit(IN_GRACE, {FILE: case("fee") + case("tax")})
    assert accepted(repo, FILE, week=NEXT_WEEK) == 1


def test_a_rewrite_after_the_grace_keeps_its_evidence_and_its_cases(old, repo, clock):
    repo.commit(MIDWEEK, {FILE: case("fee"), "data/sales.csv": "a,1\n"})
    tries = cites(FILE), cites(None, "one-off", "b", paths=["data/sales.csv"])
    record(old, repo, *tries)
    clock.now = datetime(2024, 9, 1, tzinfo=UTC)
    assert judge(repo, *tries, cites(FILE, name="c")) == ["novelty.reused"]
    assert repo.record(small_week(tryNext=list(tries)), "--supersede", REASON).status == 0
    first, second = repo.rows()
    assert (second["v"], second["countedStates"]) == (5, first["countedStates"])
    assert states(repo) == ["alive", "prose"]


def test_its_failing_proof_still_blocks_the_week(old, repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.commit(BEFORE)
    repo.commit(MIDWEEK, {"test/a.sh": "test -f absent\n"})
    assert old("prove", WEEK, tries=[cites("test/a.sh")]) == 1
    assert judge(repo, cites("test/a.sh")) == ["proof.fails"]
