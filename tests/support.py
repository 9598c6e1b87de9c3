"""A real project in a temporary folder, and a week that passes in it."""

import atexit
import contextlib
import io
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from string import ascii_lowercase

from retrogate.authority.operator import Operator
from retrogate.cli.main import retro
from retrogate.cli.output import run
from retrogate.documents.tree import Node
from retrogate.documents.yaml_writer import dump_yaml
from retrogate.host.ssh_keygen import make_key
from retrogate.ledgers.enrolled_key import KeyRing
from retrogate.ledgers.workspace import Workspace

WEEK = "2024-W31"  # 29 July to 4 August
PREVIOUS_WEEK = "2024-W30"
MONDAY_AFTER = datetime(2024, 8, 5, 10, tzinfo=UTC)
BEFORE, MIDWEEK, IN_GRACE = "2024-07-01T09:00:00Z", "2024-07-31T09:00:00Z", "2024-08-05T09:00:00Z"
MEDIA = ("gumroad", "bluesky", "devto", "hashnode")
REASON = "The Sunday figures settled after the record"
PASSPHRASE = "correct horse battery"
RETRO = [sys.executable, "-m", "retrogate"]
FORMAT_1_RELEASE = "b0c243d"
REPOSITORY = Path(__file__).parent.parent

SMALL_POLICY = """\
media: {bluesky: {label: Bluesky}}
floors: {keep: 1, problem: 1, newTry: 1}
"""


def kana(count, start=0):
    """Japanese text of an exact length that is no placeholder."""
    return "".join(chr(0x3042 + (start + index * 7) % 80) for index in range(count))


def a_try(name="links", kind="commit-gate", reference="test/links.test.js", status="new"):
    return {
        "text": f"Refuse a post that fails the {name} check",
        "operation": "The agent reads the gate's output before each publish",
        "mechanization": {
            "kind": kind,
            "reference": reference,
            "note": "Runs before every commit, so a bad post never reaches the queue",
        },
        "mechanized": {"status": status, "what": f"Added the {name} check"},
    }


def phrase(*seed):
    """Made-up words, the same for the same seed, that are no near copy of any other phrase."""
    chance = random.Random(repr(seed))
    return " ".join("".join(chance.choices(ascii_lowercase, k=5)) for _ in range(3))


def a_week(week=WEEK, media=MEDIA, keep=5, problem=5, tries=10):
    def items(word, name, count):
        return [{"text": f"{word} {n} is {phrase(word, name, week, n)}"} for n in range(count)]

    return {
        "week": week,
        "media": {
            name: {
                "summaryJa": kana(60, start=number + 9 * int(week[-1])),
                "keep": items("Habit", name, keep),
                "problem": items("Fault", name, problem),
                "tryNext": [a_try(phrase(name, week, n)) for n in range(tries)],
            }
            for number, name in enumerate(media)
        },
    }


def small_week(week=WEEK, **medium):
    """A week that passes `SMALL_POLICY`, with any of its one medium's fields replaced."""
    data = a_week(week, ["bluesky"], 1, 1, 1)
    data["media"]["bluesky"].update(medium)
    return data


def cites(reference, kind="commit-gate", name="a", **mechanized):
    item = a_try(name, kind, reference)
    item["mechanized"] |= mechanized
    return item


def judge(project, *tries, week=WEEK):
    """The findings about the mechanisms of these Try items."""
    result = project.check(small_week(week, tryNext=list(tries)))
    return [rule for rule in result.rules if rule.startswith(("novelty", "reference", "proof"))]


def evidence(project, *tries, week=WEEK):
    """Record them, and give what the row stores of each."""
    result = project.record(small_week(week, tryNext=list(tries)))
    assert result.status == 0, result.findings
    return [item["evidence"] for item in project.rows()[-1]["media"]["bluesky"]["tryNext"]]


def novelty(project, *tries, week=WEEK):
    return evidence(project, *tries, week=week)[0]["novelty"]


def built(project, week=WEEK):
    """The references that gained something in the week."""
    listed = project.retro("refs", "--week", week, "--json").json
    return [entry["reference"] for entry in listed if entry["built"]]


def accepted(project, reference, kind="commit-gate", week=WEEK, **mechanized):
    """How many Try items the reference can back, up to eight."""
    tries = [cites(reference, kind, name, **mechanized) for name in "abcdefgh"]
    return project.check(small_week(week, tryNext=tries)).json["counters"]["bluesky"]["newTry"][
        "have"
    ]


def as_yaml(data):
    return dump_yaml(Node.of(data))


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def findings(self):
        """Without those that follow from most tests' set-up.

        Most projects are in no repository and run no tests, and most weeks fall short once a Try
        is refused.
        """
        follows = re.compile(r"no git repository|no testCommand|would run|; \d+ (is|are) refused$")
        return [entry for entry in self.json["findings"] if not follows.search(entry["message"])]

    @property
    def rules(self):
        return [finding["rule"] for finding in self.findings]

    def only(self, rule):
        """The one finding there is, which must be of this rule."""
        assert self.rules == [rule]
        return self.findings[0]


@cache
def shared_key():
    """One quick key for all tests of a process."""
    folder = tempfile.mkdtemp(prefix="retro-test-key-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return make_key(Path(folder, "key"), PASSPHRASE, rounds=1)


def know_key(project):
    """As if the operator had used the tests' key on this account before."""
    key = shared_key()
    KeyRing.read().remember(project.root.parent, key.public.fingerprint, key.file)


class Project:
    def __init__(self, root):
        self.root, self.workspace = root, Workspace(root)
        self.operator = Operator(self.workspace, "cli")
        self.operator.key = shared_key()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def policy(self, text):
        self.write(".retro/policy.yaml", text)

    def draft_path(self, week=WEEK):
        return self.root / f".retro/drafts/{week}.yaml"

    def draft(self, content, week=None):
        if isinstance(content, dict):
            content, week = as_yaml(content), week or content["week"]
        return self.write(self.draft_path(week or WEEK), content)

    def retro(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            status = run(retro, list(map(str, arguments)))
        return Result(status, out.getvalue(), err.getvalue())

    def process(self, *arguments, before=(), **options):
        command = [*before, *RETRO, *arguments]
        done = subprocess.run(command, cwd=self.root, capture_output=True, check=False, **options)
        return Result(done.returncode, done.stdout.decode(), done.stderr.decode())

    def check(self, content):
        return self.retro("check", self.draft(content), "--json")

    def record(self, content, *options):
        return self.retro("record", self.draft(content), "--json", *options)

    def ledger(self, name="weeks"):
        return self.root / f".retro/ledgers/{name}.jsonl"

    def rows(self, name="weeks"):
        data = self.ledger(name).read_bytes() if self.ledger(name).exists() else b""
        return [json.loads(line) for line in data.split(b"\n") if line]

    def append_line(self, line, name="weeks"):
        with self.ledger(name).open("ab") as file:
            file.write(line if isinstance(line, bytes) else json.dumps(line).encode() + b"\n")

    def files(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def git(self, *arguments, **options):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        command = ["git", *identity, "-c", "maintenance.auto=false", *arguments]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True, **options
        ).stdout

    def commit(self, when, files=()):
        """Write the files, then commit everything at the given time."""
        for name, content in dict(files).items():
            self.write(name, content)
        self.git("add", "-A")
        dates = {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
        self.git("commit", "--allow-empty", "-m", when, env=os.environ | dates)
        return self.git("rev-parse", "HEAD").strip()

    def scripts(self, **scripts):
        self.write("package.json", json.dumps({"scripts": scripts}))
