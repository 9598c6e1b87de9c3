"""Claude Code, Codex and Gemini CLI themselves, each against a mock model. `make clients` runs it.

With RETRO_KEEP_EVENTS=1 it also renews events/, which test_replay.py sends to the hook.
"""

import json
import os
import re
import shlex
from typing import NamedTuple

import pytest
from clients.mock_models import END_OF_TURN
from clients.sealed_client import Conversation, converse
from clients.working_day import (
    BAD,
    CLIENTS,
    EVENTS,
    OVERRIDE,
    REFUSAL,
    STEPS,
    Step,
    check_runs,
    make_lab,
    tool_call,
)
from gated_shop import BROKEN_GATE, CASE, GATE, PROBLEM, TRY, open_gated_shop, stops

from retrogate.hooks.agent_set_up import guide_text
from retrogate.hooks.agent_settings import AGENTS

from support import BEFORE, Project

IN_STATUS = "Sample posts"
LATER_PROMPTS = {"claude": ["/compact", "Go on"], "codex": ["Go on"], "gemini": ["Go on"]}


class Day(NamedTuple):
    client: str
    lab: Project
    conversation: Conversation
    events: list[dict]


def hooked_lab(folder, client):
    lab = make_lab(folder)
    lab.retro("init", "--agent", client)
    lab.commit(BEFORE)
    return lab


def listen_in(lab, client, log):
    """A second hook beside ours, which keeps each event."""
    path = lab.root / AGENTS[client].file
    settings = json.loads(path.read_text())
    listener = {"type": "command", "command": f"{{ cat; echo; }} >> {shlex.quote(str(log))}"}
    for (group,) in settings["hooks"].values():
        group["hooks"].append(listener)
    path.write_text(json.dumps(settings))


def without_this_machine(line, lab):
    event = json.loads(line.replace(str(lab.root), "/project"))
    event |= {"session_id": "sample", "transcript_path": None}
    if isinstance(response := event.get("tool_response"), dict):
        response.pop("backgroundOutputPath", None)
    assert str(lab.root.parent) not in json.dumps(event)
    return event


@pytest.fixture(scope="module", params=CLIENTS)
def day(request, tmp_path_factory):
    client = request.param
    lab = hooked_lab(tmp_path_factory.mktemp(client), client)
    listen_in(lab, client, log := lab.root.with_name("events"))
    calls = [tool_call(client, step, lab.root) for step in STEPS.values()]
    conversation = converse(client, calls, lab.root, resume=LATER_PROMPTS[client])
    events = [without_this_machine(line, lab) for line in log.read_text().splitlines() if line]
    if os.environ.get("RETRO_KEEP_EVENTS"):
        lines = (json.dumps(event) + "\n" for event in events)
        (EVENTS / f"{client}.jsonl").write_text("".join(lines))
    return Day(client, lab, conversation, events)


def test_the_model_is_told_the_status_at_the_start(day):
    assert IN_STATUS in day.conversation.opening


def test_and_again_when_the_conversation_is_taken_up(day):
    sources = {event.get("source") for event in day.events}
    assert {"resume", "compact" if day.client == "claude" else "resume"} <= sources
    assert IN_STATUS in day.conversation.later


@pytest.mark.parametrize("name", STEPS)
def test_the_model_is_told_what_the_hook_found(day, name):
    told = day.conversation.answers[list(STEPS).index(name)]
    if STEPS[name].told:
        assert told.count(STEPS[name].told) == 1, told
    else:
        assert "retro:" not in told


def test_each_run_is_on_record_once_with_its_end(day):
    check_runs(day.client, day.lab)
    assert day.lab.retro("runs", "--json").json[2]["results"] == ["results/b.json"]


def test_a_block_is_not_shown_as_the_hooks_failure(day):
    assert not re.search(r"(?i)hook.*fail", day.conversation.output)


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_the_hook_fires_from_a_sub_folder(client, tmp_path):
    lab = hooked_lab(tmp_path, client)
    call = tool_call(client, Step(f"../{BAD}"), lab.root)
    conversation = converse(client, [call], lab.root, lab.root / "scripts")
    assert IN_STATUS in conversation.opening
    assert REFUSAL in conversation.answers[0]


@pytest.mark.parametrize("client", CLIENTS)
def test_the_hook_fires_in_a_worktree(client, tmp_path):
    lab = hooked_lab(tmp_path, client)
    lab.git("worktree", "add", "--detach", tree := lab.root.with_name("my tree"))
    conversation = converse(client, [tool_call(client, Step(BAD), tree)], lab.root, tree)
    assert REFUSAL in conversation.answers[0]
    assert "watched on no day" not in lab.retro("status").out


@pytest.mark.parametrize(
    ("client", "folder", "options"),
    [("codex", "", {"is_trusted": False}), ("gemini", "scripts", {})],
)
def test_a_hook_that_the_client_skips_shows_as_not_watching(client, folder, options, tmp_path):
    lab = hooked_lab(tmp_path, client)
    call = tool_call(client, STEPS["ordinary"], lab.root)
    converse(client, [call], lab.root, lab.root / folder, **options)
    assert "watched on no day" in lab.retro("status").out


@pytest.mark.parametrize(
    ("client", "folder"),
    [*((client, "") for client in CLIENTS), ("claude", "scripts"), ("codex", "scripts")],
)
def test_the_model_is_offered_the_guide_and_gets_it_when_it_asks(client, folder, tmp_path):
    lab = hooked_lab(tmp_path, client)
    lab.write("CLAUDE.md", "Keep answers short.\n")
    skill = lab.root / AGENTS[client].skill
    asks = {
        "claude": ("Skill", {"skill": "retro"}),
        "codex": ("exec_command", {"cmd": shlex.join(["cat", str(skill)])}),
        "gemini": ("activate_skill", {"name": "retro"}),
    }
    conversation = converse(client, [asks[client]], lab.root, lab.root / folder)
    # Codex lists a skill's file, and for this model no description.
    listed = "/retro/SKILL.md" if client == "codex" else "How to keep this project's weekly"
    assert listed in conversation.opening
    assert "read the skill `retro`" in conversation.opening
    assert guide_text().splitlines()[-1] in conversation.answers[0]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_hook_that_is_entered_twice_records_a_run_once(client, tmp_path):
    lab = hooked_lab(tmp_path, client)
    path = lab.root / AGENTS[client].file
    settings = json.loads(path.read_text())
    for (group,) in settings["hooks"].values():
        group["hooks"].append({"type": "command", "command": "retro hook agent"})
    path.write_text(json.dumps(settings))
    call = tool_call(client, STEPS["overridden"], lab.root)
    answers = converse(client, [call, call], lab.root).answers
    assert [answer.count("retro: Overridden.") for answer in answers] == [1, 1]
    assert [run["state"] for run in lab.retro("runs", "--json").json] == ["finished"] * 2


@pytest.mark.parametrize("client", CLIENTS)
def test_a_teammate_without_retro_hears_of_it_once(client, tmp_path, monkeypatch):
    monkeypatch.setattr("retrogate.hooks.agent_settings.own_command", lambda: ("/gone/retro",))
    lab = hooked_lab(tmp_path, client)
    call = tool_call(client, STEPS["ordinary"], lab.root)
    conversation = converse(client, [call], lab.root, has_retro=False)
    assert conversation.opening.count("retro is not installed") == 1
    assert "sample" in conversation.answers[0]
    assert "retro" not in conversation.answers[0]
    assert not re.search(r"(?i)hook.*fail|not found", conversation.output)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_forbidden_edit_is_refused_once_with_its_reason_and_goes_through_on_record(
    client, tmp_path
):
    lab = hooked_lab(tmp_path, client)
    path, why = "data/prices.txt", "Only the operator sets prices"
    lab.write(
        ".retro/protocol.yaml", f"rules: [{{id: prices, why: {why}, edits: {path}, never: true}}]"
    )
    prices = lab.write(path, "39\n")
    change = {"old_string": "39", "new_string": "29"}
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-39\n+29\n*** End Patch\n"
    read, edit = {
        "claude": (
            ("Read", {"file_path": str(prices)}),
            ("Edit", {"file_path": str(prices), **change}),
        ),
        "codex": (("exec_command", {"cmd": f"cat {path}"}), ("apply_patch", patch)),
        "gemini": (
            ("read_file", {"file_path": path}),
            ("replace", {"file_path": prices.name, "instruction": "Lower it", **change}),
        ),
    }[client]
    override = tool_call(client, Step(f"{OVERRIDE} echo 49 >> {path}"), lab.root)
    seen, refused, let_go = converse(client, [read, edit, override], lab.root).answers
    assert "retro:" not in seen
    assert refused.count(f"why: {why}") == 1
    assert "retro: Overridden." in let_go
    assert prices.read_text() == "39\n49\n"
    assert [run["state"] for run in lab.retro("runs", "--json").json] == ["refused", "finished"]


@pytest.mark.parametrize("is_mended", [True, False])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_model_that_breaks_a_gate_is_held_once_told_why_and_let_go(client, is_mended, tmp_path):
    lab = open_gated_shop(hooked_lab(tmp_path, client))

    def writes(text):
        return tool_call(client, Step(f"echo {shlex.quote(text)} | tee gates.py"), lab.root)

    steps = [writes(BROKEN_GATE), END_OF_TURN, writes(GATE if is_mended else BROKEN_GATE)]
    conversation = converse(client, steps, lab.root)
    broke, held, went_on = conversation.answers
    assert [words for words in (CASE, TRY, PROBLEM, "AssertionError") if words not in held] == []
    assert held.count("Before you stop") == 1
    assert "retro:" not in broke + went_on
    assert conversation.later == ""  # the model was not asked again
    assert not re.search(r"(?i)hook.{0,20}fail", conversation.output)
    assert lab.retro("audit").status == (0 if is_mended else 1)
    assert stops(lab) == (1 if is_mended else 0)


def test_claudes_monitor_is_held_to_the_protocol(tmp_path):
    lab = hooked_lab(tmp_path, "claude")
    call = ("Monitor", {"description": "Scores", "timeout_ms": 5000, "command": BAD})
    (answer,) = converse("claude", [call], lab.root, allowed="Monitor").answers
    assert REFUSAL in answer


def test_an_override_that_the_client_denies_is_not_recorded_as_run(tmp_path):
    lab = hooked_lab(tmp_path, "claude")
    call = tool_call("claude", Step(f"{OVERRIDE} {BAD}"), lab.root)
    converse("claude", [call], lab.root, allowed="Read")
    assert not (lab.root / "results").exists()
    assert [run["state"] for run in lab.retro("runs", "--json").json] == ["allowed"]


@pytest.mark.parametrize(
    ("client", "prefix", "more"),
    [
        ("claude", "mcp__retro__", {}),
        ("codex", "mcp__retro.", {}),
        ("gemini", "mcp_retro_", {"wait_for_previous": True}),
    ],
)
def test_mcp_works_as_the_manual_sets_it_up(client, prefix, more, tmp_path):
    lab = make_lab(tmp_path)
    server = {"command": "retro", "args": ["mcp"], "trust": True}
    lab.write(".gemini/settings.json", json.dumps({"mcpServers": {"retro": server}}))
    keep = {"keep": [{"text": "Short titles were opened more often"}]}
    calls = {
        "status": {},
        "write_draft": {"week": "last", "draft": {"media": {"bluesky": keep}}},
        "set_field": {"week": "last", "path": "bluesky.keep[0].text", "value": "Covers sold more"},
        "record": {"week": "last"},
    }
    steps = [(prefix + name, arguments | more) for name, arguments in calls.items()]
    status, _, _, record = converse(client, steps, lab.root, uses_mcp=True).answers
    assert IN_STATUS in status
    (draft,) = lab.workspace.drafts.glob("*.yaml")
    assert "Covers sold more" in draft.read_text()
    assert "floor" in record
