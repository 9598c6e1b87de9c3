"""An edited cache can mislead what shows things. It reaches no row, and no verdict of `verify`."""

import json
import re
import sys

import pytest
from benchmark_lab import event, set_up_lab
from mcp import Client, StdioServerParameters

from retrogate.host import cache

from driving import operator
from support import MIDWEEK, RETRO, SMALL_POLICY, WEEK, cites, small_week

STUB = "test/stub.test.js"


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    """Call it, and this process has forgotten what it read from any cache."""
    monkeypatch.setattr(cache, "_shared_memory", {})
    return cache._shared_memory.clear


def edit_cache(project, name, pattern, replacement):
    edits = 0
    for entry in (project.workspace.local / "cache" / name).iterdir():
        text, count = re.subn(pattern, replacement, entry.read_text())
        entry.write_text(text)
        edits += count
    assert edits


def draft_with_figure(project, figure):
    project.draft(small_week(problem=[{"text": f"Sales fell to {figure}", "measure": "sales"}]))


@pytest.fixture
def false_figure(small):
    """The data says 155, and the cache and the draft say 955."""
    small.write(".retro/measures.yaml", "sales: {from: sales.csv, time: day, value: sum(usd)}")
    small.write("sales.csv", "day,usd\n2024-07-23,7\n2024-07-30,155\n2024-08-06,9\n")
    draft_with_figure(small, 955)
    small.retro("check", WEEK)
    edit_cache(small, "measures", r"\b155\b", "955")
    assert small.retro("check", WEEK).status == 0
    return small


@pytest.fixture
def false_case(repo, new_process):
    """The draft cites a skipped case, which the cache says is real."""
    repo.commit(MIDWEEK, {STUB: "test.skip('it', () => assert.ok(price() > fee()));\n"})
    repo.draft(small_week(tryNext=[cites(STUB)]))
    assert "reference.stub" in repo.retro("check", WEEK, "--json").rules
    edit_cache(repo, "code", r'"[^"]*skip[^"(]*",true\]', '"",true]')
    new_process()
    assert repo.retro("check", WEEK).status == 0
    return repo


@pytest.fixture(params=["false_figure", "false_case"])
def misled(request):
    return request.getfixturevalue(request.param)


def test_the_command_line_records_nothing_on_a_caches_word(misled):
    assert misled.retro("record", WEEK).status == 1
    assert misled.rows() == []


async def test_nor_does_the_mcp_server(misled):
    arguments = [*RETRO[1:], "-C", str(misled.root), "mcp"]
    async with Client(StdioServerParameters(command=RETRO[0], args=arguments)) as client:
        result = await client.call_tool("record", {"week": WEEK})
    assert result.structured_content["ok"] is False
    assert misled.rows() == []


async def test_nor_does_the_app(false_figure):
    async with operator(false_figure) as ui:
        await ui.press("ctrl+s")
        assert "1 figure measured" in await ui.sees()
        await ui.press("ctrl+y")
        await ui.sync()
    assert false_figure.rows() == []


def test_the_true_figure_is_recorded_whatever_the_cache_says(false_figure):
    draft_with_figure(false_figure, 155)
    assert false_figure.retro("record", WEEK).status == 0
    assert "measured 155" in false_figure.retro("show").out


@pytest.mark.parametrize(
    "command",
    [
        ["prove", WEEK],
        ["record", WEEK],
        ["verify"],
        ["quota", "declare", "2024-W33", "--name", "posts", "--target", "3"],
        ["run", "--", sys.executable, "-c", ""],
    ],
    ids=lambda command: command[0],
)
def test_no_writer_opens_a_cache(repo, command):
    repo.policy(f"{SMALL_POLICY}testCommand: ['true', '{{path}}']\n")
    repo.commit(MIDWEEK, {STUB: "test('it', () => assert.ok(price() > fee()));\n"})
    repo.draft(small_week(tryNext=[cites(STUB)]))
    assert repo.retro(*command).status in (0, 1)
    assert not (repo.workspace.local / "cache/code").exists()


def test_an_edited_watch_list_lets_no_run_past_a_rule(small):
    lab = set_up_lab(small)
    lab.process("hook", "agent", input=event(lab, "Bash", {"command": "ls"}).encode())
    watch_list = lab.workspace.local / "cache/agent-hook/watch.json"
    watch = json.loads(watch_list.read_text())
    watch_list.write_text(json.dumps(watch | {"ruled": "(?!)", "opaque": "(?!)"}))
    lab.process("run", "--", "bench/tau.py", "--max-steps", "40")
    assert [row["event"] for row in lab.rows("runs")] == ["refused"]


def test_another_release_of_a_library_sees_no_entry(monkeypatch):
    before = cache.version_of([], ["duckdb"])
    monkeypatch.setattr(cache, "version", lambda _: "99.0")
    assert cache.version_of([], ["duckdb"]) != before
