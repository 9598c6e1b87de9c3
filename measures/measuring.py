"""Asking the project's data: for a week's check, for a list of figures, and for its quotas."""

from collections.abc import Collection
from dataclasses import replace

from ..ledgers.facts import Facts
from ..ledgers.ledger import QUOTAS
from ..ledgers.measures_file import load_definitions
from ..ledgers.rows import QuotaRow, quotas_in_force
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..models.choices import MOST_ROWS
from ..models.draft import Draft
from ..models.errors import Refused, RetroError
from ..models.measured import Definitions, Judgement, Measured, NamedFigure, QuotaProgress
from ..models.series import Series
from ..models.text import closest, did_you_mean, quoted, says_something
from ..models.week import Week
from .results import rows_behind, series_of
from .week_figures import judge_promises, promises_due


def measure_week(
    workspace: Workspace, facts: Facts, week: Week | None, draft: Draft, survey: bool = False
) -> Measured:
    """Count what a check needs. A survey counts every measure, and lists the cited rows."""
    if week is None:
        return Measured()
    definitions, asked = load_definitions(workspace), draft.measure_names()
    due = promises_due(facts.weeks, week)
    cited = {name: measure for name, measure in definitions.measures.items() if name in asked}
    wanted = [*(definitions.measures if survey else cited).values()]
    wanted += [promise.definition for promise in due if promise.definition]
    references = {item.mechanization.reference for _, item in draft.tries()}
    of_quotas = {row.measure for row in facts.quota_rows if str(row.week) in references}
    wanted += [measure for name, measure in definitions.measures.items() if name in of_quotas]
    series = series_of(workspace, facts, wanted)
    samples = rows_behind(workspace, facts, cited, week) if survey and cited else {}
    return Measured(definitions, series, asked, due, samples)


def check_promises(workspace: Workspace, facts: Facts, week: Week) -> list[Judgement]:
    """What recorded Try items promised of the week, held against the data. It needs no draft."""
    return judge_promises(measure_week(workspace, facts, week, Draft()), facts, week)


def measure_named(
    workspace: Workspace, facts: Facts, names: Collection[str] | None = None
) -> Measured:
    """Count the measures of these names, or all of them if `names` is None."""
    definitions = load_definitions(workspace)
    asked = frozenset(definitions.names if names is None else names)
    wanted = [measure for name, measure in definitions.measures.items() if name in asked]
    return Measured(definitions, series_of(workspace, facts, wanted), asked)


def list_figures(
    workspace: Workspace, facts: Facts, week: Week, name: str | None = None, most_rows: int = 0
) -> list[NamedFigure]:
    """The week's figure of one measure or of each, with at most so many of its rows."""
    measured = measure_named(workspace, facts, [name] if name else None)
    definitions = measured.definitions
    if definitions.failure:
        raise RetroError(definitions.failure)
    if name and measured.is_missing(name):
        raise RetroError(no_such_measure(definitions, name))
    if most_rows > 0:
        shown = {key: found for key, found in definitions.measures.items() if key in measured.asked}
        samples = rows_behind(workspace, facts, shown, week, min(most_rows, MOST_ROWS))
        measured = replace(measured, samples=samples)
    return [named for named in named_figures(measured, week) if named.name in measured.asked]


def no_such_measure(definitions: Definitions, name: str) -> str:
    near = did_you_mean(closest(name, definitions.names))
    return f"{quoted(name)} is no measure. {near}They are defined in .retro/measures.yaml."


def named_figures(measured: Measured, week: Week) -> list[NamedFigure]:
    """Each measure that has been counted, and each whose definition is at fault."""
    found: list[NamedFigure] = []
    for name in measured.definitions.names:
        if figure := measured.figure(name, week):
            series = measured.series[figure.definition] if figure.definition else Series()
            found.append(NamedFigure(name, week, figure, series, measured.samples.get(name)))
    return found


def quotas_in(facts: Facts, week: Week) -> list[QuotaRow]:
    return quotas_in_force(row for row in facts.quota_rows if row.week == week).get(str(week), [])


def check_quotas(workspace: Workspace, facts: Facts, week: Week) -> list[QuotaProgress]:
    quotas = quotas_in(facts, week)
    measured = measure_named(workspace, facts, [quota.measure for quota in quotas])
    return [quota_progress(quota, measured, facts) for quota in quotas]


def quota_progress(quota: QuotaRow, measured: Measured, facts: Facts) -> QuotaProgress:
    terms = quota.name, str(quota.week), quota.medium, quota.target, quota.measure
    if not quota.measure:
        return QuotaProgress(*terms, None, "unmeasured")
    figure = measured.figure(quota.measure, quota.week)
    if figure is None:
        return QuotaProgress(*terms, None, "unknown", f"{quoted(quota.measure)} is no measure")
    if figure.value is None or quota.target is None:
        return QuotaProgress(*terms, None, "unknown", figure.detail)
    state = "met" if figure.value >= quota.target else "short"
    is_over = quota.week.end(facts.policy.zone) <= facts.now
    return QuotaProgress(
        *terms, figure.value, state, figure.detail, figure.data_begins, figure.data_ends, is_over
    )


# Stock quotas: a number promised for a week, which a `quota` Try can cite.


def declare_quota(
    writer: Writer, week: Week, name: str, target: int, medium: str | None, measure: str = ""
) -> QuotaRow:
    policy = writer.facts().policy
    known_medium = policy.requirements.medium_named(medium) if medium else ""
    complaints: list[str] = []
    if not says_something(name):
        complaints.append("the quota needs a name that says what is counted.")
    if target < 1:
        complaints.append("the target must be at least 1.")
    if medium and not known_medium:
        near, media = did_you_mean(closest(medium, policy.media)), ", ".join(policy.media)
        complaints.append(f"{quoted(medium)} is not a medium. {near}The media are: {media}.")
    definitions = load_definitions(writer.workspace)
    if measure and measure not in definitions.measures:
        complaints.append(definitions.fault_of(measure) or no_such_measure(definitions, measure))
    if complaints:
        raise Refused("\n".join(complaints))
    row = QuotaRow(
        week_name=str(week),
        name=name.strip(),
        target=target,
        medium=known_medium or "",
        measure=measure,
    )
    with writer.workspace.locked():
        return writer.append(QUOTAS, row)
