"""Running tests with and without the week's work, and judging each cited case by the two runs."""

import os
import re
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from msgspec import Struct

from ..host.isolation.isolated_project import IsolatedProject, isolate
from ..host.isolation.real_project import NoSafeCopy, RealProject
from ..host.isolation.scratch import scratch_folder
from ..models.evidence import ProofState
from .code.outline import TestCase
from .kinds import split_reference
from .project_tree import ProjectTree
from .rollback import Rollback
from .runners import runner_of
from .runners.file_run import FileRun, run_file
from .sorts import TESTS

_COLLISION = re.compile(r"EADDRINUSE|[Aa]ddress already in use|database is locked")


class Proof(Struct, frozen=True):
    reference: str
    state: ProofState
    detail: str
    has_passed: bool = False
    exit_code: int | None = None  # of the run as things are
    output: str = ""  # shown, but not stored: the ledger is committed, and output may hold secrets

    def to_json(self) -> dict[str, object]:
        return {"state": self.state, "detail": self.detail, "output": self.output}


class Prover(Struct, frozen=True):
    tree: ProjectTree
    test_command: Sequence[str]
    rollback: Rollback | None
    why_no_rollback: str
    seconds: float
    stop: threading.Event

    def prove(self, references: Sequence[str]) -> Generator[Proof]:
        """Each proof as soon as its file has run. Nothing more comes once `stop` is set."""
        by_file: dict[str, dict[str, list[TestCase]]] = {}
        for reference in references:
            if why_not := self._why_not(reference):
                yield Proof(reference, "unknown", why_not)
            else:
                by_file.setdefault(split_reference(reference)[0], {})[reference] = TESTS.cases(
                    reference, self.tree
                )
        try:
            yield from self._prove_files(by_file) if by_file else ()
        except NoSafeCopy as cause:
            why_not = f"no safe copy of the project could be made: {cause}"
            yield from (
                Proof(one, "unknown", why_not) for tests in by_file.values() for one in tests
            )

    def _why_not(self, reference: str) -> str:
        path, runner = split_reference(reference)[0], runner_of(self.test_command)
        if not (resolved := TESTS.resolve(reference, self.tree)).parts:
            return resolved.lookup.message
        if not self.test_command:
            return "the policy has no testCommand"
        if runner and not re.fullmatch(runner.runs, path):
            return f"{runner.name}, the policy's testCommand, cannot run such a file"
        return ""

    def _prove_files(self, by_file: Mapping[str, Mapping[str, list[TestCase]]]) -> Iterator[Proof]:
        project = RealProject.at(self.tree.root)
        undone = self.rollback.undone(by_file) if self.rollback else {}
        with scratch_folder(project.top) as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
            try:
                making = pool.submit(isolate, project, undone, scratch) if undone else None
                stages = _Stages(isolate(project, {}, scratch), making and making.result())
                running = {pool.submit(self._run_both, path, stages): path for path in by_file}
                doubted: list[str] = []
                for finished in as_completed(running):
                    path, runs = running[finished], finished.result()
                    if self.stop.is_set():
                        return
                    if _is_doubted(by_file[path], runs, is_alone=len(by_file) == 1):
                        doubted.append(path)
                    else:
                        yield from self._judged(by_file[path], runs, undone, stages, path)
                for path in doubted:
                    proofs = self._judged(
                        by_file[path], self._run_both(path, stages), undone, stages, path
                    )
                    yield from () if self.stop.is_set() else proofs
            except BaseException:
                self.stop.set()  # or leaving the pool would wait for every test
                raise

    def _run(self, path: str, stage: IsolatedProject) -> FileRun:
        return run_file(path, tuple(self.test_command), self.tree, stage, self.seconds, self.stop)

    def _run_both(self, path: str, stages: "_Stages") -> "_Runs":
        """The side without the work goes first, so it never fails for having run second."""
        before = stages.before and self._run(path, stages.before)
        return _Runs(self._run(path, stages.now), before)

    def _judged(
        self,
        tests: Mapping[str, list[TestCase]],
        runs: "_Runs",
        undone: Mapping[str, object],
        stages: "_Stages",
        path: str,
    ) -> list[Proof]:
        proofs = [self._proof(reference, cases, runs, undone) for reference, cases in tests.items()]
        # What passed first and failed second may only have tripped over what its first run left.
        tripped = [
            proof.reference
            for proof in proofs
            if proof.state == "fails"
            and runs.before
            and runs.before.outcome(tests[proof.reference]) == "passed"
        ]
        if not (tripped and stages.before):
            return proofs
        again, detail = self._run(path, stages.before), "it fails whenever it is run a second time"
        return [
            Proof(proof.reference, "unknown", detail, output=proof.output)
            if proof.reference in tripped and again.outcome(tests[proof.reference]) != "passed"
            else proof
            for proof in proofs
        ]

    def _proof(
        self, reference: str, cases: list[TestCase], runs: "_Runs", undone: Mapping[str, object]
    ) -> Proof:
        now, before = runs.now, runs.before
        outcome = now.outcome(cases)
        if outcome != "passed":
            state: ProofState = "fails" if outcome in ("failed", "broken") else "unknown"
            return Proof(
                reference, state, now.why(cases), False, now.status, now.output_about(cases)
            )

        def passed(state: ProofState, detail: str) -> Proof:
            return Proof(reference, state, detail, True, now.status)

        if self.rollback is None:
            return passed("unknown", f"it passes, but {self.why_no_rollback}")
        if before is None or (earlier := before.outcome(cases)) == "passed":
            return passed("passes", "it passes without the week's work too")
        error = before.report.load_error
        if earlier == "failed" or (error and self.rollback.is_needed_by(cases, undone, error)):
            return passed("bites", "it passes, and fails without the week's work")
        return passed("unknown", f"it passes, but without the week's work {before.why(cases)}")


class _Stages(Struct, frozen=True):
    now: IsolatedProject
    before: IsolatedProject | None  # None: the week changed nothing but tests


class _Runs(Struct, frozen=True):
    now: FileRun
    before: FileRun | None


def _is_doubted(tests: Mapping[str, list[TestCase]], runs: _Runs, is_alone: bool) -> bool:
    """Tests that ran side by side may have fought over a port or a database."""
    has_failed = any(runs.now.outcome(cases) == "failed" for cases in tests.values())
    return not is_alone and bool(
        has_failed or (runs.before and _COLLISION.search(runs.before.output))
    )
