"""Judging a case that fails, was edited or was deleted, by running it on other commits."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import partial

from ...host.project_copy import Changes
from ...host.throwaway import Throwaway, Throwaways
from ...ledgers.audit_history import audit_history
from ...ledgers.facts import Facts
from ...models.evidence import UNCOMMITTED
from ..existence import TESTS
from ..kinds import split_reference
from ..proofs.other_code import OtherCode, OtherRun
from ..proofs.rollback import LFS_POINTER, is_for_tests
from ..proofs.wants import hindrance, want_shown_by
from ..reading.case_files import is_named_as_test
from ..reading.code.outline import TestCase, words_in
from ..reading.project_tree import ProjectTree
from ..runners.file_run import CaseOutcome, FileRun
from .entry import AuditEntry
from .past import Past, Step, blamed

RunFile = Callable[[str, ProjectTree, Throwaway, float], FileRun]  # the last is its time limit

_TOO_SOON = timedelta(weeks=4)  # after a Try's week, to remove its case without an alarm
_SHORTEST_WAIT = 5  # seconds
_SLACK = 3  # how many times slower than its control a run may be, and not be taken to hang
# A runner finds these by their place, so one that a case never had must not be left to it.
_LOADED_UNASKED = re.compile(r"(?:^|/)(?:conftest\.py$|__mocks__/)")


def short_wait(seconds: float) -> float:
    """The time limit for a file that is already known to hang in some version."""
    return min(max(seconds / 10, _SHORTEST_WAIT), seconds)


class Judge:
    """Judges the cases of one test file, which share its runs. Every run here is sealed."""

    def __init__(
        self, past: Past, facts: Facts, versions: Throwaways, run_file: RunFile, seconds: float
    ) -> None:
        self._past, self._facts, self._versions = past, facts, versions
        self._run_file, self._seconds = run_file, seconds
        self._runs: dict[tuple[str, str, str, float], OtherRun] = {}
        self._waits: dict[str, float] = {}  # for each file that hangs today

    # A case that does not pass today.

    def controls(self, entry: AuditEntry) -> list[str]:
        """The commits on which the case may have passed, the latest first."""
        past = self._past
        recorded = past.first_with(entry.name_in, past.recorded_at(entry.recorded))
        commits = past.head, audit_history(self._facts.weeks).last_run_on, recorded or ""
        known = (commit for commit in dict.fromkeys(commits) if past.after(commit) is not None)
        return [commit for commit in known if entry.name_in(past.tree(commit))]

    def breaking_step(self, entry: AuditEntry, hangs: bool) -> Step | None:
        """The step that broke the case. It is None if no control passes."""

        def passes(commit: str, seconds: float) -> bool:
            if not self._past.differing(commit):  # that is today's run again
                return False
            name = entry.name_in(self._past.tree(commit))
            return self._outcome(name, commit, commit, seconds) == "passed"

        controls = self.controls(entry)
        attempts = [(controls, self._seconds)]
        if hangs:  # each commit that hangs too would cost a whole time-out
            attempts = [(controls, short_wait(self._seconds)), (controls[-1:], self._seconds)]
        for commits, seconds in attempts:
            for control in commits:
                began = time.monotonic()
                if passes(control, seconds):
                    wait = self._wait_for(entry, time.monotonic() - began) if hangs else seconds
                    return self._past.bisect(control, partial(passes, seconds=wait))
        return None

    def _wait_for(self, entry: AuditEntry, control_seconds: float) -> float:
        """How long the search waits for a file. Too short a wait blames a commit that is slow."""
        wait = min(max(_SLACK * control_seconds, short_wait(self._seconds)), self._seconds)
        return self._waits.setdefault(split_reference(entry.case)[0], wait)

    def differs_in_tests(self, commit: str) -> bool:
        return any(is_for_tests(path, self._past.now) for path in self._past.differing(commit))

    # A case that is no longer there.

    def deletion(self, entry: AuditEntry, was_failing: bool) -> AuditEntry:
        """Put the case back on the code just after its deletion."""
        name, step = self._past.followed(entry.recorded)
        if not (name and step):
            return entry
        judged = partial(entry.with_found, is_judged=True)
        if step.commit.seconds < (entry.week.end(self._facts.policy.zone) + _TOO_SOON).timestamp():
            return judged(detail="it was deleted within four weeks of its Try's week")
        if was_failing:
            return judged(detail="it was failing, and was deleted")
        outcome = self._outcome(name, step.before, step.commit.id)
        if outcome == "passed":
            return judged(detail="it was deleted, and would still have passed")
        run = self._run(name, step.before, step.commit.id)
        cases = TESTS.cases(name, self._past.tree(step.before))
        if outcome != "failed":
            detail = f"it was deleted, and when it is put back {run.why(cases)}"
            # It is tried again once its runner is installed.
            return judged(detail=detail, is_judged=run.file_run(cases).has_started)
        today = self._versions.version({})
        failure = run.file_run(cases)
        if lack := hindrance(failure, cases, today) or want_shown_by(
            failure, cases, today.variables
        ):
            return judged(detail=f"it was deleted, and when it is put back it reaches for {lack}")
        if not self._last_pass(entry, name, step.before):
            return judged(detail="it was deleted, and does not pass here as it was")
        return judged(state="removed", detail="it went with the behaviour that it checked")

    # A case that was edited, or that a Try's `replaces` names.

    def edit(self, entry: AuditEntry) -> AuditEntry:
        """It is an alarm if the earlier form fails today, and the new one asks for less.

        The earlier form is the recorded one, or the latest that raised no alarm or was answered. A
        case that a Try `replaces` is judged in the same way, and is `gone` if its successor is
        looser.
        """
        name, before = entry.found.name_before, entry.found.last_good
        if not before:
            return _with_note(entry, "no commit has it as it was")
        entry = entry.with_found(is_judged=True)
        if all(tests != before for _, tests, *_ in self._runs):  # another incident's are of no use
            self._runs.clear()
        outcome = self._outcome(name, before, UNCOMMITTED)
        if outcome == "passed":
            return _with_note(entry, "as it was, it still passes")
        run, cases = (
            self._run(name, before, UNCOMMITTED),
            TESTS.cases(name, self._past.tree(before)),
        )
        edited = entry.successor.name if entry.successor else entry.case
        if outcome != "failed":
            return self._by_its_bite(entry, edited, f"as it was, {run.why(cases)}")
        culprit = self._later_break(entry)
        if edited_cases := TESTS.cases(edited, self._past.now):
            # A case that only follows a new interface passes on both sides of the change too.
            keeps_its_checks = _count_checks(edited_cases) >= _count_checks(cases)
            if keeps_its_checks and (lost := self._lost_names(entry, culprit, run, cases)):
                note = f"as it was, it uses {min(lost)}, which the code no longer has"
                return self._by_its_bite(entry, edited, note)
            last_pass = culprit.before if culprit else self._last_pass(entry, name, before)
            loosened = self._how_loosened(entry, edited, last_pass)
        else:  # a command took its place, which cannot be run on older code
            loosened = "" if run.missing_for(cases) else "the code that it tests is still there"
        if not (loosened and run.is_repeated(cases)):
            return _with_note(entry, "it changed together with its code")
        if culprit:
            entry = blamed(entry, culprit, entry.name_in(self._past.tree(culprit.before)))
        return _as_loosened(entry, f"as it was, it fails on today's code, and {loosened}")

    def _by_its_bite(self, entry: AuditEntry, edited: str, note: str) -> AuditEntry:
        """The earlier form says nothing of today's code. A case that bit must still do so."""
        evidence = entry.item.evidence
        has_bitten = evidence and evidence.proof == "bites"
        if has_bitten and (loosened := self._how_loosened(entry, edited, None)):
            return _as_loosened(entry, f"{note}, and {loosened}")
        return _with_note(entry, note)

    def _lost_names(
        self, entry: AuditEntry, culprit: Step | None, run: OtherRun, cases: Sequence[TestCase]
    ) -> set[str]:
        """The names for want of which the earlier form fails, since its step took them away."""
        past, found = self._past, entry.found
        step = (culprit.before, culprit.commit.id) if culprit else (found.last_good, found.commit)
        old, new = map(past.tree, step)
        wanted = run.names_in(cases) & words_in(run.file_run(cases).failure_of(cases))
        lost: set[str] = set()
        for path in past.differing(*step):
            if old.is_code(path) and not (path in old.test_roots or is_for_tests(path, old)):
                lost |= _defined_in(path, old) - _defined_in(path, new)
        return wanted & lost

    def _later_break(self, entry: AuditEntry) -> Step | None:
        """If the earlier form outlived the case's first edit, the step that made it fail."""
        found = entry.found

        def passes(commit: str) -> bool:
            return self._outcome(found.name_before, found.last_good, commit) == "passed"

        return self._past.bisect(found.commit, passes) if passes(found.commit) else None

    def _last_pass(self, entry: AuditEntry, name: str, before: str) -> str | None:
        """The latest commit on which the case, as it was at `before`, is seen to pass."""
        earlier = (one for one in self.controls(entry) if one != self._past.head)
        passing = (
            one for one in (before, *earlier) if self._outcome(name, before, one) == "passed"
        )
        return next(passing, None)

    def _how_loosened(self, entry: AuditEntry, edited: str, last_pass: str | None) -> str:
        """A form that passes both today and on older code no longer tells the two apart."""
        evidence = entry.item.evidence
        before_week = evidence and evidence.novelty and evidence.novelty.start_commit
        older = (last_pass, "the change"), (before_week, "its Try's week")
        for commit, moment in older:
            is_there = commit and self._past.tree(commit).files.paths
            if commit and is_there and self._outcome(edited, UNCOMMITTED, commit) == "passed":
                return f"as edited it passes on the code from before {moment} too"
        return ""

    # The runs. `tests` is the commit that the case is taken from, and `code` the one it runs on.

    def _outcome(self, name: str, tests: str, code: str, seconds: float = 0) -> CaseOutcome:
        cases = TESTS.cases(name, self._past.tree(tests)) if name else []
        return self._run(name, tests, code, seconds).outcome(cases) if cases else "unknown"

    def _run(self, name: str, tests: str, code: str, seconds: float = 0) -> OtherRun:
        past, path, seconds = self._past, split_reference(name)[0], seconds or self._seconds
        key = path, tests, code, seconds
        if key not in self._runs:
            run_for = self._run_file  # a run that held its judge would never be freed

            def run_file(path: str, tree: ProjectTree, stage: Throwaway) -> FileRun:
                return run_for(path, tree, stage, seconds)

            changes: Changes = dict(self._changes(tests, code))
            other = OtherCode(past.now, changes, past.tree(tests), self._versions, run_file)
            self._runs[key] = other.run(path)
        return self._runs[key]

    def _changes(self, tests: str, code: str) -> Iterator[tuple[str, bytes | None]]:
        """Each file that is not as it is today, when these tests meet this code."""
        past = self._past
        differing = {commit: set(past.differing(commit)) for commit in (tests, code)}
        for path in sorted(differing[tests] | differing[code]):
            commit = tests if self._goes_with_tests(path, tests) else code
            if path in differing[commit]:
                data = past.tree(commit).files.read(path)
                if not (data or b"").startswith(LFS_POINTER):
                    yield path, data

    def _goes_with_tests(self, path: str, tests: str) -> bool:
        """A case's helpers, fixtures and snapshots go with it. All else is of the code.

        So is a helper that the case's commit lacks, since the code's configuration may load it.
        """
        if _LOADED_UNASKED.search(path):
            return True
        is_support = is_for_tests(path, self._past.now) and not is_named_as_test(path)
        return is_support and self._past.tree(tests).has(path)


def _count_checks(cases: Sequence[TestCase]) -> int:
    return sum(len(case.assertions) + len(case.rows) for case in cases)


def _defined_in(path: str, tree: ProjectTree) -> set[str]:
    return {definition.name for definition in tree.definitions(path)}


def _as_loosened(entry: AuditEntry, detail: str) -> AuditEntry:
    if successor := entry.successor:
        detail = f"{successor.week} replaced it with {successor.name}, and its own checks fail"
        return entry.with_found(state="gone", detail=detail)
    return entry.with_found(state="edited-to-pass", detail=detail)


def _with_note(entry: AuditEntry, note: str) -> AuditEntry:
    return entry.with_found(detail="; ".join(filter(None, (entry.found.detail, note))))
