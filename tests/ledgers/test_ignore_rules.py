"""The workspace is committed whatever git is told to ignore, or else somebody is told."""

from pathlib import Path

import pytest

from support import BEFORE, WEEK, Project, a_try, small_week

OLD_RULES = "/local/\n/schemas/\n*.tmp\n"
PATTERNS = ["*.jsonl", "*.yaml", "ledgers/", "drafts", ".git?*", "**/ledgers/**", ".retro/*"]


def record(project):
    project.policy("media: {bluesky: }\nfloors: {keep: 1, problem: 1, newTry: 0}\n")
    return project.record(small_week(tryNext=[a_try(status="existing")]))


def committed(project):
    project.commit(BEFORE)
    return set(project.git("ls-files", ".retro").split())


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("file", [".gitignore", ".git/info/exclude", "~/.config/git/ignore"])
def test_no_pattern_hides_what_is_committed(small, file, pattern):
    small.git("init")
    small.write(Path(file).expanduser(), f"{pattern}\n")
    assert record(small).status == 0
    small.draft(small_week("2024-W32"))
    names = [".gitattributes", ".gitignore", "policy.yaml", "drafts/2024-W32.yaml"]
    names += ["ledgers/weeks.jsonl", "ledgers/decisions.jsonl"]
    assert committed(small) == {f".retro/{name}" for name in names}


@pytest.mark.parametrize(
    "command", [("init",), ("quota", "declare", WEEK, "--name", "posts", "--target", "5")]
)
def test_an_older_workspace_is_told_and_mended_with_its_own_rules_kept(small, command):
    small.git("init")
    small.write(".gitignore", "*.jsonl\n.retro/drafts/\n")
    rules = small.write(".retro/.gitignore", f"{OLD_RULES}notes.yaml\n")
    small.write(".retro/notes.yaml", "private: true\n")
    small.draft(small_week())
    (problem,) = small.retro("verify", "--json").json["problems"]
    assert problem["kind"] == "ignored"
    assert "`*.jsonl` at .gitignore:1" in problem["message"]

    assert small.retro(*command).status == 0
    assert rules.read_text().endswith(f"{OLD_RULES}notes.yaml\n")
    names = committed(small)
    assert ".retro/ledgers/decisions.jsonl" in names
    assert not names & {".retro/notes.yaml", f".retro/drafts/{WEEK}.yaml"}
    assert small.retro("verify").status == 0


@pytest.mark.parametrize("pattern", [".retro/", ".*"])
def test_a_week_is_not_recorded_into_a_folder_that_git_ignores(small, pattern):
    small.git("init")
    small.write(".gitignore", f"# Tools\n{pattern}\n")
    result = record(small)
    assert result.status == 2
    assert f"`{pattern}` at .gitignore:2" in result.err
    assert small.rows() == []
    small.write(".gitignore", f"{pattern}\n!.retro/\n")
    assert record(small).status == 0
    assert ".retro/ledgers/weeks.jsonl" in committed(small)


def test_init_makes_no_workspace_that_git_would_ignore(tmp_path):
    project = Project(tmp_path)
    project.git("init")
    project.write(".gitignore", ".retro/\n")
    assert "would never be committed" in project.retro("init").err
    assert not project.workspace.folder.exists()


@pytest.mark.parametrize("pattern", ["*", "shop/"])
def test_a_project_that_the_repository_around_it_ignores_whole_records(small, pattern):
    around = Project(small.root.parent)
    around.git("init")
    around.write(".gitignore", f"{pattern}\n")
    assert record(small).status == 0
