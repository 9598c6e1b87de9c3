"""The week itself, and its set of media."""

from collections.abc import Iterator

from ....models.findings import Finding
from ....models.text import closest, did_you_mean, one_line, quoted
from ....models.week import Week
from ..case import Case


def has_begun(case: Case) -> Iterator[Finding]:
    this_week = case.facts.policy.week_at(case.facts.now)
    fix = f"Write it as `week: {case.week or this_week}`."
    try:
        named = Week.parse(case.draft.week)
    except ValueError as cause:
        message = one_line(str(cause)) if case.draft.week else "the draft names no week"
        yield Finding("week.invalid", ("week",), message, fix)
        return
    if named != case.week:
        message = f"this is the draft of {case.week}, but it says {named}"
        yield Finding("week.invalid", ("week",), message, f"{fix} Or rename the file.")
    elif named > this_week:
        message = f"{named} has not begun; it is {this_week} in {case.facts.policy.timezone}"
        fix = f"Record it on or after {named.monday}, or correct the week."
        yield Finding("week.future", ("week",), message, fix)


def media_are_present(case: Case) -> Iterator[Finding]:
    expected = case.standard.labels
    for name in (name for name in expected if name not in case.draft.media):
        message = f"{one_line(expected[name])} is missing"
        fix = f"Add `{one_line(name)}:` under `media:`, with summaryJa, keep, problem and tryNext."
        yield Finding("medium.missing", ("media", name), message, fix)


def media_are_known(case: Case) -> Iterator[Finding]:
    expected = case.standard.labels
    missing = [name for name in expected if name not in case.draft.media]
    for name in case.draft.media:
        if name in expected:
            continue
        if same := case.standard.medium_named(name):
            message = f"{quoted(name)} is a second spelling of {one_line(same)}"
            fix = "Join the two into one."
        else:
            message = f"{quoted(name)} is not a medium of this week"
            fix = f"{did_you_mean(closest(name, missing))}The media are: {', '.join(expected)}."
        yield Finding("medium.unknown", ("media", name), message, one_line(fix))
