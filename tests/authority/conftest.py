"""A `crontab` that is not the machine's, since a refused routine clears its units away."""

import os

import pytest


@pytest.fixture(autouse=True)
def programs(own_home, tmp_path, monkeypatch):
    folder = tmp_path / "programs"
    folder.mkdir()
    (folder / "crontab").write_text("#!/bin/sh\n")
    (folder / "crontab").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return folder
