from driving import CONFIRM, operator
from support import PREVIOUS_WEEK, REASON, WEEK, a_week, kana, small_week

TO_FIRST_KEEP = ("home", "down", "down")


def answered(comment, reply="Tuesday's", text="Replied fast", **more):
    return small_week(keep=[{"text": text, "review": {"comment": comment, "reply": reply, **more}}])


async def test_repair_record_and_supersede_the_demo_by_keys(demo):
    async with operator(demo, size=(80, 24)) as ui:
        await ui.press("ctrl+s")
        assert "Not recorded: 5 errors" in ui.screen
        assert "Gumroad has 4 Keep and needs 5" in ui.screen
        assert len(demo.rows()) == 4

        await ui.type("\n\nOnly 2 of the 21 orders had no known source\n")
        await ui.type("/reply to every question on the day\n\n")
        await ui.press(*["tab"] * 5, "n", "escape")
        await ui.type("fg\n来週はreduceの記事を書きます。\n")
        await ui.press("f", "g", "enter", "enter", "escape")
        await ui.type("fg\n, once for each blog")
        await ui.press("ctrl+s")
        await ui.proved()
        assert f"Record {WEEK}?" in ui.screen
        await ui.press("ctrl+y")
        assert "✓ Recorded" in await ui.sees()

        await ui.press("1", *TO_FIRST_KEEP, "enter", "ctrl+y", *", and 1 later", "ctrl+s")
        await ui.proved()
        assert f"Supersede {WEEK}" in ui.screen
        assert "1 later" in ui.screen
        await ui.type(kana(19) + CONFIRM)
        assert "✗ reason 19/20" in ui.screen
        assert (ui.app.screen.buttons[0].disabled, len(demo.rows())) == (True, 5)
        await ui.type(f"語{CONFIRM}")
        await ui.sync()
    first, second = demo.rows()[-2:]
    assert (second["supersedes"], second["supersede"]) == (
        [first["id"]],
        {"reason": kana(19) + "語"},
    )
    assert not demo.draft_path().exists()


async def test_cancelling_records_nothing(small):
    small.draft(small_week())
    async with operator(small) as ui:
        await ui.press("ctrl+s", "escape", "ctrl+s", "tab", "tab", "enter")
    assert small.rows() == []


async def test_a_refused_record_keeps_the_reason(small):
    small.record(small_week())
    async with operator(small) as ui:
        await ui.press("ctrl+s", *REASON)
        (small.root / "test/links.test.js").rename(small.root / "away.js")
        await ui.press("ctrl+y")
        assert "does not exist" in await ui.sees()
    (small.root / "away.js").rename(small.root / "test/links.test.js")
    async with operator(small) as ui:
        await ui.press("ctrl+s")
        assert REASON in ui.screen


async def test_progress_survives_a_restart_and_a_changed_item_is_unseen_again(project):
    week = a_week()
    project.draft(week)
    async with operator(project) as ui:
        await ui.press("space", "space", "space")
        assert "3/84 seen" in await ui.sees()
    week["media"]["gumroad"]["keep"][1]["text"] += ", says the agent"
    project.draft(week)
    async with operator(project) as ui:
        assert "2/84 seen" in ui.screen
        assert "✓ Can be recorded" in ui.screen
        await ui.press("space")
        assert ui.session.row.text.endswith(", says the agent")


async def test_a_comment_blocks_until_answered_and_both_are_recorded(small):
    small.draft(small_week(keep=["Replied fast"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, *"cWhich day?", "ctrl+y")
        assert "Which day?" in small.retro("record", "--json").only("review.open")["message"]
        small.draft(answered("Which day?"))
        assert "agent: Tuesday's" in await ui.sees()
        await ui.type(f"cAnd why?{CONFIRM}")
        earlier = [{"comment": "Which day?", "reply": "Tuesday's"}]
        small.draft(answered("And why?", "It was asked twice", earlier=earlier))
        await ui.press("ctrl+s", "ctrl+y")
    (row,) = small.rows()
    review = row["media"]["bluesky"]["keep"][0]["review"]
    assert review == {"comment": "And why?", "reply": "It was asked twice", "earlier": earlier}
    assert small.record(small_week(), "--supersede", REASON).status == 0


async def test_deleting_a_comment_from_the_file_does_not_close_it(small):
    small.draft(small_week(keep=["Replied fast"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, *"cWhich day?", "ctrl+y")
    for evasion in (
        small_week(keep=["Replied fast"]),
        small_week(keep=["Another item"]),
        answered("Well done"),
    ):
        assert "Which day?" in small.record(evasion).only("review.open")["fix"]
    assert small.check(answered("Which day?", "TODO")).rules == ["review.open"]
    assert small.check(answered("Which day?", text="The item that replaced it")).rules == []

    small.draft(small_week(keep=["Another item"]))
    async with operator(small) as ui:
        await ui.press("f", "enter")
        assert "no longer holds this comment" in ui.screen
        await ui.press("tab", "tab", "enter")
    assert small.retro("record").status == 0


async def test_the_same_comment_on_two_items_needs_two_answers(small):
    small.draft(small_week(keep=["Replied fast", "Posted daily"]))
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, *"cWhy?", "ctrl+y", "down", *"cWhy?", "ctrl+y")
    assert (
        "Replied fast"
        in small.check(answered("Why?", text="Posted daily")).only("review.open")["message"]
    )


async def test_a_comment_that_was_not_sent_is_offered_again(small):
    small.draft(small_week())
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, *"cHalf a thou", "escape")
        await ui.sync()
    async with operator(small) as ui:
        await ui.press(*TO_FIRST_KEEP, "c")
        assert ("Half a thou" in ui.screen, len(small.rows("decisions"))) == (True, 1)


async def test_a_headless_week_is_offered_and_signed_off(small):
    small.record(small_week(PREVIOUS_WEEK))
    assert "not yet reviewed" in small.retro("log").out
    async with operator(small) as ui:
        assert f"The agent recorded {PREVIOUS_WEEK}, not yet reviewed" in ui.screen
        await ui.press("H", "j", "v")
        assert small_week(PREVIOUS_WEEK)["media"]["bluesky"]["keep"][0]["text"] in await ui.sees()
        await ui.press("space", "s")
        assert "✓ All 4 items are seen" in await ui.sees()
        await ui.press("ctrl+y")
        assert "not yet reviewed" not in await ui.sees()
    assert "not yet reviewed" not in small.retro("log").out
    small.record(small_week(PREVIOUS_WEEK), "--supersede", REASON)
    assert "not yet reviewed" in small.retro("show").out


async def test_opening_lists_operator_actions_until_they_are_acknowledged(small):
    small.record(small_week())
    async with operator(small) as ui:
        await ui.press("s", "ctrl+y")
    small.append_line(
        {
            "action": "withdraw",
            "week": WEEK,
            "comment": "Why?",
            "recordedAt": "2024-08-05T03:12:00Z",
        },
        "decisions",
    )
    async with operator(small) as ui:
        assert f'In your name: withdrew a comment on {WEEK}: "Why?"  H opens' in ui.screen
        await ui.press("H")
        assert f"signed off {WEEK}" in ui.screen.split("The whole log")[1]
        await ui.press("y", "ctrl+y")
    async with operator(small) as ui:
        assert "In your name" not in ui.screen


async def test_history_shows_rewrites_and_starts_one(demo):
    async with operator(demo) as ui:
        await ui.press("H", "down", "down")
        assert "Reason: A late Sunday order" in ui.screen
        assert "+ The week closed at 14 orders" in ui.screen
        await ui.press("down")
        assert "superseded" in ui.screen
        await ui.press("enter")
        assert "2024-W29  15 Jul – 21 Jul  ✓ Recorded" in await ui.sees()
        assert "✓ Keep 2/2" in ui.screen
        await ui.type("Hkk\n")
        assert "Cannot be recorded: 5 errors" in await ui.sees()


async def test_the_panes_follow_the_policy(small):
    async with operator(small) as ui:
        small.policy("media: [")
        assert "policy.yaml:" in await ui.sees()
        small.policy("media: {bluesky: , note: }")
        await ui.sync()
        assert "2 note" in await ui.sees()


async def test_a_tick_that_ends_as_the_screen_is_taken_down_draws_nothing(small, monkeypatch):
    small.draft(small_week(keep=["Replied fast"]))

    async def tick(_):
        small.draft(small_week(keep=["Replied fast", "Came in late"]))
        await review.sync(now=True)

    async with operator(small) as ui:
        review = ui.review
        await ui.press(*TO_FIRST_KEEP, "enter")
        monkeypatch.setattr(type(review.side), "on_unmount", tick, raising=False)
    assert review.session.parsed.draft.media["bluesky"].keep[-1].text == "Came in late"
