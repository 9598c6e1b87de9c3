"""Bringing in weeks from before this tool. It is no way round the gate: only older weeks get in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...ledgers.ledger import WEEKS
from ...ledgers.workspace import Workspace
from ...models.document import Node
from ...models.errors import Refused, RetroError
from ...models.facts import Facts
from ...models.findings import Location, dotted
from ...models.policy import Policy
from ...models.rows import Json, WeekRow, Weeks, mapping, row_id, sequence
from ...models.secrets import names_a_secret
from ...models.tokens import complaint
from .facts import gather_facts
from .old_weeks import Content, OldWeek


@dataclass(frozen=True)
class Planned:
    """A row of the file as it was understood, and the ledger's row for it."""

    place: str
    content: Content
    row: WeekRow
    replaced_media: list[str]  # an older row of the week had these too
    outdated_media: list[str]  # a newer row of the week has these, and stands


def import_weeks(
    workspace: Workspace,
    old_weeks: Sequence[OldWeek],
    show: Callable[[list[Planned]], None],
    dry_run: bool = False,
) -> list[Planned]:
    """Show, and then append, those that are not in the ledger yet. If one is refused, none is."""
    with workspace.locked():
        facts = gather_facts(workspace)
        rows = [row for week in facts.weeks for row in facts.weeks.rows(week)]
        known = {_digest(_old_week(row)) for row in rows if row.via == "import"}
        fresh = {_digest(old): old for old in old_weeks}
        waiting = [old for digest, old in fresh.items() if digest not in known]
        complaints = [f"{old.place}: {one}." for old in waiting for one in _objections(old, facts)]
        if complaints:
            raise Refused("\n".join([*complaints, "Nothing was imported."]))
        plan = list(_plan(workspace, facts, rows, waiting))
        show(plan)
        if plan and not dry_run:
            WEEKS.write(workspace, [planned.row for planned in plan])
        return plan


def _digest(old: OldWeek) -> str:
    return row_id({"original": old.original})


def _old_week(row: WeekRow) -> OldWeek:
    return OldWeek(row.short_id, mapping(row.data.get("original")))


def _oldest_first(old_weeks: Sequence[OldWeek], policy: Policy) -> list[OldWeek]:
    """Rows without a time come first, and keep their order."""

    def moment(old: OldWeek) -> float:
        written = old.written_at(policy)
        return written.timestamp() if written else float("-inf")

    return sorted(old_weeks, key=moment)


def _plan(
    workspace: Workspace, facts: Facts, rows: list[WeekRow], waiting: Sequence[OldWeek]
) -> Iterator[Planned]:
    """Each new row holds the whole week so far: for each medium, its newest version."""
    policy, reading = facts.policy, replace(WEEKS.read(workspace), rows=rows)
    for old in _oldest_first(waiting, policy):
        week, content = old.week(policy), old.content(policy)
        earlier = [row for row in rows if row.week == week]
        standing = Weeks(earlier).standing(week)
        versions = _oldest_first([*map(_old_week, earlier), old], policy)
        newer = versions[versions.index(old) + 1 :]
        outdated = {name for one in newer for name in one.content(policy).media}
        so_far: Json = standing[-1].stored_media if standing else {}
        own = {name: medium for name, medium in content.media.items() if name not in outdated}
        fields = {
            "week": str(week),
            "media": so_far | own,
            "original": old.original,
            "countedStates": [],
            "imported": True,
            "supersedes": [row.id for row in standing],
        }
        try:
            rows.append(WEEKS.stamp(workspace, fields, "import", facts.local_now, reading))
        except RetroError as error:
            raise RetroError(f"{old.place}: {error}\nNothing was imported.") from None
        replaced = [name for name in own if name in so_far]
        yield Planned(old.place, content, rows[-1], replaced, sorted(outdated & set(content.media)))


def _objections(old: OldWeek, facts: Facts) -> Iterator[str]:
    secrets = dict(_named_secrets(old.original, ())) | dict(facts.token_shapes.within(old.original))
    yield from (complaint(dotted(path), shape) for path, shape in secrets.items())
    try:
        week = old.week(facts.policy)
    except ValueError as cause:
        yield str(cause)
        return
    content = old.content(facts.policy)
    if Node.of(content.media).is_blank():
        only = f", only {', '.join(content.unplaced)}" if content.unplaced else ""
        yield f"the row has no keep, problem or tryNext{only}"
    if week.end(facts.policy.zone) > facts.created_at:
        yield f"{week} had not ended when this workspace was created, so it must pass the gate"
    elif facts.first_checked_week and week >= facts.first_checked_week:
        yield f"{week} does not precede {facts.first_checked_week}, the first checked week"
    elif (row := facts.weeks.winner(week)) and row.via != "import":
        yield f"{week} has been rewritten since it was imported"


def _named_secrets(data: object, path: Location) -> Iterator[tuple[Location, str]]:
    """The original is stored whole, and an export may hold a field such as `api_token`."""
    for step, child in (*mapping(data).items(), *enumerate(sequence(data))):
        if isinstance(child, str) and len(child.split()) == 1 and names_a_secret(str(step)):
            yield (*path, step), "by its name"
        yield from _named_secrets(child, (*path, step))
