"""No verdict rests on a part of a name, or on a `cd` whose shell has ended."""

import json

import pytest

from retrogate.mechanisms.proofs.wiring import wiring_of
from retrogate.mechanisms.reading.languages import has_inline_tests
from retrogate.mechanisms.reading.project_tree import ProjectTree
from retrogate.mechanisms.receipts import resolve
from retrogate.mechanisms.runners.launch import launch_for
from retrogate.models.draft import Citation
from retrogate.models.policy import Policy

from support import BEFORE, MIDWEEK, accepted, cites, judge

CI, TEST = ".github/workflows/ci.yml", "test/test_cart.py"
CASE = """\
def newsletter_is_sent(cart):
    assert outbox(cart)

def make_order(cart):
    assert order(cart)

def pay(cart):
    checkout(cart)

def test_total():
    cart = load("a")
    {line}
    assert total(cart) == 3
"""
LINKS = "import sys\nif dead_links():\n    sys.exit(1)\n"


def job(*steps, more=""):
    return "jobs:\n  gate:\n" + more + "    steps:\n" + "".join(f"      - {s}\n" for s in steps)


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("checkout(cart)", 0),
        ("shop.checkout(cart)", 0),
        ("expected_items(cart)", 0),
        ("pay(cart)", 0),
        ("make_order(cart)", 0),
        ("check_stock(cart)", 1),
        ("shop.verifyStock(cart)", 1),
        ("newsletter_is_sent(cart)", 1),
    ],
)
def test_a_call_is_an_assertion_by_the_first_word_of_its_name(repo, line, count):
    repo.commit(BEFORE, {TEST: CASE.format(line="")})
    repo.commit(MIDWEEK, {TEST: CASE.format(line=line)})
    assert accepted(repo, TEST) == count


@pytest.mark.parametrize(
    "text",
    [
        "def test_pays():\n    checkout(CART)\n",
        "checkout(CART)\n",
        "@pytest.mark.usefixtures('db')\ndef test_pays():\n    assert pay(1)\n",
    ],
)
def test_these_are_cases_that_can_fail(repo, text):
    repo.commit(MIDWEEK, {TEST: text})
    assert accepted(repo, TEST) == 1


@pytest.mark.parametrize(
    ("file", "text", "is_stub"),
    [
        ("Makefile", "gate:\n\tcd web && npx eslint .\n\tpython3 scripts/links.py\n", False),
        ("Makefile", "gate:\n\tcd web && \\\n\tpython3 scripts/links.py\n", True),
        ("Makefile", ".ONESHELL:\ngate:\n\tcd web\n\tpython3 scripts/links.py\n", True),
        ("Makefile", "gate:\n\tcd scripts\n\tpython3 links.py\n", True),
        ("justfile", "gate:\n  cd web && npx eslint .\n  python3 scripts/links.py\n", False),
        ("justfile", "gate:\n  cd scripts && \\\n  python3 links.py\n", False),
        ("justfile", "gate:\n  #!/bin/sh\n  cd scripts\n  python3 links.py\n", False),
        ("package.json", "(cd web && eslint .) && python3 scripts/links.py", False),
        ("package.json", "cd web && eslint . && python3 scripts/links.py", True),
        ("package.json", "cd scripts && ls > list; python3 links.py", False),
        ("package.json", "pushd scripts && python3 links.py", False),
        ("package.json", ". ./scripts/deactivate-coupons.sh", False),
        ("package.json", ". .venv/bin/activate", True),
    ],
)
def test_a_folder_lasts_as_long_as_its_shell(repo, file, text, is_stub):
    repo.write("scripts/links.py", LINKS)
    repo.write(file, json.dumps({"scripts": {"gate": text}}) if file == "package.json" else text)
    assert judge(repo, cites("gate", "cli", status="existing")) == ["reference.stub"] * is_stub


@pytest.mark.parametrize(
    ("steps", "is_stub"),
    [
        (["run: pnpm ci:test"], False),
        (["run: yarn sync"], False),
        (["run: npm install-test"], False),
        (["uses: ./.github/actions/test-checkout"], False),
        (["uses: ./.github/actions/check-cache"], False),
        (["run: cd web && npx eslint .", "run: python3 scripts/links.py"], False),
        (["run: cd scripts", "run: python3 links.py"], True),
        (["uses: actions/checkout@v4", "uses: pnpm/action-setup@v4", "run: pnpm install"], True),
        (["uses: ./.github/actions/setup", "uses: Swatinem/rust-cache@v2", "run: uv sync"], True),
    ],
)
def test_a_job_is_only_set_up_by_whole_words(repo, steps, is_stub):
    repo.commit(MIDWEEK, {CI: job(*steps), "scripts/links.py": LINKS})
    assert judge(repo, cites(f"{CI}::gate")) == ["reference.stub"] * is_stub


def test_a_job_that_gains_such_a_step_is_new(repo):
    repo.commit(BEFORE, {CI: job("run: eslint .")})
    repo.commit(MIDWEEK, {CI: job("run: eslint .", "run: pnpm ci:test")})
    assert accepted(repo, f"{CI}::gate") == 1


@pytest.mark.parametrize(
    ("path", "line", "count"),
    [
        ("config/limits.toml", "min_conversion = 0.02", 1),
        ("config/limits.ini", "MIN_CONVERSION = 0.02", 1),
        ("config/limits.toml", 'keywords = ["casino"]', 1),
        ("config/block.toml", "links = true", 1),
        ("block-links.yml", "links: true", 1),
        ("metadata/limits.toml", "links = true", 1),
        ("lib/limits.py", "MIN_CONVERSION = 0.02", 1),
        ("config/limits.toml", "min_version = 2", 0),
        ("config/limits.toml", "apiVersion = 2", 0),
        ("pyproject.toml", 'keywords = ["shop"]', 0),
        ("pnpm-lock.yaml", "links: true", 0),
        ("testdata/limits.toml", "links = true", 0),
        ("lib/limits.py", "API_VERSION = 2", 0),
    ],
)
def test_a_setting_is_a_version_or_data_by_whole_words(repo, path, line, count):
    repo.commit(BEFORE, {path: "\n"})
    repo.commit(MIDWEEK, {path: f"{line}\n"})
    assert accepted(repo, None, "one-off", paths=[path]) == count


def test_a_workflow_named_block_uses_the_code_that_it_starts(repo):
    repo.write("gates.py", "def check_links():\n    return crawl()\n")
    repo.write(TEST, "from gates import check_links\ndef test_a():\n    assert check_links()\n")
    workflow = ".github/workflows/block-links.yml"
    repo.write(workflow, job('run: python -c "import gates; gates.check_links()"'))
    wiring = wiring_of(TEST, ProjectTree.on_disk(repo.root, ["test"]))
    assert [use.file for use in wiring.uses] == [workflow]


def test_a_folder_of_contests_is_no_folder_of_tests():
    assert has_inline_tests("src/contests/prize.rs")
    assert not has_inline_tests("shop/tests/prize.rs")


def test_a_test_of_the_configuration_makes_no_package(repo):
    repo.scripts(test="vitest run")
    repo.write("tests/vitest.config.test.js", "it('a', () => expect(load()).toBe(1));")
    policy = Policy(test_command=["vitest", "{path}"])
    launch = launch_for("tests/a.test.js", policy, ProjectTree.on_disk(repo.root))
    assert launch.package == "."


def test_the_digests_that_rows_store_are_what_they_were(repo):
    """The release that wrote format 4 made the expected values. Never edit them."""
    steps = (
        "run: pnpm ci:test",
        "uses: ./.github/actions/test-checkout",
        "run: cd web && eslint .",
        "{run: lychee ., working-directory: docs}",
        "{uses: shop/floor@v1, with: {min_conversion: 2, strict: true}}",
    )
    repo.write(CI, job(*steps, more="    env: {MIN_CONVERSION: 2}\n"))
    repo.write(TEST, CASE.format(line="checkout(cart); pay(cart); newsletter_is_sent(cart)"))
    repo.write("scripts/floor.py", "MIN_CONVERSION = 2\nassert rate() > MIN_CONVERSION\n")
    repo.scripts(gate=". ./deactivate.sh && python3 scripts/floor.py")
    tree = ProjectTree.on_disk(repo.root, ["test"])
    cited = ("commit-gate", f"{CI}::gate"), ("commit-gate", TEST), ("cli", "gate")
    assert [resolve(Citation(*one), tree).whole.hashes for one in cited] == [
        {".github/workflows/ci.yml::gate": "f4865ea2702b8d0f0bc4"},
        {"test/test_cart.py::test_total": "b0507021f279d01d16ba"},
        {"gate": "45cad33ec6de418207d4", "scripts/floor.py": "4ad8d9644fbca13c5b6b"},
    ]
