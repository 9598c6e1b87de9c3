"""An approval or a note is open until the agent says what it did, or the operator withdraws it."""

import re
from datetime import timedelta

import pytest

from retrogate.authority.reviewing import add_note, answer_decision, withdraw_instruction
from retrogate.ledgers.rows import row_id
from retrogate.models.draft import Draft
from retrogate.models.errors import RetroError
from retrogate.models.paths import WHOLE_WEEK
from retrogate.models.week import Week
from retrogate.week.answers import owner_decisions

from driving import Terminal
from mcp_client import serving
from support import MIDWEEK, WEEK, a_try, small_week

PRICE = "Raise the price to 39"
DID = "Set the guide to 39 in prices.json"
STANDING = "Never post on a Sunday"
WORRY = f"! Approved, and not done: {PRICE}"


def decision(project):
    asks = a_try("price", "owner-decision", "") | {"text": PRICE}
    draft = Draft.model_validate(small_week(tryNext=[asks]))
    return owner_decisions(project.operator.facts(), Week.parse(WEEK), draft)[0]


def approve(project):
    return answer_decision(project.operator, decision(project), True)


def note(project, text=STANDING):
    return add_note(project.operator, Week.parse(WEEK), WHOLE_WEEK, "", text)


def next_week(project, clock, **earlier):
    """Move on to the next Monday, and write the week that has ended."""
    clock.now += timedelta(weeks=1) - timedelta(**earlier)
    written = small_week(str(Week.containing(clock.now.date()) - 1), tryNext=[])
    project.append_line(written | {"recordedAt": clock.now.isoformat()})


def status(project):
    return project.retro("status").out


def report(project):
    """The latest week's brief."""
    return project.retro("report").out.partition("Bluesky · Keep")[0]


def test_an_approval_stays_for_weeks_until_it_is_done(small, clock):
    approval = approve(small)
    for _ in range(3):
        next_week(small, clock)
    assert PRICE in small.retro("draft", "this").out
    assert [row["id"] for row in small.retro("status", "--json").json["open"]] == [approval.id]
    (id_,) = re.findall(rf'approved "{PRICE}".*`retro done (\w+) TEXT`', status(small))

    assert small.retro("done", id_, DID).status == 0
    row = small.rows("decisions")[-1]
    assert (row["action"], row["about"], row["text"]) == ("done", approval.id, DID)
    assert {"by", "signature"}.isdisjoint(row)
    assert PRICE not in status(small)
    assert WORRY not in report(small)
    assert DID not in small.retro("operator", "log").out
    assert small.retro("verify").status == 0


def test_an_approval_is_a_worry_from_the_same_day_of_the_next_week_and_a_note_never(small, clock):
    small.append_line(small_week(tryNext=[]))
    approve(small)
    note(small)
    clock.now += timedelta(days=6)
    assert WORRY not in report(small)
    clock.now -= timedelta(days=6)
    next_week(small, clock, hours=2)
    decide, worry = report(small).split("What should worry me?")
    assert f"{WORRY}  7 days ago" in worry
    assert f"Note to the agent: {STANDING}  open since {WEEK}" in decide
    assert STANDING not in worry


def test_the_next_brief_has_what_was_done_with_the_commits_since(repo, clock):
    repo.commit(MIDWEEK, {"prices.json": "29"})
    approval, standing = approve(repo), note(repo)
    clock.now += timedelta(minutes=1)
    repo.retro("done", standing.short_id, "Took Sunday out of the queue")
    repo.commit("2024-08-05T11:00:00Z")  # the ledgers alone are no work
    clock.now += timedelta(days=1)
    repo.retro("done", approval.short_id, DID)
    work = repo.commit("2024-08-06T10:05:00Z", {"prices.json": "39"})
    later = repo.commit("2024-08-08T10:00:00Z", {"other.txt": "unrelated"})
    clock.now -= timedelta(days=1)
    next_week(repo, clock)
    brief = report(repo)
    assert f'· The agent closed the approval of "{PRICE}"  1 commit since\n' in brief
    assert f"    agent: {DID}\n" in brief
    assert f'the note "{STANDING}"  0 commits since' in brief
    written_up = repo.retro("report", "--format", "html").out
    assert (work[:7] in written_up, later[:7] in written_up) == (True, False)
    next_week(repo, clock)
    assert DID not in report(repo)


def test_without_git_no_number_of_commits_is_claimed(small):
    small.append_line(small_week(tryNext=[]))
    small.retro("done", approve(small).short_id, DID)
    assert f'closed the approval of "{PRICE}"\n' in report(small)


@pytest.mark.parametrize(
    ("digits", "text", "exit_status"),
    [(0, DID, 2), (2, DID, 2), (8, "TODO", 1), (8, " ", 1), (8, f"Used ghp_{'aB3x' * 9}", 1)],
)
def test_a_bad_statement_closes_nothing(small, digits, text, exit_status):
    assert small.retro("done", approve(small).id[:digits], text).status == exit_status
    assert PRICE in status(small)


def test_only_what_is_open_can_be_done_or_withdrawn(small):
    approval = approve(small)
    refusal = answer_decision(small.operator, decision(small), False)
    finished = note(small)
    assert small.retro("done", finished.id, "-3 posts on Sundays").status == 0
    for row in (approval, refusal, finished):
        assert "that is open" in small.retro("done", row.short_id, DID).err
        with pytest.raises(RetroError, match="that is open"):
            withdraw_instruction(small.operator, row.short_id)


def test_a_withdrawn_approval_stands_as_declined(small, clock):
    withdraw_instruction(small.operator, approve(small).short_id)
    assert not decision(small).is_approved
    assert f'  declined "{PRICE}" ({WEEK})\n' in status(small)
    next_week(small, clock)
    assert PRICE not in status(small) + report(small)


def test_only_the_operator_withdraws_a_note(small):
    id_ = note(small).short_id
    assert small.process("operator", "withdraw", id_, input=b"").status == 1
    assert id_ in status(small)
    with Terminal(small.root, "operator", "withdraw", id_) as terminal:
        assert terminal.exit_status() == 0
    assert id_ not in status(small)
    assert f'withdrew the note "{STANDING}"' in status(small)
    assert "withdrew a note" in small.retro("operator", "log").out


def test_a_note_of_an_earlier_format_is_told_for_its_week_and_does_not_come_back(small, clock):
    old = {"v": 4, "recordedAt": clock.now.isoformat(), "action": "note", "week": WEEK}
    old["note"] = STANDING
    small.append_line(old | {"id": row_id(old)}, "decisions")
    assert f'"{STANDING}"\n' in status(small)
    clock.now += timedelta(weeks=1)
    assert small.record(small_week("2024-W32")).status == 0
    assert STANDING not in status(small) + report(small)


def test_many_notes_do_not_crowd_out_an_approval(small):
    approve(small)
    for number in range(30):
        note(small, f"{number} {STANDING * 9}")
    assert PRICE in status(small)
    assert len(status(small)) < 2000


async def test_the_agent_says_it_over_mcp(small):
    approval = approve(small)
    async with serving(small) as call:
        assert PRICE in (await call("done", id=approval.short_id, text=DID))["closed"]
        assert PRICE not in str(await call("status"))
    assert small.rows("decisions")[-1]["via"] == "mcp"
