"""Do the cited tests bite: does each pass now, and fail without the week's work?"""

import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...host import clock
from ...host.git import GitError
from ...host.process import Run
from ...host.scratch import copy_project, put_file, run_in
from ...host.trees import Folder
from ...ledgers.ledger import PROOFS
from ...ledgers.workspace import Workspace
from ...mechanisms.receipts import file_to_run, history_of, proof_hash, work_tree
from ...mechanisms.sorts.test_cases import TestCases
from ...models.draft import Draft
from ...models.errors import Refused
from ...models.evidence import ProofState
from ...models.facts import Facts
from ...models.rows import Json, Via
from ...models.week import Week

DEFAULT_SECONDS = 60


@dataclass(frozen=True)
class Proof:
    reference: str
    state: ProofState
    detail: str
    exit_code: int | None = None  # of the run as things are
    output: str = ""  # shown, but not stored: the ledger is committed, and output may hold secrets

    def to_json(self) -> Json:
        return {
            "reference": self.reference,
            "state": self.state,
            "detail": self.detail,
            "output": self.output,
        }


def cited_tests(root: Path, facts: Facts, draft: Draft) -> dict[str, list[str]]:
    """Each cited test file, with the media that cite it."""
    tree = work_tree(root, facts)
    media: dict[str, dict[str, None]] = {}
    for path, item in draft.tries():
        if file := file_to_run(item.citation, tree):
            media.setdefault(file, {})[str(path[1])] = None
    return {file: list(names) for file, names in media.items()}


@dataclass
class Prover:
    workspace: Workspace
    facts: Facts
    week: Week
    via: Via
    seconds: float = DEFAULT_SECONDS
    stop: threading.Event = field(default_factory=threading.Event)

    def prove(self, references: Sequence[str]) -> Iterator[Proof]:
        """Run each test in throwaway copies, and put each result that says something on record."""
        if any(loosening.path == ("testCommand",) for loosening in self.facts.loosenings):
            raise Refused(
                "testCommand has changed. The operator must run `retro policy accept` first."
            )
        tree = work_tree(self.workspace.root, self.facts)
        lookups = {one: TestCases().resolve(one, tree).lookup for one in references}
        runnable = [one for one in references if lookups[one].state == "found"]
        yield from (
            Proof(one, "unknown", lookups[one].message) for one in references if one not in runnable
        )
        if not self.facts.policy.test_command:
            yield from (Proof(one, "unknown", "the policy has no testCommand") for one in runnable)
        elif runnable:
            with tempfile.TemporaryDirectory(
                prefix="retro-prove-", ignore_cleanup_errors=True
            ) as scratch:
                yield from self._prove_in(Path(scratch).resolve(), runnable)

    def _prove_in(self, scratch: Path, references: list[str]) -> Iterator[Proof]:
        root = self.workspace.root
        hashes = {one: proof_hash(one, work_tree(root, self.facts)) for one in references}
        now, before = (copy_project(root, scratch / name) for name in ("now", "before"))
        try:
            no_past = None
            self._take_back(before)
        except GitError as cause:
            no_past = str(cause)
        for reference in references:
            proof = self._prove_one(reference, now, before, no_past)
            if self.stop.is_set():
                return
            content: Json = {
                "week": str(self.week),
                "reference": reference,
                "hash": hashes[reference],
            }
            content |= {"state": proof.state, "detail": proof.detail, "exitCode": proof.exit_code}
            with self.workspace.locked():
                PROOFS.append(
                    self.workspace,
                    content,
                    self.via,
                    clock.now().astimezone(self.facts.policy.zone),
                )
            yield proof

    def _take_back(self, copy: Path) -> None:
        policy, root = self.facts.policy, self.workspace.root
        with history_of(root, self.facts, self.week) as past:
            end = policy.grace_end(self.week)
            touched = (past.now() if self.facts.now < end else past.at(end)).touched
            for path in touched:
                old = past.start.read(path)
                if "node_modules" not in path.split("/") and not (
                    old is None and (root / path).is_symlink()
                ):
                    put_file(copy, path, old, like=root / path)

    def _prove_one(self, reference: str, now: Path, before: Path, no_past: str | None) -> Proof:
        path = reference
        first = self._run(now, path)
        if first.status is None:
            return Proof(reference, "unknown", first.output)
        if first.status:
            return Proof(
                reference, "fails", f"it exits with {first.status}", first.status, first.output
            )
        if no_past:
            return Proof(reference, "unknown", f"it passes, but {no_past}", 0)
        real, old = self.workspace.root / path, Folder(before).read(path)
        put_file(before, path, real.read_bytes(), like=real)
        second = self._run(before, path)
        put_file(before, path, old, like=real)
        if second.status is None:
            return Proof(
                reference, "unknown", f"it passes, but without the week's work {second.output}", 0
            )
        if second.status:
            return Proof(reference, "bites", "it passes, and fails without the week's work", 0)
        return Proof(reference, "passes", "it passes without the week's work too", 0)

    def _run(self, folder: Path, path: str) -> Run:
        template = self.facts.policy.test_command
        has_place = any("{path}" in word for word in template)
        command = [word.replace("{path}", path) for word in template] + (
            [] if has_place else [path]
        )
        run = run_in(folder, command, self.seconds, self.stop)
        no_runner = re.fullmatch(r"\S*python\S*: No module named \S+\s*", run.output)
        if run.status in (126, 127) or no_runner:
            cause = "its module is not installed" if no_runner else f"status {run.status}"
            return Run(
                None, f"`{' '.join(template)}`, the policy's testCommand, could not start: {cause}"
            )
        return run
