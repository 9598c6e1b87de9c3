"""The validator. Every front end calls `check`, and `record` appends only what passes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..documents.tree import Node
from ..ledgers.facts import Facts
from ..measures.week_figures import FigureCounts
from ..models.findings import Finding, MediumCounters
from ..models.json_values import Json
from ..models.lines import Tone
from ..models.paths import WHOLE_WEEK
from ..models.week import Week
from .parse import ParsedDraft
from .rules import (
    floor_rules,
    form_rules,
    measure_rules,
    mechanism_rules,
    review_rules,
    wording_rules,
)
from .validation import Validation

# These bind every week. An imported one is held to nothing else.
RULES_OF_FORM = (
    form_rules.week_has_begun,
    form_rules.media_are_known,
    review_rules.comments_are_answered,
    review_rules.rewrite_has_reason,
    review_rules.rewrite_is_current,
)
RULES = (
    *RULES_OF_FORM,
    form_rules.media_are_present,
    form_rules.choices_are_made,
    floor_rules.medium_floors,
    floor_rules.try_floors,
    floor_rules.policy_is_accepted,
    wording_rules.no_padding,
    wording_rules.no_repeats,
    wording_rules.problems_are_linked,
    mechanism_rules.references_exist,
    mechanism_rules.paths_are_inside,
    mechanism_rules.new_is_new,
    mechanism_rules.replaced_are_gone,
    mechanism_rules.cited_tests_pass,
    mechanism_rules.cited_tests_are_run,
    mechanism_rules.new_cases_test_used_code,
    review_rules.incidents_are_answered,
    review_rules.prior_tries_are_graded,
    measure_rules.figures_are_true,
    measure_rules.expectations_can_be_judged,
    measure_rules.expectations_ask_something,
    measure_rules.grades_fit_the_data,
)


VerdictState = Literal[
    "handed-back", "refused", "needs-reply", "needs-acceptance", "checking", "needs-reason", "ready"
]
_VERDICTS: dict[VerdictState, tuple[str, Tone]] = {
    "handed-back": ("is handed back: it waits for the agent", "warn"),
    "refused": ("cannot be recorded", "bad"),
    "needs-reply": ("waits for the agent's reply", "warn"),
    "needs-acceptance": ("waits for a looser rule to be accepted", "warn"),
    "checking": ("is being checked", "muted"),
    "needs-reason": ("needs a reason for the rewrite", "warn"),
    "ready": ("can be recorded", "good"),
}
# Errors that are no fault in the week's items. Each waits for a step that someone has yet to take.
_WAITS: dict[str, VerdictState] = {
    "review.open": "needs-reply",
    "policy.loosened": "needs-acceptance",
    **dict.fromkeys(review_rules.CLEARED_BY_A_REASON, "needs-reason"),
}


class Verdict(NamedTuple):
    """Whether a draft can be recorded, as `retro check`, the top line and the brief all say it."""

    state: VerdictState
    repairs: list[Finding]  # the errors that someone must mend in the draft

    @classmethod
    def of(cls, findings: Sequence[Finding], is_pending: bool = False) -> "Verdict":
        """Where several states apply, the one that `_VERDICTS` lists first is given."""
        errors = [finding for finding in findings if finding.is_error]
        states = {_WAITS.get(error.rule, "refused") for error in errors}
        if any(error.rule == "review.open" and error.path == WHOLE_WEEK.review for error in errors):
            states.add("handed-back")
        states.add("checking" if is_pending else "ready")
        repairs = [error for error in errors if error.rule not in _WAITS]
        return cls(next(state for state in _VERDICTS if state in states), repairs)

    @property
    def words(self) -> str:
        """What follows the week's name in a sentence."""
        return _VERDICTS[self.state][0]

    @property
    def tone(self) -> Tone:
        return _VERDICTS[self.state][1]


@dataclass(frozen=True, eq=False)
class CheckReport:
    week: Week | None
    findings: tuple[Finding, ...]
    validation: Validation | None = None  # None: the file could not be read as a draft at all

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_error]

    @property
    def ok(self) -> bool:
        return self.verdict.state == "ready"

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(self.findings, self.is_pending)

    @property
    def blockers(self) -> list[Finding]:
        """The errors that a supersede reason would not clear."""
        cleared = review_rules.CLEARED_BY_A_REASON
        return [error for error in self.errors if error.rule not in cleared]

    @property
    def counters(self) -> dict[str, MediumCounters]:
        return self.validation.counters if self.validation else {}

    def unverified(self, medium: str | None = None) -> int:
        """How many references the check declined to judge."""
        unknown = (finding for finding in self.findings if finding.rule == "reference.unknown")
        return sum(medium in (None, finding.medium) for finding in unknown)

    @property
    def is_pending(self) -> bool:
        """Whether the draft cites something that has not been looked up yet, as in the UI."""
        if (validation := self.validation) is None:
            return False
        if not validation.facts.has_receipts or validation.data.is_pending:
            return True
        return len(validation.receipts) < len(validation.tries)

    @property
    def figures(self) -> FigureCounts:
        if self.validation is None:
            return FigureCounts()
        return self.validation.data.backing.counts

    @property
    def floors_reason(self) -> str | None:
        """Why the operator lowered this week's floors, if they were."""
        decision = self.validation and self.validation.facts.decisions.lowered_floors(self.week)
        return decision.reason if decision else None

    def to_json(self) -> Json:
        judgements = self.validation.data.judgements if self.validation else []
        return {
            "ok": self.ok,
            "week": self.week and str(self.week),
            "counters": {
                medium: {name: counter.to_json() for name, counter in counters.items()}
                for medium, counters in self.counters.items()
            },
            "mechanisms": self.validation.mechanism_counts if self.validation else {},
            "figures": self.figures._asdict(),
            "judged": [judgement.to_json() for judgement in judgements],
            "unverified": self.unverified(),
            "loweredFloors": self.floors_reason,
            "findings": [finding.to_json() for finding in self.findings],
        }


def check(parsed: ParsedDraft, facts: Facts) -> CheckReport:
    """Every finding and counter of a draft, in one pass and without any I/O."""
    document = parsed.document
    if (root := document.root) is None:
        return CheckReport(parsed.week, document.faults)
    validation = Validation(parsed, facts)
    rules = RULES_OF_FORM if validation.is_imported else RULES
    findings = list(document.faults)
    findings += _not_caused_by(findings, form_rules.from_field_errors(parsed.errors, root))
    findings += _not_caused_by(
        findings, (finding for rule in rules for finding in rule(validation))
    )
    findings += form_rules.no_tokens(root)
    return CheckReport(parsed.week, _with_lines(findings, document.name, root), validation)


def _not_caused_by(causes: list[Finding], findings: Iterable[Finding]) -> list[Finding]:
    """The findings outside the unreadable fields, so that none is also called empty."""
    paths = {cause.path for cause in causes if cause.path or cause.rule != "draft.syntax"}
    return [
        finding
        for finding in findings
        if paths.isdisjoint(finding.path[:end] for end in range(len(finding.path) + 1))
    ]


def _with_lines(findings: list[Finding], file: str, root: Node) -> tuple[Finding, ...]:
    """The findings with their file, line and column: errors first, then in the file's order."""

    def placed(finding: Finding) -> Finding:
        spot = finding if finding.line else root.nearest(finding.path)
        return finding._replace(file=finding.file or file, line=spot.line, column=spot.column)

    def order(finding: Finding) -> tuple[object, ...]:
        return finding.severity, finding.file == file, finding.line, finding.column

    return tuple(sorted(map(placed, findings), key=order))
