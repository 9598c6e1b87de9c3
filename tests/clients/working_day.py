"""The tool calls that each client is made to carry out, and what its model must be told of them."""

from pathlib import Path
from typing import NamedTuple

from benchmark_lab import set_up_lab

from support import BEFORE, REASON, SMALL_POLICY, Project

CLIENTS = ("claude", "codex", "gemini")
EVENTS = Path(__file__).with_name("events")
BAD = "bench/tau.py --max-steps 40"
OVERRIDE = f"PROTOCOL_OVERRIDE='{REASON}'"
LEDGER = ".retro/ledgers/quotas.jsonl"
REFUSAL = 'retro: step-budget: --max-steps is "40", and must be 200'


class Step(NamedTuple):
    command: str
    told: str = ""  # by the hook; empty if it is to say nothing
    how: str = "shell"


STEPS = {
    "ordinary": Step("echo sample"),
    "refused": Step(BAD, REFUSAL),
    "unchecked": Step('bench/tau.py -s "$(echo 200)"', "retro: step-budget: unchecked"),
    "overridden": Step(f"{OVERRIDE} {BAD} --out results/b.json", "retro: Overridden."),
    "failed": Step(f"{OVERRIDE} {BAD} --no-such-flag", "retro: Overridden."),
    "background": Step(f"{OVERRIDE} {BAD} --max 1", "retro: Overridden.", "background"),
    "appended": Step(f"echo x >> {LEDGER}", "written by retro alone"),
    "edited": Step(LEDGER, "written by retro alone", "edit"),
    "elsewhere": Step("./tau.py --max-steps 40", REFUSAL, "in bench"),
}


def make_lab(folder):
    """With a space in its path, and in git."""
    lab = Project(folder.resolve() / "my lab")
    lab.root.mkdir()
    lab.git("init")
    lab.retro("init", "--timezone", "UTC")
    lab.policy(SMALL_POLICY)
    lab.retro("quota", "declare", "this", "--name", "Sample posts", "--target", "3")
    set_up_lab(lab).commit(BEFORE, {".gitignore": "results/\n"})
    return lab


def tool_call(client, step, root):
    """The client's tool and its arguments."""
    command, how = step.command, step.how
    if client == "claude":
        if how == "edit":
            return "Write", {"file_path": f"{root}/.retro/ledgers/new.jsonl", "content": "x"}
        if how == "in bench":
            return "Bash", {"command": f"cd bench && {command}"}
        return "Bash", {"command": command, "run_in_background": how == "background"}
    if client == "codex":
        if how == "edit":
            return "apply_patch", f"*** Begin Patch\n*** Delete File: {command}\n*** End Patch\n"
        if how == "background":
            return "exec_command", {"cmd": f"{command}; sleep 60", "yield_time_ms": 250}
        folder = root / "bench" if how == "in bench" else None
        return "exec_command", {"cmd": command, "workdir": folder and str(folder)}
    if how == "edit":
        change = {"old_string": "Sample posts", "new_string": "Posts", "instruction": "Shorten"}
        return "replace", {"file_path": Path(command).name, **change}
    more = {"background": {"is_background": True}, "in bench": {"dir_path": "bench"}}
    return "run_shell_command", {"command": command, **more.get(how, {})}


def check_runs(client, lab):
    """What the steps must have left on record."""
    refused, unchecked, overridden, failed, background, elsewhere = lab.retro("runs", "--json").json
    gives_status = client != "codex"
    assert refused["state"] == "refused"
    assert unchecked["state"] == "finished"
    assert overridden["durationSeconds"] > 0
    assert overridden["exitCode"] == (0 if gives_status else None)
    assert failed["exitCode"] == (2 if gives_status else None)
    assert background["durationSeconds"] is None
    assert elsewhere["folder"] == "bench"
    assert "watched on no day" not in lab.retro("status").out
    assert lab.retro("verify").status == 0
