"""A workspace as format 2 stored it. Every release must read it whole: never edit the fixture."""

import shutil

import pytest

from support import REPOSITORY, WEEK, Project


@pytest.fixture
def old(tmp_path, clock):
    return Project(shutil.copytree(REPOSITORY / "tests/fixtures/format-2", tmp_path / "old"))


def states(project):
    return [entry["state"] for entry in project.retro("audit", "--no-run", "--json").json]


def test_every_row_verifies_and_none_is_skipped(old):
    verified = old.retro("verify", "--json").json
    assert (verified["ok"], verified["rows"]) == (True, 5)
    log = old.retro("log", "--json")
    assert (log.json, log.err) == (old.rows(), "")


def test_the_week_keeps_its_evidence(old):
    shown = old.retro("show", WEEK).out
    said = ("1 of 6 new Try proved", "✓ new (case)  ✓ proved", "✓ new (step)", "✓ new (rule)")
    assert [text for text in said if text not in shown] == []


def test_its_digests_still_mean_the_same_code(old):
    """A new grammar, or a new way to read code, must not make old mechanisms look changed."""
    assert states(old) == [*["alive"] * 6, "prose"]
    (old.root / "test/fees.sh").unlink()
    # The CI job ran that file.
    assert states(old) == ["gone", "alive", "gone", *["alive"] * 3, "prose"]
