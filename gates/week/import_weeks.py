"""Bringing in weeks from before this tool. Only weeks older than the workspace get in unchecked."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...documents.tree import Node
from ...ledgers.facts import Facts
from ...ledgers.ledger import WEEKS
from ...ledgers.masking import names_a_secret
from ...ledgers.rows import ids_of, row_id
from ...ledgers.tokens import secret_complaint
from ...ledgers.weeks import RecordedWeeks, WeekBody, WeekRow
from ...models.errors import Refused, RetroError
from ...models.json_values import mapping, sequence
from ...models.paths import TreePath, dotted
from ...models.policy import Policy
from ..writer import Writer
from .old_weeks import ImportedContent, OldWeek


class PlannedImport(NamedTuple):
    """A row of the file as it was understood, and the ledger's row for it."""

    place: str
    content: ImportedContent
    row: WeekRow
    replaced_media: list[str]  # an older row of the week had these too
    outdated_media: list[str]  # a newer row of the week has these, and stands


def import_weeks(
    writer: Writer,
    old_weeks: Sequence[OldWeek],
    show: Callable[[list[PlannedImport]], None],
    dry_run: bool = False,
) -> list[PlannedImport]:
    """Show, and then append, those that are not in the ledger yet. If one is refused, none is."""
    with writer.locked() as facts:
        rows = facts.weeks.all_rows()
        known = {_digest(_old_week(row)) for row in rows if row.via == "import"}
        fresh = {_digest(old): old for old in old_weeks}
        waiting = [old for digest, old in fresh.items() if digest not in known]
        complaints = [f"{old.place}: {why}." for old in waiting for why in _objections(old, facts)]
        if complaints:
            raise Refused("\n".join([*complaints, "Nothing was imported."]))
        plan = list(_plan(writer, facts, waiting))
        show(plan)
        if plan and not dry_run:
            WEEKS.write(writer.workspace, [planned.row for planned in plan])
        return plan


def _digest(old: OldWeek) -> str:
    return row_id({"original": old.original})


def _old_week(row: WeekRow) -> OldWeek:
    return OldWeek(row.short_id, row.body.original)


def _oldest_first(old_weeks: Sequence[OldWeek], policy: Policy) -> list[OldWeek]:
    """Rows without a time come first, and keep their order."""

    def moment(old: OldWeek) -> float:
        written = old.written_at(policy)
        return written.timestamp() if written else float("-inf")

    return sorted(old_weeks, key=moment)


def _plan(writer: Writer, facts: Facts, waiting: Sequence[OldWeek]) -> Iterator[PlannedImport]:
    """Each new row holds the whole week so far: for each medium, its newest version."""
    policy = facts.policy
    new_rows: list[WeekRow] = []
    for old in _oldest_first(waiting, policy):
        week, content = old.week(policy), old.content(policy)
        earlier = [*facts.weeks.rows(week), *(row for row in new_rows if row.week == week)]
        standing = RecordedWeeks(earlier).standing(week)
        versions = _oldest_first([*map(_old_week, earlier), old], policy)
        newer = versions[versions.index(old) + 1 :]
        outdated = {name for version in newer for name in version.content(policy).media}
        so_far = standing[-1].body.media if standing else {}
        own = {name: medium for name, medium in content.media.items() if name not in outdated}
        row = WeekRow(week_name=str(week), is_imported=True, supersedes=ids_of(*standing))
        body = WeekBody(media=so_far | own, original=old.original)
        try:
            new_rows.append(writer.stamp(WEEKS, row, body, after=new_rows))
        except RetroError as error:
            raise RetroError(f"{old.place}: {error}\nNothing was imported.") from None
        replaced = [name for name in own if name in so_far]
        left_out = sorted(outdated.intersection(content.media))
        yield PlannedImport(old.place, content, new_rows[-1], replaced, left_out)


def _objections(old: OldWeek, facts: Facts) -> Iterator[str]:
    secrets = dict(_named_secrets(old.original, ())) | dict(facts.token_shapes.within(old.original))
    yield from (secret_complaint(dotted(path), shape) for path, shape in secrets.items())
    try:
        week = old.week(facts.policy)
    except ValueError as cause:
        yield str(cause)
        return
    content = old.content(facts.policy)
    if Node.of([medium.to_json() for medium in content.media.values()]).is_blank():
        only = f", only {', '.join(content.unplaced)}" if content.unplaced else ""
        yield f"the row has no keep, problem or tryNext{only}"
    if week.end(facts.policy.zone) > facts.created_at:
        yield f"{week} had not ended when this workspace was created, so it must pass the gate"
    elif facts.first_checked_week and week >= facts.first_checked_week:
        yield f"{week} does not precede {facts.first_checked_week}, the first checked week"
    elif (row := facts.weeks.winner(week)) and row.via != "import":
        yield f"{week} has been rewritten since it was imported"


def _named_secrets(data: object, path: TreePath) -> Iterator[tuple[TreePath, str]]:
    """The original is stored whole, and an export may hold a field such as `api_token`."""
    for step, child in (*mapping(data).items(), *enumerate(sequence(data))):
        if isinstance(child, str) and len(child.split()) == 1 and names_a_secret(str(step)):
            yield (*path, step), "by its name"
        yield from _named_secrets(child, (*path, step))
