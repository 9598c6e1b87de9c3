"""The hook sees a command end, and a conversation start."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, timedelta
from pathlib import Path

import pytest
from benchmark_lab import SHELL_TOOLS, ended, event, hook, outcome, send, set_up_lab, work

from retrogate.hooks.client_events import HookEvent
from retrogate.hooks.quick_check import calls_folder, delivery_of
from retrogate.protocol.watching import journal_entries, journal_run_rows, watched_days

from support import BEFORE, MONDAY_AFTER, REASON, Project, small_week

OVERRIDDEN = f"PROTOCOL_OVERRIDE='{REASON}' bench/tau.py -s 40"
UNCHECKED = 'bench/tau.py -s "$N"'


@pytest.fixture
def lab(repo):
    set_up_lab(repo).commit(BEFORE, {".gitignore": "results/\n"})
    return repo


def runs(project):
    return project.retro("runs", "--json").json


def told(result):
    return json.loads(result.out)["hookSpecificOutput"]["additionalContext"] if result.out else ""


def start(project, **fields):
    given = {"hook_event_name": "SessionStart", "cwd": str(project.root), "source": "startup"}
    return send(project, json.dumps(given | fields))


@pytest.mark.parametrize(("agent", "status"), [("claude", 3), ("codex", None), ("gemini", 3)])
def test_a_run_has_its_end_and_where_the_client_gives_it_its_status(lab, agent, status):
    hook(lab, OVERRIDDEN, agent=agent)
    ended(lab, OVERRIDDEN, 3, agent=agent)
    (run,) = runs(lab)
    assert run["state"] == "finished"
    assert run["exitCode"] == status
    assert run["durationSeconds"] is not None
    assert lab.retro("verify").status == 0


def test_the_clients_own_duration_leaves_out_the_wait_for_permission(lab):
    hook(lab, OVERRIDDEN)
    ended(lab, OVERRIDDEN, duration_ms=61_500)
    assert runs(lab)[0]["durationSeconds"] == 61.5


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("{} > log 2>&1", 3),
        ("cd . && {}", 3),
        ("git status; {}", 3),
        ('{} --out "a || b &"', 3),
        ("{} | tail -5", None),
        ("{}; echo over", None),
        ("git diff --quiet && {}", None),
        ("false || {}", None),
        ("{} &", None),
        ("if true; then {}; fi", None),
    ],
)
def test_the_status_of_a_call_is_not_given_to_a_command_that_did_not_decide_it(
    lab, command, status
):
    hook(lab, command.format(OVERRIDDEN))
    ended(lab, command.format(OVERRIDDEN), 3)
    assert runs(lab)[0]["exitCode"] == status


def test_what_a_command_prints_is_not_taken_for_geminis_word_on_it(lab):
    hook(lab, OVERRIDDEN, agent="gemini")
    ended(lab, OVERRIDDEN, 0, "child:\nExit Code: 7", "gemini")
    assert runs(lab)[0]["exitCode"] == 0


def test_a_run_gets_the_files_that_were_written_before_its_end_and_no_later_one(lab):
    work(lab, OVERRIDDEN)
    lab.write("results/later.json", '{"score": 1}')
    work(lab, "ls")
    assert runs(lab)[0]["results"] == ["results/a.json"]


def test_a_command_in_the_background_gets_no_made_up_end(lab):
    hook(lab, OVERRIDDEN)
    ended(lab, OVERRIDDEN, tool_response={"stdout": "", "backgroundTaskId": "b1"}, duration_ms=9)
    (run,) = runs(lab)
    assert [run[key] for key in ("endedAt", "exitCode", "durationSeconds")] == [None] * 3


def test_a_monitor_is_known_to_have_started_and_no_more(lab):
    before = event(lab, "Monitor", {"command": OVERRIDDEN})
    send(lab, before)
    after = {"hook_event_name": "PostToolUse", "tool_response": {"taskId": "m"}, "duration_ms": 9}
    send(lab, json.dumps(json.loads(before) | after))
    (run,) = runs(lab)
    assert (run["state"], run["exitCode"], run["durationSeconds"]) == ("finished", None, None)


def call_of(project, command, stamp, agent="claude"):
    given = json.loads(event(project, SHELL_TOOLS[agent], {"command": command}, agent))
    return given | {"timestamp" if agent == "gemini" else "tool_use_id": stamp}


@pytest.mark.parametrize("agent", SHELL_TOOLS)
def test_an_event_that_is_delivered_twice_counts_once_and_a_new_call_again(lab, clock, agent):
    def deliver(given):
        clock.now += timedelta(seconds=1)  # rows of one instant would have one id
        return told(send(lab, json.dumps(given)))

    after = {"hook_event_name": "AfterTool" if agent == "gemini" else "PostToolUse"}
    for stamp in ("1", "2"):
        call = call_of(lab, OVERRIDDEN, stamp, agent)
        said = [deliver(sent) for sent in (call, call, *[call | after] * 2)]
        assert "".join(said).count("Overridden") == 1
    assert [run["state"] for run in runs(lab)] == ["finished"] * 2
    assert len(lab.rows("runs")) == 4
    assert len(journal_entries(lab.workspace)) == 2


def test_deliveries_at_the_same_moment_all_block_and_leave_one_row(lab):
    given = json.dumps(call_of(lab, "bench/tau.py -s 40", "1")).encode()
    with ThreadPoolExecutor() as pool:
        statuses = pool.map(lambda _: lab.process("hook", "agent", input=given).status, range(3))
    assert list(statuses) == [2, 2, 2]
    assert len(runs(lab)) == 1


def test_an_override_that_could_not_be_recorded_is_tried_again_by_the_next_delivery(lab):
    given = json.dumps(call_of(lab, OVERRIDDEN, "1"))
    lab.ledger("runs").mkdir()
    assert [send(lab, given).status for _ in range(2)] == [2, 2]
    lab.ledger("runs").rmdir()
    assert (send(lab, given).status, len(runs(lab))) == (0, 1)


def test_only_the_latest_deliveries_are_remembered(lab):
    def is_first(number):
        with delivery_of(HookEvent(json.dumps(call_of(lab, "ls", f"{number:0200}")))) as first:
            return first

    assert all(map(is_first, range(300)))
    assert [is_first(number) for number in (299, 250, 0)] == [False, False, True]


def test_an_override_that_the_client_denied_is_on_record_and_not_as_run(lab, clock):
    clock.now = MONDAY_AFTER.replace(day=1)
    hook(lab, OVERRIDDEN)
    lab.write("results/a.json", '{"score": 1}')
    work(lab, "ls")
    (run,) = runs(lab)
    assert run["state"] == "allowed"
    assert run["results"] == []
    clock.now = MONDAY_AFTER
    lab.commit("2024-08-01T09:00:00Z", {"test/links.test.js": "test('a', () => assert.ok(a()));"})
    assert lab.record(small_week()).status == 0
    assert lab.rows()[0]["activity"].get("runs", 0) == 0
    assert "not seen to run" in lab.retro("report").out


@pytest.mark.parametrize("agent", SHELL_TOOLS)
def test_an_unchecked_command_is_told_once_and_leaves_the_tree_clean(lab, agent):
    answers = [hook(lab, UNCHECKED, agent=agent), ended(lab, UNCHECKED, agent=agent)]
    heard = ["unchecked" in told(answer) for answer in answers]
    assert heard == [agent != "gemini", agent == "gemini"]
    assert "ecision" not in "".join(answer.out for answer in answers)
    assert lab.git("status", "--porcelain") == ""
    assert runs(lab)[0]["unchecked"]


@pytest.mark.parametrize(
    ("command", "stored"),
    [
        (UNCHECKED, "bench/tau.py -s $N"),
        ("bench/tau.py -s ${N:-hunter2}", "bench/tau.py -s $(…)"),
        ("bench/tau.py -s $N/hunter2", "bench/tau.py -s $(…)"),
        ("bench/tau.py -s $(get hunter2) hunter2", "bench/tau.py -s $(…) ***"),
        ("$X/hunter2/tau.py -s 40", "$(…)/tau.py -s 40"),
        (f"bench/tau.py -s ghp_{'hunter2AB' * 4}$N", "bench/tau.py -s ***"),
    ],
)
def test_the_journal_holds_no_secret_of_an_unchecked_command(lab, command, stored):
    work(lab, command)
    assert [" ".join(row.command) for row in journal_run_rows(lab.workspace)[:1]] == [stored]
    journal = (lab.root / ".git/retrogate/journal").iterdir()
    assert [path.name for path in journal if "hunter2" in path.read_text()] == []


def test_the_row_gets_what_went_unchecked_in_a_worktree_that_is_gone(lab, clock, tmp_path):
    clock.now = MONDAY_AFTER.replace(day=1)
    lab.git("worktree", "add", "--detach", tmp_path / "tree")
    work(Project(tmp_path.resolve() / "tree"), UNCHECKED)
    lab.git("worktree", "remove", tmp_path / "tree")
    clock.now = MONDAY_AFTER
    lab.commit("2024-08-01T09:00:00Z", {"test/links.test.js": "test('a', () => assert.ok(a()));"})
    assert lab.record(small_week()).status == 0
    activity = lab.rows()[0]["activity"]
    assert activity["watched"] == ["2024-08-01"]
    assert activity["unchecked"][0]["rules"] == ["step-budget"]


def test_a_rule_is_noted_for_each_command_that_it_met_and_each_that_it_stopped(lab):
    hook(lab, "bench/tau.py -s 40")
    hook(lab, "make eval")  # denied by the client, so it has no end
    hook(lab, "cd bench && ./tau.py -s 200")
    ended(lab, "cd bench && ./tau.py -s 200", folder="bench")
    hook(lab, "retro run -- make eval")
    lab.process("run", "--", "make", "eval")
    ended(lab, "retro run -- make eval")
    entries = [entry for entry in journal_entries(lab.workspace) if "step-budget" in entry.rules]
    assert [(entry.by, entry.refused_by) for entry in entries] == [
        ("hook", ["step-budget"]),
        ("hook", []),
        ("run", []),
    ]


def test_no_word_of_a_command_and_none_of_its_output_is_kept(lab):
    for command in ("curl -u me:hunter2 x", "bench/tau.py -s 200 hunter2", f"{UNCHECKED} hunter2"):
        hook(lab, command)
        ended(lab, command, 1, "hunter2")
    kept = [path.read_bytes() for path in (lab.root / ".git/retrogate").rglob("*.*")]
    assert len(kept) == 3
    assert b"hunter2" not in b"".join(kept)


def test_a_day_is_watched_only_by_a_hook_that_sees_commands_end(lab):
    hook(lab, "ls")
    assert watched_days(lab.workspace, UTC) == []
    assert outcome(ended(lab, "ls")) == "passes"
    assert watched_days(lab.workspace, UTC) == [date(2024, 8, 5)]


@pytest.mark.parametrize("source", ["startup", "resume", "compact"])
def test_a_conversation_starts_with_the_status_and_where_the_guide_is(lab, source):
    opening = told(start(lab, source=source, cwd=str(lab.root / "bench")))
    status, _, pointer = opening.rpartition("\n")
    assert status == lab.retro("status").out.strip()
    assert "the skill `retro` or `retro guide`" in pointer
    assert lab.git("status", "--porcelain") == ""


def test_a_broken_policy_is_said_at_the_start_and_stops_nothing(lab):
    lab.policy("media: [")
    result = start(lab)
    assert result.status == 0
    assert "policy.yaml" in told(result)


def test_a_call_that_never_ended_is_forgotten_in_time(lab):
    hook(lab, "ls")
    (left,) = Path(calls_folder(str(lab.root))).iterdir()
    start(lab)
    assert left.exists()
    os.utime(left, (0, 0))
    start(lab)
    assert not left.exists()


def test_no_shape_of_an_event_makes_the_hook_fail_or_block(lab):
    chance = random.Random(7)
    odd = [None, 3, True, "", "\0", "~nobody/\ud800", "Exit code 9", [], [1], {}]
    inner = ("stdout", "llmContent", "returnDisplay", "persistedOutputPath", "dir_path")
    outer = ("tool_response", "error", "duration_ms", "tool_use_id", "session_id", "turn_id")
    names = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "BeforeTool", "AfterTool")
    for _ in range(80):
        values = [*odd, *[{key: chance.choice(odd) for key in inner}] * 5]
        given = {key: chance.choice(values) for key in chance.sample(outer, 4)}
        command = chance.choice([*odd, *["bench/tau.py -s 200"] * 5])
        given |= {"hook_event_name": chance.choice(names), "tool_name": "Bash"}
        given["tool_input"] = {"command": command}
        assert outcome(send(lab, json.dumps(given))) == "passes", given
