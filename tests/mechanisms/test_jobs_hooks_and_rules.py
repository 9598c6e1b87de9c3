"""The gates that are no tests: CI jobs, git hooks and protocol rules."""

import json

import pytest

from support import BEFORE, MIDWEEK, accepted, built, cites, evidence, judge, small_week

CI = ".github/workflows/ci.yml"
WORKFLOW = """\
on: [push]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: {node-version: 20}
      - run: npm ci
      - name: Test
        run: node --test ${{ matrix.flags }}
      - uses: codecov/codecov-action@v4
"""
LINT = "  lint:\n    steps:\n      - uses: actions/checkout@v4\n      - run: npm run lint\n"
PRE_COMMIT = "repos:\n- repo: https://example.com/ruff\n  rev: v0.1.0\n  hooks:\n  - id: ruff\n"
PROTOCOL = ".retro/protocol.yaml"
RULE = "rules:\n- {id: step-budget, why: Runs must compare, flag: --max-steps, equals: '200', basis: chosen}\n"
FORCE = {"when": "git push*--force*", "never": True}
FORCED = ["git push --force", "git push origin --force"]
POSTS = {"program": "post", "measure": "posts", "basis": "chosen", "refuses": ["post a"]}


def protocol(*rules):
    return json.dumps({"rules": [{"id": "it", "why": "So", **rule} for rule in rules]})


@pytest.mark.parametrize(
    ("reference", "before", "after", "count"),
    [
        (f"{CI}::lint", WORKFLOW, WORKFLOW + LINT, 1),
        (CI, WORKFLOW, WORKFLOW + LINT, 1),
        (f"{CI}::test", WORKFLOW, WORKFLOW + LINT, 0),
        (
            f"{CI}::test",
            WORKFLOW,
            WORKFLOW + "      - run: |\n          cspell .\n          lychee .\n",
            2,
        ),
        (
            f"{CI}::test",
            WORKFLOW,
            WORKFLOW.replace("    steps", "    strategy: {matrix: {os: [mac]}}\n    steps"),
            1,
        ),
        (
            f"{CI}::test",
            WORKFLOW,
            WORKFLOW.replace("v4", "v5").replace("20", "22").replace("Test", "Check"),
            0,
        ),
        (f"{CI}::unit", WORKFLOW, WORKFLOW.replace("  test:", "  unit:"), 0),
        (".gitlab-ci.yml::links", "", ".base: &base {script: [lychee .]}\nlinks: {<<: *base}\n", 1),
        (
            ".circleci/config.yml::links",
            "",
            "jobs: {links: {steps: [checkout, run: {command: lychee .}]}}",
            1,
        ),
        (".pre-commit-config.yaml::ruff", "repos: []\n", PRE_COMMIT, 1),
        (".pre-commit-config.yaml::ruff", PRE_COMMIT, PRE_COMMIT.replace("v0.1.0", "v0.2.0"), 0),
        (".pre-commit-config.yaml::ruff", PRE_COMMIT, PRE_COMMIT + "    args: [--select, B]\n", 1),
        (
            "lefthook.yml::spell",
            "",
            "pre-commit:\n  commands:\n    spell: {run: 'cspell {staged_files}'}\n",
            1,
        ),
        (".husky/pre-commit", "npm run lint\n", "# Why\nnpm run lint\nnpm test\n", 1),
        (".husky/pre-commit", "npm run lint\n", "echo Linting\nnpm run lint\n", 0),
        (".githooks/commit-msg", "", "#!/usr/bin/env python3\nassert len(message()) < 72\n", 1),
        (f"{PROTOCOL}::it", protocol(FORCE), protocol(FORCE | {"refuses": FORCED}), 0),
        (f"{PROTOCOL}::step-budget", "rules: []\n", RULE, 1),
        (f"{PROTOCOL}::step-budget", RULE, RULE.replace("200", "100"), 1),
        (
            f"{PROTOCOL}::steps",
            RULE,
            RULE.replace("step-budget", "steps").replace("Runs", "All runs"),
            0,
        ),
    ],
)
def test_a_gate_backs_a_try_for_what_it_gained(repo, reference, before, after, count):
    path = reference.partition("::")[0]
    repo.commit(BEFORE, {path: before})
    repo.commit(MIDWEEK, {path: after, "test/new.test.js": "test('a', () => assert(fee(1)));"})
    assert judge(repo, cites(reference, status="existing")) == []
    assert accepted(repo, reference) == count


@pytest.mark.parametrize(
    ("reference", "text", "rule"),
    [
        (f"{CI}::lint", WORKFLOW + LINT.replace("npm run lint", "npm ci && echo ok"), "stub"),
        (f"{CI}::lint", WORKFLOW + LINT.replace("npm run lint", "./scripts/gone.sh"), "stub"),
        (f"{CI}::lint", WORKFLOW + LINT + "    if: false\n", "stub"),
        (f"{CI}::lint", WORKFLOW + LINT + "    continue-on-error: true\n", "stub"),
        (f"{CI}::lint", WORKFLOW, "missing"),
        (f"{CI}::lint", "jobs: [", "unknown"),
        (".husky/pre-commit", '. "$(dirname "$0")/_/husky.sh"\nexit 0\n', "stub"),
        (".git/hooks/pre-commit", "npm run lint\n", "invalid"),
        (f"{PROTOCOL}::care", "rules:\n- {id: care, why: It matters, prose: Take care}\n", "stub"),
        (f"{PROTOCOL}::it", protocol(FORCE | {"refuses": ["git push -f"]}), "stub"),
        (f"{PROTOCOL}::step-budgt", RULE, "missing"),
        (f"{PROTOCOL}::step-budget", "rules: [", "unknown"),
    ],
)
def test_a_gate_that_stops_nothing_or_is_not_there(repo, reference, text, rule):
    repo.write(reference.partition("::")[0], text)
    assert judge(repo, cites(reference)) == [f"reference.{rule}"]


@pytest.mark.parametrize(
    ("before", "after", "refused"),
    [
        ([], FORCE | {"refuses": FORCED}, 2),
        ([], FORCE, 0),
        ([FORCE | {"when": "git push --force"}], FORCE | {"refuses": FORCED}, 2),
        ([FORCE | {"id": "other", "when": "git push*"}], FORCE | {"refuses": FORCED}, 0),
        ([], {"edits": "prices.json", "never": True, "refuses": ["rm prices.json"]}, 1),
        ([POSTS | {"max": 5}], POSTS | {"max": 2}, 1),
        ([POSTS | {"max": 2}], POSTS | {"max": 5}, 0),
        ([], POSTS | {"max": 2, "measure": "undefined"}, 0),
    ],
)
def test_a_rule_is_proved_by_commands_that_the_old_protocol_let_through(
    repo, before, after, refused
):
    repo.write(".retro/measures.yaml", "posts: {from: posts.csv}\n")
    repo.commit(BEFORE, {PROTOCOL: protocol(*before)})
    repo.commit(MIDWEEK, {PROTOCOL: protocol(after)})
    item = cites(f"{PROTOCOL}::it")
    counters = repo.check(small_week(tryNext=[item])).json["counters"]
    assert counters["bluesky"]["newTry"]["proved"] == bool(refused)
    assert evidence(repo, item)[0].get("refused", 0) == refused
    assert ("✓ proved" in repo.retro("show", "2024-W31").out) == bool(refused)


def test_a_rule_in_force_that_lets_its_command_through_is_broken(repo):
    repo.commit(MIDWEEK, {PROTOCOL: protocol(FORCE | {"refuses": ["npm run ship"]})})
    repo.scripts(ship="git push --force")
    assert evidence(repo, cites(f"{PROTOCOL}::it"))[0]["refused"] == 1
    repo.scripts(ship="git push -f")
    assert repo.retro("audit").status == 1


def test_gates_are_offered_recorded_and_audited(repo):
    files = {CI: WORKFLOW + LINT, ".husky/pre-push": "npm test\n", PROTOCOL: RULE}
    repo.commit(MIDWEEK, files)
    references = [f"{PROTOCOL}::step-budget", f"{CI}::lint", f"{CI}::test", ".husky/pre-push"]
    assert built(repo) == references
    stored = evidence(repo, *(cites(reference, name=reference) for reference in references))
    assert [entry["mechanism"] for entry in stored] == references
    assert repo.retro("prove", "2024-W31", "--json").json == []
    repo.commit(
        MIDWEEK, {CI: WORKFLOW.replace("  test:", "  unit:"), ".husky/pre-push": "npm test -- -x\n"}
    )
    states = [entry["state"] for entry in repo.retro("audit", "--json").json]
    assert states == ["alive", "gone", "moved", "changed"]
