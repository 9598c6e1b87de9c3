import os
import shutil
from datetime import UTC, datetime

import pytest

from support import (
    BEFORE,
    IN_GRACE,
    MIDWEEK,
    REASON,
    SMALL_POLICY,
    WEEK,
    Project,
    cites,
    judge,
    novelty,
    small_week,
)

OLD, NEW = "test/links.test.js", "test/prices.test.js"
AFTER_GRACE = datetime(2024, 8, 8, tzinfo=UTC)
NEXT_WEEK = "2024-W32"


def lines(count, start=0):
    return "".join(
        f"test('price {number}', () => assert.ok(price({number})));\n"
        for number in range(start, start + count)
    )


def test_a_test_added_in_the_week_is_new_and_the_row_has_the_receipt(repo):
    start, end = repo.git("rev-parse", "HEAD").strip(), repo.commit(MIDWEEK, {NEW: lines(2)})
    receipt = novelty(repo, cites(NEW))
    gain = receipt.pop("gain")
    assert receipt == {"verdict": "new", "window": "week", "startCommit": start, "endCommit": end}
    assert (gain["name"], gain["what"]) == (f"{NEW}::price 0", "new case")
    assert repo.rows()[0]["countedStates"] == [gain["id"]]


def test_an_old_test_is_not_new_but_may_be_existing(repo):
    finding = repo.check(small_week(tryNext=[cites(OLD)])).only("novelty.unchanged")
    assert f"{OLD} did not change" in finding["message"]
    assert "status to `existing`" in finding["fix"]
    assert judge(repo, cites(OLD, status="existing")) == []


@pytest.mark.parametrize(
    ("when", "rules"),
    [
        ("2024-07-28T23:59:59+09:00", ["novelty.unchanged"]),
        ("2024-07-29T00:00:00+09:00", []),
        ("2024-08-07T23:59:59+09:00", []),
        ("2024-08-08T00:00:00+09:00", ["novelty.unchanged"]),
    ],
)
def test_the_window_is_the_week_and_its_grace_in_the_policys_zone(repo, clock, when, rules):
    repo.policy(SMALL_POLICY + "timezone: Asia/Tokyo\n")
    repo.commit(when, {NEW: lines(1)})
    clock.now = AFTER_GRACE
    assert judge(repo, cites(NEW)) == rules


def test_the_work_tree_counts_while_the_window_is_open(repo, clock):
    repo.write(NEW, lines(1))
    clock.now = AFTER_GRACE
    assert judge(repo, cites(NEW)) == ["novelty.unchanged"]
    clock.now = datetime(2024, 8, 7, 23, tzinfo=UTC)
    index = (repo.root / ".git/index").read_bytes()
    assert novelty(repo, cites(NEW))["uncommitted"] is True
    assert "uncommitted" in repo.retro("show").out
    assert (repo.root / ".git/index").read_bytes() == index


def test_what_git_ignores_is_no_evidence(repo):
    repo.write(".gitignore", "out/\n")
    repo.write("out/bundle.js", lines(50))
    assert judge(repo, cites(None, "one-off", paths=["out/bundle.js"])) == ["novelty.unchanged"]


def test_a_late_review_does_not_use_up_the_next_weeks_work(repo):
    repo.commit(MIDWEEK, {NEW: lines(1)})
    repo.commit(IN_GRACE, {NEW: lines(2)})
    assert novelty(repo, cites(NEW))["window"] == "week"
    assert judge(repo, cites(NEW), week=NEXT_WEEK) == []


def test_work_counted_in_the_grace_is_not_counted_again(repo):
    repo.commit(IN_GRACE, {NEW: lines(1)})
    assert novelty(repo, cites(NEW))["window"] == "grace"
    assert judge(repo, cites(NEW), week=NEXT_WEEK) == ["novelty.reused"]
    assert repo.retro("check", NEXT_WEEK, "--json").json["mechanisms"] == {"bluesky": 0}
    assert not any(
        entry["built"] for entry in repo.retro("refs", "--week", NEXT_WEEK, "--json").json
    )
    repo.write(NEW, lines(2))
    assert judge(repo, cites(NEW), week=NEXT_WEEK) == []
    assert judge(repo, cites(NEW), cites(NEW, name="b"), week=NEXT_WEEK) == ["novelty.reused"]


def test_only_other_weeks_winning_rows_count_as_reuse(repo):
    repo.commit(IN_GRACE, {NEW: lines(1), "test/other.test.js": lines(1, 5)})
    novelty(repo, cites(NEW))
    assert repo.record(small_week(tryNext=[cites(NEW)]), "--supersede", REASON).status == 0
    assert (
        repo.record(small_week(tryNext=[cites("test/other.test.js")]), "--supersede", REASON).status
        == 0
    )
    assert judge(repo, cites(NEW), week=NEXT_WEEK) == []


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize(
    ("path", "edit", "removes_old"),
    [
        (OLD, lambda text: text, False),
        (
            OLD,
            lambda text: f"// A comment\n{text}".replace(" => ", "=>\n    ").replace("\n", "\r\n"),
            False,
        ),
        (NEW, lambda text: text, True),
        (NEW, lambda text: text, False),
        ("test/deep/copy.test.js", lambda text: text, False),
        (NEW, lambda text: f"// A copy\n{text}", False),
        ("test/deep/moved.test.js", lambda text: f"// Moved\n{text}", True),
    ],
    ids=["touch", "cosmetic", "rename", "copy", "far copy", "commented copy", "commented move"],
)
def test_what_is_not_new(repo, path, edit, removes_old, committed):
    text = (repo.root / OLD).read_text()
    if removes_old:
        (repo.root / OLD).unlink()
    repo.write(path, edit(text))
    if committed:
        repo.commit(MIDWEEK)
    assert judge(repo, cites(path)) == ["novelty.unchanged"]


def test_a_renamed_file_is_new_only_by_what_it_gained(repo):
    repo.commit(BEFORE, {"test/old.test.js": lines(10)})
    (repo.root / "test/old.test.js").unlink()
    repo.commit(MIDWEEK, {NEW: lines(11)})
    assert judge(repo, cites(NEW), cites(NEW, name="b")) == ["novelty.reused"]


def test_a_copy_of_this_weeks_own_work_is_not_new(repo):
    repo.commit(MIDWEEK, {NEW: lines(1), "test/twin.test.js": lines(1)})
    assert judge(repo, cites(NEW), cites("test/twin.test.js", name="b")) == ["novelty.unchanged"]


def test_a_file_carries_no_more_claims_than_it_gained_cases(repo):
    repo.commit(MIDWEEK, {OLD: (repo.root / OLD).read_text() + lines(3) + "// a comment\n\n"})
    claims = [cites(OLD, name=name) for name in "abcd"]
    assert judge(repo, *claims[:3]) == []
    assert repo.check(small_week(tryNext=claims[:3])).json["mechanisms"] == {"bluesky": 3}
    assert judge(repo, *claims) == ["novelty.reused"]
    assert judge(repo, *claims[:3], cites(None, "one-off", "e", paths=[OLD])) == ["novelty.reused"]


def test_a_claim_makes_room_by_resting_on_its_other_file(repo):
    repo.commit(MIDWEEK, {NEW: lines(1), "lib/prices.js": lines(1, 5)})
    assert judge(repo, cites(NEW, paths=["lib/prices.js"]), cites(NEW, name="b")) == []


def test_the_same_reference_and_what_count_once(repo):
    repo.commit(MIDWEEK, {NEW: lines(9)})
    twice = [cites(NEW, name=name, what="Added the price check") for name in "ab"]
    assert judge(repo, *twice) == ["novelty.reused"]


def test_a_command_is_new_by_its_definition_or_by_a_file_that_it_runs(repo):
    repo.scripts(lint="node scripts/lint.js", all="npm run lint")
    repo.commit(BEFORE)
    assert judge(repo, cites("lint", "cli"), cites("all", "cli", "b")) == ["novelty.unchanged"] * 2
    repo.commit(
        MIDWEEK,
        {"scripts/lint.js": "checkSpelling(posts);\ncheckLinks(posts);\ncheckTags(posts);\n"},
    )
    assert judge(repo, cites("all", "cli"), cites("all", "cli", "b")) == []
    assert judge(repo, *(cites("lint", "cli", name) for name in "abc")) == ["novelty.reused"]
    repo.scripts(lint="node scripts/lint.js && cspell posts", all="npm run lint")
    repo.commit(MIDWEEK)
    assert judge(repo, *(cites("lint", "cli", name) for name in "abc")) == []


def test_a_renamed_command_or_script_is_not_new(repo):
    (repo.root / "scripts/lint.js").rename(repo.root / "scripts/spell.js")
    repo.scripts(
        lint="node  ./scripts/spell.js", spell="node scripts/spell.js", fresh="cspell posts"
    )
    repo.commit(MIDWEEK)
    assert (
        judge(repo, cites("lint", "cli"), cites("spell", "cli", "b")) == ["novelty.unchanged"] * 2
    )
    assert judge(repo, cites("fresh", "cli")) == []


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (
            "Makefile",
            "TOOL = tools/links.py\ncheck: links\nlinks:\n\tpython $(TOOL)\nother:\n\tls\n",
        ),
        ("justfile", "check: links\nlinks:\n  python tools/links.py\nother:\n  ls\n"),
        (
            "pyproject.toml",
            '[project.scripts]\ncheck = "tools.links:main"\nother = "tools.other:main"\n',
        ),
    ],
)
def test_every_command_source_is_held_against_git(repo, file, text):
    repo.commit(BEFORE, {file: text, "tools/links.py": "check(1)\n"})
    repo.commit(MIDWEEK, {file: f"# A comment\n{text}", "tools/links.py": "check(1)\ncheck(2)\n"})
    assert judge(repo, cites("check", "cli")) == []
    assert judge(repo, cites("other", "cli")) == ["novelty.unchanged"]


def test_a_source_that_was_broken_at_the_start_is_unknown(repo):
    repo.commit(BEFORE, {"package.json": "{"})
    repo.scripts(lint="node scripts/lint.js")
    repo.commit(MIDWEEK)
    assert judge(repo, cites("lint", "cli")) == ["novelty.unknown"]


def test_a_quota_is_new_if_declared_in_the_window_and_counts_once(repo, clock):
    def declare(name):
        repo.retro("quota", "declare", NEXT_WEEK, "--name", name, "--target", "5")

    monday, clock.now = clock.now, datetime(2024, 7, 20, tzinfo=UTC)
    declare("posts")
    clock.now = monday
    declare("posts")
    assert judge(repo, cites(NEXT_WEEK, "quota")) == ["novelty.unchanged"]
    declare("articles")
    assert judge(repo, cites(NEXT_WEEK, "quota")) == []
    assert judge(repo, cites(NEXT_WEEK, "quota"), cites(NEXT_WEEK, "quota", "b")) == [
        "novelty.reused"
    ]


@pytest.mark.parametrize(
    ("paths", "rules"),
    [
        ([], ["novelty.unchanged"]),
        (
            ["NOTES.md", ".retro/notes.js", "scripts/lint.js", "nowhere.js", "data", "a\0b"],
            ["novelty.unchanged"],
        ),
        (["./config/価格.json"], []),
        (["config/価格.json", "../outside.js"], ["reference.invalid"]),
    ],
)
def test_a_decision_is_new_only_through_changed_files(repo, paths, rules):
    repo.commit(
        MIDWEEK, dict.fromkeys(["NOTES.md", ".retro/notes.js", "config/価格.json"], '{"floor": 3}')
    )
    assert judge(repo, cites(None, "owner-decision", paths=paths)) == rules


def test_replaces_must_have_existed_and_be_gone(repo):
    repo.commit(MIDWEEK, {NEW: lines(2)})
    assert judge(repo, cites(NEW, replaces=[OLD, "npm run lint"])) == ["reference.invalid"] * 2
    assert judge(repo, cites(NEW, replaces=["never-was"])) == ["reference.missing"]
    (repo.root / OLD).unlink()
    repo.scripts()
    novelty(repo, cites(NEW, replaces=[OLD, "lint"]))
    assert repo.rows()[0]["media"]["bluesky"]["tryNext"][0]["evidence"]["replaced"] == [OLD, "lint"]


@pytest.mark.parametrize("status", ["new", "existing"])
def test_stubs_are_refused_with_or_without_git(small, status):
    small.write(NEW, "// TODO\n/* write\n it */\n")
    small.write("test/empty.py", "")
    small.scripts(soon="echo soon && exit 0")
    tries = [
        cites(NEW, status=status),
        cites("test/empty.py", name="b", status=status),
        cites("soon", "cli", "c", status=status),
    ]
    assert judge(small, *tries) == ["reference.stub"] * 3


def test_with_no_repository_there_is_one_warning_and_the_row_says_so(small):
    result = small.record(small_week(tryNext=[cites("lint", "cli"), cites(None, "one-off", "b")]))
    assert [(entry["rule"], entry["severity"]) for entry in result.json["findings"]] == [
        ("novelty.unknown", "warning")
    ]
    assert (
        small.rows()[0]["media"]["bluesky"]["tryNext"][0]["evidence"]["novelty"]["verdict"]
        == "unknown"
    )
    assert "not held against git" in small.retro("log").out


@pytest.mark.parametrize(
    ("depth", "rules"), [("1", ["novelty.unknown"]), ("2", ["novelty.unchanged"])]
)
def test_a_shallow_clone_is_judged_only_if_it_reaches_the_start(repo, tmp_path, depth, rules):
    repo.commit(BEFORE)
    repo.commit(MIDWEEK)
    repo.git("clone", "--depth", depth, repo.root.as_uri(), str(tmp_path / "clone"))
    assert judge(Project(tmp_path / "clone"), cites(OLD)) == rules


def test_in_a_repository_without_commits_everything_is_new(small):
    small.git("init")
    assert novelty(small, cites(OLD))["uncommitted"] is True


def test_a_project_that_its_repository_ignores_is_not_judged(small):
    outer = Project(small.root.parent)
    outer.git("init")
    outer.write(".gitignore", "shop/\n")
    assert judge(small, cites(OLD)) == ["novelty.unknown"]


def test_a_subfolder_and_a_linked_worktree(small, tmp_path):
    outer = Project(tmp_path / "outer")
    shutil.copytree(small.root, outer.root / "a shop")
    outer.git("init")
    outer.commit(BEFORE)
    outer.commit(MIDWEEK, {f"a shop/{NEW}": lines(1), OLD: lines(1, 7)})
    outer.git("worktree", "add", str(tmp_path / "linked"))
    for project in (Project(outer.root / "a shop"), Project(tmp_path / "linked/a shop")):
        project.write("test/late.test.js", lines(1, 3))
        tries = cites(NEW), cites("test/late.test.js", name="b"), cites(OLD, name="c")
        assert judge(project, *tries) == ["novelty.unchanged"]


def test_after_the_grace_recorded_claims_stand_and_keep_their_cases(repo, clock):
    repo.commit(MIDWEEK, {NEW: lines(2)})
    novelty(repo, cites(NEW))
    clock.now = AFTER_GRACE
    assert judge(repo, cites(NEW), cites(NEW, name="b")) == []
    assert judge(repo, cites(NEW), cites(NEW, name="b"), cites(NEW, name="c")) == ["novelty.reused"]


def test_refs_puts_this_weeks_work_first(repo):
    repo.commit(MIDWEEK, {"test/zebra.test.js": lines(1)})
    assert [
        (entry["reference"], entry["built"]) for entry in repo.retro("refs", "--json").json
    ] == [
        ("test/zebra.test.js::price 0", True),
        (f"{OLD}::links resolve", False),
        ("scripts/lint.js", False),
        ("lint", False),
    ]
    assert not any(
        entry["built"] for entry in repo.retro("refs", "--week", "2024-W29", "--json").json
    )


def test_git_is_called_as_often_for_forty_tries_as_for_two(repo, tmp_path):
    tests = {f"test/{number}.test.js": lines(1, number) for number in range(40)}
    repo.commit(MIDWEEK, tests)
    log, spy = tmp_path / "calls", tmp_path / "bin/git"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho >> "{log}"\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    calls = []
    for count in (2, 40):
        log.write_text("")
        repo.draft(small_week(tryNext=[cites(path, name=path) for path in list(tests)[:count]]))
        result = repo.process(
            "check", WEEK, env=os.environ | {"PATH": f"{spy.parent}:{os.environ['PATH']}"}
        )
        calls.append((result.status, log.read_text().count("\n")))
    assert calls[0] == calls[1]
    assert (calls[0][0], 0 < calls[0][1] < 12) == (0, True)
