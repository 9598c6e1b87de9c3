"""Nothing that a test writes reaches the real project, in each way of isolating it."""

import ctypes
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from contextlib import closing

import psutil
import pytest

from retrogate.host.isolation import write_guard

from support import BEFORE, MIDWEEK, RETRO, SMALL_POLICY, WEEK, Project, cites, small_week

BWRAP = shutil.which("bwrap")
STAND_INS = {
    "overlay": f'exec {BWRAP} "$@"',
    "bound copy": f'case "$*" in *overlay*) exit 1;; esac\nexec {BWRAP} "$@"',  # as before 0.11
    "plain copy": "exit 1",
}


@pytest.fixture(params=STAND_INS)
def shop(request, repo, tmp_path, monkeypatch):
    if request.param != "plain copy" and not BWRAP:
        pytest.skip("needs bubblewrap")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").write_text(f"#!/bin/sh\n{STAND_INS[request.param]}\n")
    (tmp_path / "bin/bwrap").chmod(0o755)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return repo


def cite(project, command, *references):
    project.policy(f"{SMALL_POLICY}testCommand: {json.dumps(command)}\n")
    project.draft(small_week(tryNext=[cites(entry, name=entry) for entry in references]))


def states(project):
    proofs = project.retro("prove", WEEK, "--json").json
    print(proofs)
    return [proof["state"] for proof in proofs]


def contents(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".retro" not in path.parts}


def test_whatever_a_test_writes_stays_in_the_copy(shop, tmp_path):
    with closing(sqlite3.connect(shop.root / "shop.db")) as database, database:
        database.execute("create table orders as select zeroblob(52000000) as scan")
    for name in (
        "node_modules/pad/index.js",
        ".venv/pyvenv.cfg",
        ".venv/lib/a.py",
        "../volume/a",
        "../single",
    ):
        shop.write(name, "real\n")
    links = {
        "data": tmp_path / "volume",
        "one": tmp_path / "single",
        "self": shop.root / "node_modules",
    }
    for name, target in links.items():
        (shop.root / name).symlink_to(target)
    delete = "import sqlite3\nwith sqlite3.connect('shop.db') as d: d.execute('delete from orders')"
    script = f"""set -e
"{sys.executable}" -c "{delete}"
for file in node_modules/pad/index.js .venv/lib/a.py data/a one self/new {shop.root}/absolute; do
  echo test > $file
done
git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m stray
rm -r scripts
test -f built
"""
    shop.commit(BEFORE, {".gitignore": "shop.db\nnode_modules\n.venv\n"})
    shop.commit(MIDWEEK, {"test/a.sh": script, "built": "yes"})
    cite(shop, ["sh"], "test/a.sh")
    before = contents(shop.root, tmp_path / "volume")
    assert states(shop) == ["bites"]
    assert contents(shop.root, tmp_path / "volume") == before
    assert ((tmp_path / "single").read_text(), list((tmp_path / "temporary").iterdir())) == (
        "real\n",
        [],
    )


def test_a_path_that_the_test_works_out_does_not_reach_the_project(shop):
    script = f"set -e\necho test > $(echo {str(shop.root)[::-1]} | rev)/package.json\n"
    shop.commit(MIDWEEK, {"test/a.sh": script})
    cite(shop, ["sh"], "test/a.sh")
    before = contents(shop.root)
    assert states(shop) in (["passes"], ["unknown"])
    assert contents(shop.root) == before


@pytest.mark.skipif(
    sys.platform != "linux" or ctypes.CDLL(None).syscall(444, None, 0, 1) < 2,
    reason="needs Landlock",
)
def test_where_nothing_can_be_mounted_the_project_is_read_only(repo, tmp_path):
    (tmp_path / "beside").mkdir()
    script = "touch ../beside/a; echo test > package.json; rm -r test; mkdir new"
    guard = [sys.executable, write_guard.__file__, repo.root, tmp_path / "no-copy"]
    before = contents(repo.root)
    subprocess.run([*guard, "sh", "-c", script], cwd=repo.root, check=False, capture_output=True)
    assert (contents(repo.root), (tmp_path / "beside/a").exists()) == (before, True)


def test_a_linked_worktree_keeps_its_repository(shop, tmp_path):
    shop.commit(MIDWEEK, {"test/a.sh": "git branch stray && test -f built\n", "built": "yes"})
    shop.git("worktree", "add", str(tmp_path / "linked"))
    cite(linked := Project(tmp_path / "linked"), ["sh"], "test/a.sh")
    assert (states(linked), "stray" in shop.git("branch")) == (["bites"], False)


def test_an_editable_install_imports_the_copy(shop):
    venv.create(shop.root / ".venv", symlinks=True)
    site = next(shop.root.glob(".venv/lib/python*/site-packages"))
    (site / "shop.pth").write_text(f"{shop.root}/packages\n{sysconfig.get_path('purelib')}\n")
    shop.commit(BEFORE, {".gitignore": ".venv\n", "packages/fee.py": "RATE = 1\n"})
    case = "import fee\ndef test_rate(): assert fee.RATE == 2\n"
    shop.commit(MIDWEEK, {"packages/fee.py": "RATE = 2\n", "test/test_fee.py": case})
    cite(shop, [".venv/bin/python", "-m", "pytest", "{path}"], "test/test_fee.py")
    assert states(shop) == ["bites"]


@pytest.mark.parametrize(
    ("folder", "state"), [("made", "passes"), ("$TMPDIR/made", "passes"), ("$HOME/made", "unknown")]
)
def test_a_test_that_fails_any_second_run_does_not_bite(shop, folder, state):
    shop.commit(MIDWEEK, {"test/a.sh": f"mkdir {folder}\n", "built": "yes"})
    cite(shop, ["sh"], "test/a.sh")
    assert states(shop) == [state]


def test_a_link_to_a_folder_around_the_project_allows_no_safe_copy(shop):
    (shop.root / "up").symlink_to("..")
    shop.commit(MIDWEEK, {"test/a.sh": "touch up/ran\n"})
    cite(shop, ["sh"], "test/a.sh")
    (proof,) = shop.retro("prove", "--json").json
    assert (proof["state"], "up is a link" in proof["detail"]) == ("unknown", True)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_proof_leaves_no_test_running_and_the_next_sweeps_its_copies(shop, tmp_path, how):
    started = tmp_path / "started"
    shop.commit(MIDWEEK, {"test/a.sh": f"sleep 600 &\ntouch {started}\nwait\n", ".env": "KEY=1\n"})
    cite(shop, ["sh"], "test/a.sh")
    with subprocess.Popen([*RETRO, "record", WEEK], cwd=shop.root) as retro:
        try:
            eventually(started.exists)
            children = psutil.Process(retro.pid).children(recursive=True)
        finally:
            retro.send_signal(how)

    def is_running(child):
        try:
            return child.is_running() and child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    eventually(lambda: not any(map(is_running, children)))
    assert (len(children) > 1, shop.rows()) == (True, [])
    shop.write("test/a.sh", "test -f .env\n")
    states(shop)
    assert list((tmp_path / "temporary").iterdir()) == []
