"""Real ways to write a case in each language, and what formatters do to them."""

import random

import pytest

from retrogate.mechanisms.novelty.case_work import references_of
from retrogate.mechanisms.reading.languages import language_of
from retrogate.mechanisms.reading.project_tree import read_cases, read_program

from language_samples import SAMPLES
from support import BEFORE, MIDWEEK, SMALL_POLICY, built, cites, judge


def cases(path, text):
    return read_cases(language_of(path), text)


def summary(path, text):
    """Each case's name, with why it is a stub or else its assertions and rows."""
    found = cases(path, text)
    names = (reference.partition("::")[2] for reference in references_of(path, found))
    return {
        name: case.stub or (len(case.assertions), len(case.rows))
        for name, case in zip(names, found, strict=True)
    }


@pytest.mark.parametrize("name", SAMPLES)
def test_formatting_titles_and_local_names_leave_the_digest_alone(name):
    sample = SAMPLES[name]
    versions = sample.a_case(7), sample.a_case(7, "Other", "sum_", reformatted=True)
    plain, restyled = (cases(sample.path, sample.write(text))[0] for text in versions)
    assert (plain.digest, plain.stub) == (restyled.digest, "")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SAMPLES)
def test_restyling_renaming_and_moving_never_make_a_case_new_and_an_assertion_always_does(
    repo, name, seed
):
    sample, chance = SAMPLES[name], random.Random(f"{name} {seed}")
    repo.policy(SMALL_POLICY + "testRoots: [.]\n")
    paths = [sample.path.format(stem) for stem in ("one", "two", "three", "four")]
    numbers = chance.sample(range(100, 999), 24)
    before, after = ({path: [] for path in paths} for _ in range(2))
    expected = set()
    for number in numbers:
        home = chance.choice(paths[:3])
        before[home].append(sample.a_case(number))
        path = chance.choice([home, *paths])
        title = chance.choice([f"Fee{number}", f"Renamed{chance.randrange(10**6)}"])
        more = chance.random() < 0.3
        local = chance.choice(["total", "amount", "got"])
        after[path].append(sample.a_case(number, title, local, more, chance.random() < 0.5))
        if more:
            expected.add(f"{path}::{sample.reference.replace('TITLE', title)}")
    repo.commit(BEFORE, {path: sample.write(*before[path]) for path in paths[:3]})
    repo.commit(
        MIDWEEK, {path: sample.write(*chance.sample(now, len(now))) for path, now in after.items()}
    )
    assert set(built(repo)) == expected


def test_stored_digests_keep_their_meaning():
    """If this fails, recorded cases would be audited as changed. That needs a new format."""
    found = {
        name: cases(entry.path, entry.write(entry.a_case(7)))[0].digest
        for name, entry in SAMPLES.items()
    }
    assert found == PINNED


PINNED = {
    "pytest": "27b21b9e5f59bff85d45",
    "unittest": "d0134b001aa39908e103",
    "node:test": "09d23568e451b2e6d484",
    "vitest": "6ebb4550a8c4651483af",
    "go": "6ae1807d512a94994457",
    "rust": "bcfe62037c3c626d8e84",
    "rspec": "9e6067c8730a3b81df4a",
    "minitest": "02db96827d0008170eb7",
    "junit": "e0f32f8a6a1360997ec8",
    "phpunit": "8ec09391a39565c2baa0",
    "bats": "74b8ed5a952ccf6a444a",
}
SKIPPED, CONSTANT, NOTHING = "is always skipped", "asserts only constants", "checks nothing"


def test_python():
    text = """
ROWS = [1, 2, 3]
def sound(post):
    assert post.id
@pytest.fixture
def test_data(): return load()
@pytest.mark.parametrize("n", [1, pytest.param(2, marks=pytest.mark.skip)])
def test_rows(n): assert fee(n)
@pytest.mark.parametrize("n", ROWS)
async def test_named_rows(n): assert await fee(n)
def test_loop():
    for n, usd in {1: 2, 3: 4}.items():
        assert fee(n) == usd
def test_helper(): sound(load())
def test_smoke(): main(["--help"])
def test_mock(mailer): mailer.send.assert_called_once()
def test_mutated():
    seen = []
    walk(seen.append)
    assert seen == [1]
def test_by_hand():
    if fee(1) != 2:
        raise AssertionError
@pytest.mark.skipif(sys.platform == "win32", reason="skip it there")
def test_sometimes(): assert fee(1)
def test_sometimes_inside():
    if not which("node"):
        pytest.skip()
    assert fee(1)
@pytest.mark.xfail(strict=True)
def test_strict(): assert fee(1)
@pytest.mark.xfail(reason="later")
def test_expected(): assert fee(1)
@unittest.skip("later")
class TestLater:
    def test_one(self): assert fee(1)
def test_skips():
    pytest.skip("later")
    assert fee(1)
def test_constant():
    n = len("ab")
    assert n == 2, f"{fee}"
def test_empty():
    \"""Why.\"""
    pass
def test_to_do(): raise NotImplementedError
"""
    assert summary("a.py", text) == {
        "test_rows": (1, 2),
        "test_named_rows": (1, 3),
        "test_loop": (1, 2),
        "test_smoke": (0, 0),
        **dict.fromkeys(("test_helper", "test_mock", "test_mutated", "test_by_hand"), (1, 0)),
        **dict.fromkeys(("test_sometimes", "test_sometimes_inside", "test_strict"), (1, 0)),
        **dict.fromkeys(("test_expected", "TestLater::test_one", "test_skips"), SKIPPED),
        "test_constant": CONSTANT,
        "test_empty": NOTHING,
        "test_to_do": NOTHING,
    }
    assert summary("a.py", "pytestmark = pytest.mark.skip\ndef test_a(): assert f()") == {
        "test_a": SKIPPED
    }


def test_javascript():
    text = """
describe.each([[1], [2]])('rate %i', (rate) => {
  it.concurrent('is paid', async () => { await expect(pay(rate)).resolves.toBe(1); });
});
suite('mocha', function () {
  specify('with chai', function (done) { load().should.have.length(2); done(); });
  it('is pending');
  xit('is off', () => assert(load()));
  it('skips itself', function () { this.skip(); assert(load()); });
});
test('with subtests', async (t) => {
  await t.test('the first', () => assert.match(name(), /a/));
  await t.test('the second', { todo: true }, () => assert(load()));
});
test.skipIf(isWindows)('on bun', () => expect(load()).toMatchSnapshot(), 500);
test('by hand', () => { try { load('x'); assert.fail(); } catch (e) { done(e); } });
test('is called', () => { let called = false; on(() => { called = true; }); assert(called); });
test('a component', () => expect((<></>).toString()).toBe(''));
test('by name', checkLinks);
test('a pattern', () => assert(/a/.test(name())));
"""
    assert summary("a.jsx", text) == {
        "is paid": (1, 2),
        "is pending": NOTHING,
        **dict.fromkeys(("is off", "skips itself", "the second"), SKIPPED),
        **dict.fromkeys(("with chai", "the first", "on bun", "by hand", "is called"), (1, 0)),
        **dict.fromkeys(("a component", "by name", "a pattern"), (1, 0)),
    }
    types = "it('has types', () => { type A = Of<typeof f>; type _ = Expect<Equal<A, 1>> })"
    assert summary("a.ts", types) == {"has types": (1, 0)}


def test_go():
    text = """package shop
func TestMain(m *testing.M) { os.Exit(m.Run()) }
func BenchmarkFee(b *testing.B) { Fee(1) }
func TestTable(t *testing.T) {
	tests := []struct{ name string; in int }{{"one", 1}, {name: "two", in: 2}}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := Fee(tt.in); got != 1 { t.Fatalf("got %d", got) }
		})
	}
}
func TestGroup(t *testing.T) {
	t.Parallel()
	t.Run("first", func(t *testing.T) { assert.NoError(t, Save()) })
	t.Run("second", func(t *testing.T) { t.Skip("later"); assert.NoError(t, Save()) })
}
func TestHelper(t *testing.T) { same(t, Fee(1), 2) }
func same(t *testing.T, a, b int) { t.Helper(); if a != b { t.Error() } }
func (s *Suite) TestMethod() { s.Require().Equal(1, Fee(1)) }
func TestShort(t *testing.T) { if testing.Short() { t.Skip() }; require.Nil(t, Save()) }
func ExampleFee() { fmt.Println(Fee(1))
	// Output: 2
}
func TestConstant(t *testing.T) { assert.True(t, true); if 1 != 1 { t.Fail() } }
func TestLogs(t *testing.T) { t.Log("ok") }
"""
    assert summary("a_test.go", text) == {
        "TestTable": (1, 2),
        **dict.fromkeys(("TestGroup::first", "TestHelper", "TestMethod", "TestShort"), (1, 0)),
        "TestGroup::second": SKIPPED,
        "ExampleFee": (0, 0),
        "TestConstant": CONSTANT,
        "TestLogs": NOTHING,
    }


def test_rust():
    text = """
#[tokio::test] async fn waits() -> Result<()> { assert!(save().await?); Ok(()) }
#[rstest] #[case(1, 2)] #[case::named(3, 4)] fn rows(#[case] n: u8, #[case] usd: u8) { assert_eq!(fee(n), usd); }
#[test] fn loops() { for n in vec![1, 2, 3] { assert_ne!(fee(n), 0); } }
#[test] #[should_panic] fn panics() { fee(0); }
#[test] #[ignore = "slow"] fn ignored() { assert!(save()); }
#[test] fn it_works() { let result = 2 + 2; assert_eq!(result, 4); }
#[test] fn to_do() { todo!() }
"""
    assert summary("a.rs", text) == {
        "waits": (1, 0),
        "rows": (1, 2),
        "loops": (1, 3),
        "panics": (0, 0),
        "ignored": SKIPPED,
        "it_works": CONSTANT,
        "to_do": NOTHING,
    }


def test_ruby():
    text = """
RSpec.describe Fee do
  it { is_expected.to be_positive }
  %w[a b].each do |name|
    it("knows #{name}") { expect(fee(name)).not_to be_nil }
  end
  it 'is a spec' do _(fee(1)).must_equal 2 end
  it 'is pending'
  xit('is off') { expect(fee(1)).to eq 2 }
  context 'later', skip: 'no time' do
    it('is inside') { expect(fee(1)).to eq 2 }
  end
  it('is constant') { expect(true).to be true }
end
class PostsTest < ActionDispatch::IntegrationTest
  test "shows a page" do
    get "/"
    assert_response :success
  end
  def test_skips; skip; assert fee(1); end
end
"""
    assert summary("a.rb", text) == {
        **dict.fromkeys(("is_expected.to be_positive", "is a spec", "shows a page"), (1, 0)),
        "knows #{name}": (1, 2),
        "is pending": NOTHING,
        **dict.fromkeys(("is off", "is inside", "PostsTest::test_skips"), SKIPPED),
        "is constant": CONSTANT,
    }


def test_java():
    text = """class A {
  @ParameterizedTest @CsvSource({"1,2", "3,4"}) void csv(int n, int usd) { assertEquals(usd, fee(n)); }
  @ParameterizedTest @MethodSource("rows") void provided(int n) { assertTrue(fee(n) > 0); }
  static Stream<Arguments> rows() { return Stream.of(arguments(1), arguments(2), arguments(3)); }
  @Test(expected = Refusal.class) public void throwsIt() { fee(0); }
  @Nested class Inner { @Test void mocks() { verify(mailer).send(); } }
  @Test @Disabled("later") void off() { assertTrue(save()); }
  @Test void constant() { assertThat(1).isEqualTo(1); }
  void helper() { assertTrue(save()); }
}
class Old extends TestCase { public void testFee() { assert fee(1) == 2; } }
"""
    assert summary("A.java", text) == {
        "A::csv": (1, 2),
        "A::provided": (1, 3),
        "A::throwsIt": (0, 0),
        "A::Inner::mocks": (1, 0),
        "A::off": SKIPPED,
        "A::constant": CONSTANT,
        "Old::testFee": (1, 0),
    }


def test_php():
    text = """<?php class ATest extends TestCase {
  /** @dataProvider rows */
  public function testRows($n) { $this->assertSame(1, fee($n)); }
  public static function rows() { return ['one' => [1], 'two' => [2]]; }
  #[Test] #[DataProvider('yielded')]
  public function marked($n) { $this->expectException(Refusal::class); fee($n); }
  public static function yielded() { yield [1]; yield [2]; yield [3]; }
  /** @test */
  public function annotated() { $this->assertFileExists('out.csv'); }
  public function testOff() { $this->markTestSkipped(); $this->assertTrue(save()); }
  public function testConstant() { $this->assertTrue(true); }
  public function testPrints() { echo 'ok'; }
}
it('is in Pest', function () { expect(fee(1))->toBe(2); });
"""
    assert summary("A.php", text) == {
        "ATest::testRows": (1, 2),
        "ATest::marked": (1, 3),
        "ATest::annotated": (1, 0),
        "ATest::testOff": SKIPPED,
        "ATest::testConstant": CONSTANT,
        "ATest::testPrints": NOTHING,
        "is in Pest": (1, 0),
    }


def test_bats_and_shell():
    text = """
@test "it runs" { run fee 1; [ "$status" -eq 0 ]; [[ $output == 2* ]]; }
@test "a file" {
  [ -f out.csv ]
}
@test "any command" {
  fee 1
}
@test "is off" {
  skip "later"
  fee 1
}
@test "is constant" {
  [ 1 -eq 1 ]
}
@test "only prints" {
  run echo ok
  true
}
"""
    assert summary("a.bats", text) == {
        "it runs": (2, 0),
        "a file": (1, 0),
        "any command": (0, 0),
        "is off": SKIPPED,
        "is constant": CONSTANT,
        "only prints": NOTHING,
    }
    script = "set -e\nif [ -d out ]; then rm -r out; fi\nbuild || exit 1\ngrep -q ok out/log\n"
    assert (summary("a.sh", script), summary("a.sh", "echo ok\nexit 0\n")) == (
        {"": (2, 0)},
        {"": NOTHING},
    )


@pytest.mark.parametrize(
    ("sample", "names"),
    [
        (
            "unittest",
            [
                "TestFees::test_Fee7",
                "test_Fee7",
                "TestFees.test_Fee7",
                "TestFees",
                "test_Fee7[a-1]",
            ],
        ),
        ("vitest", ["is Fee7", "fees > is Fee7", "fees is Fee7", "fees"]),
        ("go", ["TestFee7", "TestFee7/a_row"]),
        ("junit", ["FeeTest#Fee7"]),
    ],
)
def test_a_case_may_be_named_as_its_runner_names_it(repo, sample, names):
    sample = SAMPLES[sample]
    repo.policy(SMALL_POLICY + "testRoots: [.]\n")
    repo.commit(MIDWEEK, {sample.path.format("a"): sample.write(sample.a_case(7))})
    for name in names:
        assert judge(repo, cites(f"{sample.path.format('a')}::{name}")) == [], name


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_code_never_raises(name):
    sample, chance = SAMPLES[name], random.Random(name)
    for _ in range(150):
        text = list(sample.write(sample.a_case(7, more=True), sample.a_case(8, reformatted=True)))
        for _ in range(chance.randint(1, 4)):
            position = chance.randrange(len(text))
            text[position : position + chance.randint(0, 12)] = chance.choice(
                [*"(){}[]'\"`$@#,;:=\n\0", ""]
            )
        assert all(case.digest for case in cases(sample.path, "".join(text)))
        assert read_program(language_of(sample.path), "".join(text)).logic is not None
