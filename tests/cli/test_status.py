"""The other six days: `retro status`, `refs --new`, and a draft that is started in mid-week."""

from datetime import timedelta

import pytest

from retrogate.authority.reviewing import add_comment, add_note, answer_decision
from retrogate.ledgers.gather_facts import gather_facts
from retrogate.ledgers.journal import mark_watching
from retrogate.models.paths import ItemPath
from retrogate.models.week import Week
from retrogate.week.answers import owner_decisions

from support import (
    MIDWEEK,
    MONDAY_AFTER,
    PREVIOUS_WEEK,
    REASON,
    WEEK,
    a_try,
    cites,
    phrase,
    small_week,
)

TUESDAY = MONDAY_AFTER - timedelta(days=6)
WEDNESDAY = MONDAY_AFTER - timedelta(days=5)
MEASURES = "sales: {from: data/sales.csv, time: day, complete: true}\n"
KEEP = ItemPath("bluesky", "keep", 0)


def cases(*names):
    return "".join(f"test('{name}', () => assert.ok({name}(posts)));\n" for name in names)


def expecting(name, least):
    return a_try(name) | {"expect": {"measure": "sales", "min": least}}


@pytest.fixture
def shop(small, clock):
    """On Tuesday, with two sales so far and a recorded week that expects five."""
    clock.now = TUESDAY
    small.write(".retro/measures.yaml", MEASURES)
    small.write("data/sales.csv", "day\n2024-07-22\n2024-07-29\n2024-07-30\n")
    assert small.record(small_week(PREVIOUS_WEEK, tryNext=[expecting("links", 5)])).status == 0
    return small


def test_most_urgent_first(shop):
    shop.retro("quota", "declare", WEEK, "--name", "Sales", "--target", 9, "--measure", "sales")
    shop.retro("draft", PREVIOUS_WEEK)
    note = add_note(shop.operator, Week.parse(PREVIOUS_WEEK), KEEP, "A habit", "Post less")
    mark_watching(str(shop.root), TUESDAY.timestamp())
    assert shop.retro("status").out.splitlines() == [
        "2024-W31 (29 Jul – 4 Aug): 6 days left, counting today (Tue).",
        "The operator:",
        '  left a note on "A habit" of bluesky in 2024-W30: "Post less". '
        f"Keep to it, or once it is done: `retro done {note.short_id} TEXT`",
        "Due:",
        "  2024-W30 has a rewrite that is not recorded: `retro check 2024-W30`.",
        "Expected this week:",
        "  sales is 2 so far, and it expects at least 5: "
        '"Refuse a post that fails the links check"',
        "Quotas:",
        '  2/9: "Sales"',
        "Try items in force, the latest first:",
        '  bluesky "Refuse a post that fails the links check"',
        "Built so far: unknown without git; the floors ask for 1 new Try item.",
        "The agent's hook watched on Tue; not on Mon.",
    ]


def test_it_changes_nothing_but_a_cache(shop):
    before = shop.files()
    assert shop.retro("status", "--json").json["expectations"][0]["outcome"] == "open"
    assert {path: data for path, data in shop.files().items() if "cache" not in path.parts} == {
        path: data for path, data in before.items() if "cache" not in path.parts
    }


def test_the_week_before_the_first_is_not_due(small):
    assert small.record(small_week("2024-W32")).status == 0
    assert small.retro("status", "--json").json["due"] == []


def test_a_week_is_due_once_it_has_ended_and_only_if_it_began_with_a_workspace(small, clock):
    assert small.retro("status", "--json").json["due"] == []
    clock.now += timedelta(weeks=1)
    due = "2024-W32 is not written: `retro draft 2024-W32`."
    assert f"{due} Work counts for it through Wed.\n" in small.retro("status").out
    clock.now += timedelta(days=3)
    assert f"{due}\n" in small.retro("status").out
    small.record(small_week("2024-W32"))
    assert small.retro("status", "--json").json["due"] == []


def test_the_operators_words_reach_status_and_the_next_draft(shop):
    week = Week.parse(PREVIOUS_WEEK)
    asks = a_try("price", "owner-decision", "", "existing")
    rewrite = small_week(PREVIOUS_WEEK, tryNext=[a_try(), asks])
    assert shop.record(rewrite, "--supersede", REASON).status == 0
    facts = gather_facts(shop.workspace)
    (decision,) = owner_decisions(facts, week, facts.weeks.winner(week).draft)
    answer_decision(shop.operator, decision, is_approved=False, note="Not before autumn")
    add_comment(shop.operator, week, KEEP, "A habit", "Which one?\nDue:")
    for out in (shop.retro("status").out, shop.retro("draft", WEEK).out):
        assert '"Which one? Due:". Answer with `retro item reply' in out
        assert '(2024-W30): "Not before autumn"' in out
    in_force = [entry["text"] for entry in shop.retro("status", "--json").json["tries"]]
    assert in_force == [a_try()["text"]]


def test_a_figure_that_is_unknown_says_why(shop):
    (shop.root / "data/sales.csv").unlink()
    (line,) = (line for line in shop.retro("status").out.splitlines() if "expects" in line)
    assert "sales is unknown" in line
    assert "data/sales.csv" in line


def test_a_deleted_gate_is_broken_without_an_audit(shop):
    (shop.root / "test/links.test.js").unlink()
    page = shop.retro("status").out
    assert "`incident`:\n  untraced: test/links.test.js::links resolve is gone" in page
    assert "in force" not in page
    assert "vanished: untraced: test/links.test.js" in shop.retro("draft", WEEK).out


def test_a_week_with_no_new_try_hides_none_of_those_in_force(small):
    names = [f"gate{number}" for number in range(16)]
    small.append_line(small_week("2024-W29", tryNext=list(map(a_try, names))))
    small.append_line(small_week(PREVIOUS_WEEK, tryNext=[]))
    page = small.retro("status", "--full").out
    assert all(a_try(name)["text"] in page for name in names)


def test_a_problem_that_returns(small):
    for week in ("2024-W29", PREVIOUS_WEEK):
        small.record(small_week(week, problem=["No new product was listed"]))
    for out in (small.retro("status").out, small.retro("draft", WEEK).out):
        assert 'bluesky "No new product was listed": 2 weeks since 2024-W29' in out


def test_the_page_stays_short_and_names_the_command_for_the_rest(shop):
    tries = [expecting(phrase(n) * 9, n + 3) for n in range(30)]
    assert shop.record(small_week(PREVIOUS_WEEK, tryNext=tries), "--supersede", REASON).status == 0
    for n in range(30):
        shop.retro("quota", "declare", WEEK, "--name", phrase(n) * 30, "--target", 2)
        add_note(shop.operator, Week.parse(WEEK), KEEP, "A habit", phrase(n) * 60)
        shop.draft(small_week(f"2023-W{n + 10}"))
    page, full = shop.retro("status").out, shop.retro("status", "--full").out
    assert len(page) < 2000
    assert page.count("more: `retro ") == 5
    assert phrase(29) in page.splitlines()[2]
    assert "more: `" not in full
    assert full.count("left a note") == 30


def test_the_work_built_so_far_and_what_of_it_is_free(repo, clock):
    clock.now = WEDNESDAY
    repo.commit(MIDWEEK, {"test/new.test.js": cases("short", "tagged", "linked")})
    assert repo.retro("status", "--json").json["built"] == {
        "cited": 0,
        "free": 3,
        "floors": {"bluesky": 1},
    }
    repo.draft(small_week(tryNext=[cites("test/new.test.js::short")]))
    assert "3 pieces of work, 1 cited already; the floors ask for 1" in repo.retro("status").out
    assert repo.retro("refs", "--new", "--week", "this").out.splitlines() == [
        "+ commit-gate test/new.test.js::tagged",
        "+ commit-gate test/new.test.js::linked",
    ]


def test_refs_new_does_not_grow_with_the_ledger(repo, clock):
    repo.commit(MIDWEEK, {"test/new.test.js": cases("short")})
    before = repo.retro("refs", "--new", "--week", WEEK).out
    for back in range(10, 20):
        clock.now = MONDAY_AFTER - timedelta(weeks=back)
        assert repo.retro("quota", "declare", "this", "--name", "Posts", "--target", 3).status == 0
    clock.now = MONDAY_AFTER
    assert repo.retro("refs", "--new", "--week", WEEK).out == before
    assert "2024-W20" in repo.retro("refs", "--week", WEEK).out


def test_a_draft_of_tuesday_shows_mondays_figures(shop, clock):
    assert "sales: 2" in shop.retro("draft", WEEK).out
    assert "still running" in shop.retro("check", WEEK).out
    clock.now = MONDAY_AFTER
    shop.write("data/sales.csv", "day\n" + "2024-07-31\n" * 6)
    listed = shop.retro("draft").out
    assert "sales: 6" in listed
    assert "  met: " in listed
    assert "sales" not in shop.draft_path().read_text()
    assert "still running" not in shop.retro("check").out


def test_a_draft_that_was_started_early_comes_to_grade_the_right_week(small):
    small.record(small_week("2024-W29", tryNext=[a_try("old"), a_try("graded")]))
    small.retro("item", "set", "bluesky.priorTryReview[1].verdict", "kept", "--week", WEEK)
    small.retro("item", "add", "bluesky", "keep", "Noted on Monday", "--week", WEEK)
    small.record(small_week(PREVIOUS_WEEK, tryNext=[a_try("latest")]))
    assert "now follows" in small.retro("draft", WEEK).out
    draft = small.draft_path().read_text()
    assert "the old check" not in draft
    assert "the graded check" in draft
    assert "the latest check" in draft
    assert "Noted on Monday" in draft
    assert "left as it is" in small.retro("draft", WEEK).out


def test_the_short_page_finds_a_deleted_gate_of_a_week_that_it_does_not_list(repo):
    commit = repo.commit(
        MIDWEEK, {"test/old.test.js": cases("short"), "test/b.test.js": cases("b")}
    )
    repo.append_line(small_week("2024-W10", tryNext=[cites("test/old.test.js", name="oldest")]))
    for number in range(11, 31):
        tries = [cites("test/b.test.js", name=phrase(number, n)) for n in range(10)]
        repo.append_line(
            small_week(f"2024-W{number}", tryNext=tries) | {"audit": {"commit": commit}}
        )
    page = repo.retro("status").out
    assert ("For all of them: `retro status --full`" in page, "Broken" in page) == (True, False)
    assert "oldest" in repo.retro("status", "--full").out
    (repo.root / "test/old.test.js").unlink()
    assert "test/old.test.js is gone" in repo.retro("status").out
