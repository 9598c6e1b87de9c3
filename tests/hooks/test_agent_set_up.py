"""`retro init --agent`: the hook and the guide, in one command."""

import subprocess

import pytest
from ruamel.yaml import YAML

from retrogate.hooks.agent_set_up import guide_text

from support import RETRO, Project

SKILL = ".claude/skills/retro/SKILL.md"
SHARED_SKILL = ".agents/skills/retro/SKILL.md"


def init(project, agent="claude"):
    (answer,) = project.retro("init", "--agent", agent, "--json").json["agents"]
    return answer


def init_with_an_older_release(project):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("retrogate.hooks.agent_set_up.guide_text", lambda: "An older guide.\n")
        init(project)
    return project.root / SKILL


def test_one_command_sets_up_the_workspace_and_each_agent(tmp_path):
    project = Project(tmp_path)
    project.write("CLAUDE.md", "Mine")
    agents = [f"--agent={name}" for name in ("claude", "Codex", "gemini", "claude")]
    said = project.retro("init", "--media", "blog", *agents).out
    assert said.count("now has the hook and the guide") == 3
    for name in (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"):
        assert "retro hook agent" in (tmp_path / name).read_text()
    for name in (SKILL, SHARED_SKILL):
        _, header, body = (tmp_path / name).read_text("utf-8").split("---\n")
        fields = YAML(typ="safe").load(header)
        assert (fields["name"], "retrospective" in fields["description"]) == ("retro", True)
        assert guide_text() in body
    assert (tmp_path / "CLAUDE.md").read_text() == "Mine"

    files = project.files()
    assert project.retro("init", *agents).out.count("already has the hook and the guide") == 3
    assert project.files() == files


def test_in_a_sub_folder_it_serves_the_workspace_above(small):
    assert init(Project(small.root / "scripts"), "gemini")["changed"]
    assert (small.root / SHARED_SKILL).exists()
    assert [path.name for path in (small.root / "scripts").iterdir()] == ["lint.js"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_rerun_renews_the_guide_and_keeps_the_users_words_around_it(small, newline):
    skill = init_with_an_older_release(small)
    mine = skill.read_text().replace("name: retro\n", "name: retro\nmodel: small\n") + "Our rule"
    skill.write_text(mine, newline=newline)
    answer = init(small)
    assert (answer["changed"], answer["editedCopy"]) == (True, None)
    text = skill.read_bytes().decode()
    assert text.startswith("---\nname: retro\nmodel: small\n".replace("\n", newline))
    assert guide_text().replace("\n", newline) in text
    assert text.endswith(f"{newline}Our rule")
    assert "older" not in text
    assert not init(small)["changed"]


def test_an_edit_inside_the_guide_is_kept_in_a_copy(small):
    skill = init_with_an_older_release(small)
    skill.write_text(edited := skill.read_text().replace("older guide", "older guide, by me"))
    said = small.retro("init", "--agent", "claude").out
    (copy,) = set(skill.parent.iterdir()) - {skill}
    assert (copy.read_text(), copy.name in said) == (edited, True)
    assert guide_text() in skill.read_text("utf-8")


@pytest.mark.parametrize(
    "mine",
    [
        "---\nname: retro\ndescription: Ours\n---\nOur rule",
        "Our rule, with no header",
        "<!-- retro guide 0: its end was deleted -->\nOur rule\n",
    ],
)
def test_a_skill_that_the_user_wrote_gains_the_guide(small, mine):
    skill = small.write(SKILL, mine)
    assert [init(small)["changed"] for _ in range(2)] == [True, False]
    text = skill.read_text("utf-8")
    assert text.startswith("---\nname: retro\n")
    assert f"{mine.rstrip()}\n\n<!-- retro guide" in text
    assert guide_text() in text


@pytest.mark.parametrize(
    ("name", "content"),
    [(".gemini/settings.json", "{"), (SHARED_SKILL, b"\xff"), (".agents", "not a folder")],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_written(tmp_path, name, content):
    project = Project(tmp_path)
    project.write(name, content)
    files = project.files()
    result = project.retro("init", "--agent", "claude", "--agent", "gemini")
    assert (result.status, name in result.err, project.files()) == (2, True, files)


def test_a_guide_that_is_added_to_a_file_starts_on_its_own_line_and_names_the_better_way(small):
    path = small.write("AGENTS.md", "Our last line")
    with path.open("ab") as file:
        done = subprocess.run(
            [*RETRO, "guide"], cwd=small.root, stdout=file, stderr=subprocess.PIPE, check=True
        )
    assert path.read_text("utf-8") == f"Our last line\n{guide_text()}"
    assert b"retro init --agent NAME" in done.stderr
    assert small.process("guide").err == ""
