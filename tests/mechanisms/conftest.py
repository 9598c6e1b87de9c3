import os
import subprocess

import pytest
from real_runners import require


@pytest.fixture(scope="session")
def go_cache(tmp_path_factory):
    """A sealed run keeps nothing, so without this each would compile Go's own library anew."""
    require("go")
    folder = tmp_path_factory.mktemp("go")
    (folder / "go.mod").write_text("module warm\n")
    (folder / "a_test.go").write_text('package a\nimport "testing"\nfunc TestA(*testing.T) {}\n')
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "GOCACHE": str(folder / "cache")}
    subprocess.run(["go", "test", "-vet=off"], cwd=folder, env=variables, check=True)
    return variables["GOCACHE"]


@pytest.fixture
def go(go_cache, monkeypatch):
    monkeypatch.setenv("GOCACHE", go_cache)
