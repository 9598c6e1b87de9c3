"""Which week a piece of work belongs to, whatever shape history has."""

import os
import random
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

from retrogate.host.git import replayed

from support import (
    BEFORE,
    IN_GRACE,
    MIDWEEK,
    PREVIOUS_WEEK,
    WEEK,
    built,
    cites,
    evidence,
    judge,
    small_week,
)

FILE = "test/fees.test.js"
A_MONTH_AGO, LAST_WEEK = "2024-07-03T09:00:00Z", "2024-07-26T09:00:00Z"


def case(name):
    return (
        f"test('{name} is right', () => {{\n  assert.equal({name}('{name}s'), '{name}d');\n}});\n"
    )


def titles(project, week=WEEK):
    return sorted(
        reference.partition("::")[2].split()[0]
        for reference in built(project, week)
        if "::" in reference
    )


def merge(project, branch, when, resolved=()):
    try:
        project.git("merge", "--no-ff", "--no-commit", branch)
    except subprocess.CalledProcessError:
        assert resolved
    project.commit(when, resolved)


def test_a_pull_from_a_stale_clone_leaves_each_test_in_its_own_week(repo):
    repo.git("branch", "stale")
    repo.commit(A_MONTH_AGO, {"test/old.test.js": case("old")})
    repo.commit(MIDWEEK, {"test/theirs.test.js": case("theirs")})
    repo.git("switch", "stale")
    repo.commit(MIDWEEK, {"test/ours.test.js": case("ours")})
    merge(repo, "main", MIDWEEK)
    assert (titles(repo), titles(repo, "2024-W27")) == (["ours", "theirs"], ["links", "old"])
    assert judge(repo, cites("test/old.test.js")) == ["novelty.unchanged"]
    assert judge(repo, cites("test/old.test.js"), week="2024-W27") == []


def test_a_branch_merged_the_week_after_counts_in_either_week_once(repo):
    repo.git("switch", "-c", "fees")
    repo.commit(LAST_WEEK, {FILE: case("fee")})
    repo.git("switch", "main")
    repo.commit(LAST_WEEK, {"test/main.test.js": case("main")})
    merge(repo, "fees", "2024-08-02T09:00:00Z")
    assert (titles(repo, PREVIOUS_WEEK), titles(repo)) == (["fee", "main"], ["fee"])
    for first, second in ((PREVIOUS_WEEK, WEEK), (WEEK, PREVIOUS_WEEK)):
        evidence(repo, cites(FILE), week=first)
        assert judge(repo, cites(FILE), week=second) == ["novelty.reused"]
        repo.ledger().unlink()


def test_two_branches_that_changed_one_file_both_keep_their_weeks(repo):
    repo.commit(BEFORE, {FILE: case("base")})
    repo.git("switch", "-c", "side")
    repo.commit("2024-07-10T09:00:00Z", {FILE: case("base") + case("side")})
    repo.git("switch", "main")
    repo.commit("2024-07-11T09:00:00Z", {FILE: case("base") + case("main")})
    merge(repo, "side", MIDWEEK, {FILE: "".join(map(case, ("base", "main", "side", "late")))})
    objects = repo.git("count-objects")
    assert (titles(repo, "2024-W28"), titles(repo)) == (["main", "side"], ["late"])
    assert repo.git("count-objects") == objects


def test_a_case_counted_in_the_grace_and_then_edited_is_not_counted_again(repo):
    repo.commit(IN_GRACE, {FILE: case("fee")})
    evidence(repo, cites(FILE))
    repo.write(FILE, case("fee").replace("fees", "other"))
    assert judge(repo, cites(FILE), week="2024-W32") == ["novelty.reused"]
    repo.write(FILE, case("fee").replace("});", "assert(more());});"))
    assert judge(repo, cites(FILE), week="2024-W32") == []


def test_touching_a_file_that_git_converts_changes_nothing(repo):
    files = {
        "scripts/a.ps1": "Check-Links\r\nCheck-Tags\r\n",
        FILE: case("fee").replace("\n", "\r\n"),
    }
    repo.commit(BEFORE, {".gitattributes": "* text eol=crlf\n", **files})
    for path in files:
        os.utime(repo.root / path, (1, 1))
    assert judge(repo, cites(FILE, paths=["scripts/a.ps1"])) == ["novelty.unchanged"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_touching_a_file_in_lfs_changes_nothing(repo):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.sql")
    repo.commit(BEFORE, {"seed.sql": "insert into posts values (1);\n"})
    assert "git-lfs" in repo.git("show", "HEAD:seed.sql")
    os.utime(repo.root / "seed.sql", (1, 1))
    assert judge(repo, cites(None, "one-off", paths=["seed.sql"])) == ["novelty.unchanged"]


@pytest.mark.parametrize("false_date", [MIDWEEK, BEFORE])
def test_a_commit_dated_before_its_parent_is_unknown_and_says_so(repo, clock, false_date):
    clock.now = datetime(2024, 8, 9, 12, tzinfo=UTC)
    repo.commit("2024-08-09T09:00:00Z", {"notes.txt": "Today\n"})
    repo.commit(false_date, {FILE: case("fee")})
    finding = repo.check(small_week(tryNext=[cites(FILE)])).only("novelty.unknown")
    assert "contradict" in finding["message"]
    assert judge(repo, cites("test/links.test.js")) == ["novelty.unchanged"]
    assert evidence(repo, cites(FILE))[0]["novelty"]["verdict"] == "unknown"


def test_clocks_that_disagree_within_one_week_do_no_harm(repo):
    repo.commit("2024-08-01T09:00:00Z")
    repo.commit(MIDWEEK, {FILE: case("fee")})
    assert judge(repo, cites(FILE)) == []


NEXT_WEEK, AFTER_GRACE = "2024-W32", "2024-08-09T09:00:00Z"


def rewrite(project, *arguments):
    """Run a git command that makes commits anew, after the week's grace."""
    project.git(*arguments, env=os.environ | {"GIT_COMMITTER_DATE": AFTER_GRACE})


@pytest.fixture
def diverged(repo, clock):
    """The week's two cases on a branch, and a later one in the same file on main."""
    clock.now = datetime(2024, 8, 9, 12, tzinfo=UTC)
    repo.commit(BEFORE, {FILE: case("base")})
    repo.git("switch", "-c", "week")
    repo.commit(MIDWEEK, {"test/tax.test.js": case("tax")})
    repo.commit(MIDWEEK, {FILE: case("fee") + case("base")})
    repo.git("switch", "main")
    repo.commit(AFTER_GRACE, {FILE: case("base") + case("late")})
    repo.git("switch", "week")
    return repo


@pytest.mark.parametrize(
    ("commands", "later"),
    [
        (["rebase --force-rebase HEAD~2"], []),
        (["rebase --force-rebase --root"], []),
        (["commit --amend -m Reworded"], []),
        (["rebase main"], ["late"]),
        (["pull --rebase . main"], ["late"]),
        (["switch main", "cherry-pick main..week"], ["late"]),
    ],
    ids=str,
)
def test_making_a_weeks_commits_anew_changes_no_verdict(diverged, commands, later):
    for command in commands:
        rewrite(diverged, *command.split())
    assert titles(diverged) == ["fee", "tax"]
    assert titles(diverged, NEXT_WEEK) == later
    assert titles(diverged, "2024-W29") == []
    assert evidence(diverged, cites(FILE))[0]["novelty"]["verdict"] == "new"
    assert diverged.retro("verify").status == 0


def test_a_recorded_week_stands_once_the_commits_that_it_names_are_gone(diverged):
    evidence(diverged, cites(FILE))
    diverged.commit(AFTER_GRACE)
    rewrite(diverged, "rebase", "main")
    diverged.git("reflog", "expire", "--expire=now", "--all")
    diverged.git("gc", "--prune=now")
    assert diverged.retro("verify").status == 0
    assert judge(diverged, cites(FILE)) == []
    assert titles(diverged, NEXT_WEEK) == ["late"]


def test_cases_that_two_weeks_put_at_one_place_keep_their_weeks_after_a_rebase(repo, clock):
    clock.now = datetime(2024, 8, 9, 12, tzinfo=UTC)
    repo.commit(BEFORE, {FILE: case("base")})
    repo.commit(AFTER_GRACE, {FILE: case("base") + case("late")})
    repo.commit(MIDWEEK, {FILE: case("base") + case("late") + case("fee")})
    rewrite(repo, "commit", "--amend", "--no-edit")
    assert titles(repo) == ["fee"]
    assert titles(repo, NEXT_WEEK) == ["late"]


@pytest.mark.parametrize("seed", range(5))
def test_a_replay_adds_its_own_cases_and_none_that_it_stood_on(seed):
    chance = random.Random(seed)
    for _ in range(100):
        gap = chance.choice(["", "\n"])
        authors = [chance.choice("oolw") for _ in range(chance.randint(1, 12))]
        blocks = [(by, case(f"{by}{number}") + gap) for number, by in enumerate(authors)]
        old, parent, changed, wanted = (
            "".join(text for by, text in blocks if by in kept).encode()
            for kept in ("o", "ol", "olw", "ow")
        )
        assert replayed(old, parent, changed) == wanted


@pytest.mark.parametrize("how", ["merge --no-ff --no-edit fees", "cherry-pick fees"])
@pytest.mark.parametrize("cited", [(FILE,), ("lint", "cli")])
def test_work_that_was_written_weeks_before_it_came_in_says_when(repo, how, cited):
    repo.git("switch", "-c", "fees")
    repo.commit("2024-07-10T09:00:00Z", {FILE: case("fee"), "scripts/lint.js": "checkFees();\n"})
    repo.git("switch", "main")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), MIDWEEK)
    repo.git(*how.split(), env=os.environ | dates)
    finding = repo.check(small_week(tryNext=[cites(*cited)])).only("novelty.unchanged")
    assert "written on 2024-07-10" in finding["message"]
    assert "did not change" not in finding["message"]
    assert "2024-W28" in finding["fix"]
