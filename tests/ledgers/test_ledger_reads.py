"""Rows that are written together, and rows that are read while their file changes."""

import pytest

from retrogate.host.files import replace_file
from retrogate.ledgers.ledger import QUOTAS, WEEKS
from retrogate.ledgers.rows import QuotaRow
from retrogate.ledgers.writer import Writer
from retrogate.models.errors import RetroError

from support import WEEK, a_week


def test_rows_that_are_written_together_form_a_chain(small):
    writer, rows = Writer(small.workspace, "cli"), []
    for name in ("posts", "replies", "articles"):
        rows.append(writer.stamp(QUOTAS, QuotaRow(week_name=WEEK, name=name), after=rows))
    QUOTAS.write(small.workspace, rows)
    first, second, third = small.rows("quotas")
    assert (second["parents"], third["parents"]) == ([first["id"]], [second["id"]])


def test_a_ledger_replaced_by_one_of_the_same_size_is_read_again(small):
    Writer(small.workspace, "cli").append(QUOTAS, QuotaRow(week_name=WEEK, name="posts"))
    assert QUOTAS.read(small.workspace).rows[0].name == "posts"
    path = small.ledger("quotas")
    replace_file(path, path.read_bytes().replace(b"posts", b"pages"))
    assert QUOTAS.read(small.workspace).rows[0].name == "pages"


def test_a_long_row_stays_readable_after_git_replaces_its_ledger(project):
    week = a_week()
    assert project.record(week).status == 0
    (row,) = WEEKS.read(project.workspace).rows
    replace_file(project.ledger(), b"")
    assert row.body.media["devto"].keep[0].text == week["media"]["devto"]["keep"][0]["text"]


def test_a_writer_holds_the_lock_for_as_long_as_it_has_its_facts(small, monkeypatch):
    monkeypatch.setattr("retrogate.ledgers.workspace.LOCK_SECONDS", 0)
    writer = Writer(small.workspace, "cli")
    with writer.locked(), pytest.raises(RetroError, match="lock"), small.workspace.locked():
        pass
    with small.workspace.locked():
        pass
