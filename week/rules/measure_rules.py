"""A figure must be the data's, and a grade must not contradict the data."""

from collections.abc import Iterator

from ...measures.stated_numbers import is_stated_by, states
from ...models.findings import Finding
from ...models.measured import Measured, judgements_about
from ...models.measures import Amount, Expectation, Figure
from ...models.paths import ItemPath, TreePath
from ...models.text import closest, did_you_mean, one_line, quoted
from ..validation import Validation

_REPAIR_OR_RESTATE = (
    "Repair the data. A change to the measure counts once the Try is written again, "
    "as it is judged by the definition that was stored with it."
)


def figures_are_true(validation: Validation) -> Iterator[Finding]:
    data = validation.data
    for path, item in data.citing.items():
        figure = data.figures.get(path)
        if figure is None:
            yield from _missing_measure(data.measured, item.measure, path.to("measure"))
        elif figure.value is None:
            yield _unknown_figure(item.measure, figure.detail, path.to("measure"))
        elif not is_stated_by(item, figure):
            message = (
                f"{item.measure} is {figure} in {validation.week}, and the text does not say so"
            )
            fix = f'Write "{figure.numbers}". `retro measure {item.measure} --rows` shows the rows.'
            if figure.of is not None and states(item.own_words, Amount(value=figure.value)):
                fix += " If the whole says nothing, make the measure's `where:` its `of:`."
            field = path.to("note" if path.section == "priorTryReview" else "text")
            yield Finding("measure.mismatch", field, one_line(message), one_line(fix))


def expectations_can_be_judged(validation: Validation) -> Iterator[Finding]:
    data = validation.data
    for path, expectation in data.expecting.items():
        name, field = expectation.measure, path.to("expect", "measure")
        # A bound that is no number has been reported already.
        has_bound = any(validation.root.text_at(path.to("expect", key)) for key in ("min", "max"))
        if fault := _fault_in(expectation, has_bound):
            fix = "Write it as `expect: {measure: NAME, min: N}`, or with max."
            yield Finding("draft.shape", path.to("expect"), fault, fix)
        definition, figure = data.definition_for(validation.tries[path]), data.current(name)
        if not name:
            continue
        if definition and definition.is_stock:
            message = f"{quoted(name)} is a stock, and an expectation needs a weekly figure"
            fix = "Give the measure a `time` column, or promise the stock as a quota."
            yield Finding("measure.missing", field, message, fix)
        elif definition and figure and figure.value is None and not figure.digest:
            yield _unknown_figure(name, figure.detail, field)
        elif definition is None and figure:
            message = one_line(f"{quoted(name)} has no usable definition: {figure.detail}")
            fix = "Repair it. Later weeks judge the Try by the definition that is stored now."
            yield Finding("measure.missing", field, message, fix)
        elif definition is None:
            yield from _missing_measure(data.measured, name, field)


def expectations_ask_something(validation: Validation) -> Iterator[Finding]:
    for path, expectation in validation.data.expecting.items():
        figure, least = validation.data.current(expectation.measure), expectation.min
        is_unbounded = expectation.max is None and least is not None and least <= 0
        if is_unbounded and figure and _is_never_negative(figure):
            message = f"any figure of {expectation.measure} is {expectation.bounds}"
            fix = "Expect what the Try should change. `retro measure` shows the recent figures."
            field = path.to("expect", "min")
            yield Finding("expect.trivial", field, one_line(message), fix, severity="warning")


def _is_never_negative(figure: Figure) -> bool:
    """Whether the measure seems unable to go below zero, as a balance could."""
    subtracts = figure.definition is None or "-" in figure.definition.aggregate
    return not subtracts and all((value or 0) >= 0 for value in figure.history)


def grades_fit_the_data(validation: Validation) -> Iterator[Finding]:
    if not validation.data.judgements:
        return
    for name, medium in validation.draft.media.items():
        for index, grade in enumerate(medium.prior_try_review):
            field = ItemPath(name, "priorTryReview", index).to("verdict")
            for judgement in judgements_about(validation.data.judgements, name, grade.text):
                if judgement.outcome == "unknown":
                    finding = _unknown_figure(
                        judgement.promise.expect.measure, judgement.detail, field
                    )
                    yield finding._replace(fix=_REPAIR_OR_RESTATE)
                elif judgement.outcome == "missed" and grade.verdict == "kept":
                    message = one_line(f"it is graded kept, but {judgement.summary}")
                    fix = f"Grade it {judgement.suggested_grade}, and say why in the note."
                    yield Finding("prior.contradicted", field, message, fix)


def _fault_in(expectation: Expectation, has_bound: bool) -> str:
    least, most = expectation.min, expectation.max
    if not expectation.measure:
        return "expect names no measure"
    if not has_bound:
        return "expect has neither min nor max"
    if least is not None and most is not None and least > most:
        return "expect has its min above its max"
    return ""


def _missing_measure(measured: Measured, name: str, field: TreePath) -> Iterator[Finding]:
    if measured.is_missing(name):
        near = did_you_mean(closest(name, measured.definitions.names))
        fix = f"{near}`retro measure` lists those that .retro/measures.yaml defines."
        yield Finding("measure.missing", field, f"{quoted(name)} is no measure", one_line(fix))


def _unknown_figure(name: str, cause: str, field: TreePath) -> Finding:
    message = one_line(f"{name} is unknown: {cause}")
    fix = "Repair the data or the measure. Until then, the row says that it is unknown."
    return Finding("measure.unknown", field, message, fix, severity="warning")
