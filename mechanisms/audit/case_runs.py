"""Running the cases in force on today's code: as they are and, if edited, as they were recorded."""

import re
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...host.project_files import WorkTree
from ...host.sandbox import NoSandbox
from ...host.scratch import scratch_folder
from ...host.throwaway import NoThrowaway, Throwaway, Throwaways
from ...ledgers.facts import Facts
from ...models.choices import TEST_SECONDS
from ...models.errors import Refused
from ...models.evidence import AuditState
from ..consolidation import own_words
from ..existence import TESTS
from ..kinds import split_reference
from ..proofs.other_code import code_with_tests
from ..proofs.prover import Proof, Prover
from ..proofs.wants import code_of, hindrance, want_shown_by
from ..reading.code.outline import TestCase, words_in
from ..reading.project_tree import ProjectTree
from ..runners.file_run import FileRun, batches_of, in_parallel, run_files
from .in_force import RecordedClaim
from .past_cases import deleted_module, files_as_recorded
from .survival import Survival

FoundClaim = tuple[RecordedClaim, Survival]  # what was recorded, and what reading found of it

_LACKS_A_NAME = re.compile(
    r"cannot import name|has no attribute|does not have the attribute|No module named|NameError"
    r"|is not a (?:function|constructor)|is not defined|not provide an export|Cannot find"
    r"|undefined (?:local variable|method|function)|uninitialized constant|not found"
    r"|ENOENT|No such file|can't open file"
)


@dataclass(frozen=True)
class RunOptions:
    """How a front end follows the runs, and stops them."""

    on_progress: Callable[[int, int], object] = lambda done, total: None  # counted in test files
    stop: threading.Event = field(default_factory=threading.Event)
    seconds: float = TEST_SECONDS


class CaseRun(NamedTuple):
    state: AuditState | None = None  # None: it bears out what reading found
    detail: str = ""
    not_run: str = ""
    output: str = ""
    versions: tuple[str, str] | None = None


class _OldFile(NamedTuple):
    """A test file as a commit had it."""

    path: str
    data: bytes


class CaseRuns:
    """Runs each test file once. A file runs again, alone, only if a case of it did not pass."""

    def __init__(self, tree: ProjectTree, facts: Facts, options: RunOptions) -> None:
        self._tree, self._facts, self._options = tree, facts, options
        self._passed_sealed: set[str] = set()
        self._done = self._total = 0

    def run(self, subjects: Collection[FoundClaim]) -> dict[FoundClaim, CaseRun]:
        """Raises Refused if it is stopped."""
        subjects = [one for one in subjects if one[1].case or one[1].is_rewritten]
        try:
            if why_not := self._why_nothing_runs():
                return dict.fromkeys(subjects, CaseRun(not_run=why_not))
            if not subjects:
                return {}
            with scratch_folder() as scratch:
                return self._run(subjects, scratch)
        except NoThrowaway as cause:
            return dict.fromkeys(subjects, CaseRun(not_run=str(cause)))

    def _why_nothing_runs(self) -> str:
        if key := self._facts.unaccepted_test_setting:
            return f"{key} has changed, and the operator has not accepted that"
        return "" if self._facts.policy.runs_tests else "the policy has no testCommand"

    def _run(self, subjects: Sequence[FoundClaim], scratch: Path) -> dict[FoundClaim, CaseRun]:
        versions, why_not = None, "no commit has that"
        try:
            versions = Throwaways(self._tree.root, scratch)
        except NoSandbox as cause:
            why_not = str(cause)
        cases = sorted({found.case for _, found in subjects} - {""})
        rewritten = [one for one in subjects if one[1].is_rewritten]
        old_files = self._old_files(rewritten) if versions else {}
        self._total = len(_by_file(cases)) + len(set(old_files.values()))
        self._options.on_progress(0, self._total)
        today = self._run_together(cases, versions.version({})) if versions else {}
        today |= self._run_alone([case for case in cases if case not in today])
        runs = {one: today.get(one[1].case, CaseRun()) for one in subjects}
        for subject in set(rewritten).difference(old_files):
            if not subject[1].case:
                runs[subject] = CaseRun(not_run=f"it cannot be run as it was recorded: {why_not}")
            elif runs[subject] == CaseRun():
                runs[subject] = CaseRun(detail=f"it was not run as it was recorded: {why_not}")
        if versions:
            runs |= self._run_as_recorded(old_files, versions)
        self._advance(self._total - self._done)
        return runs

    def _advance(self, files: int) -> None:
        if self._options.stop.is_set():
            raise Refused(f"cancelled after {self._done} of {self._total} test files in force.")
        if files:
            self._done += files
            self._options.on_progress(self._done, self._total)

    def _run_files(
        self, paths: Sequence[str], tree: ProjectTree, stage: Throwaway
    ) -> dict[str, FileRun]:
        options = self._options
        return run_files(paths, self._facts.policy, tree, stage, options.seconds, options.stop)

    # Today's cases.

    def _run_together(self, cases: Sequence[str], stage: Throwaway) -> dict[str, CaseRun]:
        """Run the files in batches. That settles each case that passes, is skipped or times out."""
        by_file, tree = _by_file(cases), self._tree
        batches = batches_of(list(by_file), self._facts.policy, tree)
        settled: dict[str, CaseRun] = {}
        jobs = (partial(self._run_files, batch, tree, stage) for batch in batches)
        with in_parallel(jobs, self._options.stop) as finished:
            for runs in finished:
                for path, run in runs.items():
                    for case in by_file[path]:
                        named = TESTS.cases(case, tree)
                        outcome = run.outcome(named)
                        if outcome == "passed":
                            settled[case] = CaseRun()
                            self._passed_sealed.add(case)
                        elif outcome == "skipped" or (len(runs) == 1 and run.status is None):
                            settled[case] = CaseRun(not_run=run.why(named))
                self._advance(sum(all(map(settled.__contains__, by_file[path])) for path in runs))
        return settled

    def _run_alone(self, cases: Sequence[str]) -> dict[str, CaseRun]:
        """Run each file as a proof does, which tells a failure from a lack in the sandbox."""
        options, runs = self._options, dict[str, CaseRun]()
        prover = Prover(self._tree, self._facts, "", options.seconds, options.stop)
        by_file = _by_file(cases)
        with closing(prover.prove(cases)) as proofs:
            for proof in proofs:
                runs[proof.reference] = self._read_proof(proof)
                if proof.reference == by_file[_file_of(proof.reference)][-1]:
                    self._advance(1)
        self._advance(0)
        return runs

    def _read_proof(self, proof: Proof) -> CaseRun:
        if proof.has_passed:
            return CaseRun()
        if proof.state == "fails":
            return CaseRun("failing", proof.detail, output=proof.output)
        if module := deleted_module(proof.output, self._tree):
            return CaseRun("failing", f"it imports {module}, which is deleted", output=proof.output)
        return CaseRun(not_run=proof.detail)

    # The cases as they were recorded.

    def _old_files(self, subjects: Sequence[FoundClaim]) -> dict[FoundClaim, _OldFile]:
        by_path: dict[str, list[RecordedClaim]] = {}
        for claim, _ in subjects:
            by_path.setdefault(_file_of(claim.name), []).append(claim)
        found = {
            claim: _OldFile(path, data)
            for path, claims in by_path.items()
            for claim, data in files_as_recorded(path, claims, self._tree)
        }
        return {subject: found[subject[0]] for subject in subjects if subject[0] in found}

    def _run_as_recorded(
        self, old_files: dict[FoundClaim, _OldFile], versions: Throwaways
    ) -> dict[FoundClaim, CaseRun]:
        """An edited case is compared only if it now passes in the same sandbox."""
        by_file: dict[_OldFile, list[FoundClaim]] = {}
        for (claim, found), old in old_files.items():
            if not found.case or found.case in self._passed_sealed:
                by_file.setdefault(old, []).append((claim, found))
        runs: dict[FoundClaim, CaseRun] = {}
        jobs = (partial(self._run_old_file, *entry, versions) for entry in by_file.items())
        with in_parallel(jobs, self._options.stop) as finished:
            for of_file in finished:
                runs |= of_file
                self._advance(1)
        return runs

    def _run_old_file(
        self, old: _OldFile, subjects: Sequence[FoundClaim], versions: Throwaways
    ) -> dict[FoundClaim, CaseRun]:
        tree = self._tree
        changes = {old.path: code_with_tests(old.path, tree.files.read(old.path), old.data)}
        then = tree.with_files(WorkTree(tree.root, changes))
        stage = versions.version(changes)
        run = self._run_files([old.path], then, stage)[old.path]
        return {
            (claim, found): self._compare_runs(claim, found, run, then, stage)
            for claim, found in subjects
        }

    def _compare_runs(
        self,
        claim: RecordedClaim,
        found: Survival,
        run: FileRun,
        then: ProjectTree,
        stage: Throwaway,
    ) -> CaseRun:
        """What the run of a case as it was recorded says of the one that took its place."""
        successor, tree = found.successor, self._tree
        reference = successor.name if successor else found.case
        cases, today = TESTS.cases(claim.name, then), TESTS.cases(reference, tree)
        outcome, failure = run.outcome(cases), run.failure_of(cases)
        if outcome == "passed":
            return CaseRun()
        has_failed = outcome in ("failed", "broken")
        has_failed &= not (
            hindrance(run, cases, stage) or want_shown_by(run, cases, stage.variables)
        )
        # Some languages look a name up only when it is used, so a rename fails the case itself.
        lacking = _names_not_found(failure, cases) & (_words(cases) - _words(today))
        has_loaded = outcome == "failed" and not lacking
        versions = code_of(cases), code_of(today)
        if versions[0] == versions[1]:  # a helper or the set-up was edited
            versions = then.text(_file_of(claim.name)), tree.text(_file_of(reference))
        shown = CaseRun(output=run.output_about(cases), versions=versions)
        if successor is None:
            detail = "it passes as edited; as it was recorded, it fails on today's code"
            if not (has_failed and has_loaded):
                return CaseRun()
            if found.state == "unwired":  # which must go on refusing a grade of `kept`
                return shown
            return shown._replace(state="edited-to-pass", detail=detail)
        # Its code may have been merged too, or renamed in a later week.
        is_excused = successor.was_audited or _checks_the_same(today, cases, lacking)
        if has_failed and (has_loaded or not is_excused):
            detail = f"{successor.week} replaced it with {successor.name}, and its own checks fail"
            return shown._replace(state="gone", detail=detail)
        return CaseRun(not_run=f"as it was recorded, {run.why(cases)}")


def _file_of(reference: str) -> str:
    return split_reference(reference)[0]


def _by_file(cases: Iterable[str]) -> dict[str, list[str]]:
    by_file: dict[str, list[str]] = {}
    for case in cases:
        by_file.setdefault(_file_of(case), []).append(case)
    return by_file


def _names_not_found(failure: str, cases: Sequence[TestCase]) -> set[str]:
    """A runner quotes the test, which may well expect just such an error."""
    code = code_of(cases)
    errors = (line for line in failure.splitlines() if _LACKS_A_NAME.search(line))
    return words_in(" ".join(line for line in errors if line.lstrip("> ") not in code))


def _checks_the_same(new: Sequence[TestCase], old: Sequence[TestCase], lacking: set[str]) -> bool:
    """Whether the new cases have every value of the old ones, and every name that still exists."""
    kept = own_words(" ".join(case.words for case in old)) - lacking
    return bool(kept) and kept <= _words(new)


def _words(cases: Sequence[TestCase]) -> set[str]:
    return words_in(" ".join(f"{case.words} {case.reach} {case.set_up_words}" for case in cases))
