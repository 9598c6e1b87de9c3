import pytest

from driving import Terminal
from support import PASSPHRASE, PREVIOUS_WEEK, REASON, WEEK, a_try, a_week, know_key

POLICY = """\
media:
  bluesky:
  devto:
floors:
  keep: 2
  problem: 1
  newTry: 1
graceDays: 3
"""
SIGN = ("Passphrase:", PASSPHRASE)
HOLIDAY = "The shop was closed for the summer holiday"


def a_short_week(week=WEEK, media=("bluesky", "devto"), keep=2):
    return a_week(week, media, keep, problem=1, tries=1)


def errors(result):
    return [entry["rule"] for entry in result.findings if entry["severity"] == "error"]


@pytest.fixture
def shop(project):
    project.policy(POLICY)
    assert project.record(a_short_week(PREVIOUS_WEEK)).status == 0
    return project


def answer(project, arguments, *prompts_and_answers):
    know_key(project)
    with Terminal(project.root, "policy", "accept", *arguments) as terminal:
        for prompt, typed in prompts_and_answers:
            terminal.wait_for(prompt)
            if typed is not None:
                terminal.send(f"{typed}\r")
        return terminal.exit_status()


def test_until_the_first_week_the_policy_is_being_set_up(project):
    project.check(a_week())
    project.policy(POLICY)
    assert "being set up" in project.retro("policy", "show").out
    assert project.record(a_short_week()).status == 0
    _, baseline = project.rows("decisions")
    assert baseline["policy"]["floors"]["keep"]["min"] == 2


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("keep: 2", "keep: 1", 5, "keep floor fell from 2 to 1"),
        ("devto:", "devto: {floors: {note: 39}}", 3, "devto's note floor fell from 40 to 39"),
        ("  devto:\n", "", 1, "devto was dropped"),
        ("graceDays: 3", "graceDays: 4", 8, "graceDays rose"),
        ("graceDays: 3", "turnSeconds: 19", 8, "turnSeconds fell from 20 to 19"),
        ("graceDays: 3", "testRoots: [test, lib]", 8, "take in lib"),
        ("graceDays: 3", "timezone: Asia/Tokyo", 8, "time zone changed"),
        ("graceDays: 3", "testCommand: ['true']", 8, "test command changed"),
        ("keep: 2", "keep: 2\n  supersedeReason: 1", 6, "supersedeReason floor fell"),
    ],
)
def test_a_loosening_refuses_the_week(shop, old, new, line, said):
    shop.policy(POLICY.replace(old, new))
    result = shop.record(a_short_week())
    (finding,) = (entry for entry in result.findings if entry["rule"] == "policy.loosened")
    assert (result.status, finding["file"], finding["line"]) == (1, ".retro/policy.yaml", line)
    assert said in finding["message"]
    assert said in shop.retro("policy", "show").out


def test_tightening_and_wording_need_nothing_and_raise_the_baseline(shop):
    tighter = POLICY.replace("keep: 2", "keep: {min: 3, why: Reworded}").replace(
        "Days: 3", "Days: 1"
    )
    shop.policy(tighter.replace("  devto:", "  devto: {label: DEV}\n  note:"))
    assert shop.record(a_short_week(media=("bluesky", "devto", "note"), keep=3)).status == 0
    shop.policy(POLICY)
    assert len(shop.retro("policy", "show", "--json").json["loosened"]) == 3


def test_no_option_or_piped_input_stands_in_for_the_operator(shop):
    shop.policy(POLICY.replace("keep: 2", "keep: 1"))
    result = shop.process("policy", "accept", "--reason", REASON, input=b"policy\n")
    assert (result.status, "terminal" in result.err, len(shop.rows("decisions"))) == (1, True, 2)


def test_the_operator_accepts_with_a_reason_and_the_passphrase(shop):
    shop.policy(POLICY.replace("keep: 2", "keep: 1\n  overrideReason: 0"))
    assert answer(shop, ["--reason", REASON], ("Passphrase:", "policy")) == 1
    assert answer(shop, [], ("Reason", "short"), ("needs 20", REASON), SIGN) == 0
    assert shop.record(a_short_week(keep=1)).status == 0
    assert shop.rows("decisions")[-1]["reason"] == REASON


def test_a_holiday_lowers_one_week_alone_and_references_must_still_exist(shop):
    assert answer(shop, ["--week", WEEK, "--floor", "keep=0", "--reason", HOLIDAY], SIGN) == 0
    week = a_short_week(keep=0)
    week["media"]["devto"]["tryNext"].append(a_try(reference="test/absent.js"))
    assert errors(shop.record(week)) == ["reference.missing"]
    assert HOLIDAY in shop.retro("check", WEEK).out
    assert shop.record(a_short_week(keep=0)).status == 0
    assert all(
        HOLIDAY in shop.retro(*command).out for command in (["show"], ["log"], ["show", "--json"])
    )
    assert errors(shop.record(a_short_week("2024-W32", keep=0))) == ["floor.keep"] * 2


def test_floors_lowered_in_the_file_can_be_accepted_for_one_week(shop):
    shop.policy(POLICY.replace("keep: 2", "keep: 1"))
    assert answer(shop, ["--week", WEEK, "--reason", HOLIDAY], ("Keep 2 → 1", None), SIGN) == 0
    assert shop.record(a_short_week(keep=1)).status == 0
    assert errors(shop.record(a_short_week("2024-W32", keep=1))) == ["policy.loosened"]


def test_with_no_floor_named_the_numbers_are_asked_for(shop):
    prompts = [
        ("keep in", "1"),
        ("problem in", ""),
        ("newTry in", "0"),
        ("summaryJa in", ""),
        SIGN,
    ]
    assert answer(shop, ["--week", WEEK, "--reason", HOLIDAY], *prompts) == 0
    assert shop.check(a_week(WEEK, ["bluesky", "devto"], 1, 1, 0)).status == 0
