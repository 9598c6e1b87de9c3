"""A project with one recorded Try, whose case tests a gate that its program calls."""

import sys

from support import BEFORE, MIDWEEK, SMALL_POLICY, cites, small_week

GATE = "def is_short(post): return len(post) < 10"
BROKEN_GATE = "def is_short(post): return len(post) < 1000"
PROGRAM = "import sys\nimport gates\n\nif not gates.is_short(sys.argv[1]):\n    sys.exit(1)\n"
TEST_FILE = "tests/test_posts.py"
CASE = f"{TEST_FILE}::Posts::test_long"
TEST = """\
import unittest
import gates

class Posts(unittest.TestCase):
    def test_long(self):
        self.assertFalse(gates.is_short("x" * 20))
"""
TRY, PROBLEM = "Refuse each long post", "A post was cut off"
POLICY = f"""{SMALL_POLICY}testRoots: [tests]
testCommand: ["{sys.executable}", -B, -m, unittest, "{{path}}"]
"""


def open_gated_shop(project, policy=""):
    project.policy(POLICY + policy)
    project.commit(BEFORE)
    project.commit(MIDWEEK, {"gates.py": GATE, "publish.py": PROGRAM, TEST_FILE: TEST})
    tries = [cites(CASE) | {"text": TRY, "solves": [PROBLEM]}]
    result = project.record(small_week(problem=[PROBLEM], tryNext=tries))
    assert result.status == 0, result.findings
    project.commit("2024-08-05T10:00:00Z")
    return project


def stops(project):
    (row,) = project.retro("audit", "--no-run", "--json").json
    return row["use"]["stops"] if row["use"] else 0
