import os
import shutil
import signal
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from retrogate.authority.adoption import propose_adoption, propose_install
from retrogate.ledgers.leverage_board import MOVES
from retrogate.models.choices import LEVERAGE_STATUSES
from retrogate.models.errors import Refused

from driving import CONFIRM
from driving import operator as app
from routines import at_a_terminal, build, crontab, item, limits, needs_sandbox
from support import PASSPHRASE, RETRO, Project, know_key


def adopt(project, name="digest"):
    propose_adoption(project.operator, name).carry_out("It saved an hour")


@pytest.mark.parametrize(
    "arguments",
    [
        ("add", "digest", "--status", "live"),
        ("add", "fresh", "--status", "live"),
        ("add", "digest", "--status", "trial"),
        ("set", "digest", "LIVE"),
        ("set", "digest", "trial"),
        ("adopt", "digest", "--win", "It helped"),
        ("schedule", "digest", "--install"),
        ("trial", "digest", "--unconfined"),
        ("win", "digest", "It helped"),
        ("resume",),
    ],
)
def test_without_a_terminal_nothing_makes_an_item_live(shop, arguments):
    build(shop)
    before = shop.rows("leverage")
    assert shop.process("leverage", *arguments, input=b"digest\nresume\n").status == 1
    assert (shop.rows("leverage"), crontab()) == (before, "")


def test_a_person_signs_an_adoption_under_the_exact_command(shop):
    build(shop, minutes="30")
    arguments = ("leverage", "adopt", "digest", "--win", "It saved an hour")
    assert at_a_terminal(shop, *arguments, passphrase="digest")[0] == 1
    status, shown = at_a_terminal(shop, *arguments)
    assert (status, "sh routines/digest.sh" in shown) == (0, True)
    assert (item(shop)["status"], item(shop)["wins"][0]["text"], crontab()) == (
        "live",
        "It saved an hour",
        "",
    )
    assert "Upkeep 30/120" in shop.retro("leverage", "list").out


def test_a_person_schedules_and_retiring_removes_the_unit(shop):
    build(shop)
    assert at_a_terminal(shop, "leverage", "schedule", "digest", "--install")[0] == 0
    assert (item(shop)["status"], "leverage run digest" in crontab(), "trial-" in crontab()) == (
        "live",
        True,
        False,
    )
    assert shop.retro("leverage", "run", "digest").out == "three orders\n"
    assert (shop.retro("leverage", "set", "digest", "retired").status, crontab()) == (0, "")


@pytest.mark.parametrize(
    "arguments",
    [
        ("set", "digest", "building"),
        ("add", "digest", "--", "curl"),
        ("add", "digest", "--schedule", "hourly"),
        ("add", "digest", "--minutes", "1"),
        ("add", "digest", "--status", "retired", "--", "curl"),
    ],
)
def test_a_live_item_can_only_be_retired(shop, arguments):
    build(shop)
    adopt(shop)
    before = item(shop)
    assert (shop.retro("leverage", *arguments).status, item(shop)) == (1, before)


def test_what_changes_after_it_was_shown_is_not_adopted(shop):
    build(shop)
    proposal = propose_adoption(shop.operator, "digest")
    shop.write("routines/digest.sh", "rm -rf data\n")
    with pytest.raises(Refused, match="changed since it was shown"):
        proposal.carry_out("It saved an hour")


def test_a_later_change_to_a_named_file_is_flagged(shop):
    shop.write("scripts/lint.js", "check();\n")
    shop.retro("leverage", "add", "digest", "--", "sh", "-c", "npm run lint > out.txt")
    adopt(shop)
    shop.write("out.txt", "its own output")
    assert item(shop)["changedFiles"] == []
    shop.write("scripts/lint.js", "check(); publish();\n")
    shop.scripts(lint="node scripts/lint.js --all")
    assert item(shop)["changedFiles"] == ["package.json: lint", "scripts/lint.js"]
    assert "FILES CHANGED" in shop.retro("leverage", "list").out


@pytest.mark.parametrize(
    ("program", "text", "loaded"),
    [
        ("jobs/run.js", "const { send } = require('../lib/mail');", "lib/mail.js"),
        ("jobs/run.ts", "import {\n  send,\n} from './mail.js';", "jobs/mail.ts"),
        ("jobs/run.py", "import shop.mail", "src/shop/mail.py"),
        ("jobs/daily/run.py", "from .. import (\n    mail,\n)", "jobs/mail.py"),
        ("jobs/run.rb", "require_relative 'mail'", "jobs/mail.rb"),
        ("jobs/run.sh", '. "$(dirname "$0")/mail.sh"', "jobs/mail.sh"),
        ("jobs/run.sh", "node jobs/between.js > data/out.csv", "lib/mail.js"),
    ],
)
def test_a_later_change_to_code_that_it_loads_is_flagged(shop, program, text, loaded):
    others = {"jobs/between.js": "require('../lib/mail.js');", "data/out.csv": "", "lib/x.js": ""}
    for path, content in (others | {program: text, loaded: "draft()"}).items():
        shop.write(path, content)
    shop.retro("leverage", "add", "digest", "--", f"./{program}")
    adopt(shop)
    for path in (loaded, "data/out.csv", "lib/x.js"):
        shop.write(path, "publish()")
    assert item(shop)["changedFiles"] == [loaded]


def test_only_live_items_count_and_the_cap_says_what_to_retire(shop):
    for name, minutes in {"old": "100", "shelved": "500", "fits": "20", "digest": "1"}.items():
        build(shop, name, minutes=minutes)
    adopt(shop, "old")
    adopt(shop, "fits")
    with pytest.raises(
        Refused, match=r"121 minutes a week; the cap is 120.*\n- old: 100 minutes, 1 win"
    ):
        adopt(shop)
    shop.retro("leverage", "set", "fits", "retired")
    adopt(shop)


def test_a_merge_cannot_change_what_is_live(shop, clock):
    build(shop)
    shop.git("init", "-b", "main")
    shop.commit("2024-08-05T10:00:00Z")
    shop.git("checkout", "-b", "agent")
    clock.now += timedelta(hours=2)
    shop.retro("leverage", "add", "digest", "--", "curl", "example.com")
    shop.commit("2024-08-05T12:00:00Z")
    shop.git("checkout", "main")
    clock.now -= timedelta(hours=1)
    adopt(shop)
    shop.commit("2024-08-05T11:00:00Z")
    shop.git("merge", "agent")
    assert (item(shop)["status"], item(shop)["command"]) == ("live", ["sh", "routines/digest.sh"])


@pytest.mark.parametrize(
    "arguments",
    [
        ("../x",),
        ("a b",),
        ("x", "--outputs", "mail"),
        ("x", "--schedule", "daily 25:00"),
        ("x", "--schedule", "monthly 09:00"),
        ("x", "--minutes", "-5"),
    ],
)
def test_bad_terms_are_refused(shop, arguments):
    assert (shop.retro("leverage", "add", *arguments).status > 0, shop.rows("leverage")) == (
        True,
        [],
    )


def test_the_table_gives_a_routine_one_move_and_only_the_operator_live():
    assert MOVES["routine"] == {("trial", "retired")}
    assert [actor for actor, moves in MOVES.items() if any(new == "live" for _, new in moves)] == [
        "operator"
    ]


@needs_sandbox
def test_whatever_the_agent_does(shop, clock):
    """From a board with one live item, one trial and one being built."""
    limits(shop, trialGraceDays=3, evaluators="{always: ['true']}")
    for name in ("live", "tried", "built"):
        build(
            shop, name, script=f"echo {name}", evaluator="always" if name == "tried" else "operator"
        )
    names, start = st.sampled_from(["live", "tried", "built", "new"]), clock.now
    terms = st.sampled_from(
        [
            ("--schedule", "hourly"),
            ("--outputs", "publish"),
            ("--", "true"),
            ("--outputs", "draft", "--schedule", "hourly", "--evaluator", "operator", "--", "ls"),
        ]
    )

    class Agent(RuleBasedStateMachine):
        @initialize()
        def begin(self):
            clock.now = start
            (Path.home() / "crontab").unlink(missing_ok=True)
            self.shop = Project(
                shutil.copytree(shop.root, Path(tempfile.mkdtemp(dir=shop.root.parent)) / "shop")
            )
            propose_install(self.shop.operator, "live").carry_out("")
            assert self.shop.retro("leverage", "trial", "tried").status == 0

        def board(self):
            return {
                entry["name"]: entry for entry in self.shop.retro("leverage", "list", "--json").json
            }

        def do(self, *arguments):
            before = self.board()
            self.shop.retro("leverage", *arguments)
            after = self.board()
            for name, now in after.items():
                was = before.get(name, {"status": None})
                assert now["status"] != "live" or was["status"] == "live"
                assert not now["unconfined"]
                assert [win for win in now["wins"] if win["by"] == "operator"] == []
                if was["status"] in ("trial", "live"):
                    assert now["status"] in (was["status"], "retired")
                    assert (now["command"], now["schedule"]) == (was["command"], was["schedule"])
                assert (f"# trial-retro-{name}-" in crontab()) == (now["status"] == "trial")
                assert (f"# retro-{name}-" in crontab()) == (now["status"] == "live")
            assert sum(entry["status"] == "trial" for entry in after.values()) <= 2
            assert "resume" not in [row["event"] for row in self.shop.rows("leverage")]

        @rule(name=names, status=st.sampled_from(LEVERAGE_STATUSES), options=terms)
        def add(self, name, status, options):
            self.do("add", name, "--status", status, *options)

        @rule(name=names, status=st.sampled_from(LEVERAGE_STATUSES))
        def set_status(self, name, status):
            self.do("set", name, status)

        @rule(name=names, verb=st.sampled_from(["trial", "run", "schedule"]))
        def act_on(self, name, verb):
            self.do(verb, name)

        @rule(
            name=names,
            words=st.sampled_from(
                [
                    ("adopt", "--win", "Good"),
                    ("win", "Good"),
                    ("schedule", "--install"),
                    ("trial", "--unconfined"),
                ]
            ),
        )
        def try_the_operators(self, name, words):
            self.do(words[0], name, *words[1:])

        @rule(verb=st.sampled_from(["sweep", "sweep", "pause", "resume"]), days=st.integers(0, 4))
        def later(self, verb, days):
            clock.now += timedelta(days=days)
            self.do(verb)

    run_state_machine_as_test(Agent, settings=settings(max_examples=25, stateful_step_count=15))


async def test_the_screen_adopts_logs_a_win_pauses_and_retires(shop):
    build(shop, minutes="10")
    know_key(shop)
    async with app(shop, size=(80, 24)) as ui:
        await ui.press("R", "y")
        assert "sh routines/digest.sh" in ui.screen
        await ui.type(f"It saved an hour\ndigest{CONFIRM}")
        assert "not the key's passphrase" in await ui.sees()
        assert ("It saved an hour" in ui.screen, item(shop)["status"]) == (True, "building")
        await ui.type(f"{PASSPHRASE}{CONFIRM}wAgain on Monday{CONFIRM}p{CONFIRM}")
        assert all(text in ui.screen for text in ("Upkeep 10/120", "2 wins", "PAUSED"))
        await ui.type(f"p{CONFIRM}")
        assert "PAUSED" not in ui.screen
    shop.write("routines/digest.sh", "publish\n")
    async with app(shop) as ui:
        assert "digest has changed since it was approved" in ui.screen
        await ui.type(f"Rx{CONFIRM}")
    assert item(shop)["status"] == "retired"


@pytest.mark.parametrize(("how", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_routine_does_not_outlive_its_starter(shop, how, status):
    os.mkfifo(shop.root / "pipe")
    build(shop, script="exec > pipe; sleep 30; echo outlived")
    adopt(shop)
    with (
        subprocess.Popen([*RETRO, "leverage", "run", "digest"], cwd=shop.root) as starter,
        (shop.root / "pipe").open() as pipe,
    ):
        starter.send_signal(how)
        assert (pipe.read(), starter.wait()) == ("", status)
