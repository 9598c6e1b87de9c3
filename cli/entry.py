"""Where `retro` starts. The agent's hook comes before each tool call, so it goes round click."""

import json
import sys

from ..hooks.quick_check import ToolCall, is_ordinary, may_be_ruled, read_event

LET_THROUGH, BLOCKED = 0, 2


# `retro hook agent`: one event on standard input, and the answer that the agent expects.


def answer_event() -> int:
    try:
        call = read_event(getattr(sys.stdin, "buffer", sys.stdin).read())
    except (ValueError, RecursionError, OSError) as cause:
        _say([f"the hook's input is no tool event, so nothing was checked: {cause}"])
        return LET_THROUGH
    try:
        return LET_THROUGH if is_ordinary(call) else _answer_in_full(call)
    except Exception as fault:  # a fault of ours must not stop ordinary work
        cause = f"{type(fault).__name__}: {fault}"
        if may_be_ruled(call):
            _say([f"a rule may be about this command, and it could not be checked. {cause}"])
            return BLOCKED
        _say([f"the hook failed, and let the call through. {cause}"])
        return LET_THROUGH


def _answer_in_full(call: ToolCall) -> int:
    from ..hooks.full_check import answer_call
    from ..models.text import printable
    from ..protocol.report import objection_texts

    answer = answer_call(call)
    way_out = "put PROTOCOL_OVERRIDE='your reason' directly before that command"
    said = [text for found in answer.admissions for text in objection_texts(found, way_out)]
    lines = printable("\n".join([*answer.refusals, *said])).splitlines()
    _say(lines)
    if answer.is_blocked:
        return BLOCKED
    if lines:
        print(json.dumps(_notice_for(call, "\n".join(f"retro: {line}" for line in lines))))
    return LET_THROUGH


def _notice_for(call: ToolCall, text: str) -> dict[str, object]:
    """It holds no decision, so the agent's own permission rules still apply."""
    if call.agent != "claude":
        return {"systemMessage": text}
    context = {"hookEventName": "PreToolUse", "additionalContext": text}
    return {"systemMessage": text, "hookSpecificOutput": context}


def _say(lines: list[str]) -> None:
    for line in lines:
        print(f"retro: {line}", file=sys.stderr)


def main() -> None:
    if sys.argv[1:] == ["hook", "agent"]:
        sys.exit(answer_event())
    from .main import main as run_command

    run_command()
