"""What the brief says of a week, and the charts that the reports draw of it."""

import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrogate.authority.reviewing import add_note, answer_decision
from retrogate.documents.yaml_reader import read_document
from retrogate.ledgers.gather_facts import gather_facts
from retrogate.models.paths import WHOLE_WEEK
from retrogate.models.week import Week
from retrogate.reports.brief import DECIDE, WENT, WORRY, brief_of
from retrogate.reports.charts import bar_chart
from retrogate.reports.data_reading import DataFindings, News
from retrogate.reports.outline import lists_of, section_lines
from retrogate.reports.week_reading import WeekReading, week_code
from retrogate.week.answers import owner_decisions
from retrogate.week.check import check
from retrogate.week.look_up import with_receipts
from retrogate.week.parse import parse_draft

from routines import build, needs_sandbox
from support import (
    BEFORE,
    MIDWEEK,
    PREVIOUS_WEEK,
    REASON,
    SMALL_POLICY,
    WEEK,
    a_try,
    as_yaml,
    cites,
    kana,
    phrase,
    small_week,
)

SALES = "sales: {label: Sales in USD, from: sales.csv, time: day, value: sum(usd)}\n"
REFUNDS = "Refund up to USD 15 without asking"
BUNDLE = "Sell the three sheets as a bundle"


def record(project, content):
    result = project.record(content)
    assert result.status == 0, result.findings


def brief(project, week=WEEK):
    """The lines of each section, by its title."""
    passages = project.retro("report", week).out.split("\n\n")[1:4]
    return {title: lines for title, *lines in (passage.split("\n") for passage in passages)}


def sell(project, **usd_by_week):
    """On each week's Sunday, so that its data is whole."""
    sundays = ((Week.parse(f"2024-{week}") + 1).monday - timedelta(days=1) for week in usd_by_week)
    rows = (f"{day},{usd}\n" for day, usd in zip(sundays, usd_by_week.values(), strict=True))
    project.write("sales.csv", "day,usd\n" + "".join(rows))


@pytest.fixture
def shop(small):
    """A Try of the week before promised sales of 200, and they came to 155."""
    small.write(".retro/measures.yaml", SALES)
    sell(small, W29=60, W30=116, W31=155, W32=1)
    promise = a_try() | {"text": BUNDLE, "expect": {"measure": "sales", "min": "200"}}
    cited = {"text": "Sales came to 116", "measure": "sales"}
    record(small, small_week(PREVIOUS_WEEK, keep=[cited], tryNext=[promise]))
    record(small, small_week(tryNext=[a_try("other")]))
    return small


def test_with_no_measures_it_stands_and_says_how_to_add_one(small):
    record(small, small_week())
    sections = brief(small)
    assert list(sections) == [WENT, DECIDE, WORRY]
    assert "`retro measure example`" in sections[WENT][0]
    assert sections[DECIDE] == ["· Nothing"]
    assert sections[WORRY] == ["· Nothing"]


def test_it_opens_with_each_figure_its_change_and_the_promises(shop):
    assert brief(shop)[WENT][:3] == [
        "·····▄▆▇  155  ▲ 39  Sales in USD",
        "· Promises: 1 missed",
        f"✗ Missed: {BUNDLE}  Sales in USD: 155, and it promised at least 200",
    ]


def test_a_figure_that_a_week_recorded_stands_after_the_export_has_moved_on(shop):
    sell(shop, W31=155, W32=1)
    assert "116  ▲ 56  Sales in USD" in brief(shop, PREVIOUS_WEEK)[WENT][0]
    assert "2024-W30  116  █" in shop.retro("report", "--format", "md").out


def test_a_week_that_cites_no_measure_shows_each_but_a_stock_wherever_it_is_printed(shop):
    shop.write(".retro/measures.yaml", SALES + "stock: {label: On the shelf, from: sales.csv}\n")
    record(shop, small_week("2024-W29", tryNext=[a_try("third")]))
    shown = shop.retro("show", WEEK).out
    assert "155  ▲ 39  Sales in USD" in shown
    assert "On the shelf" not in shown
    assert re.search(r"▇  60 +Sales in USD", shop.retro("report").out)


def test_a_running_week_is_not_compared_with_a_whole_one(shop, clock):
    clock.now -= timedelta(days=2)
    assert "155  so far  Sales in USD" in brief(shop)[WENT][0]


@pytest.mark.parametrize("week", [[WEEK], []], ids=["one week", "all"])
def test_a_chart_marks_where_a_try_began(shop, week):
    markdown = shop.retro("report", *week, "--format", "md").out
    assert re.search(r"2024-W30  116  █+\n┄+  \(1\)\n2024-W31  155  █+\n", markdown)
    assert f"- (1) Try: {BUNDLE} · promised at least 200 · ✗ missed (155)" in markdown
    html = shop.retro("report", *week, "--format", "html").out
    assert '<svg x="66.667%" class="flag">' in html  # after the second of three weeks


def test_a_report_says_why_a_figure_is_unknown_and_quotes_no_data(shop):
    shop.write("sales.csv", "day,usd\n2024-07-30,buyer@example.com\n")
    for format_ in ("md", "html"):
        page = shop.retro("report", WEEK, "--format", format_).out
        assert "unknown" in page
        assert "buyer" not in page


@given(st.lists(st.none() | st.integers(-(10**9), 10**9), min_size=1, max_size=20))
def test_every_bar_lies_inside_its_chart_and_touches_the_axis(values):
    chart = bar_chart("", {Week.parse(WEEK) + n: value for n, value in enumerate(values)})
    for bar in chart.bars:
        assert 0 <= bar.top <= bar.top + bar.height <= 100.001
        assert pytest.approx(chart.zero, abs=1e-6) in (bar.top, bar.top + bar.height)


def test_a_decision_is_asked_in_later_weeks_until_it_has_its_answer(small):
    decision = a_try("refund", "owner-decision", "") | {"text": REFUNDS}
    record(small, small_week(PREVIOUS_WEEK, tryNext=[decision]))
    record(small, small_week())
    assert brief(small)[DECIDE][0] == f"? {REFUNDS}  Bluesky, {PREVIOUS_WEEK}"

    facts = small.operator.facts()
    [asked] = owner_decisions(facts, Week.parse(WEEK), facts.weeks.winners()[-1].draft)
    answer_decision(small.operator, asked, False, "Ask me each time")
    assert REFUNDS not in "".join(brief(small)[DECIDE])
    assert brief(small, PREVIOUS_WEEK)[DECIDE][:2] == [
        f"✗ Declined: {REFUNDS}  Bluesky",
        "    operator: Ask me each time",
    ]


def test_a_backlog_of_decisions_does_not_fill_the_page(small):
    asks = [a_try(name, "owner-decision", "") for name in "abcdefgh"]
    record(small, small_week(PREVIOUS_WEEK, tryNext=asks))
    record(small, small_week())
    lines = [line for line in brief(small)[DECIDE] if "check" in line or "older" in line]
    assert [line[0] for line in lines] == ["?", "?", "?", "·"]
    assert lines[-1] == "· 5 older decisions have no answer"


def test_routines_looser_rules_and_notes_stand_under_what_to_decide(small):
    record(small, small_week())
    build(small, purpose="Sum up the orders")
    small.policy(SMALL_POLICY + "graceDays: 5\n")
    add_note(small.operator, Week.parse(WEEK), WHOLE_WEEK, "", "Keep the price for January")
    assert brief(small)[DECIDE] == [
        "? Adopt the routine digest? Sum up the orders  waiting 0 days",
        "? Accept a looser rule? graceDays rose from 3 to 5",
        "· Note to the agent: Keep the price for January",
    ]


def test_mechanisms_that_are_gone_are_named_and_many_are_one_incident(small):
    record(small, small_week(PREVIOUS_WEEK))
    for name in "abcd":
        small.write(f"test/{name}.test.js", f"test('{name}', () => assert.ok({name}()));\n")
    record(small, small_week(tryNext=[cites(f"test/{name}.test.js", name=name) for name in "abcd"]))
    (small.root / "test/links.test.js").unlink()
    earlier = small_week(PREVIOUS_WEEK)["media"]["bluesky"]["tryNext"][0]["text"]
    assert brief(small)[WORRY] == [
        "✗ untraced  1 gone",
        f"    A mechanism is gone: {earlier}  a Try of {PREVIOUS_WEEK}",
    ]
    for name in "abcd":
        (small.root / f"test/{name}.test.js").unlink()
    assert brief(small)[WORRY][0] == "✗ untraced  5 gone"
    assert len(brief(small)[WORRY]) == 4
    assert earlier in small.retro("report", WEEK, "--format", "html").out


def test_a_problem_that_is_back_names_the_try_that_was_to_solve_it(small):
    fault = "No new product was listed"
    solving = a_try() | {"text": BUNDLE, "solves": [fault]}
    record(small, small_week(PREVIOUS_WEEK, problem=[fault], tryNext=[solving]))
    record(small, small_week(problem=[{"text": "The shelf stayed as it was", "repeats": fault}]))
    assert brief(small)[WORRY] == [
        f"! Back again: The shelf stayed as it was  2 weeks since {PREVIOUS_WEEK}; "
        f'"{BUNDLE}" ({PREVIOUS_WEEK}) was to solve it'
    ]
    assert f"stayed as it was  ! back again\n    repeats: {fault}" in small.retro("show").out


@needs_sandbox
def test_a_test_that_was_edited_to_pass_opens_to_the_edit(repo):
    repo.policy("media: {bluesky: {}}\nfloors: {keep: 1, problem: 1, newTry: 0}\ntestCommand: [sh]")
    repo.scripts(test="sh test/a.sh")
    repo.commit("2024-07-24T09:00:00Z", {"test/a.sh": "grep -q three limit\n", "limit": "three"})
    record(repo, small_week(PREVIOUS_WEEK, tryNext=[cites("test/a.sh")]))
    repo.commit(MIDWEEK, {"test/a.sh": "grep -q t limit\n", "limit": "two"})
    record(repo, small_week(tryNext=[]))
    markdown = repo.retro("report", WEEK, "--format", "md").out
    assert f"A test was edited to pass: {a_try('a')['text']}" in markdown
    assert "- grep -q three limit\n+ grep -q t limit" in markdown


def test_a_test_of_code_that_nothing_uses_is_a_worry(repo):
    repo.commit(BEFORE)
    case = "import { tidy } from '../lib/tidy.js';\n"
    case += "test('tidy', () => assert.equal(tidy(' a'), 'a'));\n"
    code = "export function tidy(text) { return text.trim(); }\n"
    repo.commit(MIDWEEK, {"lib/tidy.js": code, "test/tidy.test.js": case})
    record(repo, small_week(tryNext=[cites("test/tidy.test.js")]))
    assert brief(repo)[WORRY] == [f"! Tests code that nothing uses: {a_try('a')['text']}  Bluesky"]


def test_an_overrides_command_is_whole_on_this_machine_and_masked_in_what_is_sent(small, clock):
    rule = "{id: wait, why: So, program: echo, flag: --delay, equals: two}"
    small.write(".retro/protocol.yaml", f"rules: [{rule}]")
    monday, clock.now = clock.now, clock.now - timedelta(days=3)
    command = ("echo", "jq-group-by", "--delay", "0")
    assert small.retro("run", "--override", REASON, "--", *command).status == 0
    clock.now = monday
    record(small, small_week())
    assert brief(small)[WORRY] == [f"! Overridden: {REASON}  {' '.join(command)}"]
    assert " ".join(command) in small.retro("show").out
    for format_ in ("md", "html"):
        page = small.retro("report", "--format", format_).out
        assert REASON in page
        assert "jq-group-by" not in page


def sent(project):
    return [project.retro("report", WEEK, "--format", to).out for to in ("md", "html")]


def test_a_false_figure_in_a_summary_is_marked_and_the_fall_is_a_worry(small, clock):
    small.write(".retro/measures.yaml", SALES)
    sell(small, W27=60, W28=116, W29=155, W30=175, W31=96)
    summary = f"Sales grew to 240 USD. {kana(60)}"
    cited = {"text": "Sales fell 45% from 175 to 96, on 900 visits", "measure": "sales"}
    record(small, small_week(summaryJa=summary, problem=[cited]))
    assert brief(small)[WORRY] == [
        "! Sales in USD fell by 45%, from 175 to 96 (data ends Sun 4 Aug)"
    ]
    for page in (*sent(small), small.retro("show").out):
        assert re.findall(r"s own figures?: ([\d, ]+)", page) == ["240", "900"]
        assert "fell by 45%" in page


def test_a_summary_may_give_what_its_medium_cites_but_not_last_weeks_figure(shop):
    cited = {"text": "Sales came to 60", "measure": "sales"}
    sell(shop, W28=240, W29=60, W30=1)
    summary = f"Sales were 60, and then grew to 240. {kana(60)}"
    record(shop, small_week("2024-W29", summaryJa=summary, keep=[cited], tryNext=[a_try("c")]))
    assert f"{summary}  agent's own figure: 240\n" in shop.retro("show", "2024-W29").out


def test_a_running_week_has_not_fallen(small, clock):
    small.write(".retro/measures.yaml", SALES)
    sell(small, W27=170, W28=180, W29=170, W30=175, W31=20)
    clock.now -= timedelta(days=2)
    record(small, small_week())
    assert brief(small)[WORRY] == ["· Nothing"]


@pytest.mark.parametrize("builds_on_one_file", [False, True])
def test_it_says_when_citations_have_flattened(small, builds_on_one_file):
    for number in range(28, 32):
        names = [phrase(number, index).replace(" ", "") for index in range(8)]
        files = [f"test/{'all' if builds_on_one_file else name}.test.js" for name in names]
        for name, file in zip(names, files, strict=True):
            with (small.root / file).open("a") as stream:
                stream.write(f"test('{name}', () => assert.ok({name}()));\n")
        tries = [cites(f"{f}::{n}", name=phrase(n)) for f, n in zip(files, names, strict=True)]
        record(small, small_week(f"2024-W{number}", tryNext=tries))
    assert "sprawl" not in "".join(brief(small, PREVIOUS_WEEK)[WORRY])
    is_said = "sprawl: 32 of the 32 files" in "".join(brief(small)[WORRY])
    assert is_said != builds_on_one_file


def test_it_says_the_floors_that_the_week_was_held_to(small):
    record(small, small_week())
    small.policy("media: {bluesky: {}}\n")
    for page in (*sent(small), small.retro("show").out):
        assert "Held to at least 1 Keep, 1 Problem, 1 new Try in each medium." in page


def test_a_missed_promise_is_not_red(shop):
    assert 'class="bad' not in sent(shop)[1]


@pytest.mark.parametrize(("verdict", "is_red"), [("dropped", False), ("kept", True), (None, True)])
def test_mechanisms_that_were_dropped_on_purpose_are_not_red(small, verdict, is_red):
    names = [phrase(number).replace(" ", "") for number in range(18)]
    for name in names:
        small.write(f"test/{name}.test.js", f"test('it', () => assert.ok({name}()));\n")
    tries = [cites(f"test/{name}.test.js", name=phrase(name)) for name in names]
    record(small, small_week(PREVIOUS_WEEK, tryNext=tries))
    for name in names:
        (small.root / f"test/{name}.test.js").unlink()
    grades = [{"try": one["text"], "verdict": verdict, "note": "The shop closed"} for one in tries]
    week = small_week(priorTryReview=grades if verdict else [])

    facts = gather_facts(small.workspace)
    parsed = parse_draft(read_document("draft", as_yaml(week).encode()), facts, Week.parse(WEEK))
    facts = with_receipts(small.workspace, facts, parsed, survey=True)
    validation = check(parsed, facts).validation
    code = week_code(small.root, facts, Week.parse(WEEK), validation.tries, is_recorded=False)
    reading = WeekReading(validation, (), code, DataFindings(News()))
    lines = section_lines([*brief_of(reading), *lists_of(reading)], is_open=False)
    assert any(tone == "bad" for line in lines for _, tone in line) == is_red
    if not is_red:
        record(small, week)
        assert '"bad mark"' not in sent(small)[1]
        assert '"bad">✗' not in sent(small)[1]
        assert "✗" not in small.retro("audit").out


def test_status_tells_a_hook_that_has_not_run_from_one_that_is_not_installed(repo):
    assert "sets it up" in repo.retro("status").out
    assert repo.retro("init", "--agent", "claude").status == 0
    said = "The agent's hook is installed, and has watched on no day yet this week.\n"
    assert repo.retro("status").out.endswith(said)
