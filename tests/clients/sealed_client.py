"""One conversation between a real client and a mock model, sealed off from everything else.

`converse` starts this file again under bubblewrap: loopback alone, an empty environment, a new
home folder and a dummy key. No client is started in any other way.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from clients.mock_models import GenerateContent, Messages, Responses

import retrogate

SECONDS = 300
_INSIDE = """import sys
sys.path[0] = sys.argv[1]
from clients.sealed_client import hold_conversation
hold_conversation(sys.argv[2])"""


class Conversation(NamedTuple):
    opening: str  # all that the model was told before its first turn
    answers: list[str]  # what it was told after each step
    later: str  # and in a later conversation that took this one up
    output: str  # what the client printed, for a person


def converse(client, steps, project, folder=None, has_retro=True, **options):
    """Only the project's parent folder can be written to."""
    modules = Path(os.environ["RETRO_CLIENT_MODULES"]).resolve()
    node = Path(shutil.which("node")).resolve()
    scratch = Path(tempfile.mkdtemp(dir=project.parent))
    (home := scratch / "home").mkdir()
    (scratch / "passwd").write_text(f"agent:x:1000:1000::{home}:/bin/bash\n")
    order = {"client": client, "steps": steps, "project": str(project), "modules": str(modules)}
    (scratch / "order.json").write_text(json.dumps(order | {"options": options}))

    command = [shutil.which("bwrap"), "--unshare-all", "--unshare-user", "--die-with-parent"]
    command += ["--uid", "1000", "--gid", "1000", "--new-session", "--clearenv"]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    system = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", sys.base_prefix, sys.prefix)
    places = [*map(Path, system), node, modules, Path(retrogate.__file__).parent]
    places.append(Path(__file__).parent)
    # A mount inside another would make the hook's own sandbox mount each file beside it.
    for path in (place for place in places if set(places).isdisjoint(place.parents)):
        command += ["--ro-bind-try", path, path]
    command += ["--ro-bind", scratch / "passwd", "/etc/passwd"]
    command += ["--bind", project.parent, project.parent, "--chdir", folder or project]
    variables = {
        "HOME": home,
        "PATH": f"{node.parent}:/usr/bin:/bin" + (f":{sys.prefix}/bin" if has_retro else ""),
        "SHELL": "/bin/bash",
    }
    for name, value in (variables | {"LANG": "C.UTF-8"}).items():
        command += ["--setenv", name, value]
    subprocess.run(
        [*command, sys.executable, "-c", _INSIDE, Path(__file__).parent.parent, scratch],
        env={},
        check=True,
    )

    told, output = json.loads((scratch / "result.json").read_text())
    assert len(told) > len(steps), output
    return Conversation(
        told[0], told[1 : 1 + len(steps)], "\n".join(told[1 + len(steps) :]), output
    )


# All below runs inside the sandbox.


def _run(*command):
    done = subprocess.run(
        command, input="", capture_output=True, text=True, timeout=SECONDS, check=False
    )
    return done.stdout + done.stderr


def _claude(address, project, modules, uses_mcp=False, allowed="Bash,Write", resume=()):
    os.environ.update(
        ANTHROPIC_BASE_URL=address,
        ANTHROPIC_API_KEY="dummy",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )
    (claude,) = modules.glob("@anthropic-ai/claude-code-linux-*64/claude")
    if uses_mcp:
        _run(claude, "mcp", "add", "retro", "--", "retro", "-C", project, "mcp")
        allowed = "mcp__retro"
    rights = ("--permission-mode", "default", "--allowedTools", allowed)
    output = _run(claude, "--print", "Work", *rights)
    for prompt in resume:
        output += _run(claude, "--print", prompt, "--continue", *rights)
    return output


def _codex(address, project, modules, uses_mcp=False, is_trusted=True, resume=()):
    os.environ["DUMMY_KEY"] = "dummy"
    lines = [
        'model = "gpt-5.5"',
        'model_provider = "mock"',
        "analytics = { enabled = false }",
        "features = { plugins = false }",
        "[model_providers.mock]",
        'name = "mock"',
        f'base_url = "{address}/v1"',
        'env_key = "DUMMY_KEY"',
        f"[projects.{json.dumps(project)}]",
        'trust_level = "trusted"',
    ]
    if uses_mcp:
        lines += [
            "[mcp_servers.retro]",
            'command = "retro"',
            f"args = {json.dumps(['-C', project, 'mcp'])}",
            "required = true",
            "tool_timeout_sec = 900",
            'default_tools_approval_mode = "approve"',
        ]
    config = Path.home() / ".codex/config.toml"
    config.parent.mkdir()
    config.write_text("\n".join(lines))
    codex = ("node", modules / "@openai/codex/bin/codex.js")
    if is_trusted:
        for hook in _codex_hooks(codex):
            lines += [
                f"[hooks.state.{json.dumps(hook['key'])}]",
                f'trusted_hash = "{hook["currentHash"]}"',
            ]
        config.write_text("\n".join(lines))
    task = (*codex, "exec", "--sandbox", "workspace-write")
    output = _run(*task, "Work")
    for prompt in resume:
        output += _run(*task, "resume", "--last", prompt)
    return output


def _codex_hooks(codex):
    """Those that a person would see, and trust, under /hooks."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*codex, "app-server"], text=True, bufsize=1, **pipes) as server:

        def ask(method, parameters):
            request = {"id": method, "method": method, "params": parameters}
            server.stdin.write(json.dumps(request) + "\n")
            for line in server.stdout:
                if (reply := json.loads(line)).get("id") == method:
                    return reply["result"]
            raise EOFError(method)

        ask("initialize", {"clientInfo": {"name": "retrogate", "version": "0"}})
        (listing,) = ask("hooks/list", {"cwds": [str(Path.cwd())]})["data"]
        server.stdin.close()
    return listing["hooks"]


def _gemini(address, project, modules, uses_mcp=False, resume=()):
    os.environ.update(
        GOOGLE_GEMINI_BASE_URL=address, GEMINI_API_KEY="dummy", GEMINI_CLI_NO_RELAUNCH="true"
    )
    path = Path.home() / ".gemini/settings.json"
    path.parent.mkdir()
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    path.write_text(json.dumps(settings))
    trusted = {str(Path(project).parent): "TRUST_FOLDER"}
    path.with_name("trustedFolders.json").write_text(json.dumps(trusted))
    gemini = ("node", modules / "@google/gemini-cli/bundle/gemini.js")
    approval = "default" if uses_mcp else "yolo"
    task = (*gemini, "--model", "gemini-2.5-pro", "--approval-mode", approval)
    output = _run(*task, "--prompt", "Work")
    for prompt in resume:
        output += _run(*task, "--resume", "latest", "--prompt", prompt)
    return output


_CLIENTS = {
    "claude": (_claude, Messages),
    "codex": (_codex, Responses),
    "gemini": (_gemini, GenerateContent),
}


def hold_conversation(scratch):
    scratch = Path(scratch)
    if [name for _, name in socket.if_nameindex()] != ["lo"] or Path.home().parent != scratch:
        sys.exit("This is not the sandbox, so no client was started.")
    order = json.loads((scratch / "order.json").read_text())
    start, mock = _CLIENTS[order["client"]]
    model = mock(order["steps"])
    output = start(model.listen(), order["project"], Path(order["modules"]), **order["options"])
    (scratch / "result.json").write_text(json.dumps([model.told(), output]))
