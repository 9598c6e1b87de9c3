import pytest

from retrogate.ledgers.policy_file import load_policy
from retrogate.models.policy import Policy

from support import Project, a_week


def test_init_writes_the_defaults_out_in_full(project):
    assert load_policy(project.workspace).requirements == Policy().requirements
    text = project.workspace.policy.read_text()
    assert text.count("    why: ") == 9
    assert all(f"\n{key}:" in text.replace("# test", "test") for key in Policy.written_fields())


def test_init_takes_media_and_notices_the_tests_folder(tmp_path):
    project = Project(tmp_path)
    project.write("tests/test_shop.py", "")
    project.retro("init", "--timezone", "asia/tokyo", "--media", "dev.to, My Blog,ノート,no")
    policy = load_policy(project.workspace)
    assert policy.requirements.labels == {
        "devto": "dev.to",
        "my-blog": "My Blog",
        "ノート": "ノート",
        "no": "no",
    }
    assert (policy.timezone, policy.test_roots[0]) == ("Asia/Tokyo", "tests")
    assert "pytest" in policy.test_command


@pytest.mark.parametrize(
    "options",
    [("--timezone", "Mars/Olympus"), ("--media", ","), ("--media", ",".join("abcdefghij"))],
)
def test_init_with_bad_options_creates_nothing(tmp_path, options):
    assert Project(tmp_path).retro("init", *options).status == 2
    assert list(tmp_path.iterdir()) == []


def test_init_never_overwrites(small):
    before = small.files()
    assert (small.retro("init").status, small.retro("init", "--media", "x").status) == (0, 2)
    assert small.files() == before


def test_an_empty_or_missing_policy_is_the_default(project):
    project.policy("# nothing yet\n")
    assert project.check(a_week()).status == 0
    project.workspace.policy.unlink()
    assert project.check(a_week()).status == 0


def test_every_complaint_about_the_policy_comes_at_once(project):
    project.policy(
        "timezone: Asia/Tokio\ngracedays: 3\nfloors:\n  keep: {min: five}\n  newtry: {min: 2}\n"
        "  note: {min: -1}\ntestRoots: [../other]\nleverage: {protectedHours: [late]}\n"
    )
    result = project.check(a_week())
    assert (result.status, result.json["ok"]) == (2, False)
    lines = result.err.splitlines()
    assert [line.split(":")[2] for line in lines] == ["1", "2", "4", "5", "6", "7", "8"]
    assert all(
        f"Did you mean {name}?" in result.err for name in ("Asia/Tokyo", "graceDays", "newTry")
    )
