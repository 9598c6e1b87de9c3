"""Builds a sample project with a year of weeks: `python benchmarks/sample_year.py FOLDER`.

Each week commits 40 new gates with their test cases, and Retrogate's own code proves and records
it. Three media get new files every week. The fourth keeps all its cases in one file, in which an
old case is edited now and then. The last week is left as a draft that can be recorded.
The words are drawn at random, with a fixed seed.
"""

import json
import random
import sys
from datetime import timedelta
from pathlib import Path

from retrogate.documents.yaml_reader import read_document
from retrogate.host import clock
from retrogate.host.git import Git
from retrogate.ledgers.decisions import WorkspaceCreated
from retrogate.ledgers.journal import mark_watching
from retrogate.ledgers.ledger import DECISIONS, RUNS
from retrogate.ledgers.new_workspace import create_files
from retrogate.ledgers.protocol_file import load_protocol
from retrogate.ledgers.run_log import RunEnd, RunStart
from retrogate.ledgers.workspace import Workspace
from retrogate.ledgers.writer import Writer
from retrogate.models.activity import JournalEntry
from retrogate.models.week import Week
from retrogate.protocol.admission import RunRequest, judge, record_start
from retrogate.protocol.watching import write_entry
from retrogate.week.parse import parse_draft
from retrogate.week.prove import ProofOptions, prove
from retrogate.week.record import prove_and_record, record

MEDIA = ("gumroad", "bluesky", "devto", "hashnode")
IN_ONE_FILE = MEDIA[-1]
TRIES_IN_A_MEDIUM, TEST_RUNS_A_DAY, RUNS_A_WEEK = 10, 20, 10
NOUNS = """title cover price refund preview caption thread series draft footer banner coupon bundle
licence invoice heading snippet diagram outline teaser slug summary receipt chapter sample review
mention reply quote poll digest archive badge index glossary recipe checklist template"""
QUALITIES = """short late broken stale blank doubled hidden early crowded faint vague costly missing
foreign pinned queued signed dated linked plain nested quoted weekly public unpaid"""
VERBS = """check count shorten compare rewrite sort measure publish delay label trim merge read
schedule export answer translate rename collect verify"""
KANA = [chr(code) for code in range(ord("あ"), ord("ん"))]
# A gate's body, then a value that it accepts and one that it refuses.
RULES = (
    ("return value.length <= {n};", "'x'.repeat({n})", "'x'.repeat({n} + 1)"),
    ("return value.split(' ').length > {n};", "'a '.repeat({n})", "'{word}'"),
    ("return value.startsWith('{word}-{n}');", "'{word}-{n}.md'", "'{n}-{word}.md'"),
    ("return new Set(value).size === value.length;", "['{word}', {n}]", "[{n}, {n}]"),
    ("return value.every((cents) => cents >= {n});", "[{n}, {n} * 2]", "[{n}, 0]"),
    ("return !value.includes('{word}{n}');", "'a {word}'", "'a {word}{n}'"),
    ("return value.tags.length < {n};", "{{ tags: ['{word}'] }}", "{{ tags: Array({n}) }}"),
)
GATE = """
exports.{name} = function (post) {{
  const value = post.{field};
  if (value === undefined) return false;
  {body}
}};
"""
IMPORTS = """const {{ test }} = require('node:test');
const assert = require('node:assert');
const gates = require('../lib/{module}');
"""
CASE = """
test('{title}', () => {{
  const good = {{ medium: '{medium}', {field}: {accepted} }};
  const bad = {{ ...good, {field}: {refused} }};
  assert.equal(gates.{name}(good), true);
  assert.equal(gates.{name}(bad), false);
}});
"""


class SampleYear:
    def __init__(self, root):
        self.root, self.workspace, self.random = root, Workspace(root), random.Random(0)
        self.gates = 0
        self.last_tries = {medium: [] for medium in MEDIA}

    def build(self, weeks):
        last = Week.containing(clock.now().date()) - 1
        self.open_shop(last - weeks, weeks)
        for back in range(weeks, -1, -1):
            week = last - back
            draft, tests = self.work(week)
            self.watch(week)
            self.commit(f"Add the gates of {week}", moment_in(week, days=4))
            self.workspace.draft(week).parent.mkdir(exist_ok=True)
            self.workspace.draft(week).write_text(draft)
            if back:
                self.record(week, draft, tests, runs_old_cases=back == 1)

    def open_shop(self, first, weeks):
        self.root.mkdir(parents=True)
        create_files(self.workspace, ["test"], ["node", "--test", "{path}"])
        policy = {"timezone": "UTC", "media": {medium: {} for medium in MEDIA}}
        policy |= {"testRoots": ["test"], "testCommand": ["node", "--test", "{path}"]}
        self.workspace.policy.write_text(json.dumps(policy))
        self.append("package.json", json.dumps({"scripts": {"test": "node --test"}}))
        self.append(
            ".retro/measures.yaml", "revenue: {from: sales.csv, time: day, value: sum(usd)}"
        )
        days = (first.monday + timedelta(days=day) for day in range(7 * weeks + 8))
        sales = "".join(f"{day},{self.random.randrange(40)}\n" for day in days)
        self.append("sales.csv", f"day,usd\n{sales}")
        with self.workspace.locked():
            founder = Writer(self.workspace, "cli", moment_in(first - 1))
            founder.append(DECISIONS, WorkspaceCreated())
        Git(self.root).run("init", "--quiet", "--initial-branch=main", "--template=")
        self.commit("Open the shop", moment_in(first - 1))

    def work(self, week):
        """Writes the week's code, and returns its draft and the cases that the draft cites."""
        media, tests = {}, []
        for medium in MEDIA:
            module = medium if medium == IN_ONE_FILE else f"{medium}-{week}".lower()
            cases = [self.add_gate(medium, module) for _ in range(TRIES_IN_A_MEDIUM)]
            tries = list(map(self.try_citing, cases))
            media[medium] = {
                "summaryJa": "".join(self.random.choices(KANA, k=70)),
                "keep": [self.sentence() for _ in range(5)],
                "problem": [self.sentence() for _ in range(5)],
                "tryNext": tries,
                "priorTryReview": [
                    {"try": item["text"], "verdict": "kept"} for item in self.last_tries[medium]
                ],
            }
            self.last_tries[medium] = tries
            tests += cases
        if week.monday.day <= 7:
            self.edit_an_old_case()
        return json.dumps({"week": str(week), "media": media}, ensure_ascii=False, indent=1), tests

    def add_gate(self, medium, module):
        """Writes a function, a call of it and its test case. Returns the case's reference."""
        self.gates += 1
        quality, noun, word = (self.pick(words) for words in (QUALITIES, NOUNS, NOUNS))
        body, accepted, refused = (
            text.format(n=self.gates + 1, word=word) for text in self.random.choice(RULES)
        )
        name, field = f"{noun}Gate{self.gates}", f"{quality}{noun.title()}"
        title = f"rule {self.gates} refuses a {quality} {noun}"
        test_file = f"test/{module}.test.js"
        if not (self.root / test_file).exists():
            self.append(test_file, IMPORTS.format(module=module))
        parts = {"name": name, "field": field, "accepted": accepted, "refused": refused}
        self.append(test_file, CASE.format(title=title, medium=medium, **parts))
        self.append(f"lib/{module}.js", GATE.format(body=body, **parts))
        call = f"if (!require('../lib/{module}').{name}(post)) process.exit(1);\n"
        if not (self.root / (script := f"scripts/publish-{medium}.js")).exists():
            self.append(script, "const post = JSON.parse(process.argv[2]);\n")
        self.append(script, call)
        return f"{test_file}::{title}"

    def edit_an_old_case(self):
        file = self.root / f"test/{IN_ONE_FILE}.test.js"
        old, new = f"medium: '{IN_ONE_FILE}', ", f"medium: '{IN_ONE_FILE}.com', "
        *earlier, _ = file.read_text().split(old)
        if len(earlier) > TRIES_IN_A_MEDIUM:
            file.write_text(file.read_text().replace(old, new, 1))

    def try_citing(self, case):
        return {
            "text": self.sentence(),
            "operation": self.sentence(),
            "mechanization": {"kind": "commit-gate", "reference": case, "note": self.sentence()},
            "mechanized": {"status": "new", "what": self.sentence()},
        }

    def pick(self, words):
        return self.random.choice(words.split())

    def sentence(self):
        words = (VERBS, QUALITIES, NOUNS)
        first, second = ("{} each {} {}".format(*map(self.pick, words)) for _ in range(2))
        return f"{first.capitalize()}, and then {second}"

    def watch(self, week):
        """Writes what the agent's hook and `retro run` would have seen in the week."""
        files = sorted(f"test/{file.name}" for file in self.root.glob("test/*"))
        for day in range(5):
            mark_watching(str(self.root), moment_in(week, day).timestamp())
            for minute in range(TEST_RUNS_A_DAY):
                at = moment_in(week, day) + timedelta(minutes=minute)
                write_entry(self.workspace, JournalEntry(at=at, by="hook", ran=files))
        protocol = load_protocol(self.workspace)
        for hour in range(RUNS_A_WEEK):
            writer = Writer(self.workspace, "cli", moment_in(week) + timedelta(hours=hour))
            request = RunRequest(["node", "--test"], {}, None, self.root)
            admission = judge(writer, protocol, request, is_starting=True)
            start = record_start(writer, protocol, admission, RunStart)
            writer.append(RUNS, RunEnd(run=start.id, ended_at=start.timestamp, exit_code=0))

    def record(self, week, draft, tests, runs_old_cases):
        writer = Writer(self.workspace, "cli", moment_in(week + 1))
        parsed = parse_draft(read_document(str(week), draft.encode()), writer.facts(), week)
        if runs_old_cases:
            result = prove_and_record(writer, parsed, ProofOptions())
        else:
            prove(writer, writer.facts(), week, tests, ProofOptions())
            result = record(writer, parsed)
        assert result.row, result.report.errors[:3]
        self.commit(f"Record {week}", moment_in(week + 1))

    def append(self, path, text):
        (self.root / path).parent.mkdir(exist_ok=True)
        with (self.root / path).open("a") as file:
            file.write(text)

    def commit(self, subject, moment):
        variables = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        identity = {"NAME": "Sample shop", "EMAIL": "shop@example.com", "DATE": moment.isoformat()}
        for role in ("AUTHOR", "COMMITTER"):
            variables |= {f"GIT_{role}_{key}": value for key, value in identity.items()}
        Git(self.root, variables).run("add", "--all")
        Git(self.root, variables).run("commit", "--quiet", "--message", subject)


def moment_in(week, days=0):
    return week.start(clock.now().tzinfo) + timedelta(days=days, hours=9)


if __name__ == "__main__":
    SampleYear(Path(sys.argv[1]).resolve()).build(int(sys.argv[2]) if len(sys.argv) > 2 else 52)
