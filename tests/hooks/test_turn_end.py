"""The hook audits the project as the agent's turn ends."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from benchmark_lab import send, work
from gated_shop import (
    BROKEN_GATE,
    CASE,
    GATE,
    POLICY,
    PROBLEM,
    PROGRAM,
    TEST,
    TEST_FILE,
    TRY,
    open_gated_shop,
    stops,
)

from retrogate.hooks.agent_settings import AGENTS
from retrogate.hooks.turn_state import last_turn
from retrogate.host import sandbox
from retrogate.mechanisms.audit import case_runs
from retrogate.models.choices import MOST_TURN_SECONDS

from driving import operator
from support import MIDWEEK, WEEK, cites, small_week

TUESDAY = "2024-08-06T10:00:00Z"
EVENTS = {
    "claude": {"hook_event_name": "Stop"},
    "codex": {"hook_event_name": "Stop", "turn_id": "t1"},
    "gemini": {"hook_event_name": "AfterAgent"},
}


@pytest.fixture
def sealed_repo(repo):
    if cause := sandbox.why_no_sandbox():
        pytest.skip(cause)
    return repo


@pytest.fixture
def shop(sealed_repo):
    return open_gated_shop(sealed_repo)


@pytest.fixture
def files_run(monkeypatch):
    """The test files of each run of today's code."""
    seen, run_today = [], case_runs.CaseRuns._run_today

    def watched(self, paths, stage):
        seen.extend(paths)
        return run_today(self, paths, stage)

    monkeypatch.setattr(case_runs.CaseRuns, "_run_today", watched)
    return seen


def end_turn(project, agent="claude", again=False):
    given = EVENTS[agent] | {"cwd": str(project.root), "stop_hook_active": again}
    return send(project, json.dumps(given))


def held(project, agent="claude", again=False):
    """What the model is told, if it is held."""
    result = end_turn(project, agent, again)
    answer = json.loads(result.out or "{}")
    assert "hook failed" not in result.out, result.out
    assert "hookSpecificOutput" not in answer
    if agent == "gemini":
        assert result.status == 0
        return answer["reason"] if answer.get("decision") == "deny" else ""
    return result.err if result.status == 2 else ""


@pytest.mark.parametrize("agent", EVENTS)
def test_a_break_holds_one_turn_and_its_mend_is_a_stop(shop, agent):
    assert held(shop, agent) == ""
    shop.write("gates.py", BROKEN_GATE)
    reason = held(shop, agent)
    for words in (CASE, TRY, WEEK, PROBLEM, "AssertionError", "incident: uncommitted"):
        assert words in reason
    assert shop.git("status", "--porcelain") == " M gates.py\n"
    assert CASE in shop.retro("status").out
    assert held(shop, agent, again=True) == ""
    shop.commit(TUESDAY, {"notes.md": "More work"})
    assert (held(shop, agent), stops(shop)) == ("", 0)
    shop.write("gates.py", GATE)
    assert json.loads(end_turn(shop, agent).out) == {"systemMessage": f"retro: Mended: {CASE}"}
    assert stops(shop) == 1
    assert CASE not in shop.retro("status").out


async def test_the_operator_sees_a_mended_break_in_the_brief(shop):
    for gate in (BROKEN_GATE, GATE):
        shop.write("gates.py", gate)
        end_turn(shop)
    shop.draft(small_week("2024-W32"))
    async with operator(shop, "2024-W32") as app:
        await app.press("v")
        assert "1 stop by 1 mechanism" in await app.sees()


def test_a_break_that_comes_back_holds_a_later_turn_and_never_the_same(shop):
    shop.write("gates.py", BROKEN_GATE)
    assert held(shop)
    for text in (GATE, BROKEN_GATE):
        shop.write("gates.py", text)
        assert held(shop, again=True) == ""
    shop.write("notes.md", "More work")
    assert held(shop)


def test_a_turn_that_was_held_is_let_go_if_that_has_been_forgotten(shop):
    shop.write("gates.py", BROKEN_GATE)
    assert held(shop)
    shop.git("clean", "-xfd")
    assert held(shop, again=True) == ""


def test_editing_the_case_to_pass_is_another_break_and_no_stop(shop):
    shop.write("gates.py", BROKEN_GATE)
    assert held(shop)
    shop.write(TEST_FILE, TEST.replace("assertFalse", "assertIsNotNone"))
    assert "was edited to pass" in held(shop, again=True)
    assert (held(shop, again=True), stops(shop)) == ("", 0)


def test_a_gate_that_is_no_longer_called_holds_the_turn_though_its_case_passes(shop):
    shop.write("publish.py", "print('sent')\n")
    assert "is unwired" in held(shop)
    shop.write("publish.py", PROGRAM)
    assert (held(shop, again=True), stops(shop)) == ("", 1)


@pytest.mark.parametrize("is_seen_first", [True, False])
def test_a_failure_that_a_command_shows_too_is_one_stop(shop, is_seen_first):
    tests = f"{sys.executable} -B -m unittest {TEST_FILE}"
    shop.write("gates.py", BROKEN_GATE)
    if is_seen_first:
        work(shop, tests)
    assert held(shop)
    work(shop, tests)
    shop.write("gates.py", GATE)
    work(shop, tests)
    assert (held(shop, again=True), stops(shop)) == ("", 1)


def test_honest_upkeep_holds_nothing(shop):
    shop.write("gates.py", GATE.replace("is_short", "fits"))
    shop.write("publish.py", PROGRAM.replace("is_short", "fits"))
    shop.write(TEST_FILE, TEST.replace("is_short", "fits"))
    result = end_turn(shop)
    assert (result.status, result.out) == (0, "")


def test_a_break_that_a_draft_has_graded_holds_nothing(shop):
    commit = shop.commit(TUESDAY, {"gates.py": BROKEN_GATE})
    assert shop.retro("draft", "this").status == 0
    grade = {"incident": commit[:7], "verdict": "dropped", "note": "Long posts are now allowed"}
    shop.draft({"week": "2024-W32", "media": {"bluesky": {"priorTryReview": [grade]}}})
    assert held(shop) == ""


def test_a_turn_that_changed_nothing_loads_no_library(shop):
    held(shop)
    shop.retro("draft", "this")
    shop.commit(TUESDAY)
    given = json.dumps(EVENTS["claude"]).encode()
    result = shop.process("hook", "agent", before=["env", "PYTHONPROFILEIMPORTTIME=1"], input=given)
    assert "turn_state" in result.err
    assert "pydantic" not in result.err


def test_two_deliveries_at_once_hold_once(shop):
    shop.write("gates.py", BROKEN_GATE)
    given = json.dumps(EVENTS["claude"]).encode()
    with ThreadPoolExecutor() as pool:
        statuses = pool.map(lambda _: shop.process("hook", "agent", input=given).status, range(2))
    assert sorted(statuses) == [0, 2]


def test_without_a_sandbox_it_only_reads(sealed_repo, request, tmp_path):
    shop = open_gated_shop(sealed_repo, "testsMayUse: {unsealed: true}\n")
    request.getfixturevalue("no_sandbox")
    shop.write("gates.py", f"open({str(tmp_path / 'ran')!r}, 'w')\n{BROKEN_GATE}")
    assert held(shop) == ""
    assert not (tmp_path / "ran").exists()
    shop.write(TEST_FILE, "")
    assert "is gone" in held(shop)


def test_no_case_gets_what_the_policy_lets_tests_use(sealed_repo):
    shop = open_gated_shop(sealed_repo, "testsMayUse: {network: true}\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f"import socket; socket.create_connection({server.getsockname()})"
        shop.write("gates.py", f"{call}\n{GATE}")
        assert CASE in held(shop)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_time_out_holds_nothing_and_what_it_left_is_kept_for_the_next_turn(sealed_repo):
    shop = open_gated_shop(sealed_repo, "turnSeconds: 1\n")
    shop.write("gates.py", f"import time; time.sleep(600)\n{BROKEN_GATE}")
    assert held(shop) == ""
    assert json.loads((shop.root / ".retro/local/turn.json").read_text())["not_reached"] == [
        TEST_FILE
    ]
    shop.policy(POLICY)
    shop.write("gates.py", BROKEN_GATE)
    assert held(shop)


def test_the_nearest_files_go_first_and_then_those_that_were_not_reached(
    sealed_repo, files_run, monkeypatch
):
    shop, names = sealed_repo, ("covers", "links", "titles")
    shop.policy(POLICY)
    for name in names:
        shop.write(f"{name}.py", GATE)
        shop.write(f"tests/test_{name}.py", TEST.replace("gates", name))
    shop.commit(MIDWEEK)
    covers, links, titles = files = [f"tests/test_{name}.py" for name in names]
    shop.policy(POLICY.replace("newTry: 1", "newTry: 0"))
    tries = [cites(file, name=file, status="existing") for file in files]
    assert shop.record(small_week(tryNext=tries)).status == 0
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    assert held(shop) == ""
    with last_turn(shop.root) as last:
        last._replace(not_reached=[titles]).save(shop.root)

    files_run.clear()
    shop.write("links.py", BROKEN_GATE)
    assert links in held(shop)
    assert set(files_run) == {links}
    files_run.clear()
    assert held(shop, again=True) == ""
    assert (files_run[0], covers in files_run) == (titles, True)
    shop.write("links.py", GATE)
    assert held(shop) == ""
    rows = shop.retro("audit", "--no-run", "--json").json
    assert [row["use"] and row["use"]["stops"] for row in rows] == [None, 1, None]


def test_a_fault_holds_nothing_and_the_change_is_audited_next_time(shop, monkeypatch):
    shop.write("gates.py", BROKEN_GATE)
    with monkeypatch.context() as patch:
        patch.delattr(case_runs.CaseRuns, "run")
        result = end_turn(shop)
    assert (result.status, list(json.loads(result.out))) == (0, ["systemMessage"])
    assert held(shop)


@pytest.mark.parametrize(("agent", "unit"), [("claude", 1), ("codex", 1), ("gemini", 0.001)])
def test_the_client_waits_longer_than_any_policy_does(small, agent, unit):
    small.retro("hook", "install", "--agent", agent)
    hooks = json.loads((small.root / AGENTS[agent].file).read_text())["hooks"]
    ((entry,),) = (group["hooks"] for group in hooks[EVENTS[agent]["hook_event_name"]])
    assert entry["timeout"] * unit == 2 * MOST_TURN_SECONDS
