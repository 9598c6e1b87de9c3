"""Where `retro` starts. The agent's hook comes with each tool call, so it goes round click."""

import gc
import sys
import time

from ..hooks.client_events import LET_THROUGH, HookEvent
from ..hooks.quick_check import OpenCall, delivery_of, is_ordinary, may_be_ruled
from ..ledgers.journal import mark_watching


def main() -> None:
    if sys.argv[1:] == ["hook", "agent"]:
        gc.set_threshold(0)  # as for any command
        status = answer_event(time.time())
        gc.freeze()
        sys.exit(status)
    from .main import main as run_command

    run_command()


def answer_event(now: float) -> int:
    """`retro hook agent`: one event on standard input, and the answer that the agent expects."""
    try:
        event = HookEvent(getattr(sys.stdin, "buffer", sys.stdin).read())
    except (ValueError, RecursionError, OSError) as cause:
        print(f"retro: the input is no event, so nothing was checked: {cause}", file=sys.stderr)
        return LET_THROUGH
    if not event.root:
        return LET_THROUGH
    is_before = not (event.is_start or event.is_after or event.is_turn_end)
    try:
        if is_before:
            return _answer_before(event)
        if event.is_turn_end:
            return _answer_turn_end(event)
        # A hook that is called only before commands sees none run, so that is not watching.
        mark_watching(event.root, now)
        return event.tell(_opening_text(event) if event.is_start else _text_after_command(event))
    except Exception as fault:  # a fault of ours must not stop ordinary work
        cause = f"{type(fault).__name__}: {fault}"
        if is_before and may_be_ruled(event):
            doubt = "a rule may be about this command, and it could not be checked"
            return event.block(f"retro: {doubt}. {cause}")
        return event.tell(f"retro: the hook failed, and stopped nothing. {cause}")


def _opening_text(event: HookEvent) -> str:
    from ..hooks.after_command import opening_text

    return opening_text(event)


def _answer_turn_end(event: HookEvent) -> int:
    from pathlib import Path

    from ..hooks.turn_state import last_turn, project_files

    with last_turn(root := Path(event.root)) as last:
        files = project_files(root)
        if files == last.files and not last.is_cut_short:
            return LET_THROUGH
        from ..hooks.turn_end import answer_turn_end

        return answer_turn_end(event, last, files)


def _answer_before(event: HookEvent) -> int:
    if not is_ordinary(event):
        from ..hooks.full_check import answer_call

        return answer_call(event)
    if event.command:
        OpenCall(event.folder).leave_for(event)
    return LET_THROUGH


def _text_after_command(event: HookEvent) -> str:
    if not event.command:
        return ""
    with delivery_of(event) as is_first:
        if not is_first:
            return ""
    call, file_clock = OpenCall.take(event) or (OpenCall(event.folder), 0)
    if call.folder != event.folder:
        event.move_to(call.folder)
    if not call.runs and is_ordinary(event):
        return ""
    from ..hooks.after_command import answer_command_end

    return answer_command_end(event, call, file_clock)
