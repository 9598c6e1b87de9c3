"""A quota backs a new Try only if it asks for something, and proves it only once it is met."""

from datetime import timedelta

import pytest

from retrogate.models.week import Week

from support import BEFORE, MONDAY_AFTER, WEEK, a_try, phrase, small_week

NEXT = "2024-W32"
MEASURES = """\
posts: {from: posts.csv, time: day, complete: true}
sent: {label: The same again, from: posts.csv, time: day, complete: true}
likes: {from: posts.csv, time: day, value: sum(likes)}
margin: {from: posts.csv, time: day, value: sum(likes - 1)}
stock: {from: posts.csv}
"""


def post(project, *counts, until=WEEK):
    """So many posts in each of the last weeks."""
    weeks = [Week.parse(until) - back for back in reversed(range(len(counts)))]
    rows = [f"{week.monday},2\n" * count for week, count in zip(weeks, counts, strict=True)]
    project.write("posts.csv", "day,likes\n" + "".join(rows))


@pytest.fixture
def shop(repo):
    repo.write(".retro/measures.yaml", MEASURES)
    post(repo, *[3] * 8)
    repo.commit(BEFORE)
    return repo


def quota_try(project, name, target, measure="posts", week=NEXT):
    options = "--name", name, "--target", target, "--measure", measure
    assert project.retro("quota", "declare", week, *options).status == 0
    return a_try(name, "quota", week)


def checked(project, *tries):
    return project.check(small_week(tryNext=list(tries)))


def new_tries(result):
    return result.json["counters"]["bluesky"]["newTry"]


def test_quotas_that_every_week_met_anyway_are_not_new(shop):
    result = checked(shop, *(quota_try(shop, name, 1) for name in "abcdefgh"))
    assert result.rules == ["novelty.unchanged"] * 8
    assert "posts was at least 3 in each of its last 8 weeks" in result.findings[0]["message"]
    assert new_tries(result)["proved"] == 0


@pytest.mark.parametrize(
    ("counts", "measure", "target"),
    [([3] * 8, "posts", 4), ([2] + [3] * 7, "posts", 3), ([3] * 7, "likes", 1)],
    ids=["a higher target", "a week fell short", "a week is unknown"],
)
def test_a_quota_that_asks_for_something_is_new_and_not_yet_proved(shop, counts, measure, target):
    post(shop, *counts)
    result = checked(shop, quota_try(shop, "a", target, measure))
    assert result.rules == []
    assert new_tries(result)["proved"] == 0


def offered(project):
    listed = project.retro("refs", "--new", "--week", WEEK, "--json").json
    return [entry["reference"] for entry in listed]


def test_a_quota_that_asks_for_nothing_is_not_offered(shop):
    quota_try(shop, "a", 1)
    quota_try(shop, "b", 5, week="2024-W33")
    assert offered(shop) == ["2024-W33"]


def test_a_measure_is_offered_once(shop):
    first = quota_try(shop, "a", 5)
    quota_try(shop, "b", 6, "sent", "2024-W33")
    assert shop.retro("status", "--json").json["built"]["free"] == 1
    shop.draft(small_week(tryNext=[first]))
    assert offered(shop) == []


def test_a_target_that_was_lowered_is_judged_as_it_stands(shop):
    quota_try(shop, "a", 100)
    assert checked(shop, quota_try(shop, "a", 1)).rules == ["novelty.unchanged"]


@pytest.mark.parametrize(
    "other", [{}, {"measure": "sent"}, {"week": "2024-W33"}], ids=["name", "measure", "week"]
)
def test_one_measure_backs_one_new_try(shop, other):
    result = checked(shop, quota_try(shop, "a", 5), quota_try(shop, "b", 6, **other))
    assert result.rules == ["novelty.reused"]
    assert new_tries(result)["have"] == 1


def test_two_measures_back_two(shop):
    result = checked(shop, quota_try(shop, "a", 5), quota_try(shop, "b", 9, "likes"))
    assert new_tries(result)["have"] == 2


def test_a_stock_that_is_full_already_proves_nothing_of_next_week(shop):
    assert new_tries(checked(shop, quota_try(shop, "a", 1, "stock")))["proved"] == 0


@pytest.mark.parametrize(("posted", "proved"), [(5, 1), (4, 0)])
def test_a_quota_of_a_week_that_is_over_is_proved_if_it_was_met(shop, posted, proved):
    post(shop, 3, 3, posted)
    result = shop.record(small_week(tryNext=[quota_try(shop, "a", 5, week=WEEK)]))
    assert new_tries(result)["proved"] == proved
    assert ("the quota was met" in shop.retro("show", WEEK).out) is bool(proved)


@pytest.mark.parametrize(("posted", "proved"), [(5, 1), (4, 0)])
def test_a_later_review_that_finds_the_quota_met_proves_its_try(shop, clock, posted, proved):
    assert shop.record(small_week(tryNext=[quota_try(shop, "a", 5)])).status == 0
    clock.now = MONDAY_AFTER + timedelta(weeks=1)
    post(shop, 3, posted, until=NEXT)
    later = quota_try(shop, "b", 9, week="2024-W33")
    assert shop.record(small_week(NEXT, tryNext=[later])).status == 0
    figures = shop.retro("stats", "--json").json["figures"]
    (share,) = (f for f in figures if (f["group"], f["label"]) == ("Proofs", "proved"))
    assert share["count"] == proved


@pytest.mark.parametrize(
    ("expect", "rules"),
    [
        ({"measure": "posts", "min": 0}, ["expect.trivial"]),
        ({"measure": "likes", "min": -5}, ["expect.trivial"]),
        ({"measure": "margin", "min": 0}, []),
        ({"measure": "posts", "min": 1}, []),
        ({"measure": "posts", "max": 0}, []),
        ({"measure": "posts", "min": 0, "max": 2}, []),
    ],
)
def test_an_expectation_that_any_figure_meets_is_a_warning(shop, expect, rules):
    item = a_try(status="existing") | {"expect": expect}
    assert checked(shop, quota_try(shop, "a", 5), item).rules == rules


def test_a_quota_and_an_expectation_of_one_measure_are_missed_once(shop, clock):
    item = quota_try(shop, "a", 7) | {"expect": {"measure": "posts", "min": "7"}}
    assert shop.record(small_week(tryNext=[item])).status == 0
    assert "Expected this week" not in shop.retro("status").out
    clock.now = MONDAY_AFTER + timedelta(weeks=1)
    post(shop, 3, 3, until=NEXT)
    grade = {"try": item["text"], "verdict": "kept"}
    week = small_week(
        NEXT, priorTryReview=[grade], tryNext=[quota_try(shop, "b", 9, week="2024-W33")]
    )
    assert shop.check(week).rules.count("prior.contradicted") == 1
    grade["verdict"] = "partly"
    assert shop.record(week).status == 0
    report = shop.retro("report", NEXT).out
    assert "Promises: 1 missed" in report
    assert report.count("✗ Missed: ") == report.count("✗ missed: ") == 1


def test_a_quota_has_not_fallen_short_before_its_week_is_over(shop, clock):
    quota_try(shop, "a", 7)
    running = shop.retro("quota", "check", NEXT)
    assert (running.status, "… a: 0/7" in running.out) == (1, True)
    clock.now = MONDAY_AFTER + timedelta(weeks=1)
    assert "✗ a: 0/7" in shop.retro("quota", "check", NEXT).out


def test_ten_quotas_of_one_week_are_ten_mechanisms(shop, clock):
    names = [phrase(number) for number in range(10)]
    tries = [quota_try(shop, name, 5, measure="") for name in names]
    assert shop.record(small_week(tryNext=tries)).status == 0
    cited = shop.retro("stats", "--json").json["citations"]
    assert [one["count"] for one in cited] == [1] * 10
    mechanisms = {one["mechanism"] for one in shop.retro("audit", "--json").json}
    assert mechanisms == {f"{NEXT} {name}: 5" for name in names}

    clock.now = MONDAY_AFTER + timedelta(weeks=1)
    grade = {"try": tries[0]["text"], "verdict": "dropped", "note": "Nobody read them"}
    another = quota_try(shop, "b", 9, week="2024-W33")
    assert shop.record(small_week(NEXT, priorTryReview=[grade], tryNext=[another])).status == 0
    assert "10 mechanisms in force: 10 alive" in shop.retro("audit").out
