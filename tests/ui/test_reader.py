"""Reading a week: what leads, what stands under a Try, and how few keys it takes."""

import re

import pytest

from retrogate.models.measured import NamedFigure
from retrogate.reports.brief import brief_of

from driving import operator
from support import BEFORE, IN_GRACE, MIDWEEK, SMALL_POLICY, WEEK, a_try, a_week, cites, small_week

OLD = "import { links } from '../lib.js';\n\ntest('links resolve', () => assert.ok(links()));\n"
TAGS = "test('tags are known', () => {\n  assert.equal(unknownTags(), 0);\n});\n"
TITLES = "test('titles fit', () => {\n  assert.ok(longestTitle() < 60);\n});\n"


def squeezed(text):
    return re.sub(r"[▌│•\s]", "", text)


def lines_of(entries):
    return ["".join(text for text, _ in line) for entry in entries for line in entry.lines()]


def missing(texts, shown):
    return [text for text in texts if squeezed(text) not in shown]


async def read_on(ui):
    """This page of the reader, and every later one."""
    pages = []
    while "You have seen the whole week" not in ui.screen:
        assert len(pages) < 200, ui.screen
        pages.append(ui.screen)
        await ui.press("space")
    return pages


async def go_to(ui, text):
    """Step the reader's cursor to the next entry that holds this text."""
    for _ in range(200):
        if text in "".join(part for part, _ in ui.review.reader.current.line):
            return
        await ui.press("j")
    pytest.fail(f"no entry holds {text}")


async def opened(ui, *texts):
    """What the reader shows under each of these entries once it is opened."""
    await ui.press("v")
    shown = []
    for text in texts:
        await go_to(ui, text)
        await ui.press("enter")
        shown.append("\n".join(line for line in ui.screen.split("\n") if line.startswith("▌")))
    return shown


@pytest.fixture
def two_cases(repo):
    repo.commit(BEFORE, {"test/links.test.js": OLD})
    repo.commit(MIDWEEK, {"test/links.test.js": OLD + TAGS + TITLES})
    repo.draft(small_week(tryNext=[a_try("tags"), a_try("titles")]))
    return repo


@pytest.mark.parametrize(("size", "brief", "week"), [((160, 48), 1, 7), ((80, 24), 3, 18)])
async def test_the_demo_is_read_in_few_pages_and_nothing_is_cut(demo, size, brief, week):
    async with operator(demo, size=size) as ui:
        await ui.press("v")
        pages = await read_on(ui)
        coverage, reading = ui.session.progress.coverage, ui.session.reading
    texts = [squeezed("".join(page.split("\n")[1:-2])) for page in pages]
    sections = brief_of(reading)
    figures = [entry for entry in sections[0].entries if isinstance(entry.subject, NamedFigure)]
    assert len(figures) == len(reading.validation.data.measured.definitions.names)
    assert missing(lines_of(figures), texts[0]) == []
    assert "155▲39SalesinUSD" in texts[0]
    entries = [entry for section in sections for entry in section.entries]
    assert missing(lines_of(entries), "".join(texts[:brief])) == []
    assert len(pages) <= week
    assert missing([item.text for item in reading.statements.values()], "".join(texts)) == []
    assert coverage.seen == coverage.total > 100


async def test_needs_you_holds_only_errors_and_grades_and_an_item_is_one_line(demo):
    async with operator(demo, size=(200, 300)) as ui:
        await ui.press("v")
        needs_you, first_list = ui.screen.split("━━ Needs you\n")[1].split("━━")[:2]
        errors, keep = ui.session.report.errors, ui.session.parsed.draft.media["gumroad"].keep
        assert "assert" not in ui.screen
    lines = [line for line in needs_you.strip().split("\n") if "not graded" not in line]
    assert len(lines) == len(errors)
    assert missing([error.message for error in errors], squeezed(needs_you)) == []
    assert len(first_list.strip().split("\n")[1:]) == len(keep)


async def test_the_reader_uses_none_of_the_agents_words(demo):
    async with operator(demo, size=(200, 300)) as ui:
        await ui.press("v")
        page = "\n".join(ui.screen.split("\n")[1:-2])
    assert re.findall(r"bites|headless|summaryJa|\bmech\b|floor\.|line \d|\d/\d+ of", page) == []


async def test_under_a_try_stands_its_own_case_and_nothing_else(two_cases):
    commit = two_cases.git("rev-parse", "--short=8", "HEAD").strip()
    async with operator(two_cases) as ui:
        first, second = await opened(ui, "tags check", "titles check")
        assert f"test/links.test.js:4  {commit} Wed 2024-07-31" in first
        assert re.findall("unknownTags|longestTitle", first) == ["unknownTags"]
        assert re.findall("unknownTags|longestTitle", second) == ["longestTitle"]
        assert "import" not in ui.screen
        assert "not proved: the policy has no testCommand" in first
        await ui.press("D")
        assert "│   import { links }" in ui.screen
        assert "│ + test('titles fit'" in ui.screen


async def test_a_step_stands_alone(repo):
    repo.scripts(lint="node scripts/lint.js && eslint --max-warnings 0 src && tsc --noEmit")
    repo.commit(BEFORE)
    repo.scripts(
        lint="node scripts/lint.js && eslint --max-warnings 0 src && knip --strict && tsc --noEmit"
    )
    repo.commit(MIDWEEK)
    repo.draft(small_week(tryNext=[cites("lint", "cli")]))
    async with operator(repo) as ui:
        await opened(ui, "the a check")
        assert "│ knip --strict\n" in ui.screen
        assert "eslint" not in ui.screen


async def test_long_code_wraps_and_is_highlighted(repo):
    words = [f"argument{number}" for number in range(60)]
    body = "".join(f"  assert.ok(step{number}());\n" for number in range(70))
    repo.commit(
        MIDWEEK,
        {"test/new.test.js": f"test('long', () => {{\n  check({', '.join(words)});\n{body}}});\n"},
    )
    repo.draft(small_week(tryNext=[cites("test/new.test.js")]))
    async with operator(repo, size=(80, 24)) as ui:
        await opened(ui, "the a check")
        shown = "".join(await read_on(ui))
        lines = list(ui.session.reading.evidence_at(next(iter(ui.session.reading.tries))))
    assert [word for word in (*words, "step69") if word not in shown] == []
    assert ("'long'", "literal") in [span for line in lines for span in line]


async def test_a_recorded_week_shows_the_code_as_it_was_and_how_it_changed(two_cases, clock):
    assert two_cases.retro("record", WEEK).status == 0
    clock.now = clock.now.replace(day=20)
    two_cases.commit(
        "2024-08-15T09:00:00Z", {"test/links.test.js": OLD + TAGS.replace(", 0)", ", 9)")}
    )
    async with operator(two_cases) as ui:
        first, second = await opened(ui, "tags check", "titles check")
    then, since = first.split("It has changed since its week")
    assert "unknownTags(), 0" in then
    assert "│ -   assert.equal(unknownTags(), 0);" in since
    assert "│ +   assert.equal(unknownTags(), 9);" in since
    assert "longestTitle() < 60" in second
    assert "removed or renamed since its week" in second


async def test_work_that_is_not_committed_says_so(repo):
    repo.write("test/tags.test.js", TAGS)
    repo.draft(small_week(tryNext=[cites("test/tags.test.js")]))
    async with operator(repo) as ui:
        await opened(ui, "the a check")
        assert "test/tags.test.js:1  not committed" in ui.screen


async def test_a_proof_made_in_the_reader_shows_at_once(repo):
    repo.policy(SMALL_POLICY + "testCommand: [sh]\n")
    repo.scripts(test="sh test/a.sh")
    repo.commit(BEFORE)
    repo.commit(IN_GRACE, {"test/a.sh": "test -f built\n", "built": "yes"})
    repo.draft(small_week(tryNext=[a_try(reference="test/a.sh")]))
    async with operator(repo) as ui:
        await ui.press("v", "P", "ctrl+y")
        await ui.proved()
        await ui.sync()
        assert "links check  ✓ proved" in ui.screen
        assert "1 of 1 new Try proved" in ui.screen
        assert "not proved" not in ui.screen
        assert "test -f built" not in ui.screen
        await ui.press("end", "enter")
        assert "│ test -f built" in ui.screen
        assert "✓ proved: the test passes, and fails without" in ui.screen


async def test_the_reader_opens_at_the_cursor_and_leaves_the_cursor_where_it_was_left(project):
    week = a_week()
    project.draft(week)
    texts = [item["text"] for item in week["media"]["devto"]["problem"]]
    async with operator(project, size=(80, 24)) as ui:
        await ui.press("3", *["down"] * 9, "v")
        assert texts[1] in ui.screen.split("\n")[1]
        await ui.press("j", "v")
        assert ui.session.row.text == texts[2]


async def test_an_item_is_seen_only_once_all_of_it_was_shown(small):
    long_text = " ".join(f"word{number}" for number in range(400))
    small.draft(small_week(keep=[{"text": long_text}]))
    async with operator(small, size=(80, 24)) as ui:
        await ui.press("v")
        while "word399" not in ui.screen:
            await ui.press("space")
        assert ui.session.rows("bluesky")[2].is_unseen
        await ui.press("space")
        assert not ui.session.rows("bluesky")[2].is_unseen


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_the_selected_row_shows_its_whole_text_in_its_pane(demo, size):
    async with operator(demo, size=size) as ui:
        await ui.press("escape", "down", "down")
        pane, text = ui.review.panes.by_medium["gumroad"].list, ui.session.row.text
        shown = "".join(pane.render_line(y).text for y in range(pane.size.height))
    assert squeezed(text) in squeezed(shown)


async def test_grading_in_the_reader_shows_the_prior_mechanism_and_moves_on(demo):
    async with operator(demo) as ui:
        await ui.press("4", "end", "up", "v")
        graded = ui.session.row.place
        await ui.press("enter")
        assert ui.session.mechanism_code.then.text.split("\n")[0] in ui.screen
        await ui.press("p", "ctrl+y")
        assert ui.session.parsed.draft.statements()[graded].verdict == "partly"
        assert ui.session.row.place != graded
