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
                path = split_reference(reference)[0]
                by_file.setdefault(path, {})[reference] = TESTS.cases(reference, self.tree)
        if not by_file:
            return
        try:
            yield from self._prove_files(by_file)
        except NoSafeCopy as cause:
            why_not = f"no safe copy of the project could be made: {cause}"
            for tests in by_file.values():
                yield from (Proof(reference, "unknown", why_not) for reference in tests)

    def _why_not(self, reference: str) -> str:
        if not (resolved := TESTS.resolve(reference, self.tree)).parts:
            return resolved.lookup.message
        return ""

    def _prove_files(self, by_file: Mapping[str, Mapping[str, list[TestCase]]]) -> Iterator[Proof]:
        project = RealProject.at(self.tree.root)
        undone = self.rollback.undone(by_file) if self.rollback else {}
        with scratch_folder(project.top) as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
            try:
                making = pool.submit(isolate, project, undone, scratch) if undone else None
                copies = _Copies(isolate(project, {}, scratch), making and making.result())
                running = {pool.submit(self._run_both, path, copies): path for path in by_file}
                to_rerun: list[str] = []
                for finished in as_completed(running):
                    path, runs = running[finished], finished.result()
                    if self.stop.is_set():
                        return
                    if _may_have_collided(by_file[path], runs, is_alone=len(by_file) == 1):
                        to_rerun.append(path)
                    else:
                        yield from self._judged(by_file[path], runs, undone, copies, path)
                for path in to_rerun:
                    runs = self._run_both(path, copies)
                    proofs = self._judged(by_file[path], runs, undone, copies, path)
                    if not self.stop.is_set():
                        yield from proofs
            except BaseException:
                self.stop.set()  # or leaving the pool would wait for every test
                raise

    def _run(self, path: str, copy: IsolatedProject) -> FileRun:
        return run_file(path, tuple(self.test_command), self.tree, copy, self.seconds, self.stop)

    def _run_both(self, path: str, copies: "_Copies") -> "_Runs":
        """The side without the work goes first, so it never fails for having run second."""
        before = copies.before and self._run(path, copies.before)
        return _Runs(self._run(path, copies.now), before)

    def _judged(
        self,
        tests: Mapping[str, list[TestCase]],
        runs: "_Runs",
        undone: Mapping[str, object],
        copies: "_Copies",
        path: str,
    ) -> list[Proof]:
        """The proof of each cited test of one file."""
        proofs = {name: self._proof(name, cases, runs, undone) for name, cases in tests.items()}
        if not (runs.before and copies.before):
            return list(proofs.values())
        # What passed first and failed second may only have tripped over what its first run left.
        suspects = [
            name
            for name, proof in proofs.items()
            if proof.state == "fails" and runs.before.outcome(tests[name]) == "passed"
        ]
        if suspects:
            rerun = self._run(path, copies.before)
            detail = "it fails whenever it is run a second time"
            for name in suspects:
                if rerun.outcome(tests[name]) != "passed":
                    proofs[name] = Proof(name, "unknown", detail, output=proofs[name].output)
        return list(proofs.values())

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


class _Copies(Struct, frozen=True):
    """The project with the week's work, and without it."""

    now: IsolatedProject
    before: IsolatedProject | None  # None: the week changed nothing but tests


class _Runs(Struct, frozen=True):
    now: FileRun
    before: FileRun | None


def _may_have_collided(tests: Mapping[str, list[TestCase]], runs: _Runs, is_alone: bool) -> bool:
    """Tests that ran side by side may have fought over a port or a database."""
    has_failed = any(runs.now.outcome(cases) == "failed" for cases in tests.values())
    return not is_alone and bool(
        has_failed or (runs.before and _COLLISION.search(runs.before.output))
    )
