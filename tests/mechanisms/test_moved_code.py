"""A case bites for want of the week's work, and not of a new name, a fixture or a require."""

import json
import shutil
import sys

import pytest

from routines import needs_sandbox
from support import BEFORE, MIDWEEK, SMALL_POLICY, WEEK, cites, small_week

pytestmark = needs_sandbox

SLUG = "def slug(title):\n    return title.lower().replace(' ', '-')\n"
PUBLISH = "def publish(post):\n    sent = [post]\n    return sent\n"
GUARDED = PUBLISH.replace("    sent", "    if not post:\n        return []\n    sent", 1)
SITE = "import posts\n\ndef address(title):\n    return '/' + posts.slug(title)\n"
BEFORE_FILES = {"posts.py": f"{SLUG}\n{PUBLISH}", "pages.py": SITE}
RENAMED = {
    "posts.py": None,
    "blog.py": f"{SLUG}\n{PUBLISH}",
    "pages.py": SITE.replace("posts", "blog"),
}
OLD_BEHAVIOUR = "import blog\ndef test_it(): assert blog.slug('A b') == 'a-b'\n"


def state_after(project, command, before, after, test):
    project.commit(BEFORE, before)
    for path in (path for path, content in after.items() if content is None):
        (project.root / path).unlink()
    project.commit(MIDWEEK, {path: content for path, content in after.items() if content})
    project.policy(f"{SMALL_POLICY}testRoots: [.]\ntestCommand: {json.dumps(command)}\n")
    project.draft(small_week(tryNext=[cites(test)]))
    (proof,) = project.retro("prove", WEEK, "--json").json
    print(proof)
    return proof["state"]


@pytest.mark.parametrize(
    ("week", "case", "state"),
    [
        pytest.param(RENAMED, OLD_BEHAVIOUR, "passes", id="a renamed file"),
        pytest.param(
            RENAMED | {"blog.py": f"{SLUG}\n{GUARDED}"},
            OLD_BEHAVIOUR,
            "passes",
            id="old behaviour in a file that was renamed and changed",
        ),
        pytest.param(
            RENAMED | {"blog.py": f"{SLUG}\n{GUARDED}"},
            "import blog\ndef test_it(): assert blog.publish('') == []\n",
            "bites",
            id="new behaviour there",
        ),
        pytest.param(
            RENAMED | {"pages.py": RENAMED["pages.py"] + "TITLE = 'Blog'\n"},
            "import blog, pages\ndef test_it(monkeypatch):\n"
            "    monkeypatch.setattr(blog, 'slug', str.upper)\n"
            "    assert pages.address('a') == '/A'\n",
            "passes",
            id="through a file that imports it",
        ),
        pytest.param(
            {"posts.py": None, "shop/blog.py": f"{SLUG}\n{PUBLISH}"},
            OLD_BEHAVIOUR.replace("import blog", "from shop import blog"),
            "passes",
            id="a file moved into a new folder",
        ),
        pytest.param(
            {"posts.py": f"from blog import slug\n\n{PUBLISH}", "blog.py": SLUG},
            OLD_BEHAVIOUR,
            "passes",
            id="a function moved to a new file",
        ),
        pytest.param(
            {"posts.py": BEFORE_FILES["posts.py"].replace("publish", "send")},
            "from posts import send\ndef test_it(): assert send('a') == ['a']\n",
            "passes",
            id="a renamed function",
        ),
        pytest.param(
            {"posts.py": SLUG, "pages.py": f"{SITE}\n{PUBLISH}"},
            "import pages\ndef test_it(): assert pages.publish('a') == ['a']\n",
            "passes",
            id="a function moved to an old file",
        ),
        pytest.param(
            {"blog.py": "def slug(title):\n    return '-'.join(title.lower().split())\n"},
            OLD_BEHAVIOUR,
            "bites",
            id="a new file with new code",
        ),
    ],
)
def test_python(repo, week, case, state):
    command = [sys.executable, "-m", "pytest", "{path}"]
    after = week | {"test_it.py": case}
    assert state_after(repo, command, BEFORE_FILES, after, "test_it.py") == state


def test_a_renamed_data_file(repo):
    after = {"prices.csv": None, "data/fees.csv": "a,1\n", "fees.sh": "grep a,1 data/fees.csv\n"}
    assert state_after(repo, ["sh"], {"prices.csv": "a,1\n"}, after, "fees.sh") == "passes"


@pytest.mark.parametrize(
    "support",
    [
        "packages/a/tests/fixtures/post.txt",
        "src/__tests__/post.txt",
        "src/__snapshots__/fee.snap",
        "feed/testdata/post.txt",
        "src/testUtils.sh",
    ],
)
def test_a_case_does_not_bite_for_want_of_its_own_fixture(repo, support):
    repo.commit(MIDWEEK, {support: "a=1\n", "fee.test.sh": f"grep a=1 {support}\n", "built": "1"})
    repo.policy(f"{SMALL_POLICY}testRoots: ['**/*.test.*']\ntestCommand: [sh]\n")
    repo.draft(small_week(tryNext=[cites("fee.test.sh")]))
    (proof,) = repo.retro("prove", WEEK, "--json").json
    assert proof["state"] == "passes"


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascript_moved_to_another_depth(repo):
    fee = "const { rate } = require('./rates');\nexports.fee = (n) => n * rate;\n"
    before = {"rates.js": "exports.rate = 2;\n", "fee.js": fee}
    case = "const { fee } = require('./lib/price');\n"
    case += "require('node:test')('fee', () => require('node:assert').equal(fee(2), 4));\n"
    after = {"fee.js": None, "lib/price.js": fee.replace("./", "../"), "fee.test.js": case}
    assert state_after(repo, ["node", "--test"], before, after, "fee.test.js") == "passes"


@pytest.mark.parametrize(("rate", "state"), [(1, "passes"), (2, "bites")])
def test_a_go_file_renamed_in_its_package(repo, go, rate, state):
    code = "package shop\n\nfunc Rate() int {\n\treturn 1\n}\n"
    case = 'package shop\nimport "testing"\n'
    case += f"func TestRate(t *testing.T) {{ if Rate() != {rate} {{ t.Fatal() }} }}\n"
    before = {"go.mod": "module shop\n", "fee.go": code}
    after = {"fee.go": None, "rate.go": code.replace("1", str(rate)), "rate_test.go": case}
    assert state_after(repo, ["go", "test"], before, after, "rate_test.go") == state


@pytest.mark.skipif(not shutil.which("rspec"), reason="needs rspec")
def test_a_new_ruby_class_that_only_the_groups_title_names(repo):
    spec = "require 'sales_tax'\nRSpec.describe SalesTax do\n"
    spec += "  it('doubles') { expect(subject.on(1)).to eq(2) }\nend\n"
    code = "class SalesTax\n  def on(price)\n    price * 2\n  end\nend\n"
    after = {"lib/sales_tax.rb": code, "spec/tax_spec.rb": spec}
    assert state_after(repo, ["rspec"], {}, after, "spec/tax_spec.rb") == "bites"


@pytest.mark.skipif(not shutil.which("rspec"), reason="needs rspec")
@pytest.mark.parametrize(
    ("expectation", "state"),
    [
        ("Fee::RATE).to eq(2", "bites"),
        ("Fee::RATE).to be_between(1, 2", "passes"),
        ("Gone).to eq(2", "fails"),
    ],
)
def test_a_spec_that_leans_on_what_other_specs_require(repo, expectation, state):
    before = {
        "lib/fee.rb": "module Fee\n  RATE = 1\nend\n",
        "spec/broken_spec.rb": "require 'absent'\n",
        "spec/fee_spec.rb": "require 'fee'\nRSpec.describe(Fee) { it('ends all') { exit! } }\n",
    }
    spec = f"RSpec.describe('rate') {{ it('is set') {{ expect({expectation}) }} }}\n"
    after = {"lib/fee.rb": "module Fee\n  RATE = 2\nend\n", "spec/rate_spec.rb": spec}
    assert state_after(repo, ["rspec"], before, after, "spec/rate_spec.rb") == state
