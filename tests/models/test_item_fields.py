"""A new field of a Try is one change to the model."""

import subprocess
import sys

import pytest

from mcp_client import serving
from support import REPOSITORY, WEEK, a_try, small_week

NEW_FIELD = '''    risks: list[str] = []
    """What could go wrong with it."""
'''
# Python with the edited model in place of the real one.
PRELUDE = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("retrogate.models.draft", sys.argv.pop(1))
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
"""
USE_IT = f"""
from retrogate.cli.main import retro
from retrogate.cli.output import run
from retrogate.screens.review.form_fields import FIELDS

print("form:", *(field.name for field in FIELDS["tryNext"]))
run(retro, ["item", "add", "--help"])
run(retro, ["item", "set", "bluesky.tryNext[0].risks", "A slow gate", "Noise", "--week", "{WEEK}"])
run(retro, ["record", "{WEEK}"])
run(retro, ["show", "{WEEK}"])
run(retro, ["item", "add", "bluesky", "try", "More", "--risks", "Cost", "--week", "{WEEK}"])
"""
SERVE = "from retrogate.cli.main import main; main()"


@pytest.fixture
def python_with_risks(tmp_path):
    source = (REPOSITORY / "models/draft.py").read_text()
    edited = tmp_path / "draft.py"
    edited.write_text(source.replace("    operation: ", NEW_FIELD + "    operation: "))
    return lambda code, *arguments: [sys.executable, "-c", PRELUDE + code, str(edited), *arguments]


def test_it_reaches_the_options_the_form_the_row_and_its_view(small, python_with_risks):
    small.draft(small_week())
    command = python_with_risks(USE_IT)
    out = subprocess.run(command, cwd=small.root, capture_output=True, text=True, check=True).stdout
    assert " risks " in out.splitlines()[0]
    assert "--risks TEXT Of a Try: What could go wrong with it." in " ".join(out.split())
    assert "risks: A slow gate" in out
    assert small.rows()[0]["media"]["bluesky"]["tryNext"][0]["risks"] == ["A slow gate", "Noise"]
    assert "- Cost" in small.draft_path().read_text()


async def test_it_reaches_the_mcp_tools(small, python_with_risks):
    async with serving(small, python_with_risks(SERVE)) as call:
        tools = {tool.name: tool for tool in (await call.client.list_tools()).tools}
        fields = {"risks": ["Cost"]}
        await call("add_item", medium="bluesky", section="try", text="So", fields=fields, week=WEEK)
    assert "risks[]" in tools["write_draft"].description
    assert "- Cost" in small.draft_path().read_text()


def test_a_comment_may_follow_a_name_or_a_number(small):
    small.draft(small_week(tryNext=[a_try() | {"expect": {"measure": "sales", "min": "HERE"}}]))
    draft = small.draft_path().read_text().replace("HERE", "3 # to be raised")
    assert "draft.syntax" not in small.check(draft).rules
