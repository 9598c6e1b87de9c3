"""The index of runs says what one made afresh would say, however its ledger has changed."""

import random
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from retrogate.gates.writer import Writer
from retrogate.ledgers.ledger import RUNS
from retrogate.ledgers.run_index import rows_around, run_index
from retrogate.ledgers.run_log import RunEnd, RunStart

MONDAY = datetime(2024, 7, 29, tzinfo=UTC)


class Runs:
    """Makes the lines of a runs ledger, and writes them in any order."""

    def __init__(self, project):
        self.workspace, self.path = project.workspace, project.ledger("runs")

    def _line(self, hour, row):
        writer = Writer(self.workspace, "cli", MONDAY + timedelta(hours=hour))
        return writer.stamp(RUNS, row).line.read() + b"\n"

    def start(self, hour, rule="steps"):
        return self._line(hour, RunStart(command=["bench"], rules={rule: "1"}, matched=[rule]))

    def end(self, hour, start):
        return self._line(hour, RunEnd(run=RUNS.row_in(start).id, exit_code=0))

    def index_of(self, *lines):
        """The stored index, brought up to these lines. It must equal a fresh one."""
        self.path.unlink(missing_ok=True)
        self.path.write_bytes(b"".join(lines))
        extended = run_index(self.workspace)
        shutil.rmtree(self.workspace.local / "cache" / "runs")
        assert extended == run_index(self.workspace)
        return extended


@pytest.fixture
def runs(small):
    return Runs(small)


def test_an_appended_end_closes_its_run_and_is_found_with_it_days_later(runs):
    start = runs.start(1)
    assert len(runs.index_of(start).unended) == 1
    index = runs.index_of(start, runs.end(80, start))
    found = rows_around(runs.workspace, index, MONDAY, MONDAY + timedelta(hours=2))
    assert (index.unended, [type(row) for row in found]) == ({}, [RunStart, RunEnd])


def test_an_edit_that_keeps_the_length_is_noticed(runs):
    runs.index_of(runs.start(1, "steps"))
    assert runs.index_of(runs.start(1, "tasks"), runs.start(2)).matches == {"tasks": 1, "steps": 1}


def test_a_line_that_was_half_written_when_it_was_indexed_is_read_whole(runs):
    start = runs.start(1)
    assert len(runs.index_of(start[:40]).notices) == 1
    index = runs.index_of(start)
    assert (index.notices, index.matches) == ([], {"steps": 1})


def test_a_merge_that_appends_an_earlier_run_puts_it_in_its_place(runs):
    ours = runs.start(1), runs.start(9)
    runs.index_of(*ours)
    index = runs.index_of(*ours, runs.start(5, "tasks"))
    assert [list(span.rules) for span in index.rule_spans] == [["steps"], ["tasks"], ["steps"]]


def test_a_merge_that_brings_a_second_end_is_found_with_its_run(runs):
    start = runs.start(1)
    ours = start, runs.end(2, start)
    runs.index_of(*ours)
    index = runs.index_of(*ours, runs.end(3, start))
    assert len(rows_around(runs.workspace, index, MONDAY, MONDAY + timedelta(days=1))) == 3


def test_a_start_that_is_put_back_after_its_end_is_not_lost(runs):
    start = runs.start(1)
    end = runs.end(2, start)
    runs.index_of(end)
    assert runs.index_of(end, start).unended == {}


def test_a_start_that_a_merge_repeats_counts_once(runs):
    start = runs.start(1)
    assert runs.index_of(start, start).matches == {"steps": 1}


@pytest.mark.parametrize("seed", range(8))
def test_any_appends_merges_and_torn_lines(runs, seed):
    chance, lines, starts = random.Random(seed), [], [runs.start(0)]
    for hour in range(1, 100, 5):
        change = chance.choice(
            ["start", "start", "end", "end", "late", "repeat", "torn", "shuffle"]
        )
        if change in ("start", "late"):
            when = hour if change == "start" else chance.randrange(hour)
            starts.append(runs.start(when, chance.choice(["steps", "tasks"])))
            lines.append(starts[-1])
        elif change == "end":
            lines.append(runs.end(hour, chance.choice(starts)))
        elif change == "repeat":
            lines.append(chance.choice(starts))
        elif change == "torn":
            lines.append(starts[-1][:30] + b"\n")
        else:
            chance.shuffle(lines)
        index = runs.index_of(*lines)
        assert index.lines == len(lines)
