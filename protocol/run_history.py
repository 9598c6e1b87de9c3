"""Runs: those under way in this checkout, those on record, and the protocol's gaps."""

import fcntl
import json
import os
import re
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from ..host.files import read_if_present, replace_file
from ..ledgers.ledger import RUNS
from ..ledgers.protocol_file import load_protocol
from ..ledgers.run_log import Run, RunStart, runs_in
from ..ledgers.workspace import Workspace, read_local
from ..models.base import encoded
from ..models.policy import Policy
from ..models.protocol import Protocol, ProtocolRule
from ..models.text import counted
from ..models.week import Week
from .result_rules import files_of
from .watching import journal_run_rows

GAPS = {
    "changed": "Rules changed since earlier runs",
    "removed": "Rules removed since earlier runs",
    "overridden": "Rules overridden most",
    "lost": "Lost runs",
    "unenforced": "Prose that nothing enforces",
    "chosen": "Bounds that were chosen, not measured",
    "unmatched": "Rules that never matched",
}
_MOST_WRITERS = 200  # of one file
# In a schema's JSON. A keyword is followed by a number, and a field of the same name is not.
_BOUND = re.compile(r'"(minimum|maximum|exclusiveMinimum|exclusiveMaximum|m(in|ax)Length)": -?\d')
_SCRIPTS_LOCK = 219  # the descriptor under which hook.bash keeps it open


class ProtocolGap(NamedTuple):
    kind: str
    subject: str  # a rule's id, or a run's
    detail: str
    until: float | None = None  # when the first run after a rule's change began

    def is_news(self, since: datetime) -> bool:
        return self.until is None or self.until >= since.timestamp()

    def to_json(self) -> dict[str, str]:
        subject_key = "run" if self.kind == "lost" else "rule"
        return {"kind": self.kind, subject_key: self.subject, "detail": self.detail}


class RunHistory:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Asked before and after, so that a run which starts or ends meanwhile is not called lost.
        alive = _alive_runs(workspace)
        contents = RUNS.read(workspace)
        alive |= _alive_runs(workspace)
        rows = [*contents.rows, *journal_run_rows(workspace)]
        self._runs = runs_in(rows, alive, whole_commands(workspace))
        self.notices = contents.notices

    def all(self) -> list[Run]:
        return self._runs

    def in_week(self, week: Week, policy: Policy) -> list[Run]:
        start, end = week.start(policy.zone).timestamp(), week.end(policy.zone).timestamp()
        return [run for run in self._runs if start <= run.start.seconds < end]

    def writers_of(self, paths: Collection[str]) -> dict[str, list[Run]]:
        """The latest runs that wrote each of these files, in the order in which they ended."""
        writers: dict[str, list[Run]] = {}
        for run in sorted(self._runs, key=lambda run: run.ended):
            for path in run.results:
                if path in paths:
                    writers.setdefault(path, []).append(run)
        return {path: runs[-_MOST_WRITERS:] for path, runs in writers.items()}

    def gaps(self, protocol: Protocol) -> list[ProtocolGap]:
        starts = [run.start for run in self._runs]
        matches = Counter(rule_id for start in starts for rule_id in start.matched)
        overrides = Counter(
            rule_id for start in starts if start.override for rule_id in start.override.rules
        )
        gaps = list(_rule_changes(protocol, starts))
        for rule_id, count in overrides.most_common():
            detail = f"in {count} of {counted(matches[rule_id], 'run')} that it matched"
            gaps.append(ProtocolGap("overridden", rule_id, detail))
        for run in self._runs:
            if run.state == "lost":
                detail = f"{run.start.when} {run.command_line}"
                gaps.append(ProtocolGap("lost", run.start.short_id, detail))
        for rule in protocol.rules:
            has_matched = bool(matches[rule.id] or files_of(rule, self._workspace.root))
            gaps += _gaps_in_rule(rule, has_matched)
        return sorted(gaps, key=lambda gap: list(GAPS).index(gap.kind))


def week_of_runs(
    workspace: Workspace, policy: Policy, week: Week
) -> tuple[list[Run], list[ProtocolGap]]:
    """What the weekly review is shown: the week's runs, and the protocol's gaps as they are now."""
    history = RunHistory(workspace)
    return history.in_week(week, policy), history.gaps(load_protocol(workspace))


def _alive_runs(workspace: Workspace) -> set[str]:
    return {run_id for run_id, run in active_runs(workspace).items() if run.is_alive}


def _rule_changes(protocol: Protocol, starts: Sequence[RunStart]) -> Iterator[ProtocolGap]:
    """Compare each run's rules with the next one's, so that a rule that was put back shows too."""
    for earlier, later in zip_longest(starts, starts[1:]):
        rules = later.rules if later else protocol.digests
        for rule_id, digest in earlier.rules.items():
            if digest != rules.get(rule_id):
                kind = "changed" if rule_id in rules else "removed"
                detail = f"after the run of {earlier.when}"
                if later:
                    detail += f" and before {later.short_id}"
                yield ProtocolGap(kind, rule_id, detail, later and later.seconds)


def _gaps_in_rule(rule: ProtocolRule, has_matched: bool) -> Iterator[ProtocolGap]:
    """Whether the rule is unenforced, has a bound that was not measured, or never matched.

    A rule with `never` is best left unused, so it is no gap that it never matched.
    """
    if not rule.is_enforced:
        yield ProtocolGap("unenforced", rule.id, rule.prose)
    elif not (has_matched or rule.never):  # what is forbidden ought not to be tried
        about = rule.files or rule.program or rule.when or "any command"
        yield ProtocolGap("unmatched", rule.id, about)
    if rule.basis == "chosen":
        yield ProtocolGap("chosen", rule.id, rule.why)
    elif not rule.basis and _BOUND.search(json.dumps(rule.record_schema, default=str)):
        yield ProtocolGap("chosen", rule.id, "its schema has a bound and no basis")


# What only this checkout knows of its runs: which are under way, and their whole commands.


@dataclass
class ActiveRun:
    """A run that is under way. Each has a small file, so that no run has to read the ledger.

    It is alive while `lock` is locked. A process id would mean nothing outside an agent's sandbox.
    """

    id: str
    lock: str
    opened: float = 0
    others_cpu: float = 0
    overlapped: list[str] = field(default_factory=list[str])
    file_clock: int = 0  # a result file that changed since then is the run's
    fields: dict[str, str] = field(default_factory=dict[str, str])
    # A digest of each violation that its override covers.
    excused: list[str] = field(default_factory=list[str])
    reason: str = ""

    @classmethod
    def open(cls, workspace: Workspace, id: str, scripts_lock: str) -> "ActiveRun":
        """Begin a run and lock its file, which is `scripts_lock` if a script has opened one."""
        lock = scripts_lock or str(running_folder(workspace) / f"{id}.lock")
        descriptor = _SCRIPTS_LOCK if scripts_lock else os.open(lock, os.O_CREAT, 0o644)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        return cls(id, lock, time.monotonic(), _others_cpu(lock))

    @property
    def is_alive(self) -> bool:
        try:
            with Path(self.lock).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def others_cpu_seconds(self) -> float:
        return max(_others_cpu(self.lock) - self.others_cpu, 0)


def _others_cpu(lock: str) -> float:
    """The machine's busy seconds so far, less the run's. A script puts its `times` in its lock."""
    import psutil

    machine, own = psutil.cpu_times(), sum(os.times()[:4])
    times = read_if_present(Path(lock)) or b""
    for minutes, seconds in re.findall(rb"(\d+)m([\d.]+)s", times.replace(b",", b".")):
        own += 60 * int(minutes) + float(seconds)
    return machine.user + machine.nice + machine.system - own


def running_folder(workspace: Workspace) -> Path:
    (folder := workspace.local / "running").mkdir(parents=True, exist_ok=True)
    return folder


def active_runs(workspace: Workspace) -> dict[str, ActiveRun]:
    found: dict[str, ActiveRun] = {}
    for path in workspace.local.glob("running/*.json"):
        if run := read_local(path, ActiveRun):
            found[path.stem] = run
    return found


def save_active_run(workspace: Workspace, run: ActiveRun) -> None:
    replace_file(running_folder(workspace) / f"{run.id}.json", encoded(run))


def drop_active_run(workspace: Workspace, run: ActiveRun) -> None:
    for name in (f"{run.id}.json", Path(run.lock).name):
        (running_folder(workspace) / name).unlink(missing_ok=True)


def _commands_file(workspace: Workspace) -> Path:
    return workspace.local / "commands.jsonl"


def keep_command(workspace: Workspace, run: str, command: list[str]) -> None:
    """Keep a run's whole command on this machine. A failure must not stop the recorded run."""

    def for_owner_alone(path: str, flags: int) -> int:
        return os.open(path, flags, 0o600)

    with suppress(OSError), open(_commands_file(workspace), "a", opener=for_owner_alone) as file:
        file.write(json.dumps({run: command}) + "\n")


def whole_commands(workspace: Workspace) -> dict[str, list[str]]:
    commands: dict[str, list[str]] = {}
    with suppress(FileNotFoundError), _commands_file(workspace).open(errors="replace") as file:
        for line in file:
            with suppress(ValueError, TypeError):
                commands.update(json.loads(line))
    return commands
