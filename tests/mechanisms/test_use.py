"""Runs and stops: what the hooks, `retro run`, routines and quota checks saw of each mechanism."""

import json
import os
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from benchmark_lab import ended, event, hook, work
from real_runners import NODE_MODULES, RUST, require

from retrogate.hooks.client_events import HookEvent
from retrogate.hooks.quick_check import is_ordinary
from retrogate.ledgers.gather_facts import gather_facts
from retrogate.ledgers.journal import journal_folders
from retrogate.leverage.routine_start import start_routine
from retrogate.mechanisms.audit import use
from retrogate.models.activity import JournalEntry
from retrogate.protocol.watching import write_entry

from routines import build
from support import BEFORE, MIDWEEK, MONDAY_AFTER, REASON, WEEK, Project, cites, small_week

CASE = "tests/test_posts.py::Posts::test_short"
TEST = """\
import unittest
from pathlib import Path

class Posts(unittest.TestCase):
    def test_short(self):
        self.assertLess(len(Path("post.txt").read_text()), 10)
"""
UNITTEST = f"{sys.executable} -B -m unittest discover -s tests"
FAILURE = "FAIL: test_short (test_posts.Posts.test_short)\nFAILED (failures=1)"
PROTOCOL = """\
rules:
  - {id: delay, why: Rank, basis: chosen, program: bin/publish.sh, flag: --delay, min: 2}
  - {id: priced, why: Prices are quoted, files: products.json, schema: {required: [price]}}
"""
TOO_LONG = "A post was cut off"


def existing(reference, kind="commit-gate"):
    return cites(reference, kind, reference, status="existing")


@pytest.fixture
def shop(repo, clock):
    """A recorded week whose Try items rest on a case, a program, two commands and two rules."""
    repo.write("bin/publish.sh", '#!/bin/sh\ngrep -q . post.txt && cp post.txt "$0.out"\n').chmod(
        0o755
    )
    repo.write(
        "Makefile", f".PHONY: test\ntest:\n\t{UNITTEST}\nship:\n\tbin/publish.sh --delay 2\n"
    )
    repo.commit(BEFORE, {".retro/protocol.yaml": PROTOCOL, "products.json": '[{"price": 1}]'})
    repo.commit(MIDWEEK, {"tests/test_posts.py": TEST, "post.txt": "short"})
    tries = [
        cites(CASE) | {"text": "Keep each post short", "solves": [TOO_LONG]},
        existing("bin/publish.sh", "cli"),
        existing("ship", "cli"),
        existing(".retro/protocol.yaml::delay"),
        existing(".retro/protocol.yaml::priced"),
    ]
    repo.policy(repo.workspace.policy.read_text() + "testRoots: [test, tests]\n")
    result = repo.record(small_week(problem=[TOO_LONG], tryNext=tries))
    assert result.status == 0, result.findings
    clock.now += timedelta(hours=1)
    return repo


def uses(project):
    rows = project.retro("audit", "--no-run", "--json").json
    return {
        row["mechanism"]: row["use"] and (row["use"]["runs"], row["use"]["stops"]) for row in rows
    }


def told(result):
    assert "hook failed" not in result.err, result.err
    return json.loads(result.out)["hookSpecificOutput"]["additionalContext"] if result.out else ""


def seen(project, command, status=0, output="", **options):
    hook(project, command, **options)
    return told(ended(project, command, status, output, **options))


def test_where_nothing_was_watching_no_zero_is_claimed(shop):
    assert set(uses(shop).values()) == {None}
    assert "No hook watched 5 of them" in shop.retro("audit", "--no-run").out
    assert "nothing was watching" in shop.retro("stats").out


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_case_that_fails_and_then_passes_unedited_has_stopped_something(shop, agent):
    shop.write("post.txt", "far too long a post")
    notice = told(work(shop, "make test", agent))
    for words in (CASE, "Keep each post short", WEEK, TOO_LONG, "operator will see any edit"):
        assert words in notice
    assert told(work(shop, f"{UNITTEST} 2>&1 | tail -20", agent)) == ""
    assert uses(shop)[CASE] == (2, 0)
    shop.write("post.txt", "short")
    work(shop, "make test", agent)
    work(shop, "make test", agent)
    assert uses(shop)[CASE] == (4, 1)
    assert f"{CASE}  at least 1 stop in 4 runs" in shop.retro("audit", "--no-run").out


def test_a_case_that_is_edited_to_pass_has_stopped_nothing(shop):
    seen(shop, "make test", 2, FAILURE)
    shop.write("tests/test_posts.py", TEST.replace("10", "99"))
    seen(shop, "make test")
    assert uses(shop)[CASE] == (2, 0)


@pytest.mark.parametrize(("is_committed", "stops"), [(False, 0), (True, 1)])
def test_a_case_that_is_being_written_stops_nothing(shop, is_committed, stops):
    shop.write("tests/test_posts.py", TEST.replace("10", "3"))
    if is_committed:
        shop.commit("2024-08-05T11:00:00Z")
    seen(shop, "make test", 2, FAILURE)
    seen(shop, "make test")
    assert uses(shop)[CASE] == (2, stops)


def test_only_a_run_that_surely_passed_ends_a_failure(shop):
    seen(shop, "make test", 2, FAILURE)
    seen(shop, f"{UNITTEST} -k other", 0, "OK")
    seen(shop, "make test > log 2>&1; echo over", 0, "over")
    seen(shop, "make test | tail -1", 0, "FAILED (failures=1)")
    seen(shop, "make test", 2, "ImportError")
    assert uses(shop)[CASE][1] == 0
    seen(shop, "make test | tail", 0, "test_an_error_fails_loudly ... ok\nit fails on an error\nOK")
    assert uses(shop)[CASE][1] == 1


def test_a_pass_in_another_worktree_ends_no_failure(shop):
    shop.commit("2024-08-05T11:00:00Z")
    other = Project(shop.root.parent / "other")
    shop.git("worktree", "add", other.root)
    seen(shop, "make test", 2, FAILURE)
    seen(other, "make test")
    assert uses(shop)[CASE] == (2, 0)


def test_a_case_is_followed_to_its_new_file(shop):
    seen(shop, "make test")
    shop.git("mv", "tests/test_posts.py", "tests/test_feed.py")
    shop.commit("2024-08-05T11:00:00Z")
    assert "Keep each post" in seen(shop, "make test", 2, FAILURE.replace("posts", "feed"))
    seen(shop, "make test")
    assert uses(shop)[CASE] == (3, 1)


def test_a_namesake_in_another_file_is_not_taken_for_the_case(shop):
    shop.write("tests/test_other.py", TEST.replace("10", "11"))
    assert seen(shop, "make test", 2, FAILURE.replace("posts", "other")) == ""


def test_a_gate_that_refuses_the_agents_commit_is_seen(shop):
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\nmake test\n")
    assert "Keep each post" in seen(shop, "git commit -am 'A post'", 1, FAILURE)


def test_only_what_runs_a_test_file_counts_as_its_run(shop):
    for command in (
        "cat tests/test_posts.py",
        "python3 -m pip install pytest",
        "pytest --collect-only",
        "python3 -m unittest tests.test_other",
        "bash -c 'echo make test'",
    ):
        seen(shop, command, 0, FAILURE)
    assert uses(shop)[CASE] == (0, 0)
    for command in (
        "uv run pytest -q",
        f"cd {shop.root}/tests && python3 -m pytest {shop.root}/tests/test_posts.py",
        "python3 -m unittest tests.test_posts.Posts",
        "python3 tests/test_posts.py",
    ):
        seen(shop, command)
    assert uses(shop)[CASE] == (4, 0)


def test_a_program_stops_something_only_where_the_failure_is_known_to_be_its_own(shop):
    seen(shop, "make ship", 2)
    seen(shop, "bin/publish.sh --delay 2 | tail", 1)
    seen(shop, "bin/publish.sh --delay 2", 1, agent="codex")
    seen(shop, "make test && make ship", 2)
    seen(shop, "grep -q . post.txt && make ship", 1)
    counts = uses(shop)
    assert counts["ship"] == (1, 1)
    assert counts["bin/publish.sh"] == (3, 1)


def test_retro_run_counts_once_with_or_without_the_hook(shop):
    shop.write("post.txt", "")
    assert shop.retro("run", "--", "bin/publish.sh", "--delay", "2").status == 1
    seen(shop, "retro run -- bin/publish.sh --delay 2", 1)
    assert shop.retro("run", "--", "bin/publish.sh", "--delay", "0").status == 1
    counts = uses(shop)
    assert counts["bin/publish.sh"] == (1, 1)
    assert counts[".retro/protocol.yaml::delay"] == (2, 1)


def test_gits_hook_counts_the_rules_on_files_and_what_runs_after_it(shop):
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\nmake test\n").chmod(0o755)
    shop.retro("hook", "install")
    shop.commit("2024-08-05T11:00:00Z")
    with pytest.raises(subprocess.CalledProcessError):
        shop.commit("2024-08-05T12:00:00Z", {"products.json": "[{}]"})
    counts = uses(shop)
    assert counts[".retro/protocol.yaml::priced"] == (2, 1)
    assert counts[CASE] == (1, 0)


def test_a_routine_counts_and_leaves_the_telling_to_the_hook(shop, monkeypatch):
    monkeypatch.setattr("retrogate.leverage.routine_start.is_confined", lambda _: False)
    shop.write("post.txt", "far too long a post")
    build(shop, "nightly", "make test")
    facts = gather_facts(shop.workspace)
    start_routine(shop.workspace, facts, facts.board.items["nightly"], shop.root)
    assert uses(shop)[CASE] == (1, 0)
    assert "Keep each post" in seen(shop, "make test", 2, FAILURE)


def test_a_quota_counts_its_checks_and_those_that_found_it_short(repo, clock):
    repo.commit(BEFORE, {".retro/measures.yaml": "queue: {from: q.csv}", "q.csv": "id\n1\n"})
    repo.retro(
        "quota", "declare", "2024-W32", "--name", "Stock", "--target", 2, "--measure", "queue"
    )
    assert repo.record(small_week(tryNext=[cites("2024-W32", "quota")])).status == 0
    repo.retro("quota", "check")
    repo.write("q.csv", "id\n1\n2\n")
    repo.retro("quota", "check")
    assert uses(repo) == {"2024-W32 Stock: 2": (2, 1)}


def test_the_row_keeps_the_counts_once_and_a_rewrite_loses_none(shop, clock):
    seen(shop, "make test", 2, FAILURE)
    seen(shop, "make test")
    shop.commit("2024-08-07T09:00:00Z", {"test/a.test.js": "test('a', () => assert.ok(a()));"})
    clock.now = MONDAY_AFTER + timedelta(weeks=1)
    week = small_week("2024-W32", tryNext=[cites("test/a.test.js")])
    assert shop.record(week).status == 0
    assert uses(shop)[CASE] == (2, 1)
    shutil.rmtree(journal_folders(str(shop.root))[0])
    assert shop.record(week, "--supersede", REASON).status == 0
    assert uses(shop)[CASE] == (2, 1)
    figures = shop.retro("stats", "--json").json["figures"]
    gates = {f["group"]: (f["count"], f["of"]) for f in figures if f["label"] == "commit-gate"}
    assert gates["In force, by kind"] == (4, 4)
    assert gates["Used, by kind"] == (1, 3)
    assert gates["Useful, by kind"] == (1, 3)


def test_a_sample_token_in_a_cases_title_keeps_no_week_out(repo):
    entry = JournalEntry(at=MONDAY_AFTER - timedelta(days=2), failed=[f"a.js::ghp_{'a1B2' * 9}"])
    write_entry(repo.workspace, entry)
    repo.commit(MIDWEEK, {"test/a.test.js": "test('a', () => assert.ok(a()));"})
    assert repo.record(small_week(tryNext=[cites("test/a.test.js")])).status == 0
    assert repo.rows()[0]["activity"]["use"] == {"a.js::***": {"stops": 1}}


def test_one_weeks_report_reads_only_that_week_of_the_journal(shop, monkeypatch):
    spans = []
    monkeypatch.setattr(use, "journal_entries", lambda _, *span: spans.append(span) or [])
    assert shop.retro("report", shop.rows()[-1]["week"]).status == 0
    [(since, until)] = spans
    assert since.strftime("%G-W%V") == shop.rows()[-1]["week"]
    assert until - since == timedelta(weeks=1)
    spans.clear()
    assert shop.retro("report").status == 0
    assert sorted(spans) == [(), (since, until)]  # the audit reads the whole journal, once


def test_what_was_watched_for_four_weeks_and_never_ran_is_listed(shop, clock):
    for _ in range(4):
        assert "never ran" not in shop.retro("audit", "--no-run").out
        seen(shop, "make ship")
        clock.now += timedelta(weeks=1)
    idle = shop.retro("audit", "--no-run").out.partition("never ran")[2].partition("\n\n")[0]
    assert f"{CASE}  not seen to run in 4 weeks" in idle
    assert "publish.sh" not in idle


def test_ordinary_commands_stay_on_the_quick_path(shop):
    def is_quick(command):
        after = json.loads(event(shop, "Bash", {"command": command}))
        return is_ordinary(HookEvent(json.dumps(after | {"hook_event_name": "PostToolUse"})))

    hook(shop, "ls")
    ordinary = ["git status", "git commit -m x", "cat tests/test_posts.py", "python3 plot.py"]
    assert list(filter(is_quick, ordinary)) == ordinary
    assert not any(map(is_quick, ["pytest", "python3 -m unittest", "cd x && tox", "sh publish.sh"]))


JS = 'describe("posts", () => {\n  it("is short", () => { assert.equal(size(), 2) });\n});\n'
JS = f"const size = () => 1;\n{JS}"
COMMONJS = f"const assert = require('assert');\n{JS}"
NODE = f"const {{describe, it}} = require('node:test');\n{COMMONJS}"
VITEST = f"import assert from 'assert';\nimport {{describe, it}} from 'vitest';\n{JS}"
PLAYWRIGHT = (
    "import {expect, test} from '@playwright/test';\nconst size = () => 1;\n"
    "test('is short', () => expect(size()).toBe(2));\n"
)
GO = 'package a\nimport "testing"\nfunc TestShort(t *testing.T) { if size() != 2 { t.Fatal() } }\n'
RSPEC = 'RSpec.describe "posts" do\n  it("is short") { expect(rand(1)).to eq 2 }\nend\n'
CARGO = "fn size() -> u8 { 1 }\n#[test]\nfn is_short() { assert_eq!(size(), 2); }\n"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("pytest -q", {"tests/test_posts.py": TEST}),
        ("node --test --test-reporter=tap", {"tests/a.test.js": NODE}),
        ("node --test --test-reporter=spec", {"tests/a.test.js": NODE}),
        ("jest", {"tests/a.test.js": COMMONJS}),
        ("vitest run", {"tests/a.test.mjs": VITEST}),
        ("playwright test", {"tests/a.spec.mjs": PLAYWRIGHT}),
        ("mocha", {"test/a.js": COMMONJS}),
        ("bun test", {"tests/a.test.js": COMMONJS}),
        ("rspec tests", {"tests/a_spec.rb": RSPEC}),
        (
            "go test ./...",
            {"tests/a_test.go": GO + "func size() int { return 1 }\n", "go.mod": "module a\n"},
        ),
        (
            "cargo test --offline",
            {"tests/a.rs": CARGO, "src/lib.rs": "", "Cargo.toml": '[package]\nname = "a"\n'},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_runners_failing_line_names_its_case(small, monkeypatch, command, files):
    folders = [Path(sys.executable).parent, f"{NODE_MODULES}/.bin", RUST + os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    require(command.split()[0])
    small.policy(small.workspace.policy.read_text() + "testRoots: [test, tests]\n")
    (small.root / "test/links.test.js").unlink()
    if command.startswith(("vitest", "playwright")):
        (small.root / "node_modules").symlink_to(NODE_MODULES)
    for name, text in files.items():
        small.write(name, text)
    item = cites(next(iter(files))) | {"text": "Keep each post short"}
    assert small.record(small_week(tryNext=[item])).status == 0
    assert "Keep each post short" in told(work(small, command))
