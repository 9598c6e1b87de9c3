"""`go test` and `cargo test`, which run packages and not files."""

import json
import posixpath
import re
from collections import Counter
from glob import escape

from ...host.process import ProcessResult
from ...models.json_values import mapping
from ...shell.command import Words
from .go_build_tags import tags_lacking
from .runner import (
    NOT_SET_UP,
    Runner,
    RunnerReport,
    Target,
    TestOutcome,
    TestResult,
    folder_with,
    path_in,
)

_GO_OUTCOMES: dict[str, TestOutcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_CARGO_OUTCOMES: dict[str, TestOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def _own_words(template: Words) -> list[str]:
    return [word for word in template if "{path}" not in word and not word.endswith("/...")]


def _go_command(template: Words, target: Target) -> list[str]:
    only = f"-run=^({'|'.join(_go_functions(target))})$"
    folder = f"./{posixpath.dirname(target.inside)}"
    all_errors = "-gcflags=-e"  # or the compiler names only the first ten things that it misses
    return [*_own_words(template), "-json", "-count=1", "-vet=off", all_errors, only, folder]


def _go_functions(target: Target) -> list[str]:
    """The file's test functions, and those beside it that start a suite whose methods it has."""
    declared = r"(?ms)^func ((?:Test|Example|Fuzz)\w*)\((.*?)(?=^func |\Z)"
    text = "\n".join(map(target.tree.text, target.batch or [target.path]))
    names = [name for name, _ in re.findall(declared, text)]
    if suites := set(re.findall(r"(?m)^func \(.*?(\w+)\) Test", text)):
        beside = target.tree.files.glob(
            path_in(escape(posixpath.dirname(target.path)), "*_test.go")
        )
        functions = re.findall(declared, "\n".join(map(target.tree.text, beside)))
        starters = [name for name, body in functions if suites & set(re.findall(r"\w+", body))]
        # Where a helper builds the suite, any of them may start it.
        names += starters or [name for name, _ in functions]
    return names


def _go_report(run: ProcessResult, _: bytes, target: Target) -> RunnerReport:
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
            # Subtests end before their parent, which fails with them.
            said = (text for test, text in printed.items() if f"{test}/".startswith(f"{name}/"))
            failure = "".join(said) if outcome == "failed" else ""
            results.append(TestResult(name.split("/"), outcome, failure))
    if not results and re.search(r"\.go:\d+:\d+: ", printed[None]):
        return RunnerReport(load_error=printed[None])
    if not results and (tags := tags_lacking(target.path, (), target.tree)):
        trouble = f"ran no case of a file with the build tag {tags[0]}. Pass it in testCommands"
        return RunnerReport(trouble=trouble)
    return RunnerReport(results)


def _cargo_command(template: Words, target: Target) -> list[str]:
    tree = target.tree
    crate = folder_with("Cargo.toml", target.path, tree) or target.package
    manifest, in_crate = path_in(crate, "Cargo.toml"), posixpath.relpath(target.path, crate)
    own_target = re.fullmatch(r"tests/([^/]+)\.rs", in_crate)
    lists_targets = re.search(r"autotests|\[\[test\]\]", tree.text(manifest))
    options = ["--test", own_target[1]] if own_target and not lists_targets else ["--tests"]
    if in_crate.startswith("src/"):
        options = ["--bins", "--lib"] if tree.has(path_in(crate, "src/lib.rs")) else ["--bins"]
    options += f"--manifest-path={posixpath.relpath(manifest, target.package)}", "--no-fail-fast"
    names = [case.names[-1] for case in tree.cases(target.path) if case.names]
    words = _own_words(template)
    words = words[: words.index("--")] if "--" in words else words
    # Cargo goes by file times, so both sides must not build into one folder elsewhere.
    settings = "CARGO_TARGET_DIR=target", "CARGO_TERM_QUIET=false"
    words = [word for word in words if word not in ("-q", "--quiet")]
    return ["env", *settings, *words, *options, "--color=never", "--", "--format=pretty", *names]


def _cargo_report(run: ProcessResult, _: bytes, target: Target) -> RunnerReport:
    """Read Cargo's ordinary output, which is its only report on a stable compiler."""
    by_root: dict[str, list[TestResult]] = {}  # by the first file of each program that it built
    for section in re.split(r"(?m)^ +Running (?:unittests )?", run.output)[1:]:
        lines = re.findall(
            r"(?m)^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", section
        )
        said = dict(re.findall(r"(?ms)^---- (\S+) stdout ----$(.*?)(?=^---- |^failures:)", section))
        by_root.setdefault(section.partition(" (")[0], []).extend(
            TestResult(name.split("::"), _CARGO_OUTCOMES[outcome], said.get(name, ""))
            for name, outcome in lines
        )
    if not by_root and "error: could not compile" in run.output:
        return RunnerReport(load_error=run.output)
    return RunnerReport(_declared_in(target, by_root))


def _declared_in(target: Target, by_root: dict[str, list[TestResult]]) -> list[TestResult]:
    """The results of the file's own module, without that module's name.

    Cargo picks tests by a part of their name, so namesakes in other modules ran too.
    """
    crate = folder_with("Cargo.toml", target.path, target.tree) or target.package
    file = posixpath.relpath(target.path, crate)
    titles = [list(case.names) for case in target.tree.cases(target.path)]
    own: list[TestResult] = []
    roots = [file] if file in by_root else by_root
    for root in roots:
        below = posixpath.relpath(file, posixpath.dirname(root) or ".")
        module = [] if root == file else re.sub(r"(?:/mod)?\.rs$", "", below).split("/")
        for result in by_root[root]:
            outer, names = result.names[: len(module)], result.names[len(module) :]
            if outer == module and any(names[: len(title)] == title for title in titles):
                own.append(result._replace(names=names))
    if own or file in by_root:
        return own
    # `#[path]` gave the module another name. Only a case with no namesake is then known.
    results = [result for results in by_root.values() for result in results]
    counts = Counter(result.names[-1] for result in results)
    return [result for result in results if counts[result.names[-1]] == 1]


GO = Runner(
    "go test",
    program=("go", "test"),
    starts=r"(?:^|[ /])go (?:-C \S+ )?test(?: |$)",
    runs=r".*_test\.go",
    finds=r".*_test\.go",
    failing=r"(?m)^ *--- FAIL: (?P<title>\S+)",
    command=_go_command,
    report=_go_report,
    configs={"go.mod": ""},
    written_for="",
    batches="folder",
    set_up_faults={
        r"GOPROXY|dial tcp|Get \"http": "needs a module that is not here: run `go mod download`",
        r"missing go\.sum|no required module|requires go >=|updates to go\.mod": NOT_SET_UP,
    },
)
CARGO = Runner(
    "cargo test",
    program=("cargo", "test"),
    starts=r"(?:^|[ /])cargo (?:\+\S+ )?test(?: |$)",
    runs=r".*\.rs",
    finds=r".*\.rs",
    failing=r"(?m)^(?:test|----) (?:\S+::)?(?P<title>\w+) (?:.*\.\.\. FAILED|stdout ----)$",
    command=_cargo_command,
    report=_cargo_report,
    configs={"Cargo.toml": r"(?m)^\[workspace\b"},
    hints={"Cargo.toml": ""},
    written_for="",
    set_up_faults={
        r"offline mode|--offline|failed to (?:download|get `)": (
            "cannot reach its index, and a crate is not downloaded: run `cargo fetch`"
        ),
        r"linker `\S+` not found|linking with `\S+` failed|requires rustc|rustup could not": (
            "cannot build: its compiler or linker is missing or too old"
        ),
    },
)
