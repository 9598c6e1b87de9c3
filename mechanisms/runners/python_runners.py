"""pytest, unittest and Django.

Django gets the test classes below a manage.py, unless the project uses pytest-django. The project's
settings and TEST_RUNNER apply, and --parallel and --failfast are left out.
"""

import json
import re
from pathlib import Path

from ...host.process import ProcessResult
from ...shell.command import Words
from .runner import NOT_SET_UP, Runner, RunnerReport, Target, TestResult, junit_cases, with_path

_SET_UP_FAULTS = {
    r"No module named '\w+'|ImproperlyConfigured|AppRegistryNotReady|attempted relative import"
    r"|not found in `markers`": NOT_SET_UP
}
# With these options, Django may stop at the first failure. Between words there is a NUL.
_ENDS_EARLY = re.compile(r"\0--(?:failfast|parallel(?:[=\0](?:auto|\d+))?)(?=\0|$)")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "requirements*.txt")
# With one of these, a project has handed Django's tests to pytest.
PYTEST_DJANGO: dict[str, str] = dict.fromkeys(
    (*_MANIFESTS, "pytest.ini", "conftest.py", "requirements/*.txt"),
    r"pytest[-_]django|django\.setup\(|(?s:pytest.*DJANGO_SETTINGS_MODULE)",
)


def _pytest_command(template: Words, target: Target) -> list[str]:
    # With -x among the project's options, an old case that fails would hide the new one.
    options = f"--junitxml={target.report}", "--maxfail=0", "--continue-on-collection-errors"
    return with_path(template, *options, *target.all_inside)


def _pytest_report(run: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    results: list[TestResult] = []
    for _, case, outcome, failure in junit_cases(written):
        name = f"{case.get('classname')}.{case.get('name', '').partition('[')[0]}"
        if target.batch and Path(target.path).stem not in name.split("."):
            continue
        if failure.startswith("collection failure"):
            return RunnerReport(load_error=failure)
        results.append(TestResult(_within_module(name, target), outcome, failure))
    return RunnerReport(results if run.status in (0, 1) else ())


def _within_module(dotted_name: str, target: Target) -> list[str]:
    module = Path(target.path).stem
    return f".{dotted_name}".split(f".{module}.", 1)[-1].strip(".").split(".")


def _driver() -> str:
    return Path(__file__).with_name("unittest_report.txt").read_text("utf-8")


def _unittest_command(template: Words, target: Target) -> list[str]:
    python = template[: template.index("unittest") - 1]
    return [*python, "-c", _driver(), str(target.report), *target.all_inside]


def _django_command(template: Words, target: Target) -> list[str]:
    """The driver takes the place of manage.py, which it then starts itself."""
    driver = target.report.with_name("django_report.py")
    driver.write_text(_driver(), "utf-8")
    driver.chmod(0o700)
    own = _ENDS_EARLY.sub("", "\0".join(template)).split("\0")
    words = [word for word in own if "{path}" not in word]
    manage = next(index for index, word in enumerate(words) if word.endswith("manage.py"))
    reporting = str(driver), str(target.report), *target.all_inside
    return [*words[:manage], *reporting, "--", *words[manage:], "--noinput"]


def _unittest_report(_: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    said = json.loads(written or "{}")
    results = [
        TestResult(_within_module(name, target), outcome, failure)
        for name, outcome, failure in said.get("results", {}).get(target.inside, ())
    ]
    return RunnerReport(results, said.get("loadErrors", {}).get(target.inside, ""))


PYTEST = Runner(
    "pytest",
    program=("python3", "-m", "pytest"),
    starts=r"(?:^|[ /])py\.?test(?: |$)",
    runs=r".*\.py",
    finds=r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py",
    failing=r"(?m)^(?:FAILED|ERROR|SUBFAIL.*?) (?P<file>\S+\.py)::(?P<title>[\w:]+)",
    command=_pytest_command,
    report=_pytest_report,
    configs={"pytest.ini": "", **dict.fromkeys(_MANIFESTS, "pytest")},
    hints=dict.fromkeys(_MANIFESTS, ""),
    written_for=r"pytest|\A(?![\s\S]*TestCase)",
    batches="package",
    set_up_faults={**_SET_UP_FAULTS, "while loading conftest": "cannot load a conftest.py"},
)
UNITTEST = Runner(
    "unittest",
    program=("python3", "-m", "unittest"),
    starts=r" -m unittest(?: |$)",
    runs=r".*\.py",
    finds=r"(?:.*/)?test[^/]*\.py",
    failing=r"(?m)^(?:FAIL|ERROR): (?P<title>\w+) \((?P<module>[\w.]+?)(?:\.(?P=title))?\)",
    command=_unittest_command,
    report=_unittest_report,
    hints=dict.fromkeys(_MANIFESTS, ""),
    written_for="TestCase",
    batches="package",
    set_up_faults=_SET_UP_FAULTS,
)
DJANGO = Runner(
    "Django",
    program=("python3", "manage.py", "test"),
    starts=r"(?:^|[ /])manage\.py test(?: |$)",
    runs=UNITTEST.runs,
    finds=UNITTEST.finds,
    failing=UNITTEST.failing,
    command=_django_command,
    report=_unittest_report,
    configs={"manage.py": "django"},
    written_for=r"(?m)^class \w+\(",
    batches="package",
    set_up_faults={
        "Couldn't import Django": "is not installed",
        r"django\.db\.utils\.OperationalError": (
            "cannot set up its database. If that is a server, see testsMayUse in the policy"
        ),
        "Conflicting '.*' models|doesn't declare an explicit app_label": NOT_SET_UP,
        **_SET_UP_FAULTS,
    },
)
