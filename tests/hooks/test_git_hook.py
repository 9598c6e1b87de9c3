"""The pre-commit hook under real git, and the manual's line for CI."""

import os
import re
import shlex
import subprocess
from datetime import timedelta

import pytest
from ruamel.yaml import YAML

from support import BEFORE, MIDWEEK, REPOSITORY, WEEK, Project, a_try, small_week


def commits(project, *options):
    try:
        project.git("commit", "--allow-empty", "-m", "Work", *options)
    except subprocess.CalledProcessError as refused:
        return refused.stderr or "refused"
    return True


def test_the_hook_checks_what_is_staged_and_never_a_draft(repo):
    repo.retro("quota", "declare", WEEK, "--name", "posts", "--target", "5")
    repo.write(
        ".retro/protocol.yaml",
        "rules: [{id: unit, why: To compare, files: results/*.json, schema: {required: [unit]}}]",
    )
    repo.commit(BEFORE)
    assert [repo.retro("hook", "install", "--json").json["changed"] for _ in range(2)] == [
        True,
        False,
    ]
    repo.draft("half: [written")
    repo.commit(MIDWEEK, {"results/a.json": '{"unit": "W"}'})
    repo.write("results/a.json", "{}")
    assert commits(repo) is True
    assert "'unit' is a required property" in commits(repo, "--all")
    repo.git("checkout", "results")
    repo.ledger("quotas").write_text("")
    assert "is gone" in commits(repo, "--all")


@pytest.mark.parametrize(
    "script",
    [
        '#!/bin/sh\ntouch ran\nexit "$(cat status)"\n',
        "#!/usr/bin/env python3\nopen('ran', 'w')\nraise "
        "SystemExit(__file__.endswith('pre-commit') and int(open('status').read()))\n",
    ],
    ids=["shell", "python"],
)
def test_an_existing_hook_keeps_its_say(small, script):
    outer = Project(small.root.parent)
    outer.git("init")
    outer.git("config", "core.hooksPath", "hooks")
    outer.write("hooks/pre-commit", script).chmod(0o755)
    small.retro("hook", "install")
    outer.write("status", "1")
    assert commits(outer) == "refused"
    outer.write("status", "0")
    assert (commits(outer), (outer.root / "ran").exists()) == (True, True)
    small.append_line(b"torn")
    outer.git("add", "shop")
    assert "weeks.jsonl:1: torn" in commits(outer)


def test_the_pre_commit_entry_is_a_command_that_works(repo):
    (hook,) = YAML(typ="safe").load(REPOSITORY / ".pre-commit-hooks.yaml")
    assert repo.retro(*hook["entry"].split()[1:]).status == 0


@pytest.fixture
def hooked(repo):
    repo.retro("quota", "declare", WEEK, "--name", "posts", "--target", "5")
    repo.write(
        ".retro/protocol.yaml",
        "rules: [{id: unit, why: To compare, files: results/*.json, schema: {required: [unit]}}]",
    )
    repo.commit(BEFORE, {"results/a.json": '{"unit": "W"}'})
    repo.retro("hook", "install")
    return repo


def literal(project):
    return ["--literal-pathspecs"]


def git_dir_elsewhere(project):
    (project.root / ".git").rename(project.root.parent / "store")
    return ["--git-dir=../store", "--work-tree=."]


def sparse(project):
    project.git("sparse-checkout", "set", "--sparse-index", ".retro")
    return []


def announced(project):
    project.write("results/b.json", "not yet")
    project.git("add", "-N", "results/b.json")
    return []


def linked_worktree(project):
    project.git("worktree", "add", "../linked")
    project.__init__(project.root.parent / "linked")
    return []


@pytest.mark.parametrize(
    "prepare", [literal, git_dir_elsewhere, sparse, announced, linked_worktree]
)
def test_however_git_is_started_it_passes_a_sound_commit_and_stops_a_bad_one(hooked, prepare):
    options = prepare(hooked)
    hooked.git(*options, "commit", "--allow-empty", "-m", "Sound")
    hooked.ledger("quotas").write_text("")
    hooked.git(*options, "add", ".retro")
    with pytest.raises(subprocess.CalledProcessError) as refused:
        hooked.git(*options, "commit", "-m", "Damaged")
    assert "is gone" in refused.value.stderr


def test_it_survives_husky_writing_its_folder_anew(repo):
    def install_husky():
        """As husky 9 lays it out."""
        repo.write(".husky/_/h", 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\n')
        repo.write(".husky/_/pre-commit", '#!/bin/sh\n. "$(dirname "$0")/h"\n').chmod(0o755)
        repo.git("config", "core.hooksPath", ".husky/_")

    install_husky()
    own = repo.write(".husky/pre-commit", "touch ran\n")
    repo.retro("hook", "install")
    install_husky()
    assert (commits(repo), (repo.root / "ran").exists()) == (True, True)
    repo.append_line(b"torn")
    repo.git("add", ".retro")
    assert "torn" in commits(repo)
    repo.retro("hook", "uninstall")
    assert own.read_text() == "touch ran\n"


@pytest.mark.parametrize(
    "script", [None, "#!/bin/bash\ntrue\n", "#!/usr/bin/env python3\n", "link"]
)
def test_uninstall_leaves_the_hooks_as_they_were(repo, script):
    def hooks():
        entries = (repo.root / ".git/hooks").rglob("*")
        return {
            entry: (entry.lstat().st_mode, entry.is_file() and entry.read_bytes())
            for entry in entries
        }

    if script == "link":
        repo.write("own-hook", "#!/bin/sh\n").chmod(0o755)
        os.symlink("../../own-hook", repo.root / ".git/hooks/pre-commit")  # noqa: PTH211
    elif script:
        repo.write(".git/hooks/pre-commit", script).chmod(0o755)
    before = hooks()
    repo.retro("hook", "install")
    assert hooks() != before
    changes = [repo.retro("hook", "uninstall", "--json").json["changed"] for _ in range(2)]
    assert (changes, hooks()) == ([True, False], before)


def test_the_manuals_ci_line_passes_on_every_day_of_a_healthy_week(repo, clock):
    (line,) = re.findall(
        r"(?m)^retro .*--format github$", (REPOSITORY / "docs/ledgers.md").read_text()
    )

    def passes():
        return all(repo.retro(*shlex.split(part)[1:]).status == 0 for part in line.split("&&"))

    repo.policy("media: {bluesky: }\nfloors: {keep: 1, problem: 1, newTry: 0}\n")
    assert passes()  # Monday, before the agent has begun
    repo.draft(small_week(keep=[], tryNext=[]))
    assert not passes()
    assert repo.record(small_week(tryNext=[a_try(status="existing")])).status == 0
    for day in range(7):
        if day == 3:
            repo.retro("draft")  # notes on the week that is going on
        assert passes(), day
        clock.now += timedelta(days=1)
