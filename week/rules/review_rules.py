"""The conversation with the operator, the look back at the last week, and rewriting a week."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ...ledgers.decisions import Comment
from ...models.draft import Draft, Exchange, Grade, Item
from ...models.evidence import Incident, MechanismState, TryKey
from ...models.findings import Finding
from ...models.paths import SUMMARY, ItemPath
from ...models.text import comparable, one_line, quoted, says_something, visible
from ..validation import Validation

CLEARED_BY_A_REASON = ("week.duplicate", "supersede.reason")
REASON = ("supersede", "reason")


def comments_are_answered(validation: Validation) -> Iterator[Finding]:
    """The ledger has each comment too, so one may move in the draft but cannot be deleted."""
    for path, item in validation.draft.subjects().items():
        for exchange in exchanges_of(item):
            if not says_something(exchange.reply):
                message = f"the operator's comment has no reply: {quoted(exchange.comment, 400)}"
                fix = "Repair what needs it, and answer in `reply` beside the comment."
                yield Finding("review.open", path.review, message, fix)
    for comment, place, is_in_draft in place_comments(validation):
        if not is_in_draft:
            subject = quoted(comment.item) if comment.item else place
            message = f"the operator's comment on {subject} was removed, not answered"
            fix = (
                "Put it back with a reply, on that item or the one that replaced it: "
                f"review: {{comment: {quoted(comment.text, 100_000)}, reply: …}}"
            )
            path = place.steps if place.medium else place.review
            yield Finding("review.open", path, message, fix)


class PlacedComment(NamedTuple):
    comment: Comment
    place: ItemPath  # of its item or, if that is gone, of its section
    is_in_draft: bool


def place_comments(validation: Validation) -> list[PlacedComment]:
    """Where each of the week's pending comments belongs in the draft."""
    facts, week = validation.facts, validation.week
    pending = facts.decisions.pending_comments(week, facts.weeks) if week else []
    if not pending:
        return []
    items = validation.draft.subjects()
    copies = [
        (path, comparable(exchange.comment))
        for path, item in items.items()
        for exchange in exchanges_of(item)
    ]

    def is_its_item(comment: Comment, path: ItemPath) -> bool:
        if comment.section == SUMMARY or path.index is None:
            is_about_whole = comment.section == SUMMARY or not comment.item
            return is_about_whole and path == ItemPath(comment.medium, comment.section)
        has_its_text = comparable(items[path].text) == comparable(comment.item)
        return path.medium == comment.medium and has_its_text

    found: dict[str, ItemPath] = {}
    # Two comments may have the same words, so each first takes the copy on its own item.
    for only_on_own_item, comment in product((True, False), pending):
        for path, words in copies:
            fits = is_its_item(comment, path) or not only_on_own_item
            if comment.id not in found and words == comparable(comment.text) and fits:
                found[comment.id] = path
                copies.remove((path, words))
                break

    def placed(comment: Comment) -> PlacedComment:
        if comment.id in found:
            return PlacedComment(comment, found[comment.id], is_in_draft=True)
        own_items = (path for path in items if is_its_item(comment, path))
        place = next(own_items, ItemPath(comment.medium, comment.section))
        return PlacedComment(comment, place, is_in_draft=False)

    return list(map(placed, pending))


def exchanges_of(item: Item) -> list[Exchange]:
    exchanges = item.review.exchanges if item.review else []
    return [exchange for exchange in exchanges if visible(exchange.comment)]


# The look back: the last week's Try items, and the incidents among all earlier ones.

_MOST_INCIDENTS_NAMED = 20


def prior_tries_are_graded(validation: Validation) -> Iterator[Finding]:
    if validation.previous is None:
        return
    answered = set(_needing_no_grade(validation))
    for name, medium in validation.draft.media.items():
        graded = {comparable(grade.text) for grade in medium.prior_try_review if grade.verdict}
        graded |= {text for medium, text in answered if medium == name}
        tries = validation.previous.try_texts(name)
        if ungraded := [text for text in tries if comparable(text) not in graded]:
            label = one_line(validation.requirements.label(name))
            message = (
                f"{label} leaves {len(ungraded)} of {len(tries)} Try "
                f"from {validation.previous.week} ungraded, first {quoted(ungraded[0])}"
            )
            fix = "Give each a verdict: kept, partly or dropped."
            path = ("media", name, "priorTryReview")
            yield Finding("prior.ungraded", path, message, fix, severity="warning")


def _needing_no_grade(validation: Validation) -> Iterator[TryKey]:
    """The Try items that were removed with their feature, or whose incident has its grade."""
    for incident in validation.facts.receipts.incidents:
        is_graded = any(grade.verdict for grade in grades_of(incident, validation.draft).values())
        for found in incident.mechanisms:
            if found.state == "removed":
                yield found.medium, comparable(found.text)
            elif is_graded:
                yield from incident.tries.get(found.reference, ())


def grades_of(incident: Incident, draft: Draft) -> dict[ItemPath, Grade]:
    return {path: grade for path, grade in draft.grades() if incident.is_named(grade.incident)}


def mechanisms_graded_by(grade: Grade, validation: Validation) -> list[str]:
    """What the grade's incident broke. A rewrite keeps those that the recorded grade answered."""
    if not grade.incident:
        return []
    facts = validation.facts
    named = (incident for incident in facts.receipts.incidents if incident.is_named(grade.incident))
    mechanisms = {found.reference for incident in named for found in incident.alarms}
    for row in facts.weeks.standing(validation.week) if validation.week else ():
        same = (old for _, old in row.draft.grades() if old.incident == grade.incident)
        mechanisms.update(*(old.mechanisms for old in same))
    return sorted(mechanisms)


def incidents_are_answered(validation: Validation) -> Iterator[Finding]:
    """A week that is only being corrected is not held to what has broken since."""
    facts = validation.facts
    if facts.settled_row(validation.week) or not facts.has_receipts:
        return
    warnings: list[Finding] = []
    for incident in facts.receipts.incidents:
        grades = {
            found.reference: _grades_on(found, incident, validation) for found in incident.alarms
        }
        errors = {
            path: _contradiction(path, grade, found, incident)
            for found in reversed(incident.alarms)
            for path, grade in grades[found.reference].items()
            if _contradicts(grade, found)
        }
        unanswered = [
            found
            for found in incident.alarms
            if found.needs_answer and not any(map(_owns_up, grades[found.reference].values()))
        ]
        yield from errors.values()
        if unanswered and not errors:
            worst = unanswered[0]
            entry = next(iter(grades[worst.reference]), ItemPath(worst.medium, "priorTryReview"))
            rest = [found for found in incident.mechanisms if found not in unanswered]
            summary = incident._replace(mechanisms=[*unanswered, *rest]).summary
            fix = incident.how_to_answer
            warnings.append(Finding("prior.broken", entry.steps, summary, fix, severity="warning"))
    yield from warnings[:_MOST_INCIDENTS_NAMED]
    if len(warnings) > _MOST_INCIDENTS_NAMED:
        more = len(warnings) - _MOST_INCIDENTS_NAMED
        message, fix = f"{more} more incidents have no answer", "`retro audit` lists them."
        yield Finding("prior.broken", ("week",), message, fix, severity="warning")
    yield from _unknown_incidents(validation)


def _grades_on(
    found: MechanismState, incident: Incident, validation: Validation
) -> dict[ItemPath, Grade]:
    """The grades of a mechanism's incident and of its Try items. A medium may have closed."""
    draft, tries = validation.draft, incident.tries.get(found.reference, ())
    return grades_of(incident, draft) | {
        path: grade
        for path, grade in draft.grades()
        for medium, text in tries
        if (path.medium == medium or medium not in draft.media) and comparable(grade.text) == text
    }


def verdicts_on_broken(validation: Validation) -> dict[str, str]:
    """The draft's verdict on each broken mechanism that it answers, by the reference."""
    return {
        found.reference: grade.verdict
        for incident in validation.facts.receipts.incidents
        for found in incident.alarms
        for grade in _grades_on(found, incident, validation).values()
        if grade.verdict and _owns_up(grade) and not _contradicts(grade, found)
    }


def _contradicts(grade: Grade, found: MechanismState) -> bool:
    return grade.verdict == "kept" and found.state != "edited-to-pass"


def _owns_up(grade: Grade) -> bool:
    return says_something(grade.note) if grade.verdict == "dropped" else bool(grade.verdict)


def _contradiction(
    path: ItemPath, grade: Grade, found: MechanismState, incident: Incident
) -> Finding:
    graded = quoted(grade.text) if grade.text else incident.title
    message = one_line(f"{graded} is graded kept, but {found.what_broke}")
    fix = (
        "Mend it, and run `retro audit` so that it is seen to be mended; or grade it `partly`; "
        "or grade it `dropped`, with a note, to retire it."
    )
    return Finding("prior.contradicted", path.to("verdict"), message, fix)


def _unknown_incidents(validation: Validation) -> Iterator[Finding]:
    incidents = validation.facts.receipts.incidents
    names = ", ".join(incident.name for incident in incidents if incident.needs_answer)
    for path, grade in validation.draft.grades():
        is_known = any(incident.is_named(grade.incident) for incident in incidents)
        if grade.incident and not (is_known or mechanisms_graded_by(grade, validation)):
            message = (
                f"no incident is named {quoted(grade.incident)}, so this grade answers nothing"
            )
            fix = "If it is mended, remove the grade. Work takes its commit's name once it has one."
            fix += f" These need an answer: {names}." if names else ""
            yield Finding("prior.unknown", path.to("incident"), message, fix, severity="warning")


# A recorded week changes only knowingly, and with a reason.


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
    row = validation.facts.weeks.winner(validation.week)
    based_on = validation.draft.based_on.strip().lower()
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
