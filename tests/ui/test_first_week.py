"""A newcomer's first minutes: the set-up, and a draft that follows the policy."""

import contextlib

import pytest

from retrogate.tui.app import RetroApp

from driving import CONFIRM, Driver, operator
from support import BEFORE, MIDWEEK, PASSPHRASE, SMALL_POLICY, WEEK, Project, small_week

CASE = "def test_{0}():\n    assert total([{1}]) == {1}\n"


@pytest.fixture
def newcomer(tmp_path, clock):
    project = Project(tmp_path / "cart")
    project.write("tests/test_cart.py", CASE.format("one", 1))
    project.git("init", "-b", "main")
    project.commit(BEFORE)
    more = CASE.format("one", 1) + "def test_empty():\n    assert not Cart().items\n"
    project.commit(MIDWEEK, {"tests/test_cart.py": more})
    return project


@contextlib.asynccontextmanager
async def first_start(project):
    with contextlib.chdir(project.root):
        async with RetroApp(None).run_test(size=(80, 24)) as pilot:
            ui = Driver(pilot)
            await ui.sync()
            for worker in [worker for worker in ui.app.workers if worker.group == "default"]:
                await worker.wait()
            await ui.sync()
            yield ui


@pytest.mark.parametrize(("locale", "language"), [("de_DE.UTF-8", "de"), ("C.UTF-8", "en")])
async def test_the_set_up_offers_the_locales_language(newcomer, monkeypatch, locale, language):
    monkeypatch.setenv("LC_ALL", locale)
    async with first_start(newcomer) as ui:
        await ui.press("enter", "enter", "enter", "enter")
    assert newcomer.retro("policy", "show", "--json").json["policy"]["summaryLanguage"] == language


async def test_the_set_up_shows_what_it_found_and_writes_what_was_chosen(newcomer):
    async with first_start(newcomer) as ui:
        for text in (
            "2 test cases in 1 file",
            "pytest",
            "0, 0, 0, 1;",
            "2 Keep, 2 Problem and 1 new Try",
        ):
            assert text in ui.screen
        assert not newcomer.workspace.folder.exists()
        await ui.type("shop, blog\n")
        await ui.press("right")
        assert "10 Keep, 10 Problem and 20 new Try" in ui.screen
        await ui.press("left")
        await ui.type("\nKlingon!\n\n")
        assert "is not a language" in await ui.sees()
        await ui.press("shift+tab", *["backspace"] * 8, *"en", "enter", "enter")
        assert "Your signing key" in await ui.sees()
        await ui.press("escape")
        assert "✗ Keep 0/2" in await ui.sees()
    policy = newcomer.retro("policy", "show", "--json").json["policy"]
    assert (list(policy["media"]), policy["summaryLanguage"]) == (["shop", "blog"], "en")


async def test_the_set_up_offers_a_key_and_the_app_does_not_ask_again(newcomer):
    async with first_start(newcomer) as ui:
        await ui.type("shop\n\nen\n\n")
        await ui.type(f"{PASSPHRASE}\nsomething else{CONFIRM}")
        assert "passphrases differ" in await ui.sees()
        await ui.type(f"{PASSPHRASE}\n{PASSPHRASE}")
        assert PASSPHRASE not in await ui.sees()
        await ui.press("ctrl+y")
        await ui.sync()
        await ui.press("L", "backspace", "0", "enter", *"Closed for the summer holiday", "ctrl+y")
        assert "floors were lowered" in await ui.sees()
    log = newcomer.retro("operator", "log", "--json").json
    assert [entry["state"] for entry in log] == ["signed", "signed"]


@pytest.mark.parametrize(("day", "week"), [(5, WEEK), (9, "2024-W32")], ids=["grace", "later"])
async def test_the_set_up_opens_a_week_for_which_todays_work_counts(newcomer, clock, day, week):
    clock.now = clock.now.replace(day=day)
    async with first_start(newcomer) as ui:
        await ui.press("enter", "enter", "enter", "enter")
        await ui.sync()
        await ui.press("escape")  # the key can wait
        assert (await ui.sees()).split()[0] == week


async def test_the_set_up_gives_the_chosen_agent_its_hook_and_guide(newcomer):
    async with first_start(newcomer) as ui:
        assert "[none]  claude  codex  gemini" in ui.screen
        await ui.type("\n\n\nco\n")
        assert "Trust the project" in await ui.sees()
        await ui.press("enter")
        await ui.sync()
        assert "Your signing key" in await ui.sees()
    (again,) = newcomer.retro("init", "--agent", "codex", "--json").json["agents"]
    assert not again["changed"]


async def test_the_set_up_proposes_the_agent_in_use_and_names_its_broken_settings(newcomer):
    newcomer.write(".gemini/settings.json", "{")
    before = newcomer.files()
    async with first_start(newcomer) as ui:
        assert "[gemini]" in ui.screen
        await ui.type("\n\n\n\n")
        assert "unexpected" in await ui.sees()
    assert newcomer.files() == before


async def test_quitting_the_set_up_leaves_nothing_behind(newcomer):
    before = newcomer.files()
    async with first_start(newcomer) as ui:
        await ui.pilot.press("escape")  # the app ends, so there is nothing to wait for
    assert newcomer.files() == before


def test_init_takes_floors_and_a_language_and_says_how_to_change_them(newcomer):
    result = newcomer.retro(
        "init", "--media", "a", "--floors", "keep=2, newtry=1", "--language", "English"
    )
    assert "2 Keep, 5 Problem and 1 new Try, and summaries in English" in result.out
    assert "edit .retro/policy.yaml" in result.out
    newcomer.retro("draft", WEEK)
    assert "# In English, at least 60" in newcomer.draft_path().read_text()


@pytest.mark.parametrize("floors", ["keep", "kept=2", "keep=-1", "keep=two"])
def test_a_bad_floor_is_named_and_nothing_is_created(newcomer, floors):
    result = newcomer.retro("init", "--floors", floors)
    assert (result.status, "is no floor" in result.err) == (2, True)
    assert not newcomer.workspace.folder.exists()


async def test_an_untouched_draft_follows_a_changed_policy(project):
    project.retro("draft", WEEK)
    project.policy("media: {shop: }\nfloors: {keep: 2}\n")
    assert not [
        rule for rule in project.retro("check", "--json").rules if rule.startswith("medium")
    ]
    project.retro("draft", WEEK)
    text = project.draft_path().read_text()
    assert ("shop:" in text, "gumroad" in text, "# At least 2" in text) == (True, False, True)
    async with operator(project) as ui:
        project.policy("media: {blog: }\n")
        await ui.sync()
        await ui.sync()
        assert "1 blog" in await ui.sees()
    assert "blog:" in project.draft_path().read_text()


@pytest.mark.parametrize("touch", ["    keep: [Mine]\n", "    # mine\n    keep:\n"])
def test_a_draft_with_a_word_or_a_comment_in_it_is_left_alone(project, touch):
    project.retro("draft", WEEK)
    text = project.draft_path().read_text().replace("    keep:\n", touch, 1)
    project.draft(text)
    project.policy("media: {shop: }\n")
    project.retro("draft", WEEK)
    assert project.draft_path().read_text() == text


def test_a_shortage_says_what_the_operator_can_do(small):
    fix = small.check(small_week(keep=[])).only("floor.keep")["fix"]
    assert fix == "Add 1 more. Or the operator can lower the floor in .retro/policy.yaml."
    small.policy(SMALL_POLICY)
    assert small.record(small_week("2024-W30")).status == 0
    findings = small.check(small_week(keep=[])).findings
    assert f"retro policy accept --week {WEEK}" in findings[0]["fix"]
