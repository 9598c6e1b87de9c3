"""The least that each medium and each Try must hold."""

from collections.abc import Iterator

from ....models.counters import Counter, TryVerdicts
from ....models.draft import Medium, Try
from ....models.findings import Finding, Location
from ....models.text import counted, length, one_line
from ..case import Case

# A Try's fields that have a floor: the floor's name, and what the field should say.
TRY_FLOORS: dict[Location, tuple[str, str]] = {
    ("operation",): ("operation", "Say who acts on the mechanism, and when."),
    ("mechanization", "note"): ("note", "Say how the mechanism enforces the Try."),
    ("mechanized", "what"): ("what", "Say what was built."),
}

_MEDIUM_RULES = {
    "keep": ("floor.keep", "keep"),
    "problem": ("floor.problem", "problem"),
    "newTry": ("floor.new-try", "tryNext"),
    "summaryJa": ("floor.summary", "summaryJa"),
}


def try_texts(item: Try) -> dict[Location, str]:
    texts = (item.operation, item.mechanization.note, item.mechanized.what)
    return dict(zip(TRY_FLOORS, texts, strict=True))


def medium_floors(case: Case) -> Iterator[Finding]:
    for name, medium in case.draft.media.items():
        for counter in case.counters.get(name, {}).values():
            if counter.is_short:
                rule, field = _MEDIUM_RULES[counter.name]
                message, fix = _shortage(counter, medium, case.verdicts(name))
                label, why = case.standard.label(name), case.standard.floor(counter.name, name).why
                yield Finding(
                    rule, ("media", name, field), f"{one_line(label)} {message}", fix, why
                )


def _shortage(counter: Counter, medium: Medium, verdicts: TryVerdicts) -> tuple[str, str]:
    have, need, short = counter.have, counter.need, counter.need - counter.have
    if counter.name == "summaryJa":
        message = f"has a summary of {counted(have, 'character')} and needs {need}"
        return message, f"Write {short} more."
    if counter.name == "newTry":
        message = f"has {have} new Try of {counter.total} in total and needs {need}"
        if any(item.mechanized.status == "existing" for item in medium.try_next):
            message += "; existing items are welcome but do not count"
        refused = set(verdicts.refused).difference(verdicts.checking)
        if count := sum(medium.try_next[index].is_new for index in refused):
            fix = f"Repair the refused ones, or build {short} more."
            return f"{message}; {count} {'is' if count == 1 else 'are'} refused", fix
        return message, f"Build {short} more and add each with `status: new`."
    message = f"has {have} {counter.name.title()} and needs {need}"
    if len(medium.keep if counter.name == "keep" else medium.problem) > have:
        message += "; empty, repeated and placeholder items do not count"
    return message, f"Add {short} more."


def try_floors(case: Case) -> Iterator[Finding]:
    for path, item in case.draft.tries():
        for field, text in try_texts(item).items():
            name, fix = TRY_FLOORS[field]
            floor = case.standard.floor(name, path[1])
            if length(text) < floor.min:
                message = f"{name} has {counted(length(text), 'character')} and needs {floor.min}"
                yield Finding(f"floor.{name}", path + field, message, fix, floor.why)
