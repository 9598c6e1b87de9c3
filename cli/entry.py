"""Where `retro` starts. The agent's hook comes before each tool call, so it goes round click."""

import sys


def main() -> None:
    if sys.argv[1:] == ["hook", "agent"]:
        from .pre_tool_hook import answer_event

        sys.exit(answer_event())
    from .main import main as run_command

    run_command()
