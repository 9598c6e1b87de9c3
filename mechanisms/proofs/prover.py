"""Running tests with and without the week's work, and judging each cited case by the two runs."""

import os
import threading
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ...host.sandbox import NoSandbox
from ...host.scratch import scratch_folder
from ...host.throwaway import NoThrowaway, Throwaway, Throwaways, unsealed
from ...ledgers.audit_history import passed_sealed_in_audits
from ...ledgers.facts import Facts
from ...ledgers.rows import ProofRow
from ...ledgers.workspace import Workspace
from ...models.evidence import NOT_RUN, UNSEALED, ProofState
from ..existence import TESTS
from ..kinds import split_reference
from ..reading.code.outline import TestCase, words_in
from ..reading.project_tree import ProjectTree
from ..runners.file_run import FileRun, in_parallel, run_files
from .other_code import OtherCode, OtherRun
from .rollback import Rollback
from .stored import hash_of_test
from .wants import (
    A_FILE,
    A_WRITE,
    hindrance,
    stand_in,
    variable_wanted,
    variables_in_words,
    want_shown_by,
    withheld,
)

_CitedCases = Mapping[str, list[TestCase]]  # of one file, by the reference that names them
_FAILURES = ("failed", "broken")
_BUT_WITHOUT = "it passes, but without the week's work"
_ON_PROSE = "it needs the week's prose, and none of its code or configuration"
_ONLY_WITH_MORE = "it passes only with what testsMayUse allows"
_NEVER_MORE = "A case in its file has passed sealed before, so the file is given nothing more"


class Proof(NamedTuple):
    reference: str
    state: ProofState
    detail: str
    has_passed: bool = False
    exit_code: int | None = None  # of the run as things are
    output: str = ""  # shown, but not stored: the ledger is committed, and output may hold secrets
    sandbox: str = ""  # the back end's name, UNSEALED or NOT_RUN
    on_prose: bool = False  # it `passes`, and fails once the week's prose is taken away too

    def to_json(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("state", "detail", "output", "sandbox")}


class _Before(NamedTuple):
    """The project without a part of the week's work. None where the week has no such part."""

    without_code: OtherCode | None = None  # nor its configuration and data
    without_prose_too: OtherCode | None = None


class Prover:
    """Proves the cited tests of one week. `rollback` is its work, or why git cannot show that."""

    def __init__(
        self,
        tree: ProjectTree,
        facts: Facts,
        rollback: Rollback | str,
        seconds: float,
        stop: threading.Event,
    ) -> None:
        self._tree, self._policy, self._rollback = tree, facts.policy, rollback
        self._earlier_proofs, self._weeks = facts.proofs, facts.weeks
        self._seconds, self._stop = seconds, stop
        self._networked = threading.Lock()  # such runs could meet on a port or in a database

    def prove(self, references: Sequence[str]) -> Generator[Proof]:
        """Yield each proof as soon as its file has run. Nothing more comes once `stop` is set."""
        by_file: dict[str, dict[str, list[TestCase]]] = {}
        for reference in references:
            resolved = TESTS.resolve(reference, self._tree)
            if resolved.parts:
                path = split_reference(reference)[0]
                by_file.setdefault(path, {})[reference] = TESTS.cases(reference, self._tree)
            else:
                yield Proof(reference, "unknown", resolved.existence.message)
        if not by_file:
            return
        try:
            with scratch_folder() as scratch:
                for proofs in self._prove_files(by_file, scratch):
                    if self._stop.is_set():
                        return
                    yield from proofs
        except NoThrowaway as cause:
            for cited in by_file.values():
                yield from (Proof(reference, "unknown", str(cause)) for reference in cited)

    def _prove_files(
        self, by_file: Mapping[str, _CitedCases], scratch: Path
    ) -> Iterator[list[Proof]]:
        try:
            versions = Throwaways(self._tree.root, scratch)
        except NoSandbox as cause:
            for path, cited in by_file.items():
                yield self._with_no_sandbox(path, cited, scratch, str(cause))
            return
        now, before = versions.version({}), self._versions_before(by_file, versions)
        jobs = (partial(self._prove_file, *file, now, before) for file in by_file.items())
        with in_parallel(jobs, self._stop) as finished:
            for proofs in finished:
                yield [proof._replace(sandbox=now.sandbox_name) for proof in proofs]

    def _versions_before(self, tests: Collection[str], versions: Throwaways) -> _Before:
        tree, rollback = self._tree, self._rollback
        if isinstance(rollback, str):
            return _Before()
        work = rollback.undone(tests)
        code = {path: old for path, old in work.items() if not rollback.is_prose(path)}
        return _Before(
            OtherCode(tree, code, tree, versions, self._run_in) if code else None,
            OtherCode(tree, work, tree, versions, self._run_in) if work != code else None,
        )

    def _with_no_sandbox(
        self, path: str, cited: _CitedCases, scratch: Path, cause: str
    ) -> list[Proof]:
        """Old code lacks the guard that its test exercises, so at most today's runs here."""
        if not self._policy.tests_may_use.unsealed:
            return [Proof(name, "unknown", cause, sandbox=NOT_RUN) for name in cited]
        if self._sealed_passes_in(path):
            detail = f"a case in its file has passed sealed, and {cause}"
            return [Proof(name, "unknown", detail, sandbox=NOT_RUN) for name in cited]
        run = self._run(path, unsealed(self._tree.root, scratch))
        detail = "it passes unsealed, and only a sandbox can run it without the week's work"
        proofs: list[Proof] = []
        for name, cases in cited.items():
            proof = _by_one_run(name, cases, run, detail)._replace(sandbox=UNSEALED)
            if doubt := run.doubt_about(cases):
                proof = proof._replace(state="unknown", detail=doubt)
            proofs.append(proof)
        return proofs

    def _sealed_passes_in(self, path: str) -> dict[str, list[ProofRow]]:
        """The file's cases that have passed with nothing more than a sandbox, and their proofs."""
        audited = passed_sealed_in_audits(Workspace(self._tree.root), self._weeks)
        passes: dict[str, list[ProofRow]] = {
            name: [] for name in audited if split_reference(name)[0] == path
        }
        for row in self._earlier_proofs:
            is_sealed = row.sandbox not in ("", UNSEALED) and row.detail != _ONLY_WITH_MORE
            # Before format 5, only these two states tell that there was a sandbox.
            has_passed = row.state in ("bites", "passes") or (row.passed and is_sealed)
            if has_passed and split_reference(row.reference)[0] == path:
                passes.setdefault(row.reference, []).append(row)
        return passes

    def _prove_file(
        self,
        path: str,
        cited: _CitedCases,
        now: Throwaway,
        before: _Before,
    ) -> list[Proof]:
        run = self._run(path, now)
        passing = {name: cases for name, cases in cited.items() if run.outcome(cases) == "passed"}
        old_run = before.without_code.run(path) if before.without_code and passing else None
        proofs = {
            name: Proof(name, *self._verdict(cases, old_run, now), True, run.status)
            for name, cases in passing.items()
        }
        unmoved = [name for name, proof in proofs.items() if proof.state == "passes"]
        if unmoved and before.without_prose_too:
            bare_run = before.without_prose_too.run(path)
            for name in unmoved:
                if bare_run.outcome(cited[name]) == "failed":
                    proofs[name] = proofs[name]._replace(detail=_ON_PROSE, on_prose=True)
        rest = {name: cases for name, cases in cited.items() if name not in passing}
        proofs |= {proof.reference: proof for proof in self._not_passing(path, rest, run, now)}
        return [proofs[name] for name in cited]

    def _verdict(
        self,
        cases: list[TestCase],
        old_run: OtherRun | None,
        place: Throwaway,
    ) -> tuple[ProofState, str]:
        """Judge cases that pass today by their run without the week's work."""
        if isinstance(self._rollback, str):
            return "unknown", f"it passes, but {self._rollback}"
        if old_run is None or (outcome := old_run.outcome(cases)) == "passed":
            return "passes", "it passes without the week's work too"
        if outcome != "failed":
            return "unknown", f"{_BUT_WITHOUT} {old_run.why(cases)}"
        if lack := hindrance(old_run.file_run(cases), cases, place):
            return "unknown", f"{_BUT_WITHOUT} it fails for want of {lack}"
        if (missing := old_run.missing_for(cases)) and missing <= self._rollback.moved_functions:
            return "unknown", f"{_BUT_WITHOUT} {min(missing)} is not where it looks"
        if not old_run.is_repeated(cases):
            return "unknown", f"{_BUT_WITHOUT} it fails only some of the time"
        return "bites", "it passes, and fails without the week's work"

    def _not_passing(
        self, path: str, cited: _CitedCases, run: FileRun, now: Throwaway
    ) -> Iterator[Proof]:
        """Run them again with what the policy allows, and then ask what they still want."""
        if not cited:
            return
        may_use, last = self._policy.tests_may_use, now
        allowed = {name: os.environ[name] for name in may_use.env if name in os.environ}
        # A case that needed nothing and now reaches out may have lost its guard.
        passes = self._sealed_passes_in(path)
        is_suspect = any(run.outcome(TESTS.cases(name, self._tree)) in _FAILURES for name in passes)
        if is_suspect:
            allowed = {}
        elif may_use.network or allowed:
            last = now.allowing(allowed, may_use.network)
            with self._networked:
                run = self._run(path, last)
        named = withheld(self._named_variables, last.variables)
        stand_ins = {name: stand_in(os.environ[name]) for name in named}
        run_with_stand_ins = cache(lambda: self._run(path, now.allowing(allowed | stand_ins)))

        def want_of(cases: list[TestCase]) -> str:
            want = want_shown_by(run, cases, {*last.variables, *stand_ins})
            if want or not stand_ins:
                return want
            return variable_wanted(run, run_with_stand_ins(), cases, stand_ins)

        def excuse_of(name: str, cases: list[TestCase]) -> str:
            own_hash = hash_of_test(name, self._tree)
            passed_in = {row.sandbox for row in passes.get(name, ()) if row.hash == own_hash}
            if lack := hindrance(run, cases, last):
                is_new_want = lack in (A_FILE, A_WRITE) and last.sandbox_name in passed_in
                return "" if is_new_want else f"it fails for want of {lack}"
            if passed_in:
                return ""
            if not (want := want_of(cases)):
                return "" if passes else run.doubt_about(cases)
            advice = (
                _NEVER_MORE if is_suspect else "Tests run sealed: see testsMayUse in the policy"
            )
            return f"it fails for want of {want}. {advice}"

        for name, cases in cited.items():
            proof = _by_one_run(name, cases, run, _ONLY_WITH_MORE)
            if run.outcome(cases) in _FAILURES and (excuse := excuse_of(name, cases)):
                proof = proof._replace(state="unknown", detail=excuse)
            elif proof.state == "fails" and (read := named & words_in(run.failure_of(cases))):
                hint = f"It was not given {variables_in_words(read)}: see testsMayUse in the policy"
                proof = proof._replace(detail=f"{proof.detail}. {hint}")
            yield proof

    @cached_property
    def _named_variables(self) -> set[str]:
        """The variables of this process that the project's code names."""
        names = {name for name in os.environ if name.isupper() and len(name) > 2}
        code = filter(self._tree.is_code, self._tree.files.paths)
        return {name for path in code for name in names & words_in(self._tree.text(path))}

    def _run(self, path: str, place: Throwaway) -> FileRun:
        return self._run_in(path, self._tree, place)

    def _run_in(self, path: str, tree: ProjectTree, place: Throwaway) -> FileRun:
        return run_files([path], self._policy, tree, place, self._seconds, self._stop)[path]


def _by_one_run(reference: str, cases: list[TestCase], run: FileRun, if_passed: str) -> Proof:
    """What today's code alone can show, which is never that a case bites."""
    outcome = run.outcome(cases)
    if outcome == "passed":
        return Proof(reference, "unknown", if_passed, True, run.status)
    state: ProofState = "fails" if outcome in _FAILURES else "unknown"
    return Proof(reference, state, run.why(cases), False, run.status, run.output_about(cases))
