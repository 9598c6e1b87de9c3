import pytest

from retrogate.models.code import code_of
from retrogate.models.scripts import Command, files_run, is_stub


def digest(path, text):
    return code_of(path, text.encode()).digest


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.js", "check(a, b);", "// why\n/* and\n how */\ncheck(\n\ta,\n\tb\n); // there\r\n"),
        (
            "a.py",
            "def f():\n  return 1\n",
            '"""Module."""\ndef f():\n    """Why.\n    """\n    return 1  # one\n',
        ),
        ("a.sh", "grep -c $# file\n", "#!/bin/sh\n# why\ngrep  -c $# file # there\n"),
        ("tool", "#!/usr/bin/env node\nrun()", "#!/usr/bin/env node\n// why\nrun()"),
        ("a.json", '{"a":1}', '\ufeff{\n  "a": 1\n}\n'),
        ("a.sql", "select 1", "-- why\nselect 1"),
    ],
)
def test_comments_and_white_space_are_not_code(path, before, after):
    assert digest(path, before) == digest(path, after)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.js", "get('https://a.example/one')", "get('https://a.example/two')"),
        ("a.js", r"match(/https:\/\//, one)", r"match(/https:\/\//, two)"),
        ("a.js", "glob('a/*'); one(); glob('*/b')", "glob('a/*'); two(); glob('*/b')"),
        ("a.js", "say('a b')", "say('ab')"),
        ("a.py", 'tag("#one")', 'tag("#two")'),
        ("a.py", 'run(\n    """one"""\n)', 'run(\n    """two"""\n)'),
        ("a.png", "\0one", "\0two"),
    ],
)
def test_what_only_looks_like_a_comment_is_code(path, before, after):
    assert digest(path, before) != digest(path, after)


@pytest.mark.parametrize(
    ("after", "gained"),
    [
        ("one(1, 2);\ntwo(100);\nthree();\nfour();\n", 2),
        ("one(\n1,\n2\n);\ntwo(\n100\n);\nthree();\n", 1),
        ("one(1, 2);\ntwo(100);\n" + "three();\n" * 40, 1),
        ("one(1, 2);\ntwo(10);\n", 1),
        ("two(100);\none(1, 2);\n", 0),
        ("one(1, 2);\n", 0),
    ],
)
def test_lines_gained(after, gained):
    assert (
        code_of("a.js", after.encode()).gain_over(code_of("a.js", b"one(1, 2);\ntwo(100);\n"))
        == gained
    )


def command(body, name="check", needs=()):
    return Command(name, "package.json", body, body, needs)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", True),
        ('echo "Error: no test specified; sorry" && exit 1', True),
        ("\t@echo todo >&2\n\t@true # later", True),
        ("npm run idle", True),
        ("npm run real", False),
        ("echo start && node check.js", False),
        ("echo $(node check.js)", False),
        ("echo posts | node check.js", False),
        ("echo done > stamp", False),
    ],
)
def test_a_command_that_only_echoes_or_exits_is_a_stub(body, expected):
    commands = [command(body), command("exit 0", "idle"), command("node x.js", "real")]
    assert is_stub("check", {one.name: one for one in commands}) is expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("node ./scripts/a.js data/posts.json > scripts/b.js", ["scripts/a.js"]),
        ("cd scripts && node a", ["scripts/a.js"]),
        ("echo scripts/a.js", []),
        ("eslint scripts", []),
        ("for f in scripts/*.js; do node $f; done", ["scripts/a.js", "scripts/b.js"]),
        ("python -m shop.cli", ["src/shop/cli.py"]),
        ("shop.cli:main", ["src/shop/cli.py"]),
        ("node --test", ["test/a.test.js"]),
        ("node --test scripts/b.js", ["scripts/b.js"]),
    ],
)
def test_the_files_that_a_command_runs(body, expected):
    files = ["scripts/a.js", "scripts/b.js", "data/posts.json", "src/shop/cli.py", "test/a.test.js"]
    assert files_run(command(body), files, ["test"]) == expected
