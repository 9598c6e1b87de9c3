"""A week that is recorded with no sandbox, and proved afterwards."""

import json
from contextlib import contextmanager
from datetime import timedelta

import pytest

from retrogate.host import sandbox

from driving import operator
from mcp_client import retro_at, serving
from routines import needs_sandbox
from support import MIDWEEK, REASON, SMALL_POLICY, WEEK, cites, small_week

pytestmark = needs_sandbox
CAUSE = "bwrap: No permissions to unshare"
NEXT_WEEK = "2024-W32"
TRIES = [cites("test/a.sh", name="tags"), cites("test/b.sh", name="cover")]
PROVED = "2 of 2 new Try proved"
FAILED = "Its test failed in a later proof: Refuse a post that fails the tags check"
READINGS = [
    ("show", WEEK),
    ("report", WEEK),
    ("report",),
    ("report", WEEK, "--format", "md"),
    ("report", "--format", "html"),
]


@contextmanager
def sandbox_taken_away():
    """For a part of a test, unlike the fixture. It gives the cause as the product words it."""
    with pytest.MonkeyPatch.context() as patch:
        refusal = sandbox.Seal(["/bin/sh", "-c", f"echo '{CAUSE}'; exit 1"])
        patch.setattr(sandbox, "BACK_ENDS", [sandbox.OVERLAY._replace(seal=lambda _: refusal)])
        yield sandbox.why_no_sandbox()


def retro_with_no_sandbox(moment):
    python, option, code = retro_at(moment)
    refusal = f"sandbox.Seal(['/bin/sh', '-c', 'echo {CAUSE}; exit 1'])"
    set_up = f"sandbox.BACK_ENDS = [sandbox.OVERLAY._replace(seal=lambda _: {refusal})]"
    return [python, option, f"from retrogate.host import sandbox\n{set_up}\n{code}"]


@pytest.fixture
def shop(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    tests = {"test/a.sh": "test -f tags\n", "test/b.sh": "grep -q wide cover\n"}
    repo.commit(MIDWEEK, tests | {"tags": "yes", "cover": "wide"})
    repo.draft(small_week(tryNext=TRIES))
    return repo


@pytest.fixture
def recorded(shop, clock):
    with sandbox_taken_away():
        assert shop.retro("record").status == 0
    clock.now += timedelta(hours=1)
    return shop


def prove(project, clock, week=WEEK):
    clock.now += timedelta(minutes=1)
    return [entry["state"] for entry in project.retro("prove", week, "--json").json]


def shown(project):
    return project.retro("show", WEEK).out


def unescaped(text):
    return text.replace("\\", "").replace("&#39;", "'")


def test_with_no_sandbox_each_command_says_not_run_and_the_cause_once(shop):
    with sandbox_taken_away() as cause:
        results = {name: shop.retro(name) for name in ("prove", "check", "record")}
    for result in results.values():
        assert result.status == 0
        assert (result.out + result.err).count(f"2 tests not run: {cause}") == 1
        assert (result.out + result.err).count(cause) == 1
    assert "not run test/a.sh\n" in results["prove"].out
    assert "0 proved, 2 not run" in results["check"].out
    assert "2/2 not run test/b.sh" in results["record"].err
    assert "0 of 2 new Try; 2 not run" in results["record"].out
    for command in READINGS:
        text = unescaped(shop.retro(*command).out)
        assert (text.count(cause), text.count("not run: the Try counts")) == (1, 2)
        assert "not proved:" not in text


async def test_the_agent_is_told_what_was_not_run(shop, clock):
    with sandbox_taken_away() as cause:
        async with serving(shop, retro_with_no_sandbox(clock.now)) as call:
            outcome = await call("record", week=WEEK)
            week = await call("show", week=WEEK)
    assert outcome["ok"]
    assert outcome["counters"]["bluesky"]["newTry"]["notRun"] == 2
    assert [reply.count(json.dumps(cause)[1:-1]) for reply in call.replies] == [1, 1]
    assert [proof["sandbox"] for proof in week["proofs"]] == ["not-run"] * 2


async def test_the_app_records_a_week_that_was_not_run(shop):
    with sandbox_taken_away() as cause:
        async with operator(shop, size=(400, 48), proves=True) as ui:
            await ui.press("P", "ctrl+y")
            await ui.proved()
            assert f"2 tests not run: {cause}"[:40] in ui.screen
            await ui.press("ctrl+s")
            await ui.proved()
            assert "0 of 2 new Try; 2 not run" in ui.screen
            await ui.press("ctrl+y")
            assert "✓ Recorded" in await ui.sees()


def test_a_report_of_many_weeks_says_the_cause_once(recorded, clock):
    clock.now += timedelta(days=7)
    recorded.commit("2024-08-09T09:00:00Z", {"test/c.sh": "test -s title\n", "title": "yes"})
    with sandbox_taken_away() as cause:
        assert recorded.record(next_week(cites("test/c.sh", name="title"))).status == 0
        assert recorded.retro("report").out.count(cause) == 1


def next_week(*tries):
    grades = [{"try": item["text"], "verdict": "partly", "note": REASON} for item in TRIES]
    return small_week(NEXT_WEEK, tryNext=list(tries), priorTryReview=grades)


async def test_a_later_proof_shows_wherever_the_week_does(recorded, clock):
    row = recorded.ledger().read_bytes()
    assert prove(recorded, clock) == ["bites", "bites"]
    back_end = recorded.rows("proofs")[-1]["sandbox"]
    for command in READINGS:
        text = unescaped(recorded.retro(*command).out)
        assert PROVED in text
        assert text.count(f"(sandbox: {back_end})") == 2
        assert text.count("after the week was recorded") == 2
        assert "not run:" not in text
        assert "not proved" not in text
    shares = {
        one["label"]: one["count"] for one in recorded.retro("stats", "--json").json["figures"]
    }
    assert (shares["proved"], shares["verified"]) == (2, 2)
    assert "not run" not in recorded.retro("audit", "--no-run").out
    async with serving(recorded, retro_at(clock.now)) as call:
        served = await call("show", week=WEEK)
    for found in (served, recorded.retro("report", "--json").json):
        proofs = [(one["state"], one["sandbox"], one["later"]) for one in found["proofs"]]
        assert (proofs, found["notRun"]) == ([("bites", back_end, True)] * 2, [])
    async with operator(recorded) as ui:
        assert PROVED in await ui.sees()
        await ui.press("H")
        assert PROVED in await ui.sees()
    assert recorded.ledger().read_bytes() == row
    assert served["row"] == recorded.retro("show", "--json").json == json.loads(row)
    assert recorded.retro("verify").status == 0


async def test_next_weeks_grade_shows_the_later_proof(recorded, clock):
    prove(recorded, clock)
    clock.now += timedelta(days=7)
    recorded.record(next_week(cites("test/a.sh", name="title", status="existing")))
    async with operator(recorded, NEXT_WEEK) as ui:
        place = next(
            row.place for row in ui.session.all_rows() if row.item and "prior" in row.section
        )
        ui.session.cursor.mode = "browse"
        ui.session.select(place)
        assert "✓ proved: the test passes" in await ui.sees()


@pytest.mark.parametrize("days", [0, 30])
async def test_the_app_proves_such_a_week_as_it_opens(recorded, clock, days):
    clock.now += timedelta(days=days)
    async with operator(recorded, proves=True) as ui:
        while ui.session.is_to_prove:
            await ui.sync()
        await ui.proved()
        assert PROVED in await ui.sees()
        await ui.press("P", "ctrl+y")
        await ui.proved()
        assert "Bites: 2 of 2 tests" in ui.screen
    assert len(recorded.rows()) == 1


async def test_the_app_proves_a_draft_that_was_not_run(shop):
    with sandbox_taken_away():
        shop.retro("prove")
    async with operator(shop, proves=True) as ui:
        while ui.session.is_to_prove:
            await ui.sync()
        await ui.proved()
    assert [row["state"] for row in shop.rows("proofs")] == ["unknown"] * 2 + ["bites"] * 2


def test_not_running_a_test_erases_nothing(shop, clock):
    prove(shop, clock)
    with sandbox_taken_away():
        prove(shop, clock)
        assert PROVED in shop.retro("record").out
        shop.write("notes", "Any change makes the next row differ.")
        prove(shop, clock)
    assert PROVED in shown(shop)


def test_a_rewrite_keeps_the_later_proof_and_stores_the_evidence_as_it_was(recorded, clock):
    clock.now += timedelta(days=30)
    prove(recorded, clock)
    with sandbox_taken_away():
        prove(recorded, clock)
        clock.now += timedelta(hours=1)
        recorded.draft(small_week(tryNext=TRIES, keep=["Posting before noon brings replies"]))
        assert PROVED in recorded.retro("record", WEEK, "--supersede", REASON).out
    old, new = (row["media"]["bluesky"]["tryNext"] for row in recorded.rows())
    assert old == new
    assert PROVED in shown(recorded)


def test_a_proof_from_before_the_record_does_not_speak_for_code_that_changed(shop, clock):
    prove(shop, clock)
    shop.write("cover", "narrow")
    clock.now += timedelta(hours=1)
    with sandbox_taken_away():
        assert shop.retro("record").status == 0
    assert "0 of 2 new Try; 2 not run" in shown(shop)


def test_a_test_that_was_edited_since_does_not_prove_the_week(recorded, clock):
    recorded.write("test/a.sh", "test -s cover\n")
    assert prove(recorded, clock) == ["bites", "bites"]
    assert "1 of 2 new Try proved" in shown(recorded)
    assert "edited since, so its later proof does not count" in shown(recorded)


def test_a_later_failure_is_a_worry_until_the_test_passes(recorded, clock):
    (recorded.root / "tags").rename(recorded.root / "labels")
    assert sorted(prove(recorded, clock)) == ["bites", "fails"]
    with sandbox_taken_away():
        prove(recorded, clock)
    for command in READINGS:
        assert FAILED in recorded.retro(*command).out.partition("What should worry me?")[2]
    (recorded.root / "labels").rename(recorded.root / "tags")
    prove(recorded, clock)
    assert FAILED not in shown(recorded)
    assert PROVED in shown(recorded)


async def test_the_next_weeks_brief_has_the_failure_once(recorded, clock):
    clock.now += timedelta(days=7)
    (recorded.root / "tags").unlink()
    prove(recorded, clock)
    async with operator(recorded, NEXT_WEEK) as ui:
        assert FAILED[:40] in await ui.sees()
    recorded.retro("audit")
    async with operator(recorded, NEXT_WEEK) as ui:
        assert "A gate fails" in await ui.sees()
        assert FAILED[:40] not in ui.screen


async def test_a_pass_that_was_unsealed_says_so_and_the_app_proves_it_sealed(shop, clock):
    shop.policy(SMALL_POLICY + "testCommand: [sh]\ntestsMayUse: {unsealed: true}\n")
    with sandbox_taken_away():
        assert shop.retro("record").status == 0
    assert shown(shop).count("(unsealed)") == 2
    clock.now += timedelta(hours=1)
    async with operator(shop, proves=True) as ui:
        while ui.session.is_to_prove:
            await ui.sync()
        await ui.proved()
    assert PROVED in shown(shop)
