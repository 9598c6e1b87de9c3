"""Finding a week whose evidence is another week's, as when an old row is dated anew."""

from collections.abc import Iterator
from datetime import timedelta

from ..host.file_history import commit_times
from ..host.git import Git
from ..models.facts import Facts
from ..models.rows import WeekRow, mapping, sequence

_SLACK = timedelta(days=1)  # the policy's time zone may have changed since


class EvidenceCheck:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._spans: dict[str, set[tuple[str, str]]] = {}  # by row: its start and end commits
        self.rows_without_commits = 0

    def note(self, row: WeekRow) -> None:
        """Rows stream past, so only what is needed of each is kept."""
        tries = (
            mapping(item)
            for medium in row.stored_media.values()
            for item in sequence(mapping(medium).get("tryNext"))
        )
        novelties = (mapping(mapping(item.get("evidence")).get("novelty")) for item in tries)
        self._spans[row.id] = {
            (str(one.get("startCommit") or ""), str(one["endCommit"]))
            for one in novelties
            if one.get("endCommit")
        }

    def faults(self, git: Git | None, lines: dict[str, int]) -> Iterator[tuple[WeekRow, str]]:
        """Of two rows that count the same work, the later in the file is at fault."""
        rows = sorted(self._facts.weeks.winners(), key=lambda row: lines.get(row.id, 0))
        commits = {one for row in rows for span in self._spans.get(row.id, ()) for one in span}
        times = commit_times(git, commits) if git else {}
        counted_by: dict[str, WeekRow] = {}
        for row in rows:
            first = [counted_by.setdefault(work, row) for work in row.texts("countedStates")]
            if first and all(other is not row for other in first):
                yield row, f"all the work that it counts was counted in {first[0].week}"
            elif git and (fault := self._misdated(row, times)):
                yield row, fault

    def _misdated(self, row: WeekRow, times: dict[str, tuple[int, int]]) -> str | None:
        zone, spans = self._facts.policy.zone, sorted(self._spans.get(row.id, ()))
        self.rows_without_commits += any(end not in times for _, end in spans)
        for start, end in spans:
            if start in times and min(times[start]) > (row.week.end(zone) + _SLACK).timestamp():
                return f"its work starts from commit {start[:8]}, which was made after the week"
            begins = (row.week.start(zone) - _SLACK).timestamp()
            if end != start and end in times and max(times[end]) < begins:
                return f"its work ends at commit {end[:8]}, which was made before the week"
        return None
