"""`retro check` on the demo, alone and after its week has changed 300 test files."""

import json
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

from retrogate.documents.yaml_reader import read_document

from timing import RETRO, build_demo, compile_package, medians, report

FILES, CASES_IN_A_FILE = 300, 15
NOUNS = [
    "post",
    "price",
    "link",
    "cover",
    "title",
    "tag",
    "order",
    "refund",
    "offer",
    "reply",
    "series",
    "slug",
    "buyer",
    "sheet",
]
VERBS = ["load", "parse", "merge", "rank", "trim", "count", "render", "queue", "split", "match"]


def case(chance):
    noun, other = chance.sample(NOUNS, 2)
    verb, number = chance.choice(VERBS), chance.randrange(10**6)
    return f"""
test('{verb} keeps the {other} of {noun} {number}', () => {{
  const {noun} = {verb}{noun.title()}({{ id: {number}, {other}: '{other}-{number}' }});
  assert.equal({noun}.{other}, '{other}-{number}');
  assert.deepEqual(Object.keys({noun}), ['id', '{other}']);
}});
"""


def git(folder, *arguments, date=None):
    dates = {"GIT_COMMITTER_DATE": date} if date else {}
    command = ["git", "-c", "user.name=Shop", "-c", "user.email=shop@example.com", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | dates, check=True, capture_output=True, text=True
    )
    return done.stdout


def with_busy_week(demo, folder):
    """The demo's commits again, with 300 more test files that each gain a case in its week."""
    shutil.copytree(demo, folder)
    commits = [
        line.split() for line in git(folder, "log", "--reverse", "--format=%H %cI").splitlines()
    ]
    chance = random.Random(1)
    tests = {
        f"test/more/{number}.test.js": "".join(case(chance) for _ in range(CASES_IN_A_FILE))
        for number in range(FILES)
    }
    git(folder, "checkout", "--orphan", "busy")
    for commit, date in commits:
        git(folder, "read-tree", "--reset", "-u", commit)
        (folder / "test/more").mkdir(exist_ok=True)
        for path, text in tests.items():
            (folder / path).write_text(text + case(chance) * (commit == commits[-1][0]))
        git(folder, "add", "--all")
        git(folder, "commit", "--message", "Sample work", date=date)
    return list(tests)


def citing(draft, tests):
    """The draft, with each of its Try items resting on another of the tests."""
    week = read_document(draft.name, draft.read_bytes()).root.plain()
    tries = (item for medium in week["media"].values() for item in medium["tryNext"])
    for item, path in zip(tries, tests, strict=False):
        item["mechanization"] |= {"kind": "commit-gate", "reference": path}
        item["mechanized"] |= {"status": "new", "paths": []}
    return json.dumps(week)


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        demo, busy = build_demo(Path(scratch) / "demo"), Path(scratch) / "busy"
        tests = with_busy_week(demo, busy)
        (draft,) = (busy / ".retro/drafts").iterdir()
        draft.write_text(citing(draft, tests))
        said = subprocess.run(
            [RETRO, "check"], cwd=busy, capture_output=True, text=True, check=False
        )
        assert said.stdout.count("✓ new Try") == 4, said.stdout

        def empty_the_cache(name):
            if name == "cold":
                shutil.rmtree(busy / ".retro/local/cache")

        folders = {"demo": demo, "cold": busy, "warm": busy}
        commands = {name: ([RETRO, "check"], folder, 1) for name, folder in folders.items()}
        times = medians(commands, before=empty_the_cache)
        for name in ("warm", "cold"):
            report(
                f"check after {FILES} test files changed, {name} cache", times[name], times["demo"]
            )


if __name__ == "__main__":
    main()
