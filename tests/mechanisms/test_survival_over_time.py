"""Which of a mechanism's losses a later week explains."""

from retrogate.ledgers.audit_history import audit_history
from retrogate.mechanisms.audit.audit import Audit
from retrogate.mechanisms.audit.in_force import tries_in_force
from retrogate.models.week import Week

from support import WEEK, a_try, small_week

GONE = "test/gone.test.js"


def add_week(project, week, *tries, **medium):
    project.append_line(small_week(str(week), tryNext=list(tries), **medium))


def audit_of(project):
    return Audit(project.root, project.operator.facts())


def lost(project):
    incidents = audit_of(project).incidents(Week.parse(WEEK))
    return sorted((found.reference, found.week) for one in incidents for found in one.alarms)


def stored_as_broken(project):
    states = audit_history(project.operator.facts().weeks).states
    return [reference for reference, found in states.items() if found.is_broken]


def test_a_replacement_explains_only_the_weeks_up_to_it(small):
    successor = a_try("links")
    successor["mechanized"]["replaces"] = [GONE]
    add_week(small, "2024-W20", a_try("old", reference=GONE))
    add_week(small, "2024-W21", successor, a_try("old", reference=GONE))
    add_week(small, "2024-W22", a_try("old", reference=GONE))
    states = [entry.state for entry in audit_of(small).entries()]
    assert states == ["merged", "alive", "merged", "gone"]
    assert lost(small) == [(GONE, "2024-W22")]


def test_dropping_a_try_excuses_no_later_try_on_its_mechanism(small):
    first = a_try("first", reference=GONE)
    add_week(small, "2024-W20", first)
    add_week(small, "2024-W21", priorTryReview=[{"try": first["text"], "verdict": "dropped"}])
    assert lost(small) == []
    add_week(small, "2024-W22", a_try("second", reference=GONE))
    assert [entry.is_lost for entry in audit_of(small).entries()] == [False, True]
    assert lost(small) == [(GONE, "2024-W22")]


def test_each_lost_mechanism_is_given_with_its_latest_try(small):
    for back in range(80, -2, -1):
        tries = a_try(), a_try(str(back), reference=f"test/gone-{back % 7}.test.js")
        add_week(small, Week.parse(WEEK) - back, *tries)
    earlier = (entry for entry in audit_of(small).entries() if entry.week < Week.parse(WEEK))
    expected = {entry.reference: str(entry.week) for entry in earlier if entry.is_lost}
    assert lost(small) == sorted(expected.items())
    assert len(expected) == 7


def test_a_mechanism_stays_in_force_while_another_try_on_it_is_upheld(small):
    first, second = a_try("first", reference=GONE), a_try("second", reference=GONE)
    add_week(small, "2024-W20", first, second)
    grades = [
        {"try": first["text"], "verdict": "dropped"},
        {"try": second["text"], "verdict": "partly"},
    ]
    add_week(small, "2024-W21", priorTryReview=grades)
    assert lost(small) == [(GONE, "2024-W20")]


def test_the_tries_in_force_are_those_with_a_mechanism_that_are_not_dropped(small):
    old = a_try("old", reference=GONE)
    add_week(small, "2024-W20", old, a_try(), a_try("vote", "owner-decision", None))
    add_week(small, "2024-W21", priorTryReview=[{"try": old["text"], "verdict": "dropped"}])
    in_force = tries_in_force(small.operator.facts().weeks)
    assert [recorded.text for recorded in in_force] == [a_try()["text"]]


def test_an_old_loss_stays_in_sight_of_a_check_until_it_is_mended(small):
    add_week(small, "2024-W10", a_try("old", reference=GONE))
    for number in range(11, 30):
        add_week(small, f"2024-W{number}")
    assert "prior.broken" in small.record(small_week("2024-W30")).rules
    assert stored_as_broken(small) == [GONE]
    assert "prior.broken" in small.check(small_week()).rules
    small.write(GONE, "test('it', () => assert.ok(old()));\n")
    assert "prior.broken" not in small.check(small_week()).rules
    assert small.record(small_week()).status == 0
    assert stored_as_broken(small) == []
