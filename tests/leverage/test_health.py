"""A routine cannot fail unseen, and can always be stopped."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from retrogate.authority.adoption import propose_install, resume_routines
from retrogate.leverage.statuses import routines_in_trouble
from retrogate.models.errors import RetroError

from driving import operator
from routines import build, crontab, item, limits, needs_sandbox
from support import RETRO, WEEK

RULE = "rules: [{id: gentle, why: It bans fast callers, program: %s, flag: --rate, oneOf: [low]}]"


def leverage(project, *arguments):
    return project.retro("leverage", *arguments)


def live(project, **terms):
    build(project, **terms)
    propose_install(project.operator, "digest").carry_out("")


def health(project):
    return item(project)["health"]


def on_monday(project):
    troubles = routines_in_trouble(project.workspace, project.operator.facts())
    return [f"{trouble.name} is {trouble.health}: {trouble.detail}" for trouble in troubles]


def test_a_failing_routine_is_shown_with_its_history_until_it_succeeds(shop):
    build(shop)
    assert health(shop) is None
    live(shop, script="cat orders")
    assert (health(shop), on_monday(shop)) == ("never-run", [])
    for _ in range(12):
        leverage(shop, "run", "digest")
    (line,) = on_monday(shop)
    assert (line.startswith("digest is failing"), "No such file" in line) == (True, True)
    facts = shop.retro("draft", WEEK).out
    assert ("digest is failing" in facts, "No such file" in facts) == (True, False)
    shop.write("orders", "")
    leverage(shop, "run", "digest")
    assert (health(shop), item(shop)["runs"]) == ("ok", 13)
    assert [run["exitCode"] for run in item(shop)["history"]] == [1] * 9 + [0]


async def test_a_failing_routine_is_on_the_first_screen_and_leads_the_reader(shop):
    live(shop, script="cat orders")
    leverage(shop, "run", "digest")
    async with operator(shop) as ui:
        assert "digest is failing" in ui.screen
        await ui.press("v")
        assert "digest is failing" in ui.screen.split("What should worry me?")[1]


def test_a_missed_start_is_overdue_unless_it_was_paused_or_protected(shop, clock):
    def after(**time):
        clock.now += timedelta(**time)
        return health(shop)

    limits(shop, protectedHours='["12:00-15:00"]')
    live(shop, schedule="hourly")
    assert [after(minutes=70), after(minutes=10)] == ["never-run", "overdue"]
    leverage(shop, "run", "digest")
    assert [after(hours=3), after(hours=1)] == ["ok", "overdue"]
    leverage(shop, "pause")
    assert after(days=2) == "ok"
    resume_routines(shop.operator)
    assert [after(minutes=1), after(hours=1)] == ["ok", "overdue"]


def test_a_run_that_hangs_is_stuck_and_one_that_was_killed_has_failed(shop, clock):
    live(shop, script="echo up > started; cat gate", schedule="weekly mon 09:00")
    subprocess.run(["mkfifo", "started", "gate"], cwd=shop.root, check=True)
    with subprocess.Popen([*RETRO, "leverage", "run", "digest"], cwd=shop.root) as starter:
        (shop.root / "started").read_text()
        clock.now = datetime.now(UTC)
        assert health(shop) == "never-run"
        clock.now += timedelta(hours=7)
        assert health(shop) == "stuck"
        starter.terminate()
    assert (health(shop), "cut off" in on_monday(shop)[0]) == ("failing", True)


@pytest.mark.parametrize("scheduler", ["cron", "systemd", "launchd"])
def test_a_lost_unit_is_shown_and_can_be_put_back(shop, scheduler):
    limits(shop, scheduler=scheduler)
    live(shop)
    assert health(shop) == "never-run"
    (Path.home() / "crontab").write_text(f"# {crontab()}")
    for unit in list(Path.home().rglob("retro-digest-*")):
        unit.unlink()
    assert (health(shop), "--install" in on_monday(shop)[0]) == ("unscheduled", True)
    propose_install(shop.operator, "digest").carry_out("")
    assert health(shop) == "never-run"


def test_a_crontab_that_cannot_be_read_is_not_called_empty(shop):
    live(shop)
    (Path.home() / "unreadable").touch()
    assert on_monday(shop) == []


def test_a_routine_that_breaks_a_rule_is_refused_on_record(shop):
    live(shop, script="touch ran; sh fetch.sh --rate high")
    shop.write("fetch.sh", "true\n")
    shop.write(".retro/protocol.yaml", RULE % "fetch.sh")
    result = leverage(shop, "run", "digest")
    assert (result.status, "bans fast" in result.err, (shop.root / "ran").exists()) == (
        1,
        True,
        False,
    )
    assert "the protocol refused" in on_monday(shop)[0]
    shop.write("routines/digest.sh", "sh fetch.sh --rate low\n")
    assert leverage(shop, "run", "digest").status == 0
    runs = shop.retro("runs", "--json").json
    assert [(run["origin"], run["state"]) for run in runs] == [
        ("routine", "refused"),
        ("routine", "finished"),
    ]
    for program, status in (("fetch.sh", 2), ("other.sh", 0)):
        shop.write("routines/digest.sh", f"echo; {program} || true\n")
        shop.write(".retro/protocol.yaml", RULE % "fetch.sh" + "]")
        assert leverage(shop, "run", "digest").status == status


@pytest.mark.parametrize(
    ("demand", "said"),
    [
        ("program: touch, never: true", "must never be run"),
        ("edits: prices.json, never: true", "must never be edited"),
        ("program: touch, measure: queue, min: 1, basis: chosen", "queue is unknown"),
    ],
)
def test_a_routine_is_held_to_the_rules_of_a_shop(shop, demand, said):
    live(shop, script="touch ran; echo 1 > prices.json")
    shop.write(".retro/protocol.yaml", f"rules: [{{id: it, why: So, {demand}}}]")
    result = leverage(shop, "run", "digest")
    assert (result.status, said in result.err, (shop.root / "ran").exists()) == (1, True, False)


@pytest.mark.parametrize("policy", ["floors: [", "leverage: {maxTrials: many}", b"\xff"])
@pytest.mark.parametrize(
    "retire", [("set", "digest", "retired"), ("add", "digest", "--status=retired")]
)
def test_pausing_and_retiring_work_with_a_broken_policy(shop, policy, retire):
    live(shop)
    shop.policy(policy)
    assert leverage(shop, "pause", "--json").json == {"paused": True}
    assert (leverage(shop, *retire, "--json").json["status"], crontab()) == ("retired", "")


class TestLaunchd:
    @pytest.fixture
    def launchctl(self, shop, schedulers):
        limits(shop, scheduler="launchd")
        return lambda script: (schedulers / "launchctl").write_text(f"#!/bin/sh\n{script}\n")

    def test_it_waits_until_the_old_unit_has_gone(self, shop, launchctl):
        launchctl(
            '[ "$1" = bootstrap ] || exit 0\necho >> "$HOME/tries"\n'
            '[ $(wc -l < "$HOME/tries") -ge 3 ] || exit 5'
        )
        live(shop)
        assert (item(shop)["status"], (Path.home() / "tries").read_text()) == ("live", "\n\n\n")

    def test_with_nobody_logged_in_it_says_so(self, shop, launchctl):
        launchctl("echo 'Domain does not support specified action' >&2; exit 125")
        with pytest.raises(RetroError, match="logged in"):
            live(shop)


@needs_sandbox
class TestTrials:
    @pytest.mark.parametrize(
        ("command", "cause"),
        [(["no-such-program"], "no-such-program"), (["sh", "-c", "echo x > ledger"], "read-only")],
    )
    def test_one_whose_first_run_fails_takes_no_slot(self, shop, command, cause):
        build(shop)
        leverage(shop, "add", "digest", "--", *command)
        result = leverage(shop, "trial", "digest")
        assert (result.status, "first run" in result.err, cause in result.err) == (1, True, True)
        assert (item(shop)["status"], crontab()) == ("building", "")

    def test_one_that_breaks_a_rule_takes_no_slot(self, shop):
        build(shop, script="curl --rate high")
        shop.write(".retro/protocol.yaml", RULE % "curl")
        assert ("gentle" in leverage(shop, "trial", "digest").err, crontab()) == (True, "")

    @pytest.mark.parametrize("later", ["true", "echo done", 'echo none >> "$RETRO_OUTPUT/report"'])
    def test_old_output_wins_nothing(self, shop, later):
        shop.write("judge.sh", "grep -q refund .retro/local/routines/digest/output/report\n")
        limits(shop, evaluators="{judge: [sh, judge.sh]}")
        build(shop, script='echo refund > "$RETRO_OUTPUT/report"', evaluator="judge")
        leverage(shop, "trial", "digest")
        assert item(shop)["wins"] == []
        leverage(shop, "run", "digest")
        shop.write("routines/digest.sh", f"{later}\n")
        assert (leverage(shop, "run", "digest").status, len(item(shop)["wins"])) == (0, 1)

    def test_one_may_use_multiprocessing(self, shop):
        shop.write(
            "pool.py",
            "import multiprocessing\n"
            "with multiprocessing.get_context('fork').Pool(2) as pool:\n"
            "    print(pool.map(abs, [-1, -2]))\n",
        )
        build(shop)
        leverage(shop, "add", "digest", "--", sys.executable, "pool.py")
        assert leverage(shop, "trial", "digest").status == 0
        assert leverage(shop, "run", "digest").out == "[1, 2]\n"

    def test_an_hourly_one_skips_the_protected_hours(self, shop, clock):
        limits(shop, protectedHours='["11:00-12:00"]')
        build(shop, schedule="hourly")
        assert leverage(shop, "trial", "digest").status == 0
        statuses = []
        for _ in range(2):
            clock.now += timedelta(hours=1)
            statuses.append(leverage(shop, "run", "digest").status)
        assert (statuses, health(shop), item(shop)["runs"]) == ([1, 0], "ok", 1)


def test_an_overdue_routine_is_in_the_agents_status(shop, clock):
    live(shop)
    assert "digest" not in shop.retro("status").out
    clock.now += timedelta(days=14)
    assert "Routines in trouble:\n  digest is overdue: it was due on" in shop.retro("status").out
    assert shop.retro("status", "--json").json["routines"][0]["health"] == "overdue"
