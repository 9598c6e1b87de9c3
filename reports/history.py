"""The ledger week by week, and what each rewrite changed."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..documents.merge import match_items
from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..models.draft import SECTIONS, Draft, Item, Medium
from ..models.lines import Line, line_of
from ..models.paths import SUMMARY
from ..models.policy import Policy, Requirements
from ..models.week import Week
from ..week.seen_items import item_fields_by_name
from .week_report import provenance


class UnrecordedWeeks(NamedTuple):
    """A run of ended weeks that were never recorded."""

    first: Week
    last: Week

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def ledger_timeline(facts: Facts) -> list[Week | UnrecordedWeeks]:
    """Every recorded week and the gaps since the first, oldest first."""
    this_week = facts.policy.week_at(facts.now)
    weeks = list(facts.weeks)
    entries: list[Week | UnrecordedWeeks] = []
    for week, following in zip(weeks, [*weeks[1:], this_week], strict=False):
        entries.append(week)
        if week + 1 < following:
            entries.append(UnrecordedWeeks(week + 1, following - 1))
    return entries


def totals(row: WeekRow) -> dict[str, int]:
    """A row's items over all its media."""
    media = row.body.media.values()
    return {
        "Keep": sum(len(medium.keep) for medium in media),
        "Problem": sum(len(medium.problem) for medium in media),
        "Try": sum(len(medium.try_next) for medium in media),
        "new": sum(item.is_new for medium in media for item in medium.try_next),
    }


# What a rewrite changes, item by item.


class ItemChange(NamedTuple):
    change: Literal["added", "removed", "changed", "reordered"]
    medium: str
    section: str
    item: str = ""
    field: str = ""
    before: str = ""
    after: str = ""


def differences(old: Draft, new: Draft) -> list[ItemChange]:
    changes: list[ItemChange] = []
    for name in {**new.media, **old.media}:
        before, after = old.media.get(name) or Medium(), new.media.get(name) or Medium()
        if before.summary_ja != after.summary_ja:
            texts = before.summary_ja, after.summary_ja
            changes.append(ItemChange("changed", name, "summaryJa", "", "summaryJa", *texts))
        for section, items in after.sections.items():
            changes += _section_changes(name, section, before.sections[section], items)
    return changes


def _section_changes(
    medium: str, section: str, old: Sequence[Item], new: Sequence[Item]
) -> Iterator[ItemChange]:
    before, after = list(map(item_fields_by_name, old)), list(map(item_fields_by_name, new))
    versions = {index: [tuple(fields.values())] for index, fields in enumerate(before)}
    matched = match_items([tuple(fields.values()) for fields in after], versions, list(versions))
    for index, item in enumerate(new):
        if index not in matched:
            yield ItemChange("added", medium, section, item.shown_text)
            continue
        was, now = before[matched[index]], after[index]
        for field in {**now, **was}:
            texts = was.get(field, ""), now.get(field, "")
            if texts[0] != texts[1]:
                yield ItemChange("changed", medium, section, item.shown_text, field, *texts)
    kept = [matched[index] for index in sorted(matched)]
    for index in sorted(versions.keys() - kept):
        yield ItemChange("removed", medium, section, old[index].shown_text)
    if kept != sorted(kept):
        yield ItemChange("reordered", medium, section)


def rewrite_lines(old: WeekRow, new: WeekRow, policy: Policy) -> Iterator[Line]:
    relation = "was replaced by" if new.replaces(old) else "is forked with"
    yield [(f"{new.week}: the record of {old.when} {relation} that of {provenance(new)}", "accent")]
    if new.replaces(old):
        yield [("Reason: ", "muted"), (new.reason or "none given", "")]
    yield from change_lines(differences(old.draft, new.draft), new.requirements(policy))


def change_lines(changes: Sequence[ItemChange], requirements: Requirements) -> Iterator[Line]:
    titles: dict[str, str] = {"summaryJa": "Summary", **SECTIONS}
    last_heading = None
    for change in changes:
        heading = f"{requirements.label(change.medium)} · {titles[change.section]}"
        if heading != last_heading:
            yield line_of(heading, "strong")
        last_heading = heading
        if change.change == "added":
            yield [("  + ", "good"), (change.item, "good")]
        elif change.change == "removed":
            yield [("  - ", "bad"), (change.item, "bad")]
        elif change.change == "reordered":
            yield [("  ~ the order changed", "warn")]
        else:
            field = "summary" if change.field == SUMMARY else change.field.rpartition(".")[2]
            is_own_words = change.field in ("text", "try", SUMMARY)
            yield [("  ~ ", "warn"), (field if is_own_words else f"{field} of {change.item}", "")]
            if change.before:
                yield [("    - ", "bad"), (change.before, "bad")]
            if change.after:
                yield [("    + ", "good"), (change.after, "good")]
    if not changes:
        yield [("No item differs.", "muted")]


def before_and_after(before: Item, after: Item) -> Iterator[Line]:
    """Each field that differs between two versions of an item."""
    old, new = item_fields_by_name(before), item_fields_by_name(after)
    for name in {**new, **old}:
        if old.get(name) != new.get(name):
            label = name.rpartition(".")[2]
            if name in old:
                yield line_of(f"- {label}: {old[name]}", "bad")
            if name in new:
                yield line_of(f"+ {label}: {new[name]}", "good")
