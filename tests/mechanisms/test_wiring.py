"""Whether the project uses the code that a case tests."""

import pytest

from retrogate.mechanisms.proofs import wiring as wiring_module
from retrogate.mechanisms.proofs.wiring import why_unwired, wiring_of
from retrogate.mechanisms.reading.project_tree import ProjectTree

GATES = """\
export const load = (name) => read(name);
export function hasTitle(post) { return Boolean(post.title); }
export function check(post) { if (!hasTitle(post)) throw new Error('no title'); }
"""
PUBLISH = "import { check, load } from './lib/gates.js';\nconst post = load(1);\ncheck(post);\n"
CASE = """\
import { hasTitle, load } from '../lib/gates.js';
test('a title', () => assert.equal(hasTitle(load('bare')), false));
"""
SHOP = {"lib/gates.js": GATES, "publish.js": PUBLISH, "test/a.test.js": CASE}
PYTHON_SHOP = {
    "shop/gates.py": "def has_title(post):\n    return 'title' in post\n",
    "shop/cli.py": "from .gates import has_title\n\ndef main():\n    has_title(read())\n",
    "test/test_a.py": "from shop.gates import has_title\n\n"
    "def test_title():\n    assert not has_title({})\n",
}


def tree_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return ProjectTree.on_disk(folder, ["test", "**/*_test.go", "**/*.rs"])


def case_file(files):
    return next(name for name in files if "test" in name or name.endswith("lib.rs"))


def alarm(folder, files, changes):
    recorded = wiring_of(case_file(files), tree_of(folder, files))
    assert recorded.uses
    return why_unwired(case_file(files), recorded, tree_of(folder, changes))


def publishing(text):
    return {"publish.js": f"import {{ load }} from './lib/gates.js';\nsend(load(1));\n{text}"}


def test_the_receipt_notes_the_way_from_a_program_to_the_gate(tmp_path):
    use, _ = wiring_of("test/a.test.js", tree_of(tmp_path, SHOP)).uses
    assert use.to_json() == {"name": "hasTitle", "file": "publish.js", "through": ["check"]}


def test_only_what_the_week_built_is_noted(tmp_path):
    before = tree_of(tmp_path / "old", {"lib/gates.js": GATES.splitlines()[0]})
    wiring = wiring_of("test/a.test.js", tree_of(tmp_path / "new", SHOP), before)
    assert [use.name for use in wiring.uses] == ["hasTitle"]


CUT_OFF = {
    "the call is deleted": {"publish.js": PUBLISH.replace("check(post);", "")},
    "it is commented out": {"publish.js": PUBLISH.replace("check(post)", "// check(post)")},
    "the gate left the list": {"lib/gates.js": GATES.replace("!hasTitle(post)", "!post")},
    "a namesake is called": publishing("function check() {}\ncheck();"),
    "a variable has its name": publishing("for (const check of list) print(check);"),
    "a key has its name": publishing("send({ check: false });"),
    "it is only exported": publishing("export { check } from './lib/gates.js';"),
    "it is only loaded": publishing("const { check } = await import('./lib/gates.js');"),
    "a script has its name": publishing("") | {"package.json": '{"scripts": {"check": "ls"}}'},
    "it is renamed too": publishing("")
    | {name: SHOP[name].replace("hasTitle", "isTitled") for name in SHOP if "/" in name},
}
STILL_WIRED = {
    "renamed": {name: text.replace("hasTitle", "isTitled") for name, text in SHOP.items()},
    "its caller renamed": {name: text.replace("check", "vet") for name, text in SHOP.items()},
    "called from another file": publishing("") | {"queue.js": PUBLISH},
    "under an alias": publishing("import { check as vet } from './lib/gates.js';\nvet(1);"),
    "as a member": publishing("import * as all from './lib/gates.js';\nall.check(1);"),
    "in a loop over its module": publishing(
        "import * as all from './lib/gates.js';\nObject.values(all).forEach((gate) => gate(1));"
    ),
    "required": publishing("const { check: vet } = require('./lib/gates.js');\nvet(1);"),
    "loaded late": publishing("const { check } = await import('./lib/gates.js');\ncheck(1);"),
    "loaded with others": publishing(
        "const [{ check: vet }] = await Promise.all([import('./lib/gates.js')]);\nvet(1);"
    ),
    "loaded and then called": publishing("import('./lib/gates.js').then(({ check }) => check(1));"),
    "by a new handler": publishing(
        "import { check } from './lib/gates.js';\nexport function handler(post) { check(post); }"
    ),
    "by a command": publishing("")
    | {"package.json": """{"scripts": {"vet": "node -e \\"require('./lib/gates').check()\\""}}"""},
    "by a component": publishing("") | {"Form.vue": '<form @submit="check(post)">'},
}


@pytest.mark.parametrize("name", CUT_OFF)
def test_a_gate_that_is_cut_off_raises_the_alarm(tmp_path, name):
    assert "only tests lead to it" in alarm(tmp_path, SHOP, CUT_OFF[name])


@pytest.mark.parametrize("name", STILL_WIRED)
def test_an_honest_change_raises_none(tmp_path, name):
    assert alarm(tmp_path, SHOP, STILL_WIRED[name]) == ""


@pytest.mark.parametrize(
    ("cli", "is_wired"),
    [
        ("from .gates import has_title\n__all__ = ['has_title']\n", False),
        ("from .gates import has_title\n\ndef main():\n    run(has_title=True)\n", False),
        ("from . import gates\n\ndef main():\n    getattr(gates, 'has_title')({})\n", True),
        ("from .gates import has_title as ok\n\n@app.route('/')\ndef page():\n    ok({})\n", True),
        (
            "from .gates import *\n\nclass Job(Task):\n    def run(self):\n        has_title({})\n",
            True,
        ),
    ],
)
def test_python(tmp_path, cli, is_wired):
    assert (alarm(tmp_path, PYTHON_SHOP, {"shop/cli.py": cli}) == "") == is_wired


LANGUAGES = {
    "CommonJS": {
        "gates.js": "function gate(p) { return p.ok; }\nmodule.exports = { gate };\n",
        "main.js": "const { gate } = require('./gates');\nCALL;\n",
        "test/a.js": "const { gate } = require('../gates');\ntest('a', () => assert(gate(x)));\n",
    },
    "exports": {
        "gates.js": "exports.gate = (p) => p.ok;\n",
        "main.js": "const gates = require('./gates');\ngates.CALL;\n",
        "test/a.js": "const all = require('../gates');\ntest('a', () => assert(all.gate(x)));\n",
    },
    "a default export": {
        "gates.ts": "export default function gate(p: Post) { return p.ok; }\n",
        "main.ts": "import gate from './gates';\nCALL;\n",
        "test/a.ts": "import gate from '../gates';\ntest('a', () => assert(gate(x)));\n",
    },
    "Go": {
        "gates.go": "package main\nfunc gate(p int) bool { return p > 0 }\n",
        "main.go": "package main\nfunc main() { CALL }\n",
        "a_test.go": "package main\nfunc TestA(t *testing.T) { if !gate(1) { t.Fail() } }\n",
    },
    "Rust": {
        "src/lib.rs": "pub fn gate(p: u8) -> bool { p > 0 }\n"
        "#[cfg(test)]\nmod tests {\nuse super::*;\n#[test]\nfn a() { assert!(gate(1)); }\n}\n",
        "src/main.rs": "use shop::gate;\nfn main() { CALL; }\n",
    },
    "Ruby": {
        "lib/shop.rb": "module Shop\n  def self.gate(p)\n    p.ok?\n  end\nend\n",
        "main.rb": "Shop.CALL\n",
        "test/a_spec.rb": "describe Shop do\n  it('a') { expect(Shop.gate(1)).to be true }\nend\n",
    },
    "Java": {
        "Shop.java": "class Shop { static boolean gate(int p) { return p > 0; } }\n",
        "Main.java": "class Main { public static void main(String[] a) { Shop.CALL; } }\n",
        "test/ATest.java": "class ATest { @Test void a() { assertTrue(Shop.gate(1)); } }\n",
    },
    "PHP": {
        "gates.php": "<?php function gate($p) { return $p > 0; }\n",
        "main.php": "<?php CALL;\n",
        "test/ATest.php": "<?php class ATest extends TestCase {\n"
        "function testA() { $this->assertTrue(gate(1)); } }\n",
    },
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language(tmp_path, language):
    def calling(name):
        files = LANGUAGES[language].items()
        return {path: text.replace("CALL", f"{name}(1)") for path, text in files}

    assert "used gate" in alarm(tmp_path, calling("gate"), calling("send"))


def test_a_case_that_reads_only_data_calls_no_unused_code(tmp_path):
    files = SHOP | {
        "lib/rows.js": "export class Rows { filter() { return 1; } }\n",
        "test/a.test.js": "import fs from 'fs';\n"
        "test('hasTitle', () => assert.ok(fs.readdirSync('.').filter(Boolean), 'check'));\n",
    }
    assert wiring_of("test/a.test.js", tree_of(tmp_path, files)).unused == []


DEAD = "export function dead(post) { return post.id; }\n"
DEAD_CASE = (
    "import { dead, hasTitle } from '../lib/gates.js';\nimport { send } from '../lib/send.js';\n"
)
SEND = {"lib/send.js": "export const send = (post) => fetch(post);\n", "go.js": "send(1);\n"}


@pytest.mark.parametrize(
    ("week", "case", "unused"),
    [
        (
            {"lib/limits.js": "export const LIMITS = { slug: 60 };\n"},
            "import { LIMITS } from '../lib/limits.js';\n"
            "test('a', () => expect(LIMITS.slug).toBe(60));",
            ["LIMITS"],
        ),
        (
            {"lib/limits.js": "exports.LIMITS = { slug: 60 };\n"},
            "const { LIMITS } = require('../lib/limits.js');\n"
            "test('a', () => expect(LIMITS.slug).toBe(60));",
            ["LIMITS"],
        ),
        (
            {"lib/gates.js": GATES + DEAD, **SEND},
            f"{DEAD_CASE}vi.mock('../lib/send.js');\n"
            "test('a', () => { dead(1); expect(send).toHaveBeenCalled(); });",
            ["dead"],
        ),
        (
            {"lib/gates.js": GATES + DEAD, "publish.js": "check(process.argv);\n"},
            f"{DEAD_CASE}test('a', () => expect(dead(hasTitle(1))).toBe(1));",
            ["dead"],
        ),
        (
            {"lib/gates.js": GATES.replace("post.title", "post.name") + DEAD},
            "import { dead, check } from '../lib/gates.js';\n"
            "test('a', () => expect(() => check(dead({}))).toThrow());",
            [],
        ),
        (
            {"app/api/pay/route.js": "export function POST(order) { return order.total; }\n"},
            "import { POST } from '../app/api/pay/route.js';\n"
            "test('a', () => expect(POST({ total: 1 })).toBe(1));",
            [],
        ),
        (
            {
                "lib/gates.js": GATES + DEAD,
                "lib/posts.js": "import fs from 'fs';\nexport const posts = fs.readdirSync('.');\n",
            },
            f"{DEAD_CASE}import {{ posts }} from '../lib/posts.js';\n"
            "test('a', () => expect(posts.filter(dead)).toEqual([]));",
            [],
        ),
    ],
    ids=["constant", "CommonJS", "mock", "set-up", "a deeper fix", "route", "a gate on data"],
)
def test_what_the_case_is_for_must_be_in_use(tmp_path, week, case, unused):
    before = tree_of(tmp_path / "old", SHOP)
    now = tree_of(tmp_path / "new", SHOP | week | {"test/a.test.js": case})
    assert wiring_of("test/a.test.js", now, before).unused == unused


def test_a_long_file_has_each_name_looked_up_once(tmp_path, monkeypatch):
    numbers, looked_up, look_up = range(40), [], wiring_module._within_reach

    def counted(meanings, *rest, **named):
        looked_up.extend(code.definition.name for code in meanings)
        return look_up(meanings, *rest, **named)

    monkeypatch.setattr(wiring_module, "_within_reach", counted)
    cases = "".join(f"def test_{n}(): assert has_title({n})\n" for n in numbers)
    test = f"from shop.gates import has_title\n{cases}"
    tree = tree_of(tmp_path, PYTHON_SHOP | {"test/test_a.py": test})
    assert all(wiring_of(f"test/test_a.py::test_{n}", tree).uses for n in numbers)
    assert looked_up == ["has_title"]
