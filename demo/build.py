"""Building the sample shop: four weeks of work, three of them recorded, the last one drafted."""

import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from string import Template
from typing import Any

from ..authority.adoption import propose_adoption
from ..authority.operator import Operator
from ..authority.reviewing import answer_decision
from ..documents.yaml_reader import read_document
from ..host import clock, ssh_keygen
from ..host.files import replace_file, stamp_of
from ..host.git import Git
from ..host.ssh_keygen import PrivateKey
from ..ledgers.decisions import WorkspaceCreated
from ..ledgers.enrolled_key import SAMPLE_PASSPHRASE, sample_key_file
from ..ledgers.gather_facts import gather_facts
from ..ledgers.journal import mark_watching
from ..ledgers.ledger import DECISIONS, RUNS
from ..ledgers.new_workspace import create_files
from ..ledgers.policy_file import load_policy, policy_text
from ..ledgers.protocol_file import load_protocol
from ..ledgers.run_log import RunEnd, RunRefused, RunStart
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer, update_leverage_baseline
from ..leverage.agent_moves import describe_automation
from ..leverage.gate import find_automation, leverage_gate, status_row
from ..leverage.routine_files import fingerprint_of
from ..measures.measuring import declare_quota
from ..mechanisms.audit.audit import Audit
from ..mechanisms.audit.case_runs import RunOptions
from ..mechanisms.audit.sightings import note_words
from ..models.draft import Draft
from ..models.errors import RetroError
from ..models.policy import Floors
from ..models.week import Week
from ..protocol.admission import RunRequest, judge, record_start
from ..week.answers import owner_decisions
from ..week.due_draft import due_week
from ..week.instructions import say_done
from ..week.look_up import look_up_and_check
from ..week.parse import ParsedDraft, parse_draft
from ..week.prove import ProofOptions, due_for_proof, prove
from ..week.record import record, with_reason

_COPIES = "data/crossposts.json"

SAMPLE = Path(__file__).parent / "sample"
_MARKER = "sample-shop"
_DAYS = {"Mon": 0, "Tue": 1, "Wed": 2, "Thu": 3, "Fri": 4, "Sat": 5, "Sun": 6}
_CARRIED_OUT = {
    "Leave the newsletter off until there are 25 subscribers": "Prepared no issue this week",
    "State on every article that an AI agent wrote it": "Each article now ends with the sentence",
}


# The sample shop's automations. None gets a unit: the demo installs nothing.


_AUTOMATIONS = {
    "payout-note": ("Tell the operator what is left after fees", "payout", "weekly mon 08:00", 10),
    "idea-ranking": ("Rank product ideas by how often buyers ask", "ideas", "weekly fri 09:00", 5),
    "unanswered-questions": (
        "List the questions that still wait for a reply",
        "replies",
        "daily 08:30",
        5,
    ),
    "funnel-report": ("Follow each medium from views to orders", "funnel", "weekly sun 18:00", 15),
}


def _add_routines(workspace: Workspace, now: datetime, key: PrivateKey | None) -> None:
    def ago(days: int) -> Writer:
        return Writer(workspace, "cli", now - timedelta(days=days))

    def build(name: str, days: int) -> None:
        purpose, script, schedule, minutes = _AUTOMATIONS[name]
        terms = {
            "purpose": purpose,
            "command": ["node", f"scripts/{script}.js"],
            "schedule": schedule,
        }
        terms |= {"minutes": minutes, "outputs": ["report"], "evaluator": "operator"}
        describe_automation(ago(days), name, "building", terms)

    def on_trial(name: str, days: int) -> None:
        with leverage_gate(ago(days), "installer") as gate:
            terms = find_automation(gate.facts, name).terms
            update_leverage_baseline(gate.writer, gate.facts)
            fingerprint = fingerprint_of(workspace.root, terms.command)
            gate.write(status_row(name, "trial", terms).with_changes(fingerprint=fingerprint))

    build("payout-note", 17)
    if key:
        operator = Operator(workspace, "tui", now - timedelta(days=16))
        operator.key = key
        adoption = propose_adoption(operator, "payout-note")
        adoption.carry_out("Showed that the sale left USD 1.30 an order")
    build("idea-ranking", 15)
    on_trial("idea-ranking", 15)
    build("funnel-report", 2)
    with leverage_gate(ago(1), "routine") as gate:
        gate.retire(find_automation(gate.facts, "idea-ranking"), "no value in 14 days")
    build("unanswered-questions", 1)
    on_trial("unanswered-questions", 1)
    idea = {
        "purpose": "Post each new article's link on Bluesky",
        "outputs": ["publish"],
        "minutes": 20,
    }
    describe_automation(ago(0), "announce-articles", "idea", idea)


# The sample shop's protocol, and a few sample runs under it.


# Days before the Friday, the command, an override, and its exit status; none if it was lost.
_RUNS = (
    (4, "node scripts/digest.js", None, 0),
    (3, "node scripts/crosspost.js jq-select --delay-days 2", None, 0),
    (2, "node scripts/crosspost.js jq-group-by --delay-days 0", None, None),
    (
        2,
        "node scripts/crosspost.js jq-group-by --delay-days 0",
        "The bundle's launch code ends before the two days do",
        0,
    ),
    (1, "node --test", None, 1),
    (1, "node scripts/funnel.js", None, None),
    (0, "node --test", None, 0),
)


def _add_runs(workspace: Workspace, friday: datetime) -> None:
    protocol = load_protocol(workspace)
    for number, (days, line, override, status) in enumerate(_RUNS):
        began = friday - timedelta(days=days, minutes=60 - 7 * number)
        writer = Writer(workspace, "cli", began)
        request = RunRequest(shlex.split(line), {}, override, workspace.root)
        admission = judge(writer, protocol, request, is_starting=True)
        row_type = RunStart if admission.is_admitted else RunRefused
        start = record_start(writer, protocol, admission, row_type)
        if status is not None:
            ended = began + timedelta(seconds=2)
            end = RunEnd(run=start.id, ended_at=ended.isoformat(), exit_code=status)
            if override:
                end = end.with_changes(results={_COPIES: stamp_of(workspace.root / _COPIES)})
            Writer(workspace, "cli", ended).append(RUNS, end.with_changes(duration_seconds=2.0))


def build_demo(folder: Path, may_run_tests: bool = True) -> Week:
    """Build the shop, unless it is already there, and return the week that is due."""
    workspace = Workspace(folder)
    if not (workspace.local / _MARKER).exists():
        if folder.exists() and any(folder.iterdir()):
            raise RetroError(f"{folder} is not empty. Name a new or empty folder.")
        _Shop(workspace, may_run_tests and _has_node()).build()
    return due_week(workspace, gather_facts(workspace))


def _has_node() -> bool:
    """Whether the shop's tests can run here. They need Node 20."""
    if not shutil.which("node"):
        return False
    said = subprocess.run(["node", "--version"], capture_output=True, text=True, check=False)
    major = re.match(r"v(\d+)", said.stdout)
    return major is not None and int(major[1]) >= 20


class _Shop:
    def __init__(self, workspace: Workspace, runs_tests: bool) -> None:
        self._workspace, self._runs_tests = workspace, runs_tests

    def build(self) -> None:
        workspace = self._workspace
        create_files(workspace, ["test"], ["node", "--test", "{path}"])
        with workspace.locked():
            founder = Writer(workspace, "cli", clock.now() - timedelta(weeks=6))
            founder.append(DECISIONS, WorkspaceCreated())
        self._git(clock.now(), "init", "--quiet", "--initial-branch=main", "--template=")
        samples = sorted(SAMPLE.glob("week-*"))
        first = load_policy(workspace).week_at(clock.now()) - len(samples)
        self._copy(SAMPLE / "start", first)
        replace_file(workspace.folder / "measures.yaml", (SAMPLE / "measures.yaml").read_bytes())
        self._commit("Open the shop", self._moment_in(first, days=-3))
        for number, sample in enumerate(samples):
            self._copy(sample / "files", first)
            self._live_week(sample, first + number, weeks_left=len(samples) - number - 1)
        last = first + (len(samples) - 1)
        friday, key = self._moment_in(last, days=4), None
        if ssh_keygen.is_installed():
            key = ssh_keygen.make_key(sample_key_file(workspace), SAMPLE_PASSPHRASE, rounds=1)
        _add_routines(workspace, friday, key)
        if key:
            self._approve_decisions(last, key)
        replace_file(workspace.folder / "protocol.yaml", (SAMPLE / "protocol.yaml").read_bytes())
        _add_runs(workspace, friday)
        self._commit("Keep ledgers of automations and runs", friday + timedelta(hours=1))
        mark_watching(str(workspace.root), self._moment_in(last + 1, days=0, hours=0).timestamp())
        if self._runs_tests:  # only a run shows the gate that was edited to pass
            audit = Audit(workspace.root, gather_facts(workspace))
            audit.run(RunOptions())
            audit.remember(workspace)
        replace_file(workspace.local / _MARKER, b"")

    def _approve_decisions(self, last: Week, key: PrivateKey) -> None:
        """Approve and carry out the recorded weeks' decisions. The visitor gets the last week's."""
        for decision in reversed(owner_decisions(gather_facts(self._workspace), last, Draft())):
            operator = Operator(self._workspace, "tui", self._moment_in(decision.week + 1, days=1))
            operator.key = key
            approval = answer_decision(operator, decision, is_approved=True)
            agent = Writer(self._workspace, "cli", self._moment_in(decision.week + 1, days=4))
            say_done(agent, approval.id, _CARRIED_OUT[decision.text])

    def _note_commands(self, week: Week, commands: list[dict[str, str]]) -> None:
        """Note what the agent's hook would have seen of the week's work."""
        root = self._workspace.root
        for day in range(7):
            mark_watching(str(root), self._moment_in(week, day).timestamp())
        for number, seen in enumerate(commands):
            moment = self._moment_in(week, _DAYS[seen["day"]], hours=10) + timedelta(minutes=number)
            status, output = (1, f"✖ {seen['fails']}") if "fails" in seen else (0, "")
            words = ["sh", "-c", seen["command"]]
            note_words(Writer(self._workspace, "cli", moment), "hook", words, root, status, output)

    def _prove(self, writer: Writer, parsed: ParsedDraft, week: Week) -> None:
        facts = writer.facts()
        if validation := look_up_and_check(self._workspace, facts, parsed).validation:
            prove(writer, facts, week, due_for_proof(validation), ProofOptions())

    def _live_week(self, sample: Path, week: Week, weeks_left: int) -> None:
        plan = json.loads(_fill_template(sample / "week.json", week))
        self._set_floors(plan["floors"])
        for quota in plan["quotas"]:
            terms = Week.parse(quota["week"]), quota["name"], quota["target"], quota["medium"]
            writer = Writer(self._workspace, "cli", self._moment_in(week, days=4))
            declare_quota(writer, *terms, quota.get("measure", ""))
        self._note_commands(week, plan["commands"])
        self._commit(plan["commit"], self._moment_in(week, days=4))
        draft = _fill_template(sample / "draft.yaml", week)
        if not weeks_left:
            replace_file(self._workspace.draft(week), draft.encode())
            return
        # The operator went through the older weeks; the latest one still waits for a sign-off.
        author, via = (Operator, "tui") if weeks_left > 1 else (Writer, "cli")
        for day, (text, reason) in enumerate(_draft_versions(sample, draft)):
            writer = author(self._workspace, via, self._moment_in(week + 1, days=day))
            document = with_reason(read_document(sample.name, text.encode()), reason)
            parsed = parse_draft(document, writer.facts(), week)
            if self._runs_tests and reason is None:
                self._prove(writer, parsed, week)
            outcome = record(writer, parsed)
            if outcome.row is None:
                first = outcome.report.errors[0]
                raise RetroError(f"the sample content is refused: {first.place}: {first.message}")
            self._commit(f"Record {week}", self._moment_in(week + 1, days=day))

    def _set_floors(self, floors: dict[str, Any]) -> None:
        """The shop raised its floors week by week."""
        raised = Floors.model_validate({name: {"min": least} for name, least in floors.items()})
        policy = load_policy(self._workspace).with_changes(floors=raised)
        replace_file(self._workspace.policy, policy_text(policy).encode())

    def _copy(self, source: Path, first: Week) -> None:
        # Contents only: an installed package's files may be read-only.
        for file in source.rglob("*"):
            if file.is_file():
                target = self._workspace.root / file.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
                if target.suffix == ".csv":
                    target.write_text(_add_dates(target.read_text("utf-8"), first), "utf-8")

    def _moment_in(self, week: Week, days: int, hours: int = 9) -> datetime:
        return week.start(load_policy(self._workspace).zone) + timedelta(days=days, hours=hours)

    def _commit(self, subject: str, moment: datetime) -> None:
        self._git(moment, "add", "--all")
        self._git(moment, "commit", "--quiet", "--message", subject)

    def _git(self, moment: datetime, *arguments: str) -> None:
        # The user's own configuration could sign these commits or run hooks on them.
        variables = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        identity = {"NAME": "Sample shop", "EMAIL": "shop@example.com", "DATE": moment.isoformat()}
        for role in ("AUTHOR", "COMMITTER"):
            variables |= {f"GIT_{role}_{key}": value for key, value in identity.items()}
        Git(self._workspace.root, variables).run("-c", "core.excludesFile=/dev/null", *arguments)


def _fill_template(template: Path, week: Week) -> str:
    return Template(template.read_text("utf-8")).substitute(week=week, next=week + 1)


def _add_dates(table: str, first: Week) -> str:
    """The sample's tables count the shop's weeks from 1. This adds each row's date."""
    header, *rows = table.splitlines()
    if not header.startswith("week,"):
        return table
    dated = [f"date,{header}"]
    for row in rows:
        number, day, *_ = row.split(",")
        monday = (first + (int(number) - 1)).monday
        dated.append(f"{monday + timedelta(days=_DAYS.get(day, 0))},{row}")
    return "\n".join(dated) + "\n"


def _draft_versions(sample: Path, draft: str) -> Iterator[tuple[str, str | None]]:
    yield draft, None
    if (path := sample / "rewrite.json").exists():
        rewrite = json.loads(path.read_bytes())
        for old, new in rewrite["replace"]:
            draft = draft.replace(old, new)
        yield draft, rewrite["reason"]
