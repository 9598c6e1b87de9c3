"""What only the operator may do, and that it is done to exactly what they were shown."""

import pytest

from retrogate.authority.reviewing import why_not_sign_off
from retrogate.authority.waivers import accept_damage, accept_policy, lower_floors, propose_floors
from retrogate.ledgers import decisions
from retrogate.ledgers.ledger import DECISIONS, WEEKS
from retrogate.ledgers.verify import verify
from retrogate.ledgers.weeks import WeekRow
from retrogate.ledgers.writer import Writer
from retrogate.models.errors import Refused
from retrogate.models.week import Week

from support import PREVIOUS_WEEK, REASON, WEEK, a_week

POLICY = "media: {bluesky: {}}\nfloors: {keep: 3, problem: 1, newTry: 1}\ngraceDays: 3\n"


def week_with(keep, week=WEEK):
    return a_week(week, ["bluesky"], keep, problem=1, tries=1)


@pytest.fixture
def shop(project):
    project.policy(POLICY)
    assert project.record(week_with(3, PREVIOUS_WEEK)).status == 0
    return project


@pytest.mark.parametrize(
    ("ledger", "row"),
    [
        (DECISIONS, decisions.PolicyAccepted(reason=REASON)),
        (DECISIONS, decisions.FloorsLowered(week=WEEK, reason=REASON)),
        (DECISIONS, decisions.DamageAccepted(reason=REASON)),
        (DECISIONS, decisions.Comment(week=WEEK, text="Why?")),
        (DECISIONS, decisions.CommentWithdrawn(week=WEEK)),
        (DECISIONS, decisions.NoteWithdrawn(week=WEEK)),
        (DECISIONS, decisions.SignOff(week=WEEK)),
        (WEEKS, WeekRow(week_name=WEEK, by="operator")),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_plain_writer_cannot_write_the_operators_row_even_from_the_app(small, ledger, row):
    before = small.files()
    with pytest.raises(Refused, match="only the operator"):
        Writer(small.workspace, "tui").append(ledger, row)
    assert small.files() == before
    assert small.operator.append(ledger, row).by == "operator"


def test_a_week_written_from_the_app_is_not_the_operators_for_that_alone(small):
    Writer(small.workspace, "tui").append(WEEKS, WeekRow(week_name=WEEK))
    facts = small.operator.facts()
    assert not facts.decisions.has_reviewed(facts.weeks.winner(Week.parse(WEEK)))


@pytest.mark.parametrize(("old", "new"), [("keep: 2", "keep: 1"), ("Days: 3", "Days: 4")])
def test_a_policy_that_loosened_further_since_it_was_shown_is_not_accepted(shop, old, new):
    looser = POLICY.replace("keep: 3", "keep: 2")
    shop.policy(looser)
    shown, before = shop.operator.facts().loosenings, shop.rows("decisions")
    shop.policy(looser.replace(old, new))
    with pytest.raises(Refused, match="changed since it was shown"):
        accept_policy(shop.operator, shown, REASON)
    assert shop.rows("decisions") == before
    shop.policy(looser)
    accept_policy(shop.operator, shown, REASON)
    assert shop.operator.facts().loosenings == []


def test_a_weeks_lowered_floors_excuse_no_other_loosening(shop):
    looser = POLICY.replace("keep: 3", "keep: 1")
    shop.policy(looser)
    change = propose_floors(shop.operator.facts(), Week.parse(WEEK), {})
    lower_floors(shop.operator, change, REASON)
    assert shop.check(week_with(1)).status == 0
    shop.policy(looser.replace("Days: 3", "Days: 4"))
    result = shop.record(week_with(1))
    (finding,) = (finding for finding in result.findings if finding["severity"] == "error")
    assert (result.status, finding["rule"]) == (1, "policy.loosened")
    assert "graceDays rose" in finding["message"]


@pytest.mark.parametrize("medium", ["bluesky", "devto"])
def test_a_floor_that_was_raised_since_the_baseline_is_lowered_by_one(shop, medium):
    shop.policy(
        POLICY.replace("{bluesky: {}}", "{bluesky: {}, devto: {}}").replace(
            f"{medium}: {{}}", f"{medium}: {{floors: {{keep: 10}}}}"
        )
    )
    week = a_week(WEEK, ["bluesky", "devto"], keep=9, problem=1, tries=1)
    assert "floor.keep" in shop.check(week).rules
    change = propose_floors(shop.operator.facts(), Week.parse(WEEK), {"keep": 9})
    assert change.descriptions == ["Keep 10 → 9"]
    lower_floors(shop.operator, change, REASON)
    assert shop.record(week).status == 0


def test_lowering_a_second_floor_leaves_the_first_lowered(shop):
    for floors in ({"keep": 1}, {"problem": 0}):
        change = propose_floors(shop.operator.facts(), Week.parse(WEEK), floors)
        lower_floors(shop.operator, change, REASON)
    assert shop.check(a_week(WEEK, ["bluesky"], keep=1, problem=0, tries=1)).status == 0


def test_floors_are_not_lowered_without_a_reason(shop):
    change = propose_floors(shop.operator.facts(), Week.parse(WEEK), {"keep": 1})
    with pytest.raises(Refused):
        lower_floors(shop.operator, change, "Busy")
    assert "floor.keep" in shop.check(week_with(1)).rules


def test_damage_is_not_accepted_without_a_reason(shop):
    shop.append_line(b'{"torn\n')
    damage = verify(shop.workspace).damage
    with pytest.raises(Refused):
        accept_damage(shop.operator, damage, "Known")
    assert verify(shop.workspace).damage == damage != []
    accept_damage(shop.operator, damage, REASON)
    assert verify(shop.workspace).damage == []


def test_a_superseded_row_cannot_be_signed_off(shop):
    assert shop.record(week_with(4, PREVIOUS_WEEK), "--supersede", REASON).status == 0
    facts = shop.operator.facts()
    old, new = facts.weeks.rows(Week.parse(PREVIOUS_WEEK))
    assert "winning row" in why_not_sign_off(old, facts)
    assert why_not_sign_off(new, facts) is None
