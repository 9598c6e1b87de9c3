"""Whether past mechanisms are still there, each with the change behind its state."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..ledgers.facts import Facts
from ..mechanisms.audit import AuditEntry
from ..mechanisms.backing import find_backings, other_changed_files
from ..reports.audit_report import audit_lines, survival_span
from ..reports.backing_report import backing_lines
from ..reports.code_lines import changed_code_lines
from ..reports.lines import Line, line_of, spaced
from ..reports.week_reading import item_evidence
from .browser import Browser


class AuditScreen(Browser[AuditEntry | Sequence[AuditEntry], None]):
    def __init__(self, root: Path, facts: Facts, entries: Sequence[AuditEntry]) -> None:
        super().__init__()
        self._root, self._facts, self._audited = root, facts, entries

    def on_mount(self) -> None:
        notable = [
            entry for entry in reversed(self._audited) if entry.state not in ("alive", "prose")
        ]
        notable.sort(key=lambda entry: not entry.is_lost)
        self.show(line_of("Are past mechanisms still there?"), [self._audited, *notable])

    def line(self, entry: AuditEntry | Sequence[AuditEntry]) -> Line:
        if not isinstance(entry, AuditEntry):
            return line_of(f"All {len(entry)} Try", "strong")
        return [(f"{entry.week} ", "muted"), survival_span(entry), (f" {entry.reference}", "")]

    def reading(self, entry: AuditEntry | Sequence[AuditEntry]) -> Iterator[Line]:
        facts = self._facts
        if not isinstance(entry, AuditEntry):
            yield from audit_lines(entry, facts.policy.week_at(facts.now))
            return
        yield line_of(entry.item.text, "strong")
        yield [survival_span(entry), *spaced((entry.detail, "muted"))]
        yield item_evidence(entry.item)
        found = find_backings(self._root, facts, entry.week, {entry.path: entry.item}, True)
        for backing in found.values():
            yield from backing_lines(backing, facts.policy.zone)
        for file, before, now in other_changed_files(self._root, facts, entry):
            yield line_of(f"! {file}, which it runs, has changed since:", "warn")
            yield from changed_code_lines(file, before, now, context=1)
