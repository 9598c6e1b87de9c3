"""Running tests with and without the week's work, and judging each cited case by the two runs."""

import os
import re
import threading
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ...host.sandbox import HOW_TO_GET_ONE, why_no_sandbox
from ...host.throwaway import NoThrowaway, Throwaway, copied, scratch_folder, sealed
from ...models.evidence import ProofState
from ...models.policy import Policy
from ..code.outline import TestCase, words_in
from ..kinds import split_reference
from ..project_tree import ProjectTree
from ..runners.file_run import FileRun, run_files
from ..sorts import TESTS
from .rollback import Rollback

_CitedCases = Mapping[str, list[TestCase]]  # of one file, by the reference that names them
_FAILURES = ("failed", "broken")
_BUT_WITHOUT = "it passes, but without the week's work"


class Proof(NamedTuple):
    reference: str
    state: ProofState
    detail: str
    has_passed: bool = False
    exit_code: int | None = None  # of the run as things are
    output: str = ""  # shown, but not stored: the ledger is committed, and output may hold secrets

    def to_json(self) -> dict[str, object]:
        return {"state": self.state, "detail": self.detail, "output": self.output}


class Prover:
    """Proves the cited tests of one week. `rollback` is its work, or why git cannot show that."""

    def __init__(
        self,
        tree: ProjectTree,
        policy: Policy,
        rollback: Rollback | str,
        seconds: float,
        stop: threading.Event,
    ) -> None:
        self._tree, self._policy, self._rollback = tree, policy, rollback
        self._seconds, self._stop = seconds, stop
        self._networked = threading.Lock()  # such runs could meet on a port or in a database

    def prove(self, references: Sequence[str]) -> Generator[Proof]:
        """Each proof as soon as its file has run. Nothing more comes once `stop` is set."""
        by_file: dict[str, dict[str, list[TestCase]]] = {}
        for reference in references:
            resolved = TESTS.resolve(reference, self._tree)
            if resolved.parts:
                path = split_reference(reference)[0]
                by_file.setdefault(path, {})[reference] = TESTS.cases(reference, self._tree)
            else:
                yield Proof(reference, "unknown", resolved.lookup.message)
        if not by_file:
            return
        try:
            with scratch_folder() as scratch:
                for proofs in self._prove_files(by_file, scratch):
                    if self._stop.is_set():
                        return
                    yield from proofs
        except NoThrowaway as cause:
            why_not = f"no throwaway version of the project could be made: {cause}"
            for cited in by_file.values():
                yield from (Proof(reference, "unknown", why_not) for reference in cited)

    def _prove_files(
        self, by_file: Mapping[str, _CitedCases], scratch: Path
    ) -> Iterator[list[Proof]]:
        now = sealed(self._tree.root, {}, scratch)
        if cause := why_no_sandbox(now.sandbox):
            yield from self._run_unsealed(by_file, scratch, cause)
            return
        undone = {} if isinstance(self._rollback, str) else self._rollback.undone(by_file)
        before = sealed(self._tree.root, undone, scratch) if undone else None
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            running = [
                pool.submit(self._prove_file, path, cited, now, before, undone)
                for path, cited in by_file.items()
            ]
            try:
                yield from (finished.result() for finished in as_completed(running))
            except BaseException:
                self._stop.set()  # or leaving the pool would wait for every test
                raise

    def _run_unsealed(
        self, by_file: Mapping[str, _CitedCases], scratch: Path, cause: str
    ) -> Iterator[list[Proof]]:
        """Old code lacks the guard that its test exercises, so only today's runs here."""
        copy = copied(self._tree.root, scratch)
        detail = f"it passes, but a proof needs a sandbox, and {cause}. {HOW_TO_GET_ONE}"
        for path, cited in by_file.items():
            run = self._run(path, copy)
            yield [_by_one_run(name, cases, run, detail) for name, cases in cited.items()]

    def _prove_file(
        self,
        path: str,
        cited: _CitedCases,
        now: Throwaway,
        before: Throwaway | None,
        undone: Mapping[str, object],
    ) -> list[Proof]:
        run = self._run(path, now)
        passing = {name: cases for name, cases in cited.items() if run.outcome(cases) == "passed"}
        old_run = self._run(path, before) if before and passing else None
        proofs = {
            name: Proof(name, *self._verdict(cases, old_run, undone), True, run.status)
            for name, cases in passing.items()
        }
        rest = {name: cases for name, cases in cited.items() if name not in passing}
        proofs |= {proof.reference: proof for proof in self._not_passing(path, rest, run, now)}
        return [proofs[name] for name in cited]

    def _verdict(
        self, cases: list[TestCase], old_run: FileRun | None, undone: Mapping[str, object]
    ) -> tuple[ProofState, str]:
        """On cases that pass today."""
        if isinstance(self._rollback, str):
            return "unknown", f"it passes, but {self._rollback}"
        if old_run is None or (outcome := old_run.outcome(cases)) == "passed":
            return "passes", "it passes without the week's work too"
        failure = old_run.failure_of(cases)
        if moved := self._rollback.moved_name_in(failure, cases):
            return "unknown", f"{_BUT_WITHOUT} {moved} is not where it looks"
        error = old_run.report.load_error
        if outcome == "failed" or (error and self._rollback.is_needed_by(cases, undone, error)):
            return "bites", "it passes, and fails without the week's work"
        return "unknown", f"{_BUT_WITHOUT} {old_run.why(cases)}"

    def _not_passing(
        self, path: str, cited: _CitedCases, run: FileRun, now: Throwaway
    ) -> Iterator[Proof]:
        """Run them again with what the policy allows, and then ask what they still want."""
        if not cited:
            return
        may_use, last = self._policy.tests_may_use, now
        allowed = {name: os.environ[name] for name in may_use.env if name in os.environ}
        if may_use.network or allowed:
            last = now.allowing(allowed, may_use.network)
            with self._networked:
                run = self._run(path, last)
        named = _withheld(self._named_variables, last.variables)
        stand_ins = {name: _stand_in(os.environ[name]) for name in named}
        run_with_stand_ins = cache(lambda: self._run(path, now.allowing(allowed | stand_ins)))

        def want_of(cases: list[TestCase]) -> str:
            code = "\n".join(case.text for case in cases)
            want = want_shown_by(run.failure_of(cases), code, last.variables)
            if want or not stand_ins:
                return want
            again = run_with_stand_ins()
            gets_further = again.outcome(cases) == "passed" or want_shown_by(
                again.failure_of(cases), code, os.environ
            )
            return _variables_in_words(stand_ins) if gets_further else ""

        for name, cases in cited.items():
            proof = _by_one_run(name, cases, run, "it passes only with what testsMayUse allows")
            if run.outcome(cases) in _FAILURES and (want := want_of(cases)):
                detail = f"it fails for want of {want}"
                if want != _A_WRITE:  # which no setting allows
                    detail += ". Tests run sealed: see testsMayUse in the policy"
                proof = proof._replace(state="unknown", detail=detail)
            yield proof

    @cached_property
    def _named_variables(self) -> set[str]:
        """The variables of this process that the project's code names."""
        names = {name for name in os.environ if name.isupper() and len(name) > 2}
        code = filter(self._tree.is_code, self._tree.files.paths)
        return {name for path in code for name in names & words_in(self._tree.text(path))}

    def _run(self, path: str, place: Throwaway) -> FileRun:
        command = tuple(self._policy.test_command)
        return run_files([path], command, self._tree, place, self._seconds, self._stop)[path]


def _by_one_run(reference: str, cases: list[TestCase], run: FileRun, if_passed: str) -> Proof:
    """What today's code alone can show, which is never that a case bites."""
    outcome = run.outcome(cases)
    if outcome == "passed":
        return Proof(reference, "unknown", if_passed, True, run.status)
    state: ProofState = "fails" if outcome in _FAILURES else "unknown"
    return Proof(reference, state, run.why(cases), False, run.status, run.output_about(cases))


# Telling a case that is wrong from one that wants what the sandbox withholds.

_CONNECTION = re.compile(
    r"ECONNREFUSED|ENETUNREACH|EHOSTUNREACH|EAI_AGAIN|ENOTFOUND|ConnectionRefused|UnknownHost"
    r"|(?i:connection refused|network is unreachable|fetch failed|no such host|dial (?:tcp|udp)"
    r"|failure in name resolution|name or service not known|failed to lookup address"
    r"|(?:could not|couldn't|can't|cannot|failed to|unable to) (?:connect|resolve host))"
)
# The sandbox mounts a few files read-only, and an older kernel's overlay refuses some writes.
_REFUSED_WRITE = re.compile(
    r"EROFS|EXDEV|EOVERFLOW|Read-only file system|cross-device link|Value too large for defined"
)
_A_WRITE = "a write that the sandbox refuses"
_NAME = r"([A-Z][A-Z0-9_]{2,})\b"
# As in process.env.NAME, os.environ["NAME"], ENV.fetch("NAME"), env::var("NAME") and $NAME.
_LOOK_UP = r"(?i:\b(?:get|lookup)?env(?:iron)?\W{1,3}(?:(?:get|fetch|var)\W+)?)|\$\{?"
_READ = re.compile(rf"""(?:{_LOOK_UP}){_NAME}(?!['"\]]*\s*=[^=])""")
_MISSING_KEY = re.compile(rf"(?:KeyError|key not found): \W{_NAME}")
_SAID_TO_BE_MISSING = (
    re.compile(rf"(?i:environment variable|env var)\W+{_NAME}"),
    re.compile(rf"\b{_NAME}\W* (?:(?:is |parameter )?not set|must be set|unbound variable)"),
)
_SHELLS_OWN = {"PWD", "OLDPWD", "SHLVL", "TMPDIR"}


def want_shown_by(failure: str, code: str, given: Collection[str]) -> str:
    """What a failure shows the case to want, if anything. `code` is the case's own."""
    # A runner quotes the test, which may well name the very error that it expects.
    if any(sign not in code for sign in _CONNECTION.findall(failure)):
        return "a connection"
    if any(sign not in code for sign in _REFUSED_WRITE.findall(failure)):
        return _A_WRITE
    read = set(_READ.findall(f"{code}\n{failure}"))
    missing = read.intersection(_MISSING_KEY.findall(failure))
    for pattern in _SAID_TO_BE_MISSING:
        missing.update(found[1] for found in pattern.finditer(failure) if found[0] not in code)
    return _variables_in_words(_withheld(read, given) | missing.difference(given))


def _withheld(names: Iterable[str], given: Collection[str]) -> set[str]:
    """Those of the variables that are set here, and not in the sandbox."""
    return {name for name in names if name in os.environ and name not in given} - _SHELLS_OWN


def _variables_in_words(names: Collection[str]) -> str:
    if not names:
        return ""
    return f"the variable {' or '.join(sorted(names)[:3])}"


def _stand_in(value: str) -> str:
    """A value of the same form that gives nothing away. A URL keeps its scheme."""
    scheme = re.match(r"(?:[a-z+]+://)?", value)
    start = scheme.end() if scheme else 0
    return value[:start] + re.sub(r"[^\W\d]", "x", re.sub(r"\d", "1", value[start:]))
