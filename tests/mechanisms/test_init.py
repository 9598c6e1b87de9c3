"""`retro init` on ordinary repositories, and on this one."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from retrogate.models.week import Week

from language_samples import SAMPLES
from support import (
    BEFORE,
    FORMAT_1_RELEASE,
    MEDIA,
    MIDWEEK,
    REPOSITORY,
    SMALL_POLICY,
    Project,
    a_week,
    built,
    cites,
    judge,
    small_week,
)


def initialised(folder, files):
    project = Project(folder)
    project.git("init")
    project.commit(BEFORE, files)
    result = project.retro("init", "--timezone", "UTC", "--media", "bluesky")
    return project, result


@pytest.mark.parametrize("name", SAMPLES)
def test_tests_can_be_cited_wherever_the_language_keeps_them(tmp_path, clock, name):
    sample = SAMPLES[name]
    project, result = initialised(
        tmp_path, {sample.path.format("old"): sample.write(sample.a_case(1), sample.a_case(2))}
    )
    assert "Found 2 test cases in 1 file." in result.out
    path = f"packages/new/{sample.path.format('fees')}"
    project.commit(MIDWEEK, {path: sample.write(sample.a_case(3))})
    assert judge(project, cites(path)) == []


def test_code_and_pictures_beside_the_tests_cannot_be_cited(tmp_path, clock):
    files = {
        "queue.go": "package q\nfunc Next() int { return load() }\n",
        "queue_test.go": SAMPLES["go"].write(SAMPLES["go"].a_case(1)),
        "src/app.ts": "assert(load());\n",
        "src/deep/app.test.ts": "it('a', () => expect(load()).toBe(1));\n",
        "tests/logo.svg": "<svg/>",
        "node_modules/a/a.test.js": "it('a', () => assert(load()));\n",
    }
    project, _ = initialised(tmp_path, files)
    assert project.retro("init", "--json").json["cases"] == 2
    citable = [path for path in files if not judge(project, cites(path, status="existing"))]
    assert citable == ["queue_test.go", "src/deep/app.test.ts"]


def test_unusual_places_are_found(tmp_path, clock):
    files = {
        "app/e2e/login.js": "it('a', () => assert(load()));\n",
        "lib/fee_test.exs": "assert fee()\n",
    }
    project, _ = initialised(tmp_path, files)
    assert [judge(project, cites(path, status="existing")) for path in files] == [[], []]


def test_a_test_outside_the_roots_gets_a_fix_that_names_them(repo):
    repo.policy(SMALL_POLICY + "testRoots: ['checks/**/*.js', '!**/slow/']\n")
    repo.commit(
        MIDWEEK, dict.fromkeys(("checks/a/b.js", "checks/slow/b.js", "b.js"), "assert(load());\n")
    )
    assert judge(repo, cites("checks/a/b.js")) == []
    for path in ("b.js", "checks/slow/b.js"):
        assert (
            "testRoots"
            in repo.check(small_week(tryNext=[cites(path)])).only("reference.invalid")["fix"]
        )


def test_a_glob_that_cannot_be_read_is_named(repo):
    repo.policy(SMALL_POLICY + "testRoots: ['[z-a]*']\n")
    result = repo.retro("refs")
    assert (result.status, "testRoots" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("roots", "is_looser"),
    [
        ("[test, '!test/slow']", False),
        ("['test/**/*.js', '!test/slow', '!*.ts']", False),
        ("[test]", True),
        ("[test, '!test/slow', '**/*.js']", True),
    ],
)
def test_a_wider_glob_loosens_the_policy(small, roots, is_looser):
    small.policy(SMALL_POLICY + "testRoots: [test, '!test/slow']\n")
    assert small.record(small_week()).status == 0
    small.policy(SMALL_POLICY + f"testRoots: {roots}\n")
    assert bool(small.retro("policy", "show", "--json").json["loosened"]) is is_looser


def test_this_repositorys_own_history_is_an_honest_week(tmp_path, clock):
    own = Project(tmp_path / "own")
    subprocess.run(["git", "clone", "--quiet", REPOSITORY, own.root], check=True)
    try:
        own.git("checkout", FORMAT_1_RELEASE)
    except subprocess.CalledProcessError:
        pytest.skip("needs the repository's history")
    week = Week.containing(
        datetime.fromisoformat(own.git("log", "-1", "--format=%cI").strip()).astimezone(UTC).date()
    )
    clock.now = week.end(UTC) + timedelta(hours=9)
    own.retro("init", "--timezone", "UTC")
    own.policy(own.workspace.policy.read_text().replace("\ntestCommand", "\n# testCommand"))
    cases = [reference for reference in built(own, str(week)) if reference.startswith("tests/")]
    files = [reference.partition("::")[0] for reference in cases[:: len(cases) // 40]]
    assert len(cases) > 300
    draft = a_week(str(week))
    for number, item in enumerate(
        item for name in MEDIA for item in draft["media"][name]["tryNext"]
    ):
        item["mechanization"]["reference"] = files[number]
    assert own.record(draft).findings == []
    assert {entry["state"] for entry in own.retro("audit", "--json").json} == {"alive"}
    assert built(own, str(week + 1)) == []
