"""A test runs in its own package, with that package's runner and configuration."""

import json
import os
import shutil

import pytest
from real_runners import NODE_MODULES, empty_shop, proved, require, with_own_python

from retrogate.mechanisms.existence import never_run
from retrogate.mechanisms.reading.project_tree import ProjectTree
from retrogate.mechanisms.runners.launch import launch_for
from retrogate.models.policy import Policy

from support import BEFORE, MIDWEEK, cites, small_week


@pytest.fixture
def shop(tmp_path, clock, monkeypatch):
    return empty_shop(tmp_path, monkeypatch)


def manifest(test=None, **fields):
    return json.dumps({"scripts": {"test": test} if test else {}, **fields})


def tree_with(project, files):
    for name, text in files.items():
        project.write(name, text)
    return ProjectTree.on_disk(project.root)


VITEST_CONFIG = """export default {
  resolve: { alias: { '@': new URL('./src', import.meta.url).pathname } },
  test: { snapshotSerializers: ['./yen.js'] },
};"""
VITEST_CASE = """import { expect, it } from 'vitest';
import { price } from '@/price.js';
it('shows yen', () => expect({ yen: price }).toMatchInlineSnapshot(`¥200`));
"""


def test_a_week_of_a_workspace_with_three_runners_records_proved(shop):
    require("node", NODE_MODULES)
    (shop.root / "node_modules").symlink_to(NODE_MODULES)
    before = {
        "package.json": manifest("npm test --workspaces", workspaces=["packages/*"]),
        "packages/web/package.json": manifest("vitest run", type="module"),
        "packages/web/vitest.config.js": VITEST_CONFIG,
        "packages/web/yen.js": "export default { test: (v) => v.yen, serialize: (v) => `¥${v.yen}` };",
        "packages/web/src/price.js": "export const price = 100;",
        "packages/web/src/old.test.js": "it('a', () => expect(load()).toBe(1));",
        "packages/api/package.json": manifest("jest", jest={"globals": {"WANTED": 2}}),
        "packages/api/rate.js": "exports.rate = 1;",
        "packages/my cli/package.json": manifest("node --test"),
        "packages/my cli/name.js": "old",
    }
    after = {
        "packages/web/src/price.js": "export const price = 200;",
        "packages/web/src/price.test.js": VITEST_CASE,
        "packages/api/rate.js": "exports.rate = 2;",
        "packages/api/rate.test.js": "it('a', () => expect(require('./rate').rate).toBe(WANTED));",
        "packages/my cli/name.js": "new",
        "packages/my cli/name.test.js": "require('node:test')('a', () => "
        "require('assert').equal(require('fs').readFileSync('name.js', 'utf8'), 'new'));",
    }
    tests = [path for path in after if ".test." in path]
    command, states = proved(shop, before, after, *tests)
    assert command == "node_modules/.bin/vitest {path}"
    assert states == ["bites"] * 3
    assert "Jest runs the tests in packages/api." in shop.retro("init").out
    assert "reference.unrun" not in shop.retro("check").out


def test_a_file_without_cases_fails_only_if_its_package_runs_it(shop):
    require("node", NODE_MODULES)
    (shop.root / "node_modules").symlink_to(NODE_MODULES)
    before = {"packages/a/package.json": manifest("tsc && mocha 'tests/**/*.test.js'")}
    after = {
        "packages/a/tests/types.test.ts": "import type { Fee } from '..';\nshow(fee as Fee);\n",
        "packages/a/tests/rule.test.js": "tester.run(require('../absent'));\n",
    }
    _, states = proved(shop, before, after, *after)
    assert states == ["unknown", "fails"]
    assert "would run packages/a/tests/types.test.ts" in shop.retro("check").out


def test_packages_of_other_languages_in_sub_folders(shop, go):
    require("node", "cargo")
    with_own_python(shop, "backend")
    before = {
        "package.json": manifest("node --test"),
        "test/a.test.js": "test('a', () => assert(load()));",
        "test/b.test.js": "test('b', () => assert(load()));",
        "backend/pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["lib"]\n',
        "backend/lib/fee.py": "RATE = 1\n",
        "tools/feed/go.mod": "module feed\ngo 1.21\n",
        "tools/feed/rss/rss.go": "package rss\nvar Size = 1\n",
        "core/Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "core/src/lib.rs": "pub fn rate() -> u8 { 1 }\n",
    }
    after = {
        "backend/lib/fee.py": "RATE = 2\n",
        "backend/tests/test_fee.py": "import fee\ndef test_rate(): assert fee.RATE == 2\n",
        "tools/feed/rss/rss.go": "package rss\nvar Size = 2\n",
        "tools/feed/rss/rss_test.go": 'package rss\nimport "testing"\n'
        "func TestSize(t *testing.T) { if Size != 2 { t.Fail() } }\n",
        "core/src/lib.rs": "pub fn rate() -> u8 { 2 }\n",
        "core/tests/rate.rs": "#[test] fn is_two() { assert_eq!(shop::rate(), 2); }\n",
    }
    _, states = proved(shop, before, after, *(path for path in after if "test" in path))
    assert states == ["bites"] * 3


ROOT_VITEST = {"package.json": manifest("vitest"), "vitest.config.ts": "test: { projects: ['*'] }"}
BIN = "node_modules/.bin"


@pytest.mark.parametrize(
    ("policy", "files", "expected"),
    [
        # A package has its own options, and shares the root's install unless it has another.
        (
            f"env TZ=UTC {BIN}/jest --ci",
            {"a/package.json": manifest("CI=1 jest --env jsdom")},
            f"`env CI=1 ../{BIN}/jest --env jsdom` in a",
        ),
        (f"b/{BIN}/jest", {"a/jest.config.js": "", f"a/{BIN}/jest": ""}, f"`{BIN}/jest` in a"),
        (
            f"{BIN}/jest",
            {"a/package.json": manifest("vitest"), "yarn.lock": ""},
            "`yarn vitest` in a",
        ),
        # A command that names no runner is run as it is written.
        ("npm test --", {"a/package.json": manifest("jest")}, "`npm test --`"),
        # The options of the root's script are not the package's.
        (
            "mocha -r ./set-up.js",
            {
                "package.json": manifest("mocha -r ./set-up.js"),
                "set-up.js": "",
                "a/package.json": manifest("mocha --ui tdd"),
            },
            "`mocha --ui tdd` in a",
        ),
        # The root runs a package that has no runner, or whose configuration it gathers.
        ("vitest", {**ROOT_VITEST, "a/package.json": "{}"}, "`vitest`"),
        ("vitest", {**ROOT_VITEST, "a/vitest.config.ts": ""}, "`vitest`"),
        ("vitest", {**ROOT_VITEST, "a/package.json": manifest("vitest")}, "`vitest`"),
        # A package cannot name a program, or have its exit status believed.
        ("vitest", {"a/package.json": manifest("sh fake.sh")}, "`vitest`"),
        ("vitest", {"a/package.json": manifest("PATH=. ./fake/node --test")}, "`node --test` in a"),
        ("vitest", {"package.json": manifest("node --test")}, "`vitest`"),
    ],
)
def test_what_the_policy_decides_and_what_the_package_does(shop, policy, files, expected):
    tree = tree_with(shop, {**files, "a/x.test.js": ""})
    assert str(launch_for("a/x.test.js", Policy(test_command=policy.split()), tree)) == expected


GO_MODULES = {"go.mod": "", "sub/go.mod": ""}
CRATES = {"Cargo.toml": "[package]", "sub/Cargo.toml": "[package]"}


@pytest.mark.parametrize(
    ("recipe", "files", "path", "is_run"),
    [
        ("go test ./...", GO_MODULES, "sub/x/a_test.go", False),
        ("go test ./...", GO_MODULES, "other/a_test.go", True),
        ("go test", GO_MODULES, "other/a_test.go", False),
        ("cd sub && go test ./...", GO_MODULES, "sub/x/a_test.go", True),
        ("cd sub && go test ./...", GO_MODULES, "a_test.go", False),
        ("cd sub && go test ./...\n\tgo test ./...", GO_MODULES, "a_test.go", True),
        ("(cd sub && go test ./...) && go test .", GO_MODULES, "a_test.go", True),
        ("go test -C sub ./...", GO_MODULES, "sub/x/a_test.go", True),
        ("go -C sub test ./...", GO_MODULES, "sub/x/a_test.go", True),
        ("for m in */; do (cd $$m; go test ./...); done", GO_MODULES, "sub/a_test.go", True),
        ("cargo test", CRATES, "sub/tests/a.rs", False),
        ("cargo test --workspace", CRATES, "sub/tests/a.rs", True),
        ("cargo test --manifest-path sub/Cargo.toml", CRATES, "sub/tests/a.rs", True),
        ("true", {"a/package.json": manifest("mocha")}, "a/test/x.js", True),
        ("true", {"a/package.json": manifest("mocha")}, "a/tests/x.js", False),
        ("true", {"a/package.json": manifest("mocha tests/")}, "a/tests/x.js", True),
        ("true", {"a/package.json": manifest("vitest")}, "b/x.test.js", False),
        ("pnpm -r test", {"a/package.json": manifest("tsc")}, "a/x.test.js", False),
        ("cd a && vitest", {"a/vitest.config.js": "include: []"}, "a/checks/x.js", True),
        ("true", {"Rakefile": "RSpec::Core::RakeTask.new"}, "spec/a_spec.rb", True),
        ("bundle exec rspec spec/unit", {"spec/unit/b_spec.rb": ""}, "spec/a_spec.rb", False),
    ],
)
def test_which_packages_a_command_reaches(shop, recipe, files, path, is_run):
    tree = tree_with(shop, {**files, path: "", "Makefile": f"t:\n\t{recipe}\n"})
    assert (not never_run({path}, tree)) is is_run


def test_a_nested_go_module_that_nothing_tests_gets_a_warning(small):
    path = "test/sub/a_test.go"
    files = {"go.mod": "", "test/sub/go.mod": "", "Makefile": "t:\n\tgo test ./...\n"}
    tree_with(small, {**files, path: "package a\nfunc TestA(t *T) { Fee() }"})
    findings = small.check(small_week(tryNext=[cites(path)])).json["findings"]
    assert [finding["rule"] for finding in findings if path in finding["message"]] == [
        "reference.unrun"
    ]


def proof_of(project, path):
    project.draft(small_week(tryNext=[cites(path)]))
    return project.retro("prove", "--json").json[0]


def test_a_program_that_is_not_installed_is_named_at_set_up_and_in_a_proof(shop, monkeypatch):
    folders = os.environ["PATH"].split(os.pathsep)
    without_pdm = (folder for folder in folders if not shutil.which("pdm", path=folder))
    monkeypatch.setenv("PATH", os.pathsep.join(without_pdm))
    shop.commit(BEFORE, {"pyproject.toml": "", "pdm.lock": ""})
    shop.commit(MIDWEEK, {"tests/test_a.py": "def test_a(): assert fee()\n"})
    assert "pdm is not installed" in shop.retro("init", "--timezone=UTC", "--media=bluesky").out
    assert proof_of(shop, "tests/test_a.py")["detail"].endswith("pdm is not installed")


def test_a_python_without_pytest_is_named_at_set_up(shop):
    (with_own_python(shop) / "packages.pth").unlink()
    shop.commit(BEFORE, {"tests/test_a.py": "def test_a(): assert fee()\n"})
    assert "pytest is not installed" in shop.retro("init").out


def test_a_crate_that_is_not_downloaded_is_the_cause(shop, monkeypatch):
    require("cargo")
    monkeypatch.setenv("CARGO_NET_OFFLINE", "true")
    crate = '[package]\nname = "shop"\nversion = "0.1.0"\n[dependencies]\nnot-downloaded = "1"\n'
    shop.commit(BEFORE, {"Cargo.toml": crate, "src/lib.rs": ""})
    shop.commit(MIDWEEK, {"tests/a.rs": "#[test] fn a() { assert!(shop::rate()); }\n"})
    shop.retro("init", "--timezone=UTC", "--media=bluesky")
    proof = proof_of(shop, "tests/a.rs")
    assert proof["state"] == "unknown"
    assert "cargo fetch" in proof["detail"]
