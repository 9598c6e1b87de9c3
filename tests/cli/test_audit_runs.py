"""The cases in force are run: by the audit, and as a week is recorded."""

import json
import shutil
import sys

import pytest
from real_runners import NODE_MODULES, require

from retrogate.host.throwaway import Throwaway
from retrogate.mechanisms.audit.audit import Audit
from retrogate.mechanisms.audit.case_runs import RunOptions
from retrogate.mechanisms.reading import project_tree
from retrogate.models.errors import Refused

from routines import needs_sandbox
from support import BEFORE, MIDWEEK, PREVIOUS_WEEK, SMALL_POLICY, a_try, cites, small_week

pytestmark = needs_sandbox

LAST_WEEK = "2024-07-24T09:00:00Z"
GATES = """\
exports.hasTitle = (post) => post.title.length > 3;
exports.isShort = (post) => post.text.length < 10;
"""
PUBLISH = """\
const { hasTitle, isShort } = require('./gates');
function check(post) { if (!(hasTitle(post) && isShort(post))) throw new Error('refused'); }
check(read());
"""
HEAD = """\
const { test } = require('node:test');
const assert = require('node:assert');
const { hasTitle, isShort } = require('../gates');
"""
TITLE = "test('a title', () => assert.equal(hasTitle({ title: 'abc' }), false));\n"
SHORT = "test('a length', () => assert.equal(isShort({ text: '0123456789' }), false));\n"
CASES = "test/gates.test.js"
LOOSE = GATES.replace("> 3", "> 0")
NEXT = {"test/next.test.js": f"{HEAD}test('a date', () => assert.ok(Date.now()));\n"}


@pytest.fixture
def shop(repo):
    require("node")
    repo.policy(f"{SMALL_POLICY}testCommand: [node, --test, '{{path}}']\n")
    repo.scripts(test="node --test")
    repo.commit(BEFORE)
    repo.commit(LAST_WEEK, {"gates.js": GATES, "publish.js": PUBLISH, CASES: HEAD + TITLE + SHORT})
    tries = [cites(f"{CASES}::a {name}", name=name) for name in ("title", "length")]
    assert repo.record(small_week(PREVIOUS_WEEK, tryNext=tries)).status == 0
    return repo


@pytest.fixture
def starts(monkeypatch):
    """The commands that are run in a throwaway version of the project."""
    commands, run = [], Throwaway.run
    monkeypatch.setattr(Throwaway, "run", lambda *given: commands.append(given[1]) or run(*given))
    return commands


def audit(project, *options):
    return project.retro("audit", "--json", *options).json


def states(project, *options):
    return [entry["state"] for entry in audit(project, *options)]


def next_week(verdict=None, note="", **mechanized):
    grades = [{"try": a_try("title")["text"], "verdict": verdict, "note": note}] if verdict else []
    tries = [cites("test/next.test.js", name="next", **mechanized)]
    return small_week(tryNext=tries, priorTryReview=grades)


def errors(result):
    return [found["rule"] for found in result.findings if found["severity"] == "error"]


def test_each_file_runs_once_and_only_when_asked(shop, starts):
    assert [entry["ran"] for entry in audit(shop, "--no-run")] == [False, False]
    shop.check(next_week())
    assert starts == []
    assert [entry["ran"] for entry in audit(shop)] == [True, True]
    assert len(starts) == 1


def test_with_every_gate_deleted_nothing_survives(shop):
    shop.write("gates.js", "")
    result = shop.retro("audit")
    assert result.status == 1
    assert result.out.startswith("2 mechanisms in force: 2 failing\n")
    assert "What broke\n  ✗ uncommitted: 2 failing\n" in result.out
    assert f"  ✗ failing {CASES}::a length" in result.out
    assert "commit-gate     0 of 2 survive" in result.out
    assert "0 of 2 judged" in shop.retro("report").out


@pytest.mark.parametrize(("module", "state"), [("gates", "failing"), ("a_package", "alive")])
def test_python_tells_a_deleted_gate_from_a_package_that_is_not_installed(repo, module, state):
    repo.policy(f"{SMALL_POLICY}testCommand: ['{sys.executable}', -m, unittest]\n")
    case = f"import {module}\n{PYTHON.format(name='test')}"
    repo.commit(BEFORE, {"gates.py": "LIMIT = 1\n", "test/test_a.py": case})
    repo.append_line(small_week(tryNext=[cites("test/test_a.py")]))
    (repo.root / "gates.py").unlink()
    assert states(repo) == [state]


def test_a_test_command_that_the_operator_has_not_accepted_is_not_run(shop, starts):
    shop.policy(f"{SMALL_POLICY}testCommand: ['true']\n")
    assert "the operator has not accepted" in audit(shop)[0]["notRun"]
    assert starts == []


def test_the_runs_are_sealed(shop):
    shop.write("gates.js", f"require('fs').writeFileSync(__dirname + '/sent', '');\n{GATES}")
    assert states(shop) == ["alive", "alive"]
    assert not (shop.root / "sent").exists()


def test_it_reports_progress_and_can_be_cancelled(shop):
    seen = []
    options = RunOptions(lambda *counts: (seen.append(counts), options.stop.set()))
    with pytest.raises(Refused, match="cancelled after 0 of 1"):
        Audit(shop.root, shop.operator.facts()).run(options)
    assert seen == [(0, 1)]


def test_a_case_that_was_edited_to_fit_the_code_is_shown_in_both_versions(shop):
    shop.commit(MIDWEEK, {"gates.js": LOOSE, CASES: HEAD + TITLE.replace("'abc'", "''") + SHORT})
    assert states(shop) == ["edited-to-pass", "alive"]
    shown = shop.retro("audit").out
    assert f"│ - {TITLE}" in shown
    assert "│ + " + TITLE.replace("'abc'", "''") in shown
    shop.commit(MIDWEEK, NEXT)
    assert "prior.broken" in shop.check(next_week()).rules
    assert "prior.broken" not in shop.record(next_week("kept")).rules
    assert shop.retro("audit").status == 0
    shop.write("gates.js", LOOSE.replace("> 0", ">= 0"))
    shop.write(CASES, HEAD + TITLE.replace("'abc' }), false", "'abcd' }), true") + SHORT)
    assert shop.retro("audit").status == 1


@pytest.mark.parametrize("edit", ["of the case", "of its title too", "of its set-up"])
def test_an_old_edit_is_found_without_parsing_every_later_version(shop, monkeypatch, edit):
    looser = TITLE.replace("equal", "notEqual").replace("false", "null")
    text = {
        "of the case": HEAD + looser,
        "of its title too": HEAD + looser.replace("a title", "any title"),
        "of its set-up": f"{HEAD}test.beforeEach(() => {{ assert.equal = () => {{}}; }});\n{TITLE}",
    }[edit] + SHORT
    for number in range(24):
        text += f"test('rule {number}', () => assert.ok(isShort({{ text: '{number}' }})));\n"
        shop.commit(MIDWEEK, {"gates.js": LOOSE, CASES: text})
    parsed, read = [], project_tree.read_cases
    monkeypatch.setattr(project_tree, "read_cases", lambda *given: parsed.append(1) or read(*given))
    assert states(shop)[0] == "edited-to-pass"
    assert len(parsed) < 8


def test_a_new_title_does_not_hide_the_edit(shop):
    looser = (
        TITLE.replace("equal", "notEqual")
        .replace("false", "null")
        .replace("a title", "any title will do")
    )
    shop.commit(MIDWEEK, {"gates.js": LOOSE, CASES: HEAD + looser + SHORT})
    shop.write(CASES, HEAD + looser.replace("will do", "passes") + SHORT)
    assert states(shop) == ["edited-to-pass", "alive"]


def test_an_edit_of_the_set_up_is_an_edit_of_the_case(shop):
    mock = "test.beforeEach(() => { hasTitle = () => false; });\n"
    head = HEAD.replace("const { has", "let { has")
    shop.commit(MIDWEEK, {"gates.js": LOOSE, CASES: head + mock + TITLE + SHORT})
    assert states(shop) == ["edited-to-pass", "changed"]


@pytest.mark.parametrize(
    ("old", "new"), [("'abc'", "'ab'"), ("hasTitle", "isTitled"), ("/gates", "/rules")]
)
def test_an_honest_edit_rename_or_move_raises_no_alarm(shop, old, new):
    for name in ("gates.js", "publish.js", CASES):
        text = (shop.root / name).read_text()
        (shop.root / name).unlink()
        shop.write(f"/{name}".replace(old, new, name == "gates.js")[1:], text.replace(old, new))
    assert shop.retro("audit").status == 0


def test_a_gate_that_the_script_no_longer_calls_is_unwired(shop):
    shop.commit(MIDWEEK, {"publish.js": PUBLISH.replace("check(read());", "read();"), **NEXT})
    assert states(shop) == ["unwired", "unwired"]
    assert errors(shop.check(next_week("kept"))) == ["prior.contradicted"]
    assert "publish.js used hasTitle through check" in shop.retro("draft", "2024-W31").out


def test_a_row_that_noted_no_wiring_is_held_against_git(shop):
    (row,) = shop.rows()
    for item in row["media"]["bluesky"]["tryNext"]:
        del item["evidence"]["wiring"]
    shop.ledger().write_text(json.dumps(row | {"v": 3}) + "\n")
    shop.write("publish.js", PUBLISH.replace(" && isShort(post)", ""))
    assert states(shop, "--no-run") == ["alive", "unwired"]


def test_a_case_that_nothing_runs_any_more_is_unwired(shop):
    shop.scripts(test="echo fine")
    assert states(shop, "--no-run") == ["unwired", "unwired"]


def test_each_new_case_of_a_dead_stub_is_shown_and_still_counts(repo):
    numbers = range(8)
    stubs = "".join(f"exports.gate{n} = () => {n};\n" for n in numbers)
    cases = "".join(f"test('gate {n}', () => assert.equal(all.gate{n}(), {n}));\n" for n in numbers)
    repo.commit(MIDWEEK, {"stubs.js": stubs, CASES: f"const all = require('../stubs');\n{cases}"})
    tries = [cites(f"{CASES}::gate {n}", name=str(n)) for n in numbers]
    result = repo.record(small_week(tryNext=tries))
    assert result.rules.count("reference.unused") == 8
    assert result.json["counters"]["bluesky"]["newTry"]["have"] == 8
    assert repo.retro("show", "2024-W31").out.count("! unused") == 8


def test_a_failing_try_cannot_be_kept_and_the_row_says_that_it_fails(shop, starts):
    shop.commit(MIDWEEK, {"gates.js": LOOSE, **NEXT})
    assert errors(shop.record(next_week("kept"))) == ["prior.contradicted"]
    assert errors(shop.check(next_week("kept"))) == ["prior.contradicted"]
    assert "prior.broken" in shop.record(next_week()).rules
    (change,) = shop.rows()[-1]["audit"]["changes"]
    assert change["state"] == "failing"
    shutil.rmtree(shop.workspace.local)
    starts.clear()
    assert states(shop, "--no-run")[0] == "failing"
    assert "✗ failing" in shop.retro("report", PREVIOUS_WEEK, "--format", "md").out
    assert starts == []


def test_a_mended_try_can_be_kept_though_the_last_audit_found_it_failing(shop):
    shop.commit(MIDWEEK, {"gates.js": LOOSE, **NEXT})
    assert states(shop)[0] == "failing"
    shop.write("gates.js", GATES)
    assert shop.record(next_week("kept")).status == 0
    assert shop.rows()[-1]["audit"] == {"ran": 2, "commit": shop.git("rev-parse", "HEAD").strip()}


@pytest.mark.parametrize("verdict", ["kept", None])
def test_check_says_what_to_run_once_a_case_is_mended(shop, verdict):
    shop.commit(MIDWEEK, {"gates.js": LOOSE, **NEXT})
    shop.retro("audit")
    shop.write("gates.js", GATES)

    def fixes():
        findings = shop.check(next_week(verdict)).findings
        return [one["fix"] for one in findings if "is failing" in one["message"]]

    (fix,) = fixes()
    assert "run `retro audit`" in fix
    shop.retro("audit")
    assert fixes() == []


def test_a_retired_case_is_no_longer_run_and_still_did_not_survive(shop):
    shop.commit(MIDWEEK, {"gates.js": LOOSE, **NEXT})
    assert shop.record(next_week("dropped", "Short titles sell as well")).status == 0
    assert [entry["ran"] for entry in audit(shop)] == [False, True, True]
    result = shop.retro("audit")
    assert result.status == 0
    assert "2 of 3 survive" in result.out


def test_a_week_that_is_refused_anyway_runs_no_case_in_force(shop, starts):
    assert shop.record(small_week(tryNext=[])).status == 1
    assert starts == []


MERGED = (
    HEAD
    + "test('both', () => assert.ok(!hasTitle({ title: '' }) && hasTitle({ title: 'abcd' })));\n"
)


def renamed(files):
    files |= {"gates.js": GATES, "publish.js": PUBLISH}
    return {name: text.replace("hasTitle", "isTitled") for name, text in files.items()}


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"test/next.test.js": MERGED}, "merged"),
        ({"test/next.test.js": MERGED, "gates.js": LOOSE}, "gone"),
        (NEXT, "gone"),
        (renamed({"test/next.test.js": MERGED.replace("''", "'abc'")}), "merged"),
        (renamed({"test/next.test.js": MERGED}), "merged"),
    ],
    ids=["absorbed", "its old checks fail", "unrelated", "with its code", "with other values"],
)
def test_what_is_replaced_must_live_on(shop, files, state):
    shop.commit(MIDWEEK, {CASES: HEAD + SHORT, **files})
    replaces = [f"{CASES}::a title"]
    refused = shop.record(next_week("kept", replaces=replaces)).status
    assert refused == (state == "gone")
    if refused:
        assert shop.record(next_week("partly", replaces=replaces)).status == 0
    assert states(shop, "--no-run")[0] == state
    assert states(shop)[0] == state


def test_a_later_rename_does_not_undo_a_merge(shop):
    shop.commit(MIDWEEK, {CASES: HEAD + SHORT, "test/next.test.js": MERGED})
    assert shop.record(next_week("kept", replaces=[f"{CASES}::a title"])).status == 0
    shop.commit(MIDWEEK, renamed({"test/next.test.js": MERGED}))
    assert states(shop) == ["merged", "alive", "changed"]


JS = "test('{name}', () => require('assert').ok(require('fs').existsSync('{name}')));\n"
PYTHON = (
    "import os, unittest\nclass Gate(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertTrue(os.path.exists('{name}'))\n"
)
TOGETHER = {
    "pytest": ([sys.executable, "-m", "pytest"], "test/test_{name}.py", PYTHON),
    "unittest": ([sys.executable, "-m", "unittest"], "test/test_{name}.py", PYTHON),
    "jest": (["jest"], "test/{name}.test.js", JS),
    "vitest": (["vitest", "--globals"], "test/{name}.test.js", JS),
    "mocha": (["mocha"], "test/{name}.test.js", JS.replace("test('{name}'", "it('same'")),
}


@pytest.mark.parametrize("runner", TOGETHER)
def test_one_start_of_a_runner_takes_many_files(small, starts, runner):
    (program, *options), path, text = TOGETHER[runner]
    if path.endswith(".js"):
        require(NODE_MODULES)
        (small.root / "node_modules").symlink_to(NODE_MODULES)
        program = f"node_modules/.bin/{program}"
    small.policy(f"{SMALL_POLICY}testCommand: {json.dumps([program, *options, '{path}'])}\n")
    for name in "abc":
        small.write(path.format(name=name), text.format(name=name))
    small.write("a", "")
    small.write("c", "")
    tries = [cites(path.format(name=name), name=name) for name in "abc"]
    small.append_line(small_week(tryNext=tries))
    assert states(small) == ["alive", "failing", "alive"]
    files = [[name for name in "abc" if path.format(name=name) in str(start)] for start in starts]
    # A failure is repeated alone, proved, and tried in company where the files share a process.
    in_company = [] if runner in ("jest", "vitest") else [["a", "b", "c"]]
    assert files == [["a", "b", "c"], ["b"], ["b"], *in_company]
