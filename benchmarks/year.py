"""Every command, MCP tool and screen, once on the demo and once on the sample year.

Each figure is CPU time, with that of the child processes, and peak memory. It needs Linux's /proc.
To use projects that are already built: `python benchmarks/year.py FOLDER...`.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from app import Terminal

from timing import RETRO, retro

MOST_MEGABYTES = 150
# {recorded} is the latest recorded week, and {draft} the week after it. `record` comes last.
COMMANDS = """
status
check
check
draft {draft}
refs
refs --new
item add bluesky keep 'Short titles were opened more often'
item set bluesky.keep[5].text 'Short titles were opened twice as often'
item remove bluesky.keep[5]
measure
quota declare {draft} --name Tips --target 2
quota check
quota list
prove
show {recorded}
log
diff {recorded}
report {recorded}
report {recorded} --format html
report
report --format md
report --format html
stats
audit --no-run
audit
verify
leverage add sample --purpose 'Sum up the week'
leverage set sample retired
leverage list
leverage sweep
leverage pause
protocol check
protocol audit
preflight -- node --version
run -- node --test
runs
policy show
operator log
hook run
guide
schema draft
completion bash
shell-init
record
"""
# The demo's draft has faults for the operator to find. With these edits it can be recorded.
DEMO_REPAIRS = (
    ("add", "gumroad", "keep", "Only 2 of the 21 orders had no known source"),
    ("set", "bluesky.tryNext[7].status", "new"),
    ("set", "devto.summaryJa", "jqの連載は二本目も好調でした。" * 4),
    ("set", "devto.tryNext[4].reference", "test/headings.test.js"),
    ("set", "hashnode.tryNext[5].operation", "Export each cover twice, once for each blog"),
)
TOOLS = {
    "status": {},
    "draft": {},
    "check": {},
    "write_draft": {"draft": {"media": {"devto": {"summaryJa": "記事を二本出しました。" * 7}}}},
    "add_item": {"medium": "devto", "section": "keep", "text": "Tips drew more readers"},
    "set_field": {"path": "devto.keep[5].text", "value": "Tips drew twice the readers"},
    "reply": {"path": "devto.keep[5]", "text": "It was counted", "comment": "Is that so?"},
    "remove_item": {"path": "devto.keep[5]"},
    "show": {},  # of the latest recorded week
    "refs": {"new": True},
    "measure": {},
    "quota_declare": {"week": "this", "name": "Tips", "target": 2},
    "quota_check": {},
    "leverage_add": {"name": "sample", "purpose": "Sum up the week"},
    "leverage_set": {"name": "sample", "status": "retired"},
    "leverage_list": {},
    "leverage_pause": {},
    "preflight": {"command": ["node", "--version"]},
    "record": {},
}
ESCAPE = "\x1b"
SCREENS = {
    "the reader or the panes": "v",
    "History": "H",
    "Mechanisms": "M",
    "Routines": "R",
    "Trends": "T",
    "Help": "?",
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        mark = "!" if self.megabytes > MOST_MEGABYTES else " "
        return f"{self.seconds:8.2f} s{self.megabytes:5.0f} MB{mark}"


def cost_so_far(process_id):
    """Of a process that is still running, with the children that it has waited for."""
    ticks = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[11:15]
    peak = Path(f"/proc/{process_id}/status").read_text().partition("VmHWM:")[2].split()[0]
    return Cost(sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024)


def cost_since(earlier, process_id):
    now = cost_so_far(process_id)
    return now._replace(seconds=now.seconds - earlier.seconds)


def command_costs(shop):
    (draft,) = (path.stem for path in shop.glob(".retro/drafts/*.yaml"))
    recorded = json.loads(last_line(shop / ".retro/ledgers/weeks.jsonl"))["week"]
    for line in COMMANDS.strip().splitlines():
        words = [RETRO, *shlex.split(line.format(draft=draft, recorded=recorded))]
        with tempfile.TemporaryFile() as output:
            child = subprocess.Popen(words, cwd=shop, stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            output.seek(max(output.tell() - 500, 0))
            # Status 1 is a finding, such as a mechanism of the demo that is broken.
            allowed = (0,) if line == "record" else (0, 1)
            assert os.waitstatus_to_exitcode(status) in allowed, (line, output.read())
        name = line.format(draft="WEEK", recorded="WEEK")[:32]
        yield name, Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def last_line(path):
    """A child's peak memory starts from this process's own, so this process must stay small."""
    return subprocess.check_output(["tail", "-n", "1", path])


def tool_costs(shop):
    pipe = subprocess.PIPE
    with subprocess.Popen([RETRO, "mcp"], cwd=shop, stdin=pipe, stdout=pipe, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            return next(reply for reply in map(json.loads, server.stdout) if "id" in reply)

        client = {"name": "benchmark", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        yield "MCP: start", cost_so_far(server.pid)
        recorded = json.loads(last_line(shop / ".retro/ledgers/weeks.jsonl"))["week"]
        for name, given in TOOLS.items():
            before = cost_so_far(server.pid)
            arguments = {"week": recorded} if name == "show" else given
            result = ask("tools/call", name=name, arguments=arguments)["result"]
            assert not result.get("isError"), (name, result)
            yield f"MCP: {name}", cost_since(before, server.pid)


def screen_costs(shop):
    """Each screen is measured until the app has nothing left to do in the background."""

    def cost_until_idle(before):
        while True:
            earlier = cost_so_far(terminal.child.pid)
            terminal.idle(1.5)
            if cost_since(earlier, terminal.child.pid).seconds < 0.15:
                return cost_since(before, terminal.child.pid)

    with closing(Terminal([str(RETRO), "-C", str(shop)], "-W")) as terminal:
        yield "app: first frame", cost_so_far(terminal.child.pid)
        yield "app: look-ups and proofs", cost_until_idle(cost_so_far(terminal.child.pid))
        for name, key in SCREENS.items():
            before = cost_so_far(terminal.child.pid)
            terminal.child.send(key)
            yield f"app: {name}", cost_until_idle(before)
            terminal.child.send(ESCAPE)
            terminal.idle(0.3)


def print_costs(shops, scratch):
    print(f"{'':32}" + "".join(f"{shop.name:>18} " for shop in shops))
    for costs_in in (command_costs, tool_costs, screen_costs):
        columns = []
        for number, shop in enumerate(shops):
            copy = scratch / f"{costs_in.__name__}-{number}"
            columns.append(list(costs_in(shutil.copytree(shop, copy))))
        for row in zip(*columns, strict=True):
            print(f"{row[0][0]:32}" + "".join(str(cost) for _, cost in row), flush=True)
    print(f"! is over the target of {MOST_MEGABYTES} MB")


def sample_year_beside(demo):
    """It takes minutes to build, so the benchmarks share it, and each works on a copy."""
    if not (folder := demo.with_name("sample-year")).exists():
        builder = Path(__file__).with_name("sample_year.py")
        subprocess.run([sys.executable, builder, folder], check=True)
    return folder


def year(demo, scratch, _rounds):
    shop = shutil.copytree(demo, scratch / "demo")
    for repair in DEMO_REPAIRS:
        retro(shop, "item", *repair)
    print_costs([shop, sample_year_beside(demo)], scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_costs([Path(name).resolve() for name in sys.argv[1:]], Path(folder))
