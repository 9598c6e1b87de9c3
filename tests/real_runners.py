"""Projects whose tests are proved with the real runners."""

import json
import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from support import BEFORE, MIDWEEK, Project, cites, small_week

NODE_MODULES = os.environ.get("RETRO_TEST_NODE_MODULES")
DJANGO = os.environ.get("RETRO_TEST_DJANGO")  # a folder that holds the package


def toolchain():
    """Asked before a test is given its own home, where rustup would find none."""
    if not shutil.which("rustup"):
        return ""
    said = subprocess.run(["rustup", "which", "cargo"], capture_output=True, text=True, check=False)
    return f"{Path(said.stdout.strip()).parent}{os.pathsep}"


RUST = toolchain()


def require(*programs):
    if not all(
        program and (shutil.which(program) or Path(program).is_dir()) for program in programs
    ):
        (pytest.fail if os.environ.get("RETRO_TEST_ALL_RUNNERS") else pytest.skip)(
            f"needs {programs}"
        )


def empty_shop(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", RUST + os.environ["PATH"])
    project = Project(tmp_path.resolve() / "shop")
    project.write(".gitignore", ".venv\nnode_modules\ntarget\n")
    project.git("init")
    return project


def with_own_python(project, package="."):
    venv.create(project.root / package / ".venv", symlinks=True)
    site = next((project.root / package).glob(".venv/lib/python*/site-packages"))
    (site / "packages.pth").write_text(sysconfig.get_path("purelib"))
    return site


def proved(project, before, after, *references):
    """The testCommand that init proposes, and the state of each reference."""
    project.commit(BEFORE, before)
    project.commit(MIDWEEK, after)
    command = project.retro("init", "--timezone", "UTC", "--media", "bluesky", "--json").json[
        "testCommand"
    ]
    project.draft(
        small_week(tryNext=[cites(reference, name=reference) for reference in references])
    )
    proofs = {proof["reference"]: proof for proof in project.retro("prove", "--json").json}
    print(json.dumps(proofs, indent=1))
    return " ".join(command), [proofs[reference]["state"] for reference in references]
