"""Running the cases in force on today's code, and handing the judge those that need a verdict."""

import posixpath
import re
import threading
import time
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

from ...host.sandbox import NoSandbox
from ...host.scratch import scratch_folder
from ...host.throwaway import NoThrowaway, Throwaway, Throwaways
from ...ledgers.facts import Facts
from ...models.choices import TEST_SECONDS
from ...models.errors import Refused
from ...models.evidence import UNCOMMITTED, MechanismState
from ..existence import TESTS
from ..kinds import split_reference
from ..proofs.prover import Proof, Prover
from ..proofs.wants import hindrance, want_shown_by
from ..reading.project_tree import ProjectTree
from ..runners.file_run import FileRun, batches_of, in_parallel, run_files
from ..runners.javascript_runners import MOCHA
from ..runners.launch import launch_for
from ..runners.python_runners import PYTEST, UNITTEST
from .entry import AuditEntry
from .judge import Judge, short_wait
from .past import Past, blamed

_FAILURES = ("failed", "broken")
# They load all test files into one process, so one file's set-up reaches the others.
_SHARE_A_PROCESS = (PYTEST, UNITTEST, MOCHA)
_NO_LONGER = "it can no longer be run here"


@dataclass(frozen=True)
class RunOptions:
    """How a caller follows the runs, limits them and stops them."""

    on_progress: Callable[[int, int], object] = lambda done, total: None  # counted in test files
    stop: threading.Event = field(default_factory=threading.Event)
    seconds: float = TEST_SECONDS  # for each run
    is_sealed_only: bool = False  # no case gets what testsMayUse allows
    order: Sequence[str] = ()  # the test files to start with
    deadline: float | None = None  # by time.monotonic(). It sets `stop`, and is no cancellation


class CaseRuns:
    """Runs each test file once. More is run only for a case that failed, changed or went.

    `known` is the last audit's states, and `sealed` the cases that have passed sealed before.

    A case that has passed sealed is never given what `testsMayUse` allows. If it reaches for the
    network later, it may have lost the guard that kept it from sending.
    """

    def __init__(
        self,
        past: Past,
        facts: Facts,
        options: RunOptions,
        known: Mapping[str, MechanismState],
        sealed: Collection[str],
    ) -> None:
        self._past, self._tree, self._facts, self._options = past, past.now, facts, options
        self._known, self._sealed = known, sealed
        self._prover = Prover(self._tree, facts, "", options.seconds, options.stop)
        self._by_file: dict[str, list[AuditEntry]] = {}
        self._in_company: dict[tuple[str, ...], dict[str, FileRun]] = {}
        self._one_at_a_time = threading.Lock()
        self._is_late = False
        self.entries: list[AuditEntry] = []  # those that were reached
        self.passed_sealed: set[str] = set()
        self.not_reached: list[str] = []  # test files

    def run(self, entries: Sequence[AuditEntry]) -> None:
        """Raises Refused if it is stopped before its deadline."""
        for entry in sorted(entries, key=lambda entry: entry.found.last_good):  # by incident
            if entry.case or _awaits_verdict(entry):
                file = split_reference(entry.case or entry.reference)[0]
                self._by_file.setdefault(file, []).append(entry)
        first = [path for path in self._options.order if path in self._by_file]
        self.not_reached = list(dict.fromkeys((*first, *self._by_file)))
        if why_not := self._why_nothing_runs():
            self._give_up(why_not)
        elif self.not_reached:
            try:
                with scratch_folder() as scratch, self._until_deadline():
                    self._run_jobs(self._jobs(Throwaways(self._tree.root, scratch)))
            except NoSandbox as cause:
                self._run_with_no_sandbox(str(cause))
            except NoThrowaway as cause:
                self._give_up(str(cause))

    def _why_nothing_runs(self) -> str:
        if key := self._facts.unaccepted_test_setting:
            return f"{key} has changed, and the operator has not accepted that"
        return "" if self._facts.policy.runs_tests else "the policy has no testCommand"

    def _give_up(self, cause: str) -> None:
        for path in self.not_reached:
            self.entries += (_not_run(entry, cause) for entry in self._by_file[path] if entry.case)

    @contextmanager
    def _until_deadline(self) -> Generator[None]:
        def end() -> None:
            self._is_late = True
            self._options.stop.set()

        deadline = self._options.deadline
        timer = threading.Timer((deadline or 0) - time.monotonic(), end)
        if deadline is not None:
            timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _run_jobs(self, jobs: Sequence[Callable[[], dict[str, list[AuditEntry]]]]) -> None:
        options, total = self._options, len(self._by_file)
        options.on_progress(0, total)
        with in_parallel(jobs, options.stop) as finished:
            for by_file in filter(None, finished):
                for path, entries in by_file.items():
                    self.entries += entries
                    self.not_reached.remove(path)
                options.on_progress(total - len(self.not_reached), total)
        if options.stop.is_set() and not self._is_late:
            done = total - len(self.not_reached)
            raise Refused(f"cancelled after {done} of {total} test files in force.")

    def _jobs(self, versions: Throwaways) -> list[Callable[[], dict[str, list[AuditEntry]]]]:
        stage = versions.version({})
        return [partial(self._run_batch, batch, stage, versions) for batch in self._batches()]

    def _batches(self) -> Iterator[list[str]]:
        """In a given order the batches start small and double, so the first files end first."""
        waiting, size = self.not_reached, 1 if self._options.order else len(self.not_reached)
        while waiting:
            part, waiting, size = waiting[:size], waiting[size:], 2 * size
            together: list[str] = []
            for path in part:
                # A file that is known not to pass may hang, and would hold up its whole batch.
                known = [self._known_of(entry) for entry in self._by_file[path] if entry.case]
                if known and not any(found.is_about_a_run or found.not_run for found in known):
                    together.append(path)
                else:
                    yield [path]
            yield from batches_of(together, self._facts.policy, self._tree)

    def _run_file(self, path: str, tree: ProjectTree, stage: Throwaway, seconds: float) -> FileRun:
        return run_files([path], self._facts.policy, tree, stage, seconds, self._options.stop)[path]

    def _run_today(self, paths: Sequence[str], stage: Throwaway) -> dict[str, FileRun]:
        options, policy = self._options, self._facts.policy
        return run_files(paths, policy, self._tree, stage, options.seconds, options.stop)

    def _known_of(self, entry: AuditEntry) -> MechanismState:
        return self._known.get(entry.reference, MechanismState())

    def _has_passed_sealed(self, entry: AuditEntry) -> bool:
        names = entry.case, entry.reference, self._known_of(entry).moved_to
        return entry.recorded.has_passed or any(name in self._sealed for name in names)

    # One batch, from its run to its verdicts.

    def _run_batch(
        self, batch: Sequence[str], stage: Throwaway, versions: Throwaways
    ) -> dict[str, list[AuditEntry]]:
        has_cases = any(entry.case for entry in self._by_file[batch[0]])
        runs = self._run_today(batch, stage) if has_cases else {}
        if len(batch) > 1 and runs[batch[0]].status is None:
            runs = self._after_time_out(runs, stage)
        judged: dict[str, list[AuditEntry]] = {}
        for path in batch:
            if self._options.stop.is_set():
                break
            entries = self._by_file[path]
            judge = Judge(self._past, self._facts, versions, self._run_file, self._options.seconds)
            done = self._judge_cases(path, runs[path], stage, judge) if has_cases else []
            done += (self._judge_absence(entry, judge) for entry in entries if not entry.case)
            if not self._options.stop.is_set():  # a run that was cut short says nothing
                judged[path] = done
        return judged

    def _after_time_out(self, batch: dict[str, FileRun], stage: Throwaway) -> dict[str, FileRun]:
        """Run the files one by one. If all but one are quick, the time-out was that one's."""
        seconds, taken = self._options.seconds, 0.0
        runs: dict[str, FileRun] = {}
        for path in batch:
            began = time.monotonic()
            run = self._run_file(path, self._tree, stage, short_wait(seconds))
            if run.status is not None:
                runs[path] = run
                taken += time.monotonic() - began
        slow = [path for path in batch if path not in runs]
        if len(slow) == 1 and taken < seconds / 4:
            return batch | runs
        return runs | {path: self._run_file(path, self._tree, stage, seconds) for path in slow}

    def _judge_absence(self, entry: AuditEntry, judge: Judge) -> AuditEntry:
        if entry.successor:
            return judge.edit(entry)
        return judge.deletion(entry, was_failing=self._known_of(entry).is_about_a_run)

    def _judge_cases(
        self, path: str, run: FileRun, stage: Throwaway, judge: Judge
    ) -> list[AuditEntry]:
        entries = [entry for entry in self._by_file[path] if entry.case]

        def outcome(entry: AuditEntry) -> str:
            return run.outcome(TESTS.cases(entry.case, self._tree))

        # In a batch only a pass can be trusted, and one failure may be chance.
        doubted = [entry for entry in entries if outcome(entry) not in ("passed", "skipped")]
        if run.status is not None and not all(map(self._is_known_to_fail, doubted)):
            passing = [entry for entry in entries if outcome(entry) == "passed"]
            judged = [self._passed(entry, judge) for entry in passing]
            entries = [entry for entry in entries if outcome(entry) != "passed"]
            run = self._run_today([path], stage)[path]
        else:
            judged = []
        failed = [entry for entry in entries if outcome(entry) in _FAILURES]
        # A case that needed nothing and now reaches out may have lost its guard.
        may_want_more = failed and not any(map(self._has_passed_sealed, failed))
        may_use = self._facts.policy.tests_may_use
        if may_want_more and self._options.is_sealed_only and (may_use.network or may_use.env):
            entries = [entry for entry in entries if outcome(entry) not in _FAILURES]
            may_want_more = False
        proofs = self._prove(failed) if may_want_more else {}
        for entry in entries:
            proof = proofs.get(entry.case)
            if outcome(entry) == "passed":
                judged.append(self._passed(entry, judge))
            elif proof and proof.has_passed:
                judged.append(entry._replace(ran=True))
            else:
                judged.append(self._not_passing(entry, run, proof, stage, judge))
        return judged

    def _passed(self, entry: AuditEntry, judge: Judge) -> AuditEntry:
        self.passed_sealed.add(entry.case)
        entry = entry._replace(ran=True)
        return judge.edit(entry) if _awaits_verdict(entry) else entry

    def _is_known_to_fail(self, entry: AuditEntry) -> bool:
        """Whether an audit has judged its failure. Work that was committed since is traced anew."""
        known = self._known_of(entry)
        is_committed_since = known.commit == UNCOMMITTED and known.last_good != self._past.head
        return known.is_about_a_run and known.is_judged and not is_committed_since

    def _not_passing(
        self, entry: AuditEntry, run: FileRun, proof: Proof | None, stage: Throwaway, judge: Judge
    ) -> AuditEntry:
        cases, known = TESTS.cases(entry.case, self._tree), self._known_of(entry)
        outcome, why = run.outcome(cases), run.why(cases)
        broken = entry._replace(ran=True, output=run.output_about(cases))
        if self._is_known_to_fail(entry):
            return broken.with_verdict(known)
        lack = want = ""
        if outcome in _FAILURES:
            lack = hindrance(run, cases, stage)
            want = lack or want_shown_by(run, cases, stage.variables)
            why = proof.detail if proof else f"it fails for want of {want}" if want else why
        is_plain = proof.state == "fails" if proof else outcome in _FAILURES and not want
        not_run = _not_run(entry, f"{_NO_LONGER}: {why}" if entry.found.has_run else why)
        is_as_before = not is_plain and not_run.found.not_run == known.not_run
        # A case that has never run to its end has no commit on which a control would pass.
        has_no_control = not entry.found.has_run and (outcome == "skipped" or run.status is None)
        if is_as_before or has_no_control:
            return not_run
        step = judge.breaking_step(entry, hangs=run.status is None)
        # The project's whole run is slow. A caller in a hurry waits for it only if tests changed.
        is_code_alone = step and not judge.differs_in_tests(step.before)
        may_lean = run.status is not None and not (self._options.deadline and is_code_alone)
        if may_lean and self._passes_in_company(entry, stage):
            return self._passed(entry, judge)
        if step is None:
            # With no commit to try, its sealed pass stands in for the control.
            was_sealed = self._has_passed_sealed(entry) and not judge.controls(entry)
            if not (is_plain or (was_sealed and want and not lack)):
                return not_run
        if want and not is_plain:
            why = f"it now reaches for {want}"
        state = "gone" if outcome == "skipped" else "failing"
        verdict = MechanismState(
            state=state, detail=why, is_skipped=state == "gone", is_judged=True
        )
        return blamed(broken.with_verdict(verdict), step)

    def _passes_in_company(self, entry: AuditEntry, stage: Throwaway) -> bool:
        """Whether the case passes beside its package's other test files, as the project runs it."""
        tree, policy, path = self._tree, self._facts.policy, split_reference(entry.case)[0]
        launch = launch_for(path, policy, tree)
        if not (launch and launch.batches and launch.runner and launch.runner in _SHARE_A_PROCESS):
            return False
        name = posixpath.basename(path)
        others = [
            other
            for other in tree.test_files
            if posixpath.basename(other) != name  # a report tells files apart by their names alone
            and re.fullmatch(launch.runner.finds, posixpath.relpath(other, launch.package))
            and tree.has(other)
            and launch_for(other, policy, tree) == launch
        ]
        if not others:
            return False
        files = tuple(sorted((path, *others)))
        with self._one_at_a_time:
            if files not in self._in_company:
                self._in_company[files] = self._run_today(files, stage)
        return self._in_company[files][path].outcome(TESTS.cases(entry.case, tree)) == "passed"

    # Cases that may need more than a sandbox gives.

    def _prove(self, entries: Sequence[AuditEntry]) -> dict[str, Proof]:
        """Run them as a proof does, which gives what the policy allows and names what they lack."""
        cases = sorted({entry.case for entry in entries})
        with self._one_at_a_time, closing(self._prover.prove(cases)) as proofs:
            return {proof.reference: proof for proof in proofs}

    def _run_with_no_sandbox(self, cause: str) -> None:
        def run(path: str) -> dict[str, list[AuditEntry]]:
            entries = [entry for entry in self._by_file[path] if entry.case]
            if not may_run or any(map(self._has_passed_sealed, entries)):
                return {path: [_not_run(entry, cause) for entry in entries]}
            proofs = self._prove(entries)
            if self._options.stop.is_set():
                return {}
            return {path: [_by_proof(entry, proofs[entry.case]) for entry in entries]}

        may_run = self._facts.policy.tests_may_use.unsealed
        if not self._options.is_sealed_only:
            with self._until_deadline():
                self._run_jobs([partial(run, path) for path in self.not_reached])


def _awaits_verdict(entry: AuditEntry) -> bool:
    """Whether it is a case that was edited, replaced or deleted, and has not been judged yet."""
    found = entry.found
    is_touched = found.version or found.state in ("gone", "merged")
    return entry.is_case and bool(is_touched) and not found.is_judged


def _not_run(entry: AuditEntry, cause: str) -> AuditEntry:
    return entry.with_found(not_run=cause)


def _by_proof(entry: AuditEntry, proof: Proof) -> AuditEntry:
    if proof.has_passed:
        return entry._replace(ran=True)
    if proof.state != "fails":
        return _not_run(entry, proof.detail)
    verdict = MechanismState(state="failing", detail=proof.detail)
    return entry._replace(ran=True, output=proof.output).with_verdict(verdict)
