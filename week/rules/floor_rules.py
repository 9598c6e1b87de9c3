"""The floors: the least that a week must hold, and that only the operator may lower them."""

from collections.abc import Iterator

from ...ledgers.decisions import FloorsLowered, PolicyAccepted
from ...ledgers.facts import Facts
from ...ledgers.loosening import Loosening, loosenings
from ...models.draft import Medium, Try
from ...models.findings import Finding, FloorCounter
from ...models.paths import TreePath
from ...models.text import counted, length, one_line
from ..validation import TryStates, Validation

# A Try's fields that have a floor: the floor's name, and what the field should say.
TRY_FLOORS: dict[TreePath, tuple[str, str]] = {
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


def floored_texts(item: Try) -> dict[TreePath, str]:
    texts = (item.operation, item.mechanization.note, item.mechanized.what)
    return dict(zip(TRY_FLOORS, texts, strict=True))


def medium_floors(validation: Validation) -> Iterator[Finding]:
    for name, medium in validation.draft.media.items():
        for counter in validation.counters.get(name, {}).values():
            if counter.is_short:
                rule, field = _MEDIUM_RULES[counter.name]
                message, fix = _shortage(counter, medium, validation.try_states(name))
                fix += f" {_operators_way_out(validation)}"
                message = f"{one_line(validation.requirements.label(name))} {message}"
                why = validation.requirements.floor(counter.name, name).why
                yield Finding(rule, ("media", name, field), message, fix, why)


def _operators_way_out(validation: Validation) -> str:
    if validation.facts.accepted_policy is None:
        return f"Or the operator can lower the floor in {validation.facts.policy_document.name}."
    for row, cause in reversed(validation.facts.signatures.ignored):
        if isinstance(row, FloorsLowered) and row.week == str(validation.week):
            return f"This week's floors were lowered on {row.when}, which does not count: {cause}."
    command = f"retro policy accept --week {validation.week}"
    return f"Or the operator can lower it for this week: L in the app, or `{command}`."


def _shortage(counter: FloorCounter, medium: Medium, states: TryStates) -> tuple[str, str]:
    have, need, short = counter.have, counter.need, counter.need - counter.have
    if counter.name == "summaryJa":
        message = f"has a summary of {counted(have, 'character')} and needs {need}"
        return message, f"Write {short} more."
    if counter.name == "newTry":
        message = f"has {have} new Try of {counter.total} in total and needs {need}"
        if any(item.mechanized.status == "existing" for item in medium.try_next):
            message += "; existing items are welcome but do not count"
        refused = states.refused - states.checking
        if count := sum(medium.try_next[index].is_new for index in refused):
            fix = f"Repair the refused ones, or build {short} more."
            return f"{message}; {count} {'is' if count == 1 else 'are'} refused", fix
        return message, f"Build {short} more and add each with the status `new`."
    message = f"has {have} {counter.name.title()} and needs {need}"
    if len(medium.keep if counter.name == "keep" else medium.problem) > have:
        message += "; empty, repeated and placeholder items do not count"
    return message, f"Add {short} more."


def try_floors(validation: Validation) -> Iterator[Finding]:
    for path, item in validation.tries.items():
        for field, text in floored_texts(item).items():
            name, fix = TRY_FLOORS[field]
            floor = validation.requirements.floor(name, path.medium)
            if length(text) < floor.min:
                message = f"{name} has {counted(length(text), 'character')} and needs {floor.min}"
                yield Finding(f"floor.{name}", path.to(*field), message, fix, floor.why)


def policy_is_accepted(validation: Validation) -> Iterator[Finding]:
    facts = validation.facts
    has_own_floors = facts.decisions.lowered_floors(validation.week) is not None
    for loosening in facts.loosenings:
        if loosening.is_floor and has_own_floors:
            continue
        policy = facts.policy_document
        # A loosened rule of the protocol names its own file and line.
        line, column = loosening.line, 1
        if policy.root and not loosening.file:
            spot = policy.root.nearest(loosening.path)
            line, column = spot.line, spot.column
        why_not, fix = _why_not_accepted(facts, loosening)
        yield Finding(
            "policy.loosened",
            ("policy", *loosening.path),
            one_line(f"{loosening.message}, and {why_not}"),
            fix,
            file=loosening.file or policy.name,
            line=line,
            column=column,
        )


def _why_not_accepted(facts: Facts, loosening: Loosening) -> tuple[str, str]:
    """The cause and its fix. The operator may have accepted it, in a row that is ignored here."""
    fix = "Change it back, or have the operator run `retro policy accept`."
    for entry in reversed(facts.signatures.ignored):
        row = entry.row
        if isinstance(row, PolicyAccepted) and _would_accept(row, facts, loosening):
            if entry.is_unchecked:
                fix = "Install OpenSSH 8.2 or later on this machine."
            return f"its acceptance of {row.when} does not count: {entry.cause}", fix
    return "the operator has not accepted that", fix


def _would_accept(row: PolicyAccepted, facts: Facts, loosening: Loosening) -> bool:
    if loosening.file or loosening in facts.limit_loosenings:
        return loosening.message in row.changes
    return all(left.path != loosening.path for left in loosenings(row.policy, facts.policy))
