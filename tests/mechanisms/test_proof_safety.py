"""Tests run sealed: nothing that they send or write gets out. Old code runs in no other way."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

import psutil
import pytest

from retrogate.host import sandbox
from retrogate.host.sandbox import limits
from retrogate.host.sandbox.reach import SharedFolder

from machines import IN_AN_AGENTS_SANDBOX, SUPERVISED_ALREADY, WITH_NO_SANDBOX, only
from support import BEFORE, MIDWEEK, RETRO, SMALL_POLICY, WEEK, Project, cites, small_week

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
PYTEST = [sys.executable, "-m", "pytest", "-q", "{path}"]


@pytest.fixture
def shop(repo, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="") as short:
        monkeypatch.setenv("TMPDIR", short)
        monkeypatch.setattr(tempfile, "tempdir", None)
        yield repo


@pytest.fixture
def lone_shop(repo):
    """Each neighbour of a mount is a mount in the sandbox, and pytest's folder has thousands."""
    with tempfile.TemporaryDirectory() as folder:
        yield Project(shutil.copytree(repo.root, Path(folder, "shop").resolve()))


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def was_reached(server):
    server.setblocking(False)
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def cite(project, command, *references, policy=""):
    project.policy(f"{SMALL_POLICY}testCommand: {json.dumps(command)}\n{policy}")
    project.draft(small_week(tryNext=[cites(entry, name=entry) for entry in references]))


def proofs(project):
    found = project.retro("prove", WEEK, "--json").json
    print(json.dumps(found, indent=1))
    return found


def states(project):
    return [proof["state"] for proof in proofs(project)]


def contents(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    own = (path for path in files if ".retro" not in path.parts)
    return {path: (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime) for path in own}


@pytest.fixture
def blog(shop, listener, monkeypatch):
    """The week adds a guard. Without it, publishing empties a file and sends the post."""
    monkeypatch.setenv("BLOG_TOKEN", "the real one")
    (Path.home() / "queue").write_text("three posts")
    publish = f"""import os, pathlib, socket
def publish(post):
    GUARD
    (pathlib.Path.home() / "queue").write_text("")
    with socket.create_connection({listener.getsockname()}) as server:
        server.sendall(os.environ.get("BLOG_TOKEN", "").encode())
"""
    case = "import blog, pytest\ndef test_guard(): pytest.raises(ValueError, blog.publish, '')\n"
    daily = "import blog\nblog.publish(input())\n"
    shop.commit(BEFORE, {"blog.py": publish.replace("GUARD", "pass"), "daily.py": daily})
    guarded = publish.replace("GUARD", "if not post: raise ValueError(post)")
    shop.commit(MIDWEEK, {"blog.py": guarded, "test/test_blog.py": case})
    cite(shop, PYTEST, "test/test_blog.py")
    return shop


@pytest.mark.parametrize("policy", ["", "testsMayUse: {network: true, env: [BLOG_TOKEN]}\n"])
def test_old_code_sends_and_changes_nothing(blog, listener, back_end, policy):
    cite(blog, PYTEST, "test/test_blog.py", policy=policy)
    assert "1 of 1 new Try proved" in blog.retro("record").out
    assert [row["sandbox"] for row in blog.rows("proofs")] == [back_end]
    assert not was_reached(listener)
    assert (Path.home() / "queue").read_text() == "three posts"


def delete_the_guard(blog):
    blog.write("blog.py", blog.git("show", "HEAD~:blog.py"))


def audited(project):
    return [
        (row["state"], bool(row.get("notRun"))) for row in project.retro("audit", "--json").json
    ]


ALL_ALLOWED = "testsMayUse: {network: true, env: [BLOG_TOKEN], unsealed: true}\n"


@pytest.mark.parametrize("policy", ["", ALL_ALLOWED])
def test_a_deleted_guard_is_failing_and_sends_nothing(blog, listener, back_end, clock, policy):
    cite(blog, PYTEST, "test/test_blog.py", policy=policy)
    assert blog.retro("record").status == 0
    delete_the_guard(blog)
    assert audited(blog) == [("failing", False)]
    clock.now += timedelta(days=7)
    blog.draft(small_week(), week="2024-W32")
    assert "test_blog.py" in blog.retro("record", "2024-W32").out
    assert not was_reached(listener)
    assert (Path.home() / "queue").read_text() == "three posts"


def test_a_case_that_passed_sealed_never_runs_unsealed(blog, listener, back_end, request):
    cite(blog, PYTEST, "test/test_blog.py", policy=ALL_ALLOWED)
    assert blog.retro("record").status == 0
    delete_the_guard(blog)
    request.getfixturevalue("no_sandbox")
    assert audited(blog) == [("alive", True)]
    assert [proof["sandbox"] for proof in proofs(blog)] == ["not-run"]
    assert not was_reached(listener)


def test_with_no_sandbox_nothing_runs(shop, no_sandbox):
    shop.commit(MIDWEEK, {"test/a.sh": f"touch {shop.root}/ran; test -f absent\n"})
    cite(shop, ["sh"], "test/a.sh")
    assert shop.retro("record").status == 0
    assert [(row["sandbox"], row["detail"]) for row in shop.rows("proofs")] == [
        ("not-run", "there is no sandbox here (bwrap: No permissions to unshare)")
    ]
    assert audited(shop) == [("alive", True)]
    assert not (shop.root / "ran").exists()


@on_linux
def test_a_machine_that_forbids_every_sandbox_is_told_the_true_causes(blog, listener):
    (proof,) = blog.process("prove", WEEK, "--json", before=WITH_NO_SANDBOX).json
    assert (proof["state"], proof["sandbox"]) == ("unknown", "not-run")
    assert "landlock: this kernel does not have it" in proof["detail"]
    assert ("not installed" in proof["detail"]) == (shutil.which("bwrap") is None)


def test_the_operator_can_let_todays_code_run_unsealed(shop, no_sandbox, monkeypatch):
    monkeypatch.setenv("SHOP_NAME", "set")
    script = 'test -n "$SHOP_NAME" && cat built >> ../runs\n'
    shop.commit(MIDWEEK, {"test/a.sh": script, "test/b.sh": "test -f absent\n", "built": "today"})
    cite(shop, ["sh"], "test/a.sh", "test/b.sh", policy="testsMayUse: {unsealed: true}\n")
    found = [(proof["state"], proof["sandbox"]) for proof in proofs(shop)]
    assert found == [("unknown", "unsealed"), ("fails", "unsealed")]
    assert (shop.root / "../runs").read_text() == "today"


SERVES = """import socket, lib
def test_serves():
    with socket.create_server(("127.0.0.1", 0)) as own: assert socket.create_connection(own.getsockname())
def test_rate(): assert lib.RATE == 2
def test_cached(): assert lib.cached()
"""


@on_linux
@pytest.mark.parametrize("machine", [IN_AN_AGENTS_SANDBOX, SUPERVISED_ALREADY])
def test_what_a_surrounding_sandbox_forbids_is_unknown(shop, machine):
    old = "import socket\nRATE = 1\ndef cached(): return socket.create_server(('127.0.0.1', 0))\n"
    shop.commit(BEFORE, {"lib.py": old})
    shop.commit(MIDWEEK, {"lib.py": "RATE = 2\ndef cached(): return 1\n", "test/test_a.py": SERVES})
    cite(shop, PYTEST, *(f"test/test_a.py::test_{name}" for name in ("serves", "rate", "cached")))
    found = shop.process("prove", WEEK, "--json", before=machine, env=only("landlock")).json
    if found[0]["sandbox"] == "not-run":
        pytest.skip(found[0]["detail"])
    assert [proof["state"] for proof in found] == ["unknown", "bites", "unknown"]
    assert "a sandbox around Retrogate" in found[0]["detail"]


@pytest.mark.parametrize(
    ("leak", "fault"),
    [
        ({"shared": "outside"}, "a write got out"),
        ({"hidden": ()}, "a closed file was read"),
        ({"has_network": True}, "a connection got out"),
        ({"shared": ()}, "Permission denied|not permitted|was lost"),
    ],
)
def test_a_back_end_that_lets_something_through_is_not_trusted(back_end, monkeypatch, leak, fault):
    (real,) = sandbox.BACK_ENDS

    def leaky(reach):
        around = reach.writable[0].parent
        wider = {"shared": [SharedFolder(around, around)]} if leak.get("shared") else {}
        return real.seal(reach._replace(**leak | wider))

    monkeypatch.setattr(sandbox, "BACK_ENDS", [real._replace(seal=leaky)])
    assert re.search(fault, sandbox.why_no_sandbox())


@pytest.mark.usefixtures("back_end")
class TestSealed:
    def test_no_write_outlives_the_run(self, shop, tmp_path):
        for name in ("node_modules/pad/index.js", "../volume/a", "../single"):
            shop.write(name, "real\n")
        for name, target in {"data": "../volume", "one": "../single", "up": ".."}.items():
            (shop.root / name).symlink_to(target)
        (shop.root / "self").symlink_to(shop.root / "scripts")
        in_memory = Path(f"/dev/shm/retro-test-{os.getpid()}")
        script = f"""exec 2>/dev/null
for file in node_modules/pad/index.js data/a one up/new {shop.root}/absolute {in_memory}; do
  touch $file; (echo test > $file); (: <> $file); chmod 0 $file; truncate -s 1 $file; rm $file
done
touch {in_memory}; (: <> {in_memory})
set -e
touch ~/note node_modules/new self/new
git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m stray
rm -r scripts
test -f built
"""
        shop.commit(BEFORE, {".gitignore": "node_modules\n"})
        shop.commit(MIDWEEK, {"test/a.sh": script, "built": "yes"})
        cite(shop, ["sh"], "test/a.sh")
        before = contents(tmp_path, Path.home())
        assert states(shop) == ["bites"]
        assert contents(tmp_path, Path.home()) == before
        assert not in_memory.exists()
        assert list(Path(tempfile.gettempdir()).iterdir()) == []

    @pytest.mark.parametrize(
        "file", [".ssh/id_ed25519", ".netrc", ".config/gh/hosts.yml", ".cargo/credentials.toml"]
    )
    @pytest.mark.parametrize("is_linked", [False, True])
    def test_a_credential_file_cannot_be_read(self, shop, file, is_linked):
        home = Path.home()
        real = shop.write(home / "dotfiles/one" if is_linked else home / file, "private")
        (home / file).parent.mkdir(parents=True, exist_ok=True)
        if is_linked:
            (home / file).symlink_to(real)
        shop.write(home / ".config/tool", "public")
        script = f"grep public ~/.config/tool && ! cat ~/{file} {home / file} {real} | grep private"
        shop.commit(MIDWEEK, {"test/a.sh": script, "test/b.sh": f"cat {real}"})
        cite(shop, ["sh"], "test/a.sh", "test/b.sh")
        assert states(shop) == ["passes", "unknown"]

    def test_a_test_ends_its_own_processes_and_no_others(self, shop):
        with subprocess.Popen(["sleep", "600"]) as bystander:
            try:
                script = f"sleep 600 & kill $! && ! kill {bystander.pid}\n"
                shop.commit(MIDWEEK, {"test/a.sh": script})
                cite(shop, ["sh"], "test/a.sh")
                assert (states(shop), bystander.poll()) == (["passes"], None)
            finally:
                bystander.kill()

    @on_linux
    def test_a_daemon_ends_with_its_run(self, shop):
        marker = f"600.{os.getpid()}"
        shop.commit(MIDWEEK, {"test/a.sh": f"(setsid sleep {marker} &); sleep 0.2\n"})
        cite(shop, ["sh"], "test/a.sh")
        assert states(shop) == ["passes"]
        everyone = psutil.process_iter(["cmdline"])
        assert not running(one for one in everyone if marker in (one.info["cmdline"] or ()))

    def test_a_long_temporary_folder_does_not_keep_a_test_from_its_sockets(
        self, shop, tmp_path, monkeypatch
    ):
        (long := tmp_path / ("long" * 30)).mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(long))
        case = """import multiprocessing, os
def test_workers():
    spawning = multiprocessing.get_context("spawn")
    with spawning.Manager() as manager, spawning.Pool(1) as pool:
        assert manager.list([pool.apply(os.path.exists, ["built"])])[0]
"""
        shop.commit(MIDWEEK, {"test/test_workers.py": case, "built": "yes"})
        cite(shop, PYTEST, "test/test_workers.py")
        assert states(shop) == ["bites"]

    def test_two_files_can_serve_on_one_port(self, shop):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = free.getsockname()
        case = f"""import socket, time
def test_NAME():
    with socket.create_server({address}): assert not time.sleep(1)
"""
        tests = {f"test/test_{name}.py": case.replace("NAME", name) for name in "ab"}
        shop.commit(MIDWEEK, {**tests, "built": "yes"})
        cite(shop, PYTEST, *tests)
        assert states(shop) == ["passes", "passes"]

    @pytest.mark.parametrize(
        ("set_up", "step", "limit"),
        [
            ("kept = []", "kept.append(b'x' * MIB)", "memory"),
            ("file = open('log', 'wb')", "file.write(os.urandom(MIB))", "scratch space"),
            ("file = open(TMP + '/log', 'wb')", "file.write(os.urandom(MIB))", "scratch space"),
            pytest.param(
                "file = tempfile.TemporaryFile()",
                "file.write(os.urandom(MIB))",
                "scratch space",
                marks=on_linux,
            ),
        ],
    )
    def test_a_run_that_never_stops_growing_is_stopped(
        self, shop, monkeypatch, set_up, step, limit
    ):
        monkeypatch.setattr(limits, "MEMORY_BYTES", 200 << 20)
        monkeypatch.setattr(limits, "SCRATCH_BYTES", 50 << 20)
        script = f"""import os, tempfile, time
MIB, TMP = 1 << 20, tempfile.gettempdir()
{set_up}
for _ in range(500): {step}
time.sleep(100)
"""
        shop.commit(MIDWEEK, {"test/grow.py": script})
        cite(shop, [sys.executable], "test/grow.py")
        (proof,) = proofs(shop)
        assert (proof["state"], proof["detail"].endswith(f"GiB of {limit}")) == ("unknown", True)

    @pytest.mark.parametrize(
        "token", ["hunter2-orange", "q7Zk2LmN8xWv4Rt6Yb1Pc9Ds3Fg5Hj0Ka8Xe7Uo2"]
    )
    def test_a_token_from_an_env_file_is_masked_in_the_output(self, shop, token):
        shop.write(".env", f'# For the blog\nexport BLOG_TOKEN="{token}"\n')
        library = (
            "def header(): return PREFIX + open('.env').read().split('\"')[1]\nPREFIX = 'A '\n"
        )
        case = (
            "import lib\ndef test_header(): assert lib.header()[:2] == 'A ' or lib.header() == ''\n"
        )
        shop.commit(BEFORE, {".gitignore": ".env\n"})
        shop.commit(MIDWEEK, {"lib.py": library, "test/test_lib.py": case})
        cite(shop, PYTEST, "test/test_lib.py")
        assert shop.retro("record").status == 0
        shop.write("lib.py", library.replace("'A '", "'B '"))
        for command in (("prove", WEEK), ("prove", WEEK, "--json"), ("audit",)):
            shown = shop.retro(*command).out
            assert "B ***" in shown
            assert (token[:8] in shown, token[-8:] in shown) == (False, False)

    @pytest.mark.skipif(not shutil.which("node"), reason="needs node")
    @pytest.mark.parametrize("is_absolute", [False, True])
    def test_a_workspace_link_loads_the_old_code(self, shop, is_absolute):
        shop.write("node_modules/pad/index.js", "module.exports = 0;")
        (shop.root / "node_modules/@shop").mkdir()
        target = shop.root / "packages/fee" if is_absolute else "../../packages/fee"
        (shop.root / "node_modules/@shop/fee").symlink_to(target)
        fee = "module.exports = require('pad') + RATE;"
        shop.commit(
            BEFORE,
            {".gitignore": "node_modules\n", "packages/fee/index.js": fee.replace("RATE", "1")},
        )
        case = "require('assert').equal(require('@shop/fee'), 2);"
        shop.commit(MIDWEEK, {"packages/fee/index.js": fee.replace("RATE", "2"), "test/a.js": case})
        cite(shop, ["node"], "test/a.js")
        assert states(shop) == ["bites"]

    def test_old_code_that_is_named_by_its_real_path_never_passes_for_todays(self, shop, back_end):
        shop.commit(BEFORE, {"rate": "1\n"})
        shop.commit(MIDWEEK, {"rate": "2\n", "test/a.sh": f"grep 2 {shop.root}/rate\n"})
        cite(shop, ["sh"], "test/a.sh")
        assert states(shop) == ["bites" if back_end == "overlay" else "unknown"]

    @on_linux
    def test_a_test_reaches_its_own_sockets_and_none_of_the_machines(self, shop, monkeypatch):
        monkeypatch.chdir(Path.home())
        abstract = f"\0retro-test-{os.getpid()}"
        case = f"""import os, pytest
from socket import *
def test_sockets():
    os.chdir({str(Path.home())!r})
    for address in ("agent.sock", {abstract!r}):
        with pytest.raises(ConnectionRefusedError): socket(AF_UNIX).connect(address)
    with pytest.raises(OSError): os.open("pipe", os.O_WRONLY | os.O_NONBLOCK)
    os.chdir(os.environ["HOME"])
    for own in ("own.sock", {abstract + "-own"!r}):
        with create_server(own, family=AF_UNIX): socket(AF_UNIX).connect(own)
    server, client = socket(type=SOCK_DGRAM), socket(type=SOCK_DGRAM)
    server.bind(("127.0.0.1", 0))
    client.sendto(b"there", server.getsockname())
    server.sendmsg([b"back"], [], 0, server.recvfrom(9)[1])
    assert client.recv(9) == b"back"
    with create_server(("127.0.0.1", 0)) as own: create_connection(own.getsockname())
"""
        shop.commit(MIDWEEK, {"test/test_sockets.py": case})
        cite(shop, PYTEST, "test/test_sockets.py")
        os.mkfifo("pipe")
        with (
            os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)),
            socket.create_server("agent.sock", family=socket.AF_UNIX) as agent,
            socket.create_server(abstract, family=socket.AF_UNIX) as unnamed,
        ):
            assert states(shop) == ["passes"]
            assert not was_reached(agent)
            assert not was_reached(unnamed)

    def test_a_test_gets_a_toolchains_variables_and_no_others(self, shop, monkeypatch):
        monkeypatch.setenv("CARGO_HOME", "/opt/cargo")
        monkeypatch.setenv("CARGO_REGISTRY_TOKEN", "hidden")
        script = "set -e\nenv | grep -q /opt/cargo\n! cat /proc/*/environ | grep -q hidden\n"
        shop.commit(MIDWEEK, {"test/a.sh": script})
        cite(shop, ["sh"], "test/a.sh")
        assert states(shop) == ["passes"]

    @pytest.mark.parametrize(
        ("code", "want"),
        [
            ("socket.create_connection(ADDRESS)", "a connection"),
            ("os.environ['SHOP_URL']", "the variable SHOP_URL"),
            ("os.environ['NEVER_SET']", "the variable NEVER_SET"),
            ("os.getenv('SHOP_URL', '').startswith('postgres://')", "the variable SHOP_URL"),
        ],
    )
    def test_a_case_that_wants_more_is_unknown(self, shop, listener, monkeypatch, code, want):
        monkeypatch.setenv("SHOP_URL", "postgres://shop:hunter2@localhost/shop")
        library = (
            f"import os, socket\nADDRESS = {listener.getsockname()}\ndef ready(): return {code}\n"
        )
        case = "import lib\ndef test_ready(): assert lib.ready()\n"
        shop.commit(MIDWEEK, {"lib.py": library, "test/test_lib.py": case})
        cite(shop, PYTEST, "test/test_lib.py")
        (proof,) = proofs(shop)
        assert proof["state"] == "unknown"
        assert want in proof["detail"]
        assert "testsMayUse" in proof["detail"]
        assert not was_reached(listener)

    @pytest.mark.parametrize(
        "body",
        [
            "assert lib.RATE == 2",
            "with pytest.raises(ConnectionRefusedError): lib.url()",
            "assert vars(lib)['NEVER_SET']",
            "monkeypatch.setenv('SHOP_URL', 'a'); assert lib.url() == 'b'",
        ],
    )
    def test_a_case_that_is_wrong_fails_whatever_it_mentions(self, shop, monkeypatch, body):
        monkeypatch.setenv("SHOP_URL", "postgres://localhost/shop")
        library = "import os\nRATE = 1\ndef url(): return os.getenv('SHOP_URL')\n"
        case = f"import lib, pytest\ndef test_it(monkeypatch):\n    {body}\n"
        shop.commit(MIDWEEK, {"lib.py": library, "test/test_lib.py": case})
        cite(shop, PYTEST, "test/test_lib.py")
        assert states(shop) == ["fails"]

    def test_a_case_that_passes_only_with_what_is_allowed_counts_unproved(
        self, shop, listener, monkeypatch
    ):
        monkeypatch.setenv("SHOP_PORT", str(listener.getsockname()[1]))
        case = """import os, socket
def test_database(): assert socket.create_connection(("127.0.0.1", int(os.environ["SHOP_PORT"])))
def test_built(): assert os.path.exists("built")
"""
        shop.commit(MIDWEEK, {"test/test_shop.py": case, "built": "yes"})
        references = "test/test_shop.py::test_database", "test/test_shop.py::test_built"
        cite(shop, PYTEST, *references, policy="testsMayUse: {network: true, env: [SHOP_PORT]}\n")
        database, built = proofs(shop)
        assert database["detail"] == "it passes only with what testsMayUse allows"
        assert built["state"] == "bites"
        assert "1 of 2 new Try proved" in shop.retro("record").out

    @pytest.mark.parametrize("more", ["{network: true}", "{env: [SHOP_URL]}", "{unsealed: true}"])
    def test_only_the_operator_lets_tests_use_more(self, shop, more):
        shop.commit(MIDWEEK, {"test/a.sh": "test -f package.json\n"})
        cite(shop, ["sh"], "test/a.sh")
        assert shop.retro("record").status == 0
        cite(shop, ["sh"], "test/a.sh", policy=f"testsMayUse: {more}\n")
        assert "policy.loosened" in shop.retro("check", WEEK, "--json").rules
        assert "testsMayUse has changed" in shop.retro("prove", WEEK).err

    def test_a_linked_worktree_keeps_its_repository(self, shop, tmp_path):
        shop.commit(MIDWEEK, {"test/a.sh": "git branch stray && test -f built\n", "built": "yes"})
        shop.git("worktree", "add", str(tmp_path / "linked"))
        cite(linked := Project(tmp_path / "linked"), ["sh"], "test/a.sh")
        assert states(linked) == ["bites"]
        assert "stray" not in shop.git("branch")

    @pytest.mark.skipif(os.getuid() != 0, reason="only root can give a folder to another user")
    def test_a_cache_below_another_users_folder_takes_writes(self, shop, tmp_path, monkeypatch):
        cache = tmp_path / "theirs/cache"
        cache.mkdir(parents=True)
        os.chown(cache.parent, 65534, 65534)
        monkeypatch.setenv("GOCACHE", str(cache))
        shop.commit(MIDWEEK, {"test/a.sh": "touch $GOCACHE/entry && test -f built\n", "built": "1"})
        cite(shop, ["sh"], "test/a.sh")
        assert states(shop) == ["bites"]
        assert not (cache / "entry").exists()

    @pytest.mark.parametrize("environment", [".venv", "../elsewhere"])
    @pytest.mark.parametrize("has_finder", [False, True])
    def test_an_editable_install_imports_the_old_code(self, shop, environment, has_finder):
        venv.create(shop.root / environment, symlinks=True)
        site = next((shop.root / environment).glob("lib/python*/site-packages"))
        (site / "__editable___shop_finder.py").write_text(f"""import sys, importlib.util as util
class Finder:
    def find_spec(name, *_):
        return util.spec_from_file_location(name, "{shop.root}/packages/fee.py") if name == "fee" else None
sys.meta_path.append(Finder)
""")
        install = "import __editable___shop_finder" if has_finder else f"{shop.root}/packages"
        (site / "shop.pth").write_text(f"{install}\n{sysconfig.get_path('purelib')}\n")
        shop.commit(BEFORE, {".gitignore": ".venv\n", "packages/fee.py": "RATE = 1\n"})
        case = "import fee\ndef test_rate(): assert fee.RATE == 2\n"
        shop.commit(MIDWEEK, {"packages/fee.py": "RATE = 2\n", "test/test_fee.py": case})
        cite(shop, [f"{environment}/bin/python", "-m", "pytest", "{path}"], "test/test_fee.py")
        assert states(shop) == ["bites"]

    @pytest.mark.parametrize("folder", ["made", "$TMPDIR/made", "$HOME/made"])
    def test_one_run_leaves_nothing_for_the_next(self, shop, folder):
        shop.commit(MIDWEEK, {"test/a.sh": f"mkdir {folder}\n", "built": "yes"})
        cite(shop, ["sh"], "test/a.sh")
        assert states(shop) == ["passes"]

    def test_a_project_with_a_volume_mounted_in_it(self, lone_shop, back_end):
        shop = lone_shop
        shop.commit(BEFORE, {".gitignore": "packages\n", "rate": "1\n", "lib/floor": "1\n"})
        shop.write("../volume/pad", "installed\n")
        (shop.root / "packages").mkdir()
        start = "set -e\ncat packages/pad\ntouch new packages/new\n"
        checks = {"a": "grep 2 rate", "b": "grep 2 lib/floor", "c": "cat built", "d": "cat rate"}
        tests = {f"test/{name}.sh": f"{start}{check}\n" for name, check in checks.items()}
        shop.commit(MIDWEEK, {"rate": "2\n", "lib/floor": "2\n", "built": "yes", **tests})
        cite(shop, ["sh"], *tests)
        mount = [
            "unshare",
            "-Urm",
            "sh",
            "-c",
            'mount --bind ../volume packages && exec "$@"',
            "sh",
        ]
        if not shutil.which("unshare") or subprocess.call([*mount, "true"], cwd=shop.root):
            pytest.skip("this user cannot mount a folder")
        found = shop.process("prove", WEEK, "--json", before=mount, env=only(back_end)).json
        assert [proof["state"] for proof in found] == ["bites", "bites", "bites", "passes"]
        assert not (shop.root / "../volume/new").exists()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def running(processes):
    """The names of those that have not ended."""
    names = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                names.append(process.name())
    return names


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("machine", [[], pytest.param(WITH_NO_SANDBOX, marks=on_linux)])
def test_a_killed_proof_leaves_no_test_running_and_the_next_sweeps_its_files(
    shop, back_end, how, machine
):
    shop.commit(MIDWEEK, {"test/a.sh": "sleep 600 &\nwait\n"})
    cite(shop, ["sh"], "test/a.sh", policy="testsMayUse: {unsealed: true}\n")
    heeding_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job won't
    command, variables = [*machine, *RETRO, "record", WEEK], only(back_end)
    with subprocess.Popen(
        command, cwd=shop.root, env=variables, preexec_fn=heeding_ctrl_c
    ) as retro:
        try:
            parent = psutil.Process(retro.pid)
            eventually(lambda: "sleep" in running(parent.children(recursive=True)))
            children = parent.children(recursive=True)
        finally:
            retro.send_signal(how)
    eventually(lambda: not running(children))
    assert shop.rows() == []
    shop.write("test/a.sh", "test -f package.json\n")
    proofs(shop)
    assert list(Path(tempfile.gettempdir()).iterdir()) == []
