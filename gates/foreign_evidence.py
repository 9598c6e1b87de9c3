"""Finding a week whose evidence is another week's, as when an old row is dated anew."""

from collections.abc import Iterator
from datetime import timedelta

from ..host.file_history import commit_times
from ..host.git import Git
from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow

_SLACK = timedelta(days=1)  # the policy's time zone may have changed since


class EvidenceCheck:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.rows_without_commits = 0

    def faults(self, git: Git | None, lines: dict[str, int]) -> Iterator[tuple[WeekRow, str]]:
        """Each row with foreign evidence, and why. `lines` gives the line of each row's id.

        Of two rows that count the same work, the later in the file is at fault.
        """
        rows = sorted(self._facts.weeks.winners(), key=lambda row: lines.get(row.id, 0))
        spans = {row.id: _commit_spans(row) for row in rows}
        commits = {commit for own in spans.values() for span in own for commit in span}
        times = commit_times(git, commits) if git else {}
        counted_by: dict[str, WeekRow] = {}
        for row in rows:
            first = [counted_by.setdefault(work, row) for work in row.counted_states]
            if first and all(other is not row for other in first):
                yield row, f"all the work that it counts was counted in {first[0].week}"
            elif git and (fault := self._misdated(row, spans[row.id], times)):
                yield row, fault

    def _misdated(
        self, row: WeekRow, spans: list[tuple[str, str]], times: dict[str, tuple[int, int]]
    ) -> str | None:
        zone = self._facts.policy.zone
        self.rows_without_commits += any(end not in times for _, end in spans)
        for start, end in spans:
            if start in times and min(times[start]) > (row.week.end(zone) + _SLACK).timestamp():
                return f"its work starts from commit {start[:8]}, which was made after the week"
            begins = (row.week.start(zone) - _SLACK).timestamp()
            if end != start and end in times and max(times[end]) < begins:
                return f"its work ends at commit {end[:8]}, which was made before the week"
        return None


def _commit_spans(row: WeekRow) -> list[tuple[str, str]]:
    """The start and end commits between which the row's work was found."""
    novelties = filter(None, (evidence.novelty for evidence in row.evidence().values()))
    spans = {(novelty.start_commit or "", novelty.end_commit or "") for novelty in novelties}
    return sorted((start, end) for start, end in spans if end)
