"""Figures, expectations and quotas, from a draft to the ledger and back."""

import hashlib
import os
import subprocess
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrogate.documents.yaml_reader import read_document
from retrogate.ledgers.gather_facts import gather_facts
from retrogate.measures import report as measure_report
from retrogate.measures.stated_numbers import numbers_beyond, states
from retrogate.models.measures import Amount
from retrogate.models.paths import ItemPath
from retrogate.models.series import plain_number
from retrogate.models.week import Week
from retrogate.week.check import check
from retrogate.week.look_up import with_receipts
from retrogate.week.parse import parse_draft

from support import MONDAY_AFTER, WEEK, a_try, as_yaml, small_week

MEASURES = """\
cta-posts:
  label: Posts in the CTA format
  from: data/posts.csv
  time: postedAt
  where: format = 'cta'
queue:
  from: data/queue.json
"""
CTA_A_DAY = "One CTA-format post a day"
W32, W33, W34 = "2024-W32", "2024-W33", "2024-W34"


def post(project, **cta_by_week):
    """Thirty posts in each week, so many of them in the CTA format."""
    rows = [
        f"{Week.parse(f'2024-{week}').monday},{'cta' if number < cta else 'tip'},words-{number}\n"
        for week, cta in cta_by_week.items()
        for number in range(30)
    ]
    return project.write("data/posts.csv", "postedAt,format,text\n" + "".join(rows))


@pytest.fixture
def shop(small):
    small.write(".retro/measures.yaml", MEASURES)
    small.write("data/queue.json", '[{"id": 1}, {"id": 2}]')
    post(small, W30=5, W31=3, W32=3, W33=8, W34=0)
    return small


def citing(text, measure="cta-posts"):
    return small_week(problem=[{"text": text, "measure": measure}])


def expecting(week=WEEK, **expect):
    item = a_try() | {"text": CTA_A_DAY, "expect": expect or {"measure": "cta-posts", "min": "7"}}
    return small_week(week, tryNext=[item])


def grading(project, clock, week, verdict, text=CTA_A_DAY):
    """The week's draft on the Monday after it. It grades that Try, and keeps any other."""
    clock.now = MONDAY_AFTER + (Week.parse(week).monday - Week.parse(WEEK).monday)
    others = [item["text"] for item in project.rows()[-1]["media"]["bluesky"]["tryNext"]]
    verdicts = dict.fromkeys(others, "kept") | {text: verdict}
    grades = [{"try": tried, "verdict": grade} for tried, grade in verdicts.items()]
    return small_week(week, priorTryReview=grades)


def words(lines):
    return "\n".join("".join(text for text, _ in line) for line in lines)


@pytest.mark.parametrize(
    ("text", "amount", "is_stated"),
    [
        ("Only 3 of 30 posts", Amount(value=3, of=30), True),
        ("３０件中３件だけ", Amount(value=3, of=30), True),
        ("Three of the 30, or 3/30", Amount(value=3, of=30), True),
        ("None of the 30", Amount(value=0, of=30), True),
        ("All 30 posts", Amount(value=30, of=30), True),
        ("Only 3 posts", Amount(value=3, of=30), False),
        ("13 of 30", Amount(value=3, of=30), False),
        ("3 of 30", Amount(value=3, of=29), False),
        ("3% of 30", Amount(value=3, of=30), False),
        ("4 of 30 on 2024-07-03 at 3:00, in A3", Amount(value=3, of=30), False),
        ("USD 1,235", Amount(value=1234.56), True),
        ("1.234,6 EUR", Amount(value=1234.56), True),
        ("1 235 views", Amount(value=1234.56), True),
        ("1.2k views", Amount(value=1234), True),
        ("1,200 views", Amount(value=1234), True),
        ("1.2万回", Amount(value=12345), True),
        ("about 120 clicks", Amount(value=118), True),
        ("120 clicks", Amount(value=118), False),
        ("1,000 views", Amount(value=1400), False),
        ("1,234 views", Amount(value=1.234), False),
        ("a rate of 4.1%", Amount(value=0.0414), True),
        ("a rate of 4.2%", Amount(value=0.0414), False),
        ("0 refunds", Amount(value=0.4), False),
        ("Net revenue was +$25", Amount(value=-25), False),
        ("Net revenue fell to 25", Amount(value=-25), False),
        ("Net revenue was -$25", Amount(value=25), False),
        ("Net revenue was -$25", Amount(value=-25), True),
        ("USD −25, or ($25)", Amount(value=-25), True),
        ("Followers fell by twelve", Amount(value=-12), True),
        ("25人減った", Amount(value=-25), True),
        ("It took 3-5 days", Amount(value=5), True),
        ("40 sales with no refunds", Amount(value=0), False),
        ("40 sales, none refunded", Amount(value=0), False),
        ("Strong, with no refunds on sales", Amount(value=0), False),
        ("No new sales from 40 visits", Amount(value=0), True),
        ("Sales were zero", Amount(value=0), True),
        ("No one bought", Amount(value=1), False),
        ("Twenty-five sales", Amount(value=20), False),
        ("Twenty-five sales", Amount(value=5), False),
        ("Two hundred sales", Amount(value=2), False),
    ],
)
def test_what_counts_as_stating_a_figure(text, amount, is_stated):
    assert states(text, amount, "Sales in USD") is is_stated


@given(st.floats(-1e12, 1e12).filter(lambda x: not 0 < abs(x) < 1e-9), st.integers(0, 10**9))
def test_the_figure_that_a_finding_gives_is_accepted(value, whole):
    amount = Amount(value=plain_number(value), of=whole)
    assert states(f"It was {amount}.", amount)


@pytest.mark.parametrize(
    ("text", "backed", "beyond"),
    [
        ("The A4 sheet went out on 2024-07-30 at 14:00, in 2024-W31", [], []),
        ("The 2nd post went out on 30 July, and the next on Aug 2, 2024", [], []),
        ("7月30日の14時に2本目を出した", [], []),
        ("返信が２件届いた", [], ["2"]),
        ("Sales grew to 240 USD", [96], ["240"]),
        ("Sales were about 1.2k, from 1 200 visits and 3 Marketing posts", [1234], ["3"]),
        ("1 200 visits, up 45%", [0.452], ["1 200"]),
    ],
)
def test_which_numbers_of_a_text_are_beyond_those_backed(text, backed, beyond):
    assert numbers_beyond(text, backed) == beyond


def test_measure_shows_the_figure_its_weeks_and_its_rows(shop):
    shown = shop.retro("measure", "cta-posts", "--rows", "--limit", "2").out
    for part in ("3 of 30", "-  -  -  -  -  -  5  3", "words-1", "and 1 more"):
        assert part in shown
    (figure,) = shop.retro("measure", "cta-posts", "--week", W33, "--rows", "--json").json
    assert (figure["value"], figure["of"], figure["state"]) == (8, 30, "measured")
    assert [row["format"] for row in figure["rows"]] == ["cta"] * 8
    slip = shop.retro("measure", "cta-post")
    assert (slip.status, "Did you mean cta-posts?" in slip.err) == (2, True)
    assert "cta-posts: 3 of 30" in shop.retro("draft").out


def test_every_row_is_accounted_for(shop):
    path = post(shop, W30=5, W31=3)
    path.write_text(f"Posts\n{path.read_text()},cta,draft\nTotal,,\n")
    assert shop.retro("measure", "cta-posts", "--rows").out.splitlines()[-4:] == [
        "  63 rows: 3 counted, 27 not matching, 30 in other weeks, 3 left out",
        "    data/posts.csv:1  above the header",
        "    data/posts.csv:63  no time",
        "    data/posts.csv:64  a total",
    ]
    (figure,) = shop.retro("measure", "cta-posts", "--rows", "--json").json
    assert figure["otherRows"]["reasons"][-1] == {"place": "data/posts.csv:64", "reason": "a total"}


def test_the_example_counts_files_that_are_as_it_says(small):
    small.write(".retro/measures.yaml", small.retro("measure", "example").out)
    small.write("data/sales.csv", "Created date (UTC),Status,Amount\n2024-07-30 10:00,,9\n")
    small.write("data/posts.jsonl", "")
    small.write("data/orders/july.csv", "Order ID,Date\n1,2024-07-30\n")
    small.write("data/queue.json", '{"data": {"posts": [{"id": 1}, {"id": 2}]}}')
    assert [figure["value"] for figure in small.retro("measure", "--json").json] == [9, 0, 1, 2]


def test_a_text_without_the_whole_is_told_how_to_drop_it(shop):
    assert "`of:`" in shop.check(citing("3 posts went out")).only("measure.mismatch")["fix"]


@pytest.mark.parametrize("clock_reading", ["age(postedAt) > INTERVAL 1 day", "postedAt < today()"])
def test_a_measure_that_reads_the_clock_is_not_cached(shop, clock_reading):
    shop.write(".retro/measures.yaml", f"old: {{from: data/posts.csv, of: {clock_reading}}}")
    assert shop.retro("measure", "--json").json[0]["value"] == 150
    assert list(shop.root.glob(".retro/local/cache/measures/*")) == []


def test_an_item_must_state_its_figure_and_the_row_keeps_it(shop):
    assert (
        "is 3 of 30" in shop.check(citing("7 of 30 were CTA")).only("measure.mismatch")["message"]
    )
    assert "cta-posts?" in shop.check(citing("3 of 30", "cta-post")).only("measure.missing")["fix"]
    assert shop.check(citing("Just 2 posts are waiting", "queue")).rules == []
    result = shop.record(citing("Only 3 of 30 posts used the CTA format"))
    assert result.json["figures"] == {"measured": 1, "stated": 1}
    figure = shop.rows()[0]["media"]["bluesky"]["problem"][0]["figure"]
    assert (figure["value"], figure["of"]) == (3, 30)
    assert figure["definition"]["where"] == "format = 'cta'"
    assert (
        figure["digest"] == hashlib.sha256((shop.root / "data/posts.csv").read_bytes()).hexdigest()
    )
    assert "words-" not in shop.ledger().read_text()
    assert shop.retro("verify").status == 0


def test_unreadable_data_or_definitions_warn_and_refuse_no_week(shop):
    shop.write(".retro/measures.yaml", MEASURES + "other: {from: a.csv, were: x}\n")
    slip = shop.check(citing("3 of 30", "other")).only("measure.unknown")
    assert "measures.yaml:8" in slip["message"]
    assert shop.check(citing("3 of 30 were CTA")).rules == []
    (shop.root / "data/posts.csv").unlink()
    assert shop.check(citing("3 of 30 were CTA")).only("measure.unknown")["severity"] == "warning"
    shop.write(".retro/measures.yaml", "cta-posts: [")
    assert shop.retro("measure").status == 2
    assert shop.check(expecting()).rules == ["measure.missing"]
    result = shop.record(citing("3 of 30 were CTA"))
    assert (result.status, result.rules) == (0, ["measure.unknown"])
    assert "value" not in shop.rows()[0]["media"]["bluesky"]["problem"][0]["figure"]


def test_a_figure_cannot_be_written_into_a_draft(shop):
    item = {"text": "7 of 30 were CTA", "measure": "cta-posts", "figure": {"value": "7"}}
    assert sorted(shop.check(small_week(problem=[item])).rules) == [
        "draft.shape",
        "measure.mismatch",
    ]


@pytest.mark.parametrize(
    ("expect", "rule"),
    [
        ({"measure": "queue", "min": "1"}, "measure.missing"),
        ({"measure": "nothing", "min": "1"}, "measure.missing"),
        ({"measure": "cta-posts"}, "draft.shape"),
        ({"min": "1"}, "draft.shape"),
        ({"measure": "cta-posts", "min": "some"}, "draft.shape"),
        ({"measure": "cta-posts", "min": "3", "max": "2"}, "draft.shape"),
    ],
)
def test_an_expectation_must_be_one_that_can_be_judged(shop, expect, rule):
    assert shop.check(expecting(**expect)).rules == [rule]


def test_an_expectation_is_judged_by_its_own_definition_until_it_is_dropped(shop, clock):
    assert shop.record(expecting()).status == 0
    shop.write(".retro/measures.yaml", MEASURES.replace("format = 'cta'", "true"))
    refusal = shop.check(grading(shop, clock, W32, "kept")).only("prior.contradicted")
    assert "3 of 30" in refusal["message"]
    assert "partly" in refusal["fix"]
    for week, verdict in ((W32, "partly"), (W33, "kept"), (W34, "dropped"), ("2024-W35", "kept")):
        assert shop.record(grading(shop, clock, week, verdict)).status == 0
    judged = [
        [(found["outcome"], found["value"]) for found in row.get("judged", ())]
        for row in shop.rows()
    ]
    assert judged == [[], [("missed", 3)], [("met", 8)], [("missed", 0)], []]

    (shop.root / "data/posts.csv").unlink()
    shares = shop.retro("stats", "--json").json["figures"]
    counts = {(share["group"], share["label"]): (share["count"], share["of"]) for share in shares}
    assert counts["Expectations", "missed"] == (1, 1)
    assert counts["Expectations met, by kind", "commit-gate"] == (0, 1)
    assert counts["Expectations met, by age", "1 week later"] == (0, 1)
    assert "Expectations met, by age" in shop.retro("report", "--format", "md").out


def test_a_max_is_judged_and_unknown_data_contradicts_nothing(shop, clock):
    shop.record(expecting(measure="cta-posts", max="2.5"))
    assert shop.check(grading(shop, clock, W32, "kept")).rules == ["prior.contradicted"]
    post(shop, W32=2)
    assert shop.check(grading(shop, clock, W32, "kept")).rules == []
    (shop.root / "data/posts.csv").unlink()
    assert shop.check(grading(shop, clock, W32, "kept")).rules == ["measure.unknown"]


def test_an_export_that_ends_before_the_week_judges_nothing(shop, clock):
    shop.record(expecting())
    post(shop, W31=3)
    checked = shop.check(grading(shop, clock, W32, "kept"))
    assert "ends on 2024-07-29, before 2024-W32" in checked.only("measure.unknown")["message"]
    assert [found["outcome"] for found in checked.json["judged"]] == ["unknown"]


def test_a_complete_file_gives_a_true_zero_after_its_last_row(shop):
    shop.write(".retro/measures.yaml", MEASURES.replace("  where", "  complete: true\n  where"))
    assert "cta-posts  0 of 0" in shop.retro("measure", "--week", "2024-W40").out
    assert "data ends" not in shop.retro("measure", "--week", W34).out


def test_the_day_on_which_the_data_ends_follows_the_figure_everywhere(shop, clock):
    post(shop, W31=3)
    shop.retro("quota", "declare", WEEK, "--name", "CTA", "--target", 2, "--measure", "cta-posts")
    for command in (["measure"], ["draft"], ["quota", "check", WEEK]):
        assert "(data ends Mon 29 Jul)" in shop.retro(*command).out
    assert shop.retro("measure", "--json").json[0]["dataEnds"] == "2024-07-29"
    assert 'Write "3 of 30".' in shop.check(citing("4 of 30")).only("measure.mismatch")["fix"]
    shop.record(citing("Only 3 of 30 were CTA"))
    for command in (["show"], ["report", WEEK, "--format", "md"]):
        assert "data ends Mon 29 Jul" in shop.retro(*command).out


def test_so_does_the_day_on_which_it_begins(shop):
    shop.write("data/late.csv", "day\n2024-08-03\n2024-08-06\n")
    shop.write(".retro/measures.yaml", "cta-posts: {from: data/late.csv, time: day}\n")
    shop.retro("quota", "declare", WEEK, "--name", "CTA", "--target", 2, "--measure", "cta-posts")
    for command in (["measure"], ["quota", "check", WEEK]):
        assert "(data begins Sat 3 Aug)" in shop.retro(*command).out
        assert shop.retro(*command, "--json").json[0]["dataBegins"] == "2024-08-03"
    shop.record(citing("Only 1 was CTA"))
    for command in (
        ["show"],
        ["report", WEEK, "--format", "md"],
        ["report", WEEK, "--format", "html"],
    ):
        assert "data begins Sat 3 Aug" in shop.retro(*command).out


def test_a_running_weeks_promise_is_open(shop, clock):
    shop.record(expecting())
    clock.now = MONDAY_AFTER + timedelta(days=1)
    (judged,) = shop.retro("draft", W32, "--json").json["judged"]
    assert judged["outcome"] == "open"
    assert "is 3 of 30 so far, and it expects at least 7" in shop.retro("draft", W32).out


def test_an_unknown_figure_is_not_counted_as_measured(shop):
    (shop.root / "data/posts.csv").unlink()
    assert shop.record(citing("3 of 30 were CTA")).json["figures"] == {"measured": 0, "stated": 2}
    assert "0 figures measured" in shop.retro("report", WEEK, "--format", "md").out


def test_a_late_rewrite_keeps_the_recorded_figure_and_definition(shop, clock):
    week = expecting()
    week["media"]["bluesky"]["problem"] = [{"text": "Only 3 of 30", "measure": "cta-posts"}]
    shop.record(week)
    clock.now += timedelta(weeks=5)
    post(shop, W36=1)
    shop.write(".retro/measures.yaml", MEASURES.replace("'cta'", "'tip'"))
    shop.retro("draft", WEEK)
    assert (
        shop.retro("record", WEEK, "--supersede", "The summary had a slip in its wording").status
        == 0
    )
    first, second = shop.rows()
    assert (second["media"], second["promises"]) == (first["media"], first["promises"])
    assert shop.retro("diff", WEEK).status == 0


def test_item_commands_set_a_measure_and_an_expectation(shop):
    added = shop.retro("item", "add", "bluesky", "keep", "4 of 30", "--measure", "cta-posts")
    assert "measure.mismatch" in added.out
    options = ("--expect-measure", "cta-posts", "--expect-min", "7")
    shop.retro("item", "add", "bluesky", "try", CTA_A_DAY, *options)
    shop.retro("item", "set", "bluesky.tryNext[0].expect.max", "9")
    root = read_document("", shop.draft_path().read_bytes()).root
    expect = root.get(("media", "bluesky", "tryNext", 0, "expect")).plain()
    assert expect == {"measure": "cta-posts", "min": "7", "max": "9"}


def declare(project, name, target, *options):
    return project.retro("quota", "declare", W32, "--name", name, "--target", target, *options)


def test_quota_check_fails_only_while_a_measured_quota_is_short(shop):
    assert declare(shop, "Stock", 3, "--measure", "queu").status == 1
    declare(shop, "Stock", 3, "--measure", "queue")
    declare(shop, "CTA posts", 3, "--measure", "cta-posts")
    declare(shop, "Ideas", 9)

    def checked(*options):
        result = shop.retro("quota", "check", "--json", *options)
        return result.status, [(quota["value"], quota["state"]) for quota in result.json]

    assert checked() == (1, [(2, "short"), (3, "met"), (None, "unmeasured")])
    shop.write("data/queue.json", '[{"id": 1}, {"id": 2}, {"id": 3}]')
    assert checked(W32)[0] == 0
    (shop.root / "data/queue.json").unlink()
    assert checked() == (2, [(None, "unknown"), (3, "met"), (None, "unmeasured")])
    assert checked()[0] == 2


def test_quota_check_does_not_pass_on_a_quota_that_it_cannot_read(shop):
    declare(shop, "Stock", 3, "--measure", "queue")
    shop.ledger("quotas").write_text(shop.ledger("quotas").read_text()[:-9])
    result = shop.retro("quota", "check")
    assert result.status == 2
    assert "quotas.jsonl:1" in result.err


def test_a_measured_quota_is_judged_once_by_its_first_terms(shop, clock):
    shop.git("init")
    shop.commit("2024-07-01T09:00:00Z")
    declare(shop, "Ideas written down", 9)
    declare(shop, "CTA-format posts", 7, "--measure", "cta-posts")
    texts = (CTA_A_DAY, "Write down more ideas")
    tries = [a_try(text, "quota", W32) | {"text": text} for text in texts]
    counter = shop.record(small_week(tryNext=tries)).json["counters"]["bluesky"]["newTry"]
    assert counter["have"] == 2
    declare(shop, "CTA-format posts", 1, "--measure", "cta-posts")
    shop.write("test/new.test.js", "test('feeds load', () => assert.ok(feeds().length > 1));\n")
    week = grading(shop, clock, W32, "kept")
    medium = week["media"]["bluesky"]
    medium["tryNext"] = [a_try("feeds", reference="test/new.test.js")]
    assert "at least 7" in shop.check(week).only("prior.contradicted")["message"]
    medium["priorTryReview"][0]["verdict"] = "partly"
    assert shop.record(week).status == 0
    assert shop.check(grading(shop, clock, W33, "kept")).json["judged"] == []


def test_the_app_never_waits_and_shows_what_was_gathered(shop, monkeypatch):
    declare(shop, "Stock", 3, "--measure", "queue")
    facts = gather_facts(shop.workspace)

    def parsed(measure):
        document = read_document("draft", as_yaml(citing("3 of 30 were CTA", measure)).encode())
        return parse_draft(document, facts, Week.parse(WEEK))

    facts = with_receipts(shop.workspace, facts, parsed("cta-posts"), survey=True)
    monkeypatch.setattr(subprocess, "Popen", None)
    place = ItemPath("bluesky", "problem", 0)
    typing = check(parsed("cta-p"), facts)
    assert (typing.is_pending, typing.errors) == (True, [])
    assert "checking" in words(
        measure_report.draft_item_lines(
            typing.validation.data, place, typing.validation.items[place]
        )
    )
    typed = check(parsed("cta-posts"), facts)
    assert typed.ok
    shown = words(
        measure_report.draft_item_lines(typed.validation.data, place, typed.validation.items[place])
    )
    assert all(part in shown for part in ("3 of 30", "last 8 weeks", "words-2"))
    measured = facts.measured
    offers = measure_report.measure_offers(measured, Week.parse(WEEK), "format")
    assert [name for name, _ in offers] == ["cta-posts"]
    assert measure_report.files_read(measured, "cta-posts") == ["data/posts.csv"]
    assert words(measure_report.quota_lines(facts, Week.parse(W32), "bluesky")) == "… 2/3: Stock"


def test_unchanged_data_is_not_counted_again_and_a_same_size_edit_is(shop, monkeypatch):
    week = citing("3 of 30 were CTA")
    assert shop.check(week).rules == []
    path = shop.root / "data/posts.csv"
    before = path.stat()
    with monkeypatch.context() as patch:
        patch.setattr("retrogate.measures.results._run_worker", None)
        assert shop.check(week).rules == []
    path.write_text(path.read_text().replace("cta", "tip"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert shop.check(week).rules == ["measure.mismatch"]


def test_a_project_with_no_measures_loads_nothing_that_counts(small):
    small.draft(small_week())
    for command in ("check", "draft", "record"):
        imports = small.process(
            command, WEEK, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        ).err
        assert "retrogate.week.check" in imports
        assert "duckdb" not in imports


def test_a_cell_that_a_warning_quotes_stays_out_of_the_ledger(shop):
    shop.write("data/sales.csv", "usd\n1\n2\nsomeone@example.com\n")
    shop.write(".retro/measures.yaml", "sales: {from: data/sales.csv, value: sum(usd)}")
    assert "someone@" in shop.record(citing("USD 3", "sales")).only("measure.unknown")["message"]
    assert "the column usd holds" in shop.ledger().read_text()
    assert "someone@" not in shop.ledger().read_text()


def test_a_key_that_a_warning_names_stays_out_of_the_ledger(shop):
    shop.write("orders.json", '{"someone@example.com": [], "other@example.com": []}')
    shop.write(".retro/measures.yaml", "orders: {from: orders.json}")
    assert "someone@" in shop.record(citing("Just 3", "orders")).only("measure.unknown")["message"]
    assert "someone@" not in shop.ledger().read_text()


def test_a_cell_that_makes_one_week_unknown_stays_out_of_a_report(shop):
    shop.write("data/sales.csv", "day,usd\n2024-07-23,1\n2024-07-30,someone@example.com\n")
    shop.write(".retro/measures.yaml", "sales: {from: data/sales.csv, time: day, value: sum(usd)}")
    shop.record(small_week())
    report = shop.retro("report", "--format", "md").out
    assert "the column usd holds" in report
    assert "someone@" not in report
