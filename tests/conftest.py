import gc
import os
import shutil
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from retrogate.demo.build import build_demo
from retrogate.host import clock as real_clock
from retrogate.host import sandbox
from retrogate.measures import results

from counting import run_worker_here
from support import BEFORE, MONDAY_AFTER, SMALL_POLICY, Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# What the developer's shell, or the make that started the tests, may have set.
OUTER_PREFIXES = ("XDG_", "GIT_D", "GIT_I", "GIT_W", "MAKE")
OUTER_VARIABLES = (
    *("NO_COLOR", "SSH_AUTH_SOCK", "VISUAL", "PROTOCOL_OVERRIDE", "MFLAGS", "PYTHON"),
    "PYTHONDONTWRITEBYTECODE",  # or each start of Retrogate would compile it anew
)

# What `make quick` leaves out: the app, the real runners, and tests that start many processes.
SLOW = (
    *("ui/", "leverage/", "measures/", "test_installed", "test_manual_examples"),
    *(
        "authority/test_passphrases",
        "hooks/test_git_hook",
        "hooks/test_turn_end",
        "week/test_baseline",
    ),
    *(
        "cli/test_audit_runs",
        "cli/test_incidents",
        "cli/test_commands",
        "cli/test_demo",
        "cli/test_mcp",
    ),
    *("ledgers/test_crashes", "ledgers/test_verify", "cli/test_brief", "cli/test_reports"),
    *("mechanisms/test_moved_code", "mechanisms/test_namesakes", "mechanisms/test_packages"),
    *("mechanisms/test_proof_safety", "mechanisms/test_prove", "mechanisms/test_runners"),
    *("mechanisms/test_use", "protocol/test_manual_pages", "protocol/test_runs"),
    *("mechanisms/test_init", "mechanisms/test_own_runner", "protocol/test_real_command"),
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")
    # By default the collector would walk all that is imported, again and again.
    gc.freeze()
    gc.set_threshold(50_000)


def isolate(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
    for name in list(os.environ):
        if name.startswith(OUTER_PREFIXES) or name in OUTER_VARIABLES:
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    isolate(tmp_path_factory, monkeypatch)


@pytest.fixture(autouse=True)
def counting_here(request, monkeypatch):
    """Measures are counted in this process, except by the tests of DuckDB's own process."""
    if request.path.name != "test_data_files.py":
        monkeypatch.setattr(results, "_run_worker", run_worker_here)


@pytest.fixture(scope="session")
def passed_self_tests():
    return {}


@pytest.fixture(autouse=True)
def one_self_test(request, passed_self_tests, monkeypatch):
    """A back end that has passed its self-test in this process is not tried again.

    Each `init` and each proof would start one. The sandbox's own tests still do.
    """
    self_test = sandbox.self_test

    def unless_passed(run, *places):
        key = run.__self__.back_end, os.environ.get("PATH")
        found = passed_self_tests.get(key) or self_test(run, *places)
        if not found.fault:
            passed_self_tests[key] = found
        return found

    if request.path.name != "test_proof_safety.py":
        monkeypatch.setattr(sandbox, "self_test", unless_passed)


@pytest.fixture
def clock(monkeypatch):
    """The tool's clock in this process. Set `clock.now` to move it."""
    clock = SimpleNamespace(now=MONDAY_AFTER)
    monkeypatch.setattr(real_clock, "now", lambda: clock.now)
    return clock


@pytest.fixture
def no_sandbox(monkeypatch):
    """In this process, the only back end is one that the machine forbids."""
    refusal = sandbox.Seal(["/bin/sh", "-c", "echo 'bwrap: No permissions to unshare'; exit 1"])
    monkeypatch.setattr(sandbox, "BACK_ENDS", [sandbox.OVERLAY._replace(seal=lambda _: refusal)])


@pytest.fixture(params=sandbox.BACK_ENDS, ids=lambda back_end: back_end.name)
def back_end(request, monkeypatch):
    """The name of each back end that this machine has, as the only one in this process."""
    monkeypatch.setattr(sandbox, "BACK_ENDS", [request.param])
    if cause := sandbox.why_no_sandbox():
        assert request.param.name not in os.environ.get("RETRO_TEST_BACK_ENDS", ""), cause
        pytest.skip(cause)
    return request.param.name


@pytest.fixture(scope="session")
def built_project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project").resolve() / "shop")
    project.write("test/links.test.js", "test('links resolve', () => assert.ok(links().length));\n")
    project.write("package.json", '{"scripts": {"lint": "node scripts/lint.js"}}')
    project.write("scripts/lint.js", "checkSpelling(posts);\n")
    with pytest.MonkeyPatch.context() as patch:
        isolate(tmp_path_factory, patch)
        patch.setattr(real_clock, "now", lambda: MONDAY_AFTER)
        assert project.retro("init", "--timezone", "UTC").status == 0
    return project.root


@pytest.fixture
def project(built_project, tmp_path, clock):
    """The default policy, one test file and one script."""
    root = tmp_path.resolve() / "shop"
    return Project(
        shutil.copytree(built_project, root, copy_function=shutil.copy, dirs_exist_ok=True)
    )


@pytest.fixture
def small(project):
    """One medium, with a floor of one item in each section."""
    project.policy(SMALL_POLICY)
    return project


@pytest.fixture
def repo(small):
    """`small` in git, with an old test and an old command that runs an old script."""
    small.git("init", "-b", "main")
    small.commit(BEFORE)
    return small


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo").resolve()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(real_clock, "now", lambda: MONDAY_AFTER)
        patch.setattr(real_clock, "local_zone", lambda: "Asia/Tokyo")
        build_demo(folder, may_run_tests=False)
    return folder


@pytest.fixture
def demo(built_demo, tmp_path, clock):
    return Project(shutil.copytree(built_demo, tmp_path.resolve() / "demo"))
