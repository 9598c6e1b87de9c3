"""What was found in a project that is being set up."""

from collections.abc import Iterator

from ..gates.set_up import TestSurvey
from ..models.policy import Requirements
from ..models.text import counted
from .lines import Line, line_of


def survey_lines(survey: TestSurvey) -> Iterator[Line]:
    found = f"{counted(survey.cases, 'test case')} in {counted(survey.files, 'file')}"
    yield line_of(f"Found {found}. Test roots: {', '.join(survey.roots)}")
    runner = " ".join(survey.command) or "none was found, so set testCommand in the policy"
    yield line_of(f"Test command: {runner}")
    if not survey.added:
        yield line_of("git cannot show which of them are new.", "warn")
        return
    *earlier, this_week = survey.added.values()
    counts = ", ".join(map(str, earlier))
    yield line_of(
        f"New cases in the last {len(earlier)} weeks: {counts}; this week so far: {this_week}"
    )


def demand_in_words(requirements: Requirements) -> str:
    """What the floors ask of a whole week."""
    keep, problem, new_try = (
        sum(requirements.floor(name, medium).min for medium in requirements.labels)
        for name in ("keep", "problem", "newTry")
    )
    return f"{keep} Keep, {problem} Problem and {new_try} new Try"
