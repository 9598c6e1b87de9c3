"""Gathering receipts: what the work tree and git show about the things that a week cites."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from ..host.git import GitError
from ..host.history import History, history
from ..models.draft import Citation
from ..models.facts import Facts
from ..models.mechanisms import Lookup, Offer, Receipt, Receipts, Replacement, Work
from ..models.references import leaves_project
from ..models.rows import ProofRow
from ..models.week import Week
from .format_1 import line_hash
from .kinds import lookup_by_form
from .replacing import replacement_of
from .sorts import FILES, SORTS, sort_for
from .sorts.sort import Resolved
from .tree import Tree
from .week_of_work import WeekOfWork


def work_tree(root: Path, facts: Facts) -> Tree:
    return Tree.on_disk(root, facts.policy.test_roots, facts.quota_rows)


def history_of(root: Path, facts: Facts, week: Week) -> AbstractContextManager[History]:
    zone, is_open = facts.policy.zone, facts.now < facts.policy.grace_end(week)
    return history(root, week.start(zone), week.end(zone), is_open)


def gather_receipts(
    root: Path, facts: Facts, week: Week | None, cited: Collection[Citation], survey: bool
) -> Receipts:
    """`survey` also lists all that could be cited, and what each has gained."""
    now = work_tree(root, facts)
    if week is None:
        return _Gatherer(now, facts, None, "the draft names no week").receipts(week, cited, survey)
    try:
        with history_of(root, facts, week) as past:
            return _Gatherer(now, facts, WeekOfWork(now, facts, week, past)).receipts(
                week, cited, survey
            )
    except GitError as cause:
        return _Gatherer(now, facts, None, str(cause)).receipts(week, cited, survey)


def resolve(citation: Citation, tree: Tree, suggest: bool = False) -> Resolved:
    kind, reference = citation.kind, citation.reference
    if kind is None:
        return Resolved(Lookup("required", "the Try has no kind"))
    if verdict := lookup_by_form(kind, reference):
        return Resolved(verdict)
    return tree.once(
        ("resolved", kind, reference, suggest),
        lambda: sort_for(kind, reference, tree).resolve(reference, tree, suggest),
    )


def file_to_run(citation: Citation, tree: Tree) -> str | None:
    """The test file that a citation names, if it names one."""
    kind, reference = citation.kind, citation.reference
    if kind is None or lookup_by_form(kind, reference):
        return None
    return sort_for(kind, reference, tree).file_to_run(reference)


def proof_hash(path: str, tree: Tree) -> str:
    """What a proof of this test file is about."""
    whole = FILES.resolve(path, tree).whole
    return whole.hashes[path] if whole else ""


class _Gatherer:
    def __init__(self, now: Tree, facts: Facts, past: WeekOfWork | None, no_past: str = "") -> None:
        self._now, self._facts, self._past, self._no_past = now, facts, past, no_past

    def receipts(self, week: Week | None, cited: Collection[Citation], survey: bool) -> Receipts:
        past = self._past
        proofs = [row for row in self._facts.proofs if row.text("week") == str(week)]
        return Receipts(
            week,
            {citation: self._receipt(citation, proofs) for citation in cited},
            past and past.start_commit,
            {one.name: one.later.committed.commit for one in past.windows} if past else {},
            list(self._offers()) if survey else (),
            [(sort.kind, why) for sort in SORTS for why in sort.unread(self._now)]
            if survey
            else (),
        )

    def _receipt(self, citation: Citation, proofs: list[ProofRow]) -> Receipt:
        now, before = self._now, self._past and self._past.before
        resolved = resolve(citation, now, suggest=True)
        paths = [path for path in citation.paths if path and not leaves_project(path)]
        files = filter(None, (FILES.resolve(path, now).whole for path in paths))
        replaced: dict[str, Replacement] = {
            name: replacement_of(name, now, before) for name in citation.replaces
        }
        receipt = Receipt(
            resolved.lookup,
            resolved.whole,
            resolved.parts,
            {name: digest for file in files for name, digest in file.hashes.items()},
            replaced=replaced,
            proof=self._proof(citation, proofs),
        )
        if resolved.lookup.state == "stub":
            return replace(receipt, is_old=bool(before and resolve(citation, before).parts))
        if resolved.lookup.state not in ("found", "none"):
            return receipt
        return replace(receipt, work=self._work(citation, receipt, paths))

    def _work(self, citation: Citation, receipt: Receipt, paths: list[str]) -> Work:
        if (past := self._past) is None:
            return Work(doubt=self._no_past)
        kind, reference = citation.kind, citation.reference
        works = (
            [past.work(sort_for(kind, reference, self._now), reference)]
            if kind and reference
            else []
        )
        works += map(past.work_in_file, paths)
        if len(gone := [name for name, state in receipt.replaced.items() if state == "gone"]) > 1:
            works.append(past.consolidation(citation, gone))
        work = _together(works, f"{kind} names no file in mechanized.paths")
        cited = [receipt.whole.source, *receipt.whole.hashes] if receipt.whole else []
        files = [gain.file for gain in work.gains] or [*cited, *paths]
        if path := next((path for path in files if path in past.misdated), None):
            doubt = f"the dates of the commits that changed {path} contradict their order"
            return replace(work, doubt=f"{doubt} (see {past.misdated[path][:8]})")
        return work

    def _proof(self, citation: Citation, proofs: list[ProofRow]) -> ProofRow | None:
        path = file_to_run(citation, self._now) if proofs else None
        if path is None:
            return None
        current = [
            row
            for row in proofs
            if row.result.reference == path
            and (
                row.result.line_hash == line_hash(path, self._now)
                if row.result.line_hash
                else row.result.hash == proof_hash(path, self._now)
            )
        ]
        return max(reversed(current), key=_decisiveness, default=None)

    def _offers(self) -> Iterator[Offer]:
        for sort in SORTS:
            for reference in sort.references(self._now):
                if sort_for(sort.kind, reference, self._now) is not sort:
                    continue
                parts = sort.resolve(reference, self._now).parts
                gains = self._past.work(sort, reference).gains if self._past and parts else ()
                for part in parts:
                    free = (
                        one.id
                        for one in gains
                        if one.mechanism == part.reference and not one.counted_in
                    )
                    yield Offer(sort.kind, part, frozenset(free))


def _together(works: Sequence[Work], if_none: str) -> Work:
    if gains := [gain for work in works for gain in work.gains]:
        return Work(gains)
    return Work(
        why_not="; ".join(work.why_not for work in works[:3] if work.why_not) or if_none,
        fix=next((work.fix for work in works if work.fix), ""),
        doubt=next((work.doubt for work in works if work.doubt), ""),
        stub=next((work.stub for work in works if work.stub), ""),
    )


def _decisiveness(run: ProofRow) -> tuple[bool, float]:
    """A run that timed out or never started must not wipe out an earlier failure."""
    return run.result.exit_code is not None, run.recorded_at.timestamp() if run.recorded_at else 0
