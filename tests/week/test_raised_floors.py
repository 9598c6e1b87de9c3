"""A floor binds the week in which it is raised, and no earlier one."""

import os
from datetime import timedelta

import pytest

from support import MIDWEEK, MONDAY_AFTER, PREVIOUS_WEEK, REASON, SMALL_POLICY, WEEK, small_week


def raise_keep(project, when):
    project.policy(SMALL_POLICY.replace("keep: 1", "keep: 2"))
    os.utime(project.workspace.policy, (when.timestamp(), when.timestamp()))


@pytest.mark.parametrize(("days_ago", "is_short"), [(0, False), (3, True)])
def test_a_draft_is_held_only_to_what_was_raised_before_its_week_ended(small, days_ago, is_short):
    assert small.record(small_week(PREVIOUS_WEEK)).status == 0
    raise_keep(small, MONDAY_AFTER - timedelta(days=days_ago))
    assert ("floor.keep" in small.check(small_week()).rules) == is_short
    assert "floor.keep" in small.check(small_week("2024-W32")).rules


def test_an_open_week_keeps_its_floors_after_a_later_one_is_recorded(small, clock):
    assert small.record(small_week(PREVIOUS_WEEK)).status == 0
    raise_keep(small, MONDAY_AFTER + timedelta(days=1))
    clock.now += timedelta(weeks=1)
    assert small.record(small_week("2024-W32", keep=["Replied fast", "Posted daily"])).status == 0
    assert small.record(small_week(WEEK)).status == 0


def test_a_rewrite_within_the_grace_keeps_the_recorded_floors(small):
    assert small.record(small_week()).status == 0
    raise_keep(small, MONDAY_AFTER)
    assert small.record(small_week(), "--supersede", REASON).status == 0


def test_a_checkout_does_not_make_a_raise_later_than_its_commit(repo):
    repo.policy(SMALL_POLICY.replace("newTry: 1", "newTry: 0"))
    assert repo.record(small_week(PREVIOUS_WEEK, tryNext=[])).status == 0
    raise_keep(repo, MONDAY_AFTER)
    assert "floor.keep" not in repo.check(small_week()).rules
    repo.commit(MIDWEEK)
    assert "floor.keep" in repo.check(small_week()).rules
