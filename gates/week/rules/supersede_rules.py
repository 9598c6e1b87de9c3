"""A recorded week changes only knowingly, and with a reason."""

from collections.abc import Iterator

from ....models.findings import Finding
from ....models.text import visible
from ..validation import Validation

CLEARED_BY_A_REASON = ("week.duplicate", "supersede.reason")
REASON = ("supersede", "reason")


def rewrite_has_reason(validation: Validation) -> Iterator[Finding]:
    row, reason = validation.facts.weeks.winner(validation.week), validation.draft.supersede.reason
    floor = validation.requirements.floor("supersedeReason")
    if row is None:
        if validation.week and visible(reason):
            message = f"{validation.week} was never recorded, so there is nothing to supersede"
            yield Finding("supersede.nothing", ("supersede",), message, "Leave the reason out.")
    elif not visible(reason):
        message = f"{row.week} is already recorded ({row.when})"
        fix = f"To rewrite it, say why in {floor.min} characters: --supersede or supersede.reason."
        yield Finding("week.duplicate", ("week",), message, fix)
    elif shortfall := floor.why_not_a_reason(reason):
        fix = "Say what was wrong with the recorded row."
        yield Finding("supersede.reason", REASON, shortfall, fix, floor.why)


def rewrite_is_current(validation: Validation) -> Iterator[Finding]:
    row, based_on = (
        validation.facts.weeks.winner(validation.week),
        validation.draft.based_on.strip().lower(),
    )
    if not based_on or not validation.week or (row and row.id == based_on):
        return
    if row is None:
        message = f"the draft started from a row, but {validation.week} has none in this ledger"
        fix = "If you copied another week's draft, remove basedOn."
    else:
        message = (
            f"the draft started from a row that no longer wins; {row.short_id} does ({row.when})"
        )
        fix = f"Carry over what `retro diff {row.week}` shows, then set `basedOn: {row.id}`."
    yield Finding("supersede.stale", ("basedOn",), message, fix)
