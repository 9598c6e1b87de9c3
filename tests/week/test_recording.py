import shutil
from datetime import UTC, datetime

import pytest

from retrogate.week.due_draft import document_at

from support import PREVIOUS_WEEK, REASON, SMALL_POLICY, WEEK, a_try, a_week, kana, small_week

GRACE_ENDS = datetime(2024, 8, 8, tzinfo=UTC)
LAST_MOMENT_OF_GRACE = datetime(2024, 8, 7, 23, 59, 59, tzinfo=UTC)


def test_one_fault_in_the_last_medium_records_nothing(project):
    week = a_week()
    week["media"]["hashnode"]["tryNext"][-1]["operation"] = "Too short"
    assert project.record(week).status == 1
    assert (project.ledger().exists(), project.draft_path().exists()) == (False, True)


def test_check_writes_nothing_but_its_cache(small):
    small.draft(small_week())
    before = small.files()
    assert small.retro("check").status == 0
    shutil.rmtree(small.workspace.local / "cache")
    assert small.files() == before


def test_recording_moves_the_draft_into_an_ignored_folder(small):
    small.git("init")
    text = small.draft(small_week()).read_bytes()
    assert small.retro("record").status == 0
    (moved,) = (small.workspace.local / "recorded").iterdir()
    assert (moved.read_bytes(), small.draft_path().exists()) == (text, False)
    assert "local" not in small.git("status", "--porcelain", "--untracked-files=all")
    assert small.retro("record", WEEK, "--json").rules == ["week.duplicate"]


def test_recording_from_elsewhere_leaves_that_file_and_retires_the_weeks_draft(small):
    other = small.write("week.yaml", small.draft(small_week()).read_bytes())
    assert small.retro("record", other).status == 0
    assert (other.exists(), small.draft_path().exists()) == (True, False)


def test_a_second_row_needs_a_reason_of_twenty_characters(small):
    small.record(small_week())
    rewrite = small_week(keep=["The settled figure"])
    assert small.record(rewrite).rules == ["week.duplicate"]
    assert small.record(rewrite, "--supersede", kana(19)).rules == ["supersede.reason"]
    assert small.record(rewrite, "--supersede", "x" * 20).rules == ["supersede.reason"]
    assert small.record(rewrite | {"supersede": {"reason": kana(20)}}).status == 0
    old, new = small.rows()
    assert (new["supersedes"], new["supersede"]) == ([old["id"]], {"reason": kana(20)})
    assert small.retro("show", WEEK, "--json").json == new


def test_a_week_never_recorded_cannot_be_superseded(small):
    assert small.record(small_week(), "--supersede", REASON).rules == ["supersede.nothing"]


def test_a_draft_from_a_row_that_no_longer_wins_is_stale(small):
    small.record(small_week())
    small.retro("draft", WEEK)
    started = small.draft_path().read_text()
    assert small.rows()[0]["id"] in started
    assert small.record(started, "--supersede", REASON).status == 0
    assert small.record(started, "--supersede", REASON).rules == ["supersede.stale"]


def test_a_rewrite_does_not_inherit_the_used_reason(small):
    small.record(small_week())
    small.record(small_week(), "--supersede", REASON)
    small.retro("draft", WEEK)
    assert small.retro("record", WEEK, "--json").rules == ["week.duplicate"]


def test_after_the_grace_a_rewrite_keeps_the_rows_media_and_floors(small, clock):
    small.record(small_week())
    small.policy("media: {bluesky: , devto: }\nfloors: {keep: 2, problem: 1, newTry: 1}\n")
    clock.now = LAST_MOMENT_OF_GRACE
    assert small.record(small_week(), "--supersede", REASON).rules == ["medium.missing"]
    clock.now = GRACE_ENDS
    assert small.record(small_week(keep=[]), "--supersede", REASON).rules == ["floor.keep"]
    assert small.record(small_week(), "--supersede", REASON).status == 0
    assert small.rows()[1]["floors"] == small.rows()[0]["floors"]


def test_a_mediums_own_floor_binds_its_rewrite_too(small, clock):
    small.policy(SMALL_POLICY.replace("{label: Bluesky}", "{floors: {keep: 2}}"))
    small.record(small_week(keep=["One habit", "Another"]))
    small.policy(SMALL_POLICY.replace("keep: 1", "keep: 3"))
    clock.now = GRACE_ENDS
    result = small.record(small_week(), "--supersede", REASON)
    assert "needs 2" in result.only("floor.keep")["message"]


def test_after_the_grace_a_try_keeps_its_evidence_though_its_test_is_gone(small, clock):
    small.record(small_week())
    (small.root / "test/links.test.js").unlink()
    reworded = small_week(tryNext=[a_try("reworded")])
    clock.now = LAST_MOMENT_OF_GRACE
    assert small.record(reworded, "--supersede", REASON).rules == ["reference.missing"]
    clock.now = GRACE_ENDS
    assert small.record(reworded, "--supersede", REASON).status == 0
    old, new = (row["media"]["bluesky"]["tryNext"][0]["evidence"] for row in small.rows())
    assert new == old


@pytest.mark.parametrize("change", [{"status": "existing"}, {"paths": ["package.json"]}, {}])
def test_a_changed_or_additional_claim_is_checked_afresh(small, clock, change):
    small.record(small_week())
    (small.root / "test/links.test.js").unlink()
    clock.now = GRACE_ENDS
    other = a_try("other")
    other["mechanized"] |= change
    result = small.record(small_week(tryNext=[a_try(), other]), "--supersede", REASON)
    assert result.only("reference.missing")["path"].startswith("media.bluesky.tryNext[1]")


def test_an_unrecorded_week_is_a_visible_gap_and_blocks_nothing(small):
    small.record(small_week("2024-W27"))
    assert small.record(small_week()).status == 0
    assert f"2024-W28 to {PREVIOUS_WEEK}  not recorded" in small.retro("log").out


def test_the_week_due_for_review(small, clock):
    def due():
        week = small.retro("draft", "--json").json
        if week["created"]:
            small.draft_path(week["week"]).unlink()
        return week["week"]

    assert due() == WEEK
    small.draft(small_week("2024-W29"))
    small.draft(small_week("2024-W28"))
    assert due() == "2024-W28"
    for week in ("2024-W28", "2024-W29"):
        small.retro("record", week)
    small.record(small_week())
    assert due() == "2024-W32"
    small.record(small_week("2024-W32"))
    clock.now = datetime(2024, 8, 12, tzinfo=UTC)
    assert due() == "2024-W32"  # it was recorded before it ended


def test_a_draft_that_another_process_has_just_recorded_is_called_recorded(small):
    stale_facts, path = small.operator.facts(), small.draft_path()
    assert small.record(small_week()).status == 0
    document = document_at(small.workspace, stale_facts, path, small.workspace.week_of(path))
    assert [fault.rule for fault in document.faults] == ["week.duplicate"]
