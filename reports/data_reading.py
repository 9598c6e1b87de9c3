"""What the disk says about a week beside its row: the data behind its items, runs and routines."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from ..host.file_history import Commit
from ..ledgers.facts import Facts
from ..ledgers.protocol_file import load_protocol
from ..ledgers.run_log import Run
from ..ledgers.weeks import WeekRow
from ..ledgers.workspace import Workspace
from ..leverage.statuses import AutomationStatus, automation_statuses
from ..measures.measuring import named_figures
from ..measures.report import (
    draft_item_lines,
    figure_mark,
    files_read,
    judgement_line,
    own_numbers_mark,
    recorded_item_lines,
    sample_lines,
)
from ..measures.results import rows_behind
from ..measures.week_figures import Backing
from ..mechanisms.audit.use import use_in_week
from ..models.activity import ResultNote, Use
from ..models.draft import Grade
from ..models.errors import RetroError
from ..models.lines import Line, Span
from ..models.measured import Judgement, NamedFigure, judgements_about, without_twins
from ..models.measures import Measure
from ..models.paths import ItemPath
from ..models.series import RowSample
from ..models.week import Week
from ..protocol.result_notes import result_notes
from ..protocol.run_history import ProtocolGap, RunHistory
from ..protocol.watching import watched_days
from ..week.instructions import commits_behind
from ..week.validation import Validation


class News(NamedTuple):
    """What the brief needs beside the week: its runs, and the protocol and the routines today."""

    runs: Sequence[Run] = ()
    watched_days: Sequence[date] = ()
    routines: Sequence[AutomationStatus] = ()
    commits_behind: Mapping[str, list[Commit]] = {}  # by the id of what the agent said it did
    use: Mapping[str, Use] = {}  # by the name of each mechanism that was seen in the week
    rule_changes: Sequence[ProtocolGap] = ()
    protocol_fault: str = ""

    def for_others(self) -> "News":
        """Leave out what must stay on this machine: whole commands, and what routines printed."""
        runs = [run._replace(whole_command=None) for run in self.runs]
        return self._replace(runs=runs, routines=list(map(_without_output, self.routines)))


def _without_output(status: AutomationStatus) -> AutomationStatus:
    return status._replace(latest=None, health=status.health and status.health.without_output())


def gather_news(workspace: Workspace, facts: Facts, week: Week) -> News:
    zone, history = facts.policy.zone, RunHistory(workspace)
    runs, routines = history.in_week(week, facts.policy), automation_statuses(workspace, facts)
    commits = commits_behind(workspace.root, facts, week)
    use = use_in_week(workspace, facts, week)
    news = News(runs, watched_days(workspace, zone, week), routines, commits, use)
    try:
        gaps = history.gaps(load_protocol(workspace))
    except RetroError as error:
        return news._replace(protocol_fault=str(error))
    changes = (gap for gap in gaps if gap.kind in ("changed", "removed"))
    return news._replace(rule_changes=[gap for gap in changes if gap.is_news(week.start(zone))])


class DataFindings(NamedTuple):
    """What takes the disk to find out. The mappings go by the name of the measure."""

    news: News | None = None
    run_notes: Mapping[str, list[ResultNote]] = {}  # for a draft; a row has its own
    samples: Mapping[str, RowSample] = {}  # for a row; a draft's are in its facts


class ShownFigure(NamedTuple):
    named: NamedFigure
    is_recorded: bool  # an item of the week's row cites it
    is_final: bool  # its week had ended when it was counted


class DataReading:
    """A draft's figures are live. Those of a recorded week come from its row."""

    def __init__(self, validation: Validation, row: WeekRow | None, found: DataFindings) -> None:
        self._validation, self._row, self._found = validation, row, found

    @cached_property
    def judgements(self) -> Sequence[Judgement]:
        judged = self._row.body.judged if self._row else self._validation.data.judgements
        return without_twins(judged)

    @cached_property
    def backing(self) -> Backing:
        if self._row is None:
            return self._validation.data.backing
        stored = {path: item.figure for path, item in self._validation.items.items() if item.figure}
        return Backing(self._validation.draft, stored, self._row.body.judged)

    @cached_property
    def week_figures(self) -> list[ShownFigure]:
        """Today's count of each measure, but a figure that the week recorded stands."""
        validation, facts = self._validation, self._validation.facts
        if (week := validation.week) is None:
            return []
        end = week.end(facts.policy.zone)
        today = named_figures(validation.data.measured, week)
        figures = {named.name: ShownFigure(named, False, end <= facts.now) for named in today}
        recorded_at = (self._row and self._row.recorded_at) or facts.now
        for item in validation.statements.values():
            if item.figure and item.figure.value is not None:
                named = NamedFigure(item.measure, week, item.figure)
                figures[item.measure] = ShownFigure(named, True, end <= recorded_at)
        return list(figures.values())

    def judgements_at(self, place: ItemPath) -> list[Judgement]:
        item = self._validation.statements.get(place)
        if not isinstance(item, Grade):
            return []
        return judgements_about(self.judgements, place.medium, item.text)

    def result_lines(self, place: ItemPath) -> Iterator[Line]:
        """How the prior Try of this grade did."""
        for judgement in self.judgements_at(place):
            yield judgement_line(judgement, suggests=self._row is None)

    def marks_at(self, place: ItemPath) -> list[Span]:
        """The figure that an item cites, and the numbers in it that no measure backs."""
        if (item := self._validation.statements.get(place)) is None:
            return []
        figure = item.figure if self._row else self._validation.data.figures.get(place)
        marks = figure_mark(item, figure), own_numbers_mark(self.backing.own_numbers(place, item))
        return [(text, tone) for text, tone in marks if text]

    def figure_lines(self, place: ItemPath) -> Iterator[Line]:
        """The figure that an item cites or expects, its last weeks, and the rows behind it."""
        if self._row is None:
            if item := self._validation.items.get(place):
                yield from draft_item_lines(self._validation.data, place, item)
        elif item := self._validation.statements.get(place):
            yield from recorded_item_lines(item)
            if item.figure and (sample := self._found.samples.get(item.measure)):
                yield from sample_lines(sample, item.figure)

    def run_notes_at(self, place: ItemPath) -> list[ResultNote]:
        """The notes on the runs that wrote the data which the item's measure reads."""
        item = self._validation.statements.get(place)
        if item is None or not item.measure:
            return []
        if self._row is None:
            return self._found.run_notes.get(item.measure, [])
        activity, definition = self._row.body.activity, item.figure and item.figure.definition
        if not (activity and activity.notes and definition):
            return []
        return [note for note in activity.notes if _reads(definition, note.path)]

    def look_up(self, workspace: Workspace) -> DataFindings:
        """Read the data and the ledger of runs. This is slow, so the app calls it in a thread."""
        validation = self._validation
        news = validation.week and gather_news(workspace, validation.facts, validation.week)
        cited = {item.measure: item.figure for item in validation.items.values() if item.measure}
        if self._row is None:
            files = {name: files_read(validation.data.measured, name) for name in cited}
            notes = {name: result_notes(workspace, files[name]) for name in cited}
            return DataFindings(news, notes)
        stored = {
            name: figure.definition
            for name, figure in cited.items()
            if figure and figure.definition
        }
        if not stored:
            return DataFindings(news)
        samples = rows_behind(workspace, validation.facts, stored, self._row.week)
        return DataFindings(news, samples=samples)


def _reads(measure: Measure, path: str) -> bool:
    pattern = GitIgnoreSpec.from_lines([f"/{measure.source.removeprefix('./')}"])
    return path == measure.source or pattern.match_file(path)
