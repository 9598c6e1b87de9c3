"""The validator. Every front end calls `check`, and `record` appends only what passes it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...models.counters import Counter
from ...models.document import Node, Source
from ...models.facts import Facts
from ...models.findings import Finding
from ...models.week import Week
from .case import Case
from .reading import draft_in, tidy, week_in
from .rules import (
    floors,
    padding,
    policy,
    receipts,
    references,
    repeats,
    review,
    secrets,
    shape,
    supersede,
    whole_week,
)

# These bind every week. An imported one is held to nothing else.
RULES_OF_FORM = (
    whole_week.has_begun,
    whole_week.media_are_known,
    review.comments_are_answered,
    supersede.rewrite_has_reason,
    supersede.rewrite_is_current,
)
RULES = (
    *RULES_OF_FORM,
    whole_week.media_are_present,
    shape.choices_are_made,
    floors.medium_floors,
    floors.try_floors,
    padding.no_padding,
    repeats.no_repeats,
    references.references_exist,
    receipts.paths_are_inside,
    receipts.new_is_new,
    receipts.replaced_are_gone,
    receipts.cited_tests_pass,
    receipts.cited_tests_are_run,
    policy.policy_is_accepted,
    review.prior_tries_are_graded,
)


@dataclass(frozen=True, eq=False)
class Report:
    week: Week | None
    findings: tuple[Finding, ...]
    case: Case | None = None  # None: there was nothing that could be read as a draft

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_error]

    @property
    def ok(self) -> bool:
        return not self.errors and not self.is_pending

    @property
    def blockers(self) -> list[Finding]:
        """The errors that a supersede reason would not clear."""
        return [error for error in self.errors if error.rule not in supersede.CLEARED_BY_A_REASON]

    @property
    def counters(self) -> dict[str, dict[str, Counter]]:
        return self.case.counters if self.case else {}

    def unverified(self, medium: str | None = None) -> int:
        """How many references the check declined to judge."""
        unknown = (one for one in self.findings if one.rule == "reference.unknown")
        return sum(medium in (None, finding.medium) for finding in unknown)

    @property
    def is_pending(self) -> bool:
        """Whether the draft cites something that the facts do not cover yet, as in the UI."""
        case = self.case
        return case is not None and (
            case.facts.receipts is None or len(case.receipts) < len(case.tries)
        )

    @property
    def floors_reason(self) -> str | None:
        """Why the operator lowered this week's floors, if they were."""
        lowering = self.case and self.case.facts.decisions.week_floors(self.week)
        return lowering.text("reason") if lowering else None

    def to_json(self) -> dict[str, object]:
        return {
            "ok": self.ok,
            "week": self.week and str(self.week),
            "counters": {
                medium: {name: counter.to_json() for name, counter in counters.items()}
                for medium, counters in self.counters.items()
            },
            "mechanisms": self.case.mechanisms if self.case else {},
            "unverified": self.unverified(),
            "loweredFloors": self.floors_reason,
            "findings": [finding.to_json() for finding in self.findings],
        }


def check(source: Source, facts: Facts, filed_under: Week | None = None) -> Report:
    """Every finding and counter of a draft, in one pass and without any I/O."""
    week = week_in(source, filed_under)
    if source.root is None:
        return Report(week, source.faults)
    standard = facts.standard(week)
    root = tidy(source.root, standard)
    draft, misfits = draft_in(root)
    case = Case(draft, week, standard, facts)
    findings = list(source.faults)
    findings += _not_caused_by(findings, shape.from_misfits(misfits, root))
    ruled = (
        finding for rule in (RULES_OF_FORM if case.is_imported else RULES) for finding in rule(case)
    )
    findings += _not_caused_by(findings, ruled)
    findings += secrets.no_tokens(root, facts.token_shapes)
    return Report(week, _placed(findings, source.name, root), case)


def _not_caused_by(causes: list[Finding], findings: Iterable[Finding]) -> list[Finding]:
    """A field that could not be read is complained about once, not also called empty."""
    paths = {cause.path for cause in causes if cause.path or cause.rule != "draft.syntax"}
    return [
        one
        for one in findings
        if paths.isdisjoint(one.path[:end] for end in range(len(one.path) + 1))
    ]


def _placed(findings: list[Finding], file: str, root: Node) -> tuple[Finding, ...]:
    def place(finding: Finding) -> Finding:
        spot = finding if finding.line else root.nearest(finding.path)
        return replace(finding, file=finding.file or file, line=spot.line, column=spot.column)

    return tuple(
        sorted(
            map(place, findings),
            key=lambda one: (one.severity, one.file == file, one.line, one.column),
        )
    )
