"""What happened in a week, offered to its writer. None of it counts until the writer says it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..gates.week.choices import choices
from ..ledgers.workspace import Workspace
from ..models.errors import RetroError
from ..models.facts import Facts
from ..models.references import Kind
from ..models.text import counted, one_line, quoted
from ..models.week import Week
from .audit import Audit
from .runs import GAPS, week_of_runs


@dataclass(frozen=True)
class Happening:
    type: str
    text: str
    kind: Kind | None = None  # with a reference, it can be cited by a Try
    reference: str | None = None

    def __str__(self) -> str:
        return one_line(f"{self.type}: {self.text}")


def happenings(
    workspace: Workspace, facts: Facts, week: Week, claimed: set[str]
) -> list[Happening]:
    """The facts must hold a survey. `claimed` is the work that the draft cites already."""
    return [
        *_built(facts, claimed),
        *_vanished(workspace, facts, week),
        *_runs(workspace, facts, week),
        *_routines(facts, week),
    ]


def _built(facts: Facts, claimed: set[str]) -> Iterator[Happening]:
    offered = set(claimed)
    # Work that several references lead to is offered once: under its case, or else its command.
    free = [choice for choice in choices(facts, claimed) if choice.is_free]
    for choice in sorted(
        free, key=lambda one: (len(one.gains), one.reference == one.mechanism.source)
    ):
        if not choice.gains <= offered:
            offered |= choice.gains
            yield Happening(
                "built",
                f"{choice.kind} {choice.reference}, not yet cited",
                choice.kind,
                choice.reference,
            )


def _vanished(workspace: Workspace, facts: Facts, week: Week) -> Iterator[Happening]:
    entries = Audit(workspace.root, facts).of_all()
    for entry in {
        one.reference: one for one in entries if one.is_lost and one.week < week
    }.values():
        yield Happening(
            "vanished", f"{entry.reference}, behind {quoted(entry.item.text, 200)} ({entry.week})"
        )


def _runs(workspace: Workspace, facts: Facts, week: Week) -> Iterator[Happening]:
    try:
        runs, gaps = week_of_runs(workspace, facts.policy, week)
    except RetroError as error:
        yield Happening("gap", f"the protocol cannot be read: {error}")
        return
    for run in runs:
        if override := run.override:
            broken = ", ".join(override.texts("rules"))
            yield Happening(
                "override", f"{run.committed_line} broke {broken}: {override.text('reason')}"
            )
        if run.has_failed or run.state == "lost":
            ending = f"exit {run.exit_code}" if run.end else "no end was recorded"
            yield Happening(
                "failed-run" if run.end else "lost-run",
                f"{run.committed_line} ({run.start.when}, {ending})",
            )
    for gap in gaps:
        if gap.kind not in ("overridden", "lost") and gap.is_news(
            since=week.start(facts.policy.zone)
        ):
            yield Happening("gap", f"{GAPS[gap.kind]}: {gap.subject}")


def _routines(facts: Facts, week: Week) -> Iterator[Happening]:
    for row, event in facts.board.events:
        is_eviction = event.by == "routine" and event.status == "retired"
        if is_eviction and row.recorded_at and facts.policy.week_at(row.recorded_at) == week:
            yield Happening("evicted", f"the trial {event.name}: {event.text}")
    for item in facts.board.items.values():
        if item.finished_at:
            days = counted(max((facts.now - item.finished_at).days, 0), "day")
            yield Happening("waiting", f"{item.name} has waited {days} for adoption")
