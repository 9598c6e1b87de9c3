"""An edit that is made while a week is being recorded ends in the row or in a draft."""

import json
import sys

import pytest

from retrogate.models.week import Week
from retrogate.week.agent import Agent
from retrogate.week.item_edits import ItemEditor
from retrogate.week.prove import ProofOptions

from support import MIDWEEK, REASON, SMALL_POLICY, WEEK, a_try, as_yaml, small_week

CASE = """\
import unittest
from shop import price

class Prices(unittest.TestCase):
    def test_has_tax(self):
        self.assertEqual(price(100), 110)
"""
LATE = "Short titles were opened more often"


def week(*keep):
    return small_week(keep=["A habit", *keep], tryNext=[a_try(reference="test/test_price.py")])


@pytest.fixture
def shop(repo):
    command = json.dumps([sys.executable, "-m", "unittest", "{path}"])
    repo.policy(f"{SMALL_POLICY}testCommand: {command}\n")
    files = {"test/test_price.py": CASE, "shop.py": "def price(net):\n    return net * 11 // 10\n"}
    repo.commit(MIDWEEK, files)
    repo.draft(week())
    return repo


def record_while(shop, edit):
    """Record the week, making the edit once its proofs have begun. Gives the notices."""
    agent, named = Agent(shop.workspace, "cli"), Week.parse(WEEK)
    options = ProofOptions(on_start=lambda _: edit())
    assert agent.record(agent.document(named), named, None, options).row
    return " ".join(agent.notices)


def recorded_keeps(shop):
    return [item["text"] for item in shop.rows()[-1]["media"]["bluesky"]["keep"]]


@pytest.mark.parametrize("writer", ["command", "editor"])
def test_an_edit_during_the_proofs_becomes_a_rewrite_that_records(shop, writer):
    edits = {
        "command": lambda: shop.process("item", "add", "--week", WEEK, "bluesky", "keep", LATE),
        "editor": lambda: shop.draft(week(LATE)),
    }
    assert "now a rewrite draft" in record_while(shop, edits[writer])
    assert recorded_keeps(shop) == ["A habit"]
    assert shop.rows()[0]["id"] in shop.draft_path().read_text()
    assert shop.retro("record", "--supersede", REASON).status == 0
    assert recorded_keeps(shop) == ["A habit", LATE]
    assert not shop.draft_path().exists()


def test_a_save_that_does_not_parse_stays_as_it_was_typed(shop):
    typed = f'{as_yaml(week())}  "{LATE}'
    record_while(shop, lambda: shop.draft(typed))
    assert shop.draft_path().read_text() == typed


def test_a_save_that_changes_no_word_leaves_no_draft(shop):
    record_while(shop, lambda: shop.draft(json.dumps(week())))
    assert not shop.draft_path().exists()


def test_an_edit_between_reading_the_draft_and_taking_the_lock_is_kept(small):
    small.draft(small_week())
    agent, named = Agent(small.workspace, "mcp"), Week.parse(WEEK)
    document = agent.document(named)
    small.retro("item", "add", "bluesky", "keep", LATE)
    assert agent.record(document, named, None, ProofOptions()).row
    assert LATE in small.draft_path().read_text()


def test_an_edit_that_waited_for_the_record_starts_from_its_row(small):
    editor = ItemEditor(small.workspace, Week.parse(WEEK), small.operator.facts())
    small.record(small_week(keep=["A habit"]))
    editor.add("bluesky", "keep", LATE, {})
    assert small.retro("record", "--supersede", REASON).status == 0
    assert recorded_keeps(small) == ["A habit", LATE]
