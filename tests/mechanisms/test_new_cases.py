"""Which cases are new, and which Try each one backs."""

import pytest

from support import BEFORE, MIDWEEK, a_try, accepted, built, cites, evidence, judge, small_week

FILE, OTHER = "test/queue.test.js", "test/other.test.js"
OLD = """\
import { queue } from '../lib/queue.js';

test('the queue is in order', () => {
  const days = queue('bluesky').map((post) => post.day);
  assert.deepEqual(days, ['Mon', 'Tue']);
  assert.equal(days.length, 2);
});
"""
LINK = "test('a dead link is refused', () => assert.throws(() => post('https://x.invalid')));\n"
PRICE = "test('prices cover the fees', () => assert.ok(net('guide') >= 3));\n"


@pytest.fixture
def shop(repo):
    repo.commit(BEFORE, {FILE: OLD})
    return repo


@pytest.mark.parametrize(
    "text",
    [
        "test('x', () => {});",
        "test('x', () => { assert.ok(true); });",
        "test('x', () => { const n = 1 + 1; console.log(n); expect(n).toBe(2); });",
        "test('x', () => { load(); assert.equal('a'.length, 1); });",
        "test('x', () => { expect(load()); });",
        "test('x', () => { return; assert.ok(load()); });",
        "test('x', () => { if (false) assert.ok(load()); });",
        "const YES = true;\nconst verify = () => assert.ok(YES);\ntest('x', () => verify());",
        "test.skip('x', () => assert.ok(load()));",
        "test('x', { skip: 'later' }, () => assert.ok(load()));",
        "test('x', (t) => { t.skip(); assert.ok(load()); });",
        "describe.skip('all', () => it('x', () => assert.ok(load())));",
        "test.todo('x');",
        "assert.ok(true);",
        "console.log('ok');",
        "export const helper = () => load();",
    ],
)
def test_a_case_that_cannot_fail_is_a_stub(shop, text):
    shop.commit(MIDWEEK, {OTHER: text})
    assert judge(shop, cites(OTHER)) == ["reference.stub"]
    assert judge(shop, cites(OTHER, status="existing")) == ["reference.stub"]


def test_a_week_of_hollow_tests_is_refused(shop):
    files = {f"test/{n}.test.js": f"test('check {n}', () => assert.ok({n}));\n" for n in range(40)}
    shop.commit(MIDWEEK, files)
    result = shop.record(small_week(tryNext=[cites(path, name=path) for path in files]))
    assert (result.status, result.rules.count("reference.stub"), shop.rows()) == (1, 40, [])


def test_a_hollow_case_does_not_hide_behind_an_old_one(shop):
    shop.commit(MIDWEEK, {FILE: OLD + "test('x', () => assert.ok(true));\n"})
    assert judge(shop, cites(FILE)) == judge(shop, cites(f"{FILE}::x")) == ["reference.stub"]


@pytest.mark.parametrize("name", ["notes.txt", "logo.svg", "posts.json"])
def test_what_is_no_code_is_no_test(shop, name):
    shop.commit(MIDWEEK, {f"test/{name}": "Check every link.\n"})
    assert judge(shop, cites(f"test/{name}")) == ["reference.invalid"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  const days", "  const unused = 1;\n  const days"),
        ("  const days", "  seed('bluesky');\n  console.log('start');\n  const days"),
        ("order',", "order', { retry: 3 },"),
        ("queue(", "pending("),
        ("  assert.equal(days.length, 2);\n", ""),
        ("2);", "3);"),
        ("2);", "2);\n  assert.equal(days.length, 2);"),
        ("2);", "2);\n  assert.ok(true);"),
        ("'", '"'),
        ("['Mon', 'Tue']);", "[\n    'Mon',\n    'Tue',\n  ],\n  )"),
        ("is in order", "keeps its days"),
        ("days", "when"),
        (
            "  assert.equal",
            "});\ntest('it has two', () => {\n  const days = queue('bluesky').map((p) => p.day);\n  assert.equal",
        ),
    ],
)
def test_an_edit_that_adds_no_check_is_not_new(shop, old, new):
    shop.commit(MIDWEEK, {FILE: OLD.replace(old, new)})
    assert judge(shop, cites(FILE)) == ["novelty.unchanged"]


def test_a_skip_is_not_new_whether_it_is_added_or_removed(shop):
    skipped = OLD.replace("test(", "test.skip(")
    shop.commit(MIDWEEK, {FILE: skipped})
    assert judge(shop, cites(FILE)) == ["reference.stub", "novelty.unchanged"]
    shop.commit(MIDWEEK, {FILE: skipped + LINK})
    shop.commit("2024-08-05T09:00:00Z", {FILE: OLD + LINK})
    assert built(shop, "2024-W32") == []


@pytest.mark.parametrize("is_moved", [True, False])
def test_an_old_case_in_another_file_under_another_title_is_not_new(shop, is_moved):
    renamed = (
        OLD.replace("is in order", "is sorted").replace("days", "list").replace("../", "../../")
    )
    shop.commit(
        MIDWEEK, {"test/deep/a.test.ts": renamed + PRICE, FILE: LINK if is_moved else OLD + LINK}
    )
    assert built(shop) == [
        "test/deep/a.test.ts::prices cover the fees",
        f"{FILE}::a dead link is refused",
    ]


def test_a_case_that_moves_in_from_outside_the_roots_and_is_edited_is_not_new(shop):
    shop.commit(BEFORE, {"old/links.js": LINK})
    (shop.root / "old/links.js").unlink()
    shop.commit(MIDWEEK, {OTHER: LINK.replace("post(", "publish(")})
    assert judge(shop, cites(OTHER)) == ["novelty.unchanged"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (OLD, OLD.replace("2);", "2);\n  assert.ok(days.every(isDay));")),
        (
            "test.each([1, 2])('%i', (n) => expect(fee(n)).toBe(n));",
            "test.each([1, 2, 3])('%i', (n) => expect(fee(n)).toBe(n));",
        ),
        (
            "const rows = [1];\nfor (const n of rows) test(`${n}`, () => assert(fee(n)));",
            "const rows = [1, 2];\nfor (const n of rows) test(`${n}`, () => assert(fee(n)));",
        ),
        (
            "it('a', () => [1].forEach((n) => assert(fee(n))));",
            "it('a', () => [1, 2].forEach((n) => assert(fee(n))));",
        ),
        (
            "it.each`\nn\n${1}\n`('a', ({ n }) => expect(fee(n)).toBe(1));",
            "it.each`\nn\n${1}\n${2}\n`('a', ({ n }) => expect(fee(n)).toBe(1));",
        ),
        ("test.todo('a dead link is refused');", LINK),
        (
            "test('a', () => { roundTrip(1); });",
            "test('a', () => { roundTrip(1); roundTrip(2); });",
        ),
        (
            "it('a', () => request(app).get('/').expect(200));",
            "it('a', () => request(app).get('/').expect(200).expect('ok'));",
        ),
        ("assert.ok(fee(1));\n", "assert.ok(fee(1));\nassert.ok(fee(2));\nassert.ok(fee(3));\n"),
    ],
)
def test_a_row_or_an_assertion_makes_one_case_new(repo, before, after):
    repo.commit(BEFORE, {FILE: before})
    repo.commit(MIDWEEK, {FILE: after})
    assert accepted(repo, FILE) == 1


def test_an_assertion_that_a_helper_gains_backs_one_try_however_many_cases_call_it(repo):
    text = "function sound(p) { assert(p.id); }\nit('a', () => sound(one));\nit('b', () => sound(two));\n"
    repo.commit(BEFORE, {FILE: text})
    repo.commit(MIDWEEK, {FILE: text.replace("id);", "id); assert(p.day);")})
    assert accepted(repo, FILE) == 1


def test_the_same_words_under_other_set_up_are_another_case(repo):
    def group(name):
        return f"describe('{name}', () => {{ beforeEach(() => use('{name}')); it('saves', () => assert(save())); }});\n"

    repo.commit(BEFORE, {FILE: group("disk")})
    repo.commit(MIDWEEK, {FILE: group("disk") + group("cloud")})
    assert built(repo) == [f"{FILE}::cloud::saves"]


def test_a_regular_expression_is_not_taken_for_a_comment_or_a_string(shop):
    slashes = "test('no globs', () => assert.doesNotMatch(name(), /[/*]/));\n"
    quotes = "test('no quotes', () => assert.doesNotMatch(name(), /['\"]/)); // %s\n"
    shop.commit(BEFORE, {OTHER: quotes % "it's old"})
    shop.commit(MIDWEEK, {OTHER: quotes % "it's new", FILE: OLD + slashes})
    assert built(shop) == [f"{FILE}::no globs"]


def test_one_case_backs_one_try(shop):
    shop.commit(MIDWEEK, {OTHER: OLD.replace("bluesky", "devto")})
    assert judge(shop, *(cites(OTHER, name=name) for name in "abc")) == ["novelty.reused"] * 2


def test_a_try_is_given_the_case_that_fits_its_words_unless_another_names_it(shop):
    shop.commit(MIDWEEK, {FILE: OLD + LINK + PRICE})
    link, price = f"{FILE}::a dead link is refused", f"{FILE}::prices cover the fees"
    stored = evidence(shop, cites(FILE, name="price and fee"), cites(FILE, name="dead links"))
    assert [entry["mechanism"] for entry in stored] == [price, link]
    assert price in shop.retro("show").out
    shop.ledger().unlink()
    stored = evidence(shop, cites(FILE, name="dead links"), cites(link, name="b"))
    assert [entry["mechanism"] for entry in stored] == [price, link]


def test_a_named_case_is_judged_by_itself(shop):
    shop.commit(MIDWEEK, {FILE: OLD + LINK})
    assert judge(shop, cites(f"{FILE}::the queue is in order")) == ["novelty.unchanged"]
    assert judge(shop, cites(f"./{FILE}::  A dead link is refused")) == []
    finding = shop.check(small_week(tryNext=[cites(f"{FILE}::a ded link is refused")])).only(
        "reference.missing"
    )
    assert f"Did you mean {FILE}::a dead link is refused?" in finding["fix"]


def test_a_case_that_was_retitled_after_its_week_is_still_that_weeks(shop):
    shop.commit(MIDWEEK, {FILE: OLD + LINK})
    shop.write(FILE, OLD + LINK.replace("is refused", "stops the post"))
    assert (
        evidence(shop, cites(f"{FILE}::a dead link stops the post"))[0]["novelty"]["window"]
        == "week"
    )


def test_a_test_that_is_not_parsed_is_one_case_and_is_marked(repo):
    text = 'test "sums" do\n  assert add(1, 2) == 3\nend\n'
    repo.commit(BEFORE, {"test/old_test.exs": text, "test/same_test.exs": "assert one()\n"})
    repo.commit(
        MIDWEEK, {"test/old_test.exs": text * 3, "test/same_test.exs": "  assert one()\r\n"}
    )
    assert (accepted(repo, "test/old_test.exs"), accepted(repo, "test/same_test.exs")) == (1, 0)
    assert evidence(repo, cites("test/old_test.exs"))[0]["parsed"] is False
    assert "not parsed" in repo.retro("show").out


def test_the_counter_shows_only_what_is_accepted(shop):
    shop.policy("media: {bluesky: Bluesky}\nfloors: {keep: 1, problem: 1}\n")
    cases = "".join(f"test('fee {n}', () => assert.ok(fee({n})));\n" for n in range(6))
    shop.commit(MIDWEEK, {OTHER: cases})
    week = small_week(tryNext=[a_try(name, reference=OTHER) for name in "abcdefghijk"])
    result = shop.check(week)
    counter = {"have": 6, "need": 10, "total": 11, "proved": 0}
    assert result.json["counters"]["bluesky"]["newTry"] == counter
    assert [finding["rule"] for finding in result.json["findings"]] == [
        "floor.new-try",
        *["novelty.reused"] * 5,
        "reference.unrun",
    ]
    assert "✗ new Try 6/10" in shop.retro("check").out


def test_refs_lists_free_work_first_then_what_is_claimed(shop):
    shop.commit(MIDWEEK, {FILE: OLD + LINK + PRICE})
    shop.draft(small_week(tryNext=[cites(FILE, name="dead link")]))
    assert shop.retro("refs", FILE).out.split("\n")[:-1] == [
        f"+ commit-gate {FILE}::prices cover the fees",
        f"= commit-gate {FILE}::a dead link is refused",
        f"  commit-gate {FILE}::the queue is in order",
    ]


def test_the_cache_never_changes_a_verdict(shop):
    shop.commit(MIDWEEK, {FILE: OLD + LINK, OTHER: OLD.replace("days", "when")})
    shop.draft(small_week(tryNext=[cites(FILE), cites(OTHER, name="b")]))
    cold = shop.process("check", "2024-W31").out
    entries = list((shop.workspace.local / "cache/code").iterdir())
    assert shop.process("check", "2024-W31").out == cold
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:20])
    assert (shop.process("check", "2024-W31").out, len(entries) > 2) == (cold, True)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: b"// caf\xe9\n" + text.encode(),
        lambda text: text + "const = = {{{ ;\n",
    ],
)
def test_a_file_as_people_save_it(shop, saved):
    shop.commit(MIDWEEK, {FILE: saved(OLD + LINK)})
    assert built(shop) == [f"{FILE}::a dead link is refused"]


def test_code_that_nests_too_deeply_is_not_parsed_and_not_refused(repo):
    repo.commit(MIDWEEK, {FILE: f"test('a', () => assert({'f(' * 3000}{')' * 3000}));"})
    assert evidence(repo, cites(FILE))[0]["parsed"] is False
