"""Problems that return, and the Try items that were to solve them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrogate.documents.yaml_reader import read_document
from retrogate.ledgers.gather_facts import gather_facts
from retrogate.models.near_copies import NearCopies, likeness
from retrogate.models.week import Week
from retrogate.week.item_edits import ItemEditor
from retrogate.week.problems import returning_problems

from driving import operator
from support import PREVIOUS_WEEK, REASON, WEEK, a_try, a_week, small_week

UNLISTED = "No new product was listed"
THURSDAYS = "List one product every Thursday"


def week_before(back):
    return str(Week.parse(WEEK) - back)


def week_with(*problems, back=0, solves=None):
    week = small_week(week_before(back), problem=list(problems))
    if solves:
        week["media"]["bluesky"]["tryNext"][0] |= {"text": THURSDAYS, "solves": solves}
    return week


def record(project, *problems, rewrite=False, **options):
    reason = ("--supersede", REASON) if rewrite else ()
    result = project.record(week_with(*problems, **options), *reason)
    assert result.status == 0, result.findings


def said(result):
    """The messages about repeats, by their rules."""
    about = ("problem", "item")
    return {f["rule"]: f["message"] for f in result.findings if f["rule"].startswith(about)}


def returning(project):
    weeks = gather_facts(project.workspace).weeks
    return returning_problems(weeks, Week.parse(WEEK), back=100)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (UNLISTED, "Again no new product was listed"),
        (UNLISTED, "We still have not listed any new products this week"),
        ("3 posts linked to a removed page", "Two posts link to removed pages"),
        ("Two posts linked to a removed page", "Two posts linked to a deleted page"),
        ("新商品を出せなかった", "今週も新商品を出せなかった"),
        ("新商品を出せなかった", "3週連続で、新しい商品を一つも出せていない"),
        ("コメントへの返信が遅れた", "またコメントの返信が遅れてしまった"),
    ],
)
def test_a_near_copy_is_known(earlier, later):
    copies = NearCopies()
    copies.add(earlier, "it")
    assert copies.of(later) == ["it"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("An article had no cover", "An article had no subtitle"),
        ("Sales fell", "Clicks fell"),
        ("Refunds", "Refunds took a week"),
        ("記事に表紙がなかった", "記事に副題がなかった"),
        ("公開した記事にカバーがない", "公開した記事にタグがない"),
        ("売上が減った", "売上が増えた"),
        ("わからなかった", "できなかった"),
    ],
)
def test_another_matter_in_like_words_is_no_near_copy(one, other):
    assert likeness(one, other) == 0


@given(st.text(), st.text())
def test_likeness_is_mutual_and_every_text_finds_itself(one, other):
    copies = NearCopies()
    copies.add(one, "it")
    assert copies.of(one) == ["it"]
    assert likeness(one, other) == likeness(other, one)


def test_a_problem_that_is_true_for_a_fourth_week_returns_with_no_try(small):
    for back in (3, 2, 1):
        record(small, UNLISTED, back=back)
    result = small.check(week_with(f"Again {UNLISTED}"))
    assert result.status == 0
    assert list(said(result)) == ["problem.returned"]
    assert "4 weeks since 2024-W28; no Try" in said(result)["problem.returned"]


def test_the_try_that_should_have_ended_it_is_named(small):
    record(small, UNLISTED, back=2, solves=["No new"])
    record(small, "A refund was late", back=1)
    record(small, {"text": "The shop looks stale", "repeats": "no NEW product"})
    (problem,) = returning(small)
    assert problem.text == "The shop looks stale"
    assert problem.summary == f'2 weeks since 2024-W29; "{THURSDAYS}" (2024-W29) was to solve it'


def test_a_try_of_the_same_week_has_not_failed_yet(small):
    record(small, UNLISTED, back=1)
    result = small.check(week_with(UNLISTED, solves=["No new"]))
    assert f'now "{THURSDAYS}" is to solve it' in said(result)["problem.returned"]


@pytest.mark.parametrize(
    ("week", "message"),
    [
        (week_with({"text": "Late", "repeats": "No new prodcut was listed"}), "is no Problem"),
        (week_with({"text": "Late", "repeats": "No new"}), "the start of 2 Problems"),
        (week_with("Slow replies", {"text": "Late", "repeats": "Slow"}), "of an earlier week"),
        (week_with("No new tag got used", solves=["No new"]), "the start of 3 Problems"),
    ],
)
def test_a_link_must_name_one_problem(small, week, message):
    record(small, UNLISTED, "No new reader subscribed", back=1)
    result = small.check(week)
    assert result.status == 1
    assert message in said(result)["problem.missing"]


def test_a_whole_text_wins_over_one_that_only_starts_so(small):
    assert said(small.check(week_with("Slow", "Slow replies lost us orders", solves="Slow"))) == {}


def test_the_same_words_in_two_media_mean_the_items_own(project):
    earlier, later = a_week(PREVIOUS_WEEK), a_week()
    for medium in ("gumroad", "devto"):
        earlier["media"][medium]["problem"][0] = UNLISTED
    earlier["media"]["gumroad"]["tryNext"][0]["solves"] = [UNLISTED]
    assert project.record(earlier).status == 0
    later["media"]["gumroad"]["problem"][0] = {"text": "A stale shop", "repeats": UNLISTED}
    assert "was to solve it" in said(project.check(later))["problem.returned"]


def test_rewording_either_end_breaks_no_link(small):
    record(small, UNLISTED, back=1, solves=["No new"])
    stale = {"text": "The shop looks stale", "repeats": "No new"}
    record(small, stale)
    record(small, "The catalogue stood still", back=1, solves=["No new"], rewrite=True)
    record(small, stale | {"text": "Nothing fresh is on sale"}, rewrite=True)
    (problem,) = returning(small)
    assert problem.weeks == [PREVIOUS_WEEK, WEEK]
    assert problem.tried.text == THURSDAYS


def test_a_rewrite_can_take_a_link_back(small):
    record(small, UNLISTED, back=1)
    record(small, {"text": "The shop looks stale", "repeats": "No new"})
    record(small, "The shop looks stale", rewrite=True)
    assert returning(small) == []


def test_a_rewrite_draft_holds_the_links_as_they_were_written(small):
    record(small, UNLISTED, back=1)
    record(small, {"text": "A stale shop", "repeats": "No new"}, solves=["A stale"])
    small.retro("draft", WEEK)
    assert small.retro("record", WEEK, "--supersede", REASON).status == 0
    first, second = (row["media"]["bluesky"] for row in small.rows()[1:])
    assert second["problem"] == first["problem"]
    assert second["tryNext"][0]["solved"] == [first["problem"][0]["id"]]


def test_a_problem_keeps_its_count_and_its_try_beyond_the_recent_weeks(small):
    record(small, UNLISTED, back=20, solves=["No new"])
    for back in range(19, 1, -1):
        small.append_line({"week": week_before(back), "keep": ["Posted"]})
    assert said(small.check(week_with(UNLISTED, back=1))) == {}
    record(small, {"text": "The shop looks stale", "repeats": "No new"}, back=1)
    message = said(small.check(week_with("The shop still looks stale")))["problem.returned"]
    assert f'3 weeks since {week_before(20)}; "{THURSDAYS}"' in message


def test_imported_weeks_are_linked_by_their_words(small):
    rows = [{"week": week_before(back), "problem": ["新商品を出せなかった"]} for back in (2, 1)]
    old = small.write("old.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert small.retro("import", old).status == 0
    record(small, "今週も新商品を出せなかった")
    assert [len(problem.weeks) for problem in returning(small)] == [3]


@pytest.mark.parametrize(("reference", "rules"), [("lint", []), (None, ["item.repeated"])])
def test_a_try_worded_like_last_weeks_repeats_it_only_with_the_same_mechanism(
    small, reference, rules
):
    earlier = a_try() | {"text": "Each published jq article has a subtitle"}
    assert small.record(small_week(PREVIOUS_WEEK, tryNext=[earlier])).status == 0
    later = a_try("cover", "cli", reference) if reference else a_try("cover")
    later["text"] = "Each published jq article has a cover"
    assert list(said(small.check(small_week(tryNext=[later])))) == rules


def test_item_add_takes_both_links(small):
    record(small, UNLISTED, back=1)
    small.draft(small_week())
    add = "item", "add", "--week", WEEK, "bluesky"
    small.retro(*add, "problem", "A stale shop", "--repeats", "No new")
    small.retro(*add, "try", THURSDAYS, "--solves", "A stale")
    result = small.retro("check", WEEK, "--json")
    assert "is to solve it" in said(result)["problem.returned"]


async def test_the_form_offers_problems(small):
    record(small, UNLISTED, back=1)
    small.draft(week_with("Replies were slow, and short"))
    async with operator(small) as ui:
        await ui.press(*["down"] * 6, "enter", *["tab"] * 6)
        assert ui.review.focused_field.name == "solves"
        assert f"{PREVIOUS_WEEK} {UNLISTED}" in await ui.sees()
        await ui.type("slow\n")
        await ui.press("shift+tab", "end")
        await ui.type(", product\n")
        (item,) = ui.session.report.validation.tries.values()
        assert item.solves == ["Replies were slow, and short", UNLISTED]


# A Problem that is reworded keeps the Try items that solve it.

REWORDED = "The shop gained nothing to sell"


def solves_in_draft(project):
    root = read_document("draft", project.draft_path().read_bytes()).root
    return root.get(("media", "bluesky", "tryNext", 0, "solves")).plain()


@pytest.mark.parametrize(
    ("solves", "text", "followed"),
    [
        (["No new", "A link"], REWORDED, [REWORDED, "A link"]),
        ([UNLISTED], REWORDED, [REWORDED]),
        (["No new"], "No new sheet went on sale", ["No new"]),
    ],
)
def test_a_link_follows_the_problem_that_item_set_rewords(small, solves, text, followed):
    small.draft(week_with(UNLISTED, "A link was dead", solves=solves))
    assert small.retro("item", "set", "bluesky.problem[0]", text).status == 0
    assert (solves_in_draft(small), small.retro("check").status) == (followed, 0)


def test_a_link_follows_when_the_list_of_problems_is_written_anew(small):
    small.draft(week_with(UNLISTED, solves=[UNLISTED]))
    editor = ItemEditor(small.workspace, Week.parse(WEEK), gather_facts(small.workspace))
    editor.write({"media": {"bluesky": {"problem": [{"text": REWORDED}]}}}, None)
    assert solves_in_draft(small) == [REWORDED]


def test_a_link_holds_when_the_file_rewords_its_problem_a_little(small):
    old = "Sales of the desk bundle fell to 240 USD after the launch code ended"
    record(small, old.replace("240", "96"), solves=[old])
    assert small.rows()[-1]["media"]["bluesky"]["tryNext"][0]["solved"]


async def test_a_link_follows_a_problem_that_is_typed_anew_and_undoes_with_it(small):
    small.draft(week_with(UNLISTED, solves=["No new"]))
    async with operator(small) as ui:
        await ui.press(*"jjjj", "enter", "ctrl+u")
        await ui.sync()
        await ui.type(f"{REWORDED}\n")
        await ui.sync()
        assert solves_in_draft(small) == [REWORDED]
        await ui.press("ctrl+z")
        await ui.sync()
        assert solves_in_draft(small) == ["No new"]


def test_one_entry_of_a_list_is_set_added_and_removed(small):
    small.draft(week_with(UNLISTED, "A link was dead", solves=["Nothing like it"]))
    entry = small.retro("check", "--json").only("problem.missing")["path"]
    assert small.retro("item", "set", "bluesky.tryNext[0].solves[0]", "No new").status == 0
    small.retro("item", "set", "bluesky.tryNext[0].solves[1]", "A link")
    assert solves_in_draft(small) == ["No new", "A link"]
    small.retro("item", "remove", entry)
    assert solves_in_draft(small) == ["A link"]
    for path, complaint in {
        "solves[5]": "the list has 1",
        "operation[0]": "operation is no list",
        "solves[x]": "is no field of tryNext",
    }.items():
        assert complaint in small.retro("item", "set", f"bluesky.tryNext[0].{path}", "x").err
