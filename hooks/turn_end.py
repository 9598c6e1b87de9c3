"""The audit at the end of the agent's turn, which holds the turn once for each new break.

A break that is mended and comes back holds a turn again, but never the same turn. One that a
recorded week or a draft has graded holds none. If the time runs out, the turn is held only for what
was judged by then. If the audit itself fails, the turn ends and the next one tries again.
"""

import re
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from ..ledgers.draft_file import read_draft
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts, with_caches
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..mechanisms.audit.audit import Audit
from ..mechanisms.audit.case_runs import RunOptions
from ..mechanisms.audit.entry import AuditEntry
from ..mechanisms.audit.in_force import RecordedTry
from ..mechanisms.audit.sightings import note_audit
from ..mechanisms.kinds import split_reference
from ..mechanisms.reading.project_tree import ProjectTree
from ..mechanisms.receipts import work_tree
from ..models.draft import Draft
from ..models.evidence import UNCOMMITTED, Incident, incidents_of
from ..models.lines import QUOTE_BAR
from ..models.text import counted, one_line
from ..week.parse import parse_draft
from ..week.rules.review_rules import grades_of
from .after_command import MOST_NAMED, what_rests_on
from .client_events import HookEvent
from .full_check import agent_message
from .quick_check import FileStates
from .turn_state import TurnState

_MOST_CHANGES = 30  # whose tests are sought


def answer_turn_end(event: HookEvent, last: TurnState, files: FileStates) -> int:
    workspace = Workspace(Path(event.root))
    facts = with_caches(workspace, gather_facts(workspace))
    turn = _TurnAudit(workspace, facts, last, event.is_continued)
    turn.run(last.changed_since(files))
    restored = [entry for entry in turn.mended if f"failing {entry.reference}" not in last.told]
    note_audit(Writer(workspace, "cli"), turn.tree, turn.entries, restored)
    # If this fails, nothing is held: a hold that is not remembered would come again and again.
    turn.state(files).save(workspace.root)
    if turn.new_breaks:
        return event.block(agent_message(_reasons_to_hold(facts, [*turn.new_breaks.values()])))
    mended = [one_line(entry.reference) for entry in turn.mended]
    return event.tell(agent_message(f"Mended: {name}" for name in mended[:MOST_NAMED]))


class _TurnAudit:
    def __init__(
        self, workspace: Workspace, facts: Facts, last: TurnState, is_continued: bool
    ) -> None:
        self._workspace, self._facts, self._last = workspace, facts, last
        self.tree = work_tree(workspace.root, facts)
        self._audit = Audit(workspace.root, facts, tree=self.tree)
        # A shorter wait has no effect until the operator accepts it.
        policies = filter(None, (facts.policy, facts.accepted_policy))
        self._deadline = time.monotonic() + max(policy.turn_seconds for policy in policies)
        self._held = last.held if is_continued else []
        self._may_hold = bool(last.files) or not is_continued  # or what has held it is unknown
        self._is_cut_short = False
        self._not_reached: list[str] = []
        self.entries: list[AuditEntry] = []  # those that were reached

    def run(self, changed: Sequence[str]) -> None:
        """Audit what is near the change and, unless there is a break to tell, all the rest."""
        near = _files_near(changed[:_MOST_CHANGES], self.tree)
        self._audit_files(near, is_the_rest=False)
        self._is_cut_short = bool(self.new_breaks)
        if self._is_cut_short or time.monotonic() > self._deadline:
            self._not_reached += (path for path in self._last.not_reached if path not in near)
        else:
            self._audit_files(near, is_the_rest=True)

    def _audit_files(self, near: Sequence[str], is_the_rest: bool) -> None:
        def is_due(recorded: RecordedTry) -> bool:
            file = split_reference(recorded.claim.test or recorded.reference)[0]
            return (file in near) != is_the_rest

        order = self._last.not_reached if is_the_rest else near
        options = RunOptions(is_sealed_only=True, order=order, deadline=self._deadline)
        not_reached = self._audit.run(options, is_due)
        self._audit.remember(self._workspace)
        # Where no test can run at all, what reading finds is the verdict.
        late = not_reached if options.stop.is_set() else []
        self._not_reached += late
        for entry in self._audit.entries(is_due):
            if split_reference(entry.case or entry.reference)[0] not in late:
                self.entries.append(entry)

    @property
    def _breaks(self) -> dict[str, AuditEntry]:
        """Each unanswered break, with the latest Try that rests on its mechanism."""
        broken = (entry for entry in self.entries if entry.found.needs_answer)
        return {f"{entry.state} {entry.reference}": entry for entry in broken}

    @property
    def new_breaks(self) -> dict[str, AuditEntry]:
        known = {*self._last.told, *self._held}
        breaks = self._breaks.items() if self._may_hold else ()
        return {name: one for name, one in breaks if not (name in known or self._is_graded(one))}

    def _is_graded(self, entry: AuditEntry) -> bool:
        """Whether a draft answers it. A grade of uncommitted work may be about an earlier break."""
        if entry.found.commit in ("", UNCOMMITTED):
            return False
        graded = (grades_of(Incident([entry.found]), draft) for draft in self._drafts)
        return any(grade.verdict for grades in graded for grade in grades.values())

    @cached_property
    def _drafts(self) -> list[Draft]:
        workspace = self._workspace
        files = (
            (read_draft(workspace, workspace.draft(week)), week)
            for week in workspace.drafted_weeks()
        )
        return [parse_draft(file, self._facts, week).draft for file, week in files if file]

    @property
    def mended(self) -> list[AuditEntry]:
        """The mechanisms that have held a turn, and protect again."""
        told = set(map(_reference_in, self._last.told))
        whole = {one.reference: one for one in self.entries if one.is_in_force and one.survives}
        return [entry for reference, entry in whole.items() if reference in told]

    def state(self, files: FileStates) -> TurnState:
        reached, breaks = {entry.reference for entry in self.entries}, self._breaks
        still_broken = [
            name for name in self._last.told if name in breaks or _reference_in(name) not in reached
        ]
        return TurnState(
            files,
            self._is_cut_short,
            self._not_reached,
            told=[*still_broken, *self.new_breaks],
            held=[*self._held, *self.new_breaks],
        )


def _reference_in(break_name: str) -> str:
    return break_name.partition(" ")[2]


def _files_near(changed: Sequence[str], tree: ProjectTree) -> list[str]:
    """The changed files, and then the test files that name one. This only decides the order."""
    texts = {path: tree.text(path) for path in tree.test_files}
    near = list(changed)
    for stem in (PurePosixPath(path).stem for path in changed):
        word = re.compile(rf"\b{re.escape(stem)}\b")
        near += (path for path, text in texts.items() if stem in text and word.search(text))
    return list(dict.fromkeys(near))


def _reasons_to_hold(facts: Facts, broken: Sequence[AuditEntry]) -> Iterator[str]:
    yield f"Before you stop: {counted(len(broken), 'mechanism')} in force broke."
    for entry in broken[:MOST_NAMED]:
        yield entry.with_its_try.what_broke
        yield f"  It is {what_rests_on(facts.weeks, entry.recorded)}."
    output = next((entry.output for entry in broken[:MOST_NAMED] if entry.output), "")
    yield from (f"  {QUOTE_BAR}{line}" for line in output.splitlines())
    if len(broken) > MOST_NAMED:
        yield f"`retro audit` lists the other {len(broken) - MOST_NAMED}."
    yield incidents_of(entry.found for entry in broken)[0].how_to_answer
    yield "`retro draft this` starts this week's draft. The operator will see any edit of a test."
