"""An override stands beside the number that it changed, and a recorded week keeps it."""

import subprocess
from datetime import UTC, datetime

import pytest
from benchmark_lab import PROTOCOL, hook, set_up_lab, work

from retrogate.authority.adoption import propose_adoption
from retrogate.ledgers.writer import Writer
from retrogate.protocol.result_notes import result_notes

from support import MONDAY_AFTER, REASON, RETRO, small_week

OVERRIDE = ("--override", REASON)


@pytest.fixture
def lab(small):
    return set_up_lab(small)


def run(project, steps, out="results/a.json", options=()):
    project.process("run", *options, "--", "bench/tau.py", "-s", str(steps), "--out", out)
    return project.retro("runs", "--json").json[-1]


def notes(project):
    """A busy test machine may add a note of its own."""
    found = project.retro("protocol", "check", "--json").json["notes"]
    return [(note["path"], note["kind"]) for note in found if "cores busy" not in note["text"]]


def test_an_override_stands_beside_the_files_that_its_run_wrote_until_they_are_made_anew(lab):
    run(lab, 200, "results/clean.json")
    assert run(lab, 40, options=OVERRIDE)["results"] == ["results/a.json"]
    assert notes(lab) == [("results/a.json", "override")]
    assert f"it broke step-budget: {REASON}" in lab.retro("protocol", "check").out
    lab.write("results/a.json", '{"score": 2}')
    assert "has been changed since" in lab.retro("protocol", "check").out
    run(lab, 200)
    assert notes(lab) == []


def test_it_stays_while_later_runs_only_add_to_the_file(lab):
    run(lab, 40, "results/log.jsonl", OVERRIDE)
    run(lab, 200, "results/log.jsonl")
    assert notes(lab) == [("results/log.jsonl", "override")]


def test_a_file_that_only_a_measure_reads_is_a_result_too(lab):
    lab.write(".retro/measures.yaml", "score: {label: Score, from: data/*.json}\n")
    run(lab, 40, "data/a.json", OVERRIDE)
    assert result_notes(lab.workspace, ["data/a.json"])[0].kind == "override"


def test_contention_and_a_changed_rule_show_but_not_a_rule_about_something_else(lab):
    waiting = [*RETRO, "run", "--", "sh", "-c", "echo up; read line"]
    with subprocess.Popen(
        waiting, cwd=lab.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        run(lab, 200)
        other.kill()
    more = PROTOCOL + "  - {id: new, why: So, program: %s, requireFields: [model]}\n"
    lab.write(".retro/protocol.yaml", more % "curl")
    assert [kind for _, kind in notes(lab)] == ["contention"]
    for changed in (more % "tau.py", PROTOCOL.replace("200", "300")):
        lab.write(".retro/protocol.yaml", changed)
        assert [kind for _, kind in notes(lab)] == ["contention", "protocol"]


def test_compare_says_what_sets_a_run_apart(lab):
    clean, refused, overridden = run(lab, 200), run(lab, 40), run(lab, 40, options=OVERRIDE)
    lab.write(".retro/protocol.yaml", PROTOCOL.replace("200", "300"))
    later = run(lab, 300)
    for other, text in ((refused, "never ran"), (overridden, REASON), (later, "between these")):
        pair = ("runs", "compare", clean["id"], other["id"])
        assert any(text in caution for caution in lab.retro(*pair, "--json").json["cautions"])
        assert "can be compared" not in lab.retro(*pair).out


def test_compare_goes_by_the_flags_that_the_program_really_got(lab):
    rule = "{id: same, why: So, program: bench/tau.py, flag: --max-steps, sameAcrossRuns: true}"
    lab.write(".retro/protocol.yaml", f"rules: [{rule}]")
    for steps in (200, 40):
        lab.write("go.sh", f"bench/tau.py --max_steps {steps}\n")
        lab.process("run", "--", "sh", "go.sh")
    ids = (found["id"] for found in lab.retro("runs", "--json").json)
    assert "--max-steps differs: 200 and 40" in lab.retro("runs", "compare", *ids).out


def test_a_recorded_week_keeps_its_overrides_refusals_and_wins(lab, clock):
    for day in (30, 31):
        clock.now = datetime(2024, 7, day, tzinfo=UTC)
        hook(lab, "bench/tau.py -s 40")
    work(lab, f"PROTOCOL_OVERRIDE='{REASON}' make quick")
    lab.retro("leverage", "add", "digest", "--", "true")
    propose_adoption(lab.operator, "digest").carry_out("It caught a double refund")
    clock.now = MONDAY_AFTER
    hook(lab, "bench/tau.py -s 1")
    assert lab.record(small_week()).status == 0
    lab.ledger("runs").unlink()
    activity = Writer(lab.workspace, "cli").facts().weeks.winners()[-1].body.activity
    shown = lab.retro("show").out
    assert f"Overridden: {REASON}  make quick\n    on: 2024-07-31\n    rules: step-budget" in shown
    assert "wrote: results/a.json" in shown
    assert 'Refused, 2 times: --max-steps is "40", and must be 200  bench/tau.py -s 40' in shown
    assert "It caught a double refund  a win by digest" in shown
    assert [(note.path, note.kind) for note in activity.notes] == [("results/a.json", "override")]
