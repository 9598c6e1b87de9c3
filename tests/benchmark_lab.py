"""A project that benchmarks models, and the events in which agents announce their tool calls."""

import io
import json
import sys
from unittest.mock import patch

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
        "gemini": {"hook_event_name": "BeforeTool", "timestamp": "2024-08-05T10:00:00Z"},
    }
    return json.dumps(common | own[agent] | {"tool_name": tool, "tool_input": given})


def send(project, text):
    with patch("sys.stdin", io.StringIO(text)):
        return project.retro("hook", "agent")


def hook(project, command, folder=""):
    return send(project, event(project, "Bash", {"command": command}, folder=folder))


def outcome(result):
    if result.status == 2:
        assert "could not be checked" not in result.err, result.err
        return "blocked"
    assert (result.status, "hook failed" in result.err) == (0, False), result.err
    return "unchecked" if "unchecked" in result.err else "passes"
