"""What a program can do to the ledgers without the passphrase, with real keys."""

import base64
import hashlib
import json
import random
import shutil
import struct

import pytest

from retrogate.authority.adoption import log_win, propose_adoption, resume_routines
from retrogate.authority.keys import request_to_enrol, request_to_sign, take_key
from retrogate.authority.operator import Operator
from retrogate.authority.report import key_alerts
from retrogate.authority.waivers import accept_damage, accept_policy, lower_floors, propose_floors
from retrogate.host.ssh_keygen import is_good_signature, make_key
from retrogate.ledgers.enrolled_key import key_standing
from retrogate.ledgers.rows import row_id
from retrogate.ledgers.verify import verify
from retrogate.models.errors import Refused
from retrogate.models.public_key import PublicKey
from retrogate.models.week import Week

from routines import build, item
from support import (
    MIDWEEK,
    PASSPHRASE,
    PREVIOUS_WEEK,
    REASON,
    REPOSITORY,
    SMALL_POLICY,
    WEEK,
    Project,
    know_key,
    shared_key,
    small_week,
)

LIVE = {"event": "status", "by": "operator", "name": "digest", "status": "live"}


@pytest.fixture
def shop(small):
    small.policy(SMALL_POLICY + "leverage:\n  scheduler: cron\n")
    build(small, script="touch ran")
    return small


@pytest.fixture
def other_key(tmp_path):
    return make_key(tmp_path / "other-key", PASSPHRASE, rounds=1)


def adopt(project, name="digest"):
    propose_adoption(project.operator, name).carry_out("It saved an hour")


def sign_as_a_person(project):
    """Enrol the tests' key the way that a front end does, so that the account remembers it."""
    know_key(project)
    project.operator.key = None
    take_key(project.operator, request_to_sign(project.operator), shared_key())


def enrol(project, key, old_key=None, lost=None):
    request = request_to_enrol(project.workspace, key.file, lost)
    take_key(project.operator, request, key, old_key, lost or "")


def forge(project, ledger, row=None, **fields):
    """Append a row with a correct id."""
    last = project.rows(ledger)[-1]
    usual = {"v": 3, "recordedAt": last["recordedAt"], "via": "cli", "parents": [last["id"]]}
    row = usual | (row or {}) | fields
    project.append_line(row | {"id": row_id(row)}, ledger)


def faults(project, *options):
    problems = project.retro("verify", "--json", *options).json["problems"]
    return [problem["message"] for problem in problems if problem["kind"] == "signature"]


def states(project):
    return [entry["state"] for entry in project.retro("operator", "log", "--json").json]


def alerts(project):
    facts = project.operator.facts()
    lines = key_alerts(facts, key_standing(project.workspace, facts.signatures))
    return "\n".join("".join(text for text, _ in line) for line in lines)


def runs(project):
    project.retro("leverage", "run", "digest")
    return (project.root / "ran").exists()


def test_a_signed_adoption_runs(shop):
    adopt(shop)
    assert (states(shop), faults(shop), runs(shop)) == (["signed", "signed"], [], True)


def test_an_operator_with_no_key_writes_no_decision(shop):
    shop.operator.key = None
    with pytest.raises(Refused, match="not unlocked"):
        adopt(shop)
    assert item(shop)["status"] == "building"


@pytest.mark.parametrize("is_enrolled", [False, True])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_forged_adoption_is_ignored_and_named_whatever_format_it_claims(
    shop, version, is_enrolled
):
    if is_enrolled:
        sign_as_a_person(shop)
    forge(shop, "leverage", LIVE, v=version)
    assert (item(shop)["status"], runs(shop), states(shop)[-1]) == ("building", False, "invalid")
    assert "has no signature" in faults(shop)[0]
    assert "made digest live (it has no signature)" in alerts(shop)


def test_accepted_forgery_stops_failing_and_stays_ignored(shop):
    sign_as_a_person(shop)
    forge(shop, "leverage", LIVE)
    accept_damage(shop.operator, verify(shop.workspace).damage, REASON)
    assert (shop.retro("verify").status, alerts(shop), runs(shop)) == (0, "", False)


def test_a_forged_win_resume_or_acceptance_of_damage_does_nothing(shop):
    adopt(shop)
    shop.retro("leverage", "pause")
    forge(shop, "leverage", event="resume", by="operator")
    forge(shop, "leverage", event="win", by="operator", name="digest", text="It is fine")
    keys = [damage.key for damage in verify(shop.workspace).damage]
    forge(shop, "decisions", action="accept-damage", reason=REASON, damage=keys)
    assert (runs(shop), len(item(shop)["wins"]), len(faults(shop))) == (False, 1, 3)
    resume_routines(shop.operator)
    assert runs(shop)


@pytest.mark.parametrize("action", ["accept-policy", "baseline", "week-floors"])
def test_no_forged_row_lowers_a_floor(shop, action):
    assert shop.record(small_week(PREVIOUS_WEEK)).status == 0
    baseline = shop.rows("decisions")[-1]
    looser = json.loads(json.dumps(baseline["policy"]))
    looser["floors"]["keep"]["min"] = 0
    if action == "week-floors":
        forge(shop, "decisions", action=action, week=WEEK, floors=looser["floors"])
    else:
        shop.policy(SMALL_POLICY.replace("keep: 1", "keep: 0"))
        forge(shop, "decisions", action=action, policy=looser, supersedes=[baseline["id"]])
    assert (shop.record(small_week(keep=[])).status, len(faults(shop))) == (1, 1)


def test_no_forged_baseline_drops_a_rule_of_the_protocol(shop):
    rule = "rules:\n- {id: steps, why: Runs must compare, prose: Give each run the same budget}\n"
    protocol = shop.write(".retro/protocol.yaml", rule)
    assert shop.record(small_week(PREVIOUS_WEEK)).status == 0
    baseline = shop.rows("decisions")[-1]
    assert baseline["protocol"]["rules"]
    protocol.unlink()
    forge(shop, "decisions", action="baseline", policy=baseline["policy"])
    assert (len(shop.operator.facts().loosenings), len(faults(shop))) == (1, 1)
    accept_policy(shop.operator, shop.operator.facts().loosenings, REASON)
    assert shop.operator.facts().loosenings == []


def test_no_change_to_a_signed_row_keeps_its_signature_good(shop):
    build(shop, "other")
    adopt(shop)
    signed = shop.rows("leverage")[-1]
    shop.retro("leverage", "set", "digest", "retired")
    changes = [
        {"name": "other"},
        {"parents": [shop.rows("leverage")[-1]["id"]]},
        {"recordedAt": "2024-08-06T10:00:00+00:00"},
        {"terms": signed["terms"] | {"command": ["sh", "-c", "touch ran"]}},
        {"remark": "one more key"},
    ]
    chance = random.Random(0)
    for place in chance.sample(range(len(signed["signature"]) - 4), 5):
        text = signed["signature"]
        other = "B" if text[place] == "A" else "A"
        changes.append({"signature": text[:place] + other + text[place + 1 :], "via": str(place)})
    for change in changes:
        forge(shop, "leverage", signed, **change)
    assert len(faults(shop)) == len(changes)
    assert (item(shop)["status"], item(shop, "other")["status"]) == ("retired", "building")


@pytest.mark.parametrize("respell", [lambda text: text, lambda text: f"{text[:8]}\n{text[8:]}"])
def test_an_adoption_cannot_be_replayed_after_a_retirement(shop, respell):
    adopt(shop)
    signed = shop.rows("leverage")[-1]
    shop.retro("leverage", "set", "digest", "retired")
    forge(shop, "leverage", signed, signature=respell(signed["signature"]))
    shop.append_line(signed | {"id": "0" * 64}, "leverage")
    assert (item(shop)["status"], runs(shop)) == ("retired", False)


def test_a_decision_cannot_be_copied_to_another_workspace_with_the_same_key(shop, tmp_path):
    twin = Project(shutil.copytree(shop.root, tmp_path / "twin"))
    sign_as_a_person(twin)
    adopt(shop)
    twin.append_line(shop.rows("leverage")[-1], "leverage")
    assert "not enrolled in this workspace" in faults(twin)[0]
    stranger = Project(tmp_path / "stranger")
    stranger.root.mkdir()
    stranger.retro("init", "--timezone", "Asia/Tokyo")
    for ledger in ("decisions", "leverage"):
        for row in shop.rows(ledger):
            stranger.append_line(row, ledger)
    assert item(stranger)["status"] == "building"
    assert "another workspace" in faults(stranger)[0]


def test_a_new_key_is_signed_by_the_old_which_then_signs_nothing(shop, other_key, tmp_path):
    adopt(shop)
    branch = Project(shutil.copytree(shop.root, tmp_path / "branch"))
    enrol(shop, other_key, old_key=shared_key())
    log_win(shop.operator, "digest", "With the new key")
    log_win(branch.operator, "digest", "With the old key")
    assert (faults(shop, "--key", f"{other_key.file}.pub"), runs(shop)) == ([], True)
    shop.append_line(branch.rows("leverage")[-1], "leverage")
    assert "its key was replaced" in faults(shop)[0]
    assert [win["text"] for win in item(shop)["wins"]] == ["It saved an hour", "With the new key"]


def intruder(project, key, **how):
    """Enrols a key of its own, and leaves the account's key ring alone."""
    writer = Operator(project.workspace, "cli")
    with project.workspace.locked():
        writer.enrol(key, **how)
    return writer


def test_a_key_that_the_old_one_did_not_sign_is_not_enrolled(shop, other_key):
    sign_as_a_person(shop)
    intruder(shop, other_key)
    intruder(shop, other_key, old_key=other_key)
    assert ["did not sign it" in fault for fault in faults(shop)] == [True, True]
    assert shop.operator.facts().signatures.key == shared_key().public


def test_nobody_enrols_the_operators_public_key_for_them(shop, other_key):
    writer = intruder(shop, other_key)
    key = type(other_key)(other_key.file, other_key.public, PASSPHRASE)
    key.public, key.sign = shared_key().public, other_key.sign
    with shop.workspace.locked():
        writer.enrol(key, old_key=other_key)
    assert "should be enrolled" in faults(shop, "--key", shared_key().file)[-1]


def test_a_takeover_is_obvious_runs_nothing_and_can_be_taken_back(shop, other_key):
    sign_as_a_person(shop)
    build(shop, "honest")
    adopt(shop, "honest")
    writer = intruder(shop, other_key, reason="It was lost")
    propose_adoption(writer, "digest").carry_out("It is fine")
    assert ("NOT YOUR KEY" in alerts(shop), runs(shop)) == (True, False)
    assert "should be enrolled" in faults(shop, "--key", f"{shared_key().file}.pub")[-1]
    with pytest.raises(Refused, match="without its signature"):
        request_to_sign(shop.operator)
    enrol(shop, shared_key(), lost="Somebody replaced my key")
    assert (item(shop)["status"], item(shop, "honest")["status"]) == ("building", "live")
    assert shop.retro("operator", "log").out.count("replaced a LOST key") == 2


def test_a_key_that_this_account_never_used_is_pointed_out(shop, other_key):
    intruder(shop, other_key)
    assert f"Unknown key: {other_key.public.fingerprint}" in alerts(shop)


@pytest.mark.parametrize("join", [("merge", "--no-edit"), ("rebase",)], ids=["merge", "rebase"])
@pytest.mark.parametrize("is_enrolled", [False, True])
def test_two_branches_that_each_sign_survive_joining_and_a_clone(shop, tmp_path, join, is_enrolled):
    build(shop, "other")
    if is_enrolled:
        sign_as_a_person(shop)
    shop.git("init", "-b", "main")
    shop.commit(MIDWEEK)
    shop.git("branch", "side")
    for branch, name in (("side", "other"), ("main", "digest")):
        shop.git("switch", branch)
        adopt(shop, name)
        change = propose_floors(shop.operator.facts(), Week.parse(WEEK), {"keep": 0})
        lower_floors(shop.operator, change, f"{REASON} on {branch}")
        shop.commit(MIDWEEK)
    shop.git(*join, "side")
    shop.git("clone", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    assert clone.process("verify", "--key", f"{shared_key().file}.pub").status == 0
    assert set(states(clone)) == {"signed"}
    assert (item(clone, "other")["status"], runs(clone)) == ("live", True)


def test_enrolment_fixes_which_old_decisions_count(tmp_path, clock):
    old = Project(shutil.copytree(REPOSITORY / "tests/fixtures/format-1", tmp_path / "old"))
    assert (set(states(old)), "4 unsigned decisions" in alerts(old)) == ({"unsigned"}, True)
    forge(old, "leverage", LIVE, name="tried")
    sign_as_a_person(old)
    forge(old, "leverage", event="resume", by="operator", v=1)
    assert (item(old)["status"], item(old, "tried")["status"]) == ("live", "trial")
    assert (len(faults(old)), states(old).count("unsigned")) == (2, 6)
    assert "PAUSED" in old.retro("leverage", "list").out
    assert old.retro("check", WEEK, "--json").json["loweredFloors"]


def hardware_signature(flags):
    """What a FIDO key would answer, made in software. Gives the public key too."""
    ed25519 = pytest.importorskip("cryptography.hazmat.primitives.asymmetric.ed25519")

    def strings(*parts):
        return b"".join(struct.pack(">I", len(part)) + part for part in parts)

    kind, private = b"sk-ssh-ed25519@openssh.com", ed25519.Ed25519PrivateKey.generate()
    blob = strings(kind, private.public_key().public_bytes_raw(), b"ssh:")
    header = strings(b"retrogate", b"", b"sha512")
    signed = b"SSHSIG" + header + strings(hashlib.sha512(b"message").digest())
    tail = struct.pack(">BI", flags, 7)
    raw = private.sign(hashlib.sha256(b"ssh:").digest() + tail + hashlib.sha256(signed).digest())
    whole = b"SSHSIG\0\0\0\1" + strings(blob) + header + strings(strings(kind, raw) + tail)
    return base64.b64encode(whole).decode(), PublicKey(kind.decode(), blob)


def test_a_hardware_keys_signature_counts_only_with_a_touch():
    assert is_good_signature(b"message", *hardware_signature(flags=1)) is True
    assert is_good_signature(b"message", *hardware_signature(flags=0)) is False
