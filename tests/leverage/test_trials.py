import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from retrogate.authority.adoption import log_win, propose_adoption, resume_routines

from routines import at_a_terminal, build, crontab, item, limits
from support import REASON, small_week


def leverage(project, *arguments):
    return project.retro("leverage", *arguments)


def test_every_failing_condition_is_reported(shop, no_sandbox):
    limits(shop, protectedHours='["22:00 - 7:00"]', maxTrials=0)
    build(shop, outputs="report,send", schedule="daily 06:59", evaluator="itself")
    leverage(shop, "pause")
    result = leverage(shop, "trial", "digest")
    causes = (
        "include send",
        "no sandbox",
        "No permissions",
        "paused",
        "protected hours",
        "evaluator",
        "at most 0",
    )
    assert (result.status, [cause for cause in causes if cause not in result.err]) == (1, [])
    assert (item(shop)["status"], crontab()) == ("building", "")


def test_only_the_operator_starts_a_trial_unconfined_and_it_shows(shop, no_sandbox):
    build(shop, script="touch written")
    status, shown = at_a_terminal(shop, "leverage", "trial", "digest", "--unconfined")
    assert (status, "NO sandbox" in shown, "UNCONFINED" in leverage(shop, "list").out) == (
        0,
        True,
        True,
    )
    assert (leverage(shop, "run", "digest").status, (shop.root / "written").exists()) == (0, True)


@pytest.mark.usefixtures("back_end")
class TestInTheSandbox:
    def test_a_secret_in_a_routines_output_is_not_passed_on(self, shop):
        build(shop, script='echo "sent 3 with ghp_$(seq -s "" 10 27), DB_PASSWORD=hunter2"')
        leverage(shop, "trial", "digest")
        assert leverage(shop, "run", "digest").out == "sent 3 with ***, DB_PASSWORD=***\n"
        assert item(shop)["latestRun"]["output"] == "sent 3 with ***, DB_PASSWORD=***\n"

    def test_a_trial_reads_the_project_and_writes_only_its_output(self, shop, monkeypatch):
        monkeypatch.setenv("SHOP_WORD", "secret")
        (Path.home() / "private").write_text("secret")
        attempts = (
            "package.json",
            "new",
            ".retro/ledgers/leverage.jsonl",
            "$RETRO_OUTPUT/../latest.json",
            "/tmp/x",
            "/dev/x",
        )
        build(
            shop,
            script="".join(f'echo x >> "{path}" && echo WROTE\n' for path in attempts)
            + f'cat "{Path.home()}/private"; env; cp package.json "$RETRO_OUTPUT/copy"',
        )
        assert leverage(shop, "trial", "digest").status == 0
        assert " # trial-retro-digest-" in crontab()
        before = shop.files()
        result = leverage(shop, "run", "digest")
        assert (result.status, "WROTE" in result.out, "secret" in result.out) == (0, False, False)
        assert {
            path: data for path, data in shop.files().items() if "routines/digest/" not in str(path)
        } == before
        assert (shop.root / item(shop)["outputFolder"] / "copy").read_bytes() == before[
            shop.root / "package.json"
        ]

    def test_a_trial_reaches_no_listener(self, shop, monkeypatch):
        monkeypatch.chdir(shop.root)
        with (
            socket.create_server(("127.0.0.1", 0)) as network,
            socket.create_server("stream.sock", family=socket.AF_UNIX) as stream,
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagram,
        ):
            datagram.bind("datagram.sock")
            shop.write(
                "reach.py",
                "from socket import *\n"
                "for attempt in (\n"
                f"    lambda: create_connection({network.getsockname()}),\n"
                "    lambda: socket(AF_UNIX).connect('stream.sock'),\n"
                "    lambda: socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', 'datagram.sock'),\n"
                "):\n"
                "    try: attempt(); print('reached')\n"
                "    except ConnectionRefusedError: print('denied')\n",
            )
            build(shop)
            leverage(shop, "add", "digest", "--", sys.executable, "reach.py")
            leverage(shop, "trial", "digest")
            assert leverage(shop, "run", "digest").out == "denied\n" * 3
            for listener, receive in (
                (network, network.accept),
                (stream, stream.accept),
                (datagram, lambda: datagram.recv(1)),
            ):
                listener.setblocking(False)
                with pytest.raises(BlockingIOError):
                    receive()

    @pytest.mark.skipif(not shutil.which("node"), reason="needs node")
    def test_the_demos_trial_runs(self, demo):
        result = leverage(demo, "run", "unanswered-questions")
        assert (result.status, bool(result.out)) == (0, True)
        assert result.out.splitlines()[-1] in leverage(demo, "list").out

    def test_a_first_run_that_writes_in_the_project_is_told_where_it_can(self, shop):
        build(shop, script="mkdir reports")
        refusal = leverage(shop, "trial", "digest").err
        assert ("read-only" in refusal, "$RETRO_OUTPUT" in refusal) == (True, True)

    def test_the_time_limit(self, shop):
        limits(shop, trialSeconds=1)
        build(shop)
        leverage(shop, "trial", "digest")
        shop.write("routines/digest.sh", "sleep 600\n")
        result = leverage(shop, "run", "digest")
        assert (result.status, "did not finish" in result.err) == (2, True)

    def test_an_output_folder_that_is_a_link_is_refused(self, shop):
        build(shop)
        leverage(shop, "trial", "digest")
        output = shop.root / item(shop)["outputFolder"]
        output.rmdir()
        output.symlink_to(shop.root)
        assert (leverage(shop, "run", "digest").status, (shop.root / "report").exists()) == (
            1,
            False,
        )

    @pytest.mark.parametrize("status", ["trial", "live"])
    def test_pause_and_protected_hours_hold_at_each_start(self, shop, clock, status):
        limits(shop, protectedHours='["22:00-07:00"]')
        build(shop)
        leverage(shop, "trial", "digest")
        if status == "live":
            propose_adoption(shop.operator, "digest").carry_out("It saved an hour")
            assert (crontab().count("\n"), "trial-" in crontab()) == (1, False)
        for hour, minute, expected in [(21, 59, 0), (22, 0, 1), (0, 30, 1), (6, 59, 1), (7, 0, 0)]:
            clock.now = datetime(2024, 8, 6, hour, minute, tzinfo=UTC)
            assert leverage(shop, "run", "digest").status == expected
        leverage(shop, "pause")
        assert (leverage(shop, "run", "digest").status, item(shop)["runs"]) == (1, 2)
        resume_routines(shop.operator)
        assert leverage(shop, "run", "digest").status == 0

    @pytest.mark.parametrize("trigger", [("run", "digest"), ("sweep",)])
    def test_a_trial_without_value_evicts_itself_and_cannot_return_unchanged(
        self, shop, clock, trigger
    ):
        build(shop)
        leverage(shop, "trial", "digest")
        clock.now += timedelta(days=14, seconds=-1)
        leverage(shop, *trigger)
        assert (item(shop)["status"], item(shop)["daysLeft"], item(shop)["daysWaiting"]) == (
            "trial",
            1,
            13,
        )
        clock.now += timedelta(seconds=1)
        leverage(shop, *trigger)
        assert (item(shop)["status"], item(shop)["evicted"], crontab()) == ("retired", True, "")

        script = (shop.root / "routines/digest.sh").read_text()
        shop.write("routines/digest.sh", f"# A comment is no change\n{script}")
        build(shop, "renamed")
        leverage(shop, "add", "renamed", "--", "sh", "routines/digest.sh")
        assert [leverage(shop, "trial", name).status for name in ("digest", "renamed")] == [1, 1]
        shop.write("routines/digest.sh", f"{script}echo refunds too\n")
        assert leverage(shop, "trial", "digest").status == 0

    def test_paused_time_does_not_count_a_win_resets_and_retiring_does_not(self, shop, clock):
        def after(days):
            clock.now += timedelta(days=days)
            return item(shop)["daysLeft"]

        build(shop)
        leverage(shop, "trial", "digest")
        assert after(4) == 10
        leverage(shop, "pause")
        assert after(30) == 10
        resume_routines(shop.operator)
        leverage(shop, "set", "digest", "retired")
        leverage(shop, "trial", "digest")
        assert after(1) == 9
        log_win(shop.operator, "digest", "It caught a refund")
        assert after(1) == 13

    def test_value_is_the_evaluators_word(self, shop):
        shop.write("judge.sh", 'grep -q refund "$RETRO_OUTPUT/report"\n')
        limits(shop, evaluators="{judge: [sh, judge.sh], itself: [sh, routines/digest.sh, --ok]}")
        build(shop, script='echo VALUE; cp orders "$RETRO_OUTPUT/report"', evaluator="itself")
        assert "own word" in leverage(shop, "trial", "digest").err
        leverage(shop, "add", "digest", "--evaluator", "judge")
        shop.write("orders", "a refund")
        leverage(shop, "trial", "digest")
        for orders, judge, wins in [
            ("none", None, 0),
            ("a refund", None, 1),
            ("none", "true\n", 1),
        ]:
            shop.write("orders", orders)
            if judge:
                shop.write("judge.sh", judge)
            assert (leverage(shop, "run", "digest").status, len(item(shop)["wins"])) == (0, wins)

    def test_at_most_two_when_installs_race(self, shop):
        names = [f"routine-{number}" for number in range(6)]
        for name in names:
            build(shop, name, script=f"echo {name}")
        with ThreadPoolExecutor(6) as pool:
            statuses = list(
                pool.map(lambda name: shop.process("leverage", "trial", name).status, names)
            )
        assert (sorted(statuses), crontab().count("\n")) == ([0, 0, 1, 1, 1, 1], 2)

    @pytest.mark.parametrize(
        "loosening",
        [
            {"maxTrials": 3},
            {"trialGraceDays": 15},
            {"protectedHours": '["23:00-07:00"]'},
            {"evaluators": "{kind: ['true']}"},
        ],
    )
    def test_after_the_first_trial_loosening_needs_the_operator(self, shop, clock, loosening):
        limits(shop, protectedHours='["22:00-07:00"]')
        build(shop)
        build(shop, "second", script="echo second")
        leverage(shop, "trial", "digest")
        limits(shop, **loosening)
        assert "policy accept" in leverage(shop, "trial", "second").err
        assert "policy.loosened" in shop.check(small_week()).rules
        clock.now = clock.now.replace(hour=22)
        assert (leverage(shop, "run", "digest").status, item(shop)["daysLeft"]) == (1, 14)
        assert at_a_terminal(shop, "policy", "accept", "--reason", REASON)[0] == 0
        assert leverage(shop, "trial", "second").status == 0
