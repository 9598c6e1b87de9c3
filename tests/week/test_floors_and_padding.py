import pytest

from support import MEDIA, PREVIOUS_WEEK, a_try, a_week, kana, small_week


def test_a_week_exactly_at_every_floor_passes(project):
    result = project.check(a_week())
    assert (result.status, result.json["ok"], result.rules) == (0, True, [])
    at_floor = {
        "keep": {"have": 5, "need": 5},
        "problem": {"have": 5, "need": 5},
        "newTry": {"have": 10, "need": 10, "total": 10, "proved": 0},
        "summaryJa": {"have": 60, "need": 60},
    }
    assert list(result.json["counters"].items()) == [(name, at_floor) for name in MEDIA]


@pytest.mark.parametrize(
    ("field", "rule"),
    [
        ("keep", "floor.keep"),
        ("problem", "floor.problem"),
        ("tryNext", "floor.new-try"),
        ("summaryJa", "floor.summary"),
    ],
)
def test_one_short_in_one_medium_is_refused(project, field, rule):
    week = a_week()
    week["media"]["devto"][field] = week["media"]["devto"][field][:-1]
    result = project.check(week)
    finding = result.only(rule)
    assert (result.status, finding["medium"], finding["path"]) == (
        1,
        "devto",
        f"media.devto.{field}",
    )
    assert (
        project.draft_path().read_text().split("\n")[finding["line"] - 1].strip().startswith(field)
    )


def test_existing_items_are_welcome_and_do_not_count(project):
    week = a_week()
    tries = week["media"]["bluesky"]["tryNext"]
    tries += [a_try("old", status="existing"), a_try("older", status="existing")]
    assert project.check(week).status == 0
    tries[0]["mechanized"]["status"] = "existing"
    result = project.check(week)
    assert (
        "9 new Try of 12 in total and needs 10; existing items"
        in result.only("floor.new-try")["message"]
    )
    assert result.json["counters"]["bluesky"]["newTry"] == {
        "have": 9,
        "need": 10,
        "total": 12,
        "proved": 0,
    }


@pytest.mark.parametrize(
    ("parent", "field", "floor"),
    [(None, "operation", 30), ("mechanization", "note", 40), ("mechanized", "what", 10)],
)
def test_each_try_field_has_its_floor(small, parent, field, floor):
    item = a_try()
    holder = item[parent] if parent else item
    holder[field] = kana(floor)
    assert small.check(small_week(tryNext=[item])).rules == []
    for short in (kana(floor - 1), f"  {kana(floor - 1)}\u200b\n", None):
        holder[field] = short
        assert small.check(small_week(tryNext=[item])).rules == [f"floor.{field}"]


def test_floors_are_data_and_a_finding_quotes_the_reason(project):
    project.policy(
        "media:\n  bluesky:\n  devto: {floors: {keep: {min: 3}}}\n"
        "floors: {keep: {min: 2, why: Two show a pattern}, problem: 0, newTry: 0}\n"
    )
    finding = project.check(a_week(media=["bluesky", "devto"], keep=2, problem=0, tries=0)).only(
        "floor.keep"
    )
    assert (finding["medium"], finding["why"]) == ("devto", "Two show a pattern")


@pytest.mark.parametrize(
    "padding", [None, "", {"text": " "}, "\u200b" * 40, "TODO", "TBD", "aaaaaaaa"]
)
def test_padding_is_an_error_and_fills_no_floor(small, padding):
    result = small.check(small_week(keep=[padding]))
    assert result.rules == ["floor.keep", "item.placeholder"]


def test_a_placeholder_does_not_fill_a_field_either(small):
    item = a_try() | {"operation": "x" * 30}
    result = small.check(small_week(summaryJa="あ" * 60, tryNext=[item]))
    assert result.rules == ["item.placeholder"] * 2


def test_a_repeat_within_a_section_is_an_error_and_counts_once(small):
    result = small.check(
        small_week(keep=["Replied fast", "replied  FAST."], problem=["Replied fast"])
    )
    assert result.only("item.duplicate")["path"] == "media.bluesky.keep[1].text"
    assert result.json["counters"]["bluesky"]["keep"]["have"] == 1


def test_a_repeat_from_another_medium_is_a_warning(project):
    week = a_week()
    week["media"]["devto"]["keep"][0] = week["media"]["gumroad"]["keep"][0]
    result = project.check(week)
    finding = result.only("item.repeated")
    assert (result.status, finding["severity"], finding["medium"]) == (0, "warning", "devto")


def test_a_repeat_from_the_previous_week_is_a_warning(small):
    small.record(small_week(PREVIOUS_WEEK, keep=["Replied fast"]))
    result = small.check(small_week(keep=["Replied fast"]))
    (finding,) = (entry for entry in result.findings if entry["rule"] == "item.repeated")
    assert (result.status, PREVIOUS_WEEK in finding["message"]) == (0, True)


@pytest.mark.parametrize(
    "texts",
    [
        [f"bluesky keep {number}" for number in range(1, 6)],
        [f"良かったこと その{number}" for number in "１２３４５"],
        [f"今週の良かった点{number}つ目" for number in "一二三四五"],
    ],
)
def test_numbered_filler_is_a_warning(small, texts):
    result = small.check(small_week(keep=texts))
    assert (result.status, result.rules) == (0, ["item.repeated"] * 4)
    assert "but for a number from Keep 1" in result.findings[0]["message"]


@pytest.mark.parametrize(
    ("last_week", "this_week", "is_repeat"),
    [
        ("Quick replies kept threads going", "Quick replies kept threads going again", True),
        ("Quick replies kept threads going", "Short replies kept threads going", True),
        ("Replied fast", "Replied fast again", True),
        ("返信を早くしたら会話が長く続いた", "返信を早くしたら会話がとても長く続いた", True),
        ("返信を早くしたら会話が長く続いた", "投稿を早くしたら会話が長く続いた", True),
        ("Quick replies kept threads going", "Quick replies brought two orders", False),
        ("返信を早くしたら会話が長く続いた", "画像を付けた投稿は反応が良かった", False),
    ],
)
def test_last_weeks_text_with_a_word_changed_is_a_warning(small, last_week, this_week, is_repeat):
    small.record(small_week(PREVIOUS_WEEK, keep=[last_week]))
    assert ("item.repeated" in small.check(small_week(keep=[this_week])).rules) is is_repeat


def test_prior_tries_are_a_warning_until_graded(small):
    small.record(small_week(PREVIOUS_WEEK, tryNext=[a_try("earlier")]))
    grade = {"try": a_try("earlier")["text"], "verdict": None}
    assert (
        small.check(small_week(priorTryReview=[grade])).only("prior.ungraded")["severity"]
        == "warning"
    )
    assert small.check(small_week(priorTryReview=[grade | {"verdict": "Kept"}])).rules == []
    assert (
        "draft.shape" in small.check(small_week(priorTryReview=[grade | {"verdict": "fine"}])).rules
    )
