"""What has become of the mechanism that a recorded Try rests on."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ..host.git import GitError
from ..host.project_history import renames
from ..ledgers.facts import Facts
from ..models.draft import Citation, Try
from ..models.evidence import Evidence
from ..models.paths import canonical_path, leaves_project
from ..models.receipts import Mechanism
from ..models.text import one_line
from ..models.week import Week
from .consolidation import readings_of
from .format_1 import COMMAND, line_hash
from .gather_receipts import resolve, work_tree
from .kinds import KINDS_WITH_REFERENCE, canonical_reference, split_reference
from .sorts import FILES, SORTS
from .sorts.sort import Resolved

SurvivalState = Literal["alive", "changed", "moved", "merged", "gone", "unknown", "prose"]

_NO_EVIDENCE = Evidence()
_WORST_FIRST: tuple[SurvivalState, ...] = ("gone", "unknown", "merged", "moved", "changed", "alive")


class Fate(NamedTuple):
    state: SurvivalState
    detail: str = ""


class SurvivalCheck:
    def __init__(self, root: Path, facts: Facts) -> None:
        self._facts, self._tree = facts, work_tree(root, facts)
        self._in_place: dict[object, Fate] = {}

    def fate_of(self, item: Try, week: Week) -> Fate:
        """Many Try items cite the same thing, so a mechanism that is in place is looked at once."""
        evidence, cited = item.evidence or _NO_EVIDENCE, item.mechanization
        digests = (*evidence.hashes.items(), *evidence.line_hashes.items())
        key = cited.kind, cited.reference, evidence.mechanism, digests, *item.mechanized.paths
        if (fate := self._in_place.get(key)) is None:
            fate = self._fate_of(item, evidence, week)
            if fate.state in ("alive", "changed", "prose"):
                self._in_place[key] = fate
        return fate

    def _fate_of(self, item: Try, evidence: Evidence, week: Week) -> Fate:
        """The reference is the mechanism. Without one, the files that carried the Try are."""
        kind, paths = item.mechanization.kind, item.mechanized.paths
        reference = evidence.mechanism or canonical_reference(kind, item.mechanization.reference)
        if kind in KINDS_WITH_REFERENCE and reference:
            return self._follow(Citation(kind, reference, tuple(paths)), evidence, week)
        paths = [path for path in paths if path and not leaves_project(path)]
        if not (kind and paths):
            return Fate("prose")
        stored = evidence.hashes | evidence.line_hashes
        carriers = [path for path in paths if path in stored] or paths
        fates = (self._follow(Citation(None, path), evidence, week) for path in carriers)
        return min(fates, key=lambda fate: _WORST_FIRST.index(fate.state))

    def _follow(self, cited: Citation, evidence: Evidence, week: Week) -> Fate:
        """A citation with no kind is of a plain file."""
        reference, by_lines = cited.reference, self._own(evidence.line_hashes, cited)
        # Format 1 took any file for a test, and its digests say whether it is as it was.
        now = self._resolve(replace(cited, kind=None) if reference in by_lines else cited)
        if now.lookup.state == "unknown":
            return Fate("unknown", now.lookup.message)
        if by_lines:
            differing = [
                name for name, was in by_lines.items() if line_hash(name, self._tree) != was
            ]
        else:
            present = {
                one
                for part in filter(None, (now.whole, *now.parts))
                for one in part.hashes.values()
            }
            differing = [
                name
                for name, was in self._own(evidence.hashes, cited).items()
                if was not in present
            ]
        if by_lines and not differing:
            return Fate("alive")
        if now.parts:
            others = (name for name in differing if name.removeprefix(COMMAND) != reference)
            return Fate("changed", ", ".join(others)) if differing else Fate("alive")
        return self._search(cited, evidence, week, now)

    def _search(self, cited: Citation, evidence: Evidence, week: Week, now: Resolved) -> Fate:
        """For what is not where it was, or is there only as a stub."""
        file, part = split_reference(cited.reference)
        renamed = self._renamed.get(file)
        for name in filter(None, (cited.reference, file, renamed)):
            since, into = self._absorbed.get(name, (week - 1, ""))
            if since >= week:
                return Fate("merged", f"into {into} in {since}")
        under_new_name = renamed and replace(cited, reference=renamed + (part and f"::{part}"))
        if under_new_name and self._resolve(under_new_name).parts:
            return Fate("moved", f"to {under_new_name.reference}")
        if twin := self._twin(cited, evidence, renamed or file):
            return Fate("moved", f"to {twin}")
        return Fate("gone", now.lookup.message if now.lookup.state == "stub" else "")

    def _resolve(self, cited: Citation) -> Resolved:
        if cited.kind:
            return resolve(replace(cited, paths=()), self._tree)
        return self._tree.once(
            ("file", cited.reference), lambda: FILES.resolve(cited.reference, self._tree)
        )

    @staticmethod
    def _own(hashes: dict[str, str], cited: Citation) -> dict[str, str]:
        """The stored digests that are about this one mechanism."""
        if cited.kind is None:
            return {name: one for name, one in hashes.items() if name == cited.reference}
        return {
            name: one
            for name, one in hashes.items()
            if name == cited.reference or name not in cited.paths
        }

    def _twin(self, cited: Citation, evidence: Evidence, file: str) -> str | None:
        """The same code under another name, or some of its assertions in its file or title."""
        reference = cited.reference
        if was := evidence.line_hashes.get(reference) or evidence.line_hashes.get(
            COMMAND + reference
        ):
            return self._by_line_hash.get(was)
        own = evidence.hashes.get(reference)
        title = reference.rpartition("::")[2]
        for position, mark in enumerate(evidence.marks if cited.kind else filter(None, [own])):
            for mechanism in self._by_mark.get(mark, ()):
                is_near = mechanism.source == file or mechanism.reference.endswith(f"::{title}")
                if position == 0 or mark == own or is_near:
                    return mechanism.reference
        return None

    def _everything(self) -> Iterator[Mechanism]:
        for sort in SORTS:
            for reference in sort.references(self._tree):
                yield from sort.resolve(reference, self._tree).parts

    @cached_property
    def _by_mark(self) -> dict[str, list[Mechanism]]:
        holders: dict[str, list[Mechanism]] = {}
        for mechanism in self._everything():
            for mark in mechanism.marks:
                holders.setdefault(mark, []).append(mechanism)
        return holders

    @cached_property
    def _by_line_hash(self) -> dict[str | None, str]:
        tree = self._tree
        names = [
            *tree.test_roots.among(tree.files.paths),
            *(COMMAND + name for name in tree.commands.defined),
        ]
        return {line_hash(name, tree): name.removeprefix(COMMAND) for name in names}

    def _tries(self) -> Iterator[tuple[Week, Try]]:
        return (
            (row.week, item) for row in self._facts.weeks.winners() for _, item in row.draft.tries()
        )

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """Each old file's latest name, as git follows it."""
        cited = (
            name
            for _, item in self._tries()
            for name in (item.mechanization.reference, *item.mechanized.paths)
        )
        folders = {
            name.partition("/")[0] for name in cited if "/" in name and not leaves_project(name)
        }
        try:
            moves = renames(self._tree.root, {*folders, *self._facts.policy.test_roots})
        except GitError:
            return {}
        latest: dict[str, str] = {}
        for old, new in reversed(moves):
            latest.setdefault(old, latest.get(new, new))
        return latest

    @cached_property
    def _absorbed(self) -> dict[str, tuple[Week, str]]:
        return {
            reference: (week, item.mechanization.reference or one_line(item.text))
            for week, item in self._tries()
            for name in item.mechanized.replaces
            for reference in (canonical_path(name), *(one.reference for one in readings_of(name)))
        }
