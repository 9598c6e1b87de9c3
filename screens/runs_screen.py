"""The week's runs and overrides, and the protocol's audit."""

from collections.abc import Iterable, Sequence

from ..gates.protocol.run_history import ProtocolGap
from ..ledgers.run_log import Run
from ..models.text import counted
from ..models.week import Week
from ..reports.lines import Line, line_of
from ..reports.runs_report import exception_lines, gap_lines, run_details, run_line
from .browser import Browser


class RunsScreen(Browser[Run | Sequence[ProtocolGap], None]):
    def __init__(self, week: Week, runs: Sequence[Run], gaps: Sequence[ProtocolGap]) -> None:
        super().__init__()
        self._week, self._runs, self._gaps = week, runs, gaps

    def on_mount(self) -> None:
        overrides = sum(run.override is not None for run in self._runs)
        title = f"{self._week}: {counted(len(self._runs), 'run')}, {counted(overrides, 'override')}"
        self.show(line_of(title), [self._gaps, *reversed(self._runs)])

    def line(self, entry: Run | Sequence[ProtocolGap]) -> Line:
        if isinstance(entry, Run):
            return run_line(entry)[1:]
        return line_of(
            f"Overrides, and the protocol's audit: {counted(len(entry), 'gap')}", "strong"
        )

    def reading(self, entry: Run | Sequence[ProtocolGap]) -> Iterable[Line]:
        if isinstance(entry, Run):
            return run_details(entry)
        overridden = (run for run in self._runs if run.override)
        lines = [
            line
            for run in overridden
            for line in (run_line(run), *exception_lines(run), line_of(""))
        ]
        return [*lines, *gap_lines(entry)]
