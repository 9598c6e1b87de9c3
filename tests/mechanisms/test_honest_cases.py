"""A real case is taken for one: whatever it calls, whatever it replaces, however it is titled."""

import pytest

from retrogate.mechanisms.reading.languages import language_of
from retrogate.mechanisms.reading.project_tree import read_cases

from support import BEFORE, IN_GRACE, MIDWEEK, SMALL_POLICY, built, cites, evidence, judge

FILE, NEXT_WEEK = "test/rule.test.js", "2024-W32"
FRAMES = {
    "js": "%s\ntest('x', (t, done) => { %s });",
    "py": "%s\ndef test_x():\n    %s\n",
    "go": "package shop\n%s\nfunc TestX(t *testing.T) { %s }",
    "rs": "%s\n#[test] fn x() { %s }",
    "rb": "%s\nit 'x' do\n%s\nend",
    "java": "%s class A { @Test void x() { %s } }",
    "php": "<?php %s class ATest { function testX() { %s } }",
    "bats": "%s\n@test 'x' {\n%s\n}",
}


def read(suffix, heading, body):
    (case,) = read_cases(language_of(f"a.{suffix}"), FRAMES[suffix] % (heading, body))
    return case


@pytest.mark.parametrize(
    "name", ["ok", "equal", "fail", "pending", "done", "sum", "count", "Number", "assertive"]
)
@pytest.mark.parametrize(
    "heading", ["const %s = require('../lib/rule.js');", "import { %s } from '../lib/latest.js';"]
)
def test_a_name_from_the_project_is_no_assertion_skip_or_constant(name, heading):
    case = read("js", heading % name, f"assert.equal({name}({{ title: '' }}), false);")
    assert case.stub == ""
    assert len(case.assertions) == 1


@pytest.mark.parametrize(
    ("suffix", "heading", "body"),
    [
        ("js", "import ok from '../rule.js';", "const got = ok(''); assert.equal(got, false);"),
        ("js", "import { equal } from './helpers.js';", "equal('a.md', 'a.html');"),
        ("js", "", "const { ok } = load(); expect(ok('')).toBe(false);"),
        ("js", "", "isWindows && t.skip(); assert.ok(load());"),
        ("py", "from shop import sum", "assert sum([1, 2]) == 3"),
        ("py", "from shop import *", "assert count('a b') == 2"),
        ("py", "from shop import sleep", "sleep(0)"),
        ("py", "from shop import exit", "assert exit('a') == 2"),
        ("go", "", "if sum(1, 2) != 3 { t.Fail() }"),
        ("go", "", "s := NewStore(); if s.Len() != 0 { t.Fail() }"),
        ("rs", "use super::*;", "assert_eq!(sum(1, 2), 3);"),
        ("rb", "", "expect(count('a b')).to eq 2"),
        ("rb", "", "assert_equal 2, skip('a b')"),
        ("java", "import static shop.Fees.sum;", "assertEquals(3, sum(1, 2));"),
        ("php", "", "$this->assertSame(3, sum(1, 2));"),
        ("bats", "", "count posts"),
    ],
)
def test_the_projects_names_in_each_language(suffix, heading, body):
    assert read(suffix, heading, body).stub == ""


@pytest.mark.parametrize(
    ("suffix", "heading", "body"),
    [
        ("js", "import { ok } from 'node:assert/strict';", "ok(true);"),
        ("js", "const { equal } = require('assert');", "equal(Math.max(1, 2), 2);"),
        ("js", "import { expect } from './fixtures.js';", "expect(1).toBe(1);"),
        ("js", "", "assert.ok(load() || true);"),
        ("js", "", "try { assert.ok(load()); } catch (error) { console.log(error); }"),
        ("js", "", "try { load('x'); assert.fail(); } catch { done(); }"),
        ("js", "", "try { load(); } catch {}"),
        ("py", "from time import sleep", "sleep(1)"),
        ("py", "", "assert sum([1, 2]) == 3"),
        ("py", "", "assert load() == 2 or True"),
        ("py", "", "assert (load(), 'why')"),
        ("py", "", "try:\n        assert load()\n    except AssertionError:\n        pass"),
        ("py", "", "with suppress(Exception):\n        assert load()"),
        ("py", "def sound(): assert load()", "try:\n        sound()\n    except:\n        pass"),
        ("go", "", "assert.True(t, Load() || true)"),
        ("rs", "", "assert!(load() || true);"),
        ("rb", "", "begin\nassert load(1)\nrescue Exception\nend"),
        ("rb", "", "assert load(1)\nrescue Minitest::Assertion\nputs 'no'"),
        ("java", "", "try { assertTrue(load()); } catch (Throwable e) { }"),
        ("php", "", "try { $this->assertTrue(load()); } catch (\\Exception $e) { }"),
    ],
)
def test_a_case_that_cannot_fail_is_still_a_stub(suffix, heading, body):
    assert read(suffix, heading, body).stub


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        ("js", "try { assert.ok(load()); done(); } catch (error) { done(error); }"),
        ("js", "try { assert.ok(load()); } catch (error) { throw error; }"),
        ("js", "try { load(); } catch (error) { assert.ok(error.code); }"),
        ("js", "try { remove(); } catch {} assert.ok(load());"),
        ("js", "try { load(); } catch {} finally { assert.ok(isClosed()); }"),
        ("js", "assert.ok(load() || 'true');"),
        ("js", "assert.equal(load(a || true), 1);"),
        ("py", "try:\n        assert load()\n    except KeyError:\n        pass"),
        ("py", "try:\n        load()\n    except:\n        pass\n    else:\n        assert False"),
        ("rb", "begin\nassert load(1)\nrescue\nend"),
        ("java", "try { load(); fail(); } catch (Exception e) { }"),
    ],
)
def test_a_failure_that_gets_out_is_no_stub(suffix, body):
    assert read(suffix, "", body).stub == ""


def test_a_shell_check_counts_though_a_condition_asked_the_same(repo):
    repo.commit(MIDWEEK, {"test/menu.sh": "test -f menu || echo no menu\ntest -f menu\n"})
    assert judge(repo, cites("test/menu.sh")) == []


def test_a_namesake_keeps_the_digest_that_rows_store():
    case = read("js", "const ok = require('../lib/rule.js');", "assert.equal(ok(post()), false);")
    assert case.digest == "cb21b40d9b61c30d5490"


def js(title, body):
    return f"test('{title}', () => {{ {body} }});\n"


def refused(field, post):
    return js(f"a post without {field} is refused", f"assert.equal(ok({post}), false);")


def raises(field):
    call = f"publish(title='A', body='B', {field}=None)"
    return f"def test_without_{field}():\n    with pytest.raises(Refusal):\n        {call}\n"


def attribute(field):
    return f"def test_without_{field}(post):\n    post.{field} = None\n    assert not ok(post)\n"


def context(field):
    return (
        f"describe Post do\n  context 'without {field}' do\n    let(:{field}) {{ nil }}\n"
        "    it { is_expected.not_to be_valid }\n  end\nend\n"
    )


COVER = refused("a cover", "{ title: 'A', body: 'B', tags: ['a'] }")
TAGS = refused("tags", "{ title: 'A', body: 'B', cover: 'a' }")
GATE = "export function hasTags(post) { return post.tags.length > 0; }\n"


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (FILE, COVER, TAGS),
        (FILE, refused("a cover", "withoutCover"), refused("tags", "withoutTags")),
        (FILE, refused("a picture", "{ a: 1, b: 2, c: '' }"), refused("a day", "{ a: 1, b: 2 }")),
        ("test/test_rule.py", raises("cover"), raises("tags")),
        ("test/test_rule.py", attribute("cover"), attribute("tags")),
        ("test/rule_spec.rb", context("cover"), context("tags")),
    ],
)
def test_a_case_is_new_though_a_similar_one_left_its_file(repo, path, before, after):
    repo.commit(BEFORE, {path: before})
    repo.commit(MIDWEEK, {path: after})
    assert evidence(repo, cites(path))[0]["novelty"]["gain"]["what"] == "new case"


@pytest.mark.parametrize(
    "after",
    [
        js("the fee is 3", "assert.equal(fee('guide', 'usd'), 3);"),
        js("it costs more", "assert.equal(fee('guide', 'usd'), 3);"),
        js("the charge is 2", "assert.equal(charge('guide', 'usd'), 2);"),
    ],
)
def test_a_new_title_does_not_make_a_rename_or_another_expectation_new(repo, after):
    code = "export function fee(name) { return prices[name] * 0.1; }\n"
    before = js("the fee is 2", "assert.equal(fee('guide', 'usd'), 2);")
    repo.commit(BEFORE, {FILE: before, "lib/a.js": code})
    repo.commit(MIDWEEK, {FILE: after, "lib/a.js": code.replace("fee", "charge")})
    assert judge(repo, cites(FILE)) == ["novelty.unchanged"]


@pytest.mark.parametrize("deleted", [MIDWEEK, IN_GRACE])
def test_a_case_and_its_gate_that_were_counted_in_the_grace_are_not_new_again(repo, deleted):
    repo.commit(BEFORE, {FILE: COVER})
    repo.commit(deleted, {FILE: ""})
    repo.commit(IN_GRACE, {FILE: TAGS, "lib/rule.js": GATE})
    item = cites(FILE, paths=["lib/rule.js"])
    evidence(repo, item)
    assert judge(repo, item, week=NEXT_WEEK) == ["novelty.reused"]
    repo.write("lib/rule.js", GATE + "export function isShort(text) { return fits(text, 300); }\n")
    assert judge(repo, item, week=NEXT_WEEK) == []


TABLES = """
test.each([['zero', 0], ['minus', -1]])('a %s price of %i is 100%% refused', (_, n) => assert(no(n)));
describe.each(['usd', 'yen'])('in %s', (unit) => { it('is rounded', () => assert(round(unit))); });
it.each([{ name: 'a dead link' }])('$name', (row) => assert(check(row)));
for (const tag of ['news', 'tips']) test(`the tag ${tag} is known`, () => assert(knows(tag)));
for (const day of ['Monday']) test('posts on ' + day, () => assert(posts(day)));
"""
SPEC = '%w[a b].each do |name|\n  it("knows #{name}") { expect(fee(name)).to eq 1 }\nend\n'
GO = "package a\nfunc TestGet(t *testing.T) { for _, r := range rows { t.Run(r, get(r)) } }"
RSTEST = "#[rstest] #[case(1)] fn fees(#[case] n: u8) { assert!(fee(n)); }"
JUNIT = "class A { @ParameterizedTest @ValueSource(ints = {1}) void fees(int n) { check(n); } }"
PHPUNIT = "<?php class ATest { /** @dataProvider rows */ function testFee($n) { check($n); } }"
SUBTEST = "def test_fee(self):\n    for n in (1, 2):\n        with self.subTest(n=n): assert fee(n)"


@pytest.mark.parametrize(
    ("suffix", "text", "title", "case"),
    [
        ("js", TABLES, "a minus price of -1 is 100% refused", "a %s price of %i is 100%% refused"),
        ("js", TABLES, "in yen > is rounded", "is rounded"),
        ("js", TABLES, "a dead link", "$name"),
        ("js", TABLES, "the tag tips is known", "the tag ${tag} is known"),
        ("js", TABLES, "posts on Monday", "${'posts on ' + day}"),
        ("rb", SPEC, "knows b", "knows #{name}"),
        ("go", GO, "TestGet/GET_/users/1", "TestGet"),
        ("rs", RSTEST, "fees::case_1", "fees"),
        ("java", JUNIT, "fees(int)[1]", "A::fees"),
        ("php", PHPUNIT, 'ATest::testFee with data set "one"', "ATest::testFee"),
        ("py", SUBTEST, "test_fee (n=2)", "test_fee"),
        ("py", SUBTEST, "test_fee[a/b[0]]", "test_fee"),
    ],
)
def test_a_table_may_be_cited_by_the_title_of_a_row(repo, suffix, text, title, case):
    path = f"test/a.{suffix}"
    repo.commit(MIDWEEK, {path: text})
    assert evidence(repo, cites(f"{path}::{title}"))[0]["mechanism"] == f"{path}::{case}"


@pytest.mark.parametrize("title", ["a ded link", "the tag tips is unknown", "plain (twice)"])
def test_a_title_that_no_row_prints_is_missing(repo, title):
    repo.commit(MIDWEEK, {FILE: TABLES + js("plain", "assert(fee(1));")})
    assert judge(repo, cites(f"{FILE}::{title}")) == ["reference.missing"]


@pytest.mark.parametrize(
    "path", ["examples/a.rs", "examples/latest.rs", "test-kit/examples/a.rs", "tests/data/a.rs"]
)
def test_a_rust_example_is_no_gate(repo, path):
    repo.policy(SMALL_POLICY + "testRoots: ['**/*.rs']\n")
    repo.commit(MIDWEEK, {path: 'fn main() { run().expect("it runs"); }\n'})
    assert judge(repo, cites(path)) == ["reference.stub"]
    assert built(repo) == []


def test_a_rust_test_with_a_main_of_its_own_is_a_gate(repo):
    repo.policy(SMALL_POLICY + "testRoots: ['**/*.rs']\n")
    repo.commit(MIDWEEK, {"tests/own.rs": "fn main() { assert!(run()); }\n"})
    assert judge(repo, cites("tests/own.rs")) == []
