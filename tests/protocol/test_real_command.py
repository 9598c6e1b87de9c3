"""The checker finds the program that really runs. The hook and preflight agree on it."""

import json
import os
import random
import shlex
import shutil
import subprocess

import pytest
from benchmark_lab import hook, outcome, set_up_lab

from support import REASON, RETRO


@pytest.fixture
def lab(small):
    return set_up_lab(small)


def lines(text):
    return [line.replace("⏎", "\n") for line in text.strip().splitlines()]


BLOCKED = lines(r"""
bench/tau.py --max-steps 40
bench/tau.py
cd bench && ./tau.py --max-steps 40
cd bench; python3 -u tau.py --max-steps=40
(cd scripts && ../bench/tau.py -s40) | tee log
cd nowhere; bench/tau.py -s 40
cd "$(pwd)/bench" && ./tau.py -s 40
pushd bench >/dev/null && ./tau.py -s 40
"$ROOT"/bench/tau.py -s 40
./latest --max-steps 40
bench/tau.py --max-step 40
bench/tau.py --max_steps 40
bench/tau.py --max-steps 200 --max_st=40
bench/tau.py --max-steps 40 --help
bench/tau.py > log 2>&1 --max-steps 40
bench/tau.py \⏎  --max-steps \⏎  40
be"nch"/t'au'.py --max-\steps 4\⏎0
ls # don't⏎bench/tau.py -s '40'
true || bench/tau.py -s 40 &
if [ -f x ]; then bench/tau.py -s 40; fi
while true; do bench/tau.py -s 40; done
for n in 200 40; do bench/tau.py -s "$n"; done
N=40; bench/tau.py -s $N
ARGS="-s 40"; bench/tau.py $ARGS
export N=40; bash -c 'bench/tau.py -s $N'
go() { bench/tau.py "$@"; }; go -s 40
echo "score: $(bench/tau.py -s 40)"
diff <(bench/tau.py -s 40) old
bash -lc 'cd bench && ./tau.py -s 40'
bash -euo pipefail -c "sh -c 'bench/tau.py -s \$1' sh 40"
bash <<EOF⏎bench/tau.py -s 40⏎EOF
cat <<EOF > notes && bench/tau.py -s 40⏎text⏎EOF
eval "bench/tau.py -s 40"
A=1 env -u B C=2 timeout -k 5 60 nice -n 5 nohup python3.12 -W ignore bench/tau.py -s 40
env -C bench ./tau.py -s 40
time sudo -u me bench/tau.py -s 40
python -m bench.tau -s 40
uv run --with rich bench/tau.py -s 40
uv --directory bench run python tau.py -s 40
uv run -m bench.tau -s 40
poetry run evaluate -s 40
evaluate -s 40
pdm run quick
PATH=bench:$PATH tau.py -s 40
make quick
make -j 4 all
make eval STEPS=40
STEPS=40 make eval
make eval ARGS=-s40
make short
make again
make sweep
cd bench && make -C .. quick
npm run quick
npm run full
npm run -s tau -- --max-steps 40
npm run tau --max-steps 200
cd bench && yarn tau -s 40
pnpm run quick
just quick
just eval 40
scripts/go.sh -s 40
sh scripts/quick
./scripts/quick
retro run -- bench/tau.py -s 40
PROTOCOL_OVERRIDE='The Sunday figures settled after the record' true && bench/tau.py -s 40
""")
PASSES = lines(r"""
ls bench
cat bench/tau.py | grep -- --max-steps
git commit -m "bench/tau.py --max-steps 40; ls"
echo 'bench/tau.py -s 40' > notes
cat > notes <<EOF⏎bench/tau.py -s 40⏎EOF
# bench/tau.py -s 40
bench/tau.py --help
python bench/tau.py -h
python -m py_compile bench/tau.py
python -c "import bench.tau"
command -v bench/tau.py
bash -n scripts/quick
python other/tau.py -s 40
cd other && python tau.py
(cd bench); python tau.py
bench/tau.py --max-steps 200.0 --max 5
bench/tau.py --max_steps=200 --out "$OUT"
cd bench && timeout 60 ./tau.py -s 200 | tail -n 40
bash -c 'bench/tau.py --max-steps 200'
N=200; bench/tau.py -s "${N}"
unused() { bench/tau.py -s 40; }
make
make eval
make -n quick
npm run eval
npm run tau -- -s 200
npm test
npm run loop
npm install tau
just eval
scripts/go.sh -s 200
""")
UNCHECKED = lines(r"""
bench/tau.py --max-steps "$N"
bench/tau.py --max-steps=$(cat steps)
bench/tau.py -s$N
bench/tau.py $ARGS
bench/tau.py -s 200 "${MORE[@]}"
N=200 bench/tau.py -s $N
N=200; bash -c 'bench/tau.py -s $N'
N=200; if [ -f x ]; then N=40; fi; bench/tau.py -s $N
N=200; . ./settings; bench/tau.py -s $N
N=200; read N; bench/tau.py -s $N
for n in $(seq 3); do bench/tau.py -s $n; done
bench/tau.py -s {40,200}
echo 40 | xargs bench/tau.py -s
echo 40 | xargs -I{} bench/tau.py -s {}
cd "$DIR" && ./tau.py -s 40
$RUNNER --max-steps 40
$PYTHON bench/tau.py --max-steps 40
srun bench/tau.py --max-steps 40
make counted
make eval-40
scripts/menu.sh quick
""")


@pytest.mark.parametrize(
    ("commands", "expected"),
    [(BLOCKED, "blocked"), (PASSES, "passes"), (UNCHECKED, "unchecked")],
    ids=["blocked", "passes", "unchecked"],
)
def test_the_hook_and_preflight_see_the_same_program(lab, commands, expected):
    def by_preflight(command):
        said = lab.retro("preflight", "--json", "--", "bash", "-c", command).json
        if not said["ok"]:
            return "blocked"
        return "unchecked" if said["unchecked"] else "passes"

    hook(lab, "true")  # from here on, the quick check has its watch list
    for check in (lambda command: outcome(hook(lab, command)), by_preflight):
        outcomes = {command: check(command) for command in commands}
        assert {command: got for command, got in outcomes.items() if got != expected} == {}


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("seed", range(4))
def test_the_verdict_is_that_on_what_bash_really_ran(lab, seed):
    chance = random.Random(seed)
    wrappers = [
        lambda inner: f"bash -c {shlex.quote(inner)}",
        lambda inner: f"env A=1 timeout 60 sh -c {shlex.quote(inner)}",
        lambda inner: f"(cd scripts; cd ..; {inner})",
        lambda inner: f"for round in 1; do {inner}; done",
        lambda inner: f"true && {{ {inner}; }} | cat",
        lambda inner: f"eval {shlex.quote(inner)}",
    ]
    for _ in range(6):
        steps = chance.choice(["40", "200"])
        command = chance.choice(
            [
                f"bench/tau.py --max-st {steps}",
                f'N={steps}; cd bench; ./tau.py "--max_steps=$N"',
                f"make -s eval STEPS={steps}",
                f"scripts/go.sh -s{steps}",
            ]
        )
        for wrap in chance.choices(wrappers, k=3):
            command = wrap(command)
        subprocess.run(["bash", "-c", command], cwd=lab.root, check=True)
        ran = json.loads((lab.root / "results/a.json").read_text())["steps"]
        assert outcome(hook(lab, command)) == ("passes" if ran == "200" else "blocked"), command


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gets_an_answer(lab, seed):
    chance = random.Random(seed)
    pieces = [word for command in BLOCKED + UNCHECKED for word in command.split(" ")]
    pieces += ["'", '"', "(", ")", "\n", "\0", "\udcff", "語", "<<", "${", "`", "x" * 300, "''"]
    for _ in range(100):
        outcome(hook(lab, " ".join(chance.choices(pieces, k=chance.randint(1, 9)))))


@pytest.mark.parametrize(
    ("program", "command", "expected"),
    [
        ("bench/tau.py", "$DIR/restaurant.sh", "passes"),
        ("bench/tau.py", "$DIR/taurus.sh", "passes"),
        ("bench/tau.py", "$DIR/run_tau.sh", "unchecked"),
        ("bench/tau*.py", "$DIR/taurus.sh", "unchecked"),
        ("bench/tau*.py", "$DIR/restaurant.sh", "passes"),
    ],
)
def test_a_computed_program_is_in_doubt_only_by_a_whole_word(lab, program, command, expected):
    rule = {"id": "it", "why": "So", "program": program, "flag": "--mode", "equals": "safe"}
    lab.write(".retro/protocol.yaml", json.dumps({"rules": [rule]}))
    assert outcome(hook(lab, command)) == expected


def test_what_is_too_deep_to_follow_is_unchecked(lab):
    assert outcome(hook(lab, "( " * 2000 + "bench/tau.py -s 40" + " )" * 2000)) == "unchecked"


@pytest.mark.parametrize(
    ("when", "fires", "does_not"),
    [
        (
            "*bench*",
            "cd bench && ./tau.py|python bench/tau.py|make quick|docker run my-bench"
            "|tool bench -s 1",
            "ls bench|git add bench|timeout 5 cat bench/tau.py|python other/tau.py out/bench.csv"
            "|make eval|make lint|bash -c 'for f in bench/*; do wc $f; done'|ruff check bench",
        ),
        ("*tool train *", "tool train x|env A=1 tool train x", "echo tool train x|tool test"),
        ("git push*", "git push|cd bench; git push", "git status|echo git push"),
        ("npm run tau*", "npm run tau", "npm run tau -- -s 200|npm test"),
        ("python *tau.py*", "python other/tau.py", "python other/tau.py -s 200|cat other/tau.py"),
    ],
)
def test_when_fires_on_what_runs_and_not_on_a_mention(lab, when, fires, does_not):
    rule = {"id": "it", "why": "So", "when": when, "flag": "--max-steps", "aliases": ["-s"]}
    lab.write(
        ".retro/protocol.yaml", json.dumps({"rules": [rule | {"equals": "200", "basis": "chosen"}]})
    )
    assert [line for line in fires.split("|") if outcome(hook(lab, line)) != "blocked"] == []
    assert [line for line in does_not.split("|") if outcome(hook(lab, line)) != "passes"] == []


def test_a_rule_that_names_no_command_meets_only_those_that_give_its_flag(lab):
    lab.write(".retro/protocol.yaml", "rules: [{id: it, why: So, flag: --mode, equals: safe}]")
    commands = ("node x.js", "tool --mode safe", "tool --mod fast")
    assert [outcome(hook(lab, command)) for command in commands] == ["passes", "passes", "blocked"]
    assert lab.retro("preflight", "--", "node", "x.js").status == 1


def runs(project):
    return project.retro("runs", "--json").json


def test_a_run_from_a_subfolder_is_refused_and_an_unknown_value_is_on_record(lab):
    command = [*RETRO, "run", "--", "./tau.py", "--max-steps", "40"]
    assert subprocess.run(command, cwd=lab.root / "bench", check=False).returncode == 1
    done = lab.process("run", "--", "sh", "-c", 'bench/tau.py -s "$(echo 40)"')
    assert (done.status, "unchecked" in done.err) == (0, True)
    refused, unchecked = runs(lab)
    assert (refused["state"], refused["folder"]) == ("refused", "bench")
    assert [found["rule"] for found in unchecked["unchecked"]] == ["step-budget"]
    assert "UNCHECKED" in lab.retro("runs").out


def test_an_unknown_word_is_not_copied_into_the_ledger(lab):
    hook(lab, "bench/tau.py -s $(fetch hunter2)")
    hook(lab, "bench/tau.py $(fetch hunter2)")
    assert len(runs(lab)) == 2
    assert b"hunter2" not in b"".join(lab.files().values())


@pytest.mark.parametrize(
    ("command", "status", "output"),
    [
        (["./plain", "a b"], 3, "a b\n"),
        (["WORD=hello", "printenv", "WORD"], 0, "hello\n"),
        (["type", "-t", "cd"], 0, "builtin\n"),
        (["exit", "4"], 4, ""),
    ],
)
def test_run_starts_whatever_a_shell_would(lab, command, status, output):
    lab.write("plain", 'echo "$1"; exit 3\n').chmod(0o755)
    done = lab.process("run", "--", *command)
    assert (done.status, done.out) == (status, output)


def test_run_passes_over_what_is_closed_to_it_on_the_path(lab, tmp_path, monkeypatch):
    (tmp_path / "closed").mkdir(mode=0)
    lab.write("bin/exit", "")  # no folder is closed to root, but a file that is no program is
    monkeypatch.setenv("PATH", f"{tmp_path}/closed:{lab.root}/bin:{os.environ['PATH']}")
    assert lab.process("run", "--", "exit", "4").status == 4
    assert lab.process("run", "--", "no-such-program").status == 127


class TestAnOverridesReach:
    INIT = f'eval "$({shlex.join(RETRO)} shell-init || echo exit 2)"'

    def test_it_does_not_cover_a_run_inside_the_run(self, lab):
        inner = shlex.join([*RETRO, "run", "--", "bench/tau.py", "-s", "10"])
        done = lab.process(
            *("run", "--", "sh", "-c", f"bench/tau.py -s 40 && {inner}"),
            env=os.environ | {"PROTOCOL_OVERRIDE": REASON},
        )
        outer, nested = runs(lab)
        assert (done.status, nested["state"]) == (1, "refused")
        assert ['"40"' in found["message"] for found in outer["violations"]] == [True]

    def test_a_script_that_checks_itself_keeps_the_override_and_fields_of_its_run(self, lab):
        rule = "{id: it, why: So, program: job.sh, flag: -m, equals: a, requireFields: [model]}"
        lab.write(".retro/protocol.yaml", f"rules: [{rule}]")
        lab.write("job.sh", f"#!/bin/bash\n{self.INIT}\n").chmod(0o755)
        assert lab.process("run", "--field", "model=small", "./job.sh", "-m", "a").status == 0
        options = ("--field", "model=small", "--override", REASON)
        assert lab.process("run", *options, "./job.sh", "-m", "b").status == 0
        assert [run["fields"] for run in runs(lab)] == [{"model": "small"}] * 4

    def test_a_script_does_not_hand_its_override_down(self, lab):
        lab.write(
            "bench/job.sh", f'{self.INIT}\necho "[${{PROTOCOL_OVERRIDE-}}]"\n./tau.py -s 40\n'
        )
        done = subprocess.run(
            ["bash", "job.sh"],
            cwd=lab.root / "bench",
            env=os.environ | {"PROTOCOL_OVERRIDE": REASON},
            capture_output=True,
            check=True,
        )
        assert (done.stdout, runs(lab)[0]["override"]["rules"]) == (b"[]\n", ["step-budget"])

    @pytest.mark.skipif(not shutil.which("dash"), reason="needs dash")
    def test_under_another_shell_there_is_one_clear_message(self, lab):
        done = subprocess.run(
            ["dash", "-c", f"{self.INIT}\necho ran"], cwd=lab.root, capture_output=True, check=False
        )
        assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)
        assert b"needs bash" in done.stderr
