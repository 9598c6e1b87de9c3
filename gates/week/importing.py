"""Bringing in weeks from before this tool. It is no way round the gate: only older weeks get in."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from ...ledgers.ledger import WEEKS
from ...ledgers.workspace import Workspace
from ...models.document import Node
from ...models.draft import SECTIONS, Draft
from ...models.errors import Refused
from ...models.facts import Facts
from ...models.rows import FLAT_MEDIUM, Json, WeekRow, Weeks, mapping, row_id, sequence
from ...models.shape import salvage
from ...models.text import slug
from ...models.week import Week
from .facts import gather_facts
from .reading import with_canonical_references
from .rules.shape import is_clock

_FIELDS = {slug(name): name for name in ("summaryJa", *SECTIONS)} | {
    "summary": "summaryJa",
    "keeps": "keep",
    "problems": "problem",
    "try": "tryNext",
    "tries": "tryNext",
}


@dataclass(frozen=True)
class OldWeek:
    place: str
    original: Json

    def week(self, facts: Facts) -> Week:
        """The one that it names, or else the one in which it was written."""
        fields = {slug(key): value for key, value in self.original.items()}
        if named := next(filter(None, map(fields.get, ("week", "isoweek", "weekid"))), None):
            return Week.parse(str(named))
        for value in (value for key, value in self.original.items() if is_clock(key)):
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(str(value))
                zoned = moment if moment.tzinfo else moment.replace(tzinfo=facts.policy.zone)
                return Week.parse(str(facts.policy.week_at(zoned)))
        raise ValueError("the row has neither a week nor an ISO timestamp")

    def media(self, facts: Facts) -> Json:
        """What can be read of it in today's form, without any evidence that it claims."""
        media = mapping(self.original.get("media")) or {FLAT_MEDIUM: self.original}
        known = facts.policy.standard.medium_named
        named = {
            name if known(name) in media else known(name) or name: _sections(one)
            for name, one in media.items()
        }
        return (
            with_canonical_references(salvage(Draft, {"media": named})[0])
            .to_json()
            .get("media", {})
        )


def _sections(medium: object) -> Json:
    sections = {
        _FIELDS[slug(key)]: value for key, value in mapping(medium).items() if slug(key) in _FIELDS
    }
    return {
        key: value
        if key == "summaryJa"
        else [_item(one) for one in sequence(value) or [value] if one not in (None, [])]
        for key, value in sections.items()
    }


def _item(value: object) -> object:
    """An item whose words stand under another key than `text` still shows them."""
    fields = mapping(value)
    if not fields:
        return str(value)
    words = max((one for one in fields.values() if isinstance(one, str)), key=len, default="")
    return fields if isinstance(fields.get("text"), str) else fields | {"text": words}


def import_weeks(workspace: Workspace, old_weeks: Sequence[OldWeek]) -> list[WeekRow]:
    """Append those that are not in the ledger yet. If one is refused, none is."""
    with workspace.locked():
        facts = gather_facts(workspace)
        rows = [row for week in facts.weeks for row in facts.weeks.rows(week)]
        known = {
            row_id({"original": row.data.get("original")}) for row in rows if row.via == "import"
        }
        fresh = {row_id({"original": old.original}): old for old in old_weeks}
        waiting = [old for digest, old in fresh.items() if digest not in known]
        if complaints := [
            f"{old.place}: {one}." for old in waiting for one in _objections(old, facts)
        ]:
            raise Refused("\n".join([*complaints, "Nothing was imported."]))
        added: list[WeekRow] = []
        reading = replace(WEEKS.read(workspace), rows=rows)
        for old in waiting:
            week = old.week(facts)
            replaced = Weeks(row for row in rows if row.week == week).standing(week)
            content = {"week": str(week), "media": old.media(facts), "original": old.original}
            content |= {
                "countedStates": [],
                "imported": True,
                "supersedes": [row.id for row in replaced],
            }
            added.append(WEEKS.append(workspace, content, "import", facts.local_now, reading))
            rows.append(added[-1])
        return added


def _objections(old: OldWeek, facts: Facts) -> Iterator[str]:
    try:
        week = old.week(facts)
    except ValueError as cause:
        yield str(cause)
        return
    if Node.of(old.media(facts)).is_blank():
        yield "the row has no keep, problem or tryNext"
    if week.end(facts.policy.zone) > facts.created_at:
        yield f"{week} had not ended when this workspace was created, so it must pass the gate"
    elif facts.first_checked_week and week >= facts.first_checked_week:
        yield f"{week} does not precede {facts.first_checked_week}, the first checked week"
    elif (row := facts.weeks.winner(week)) and row.via != "import":
        yield f"{week} has been rewritten since it was imported"
