"""In every runner, a case is judged by its own result and by no other's."""

import json
import random

import pytest
from real_runners import NODE_MODULES, empty_shop, proved, require, with_own_python

from retrogate.mechanisms.reading.code.outline import TestCase as Case
from retrogate.mechanisms.runners.printed_titles import owners_of


@pytest.fixture
def shop(tmp_path, clock, monkeypatch):
    return empty_shop(tmp_path, monkeypatch)


JS_CASES = """
class Cart {}
class Box {}
describe(Cart.name, () => {
  it('totals', () => assert.equal(rate, 2));
});
describe(Box.name, () => {
  it('totals', () => assert.ok(rate > 0));
});
it('the same', () => assert.equal(rate + 1, 3));
it('the same', () => assert.ok(rate < 9));
describe('a shop', () => describe('on sale', () => {
  it('GET /users takes 5%% off', () => assert.equal(rate * 2, 4));
}));
"""
JEST_CASES = """
describe(Cart, () => { it('sums', () => assert.equal(rate - 1, 1)); });
describe(Box, () => { it('sums', () => assert.ok(rate < 7)); });
it.each([1, 2])('takes %i%% off', (n) => assert.ok(rate >= n));
"""
JS = {
    "node --test": "import { describe, it } from 'node:test';",
    "jest": "",
    "vitest": "import { describe, it } from 'vitest';",
    "mocha": "",
    "bun test": "import { describe, it } from 'bun:test';",
}


@pytest.mark.parametrize("script", JS)
def test_javascript(shop, script):
    require("node", NODE_MODULES, *(["bun"] if "bun" in script else []))
    (shop.root / "node_modules").symlink_to(NODE_MODULES)
    head = "const assert = require('assert'), rate = require('../rate.json');"
    kind = "commonjs"
    if JS[script]:
        head = "import assert from 'assert'; import fs from 'fs';" + JS[script]
        head, kind = head + "const rate = +fs.readFileSync('rate.json');", "module"
    has_lines = script != "mocha"
    states = {
        "${Cart.name}::totals": "bites",
        "${Box.name}::totals": "passes",
        "the same": "bites" if has_lines else "unknown",
        "the same (2)": "passes" if has_lines else "unknown",
        "GET /users takes 5%% off": "bites",
    }
    text = head + JS_CASES
    if script in ("jest", "vitest"):
        text += JEST_CASES
        states |= {"${Cart}::sums": "bites", "${Box}::sums": "passes", "takes %i%% off": "bites"}
    manifest = json.dumps({"type": kind, "scripts": {"test": script}})
    before = {"package.json": manifest, "rate.json": "1"}
    after = {"rate.json": "2", "test/a.test.js": text}
    _, found = proved(shop, before, after, *(f"test/a.test.js::{title}" for title in states))
    assert dict(zip(states, found, strict=True)) == states


def test_pytest(shop):
    with_own_python(shop)
    text = """from fee import RATE
def test_totals(): assert RATE > 0
class TestCart:
    def test_totals(self): assert RATE == 2
class TestBox(TestCart): pass
"""
    cited = "tests/test_a.py::test_totals", "tests/test_a.py::TestCart::test_totals"
    after = {"fee.py": "RATE = 2\n", "tests/test_a.py": text}
    assert proved(shop, {"fee.py": "RATE = 1\n"}, after, *cited)[1] == ["passes", "bites"]


def test_go(shop, go):
    text = """package shop
import "testing"
func TestRoutes(t *testing.T) {
	t.Run("GET /users", func(t *testing.T) { if Rate != 2 { t.Fail() } })
	t.Run("GET /users/ again", func(t *testing.T) { if Rate < 1 { t.Fail() } })
	t.Run("twice", func(t *testing.T) { if Rate+1 != 3 { t.Fail() } })
	t.Run("twice", func(t *testing.T) { if Rate > 9 { t.Fail() } })
}
"""
    states = {
        "GET /users": "bites",
        "GET /users/ again": "passes",
        "TestRoutes::twice (2)": "unknown",
    }
    before = {"go.mod": "module shop\ngo 1.21\n", "a.go": "package shop\nvar Rate = 1\n"}
    after = {"a.go": "package shop\nvar Rate = 2\n", "a_test.go": text}
    _, found = proved(shop, before, after, *(f"a_test.go::{title}" for title in states))
    assert found == list(states.values())


def test_cargo(shop):
    require("cargo")

    def module(rate, check):
        tests = f"#[cfg(test)]\nmod tests {{ #[test] fn totals() {{ assert!(super::rate() {check}); }} }}\n"
        return f"pub fn rate() -> u8 {{ {rate} }}\n" + (tests if check else "")

    before = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub mod cart;\npub mod crates;\n",
        "src/cart.rs": module(1, ""),
        "src/crates/mod.rs": module(1, ""),
        "src/main.rs": "fn main() {}\n" + module(1, "== 9"),
    }
    after = {"src/cart.rs": module(2, "== 2"), "src/crates/mod.rs": module(1, "> 0")}
    assert proved(shop, before, after, *after)[1] == ["bites", "passes"]


@pytest.mark.parametrize("seed", range(40))
def test_no_result_is_given_to_another_case_alone(seed):
    chance = random.Random(seed)
    words = ["a", "b", "a b", "a/b", "5%", "a_b"]
    titles = [chance.choices(words, k=chance.randint(1, 3)) for _ in range(8)]
    cases = [Case(names, line, "", str(line)) for line, names in enumerate(titles, 1)]
    has_lines = seed % 2
    owned = owners_of([(case.names, case.line * has_lines) for case in cases], cases)
    for case, owners in zip(cases, owned, strict=True):
        assert case in owners
        assert len(owners) == 1 or not has_lines
