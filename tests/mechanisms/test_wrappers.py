"""The mechanisms and the protocol see through the same wrappers."""

import random

import pytest

from retrogate.mechanisms.novelty.command_work import own_digest, why_stub
from retrogate.mechanisms.reading.project_tree import ProjectTree
from retrogate.shell.command import Command
from retrogate.shell.invocation import Scope
from retrogate.shell.reader import CommandReader

from support import cites, judge

WRAPPERS = [
    "timeout 60",
    "timeout -k 5 60",
    "env CI=1",
    "env -u HOME",
    "cross-env NODE_ENV=test",
    "npx --yes",
    "npx cross-env A=1",
    "pnpm exec",
    "nice -n 5",
    "sudo -u shop",
    "flock /tmp/lock",
    "dotenv -e .env --",
    "c8 --reporter lcov",
    "xvfb-run -a",
    "uv run --with requests",
    "bundle exec",
    "retro run --",
]


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/lint.js").write_text("require('./lib').check(process.argv);\n")
    return tmp_path


def stub(root, script):
    return why_stub(Command("check", "package.json", script, script), ProjectTree.on_disk(root))


@pytest.mark.parametrize("wrapper", ["timeout 60", "env CI=1", "cross-env CI=1"])
def test_a_try_cannot_cite_a_script_that_wraps_a_missing_file(repo, wrapper):
    repo.scripts(check=f"{wrapper} node scripts/missing.js")
    assert judge(repo, cites("check", "cli", status="existing")) == ["reference.stub"]


def test_any_pile_of_wrappers_leads_both_readers_to_the_program(shop):
    rng = random.Random(1)
    piles = [" ".join(rng.choices(WRAPPERS, k=3)) for _ in range(30)]
    for pile in (*WRAPPERS, *piles):
        missing = f"{pile} node scripts/missing.js"
        assert stub(shop, missing) == "runs scripts/missing.js, which does not exist", pile
        assert stub(shop, f"{pile} node scripts/lint.js") == "", pile
        assert stub(shop, f"{pile} echo ok") == "only prints or exits", pile
        [read] = CommandReader(shop).read_text(missing, Scope(shop))
        assert list(read.walk())[-1].name == "missing.js", pile


@pytest.mark.parametrize(
    "script",
    [
        "sh -c 'cd scripts && timeout 5 node missing.js'",
        "env -C scripts node missing.js",
        "cross-env-shell 'node scripts/missing.js'",
        "node --expose-gc -r dotenv/config scripts/missing.js",
        "yarn tsx scripts/missing.js",
        "timeout 5 ./scripts/missing.js",
    ],
)
def test_a_missing_file_is_found_in_the_folder_where_it_would_run(shop, script):
    assert stub(shop, script) == "runs scripts/missing.js, which does not exist"


@pytest.mark.parametrize(
    "script",
    [
        "env -C scripts node lint.js",
        "npx -y @biomejs/biome check",
        "npm exec --workspace=site -- node check.js",
        "nyc --temp-dir tmp/coverage mocha",
        "sh -c 'cc -o check check.c && ./check'",
        "command -v node",
        "bash <<END\nnode scripts/lint.js\nEND",
        ". ./settings.sh && eslint .",
    ],
)
def test_a_working_command_behind_a_wrapper_is_no_stub(shop, script):
    assert stub(shop, script) == ""


@pytest.mark.parametrize(
    ("script", "stored"),
    [
        ("cc -o $@ $< && ld $^", "7ca7fdcb9b1e61772813"),
        ("export A=1; sort <in >out 2>&1", "d139d8d5dc5e167a6eab"),
        ('for f in *.js "$B"; do lint "a $f" ${C:-d}; done', "58b565e15b36d56e0312"),
        ("lint; timeout 5 echo ok; time sleep 1; >&2 echo no", "6e1f9720377cc4e22211"),
        ("[ -f a ] && [ -n b ] || grep x$ $(ls)", "2edfa105c851879d2bab"),
    ],
)
def test_a_command_has_the_digest_that_rows_store(shop, script, stored):
    command = Command("check", "Makefile", script, script)
    assert own_digest(command, ProjectTree.on_disk(shop)) == stored
