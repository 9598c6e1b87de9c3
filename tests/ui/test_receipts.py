import asyncio
from types import SimpleNamespace

import pytest

from retrogate.ledgers.gather_facts import gather_facts
from retrogate.models.week import Week
from retrogate.screens.review.commands import recording
from retrogate.screens.review.session import ReviewSession
from retrogate.screens.review.status_lines import status_line

from driving import CONFIRM, operator
from support import MIDWEEK, PASSPHRASE, PREVIOUS_WEEK, REASON, SMALL_POLICY, a_try, small_week


async def test_a_try_shows_its_diff_and_the_look_up_starts_with_this_weeks_work(repo):
    repo.commit(
        MIDWEEK,
        {
            "scripts/lint.js": "checkSpelling(posts);\ncheckTags(posts);\n",
            "test/zebra.js": "run();\n",
        },
    )
    repo.draft(
        small_week(tryNext=[a_try(kind="cli", reference="lint"), a_try("other", reference=None)])
    )
    async with operator(repo) as ui:
        await ui.press("end", "up")
        assert "✓ new (step)" in ui.screen
        assert "│ checkTags(posts)" in ui.screen
        await ui.press("down", "enter")
        assert "+ test/zebra.js" in await ui.sees()
        await ui.press("down", "enter")
        assert "✓ Can be recorded" in await ui.sees()


def test_until_git_has_answered_the_week_is_not_called_ready(repo):
    repo.draft(small_week())
    session = ReviewSession(repo.workspace, gather_facts(repo.workspace), Week.parse("2024-W31"))
    assert "Being checked" in "".join(text for text, _ in status_line(session, 80))


async def test_one_key_proves_the_tests(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.commit(MIDWEEK, {"test/a.sh": "test -f built\n", "built": "yes"})
    repo.draft(small_week(tryNext=[a_try(reference="test/a.sh")]))
    async with operator(repo) as ui:
        await ui.press("end", "P", "ctrl+y")
        await ui.proved()
        assert "✓ proved" in await ui.sees()
        assert "Bites: 1 of 1 test" in ui.screen


@pytest.mark.parametrize(
    ("policy", "states"), [("", ["bites"]), ("testsMayUse: {network: true}\n", [])]
)
async def test_opening_proves_what_is_due_but_only_sealed(repo, policy, states):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n" + policy)
    repo.commit(MIDWEEK, {"test/a.sh": "test -f built\n", "built": "yes"})
    repo.draft(small_week(tryNext=[a_try(reference="test/a.sh")]))
    async with operator(repo, proves=True) as ui:
        while ui.session.is_to_prove:
            await ui.sync()
        await ui.proved()
    assert [row["state"] for row in repo.rows("proofs")] == states


@pytest.mark.parametrize(("platform", "calls"), [("linux", 1), ("darwin", 0)])
def test_only_linux_proves_at_a_lower_priority(monkeypatch, platform, calls):
    lowered = []
    monkeypatch.setattr(recording, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(recording.os, "nice", lowered.append)
    recording._lower_priority()
    assert len(lowered) == calls


async def test_typing_does_not_wait_for_the_proofs(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.commit(MIDWEEK, {"test/a.sh": "sleep 600; test -f built\n"})
    repo.draft(small_week(tryNext=[a_try(reference="test/a.sh")]))
    async with operator(repo, proves=True) as ui, asyncio.timeout(120):  # a guard against hanging
        while not ui.session.proving:
            await ui.sync()
        await ui.press("enter", "語")
        assert "summary 61" in ui.screen
        assert "proving 0/1" in await ui.sees()
        await ui.press("escape", "v")
        assert "· 1 new test still to be run" in await ui.sees()


async def test_the_screen_of_mechanisms_runs_the_tests_in_force(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.commit(MIDWEEK, {"test/a.sh": "test -f built\n", "built": "yes"})
    assert repo.record(small_week(tryNext=[a_try(reference="test/a.sh")])).status == 0
    (repo.root / "built").unlink()
    async with operator(repo) as ui:
        await ui.press("M")
        assert "What broke" not in await ui.sees()
        await ui.press("r")
        await ui.proved()
        assert "✗ uncommitted: 1 failing" in ui.screen.split("Incidents")[1]


async def test_the_brief_of_a_draft_learns_of_a_failing_gate_from_the_audit(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.commit(MIDWEEK, {"test/a.sh": "test -f built\n"})
    repo.append_line(small_week(PREVIOUS_WEEK, tryNext=[a_try(reference="test/a.sh")]))
    async with operator(repo) as ui:
        assert "Nothing so far." in await ui.sees()
        await ui.press("M", "r")
        await ui.proved()
        await ui.press("escape")
        assert "A gate fails" in await ui.sees()


async def test_escape_cancels_the_audit_and_nothing_is_concluded(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.commit(MIDWEEK, {"test/a.sh": "sleep 600; test -f built\n"})
    repo.append_line(small_week(tryNext=[a_try(reference="test/a.sh")]))
    async with operator(repo) as ui, asyncio.timeout(120):  # a guard against hanging
        await ui.press("M", "r")
        while "0 of 1 done" not in ui.screen:
            await ui.press()
        await ui.press("escape")
        await ui.proved()
        assert "cancelled after 0 of 1" in ui.screen
        assert "Overview" in ui.screen
    assert repo.retro("audit", "--no-run").status == 0


async def test_history_does_not_blame_an_old_week_for_what_broke_since(small):
    small.record(small_week(PREVIOUS_WEEK))
    (small.root / "test/links.test.js").unlink()
    async with operator(small) as ui:
        assert "A mechanism is gone" in await ui.sees()
        await ui.press("H", "j")
        assert "Recorded on Mon 2024-08-05 10:00, by a command" in await ui.sees()
        assert "A mechanism is gone" not in ui.screen


async def test_a_prior_try_shows_what_became_of_it(small):
    small.record(small_week(PREVIOUS_WEEK))
    (small.root / "test/links.test.js").unlink()
    async with operator(small) as ui:
        assert "grade?  ✗ gone" in await ui.sees()
        await ui.press("M")
        assert "0 of 1 survive" in await ui.sees()


async def test_the_operator_accepts_a_loosening_in_a_dialog(small):
    small.record(small_week(PREVIOUS_WEEK))
    small.policy(SMALL_POLICY.replace("keep: 1", "keep: 0"))
    small.draft(small_week(keep=[]))
    async with operator(small, size=(80, 24)) as ui:
        await ui.press("ctrl+s", "enter")
        assert "keep floor fell from 1 to 0" in ui.screen
        await ui.type(f"{REASON}{CONFIRM}{PASSPHRASE}\n{PASSPHRASE}{CONFIRM}")
        assert "✓ Can be recorded" in await ui.sees()
    async with operator(small) as ui:
        assert "In your name" not in ui.screen


async def test_the_operator_lowers_one_weeks_floors_in_a_dialog(small):
    small.draft(small_week(keep=[]))
    async with operator(small, size=(80, 24)) as ui:
        await ui.press("L", "backspace", "0", "enter", *"Closed for the summer holiday", "ctrl+y")
        await ui.type(f"{PASSPHRASE}\n{PASSPHRASE}{CONFIRM}")
        screen = await ui.sees()
        assert all(
            text in screen
            for text in ("✓ Can be recorded", "Keep 0/0", "floors were lowered: Closed")
        )


async def test_recording_proves_first_and_a_failure_blocks_it(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.commit(MIDWEEK, {"test/a.sh": "test -f built\n"})
    repo.draft(small_week(tryNext=[a_try(reference="test/a.sh")]))
    async with operator(repo) as ui:
        await ui.press("ctrl+s")
        await ui.proved()
        assert "Not recorded: 1 error" in await ui.sees()
        repo.write("built", "yes")
        await ui.press("ctrl+s")
        await ui.proved()
        assert "1 of 1 new Try proved" in ui.screen
        await ui.press("ctrl+y")
        assert "✓ Recorded" in await ui.sees()
    assert [row["state"] for row in repo.rows("proofs")] == ["fails", "bites"]


async def test_escape_cancels_the_proofs_and_records_nothing(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.commit(MIDWEEK, {"test/a.sh": "sleep 600; test -f built\n"})
    repo.draft(small_week(tryNext=[a_try(reference="test/a.sh")]))
    async with operator(repo) as ui:
        await ui.press("ctrl+s", "ctrl+y")
        assert "0 of 1 done" in ui.screen
        await ui.press("escape")
        await ui.proved()
        assert "cancelled" in ui.screen
    assert (repo.rows(), repo.rows("proofs")) == ([], [])
