"""The events that the real clients sent during `make clients`, sent to the hook again."""

import json
import time

import pytest
from benchmark_lab import send
from clients.working_day import CLIENTS, EVENTS, STEPS, check_runs, make_lab


def reaching_the_model(client, event, result):
    answer = json.loads(result.out or "{}")
    if client == "gemini":
        assert result.status == 0
        if event["hook_event_name"] == "BeforeTool":
            return answer.get("reason", "")
    if result.status == 2:
        return result.err
    context = answer.get("hookSpecificOutput", {})
    assert context.get("hookEventName") in (None, event["hook_event_name"])
    return context.get("additionalContext", "")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_working_day(client, tmp_path):
    lab = make_lab(tmp_path)
    openings, answers = [], []
    for line in (EVENTS / f"{client}.jsonl").read_text().splitlines():
        event = json.loads(line)
        told = reaching_the_model(client, event, send(lab, line.replace("/project", str(lab.root))))
        if event["hook_event_name"] == "SessionStart":
            openings.append(told)
        elif event["hook_event_name"] in ("Stop", "AfterAgent"):
            assert told == ""
        elif event["hook_event_name"] in ("PreToolUse", "BeforeTool"):
            answers.append(told)
            time.sleep(0.002)  # in place of the command, since durations are kept in milliseconds
        else:
            answers[-1] += told
    assert len(openings) > 1
    assert all("Sample posts" in opening for opening in openings)
    for step, told in zip(STEPS.values(), answers, strict=True):
        assert step.told in told
        assert bool(told) == bool(step.told), told
    check_runs(client, lab)
