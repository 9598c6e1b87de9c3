"""Reading runs back, and the gaps that they show in the protocol."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from ...ledgers.ledger import RUNS
from ...ledgers.local_runs import active_runs, whole_commands
from ...ledgers.protocol_file import load_protocol
from ...ledgers.run_index import RuleSpan, rows_around, run_index, unended_starts
from ...ledgers.run_log import Run, RunRow, runs_in
from ...ledgers.workspace import Workspace
from ...models.policy import Policy
from ...models.protocol import Protocol, ProtocolRule
from ...models.text import counted
from ...models.week import Week
from .result_rules import files_of

GAPS = {
    "changed": "Rules changed since earlier runs",
    "removed": "Rules removed since earlier runs",
    "overridden": "Rules overridden most",
    "lost": "Lost runs",
    "unenforced": "Prose that nothing enforces",
    "chosen": "Bounds that were chosen, not measured",
    "unmatched": "Rules that never matched",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength")


class ProtocolGap(Struct, frozen=True):
    kind: str
    subject: str  # a rule's id, or a run's
    detail: str
    until: float | None = None  # of a change: when the first run after it began, if one has

    def is_news(self, since: datetime) -> bool:
        return self.until is None or self.until >= since.timestamp()

    def to_json(self) -> dict[str, str]:
        subject_key = "run" if self.kind == "lost" else "rule"
        return {"kind": self.kind, subject_key: self.subject, "detail": self.detail}


class RunHistory:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Asked before and after, so that a run which starts or ends meanwhile is not called lost.
        self._alive = _alive_runs(workspace)
        self._index = run_index(workspace)
        self._alive |= _alive_runs(workspace)
        self.notices = self._index.notices

    def all(self) -> list[Run]:
        rows = RUNS.read(self._workspace).rows
        self._alive |= _alive_runs(self._workspace)
        return self._runs_in(rows)

    def in_week(self, week: Week, policy: Policy) -> list[Run]:
        start, end = week.start(policy.zone), week.end(policy.zone)
        runs = self._runs_in(rows_around(self._workspace, self._index, start, end))
        return [run for run in runs if start.timestamp() <= run.start.seconds < end.timestamp()]

    def _runs_in(self, rows: Sequence[RunRow]) -> list[Run]:
        commands = whole_commands(self._workspace, {row.id for row in rows})
        return runs_in(rows, self._alive, commands)

    def gaps(self, protocol: Protocol) -> list[ProtocolGap]:
        matches = Counter(self._index.matches)
        gaps = list(_rule_changes(protocol, self._index.rule_spans))
        for rule_id, count in Counter(self._index.overrides).most_common():
            detail = f"in {count} of {counted(matches[rule_id], 'run')} that it matched"
            gaps.append(ProtocolGap("overridden", rule_id, detail))
        for run in self._runs_in(unended_starts(self._workspace, self._index)):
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


def _rule_changes(protocol: Protocol, spans: Sequence[RuleSpan]) -> Iterator[ProtocolGap]:
    """From run to run, so that a rule which was taken out for one run and put back shows too."""
    for earlier, later in zip(spans, [*spans[1:], None], strict=False):
        rules = later.rules if later else protocol.digests
        detail = f"after the run of {earlier.last_when}"
        if later:
            detail += f" and before {later.first_run}"
        for rule_id, digest in earlier.rules.items():
            if digest != rules.get(rule_id):
                kind = "changed" if rule_id in rules else "removed"
                yield ProtocolGap(kind, rule_id, detail, later and later.first_seconds)


def _gaps_in_rule(rule: ProtocolRule, has_matched: bool) -> Iterator[ProtocolGap]:
    if not rule.is_enforced:
        yield ProtocolGap("unenforced", rule.id, rule.prose)
    elif not has_matched:
        yield ProtocolGap(
            "unmatched", rule.id, rule.files or rule.program or rule.when or "any command"
        )
    if rule.basis == "chosen":
        yield ProtocolGap("chosen", rule.id, rule.why)
    elif not rule.basis and any(f"'{word}':" in repr(rule.record_schema) for word in _BOUNDS):
        yield ProtocolGap("chosen", rule.id, "its schema has a bound and no basis")
