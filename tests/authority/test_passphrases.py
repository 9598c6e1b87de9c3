"""The operator's key at a real terminal and in the app, and with no ssh-keygen at all."""

import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from retrogate.authority.adoption import propose_adoption
from retrogate.authority.keys import request_to_enrol, request_to_sign, take_key
from retrogate.authority.waivers import accept_policy, lower_floors, propose_floors
from retrogate.demo.build import build_demo
from retrogate.host.ssh_keygen import make_key
from retrogate.ledgers.enrolled_key import SAMPLE_PASSPHRASE, keys_folder
from retrogate.ledgers.gather_facts import gather_facts
from retrogate.models.errors import Refused, RetroError
from retrogate.models.week import Week

from driving import CONFIRM, Terminal, operator
from routines import build, item
from support import PASSPHRASE, REASON, SMALL_POLICY, WEEK, Project, shared_key, small_week

ADOPT = ("leverage", "adopt", "digest", "--win", "It saved an hour")
LOWER = ("policy", "accept", "--week", WEEK, "--floor", "keep=0", "--reason", REASON)


@pytest.fixture
def shop(small):
    small.policy(SMALL_POLICY + "leverage:\n  scheduler: cron\n")
    build(small)
    return small


def new(passphrase):
    return [("New passphrase:", passphrase), ("again:", passphrase)]


def known(passphrase):
    return [("Passphrase:", passphrase)]


def answer(project, arguments, prompts=()):
    """The status, and all that was printed."""
    with Terminal(project.root, *map(str, arguments), size=(250, 40)) as terminal:
        for prompt, typed in prompts:
            terminal.wait_for(prompt)
            terminal.send(f"{typed}\r")
        return terminal.exit_status(), terminal.output.decode()


def test_the_first_decision_makes_a_key_and_the_passphrase_goes_nowhere(shop, programs, tmp_path):
    spy, secret = programs / "ssh-keygen", "合言葉　is not ASCII "
    spy.write_text(
        f'#!/bin/sh\n{{ echo "$@"; env; }} >> {tmp_path}/calls\n'
        f'exec {shutil.which("ssh-keygen")} "$@"\n'
    )
    spy.chmod(0o755)
    status, printed = answer(shop, ADOPT, new(secret))
    assert (status, item(shop)["status"], secret in printed) == (0, "live", False)
    (key,) = keys_folder().glob("operator-????????")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    before = shop.rows("decisions")
    status, printed = answer(shop, LOWER, known("keep=0"))
    assert (status, "not the key's passphrase" in printed) == (1, True)
    assert shop.rows("decisions") == before
    assert answer(shop, LOWER, known(secret))[0] == 0
    assert shop.record(small_week(keep=[])).status == 0
    assert "-Y sign" in (tmp_path / "calls").read_text()
    files = [path for top in (tmp_path, Path.home()) for path in top.rglob("*") if path.is_file()]
    assert [path for path in files if secret.strip().encode() in path.read_bytes()] == []


@pytest.mark.parametrize("typed", [("", ""), ("short", "short"), (PASSPHRASE, "something else")])
def test_no_key_is_made_with_a_weak_or_mistyped_passphrase(shop, typed):
    prompts = [("New passphrase:", typed[0]), ("again:", typed[1])]
    assert answer(shop, ADOPT, prompts)[0] == 1
    assert (keys_folder().exists(), item(shop)["status"]) == (False, "building")


def test_a_key_is_named_replaced_lost_and_found_on_another_machine(shop, tmp_path, monkeypatch):
    assert answer(shop, ["operator", "key", shared_key().file], known(PASSPHRASE))[0] == 0
    assert answer(shop, ADOPT, known(PASSPHRASE))[0] == 0
    assert answer(shop, ["operator", "key"], known("a wrong guess"))[0] == 1
    assert answer(shop, ["operator", "key"], known(PASSPHRASE) + new("the second one"))[0] == 0
    assert shop.retro("verify", "--key", f"{shared_key().file}.pub").status == 1
    third = make_key(tmp_path / "third", PASSPHRASE, rounds=1)
    lost = ["operator", "key", third.file, "--lost", "I forgot it"]
    status, printed = answer(shop, lost, known(PASSPHRASE))
    assert (status, "made digest live" in printed, item(shop)["status"]) == (0, True, "live")
    log = shop.retro("operator", "log").out
    assert ("by the old key's signature" in log, "LOST key" in log) == (True, True)
    monkeypatch.setenv("HOME", str(tmp_path / "another-home"))
    status, printed = answer(shop, LOWER)
    assert (status, "not on this machine" in printed) == (1, True)
    assert answer(shop, ["operator", "key", f"{third.file}.pub"])[0] == 0
    assert answer(shop, LOWER, known(PASSPHRASE))[0] == 0
    assert shop.retro("verify", "--key", f"{third.file}.pub").status == 0


def test_a_key_that_others_may_read_is_named_as_that(tmp_path):
    key = make_key(tmp_path / "key", PASSPHRASE, rounds=1)
    key.file.chmod(0o644)
    with pytest.raises(RetroError, match=f"chmod 600 {key.file}"):
        key.sign(b"")


def test_verify_names_a_key_that_replaced_a_lost_one_unless_it_is_pinned(shop, tmp_path):
    propose_adoption(shop.operator, "digest").carry_out("It saved an hour")
    other, reason = make_key(tmp_path / "other", PASSPHRASE, rounds=1), "The laptop was stolen"
    take_key(
        shop.operator, request_to_enrol(shop.workspace, other.file, reason), other, None, reason
    )
    result = shop.retro("verify")
    assert result.status == 0
    assert f"{other.public.fingerprint} replaced a key that was said to be lost" in result.err
    assert reason in result.err
    assert reason not in shop.retro("verify", "--key", other.file).err


def test_without_ssh_keygen_a_finding_says_why_a_decision_does_not_count(
    small, programs, monkeypatch
):
    small.record(small_week("2024-W30"))
    small.policy(SMALL_POLICY.replace("problem: 1", "problem: 0"))
    accept_policy(small.operator, small.operator.facts().loosenings, REASON)
    change = propose_floors(small.operator.facts(), Week.parse(WEEK), {"keep": 0})
    lower_floors(small.operator, change, REASON)
    shutil.rmtree(small.workspace.local)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(os, "defpath", str(programs))
    monkeypatch.setattr("retrogate.ledgers.gather_facts._verified", {})
    findings = {entry["rule"]: entry for entry in small.check(small_week(keep=[])).findings}
    assert "cannot be checked without ssh-keygen" in findings["policy.loosened"]["message"]
    assert "Install OpenSSH" in findings["policy.loosened"]["fix"]
    assert "cannot be checked without ssh-keygen" in findings["floor.keep"]["fix"]


def test_a_key_that_any_program_could_use_or_commit_is_refused(shop, tmp_path):
    bare = make_key(tmp_path / "bare", "")
    inside = make_key(shop.root / "key", PASSPHRASE, rounds=1)
    for key, cause in ((bare, "has no passphrase"), (inside, "inside the project")):
        with pytest.raises(Refused, match=cause):
            request_to_enrol(shop.workspace, key.file, None)
    with pytest.raises(RetroError, match="no SSH public key"):
        request_to_enrol(shop.workspace, shop.root / "package.json", None)


def test_a_key_that_lies_unlocked_in_an_agent_is_refused(shop, tmp_path, monkeypatch):
    key = make_key(tmp_path / "held", PASSPHRASE, rounds=1)
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("SSH_AUTH_SOCK", f"{folder}/agent")
        command = ["ssh-agent", "-D", "-a", f"{folder}/agent"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as agent:
            try:
                with Terminal(tmp_path, str(key.file), command=["ssh-add"]) as terminal:
                    terminal.wait_for("passphrase")
                    terminal.send(f"{PASSPHRASE}\r")
                    assert terminal.exit_status() == 0
                with pytest.raises(Refused, match="ssh-agent"):
                    request_to_enrol(shop.workspace, key.file, None)
            finally:
                agent.terminate()


def test_without_ssh_keygen_decisions_say_what_to_install_and_the_rest_works(
    shop, programs, tmp_path, monkeypatch
):
    propose_adoption(shop.operator, "digest").carry_out("It saved an hour")
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(os, "defpath", str(programs))
    monkeypatch.setattr("retrogate.ledgers.gather_facts._verified", {})
    with pytest.raises(RetroError, match="openssh-client"):
        request_to_sign(shop.operator)
    assert shop.record(small_week()).status == 0
    verified = shop.retro("verify", "--json").json
    assert (verified["ok"], "openssh-client" in verified["unchecked"][-1]) == (True, True)
    assert shop.retro("verify", "--key", f"{shared_key().file}.pub").status == 1
    assert "openssh-client" in shop.retro("leverage", "run", "digest").err
    build_demo(tmp_path / "demo", may_run_tests=False)
    assert Project(tmp_path / "demo").retro("verify").status == 0


async def test_the_demo_shows_its_passphrase_and_the_app_asks_once(demo):
    async with operator(demo, size=(80, 24)) as ui:
        await ui.type("Ry")
        assert f"passphrase is: {SAMPLE_PASSPHRASE}" in await ui.sees()
        await ui.type(f"It found a question\n{SAMPLE_PASSPHRASE}{CONFIRM}")
        assert item(demo, "unanswered-questions")["status"] == "live"
        first = ui.session
        await ui.press("escape", "escape", "H", "j", "enter")
        await ui.sync()
        assert ui.session is not first
        await ui.press("R", "down", "w")
        assert "Passphrase" not in await ui.sees()
        await ui.type(f"And another{CONFIRM}")
    assert demo.retro("operator", "log").out.count("logged a win") == 1
    assert (demo.retro("verify").status, keys_folder().exists()) == (0, False)


async def test_the_banner_names_a_forged_decision_and_a_key_said_to_be_lost(small, tmp_path):
    small.draft(small_week())
    lower_floors(
        small.operator,
        propose_floors(gather_facts(small.workspace), Week.parse(WEEK), {"keep": 0}),
        REASON,
    )
    ledger = small.ledger("decisions")
    ledger.write_text(ledger.read_text().replace(REASON, "Forged by a script, with no key at all"))
    other = make_key(tmp_path / "other-key", PASSPHRASE, rounds=1)
    request = request_to_enrol(small.workspace, other.file, "The laptop was stolen")
    take_key(small.operator, request, other, None, "The laptop was stolen")
    async with operator(small) as ui:
        assert "Invalid, so ignored: " in ui.screen
        await ui.press("H")
        assert 'in place of a lost one: "The' in ui.screen
        assert f"Key: {other.public.fingerprint}" in ui.screen
