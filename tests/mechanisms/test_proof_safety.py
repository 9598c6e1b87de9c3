"""Tests run sealed: nothing that they send or write gets out. Old code runs in no other way."""

import json
import os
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
from functools import partial
from pathlib import Path

import psutil
import pytest

from routines import needs_sandbox
from support import BEFORE, MIDWEEK, RETRO, SMALL_POLICY, WEEK, Project, cites, small_week

PYTEST = [sys.executable, "-m", "pytest", "-q", "{path}"]


@pytest.fixture
def shop(repo, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return repo


@pytest.fixture
def lone_shop(repo):
    """Each neighbour of a mount is a mount in the sandbox, and pytest's folder has thousands."""
    with tempfile.TemporaryDirectory() as folder:
        yield Project(shutil.copytree(repo.root, Path(folder, "shop").resolve()))


@pytest.fixture
def old_bubblewrap(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").write_text(
        "#!/bin/sh\necho 'bwrap: Unknown option --overlay-src' >&2\nexit 1\n"
    )
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")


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
    return {path: path.read_bytes() for path in files if ".retro" not in path.parts}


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
    shop.commit(BEFORE, {"blog.py": publish.replace("GUARD", "pass")})
    guarded = publish.replace("GUARD", "if not post: raise ValueError(post)")
    shop.commit(MIDWEEK, {"blog.py": guarded, "test/test_blog.py": case})
    cite(shop, PYTEST, "test/test_blog.py")
    return shop


@needs_sandbox
@pytest.mark.parametrize("policy", ["", "testsMayUse: {network: true, env: [BLOG_TOKEN]}\n"])
def test_old_code_sends_and_changes_nothing(blog, listener, policy):
    cite(blog, PYTEST, "test/test_blog.py", policy=policy)
    assert "1 of 1 new Try proved" in blog.retro("record").out
    assert not was_reached(listener)
    assert (Path.home() / "queue").read_text() == "three posts"


def test_with_no_sandbox_only_todays_code_runs(blog, listener, old_bubblewrap):
    result = blog.retro("record")
    assert result.status == 0
    assert "Nothing was proved" in result.out
    assert "install bubblewrap 0.11" in " ".join(result.out.split())
    assert not was_reached(listener)
    assert (Path.home() / "queue").read_text() == "three posts"


def test_with_no_sandbox_a_test_runs_in_a_copy_and_can_fail(shop, old_bubblewrap, monkeypatch):
    monkeypatch.setenv("SHOP_NAME", "set")
    shop.write("../beside", "read\n")
    (shop.root / "out").symlink_to("../beside")
    (shop.root / "self").symlink_to(shop.root / "scripts")
    script = (
        'set -e\ngit branch stray\nrm self/lint.js package.json\ncat out\ntest -n "$SHOP_NAME"\n'
    )
    shop.commit(MIDWEEK, {"test/a.sh": script, "test/b.sh": "test -f absent\n"})
    cite(shop, ["sh"], "test/a.sh", "test/b.sh")
    before = contents(shop.root)
    assert states(shop) == ["unknown", "fails"]
    assert contents(shop.root) == before


@needs_sandbox
class TestSealed:
    def test_no_write_outlives_the_run(self, shop, tmp_path):
        for name in ("node_modules/pad/index.js", "../volume/a", "../single"):
            shop.write(name, "real\n")
        for name, target in {"data": "../volume", "one": "../single", "up": ".."}.items():
            (shop.root / name).symlink_to(target)
        script = f"""set -e
for file in node_modules/pad/index.js data/a one up/new {shop.root}/absolute ~/note; do
  echo test > $file
done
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
        assert list((tmp_path / "temporary").iterdir()) == []

    def test_a_test_reaches_its_own_sockets_and_none_of_the_machines(self, shop, monkeypatch):
        monkeypatch.chdir(Path.home())
        abstract = f"\0retro-test-{os.getpid()}"
        case = f"""import os, pytest
from socket import *
def test_sockets():
    os.chdir(os.environ["HOME"])
    for address in ("agent.sock", {abstract!r}):
        with pytest.raises(ConnectionRefusedError): socket(AF_UNIX).connect(address)
    with pytest.raises(OSError): os.open("pipe", os.O_WRONLY | os.O_NONBLOCK)
    with create_server("own.sock", family=AF_UNIX): socket(AF_UNIX).connect("own.sock")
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

    @pytest.mark.parametrize("more", ["{network: true}", "{env: [SHOP_URL]}"])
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

    def test_an_editable_install_imports_the_old_code(self, shop):
        venv.create(shop.root / ".venv", symlinks=True)
        site = next(shop.root.glob(".venv/lib/python*/site-packages"))
        (site / "shop.pth").write_text(f"{shop.root}/packages\n{sysconfig.get_path('purelib')}\n")
        shop.commit(BEFORE, {".gitignore": ".venv\n", "packages/fee.py": "RATE = 1\n"})
        case = "import fee\ndef test_rate(): assert fee.RATE == 2\n"
        shop.commit(MIDWEEK, {"packages/fee.py": "RATE = 2\n", "test/test_fee.py": case})
        cite(shop, [".venv/bin/python", "-m", "pytest", "{path}"], "test/test_fee.py")
        assert states(shop) == ["bites"]

    @pytest.mark.parametrize("folder", ["made", "$TMPDIR/made", "$HOME/made"])
    def test_one_run_leaves_nothing_for_the_next(self, shop, folder):
        shop.commit(MIDWEEK, {"test/a.sh": f"mkdir {folder}\n", "built": "yes"})
        cite(shop, ["sh"], "test/a.sh")
        assert states(shop) == ["passes"]

    def test_a_project_with_a_volume_mounted_in_it(self, lone_shop):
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
        found = shop.process("prove", WEEK, "--json", before=mount).json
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
@pytest.mark.parametrize("has_sandbox", [True, False])
def test_a_killed_proof_leaves_no_test_running_and_the_next_sweeps_its_files(
    shop, tmp_path, request, how, has_sandbox
):
    if not has_sandbox:
        request.getfixturevalue("old_bubblewrap")
    shop.commit(MIDWEEK, {"test/a.sh": "sleep 600 &\nwait\n"})
    cite(shop, ["sh"], "test/a.sh")
    heeding_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job won't
    command = [*RETRO, "record", WEEK]
    with subprocess.Popen(command, cwd=shop.root, preexec_fn=heeding_ctrl_c) as retro:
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
    assert list((tmp_path / "temporary").iterdir()) == []
