"""Measures the table in docs/speed.md. `make bench` runs it in a clean install."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from app import app
from audit import audit
from turn import turn
from year import year

from timing import RETRO, Command, InTurn, compare, retro

TEN_MEASURES = (
    "of: medium = 'bluesky', where: format = 'cta'",
    "of: medium = 'devto', where: format = 'tip'",
    "where: likes > 50",
    "value: sum(usd)",
    "where: medium = 'bluesky', value: sum(usd)",
    "value: median(likes)",
    "of: format = 'cta', value: avg(likes)",
    "value: max(usd)",
    "value: count(DISTINCT format)",
    "where: title LIKE '%7'",
)
WRITE_POSTS = """COPY (
SELECT strftime(TIMESTAMP '2024-01-01' + to_seconds(n * 90), '%Y-%m-%dT%H:%M:%SZ') AS postedAt,
  ['bluesky', 'devto', 'hashnode'][n % 3 + 1] AS medium, ['cta', 'tip'][n % 2 + 1] AS format,
  n % 97 AS likes, n % 1000 / 100 AS usd, 'Sample post ' || n AS title
FROM range(1000000) AS numbers(n)) TO 'posts.csv'"""
BARE_QUERY = """
SELECT date_trunc('week', postedAt::TIMESTAMPTZ)::DATE, count(*), count(*) FILTER (format = 'cta')
FROM 'posts.csv' WHERE medium = 'bluesky' GROUP BY 1"""
DUCKDB = [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1]).fetchall()"]


def check(demo, _, rounds):
    (draft,) = (demo / ".retro/drafts").glob("*.yaml")
    rival = [RETRO.with_name("check-jsonschema"), "--schemafile", ".retro/schemas/draft.json"]
    ours = Command([RETRO, "check"], demo, status=1)  # the demo's draft has faults to repair
    compare("check", ours, Command([*rival, draft], demo), 1.3, 3 * rounds)


def start(demo, scratch, rounds):
    """What an agent runs most often, and the help of every command."""
    shop = shutil.copytree(demo, scratch / "shop")
    (draft,) = (shop / ".retro/drafts").glob("*.yaml")
    restore = partial(draft.write_bytes, draft.read_bytes())
    checking = Command([RETRO, "check"], shop, status=1, prepare=restore)
    adding = [RETRO, "item", "add", "gumroad", "keep", "Short titles were opened more often"]
    compare("item add of a Keep", Command(adding, shop, prepare=restore), checking, 0.7, 3 * rounds)
    compare("status", Command([RETRO, "status"], shop, prepare=restore), checking, 0.8, 3 * rounds)
    helps = {name: Command([RETRO, *name.split(), "--help"], shop) for name in commands_in(shop)}
    slowest = max(helps, key=lambda name: min(helps[name].seconds() for _ in range(3)))
    version = Command([RETRO, "--version"], shop)
    compare(f"the slowest --help: {slowest}", helps[slowest], version, 2, 3 * rounds)


def commands_in(shop, group=""):
    """The group, and every command below it that its help lists."""
    yield group
    listing = retro(shop, *group.split(), "--help").decode().partition("\nOptions:")[2]
    for name in re.findall(r"(?m)^  ([a-z][a-z-]*)  ", listing):
        yield from commands_in(shop, f"{group} {name}".strip())


def hook(demo, _, rounds):
    def event(name, **fields):
        given = {"command": "git status --short && node scripts/digest.js"}
        call = {"cwd": str(demo), "hook_event_name": name, "tool_name": "Bash", "tool_input": given}
        return Command([RETRO, "hook", "agent"], demo, given=json.dumps(call | fields).encode())

    def forget_commands():
        for note in demo.glob(".retro/local/cache/agent-hook/passed-*"):
            note.unlink()

    python = Command([sys.executable, "-c", ""], demo)
    before = event("PreToolUse")._replace(prepare=forget_commands)
    compare("the hook, before", before, python, 2.5, 6 * rounds)
    for work, lines in (("the hook, before and after", 1), ("the same, 1 MB of output", 20_000)):
        after = event("PostToolUse", tool_response={"stdout": f"{'sample ' * 7}\n" * lines})
        compare(work, InTurn(before, after), python, 5, 6 * rounds)
    opening = event("SessionStart")
    compare("a conversation's start", opening, Command([RETRO, "check"], demo, 1), 1.5, rounds)


def prove(demo, scratch, rounds):
    shop = shutil.copytree(demo, scratch / "shop")
    proofs = json.loads(retro(shop, "prove", "--json"))
    assert any(proof["state"] == "bites" for proof in proofs), "no proof bites: is there a sandbox?"
    files = {proof["case"].partition("::")[0] for proof in proofs}
    once = "node --test " + " ".join(sorted(file for file in files if (shop / file).exists()))
    twice = Command(["sh", "-c", f"{once} && {once}"], shop)
    compare("prove", Command([RETRO, "prove"], shop), twice, 1.0, rounds)


def copy(demo, scratch, rounds):
    shop = shutil.copytree(demo, scratch / "shop")
    with (shop / ".gitignore").open("a") as ignored:
        print("\nnode_modules", file=ignored)
    for package in range(800):
        (folder := shop / f"node_modules/sample-{package}/lib").mkdir(parents=True)
        for number in range(50):
            (folder / f"{number}.js").write_text(f"exports.sample = {number};\n")
    (scratch / "bwrap").symlink_to(shutil.which("false"))
    in_overlay = Command([RETRO, "prove"], shop)
    in_copy = Command(["env", f"PATH={scratch}:{os.environ['PATH']}", *in_overlay.words], shop)
    for command, name in ((in_copy, "landlock"), (in_overlay, "overlay")):
        proofs = json.loads(subprocess.check_output([*command.words, "--json"], cwd=shop))
        assert {proof["sandbox"] for proof in proofs if proof["state"] == "bites"} == {name}
    compare("prove in a copy", in_copy, in_overlay, 1.5, rounds)


def measures(_, shop, rounds):
    retro(shop, "init", "--timezone", "UTC")
    subprocess.run([*DUCKDB, WRITE_POSTS], cwd=shop, check=True, capture_output=True)
    with (shop / ".retro/measures.yaml").open("w") as file:
        for number, terms in enumerate(TEN_MEASURES):
            print(f"m{number}: {{from: posts.csv, time: postedAt, {terms}}}", file=file)
    arguments = ["measure", "--week", "2025-W10", "--json"]
    assert retro(shop, *arguments).count(b'"state": "measured"') == len(TEN_MEASURES)
    cache = shop / ".retro/local/cache"
    ours = Command([RETRO, *arguments], shop, prepare=lambda: shutil.rmtree(cache, True))
    compare("ten measures", ours, Command([*DUCKDB, BARE_QUERY], shop), 2.5, rounds)


def main():
    benchmarks = {
        run.__name__: run
        for run in (check, start, app, year, hook, turn, prove, copy, audit, measures)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=benchmarks, nargs="+", default=list(benchmarks))
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        demo = Path(folder, "demo")
        retro(folder, "demo", demo, "--no-open")
        Command([RETRO, "check"], demo, status=1).seconds()  # fills the caches
        for name in given.only:
            (scratch := Path(folder, name)).mkdir()
            benchmarks[name](demo, scratch, given.rounds)


if __name__ == "__main__":
    main()
