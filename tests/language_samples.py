"""A sample test in each language and framework."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    path: str  # with {} for the file's name
    head: str
    case: str  # with TITLE, LOCAL, NUMBER and MORE to fill in
    reformatted: str  # the same case, as a formatter would leave it
    assertion: str
    reference: str
    tail: str = ""

    def write(self, *cases):
        return self.head + "".join(cases) + self.tail

    def a_case(self, number, title="", local="total", more=False, reformatted=False):
        text = self.reformatted if reformatted else self.case
        text = text.replace("MORE", self.assertion if more else "")
        fills = {"TITLE": title or f"Fee{number}", "LOCAL": local, "NUMBER": str(number)}
        for place, value in fills.items():
            text = text.replace(place, value)
        return text


SAMPLES = {
    "pytest": Sample(
        "tests/test_{}.py",
        "from shop import fee\n",
        "def test_TITLE():\n    LOCAL = fee('guideNUMBER', [NUMBER, 1.50])\n    assert LOCAL == {'usd': NUMBER}\nMORE",
        '\n\ndef test_TITLE() -> None:\n    """Why."""\n    LOCAL = fee(\n        "guideNUMBER",  # a comment\n        [NUMBER, 1.5],\n    )\n    assert (\n        LOCAL == {"usd": NUMBER,}\n    )\nMORE',
        "    assert LOCAL.is_final\n",
        "test_TITLE",
    ),
    "unittest": Sample(
        "tests/test_{}.py",
        "import unittest\nclass TestFees(unittest.TestCase):\n    maxDiff = None\n",
        "    def test_TITLE(self):\n        LOCAL = fee('guideNUMBER')\n        self.assertEqual(LOCAL, NUMBER)\nMORE",
        '\n    def test_TITLE(self):\n        LOCAL = fee("guide" "NUMBER")\n        self.assertEqual(\n            LOCAL,\n            NUMBER,\n        )\nMORE',
        "        with self.assertRaises(KeyError):\n            LOCAL.refund()\n",
        "TestFees::test_TITLE",
    ),
    "node:test": Sample(
        "test/{}.test.mjs",
        "import test from 'node:test'\nimport { fee } from '../lib/fee.js'\n",
        "test('it TITLE', async t => {\n  let LOCAL = await fee('guideNUMBER', {rate: .5})\n  assert.equal(LOCAL, NUMBER)\nMORE})\n",
        'test("it TITLE", async (t) => {\n\tconst LOCAL = await fee(`guideNUMBER`, { "rate": 0.5, });\n\t/* why */\n\tassert.equal(\n\t\tLOCAL,\n\t\tNUMBER,\n\t);\nMORE});\n',
        "  t.assert.ok(isFinal(LOCAL))\n",
        "it TITLE",
    ),
    "vitest": Sample(
        "src/{}.spec.ts",
        "import { fee } from './fee'\ndescribe('fees', () => {\n",
        "it('is TITLE', function () {\n  const LOCAL = fee<Sheet>('guideNUMBER')\n  expect({ usd: LOCAL }).toEqual({ usd: NUMBER })\nMORE})\n",
        'it("is TITLE", (): void => {\n  const LOCAL: number = fee<Sheet>("guideNUMBER");\n  expect({ usd: LOCAL })\n    .toEqual({\n      usd: NUMBER,\n    });\nMORE});\n',
        "  expect(LOCAL).to.be.finite;\n",
        "is TITLE",
        "})\n",
    ),
    "go": Sample(
        "shop/{}_test.go",
        'package shop\nimport "testing"\n',
        'func TestTITLE(t *testing.T) {\nLOCAL := Fee("guideNUMBER", Rate{Usd: NUMBER})\nif (LOCAL != NUMBER) { t.Errorf("got %d", LOCAL) }\nMORE}\n',
        '\n// Why.\nfunc TestTITLE(t *testing.T) {\n\tvar LOCAL = Fee(`guideNUMBER`, Rate{\n\t\tUsd: NUMBER,\n\t})\n\tif LOCAL != NUMBER {\n\t\tt.Errorf("fee was %d", LOCAL)\n\t}\nMORE}\n',
        "require.True(t, IsFinal(LOCAL))\n",
        "TestTITLE",
    ),
    "rust": Sample(
        "src/{}.rs",
        "#[cfg(test)]\nmod tests {\nuse super::*;\n",
        '#[test] fn TITLE() { let mut LOCAL = fee("guideNUMBER"); assert_eq!(LOCAL.usd, vec![NUMBER]);\nMORE}\n',
        '    /// Why.\n    #[test]\n    fn TITLE() {\n        let LOCAL = fee(r"guideNUMBER",);\n        assert_eq!(\n            LOCAL.usd,\n            vec![NUMBER,],\n        );\nMORE    }\n',
        "assert!(LOCAL.is_final());\n",
        "tests::TITLE",
        "}\n",
    ),
    "rspec": Sample(
        "spec/{}_spec.rb",
        "RSpec.describe Fee do\n",
        'it("is TITLE") {\n LOCAL = fee("guideNUMBER", :rate => 1)\n expect(LOCAL).to eq NUMBER\nMORE}\n',
        "  it 'is TITLE' do\n    # why\n    LOCAL = fee('guideNUMBER', rate: 1)\n    expect(LOCAL).to(eq(NUMBER))\nMORE  end\n",
        "expect { LOCAL.refund }.to raise_error(KeyError)\n",
        "is TITLE",
        "end\n",
    ),
    "minitest": Sample(
        "test/{}_test.rb",
        "class FeeTest < Minitest::Test\n",
        'def test_TITLE()\n LOCAL = fee "guideNUMBER"\n assert_equal(NUMBER, LOCAL)\nMOREend\n',
        "  def test_TITLE\n    LOCAL = fee('guideNUMBER')\n\n    assert_equal NUMBER, LOCAL\nMORE  end\n",
        "refute_nil LOCAL.currency\n",
        "FeeTest::test_TITLE",
        "end\n",
    ),
    "junit": Sample(
        "app/src/test/java/{}Test.java",
        "package shop;\nclass FeeTest {\n",
        '@Test void TITLE() { int LOCAL = Fee.of("guideNUMBER"); assertEquals(NUMBER, LOCAL);\nMORE}\n',
        '  /** Why. */\n  @Test\n  @DisplayName("A fee")\n  public void TITLE() throws Exception {\n    final var LOCAL =\n        Fee.of("guideNUMBER");\n    assertEquals(NUMBER, LOCAL);\nMORE  }\n',
        "assertThat(LOCAL).isPositive();\n",
        "FeeTest::TITLE",
        "}\n",
    ),
    "phpunit": Sample(
        "tests/{}Test.php",
        "<?php\nfinal class FeeTest extends TestCase {\n",
        'function testTITLE() { $LOCAL = Fee::of("guideNUMBER", array(1)); $this->assertSame(NUMBER, $LOCAL);\nMORE}\n',
        "    /** Why. */\n    public function testTITLE(): void\n    {\n        $LOCAL = Fee::of('guideNUMBER', [\n            1,\n        ]);\n        self::assertSame(NUMBER, $LOCAL);\nMORE    }\n",
        "$this->assertTrue($LOCAL->isFinal());\n",
        "FeeTest::testTITLE",
        "}\n",
    ),
    "bats": Sample(
        "test/{}.bats",
        "load helper\n",
        "@test 'is TITLE' {\nLOCAL=`fee 'guideNUMBER'`; [ $LOCAL -eq NUMBER ]\nMORE}\n",
        '@test "is TITLE" {\n  # why\n  local LOCAL="$(fee \\\n    guideNUMBER)"\n  [ "${LOCAL}" -eq NUMBER ]\nMORE}\n',
        'assert_output "$LOCAL"\n',
        "is TITLE",
    ),
}
