"""The audit of 2,000 cases in force, against the project's own runner on the same files."""

import json
import sys
from typing import NamedTuple

from retrogate.mechanisms.existence import TESTS
from retrogate.mechanisms.proofs.wiring import wiring_of
from retrogate.mechanisms.reading.project_tree import ProjectTree
from retrogate.models.week import Week

from timing import RETRO, Command, compare, retro

FILES, CASES_IN_A_FILE, TRIES_A_WEEK = 200, 10, 40


class Language(NamedTuple):
    """Sample content: `{f}` is a file's number, and `{n}` a gate's."""

    command: list[str]
    suffix: str
    gate: str
    imports: str
    case: str
    call: str


RUNNERS = {
    "node --test": Language(
        ["node", "--test"],
        "js",
        "exports.gate{n} = (post) => post.length < {n};\n",
        "const {{ test }} = require('node:test');\nconst assert = require('node:assert');\n"
        "const gates = require('../gates{f}');\n",
        "test('gate {n} refuses', () => assert.equal(gates.gate{n}('x'.repeat({n})), false));\n",
        "require('./gates{f}').gate{n}(post);\n",
    ),
    "pytest": Language(
        [sys.executable, "-m", "pytest", "-q"],
        "py",
        "def gate{n}(post):\n    return len(post) < {n}\n",
        "import gates{f}\n",
        "def test_gate{n}():\n    assert not gates{f}.gate{n}('x' * {n})\n",
        "gates{f}.gate{n}(post)\n",
    ),
}


def write_shop(shop, language):
    (shop / "test").mkdir(parents=True)
    calls = ""
    for f in range(FILES):
        numbers = range(f * CASES_IN_A_FILE, (f + 1) * CASES_IN_A_FILE)
        gates, cases, more_calls = (
            "".join(text.format(f=f, n=n) for n in numbers)
            for text in (language.gate, language.case, language.call)
        )
        calls += more_calls
        (shop / f"gates{f}.{language.suffix}").write_text(gates)
        (shop / f"test/test_{f}.{language.suffix}").write_text(language.imports.format(f=f) + cases)
    (shop / f"publish.{language.suffix}").write_text(calls)
    (shop / "Makefile").write_text(f"test:\n\t{' '.join(language.command)}\n")
    retro(shop, "init", "--timezone", "UTC")
    policy = {"media": {"blog": {}}, "testRoots": ["test"], "testCommand": language.command}
    (shop / ".retro/policy.yaml").write_text(json.dumps(policy))


def write_rows(shop):
    """As fifty weeks would have stored them. Recording those would take most of an hour."""
    tree, tries = ProjectTree.on_disk(shop, ["test"]), []
    for file in TESTS.references(tree):
        for case in TESTS.resolve(file, tree).parts:
            name = case.reference
            evidence = {"mechanism": name, "test": name, "hashes": case.hashes, "marks": case.marks}
            evidence["wiring"] = wiring_of(name, tree).to_json()
            cited = {"kind": "commit-gate", "reference": name}
            tries.append({"text": name, "mechanization": cited, "evidence": evidence})
    with (shop / ".retro/ledgers/weeks.jsonl").open("w") as ledger:
        for back, first in enumerate(range(0, len(tries), TRIES_A_WEEK)):
            media = {"blog": {"tryNext": tries[first : first + TRIES_A_WEEK]}}
            row = {"v": 4, "week": str(Week.parse("2025-W01") - back), "media": media}
            print(json.dumps(row), file=ledger)


def audit(_, scratch, rounds):
    for name, language in RUNNERS.items():
        shop = scratch / language.suffix
        write_shop(shop, language)
        write_rows(shop)
        entries = json.loads(retro(shop, "audit", "--json"))
        assert sum(entry["ran"] for entry in entries) == FILES * CASES_IN_A_FILE
        files = sorted(shop.glob(f"test/*.{language.suffix}"))
        ours, theirs = Command([RETRO, "audit"], shop), Command([*language.command, *files], shop)
        compare(f"audit, {name}", ours, theirs, 1.5, rounds)
