"""A case is proved only by the week's code, where the project uses it. The runners are real."""

import itertools
import json

import pytest
from real_runners import NODE_MODULES, empty_shop, proved, require, with_own_python

from retrogate.host.throwaway import Throwaway

from routines import needs_sandbox
from support import BEFORE, MIDWEEK, SMALL_POLICY, WEEK, cites, small_week

pytestmark = needs_sandbox
JS_RUNNERS = {
    "node": ("node --test", "node:test"),
    "node with require": ("node --test", "node:test"),
    "jest": ("jest", None),
    "vitest": ("vitest", "vitest"),
    "mocha": ("mocha", None),
    "bun": ("bun test", "bun:test"),
}


@pytest.fixture
def shop(tmp_path, clock, monkeypatch):
    return empty_shop(tmp_path, monkeypatch)


def states_of(shop, before, after, file, expected):
    found = proved(shop, before, after, *(f"{file}::{title}" for title in expected))[1]
    return dict(zip(expected, found, strict=True))


def as_commonjs(text):
    lines = []
    for line in text.splitlines():
        if line.startswith("import "):
            names, _, module = line.removeprefix("import ").removesuffix(";").partition(" from ")
            line = f"const {names} = require({module});"
        elif line.startswith("export const "):
            line = f"{line.removeprefix('export ')} exports.{line.split()[2]} = {line.split()[2]};"
        lines.append(line)
    return "\n".join(lines)


JS_CASES = """\
import assert from 'node:assert';
import { fee, round, LIMIT, guard } from '../lib/fees.js';
import { tax } from '../lib/tax.js';
import { slug } from '../lib/text.js';
it('old code', () => assert.equal(round(1.2), 1));
it('a new constant', () => assert.ok(LIMIT));
it('a real fix', () => assert.equal(fee(1), 2));
it('any error', () => assert.throws(() => guard(-1)));
it('no error', () => assert.doesNotThrow(() => tax(1)));
it('moved code', () => assert.equal(slug('A'), 'a'));
"""


@pytest.mark.parametrize("runner", JS_RUNNERS)
def test_javascript_runs_each_case_though_names_are_missing(shop, runner):
    script, module = JS_RUNNERS[runner]
    is_installed = runner in ("jest", "vitest", "mocha")
    require("node", NODE_MODULES if is_installed else script.split()[0])
    if is_installed:
        (shop.root / "node_modules").symlink_to(NODE_MODULES)
    is_commonjs = runner in ("jest", "node with require")
    manifest = {"type": "commonjs" if is_commonjs else "module", "scripts": {"test": script}}
    kept = "export const round = (n) => Math.round(n);\n"
    slug = "export const slug = (title) => title.toLowerCase();\n"
    before = {"lib/fees.js": f"{kept}{slug}export const fee = (n) => n;\n"}
    after = {
        "lib/fees.js": f"{kept}export const fee = (n) => n * 2;\nexport const LIMIT = 60;\n"
        "export const guard = (n) => { if (n < 0) throw new Error('negative'); };\n",
        "lib/tax.js": "export const tax = (n) => n * 8;\n",
        "lib/text.js": f"export const WIDTH = 80;\n{slug}",
        "test/fees.test.js": (f"import {{ it }} from '{module}';\n" if module else "") + JS_CASES,
    }
    if is_commonjs:
        before, after = ({n: as_commonjs(t) for n, t in one.items()} for one in (before, after))
    before["package.json"] = json.dumps(manifest)
    expected = dict.fromkeys(("a new constant", "a real fix", "any error", "no error"), "bites")
    expected |= {"old code": "passes", "moved code": "passes"}
    assert states_of(shop, before, after, "test/fees.test.js", expected) == expected


def test_typescript_with_a_barrel_a_default_and_a_mock_of_a_new_module(shop):
    require("node", NODE_MODULES)
    (shop.root / "node_modules").symlink_to(NODE_MODULES)
    before = {
        "package.json": '{"type": "module", "scripts": {"test": "vitest"}}',
        "src/index.ts": "export * from './old';\n",
        "src/old.ts": "export const round = (n: number) => Math.round(n);\n",
    }
    after = {
        "src/index.ts": "export * from './old';\nexport * from './tax';\n",
        "src/tax.ts": "export type Rate = number;\nexport function tax(n: Rate) { return n * 8; }\n",
        "src/mail.ts": "export default class Mailer { send() { return fetch('/'); } }\n",
        "src/a.test.ts": """import { expect, it, vi } from 'vitest';
import { round, tax, type Rate } from './index';
import Sender from './mail';
vi.mock('./mail');
it('old', () => { const rate: Rate = 1.2; expect(round(rate)).toBe(1); });
it('new', () => expect(tax(1)).toBe(8));
it('a default', () => expect(new Sender().send).toBeDefined());
""",
    }
    expected = {"old": "passes", "new": "bites", "a default": "bites"}
    assert states_of(shop, before, after, "src/a.test.ts", expected) == expected


PYTHON_CASES = """\
import unittest
from helpers import RATE
from shop.fees import LIMIT, fee, guard, whole
from shop.text import slug
from shop.tax.rates import Rate

def unused(rate: Rate | None = None): return rate

class TestFees(unittest.TestCase):
    def test_old_code(self): self.assertEqual(whole(1.2), 1)
    def test_a_new_constant(self): self.assertIsNotNone(LIMIT)
    def test_a_real_fix(self): self.assertEqual(fee(1), 2)
    def test_any_error(self): self.assertRaises(Exception, guard, -1)
    def test_through_a_helper(self): self.assertEqual(RATE, 8)
    def test_moved_code(self): self.assertEqual(slug("A b"), "a-b")
    def test_moved_and_changed(self): self.assertEqual(len(slug("a" * 99)), 60)
"""


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_python_runs_each_case_though_names_are_missing(shop, runner):
    with_own_python(shop)
    whole = "def whole(n):\n    return round(n)\n"
    slug = "import re\nWIDTH = 80\ndef slug(title):\n    return re.sub(' ', '-', title.lower())[:WIDTH]\n"
    before = {"shop/__init__.py": "", "shop/fees.py": f"{slug}{whole}def fee(n):\n    return n\n"}
    after = {
        "shop/fees.py": f"LIMIT = 60\nVAT = 8\n{whole}def fee(n):\n    return n * 2\n"
        "def guard(n):\n    if n < 0:\n        raise ValueError(n)\n",
        "shop/text.py": f"{slug.replace('80', '60')}SIGN = '-'\n",
        "shop/tax/__init__.py": "",
        "shop/tax/rates.py": "class Rate:\n    percent = 8\n",
        "tests/helpers.py": "from shop.fees import VAT as RATE\n",
        "tests/test_fees.py": f"import {runner}\n{PYTHON_CASES}",
    }
    bites = "a_new_constant", "a_real_fix", "any_error", "through_a_helper", "moved_and_changed"
    expected = {f"test_{name}": "bites" for name in bites}
    expected |= {"test_old_code": "passes", "test_moved_code": "passes"}
    assert states_of(shop, before, after, "tests/test_fees.py", expected) == expected


def test_ruby_is_given_the_file_that_it_requires(shop):
    require("rspec")
    spec = """require 'fee'
require 'tax'
RSpec.describe 'prices' do
  it('old') { expect(Fee.on(1)).to eq 1 }
  it('new') { expect(Tax.on(1)).to eq 8 }
end
"""
    code = "module {}\n  def self.on(price)\n    price * {}\n  end\nend\n"
    before = {".rspec": "", "lib/fee.rb": code.format("Fee", 1)}
    after = {"lib/tax.rb": code.format("Tax", 8), "spec/a_spec.rb": spec}
    expected = {"old": "passes", "new": "bites"}
    assert states_of(shop, before, after, "spec/a_spec.rb", expected) == expected


def test_in_a_package_that_does_not_compile_only_the_case_that_names_the_cause_bites(shop, go):
    old = "package shop\nfunc Fee() int { return 1 }\n"
    calls = "".join(f"\tif Percent({n}) != {n * 8} {{ t.Fail() }}\n" for n in range(12))
    cases = f'package shop\nimport "testing"\nfunc TestNew(t *testing.T) {{\n{calls}}}\n'
    cases += "func TestOld(t *testing.T) { tax := Fee(); if tax != 1 { t.Fail() } }\n"
    cases += "func TestLast(t *testing.T) { if Most != 9 { t.Fail() } }\n"
    before = {"go.mod": "module shop\ngo 1.21\n", "fee.go": old}
    new = "package shop\nconst Most = 9\nfunc Percent(n int) int { return n * 8 }\n"
    expected = {"TestNew": "bites", "TestOld": "unknown", "TestLast": "bites"}
    after = {"tax.go": new, "fee_test.go": cases}
    assert states_of(shop, before, after, "fee_test.go", expected) == expected


def recorded(shop, before, after, tries):
    """What `record` and `show` print for a week whose Try items cite these cases."""
    with_own_python(shop)
    shop.commit(BEFORE, {"Makefile": "test:\n\tpytest\n", **before})
    shop.commit(MIDWEEK, after)
    shop.retro("init", "--timezone", "UTC", "--media", "bluesky")
    shop.policy(f"{SMALL_POLICY}testCommand: [.venv/bin/python, -m, pytest]\n")
    items = [cites(f"test/test_a.py::{case}") | {"text": text} for text, case in tries.items()]
    shop.draft(small_week(tryNext=items))
    result = shop.retro("record")
    assert result.status == 0, result.out
    return result.out, " ".join(shop.retro("show", WEEK).out.split())


GATE = "import pathlib\ndef allows(post):\n    return {}\n"
PUBLISH = "import sys, gate\nif gate.allows(sys.argv[1]):\n    print('sent')\n"


def test_sentences_count_and_are_not_proved_and_a_tick_names_its_case(shop):
    rules = [f"Rule {word} holds." for word in ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"]]
    cases = "import gate\ndef test_bans_magic(): assert not gate.allows('magic')\n"
    cases += "def test_notes(): assert 'Rest' in open('notes.txt').read()\n"
    for number, rule in enumerate(rules):
        cases += f"def test_{number}(): assert {rule!r} in open('PLAYBOOK.md').read()\n"
    gate = GATE.format("post not in pathlib.Path('banned.txt').read_text().split()")
    before = {"gate.py": gate, "publish.py": PUBLISH, "banned.txt": "", "PLAYBOOK.md": "# Rules\n"}
    after = {"banned.txt": "magic\n", "notes.txt": "Rest\n", "PLAYBOOK.md": "\n".join(rules)}
    tries = {"Collect VAT correctly": "test_bans_magic", "Take a rest": "test_notes"}
    tries |= {f"Follow: {rule}": f"test_{number}" for number, rule in enumerate(rules)}
    said, shown = recorded(shop, before, after | {"test/test_a.py": cases}, tries)
    line = "1 of 12 new Try proved: the test fails without the week's work; 11 on prose"
    assert line in said
    assert line in shown
    assert 'Collect VAT correctly ✓ proved: "test_bans_magic"' in shown
    assert "Take a rest rests on prose" in shown
    assert "passes without" not in shown


def test_code_that_only_tests_use_is_not_proved(shop):
    cases = """import gate
from limits import LIMITS, dead
def test_constant(): assert LIMITS['slug'] == 60
def test_dead(monkeypatch):
    monkeypatch.setattr(gate, 'allows', bool)
    assert dead(gate.allows('a')) == 2
def test_alive(): assert not gate.allows('magic')
"""
    before = {"gate.py": GATE.format("True"), "publish.py": PUBLISH}
    after = {
        "gate.py": GATE.format("post != 'magic'"),
        "limits.py": "LIMITS = {'slug': 60}\ndef dead(n):\n    return n + 1\n",
        "test/test_a.py": cases,
    }
    tries = {"Short slugs": "test_constant", "Count on": "test_dead", "No magic": "test_alive"}
    said, shown = recorded(shop, before, after, tries)
    assert said.count("reference.unused") == 2
    assert (
        "1 of 3 new Try proved: the test fails without the week's work; 2 on unused code" in shown
    )
    assert "Short slugs ! tests unused code" in shown
    figures = shop.retro("stats", "--json").json["figures"]
    counts = {figure["label"]: figure["count"] for figure in figures}
    assert (counts["proved"], counts["prose or unused code"]) == (1, 2)


@pytest.mark.parametrize("failing_runs", [{2}, {2, 3}])
def test_a_failure_that_does_not_repeat_is_unknown(shop, monkeypatch, failing_runs):
    """Sealed runs share nothing, so each is told its number."""
    run, numbers = Throwaway.run, itertools.count(1)

    def numbered(place, *given):
        return run(place.allowing({"RUN": str(next(numbers))}), *given)

    monkeypatch.setattr(Throwaway, "run", numbered)
    with_own_python(shop)
    case = f"import os\ndef test_a(): assert int(os.environ['RUN']) not in {failing_runs}\n"
    after = {"fee.py": "RATE = 2\n", "tests/test_a.py": case}
    assert proved(shop, {"fee.py": "RATE = 1\n"}, after, "tests/test_a.py")[1] == ["unknown"]


@pytest.mark.parametrize("read", ["os.environ['SHOP_NAME']", "os.environ.get('SHOP_NAME')"])
def test_reading_a_variable_excuses_no_other_fault(shop, monkeypatch, read):
    monkeypatch.setenv("SHOP_NAME", "corner")
    with_own_python(shop)
    after = {
        "fee.py": f"import os\ndef share(n):\n    name = {read}\n    return name, n / 0\n",
        "tests/test_a.py": "import fee\ndef test_a(): assert fee.share(1)\n",
    }
    assert proved(shop, {"README": "Shop\n"}, after, "tests/test_a.py")[1] == ["fails"]


def test_a_test_of_a_colour_bites(shop):
    with_own_python(shop)
    code = "import os\ndef warn(text):\n    return text if os.getenv('NO_COLOR') else {}\n"
    after = {
        "say.py": code.format("f'\\x1b[31m{text}'"),
        "tests/test_a.py": "import say\ndef test_red(): assert say.warn('a') == '\\x1b[31ma'\n",
    }
    assert proved(shop, {"say.py": code.format("text")}, after, "tests/test_a.py")[1] == ["bites"]
