"""What was found in a project that is being set up."""

from collections.abc import Iterator, Sequence

from ..gates.set_up import TestSurvey
from ..models.policy import Requirements
from ..models.text import counted
from .lines import Line, line_of

_MOST_NAMED = 3


def survey_lines(survey: TestSurvey) -> Iterator[Line]:
    found = f"{counted(survey.cases, 'test case')} in {counted(survey.files, 'file')}"
    yield line_of(f"Found {found}. Test roots: {', '.join(survey.roots)}")
    runner = " ".join(survey.command) or "none was found, so set testCommand in the policy"
    yield line_of(f"Test command: {runner}")
    yield from _package_lines(survey)
    if not survey.added:
        yield line_of("git cannot show which of them are new.", "warn")
        return
    *earlier, this_week = survey.added.values()
    counts = ", ".join(map(str, earlier))
    yield line_of(
        f"New cases in the last {len(earlier)} weeks: {counts}; this week so far: {this_week}"
    )


def _package_lines(survey: TestSurvey) -> Iterator[Line]:
    """The runners that packages bring, and the programs that are missing."""
    packages: dict[str, list[str]] = {}
    lacking: dict[str, list[str]] = {}
    for launch, missing in survey.launches.items():
        if launch.runner and (launch.package, launch.words) != (".", survey.command):
            packages.setdefault(launch.runner.name, []).append(launch.package)
        if missing:
            lacking.setdefault(missing, []).append(launch.package)
    for runner, folders in packages.items():
        yield line_of(f"{runner} runs the tests in {_places(folders)}.")
    for program, folders in lacking.items():
        effect = f"Until it is, no test in {_places(folders)} can be proved."
        yield line_of(f"{program} is not installed. {effect}", "warn")


def _places(folders: Sequence[str]) -> str:
    names = ["the project's root" if folder == "." else folder for folder in folders]
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def demand_in_words(requirements: Requirements) -> str:
    """What the floors ask of a whole week."""
    keep, problem, new_try = (
        sum(requirements.floor(name, medium).min for medium in requirements.labels)
        for name in ("keep", "problem", "newTry")
    )
    return f"{keep} Keep, {problem} Problem and {new_try} new Try"
