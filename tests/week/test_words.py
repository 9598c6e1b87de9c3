"""No word that someone typed is dropped without a message."""

import json
import os

import pytest

from retrogate.documents.tree import Node
from retrogate.host.process import run_unattended
from retrogate.screens.review.form_fields import FIELDS

from driving import operator
from support import REASON, SMALL_POLICY, WEEK, as_yaml, small_week


@pytest.mark.parametrize("text", ["We were ranked # 1 in the shop", "Ranked # 1", "順位は #"])
def test_a_hash_after_unquoted_prose_is_an_error(small, text):
    draft = as_yaml(small_week(keep=[{"text": "HERE"}]))
    assert (
        "YAML cuts the text"
        in small.check(draft.replace("HERE", text)).only("draft.syntax")["message"]
    )
    assert small.check(draft.replace("HERE", f'"{text}"  # a comment')).rules == []


def test_a_comment_may_follow_a_choice_and_any_setting(small):
    small.policy(
        SMALL_POLICY.replace("{bluesky: {label: Bluesky}}", "\n  bluesky: Blue Sky # ours")
    )
    assert (
        small.check(as_yaml(small_week()).replace("status: new", "status: new # yes")).rules == []
    )


def test_comments_by_an_item_go_into_the_row_and_into_its_rewrite(small):
    draft = as_yaml(small_week(keep=[{"text": "HERE"}]))
    noted = draft.replace("- text: HERE", '# From the log\n      - text: "It paid"  # Only twice')
    assert small.record(noted).status == 0
    assert "# From the log\n    # Only twice" in small.retro("show", WEEK).out
    small.retro("item", "add", "bluesky", "problem", "A late refund", "--week", WEEK)
    assert small.retro("record", WEEK, "--supersede", REASON).status == 0
    remarks = [row["media"]["bluesky"]["keep"][0]["remarks"] for row in small.rows()]
    assert remarks == [["# From the log", "# Only twice"]] * 2


def test_a_key_twice_in_a_json_draft_is_an_error(small):
    text = json.dumps(small_week()).replace('"keep":', '"keep": ["lost"], "keep":')
    assert "given twice" in small.retro("check", small.write("draft.json", text)).out


def test_policy_yml_is_read_and_two_policies_are_an_error(small):
    small.workspace.policy.rename(small.workspace.folder / "policy.yml")
    assert small.check(small_week()).rules == []
    small.policy("")
    assert "two policies" in small.retro("check").err


def test_a_text_may_start_with_a_dash_or_come_from_standard_input(small):
    add = ("item", "add", "bluesky", "problem", "--week", WEEK)
    for text in ("-12% sales", "-12% hits", "- a bullet", "--force was needed"):
        assert small.retro(*add, text).status == 0
    assert small.process(*add, "-", input='\ufeff二行の\r\n"text"\r\n'.encode()).status == 0
    assert (
        small.retro("item", "set", "bluesky.problem[0]", "-13%", "--expect", "-12% s").status == 0
    )
    assert "No such option" in small.retro(*add, "--wekk").err
    written = small.draft_path().read_text()
    kept = (
        '"-13%"',
        '"-12% hits"',
        '"- a bullet"',
        '"--force was needed"',
        '二行の\n          "text"',
    )
    assert [text for text in kept if text not in written] == []


@pytest.mark.parametrize(
    "entries", [["data/a,b.json"], ["a.js", "b.js"], ["t.js::one, then two", "x,", "a,b"]]
)
def test_a_comma_in_an_entry_of_the_form_stays_in_it(entries):
    (field,) = (entry for entry in FIELDS["tryNext"] if entry.name == "paths")
    assert field.value_of(field.text_in(Node().set(field.path, entries))) == entries


async def test_history_refuses_to_sign_off_an_imported_week_as_the_review_does(small):
    small.retro("import", small.write("old.json", '{"week": "2024-W30", "keep": ["Posted"]}'))
    async with operator(small, "2024-W30") as ui:
        await ui.press("s")
        assert "an imported week is not reviewed" in ui.screen
        await ui.press("H", "s")
        assert "sign off" not in ui.screen.lower()
    assert "sign-off" not in [row["action"] for row in small.rows("decisions")]


def test_output_sent_to_dev_stderr_is_appended(tmp_path):
    script = "seq 100000; echo one; echo two >/dev/stderr; echo three >/dev/stdout"
    run = run_unattended(["sh", "-c", script], tmp_path, os.environ, 60, kept_bytes=21)
    assert run.output == "100000\none\ntwo\nthree\n"
