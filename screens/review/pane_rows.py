"""A medium as the rows of its pane."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from ...documents.tree import Node
from ...models.draft import SECTIONS, text_key
from ...models.findings import Finding, Severity
from ...models.paths import SUMMARY, ItemPath
from ...models.text import one_line, slug
from ...reports.audit_report import survival_span
from ...reports.lines import Line, Span
from .facts_watch import FactsWatch
from .seen_items import REVIEWED_SECTIONS, SeenItems

TITLES = {SUMMARY: "Summary", **SECTIONS}

_SEVERITY_MARKS: dict[Severity | None, Span] = {"error": ("✗", "bad"), "warning": ("!", "warn")}
_VERDICT_MARKS: dict[str, Span] = {
    "kept": ("kept    ", "good"),
    "partly": ("partly  ", "warn"),
    "dropped": ("dropped ", "muted"),
}


class PaneRow(Struct, frozen=True):
    """The summary, a section's heading, or an item."""

    place: ItemPath
    node: Node | None
    severity: Severity | None = None
    is_unseen: bool = False
    survival: Span | None = None  # of a prior Try's mechanism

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
        if own := self.item.child(text_key(self.section)):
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
            return replace(self, node=section)
        for index, item in enumerate(section.items if section else ()):
            if item.uid == self.item.uid:
                return replace(self, place=self.place.at(index), node=item)
        return None

    def line(self) -> Line:
        unmarked: Span = ("•", "accent") if self.is_unseen else (" ", "")
        mark = _SEVERITY_MARKS.get(self.severity, unmarked)
        text: Span = (one_line(self.text[:400]), "") if self.text else ("(empty)", "muted")
        if self.section == SUMMARY:
            return [mark, ("Summary ", "strong"), text]
        if self.item is None:
            hint = "" if self.node and self.node.items else "  a adds one"
            return [mark, (TITLES[self.section], "strong"), (hint, "muted")]
        return [mark, (" ", ""), *self._tags(self.item), text]

    def _tags(self, item: Node) -> Iterator[Span]:
        if self.section == "priorTryReview":
            yield _VERDICT_MARKS.get(slug(item.text_at(("verdict",))), ("grade?  ", "accent"))
        if self.survival:
            yield f"{self.survival[0]:<7} ", self.survival[1]
        if slug(item.text_at(("mechanized", "status"))) == "existing":
            yield ("existing ", "muted")
        if item.text_at(("review", "reply")):
            yield ("answered ", "good")
        elif item.text_at(("review", "comment")):
            yield ("asked ", "warn")


def pane_rows(
    medium: str, root: Node, findings: Iterable[Finding], seen: SeenItems, watch: FactsWatch
) -> list[PaneRow]:
    worst_last = sorted(findings, key=lambda finding: finding.is_error)
    severities: dict[ItemPath | None, Severity] = {
        finding.item: finding.severity for finding in worst_last
    }
    rows: list[PaneRow] = []
    for section in TITLES:
        heading = ItemPath(medium, section)
        node = root.get(heading.steps)
        items = node.items if node and section != SUMMARY else []
        if items or section != "priorTryReview":
            rows.append(PaneRow(heading, node, severities.get(heading)))
        for index, item in enumerate(items):
            row = PaneRow(heading.at(index), item, severities.get(heading.at(index)))
            if section in REVIEWED_SECTIONS:
                row = replace(row, is_unseen=not seen.has_seen(medium, item))
            elif entry := watch.prior_try(medium, row.text):
                row = replace(row, survival=survival_span(entry))
            rows.append(row)
    return rows
