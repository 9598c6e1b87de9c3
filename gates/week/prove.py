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
from ...host.trees import Folder, history
from ...ledgers.ledger import PROOFS
from ...ledgers.workspace import Workspace
from ...models.draft import Draft
from ...models.errors import Refused
from ...models.evidence import ProofState
from ...models.facts import Facts
from ...models.receipts import Subject
from ...models.rows import Json, Via
from ...models.week import Week
from .lookup import look_up
from .receipts import presence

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


def cited_tests(draft: Draft) -> dict[str, list[str]]:
    """Each cited test, with the media that cite it."""
    media: dict[str, dict[str, None]] = {}
    for path, item in draft.tries():
        if item.mechanization.kind == "commit-gate" and item.mechanization.reference:
            media.setdefault(item.mechanization.reference, {})[str(path[1])] = None
    return {reference: list(names) for reference, names in media.items()}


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
        lookups = {one: look_up(self.facts.catalog, "commit-gate", one) for one in references}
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
        root, catalog = self.workspace.root, self.facts.catalog
        hashes = {
            one: presence(root, catalog, Subject("file", one)).hashes.get(one) for one in references
        }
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
        with history(root, self.week.start(policy.zone)) as past:
            end = policy.grace_end(self.week)
            touched = (past.now() if self.facts.now < end else past.at(end)).touched
            for path in touched:
                old = past.start.read(path)
                if "node_modules" not in path.split("/") and not (
                    old is None and (root / path).is_symlink()
                ):
                    put_file(copy, path, old, like=root / path)

    def _prove_one(self, reference: str, now: Path, before: Path, no_past: str | None) -> Proof:
        path = self.facts.catalog.tests.files[reference]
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
