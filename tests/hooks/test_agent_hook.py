import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from benchmark_lab import PROTOCOL, SHELL_TOOLS, event, hook, outcome, send, set_up_lab

from support import BEFORE, REASON, Project

BAD = "bench/tau.py --max-steps 40"
LEDGER = ".retro/ledgers/decisions.jsonl"
SETTINGS = {
    "claude": (".claude/settings.json", "PreToolUse", ["Bash", "Monitor", "Edit", "Write"]),
    "codex": (".codex/hooks.json", "PreToolUse", ["Bash", "apply_patch"]),
    "gemini": (
        ".gemini/settings.json",
        "BeforeTool",
        ["run_shell_command", "replace", "write_file"],
    ),
}


@pytest.fixture
def lab(small):
    return set_up_lab(small)


def runs(project):
    return project.retro("runs", "--json").json


@pytest.mark.parametrize("agent", SETTINGS)
def test_the_installed_command_is_called_for_each_tool_and_answers(lab, agent):
    file, name, tools = SETTINGS[agent]
    assert lab.retro("hook", "install", "--agent", agent, "--json").json["changed"]
    (group,) = json.loads((lab.root / file).read_text())["hooks"][name]
    assert all(re.search(group["matcher"], tool) for tool in tools)
    blocked = subprocess.run(
        ["sh", "-c", group["hooks"][0]["command"]],
        input=event(lab, SHELL_TOOLS[agent], {"command": BAD}, agent),
        capture_output=True,
        text=True,
        check=False,
    )
    assert all(text in blocked.stderr for text in ("step-budget", "stopped early", "OVERRIDE="))
    assert blocked.returncode == {"gemini": 0}.get(agent, 2)


def test_installing_again_adds_what_an_older_install_lacks_and_keeps_what_was_added_to_it(lab):
    ours = {"type": "command", "command": "retro hook agent", "timeout": 90}
    older = {"matcher": "Bash|Edit|MultiEdit|Write|NotebookEdit", "hooks": [ours]}
    path = lab.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [older]}}))
    changes = [lab.retro("hook", "install", "--agent", "claude", "--json") for _ in range(2)]
    assert [result.json["changed"] for result in changes] == [True, False]
    hooks = json.loads(path.read_text())["hooks"]
    renewed, added = hooks["PreToolUse"]
    assert added["matcher"] == "Monitor"
    assert renewed == older | {"hooks": [ours | added["hooks"][0]]}
    assert set(hooks) == {"SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"}


@pytest.mark.parametrize("agent", SETTINGS)
def test_a_teammate_without_retro_is_told_at_the_start_and_never_after(lab, agent, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("retrogate.hooks.agent_settings.own_command", lambda: ("/gone/retro",))
        lab.retro("init", "--agent", agent)
    (programs := tmp_path / "bin").mkdir()
    (programs / "cat").symlink_to(shutil.which("cat"))

    def answers():
        for name, (group,) in json.loads(settings.read_text())["hooks"].items():
            command = ["/bin/sh", "-c", group["hooks"][0]["command"]]
            done = subprocess.run(
                command, input="{}", env={"PATH": str(programs)}, capture_output=True, text=True
            )
            yield name, (done.returncode, done.stdout, done.stderr)

    settings = lab.root / SETTINGS[agent][0]
    without = dict(answers())
    status, opening, complaint = without.pop("SessionStart")
    assert (status, complaint) == (0, "")
    assert "retro is not installed" in json.loads(opening)["systemMessage"]
    assert set(without.values()) == {(0, "", "")}

    lab.write(programs / "retro", '#!/bin/sh\necho "$@"; cat; exit 2\n').chmod(0o755)
    assert set(dict(answers()).values()) == {(2, "hook agent\n{}", "")}


def test_a_command_of_claudes_monitor_meets_the_protocol_and_the_guards(lab):
    def monitor(**given):
        return outcome(send(lab, event(lab, "Monitor", {"description": "Watch", **given})))

    assert monitor(command=f"{BAD} | grep --line-buffered score") == "blocked"
    assert monitor(command=f"tail -f log >> {LEDGER}") == "blocked"
    assert monitor(command="tail -f log") == "passes"
    assert monitor(ws={"url": "wss://example.com"}) == "passes"


def test_claudes_local_settings_get_the_hook_too_and_stay_out_of_git(repo):
    files = repo.files()
    repo.retro("hook", "install", "--agent", "claude")
    assert "retro hook agent" in (repo.root / ".claude/settings.local.json").read_text()
    assert repo.git("ls-files", "--others", "--exclude-standard") == ".claude/settings.json\n"
    repo.retro("hook", "uninstall", "--agent", "claude")
    assert repo.files() == files


@pytest.mark.parametrize("command", ["ls bench", "other/tau.py", "make lint"])
def test_a_new_rule_ends_the_quick_check_of_a_command_that_had_passed(lab, command):
    def status():
        given = event(lab, "Bash", {"command": command}).encode()
        return lab.process("hook", "agent", input=given).status

    assert status() == 0
    assert status() == 0
    program = command.split()[0]
    rule = f"  - {{id: new, why: To compare, program: {program}, flag: --seed, equals: 1}}\n"
    lab.write(".retro/protocol.yaml", PROTOCOL + rule)
    assert status() == 2


THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./guard.sh"}]}


@pytest.mark.parametrize(
    "before",
    [
        None,
        '{"model": "語"}',
        json.dumps({"hooks": {"Stop": [THEIRS]}, "env": {}}, indent="\t"),
        json.dumps({"hooks": {"BeforeTool": [THEIRS]}}, indent=4).replace("\n", "\r\n"),
        '\ufeff{\n  // mine\n  "url": "https://example.com" /* too */\n}\n',
        "{\n  // nothing yet\n}\n",
    ],
)
def test_install_keeps_what_is_there_and_uninstall_restores_every_byte(lab, before):
    if before:
        lab.write(".gemini/settings.json", before)
    files = lab.files()
    changes = [lab.retro("hook", "install", "--agent", "gemini", "--json") for _ in range(2)]
    assert [result.json["changed"] for result in changes] == [True, False]
    text = (lab.root / ".gemini/settings.json").read_text("utf-8-sig")
    settings = json.loads(re.sub(r" // .*|/\* too \*/", "", text))
    assert settings["hooks"]["BeforeTool"][-1]["hooks"][0]["command"].endswith("retro hook agent")
    changes = [lab.retro("hook", "uninstall", "--agent", "gemini", "--json") for _ in range(2)]
    assert ([result.json["changed"] for result in changes], lab.files()) == ([True, False], files)


def test_uninstall_leaves_a_hook_that_was_added_beside_ours(lab):
    lab.retro("hook", "install", "--agent", "claude")
    path = lab.root / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(settings))
    lab.retro("hook", "uninstall", "--agent", "claude")
    assert json.loads(path.read_text())["hooks"]["PreToolUse"][0]["hooks"] == THEIRS["hooks"]


@pytest.mark.parametrize("text", ['{"a": 1,\n}', "[]", '{"hooks": []}', '{"a"', b"\xff"])
def test_settings_that_cannot_be_read_are_left_alone(lab, text):
    lab.write(".claude/settings.json", text)
    files = lab.files()
    result = lab.retro("hook", "install", "--agent", "claude")
    assert (result.status, "left alone" in result.err, lab.files()) == (2, True, files)


def test_the_folder_comes_from_the_event(lab, monkeypatch):
    given = {"command": "./tau.py -s 40", "dir_path": "bench"}
    assert outcome(send(lab, event(lab, "run_shell_command", given, "gemini"))) == "blocked"
    assert hook(lab, "./tau.py -s 40", folder="bench").status == 2
    assert hook(lab, f"{lab.root.name}/{BAD}", folder="..").status == 2


def test_an_inline_override_goes_through_on_record_and_no_other_does(lab, monkeypatch):
    monkeypatch.setenv("PROTOCOL_OVERRIDE", REASON)
    given = f"PROTOCOL_OVERRIDE='{REASON}'"
    for command in (BAD, f"PROTOCOL_OVERRIDE=hurry {BAD} -v", f"{given} {BAD}; bench/tau.py -s 1"):
        assert hook(lab, command).status == 2
    for command in (f"cd bench && {given} ./tau.py -s 40", f"{given} make quick"):
        assert hook(lab, command).status == 0
    stored = {"reason": REASON, "rules": ["step-budget"]}
    assert [run["override"] for run in runs(lab)] == [None, None, None, stored, stored]


def test_what_retro_run_will_record_is_not_recorded_twice(lab):
    for command in (f"--override '{REASON}' -- {BAD}", '-- bench/tau.py -s "$N"'):
        assert outcome(hook(lab, f"retro run {command}")) == "passes"
    assert runs(lab) == []


def test_a_required_field_can_come_from_retro_run_or_shell_init(lab):
    lab.write(
        ".retro/protocol.yaml", "rules: [{id: a, why: So, program: '*.sh', requireFields: [m]}]"
    )
    lab.write("own.sh", 'eval "$(retro shell-init --field m=small)"\n')
    commands = ("scripts/go.sh", "retro run --field m=small scripts/go.sh", "bash own.sh")
    assert [hook(lab, command).status for command in commands] == [2, 0, 0]


def test_an_override_that_cannot_be_recorded_is_blocked(lab):
    lab.ledger("runs").mkdir()
    commands = (f"PROTOCOL_OVERRIDE='{REASON}' {BAD}", BAD, "make eval")
    assert [hook(lab, command).status for command in commands] == [2, 2, 0]


@pytest.mark.parametrize(
    ("agent", "tool", "given"),
    [
        ("claude", "Edit", lambda path: {"file_path": path, "old_string": "a", "new_string": "b"}),
        ("claude", "Write", lambda path: {"file_path": path, "content": LEDGER}),
        ("gemini", "replace", lambda path: {"file_path": path}),
        ("gemini", "write_file", lambda path: {"file_path": path}),
        ("codex", "apply_patch", lambda path: {"command": f"*** Update File: {path}\n+{LEDGER}"}),
    ],
)
def test_an_edit_of_a_ledger_is_blocked_and_no_other(lab, agent, tool, given):
    (lab.root / "link").symlink_to(LEDGER)
    for path in (LEDGER, str(lab.root / LEDGER), f"bench/../{LEDGER}", "link"):
        result = send(lab, event(lab, tool, given(path), agent))
        assert outcome(result) == "blocked"
        assert "retro draft" in result.err
    for path in (".retro/protocol.yaml", ".retro/drafts/a.yaml", "docs/ledgers/a.md"):
        assert outcome(send(lab, event(lab, tool, given(path), agent))) == "passes"
    assert send(lab, event(lab, "Read", {"file_path": LEDGER})).status == 0


def test_gemini_finds_a_ledger_by_the_end_of_its_path_unless_such_a_file_is_there(lab):
    def replace(path):
        return outcome(send(lab, event(lab, "replace", {"file_path": path}, "gemini")))

    lab.write(LEDGER, "")
    assert replace("decisions.jsonl") == "blocked"
    assert replace("ledgers/decisions.jsonl") == "blocked"
    assert replace("data/decisions.jsonl") == "passes"
    lab.write("decisions.jsonl", "")
    assert replace("decisions.jsonl") == "passes"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("./tau.py -s 40", "unchecked"),
        ("python3 tau.py -s 40", "unchecked"),
        ("../bench/tau.py -s 40", "blocked"),
        (BAD, "blocked"),
        ("other/tau.py -s 40", "passes"),
    ],
)
def test_codex_may_run_a_command_in_a_folder_that_it_does_not_name(lab, command, expected):
    hook(lab, command)  # what passes for another agent is no precedent
    assert outcome(hook(lab, command, agent="codex")) == expected


@pytest.mark.parametrize("place", [".claude/worktrees/x", "../my tree"])
def test_a_worktree_that_a_command_enters_has_its_own_rules_and_ledgers(lab, place):
    lab.git("init")
    lab.commit(BEFORE)
    lab.git("worktree", "add", "--detach", place)
    tree = Project((lab.root / place).resolve())
    for command in (
        f"cd '{place}' && {BAD}",
        f"python3 '{place}'/{BAD}",
        f"make -C '{place}' quick",
        f"echo x >> '{place}'/{LEDGER}",
        f"cd '{tree.root}'; rm {LEDGER}",
    ):
        assert outcome(hook(lab, command)) == "blocked", command
    assert len(runs(tree)) == 3
    assert runs(lab) == []
    assert outcome(hook(lab, f"cd '{place}' && curl -k")) == "passes"
    tree.write(
        ".retro/protocol.yaml", "rules: [{id: a, why: So, program: curl, flag: -k, equals: n}]"
    )
    assert outcome(hook(lab, f"cd '{place}' && curl -k")) == "blocked"
    assert outcome(hook(lab, "curl -k")) == "passes"


GUARDED = f"""\
echo x >> {LEDGER}
cd .retro/ledgers && : > decisions.jsonl
cd .retro && sed -i.bak 1d ledgers/*.jsonl
jq . x | tee -a {LEDGER}
bash -c 'rm -f {LEDGER}'
rm -rf .retro
rm -r .retro/*
mv {LEDGER} old
cp decisions.jsonl .retro/ledgers/
perl -pi -e s/a/b/ {LEDGER}
sort -o {LEDGER} x
dd if=x of={LEDGER}
truncate -r x {LEDGER}
find .retro/ledgers -name '*.jsonl' -delete
for f in .retro/ledgers/*; do truncate -s 0 "$f"; done
python3 -c "open('{LEDGER}', 'a').write('x')"
node -e "fs.appendFileSync('{LEDGER}', 'x')"
retro leverage adopt digest --win good
uv run retro -C . policy accept
python -m retrogate leverage resume
script -qec 'retro leverage win digest good' /dev/null
retro leverage schedule digest --install
retro leverage trial --unconfined digest
retro verify --accept=fine
retro operator key
retro edit
retro"""
ORDINARY = Path(__file__).with_name("ordinary_commands.txt").read_text().replace("LEDGER", LEDGER)


@pytest.mark.parametrize("has_protocol", [True, False])
def test_the_guards(lab, has_protocol):
    if not has_protocol:
        (lab.root / ".retro/protocol.yaml").unlink()
    for name in (LEDGER, "backup/.retro/ledgers/weeks.jsonl", "notes.md"):
        lab.write(name, "")
    assert [line for line in ORDINARY.splitlines() if outcome(hook(lab, line)) != "passes"] == []
    assert [line for line in GUARDED.split("\n") if outcome(hook(lab, line)) != "blocked"] == []
    assert "`retro leverage trial`" in hook(lab, "retro leverage adopt digest").err
    assert hook(lab, "rm decisions.jsonl", folder=".retro/ledgers").status == 2


@pytest.mark.parametrize(
    ("was_read", "text"),
    [(False, PROTOCOL + "  - {"), (False, PROTOCOL.replace("equals", "eqals")), (True, "\0")],
)
def test_a_broken_protocol_blocks_only_what_a_rule_could_concern(lab, was_read, text):
    if was_read:
        hook(lab, "true")
    lab.write(".retro/protocol.yaml", text)
    repair = f"cat > .retro/protocol.yaml <<'EOF'\n{PROTOCOL}EOF"
    for command in ("ls bench", "npm test", repair, "sed -i s/tau.py/x/ .retro/protocol.yaml"):
        assert outcome(hook(lab, command)) == "passes"
    assert send(lab, event(lab, "Write", {"file_path": ".retro/protocol.yaml"})).status == 0
    for command in ("bench/tau.py -s 200", "make eval"):
        result = hook(lab, command)
        assert (result.status, "protocol.yaml:" in result.err) == (2, True)


def test_the_last_sound_protocol_is_the_last_one_even_if_it_was_seen_before(lab):
    for text in (PROTOCOL, "rules: []", PROTOCOL, "\0"):
        lab.write(".retro/protocol.yaml", text)
        hook(lab, "true")
    assert outcome(hook(lab, BAD)) == "blocked"


def test_a_fault_of_ours_blocks_only_what_a_rule_could_concern(lab, monkeypatch):
    monkeypatch.setattr("retrogate.hooks.full_check.CommandReader", None)
    commands = ("npm test", "cat bench/tau.py", "python fix.py tau .retro/protocol.yaml", BAD)
    assert [hook(lab, command).status for command in commands] == [0, 0, 0, 2]


@pytest.mark.parametrize("text", ["", "{", "[]", '{"tool_name": "Bash", "tool_input": 3}'])
def test_input_that_is_no_event_blocks_nothing(lab, text):
    result = send(lab, text)
    assert (result.status, result.out) == (0, "")


def test_a_command_that_passed_is_checked_anew_when_its_files_change(lab):
    assert [hook(lab, "npm run eval").status for _ in range(2)] == [0, 0]
    lab.scripts(eval=BAD)
    assert [hook(lab, command).status for command in ("npm run eval", "curl -k")] == [2, 0]
    lab.write(
        ".retro/protocol.yaml", "rules: [{id: a, why: So, program: curl, flag: -k, equals: n}]"
    )
    assert [hook(lab, command).status for command in ("npm run eval", "curl -k")] == [0, 2]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("PreToolUse", "cd bench/.. && git status && ls bench"),
        ("PreToolUse", "node lib/x.js"),
        ("PreToolUse", "jq . data/prices.json 2>/dev/null | head"),
        ("PreToolUse", "echo x > notes.md"),
        ("PreToolUse", ""),  # an editing tool
        ("PreToolUse", "npm test"),
        ("PostToolUse", "git status && node lib/x.js"),
    ],
)
def test_an_ordinary_command_loads_no_library(lab, name, command):
    rules = (
        "  - {id: a, why: So, edits: data/prices.json, never: true}\n"
        "  - {id: b, why: So, when: git push*--force*, never: true}\n"
    )
    lab.write(".retro/protocol.yaml", PROTOCOL + rules)
    hook(lab, "npm test")
    call = ("Bash", {"command": command}) if command else ("Edit", {"file_path": "data/a.json"})
    given = json.loads(event(lab, *call)) | {"hook_event_name": name}
    program = "from retrogate.cli.entry import main; main()"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", program, "hook", "agent"],
        input=json.dumps(given),
        capture_output=True,
        text=True,
        check=True,
    )
    assert "quick_check" in done.stderr
    assert not re.search("click|pydantic|tree_sitter|ruamel", done.stderr)
