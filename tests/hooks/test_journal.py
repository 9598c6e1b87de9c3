import shutil
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from retrogate.ledgers import journal
from retrogate.ledgers.workspace import Workspace
from retrogate.models.activity import JournalEntry
from retrogate.models.week import Week
from retrogate.protocol.watching import (
    journal_entries,
    watched_days,
    watching_in_words,
    write_entry,
)

from support import BEFORE, REASON, WEEK, Project, small_week

TUESDAY = datetime(2024, 7, 30, 9, tzinfo=UTC)
ENTRY = JournalEntry(at=TUESDAY, by="claude", ran=["lint"])


def watch(project, moment):
    journal.mark_watching(str(project.root), moment.timestamp())


def files_of(project):
    return sorted(Path(journal.journal_folders(str(project.root))[0]).iterdir())


def test_all_worktrees_share_it_and_git_sees_nothing_of_it(repo, tmp_path):
    repo.git("worktree", "add", "--detach", tmp_path / "tree")
    tree = Project(tmp_path / "tree")
    write_entry(tree.workspace, ENTRY)
    assert tree.git("status", "--porcelain", "--ignored") == ""
    repo.git("worktree", "remove", tree.root)
    assert journal_entries(repo.workspace) == [ENTRY]


def test_two_projects_in_one_repository_have_one_each(repo):
    (repo.root / "inner/.retro").mkdir(parents=True)
    write_entry(Workspace(repo.root / "inner"), ENTRY)
    assert journal_entries(repo.workspace) == []


def test_what_was_seen_before_the_project_came_into_git_stays(small):
    write_entry(small.workspace, ENTRY)
    small.git("init")
    small.commit(BEFORE)
    write_entry(small.workspace, ENTRY)
    assert journal_entries(small.workspace) == [ENTRY, ENTRY]


def test_where_gits_folder_takes_nothing_the_checkouts_own_does(repo):
    repo.write(".git/retrogate", "in the way")
    write_entry(repo.workspace, ENTRY)
    assert journal_entries(repo.workspace) == [ENTRY]
    assert repo.git("status", "--porcelain") == ""


def test_a_torn_line_costs_no_other(small):
    write_entry(small.workspace, ENTRY)
    with files_of(small)[0].open("ab") as file:
        file.write(b'\n{"at": "20\xff')
    write_entry(small.workspace, ENTRY)
    assert journal_entries(small.workspace) == [ENTRY, ENTRY]


def test_entries_are_chosen_by_their_time(small):
    moments = [TUESDAY + timedelta(hours=hours) for hours in (2, 0, 1, 30)]
    for moment in moments:
        write_entry(small.workspace, ENTRY.with_changes(at=moment))
    assert [entry.at for entry in journal_entries(small.workspace, moments[2], moments[3])] == [
        moments[2],
        moments[0],
    ]


def test_it_forgets_old_days(small):
    for days in range(journal.KEPT_DAYS + 3):
        watch(small, TUESDAY + timedelta(days=days))
    assert watched_days(small.workspace, UTC)[0] == date(2024, 8, 1)


def test_a_busy_day_loses_no_run_and_names_its_files_once(small):
    suite = ENTRY.with_changes(ran=[f"test/gates/rule-{number}.test.js" for number in range(300)])
    fewer = suite.with_changes(ran=suite.ran[:100])
    for entry in [suite, fewer] * 150:
        write_entry(small.workspace, entry)
    assert journal_entries(small.workspace) == [suite, fewer] * 150
    assert sum(file.read_text().count("rule-299.") for file in files_of(small)) == 1


def test_a_day_has_no_limit(small):
    for _ in range(3):
        journal.add_line(str(small.root), "big", 1, b"x" * 600_000)
    assert len(journal.lines_in(str(small.root), "big")) == 3


def test_many_calls_leave_one_mark(small):
    for seconds in range(50):
        watch(small, TUESDAY + timedelta(seconds=seconds))
    assert len(files_of(small)[0].read_text().split()) == 1


@pytest.mark.parametrize(
    ("zone", "days"),
    [("UTC", [28]), ("Asia/Kathmandu", [28, 29]), ("Asia/Tokyo", [29])],
)
def test_a_day_is_one_of_the_policys_zone(small, zone, days):
    for minute in (14, 15):
        watch(small, datetime(2024, 7, 28, 18, minute, tzinfo=UTC))
    assert [day.day for day in watched_days(small.workspace, ZoneInfo(zone))] == days
    in_week = watched_days(small.workspace, ZoneInfo(zone), Week.parse(WEEK))
    assert [day.day for day in in_week] == [day for day in days if day == 29]


@pytest.mark.parametrize(
    ("days", "words"),
    [([], "on no day"), ([29, 31], "on Mon, Wed; not on Tue."), ([29, 30, 31], "on every day")],
)
def test_the_days_in_words(days, words):
    watched = [date(2024, 7, day) for day in days]
    assert words in watching_in_words(watched, Week.parse(WEEK), today=date(2024, 7, 31))


def test_the_row_keeps_the_watched_days_even_through_a_rewrite_without_the_journal(small):
    watch(small, TUESDAY)
    small.record(small_week())
    shutil.rmtree(files_of(small)[0].parent)
    small.retro("draft", WEEK)
    small.retro("item", "add", "--week", WEEK, "bluesky", "keep", "Short titles were opened more")
    assert small.retro("record", WEEK, "--supersede", REASON).status == 0
    assert [row["activity"]["watched"] for row in small.rows()] == [["2024-07-30"]] * 2
