"""`go test` and `cargo test`, which run packages and not files."""

import json
import posixpath
import re
from pathlib import Path, PurePosixPath

from ...host.process import ProcessResult
from ...models.json_values import mapping
from ...shell.command import Words
from ..project_tree import ProjectTree
from .runner import Runner, RunnerReport, TestOutcome, TestResult

_GO_OUTCOMES: dict[str, TestOutcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_CARGO_OUTCOMES: dict[str, TestOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def _own_words(template: Words) -> list[str]:
    return [word for word in template if "{path}" not in word and not word.endswith("/...")]


def _folder_with(manifest: str, path: str, tree: ProjectTree) -> str:
    for folder in PurePosixPath(path).parents:
        if tree.has(posixpath.normpath(f"{folder}/{manifest}")):
            return str(folder)
    return "."


def _go_command(template: Words, path: str, _: Path, tree: ProjectTree) -> list[str]:
    text = tree.text(path)
    names = re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", text)
    # A suite's methods run under a function that may stand in another file.
    only = [] if re.search(r"(?m)^func \(.*\) Test", text) else [f"-run=^({'|'.join(names)})$"]
    in_folder = ["sh", "-c", 'cd "$0" && exec "$@"', f"./{posixpath.dirname(path)}"]
    return [*in_folder, *_own_words(template), "-json", "-count=1", "-vet=off", *only, "."]


def _go_report(run: ProcessResult, _: bytes) -> RunnerReport:
    results: list[TestResult] = []
    printed: dict[object, str] = {}  # by test; the compiler's lines belong to none
    for line in run.output.split("\n"):
        try:
            event = mapping(json.loads(line))
        except ValueError:
            event = {"Output": f"{line}\n"}
        name, outcome = event.get("Test"), _GO_OUTCOMES.get(event.get("Action", ""))
        printed[name] = printed.get(name, "") + event.get("Output", "")
        if name and outcome:
            results.append(TestResult(name.split("/"), outcome, printed[name]))
    is_broken = not results and re.search(r"\.go:\d+:\d+: ", printed[None])
    return RunnerReport(results, printed[None] if is_broken else "")


def _cargo_command(template: Words, path: str, _: Path, tree: ProjectTree) -> list[str]:
    crate = _folder_with("Cargo.toml", path, tree)
    manifest, inside = posixpath.normpath(f"{crate}/Cargo.toml"), posixpath.relpath(path, crate)
    own_target = re.fullmatch(r"tests/([^/]+)\.rs", inside)
    lists_targets = re.search(r"autotests|\[\[test\]\]", tree.text(manifest))
    target = ["--test", own_target[1]] if own_target and not lists_targets else ["--tests"]
    if inside.startswith("src/"):
        has_library = tree.has(posixpath.normpath(f"{crate}/src/lib.rs"))
        target = ["--bins", "--lib"] if has_library else ["--bins"]
    names = [case.names[-1] for case in tree.cases(path) if case.names]
    words = _own_words(template)
    options = [f"--manifest-path={manifest}", "--no-fail-fast", "--color=never", *target]
    # Cargo goes by file times, so both sides must not build into one folder elsewhere.
    words = words[: words.index("--")] if "--" in words else words
    return ["env", "CARGO_TARGET_DIR=target", *words, *options, "--", "--format=pretty", *names]


def _cargo_report(run: ProcessResult, _: bytes) -> RunnerReport:
    """On a stable compiler, these lines are the only report that it has."""
    lines = re.findall(
        r"(?m)^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", run.output
    )
    results = [TestResult(name.split("::"), _CARGO_OUTCOMES[outcome]) for name, outcome in lines]
    is_broken = not results and "error: could not compile" in run.output
    return RunnerReport(results, run.output if is_broken else "")


GO = Runner(
    "go test",
    starts=r"(?:^|[ /])go test(?: |$)",
    runs=r".*_test\.go",
    finds=r".*_test\.go",
    command=_go_command,
    report=_go_report,
    set_up_faults=r"missing go\.sum|no required module|GOPROXY|dial tcp"
    r"|Get \"http|requires go >=",
)
CARGO = Runner(
    "cargo test",
    starts=r"(?:^|[ /])cargo (?:\+\S+ )?test(?: |$)",
    runs=r".*\.rs",
    finds=r".*\.rs",
    command=_cargo_command,
    report=_cargo_report,
    set_up_faults=r"linker `\S+` not found|linking with `\S+` failed|requires rustc",
)
