import json
import re
import subprocess
import sys

import pytest
from benchmark_lab import PROTOCOL, event, hook, outcome, send, set_up_lab

from support import REASON

BAD = "bench/tau.py --max-steps 40"
LEDGER = ".retro/ledgers/decisions.jsonl"
SHELL_TOOLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}
SETTINGS = {
    "claude": (".claude/settings.json", "PreToolUse", ["Bash", "Edit", "Write"]),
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
def test_the_installed_command_answers_each_agents_events(lab, agent):
    file, name, tools = SETTINGS[agent]
    assert lab.retro("hook", "install", "--agent", agent, "--json").json["changed"]
    (group,) = json.loads((lab.root / file).read_text())["hooks"][name]
    assert all(re.search(group["matcher"], tool) for tool in tools)

    def answer(command):
        return subprocess.run(
            ["sh", "-c", group["hooks"][0]["command"]],
            input=event(lab, SHELL_TOOLS[agent], {"command": command}, agent),
            cwd=lab.root,
            capture_output=True,
            text=True,
            check=False,
        )

    blocked, ordinary, unchecked = map(answer, (BAD, "ls bench", 'bench/tau.py -s "$N"'))
    assert (blocked.returncode, blocked.stdout) == (2, "")
    assert all(text in blocked.stderr for text in ("step-budget", "stopped early", "OVERRIDE="))
    assert (ordinary.returncode, ordinary.stdout, ordinary.stderr) == (0, "", "")
    said = json.loads(unchecked.stdout)
    assert (unchecked.returncode, "unchecked" in said["systemMessage"]) == (0, True)
    assert ("hookSpecificOutput" in said, "ecision" in unchecked.stdout) == (
        agent == "claude",
        False,
    )
    assert [(run["state"], run["origin"]) for run in runs(lab)] == [
        ("refused", "hook"),
        ("finished", "hook"),
    ]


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
    assert send(lab, event(lab, "run_shell_command", given, "gemini")).status == 2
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
        assert (result.status, "retro draft" in result.err) == (2, True)
    for path in (".retro/protocol.yaml", ".retro/drafts/a.yaml", "docs/ledgers/a.md"):
        assert send(lab, event(lab, tool, given(path), agent)).status == 0
    assert send(lab, event(lab, "Read", {"file_path": LEDGER})).status == 0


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
ORDINARY = f"""\
cat {LEDGER} | jq . > copy.json
tail -n 1 {LEDGER} 2>/dev/null
sed -n 1p {LEDGER}
cp {LEDGER} copy
cp notes .retro/
python3 -c "open('out', 'w').write(open('{LEDGER}').read())"
git add .retro && git commit -m "rm {LEDGER}"
git checkout --theirs {LEDGER}
git restore {LEDGER}
rm -rf .retro/local/cache .retro/drafts/old.yaml
echo "retro policy accept" > notes
retro leverage trial digest
retro leverage schedule digest
retro leverage adopt --help
retro --version
retro verify
retro operator log
retro record"""


@pytest.mark.parametrize("has_protocol", [True, False])
def test_the_guards(lab, has_protocol):
    if not has_protocol:
        (lab.root / ".retro/protocol.yaml").unlink()
    assert [line for line in ORDINARY.split("\n") if outcome(hook(lab, line)) != "passes"] == []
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


@pytest.mark.parametrize("command", ["git status && ls bench", "node lib/x.js", "npm test"])
def test_an_ordinary_command_loads_no_library(lab, command):
    hook(lab, "npm test")
    program = "from retrogate.cli.entry import main; main()"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", program, "hook", "agent"],
        input=event(lab, "Bash", {"command": command}),
        capture_output=True,
        text=True,
        check=True,
    )
    assert "quick_check" in done.stderr
    assert not re.search("click|pydantic|tree_sitter|ruamel", done.stderr)
