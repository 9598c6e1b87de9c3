import hashlib
import json

import pytest

from support import PREVIOUS_WEEK, REASON, WEEK, a_week, small_week


def test_the_tool_stamps_each_row(small):
    small.policy(small.workspace.policy.read_text() + "timezone: Asia/Tokyo\n")
    small.record(small_week(PREVIOUS_WEEK))
    small.record(small_week())
    first, second = small.rows()
    assert second["v"] == 5
    assert second["via"] == "cli"
    assert second["recordedAt"] == "2024-08-05T19:00:00+09:00"
    assert (first["parents"], second["parents"]) == ([], [first["id"]])
    stamped = second.pop("id")
    canonical = json.dumps(second, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert stamped == hashlib.sha256(canonical.encode()).hexdigest()
    assert second["floors"]["keep"]["min"] == 1
    assert second["media"]["bluesky"]["summaryJa"].encode() in small.ledger().read_bytes()


def test_a_line_separator_in_a_text_is_stored_and_read_back(small):
    text = "before\u2028after\x85and\u2029more"
    small.record(small_week(keep=[text]))
    shown = small.retro("show", "--json")
    assert (shown.json["media"]["bluesky"]["keep"], shown.err) == ([{"text": text}], "")


def test_a_torn_line_is_named_and_does_not_swallow_the_next_row(small):
    small.append_line(b'{"week": "2024-W29", "media": {"blue')
    assert small.record(small_week()).status == 0
    log = small.retro("log", "--json")
    assert [row["week"] for row in log.json] == [WEEK]
    assert "weeks.jsonl:1: skipped" in log.err


@pytest.mark.parametrize(
    "line", [b"\xff\xfe\xfd", b"[1]", b'{"week": 5}', b"<<<<<<< HEAD", b"[" * 100_000], ids=range(5)
)
def test_an_unreadable_line_is_named_and_skipped(small, line):
    small.record(small_week())
    small.append_line(line + b"\n")
    shown = small.retro("show")
    assert (shown.status, WEEK in shown.out) == (0, True)
    assert "weeks.jsonl:2: skipped" in shown.err


def test_a_ledger_saved_with_a_bom_and_crlf_still_reads(small):
    small.record(small_week())
    small.ledger().write_bytes(
        b"\xef\xbb\xbf" + small.ledger().read_bytes().replace(b"\n", b"\r\n")
    )
    assert small.retro("show", "--json").json["week"] == WEEK


def test_old_rows_show_with_their_bad_parts_absent(project):
    row = a_week(keep=3, problem=3, tries=4)
    tries = row["media"]["gumroad"]["tryNext"]
    del tries[0]["mechanization"]
    tries[1]["mechanization"] = "a sentence"
    tries[2]["mechanization"]["kind"] = 7
    tries[3] = "A bare Try"
    row["media"]["devto"] |= {"keep": {"not": "a list"}, "problem": [None, 5, ["x"], "Readable"]}
    project.append_line(row | {"floors": "none", "recordedAt": 3, "supersedes": {}})
    project.append_line({"week": PREVIOUS_WEEK, "keep": ["From before there were media"]})
    shown = project.retro("show", WEEK)
    assert (shown.status, shown.err) == (0, "")
    for text in ("Keep 3", "no mechanism", "A bare Try", "Readable"):
        assert text in shown.out
    assert "From before there were media" in project.retro("show", PREVIOUS_WEEK).out
    assert project.retro("log").status == project.retro("draft", WEEK).status == 0


def test_among_rows_without_ids_the_last_in_the_file_wins(small):
    small.append_line(small_week(keep=["first"]))
    small.append_line(small_week(keep=["second"]))
    assert small.retro("show", "--json").json["media"]["bluesky"]["keep"] == ["second"]
    assert small.record(small_week(keep=["third"]), "--supersede", REASON).status == 0
    assert "third" in small.retro("show").out
    assert "forked" not in small.retro("log").out


def test_the_winner_follows_supersedes_whatever_the_order_of_lines(small):
    small.record(small_week())
    small.record(small_week(keep=["settled"]), "--supersede", REASON)
    old, new = small.ledger().read_bytes().splitlines(keepends=True)
    small.ledger().write_bytes(new + old + old)
    assert [row.get("supersede") for row in small.retro("log", "--json").json] == [
        None,
        {"reason": REASON},
    ]


def test_a_row_from_a_newer_format_is_not_misread_or_written_past(small):
    small.append_line({"v": 6, "week": WEEK})
    assert "needs a newer retro" in small.retro("show", WEEK).err
    assert (small.record(small_week()).status, len(small.rows())) == (2, 1)
