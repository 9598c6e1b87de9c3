import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from driving import Terminal, operator
from support import REASON, RETRO

PROTOCOL = """\
rules:
  - {id: steps, why: Short runs mislead, basis: chosen, when: "*bench*", flag: --steps, equals: 200}
  - {id: tasks, why: Other tasks give other scores, flag: --tasks, sameAcrossRuns: true}
  - {id: unused, why: Nothing matches it, when: "never*", requireFields: [model]}
  - {id: paired, why: Noise hides change, prose: Pair the runs}
"""
HOOK = f'eval "$({shlex.join(RETRO)} shell-init --field model=small)"'


@pytest.fixture
def lab(repo):
    repo.write(".retro/protocol.yaml", PROTOCOL)
    repo.write("bench", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    return repo


def runs(project):
    return project.retro("runs", "--json").json


@contextmanager
def started(project, *command):
    """A process in a group of its own, once it has printed its first line."""
    for number in (signal.SIGINT, signal.SIGHUP):  # in the background, these come in ignored
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    with subprocess.Popen(
        command,
        cwd=project.root,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        process.stdout.readline()
        yield process


def waiting(project, script="echo up; read line"):
    return started(project, *RETRO, "run", "--", "sh", "-c", script)


def test_a_violating_command_does_not_start_and_a_compliant_one_does(lab):
    refused = lab.process("run", "--", "./bench", "--steps", "40")
    assert (refused.status, refused.out, (lab.root / "ran").exists()) == (1, "", False)
    assert "Short runs mislead" in refused.err
    assert lab.process("run", "--field", "model=small", "./bench", "--steps=200").status == 0
    first, second = runs(lab)
    assert (first["state"], second["state"], second["exitCode"], second["override"]) == (
        "refused",
        "finished",
        0,
        None,
    )
    assert (second["commit"], second["fields"]) == (
        lab.git("rev-parse", "HEAD").strip(),
        {"model": "small"},
    )
    assert second["startedAt"] < second["endedAt"]
    assert (second["durationSeconds"] > 0, len(second["protocolHash"])) == (True, 64)
    assert all("parents" not in row for row in lab.rows("runs"))


def test_an_override_needs_a_reason_and_is_stored_also_by_preflight(lab):
    assert lab.process("run", "--override", "in a hurry", "--", "./bench").status == 1
    assert (
        lab.process(
            "preflight", "--", "./bench", env=os.environ | {"PROTOCOL_OVERRIDE": REASON}
        ).status
        == 0
    )
    assert not (lab.root / "ran").exists()
    assert lab.process("run", "--override", REASON, "--", "./bench").status == 0
    stored = {"reason": REASON, "rules": ["steps"]}
    assert ([run["override"] for run in runs(lab)], (lab.root / "ran").exists()) == (
        [None, stored, stored],
        True,
    )


def test_what_cannot_be_recorded_does_not_start(lab):
    lab.ledger("runs").mkdir()
    assert (
        lab.process("run", "--override", REASON, "--", "./bench").status,
        (lab.root / "ran").exists(),
    ) == (2, False)


def test_the_wrapper_is_transparent(lab):
    words = ["a b", "$HOME", "*", "--json", "", "--", os.fsdecode(b"\xff")]
    script = (
        "import sys; print(ascii(sys.argv[1:]), sys.stdin.read(), end=''); "
        "sys.stderr.write('err'); sys.exit(7)"
    )
    result = lab.process("run", "--", sys.executable, "-c", script, *words, input=b"in")
    assert (result.status, result.out, result.err) == (7, f"{words!a} in", "err")
    assert lab.process("run", "--", "sh", "-c", "yes | head -1").err == ""
    assert [
        lab.process("run", "--", entry).status for entry in ("no-such-program", "./package.json")
    ] == [127, 126]
    assert [run["exitCode"] for run in runs(lab)] == [7, 0, 127, 126]


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=lambda one: one.name
)
def test_a_signal_reaches_the_command_and_ends_the_wrapper_the_same_way(lab, number):
    with waiting(lab) as wrapper:
        wrapper.send_signal(number)
        assert wrapper.wait() == -number
    assert [(run["state"], run["exitCode"]) for run in runs(lab)] == [("finished", 128 + number)]


def test_ctrl_c_at_a_terminal_reaches_the_command_once(lab):
    script = (
        "import signal, sys\nseen = []\nsignal.signal(2, lambda *_: (seen.append(1), "
        "print('caught')))\n"
        "print('terminal', sys.stdin.isatty()); input(); sys.exit(len(seen))"
    )
    with Terminal(lab.root, "run", "--", sys.executable, "-c", script) as terminal:
        terminal.wait_for("terminal True")
        terminal.send("\x03")
        terminal.wait_for("caught")
        terminal.send("\r")
        assert terminal.exit_status() == 1


@pytest.mark.parametrize("proc", [["--proc", "/proc"], []], ids=["own /proc", "outer /proc"])
@pytest.mark.parametrize("command", [[*RETRO, "run", "--", "sh", "wait"], ["bash", "job.sh"]])
def test_a_run_in_its_own_namespace_of_processes_is_running(lab, proc, command):
    if not shutil.which("bwrap") or subprocess.call(["bwrap", "--dev-bind", "/", "/", "true"]):
        pytest.skip("needs bubblewrap")
    lab.write("wait", "echo up; read line\n")
    lab.write("job.sh", f"{HOOK}\necho up; read line\n")
    with started(lab, "bwrap", "--dev-bind", "/", "/", "--unshare-pid", *proc, *command):
        assert runs(lab)[0]["state"] == "running"
    assert runs(lab)[0]["exitCode"] == 1
    assert list(lab.workspace.local.glob("running/*")) == []


def test_a_run_whose_wrapper_was_killed_is_lost(lab):
    with waiting(lab) as wrapper:
        assert runs(lab)[0]["state"] == "running"
        wrapper.kill()
    assert runs(lab)[0]["state"] == "lost"
    lab.process("run", "--", "true")
    assert "overlap" not in runs(lab)[1]["contention"]


def test_both_of_two_overlapping_runs_say_so_but_not_a_nested_one(lab):
    with waiting(lab):
        lab.process("run", "--", "true")
    lab.process("run", "--", *RETRO, "run", "--", "true")
    first, second, *nested = runs(lab)
    assert (first["overlapped"], second["overlapped"]) == ([second["id"]], [first["id"]])
    assert ["overlap" in run["contention"] for run in (first, second, *nested)] == [
        True,
        True,
        False,
        False,
    ]


def test_other_work_on_the_machine_is_flagged(lab):
    spin = "import time\nwhile time.process_time() < 1.5: pass"
    with waiting(lab):
        for spinner in [
            subprocess.Popen([sys.executable, "-c", spin]) for _ in range(os.cpu_count())
        ]:
            spinner.wait()
    assert runs(lab)[0]["contention"] == ["busy"]


def test_no_secret_and_no_environment_reaches_the_ledger(lab):
    lab.write(
        ".retro/protocol.yaml",
        "rules: [{id: key, why: One account, flag: --api-key, equals: other}]",
    )
    secret_reason = ("--override", f"{REASON}, token=hunter2")
    assert lab.retro("preflight", *secret_reason, "--", "echo").status == 1
    options = ("--override", REASON, "--field", "password=hunter2")
    result = lab.process(
        "run", *options, "--", "echo", "--api-key", "hunter2", env=os.environ | {"SHOP": "hunter2"}
    )
    assert result.out == "--api-key hunter2\n"
    assert not any(b"hunter2" in data for data in lab.files().values())
    assert lab.retro("leverage", "add", "x", "--", "curl", "--token", "hunter2").status == 1


def test_compare_refuses_a_differing_flag_even_once_the_rule_is_gone(lab):
    for tasks in ("--tasks=retail", "--tasks retail", "--tasks airline"):
        lab.process("run", "--override", REASON, "--", "./bench", *tasks.split())
    a, b, c = (run["id"][:8] for run in runs(lab))
    same = lab.retro("runs", "compare", a, b)
    assert (same.status, same.out.count(f"override: {REASON}")) == (0, 2)
    assert "--tasks differs: retail and airline" in lab.retro("runs", "compare", a, c).out
    lab.write(".retro/protocol.yaml", "rules: []")
    assert [lab.retro("runs", "compare", a, other).status for other in (c, "zzz")] == [1, 2]


def test_the_audit(lab):
    lab.process("run", "--override", REASON, "--", "./bench")
    lab.write(".retro/protocol.yaml", PROTOCOL.replace("200", "40"))
    with waiting(lab) as wrapper:
        wrapper.kill()
    lab.write(
        ".retro/protocol.yaml",
        "".join(
            line
            for line in PROTOCOL.replace("200", "40").splitlines(True)
            if "id: tasks" not in line
        ),
    )
    gaps = lab.retro("protocol", "audit", "--json").json
    assert [(gap["kind"], gap.get("rule")) for gap in gaps] == [
        ("changed", "steps"),
        ("removed", "tasks"),
        ("overridden", "steps"),
        ("lost", None),
        ("unenforced", "paired"),
        ("chosen", "steps"),
        ("unmatched", "unused"),
    ]


@pytest.mark.parametrize(
    ("fields", "has_bound"), [("{minimum: {type: number}}", False), ("{score: {minimum: 0}}", True)]
)
def test_a_field_that_is_named_like_a_bound_is_none(lab, fields, has_bound):
    rule = f"{{id: it, why: So, files: a.json, schema: {{properties: {fields}}}}}"
    lab.write(".retro/protocol.yaml", f"rules: [{rule}]")
    kinds = [gap["kind"] for gap in lab.retro("protocol", "audit", "--json").json]
    assert ("chosen" in kinds) == has_bound


async def test_the_review_announces_the_exceptions_and_shows_the_runs(demo):
    assert demo.retro("protocol", "check").status == 0
    protocol = demo.root / ".retro/protocol.yaml"
    protocol.write_text(protocol.read_text().partition("  - id: read-before-replying")[0])
    async with operator(demo, size=(160, 70)) as ui:
        assert "was removed" in ui.screen
        await ui.press("M")
        await ui.click("gaps in the protocol")
        assert "Rules removed" in ui.screen
        assert "OVERRIDE" in ui.screen


class TestShellInit:
    def script(self, project, body, *arguments, before="", name="job.sh", **options):
        project.write(name, f"set -euo pipefail\n{before}\n{HOOK}\n{body}\n")
        return subprocess.run(
            ["bash", name, *arguments],
            cwd=project.root,
            capture_output=True,
            text=True,
            check=False,
            **options,
        )

    def test_it_checks_the_scripts_own_arguments(self, lab):
        refused = self.script(lab, "touch ran", "--steps", "40", name="bench.sh")
        assert (refused.returncode, (lab.root / "ran").exists()) == (1, False)
        done = self.script(lab, 'echo "$@"; cat', "--steps", "200", name="bench.sh", input="piped")
        assert (done.returncode, done.stdout, done.stderr) == (0, "--steps 200\npiped", "")
        assert [(run["state"], run["command"][0], run["fields"]) for run in runs(lab)] == [
            (state, "bench.sh", {"model": "small"}) for state in ("refused", "finished")
        ]

    @pytest.mark.parametrize(
        ("before", "body", "status", "output"),
        [
            ("", "false; echo unreached", 1, ""),
            ("trap 'echo \"before $? $1\"' EXIT", "exit 3", 3, "before 3 word\n"),
            ("", "trap 'echo \"after $?\"' EXIT INT; cd /; exit 4", 4, "after 4\n"),
            ("", "trap 'echo own; exit 9' EXIT", 9, "own\n"),
            ("trap 'echo cancelled' EXIT", "trap - EXIT", 0, ""),
            ("", "(trap 'echo inner' EXIT; true); echo outer", 0, "inner\nouter\n"),
            ("", "trap false EXIT", 1, ""),
            ("set -a", "bash -c \"trap 'echo child' EXIT\"", 0, "child\n"),
            ("set -o posix", "trap 'echo own' EXIT\nexit 6", 6, "own\n"),
            ("trap 'echo one' EXIT", 'old=$(trap -p EXIT); trap : EXIT; eval "$old"', 0, "one\n"),
            ("", "trap 'echo failed' ERR; false", 1, "failed\n"),
            ("", "trap 'echo stopping; exit 5' TERM; kill $$", 5, "stopping\n"),
        ],
    )
    def test_it_keeps_the_scripts_traps_and_status(self, lab, before, body, status, output):
        done = self.script(lab, body, "word", before=before)
        assert (done.returncode, done.stdout, done.stderr) == (status, output, "")
        (run,) = runs(lab)
        assert (run["state"], run["exitCode"], run["durationSeconds"] is not None) == (
            "finished",
            status,
            True,
        )

    @pytest.mark.parametrize(
        ("number", "state"),
        [
            (signal.SIGTERM, ("finished", 143)),
            (signal.SIGINT, ("finished", 130)),
            (signal.SIGPIPE, ("finished", 141)),
            (signal.SIGKILL, ("lost", None)),
        ],
    )
    def test_a_script_ended_by_a_signal_is_no_success(self, lab, number, state):
        lab.write("job.sh", f"{HOOK}\ntrap 'touch tidied' EXIT\ntrap - TERM\necho up\nread line\n")
        with started(lab, "bash", "job.sh") as script:
            script.send_signal(number)
            assert script.wait() == -number
        assert [(run["state"], run["exitCode"]) for run in runs(lab)] == [state]
        assert (lab.root / "tidied").exists() == (state[0] == "finished")

    def test_outside_a_workspace_the_script_does_not_run(self, tmp_path):
        done = subprocess.run(
            ["bash", "-c", f"{HOOK}; echo ran"], cwd=tmp_path, capture_output=True, check=False
        )
        assert (done.returncode, done.stdout) == (2, b"")
