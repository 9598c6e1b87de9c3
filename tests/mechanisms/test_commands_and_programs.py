"""What a command, a program or a file in `paths` backs."""

import json
from datetime import timedelta

import pytest

from retrogate.mechanisms.novelty.command_work import own_digest
from retrogate.mechanisms.reading.project_tree import ProjectTree
from retrogate.models.week import Week

from support import BEFORE, MIDWEEK, WEEK, accepted, built, cites, evidence, judge, small_week

TEST = "test/links.test.js"
PROGRAM = """\
import sys
VERSION = "1.2.3"

def check_links(posts):
    dead = [post for post in posts if not resolves(post.link)]
    if dead:
        sys.exit(1)

def main():
    posts = load('posts')
    check_links(posts)
    print("All is well")

if __name__ == "__main__":
    main()
"""
TAGS = "def check_tags(posts):\n    assert all(len(post.tags) < 3 for post in posts)\n\n"
ALT = "def check_alt(posts):\n    assert all(post.image.alt for post in posts)\n\n"


@pytest.mark.parametrize(
    ("script", "is_stub"),
    [
        ("", True),
        ('echo "Error: no test specified; sorry" && exit 1', True),
        ("echo todo >&2; true # later", True),
        ("npm run idle", True),
        ("node -e \"console.log('ok')\"", True),
        ("python3 -c 'print(1)'", True),
        ("sh -c 'echo ok'", True),
        ("node scripts/prints.js", True),
        ("node scripts/missing.js", True),
        ("eslint . && ./scripts/missing.sh", True),
        ("cd scripts && node lint.js", False),
        ("npm run lint", False),
        ("node -e \"require('./lib').check()\"", False),
        ("echo start && node scripts/lint.js", False),
        ("echo $(node scripts/lint.js)", False),
        ("echo posts | wc -l", False),
        ("echo done > stamp", False),
        ("test -s posts.csv", False),
        ("tsc && node dist/check.js", False),
        ("node generated/check.js", False),
        ("go build -o bin/check . && bin/check", False),
        ("node -r dotenv/config scripts/lint.js", False),
        ("node $TOOLS/check.js", False),
    ],
)
def test_a_command_that_does_nothing_or_runs_a_missing_file_is_a_stub(repo, script, is_stub):
    repo.write(".gitignore", "generated/\n")
    repo.write(
        "scripts/prints.js", "function main() { console.log('ok'); }\nmain();\nprocess.exit(0);\n"
    )
    repo.scripts(check=script, idle="exit 0", lint="node scripts/lint.js")
    assert judge(repo, cites("check", "cli", status="existing")) == ["reference.stub"] * is_stub


IMPORTS = "import sys\nfrom shop.links import check\n"


@pytest.mark.parametrize(
    ("name", "text", "is_stub"),
    [
        ("gate.py", IMPORTS + "sys.exit(check())", False),
        ("gate.py", IMPORTS + "if __name__ == '__main__':\n    sys.exit(check())", False),
        ("gate.py", IMPORTS + "if __name__ == '__main__':\n    raise SystemExit(check())", False),
        ("gate.py", IMPORTS + "def main():\n    sys.exit(1 if check() else 0)\nmain()", False),
        ("gate.mjs", "import { check } from './links.js';\nprocess.exit(await check());", False),
        ("gate.py", IMPORTS + "sys.exit(0)", True),
        ("gate.py", IMPORTS + "sys.exit(int('0'))", True),
        ("gate.py", IMPORTS + "sys.exit('to do: {}'.format(1))", True),
        ("gate.py", IMPORTS + "def main():\n    print('ok')\nsys.exit(main())", True),
        ("gate.py", IMPORTS + "raise NotImplementedError()", True),
    ],
)
def test_a_script_that_exits_with_the_result_of_other_code_does_work(repo, name, text, is_stub):
    repo.scripts(gate=f"{'python3' if name.endswith('.py') else 'node'} scripts/{name}")
    repo.commit(MIDWEEK, {f"scripts/{name}": text})
    for reference in (f"scripts/{name}", "gate"):
        found = judge(repo, cites(reference, "cli"))
        assert found == ["reference.stub"] * is_stub


def test_a_step_that_starts_such_a_script_stays_out_of_its_commands_stored_digest(repo):
    def stored_digest(script):
        repo.scripts(gate=script)
        tree = ProjectTree.on_disk(repo.root)
        return own_digest(tree.commands.defined["gate"], tree)

    repo.write("a.py", IMPORTS + "sys.exit(check())")
    repo.write("b.py", IMPORTS + "sys.exit(check(1))")
    assert stored_digest("eslint . && python3 a.py") == stored_digest("eslint .")
    assert stored_digest("python3 a.py") != stored_digest("python3 b.py")


@pytest.mark.parametrize(
    ("edits", "count"),
    [
        ({"def main": TAGS + "def main", "    print": "    check_tags(posts)\n    print"}, 1),
        ({"def main": TAGS + ALT + "def main"}, 2),
        ({"    print": "    assert posts\n    assert posts[0].day\n    print"}, 2),
        ({"    print": "    spell(posts)\n    archive(posts, 'old')\n    print"}, 2),
        ({"not resolves(post.link)": "post.link and not resolves(post.link, timeout=5)"}, 1),
        ({"'": '"', "dead": "broken", "(post.link)": "(\n        post.link,\n    )"}, 0),
        ({"check_links": "refuse_dead_links"}, 0),
        (
            {
                "1.2.3": "1.3.0",
                "All is well": "Fine",
                "import sys": "# Why.\nimport os, sys\nunused = 1",
            },
            0,
        ),
        ({"def main": "def later():\n    pass\n\ndef main"}, 0),
        ({"    check_links(posts)\n": ""}, 0),
    ],
)
def test_a_program_backs_a_try_for_each_function_step_or_assertion(repo, edits, count):
    repo.scripts(check="python scripts/check.py")
    repo.commit(BEFORE, {"scripts/check.py": PROGRAM})
    text = PROGRAM
    for old, new in edits.items():
        text = text.replace(old, new)
    repo.commit(MIDWEEK, {"scripts/check.py": text})
    assert accepted(repo, "scripts/check.py", "cli") == count
    assert accepted(repo, "check", "cli") == count
    assert accepted(repo, None, "one-off", paths=["scripts/check.py"]) == count


def test_a_function_that_moves_to_another_file_is_not_new(repo):
    repo.commit(BEFORE, {"lib/a.py": TAGS + ALT})
    repo.commit(MIDWEEK, {"lib/a.py": TAGS, "tools/b.py": ALT})
    assert accepted(repo, None, "one-off", paths=["lib/a.py", "tools/b.py"]) == 0


def test_a_shell_program_counts_by_its_steps(repo):
    text = '#!/bin/sh\nset -eu\ncd "$(dirname "$0")/.."\nshellcheck scripts/*\n'
    repo.commit(BEFORE, {"scripts/health": text})
    repo.commit(
        MIDWEEK, {"scripts/health": text + "echo links\nlychee posts\n[ -s sales.csv ] || exit 1\n"}
    )
    assert accepted(repo, "./scripts/health", "cli") == 2


@pytest.mark.parametrize(
    ("path", "text", "rule"),
    [
        ("scripts/a.sh", "#!/bin/sh\necho ok\nexit 0\n", "reference.stub"),
        ("scripts/a.sh", "#!/bin/sh\npython scripts/gone.py\n", "reference.stub"),
        ("lib/a.js", "export const fee = (n) => n * rate();\n", "reference.invalid"),
        ("data/a.csv", "a,b\n", "reference.invalid"),
        ("scripts/a.sh", None, "reference.missing"),
    ],
)
def test_what_is_no_working_program(repo, path, text, rule):
    repo.commit(MIDWEEK, {path: text} if text else {})
    assert judge(repo, cites(path, "cli")) == [rule]


@pytest.mark.parametrize(
    ("path", "before", "after", "count"),
    [
        ("data/sales.csv", "a,1\n", "a,1\nb,2\nc,3\n", 0),
        ("data/posts.json", '[{"id": 1}]', '[{"id": 1}, {"id": 2, "day": "Mon"}]', 0),
        ("sales.json", '{"2024-W30": 1}', '{"2024-W30": 1, "2024-W31": 2}', 0),
        ("notes.txt", "One.\n", "One.\nTwo.\n", 0),
        (
            "package.json",
            '{"version": "1.0.0", "dependencies": {"a": "^1"}}',
            '{"version": "1.1.0", "dependencies": {"a": "^2", "b": "1"}}',
            0,
        ),
        ("pyproject.toml", '[project]\nversion = "1.0"\n', '[project]\nversion = "1.1"\n', 0),
        ("shop/__init__.py", '__version__ = "1.0"\n', '__version__ = "1.1"\n', 0),
        ("package-lock.json", '{"a": 1}', '{"a": 1, "b": 2}', 0),
        ("Dockerfile", "FROM python:3.12\n", "FROM python:3.13\n", 0),
        (
            ".eslintrc.json",
            '{"rules": {"a": "error"}}',
            '// Why\n{\n  "rules": {\n    "a": "error",\n  }\n}',
            0,
        ),
        (
            ".eslintrc.json",
            '{"rules": {"a": "error", "b": "error"}}',
            '{"rules": {"a": "error"}}',
            0,
        ),
        (
            ".eslintrc.json",
            '{"rules": {"a": "error"}}',
            '{"rules": {"a": "error", "b": "error", "c": "warn"}}',
            1,
        ),
        ("ruff.toml", '[lint]\nselect = ["E"]\n', '[lint]\nselect = ["E", "B"]\n', 1),
        (
            ".golangci.yml",
            "linters:\n  enable: [vet]\n",
            "linters:\n  enable:\n    - vet\n    - errcheck\n",
            1,
        ),
        (".coveragerc", "[report]\nfail_under = 0.8\n", "[report]\nfail_under = 0.9\n", 1),
        (
            "eslint.config.js",
            "export default [{ rules: {} }];",
            "export default [{ rules: { eqeqeq: 'error' } }];",
            1,
        ),
        ("data/settings.json", '{"a": 1}', '{"a": 1, "refundDays": 30}', 1),
    ],
)
def test_a_config_file_backs_one_try_and_data_or_a_version_none(repo, path, before, after, count):
    repo.commit(BEFORE, {path: before, "Makefile": "style:\n\teslint .\n"})
    repo.commit(MIDWEEK, {path: after})
    assert (
        accepted(repo, TEST, paths=[path])
        == accepted(repo, "make style", "cli", paths=[path])
        == count
    )


def test_markdown_stays_prose_and_the_refusal_suggests_a_check(repo):
    repo.commit(MIDWEEK, {"AGENTS.md": "Always check links.\n"})
    for item in (
        cites("AGENTS.md"),
        cites("AGENTS.md", "cli"),
        cites(None, "one-off", paths=["AGENTS.md"]),
    ):
        (finding,) = repo.check(small_week(tryNext=[item])).findings
        assert "Markdown, which is prose" in finding["message"]
        assert "a check that enforces" in finding["fix"]


def test_untouched_targets_that_start_one_changed_program_count_once(repo):
    makefile = "".join(f"{name}:\n\t@python tool.py {name}\n" for name in "abc")
    repo.commit(BEFORE, {"Makefile": makefile, "tool.py": PROGRAM})
    repo.commit(MIDWEEK, {"tool.py": TAGS + ALT + PROGRAM})
    assert judge(repo, *(cites(name, "cli", name) for name in "abc")) == ["novelty.reused"] * 2


def test_a_new_command_and_the_program_that_it_starts_are_one_piece_of_work(repo):
    repo.scripts(tags="node scripts/tags.js", again="npm run tags", lint="node scripts/lint.js")
    repo.commit(MIDWEEK, {"scripts/tags.js": "checkTags(load());\n"})
    tries = cites("tags", "cli"), cites("again", "cli", "b"), cites("scripts/tags.js", "cli", "c")
    assert judge(repo, *tries, cites(None, "one-off", "d", paths=["package.json"])) == [
        *["novelty.reused"] * 2,
        "novelty.unchanged",
    ]


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        ("eslint .", "eslint . && cspell posts && lychee posts", 2),
        ("eslint .", "eslint --max-warnings 0 .", 1),
        ("eslint .", "eslint . && npm run lint", 1),
        ("npx tool@1.2.0 'posts'", 'echo start; npx tool@1.3.0 "posts"', 0),
        ("npm run lint", "pnpm lint", 0),
        ("eslint . && cspell posts", "cspell posts && eslint .", 0),
    ],
)
def test_a_command_backs_a_try_for_each_step(repo, before, after, count):
    for when, script in ((BEFORE, before), (MIDWEEK, after)):
        repo.scripts(check=script, lint="node scripts/lint.js")
        repo.commit(when)
    assert accepted(repo, "check", "cli") == count


def test_a_bare_test_runner_runs_the_test_roots(repo):
    repo.scripts(test="node --test")
    repo.commit(BEFORE)
    repo.commit(MIDWEEK, {"test/a.test.js": "test('a', () => assert(fee(1)));"})
    assert judge(repo, cites("test", "cli")) == []
    assert judge(repo, cites("test", "cli"), cites("test/a.test.js", name="b")) == [
        "novelty.reused"
    ]


def test_a_new_case_is_offered_as_itself_and_not_as_the_command_that_runs_all_tests(repo):
    repo.scripts(test="node --test")
    repo.commit(BEFORE)
    repo.commit(MIDWEEK, {"test/a.test.js": "test('a', () => assert(fee(1)));"})
    assert built(repo) == ["test/a.test.js::a"]


@pytest.mark.parametrize(
    ("script", "findings"),
    [
        ("npx eslint 'src/**/*.js'", ["novelty.unchanged"]),
        ('TAG=$(git tag -l "$NAME*" | head -n 1) && publish', ["novelty.unchanged"]),
        ("for file in src/*.js; do node $file; done", []),
    ],
)
def test_a_command_gains_by_a_pattern_only_if_it_runs_those_files(repo, script, findings):
    repo.scripts(check=script)
    repo.commit(BEFORE)
    repo.commit(MIDWEEK, {"src/fees.js": "checkFees(orders);\n"})
    assert judge(repo, cites("check", "cli")) == findings


@pytest.mark.parametrize("place", ["command", "program"])
def test_ten_weeks_that_each_add_a_check_to_an_umbrella_all_count(repo, clock, place):
    names = ["links", "tags", "alt", "price", "title", "cover", "slug", "fence", "lede", "stock"]
    for count in range(1, 11):
        week = Week.parse(WEEK) + count
        if place == "command":
            repo.scripts(**{"health-check": " && ".join(f"audit {name}" for name in names[:count])})
        else:
            repo.scripts(**{"health-check": "node scripts/health.js"})
            checks = (
                f"function {name}() {{ assert(audit('{name}')); }}\n{name}();\n"
                for name in names[:count]
            )
            repo.write("scripts/health.js", "".join(checks))
        repo.commit(f"{week.monday + timedelta(days=4)}T09:00:00Z")
        clock.now += timedelta(weeks=1)
        assert accepted(repo, "health-check", "cli", str(week)) == 1, week
        assert (
            evidence(repo, cites("health-check", "cli"), week=str(week))[0]["novelty"]["verdict"]
            == "new"
        )


def test_a_command_that_absorbed_two_others_backs_one_try(repo):
    repo.scripts(links="lychee posts", spell="cspell posts", other="wc -l posts")
    repo.commit(BEFORE)
    repo.scripts(health="lychee posts && cspell posts", other="wc -l posts")
    repo.commit(MIDWEEK)
    assert (
        accepted(repo, "health", "cli") == accepted(repo, "health", "cli", replaces=["links"]) == 0
    )
    assert accepted(repo, "health", "cli", replaces=["links", "npm run spell"]) == 1
    assert accepted(repo, "other", "cli", replaces=["links", "spell"]) == 0


def test_a_test_file_that_absorbed_two_others_backs_one_try(repo):
    old = {
        f"test/{name}.test.js": f"test('{name}', () => assert({name}('{name}s')));\n"
        for name in ("tag", "alt")
    }
    repo.commit(BEFORE, old)
    for path in old:
        (repo.root / path).unlink()
    repo.commit(MIDWEEK, {"test/posts.test.js": "".join(old.values())})
    assert accepted(repo, "test/posts.test.js") == accepted(repo, TEST, replaces=list(old)) == 0
    assert accepted(repo, "test/posts.test.js", replaces=list(old)) == 1


def test_a_manifest_in_paths_counts_by_its_commands(repo):
    repo.write(
        "package.json", json.dumps({"scripts": {"lint": "node scripts/lint.js", "a": "cspell ."}})
    )
    repo.commit(MIDWEEK)
    both = cites("a", "cli"), cites(None, "one-off", "b", paths=["package.json"])
    assert (judge(repo, both[1]), judge(repo, *both)) == ([], ["novelty.reused"])
