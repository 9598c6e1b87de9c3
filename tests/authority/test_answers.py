"""The operator's answers: to owner decisions, as notes, and as comments on more than an item."""

from datetime import timedelta

import pytest

from retrogate.authority.reviewing import add_comment, add_note, answer_decision, with_comment
from retrogate.documents.tree import Node
from retrogate.documents.yaml_writer import dump_yaml
from retrogate.ledgers.rows import row_id
from retrogate.models.draft import Draft
from retrogate.models.errors import Refused
from retrogate.models.paths import SUMMARY, WHOLE_WEEK, ItemPath
from retrogate.models.week import Week
from retrogate.week.answers import (
    comments_to_answer,
    operators_words,
    owner_decisions,
    recent_answers,
)

from support import PREVIOUS_WEEK, WEEK, a_try, small_week

REFUNDS = "Refund up to USD 15 without asking"


def asking(week=WEEK, text=REFUNDS, status="new"):
    decision = a_try("refund", "owner-decision", "", status) | {"text": text}
    return small_week(week, tryNext=[a_try(week), decision])


def decisions(project, content):
    draft = Draft.model_validate(content)
    return owner_decisions(project.operator.facts(), Week.parse(draft.week), draft)


def record(project, content):
    result = project.record(content)
    assert result.status == 0, result.findings


def test_an_approval_is_signed_and_a_refusal_takes_its_place(small):
    [asked] = decisions(small, asking())
    assert answer_decision(small.operator, asked, True).signature
    [approved] = decisions(small, asking())
    assert approved.is_approved

    assert not answer_decision(small.operator, approved, False, "Ask me each time").signature
    assert not decisions(small, asking())[0].is_approved
    told = [f'declined "{REFUNDS}" ({WEEK}): "Ask me each time"']
    assert recent_answers(small.operator.facts()) == told


def test_an_approval_that_was_written_without_the_key_answers_nothing(small):
    answer_decision(small.operator, decisions(small, asking())[0], False)
    forged = small.rows("decisions")[-1] | {"action": "approve"}
    small.append_line(forged | {"id": row_id(forged)}, "decisions")
    assert not decisions(small, asking())[0].is_approved
    assert small.retro("verify").status == 1


def test_nothing_is_approved_without_the_key(small):
    small.operator.key = None
    with pytest.raises(Refused, match="key"):
        answer_decision(small.operator, decisions(small, asking())[0], True)


def test_a_reworded_decision_asks_again(small):
    answer_decision(small.operator, decisions(small, asking())[0], True)
    assert decisions(small, asking(text=REFUNDS.replace("15", "150")))[0].answer is None


def test_an_unanswered_decision_stays_in_later_weeks_until_it_is_answered(small):
    record(small, asking(PREVIOUS_WEEK))
    [old] = decisions(small, small_week())
    assert str(old.week) == PREVIOUS_WEEK
    assert decisions(small, asking(status="existing")) == [old]

    answer_decision(small.operator, old, False)
    assert decisions(small, asking(status="existing")) == []
    assert decisions(small, asking())[0].answer is None


def test_a_note_blocks_nothing_and_outlasts_its_week(small, clock):
    add_note(small.operator, Week.parse(WEEK), WHOLE_WEEK, "", "Keep the price for January")
    record(small, small_week())
    clock.now += timedelta(weeks=1)
    record(small, small_week("2024-W32"))
    [told] = operators_words(small.workspace, small.operator.facts())
    assert told.startswith(f'left a note on {WEEK}: "Keep the price for January"')


@pytest.mark.parametrize(
    ("place", "typed"),
    [
        (WHOLE_WEEK, "week"),
        (ItemPath("bluesky", SUMMARY), "bluesky"),
        (ItemPath("bluesky", "keep"), "bluesky.keep"),
        (ItemPath("bluesky", "keep"), "media.bluesky.listReviews.keep"),
    ],
)
def test_a_comment_on_more_than_an_item_needs_a_reply_which_the_row_keeps(small, place, typed):
    add_comment(small.operator, Week.parse(WEEK), place, "", "Too thin")
    assert small.check(small_week()).rules == ["review.open"]
    small.draft(dump_yaml(with_comment(Node.of(small_week()), place, "Too thin")))
    assert "Too thin" in small.retro("check", "--json").only("review.open")["message"]
    [told] = comments_to_answer(small.workspace, small.operator.facts())
    assert f"retro item reply {place} " in told

    assert small.retro("item", "reply", typed, "It was a quiet week").status == 0
    assert comments_to_answer(small.workspace, small.operator.facts()) == []
    assert small.retro("record").status == 0
    small.retro("draft", WEEK)
    assert "It was a quiet week" in small.draft_path().read_text()
