"""The package as a user gets it: built, and installed away from the checkout, offline."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from driving import CONFIRM, Terminal
from support import REPOSITORY, Project

OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
NOT_SHIPPED = ("tests", "docs", "benchmarks", "scripts")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The checkout's files, as a repository of their own."""
    copy = Project(tmp_path_factory.mktemp("source"))
    listed = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY
    )
    for name in filter(None, listed.split("\0")):
        if (REPOSITORY / name).is_file():
            copy.write(name, (REPOSITORY / name).read_bytes())
    for arguments in (["init"], ["add", "-A"], ["commit", "-m", "Source"]):
        copy.git(*arguments, env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull})
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    built_in = shutil.copytree(source.root, folder / "source")
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, built_in)
    return next(folder.glob("*.whl"))


def install(folder, requirement):
    """A new environment that borrows the dependencies, but not the checkout, from this one."""
    venv.create(folder)
    site = next(folder.glob("lib/python*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    run(folder / "bin/python", "-m", "pip", "install", *OFFLINE, "--ignore-installed", requirement)
    where = run(
        folder / "bin/python", "-c", "import retrogate; print(retrogate.__file__)", cwd=folder
    )
    assert where.startswith(str(site))
    return folder / "bin/retro"


def test_the_wheel_holds_every_source_style_and_sample_file_under_one_name(source, wheel):
    tracked = source.git("ls-files", "-z").split("\0")
    expected = {
        f"retrogate/{name}"
        for name in tracked
        if name.endswith(".py") or "/" in name
        if not name.startswith((".", *NOT_SHIPPED))
    }
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name
    } == expected


def test_the_installed_command_repairs_and_records_the_demo_in_a_real_terminal(wheel, tmp_path):
    retro = install(tmp_path / "venv", wheel)
    with Terminal(tmp_path, "demo", "shop", command=[retro], size=(80, 24)) as terminal:
        terminal.wait_for("Cannot be recorded: 5 errors")
        terminal.send("j\rOnly 2 of the 21 orders had no known source\r")
        terminal.send("/reply to every question on the day\r\r\t\t\t\t\tn\r\r")
        terminal.send("fg\r来週はreduceの記事を書きます。\r")
        terminal.send("fg\r\r\r\r\r")
        terminal.send("fg\r, once for each blog\x13")
        terminal.wait_for("Once recorded")
        terminal.send(CONFIRM)
        terminal.wait_for("Recorded 20")  # said once the dialog of its progress has closed
        terminal.send("\x11")
        assert terminal.exit_status() == 0
        assert b"Warning" not in terminal.output
    assert Project(tmp_path / "shop").rows()[-1]["via"] == "tui"


def test_installed_from_a_git_url_it_does_the_headless_job(source, tmp_path):
    retro = install(tmp_path / "venv", f"git+{source.root.as_uri()}")
    shop = tmp_path / "shop"
    run(retro, "demo", shop, "--no-open")
    week = Project(shop).rows()[-1]["week"]
    run(retro, "-C", shop, "draft", week)
    run(retro, "-C", shop, "record", week, "--supersede", "Checked again from an installed copy")
    assert "Checked again" in run(retro, "-C", shop, "show")


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, which Debian 12 has, matches those wrongly. An atomic group is safe."""
    listed = run("git", "ls-files", "*.py", ":!tests", cwd=REPOSITORY).split()
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert [name for name in listed if possessive.search((REPOSITORY / name).read_text())] == []
