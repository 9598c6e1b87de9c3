"""What the agent's hook adds to a tool call, against bare Python's start."""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import RETRO, build_demo, compile_package, report

ROUNDS = 30
# `{}` makes a command one that the hook has not seen before.
COMMANDS = {
    "a new command that no rule concerns": "git status --short && node scripts/digest.js {}",
    "a new command that mentions the program": "grep -n {} scripts/crosspost.js | head",
    "a declared command, seen before": "npm test",
    "a declared command, for the first time": "npm test -- {}",
    "a refused command": "node scripts/crosspost.js {} --delay-days 0",
}


def seconds(command, event, status):
    started = time.perf_counter()
    done = subprocess.run(command, input=event.encode(), capture_output=True, check=False)
    assert done.returncode == status, (event, done.stderr[-500:])
    return time.perf_counter() - started


def main():
    compile_package()
    numbers = itertools.count()
    with tempfile.TemporaryDirectory() as scratch:
        demo = build_demo(Path(scratch) / "demo")
        for name, command in COMMANDS.items():
            ours, bare = [], []
            for _ in range(ROUNDS + 1):
                given = {"command": command.format(next(numbers))}
                event = json.dumps({"cwd": str(demo), "tool_name": "Bash", "tool_input": given})
                status = 2 if "refused" in name else 0
                ours.append(seconds([RETRO, "hook", "agent"], event, status))
                bare.append(seconds([sys.executable, "-c", "pass"], event, 0))
            report(name, statistics.median(ours[1:]), statistics.median(bare[1:]))


if __name__ == "__main__":
    main()
