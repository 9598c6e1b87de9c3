"""A recorded week changes only knowingly, and with a reason."""

from collections.abc import Iterator

from ....models.findings import Finding
from ....models.policy import Floor
from ....models.text import counted, is_placeholder, length, visible
from ..case import Case

CLEARED_BY_A_REASON = ("week.duplicate", "supersede.reason")
REASON = ("supersede", "reason")


def reason_shortfall(reason: str, floor: Floor) -> str | None:
    """Why a supersede reason will not do, if it will not."""
    if length(reason) < floor.min or not visible(reason):
        return (
            f"the reason has {counted(length(reason), 'character')} and needs {max(floor.min, 1)}"
        )
    return "the reason is only a placeholder" if is_placeholder(reason) else None


def rewrite_has_reason(case: Case) -> Iterator[Finding]:
    row, reason = case.facts.weeks.winner(case.week), case.draft.supersede.reason
    floor = case.standard.floor("supersedeReason")
    if row is None:
        if case.week and visible(reason):
            message = f"{case.week} was never recorded, so there is nothing to supersede"
            yield Finding("supersede.nothing", ("supersede",), message, "Leave the reason out.")
    elif not visible(reason):
        message = f"{row.week} is already recorded ({row.when})"
        fix = f"To rewrite it, say why in {floor.min} characters: --supersede or supersede.reason."
        yield Finding("week.duplicate", ("week",), message, fix)
    elif shortfall := reason_shortfall(reason, floor):
        fix = "Say what was wrong with the recorded row."
        yield Finding("supersede.reason", REASON, shortfall, fix, floor.why)


def rewrite_is_current(case: Case) -> Iterator[Finding]:
    row, based_on = case.facts.weeks.winner(case.week), case.draft.based_on.strip().lower()
    if not based_on or not case.week or (row and row.id == based_on):
        return
    if row is None:
        message = f"the draft started from a row, but {case.week} has none in this ledger"
        fix = "If you copied another week's draft, remove basedOn."
    else:
        message = (
            f"the draft started from a row that no longer wins; {row.short_id} does ({row.when})"
        )
        fix = f"Carry over what `retro diff {row.week}` shows, then set `basedOn: {row.id}`."
    yield Finding("supersede.stale", ("basedOn",), message, fix)
