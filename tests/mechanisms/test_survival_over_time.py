"""Which of a mechanism's losses a later week explains."""

from retrogate.mechanisms.audit.audit import Audit
from retrogate.models.week import Week

from support import WEEK, a_try, small_week

GONE = "test/gone.test.js"


def add_week(project, week, *tries, **medium):
    project.append_line(small_week(str(week), tryNext=list(tries), **medium))


def audit_of(project):
    return Audit(project.root, project.operator.facts())


def lost(project):
    entries = audit_of(project).lost_before(Week.parse(WEEK))
    return [(entry.reference, str(entry.week)) for entry in entries]


def test_a_replacement_explains_only_the_weeks_up_to_it(small):
    successor = a_try("links")
    successor["mechanized"]["replaces"] = [GONE]
    add_week(small, "2024-W20", a_try("old", reference=GONE))
    add_week(small, "2024-W21", successor, a_try("old", reference=GONE))
    add_week(small, "2024-W22", a_try("old", reference=GONE))
    states = [entry.state for entry in audit_of(small).of_all()]
    assert states == ["merged", "alive", "merged", "gone"]
    assert lost(small) == [(GONE, "2024-W22")]


def test_dropping_a_try_excuses_no_later_try_on_its_mechanism(small):
    first = a_try("first", reference=GONE)
    add_week(small, "2024-W20", first)
    add_week(small, "2024-W21", priorTryReview=[{"try": first["text"], "verdict": "dropped"}])
    assert lost(small) == []
    add_week(small, "2024-W22", a_try("second", reference=GONE))
    assert [entry.is_lost for entry in audit_of(small).of_all()] == [False, True]
    assert lost(small) == [(GONE, "2024-W22")]


def test_each_lost_mechanism_is_given_with_its_latest_try(small):
    for back in range(80, -2, -1):
        tries = a_try(), a_try(str(back), reference=f"test/gone-{back % 7}.test.js")
        add_week(small, Week.parse(WEEK) - back, *tries)
    earlier = (entry for entry in audit_of(small).of_all() if entry.week < Week.parse(WEEK))
    expected = {entry.reference: str(entry.week) for entry in earlier if entry.is_lost}
    assert lost(small) == list(expected.items())
    assert len(expected) == 7
