"""A medium as the rows of its pane."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...documents.tree import Node
from ...measures.report import judgement_mark
from ...mechanisms.audit.report import survival_span
from ...models.draft import SECTIONS, Grade, Try, text_key
from ...models.findings import Severity
from ...models.lines import Line, Span
from ...models.paths import SUMMARY, ItemPath
from ...models.text import one_line
from ...reports.week_reading import WeekReading
from ...week.answers import OwnerDecision
from ...week.seen_items import Progress, SeenState
from ..styling import without_red

TITLES = {SUMMARY: "Summary", **SECTIONS}

_SEVERITY_MARKS: dict[Severity | None, Span] = {"error": ("✗", "bad"), "warning": ("!", "warn")}
_SEEN = SeenState("seen")
_THREAD_MARKS: dict[str, Span] = {
    "waiting": ("asked ", "warn"),
    "answered": ("answered ", "good"),
    "resolved": ("resolved ", "muted"),
}
_VERDICT_MARKS: dict[str, Span] = {
    "kept": ("kept    ", "good"),
    "partly": ("partly  ", "warn"),
    "dropped": ("dropped ", "muted"),
}


class PaneRow(NamedTuple):
    """The summary, a section's heading, or an item."""

    place: ItemPath
    node: Node | None
    severity: Severity | None = None
    seen: str = "seen"  # the kind of its SeenState; for a heading, whether items were deleted
    tags: tuple[Span, ...] = ()
    asks: bool = False  # for a grade, a decision, or that a reply be read

    @property
    def is_unseen(self) -> bool:
        return self.seen != "seen"

    @property
    def section(self) -> str:
        return self.place.section

    @property
    def item(self) -> Node | None:
        return None if self.place.index is None else self.node

    @property
    def key(self) -> tuple[str, str, int | None]:
        """Stays the same while items come, go and move."""
        return self.place.medium, self.section, self.item.uid if self.item else None

    @property
    def text(self) -> str:
        if self.section == SUMMARY:
            return self.node.text if self.node else ""
        if self.item is None:
            return ""
        own = self.item.child(text_key(self.section))
        if not (own and own.text) and (incident := self.item.text_at(("incident",))):
            return Grade(incident=incident).shown_text
        if own:
            return own.text
        return "" if self.item.is_blank() else self.item.text

    @property
    def title(self) -> str:
        title = TITLES[self.section]
        return f"{title} {self.place.number}" if self.item else title

    def within(self, root: Node) -> "PaneRow | None":
        """The same row in a later version of the draft, if it is still there."""
        section = root.get(self.place.section_steps)
        if self.item is None:
            return self._replace(node=section)
        for index, item in enumerate(section.items if section else ()):
            if item.uid == self.item.uid:
                return self._replace(place=self.place.at(index), node=item)
        return None

    def line(self) -> Line:
        unmarked: Span = ("•", "accent") if self.is_unseen else (" ", "")
        if self.asks:
            unmarked = "?", "accent"
        mark = _SEVERITY_MARKS.get(self.severity, unmarked)
        text: Span = (one_line(self.text), "") if self.text else ("(empty)", "muted")
        if self.section == SUMMARY:
            return [mark, (" Summary ", "strong"), *self.tags, text]
        if self.item is None:
            hint = "" if self.node and self.node.items else "enter adds one"
            return [mark, (f" {TITLES[self.section]}  ", "strong"), *self.tags, (hint, "muted")]
        return [mark, (" ", ""), *self.tags, text]


def pane_rows(
    medium: str,
    root: Node,
    reading: WeekReading,
    progress: Progress,
    decisions: Mapping[ItemPath, OwnerDecision],
) -> list[PaneRow]:
    def asks(place: ItemPath) -> bool:
        item, thread = reading.statements.get(place), reading.threads.get(place)
        is_ungraded = isinstance(item, Grade) and not (item.verdict or reading.is_recorded)
        is_undecided = place in decisions and not decisions[place].answer
        return is_ungraded or is_undecided or bool(thread and thread.state == "answered")

    def row_at(place: ItemPath, node: Node | None) -> PaneRow:
        severities: list[Severity] = [
            finding.severity for finding in reading.findings.get(place, ())
        ]
        state = progress.states.get(place, _SEEN)
        # A row's mark is red if it must be repaired. Its tags only say what became of it.
        tags = tuple(without_red(list(_tags(place, reading, state, decisions.get(place)))))
        row = PaneRow(place, node, min(severities, default=None), state.kind, tags, asks(place))
        if count := sum(deleted.section == place for deleted in progress.deleted):
            return row._replace(seen="changed", tags=((f"{count} deleted ", "warn"),))
        return row

    rows: list[PaneRow] = []
    for section in TITLES:
        heading = ItemPath(medium, section)
        node = root.get(heading.steps)
        items = node.items if node and section != SUMMARY else []
        if items or section != "priorTryReview":
            rows.append(row_at(heading, node))
        rows += (row_at(heading.at(index), item) for index, item in enumerate(items))
    return rows


def _tags(
    place: ItemPath, reading: WeekReading, state: SeenState, decision: OwnerDecision | None
) -> Iterator[Span]:
    item = reading.statements.get(place)
    if state.kind in ("changed", "added"):
        yield f"{state.kind} ", "warn"
    if isinstance(item, Grade):
        yield _VERDICT_MARKS.get(item.verdict or "", ("grade?  ", "accent"))
        if (entry := reading.prior_try(place)) and entry.is_lost:
            text, tone = survival_span(entry)
            yield f"{text} ", tone
        if judgements := reading.data.judgements_at(place):
            text, tone = judgement_mark(judgements)
            yield f"{text} ", tone
    if isinstance(item, Try) and item.mechanized.status == "existing":
        yield "existing ", "muted"
    if decision and decision.answer:
        yield ("approved ", "good") if decision.is_approved else ("declined ", "warn")
    elif decision:
        yield "decide ", "accent"
    if thread := reading.threads.get(place):
        yield _THREAD_MARKS[thread.state]
