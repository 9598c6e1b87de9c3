"""The parts of the sandbox that no proof on this machine would show to be wrong."""

import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrogate.host import project_copy
from retrogate.host.project_copy import CopyPlan, ProjectCopy
from retrogate.host.sandbox import Sandbox
from retrogate.host.sandbox.landlock.kernel import call_numbers
from retrogate.host.sandbox.overlay import OVERLAY
from retrogate.host.sandbox.reach import Reach, SharedFolder
from retrogate.host.sandbox.seatbelt import SEATBELT, ports_in_use

from support import BEFORE


@pytest.mark.parametrize(
    ("column", "header"), [(1, "x86_64-linux-gnu/asm/unistd_64.h"), (2, "asm-generic/unistd.h")]
)
def test_the_calls_have_the_kernels_numbers(column, header):
    if not (file := Path("/usr/include", header)).exists():
        pytest.skip("needs the kernel's headers")
    kernels = dict(re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", file.read_text()))
    ours = {name: str(number) for name, number in call_numbers(column).items()}
    newer = {"fchmodat2", "setxattrat", "removexattrat"}
    assert ours.keys() - kernels.keys() <= newer
    assert {name: kernels.get(name, number) for name, number in ours.items()} == ours


def test_a_seatbelt_profile_opens_the_inner_place_last_and_holds_no_path(tmp_path):
    project = tmp_path.resolve() / 'shop")) (allow default'
    own = tmp_path.resolve() / "own"
    reach = Reach(own, [Path("/"), project / ".venv"], [project], [SharedFolder(own, own)])
    _, _, profile, *settings, end = SEATBELT.seal(reach).words
    places = dict(setting.removeprefix("-D").split("=", 1) for setting in settings)
    rules = re.findall(r'\((\w+) file-(read|write)\S* \(subpath \(param "(\w+)"', profile)
    assert [(verdict, right, Path(places[name])) for verdict, right, name in rules] == [
        ("allow", "read", Path("/")),
        ("allow", "read", own),
        ("deny", "read", project),
        ("allow", "read", project / ".venv"),
        ("allow", "write", own),
    ]
    assert (str(tmp_path) in profile, profile.count("(") - profile.count(")"), end) == (
        False,
        0,
        "--",
    )


def test_the_ports_in_use_are_read_from_netstat():
    listed = """Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  192.168.1.7.50211      192.0.2.1.443          ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
udp4       0      0  *.8125                 *.*
udp4       0      0  *.*                    *.*
"""
    assert ports_in_use(listed) == [3000, 5432, 8125]


PATHS = st.sampled_from(["a", "b", "lib/a", "lib/b", "lib/deep/a", "docs/a"])
TEXTS = st.sampled_from([b"one", b"two", b""])
DAMAGE = {
    "write": lambda path: path.write_bytes(b"bad"),
    "remove": lambda path: path.unlink(),
    "close": lambda path: path.parent.chmod(0o500),
    "link": lambda path: path.with_name("new").symlink_to(path),
    "empty": lambda path: shutil.rmtree(path.parent),
}


@settings(max_examples=40)
@given(
    st.dictionaries(PATHS, TEXTS),
    st.lists(
        st.tuples(
            st.dictionaries(PATHS, st.none() | TEXTS),
            st.lists(st.tuples(st.sampled_from(sorted(DAMAGE)), PATHS)),
        ),
        max_size=4,
    ),
)
def test_a_copy_is_the_project_with_its_changes_whatever_the_last_run_did(files, runs):
    def files_in(folder):
        found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
        return {str(path.relative_to(folder)): path.read_bytes() for path in found}

    with tempfile.TemporaryDirectory() as folder:
        top, scratch = Path(folder, "real/shop").resolve(), Path(folder, "copy").resolve()
        top.mkdir(parents=True)
        scratch.mkdir()
        for path, data in files.items():
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_bytes(data)
        copy = ProjectCopy(scratch)
        for changes, damage in runs:
            copy.match_plan(plan := CopyPlan(top, changes, scratch))
            wanted = {path: data for path, data in (files | changes).items() if data is not None}
            assert files_in(scratch / plan.place) == wanted
            for how, path in damage:
                with contextlib.suppress(OSError):
                    DAMAGE[how](scratch / plan.place / path)
        assert files_in(top) == files


def test_what_is_large_is_linked_and_cargo_builds_anew(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(project_copy, "_MOST_FILES", 2)
    repo.commit(BEFORE, {".gitignore": "data\ndist\ntarget\n", "a/1": "", "a/2": "", "a/3": ""})
    built = ("target/CACHEDIR.TAG", "target/debug/shop", "target/release/shop", "dist/shop.js")
    for path in ("data/1", "data/2", "data/3", *built):
        repo.write(path, "")
    (scratch := tmp_path / "copy").mkdir()
    ProjectCopy(scratch).match_plan(plan := CopyPlan(repo.root, {}, scratch))
    copy = scratch / plan.place
    names = ("a", "dist", "data", "target", "target/release")
    assert [name for name in names if (copy / name).is_symlink()] == ["data", "target/release"]
    assert not os.path.lexists(copy / "target/debug")
    assert {repo.root / "data", repo.root / "target/release"} <= set(plan.shared)


def test_the_overlay_gives_way_where_it_would_need_a_mount_for_each_of_many_files(
    tmp_path, monkeypatch
):
    for number in range(600):
        (tmp_path / str(number)).touch()
    mount = SimpleNamespace(mountpoint=str(tmp_path.resolve() / "0"), fstype="ext4")
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [mount])
    done = Sandbox(OVERLAY).run(["true"], Reach(tmp_path, [Path("/")]), {}, 10)
    assert (done.status, "too many entries" in done.output) == (None, True)
