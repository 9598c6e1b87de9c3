"""A check that has not looked at the mechanisms yet accepts nothing."""

from retrogate.ledgers.draft_file import read_draft
from retrogate.week.check import check
from retrogate.week.look_up import look_up_and_check
from retrogate.week.parse import parse_draft

from support import small_week


def test_a_draft_whose_mechanisms_were_not_looked_up_is_not_ok(small):
    facts = small.operator.facts()
    parsed = parse_draft(read_draft(small.workspace, small.draft(small_week())), facts, None)
    report = check(parsed, facts)
    assert (report.errors, report.ok) == ([], False)
    assert look_up_and_check(small.workspace, facts, parsed).ok
