import json
import re

import pytest

from retrogate.cli.main import COMMANDS

from driving import Terminal
from support import PREVIOUS_WEEK, REASON, WEEK, Project, a_try, small_week


def test_a_skeleton_is_commented_lists_prior_tries_and_lacks_only_content(small):
    small.record(small_week(PREVIOUS_WEEK, tryNext=[a_try("links: #1")]))
    started = small.retro("draft", "--json").json
    assert started["priorTries"] == {"bluesky": [a_try("links: #1")["text"]]}
    text = small.draft_path().read_text()
    assert "# At least 1" in text
    assert '- try: "Refuse a post that fails the links: #1 check"' in text
    assert small.retro("check", "--json").rules == [
        "floor.summary",
        "floor.keep",
        "floor.problem",
        "floor.new-try",
        "prior.ungraded",
    ]


def test_draft_never_overwrites(small):
    path = small.draft("half: [written")
    assert small.retro("draft", WEEK, "--json").json["created"] is False
    assert path.read_text() == "half: [written"


def test_an_agent_can_record_json_from_standard_input(small):
    week = json.dumps(small_week(keep=["Thanked each buyer 🙏"])).encode()
    result = small.process("record", "-", "--json", input=week)
    assert (result.status, result.json["id"]) == (0, small.rows()[0]["id"])
    assert small.rows()[0]["media"]["bluesky"]["keep"] == [{"text": "Thanked each buyer 🙏"}]


@pytest.mark.parametrize("command", ["check", "record"])
@pytest.mark.parametrize(
    "arguments", [(), ("nowhere.yaml",), ("2023-W53",), ("test",), ("--bogus",)]
)
def test_json_is_one_object_whatever_happens(small, command, arguments):
    result = small.retro(command, *arguments, "--json")
    assert (result.status, result.json["ok"], result.json["findings"]) == (2, False, [])
    assert result.json["error"] in result.err


def test_without_a_workspace_the_error_says_what_to_run(tmp_path):
    result = Project(tmp_path).retro("check")
    assert (result.status, result.out, "retro init" in result.err) == (2, "", True)


def test_the_workspace_is_found_from_below_and_with_dash_c(small, tmp_path):
    small.draft(small_week())
    assert Project(small.root / "test").retro("check").status == 0
    assert Project(tmp_path).retro("-C", small.root / "test", "check", "2024-07-31").status == 0


def test_findings_read_as_file_line_rule_why_and_fix(small):
    small.draft(small_week(keep=[]))
    out = small.retro("check").out
    assert re.match(
        rf"\.retro/drafts/{WEEK}\.yaml:5:5: error floor\.keep: .+\n  why: .+\n  fix: .+\n", out
    )
    assert "✗ Keep 0/1" in out
    assert out.endswith(f"{WEEK} cannot be recorded (1 error, 2 warnings)\n")


def test_colour_only_on_a_terminal_without_no_color(small):
    small.draft(small_week(keep=[]))

    def is_coloured(**variables):
        with Terminal(small.root, "check", WEEK, **variables) as terminal:
            assert terminal.exit_status() == 1
            return b"\x1b[" in terminal.output

    assert (is_coloured(), is_coloured(NO_COLOR="1")) == (True, False)
    assert "\x1b" not in small.process("check", WEEK).out


def test_users_text_stays_text_in_the_terminal(small):
    hostile = "[bold]Clear\x1b[2J\x9b31m the screen\nerror: forged"
    small.record(small_week(keep=[hostile]))
    small.record(small_week(), "--supersede", hostile)
    for arguments in (["show"], ["log"], ["diff", WEEK], ["log", "--json"]):
        out = small.retro(*arguments).out
        assert "[bold]Clear" in out
        assert not re.search("[\x1b\x9b]|^error", out, re.MULTILINE)


def test_diff_goes_item_by_item(small):
    small.record(small_week(keep=["Sold 13 copies", "Goes away", "Stays"], problem=["One", "Two"]))
    item = small_week()["media"]["bluesky"]["tryNext"][0] | {
        "operation": "Read before every single post goes out"
    }
    rewrite = small_week(
        keep=["Brand new", "Sold 14 copies", "Stays"], problem=["Two", "One"], tryNext=[item]
    )
    small.record(rewrite, "--supersede", REASON)
    (entry,) = small.retro("diff", WEEK, "--json").json
    assert entry["reason"] == REASON
    assert [
        (found["change"], found["section"], found["field"] or found["item"])
        for found in entry["changes"]
    ] == [
        ("added", "keep", "Brand new"),
        ("changed", "keep", "text"),
        ("removed", "keep", "Goes away"),
        ("reordered", "problem", ""),
        ("changed", "tryNext", "operation"),
    ]
    assert "- Sold 13 copies\n    + Sold 14 copies" in small.retro("diff", WEEK).out


def test_refs_lists_and_searches_what_exists(small):
    small.retro("quota", "declare", "2024-W32", "--name", "queued posts", "--target", "5")

    def refs(*arguments):
        return [
            (entry["kind"], entry["reference"])
            for entry in small.retro("refs", "--json", *arguments).json
        ]

    case = ("commit-gate", "test/links.test.js::links resolve")
    assert refs() == [("quota", "2024-W32"), case, ("cli", "scripts/lint.js"), ("cli", "lint")]
    assert refs("--kind", "cli", "lint")[0] == refs("lint")[0] == ("cli", "lint")
    assert refs("lnks") == refs("links resolve") == [case]
    assert "node scripts/lint.js" in small.retro("refs").out


def test_quotas_are_checked_and_a_name_declared_again_is_replaced(small):
    refused = small.retro(
        "quota", "declare", WEEK, "--name", "TODO", "--target", "0", "--medium", "blusky"
    )
    assert (refused.status, len(refused.err.splitlines()), small.rows("quotas")) == (1, 3, [])
    for target in ("5", "7"):
        small.retro(
            "quota", "declare", WEEK, "--name", "posts", "--target", target, "--medium", "Bluesky"
        )
    (quota,) = small.retro("quota", "list", "--json").json
    assert (quota["target"], quota["medium"], len(small.rows("quotas"))) == (7, "bluesky", 2)


def test_without_a_terminal_the_ui_names_the_headless_commands(small):
    result = small.process(input=b"")
    assert (result.status, "retro check" in result.err) == (2, True)


def test_the_headless_path_never_imports_textual(small):
    small.draft(small_week())
    for arguments in (
        ["check"],
        ["record"],
        ["show"],
        ["log"],
        ["refs"],
        ["draft"],
        ["quota", "list"],
        ["init"],
    ):
        result = small.process(*arguments, before=["env", "PYTHONPROFILEIMPORTTIME=1"])
        assert (result.status, "retrogate.cli" in result.err) == (0, True)
        assert "textual" not in result.err


def imports_of(project, *arguments):
    result = project.process(*arguments, before=["env", "PYTHONPROFILEIMPORTTIME=1"])
    assert result.status == 0
    return {line.rpartition("|")[2].strip() for line in result.err.splitlines()}


def test_help_loads_no_model(small):
    one_of_each_module = {module: name for name, (module, _) in COMMANDS.items()}
    for name in one_of_each_module.values():
        imports = imports_of(small, name, "--help")
        assert ("click" in imports, "pydantic" in imports) == (True, False), name


def test_a_check_loads_nothing_that_runs_tests(small):
    small.draft(small_week())
    imports = imports_of(small, "check")
    assert "retrogate.mechanisms.receipts" in imports
    assert imports.isdisjoint({"retrogate.host.sandbox", "pygments"})


def test_adding_a_keep_looks_up_no_mechanism_and_says_so(small):
    small.draft(small_week(tryNext=[a_try(reference="test/absent.test.js")]))
    add = ("item", "add", "bluesky", "keep")
    assert "retrogate.mechanisms.receipts" not in imports_of(small, *add, "Short titles worked")
    shown = small.retro(*add, "Photos were shared").out
    assert "✓ Keep 3/1" in shown
    assert "(the week, mechanisms aside: 0 errors" in shown
    assert "new Try" not in shown
    assert small.retro(*add, "Mornings got replies", "--json").json["errors"] == 2
    assert "(the week: 2 errors" in small.retro("item", "set", "bluesky.try[0]", "Check links").out


def test_a_closed_pipe_is_no_error(demo):
    result = demo.process(before=["sh", "-c", '"$@" show | true', "sh"])
    assert result.err == ""


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(small, command):
    assert small.retro(command, "--help").out.startswith(f"Usage: retro {command}")
