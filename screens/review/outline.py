"""A medium as the rows of its pane."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...models.document import Node
from ...models.draft import SECTIONS, text_key
from ...models.findings import Finding, Location, Severity
from ...models.text import one_line, slug
from ...reports.lines import Line, Span
from .progress import REVIEWED_SECTIONS
from .session import Session

SUMMARY = "summaryJa"
TITLES: dict[str, str] = dict([(SUMMARY, "Summary"), *SECTIONS.items()])

_VERDICT_MARKS: dict[str, Span] = {
    "kept": ("kept    ", "good"),
    "partly": ("partly  ", "warn"),
    "dropped": ("dropped ", "muted"),
}


class Row(NamedTuple):
    """The summary, a section's heading, or an item."""

    medium: str
    section: str
    position: int | None
    node: Node | None
    severity: Severity | None
    is_unseen: bool = False
    survival: Span | None = None  # of a prior Try's mechanism

    @property
    def path(self) -> Location:
        section = ("media", self.medium, self.section)
        return section if self.position is None else (*section, self.position)

    @property
    def item(self) -> Node | None:
        return None if self.position is None else self.node

    @property
    def key(self) -> tuple[str, int | None]:
        """What the cursor holds on to while items come, go and move."""
        return self.section, self.item.uid if self.item else None

    @property
    def text(self) -> str:
        if self.item is None:
            return self.node.text if self.node and self.section == SUMMARY else ""
        own = self.item.child(text_key(self.section))
        return own.text if own else "" if self.item.is_blank() else self.item.text

    @property
    def title(self) -> str:
        number = "" if self.position is None else f" {self.position + 1}"
        return TITLES[self.section] + number

    def within(self, document: Node) -> "Row | None":
        """The same row in a later version of the document, if it is still there."""
        section = document.get(self.path[:3])
        if self.item is None:
            return self._replace(node=section)
        for position, item in enumerate(section.items if section else ()):
            if item.uid == self.item.uid:
                return self._replace(position=position, node=item)
        return None

    def line(self) -> Line:
        marks: dict[Severity | None, Span] = {"error": ("✗", "bad"), "warning": ("!", "warn")}
        mark = marks.get(self.severity, ("•", "accent") if self.is_unseen else (" ", ""))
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


def row_path(path: Location) -> Location:
    """The row that a finding belongs to."""
    return path[:3] if path[2:3] == (SUMMARY,) else path[:4]


def severities(findings: Iterable[Finding]) -> dict[Location, Severity]:
    worst_last = sorted(findings, key=lambda finding: finding.is_error)
    return {row_path(finding.path): finding.severity for finding in worst_last}


def outline(session: Session, medium: str) -> list[Row]:
    marks = severities(session.report.findings)
    rows: list[Row] = []
    for section in TITLES:
        path = ("media", medium, section)
        node = session.document.get(path)
        items = node.items if node and section != SUMMARY else []
        if items or section != "priorTryReview":
            rows.append(Row(medium, section, None, node, marks.get(path)))
        for position, item in enumerate(items):
            row = Row(medium, section, position, item, marks.get((*path, position)))
            if section in REVIEWED_SECTIONS:
                rows.append(row._replace(is_unseen=not session.progress.has_seen(medium, item)))
            else:
                entry = session.watch.prior_try(medium, row.text)
                rows.append(row._replace(survival=entry and entry.span))
    return rows
