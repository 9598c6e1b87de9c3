"""A project that benchmarks models, and the events in which agents announce their tool calls."""

import io
import json
import subprocess
import sys
from datetime import UTC, datetime
from unittest.mock import patch

SHELL_TOOLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}
PROTOCOL = """\
rules:
  - id: step-budget
    why: A run that is stopped early looks like a model that failed
    basis: measured
    program: bench/tau.py
    flag: --max-steps
    aliases: [-s]
    equals: 200
  - {id: scored, why: A result needs its score, files: results/*, schema: {required: [score]}}
"""
TAU = f"""\
#!{sys.executable}
import argparse, json, pathlib
parser = argparse.ArgumentParser()
parser.add_argument("--max-steps", "--max_steps", "-s")
parser.add_argument("--max", help="of tasks")
parser.add_argument("--out", default="results/a.json")
given = parser.parse_args()
out = pathlib.Path(__file__).resolve().parent.parent / given.out
out.parent.mkdir(exist_ok=True)
with out.open("a" if out.suffix == ".jsonl" else "w") as file:
    print(json.dumps({{"score": 1, "steps": given.max_steps}}), file=file)
"""
MAKEFILE = """\
STEPS ?= 200
TAU = python3 bench/tau.py
RUN = $(TAU) --max-steps $(STEPS)
lint:
\t@echo bench/tau.py --max-steps 40
eval:
\t@$(RUN) $(ARGS)
quick:
\t-cd bench && \\
\t  ./tau.py --max-steps 40
all: lint quick
short: STEPS = 40
short:
\t$(RUN)
again:
\t$(MAKE) eval STEPS=40
counted:
\t$(TAU) --max-steps $(shell cat steps)
sweep:
\tfor n in 200 40; do $(TAU) -s $$n; done
eval-%:
\t$(TAU) -s $*
"""
SCRIPTS = {
    "eval": "python3 bench/tau.py --max-steps 200",
    "quick": "cross-env A=1 python3 bench/tau.py --max-steps 40",
    "tau": "python3 bench/tau.py",
    "prefull": "npm run quick",
    "full": "npm run eval",
    "test": "node --test bench",
    "loop": "npm run loop",
}
JUSTFILE = """\
budget := "40"
eval steps="200":
    python3 bench/tau.py --max-steps {{steps}}
quick:
    @bench/tau.py -s {{ budget }}
"""
PYPROJECT = """\
[project.scripts]
evaluate = "bench.tau:main"
[tool.pdm.scripts]
quick = {cmd = "python bench/tau.py -s 40"}
"""
SHELL_SCRIPTS = {
    "go.sh": '#!/bin/sh\ncd "$(dirname "$0")/../bench"\nexec ./tau.py "$@"\n',
    "quick": "bench/tau.py -s 40\n",
    "menu.sh": '#!/bin/bash\ncase "$1" in\n  quick) bench/tau.py -s 40;;\n  *) ls;;\nesac\n',
}


def set_up_lab(project):
    project.write(".retro/protocol.yaml", PROTOCOL)
    project.write("bench/tau.py", TAU).chmod(0o755)
    project.write("other/tau.py", "print()\n")
    project.write("Makefile", MAKEFILE)
    project.write("justfile", JUSTFILE)
    project.write("pyproject.toml", PYPROJECT)
    project.scripts(**SCRIPTS)
    for name, text in SHELL_SCRIPTS.items():
        project.write(f"scripts/{name}", text).chmod(0o755)
    (project.root / "latest").symlink_to("bench/tau.py")
    return project


def event(project, tool, given, agent="claude", folder=""):
    common = {"session_id": "s1", "transcript_path": None, "cwd": str(project.root / folder)}
    own = {
        "claude": {"hook_event_name": "PreToolUse", "permission_mode": "default"},
        "codex": {"hook_event_name": "PreToolUse", "turn_id": "t1", "model": "sample"},
        "gemini": {"hook_event_name": "BeforeTool", "timestamp": datetime.now(UTC).isoformat()},
    }
    return json.dumps(common | own[agent] | {"tool_name": tool, "tool_input": given})


def send(project, text):
    with patch("sys.stdin", io.StringIO(text)):
        return project.retro("hook", "agent")


def hook(project, command, folder="", agent="claude"):
    return send(project, event(project, SHELL_TOOLS[agent], {"command": command}, agent, folder))


def ended(project, command, status=0, output="", agent="claude", folder="", **fields):
    """The event after a command, as each agent gives it."""
    tool = SHELL_TOOLS[agent]
    after = json.loads(event(project, tool, {"command": command}, agent, folder))
    if agent == "gemini":
        said = f"Output: {output}\n" + f"Exit Code: {status}\n" * bool(status)
        response = {"llmContent": f"{said}Process Group PGID: 9", "returnDisplay": output}
        after |= {"hook_event_name": "AfterTool", "tool_response": response}
    elif agent == "codex":
        after |= {"hook_event_name": "PostToolUse", "tool_response": output}
    elif status:
        after |= {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {status}\n{output}"}
    else:
        after |= {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}}
    return send(project, json.dumps(after | fields))


def work(project, command, agent="claude", folder=""):
    """Run a command as the agent would, between its two events. Gives the answer to the second."""
    assert outcome(hook(project, command, folder, agent)) != "blocked"
    done = subprocess.run(
        ["bash", "-c", command], cwd=project.root / folder, capture_output=True, text=True
    )
    return ended(project, command, done.returncode, done.stdout + done.stderr, agent, folder)


def outcome(result):
    if result.status == 2 or '"deny"' in result.out:
        assert "could not be checked" not in result.err, result.err
        return "blocked"
    assert result.status == 0, result.err
    assert "hook failed" not in result.err, result.err
    return "unchecked" if "unchecked" in result.err else "passes"
