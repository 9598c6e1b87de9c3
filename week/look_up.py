"""Looking up mechanisms on disk and in git: those that a draft cites, and those that it could."""

import re
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from ..documents.tree import Document
from ..ledgers.draft_file import read_draft
from ..ledgers.facts import Facts
from ..ledgers.workspace import Workspace
from ..measures.measuring import measure_named, measure_week
from ..measures.week_figures import WeekFigures
from ..mechanisms.audit.audit import WEEKS_CHECKED, with_recent_incidents
from ..mechanisms.kinds import KINDS_WITH_REFERENCE, canonical_reference
from ..mechanisms.reading.excerpts import masked_code
from ..mechanisms.receipts import gather_receipts, work_tree
from ..models.draft import Draft, Kind
from ..models.lines import Span
from ..models.receipts import FoundWork, Mechanism, Receipts, WorkPiece
from ..models.text import comparable
from ..models.week import Week
from .check import CheckReport, check
from .parse import ParsedDraft, parse_draft
from .validation import Validation


def with_receipts(
    workspace: Workspace, facts: Facts, parsed: ParsedDraft, survey: bool = False
) -> Facts:
    """The facts with what the draft cites looked up, and its measures counted.

    `survey` is for the app: it adds all that could be cited, and the rows behind each figure.
    """
    tree, week = work_tree(workspace.root, facts), parsed.week
    # DuckDB counts in a process of its own, while this one reads the code.
    with ThreadPoolExecutor(1) as pool:
        measured = pool.submit(measure_week, workspace, facts, week, parsed.draft, survey)
        receipts = gather_receipts(tree, facts, week, parsed.citations, survey)
        facts = replace(facts, receipts=receipts)
        if week:
            # The incident that a grade names may be among the mechanisms of any week.
            names_one = any(grade.incident for _, grade in parsed.draft.grades())
            facts = with_recent_incidents(tree, facts, week, None if names_one else WEEKS_CHECKED)
    return facts.with_measured(week, measured.result())


def look_up_and_check(workspace: Workspace, facts: Facts, parsed: ParsedDraft) -> CheckReport:
    return check(parsed, with_receipts(workspace, facts, parsed))


def survey(workspace: Workspace, facts: Facts, week: Week) -> tuple[Facts, set[str]]:
    """The facts with all that could be cited, and the ids of the work that the week has claimed."""
    document = read_draft(workspace, workspace.draft(week)) or Document("", None)
    parsed = parse_draft(document, facts, week)
    receipts = gather_receipts(
        work_tree(workspace.root, facts), facts, week, parsed.citations, survey=True
    )
    declared = {piece.name for piece in _quota_gains(receipts)}
    names = {quota.measure for quota in facts.quota_rows if quota.title in declared}
    measured = measure_named(workspace, facts, names)
    facts = replace(facts, receipts=receipts).with_measured(week, measured)
    if parsed.document.root:
        return facts, Validation(parsed, facts).claimed_pieces()
    row = facts.weeks.winner(week)
    return facts, set(row.counted_states if row else ())


# The references that a Try could cite, searched as one types.


class ReferenceMatch(NamedTuple):
    kind: Kind
    mechanism: Mechanism
    pieces: frozenset[str]  # what it gained in the week, by id
    is_claimed: bool  # the draft's Try items have all of that

    @property
    def reference(self) -> str:
        return self.mechanism.reference

    @property
    def preview(self) -> str:
        return masked_code(self.mechanism.source, self.mechanism.text)

    @property
    def is_built(self) -> bool:
        return bool(self.pieces)

    @property
    def is_free(self) -> bool:
        return self.is_built and not self.is_claimed

    def to_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "reference": self.reference,
            "source": self.mechanism.source,
            "line": self.mechanism.line,
            "preview": self.preview,
            "parsed": self.mechanism.is_parsed,
            "built": self.is_built,
            "claimed": self.is_claimed,
        }


def search_references(
    facts: Facts, claimed: Collection[str], kind: Kind | None = None, query: str = ""
) -> list[ReferenceMatch]:
    """The references that hold the query's characters in order, the tightest match first.

    Among equally good matches, the week's work comes first, and of that what is not `claimed`.
    The facts must hold a survey.
    """
    ranked: list[tuple[tuple[int, bool, bool, int], ReferenceMatch]] = []
    refused = _refused_quotas(facts, claimed)
    kinds: Sequence[Kind] = [kind] if kind else KINDS_WITH_REFERENCE
    for searched in kinds:
        wanted = comparable(canonical_reference(searched, query)).replace(" ", "")[:200]
        # Possessive, so that a long query cannot make the search backtrack.
        pattern = re.compile("".join(f"[^{re.escape(c)}]*+({re.escape(c)})" for c in wanted))
        for offer in (offer for offer in facts.receipts.offers if offer.kind == searched):
            name = comparable(offer.mechanism.reference).replace(" ", "")
            if wanted in name:
                tightness, spread = int(name != wanted), 0
            elif match := pattern.match(name):
                tightness, spread = 2, match.end() - match.start(1)
            else:
                continue
            pieces = frozenset(piece.id for piece in offer.pieces) - refused
            is_claimed = bool(pieces) and pieces.issubset(claimed)
            found = ReferenceMatch(searched, offer.mechanism, pieces, is_claimed)
            ranked.append(((tightness, not found.is_free, not found.is_built, spread), found))
    return [found for _, found in sorted(ranked, key=lambda entry: entry[0])]


def _quota_gains(receipts: Receipts) -> list[WorkPiece]:
    return [piece for offer in receipts.offers if offer.kind == "quota" for piece in offer.pieces]


def _refused_quotas(facts: Facts, claimed: Collection[str]) -> set[str]:
    """The ids of the quotas that back no Try: they ask for nothing, or repeat a measure."""
    declared = _quota_gains(facts.receipts)
    demanding = (
        WeekFigures(Draft(), facts.receipts.week, facts).demanding(FoundWork(declared)).pieces
    )
    claimed_last = sorted(demanding, key=lambda piece: piece.id in claimed)
    by_measure = {piece.measure or piece.id: piece.id for piece in claimed_last}
    return {piece.id for piece in declared}.difference(by_measure.values())


def unclaimed_work(facts: Facts, claimed: set[str]) -> Iterator[ReferenceMatch]:
    """The week's work that no Try has. The facts must hold a survey.

    Work that several references lead to is offered once: under its case, or else its command.
    """
    offered = set(claimed)
    free = [found for found in search_references(facts, claimed) if found.is_free]
    free.sort(key=lambda found: (len(found.pieces), found.reference == found.mechanism.source))
    for found in free:
        if not found.pieces <= offered:
            offered |= found.pieces
            yield found


def match_mark(match: ReferenceMatch) -> Span:
    if match.is_free:
        return "+ ", "good"
    return "= " if match.is_built else "  ", "muted"
