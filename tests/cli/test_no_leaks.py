"""Code is shown without its secrets, by every front end."""

import json

import pytest

from retrogate.leverage.gate import find_automation

from driving import operator
from mcp_client import retro_at, serving
from routines import needs_sandbox
from support import (
    BEFORE,
    MIDWEEK,
    MONDAY_AFTER,
    SMALL_POLICY,
    WEEK,
    cites,
    small_week,
)

KEY, OLD_KEY, TOKEN = "swordfish-42", "herring-17", "ghp_" + "a1B2" * 9
TEST = f"test('a post is signed', () => assert.ok(sign('{TOKEN}').isValid));\n"


def assert_hidden(text):
    assert [secret for secret in (KEY, OLD_KEY, TOKEN[:10]) if secret in text] == []


@pytest.fixture
def shop(repo):
    """A draft that cites a test with a token, and an uncommitted file with a key."""
    repo.commit(BEFORE, {"config.toml": f'api_key = "{OLD_KEY}"\n'})
    repo.commit(MIDWEEK, {"test/sign.test.js": TEST})
    repo.write("config.toml", f'api_key = "{KEY}"\nmax_posts = 3\n')
    tries = [cites("test/sign.test.js"), cites("lint", "cli", "b", paths=["config.toml"])]
    repo.draft(small_week(tryNext=tries))
    return repo


@pytest.mark.parametrize("format_", ["md", "html"])
def test_a_report_shows_the_code_without_its_secrets(shop, format_):
    assert shop.retro("record").status == 0
    report = shop.retro("report", WEEK, "--format", format_).out
    assert_hidden(report)
    assert all(word in report for word in ("api_key", "max_posts", "isValid", "***"))


def test_a_changed_secret_shows_as_a_changed_line(shop):
    shop.retro("record")
    report = shop.retro("report", WEEK, "--format", "md").out
    assert '- api_key = "***"\n+ api_key = "***"\n+ max_posts = 3\n' in report


async def test_the_app_shows_the_code_without_its_secrets(shop):
    async with operator(shop) as ui:
        steps = [
            (("end",), 'api_key = "***"'),
            (("D",), 'api_key = "***"'),
            (("escape", "up"), "sign('***')"),
        ]
        for keys, shown in steps:
            await ui.press(*keys)
            assert shown in await ui.sees()
            assert_hidden(ui.screen)


async def test_the_operator_is_told_that_a_routine_to_be_signed_is_partly_hidden(demo):
    routine = find_automation(demo.operator.facts(), "unanswered-questions")
    script = demo.root / routine.terms.command[-1]
    script.write_text(f'API_KEY="{KEY}"\n{script.read_text()}')
    async with operator(demo) as ui:
        await ui.press("v", "tab")
        await ui.click("Adopt the routine unanswered-questions")
        await ui.press("y")
        assert "You sign the file as it is on disk" in ui.screen
        assert 'API_KEY="***"' in ui.screen


async def test_the_references_are_listed_without_their_secrets(shop):
    shop.scripts(post=f"API_KEY={KEY} node scripts/lint.js")
    async with serving(shop, retro_at(MONDAY_AFTER)) as call:
        served = json.dumps(await call("refs"))
    for listed in (served, shop.retro("refs", "--json").out, shop.retro("refs").out):
        assert "API_KEY=***" in listed
        assert_hidden(listed)
    assert "sign('***')" in served


def test_a_step_is_recorded_and_found_again_without_its_secret(repo):
    repo.scripts(lint=f"node scripts/lint.js && linkcheck --token {TOKEN} posts")
    script = f"checkSpelling(posts);\ncheckTags(posts, {{ apiKey: '{KEY}' }});\n"
    repo.commit(MIDWEEK, {"scripts/lint.js": script})
    tries = [cites("lint", "cli", name) for name in "ab"]
    assert repo.record(small_week(tryNext=tries)).status == 0
    assert_hidden(repo.ledger().read_text())
    report = repo.retro("report", WEEK, "--format", "md").out
    assert "linkcheck --token *** posts" in report
    assert "checkTags(posts, { apiKey: '***' })" in report


@needs_sandbox
def test_the_audit_shows_both_versions_of_a_test_without_their_secrets(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    case = "API_KEY={}\ngrep -q {} limit\n".format
    repo.commit(MIDWEEK, {"test/a.sh": case(OLD_KEY, "three"), "limit": "three"})
    assert repo.record(small_week(tryNext=[cites("test/a.sh")])).status == 0
    repo.commit("2024-08-05T09:30:00Z", {"test/a.sh": case(KEY, "nine"), "limit": "nine"})
    (entry,) = repo.retro("audit", "--json").json
    versions = {name: text.strip() for name, text in entry["versions"].items()}
    assert versions == {
        "recorded": "API_KEY=***\ngrep -q three limit",
        "today": "API_KEY=***\ngrep -q nine limit",
    }
    printed = repo.retro("audit").out
    assert "+ API_KEY=***" in printed
    assert_hidden(printed)
