"""Every step of every write, failed in turn: by a full disk, a failed sync and a kill."""

import re
import resource
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import PREVIOUS_WEEK, SMALL_POLICY, WEEK, Project, small_week

FAULTS = {"write": "ENOSPC", "fsync": "EIO", "rename": "EIO"}
# A command, the ledger that it adds to, and how many rows.
WRITES = {
    "week": (("record", WEEK), "weeks", 1),
    "decision": (("record", WEEK), "decisions", 1),
    "quota": (("quota", "declare", WEEK, "--name", "posts", "--target", "5"), "quotas", 1),
    "proof": (("prove", WEEK), "proofs", 1),
    "leverage": (("leverage", "add", "digest"), "leverage", 1),
    "run": (("run", "--", "true"), "runs", 2),
}


def can_trace():
    probe = ["strace", "-o", "/dev/null", "true"]
    return shutil.which("strace") and subprocess.run(probe, check=False).returncode == 0


needs_strace = pytest.mark.skipif(not can_trace(), reason="needs a working strace")


@pytest.fixture
def shop(small):
    small.policy(SMALL_POLICY + "testCommand: ['true']\n")
    small.record(small_week(PREVIOUS_WEEK))
    small.policy(SMALL_POLICY + "testCommand: ['true']\ngraceDays: 2\n")  # a new baseline is due
    small.draft(small_week(keep=["old words"]))
    return small


def each_failure(shop, command, is_a_step):
    """Run the command on a fresh copy for each fault at each step; yield copy and result."""

    def run(name, *options):
        copy = Project(shutil.copytree(shop.root, shop.root.parent / name))
        log = shop.root.parent / f"{name}.log"
        strace = ["strace", "-y", "-o", log, "-e", "trace=write,fsync,/^rename", *options]
        return copy, copy.process(*command, before=strace), log

    calls, steps = Counter(), []
    for call, rest in re.findall(r"^(\w+)(.*)", run("clean")[2].read_text(), re.MULTILINE):
        calls[call] += 1
        steps += [(call, calls[call])] if is_a_step(rest) else []
    assert len(steps) >= 3
    for call, number in steps:
        for fault in (f"error={FAULTS.get(call, 'EIO')}", "signal=KILL"):
            yield run(f"{call}-{number}-{fault}", "-e", f"inject={call}:{fault}:when={number}")[:2]


@needs_strace
@pytest.mark.parametrize("write", WRITES)
def test_each_ledger(shop, write):
    command, ledger, added = WRITES[write]
    before = shop.rows(ledger)
    for copy, result in each_failure(
        shop, command, lambda call: re.search(rf"{ledger}\.jsonl|ledgers>|local/recorded", call)
    ):
        rows = copy.rows(ledger)  # raises on a partial line
        assert "Traceback" not in result.err
        assert rows[: len(before)] == before
        if result.status == 0 and "not recorded" not in result.err:
            assert len(rows) == len(before) + added
        if result.status == 2 and write == "week":
            assert (rows, copy.draft_path().exists()) == (before, True)
        again = copy.process(*command)
        assert again.status == 0 or "already recorded" in again.out
        assert (len(copy.rows(ledger)) >= len(before) + added, copy.retro("verify").status) == (
            True,
            0,
        )


@needs_strace
def test_a_draft_is_the_old_one_or_the_new_one(shop):
    command = ("item", "set", "bluesky.keep[0]", "new words", "--week", WEEK)
    old = shop.draft_path().read_text().replace("- old words", "- text: old words")
    for copy, result in each_failure(shop, command, lambda call: "drafts" in call):
        text = copy.draft_path().read_text()
        assert text in (shop.draft_path().read_text(), old.replace("old words", "new words"))
        assert (result.status != 0 or "new words" in text, "Traceback" in result.err) == (
            True,
            False,
        )
        assert copy.retro(*command).status == 0


def test_a_disk_that_fills_in_mid_row_leaves_no_part_of_it(shop):
    before = shop.ledger().read_bytes()
    room = shop.ledger("decisions").stat().st_size * 2
    shop.draft(small_week(keep=["long words " * room]))
    result = shop.process(
        "record",
        WEEK,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room * 2, room * 2)),
    )
    assert (result.status, "Nothing was recorded" in result.err, shop.ledger().read_bytes()) == (
        2,
        True,
        before,
    )


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.97])
def test_a_row_torn_by_a_power_cut_is_never_read(shop, kept):
    before = shop.ledger().read_bytes()
    shop.retro("record", WEEK)
    row = shop.ledger().read_bytes()[len(before) :]
    shop.ledger().write_bytes(before + row[: int(len(row) * kept)])
    assert shop.retro("show", WEEK).status == 2
    assert shop.record(small_week()).status == 0
    assert [row["week"] for row in shop.retro("log", "--json").json] == [PREVIOUS_WEEK, WEEK]


def in_parallel(project, commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        return [
            result.status
            for result in pool.map(lambda command: project.process(*command), commands)
        ]


def test_sixteen_processes_recording_one_week_give_one_row(shop):
    assert sorted(in_parallel(shop, [("record", WEEK)] * 16)) == [0] + [1] * 15
    assert [row["week"] for row in shop.rows()] == [PREVIOUS_WEEK, WEEK]


def test_sixteen_processes_writing_different_rows_lose_none(small):
    weeks = [f"2024-W{number:02}" for number in range(1, 17)]
    for week in weeks:
        small.draft(small_week(week))
    assert in_parallel(small, [("record", week) for week in weeks]) == [0] * 16
    assert (sorted(row["week"] for row in small.rows()), small.retro("verify").status) == (weeks, 0)


def test_sixteen_processes_editing_one_draft_lose_none(small):
    adds = [
        ("item", "add", "bluesky", "keep", f"Habit {number}.", "--week", WEEK)
        for number in range(16)
    ]
    assert in_parallel(small, adds) == [0] * 16
    assert small.draft_path().read_text().count("- text: Habit") == 16
