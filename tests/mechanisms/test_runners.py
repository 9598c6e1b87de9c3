"""Each runner, for real: what `init` proposes for it, and how its report is read."""

import json
import subprocess
from pathlib import Path

import pytest
from real_runners import NODE_MODULES, empty_shop, proved, require, with_own_python

from support import BEFORE, cites, small_week


@pytest.fixture
def shop(tmp_path, clock, monkeypatch):
    return empty_shop(tmp_path, monkeypatch)


JS_CASES = """
describe('fees', () => {
  it('an old one is broken', () => assert.equal(fixture(), 1));
  it('it bites', () => assert.equal(rate, 2));
  it('it passes', () => assert.ok(rate > 0));
  it('it fails', () => assert.equal(rate, 3));
  (rate ? it.skip : it)('never runs', () => assert.equal(rate, 4));
  if (!rate) it('is not there', () => assert.equal(rate, 5));
  for (const n of [1, 2]) it(`row ${n}`, () => assert.ok(rate >= n));
});
"""
JS = {
    "node": ("node --test --test-reporter=spec", "node:test", "node --test {path}"),
    "jest": ("NODE_ENV=ci jest --coverage", None, "env NODE_ENV=ci node_modules/.bin/jest {path}"),
    "vitest": ("npm run unit", "vitest", "node_modules/.bin/vitest {path}"),
    "mocha": ("mocha", None, "node_modules/.bin/mocha {path}"),
    "bun": ("bun test", "bun:test", "bun test {path}"),
}


@pytest.mark.parametrize("runner", JS)
def test_javascript(shop, runner):
    script, module, expected = JS[runner]
    require("node", *{"node": [], "bun": ["bun"]}.get(runner, [NODE_MODULES]))
    if runner not in ("node", "bun"):
        (shop.root / "node_modules").symlink_to(NODE_MODULES)

    def imports(**modules):
        named = {"assert": "node:assert", **({"{ describe, it }": module} if module else {})}
        named |= {f"{{ {name} }}": path for name, path in modules.items()}
        form = "import {} from '{}';\n" if module else "const {} = require('{}');\n"
        return "".join(form.format(*pair) for pair in named.items())

    def exports(name, value):
        return f"export const {name} = {value};\n" if module else f"exports.{name} = {value};\n"

    scripts = {"test": script} | ({"unit": "vitest run"} if runner == "vitest" else {})
    manifest = json.dumps({"type": "module" if module else "commonjs", "scripts": scripts})
    fees = "test/fees.test.js" if runner == "mocha" else "test/[slug].test.js"
    after = {
        "lib/rate.js": exports("rate", 2),
        "lib/tax.js": exports("tax", 8),
        fees: imports(rate="../lib/rate.js") + JS_CASES,
        "test/tax.test.js": imports(tax="../lib/tax.js", rate="../lib/rate.js")
        + "it('new module', () => assert.equal(tax, 8));\nit('beside it', () => assert.ok(rate < 9));",
        "test/broken.test.js": imports(gone="../lib/gone.js") + "it('a', () => assert.ok(gone));",
        "test/package.test.js": imports(pad="not-installed") + "it('a', () => assert.ok(pad));",
    }
    states = {
        f"{fees}::it bites": "bites",
        f"{fees}::it passes": "passes",
        f"{fees}::it fails": "fails",
        f"{fees}::is not there": "unknown",
        f"{fees}::row ${{n}}": "bites",
        "test/tax.test.js::new module": "bites",
        "test/tax.test.js::beside it": "passes",
        "test/broken.test.js": "fails",
        "test/package.test.js": "unknown",
    }
    before = {"package.json": manifest, "lib/rate.js": exports("rate", 1)}
    assert proved(shop, before, after, *states) == (expected, list(states.values()))


def test_bun_tells_why_each_case_failed(shop):
    require("bun")
    text = """import { describe, expect, it } from 'bun:test';
describe('feed', () => {
  it('asks a server', async () => expect(await fetch('http://127.0.0.1:9/')).toBeTruthy());
  it('is slow', async () => expect(await Bun.sleep(500)).toBeUndefined(), 20);
  it('names an error', () => expect('ECONNREFUSED').toBeTruthy());
  it('is wrong', () => expect(process.cwd().length).toBe(2));
});
"""
    cases = [f"feed.test.js::{title}" for title in ("asks a server", "is slow", "is wrong")]
    _, states = proved(shop, {"package.json": "{}", "bun.lock": ""}, {"feed.test.js": text}, *cases)
    assert states == ["unknown", "fails", "fails"]
    proofs = {proof["reference"]: proof for proof in shop.retro("prove", "--json").json}
    server, slow, wrong = (proofs[case] for case in cases)
    assert "for want of a connection" in server["detail"]
    assert "timed out after 20ms" in slow["output"]
    assert "Expected: 2" in wrong["output"]
    assert "timed out" not in wrong["output"]


def test_node_scripts_subtests_and_skips(shop):
    require("node")
    head = "const { test } = require('node:test');\nconst assert = require('assert');\nconst { rate } = require('../rate');\n"
    after = {
        "rate.js": "exports.rate = 2;",
        "test/script.js": head + "assert.equal(rate, 2);",
        "test/a.js": head
        + "test('parent', async (t) => { await t.test('child', () => assert(rate)); assert.equal(rate, 3); });\n"
        + "test('skipped', { skip: rate > 0 }, () => assert.equal(rate, 2));\n",
        "test/a.php": "<?php assert(fee());\n",
    }
    states = {"test/script.js": "bites", "test/a.js::parent": "fails", "test/a.js::child": "passes"}
    states |= {"test/a.js::skipped": "unknown", "test/a.php": "unknown"}
    assert proved(shop, {"rate.js": "exports.rate = 1;"}, after, *states)[1] == list(
        states.values()
    )


PYTEST = """\
import pytest
from shop import RATE
def test_old(no_such_fixture): assert no_such_fixture
class TestFees:
    def test_bites(self): assert RATE == 2
    def test_passes(self): assert RATE > 0
def test_fails(): assert RATE == 3
@pytest.mark.skipif(RATE > 0, reason="never")
def test_skipped(): assert RATE == 4
@pytest.mark.parametrize("n", [1, 2])
def test_rows(n): assert RATE >= n
"""
UNITTEST = """\
import unittest
from shop import RATE
class TestFees(unittest.TestCase):
    def test_bites(self): self.assertEqual(RATE, 2)
    def test_passes(self): self.assertGreater(RATE, 0)
    def test_fails(self): self.assertEqual(RATE, 3)
    @unittest.skipIf(RATE > 0, "never")
    def test_skipped(self): self.assertEqual(RATE, 4)
    def test_rows(self):
        for n in (1, 2):
            with self.subTest(n):
                self.assertGreaterEqual(RATE, n)
"""


@pytest.mark.parametrize(("runner", "text"), [("pytest", PYTEST), ("unittest", UNITTEST)])
def test_python(shop, runner, text):
    with_own_python(shop)
    case = (
        "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): self.assertTrue({})\n"
    )
    after = {
        "shop/__init__.py": "RATE = 2\n",
        "shop/tax.py": "TAX = 8\n",
        "tests/test_fees.py": text,
        "tests/test_tax.py": "from shop.tax import TAX\n" + case.format("TAX"),
        "tests/test_broken.py": f"import {runner}\nfrom shop.gone import A\n" + case.format("A"),
        "tests/test_package.py": "import not_installed\n" + case.format("not_installed"),
    }
    names = {
        "bites": "bites",
        "passes": "passes",
        "fails": "fails",
        "skipped": "unknown",
        "rows": "bites",
    }
    states = {f"tests/test_fees.py::test_{name}": state for name, state in names.items()}
    states |= {
        "tests/test_tax.py": "bites",
        "tests/test_broken.py": "fails",
        "tests/test_package.py": "unknown",
    }
    assert proved(shop, {"shop/__init__.py": "RATE = 1\n"}, after, *states) == (
        f".venv/bin/python -m {runner} {{path}}",
        list(states.values()),
    )


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"pytest.ini": "[pytest]\naddopts = --no-such-option\n"}, "unknown"),
        ({"pytest.ini": "[pytest]\npython_functions = check_*\n"}, "unknown"),
        ({"conftest.py": "import not_installed\n"}, "unknown"),
        (
            {"pytest.ini": "[pytest]\naddopts = -x\npythonpath = lib\n", "notes.txt": "New\n"},
            "passes",
        ),
    ],
)
def test_pytests_own_errors_neither_fail_nor_bite(shop, files, state):
    with_own_python(shop)
    text = "def test_old(): assert open('gone')\ndef test_new():\n    import fee\n    assert fee.RATE\n"
    after = {"tests/test_a.py": text, **files}
    assert proved(shop, {"lib/fee.py": "RATE = 1\n"}, after, "tests/test_a.py::test_new")[1] == [
        state
    ]


def test_a_conftest_that_does_not_load_is_named(shop):
    with_own_python(shop)
    after = {"tests/conftest.py": "open('.env')\n", "tests/test_a.py": PYTEST}
    proved(shop, {"shop.py": "RATE = 2\n"}, after, "tests/test_a.py::test_rows")
    (proof,) = shop.retro("prove", "--json").json
    assert (proof["state"], proof["detail"]) == ("unknown", "pytest cannot load a conftest.py")


def test_go(shop, go):
    text = """package fees
import "testing"
func TestOld(t *testing.T) { if Rate != 9 { t.Fail() } }
func TestBites(t *testing.T) { if Rate != 2 { t.Fail() } }
func TestGroup(t *testing.T) {
	t.Run("it passes", func(t *testing.T) { if Rate < 1 { t.Fail() } })
	t.Run("it fails", func(t *testing.T) { if Rate != 3 { t.Fail() } })
}
func TestSkipped(t *testing.T) { if Rate > 0 { t.Skip() }; if Rate != 4 { t.Fail() } }
"""
    case = (
        'package tax\nimport "testing"\nfunc TestTax(t *testing.T) { if %s() != 8 { t.Fail() } }\n'
    )
    before = {
        "go.mod": "module shop\ngo 1.21\n",
        "fees/fees.go": "package fees\nvar Rate = 1\n",
        "tax/tax.go": "package tax\n",
    }
    after = {
        "fees/fees.go": "package fees\nvar Rate = 2\n",
        "fees/fees_test.go": text,
        "tax/tax.go": "package tax\nfunc Percent() int { return load() }\nfunc load() int { return 8 }\n",
        "tax/tax_test.go": case % "Percent",
        "broken/a_test.go": case % "Gone",
    }
    names = {
        "Bites": "bites",
        "Group/it_passes": "passes",
        "Group/it_fails": "fails",
        "Skipped": "unknown",
    }
    states = {f"fees/fees_test.go::Test{name}": state for name, state in names.items()}
    states |= {"tax/tax_test.go": "bites", "broken/a_test.go": "fails"}
    assert proved(shop, before, after, *states) == ("go test {path}", list(states.values()))


def test_cargo(shop):
    require("cargo")
    tests = """
#[cfg(test)]
mod tests {
    use super::*;
    #[test] fn bites() { assert_eq!(rate(), 2); }
    #[test] fn passes() { assert!(rate() > 0); }
    #[test] fn fails() { assert_eq!(rate(), 3); }
    #[test] #[cfg_attr(unix, ignore)] fn skipped() { assert_eq!(rate(), 4); }
}
"""
    before = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub mod fees;\npub mod tax;\n",
        "src/fees.rs": "pub fn rate() -> u8 { 1 }\n",
        "src/tax.rs": "",
    }
    after = {
        "src/fees.rs": "pub fn rate() -> u8 { 2 }\n" + tests,
        "src/tax.rs": "pub fn percent(n: u8) -> u8 { n * 8 }\n",
        "tests/tax.rs": "#[test] fn is_eight() { assert_eq!(shop::tax::percent(1), 8); }\n",
    }
    names = {"bites": "bites", "passes": "passes", "fails": "fails", "skipped": "unknown"}
    states = {f"src/fees.rs::{name}": state for name, state in names.items()} | {
        "tests/tax.rs": "bites"
    }
    assert proved(shop, before, after, *states) == ("cargo test {path}", list(states.values()))
    assert not (shop.root / "target").exists()


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": '{"devDependencies": {"jest": "1"}}', "yarn.lock": ""}, "yarn jest"),
        (
            {
                "package.json": '{"scripts": {"test": "tsc && vitest --config a.ts src"}}',
                "pnpm-lock.yaml": "",
            },
            "pnpm exec vitest --config a.ts",
        ),
        ({"package.json": '{"scripts": {"test": "vitest"}}'}, "npx --no-install vitest"),
        (
            {"package.json": '{"scripts": {"test": "c8 node --import tsx --test test/*.ts"}}'},
            "node --test --import tsx",
        ),
        ({"package.json": "{}", "bun.lock": ""}, "bun test"),
        (
            {"package.json": '{"scripts": {"test": "bun test --timeout=9000 --only-failures"}}'},
            "bun test --timeout=9000",
        ),
        ({"pyproject.toml": "", "uv.lock": ""}, "uv run python -m pytest"),
        (
            {
                "go.mod": "",
                "a_test.go": "",
                "b_test.go": "",
                "web/a.test.js": "",
                "package.json": '{"scripts": {"test": "jest"}}',
            },
            "go test",
        ),
        ({"package.json": '{"scripts": {"test": "ava"}}'}, None),
    ],
)
def test_the_runner_is_taken_from_the_project(shop, files, command):
    shop.commit(BEFORE, files)
    assert shop.retro("init", "--json").json["testCommand"] == (
        f"{command} {{path}}".split() if command else []
    )


@pytest.mark.parametrize(
    ("files", "path", "is_run"),
    [
        ({}, "test/a.test.js", False),
        ({"Makefile": "t:\n\tnode --test\n"}, "test/a.js", True),
        ({"Makefile": "t:\n\tnode --test test/unit/\n", "test/unit/b.js": ""}, "test/a.js", False),
        ({"Makefile": "t:\n\tjest\n"}, "test/a.js", False),
        ({"Makefile": "t:\n\tjest\n", "jest.config.js": "testMatch"}, "test/a.js", True),
        ({"Makefile": "t:\n\techo pytest\n"}, "test/test_a.py", False),
        ({"Makefile": "t:\n\tpytest\n"}, "test/check_a.py", False),
        ({".husky/pre-push": "uv run pytest -k fast test\n"}, "test/test_a.py", True),
        (
            {".github/workflows/a.yml": "jobs: {a: {steps: [run: go test ./...]}}"},
            "test/a_test.go",
            True,
        ),
        (
            {".gitlab-ci.yml": "a: {script: [./ci.sh]}", "ci.sh": "tox -e py\n"},
            "test/test_a.py",
            True,
        ),
        ({"justfile": "t:\n  for f in test/*.sh; do sh $f; done\n"}, "test/a.sh", True),
    ],
)
def test_a_test_that_nothing_runs_gets_a_warning(small, files, path, is_run):
    texts = {
        ".js": "assert(fee());",
        ".py": "assert fee()",
        ".sh": "test -f a",
        ".go": "package a\nfunc TestA(t *T) { Fee() }",
    }
    for name, text in {**files, path: texts[Path(path).suffix]}.items():
        small.write(name, text)
    findings = small.check(small_week(tryNext=[cites(path)])).json["findings"]
    assert [
        (finding["rule"], finding["severity"]) for finding in findings if path in finding["message"]
    ] == [("reference.unrun", "warning")] * (not is_run)


RSPEC = """RSpec.describe Shop do
  subject { Shop::RATE }
  it("is an old one, and broken") { expect(fixture).to eq 1 }
  describe "#rate" do
    it("bites") { expect(Shop::RATE).to eq 2 }
    it("fails") { expect(Shop::RATE).to eq 3 }
    it("is skipped", skip: Shop::RATE > 0) { expect(Shop::RATE).to eq 4 }
    it("totals") { expect(Shop::RATE + 1).to eq 3 }
  end
  context "in a box" do
    it("totals") { expect(Shop::RATE).to be > 0 }
    it { is_expected.to be_even }
    [1, 2].each { |n| it("has row #{n}") { expect(Shop::RATE).to be >= n } }
  end
end
"""
SPEC_HELPER = """require "simplecov"
SimpleCov.start { minimum_coverage 100 }
require "shop"
RSpec.configure { |config| config.fail_fast = true }
"""


@pytest.mark.parametrize("is_bundled", [False, True])
def test_rspec_in_a_gem_with_a_coverage_floor(shop, is_bundled):
    require("rspec", "bundle")
    code = "module Shop\n  RATE = {}\n  def self.uncovered\n    0\n  end\nend\n"
    case = "require '{}'\nRSpec.describe('tax') {{ it('is set') {{ expect(Shop::Tax.percent).to eq 8 }} }}\n"
    before = {
        ".rspec": "--require spec_helper\n--format documentation\n",
        "Gemfile": "gem 'rspec'\ngem 'simplecov'\n",
        "lib/shop.rb": code.format(1),
        "lib/shop/version.rb": "",
        "spec/spec_helper.rb": SPEC_HELPER,
    }
    if is_bundled:
        shop.write("Gemfile", before["Gemfile"])
        subprocess.run(["bundle", "lock", "--local"], cwd=shop.root, check=True)
    after = {
        "lib/shop.rb": code.format(2),
        "lib/shop/tax.rb": "module Shop::Tax\n  def self.percent\n    8\n  end\nend\n",
        "spec/shop_spec.rb": RSPEC,
        "spec/tax_spec.rb": case.format("shop/tax"),
        "spec/broken_spec.rb": case.format("shop/gone"),
        "spec/gem_spec.rb": case.format("not_installed/all"),
    }
    titles = {
        "bites": "bites",
        "fails": "fails",
        "is skipped": "unknown",
        "#rate::totals": "bites",
        "in a box::totals": "passes",
        "is_expected.to be_even": "bites",
        "has row #{n}": "bites",
    }
    states = {f"spec/shop_spec.rb::{title}": state for title, state in titles.items()}
    states |= {"spec/tax_spec.rb": "bites", "spec/broken_spec.rb": "fails"}
    states |= {"spec/gem_spec.rb": "unknown"}
    command, found = proved(shop, before, after, *states)
    assert command == "bundle exec " * is_bundled + "rspec {path}"
    assert dict(zip(states, found, strict=True)) == states
